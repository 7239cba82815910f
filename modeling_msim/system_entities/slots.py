"""Infers a slot's entity kind from training examples, and resolves a slot's value in its sentence."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from functools import partial

from ..records import ResolvedValue
from .chart import Node, select_best_cover
from .contacts import extract_phone_digits
from .context import Context, Conventions
from .cues import build_context
from .dictation import format_address
from .fragments import remove_fragments
from .languages.chinese.numbers import CLASSIFIERS
from .languages.locales import DEFAULT_LANGUAGES
from .matches import (
    MEASURE_KINDS,
    NUMERIC_KINDS,
    SYMBOL_KINDS,
    TEMPORAL_KINDS,
    TOP_LEVEL_KINDS,
    EntityMatch,
    build_sentence,
    parse_text,
    resolve_node,
    scan_entities,
    serialize_periods,
)
from .numerals import is_numeral
from .temporal.dates import Calendar
from .temporal.periods import Period, get_enclosing_period
from .temporal.ranges import ClosedRange, OpenRange
from .temporal.recurrences import Recurrence
from .temporal.times import Clock, ClockRange, TimeOnDate
from .tokens import Sentence, normalize_text, split_words, tokenize_text

_COMPATIBLE_KINDS = {
    "date": ("datetime", "interval", "number", "ordinal"),
    "time": ("datetime", "interval", "number"),
    "datetime": ("date", "time", "interval"),
    "interval": ("date", "time", "datetime"),
    **dict.fromkeys(("ordinal", "percent", "money", "temperature", "phone"), ("number",)),
}
_SCHEDULE_KINDS = (*TEMPORAL_KINDS, "recurrence")
_LEADING_FILLER = re.compile(
    r"(?:[\s在于,，(\"]|大约|大概|每天|(?:on|at|for|around|about|approximately|say|maybe|every day|daily)\s)*"
)
# Reversed, so that it matches from the end of a slot.
_TRAILING_FILLER = re.compile(
    r"(?:[\s,，。!?\"的吧多]|右左|天那|天当|谢谢|s'|(?:os ro|esaelp|sknaht|uoy knaht)\s|\.(?!m\.))*"
)
_ADDITIVE_WORDS = split_words(
    "and plus with me myself i my + & couple couples pair pairs each 和 加 跟 与 我 对 双 几 半"
)
_BARE_SYMBOLS = ("DAYNUM", "HOUR", "HHMM", "LOOSETIME", "YEAR")  # temporal only in a slot of the same kind
_IDENTIFIER = re.compile(r"[0-9]{5,}(?<!00)")
_MAX_SLOT_CHARACTERS = 200


def resolve_slot(
    text: str,
    start: int,
    end: int,
    kind: str | None,
    matches: Iterable[EntityMatch],
    now: datetime,
    conventions: Conventions,
    languages: Sequence[str] = DEFAULT_LANGUAGES,
) -> ResolvedValue | None:
    """Return the normalized value of a slot in the context of its sentence, or None if it has none.

    Args:
        text: The utterance.
        start: The slot's start offset.
        end: The slot's end offset.
        kind: The slot's entity kind. If None, the slot must equal the span of one match.
        matches: The output of `scan_entities` for `text`.
        now: The aware reference time.
        conventions: The checkpoint's conventions.
        languages: The `languages` that were passed to `scan_entities`.
    """
    if kind is None:
        match = next((match for match in matches if (match.start, match.end) == (start, end)), None)
        return match and resolve_node(match.node, match.kind, text, now, conventions)
    if kind == "phone" and (digits := extract_phone_digits(format_address(normalize_text(text[start:end])))):
        return {"kind": kind, "value": digits}
    if kind != "recurrence":
        start, end = _strip_filler(text, start, end)
    overlapping = [match for match in matches if match.start < end and start < match.end]
    if start >= end or (end - start > _MAX_SLOT_CHARACTERS and kind != "url"):
        return None
    if kind in TEMPORAL_KINDS:
        return _resolve_temporal_slot(text, start, end, kind, overlapping, now, conventions, languages)
    nodes = [
        node for match in overlapping for node in _iter_descendants(match.node) if node.start < end and start < node.end
    ]
    node = _find_unique_node(nodes, kind, text, start, end)
    if (
        not node
        and kind in NUMERIC_KINDS
        and all(match.kind not in MEASURE_KINDS for match in overlapping if kind != "number")
    ):
        node = _find_unique_node(nodes, "number", text, start, end) or _find_single_number(
            text[start:end], kind, languages
        )
    if not node and kind == "duration":
        node = next(
            (
                candidate
                for candidate in _parse_in_isolation(text[start:end], languages)
                if candidate.symbol == "DURATION"
            ),
            None,
        )
    return resolve_node(node, kind, text, now, conventions) if node else None


def are_kinds_compatible(slot_kind: str, value_kind: str) -> bool:
    """Return whether an entity can fill a slot.

    Args:
        slot_kind: The slot's entity kind.
        value_kind: The entity's kind.
    """
    return slot_kind == value_kind or value_kind in _COMPATIBLE_KINDS.get(slot_kind, ())


def infer_kind(examples: Iterable[tuple[str, int, int]], languages: Sequence[str] = DEFAULT_LANGUAGES) -> str | None:
    """Return the majority entity kind of a slot, or None if there is no majority.

    Args:
        examples: The text, start offset and end offset of each occurrence of the slot.
        languages: The model's languages, as BCP 47 tags.
    """
    votes = Counter(_get_example_kind(*example, languages) for example in examples)
    for kind, _ in votes.most_common():
        # A temporal slot also resolves recurrences, so it takes precedence if its examples have both.
        if (
            kind
            and kind != "number"
            and not (kind == "recurrence" and 5 * sum(map(votes.__getitem__, TEMPORAL_KINDS)) >= votes.total())
        ):
            # Bare numbers are compatible with most kinds, so they count for a kind that has 20% of the votes.
            explicit_count = sum(votes[other] for other in (_SCHEDULE_KINDS if kind in TEMPORAL_KINDS else [kind]))
            bare_count = votes["number"] * are_kinds_compatible(kind, "number") + votes["ordinal"] * (kind == "date")
            if 5 * explicit_count >= votes.total() and 2 * (explicit_count + bare_count) > votes.total():
                return kind
    return "number" if 2 * votes["number"] > votes.total() else None


def _strip_filler(text: str, start: int, end: int) -> tuple[int, int]:
    """Return `start` and `end` without leading and trailing filler words, such as "on" and 左右."""
    slot_text = normalize_text(text[start:end])
    leading = _LEADING_FILLER.match(slot_text)
    trailing = _TRAILING_FILLER.match(slot_text[::-1])
    return (start + leading.end(), end - trailing.end()) if leading and trailing else (start, end)


def _iter_descendants(node: Node) -> Iterator[Node]:
    yield node
    for child in node.children:
        yield from _iter_descendants(child)


def _parse_in_isolation(text: str, languages: Sequence[str]) -> list[Node]:
    """Return the entity nodes that cover all of `text`."""
    return [
        node for node in parse_text(text, languages).get(0, []) if not node.next_word and SYMBOL_KINDS.get(node.symbol)
    ]


def _find_single_number(text: str, kind: str, languages: Sequence[str]) -> Node | None:
    """Return the only number in `text`, including one that is no entity outside a slot, such as 一个."""
    ranks = {"NUM": 0, "FRACTION": 1} | {"ordinal": {"ORD": 2}, "money": {"LARGE": 2}}.get(kind, {})
    nodes = remove_fragments(select_best_cover(parse_text(text, languages), ranks), text)
    return _find_unique_node(nodes, "number", text, 0, len(text)) or _find_unique_node(
        nodes, "ordinal", text, 0, len(text)
    )


def _find_unique_node(nodes: list[Node], kind: str, text: str, start: int, end: int) -> Node | None:
    """Return the first node of `kind`, unless the slot contains another numeral or is a sum ("me and 3 others")."""
    nodes = [node for node in nodes if node.symbol not in ("SPELLED", "FIGURES")]
    node = next((node for node in nodes if SYMBOL_KINDS.get(node.symbol) == kind), None)
    if node is None or (node.start, node.end) == (start, end):
        return node
    remainder = Sentence(normalize_text(f"{text[start : node.start]} {text[node.end : end]}")).words
    if any(map(is_numeral, remainder)):
        return None
    is_partial = any(map(str.isdigit, text[node.start : start] + text[end : node.end]))  # the slot `4` of `4/5` is 4
    return None if kind == "number" and (is_partial or not _ADDITIVE_WORDS.isdisjoint(remainder)) else node


def _resolve_temporal_slot(
    text: str,
    start: int,
    end: int,
    kind: str,
    overlapping: list[EntityMatch],
    now: datetime,
    conventions: Conventions,
    languages: Sequence[str],
) -> ResolvedValue | None:
    match = next((match for match in overlapping if match.start <= start and end <= match.end), None)
    # In a time slot, "10 to 4 pm" is 15:50.
    may_be_minutes = (
        match and (match.start, match.kind, kind) == (start, "interval", "time") and "to" in match.node.words
    )
    if match and match.kind in TEMPORAL_KINDS and not (may_be_minutes and end == match.end):
        context = build_context(match.node, now, conventions)
        return serialize_periods(partial(_narrow_to_slot, match.node, start, end, kind), context)
    if match and match.kind == "recurrence":
        if resolved := _resolve_recurrence_part(
            match.node, start, end, kind, build_context(match.node, now, conventions)
        ):
            return resolved
        if kind != "time":
            return resolve_node(match.node, match.kind, text, now, conventions)
    if match and match.kind in MEASURE_KINDS:  # the 300 of $300 is no time
        return None
    slot_text = normalize_text(text[start:end])
    nodes = _parse_in_isolation(slot_text, languages) or _parse_in_isolation(
        re.sub("^(?:in|from|从) *", "", slot_text), languages
    )
    nodes = [node for node in nodes if SYMBOL_KINDS[node.symbol] in (*TEMPORAL_KINDS, "duration", "recurrence")]
    expected_kind = "time" if kind == "datetime" else kind
    candidates = [
        node for node in nodes if SYMBOL_KINDS[node.symbol] == expected_kind or node.symbol not in _BARE_SYMBOLS
    ]
    node = min(candidates, key=lambda node: SYMBOL_KINDS[node.symbol] != expected_kind, default=None)
    if node is None:
        return None
    # The clause of the slot provides the tense and the hour cue.
    sentence = build_sentence(text, languages)
    first = len(tokenize_text(sentence.text[:start]))
    located = Node(node.symbol, sentence, first, max(first + 1, len(tokenize_text(sentence.text[:end]))), node.data)
    return resolve_node(located, SYMBOL_KINDS[node.symbol], text, now, conventions)


def _resolve_recurrence_part(node: Node, start: int, end: int, kind: str, context: Context) -> ResolvedValue | None:
    """Return the time of day or the last day of the recurrence `node` that the slot `start:end` holds, if any."""
    recurrence = node.data
    for part in _iter_descendants(node):
        is_inside = part.start <= start and end <= part.end
        if part.data is recurrence.end and is_inside and isinstance(part.data, Calendar):
            return serialize_periods(partial(_narrow_to_slot, part, start, end, kind), context)
        is_time = isinstance(part.data, Clock) and part.data in recurrence.times
        if is_time and (is_inside or (kind == "time" and part.start < end and start < part.end)):
            return serialize_periods(partial(_resolve_recurring_time, recurrence, part.data), context)
    return None


def _resolve_recurring_time(recurrence: Recurrence, time: Clock, context: Context) -> tuple[str, list[Period]]:
    midnight = datetime(2000, 1, 1) + timedelta(seconds=recurrence.get_zone_shift(context.now))
    moments = [
        midnight + timedelta(0, offset) for offset in recurrence.rank_times(context)[recurrence.times.index(time)]
    ]
    return "time", [Period(moment, moment, "time") for moment in moments]


def _narrow_to_slot(node: Node, start: int, end: int, slot_kind: str, context: Context) -> tuple[str, list[Period]]:
    """Descend from `node` to the descendant that contains `start:end`, keeping the constraints of its ancestors."""
    kind = SYMBOL_KINDS[node.symbol]
    periods = node.data.resolve(context)
    while periods and not (start <= node.start and node.end <= end):
        parts = [child for child in node.children if SYMBOL_KINDS.get(child.symbol) in TEMPORAL_KINDS]
        part = next((part for part in parts if part.start <= start and end <= part.end), None)
        if part is None or (kind, part.symbol, slot_kind) == ("datetime", "DAYPART", "date"):
            is_partial = kind == "datetime" and any(part.start < start or end < part.end for part in parts)
            return (slot_kind if is_partial and slot_kind in ("date", "time") else kind), periods
        if (part.first, part.stop) != (node.first, node.stop):
            kind = SYMBOL_KINDS[part.symbol]
            periods = _resolve_part(node, part, periods, context)
        node = part
    return kind, periods


def _resolve_part(node: Node, part: Node, periods: list[Period], context: Context) -> list[Period]:
    """Derive the candidates of the child `part` from the `periods` of `node`, then append a date's own candidates."""
    kind = SYMBOL_KINDS[part.symbol]
    parent = node.data
    is_first = part is node.children[0]
    if (
        part.symbol == node.symbol
        and type(part.data) is type(parent)
        and isinstance(parent, TimeOnDate | ClosedRange | OpenRange)
    ):
        return periods  # `node` only adds a zone, week or year to `part`
    if isinstance(parent, ClosedRange) and node.children[0].symbol != "RANGE" and periods[0].endpoints:
        endpoints = [period.endpoints[not is_first] for period in periods]
        return [endpoints[0], *part.data.resolve(context)] if kind == "date" else endpoints
    if isinstance(parent, ClockRange) and kind == "time":
        moments = [period.start if is_first or period.open_end else period.end for period in periods]
        return [Period(moment, moment, "time") for moment in moments]
    if isinstance(parent, TimeOnDate) and kind == "date":
        return [get_enclosing_period(period.start, "day") for period in periods] + part.data.resolve(context)
    if any(child.symbol == "DURATION" for child in node.children):
        return part.data.resolve(context)
    if isinstance(part.data, Clock | ClockRange) and isinstance(parent, TimeOnDate | Clock | ClockRange):
        return [period._replace(kind="time") for period in periods]
    is_same = kind == SYMBOL_KINDS[node.symbol] and isinstance(parent, Calendar)
    return (
        periods
        if is_same or (part.symbol == "RANGE" and isinstance(parent, ClosedRange))
        else part.data.resolve(context)
    )


def _get_example_kind(text: str, start: int, end: int, languages: Sequence[str]) -> str | None:
    """Return the entity kind of `text[start:end]`, or None. Long digit strings count as identifiers."""
    matches = scan_entities(text, languages)
    if any(match[:3] == (start, end, "recurrence") for match in matches):
        return "recurrence"
    start, end = _strip_filler(text, start, end)
    slot_text = normalize_text(text[start:end])
    for match in matches:
        for first, stop, kind in ((match.start, match.end, match.kind), *match.parts):
            if (first, stop) == (start, end) or (
                kind == "date" and normalize_text(text[first:stop]) == f"the {slot_text}"
            ):
                return None if kind == "number" and _IDENTIFIER.fullmatch(slot_text) else kind
    for node in _parse_in_isolation(slot_text, languages):
        if node.symbol in TOP_LEVEL_KINDS:
            return None if _IDENTIFIER.fullmatch(slot_text) else TOP_LEVEL_KINDS[node.symbol]
    number = _find_single_number(slot_text, "number", languages)
    remainder = slot_text[number.end :] if number and number.first == 0 else ""
    # 4 people, 两个人
    is_count = re.fullmatch(r" (?:of )?[a-z]+", remainder) or (remainder[:1] in CLASSIFIERS and len(remainder) <= 3)
    return "number" if is_count else None
