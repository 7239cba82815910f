"""The metrics, on constructed predictions."""

import numpy as np
import pytest
from helpers import build_example
from hypothesis import given
from hypothesis import strategies as st
from predictions import build_multi_intent_prediction, build_prediction, build_structured_example, join_requests
from seqeval.metrics import f1_score, precision_score, recall_score
from seqeval.metrics.sequence_labeling import get_entities
from transformers import EvalPrediction

from modeling_msim import IntentSlotMetric, compute_metrics
from modeling_msim.evaluation.analysis import Analysis, compute_calibration_error
from modeling_msim.evaluation.scoring import format_scores, score_predictions

TAGS = st.sampled_from(["O", "B-a", "I-a", "B-b", "I-b"])


def build_example_from_tags(tags):
    slots = [{"label": label, "start": start, "end": last + 1} for label, start, last in get_entities(tags)]
    return {"text": "x" * len(tags), "intent": "i", "slots": slots}


@given(st.lists(st.lists(st.tuples(TAGS, TAGS), min_size=1, max_size=6), min_size=1, max_size=5))
def test_slot_metrics_match_seqeval(sentences):
    gold, predicted_tags = ([["B-a"], *([pair[side] for pair in pairs] for pairs in sentences)] for side in (0, 1))
    scores = score_predictions(
        list(map(build_example_from_tags, gold)), list(map(build_example_from_tags, predicted_tags))
    )
    for name, reference in (("slot_f1", f1_score), ("slot_precision", precision_score), ("slot_recall", recall_score)):
        assert scores[name] == pytest.approx(reference(gold, predicted_tags))


REFERENCES = [
    build_example("to [city:Oslo]", "go"),
    build_example("to [city:Lima]", "go"),
    build_example("stop", "stop"),
    build_example("hm"),
    build_example("eh"),
]
PREDICTIONS = [
    build_prediction("to [city:Oslo]", None, "go"),
    build_prediction("[city:to Lima]", "go", score=0.6),
    build_prediction("stop", "go", score=0.99),
    build_prediction("hm", None, "go"),
    build_prediction("eh", "stop", score=0.7),
]


def test_rejected_in_scope_example_lowers_only_answered_accuracy():
    scores = IntentSlotMetric().compute(predictions=PREDICTIONS, references=REFERENCES)
    assert (
        format_scores(scores)
        == "answered accuracy 40.00%, slot F1 50.00%, intent accuracy 60.00%, sentence accuracy 40.00%"
    )


def test_analysis_reports_rejection_per_label_and_unseen_metrics():
    metrics = Analysis(REFERENCES, PREDICTIONS, training_mask=[True, True, False, False, False]).to_dict()
    assert list(metrics["rejection"].values()) == [3, 1, 0, 2, 1]
    assert metrics["intents"]["go"] == {"precision": 0.5, "recall": 0.5, "f1": 0.5, "count": 2}
    assert metrics["slots"]["city"]["f1"] == 0.5
    assert (metrics["trained_on"], metrics["unseen"]["utterances"], metrics["unseen"]["slot_f1"]) == (2, 3, None)
    assert metrics["unseen"]["answered_accuracy"] == 1 / 3


@pytest.mark.parametrize(
    ("gold", "requests", "answered_accuracy", "intent_accuracy"),
    [
        ("a#c", "c a", 1, 1),
        ("a#a", "a a", 1, 1),
        ("a#c", "a", 0, 0),
        ("a#c", "a c b", 0, 0),
        ("a#c", "a -c", 0, 1),
        ("a#b#c", "c a#b", 1, 1),
        ("a#b", "a#b", 1, 1),
        ("a#b", "a b", 0, 0),  # `a#b` is one of the model's intents
        ("a", "a#b", 0, 0),
        ("a", "a b", 0, 0),
        ("a", "-b a", 1, 1),
        ("c#", "c", 0, 0),
        (None, "-a -b", 1, 1),
        (None, "-a b", 0, 0),
    ],
)
def test_joined_intents_are_compared_as_sets(gold, requests, answered_accuracy, intent_accuracy):
    scores = score_predictions(
        [build_example("x", gold)], [build_multi_intent_prediction(*requests.split())], ["a", "b", "c", "a#b"]
    )
    assert (scores["answered_accuracy"], scores["intent_accuracy"]) == (answered_accuracy, intent_accuracy)


def test_intent_table_splits_joined_labels_but_not_names_containing_hash():
    references = [build_example("x", "a#b"), build_example("x", "room #1")]
    table = Analysis(
        references, [build_multi_intent_prediction("a", "b"), build_multi_intent_prediction("a")], ["a", "b"]
    ).scores_by_intent
    assert {name: row["recall"] for name, row in table.items()} == {"a": 1, "b": 1, "room #1": 0}


def test_metrics_without_labels_are_none():
    without_slots = score_predictions([build_example("hi", "greet")], [build_prediction("[name:hi]", "greet")])
    assert without_slots["slot_f1"] is without_slots["slot_precision"] is without_slots["slot_recall"] is None
    assert format_scores(without_slots) == "answered accuracy 100.00%, intent accuracy 100.00%"
    without_intents = score_predictions([build_example("[name:Bo]")], [build_prediction("[name:Bo]", "greet")])
    assert without_intents["answered_accuracy"] is without_intents["intent_accuracy"] is None
    assert format_scores(without_intents) == "slot F1 100.00%, sentence accuracy 100.00%"


def test_compute_metrics_without_intents_returns_no_intent_metrics():
    outputs = (None, np.zeros((1, 1)), np.eye(5)[None, [0, 4]])
    labels = (np.array([[0, 4]]), np.array([0]))
    scores = compute_metrics(EvalPrediction(outputs, labels))
    assert (scores["intent_accuracy"], scores["slot_f1"]) == (None, 1)


def test_calibration_error_is_weighted_mean_of_bin_gaps():
    assert compute_calibration_error([(0.75, True)] * 3 + [(0.75, False)]) == 0
    assert compute_calibration_error([(1.0, True), (1.0, False), (0.1, False), (0.1, False)]) == pytest.approx(0.3)
    assert compute_calibration_error([]) is None


TWO_ITEMS = "[size@1:big] [top@1:ham] no [-top@1:egg] and [size@2:small] [top@2:tuna]"


@pytest.mark.parametrize(
    ("gold", "predicted", "is_correct"),
    [
        (TWO_ITEMS, TWO_ITEMS, True),
        (TWO_ITEMS, "[size@7:big] [top@7:ham] no [-top@7:egg] and [size@1:small] [top@1:tuna]", True),
        (TWO_ITEMS, "[size:big] [top:ham] no [-top:egg] and [size:small] [top:tuna]", False),
        (TWO_ITEMS, "[size@1:big] [top@1:ham] no [-top@2:egg] and [size@2:small] [top@2:tuna]", False),
        (TWO_ITEMS, "[size@1:big] [top@1:ham] no [top@1:egg] and [size@2:small] [top@2:tuna]", False),
        (TWO_ITEMS, "[size@1:big] [top@1:ham] no egg and [size@2:small] [top@2:tuna]", False),
        ("[size@1:big] [top@1:ham]", "[size:big] [top:ham]", True),
        ("[size:big] [top:ham]", "[size@2:big] [top@2:ham]", True),
        ("[size:big] [top:ham]", "[size@1:big] [top@2:ham]", False),
        ("[city@from:Oslo]", "[city@to:Oslo]", False),
    ],
)
def test_sentence_accuracy_compares_exclusions_and_groups_up_to_renumbering(gold, predicted, is_correct):
    references = [build_structured_example(text, "order") for text in (gold, TWO_ITEMS)]
    scores = score_predictions(references, [build_prediction(text, "order") for text in (predicted, TWO_ITEMS)])
    assert scores["sentence_accuracy"] == (1 if is_correct else 0.5)
    assert scores["multi_item_accuracy"] == (0.5 if gold == TWO_ITEMS and not is_correct else 1)


def test_groups_and_exclusions_are_ignored_if_data_has_none():
    references = [build_example("[top:ham] and [top:tuna] no egg", "order")]
    scores = score_predictions(references, [build_prediction("[top@1:ham] and [top@2:tuna] no [-top@2:egg]", "order")])
    assert scores["sentence_accuracy"] == scores["slot_f1"] == 1
    assert scores["excluded_precision"] is scores["multi_item_accuracy"] is scores["request_f1"] is None


def test_excluded_slots_have_separate_precision_recall_and_table_row():
    references = [build_structured_example("[-top:a] [-top:b] [-top:c] [-top:d] [top:e]", "order")]
    metrics = Analysis(references, [build_prediction("[-top:a] [top:b] c d [-top:e]", "order")]).to_dict()
    assert (metrics["excluded_precision"], metrics["excluded_recall"], metrics["slot_f1"]) == (0.5, 0.25, 0)
    assert {name: row["count"] for name, row in metrics["slots"].items()} == {"top (excluded)": 4, "top": 1}


def test_request_metrics_require_intent_and_all_spans():
    lamp = ("on [device:lamp]", "on")
    fan = ("off [device:fan]", "off")
    two_requests = join_requests(build_example(*lamp), build_example(*fan))
    pairs = [
        (two_requests, join_requests(build_prediction(*lamp), build_prediction(*fan))),
        (two_requests, join_requests(build_prediction(*lamp), build_prediction("off fan", "off"))),
        (two_requests, join_requests(build_prediction(*lamp), build_prediction(fan[0], "on"))),
        (two_requests, build_prediction(f"{lamp[0]} {fan[0]}", "on")),
        (build_example(*lamp), build_prediction(*lamp)),
        (build_example("hm"), build_prediction("hm", None, "on")),
    ]
    scores = score_predictions(*zip(*pairs, strict=True))
    assert scores["request_count_accuracy"] == 4 / 5
    assert scores["request_f1"] == 2 * 5 / (8 + 9)
    assert scores["answered_accuracy"] == 4 / 6


@pytest.mark.parametrize(
    ("gold_fields", "predicted_value", "expected_score"),
    [({"value": "medium"}, "medium", 1), ({"value": "medium"}, "meduim", 0), ({}, "medium", 1)],
)
def test_slot_value_is_compared_only_if_labelled(gold_fields, predicted_value, expected_score):
    example = build_example("[size:meduim]", "order")
    prediction = build_prediction("[size:meduim]", "order")
    example["slots"][0] |= gold_fields
    prediction["slots"][0]["value"] = predicted_value
    scores = score_predictions([example], [prediction])
    assert scores["slot_f1"] == scores["sentence_accuracy"] == expected_score
