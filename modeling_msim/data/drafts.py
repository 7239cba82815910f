"""The unvalidated examples that format readers yield."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, NotRequired, TypedDict

from ..file_io.parsing import JsonObject


class Span(TypedDict):
    """A slot annotation with integer offsets. Its other fields are unvalidated."""

    label: object
    start: int
    end: int
    word: NotRequired[object]
    role: NotRequired[object]
    group: NotRequired[object]
    value: NotRequired[object]


class Chunk(NamedTuple):
    """A substring of an utterance. It is a slot if `label` is set, and a template placeholder if `text` is None."""

    text: str | None
    label: str | None = None
    entity: str | None = None
    role: str | None = None


class Draft(TypedDict, total=False):
    """An example before validation. It has either `text` and `slots`, or a template's `chunks` or `sample_chunks`."""

    text: object
    intent: object  # None means out of scope; a missing or empty intent means unlabelled
    slots: Sequence[JsonObject]
    excluded: object
    requests: object
    words: object
    expect: object
    template: object
    split: object
    extras: object  # the lookups, schema and responses that `convert` stores in the first record
    may_be_unlabelled: bool  # if set, a blank intent drops the draft instead of raising an error
    chunks: list[Chunk]
    sample_chunks: Callable[[], list[Chunk]]  # called after all files are read, once per sampled sentence
    language: str  # the language tag that the source declares
