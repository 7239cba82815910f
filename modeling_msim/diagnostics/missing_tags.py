"""Detection of slot values that are tagged in one example and untagged in a similar one."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from ..data import Data
from ..preprocessing.featurizer import Featurizer
from ..preprocessing.matching.training_values import get_slot_values
from ..preprocessing.tags import get_all_slots
from ..records import Example
from .locations import LocatedText, locate_example


class MissingTag(LocatedText):
    """An untagged span that the similar example `like` tags with `label`."""

    word: str
    start: int
    end: int
    label: str
    like: LocatedText


class _Occurrence(NamedTuple):
    """A span of a known slot value. `label` is None if it is untagged; `contexts` are (side, adjacent word) pairs."""

    example_index: int
    start: int
    end: int
    label: str | None
    contexts: set[tuple[str, str]]


@dataclass
class _OccurrenceGroup:
    """Occurrences of one value with the same intent, expected slots and adjacent word."""

    tagged: list[_Occurrence] = field(default_factory=list)
    untagged: list[_Occurrence] = field(default_factory=list)


def find_missing_tags(data: Data, featurizer: Featurizer) -> list[MissingTag]:
    """Find untagged spans whose value is tagged in at least half of the similar examples.

    Two examples are similar if they have the same intent, and the same word before or after the value.

    Args:
        data: Dataset with a "train" split.
        featurizer: Featurizer whose gazetteer contains the slot values of that split.

    Returns:
        The spans, by descending ratio of tagged to untagged occurrences.
    """
    missing_tags: dict[tuple[int, int], MissingTag] = {}
    groups = _group_occurrences(data.splits["train"], featurizer) if featurizer.gazetteer.slots else []
    for group in sorted(groups, key=lambda group: -len(group.tagged) / (len(group.untagged) + 1)):
        if len(group.tagged) < len(group.untagged):
            continue
        for example_index, start, end, _, _ in group.untagged:
            example = locate_example(data, example_index)
            missing_tag: MissingTag = {
                **example,
                "word": example["text"][start:end],
                "start": start,
                "end": end,
                "label": str(group.tagged[0].label),
                "like": locate_example(data, group.tagged[0].example_index),
            }
            missing_tags.setdefault((example_index, start), missing_tag)
    return list(missing_tags.values())


def _group_occurrences(examples: list[Example], featurizer: Featurizer) -> list[_OccurrenceGroup]:
    normalizer = featurizer.pre_tokenizer.normalizer
    groups: dict[tuple[object, ...], _OccurrenceGroup] = defaultdict(_OccurrenceGroup)
    for example_index, example in enumerate(examples):
        for occurrence in _find_occurrences(example_index, example, featurizer):
            value_key = normalizer.get_matching_key(example["text"][occurrence.start : occurrence.end])
            for context in sorted(occurrence.contexts):
                group = groups[example["intent"], *example.get("expect", ()), value_key, context]
                (group.untagged if occurrence.label is None else group.tagged).append(occurrence)
    return list(groups.values())


def _find_occurrences(example_index: int, example: Example, featurizer: Featurizer) -> Iterator[_Occurrence]:
    """Yield the slots and excluded slots of `example`, and the other word-aligned gazetteer matches in its text."""
    text = example["text"]
    normalizer = featurizer.pre_tokenizer.normalizer
    features = featurizer(text)
    word_indexes = [None, *features["word_index"], None]
    tagged_keys = {key for _, key in get_slot_values(example, normalizer)}
    labels: dict[tuple[int, int], str | None] = {
        (slot["start"], slot["end"]): slot["label"] for slot in get_all_slots(example)
    }
    for _, start_token, end_token in sorted(features["candidate_spans"], key=lambda span: span[1] - span[2]):
        start = features["offsets"][start_token][0]
        end = features["offsets"][end_token - 1][1]
        if (
            all(word_indexes[token] != word_indexes[token + 1] for token in (start_token, end_token))
            and normalizer.get_matching_key(text[start:end]) not in tagged_keys
            and not any(other_start < end and start < other_end for other_start, other_end in labels)
        ):
            labels[start, end] = None
    for (start, end), label in labels.items():
        contexts = {("before", word) for word, _, _ in featurizer.pre_tokenizer(normalizer(text[:start]))[-1:]}
        contexts |= {("after", word) for word, _, _ in featurizer.pre_tokenizer(normalizer(text[end:]))[:1]}
        yield _Occurrence(example_index, start, end, label, contexts or {("alone", "")})
