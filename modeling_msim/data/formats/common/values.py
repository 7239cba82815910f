"""Search for the offsets of slot values that are specified without offsets."""

import re
from collections.abc import Iterable
from decimal import Decimal, InvalidOperation

from ...accessors import truncate_repr
from ...drafts import Span
from ...notes import Notes

Offsets = tuple[int, int]

_NUMBER = re.compile(r"(?:(?<![\w.])[-−+])?(?:(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)*|(?<![\w.])\.\d+)")
# A date, time or number, which a spreadsheet may format differently from the text.
_NUMERIC = re.compile(rf"\d{{1,4}}[-/.年]\d\d?[-/.月]\d{{1,4}}(?!\d)[日号]?|\d\d?(?::\d\d){{1,2}}|{_NUMBER.pattern}")
_NUMERIC_WITH_UNIT = re.compile(rf"([^\w\s.+−-]*)\s*({_NUMERIC.pattern})\s*([^\w\s]*|[ap]m)")
_DECIMAL_COMMA = re.compile(r"(?<=\d),(?=\d\d?(?!\d))")
_HALF_WIDTH_TABLE = {0xFEE0 + code: code for code in range(0x21, 0x7F)} | {
    0xA0: 0x20,
    0x202F: 0x20,
    0x3000: 0x20,
    ord("İ"): ord("i"),
}
_NUMERALS = "零〇一二两三四五六七八九十百千万亿"
# Matches at an offset inside a Latin word or a number.
_INSIDE_TOKEN = re.compile(
    rf"(?<=[a-z])[a-z]|(?<=[\d{_NUMERALS}])[{_NUMERALS}]|(?<=\d)[.,:/]?\d|(?<=\d[.,:/])\d"
    r"|(?<=[-−+.])(?<![\da-z.].)\d",
    re.IGNORECASE,
)


def is_token_boundary(text: str, offset: int) -> bool:
    """Return whether a span can start or end at `offset` without splitting a Latin word or a number.

    Args:
        text: The utterance text.
        offset: A character offset into `text`.
    """
    return not _INSIDE_TOKEN.match(text, offset)


def _normalize_text(text: str) -> str:
    """Return `text` in lower case and half width, with ASCII spaces. The length is preserved."""
    return (text if text.isascii() else text.translate(_HALF_WIDTH_TABLE)).lower()


def find_occurrences(value: str, text: str, require_token_boundaries: bool) -> list[Offsets]:
    """Return the offsets of `value` in `text`, ignoring case, width and number formatting. Numbers are never split.

    Args:
        value: The slot value.
        text: The utterance text.
        require_token_boundaries: Whether to exclude occurrences that start or end inside a word.
    """
    value = _normalize_text(value)
    text = _normalize_text(text)
    occurrences = []
    start = -1
    while (start := text.find(value, start + 1)) >= 0:
        end = start + len(value)
        is_aligned = is_token_boundary(text, start) and is_token_boundary(text, end)
        if is_aligned or not (require_token_boundaries or _is_inside_number(text, start, end)):
            occurrences.append((start, end))
    return occurrences or _find_numeric_occurrences(value, text)


def _find_numeric_occurrences(value: str, text: str) -> list[Offsets]:
    """Return the offsets of the dates, times or numbers in `text` that equal `value` in another format."""
    if not (numeric := _NUMERIC_WITH_UNIT.fullmatch(_DECIMAL_COMMA.sub(".", value))):
        return []
    prefix, digits, suffix = numeric.groups()
    key = _get_numeric_key(digits)
    suffix_pattern = re.compile(rf"(\s*{re.escape(suffix)})?")
    occurrences = []
    for match in _NUMERIC.finditer(text):
        if _get_numeric_key(match[0]) == key:
            unit = suffix_pattern.match(text, match.end())
            start = match.start() - len(prefix) * text.endswith(prefix, 0, match.start())
            occurrences.append((start, unit.end() if unit and suffix else match.end()))
    return occurrences


def _is_inside_number(text: str, start: int, end: int) -> bool:
    """Return whether `start` or `end` splits a number. A span with letters may split a digit run: `CCTV74月15号`."""
    has_letters = any(map(str.isalpha, text[start:end]))
    offsets = [
        offset for offset in (start, end) if not (has_letters and text[max(offset - 1, 0) : offset + 1].isdigit())
    ]
    return any(number.start() < offset < number.end() for number in _NUMBER.finditer(text) for offset in offsets)


def _get_numeric_key(digits: str) -> object:
    """Return a key of `digits` that is equal for `1,250` and `1250.00`, `7:30` and `07:30:00`, and any date order."""
    if ":" in digits:
        return ("time", *map(int, digits.split(":")), 0)[:4]
    try:
        return Decimal(digits.replace(",", "").replace("−", "-"))
    except InvalidOperation:
        return sorted(int(part[-2:]) for part in re.findall(r"\d+", digits))


def locate_values(text: str, values: Iterable[tuple[str, str]], notes: Notes) -> tuple[list[Span], list[str]]:
    """Assign each value its first unoccupied occurrence in `text`, in order of decreasing length.

    Args:
        text: The utterance text.
        values: Pairs of a slot label and a value.
        notes: The state of the current read.

    Returns:
        The spans, and the values that occur only inside other values.

    Raises:
        ValueError: If a value does not occur in `text`.
    """
    labels: dict[Offsets, str] = {}
    nested_values = []
    other_occurrences = []
    for label, value in sorted(values, key=lambda pair: -len(pair[1])):
        if not (occurrences := find_occurrences(value, text, require_token_boundaries=True)):
            if not (occurrences := find_occurrences(value, text, require_token_boundaries=False)):
                cause = "only part of a number in" if value.lower() in text.lower() else "not in"
                raise ValueError(f"the {label} value {truncate_repr(value)} is {cause} the text {truncate_repr(text)}")
            notes.add_warning("a slot value occurs only as a substring of a word or a number; that substring is used")
        if unoccupied := _filter_unoccupied(occurrences, labels):
            labels[unoccupied[0]] = label
            other_occurrences += unoccupied[1:]
        else:
            nested_values.append(value)
    if other_occurrences and _filter_unoccupied(other_occurrences, labels):
        notes.add_warning("a slot value occurs twice in its text; the first occurrence is used")
    return [{"label": label, "start": start, "end": end} for (start, end), label in labels.items()], nested_values


def _filter_unoccupied(candidates: list[Offsets], occupied: Iterable[Offsets]) -> list[Offsets]:
    return [(start, end) for start, end in candidates if all(end <= span[0] or span[1] <= start for span in occupied)]
