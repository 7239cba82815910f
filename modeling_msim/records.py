"""The JSON shapes that training files, predictions and the server share."""

import re
from collections.abc import Mapping
from typing import Any, NotRequired, TypedDict

MAX_CHARACTERS = 2000

ENTITY_KINDS = (
    *("number", "ordinal", "percent", "money", "temperature"),
    *("date", "time", "datetime", "duration", "interval", "recurrence", "email", "phone", "url"),
)

_SURROGATE_PATTERN = re.compile("[\ud800-\udfff]")

Lookups = dict[str, dict[str, list[str]]]  # slot label -> canonical value -> synonyms


class SlotRule(TypedDict, total=False):
    """Restricts a slot to full matches of `pattern`, to known values if `closed`, or to entities of `kind`."""

    pattern: str
    closed: bool
    kind: str
    synonyms_only: bool  # a canonical value that has synonyms matches only if it is one of them


Schema = dict[str, SlotRule]  # slot label -> rule


class ResolvedValue(TypedDict):
    """A normalized system entity. `kind` is in `ENTITY_KINDS`; docs/values.md specifies `value` for each kind."""

    kind: str
    value: Any
    unit: NotRequired[str | None]
    alternatives: NotRequired[list[Any]]


class SystemEntity(ResolvedValue):
    """A resolved system entity with its character span. `excluded` is set if the speaker refuses or retracts it."""

    start: int
    end: int
    word: str
    excluded: NotRequired[bool]


class SlotType(TypedDict):
    """A class of the slot tagger: a label with an optional role and group."""

    label: str
    role: NotRequired[str]
    group: NotRequired[str]


class Slot(SlotType):
    """A labelled span, with offsets in code points. Predictions also set `word`, `value` and `score`."""

    start: int
    end: int
    word: NotRequired[str]
    value: NotRequired[str]
    score: NotRequired[float]
    resolved: NotRequired[ResolvedValue]


class RankedIntent(TypedDict):
    """One entry of a prediction's intent ranking."""

    label: str
    score: float


class LabelledSegment(TypedDict):
    """One request of a training example. All offsets are relative to the example's text."""

    start: int
    end: int
    intent: str | None
    slots: list[Slot]
    excluded: NotRequired[list[Slot]]


class Example(TypedDict):
    """A labelled utterance. `intent` is None for an out-of-scope example."""

    text: str
    intent: str | None
    slots: list[Slot]
    excluded: NotRequired[list[Slot]]  # slots that the speaker refuses or retracts; disjoint from `slots`
    requests: NotRequired[list[LabelledSegment]]  # only for an utterance with several requests
    expect: NotRequired[list[str]]  # the slots that the bot had just asked for
    words: NotRequired[list[str]]  # the user's segmentation of `text`
    template: NotRequired[str]  # equal for all expansions of one template, which no split may separate


class Segment(TypedDict):
    """One predicted request. All offsets are relative to the utterance's text."""

    start: int
    end: int
    intent: str | None
    score: float
    familiarity: float | None
    ranking: list[RankedIntent]
    slots: list[Slot]
    excluded: list[Slot]
    reason: NotRequired[str]


class Prediction(TypedDict):
    """A model's output for one utterance. docs/answers.md describes each key."""

    text: str
    intent: str | None
    score: float
    familiarity: float | None
    ranking: list[RankedIntent]
    slots: list[Slot]
    excluded: list[Slot]
    values: list[SystemEntity]
    requests: list[Segment]
    reason: NotRequired[str]
    error: NotRequired[str]


def get_slot_key(slot: SlotType) -> tuple[str, str, str]:
    """Return the label, role and group of `slot` as a hashable, sortable tuple."""
    return slot["label"], slot.get("role") or "", slot.get("group") or ""


def format_slot_name(slot: SlotType) -> str:
    """Return `label:role:group` for `slot`, omitting empty parts."""
    return ":".join(filter(None, get_slot_key(slot)))


def get_text(item: str | Mapping[str, Any]) -> str:
    """Return `item["text"]` if `item` is a mapping, and `item` otherwise.

    Raises:
        TypeError: If `item` is a mapping without the key "text".
    """
    if not isinstance(item, Mapping):
        return item
    if "text" not in item:
        raise TypeError(f'Expected a string or a mapping with the key "text", got keys: {", ".join(map(str, item))}.')
    return item["text"]


def get_validation_error(text: str) -> str | None:
    """Return an error message if `text` exceeds `MAX_CHARACTERS` or is not valid Unicode, and None otherwise."""
    if len(text) > MAX_CHARACTERS:
        return f"The utterance has {len(text):,} characters; the limit is {MAX_CHARACTERS:,}."
    if _SURROGATE_PATTERN.search(text):
        return "The utterance is not valid Unicode: it contains a lone surrogate, or bytes in another encoding."
    return None
