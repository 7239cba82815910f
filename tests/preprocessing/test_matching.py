"""Tests approximate matching of listed values, and spelling correction for intents."""

import pickle
import random
import string

import pytest
from helpers import build_example
from hypothesis import given
from hypothesis import strategies as st

from modeling_msim import MsimProcessor
from modeling_msim.preprocessing.matching.edit_distance import EditDistanceIndex, compute_edit_distance
from modeling_msim.preprocessing.vocabulary import build_featurizer

EXAMPLES = [
    build_example("call [item:Ada] now", "call"),
    build_example("cancel my order", "cancel"),
    build_example("打开[item:台灯]", "turn_on"),
    build_example("play [other:jazz] for women", "play"),
]
PRETRAINED_PIECES = ["call", "cancel", "my", "order", "julia", "marion", "williams", "door", "mushrooms", "women"]
FEATURIZER = build_featurizer(EXAMPLES, pretrained_pieces=PRETRAINED_PIECES, ngram_lengths=[3, 4])
ENTRIES = {
    value: []
    for value in (
        *("Julie", "Marian", "Daniela", "William", "Doors", "mushroom", "berry", "tomatoes", "pepperoni"),
        *("Taylor Swift", "Boeing 747", "加湿器", "空调", "章伟", "长沙", "公事", "我们", "十楼会议室", "南京经天路"),
    )
} | {"mastercard": ["eurocard"]}


def build_listed_featurizer(is_closed=False, entries=ENTRIES):
    return FEATURIZER.with_overrides({"item": entries}, {"item": {"closed": is_closed}})


def get_candidate_words(featurizer, text):
    features = featurizer(text)
    offsets = features["offsets"]
    return {text[offsets[first][0] : offsets[last - 1][1]] for _, first, last in features["candidate_spans"]}


def compute_reference_distance(first, second):
    rows = [list(range(len(second) + 1))]
    for i, a in enumerate(first, 1):
        row = [i]
        for j, b in enumerate(second, 1):
            row.append(min(row[-1] + 1, rows[-1][j] + 1, rows[-1][j - 1] + (a != b)))
            if i > 1 and j > 1 and (a, first[i - 2]) == (second[j - 2], b):
                row[-1] = min(row[-1], rows[-2][j - 2] + 1)
        rows.append(row)
    return rows[-1][-1]


@given(st.text("abc好", max_size=9), st.text("abc好", max_size=9))
def test_edit_distance_equals_dynamic_programming(first, second):
    assert compute_edit_distance(first, second) == compute_reference_distance(first, second)


@given(
    st.sets(st.text("abcd𠮷", min_size=1, max_size=6), max_size=30), st.text("abcd𠮷", min_size=1), st.integers(0, 2)
)
def test_index_returns_same_neighbors_as_exhaustive_search(strings, query, max_distance):
    distances = sorted((compute_reference_distance(query, other), other) for other in strings)
    expected = [pair for pair in distances if pair[0] <= max_distance]
    assert EditDistanceIndex(strings).find_neighbors(query, max_distance) == expected


@pytest.mark.parametrize("is_closed", [False, True])
@pytest.mark.parametrize(
    ("word", "value"),
    [
        ("peperoni", "pepperoni"),
        ("eurocrad", "mastercard"),
        ("taylr swift", "Taylor Swift"),
        ("mushrooms", "mushroom"),
        ("berries", "berry"),
        ("tomato", "tomatoes"),
        ("加湿气", "加湿器"),
        ("张伟", "章伟"),
        ("藏沙", "长沙"),
        ("南京今天路", "南京经天路"),
        ("kongtiao", "空调"),
        ("jia shi qi", "加湿器"),
        ("加shi器", "加湿器"),
    ],
)
def test_variant_of_entry_is_candidate_span_with_canonical_value(word, value, is_closed):
    featurizer = build_listed_featurizer(is_closed)
    assert featurizer.gazetteer.find_value("item", word) == value
    assert word in get_candidate_words(featurizer, f"call {word} now")


@pytest.mark.parametrize(
    "word", ["Julia", "julia", "marion", "Daniele", "Williams", "door", "Boeing 737", "公式", "women", "四楼会议室"]
)
def test_vocabulary_word_name_or_other_number_is_not_matched(word):
    assert build_listed_featurizer().gazetteer.find_value("item", word) == word
    assert build_listed_featurizer(is_closed=True).gazetteer.find_value("item", word) is None
    assert word not in get_candidate_words(build_listed_featurizer(), f"call {word} now")


def test_only_closed_slot_matches_different_sound():
    assert build_listed_featurizer().gazetteer.find_value("item", "南京经田谷") == "南京经田谷"
    assert build_listed_featurizer(is_closed=True).gazetteer.find_value("item", "南京经田谷") == "南京经天路"


def test_tie_between_entries_gives_no_value():
    gazetteer = build_listed_featurizer(is_closed=True, entries={"blanket": [], "blankit": []}).gazetteer
    assert gazetteer.find_value("item", "blankat") is None


def test_open_slot_rejects_typos_only_at_lengths_where_list_is_dense():
    rng = random.Random(0)
    dense = sorted({"".join(rng.choices("bcdfgh", k=5)) for _ in range(1200)})
    sparse = ["".join(rng.choices(string.ascii_lowercase, k=9)) for _ in range(1000)]
    gazetteer = build_listed_featurizer(entries={value: [] for value in dense[::2] + sparse}).gazetteer
    assert [gazetteer.find_value("item", word) for word in dense[1::2]] == dense[1::2]
    assert gazetteer.find_value("item", sparse[0][:4] + sparse[0][5:]) == sparse[0]


def test_with_overrides_shares_indexes_of_other_tables_and_leaves_original_unchanged():
    featurizer = build_listed_featurizer()
    overridden = featurizer.with_overrides({"other": {"bluegrass": []}}, {})
    assert overridden.gazetteer._matchers["item"] is featurizer.gazetteer._matchers["item"]
    assert "bluegras" in get_candidate_words(overridden, "play bluegras")
    assert b"bluegrass" not in pickle.dumps(featurizer)


def test_saved_processor_matches_by_sound(tmp_path):
    MsimProcessor(build_listed_featurizer()).save_pretrained(tmp_path)
    featurizer = MsimProcessor.from_pretrained(tmp_path).featurizer
    assert featurizer.gazetteer.find_value("item", "kongtiao") == "空调"
    assert featurizer("cancle 加湿气") == build_listed_featurizer()("cancle 加湿气")


def test_typo_is_corrected_in_ngrams_but_not_in_offsets():
    features = FEATURIZER("cancle my ordr")
    assert sorted(features["ngram_ids"]) == sorted(FEATURIZER("cancel my order")["ngram_ids"])
    assert features["offsets"][-1][1] == len("cancle my ordr")


def test_capitalized_name_and_listed_value_are_not_corrected():
    corrected = sorted(FEATURIZER("call order")["ngram_ids"])
    assert sorted(FEATURIZER("call orde")["ngram_ids"]) == corrected
    assert sorted(FEATURIZER("call Orde")["ngram_ids"]) != corrected
    assert sorted(build_listed_featurizer(entries={"orde": []})("call orde")["ngram_ids"]) != corrected


def test_only_closed_slot_has_candidate_span_with_different_sound():
    assert "南京经田谷" in get_candidate_words(build_listed_featurizer(is_closed=True), "打开南京经田谷吧")
    assert not get_candidate_words(build_listed_featurizer(), "打开南京经田谷吧")


def test_synonyms_only_rule_excludes_canonical_value_until_table_is_replaced():
    entries = {"IN": ["Indiana"], "Lima": []}
    featurizer = FEATURIZER.with_overrides({"item": entries}, {"item": {"synonyms_only": True, "closed": True}})
    values = [featurizer.gazetteer.find_value("item", word) for word in ("in", "indiana", "Indiaan", "lima")]
    assert values == [None, "IN", "IN", "Lima"]
    assert get_candidate_words(featurizer, "in Indiana") == {"Indiana"}
    assert get_candidate_words(featurizer.with_overrides({"item": entries}, {}), "in Indiana") == {"in", "Indiana"}
