"""Accuracy on model-written utterances that no model here was trained on."""

from helpers import FIXTURES

from modeling_msim.evaluation.run import evaluate


def test_model_without_pretrained_parts_reaches_accuracy_floor(checkpoint):
    scores = evaluate(checkpoint, FIXTURES / "unseen.csv").as_dict()
    assert scores["intent_accuracy"] >= 0.85 and scores["slot_f1"] >= 0.7
