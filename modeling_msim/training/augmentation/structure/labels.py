"""Converts labelled examples to annotated text, and annotated text to the structure head's token labels."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import cast

from ....data import split_example
from ....preprocessing.featurizer import Featurizer
from ....preprocessing.structure_labels import (
    CORRECTION,
    EXCLUDED,
    FILLER,
    ITEM_START,
    MENTIONED,
    NEGATED,
    RETRACTION,
    SEGMENT_START,
    SHARED_NEGATION,
    get_ignore_bit,
    get_target_bit,
)
from ....records import Example, Slot, SlotType
from .annotated_text import AnnotatedText, Annotation

SEGMENT_START_BIT = get_target_bit(SEGMENT_START)
ITEM_START_BIT = get_target_bit(ITEM_START)
FILLER_BIT = get_target_bit(FILLER)
NEGATED_BIT = get_target_bit(NEGATED)
EXCLUDED_BIT = get_target_bit(EXCLUDED)
MENTIONED_BIT = get_target_bit(MENTIONED)
CORRECTION_BIT = get_target_bit(CORRECTION)
RETRACTION_BIT = get_target_bit(RETRACTION)
SHARED_NEGATION_BIT = get_target_bit(SHARED_NEGATION)
IGNORE_FILLER_BIT = get_ignore_bit(FILLER)
IGNORE_POLARITY_BITS = get_ignore_bit(NEGATED) | get_ignore_bit(MENTIONED)

_MIN_ORDERED_FRACTION = 0.9


class FirstSegment(Example):
    """The first request of an example with several. `utterance` is that example, from which boundaries are learned."""

    utterance: Example


def split_requests(examples: Iterable[Example]) -> list[Example]:
    """Return one example for each request. Those of one utterance share a `template`, to stay in one split.

    Args:
        examples: Labelled examples, with or without `requests`.
    """
    segments: list[Example] = []
    for example in examples:
        first, *others = split_example(example)
        if others:
            for segment in (first, *others):
                segment.setdefault("template", example["text"])
            first = FirstSegment(**first, utterance=example)
        segments += [first, *others]
    return segments


def get_multi_segment_utterances(examples: Iterable[Example]) -> list[Example]:
    """Return the original multi-request examples whose first request is in `examples`."""
    return [cast(FirstSegment, example)["utterance"] for example in examples if "utterance" in example]


def uses_item_boundaries(featurizer: Featurizer) -> bool:
    """Return whether numbered groups are item boundaries for the model of `featurizer`, rather than slot types."""
    return not any(slot_type.get("group", "").isdecimal() for slot_type in featurizer.gazetteer.slots)


def remove_item_groups(example: Example) -> Example:
    """Return `example` without the numbered groups of its requested and excluded slots."""
    if not _get_group_numbers(example):
        return example
    slots = list(map(_remove_item_group, example["slots"]))
    return example | {"slots": slots, "excluded": list(map(_remove_item_group, example.get("excluded", ())))}


def _remove_item_group(slot: Slot) -> Slot:
    stripped = slot.copy()
    if stripped.get("group", "").isdecimal():
        del stripped["group"]
    return stripped


def get_sorted_slots(example: Example) -> list[Slot]:
    """Return the requested and the excluded slots of `example`, in text order."""
    return sorted([*example["slots"], *example.get("excluded", ())], key=lambda slot: slot["start"])


def has_item_groups(examples: Iterable[Example]) -> bool:
    """Return whether numbered groups can be learned as item boundaries, which requires them to ascend in the text.

    Otherwise each numbered group stays a slot type of its own. Data without numbered groups qualifies.

    Args:
        examples: The training examples.
    """
    sequences = [numbers for example in examples if (numbers := _get_group_numbers(example))]
    ordered_count = sum(
        numbers[0] == 1 and all(0 <= right - left <= 1 for left, right in pairwise(numbers)) for numbers in sequences
    )
    return ordered_count >= _MIN_ORDERED_FRACTION * len(sequences)


def _get_group_numbers(example: Example) -> list[int]:
    return [int(slot["group"]) for slot in get_sorted_slots(example) if slot.get("group", "").isdecimal()]


def annotate_example(example: Example, has_items: bool) -> AnnotatedText:
    """Return the text of `example` with its slots, exclusions, item starts and request starts.

    Args:
        example: A labelled example.
        has_items: Whether numbered groups become item starts, and are removed from the slot types.
    """
    annotations = []
    previous_group = None
    for slot in get_sorted_slots(example):
        slot_type: SlotType = {"label": slot["label"]}
        if "role" in slot:
            slot_type["role"] = slot["role"]
        group = slot.get("group")
        if group and not (has_items and group.isdecimal()):
            slot_type["group"] = group
        elif group:
            if previous_group and int(group) > int(previous_group):
                annotations.append(Annotation(slot["start"], slot["start"] + 1, ITEM_START_BIT))
            previous_group = group
        bits = EXCLUDED_BIT if slot in example.get("excluded", ()) else 0
        annotations.append(Annotation(slot["start"], slot["end"], bits, slot_type))
    for left, right in pairwise(example.get("requests", ())):
        annotations.append(Annotation(left["end"], right["start"], FILLER_BIT))
        annotations.append(Annotation(right["start"], right["start"] + 1, SEGMENT_START_BIT))
    return AnnotatedText(example["text"], tuple(annotations))


def compute_token_labels(text: AnnotatedText, offsets: Sequence[tuple[int, int]]) -> list[int]:
    """Return the label bits of each token's first character. A text without tokens has one unlabelled token.

    Args:
        text: A real or composed utterance.
        offsets: The character span of each token.
    """
    character_bits = [0] * len(text)
    for annotation in text.annotations:
        if annotation.bits:
            for offset in range(annotation.start, annotation.end):
                character_bits[offset] |= annotation.bits
    return [character_bits[start] for start, _ in offsets] or [0]
