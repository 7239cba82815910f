"""Relates system entities to slots: infers each slot's entity kind, and lists the spans that can fill it."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from ..records import Example
from ..system_entities.resolver import EntityMatch, infer_kind, scan_entities
from .tags import get_all_slots

_MAX_SAMPLE_SIZE = 300  # occurrences of a slot from which its kind is inferred


def get_entity_spans(matches: Iterable[EntityMatch]) -> Iterator[tuple[int, int, str]]:
    """Yield `(start, end, kind)` for each entity and for each of its components.

    Args:
        matches: The output of `scan_entities`.
    """
    for match in matches:
        yield match.start, match.end, match.kind
        yield from match.parts


def get_standalone_entity_spans(matches: Iterable[EntityMatch]) -> Iterator[tuple[int, int, str]]:
    """Yield `(start, end, kind)` for each entity, and for the non-numeric components of compound time expressions.

    Args:
        matches: The output of `scan_entities`.
    """
    for match in matches:
        yield match.start, match.end, match.kind
        if match.kind in ("datetime", "interval", "recurrence"):
            yield from (part for part in match.parts if part[2] not in ("number", "ordinal"))


def get_number_spans(matches: Iterable[EntityMatch]) -> list[tuple[int, int]]:
    """Return `(start, end)` for each number, including its sign and multiplier.

    Args:
        matches: The output of `scan_entities`.
    """
    return [(start, end) for start, end, kind in get_entity_spans(matches) if kind == "number"]


def infer_slot_kinds(examples: Sequence[Example], languages: Sequence[str] = ()) -> tuple[dict[str, str], list[str]]:
    """Infer the entity kind of each slot label from a sample of its occurrences.

    Args:
        examples: The training examples.
        languages: Their BCP 47 tags. Defaults to English and Chinese.

    Returns:
        The kind of each label that has one, and the labels that have a span boundary inside a number.
    """
    occurrences = defaultdict(list)
    for example in examples:
        for slot in get_all_slots(example):
            occurrences[slot["label"]].append((example["text"], slot["start"], slot["end"]))
    samples = {
        label: spans[:: math.ceil(len(spans) / _MAX_SAMPLE_SIZE)] for label, spans in sorted(occurrences.items())
    }
    kinds = {label: kind for label, sample in samples.items() if (kind := infer_kind(sample, languages))}
    return kinds, [
        label for label, sample in samples.items() if any(_has_split_number(*span, languages) for span in sample)
    ]


def _has_split_number(text: str, start: int, end: int, languages: Sequence[str]) -> bool:
    numbers = get_number_spans(scan_entities(text, languages))
    return any(first < boundary < last for first, last in numbers for boundary in (start, end))
