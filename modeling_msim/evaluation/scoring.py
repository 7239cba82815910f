"""Compares predictions with labelled examples, and aggregates the results into metrics."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from ..decoding.context import DialogueContext
from ..decoding.predictor import Predictor
from ..records import Example, LabelledSegment, Prediction, Segment, Slot, format_slot_name, get_slot_key

type Scores = dict[str, float | None]  # values in [0, 1]; None if the data lacks the labels that a metric needs
type SpanKey = tuple[tuple[str, str, str], int, int]
type Annotated = Example | Prediction | LabelledSegment | Segment

METRIC_TITLES = {
    "answered_accuracy": "answered accuracy",
    "slot_f1": "slot F1",
    "intent_accuracy": "intent accuracy",
    "sentence_accuracy": "sentence accuracy",
    "multi_item_accuracy": "multi-item accuracy",
    "excluded_precision": "excluded precision",
    "excluded_recall": "excluded recall",
    "request_count_accuracy": "request count accuracy",
    "request_f1": "request F1",
}
METRIC_NAMES = (*METRIC_TITLES, "slot_precision", "slot_recall")


def get_item_number(slot: Slot) -> str | None:
    """Return the group of `slot` if it is a number, and None if it is absent or a name.

    Args:
        slot: A labelled or predicted slot.
    """
    group = slot.get("group") or ""
    return group if group.isdecimal() else None


def get_span_key(slot: Slot) -> SpanKey:
    """Return the type and offsets of `slot` as a hashable key. A numbered group is not part of the type.

    Args:
        slot: A labelled or predicted slot.
    """
    label, role, group = get_slot_key(slot)
    return (label, role, "" if get_item_number(slot) else group), slot["start"], slot["end"]


def get_span_keys(annotated: Annotated) -> set[SpanKey]:
    """Return the span keys of `annotated["slots"]`.

    Args:
        annotated: An example, a prediction or one of their requests.
    """
    return set(map(get_span_key, annotated["slots"]))


def get_segments(prediction: Prediction) -> Sequence[Segment | Prediction]:
    """Return the requests of `prediction`, or `[prediction]` if it has none.

    Args:
        prediction: A model's output for one utterance.
    """
    return prediction["requests"] if prediction.get("requests") else [prediction]


def get_top_intent(prediction: Segment | Prediction) -> str | None:
    """Return the top-ranked intent, even if it was rejected.

    Args:
        prediction: A prediction or one of its requests.
    """
    return ranking[0]["label"] if (ranking := prediction.get("ranking")) else prediction["intent"]


def split_joined_intents(intents: Iterable[str]) -> set[str]:
    """Return the `#`-separated components of all `intents`.

    Args:
        intents: Intent names such as `a` or `a#b`.
    """
    return {component for intent in intents for component in intent.split("#")}


class MatchCounts(NamedTuple):
    """The counts from which precision and recall are computed."""

    correct: int
    predicted: int
    expected: int


class SlotDiff(NamedTuple):
    """The result of matching predicted slots with expected ones.

    Attributes:
        matched: The expected slots that were predicted: the true positives.
        missing: The other expected slots: the false negatives.
        spurious: The predicted slots that were not expected: the false positives.
    """

    matched: list[Slot]
    missing: list[Slot]
    spurious: list[Slot]

    @property
    def is_empty(self) -> bool:
        return not (self.missing or self.spurious)

    @property
    def counts(self) -> MatchCounts:
        correct_count = len(self.matched)
        return MatchCounts(correct_count, correct_count + len(self.spurious), correct_count + len(self.missing))


def compare_slots(expected: Sequence[Slot], predicted: Sequence[Slot]) -> SlotDiff:
    """Match slots by span key, and also by `value` if both slots have one.

    Args:
        expected: The labelled slots.
        predicted: The predicted slots of the same utterance.
    """
    unmatched = {get_span_key(slot): slot for slot in predicted}
    matched: list[Slot] = []
    missing: list[Slot] = []
    for key, slot in {get_span_key(slot): slot for slot in expected}.items():
        candidate = unmatched.get(key)
        if candidate and ("value" not in slot or candidate.get("value", slot["value"]) == slot["value"]):
            matched.append(slot)
            del unmatched[key]
        else:
            missing.append(slot)
    return SlotDiff(matched, missing, list(unmatched.values()))


@dataclass(frozen=True)
class AnnotationLayers:
    """The kinds of label that occur in a data set. Predictions are scored only on those."""

    has_intents: bool
    has_slots: bool
    has_exclusions: bool
    has_groups: bool
    has_requests: bool


@dataclass(frozen=True)
class ExampleResult:
    """A labelled example and the prediction for it.

    Attributes:
        is_joined: Whether the expected intent is a `#`-separated list of intents.
        layers: The kinds of label in the example's data set.
    """

    expected: Example
    predicted: Prediction
    is_joined: bool
    layers: AnnotationLayers

    def normalize_intents(self, intents: Iterable[str | None]) -> frozenset[str]:
        """Return `intents` as a set that is comparable with `expected_intents`.

        Args:
            intents: Intent names. None stands for a rejection, and is dropped.
        """
        names = [intent for intent in intents if intent is not None]
        return frozenset(split_joined_intents(names) if self.is_joined else names)

    @cached_property
    def expected_intents(self) -> frozenset[str]:
        """The labelled intents; empty for an out-of-scope example."""
        return self.normalize_intents(request["intent"] for request in _get_labelled_segments(self.expected))

    @cached_property
    def accepted_intents(self) -> frozenset[str]:
        """The intents of the predicted requests that were not rejected."""
        return self.normalize_intents(request["intent"] for request in get_segments(self.predicted))

    @property
    def is_intent_correct(self) -> bool | None:
        """Whether `accepted_intents` equals `expected_intents`; None if the data has no intents."""
        return self.accepted_intents == self.expected_intents if self.layers.has_intents else None

    @property
    def is_top_intent_correct(self) -> bool | None:
        """Like `is_intent_correct`, but also True if only a rejection makes an in-scope example incorrect."""
        if self.is_intent_correct is False and self.expected_intents:
            return self.normalize_intents(map(get_top_intent, get_segments(self.predicted))) == self.expected_intents
        return self.is_intent_correct

    @cached_property
    def slot_diff(self) -> SlotDiff:
        """The comparison of `slots`."""
        return compare_slots(self.expected["slots"], self.predicted["slots"])

    @cached_property
    def excluded_diff(self) -> SlotDiff:
        """The comparison of `excluded`; empty if the data has no exclusions."""
        return compare_slots(self.get_excluded(self.expected), self.get_excluded(self.predicted))

    def get_excluded(self, annotated: Annotated) -> list[Slot]:
        """Return `annotated["excluded"]` if the data has exclusions, and an empty list otherwise.

        Args:
            annotated: `expected`, `predicted` or one of their requests.
        """
        return annotated.get("excluded", []) if self.layers.has_exclusions else []

    def get_items(self, annotated: Annotated) -> set[frozenset[SpanKey]]:
        """Return the span keys of each numbered group. A single group is equivalent to none.

        Args:
            annotated: `expected` or `predicted`.
        """
        items = defaultdict(set)
        for slot in (*annotated["slots"], *self.get_excluded(annotated)):
            if number := get_item_number(slot):
                items[number].add(get_span_key(slot))
        return set(map(frozenset, items.values())) if self.layers.has_groups and len(items) > 1 else set()

    @property
    def has_grouping_error(self) -> bool:
        """Whether the slots and the exclusions are correct, but their grouping is not."""
        return self.has_slot_errors and self.slot_diff.is_empty and self.excluded_diff.is_empty

    @cached_property
    def has_slot_errors(self) -> bool:
        """Whether the slots, the exclusions or the grouping differ from the labels."""
        is_grouping_correct = self.get_items(self.expected) == self.get_items(self.predicted)
        return not (self.slot_diff.is_empty and self.excluded_diff.is_empty and is_grouping_correct)

    @property
    def are_slots_correct(self) -> bool | None:
        """The negation of `has_slot_errors`; None for an out-of-scope example, or if the data has no slots."""
        is_scored = self.layers.has_slots and (self.expected_intents or not self.layers.has_intents)
        return not self.has_slot_errors if is_scored else None

    @property
    def is_sentence_correct(self) -> bool:
        """Whether the top-ranked intents and all slots are correct."""
        return self.is_top_intent_correct is not False and not self.has_slot_errors

    @cached_property
    def request_counts(self) -> MatchCounts | None:
        """The requests matched by intent and spans; None for an out-of-scope example, or if the data has none."""
        if not self.layers.has_requests or (self.layers.has_intents and not self.expected_intents):
            return None
        expected = Counter(map(self._get_request_key, _get_labelled_segments(self.expected)))
        predicted = Counter(map(self._get_request_key, get_segments(self.predicted)))
        return MatchCounts((expected & predicted).total(), predicted.total(), expected.total())

    def _get_request_key(self, request: Annotated) -> tuple[str | None, frozenset[SpanKey], frozenset[SpanKey]]:
        return (
            request["intent"] if self.layers.has_intents else None,
            frozenset(get_span_keys(request) if self.layers.has_slots else ()),
            frozenset(map(get_span_key, self.get_excluded(request))),
        )


def _get_labelled_segments(example: Example) -> Sequence[LabelledSegment | Example]:
    return example["requests"] if example.get("requests") else [example]


def compare_predictions(
    references: Sequence[Example], predictions: Sequence[Prediction], intents: Collection[str] = ()
) -> list[ExampleResult]:
    """Pair each reference with its prediction.

    Args:
        references: The labelled examples.
        predictions: One prediction for each reference.
        intents: The model's intents. An expected `a#b` counts as two intents unless it is one of these.

    Raises:
        ValueError: If `references` is empty.
    """
    if not references:
        raise ValueError("`references` is empty: expected at least one example to score.")
    labels = {example["intent"] for example in references if example["intent"] is not None}
    known_components = split_joined_intents(intents)
    candidates = {label: split_joined_intents([label]) for label in labels.difference(intents) if "#" in label}
    # The `#` in a name such as `C#` or `room #1` is not a separator.
    joined_labels = {
        label
        for label, components in candidates.items()
        if "" not in components and (components & known_components or not intents)
    }
    slots = [slot for example in references for slot in (*example["slots"], *example.get("excluded", ()))]
    layers = AnnotationLayers(
        # Data with neither intents nor slots consists of out-of-scope examples.
        has_intents=bool(labels or (not slots and (intents or any(map(get_top_intent, predictions))))),
        has_slots=bool(slots),
        has_exclusions=any(example.get("excluded") for example in references),
        has_groups=any(map(get_item_number, slots)),
        has_requests=any(len(example.get("requests", ())) > 1 for example in references),
    )
    return [
        ExampleResult(example, prediction, example["intent"] in joined_labels, layers)
        for example, prediction in zip(references, predictions, strict=True)
    ]


def compute_precision_recall_f1(counts: MatchCounts) -> tuple[float, float, float]:
    """Return precision, recall and F1. A ratio with a zero denominator is 0.

    Args:
        counts: The numbers of correct, predicted and expected items.
    """
    correct, predicted, expected = counts
    return correct / max(predicted, 1), correct / max(expected, 1), 2 * correct / max(predicted + expected, 1)


def aggregate_results(results: Sequence[ExampleResult]) -> Scores:
    """Compute each metric in `METRIC_NAMES`.

    Args:
        results: The output of `compare_predictions`, or a non-empty subset of it.
    """
    slot_precision, slot_recall, slot_f1 = _compute_micro_average([result.slot_diff.counts for result in results])
    excluded_precision, excluded_recall, _ = _compute_micro_average([result.excluded_diff.counts for result in results])
    request_counts = [result.request_counts for result in results if result.request_counts]
    multi_item_results = [result for result in results if result.get_items(result.expected)]
    return {
        "answered_accuracy": _compute_accuracy(result.is_intent_correct for result in results),
        "slot_f1": slot_f1,
        "intent_accuracy": _compute_accuracy(result.is_top_intent_correct for result in results),
        "sentence_accuracy": _compute_accuracy(result.is_sentence_correct for result in results),
        "slot_precision": slot_precision,
        "slot_recall": slot_recall,
        "multi_item_accuracy": _compute_accuracy(result.is_sentence_correct for result in multi_item_results),
        "excluded_precision": excluded_precision,
        "excluded_recall": excluded_recall,
        "request_count_accuracy": _compute_accuracy(counts.predicted == counts.expected for counts in request_counts),
        "request_f1": _compute_micro_average(request_counts)[2],
    }


def _compute_micro_average(counts: Sequence[MatchCounts]) -> tuple[float | None, float | None, float | None]:
    """Return precision, recall and F1 of the summed `counts`, or three Nones if nothing is expected."""
    if not any(item.expected for item in counts):
        return None, None, None
    return compute_precision_recall_f1(MatchCounts(*map(sum, zip(*counts, strict=True))))


def _compute_accuracy(outcomes: Iterable[bool | None]) -> float | None:
    valid_outcomes = [outcome for outcome in outcomes if outcome is not None]
    return sum(valid_outcomes) / len(valid_outcomes) if valid_outcomes else None


def score_predictions(
    references: Sequence[Example], predictions: Sequence[Prediction], intents: Collection[str] = ()
) -> Scores:
    """Compute all metrics for `predictions`.

    Args:
        references: The labelled examples.
        predictions: One prediction for each reference.
        intents: The model's intents.
    """
    return aggregate_results(compare_predictions(references, predictions, intents))


def group_by_context(predictor: Predictor, examples: Sequence[Example]) -> Iterator[tuple[DialogueContext, list[int]]]:
    """Yield each distinct dialogue context of `examples`, with the indexes of the examples that have it.

    Args:
        predictor: The model. Names in an example's `expect` that are not among its slots are ignored.
        examples: The labelled examples.
    """
    slot_types = predictor.featurizer.gazetteer.slots
    slot_names = {name for slot in slot_types for name in (slot["label"], format_slot_name(slot))}
    indexes_by_expect = defaultdict(list)
    for index, example in enumerate(examples):
        indexes_by_expect[frozenset(slot_names.intersection(example.get("expect") or ()))].append(index)
    for expect, indexes in indexes_by_expect.items():
        yield DialogueContext.from_names(predictor.featurizer, expect=expect), indexes


def predict_examples(predictor: Predictor, examples: Sequence[Example]) -> list[Prediction]:
    """Return one prediction for each example, made with the example's `expect`.

    Args:
        predictor: The model.
        examples: The labelled examples.
    """
    predictions: dict[int, Prediction] = {}
    for context, indexes in group_by_context(predictor, examples):
        texts = [examples[index]["text"] for index in indexes]
        predictions.update(zip(indexes, predictor(texts, context), strict=True))
    return [predictions[index] for index in range(len(examples))]


def score_predictor(predictor: Predictor, examples: Sequence[Example]) -> Scores:
    """Run `predictor` on `examples`, and compute all metrics.

    Args:
        predictor: The model.
        examples: The labelled examples.
    """
    return score_predictions(examples, predict_examples(predictor, examples), predictor.featurizer.intents)


def select_headline_scores(scores: Mapping[str, float | None]) -> dict[str, float]:
    """Return the metrics in `METRIC_TITLES` that apply. Sentence accuracy is omitted if the data has no slots.

    Args:
        scores: The output of `aggregate_results`.
    """
    selected = {name: value for name in METRIC_TITLES if (value := scores.get(name)) is not None}
    if "intent_accuracy" in selected and "slot_f1" not in selected:
        selected.pop("sentence_accuracy", None)
    return selected


def format_scores(scores: Mapping[str, float | None]) -> str:
    """Format the headline metrics as percentages on one line.

    Args:
        scores: The output of `aggregate_results`.
    """
    return ", ".join(f"{METRIC_TITLES[name]} {value:.2%}" for name, value in select_headline_scores(scores).items())
