"""Shared rules and expression builders for times of day, with or without a date."""

import re
from functools import lru_cache

from ..chart import Node, Rule
from ..temporal.dates import Calendar
from ..temporal.periods import Expression
from ..temporal.ranges import ClosedRange
from ..temporal.times import Clock, ClockRange, DayPart, TimeOnDate
from ..tokens import split_words
from .dates import ANY_DAY, WEEKDAYS, build_enclosing_week, get_date, is_week_shift, nest_period, replace_date
from .guards import is_integer_in, is_phrase_final, require_integer

DAWN = DayPart("dawn", 0)
MORNING = DayPart("morning", 0)
AFTERNOON = DayPart("afternoon", 12)
EVENING = DayPart("evening", 15)
NIGHT = DayPart("night", 17)
DAYTIME = DayPart("daytime", 7)
NOON = Clock((12,), 0, True)
MIDNIGHT = Clock((24,), 0, True)
AROUND_NOON = 10  # the first hour of the 12-hour window of "12 noon" and 中午一点
AROUND_MIDNIGHT = 20

_COLON_TIME = re.compile(r"(\d\d?):([0-5]\d)(?::([0-5]\d)(?:\.\d+)?)?")
_COMPACT_TIME = re.compile(r"([01]?\d|2[0-3])\.?([0-5]\d)")
_RANGE_CONNECTORS = split_words("- ~ to through thru till until 到 至")
_WEEKDAY_STEMS = split_words("mon tue wed thu fri sat sun")


@lru_cache(maxsize=256)
def build_clock(hour: int, minute: int = 0, second: int = 0) -> Clock | None:
    """Return a time without a meridiem, or None if a field is out of range.

    Args:
        hour: From 0 to 24. An hour from 1 to 12 has a candidate in each half of the day.
        minute: From 0 to 59.
        second: From 0 to 59.
    """
    if not 0 <= hour <= 24 or not 0 <= minute < 60 or not 0 <= second < 60:
        return None
    return Clock((hour, hour + 12) if 1 <= hour <= 12 else (hour,), minute * 60 + second)


def add_minutes(time: Clock, minutes: float) -> Clock | None:
    """Return a full hour plus `minutes`.

    Args:
        time: A full hour; otherwise the result is None.
        minutes: The offset, negative for a time before the hour. Its magnitude must be below 60.
    """
    return time._replace(seconds=int(minutes * 60)) if not time.seconds and abs(minutes) < 60 else None


def combine_date_and_time(node: Node) -> TimeOnDate | None:
    """Return a time on a date.

    Args:
        node: A node with two children in either order: a date or DAYPART, and a time, range of times or PART.
    """
    date, time = (node[0], node[1]) if isinstance(node[0], Calendar | TimeOnDate) else (node[1], node[0])
    if node.previous_word in _RANGE_CONNECTORS and node[0] in WEEKDAYS and _is_weekday_range_end(node):
        return None
    if isinstance(date, Calendar):
        return TimeOnDate(date, time)
    if isinstance(date.time, DayPart) and not isinstance(time, DayPart):
        return TimeOnDate(date.date, time.restrict_to_window(date.time.first_hour))
    return None


def _is_weekday_range_end(node: Node) -> bool:
    """Return whether `node` starts with the last day of a weekday range, as in "Monday to Friday 9am"."""
    return node.get_word(-2)[:3] in _WEEKDAY_STEMS or node.get_word(-3) in ("周", "期", "拜")


def apply_day_part(node: Node) -> Clock | ClockRange | None:
    """Disambiguate a time or a range of times by a part of the day.

    Args:
        node: A node whose children are the time and the `DayPart`, in either order.
    """
    time, part = (node[1], node[0]) if isinstance(node[0], DayPart) else (node[0], node[1])
    return None if isinstance(time, DayPart) else time.restrict_to_window(part.first_hour)


def _parse_colon_time(node: Node) -> Clock | None:
    match = _COLON_TIME.fullmatch(node[0])
    time = build_clock(int(match[1]), int(match[2]), int(match[3] or 0)) if match else None
    return time._replace(hours=time.hours[:1]) if time and node[0][0] == "0" else time


def _parse_bare_time(node: Node) -> Clock | None:
    """Parse `node`, a number such as `7` or `7.30`, as a time."""
    if is_integer_in(node.children[0], 0, 24) and node.sentence.words[node.stop - 1] != "dozen":
        return build_clock(node[0])
    return _parse_compact_time(node) if isinstance(node[0], float) else None


def _parse_compact_time(node: Node) -> Clock | None:
    """Parse `node`, a number such as `730` or `0730`, as a time."""
    word = node.sentence.words[node.first]
    match = _COMPACT_TIME.fullmatch(word) if node.stop - node.first == 1 else None
    time = build_clock(int(match[1]), int(match[2])) if match else None
    return time._replace(hours=time.hours[:1]) if time and word[0] == "0" else time


def nest_date(node: Node) -> Expression | None:
    """Nest the date of a time or range in a period that is separated from it, as in "Friday at 3pm next week".

    Args:
        node: A node whose children are the time or range, and the period or "in two weeks", in either order.
    """
    inner, outer = (node[1], node[0]) if isinstance(node[0], Calendar) else (node[0], node[1])
    if not isinstance(inner, TimeOnDate | ClosedRange) or (outer.unit == "day" and not is_week_shift(outer)):
        return None
    date = get_date(inner)
    nested = date and nest_period(date, build_enclosing_week(outer) if outer.unit == "day" else outer)
    return replace_date(inner, nested) if nested else None


RULES = [
    # HOUR, HHMM and LOOSEHOURS are entities only within a longer match or in a slot.
    Rule("HOUR", "!<$|€|£|¥ NUM", _parse_bare_time),
    Rule("HHMM", "!<$|€|£|¥ NUM", _parse_compact_time, require_integer(25, 2359)),
    Rule("TIME", "FIGURES", _parse_colon_time),
    Rule("DATETIME", "NOW"),
    Rule("DATETIME", f"{ANY_DAY}|DAYPART ,|，|的|t|@? TIME", combine_date_and_time),
    Rule("RANGE", f"{ANY_DAY}|DAYPART ,|，|的? HOURS", combine_date_and_time),
    Rule("RANGE", "DATE|WEEKDAY|DAYPART ,? LOOSEHOURS", combine_date_and_time, is_phrase_final),
    Rule("DAYPART", f"{ANY_DAY} 的? PART", combine_date_and_time),
    Rule("TIME", "PART 的|,? TIME", apply_day_part),
    Rule("HOURS", "PART 的? HOURS", apply_day_part),
    # A week, month or year that follows the time belongs to the date: "Friday at 3pm next week".
    *(Rule(symbol, f"{symbol} of|in|,? SPAN|PRESENT|DATE", nest_date) for symbol in ("DATETIME", "DAYPART", "RANGE")),
    *(Rule(symbol, f"SPAN ,|，|at|on|的? {symbol}", nest_date) for symbol in ("DATETIME", "DAYPART", "RANGE")),
]
