"""Span conversion: alignment between text variants, offset units, and repair of wrong offsets."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import accumulate
from typing import cast

from ....file_io.parsing import JsonObject
from ...accessors import parse_offset
from ...drafts import Span
from ...notes import Notes
from .values import find_occurrences, is_token_boundary

_INSIDE_WORD = re.compile("(?<=[A-Za-z])[a-z]")


def replace_offsets(span: JsonObject, start: int, end: int) -> Span:
    """Return a copy of `span` with other offsets.

    Args:
        span: A span, or the other fields of one.
        start: The new start offset.
        end: The new end offset.
    """
    return cast("Span", {**span, "start": start, "end": end})


def _parse_offsets(span: JsonObject) -> Span:
    return replace_offsets(span, parse_offset(span.get("start")), parse_offset(span.get("end")))


def _is_token_span(text: str, start: int, end: int) -> bool:
    is_trimmed = 0 <= start < end <= len(text) and text[start:end] == text[start:end].strip()
    return is_trimmed and is_token_boundary(text, start) and is_token_boundary(text, end)


def repair_offsets(
    span: JsonObject,
    word: object,
    text: str,
    notes: Notes,
    *,
    prefer_word_over_offsets: bool = False,
    default_start: int = 0,
) -> JsonObject:
    """Return `span` moved to the nearest occurrence of `word` if its offsets are wrong, and count the repair.

    Args:
        span: A span whose offsets may be wrong or missing.
        word: The text that `span` should cover. If it does not occur in `text`, `span` is returned unchanged.
        text: The utterance text.
        notes: The state of the current read.
        prefer_word_over_offsets: Whether `word` also overrides offsets that cover complete tokens.
        default_start: The offset from which to search if `span` has no offsets.
    """
    if not isinstance(word, str) or not (word := word.strip()):
        return span
    has_offsets = span.get("start") is not None or span.get("end") is not None
    start = default_start
    with suppress(ValueError):
        start = parse_offset(span.get("start"))
        end = parse_offset(span.get("end"))
        if start >= 0 and end <= len(text) and text[start:end].strip().casefold() == word.casefold():
            return span
        if not prefer_word_over_offsets and _is_token_span(text, start, end):
            return span
    occurrences = find_occurrences(word, text, require_token_boundaries=True) or find_occurrences(
        word, text, require_token_boundaries=False
    )
    if not occurrences:
        return span
    if has_offsets:
        notes.add_warning("a slot's offsets do not cover its quoted words, and were repaired from the words")
        start, end = min(occurrences, key=lambda offsets: abs(offsets[0] - start))
    else:
        start, end = min(occurrences, key=lambda offsets: offsets[0] < default_start)
    return replace_offsets({**span, "word": text[start:end]}, start, end)


def align_spans(spans: list[Span], source: str, target: str) -> list[Span] | None:
    """Map `spans` from `source` to `target`. Return None if the texts differ in more than whitespace and case.

    Args:
        spans: Spans with offsets into `source`.
        source: The annotated variant of the text.
        target: The variant to map the offsets to.
    """
    if source == target:
        return spans
    source_offsets = [offset for offset, character in enumerate(source) if not character.isspace()]
    target_offsets = [offset for offset, character in enumerate(target) if not character.isspace()]
    if [source[offset].lower() for offset in source_offsets] != [target[offset].lower() for offset in target_offsets]:
        return None
    offset_map = dict(zip(source_offsets, target_offsets, strict=True))
    aligned_spans = []
    for span in spans:
        offsets = [offset_map[offset] for offset in range(span["start"], span["end"]) if offset in offset_map]
        aligned_spans.append(replace_offsets(span, *((offsets[0], offsets[-1] + 1) if offsets else (0, 0))))
    return aligned_spans


def convert_to_code_points(spans: Iterable[JsonObject], text: str, notes: Notes, *, utf16: bool | None) -> list[Span]:
    """Return `spans` with code point offsets. The units differ only after a character outside the BMP.

    Scripts also write these formats, so the other unit is used if only it yields token boundaries or the span's `word`.

    Args:
        spans: Spans with offsets in the format's unit.
        text: The utterance text.
        notes: The state of the current read.
        utf16: True if the format counts UTF-16 code units, False for code points, and None if it is unspecified.
    """
    parsed_spans = [_parse_offsets(span) for span in spans]
    if max(text, default="") > "\uffff":
        parsed_spans = _select_offset_unit(parsed_spans, text, notes, utf16)
    parsed_spans = [
        _parse_offsets(
            repair_offsets(
                span,
                span.get("word") or span.get("value"),
                text,
                notes,
                prefer_word_over_offsets=bool(span.get("word")),
            )
        )
        for span in parsed_spans
    ]
    if any(_INSIDE_WORD.match(text, offset) for span in parsed_spans for offset in (span["start"], span["end"])):
        notes.add_warning("a slot starts or ends inside a word; the text may have been edited after annotation")
    return parsed_spans


def _select_offset_unit(spans: list[Span], text: str, notes: Notes, utf16: bool | None) -> list[Span]:
    utf16_offsets = accumulate((1 + (character > "\uffff") for character in text), initial=0)
    offset_map = {utf16_offset: offset for offset, utf16_offset in enumerate(utf16_offsets)}
    converted = [
        replace_offsets(span, offset_map.get(span["start"], -1), offset_map.get(span["end"], -1)) for span in spans
    ]

    def is_plausible(span: Span) -> bool:
        start = span["start"]
        end = span["end"]
        if span.get("word"):
            return start >= 0 and text[start:end] == span["word"]
        return _is_token_span(text, start, end)

    default = converted if utf16 else spans
    alternative = spans if utf16 else converted
    if default != alternative and all(map(is_plausible, alternative)):
        use_alternative = not all(map(is_plausible, default))
        if (use_alternative or utf16 is None) and not all(span.get("word") for span in spans):
            unit = "code points" if bool(utf16) == use_alternative else "UTF-16 code units"
            notes.add_warning(f"offsets after an emoji or another non-BMP character are interpreted as {unit}")
        return alternative if use_alternative else default
    if utf16 and any(-1 in (span["start"], span["end"]) for span in converted):
        raise ValueError("a slot's UTF-16 offsets are outside the text or inside a surrogate pair")
    return default


def select_innermost(spans: Sequence[JsonObject], notes: Notes) -> Sequence[JsonObject]:
    """Return non-overlapping spans, preferring shorter and then earlier ones. Record the others as dropped.

    Args:
        spans: Spans that may overlap.
        notes: The state of the current read.
    """
    if len(spans) < 2:
        return spans
    selected: list[Span] = []
    for span in sorted(map(_parse_offsets, spans), key=lambda span: span["end"] - span["start"]):
        if all(span["end"] <= other["start"] or other["end"] <= span["start"] for other in selected):
            selected.append(span)
        elif span not in selected:
            notes.drop_example(f"{span['label']!r} spans that overlap another slot")
    return selected
