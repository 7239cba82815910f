"""`check`: detection of probable errors in training data, without training the network."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import TypedDict

import numpy as np

from ..data import Data, Source, collect_warnings, read_data
from ..file_io.terminal import escape_control_characters
from ..models.registry import suppress_transformers_logging
from ..preprocessing.featurizer import Featurizer
from ..preprocessing.masking import mask_private_data
from ..records import Example
from ..training.fitting.models import build_training_featurizer
from ..training.fitting.stages import build_classifier_matrix
from ..training.holdout import assign_folds
from ..training.options import resolve_preset
from ..training.presets import Preset
from ..training.pretrained.choice import PretrainedComponents, fetch_pretrained
from .label_issues import LabelIssue, OutOfFoldScores, compute_out_of_fold_scores, find_label_issues
from .locations import format_location, select_training_split
from .missing_tags import MissingTag, find_missing_tags

_MIN_LABEL_ERROR_PROBABILITY = 0.15
_MIN_CONFUSION_RATIO = 0.15  # of the examples of both intents
_MIN_CONFUSION_COUNT = 3
_MIN_DISTINCT_EXAMPLES = 5
_MIN_RECALL = 0.6
_MAX_LINES_PER_SECTION = 20


class IntentOverlap(TypedDict):
    """Two `intents`, their total number of `examples`, and the number `confused` with the other intent."""

    intents: list[str]
    confused: int
    examples: int


class WeakIntent(TypedDict):
    """An intent with too few distinct `examples` or a low cross-validated `recall`."""

    intent: str
    examples: int
    recall: float | None


@dataclass(frozen=True)
class Findings:
    """Result of `check`. Each list is sorted by descending severity; docs/improving.md describes the fields.

    Attributes:
        intent_accuracy: Cross-validated in-scope accuracy of the linear classifier. None with fewer than two intents.
        doubts: Warnings of the data summary, such as duplicate texts with different intents.
    """

    examples: int
    intent_accuracy: float | None = None
    suspects: list[LabelIssue] = field(default_factory=list)
    overlaps: list[IntentOverlap] = field(default_factory=list)
    needs_examples: list[WeakIntent] = field(default_factory=list)
    untagged: list[MissingTag] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)

    def as_dict(self) -> dict[str, object]:
        """Return the JSON object that `msim check --json` prints."""
        return asdict(self)

    def as_text(self) -> str:
        """Return the report that `msim check` prints, with control characters escaped."""
        sections = {
            "Labels that may be wrong": list(map(_format_label_issue, self.suspects)),
            "Intents that overlap": list(map(_format_overlap, self.overlaps)),
            "Intents that need more examples": list(map(_format_weak_intent, self.needs_examples)),
            "Values that may lack a tag": list(map(_format_missing_tag, self.untagged)),
            "Other warnings": self.doubts,
        }
        lines = [f"Examples: {self.examples:,}"]
        if self.intent_accuracy is not None:
            lines.append(f"Cross-validated intent accuracy: {self.intent_accuracy:.1%}")
        for title, entries in sections.items():
            if entries:
                lines += ["", f"{title} ({len(entries):,}):"]
                lines += [f"  {entry}" for entry in entries[:_MAX_LINES_PER_SECTION]]
            if len(entries) > _MAX_LINES_PER_SECTION:
                lines.append(f"  and {len(entries) - _MAX_LINES_PER_SECTION:,} more; --json lists them all")
        return escape_control_characters(lines if any(sections.values()) else [*lines, "No issues found."])


@suppress_transformers_logging()
def check(data: Source, *, vectors: str | Path | None = None) -> Findings:
    """Find mislabelled examples, overlapping or underrepresented intents, and missing slot tags.

    Args:
        data: Any data source that `train` accepts. Its training split is checked, or its first split if it has none.
        vectors: Hub id or directory of a sentence encoder, or "none", as for `train`.
    """
    preset = resolve_preset("default", vectors=vectors)
    if preset.recipe.vectors == "auto":  # static word vectors are an input of the network only
        preset = replace(preset, recipe=replace(preset.recipe, vectors="none"))
    dataset = read_data(data, split_requests=True)
    warnings = collect_warnings(dataset)
    dataset = select_training_split(dataset)
    examples = dataset.splits["train"]
    has_multiple_labels = len({example["intent"] for example in examples}) > 1
    pretrained = fetch_pretrained(preset, examples) if has_multiple_labels else PretrainedComponents()
    featurizer = build_training_featurizer(examples, dataset, preset, pretrained)
    findings = Findings(len(examples), untagged=find_missing_tags(dataset, featurizer), doubts=warnings)
    if not has_multiple_labels:
        return replace(findings, needs_examples=_find_weak_intents(examples, {}, featurizer))

    out_of_fold = _score_examples(dataset, featurizer, preset, pretrained)
    label_issues = find_label_issues(out_of_fold, _MIN_LABEL_ERROR_PROBABILITY, dataset, featurizer.intents)
    predicted = _predict_intents(out_of_fold, featurizer.intents)
    is_correct = [examples[index]["intent"] == intent for index, intent in predicted.items()]
    predicted = {index: intent for index, intent in predicted.items() if index not in label_issues}
    return replace(
        findings,
        intent_accuracy=sum(is_correct) / len(is_correct) if is_correct else None,
        suspects=list(label_issues.values()),
        overlaps=_find_overlaps([(str(examples[index]["intent"]), intent) for index, intent in predicted.items()]),
        needs_examples=_find_weak_intents(examples, predicted, featurizer),
    )


def _score_examples(
    data: Data, featurizer: Featurizer, preset: Preset, pretrained: PretrainedComponents
) -> OutOfFoldScores:
    """Cross-validate the linear classifier on the training split of `data`."""
    examples = list(map(mask_private_data, data.splits["train"]))
    matrix = build_classifier_matrix(examples, featurizer, preset, pretrained)
    folds = np.full(len(matrix.intents), -1)
    folds[: len(examples)] = assign_folds(examples, preset.recipe.fold_count, seed=0)
    return compute_out_of_fold_scores(matrix, folds, len(featurizer.intents), preset.recipe)


def _predict_intents(out_of_fold: OutOfFoldScores, intent_names: Sequence[str]) -> dict[int, str]:
    """Return example index -> maximum-margin intent in `out_of_fold`. Empty with fewer than two `intent_names`."""
    is_included = (out_of_fold.labels < len(intent_names)) & (len(intent_names) > 1)
    intent_ids = out_of_fold.scores[is_included, : len(intent_names), 0].argmax(1)
    indexes = out_of_fold.indexes[is_included].tolist()
    return {index: intent_names[intent_id] for index, intent_id in zip(indexes, intent_ids, strict=True)}


def _find_overlaps(intent_pairs: Collection[tuple[str, str]]) -> list[IntentOverlap]:
    """Return the frequently confused intents, given each example's (expected, predicted) pair in `intent_pairs`."""
    example_counts = Counter(expected for expected, _ in intent_pairs)
    confusion_counts = Counter(tuple(sorted(pair)) for pair in intent_pairs if pair[0] != pair[1])
    overlaps = []
    for intents, confusion_count in confusion_counts.items():
        example_count = sum(example_counts[intent] for intent in intents)
        if confusion_count >= max(_MIN_CONFUSION_COUNT, _MIN_CONFUSION_RATIO * example_count):
            overlaps.append(IntentOverlap(intents=list(intents), confused=confusion_count, examples=example_count))
    return sorted(overlaps, key=lambda overlap: (-overlap["confused"] / overlap["examples"], overlap["intents"]))


def _find_weak_intents(
    examples: Sequence[Example], predicted: Mapping[int, str], featurizer: Featurizer
) -> list[WeakIntent]:
    """Return the intents below `_MIN_DISTINCT_EXAMPLES` or `_MIN_RECALL`. `predicted` is keyed by example index."""
    normalizer = featurizer.pre_tokenizer.normalizer
    distinct_examples = {
        (example["intent"], normalizer.get_matching_key(example["text"]) or example["text"]) for example in examples
    }
    distinct_counts = Counter(intent for intent, _ in distinct_examples)
    scored_counts = Counter(examples[index]["intent"] for index in predicted)
    correct_counts = Counter(intent for index, intent in predicted.items() if intent == examples[index]["intent"])
    weak_intents = []
    for intent in featurizer.intents:
        recall = correct_counts[intent] / scored_counts[intent] if scored_counts[intent] else None
        if distinct_counts[intent] < _MIN_DISTINCT_EXAMPLES or (recall is not None and recall < _MIN_RECALL):
            weak_intents.append(WeakIntent(intent=intent, examples=distinct_counts[intent], recall=recall))
    return sorted(weak_intents, key=lambda entry: (entry["recall"] or 0, entry["examples"]))


def _format_intent(intent: str | None) -> str:
    return "out of scope" if intent is None else repr(intent)


def _format_label_issue(issue: LabelIssue) -> str:
    return (
        f"{format_location(issue)}: {issue['text']!r} is labelled {_format_intent(issue['intent'])}, "
        f"but looks like {_format_intent(issue['suggested'])} ({issue['probability']:.0%})"
    )


def _format_overlap(overlap: IntentOverlap) -> str:
    return f"{' / '.join(overlap['intents'])}: {overlap['confused']} of {overlap['examples']} examples confused"


def _format_weak_intent(entry: WeakIntent) -> str:
    recall = "" if entry["recall"] is None else f", recall {entry['recall']:.0%}"
    return f"{entry['intent']}: {entry['examples']} distinct{recall}"


def _format_missing_tag(tag: MissingTag) -> str:
    return (
        f"{format_location(tag)}: {tag['word']!r} in {tag['text']!r} "
        f"is tagged {tag['label']} at {format_location(tag['like'])}"
    )
