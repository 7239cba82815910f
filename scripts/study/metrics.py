"""Test metrics beyond accuracy: rejection, calibration, sentence structure, lookups, noise and runtime agreement."""

import csv
import json
import random
import re
import string
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from statistics import fmean

import numpy as np
import opencc
from sklearn.metrics import roc_auc_score

from modeling_msim import IntentSlotPipeline, MsimProcessor, Parser, evaluate
from modeling_msim.data import Data
from modeling_msim.decoding.predictor import Predictor
from modeling_msim.evaluation.scoring import get_span_keys, predict_examples, score_predictions, score_predictor
from modeling_msim.models.registry import load_model
from modeling_msim.records import Example, Prediction

from .corpora import (
    CATSLU_LISTED_SLOTS,
    MESSAGES_DIRECTORY,
    generate_song_lookups,
    get_data_path,
    read_corpus,
    read_examples,
)
from .experiments import CORPORA

_CHITCHAT_VALIDATION_SIZE = 200
_RUNTIME_COMPARISON_SIZE = 200
_PAIR_COUNT = 400
_PAIR_CONJUNCTIONS = ("，紧接着", "与此同时", "，完事了", "捎带着", "，再就是", "。另一件事，")
_TYPO_WORD_PATTERN = re.compile("[A-Za-z]{4,}")

Metrics = dict[str, float | None]


def compute_metrics(parser: Parser, checkpoint: Path, corpus: str, data: Data) -> Metrics:
    """Compute the metrics that apply to `corpus`, on its test sets.

    Args:
        parser: The loaded `checkpoint`.
        checkpoint: Directory of the model.
        corpus: Name of the training corpus.
        data: Its splits.

    Returns:
        Fractions from 0 to 1 by name, except for the count `passes_per_message`.
    """
    metrics = _compute_common_metrics(parser, checkpoint, corpus, data.splits["test"]) if "test" in data.splits else {}
    if corpus in CORPORA and "validation" not in data.splits:  # a few-shot sample
        return metrics
    for compute_corpus_metrics in _CORPUS_METRICS.get(corpus, ()):
        metrics |= compute_corpus_metrics(parser.predictor, corpus, data)
    return metrics


def _compute_common_metrics(parser: Parser, checkpoint: Path, corpus: str, test_examples: list[Example]) -> Metrics:
    examples = [example for example in test_examples if example["intent"] is not None] or test_examples
    predictions = predict_examples(parser.predictor, examples)
    evaluation = evaluate(checkpoint, examples).as_dict() if corpus in CORPORA else {}
    metrics = {name: value for name, value in evaluation.items() if "calibration" in name}
    metrics["runtime_agreement"] = _compute_runtime_agreement(parser, checkpoint, examples[:_RUNTIME_COMPARISON_SIZE])
    if intents := parser.predictor.featurizer.intents:
        metrics["in_scope_accuracy"] = score_predictions(examples, predictions, intents)["intent_accuracy"]
        metrics["in_scope_rejected"] = fmean(prediction["intent"] is None for prediction in predictions)
        metrics["split_rate"] = fmean(len(prediction["requests"]) > 1 for prediction in predictions)
        metrics["second_request_rate"] = fmean(
            sum(request["intent"] is not None for request in prediction["requests"]) > 1 for prediction in predictions
        )
        metrics["false_negation_rate"] = fmean(map(has_false_negation, examples, predictions, strict=True))
    if out_of_scope := parser.parse(_load_out_of_scope_texts(corpus, test_examples)):
        is_in_scope = [True] * len(predictions) + [False] * len(out_of_scope)
        familiarities = [prediction["familiarity"] for prediction in predictions + out_of_scope]
        metrics["auroc"] = float(roc_auc_score(is_in_scope, familiarities))
        metrics["out_of_scope_rejected"] = fmean(prediction["intent"] is None for prediction in out_of_scope)
    return metrics


def has_false_negation(example: Example, prediction: Prediction) -> bool:
    """Return whether a request is negated, or an excluded span overlaps an expected slot.

    Args:
        example: Labelled utterance with one in-scope request.
        prediction: Model output for its text.
    """
    return any(request.get("reason") == "negated" for request in prediction["requests"]) or any(
        excluded["start"] < slot["end"] and slot["start"] < excluded["end"]
        for excluded in prediction["excluded"]
        for slot in example["slots"]
    )


def _compute_runtime_agreement(parser: Parser, checkpoint: Path, examples: list[Example]) -> float:
    """Return the fraction of `examples` for which ONNX Runtime and torch predict the same intent and spans."""
    pipeline = IntentSlotPipeline(load_model(checkpoint), MsimProcessor.from_pretrained(checkpoint))
    texts = [example["text"] for example in examples]
    return fmean(
        first["intent"] == second["intent"] and get_span_keys(first) == get_span_keys(second)
        for first, second in zip(parser.parse(texts), pipeline(texts), strict=True)
    )


def _load_out_of_scope_texts(corpus: str, test_examples: list[Example]) -> list[str]:
    if corpus == "smp_ecdt":
        texts = get_data_path("chitchat_zh/chitchat.txt").read_text(encoding="utf-8").splitlines()
        return texts[_CHITCHAT_VALIDATION_SIZE:]
    if corpus == "restaurant8k":  # has no intents
        return []
    examples = read_corpus("clinc150").splits["test"] if corpus == "snips" else test_examples
    return [example["text"] for example in examples if example["intent"] is None]


def _score_unseen_value_lookups(predictor: Predictor, corpus: str, data: Data) -> Metrics:
    """Measure the relative reduction of missed slots with all unseen test values of `data` as lookups."""
    lookups: dict[str, list[str]] = {}
    for label, value in sorted(_collect_slot_values(data.splits["test"]) - _collect_slot_values(data.splits["train"])):
        if label in predictor.featurizer.gazetteer.slot_type_ids:
            lookups.setdefault(label, []).append(value)
    base_recall = score_predictor(predictor, data.splits["test"])["slot_recall"]
    recall = score_predictor(predictor.with_overrides(lookups=lookups), data.splits["test"])["slot_recall"]
    return {"lookup_miss_reduction": 1 - (1 - recall) / (1 - base_recall)}


def _collect_slot_values(examples: list[Example]) -> set[tuple[str, str]]:
    return {
        (slot["label"], example["text"][slot["start"] : slot["end"]])
        for example in examples
        for slot in example["slots"]
    }


def _score_chinese_robustness(predictor: Predictor, corpus: str, data: Data) -> Metrics:
    """Measure the sentence accuracy on `data` lost to very large lookups, and to Traditional characters."""
    examples = data.splits["test"]
    base_accuracy = score_predictor(predictor, examples)["sentence_accuracy"]
    with_lookups = predictor.with_overrides(lookups=generate_song_lookups(data.splits["train"]))
    converter = opencc.OpenCC("s2tw")
    traditional = [example | {"text": converter.convert(example["text"])} for example in examples]
    return {
        "large_lookup_cost": base_accuracy - score_predictor(with_lookups, examples)["sentence_accuracy"],
        "traditional_cost": base_accuracy - score_predictor(predictor, traditional)["sentence_accuracy"],
    }


def _score_mixed_corpus(predictor: Predictor, corpus: str, data: Data) -> Metrics:
    """Score `predictor` on MixSNIPS or MixATIS, as `corpus` selects."""
    return {"mixed_accuracy": score_predictor(predictor, read_examples(f"mix{corpus}/test.txt"))["sentence_accuracy"]}


def _score_joined_pairs(predictor: Predictor, corpus: str, data: Data) -> Metrics:
    """Measure the fraction of joined test pairs of `data` that are split within one character of the conjunction."""
    metrics: Metrics = {}
    for name, conjunctions in (("pairs_with_conjunction", _PAIR_CONJUNCTIONS), ("pairs_without_conjunction", ("",))):
        rng = random.Random(0)
        is_correct = []
        for _ in range(_PAIR_COUNT):
            first = rng.choice(data.splits["test"])["text"]
            second = rng.choice(data.splits["test"])["text"]
            conjunction = rng.choice(conjunctions)
            requests = predictor([first + conjunction + second])[0]["requests"]
            is_correct.append(len(requests) == 2 and -1 <= requests[1]["start"] - len(first) <= len(conjunction) + 1)
        metrics[name] = fmean(is_correct)
    return metrics


def _score_prohibitions(predictor: Predictor, corpus: str, data: Data) -> Metrics:
    """Measure how often `predictor` rejects prohibitions, and other utterances that contain a negation."""
    with (MESSAGES_DIRECTORY / "negatives.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    prohibitions = predictor([row["text"] for row in rows if row["forbids"] == "yes"])
    others = predictor([row["text"] for row in rows if row["forbids"] == "no"])
    return {
        "prohibitions_rejected": fmean(prediction["intent"] is None for prediction in prohibitions),
        "non_prohibitions_rejected": fmean(prediction["intent"] is None for prediction in others),
        "non_prohibitions_negated": fmean(prediction.get("reason") == "negated" for prediction in others),
    }


def _score_context_ablations(predictor: Predictor, corpus: str, data: Data) -> Metrics:
    """Measure slot F1 on `data` without `expect`, and without the slots' system entity kinds."""
    examples = data.splits["test"]
    without_expect = [{key: example[key] for key in ("text", "intent", "slots")} for example in examples]
    featurizer = replace(predictor.featurizer, gazetteer=replace(predictor.featurizer.gazetteer, kinds={}))
    return {
        "slot_f1_without_expect": score_predictor(predictor, without_expect)["slot_f1"],
        "slot_f1_without_kinds": score_predictor(replace(predictor, featurizer=featurizer), examples)["slot_f1"],
    }


def _score_multi_request_utterances(predictor: Predictor, corpus: str, data: Data) -> Metrics:
    """Score `predictor` on the MIVS utterances that have two to four requests."""
    scores = score_predictor(predictor, read_examples("mivs/test_multi.jsonl"))
    return {f"multi_{name}": scores[name] for name in ("request_count_accuracy", "request_f1", "sentence_accuracy")}


def _score_recognized_speech(predictor: Predictor, corpus: str, data: Data) -> Metrics:
    """Measure the fraction of CATSLU's ASR outputs for which `predictor` gives the expected (label, value) pairs."""
    with get_data_path("catslu/test.jsonl").open(encoding="utf-8") as file:
        rows = list(map(json.loads, file))
    metrics: Metrics = {}
    for name, is_closed in (("open_list_accuracy", False), ("closed_list_accuracy", True)):
        schema = {label: {"closed": is_closed} for label in CATSLU_LISTED_SLOTS}
        predictions = predictor.with_overrides(schema=schema)([row["text"] for row in rows])
        metrics[name] = fmean(
            {(slot["label"], slot["value"]) for slot in prediction["slots"]} == set(map(tuple, row["values"]))
            for row, prediction in zip(rows, predictions, strict=True)
        )
    return metrics


def add_typo(text: str, rng: random.Random) -> str:
    """Delete, insert, substitute or transpose one letter in a random word of at least four letters.

    Args:
        text: Utterance. It is returned unchanged if it has no such word.
        rng: Source of randomness.
    """
    words = list(_TYPO_WORD_PATTERN.finditer(text))
    misspelled = text
    while words and misspelled.lower() == text.lower():
        word = rng.choice(words)
        index = rng.randrange(word.start(), word.end())
        letter = rng.choice(string.ascii_lowercase)
        pair_start = min(index, word.end() - 2)
        misspelled = rng.choice(
            [
                text[:index] + text[index + 1 :],
                text[:index] + letter + text[index:],
                text[:index] + letter + text[index + 1 :],
                text[:pair_start] + text[pair_start : pair_start + 2][::-1] + text[pair_start + 2 :],
            ]
        )
    return misspelled


def _score_typos(predictor: Predictor, corpus: str, data: Data) -> Metrics:
    rng = random.Random(0)
    examples = [example | {"text": add_typo(example["text"], rng)} for example in data.splits["test"]]
    scores = score_predictor(predictor, examples)
    return {f"typo_{name}": scores[name] for name in ("intent_accuracy", "answered_accuracy")}


def _count_network_passes(predictor: Predictor, corpus: str, data: Data) -> Metrics:
    """Measure the mean number of sequences that `predictor` runs per BANKING77 test message."""
    batch_sizes = []

    def run_network(batch: dict[str, np.ndarray]) -> Mapping[str, np.ndarray]:
        batch_sizes.append(len(batch["input_ids"]))
        return predictor.network(batch)

    texts = [example["text"] for example in read_examples("banking77/test")]
    replace(predictor, network=run_network)(texts)
    return {"passes_per_message": sum(batch_sizes) / len(texts)}


_CORPUS_METRICS: dict[str, list[Callable[[Predictor, str, Data], Metrics]]] = {
    "cais": [_score_chinese_robustness],
    "smp_ecdt": [_score_unseen_value_lookups, _score_joined_pairs],
    "atis": [_score_mixed_corpus],
    "snips": [_score_unseen_value_lookups, _score_mixed_corpus],
    "assistant": [_score_prohibitions],
    "restaurant8k": [_score_context_ablations],
    "mivs": [_score_multi_request_utterances],
    "catslu": [_score_recognized_speech],
    "banking77": [_score_typos],
    "financial-demo": [_count_network_passes],
}
