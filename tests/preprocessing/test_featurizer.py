"""Tests the featurizer and the gazetteer without a model."""

import pytest
from helpers import build_example
from hypothesis import given
from hypothesis import strategies as st

from modeling_msim import MsimProcessor
from modeling_msim.preprocessing.tags import IGNORE_INDEX, tags_to_spans
from modeling_msim.preprocessing.vocabulary import build_featurizer

FEATURIZER = build_featurizer(
    [
        build_example("fly to [city:Oslo], please", "go"),
        build_example("去[city:北京]的火车", "go"),
        build_example("play [song:Yahoo!]", "play"),
    ]
)
EDGE_CASE_CHARACTERS = "ab 12.,!?'’+#明天气好😀𠮷İﬁ\u0301㎞½\u200b\n[]ＦＭ"


def get_tagged_words(example):
    """Return the text of each span in the labels of a featurizer built from `example`."""
    features = build_featurizer([example]).encode_example(example)
    offsets = features["offsets"]
    return [example["text"][offsets[a][0] : offsets[b - 1][1]] for _, a, b in tags_to_spans(features["labels"])]


def get_matched_text(featurizer, text):
    features = featurizer(text)
    tokens = sorted({match // featurizer.num_tags for match in features["matches"]})
    return text[features["offsets"][tokens[0]][0] : features["offsets"][tokens[-1]][1]] if tokens else None


@pytest.mark.parametrize(
    ("annotated", "words"),
    [
        ("播放 [song:Yellow  Submarine] 这首歌", ["Yellow  Submarine"]),
        ("[date:明天]天气好吗", ["明天"]),
        ("[a:中华][b:人民]共和国", ["中华", "人民"]),
        ("add [number:250]ml at [hour:7]am", ["250", "7"]),
        ("on [year:2024][month:01]", ["2024", "01"]),
        ("on [day:Monday]s", ["Monday"]),
        ("what is [person:Ada Okafor]’s interest?", ["Ada Okafor"]),
        ("İstanbul ﬁve [x:cafe\u0301] 3[unit:㎞] [y:end]", ["cafe\u0301", "㎞", "end"]),
        ("😀来[shop:𠮷野家]", ["𠮷野家"]),
        ("to [city:Washington D.C.]", ["Washington D.C."]),
        ("react with [emoji:👍]", ["👍"]),
    ],
)
def test_encode_example_aligns_tags_with_slot_boundaries(annotated, words):
    assert get_tagged_words(build_example(annotated)) == words


@given(st.lists(st.text("ab12明天好!.'+😀", min_size=1, max_size=4), min_size=3, max_size=3))
def test_encode_example_aligns_tags_with_arbitrary_slot_boundaries(parts):
    before, value, after = parts
    assert get_tagged_words(build_example(f"x{before}[s:{value}]{after}")) == [value]


@pytest.mark.parametrize(
    ("text", "normalized"),
    [
        ("FLY TO OSLO", "fly to oslo"),
        ("ｆｌｙ　ｔｏ Ｏｓｌｏ", "fly to oslo"),
        ("ﬂy to Óslo?! 😀", "fly to oslo"),
        ("fly to Oslo’s", "fly to oslo's"),
        ("去《北京》的火\u200b车。", "去北京的火车"),
    ],
)
def test_featurizer_ignores_case_width_accents_and_punctuation(text, normalized):
    assert FEATURIZER(text) | {"offsets": None} == FEATURIZER(normalized) | {"offsets": None}


@pytest.mark.parametrize("text", ["", "  \n", "😀🎉", "👨‍👩‍👧", "\u200b", "?!", "©️"])
def test_featurizer_returns_no_offsets_for_text_without_words(text):
    assert FEATURIZER(text)["offsets"] == []


def test_featurizer_keeps_emoji_that_is_a_training_utterance():
    assert build_featurizer([build_example("👍", "yes")])("👍")["offsets"] == [(0, 1)]


def test_featurizer_accepts_unassigned_han_code_point():
    assert FEATURIZER("\U0002fa1e")["offsets"] == [(0, 1)]


def test_featurizer_does_not_map_text_to_reserved_tokens():
    assert len(FEATURIZER("[PAD]")["input_ids"]) > 2
    assert 0 not in FEATURIZER("[PAD] [UNK]")["input_ids"] + FEATURIZER("[PAD]")["word_ids"]


@given(st.text() | st.text(EDGE_CASE_CHARACTERS))
def test_offsets_are_sorted_and_include_combining_marks(text):
    features = FEATURIZER(text)
    assert features["offsets"] == sorted(features["offsets"])
    for start, end in features["offsets"]:
        assert 0 <= start < end <= len(text) and text[end : end + 1] != "\u0301"
    assert len(features["input_ids"]) == len(features["word_index"]) == len(features["bigram_ids"]) - 1


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("fly to OUAGADOUGOU now", "OUAGADOUGOU"),
        ("去乌兰察布的火车", "乌兰察布"),
        ("learn C++ now", "C++"),
        ("call at&t", "at&t"),
        ("hear Blink 182 live", "Blink 182"),
        ("learn C now", None),
        ("fly to Venice", None),
    ],
)
def test_lookup_matches_only_whole_words(text, expected):
    cities = {value: [] for value in ("Ouagadougou", "乌兰察布", "C++", "AT&T", "Blink 182", "Nice")}
    assert get_matched_text(FEATURIZER.with_overrides({"city": cities}, {}), text) == expected


def test_lookup_above_max_density_is_ignored():
    text = "请你播放下一首吧"
    phrases = {text[start : start + length]: [] for start in range(len(text)) for length in (2, 3, 4)}
    assert FEATURIZER.with_overrides({"song": phrases}, {})(text)["matches"] == []


def test_overlapping_lookup_matches_set_feature_value_two():
    featurizer = FEATURIZER.with_overrides({"city": {"乌兰察布": [], "乌兰": []}}, {})
    assert featurizer.pad([featurizer("去乌兰察布")])["matches"].max() == 2


def test_with_overrides_replaces_lookup_and_rejects_unknown_slot():
    featurizer = FEATURIZER.with_overrides({"city": {"Lima": []}}, {}).with_overrides({"city": {"Quito": []}}, {})
    assert [get_matched_text(featurizer, city) for city in ("Lima", "Quito", "Oslo")] == [None, "Quito", "Oslo"]
    with pytest.raises(ValueError, match=r"unknown slots: town.*city, song"):
        FEATURIZER.with_overrides({"town": {}}, {})


def test_encode_example_matches_training_values_leave_one_out():
    example = build_example("fly to [city:Oslo], please", "go")
    assert FEATURIZER.encode_example(example)["matches"] == []
    assert FEATURIZER.encode_example(example, training=False)["matches"] != []
    assert FEATURIZER.with_overrides({"city": {"Oslo": []}}, {}).encode_example(example)["matches"] != []


def test_get_canonical_value_is_per_slot_and_case_insensitive():
    lookups = {"brand": {"Apple Inc.": ["apple"]}, "fruit": {"Malus": ["apple"], "Pear": []}}
    gazetteer = build_featurizer(
        [build_example("[brand:a] [fruit:b]")], lookups=lookups, synonyms={"five": "5"}
    ).gazetteer
    queries = [("brand", "APPLE"), ("fruit", "apple"), ("fruit", "Five"), ("brand", "five"), ("fruit", "pear")]
    assert [gazetteer.get_canonical_value(*pair) for pair in queries] == ["Apple Inc.", "Malus", "5", "5", "pear"]


def test_processor_raises_for_text_over_length_limit():
    processor = MsimProcessor(FEATURIZER)
    assert processor("好" * 2000)["input_ids"].shape == (1, 2000)
    with pytest.raises(ValueError, match=r"index 1: .* the limit is 2,000"):
        processor(["ok", "好" * 2001])


def test_pad_fills_token_labels_with_ignore_index():
    batch_features = [FEATURIZER.encode_example(build_example(text, "go")) for text in ("好", "好好", "好好好")]
    batch_features[1]["role_labels"] = [4, 5]
    batch = FEATURIZER.pad(batch_features)
    assert batch["role_labels"].tolist() == [[IGNORE_INDEX] * 3, [4, 5, IGNORE_INDEX], [IGNORE_INDEX] * 3]
    assert batch["labels"][0].tolist() == [0, IGNORE_INDEX, IGNORE_INDEX]
    assert batch["intent_labels"].tolist() == [0, 0, 0]


def test_excluded_slots_are_tagged_and_added_to_gazetteer():
    example = build_example("a [dish:pizza] without [topping:ham]", "order")
    example["excluded"] = [example["slots"].pop()]
    assert get_tagged_words(example) == ["pizza", "ham"]
    assert build_featurizer([example]).gazetteer.contains_value("topping", "ham")


def test_public_texts_get_embeddings_and_are_not_training_utterances():
    featurizer = build_featurizer([build_example("fly home", "go")], public_texts=["; also"], min_token_count=2)
    features = featurizer("; also")
    assert len(features["input_ids"]) == 2
    assert all(1 < token_id < featurizer.sizes["num_token_embeddings"] for token_id in features["input_ids"])
    assert min(features["word_ids"] + features["bigram_ids"]) > 1
    assert not featurizer.was_trained_on("; also")


def test_languages_are_saved_and_select_entity_grammars(tmp_path):
    MsimProcessor.from_records([build_example("hola", "greet")], languages=["es"]).save_pretrained(tmp_path)
    featurizer = MsimProcessor.from_pretrained(tmp_path).featurizer
    assert featurizer.languages == ("es",)
    assert [entity.kind for entity in featurizer("ten a las 18:00")["entities"]] == ["time"]
    assert len(FEATURIZER("ten a las 18:00")["entities"]) == 2
