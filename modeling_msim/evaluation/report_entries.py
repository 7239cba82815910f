"""Selects the utterances that the HTML report lists, and the filters that match each of them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from .analysis import Analysis, format_intents, format_slot_type, list_intent_names
from .comparison import Comparison
from .scoring import ExampleResult

OTHER_INTENTS = "(others)"
_MAX_MATRIX_SIZE = 20  # further intents are merged into one row and one column

# One of ("intent", name), ("slot", name), ("pair", expected, predicted), ("cell", row, column) of the confusion matrix,
# and ("fixed", task) or ("broke", task) of a comparison.
type Filter = tuple[str, ...]
type Category = Literal["intent", "slots", "fixed"]


@dataclass(frozen=True)
class ReportEntry:
    """One listed utterance.

    Attributes:
        category: "intent" or "slots" for the first incorrect part, or "fixed" if only the old model is incorrect.
        old_result: The old model's result, if its correctness differs.
    """

    result: ExampleResult
    category: Category
    filters: set[Filter]
    is_in_training_set: bool
    old_result: ExampleResult | None

    @property
    def confidence(self) -> float | None:
        """The minimum score of the accepted intents, and of the slots unless the intent is incorrect."""
        prediction = self.result.predicted
        scores = [request["score"] for request in prediction["requests"] if request["intent"] is not None]
        if self.category != "intent":
            scores += [slot["score"] for slot in prediction["slots"]]
        return min(scores, default=None)


@dataclass(frozen=True)
class ConfusionMatrix:
    """The row and column `names`, and the diagonal. The "cell" filters count the other cells."""

    names: list[str]
    correct_counts: Counter[str]


def build_confusion_matrix(results: Sequence[ExampleResult]) -> ConfusionMatrix:
    """Build a matrix of the intents in the most frequently confused pairs, with `OTHER_INTENTS` for the rest.

    Args:
        results: The output of `compare_predictions`.
    """
    error_counts = Counter(_get_intent_pair(result) for result in results if not result.is_intent_correct)
    correct_counts = Counter(format_intents(result.expected_intents) for result in results if result.is_intent_correct)
    names = list(dict.fromkeys([*(name for pair, _ in error_counts.most_common() for name in pair), *correct_counts]))
    overflow = [OTHER_INTENTS] if len(names) > _MAX_MATRIX_SIZE else []
    return ConfusionMatrix(sorted(names[:_MAX_MATRIX_SIZE]) + overflow, correct_counts)


def list_entries(analysis: Analysis, comparison: Comparison | None, matrix: ConfusionMatrix) -> list[ReportEntry]:
    """Return an entry for each incorrect or fixed utterance, in descending order of confidence.

    Args:
        analysis: The evaluated model's analysis.
        comparison: The comparison with an old model, if any.
        matrix: The output of `build_confusion_matrix`.
    """
    change_filters: dict[int, set[Filter]] = {}
    for task, change in comparison.changes.items() if comparison else ():
        for direction, indexes in change.indexes_by_direction.items():
            for index in indexes:
                change_filters.setdefault(index, set()).add((direction, task))
    entries = []
    for index, result in enumerate(analysis.results):
        category = _get_category(result)
        filters = change_filters.get(index, set())
        old_result = comparison.old.results[index] if comparison and filters else None
        if category != "fixed":
            filters |= _get_error_filters(result, matrix)
        if category != "fixed" or old_result:
            is_in_training_set = bool(analysis.training_mask and analysis.training_mask[index])
            entries.append(ReportEntry(result, category, filters, is_in_training_set, old_result))
    return sorted(entries, key=lambda entry: -(entry.confidence or 0))


def _get_category(result: ExampleResult) -> Category:
    if result.is_intent_correct is False:
        return "intent"
    return "slots" if result.are_slots_correct is False else "fixed"


def _get_intent_pair(result: ExampleResult) -> tuple[str, str]:
    return format_intents(result.expected_intents), format_intents(result.accepted_intents)


def _get_error_filters(result: ExampleResult, matrix: ConfusionMatrix) -> set[Filter]:
    filters: set[Filter] = set()
    if result.is_intent_correct is False:
        pair = _get_intent_pair(result)
        filters |= {("pair", *pair), ("cell", *(name if name in matrix.names else OTHER_INTENTS for name in pair))}
        for intents in (result.expected_intents, result.accepted_intents):
            filters |= {("intent", name) for name in list_intent_names(intents)}
    if result.layers.has_slots:
        for diff, is_excluded in ((result.slot_diff, False), (result.excluded_diff, True)):
            filters |= {("slot", format_slot_type(slot, is_excluded)) for slot in (*diff.missing, *diff.spurious)}
    return filters
