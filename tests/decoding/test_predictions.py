"""Predictions of a trained model, on torch and on ONNX Runtime."""

import copy
import re

import pytest
from datasets import Dataset
from helpers import NOW, assert_same, get_labels
from hypothesis import given, settings
from hypothesis import strategies as st
from transformers.pipelines.pt_utils import KeyDataset

from modeling_msim import Parser
from modeling_msim.models.pipelines import SlotTaggingPipeline

TEXTS = st.text(max_size=40) | st.lists(st.sampled_from([*"明天北京天气😀½㎞’ ", "play ", "Oslo", "7", "e\u0301"])).map(
    "".join
)


def test_prediction_has_documented_keys_and_values(parse):
    prediction = parse("明天北京天气怎么样")
    assert list(prediction) == [
        "text",
        "intent",
        "score",
        "familiarity",
        "ranking",
        "slots",
        "excluded",
        "values",
        "requests",
    ]
    assert get_labels(prediction) == ("get_weather", [("date", "明天"), ("city", "北京")])
    assert len(prediction["ranking"]) == 3 and prediction["ranking"][0] == {
        "label": "get_weather",
        "score": prediction["score"],
    }
    expected_slot = {"label": "city", "start": 2, "end": 4, "word": "北京", "value": "北京", "score": 1}
    assert prediction["slots"][1] | {"score": 1} == expected_slot


def test_training_examples_are_predicted_correctly(parse, examples):
    for example, prediction in zip(examples, parse([example["text"] for example in examples]), strict=True):
        assert prediction["intent"] == example["intent"]
        assert [{key: slot[key] for key in ("label", "start", "end")} for slot in prediction["slots"]] == example[
            "slots"
        ]


@pytest.mark.parametrize(
    ("text", "word"),
    [
        ("WEATHER IN NEW  YORK PLEASE", "NEW  YORK"),
        ("😀 ｗｅａｔｈｅｒ ｉｎ Ｏｓｌｏ？", "Ｏｓｌｏ"),
        ("what’s the weather like in Oslo\u0301", "Oslo\u0301"),
    ],
)
def test_slot_word_preserves_input_spelling(parse, text, word):
    assert get_labels(parse(text)) == ("get_weather", [("city", word)])


@settings(max_examples=40)
@given(texts=st.lists(TEXTS, min_size=1, max_size=4))
def test_spans_are_exact_and_independent_of_batch_for_any_text(parse, texts):
    batched = parse([*texts, "帮我看看西安周五的天气预报 " * 5], now=NOW)[:-1]
    assert_same(batched, [parse(text, now=NOW) for text in texts])
    for text, prediction in zip(texts, batched, strict=True):
        end = 0
        for slot in prediction["slots"]:
            assert slot["word"] == text[slot["start"] : slot["end"]] == slot["word"].strip() != ""
            assert end <= slot["start"] and 0 <= slot["score"] <= 1
            end = slot["end"]
            assert not any(
                re.fullmatch("[0-9]{2}", text[max(0, offset - 1) : offset + 1]) for offset in (slot["start"], end)
            )


def test_invalid_texts_do_not_affect_other_predictions_in_batch(parse):
    texts = ["", "😀", "好" * 100_000, "put on some music", "\ud800"]
    predictions = parse(texts)
    assert [prediction["intent"] for prediction in predictions] == [None, None, None, "play_music", None]
    assert predictions[0] == {"text": "", "intent": None, "score": 0.0, "familiarity": 0.0, "reason": "unreadable"} | {
        key: [] for key in ("ranking", "slots", "excluded", "values", "requests")
    }
    assert "the limit is 2,000" in predictions[2]["error"] and "surrogate" in predictions[4]["error"]
    assert parse([]) == []
    with pytest.raises(TypeError, match="item 1 is of type int"):
        parse(["ok", 3])


def test_slot_at_end_of_long_text_is_found(parse):
    slot = parse("查一下的天气" * 316 + "查一下上海的天气")["slots"][-1]
    assert (slot["word"], slot["start"]) == ("上海", 1899)


@pytest.mark.parametrize("text", ["asdf qwer zxcv", "啊啊啊啊", "kjhkjh", "zzz zzz zzz"])
def test_random_string_is_out_of_scope(parse, text):
    prediction = parse(text)
    assert prediction["intent"] is None and len(prediction["ranking"]) == 3
    assert parse(text, threshold=0)["intent"] == prediction["ranking"][0]["label"]


def test_threshold_argument_applies_to_one_call(parse):
    assert parse("put on some music", threshold=1)["intent"] is None
    assert parse("put on some music")["intent"] == "play_music"
    with pytest.raises(ValueError, match=r"from 0 .* to 1"):
        parse("hello", threshold=2)


def test_lookups_passed_at_inference_find_new_values(parse):
    lookups = {
        "city": {"Ouagadougou": ["Waga Town"], "乌兰察布": [], "Nice": []},
        "song": ["关灯", "turn off the lights"],
    }
    predictions = parse(["weather in waga town please", "查一下乌兰察布的天气", "turn off the lights"], lookups=lookups)
    assert [[slot["value"] for slot in prediction["slots"]] for prediction in predictions[:2]] == [
        ["Ouagadougou"],
        ["乌兰察布"],
    ]
    assert get_labels(predictions[2]) == get_labels(parse("turn off the lights"))


def test_pipeline_accepts_datasets_and_generators(pipe):
    texts = ["put on some music", "今天会下雨吗"]
    dataset = Dataset.from_dict({"text": texts})
    for inputs in (dataset, dataset["text"], KeyDataset(dataset, "text"), iter(texts), tuple(texts)):
        assert_same(list(pipe(inputs, batch_size=1)), pipe(texts))


def test_token_classification_pipeline_returns_standard_entities(pipe):
    tagger = SlotTaggingPipeline(model=pipe.model, processor=pipe.processor, aggregation_strategy="simple")
    [entity], empty, [invalid] = tagger(["查一下上海的天气", "", "x" * 2001])
    expected = {"entity_group": "city", "word": "上海", "start": 3, "end": 5, "intent": "get_weather"}
    assert expected.items() <= entity.items() and entity["score"] > 0.5
    assert empty == [] and "limit" in invalid["error"]


def test_mapping_input_is_read_from_text_key(parse):
    assert parse({"text": "put on some music"}) == parse("put on some music")
    with pytest.raises(TypeError, match="got keys: query"):
        parse({"query": "hi"})


def test_traditional_characters_get_same_labels_as_simplified(parse):
    assert get_labels(parse("後天廣州熱不熱")) == ("get_weather", [("date", "後天"), ("city", "廣州")])


def test_sentence_encoder_encodes_tokens_past_first_window(with_sentence_encoder):
    predictor = Parser.from_pretrained(with_sentence_encoder).predictor
    first, second = predictor.run_network(["play " * 390 + ending for ending in ("some jazz", "it again")])
    assert len(first.features["sentence_ids"]) > 390 and abs(first.vector - second.vector).max() > 1e-4


def test_paper_preset_neither_rejects_nor_splits(slot_gated):
    predictions = Parser.from_pretrained(slot_gated).parse(["asdf qwer", "don't turn off the lamp and play some jazz"])
    assert [(a["intent"] is None, a["familiarity"], len(a["requests"])) for a in predictions] == [(False, None, 1)] * 2


def test_bfloat16_model_predicts_same_labels(pipe):
    bfloat16_pipeline = type(pipe)(model=copy.deepcopy(pipe.model).bfloat16(), processor=pipe.processor)
    assert get_labels(bfloat16_pipeline("查一下上海的天气")) == ("get_weather", [("city", "上海")])


def test_logits_are_normalized_crf_marginals(pipe):
    batch = pipe.processor(["查一下上海的天气", "hi"], return_tensors="pt")
    probabilities = pipe.model(**batch).logits.exp()
    assert probabilities.sum(-1)[batch["attention_mask"].bool()].sub(1).abs().max() < 1e-3
    assert [pipe.model.config.id2label[tag] for tag in probabilities[0, 2:5].argmax(-1).tolist()] == [
        "O",
        "B-city",
        "E-city",
    ]
