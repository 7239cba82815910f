"""A paired comparison of two models on the same examples."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter
from typing import TypedDict

from ..records import Example, Prediction, Slot, format_slot_name
from .analysis import Analysis, format_intents
from .scoring import ExampleResult, get_span_key

_CORRECTNESS_GETTERS = {"intents": attrgetter("is_intent_correct"), "slots": attrgetter("are_slots_correct")}


class ChangedExample(TypedDict):
    """An utterance with its labels and both models' predictions, formatted for display."""

    text: str
    expected: str
    old: str
    new: str


def compute_mcnemar_p_value(fixed_count: int, regressed_count: int) -> float:
    """Return the two-sided p-value of McNemar's exact test.

    Args:
        fixed_count: The number of examples on which only the new model is correct.
        regressed_count: The number of examples on which only the old model is correct.
    """
    total = fixed_count + regressed_count
    binomial_coefficient = 1
    tail_sum = 0
    for count in range(min(fixed_count, regressed_count) + 1):
        tail_sum += binomial_coefficient
        binomial_coefficient = binomial_coefficient * (total - count) // (count + 1)
    return min(1.0, 2 * tail_sum / 2**total)


@dataclass(frozen=True)
class Change:
    """The indexes of the examples on which only the new model is correct (`fixed`), or only the old (`regressed`)."""

    fixed: list[int]
    regressed: list[int]

    def exclude_examples(self, mask: Sequence[bool]) -> Change:
        """Return a copy without the indexes at which `mask` is True.

        Args:
            mask: One flag for each example of the data set.
        """
        return Change(*([index for index in indexes if not mask[index]] for indexes in (self.fixed, self.regressed)))

    @cached_property
    def p_value(self) -> float:
        return compute_mcnemar_p_value(len(self.fixed), len(self.regressed))

    @property
    def indexes_by_direction(self) -> dict[str, list[int]]:
        """`fixed` and `regressed` under their public JSON keys."""
        return {"fixed": self.fixed, "broke": self.regressed}

    def to_dict(self) -> dict[str, object]:
        """Return the counts and the p-value as a JSON-serializable dictionary."""
        return {"fixed": len(self.fixed), "broke": len(self.regressed), "p_value": self.p_value}


@dataclass(frozen=True)
class Comparison:
    """The analyses of a `new` model and of an `old` model named `old_name`, on the same examples."""

    new: Analysis
    old: Analysis
    old_name: str

    @cached_property
    def changes(self) -> dict[str, Change]:
        """The change for each of the tasks "intents" and "slots" that the data has labels for."""
        changes = {}
        for task, get_correctness in _CORRECTNESS_GETTERS.items():
            pairs = list(
                zip(map(get_correctness, self.old.results), map(get_correctness, self.new.results), strict=True)
            )
            if any(None not in pair for pair in pairs):
                changes[task] = Change(
                    fixed=[index for index, pair in enumerate(pairs) if pair == (False, True)],
                    regressed=[index for index, pair in enumerate(pairs) if pair == (True, False)],
                )
        return changes

    @cached_property
    def regressions(self) -> dict[int, str]:
        """The index of each example that regressed in any task, with the first such task."""
        tasks_by_index: dict[int, str] = {}
        for task, change in self.changes.items():
            for index in change.regressed:
                tasks_by_index.setdefault(index, task)
        return dict(sorted(tasks_by_index.items()))

    @cached_property
    def training_mask(self) -> list[bool] | None:
        """For each example, whether it is in either model's training set. None if that is unknown for a model."""
        if self.new.training_mask is None or self.old.training_mask is None:
            return None
        return [new or old for new, old in zip(self.new.training_mask, self.old.training_mask, strict=True)]

    def format_example(self, task: str, index: int) -> ChangedExample:
        """Format the labels and both predictions of one example.

        Args:
            task: "intents", or "slots" to list the slots on which the three differ.
            index: The example's index.
        """
        old = self.old.results[index]
        new = self.new.results[index]
        if task == "intents":
            parts = list(map(format_intents, (new.expected_intents, old.accepted_intents, new.accepted_intents)))
        else:
            parts = _format_slot_differences(old, new)
        return {"text": new.expected["text"], "expected": parts[0], "old": parts[1], "new": parts[2]}

    def to_dict(self) -> dict[str, object]:
        """Return the old model's metrics and the change for each task as a JSON-serializable dictionary."""
        return {
            "model": self.old_name,
            **self.old.scores,
            "trained_on": self.old.overlap_count,
            "unseen": self.old.unseen_scores,
            "regressions": len(self.regressions),
            **{task: self._serialize_change(task) if task in self.changes else None for task in _CORRECTNESS_GETTERS},
        }

    def _serialize_change(self, task: str) -> dict[str, object]:
        change = self.changes[task]
        mask = self.training_mask
        return change.to_dict() | {
            "unseen": change.exclude_examples(mask).to_dict() if mask and not all(mask) else None,
            "examples": {
                direction: [self.format_example(task, index) for index in indexes]
                for direction, indexes in change.indexes_by_direction.items()
            },
        }


def _format_slot_differences(old: ExampleResult, new: ExampleResult) -> list[str]:
    """Format the expected, `old` and `new` slots that are involved in an error; all slots if only the grouping is."""
    diffs = [diff for result in (old, new) for diff in (result.slot_diff, result.excluded_diff)]
    error_keys = {get_span_key(slot) for diff in diffs for slot in (*diff.missing, *diff.spurious)}
    has_grouping_error = old.has_grouping_error or new.has_grouping_error

    def format_slots(annotated: Example | Prediction) -> str:
        entries = [
            prefix + _format_slot(annotated["text"], slot)
            for prefix, slots in (("", annotated["slots"]), ("excluded ", new.get_excluded(annotated)))
            for slot in slots
            if has_grouping_error or get_span_key(slot) in error_keys
        ]
        return ", ".join(entries) or "(no slot)"

    return [format_slots(new.expected), format_slots(old.predicted), format_slots(new.predicted)]


def _format_slot(text: str, slot: Slot) -> str:
    word = text[slot["start"] : slot["end"]]
    value = slot.get("value", word)
    return f"{format_slot_name(slot)} = {word}" + (f" ({value})" if value != word else "")
