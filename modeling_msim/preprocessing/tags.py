"""The BIOES tag scheme.

Tag 0 is O. Slot type `s` has the four tags starting at `1 + 4 * s`, in the order B, I, E, S.
"""

from collections.abc import Iterable, Sequence
from typing import Any

from ..records import Example, Slot

BEGIN, INSIDE, END, SINGLE = range(4)
IGNORE_INDEX = -100  # a label that is excluded from the loss
RANDOM_STRING_LABEL = -1  # the intent label of a random string, which is further out of scope than a real utterance

Span = tuple[int, int, int]  # slot type, first token, end token (exclusive)
ArrayLike = Any  # an int, a NumPy array or a torch tensor; torch cannot be imported here


def get_all_slots(example: Example) -> list[Slot]:
    """Return the `slots` and the `excluded` slots of `example`. The tagger is trained on both.

    Args:
        example: A labelled example.
    """
    return [*example["slots"], *(example.get("excluded") or ())]


def count_tags(slot_type_count: int) -> int:
    """Return the size of the tag set, including O.

    Args:
        slot_type_count: The number of slot types.
    """
    return 1 + 4 * slot_type_count


def get_tag_id(slot_type: ArrayLike, position: ArrayLike) -> ArrayLike:
    """Return the tag id for `position` in a span of `slot_type`, elementwise for arrays.

    Args:
        slot_type: The index of a slot type.
        position: `BEGIN`, `INSIDE`, `END` or `SINGLE`.
    """
    return 1 + 4 * slot_type + position


def get_slot_type(tag: ArrayLike) -> ArrayLike:
    """Return the slot type of `tag`, or -1 for O, elementwise for arrays.

    Args:
        tag: A tag id.
    """
    return (tag - 1) // 4


def view_by_slot_type(scores: ArrayLike) -> ArrayLike:
    """Return a view of `scores` with shape [..., slot types, 4], excluding O.

    Args:
        scores: An array or tensor with shape [..., tags].
    """
    return scores[..., 1:].reshape(*scores.shape[:-1], scores.shape[-1] // 4, 4)


def get_tag_names(slot_names: Iterable[str]) -> list[str]:
    """Return the name of each tag, in id order.

    Args:
        slot_names: The name of each slot type.
    """
    return ["O", *(f"{prefix}-{name}" for name in slot_names for prefix in "BIES")]


def get_span_positions(length: int) -> list[int]:
    """Return `BEGIN`, `INSIDE`, `END` or `SINGLE` for each token of a span.

    Args:
        length: The number of tokens in the span.
    """
    return [SINGLE] if length == 1 else [BEGIN, *[INSIDE] * (length - 2), END]


def get_span_tags(span: Span) -> list[int]:
    """Return the tag id of each token of `span`.

    Args:
        span: The slot type, first token and end token.
    """
    begin_tag = get_tag_id(span[0], BEGIN)
    return [begin_tag + position for position in get_span_positions(span[2] - span[1])]


def spans_to_tags(spans: Iterable[Span], length: int) -> list[int]:
    """Return the tag sequence that encodes `spans`.

    Args:
        spans: Non-overlapping spans.
        length: The number of tokens in the utterance.
    """
    tags = [0] * length
    for span in spans:
        tags[span[1] : span[2]] = get_span_tags(span)
    return tags


def tags_to_spans(tags: Sequence[int]) -> list[Span] | None:
    """Return the spans that `tags` encodes, or None if it contains an invalid transition.

    Args:
        tags: One tag id per token.
    """
    spans = []
    begin_tag = 0  # of the open span, or 0 outside a span
    start = 0
    for index, tag in enumerate(tags):
        if begin_tag:
            if tag == begin_tag + END:
                spans.append((begin_tag // 4, start, index + 1))
                begin_tag = 0
            elif tag != begin_tag + INSIDE:
                return None
        elif tag % 4 == 1 + BEGIN:
            begin_tag = tag
            start = index
        elif tag % 4:
            return None
        elif tag:
            spans.append((tag // 4 - 1, index, index + 1))
    return None if begin_tag else spans
