"""Per-label metrics, calibration and training-set overlap for one model's predictions."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, TypedDict

from ..records import Example, Prediction, Slot, format_slot_name
from .rejection import compute_auroc, count_rejections
from .scoring import (
    ExampleResult,
    MatchCounts,
    Scores,
    aggregate_results,
    compare_predictions,
    compute_precision_recall_f1,
    get_span_key,
    get_span_keys,
    get_top_intent,
    split_joined_intents,
)

OUT_OF_SCOPE = "(out of scope)"
_BIN_COUNT = 10

type Outcome = tuple[float, bool]  # a confidence score, and whether the prediction is correct


class LabelScores(TypedDict):
    """The metrics of one intent or slot type. `count` is its support."""

    precision: float
    recall: float
    f1: float
    count: int


class ReliabilityBin(NamedTuple):
    """One bin of a reliability diagram."""

    mean_score: float
    accuracy: float
    size: int


def list_intent_names(intents: Iterable[str]) -> list[str]:
    """Return `intents` in sorted order, or `[OUT_OF_SCOPE]` if there are none.

    Args:
        intents: The expected or accepted intents of one utterance.
    """
    return sorted(intents) or [OUT_OF_SCOPE]


def format_intents(intents: Iterable[str]) -> str:
    """Join `intents` with ` + ` for display.

    Args:
        intents: The expected or accepted intents of one utterance.
    """
    return " + ".join(list_intent_names(intents))


def format_slot_type(slot: Slot, is_excluded: bool = False) -> str:
    """Return the name under which `slot` is counted in the per-slot table. It omits a numbered group.

    Args:
        slot: A labelled or predicted slot.
        is_excluded: Whether the slot is an element of `excluded`.
    """
    label, role, group = get_span_key(slot)[0]
    return format_slot_name({"label": label, "role": role, "group": group}) + " (excluded)" * is_excluded


def compute_reliability_bins(outcomes: Sequence[Outcome]) -> list[ReliabilityBin]:
    """Return the non-empty bins of a reliability diagram with `_BIN_COUNT` bins of equal width.

    Args:
        outcomes: Pairs of a confidence score and whether the prediction is correct.
    """
    bins: dict[int, list[Outcome]] = {}
    for outcome in sorted(outcomes):
        bins.setdefault(min(int(outcome[0] * _BIN_COUNT), _BIN_COUNT - 1), []).append(outcome)
    return [
        ReliabilityBin(
            mean_score=sum(score for score, _ in members) / len(members),
            accuracy=sum(is_correct for _, is_correct in members) / len(members),
            size=len(members),
        )
        for members in bins.values()
    ]


def compute_calibration_error(outcomes: Sequence[Outcome]) -> float | None:
    """Return the expected calibration error, or None if `outcomes` is empty.

    Args:
        outcomes: Pairs of a confidence score and whether the prediction is correct.
    """
    errors = [abs(mean_score - accuracy) * size for mean_score, accuracy, size in compute_reliability_bins(outcomes)]
    return sum(errors) / len(outcomes) if outcomes else None


@dataclass(frozen=True)
class Analysis:
    """Labelled examples and one model's predictions for them.

    Attributes:
        intents: The model's intents.
        training_mask: For each example, whether it is in the model's training set. None if that is unknown.
    """

    references: Sequence[Example]
    predictions: Sequence[Prediction]
    intents: Collection[str] = ()
    training_mask: Sequence[bool] | None = None

    @cached_property
    def results(self) -> list[ExampleResult]:
        return compare_predictions(self.references, self.predictions, self.intents)

    @property
    def intent_results(self) -> list[ExampleResult]:
        """`results` if the data has intents, and an empty list otherwise."""
        return self.results if self.results[0].layers.has_intents else []

    @property
    def slot_results(self) -> list[ExampleResult]:
        """`results` if the data has slots, and an empty list otherwise."""
        return self.results if self.results[0].layers.has_slots else []

    @cached_property
    def scores(self) -> Scores:
        return aggregate_results(self.results)

    @cached_property
    def overlap_count(self) -> int | None:
        """The number of examples that are in the model's training set."""
        return None if self.training_mask is None else sum(self.training_mask)

    @cached_property
    def unseen_scores(self) -> Scores | None:
        """The metrics and the number of the examples outside the training set; None if there are none."""
        pairs = zip(self.results, self.training_mask or (), strict=False)
        unseen = [result for result, is_in_training_set in pairs if not is_in_training_set]
        return aggregate_results(unseen) | {"utterances": len(unseen)} if unseen else None

    @cached_property
    def unknown_intents(self) -> Counter[str]:
        """The frequency of each expected intent that is not among the model's `intents`."""
        intents = set(self.intents)
        components = split_joined_intents(self.intents)
        return Counter(
            name
            for result in self.results
            for name in sorted(result.expected_intents - (components if result.is_joined else intents))
        )

    @cached_property
    def outcomes(self) -> dict[str, list[Outcome]]:
        """The outcomes of the top-ranked intents of in-scope examples, and those of all predicted slots."""
        intent_outcomes = [
            (
                result.predicted["score"],
                result.normalize_intents([get_top_intent(result.predicted)]) <= result.expected_intents,
            )
            for result in self.results
            if result.expected_intents and result.predicted["ranking"]
        ]
        slot_outcomes = [
            (slot["score"], get_span_key(slot) in get_span_keys(result.expected))
            for result in self.slot_results
            for slot in result.predicted["slots"]
        ]
        return {"intent": intent_outcomes, "slot": slot_outcomes}

    @cached_property
    def scores_by_intent(self) -> dict[str, LabelScores]:
        """Per-intent metrics. An utterance is a true positive for its intents only if all of them are correct."""
        correct: Counter[str] = Counter()
        predicted: Counter[str] = Counter()
        expected: Counter[str] = Counter()
        for result in self.intent_results:
            expected.update(list_intent_names(result.expected_intents))
            predicted.update(list_intent_names(result.accepted_intents))
            if result.is_intent_correct:
                correct.update(list_intent_names(result.expected_intents))
        return _compute_label_scores(correct, predicted, expected)

    @cached_property
    def scores_by_slot(self) -> dict[str, LabelScores]:
        """Per-slot metrics. Excluded slots are counted separately."""
        matched: Counter[str] = Counter()
        missing: Counter[str] = Counter()
        spurious: Counter[str] = Counter()
        for result in self.slot_results:
            for diff, is_excluded in ((result.slot_diff, False), (result.excluded_diff, True)):
                for counter, slots in zip((matched, missing, spurious), diff, strict=True):
                    counter.update(format_slot_type(slot, is_excluded) for slot in slots)
        return _compute_label_scores(matched, matched + spurious, matched + missing)

    @cached_property
    def auroc(self) -> float | None:
        """The AUROC of `familiarity` as a detector of in-scope utterances."""
        return compute_auroc(self.intent_results)

    def to_dict(self) -> dict[str, object]:
        """Return all metrics as a JSON-serializable dictionary."""
        return {
            **self.scores,
            "auroc": self.auroc,
            "utterances": len(self.results),
            "trained_on": self.overlap_count,
            "unseen": self.unseen_scores,
            **{
                f"{task}_calibration_error": compute_calibration_error(outcomes)
                for task, outcomes in self.outcomes.items()
            },
            "rejection": count_rejections(self.intent_results),
            "intents": self.scores_by_intent,
            "slots": self.scores_by_slot,
        }


def _compute_label_scores(
    correct: Counter[str], predicted: Counter[str], expected: Counter[str]
) -> dict[str, LabelScores]:
    """Return each label's metrics from the `correct`, `predicted` and `expected` counts, by descending support."""
    scores: dict[str, LabelScores] = {}
    for name in sorted(predicted.keys() | expected.keys(), key=lambda name: (-expected[name], name)):
        precision, recall, f1 = compute_precision_recall_f1(MatchCounts(correct[name], predicted[name], expected[name]))
        scores[name] = {"precision": precision, "recall": recall, "f1": f1, "count": expected[name]}
    return scores
