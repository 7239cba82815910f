"""Scans a text for system entities, and serializes their values."""

from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from ..records import ResolvedValue, SystemEntity
from .chart import Chart, Node, select_best_cover
from .contacts import MASK_SYMBOLS, extract_phone_digits, mask_contacts
from .context import Context, Conventions
from .coordination import propagate_shared_parts
from .cues import build_context, is_title
from .dictation import format_address, mask_dictated_addresses, scan_dictated_digits
from .fragments import remove_fragments
from .languages.grammars import GRAMMAR
from .languages.locales import DEFAULT_LANGUAGES, get_vocabulary, mask_unknown_words
from .numerals import scan_numerals
from .rules.recurrences import split_sequences
from .temporal.dates import Calendar
from .temporal.periods import Period
from .temporal.ranges import ClosedRange
from .temporal.times import Clock, ClockRange, DayPart, TimeOnDate
from .tokens import Sentence, normalize_text

TEMPORAL_KINDS = ("date", "time", "datetime", "interval")
MEASURE_KINDS = ("percent", "money", "temperature")
NUMERIC_KINDS = ("number", "ordinal", *MEASURE_KINDS)
# The symbols that may cover text, with their entity kinds. For equal spans, the earlier symbol has priority.
TOP_LEVEL_KINDS = {
    "IDIOM": "",
    **{
        kind.upper(): kind
        for kind in ("email", "url", "phone", "recurrence", "datetime", "date", "time", *MEASURE_KINDS)
    },
    **dict.fromkeys(("DAYPART", "SPAN", "RANGE", "HOURS"), "interval"),
    **{kind.upper(): kind for kind in ("duration", "number", "ordinal")},
    "SEQUENCE": "",
    "UNSUPPORTED": "",
    "IGNORED": "",
}
# The remaining symbols are entities only within another entity, or in a slot of their kind.
SYMBOL_KINDS = TOP_LEVEL_KINDS | {
    **dict.fromkeys(("NUM", "LARGE", "FRACTION", "SPELLED", "FIGURES"), "number"),
    "ORD": "ordinal",
    **dict.fromkeys(("LOOSETIME", "HOUR", "HHMM"), "time"),
    **dict.fromkeys(("NTHDAY", "DAYNUM", "WEEKDAY", "LOOSEDATE", "DOTTEDDATE", "COMPACTDATE"), "date"),
    **dict.fromkeys(("MONTH", "YEAR", "PART", "LOOSEHOURS"), "interval"),
}

_RANKS = {symbol: rank for rank, symbol in enumerate(TOP_LEVEL_KINDS)}
_COMPOUND_TYPES = (ClosedRange, ClockRange, TimeOnDate)
_MAX_VALUE = 1e30
# Raised for a date outside the range of `datetime` or of the festival table, and for an unresolvable time zone.
_RESOLUTION_ERRORS = (OverflowError, ValueError, OSError, LookupError)


class EntityMatch(NamedTuple):
    """An entity's character span and kind. `parts` has the (start, end, kind) of each nested entity."""

    start: int
    end: int
    kind: str
    parts: tuple[tuple[int, int, str], ...]
    node: Node


def build_sentence(text: str, languages: Sequence[str]) -> Sentence:
    """Normalize and tokenize `text`, masking its contacts and the words that the grammar must not interpret.

    Args:
        text: The text before normalization.
        languages: The model's languages, as BCP 47 tags.
    """
    vocabulary = get_vocabulary(tuple(languages))
    normalized = normalize_text(text)
    if vocabulary.has_english or vocabulary.has_chinese:
        normalized = mask_dictated_addresses(normalized)
    sentence = Sentence(mask_contacts(normalized))
    if not (vocabulary.has_english and vocabulary.has_chinese):
        mask_unknown_words(sentence, text, vocabulary)
    return sentence


def parse_text(text: str, languages: Sequence[str]) -> Chart:
    """Return every parse of every span of `text`.

    Args:
        text: The text before normalization.
        languages: The model's languages, as BCP 47 tags.
    """
    sentence = build_sentence(text, languages)
    seeds = scan_numerals(sentence)
    if len(seeds) > 1 or (seeds and (seeds[0].symbol == "SPELLED" or "oh" in sentence.words)):
        seeds += scan_dictated_digits(sentence)
    if "_" in sentence.text:
        masks = [(index, word[0]) for index, word in enumerate(sentence.words) if word[:1] in MASK_SYMBOLS]
        seeds += [Node(MASK_SYMBOLS[letter], sentence, index, index + 1, letter) for index, letter in masks]
    return GRAMMAR.parse(sentence, seeds)


def scan_entities(text: str, languages: Sequence[str] = DEFAULT_LANGUAGES) -> list[EntityMatch]:
    """Return the non-overlapping entities of `text`, in text order.

    Args:
        text: The utterance.
        languages: The model's languages, as BCP 47 tags. Without English or Chinese, only forms without words match.
    """
    chart = parse_text(text, languages)
    if not chart:
        return []
    cover = select_best_cover(chart, _RANKS)
    if not cover:
        return []
    nodes = remove_fragments(split_sequences(cover), text)
    if len(nodes) > 1:
        propagate_shared_parts(nodes)
    return [
        EntityMatch(node.start, node.end, kind, _get_parts(node, kind), node)
        for node in nodes
        if (kind := TOP_LEVEL_KINDS[node.symbol])
    ]


def resolve_entities(
    text: str, matches: Iterable[EntityMatch], now: datetime, conventions: Conventions
) -> list[SystemEntity]:
    """Return the normalized value of each match, omitting matches without one, such as impossible dates.

    Args:
        text: The utterance.
        matches: The output of `scan_entities` for `text`.
        now: The aware reference time.
        conventions: The checkpoint's conventions.
    """
    entities: list[SystemEntity] = []
    for start, end, kind, _, node in matches:
        if not (kind in TEMPORAL_KINDS and is_title(node)) and (
            resolved := resolve_node(node, kind, text, now, conventions)
        ):
            entities.append({"start": start, "end": end, "word": text[start:end], **resolved})
    return entities


def resolve_node(node: Node, kind: str, text: str, now: datetime, conventions: Conventions) -> ResolvedValue | None:
    """Return the normalized value of `node`, or None if it has none.

    Args:
        node: A node of the chart of `text`.
        kind: The entity kind to produce. For money and temperature, `node` may be a number without a unit.
        text: The utterance.
        now: The aware reference time.
        conventions: The checkpoint's conventions.
    """
    if kind in TEMPORAL_KINDS:
        return serialize_periods(
            lambda context: (kind, node.data.resolve(context)), build_context(node, now, conventions)
        )
    if kind == "recurrence":
        try:
            return _build_resolved_value(kind, node.data.format_rules(build_context(node, now, conventions)))
        except _RESOLUTION_ERRORS:
            return None
    if kind == "duration":
        return {"kind": kind, "value": node.data.isoformat()}
    if kind == "phone" and node.data != "P":
        return {"kind": kind, "value": node.data}
    if kind not in NUMERIC_KINDS:
        word = "".join(
            normalize_text(character).upper() if character.isupper() else normalize_text(character)
            for character in text[node.start : node.end]
        )
        return {"kind": kind, "value": extract_phone_digits(word) if kind == "phone" else format_address(word)}
    number, unit = node.data if isinstance(node.data, tuple) else (node.data, "")
    if not abs(number) < _MAX_VALUE:
        return None
    if isinstance(number, float):  # 1.1 * 10000 is 11000.000000000002
        number = float(f"{number:.15g}")
        number = int(number) if number.is_integer() and abs(number) < 2**53 else number
    if kind not in ("money", "temperature"):
        return {"kind": kind, "value": number}
    return {"kind": kind, "value": number, "unit": getattr(conventions, unit) if unit.islower() else unit or None}


def serialize_periods(
    resolve_periods: Callable[[Context], tuple[str, list[Period]]], context: Context
) -> ResolvedValue | None:
    """Return the first candidate period as `value` and the others as `alternatives`, or None if there is none.

    Args:
        resolve_periods: Returns the entity kind and the candidate periods.
        context: The argument for `resolve_periods`.
    """
    try:
        kind, periods = resolve_periods(context)
        return _build_resolved_value(kind, [_format_period(period, kind) for period in periods])
    except _RESOLUTION_ERRORS:
        return None


def _build_resolved_value(kind: str, candidates: Sequence[object]) -> ResolvedValue | None:
    if len(candidates) > 1:
        distinct = [candidate for index, candidate in enumerate(candidates) if candidate not in candidates[:index]]
        if len(distinct) > 1:
            return {"kind": kind, "value": distinct[0], "alternatives": distinct[1:]}
    return {"kind": kind, "value": candidates[0]} if candidates else None


def get_interval_form(word: str) -> str | None:
    """Classify an interval, for formats that bound each class differently.

    Args:
        word: The text of an entity of kind "interval".

    Returns:
        "clock_range" for a closed range that ends at a stated time of day, "weekend", the name of a complete part of
        the day (such as "morning"), or None.
    """
    nodes = [node for node in parse_text(word, DEFAULT_LANGUAGES).get(0, []) if not node.next_word]
    expression = next((node.data for node in nodes if SYMBOL_KINDS.get(node.symbol) == "interval"), None)
    if isinstance(expression, ClosedRange):
        last = expression.last.time if isinstance(expression.last, TimeOnDate) else expression.last
        return "clock_range" if isinstance(last, Clock) else None
    if isinstance(expression, Calendar):
        return "weekend" if expression.unit == "weekend" else None
    time = expression.time if isinstance(expression, TimeOnDate) else expression
    if isinstance(time, DayPart):
        return None if time.half else time.name
    return "clock_range" if isinstance(time, ClockRange) and not time.open_end else None


def _get_parts(node: Node, kind: str) -> tuple[tuple[int, int, str], ...]:
    if kind == "number" or not node.children:
        return ()
    parts: dict[tuple[int, int, str], None] = {}
    _collect_parts(node, kind, parts)
    return tuple(parts)


def _collect_parts(node: Node, kind: str, parts: dict[tuple[int, int, str], None]) -> None:
    """Add the entities nested in `node` to `parts`. A bare day or hour counts only within a range or a datetime."""
    is_compound = isinstance(node.data, _COMPOUND_TYPES)
    for child in node.children:
        child_kind = SYMBOL_KINDS.get(child.symbol)
        is_entity = is_compound or child_kind in NUMERIC_KINDS or child.symbol in TOP_LEVEL_KINDS
        if child_kind and (is_entity if child_kind != kind else isinstance(node.data, ClosedRange)):
            parts[child.start, child.end, child_kind] = None
        if child.children and child_kind != "number":
            _collect_parts(child, child_kind or kind, parts)


def _format_period(period: Period, kind: str) -> str | dict[str, str | None]:
    if kind != "interval":
        return _format_moment(period.start, kind)
    endpoints = (("from", period.start), ("to", period.end))
    return {key: None if key == period.open_end else _format_moment(moment, period.kind) for key, moment in endpoints}


def _format_moment(moment: datetime, kind: str) -> str:
    if kind == "datetime":  # the round trip through UTC moves a time in a daylight saving gap forward
        return moment.astimezone(UTC).astimezone(moment.tzinfo).isoformat(timespec="seconds")
    return moment.date().isoformat() if kind == "date" else moment.time().isoformat("seconds")
