"""Tests that normalization and pre-tokenization preserve meaningful differences."""

import pytest
from helpers import build_example
from hypothesis import assume, given
from hypothesis import strategies as st

from modeling_msim.preprocessing.normalizer import normalize_text
from modeling_msim.preprocessing.pre_tokenizer import LETTERS, SYMBOL
from modeling_msim.preprocessing.tags import tags_to_spans
from modeling_msim.preprocessing.vocabulary import build_featurizer

FEATURIZER = build_featurizer(
    [build_example("send [amount:five] now", "pay"), build_example("给[person:张三]转账", "pay")]
)
NUMBERS = st.from_regex(r"-?(\.[0-9]{1,2}|[0-9]{1,3}([.,:][0-9]{1,3}){0,2})", fullmatch=True)


def get_ids(text, featurizer=FEATURIZER):
    return {name: ids for name, ids in featurizer(text).items() if name.endswith("_ids")}


@given(NUMBERS, NUMBERS, st.sampled_from(["send {}", "{} now", "转{}元"]))
def test_distinct_numbers_have_distinct_ids_and_keys(first, second, sentence):
    assume(first != second)
    assert get_ids(sentence.format(first)) != get_ids(sentence.format(second))
    assert normalize_text.get_matching_key(first) != normalize_text.get_matching_key(second)


@pytest.mark.parametrize(
    "pair", [("−5", "5"), (".5", "5"), ("1.5", "15"), ("2²", "22"), ("1 1/2", "11/2"), ("五", "六")]
)
def test_sign_separator_and_exponent_change_ids_and_keys(pair):
    assert get_ids(pair[0]) != get_ids(pair[1])
    assert normalize_text.get_matching_key(pair[0]) != normalize_text.get_matching_key(pair[1])


@given(NUMBERS)
def test_number_is_one_word_and_matches_only_equal_lookup_entry(number):
    assert [word for word, _, _ in FEATURIZER.pre_tokenizer(f"send {number}.")] == ["send", number]
    featurizer = FEATURIZER.with_overrides({"person": {"5": []}}, {})
    assert bool(featurizer.pad([featurizer(f"send {number.replace('-', '−')}")])["matches"].max() > 1) == (
        number == "5"
    )


def test_pre_tokenizer_splits_numbers_with_learned_digit_shape():
    pre_tokenizer = build_featurizer([build_example("at [hour:7]:[minute:30]")]).pre_tokenizer
    assert [word for word, _, _ in pre_tokenizer("8:45 1.5")] == ["8", ":", "45", "1.5"]


def test_traditional_and_simplified_text_have_equal_features():
    assert get_ids("給張三轉賬") == get_ids("给张三转账")
    assert FEATURIZER("給張三轉賬")["matches"] == FEATURIZER("给张三转账")["matches"] != []


@pytest.mark.parametrize("pair", [("दिन", "दान"), ("ข้าว", "ขาว"), ("パン", "バン")])
def test_contrastive_combining_marks_are_preserved(pair):
    featurizer = build_featurizer([build_example(text, text) for text in pair])
    assert get_ids(pair[0], featurizer) != get_ids(pair[1], featurizer)
    assert normalize_text.get_matching_key(pair[0]) != normalize_text.get_matching_key(pair[1])
    assert {kind for _, _, kind in featurizer.pre_tokenizer(normalize_text(pair[0]))} == {LETTERS}


def test_half_width_kana_normalize_to_full_width_form():
    assert normalize_text("ﾊﾟﾝ") == normalize_text("パン")


@given(
    st.lists(st.sampled_from(["パ", "ン", "を", "ข้", "า", "กิ", "น", "明", "한 ", "दिन "]), min_size=3, max_size=8),
    st.data(),
)
def test_unseen_span_in_unspaced_script_aligns_with_tokens(letters, data):
    start = data.draw(st.integers(0, len(letters) - 1))
    word = "".join(letters[start : data.draw(st.integers(start + 1, len(letters)))]).strip()
    text = "".join(letters)
    offset = len("".join(letters[:start]))
    example = {
        "text": text,
        "intent": "pay",
        "slots": [{"label": "amount", "start": offset, "end": offset + len(word)}],
    }
    features = FEATURIZER.encode_example(example)
    [(_, first, last)] = tags_to_spans(features["labels"])
    assert text[features["offsets"][first][0] : features["offsets"][last - 1][1]] == word


@given(st.text(st.characters(exclude_categories=["Cs"]), max_size=30))
def test_normalize_with_offsets_aligns_arbitrary_unicode(text):
    normalized, starts, ends = normalize_text.normalize_with_offsets(text)
    assert normalized == normalize_text(text)
    assert all(character in normalize_text(text[a:b]) for character, a, b in zip(normalized, starts, ends, strict=True))
    assert all(word.strip() == word != "" for word, _, kind in FEATURIZER.pre_tokenizer(normalized) if kind != SYMBOL)


@pytest.mark.parametrize(
    ("word", "value"),
    [
        ("José", "acct-1"),
        ("JOSÉ", "acct-1"),
        ("Jose\u0301", "acct-1"),
        ("jose", "acct-2"),
        ("Josè", "Josè"),
        ("Ana", "Ana"),
        ("N.Y.C.", "New York"),
        ("Aná", "acct-3"),
    ],
)
def test_get_canonical_value_prefers_closest_spelling(word, value):
    lookups = {"person": {"acct-1": ["José"], "acct-2": ["Jose"], "New York": ["NYC"], "Ana": [], "acct-3": ["Aná"]}}
    assert FEATURIZER.with_overrides(lookups, {}).gazetteer.get_canonical_value("person", word) == value
