"""The effect of out-of-scope rejection, at the current threshold and at all others."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import batched, pairwise
from typing import TypedDict

import numpy as np

from ..decoding.batching import SORT_WINDOW_SIZE
from ..decoding.decisions import SegmentDecision
from ..decoding.predictor import Predictor
from ..records import Example, Prediction
from .labels import reject_labels
from .scoring import ExampleResult, get_top_intent, group_by_context

_REPORTED_THRESHOLDS = (0, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5)
_CANDIDATE_THRESHOLDS = (*(step / 1000 for step in range(10)), *(step / 100 for step in range(1, 100)))


class RejectionCounts(TypedDict):
    """The numbers of in-scope and out-of-scope utterances, and of those in which every request was rejected."""

    in_scope: int
    right_answers_lost: int
    wrong_answers_avoided: int
    out_of_scope: int
    out_of_scope_rejected: int


class ThresholdRow(TypedDict):
    """The metrics at one threshold."""

    threshold: float
    answered_accuracy: float
    in_scope_rejected: int
    right_answers_lost: int
    out_of_scope_rejected: int


@dataclass(frozen=True)
class ThresholdSweep:
    """The `current` threshold, the one with the `best` answered accuracy, and `rows` for these and for fixed ones."""

    current: float
    best: float
    rows: list[ThresholdRow]


def count_rejections(results: Sequence[ExampleResult]) -> RejectionCounts:
    """Count the utterances in which every request was rejected.

    Args:
        results: The output of `compare_predictions`.
    """
    in_scope = [result for result in results if result.expected_intents]
    out_of_scope = [result for result in results if not result.expected_intents]
    rejected = [result for result in in_scope if not result.accepted_intents]
    correct_count = sum(bool(result.is_top_intent_correct) for result in rejected)
    return {
        "in_scope": len(in_scope),
        "right_answers_lost": correct_count,
        "wrong_answers_avoided": len(rejected) - correct_count,
        "out_of_scope": len(out_of_scope),
        "out_of_scope_rejected": sum(not result.accepted_intents for result in out_of_scope),
    }


def compute_auroc(results: Sequence[ExampleResult]) -> float | None:
    """Return the probability that an in-scope utterance has a higher `familiarity` than an out-of-scope one.

    Args:
        results: The output of `compare_predictions`.

    Returns:
        The AUROC, in which a tie counts as 0.5, or None if either class is empty.
    """
    in_scope: list[float] = []
    out_of_scope: list[float] = []
    for result in results:
        if (familiarity := result.predicted.get("familiarity")) is not None:
            (in_scope if result.expected_intents else out_of_scope).append(familiarity)
    if not in_scope or not out_of_scope:
        return None
    in_scope.sort()
    inversions = sum(bisect_left(in_scope, score) + bisect_right(in_scope, score) for score in out_of_scope) / 2
    return 1 - inversions / (len(in_scope) * len(out_of_scope))


def predict_at_all_thresholds(
    predictor: Predictor, examples: Sequence[Example], labels: frozenset[str]
) -> tuple[list[Prediction], list[list[float]]]:
    """Run `predictor` once, and read from its trace at which candidate thresholds each request is accepted.

    Args:
        predictor: The model.
        examples: The labelled examples.
        labels: The out-of-scope labels, which no threshold accepts.

    Returns:
        The predictions at the current threshold, and for each of their requests the lowest threshold that rejects it.
    """
    thresholds = _list_thresholds(predictor.calibration.threshold)

    def find_rejecting_threshold(segment: SegmentDecision) -> float:
        if segment.top_intent in labels:
            return 0
        index = bisect_left(thresholds, True, key=lambda threshold: bool(segment.get_rejection_reason(threshold)))
        return thresholds[index] if index < len(thresholds) else math.inf

    predictions: dict[int, Prediction] = {}
    limits: dict[int, list[float]] = {}
    for context, indexes in group_by_context(predictor, examples):
        for batch in batched(indexes, SORT_WINDOW_SIZE, strict=False):  # traces hold the network's outputs
            traces = predictor.trace([examples[index]["text"] for index in batch], context)
            for index, trace in zip(batch, traces, strict=True):
                predictions[index] = trace.prediction
                limits[index] = list(map(find_rejecting_threshold, trace.segments))
    order = range(len(examples))
    return reject_labels([predictions[index] for index in order], labels), [limits[index] for index in order]


def _list_thresholds(current: float) -> list[float]:
    return sorted({*_CANDIDATE_THRESHOLDS, current})


def sweep_thresholds(
    results: Sequence[ExampleResult], rejecting_thresholds: Sequence[Sequence[float]], current: float
) -> ThresholdSweep:
    """Compute the metrics that the model would have at each candidate threshold.

    Args:
        results: The model's results at the threshold `current`.
        rejecting_thresholds: The second output of `predict_at_all_thresholds`.
        current: The threshold in use.
    """
    thresholds = _list_thresholds(current)
    correct, in_scope_rejected, correct_rejected, out_of_scope_rejected = np.zeros((4, len(thresholds)), dtype=int)
    for result, limits in zip(results, rejecting_thresholds, strict=True):
        for indexes, intents in _partition_thresholds(result.predicted, limits, thresholds):
            correct[indexes] += result.normalize_intents(intents) == result.expected_intents
            if not intents:
                (in_scope_rejected if result.expected_intents else out_of_scope_rejected)[indexes] += 1
                correct_rejected[indexes] += bool(result.expected_intents and result.is_top_intent_correct)
    best_index = max(range(len(thresholds)), key=lambda index: (correct[index], -abs(thresholds[index] - current)))
    rows = [
        ThresholdRow(
            threshold=threshold,
            answered_accuracy=int(correct[index]) / len(results),
            in_scope_rejected=int(in_scope_rejected[index]),
            right_answers_lost=int(correct_rejected[index]),
            out_of_scope_rejected=int(out_of_scope_rejected[index]),
        )
        for index, threshold in enumerate(thresholds)
        if threshold in (*_REPORTED_THRESHOLDS, current) or index == best_index
    ]
    return ThresholdSweep(current, thresholds[best_index], rows)


def _partition_thresholds(
    prediction: Prediction, limits: Sequence[float], thresholds: Sequence[float]
) -> Iterator[tuple[slice, list[str | None]]]:
    """Yield each slice of the sorted `thresholds` over which the accepted intents are constant, with those intents."""
    intents = list(map(get_top_intent, prediction["requests"]))
    stops = [bisect_left(thresholds, limit) for limit in limits]
    for start, stop in pairwise(sorted({0, *stops, len(thresholds)})):
        yield slice(start, stop), [intent for intent, end in zip(intents, stops, strict=True) if end > start]
