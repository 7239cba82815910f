"""Shared rules and expression builders for dates and longer calendar periods."""

import re
from functools import partial

from ..chart import Guard, Node, Rule
from ..temporal.dates import AmbiguousDate, Calendar, DateWithWeekday, NumberedYear, RelativePeriod, Shift
from ..temporal.periods import UNITS, Duration, Expression
from ..temporal.ranges import ClosedRange
from ..temporal.selectors import (
    AdjacentWeekday,
    DayOffset,
    DayOfWeek,
    EasterSunday,
    EdgeUnits,
    EnclosingUnit,
    LunarFestival,
    NthUnit,
    NthWeekday,
    PeriodFraction,
)
from ..temporal.times import TimeOnDate
from ..tokens import is_han
from .guards import accept_any_node, is_integer_in, is_phrase_final, is_unspaced, require_integer

_NUMERIC_DATE = re.compile(r"(\d{1,4})([./-])(\d\d?)\2(\d{1,4})")
ANY_DAY = "DATE|LOOSEDATE|WEEKDAY"


def build_relative_period(unit: str, offset: int) -> Calendar:
    """Return a period such as today, next week or the year before last.

    Args:
        unit: A key of `UNITS`.
        offset: The distance from the current period, in `unit`.
    """
    return Calendar(unit, base=RelativePeriod(unit, offset))


def build_year(year: int, unit: str = "year") -> Calendar:
    """Return a numbered year, decade or century.

    Args:
        year: A year within the period, with two or four digits.
        unit: "year", "decade" or "century".
    """
    return Calendar(unit, base=NumberedYear(year, unit))


def build_nth_unit(unit: str, index: int, cycle: str) -> Calendar:
    """Return the `index`-th `unit` of every `cycle`.

    Args:
        unit: A key of `UNITS`.
        index: The one-based index, counted from the end if negative.
        cycle: A key of `UNITS`, or "any" for the period that the expression is later nested in.
    """
    return Calendar(unit, (NthUnit(unit, index),), cycle, None, index * (unit == "day" and cycle == "month"))


def build_period_fraction(start: float, stop: float, cycle: str = "any") -> Calendar:
    """Return the early, middle or late part of every `cycle`.

    Args:
        start: The start of the part, as a fraction of the cycle.
        stop: The end of the part, as a fraction of the cycle.
        cycle: As in `build_nth_unit`.
    """
    return Calendar("days", (PeriodFraction(start, stop),), cycle)


def build_edge_units(node: Node) -> Calendar | None:
    """Return the first or last n days, weeks or months of a period.

    Args:
        node: A node whose children are the count and the unit.
    """
    count = -node[0] if node.children[0].previous_word in ("last", "final", "后") else node[0]
    return None if UNITS[node[1]].seconds else Calendar("days", (EdgeUnits(node[1], count),), "any")


def build_annual_date(month: int, day: int, weekday: int | None = None) -> Calendar:
    """Return a date that recurs every year.

    Args:
        month: The month, from 1 to 12.
        day: The day of the month, or the index of the occurrence of `weekday`.
        weekday: The day of the week (0 is Monday), for dates such as the fourth Thursday of November.
    """
    selector = NthUnit("day", day) if weekday is None else NthWeekday(weekday, day)
    return Calendar("day", (NthUnit("month", month), selector), "year", None, day if weekday is None else 0)


def build_lunar_date(name: str, offset: int = 0) -> Calendar:
    """Return a date relative to a lunar festival.

    Args:
        name: A key of `FESTIVALS`.
        offset: The number of days after the festival.
    """
    return Calendar("day", (LunarFestival(name), DayOffset(offset)), "year")


TODAY = build_relative_period("day", 0)
MONTHS = [build_nth_unit("month", month, "year") for month in range(1, 13)]
WEEKDAYS = [Calendar("day", (DayOfWeek(day),), "week") for day in range(7)]
WEEKEND = Calendar("weekend", (DayOffset(5, 2),), "week")
EASTER = Calendar("day", (EasterSunday(),), "year")
FIRST_DAY = build_nth_unit("day", 1, "any")
LAST_DAY = build_nth_unit("day", -1, "any")
DAYS = {day: build_nth_unit("day", day, "month") for day in range(1, 32)}


def nest_period(inner: Calendar, outer: Calendar) -> Calendar | None:
    """Return `inner` restricted to `outer`, or None if their units are incompatible.

    Args:
        inner: The shorter period, such as a day.
        outer: The enclosing period, such as a month.
    """
    if inner.cycle == "any" and outer.unit in UNITS:
        return inner.restrict_to_period(outer) if UNITS.get(inner.unit, UNITS["day"]) < UNITS[outer.unit] else None
    if isinstance(inner.base, DateWithWeekday) and (date := nest_period(inner.base.date, outer)):
        return inner._replace(base=inner.base._replace(date=date))
    return inner.restrict_to_period(outer) if inner.cycle == outer.unit else None


def get_stated_week(date: Calendar) -> Calendar | None:
    """Return the week of a date such as "Friday next week", or None if `date` is not a weekday of a stated week.

    Args:
        date: An expression for a day.
    """
    is_weekday = date.selectors and isinstance(date.selectors[-1], DayOfWeek) and date.cycle != "week"
    return date._replace(unit="week", selectors=date.selectors[:-1]) if is_weekday else None


def get_date(expression: object) -> Calendar | None:
    """Return the date of a `Calendar`, of a `TimeOnDate`, or of the endpoint that anchors a `ClosedRange`.

    Args:
        expression: The semantic value of a node. For any other type, the result is None.
    """
    if isinstance(expression, ClosedRange):
        return None if expression.is_anchored_at_end else get_date(expression.first)
    date = expression.date if isinstance(expression, TimeOnDate) else expression
    return date if isinstance(date, Calendar) else None


def replace_date(expression: object, date: Calendar) -> Expression:
    """Return `expression` with the result of `get_date` replaced.

    Args:
        expression: A value for which `get_date` returns a date.
        date: The new date.
    """
    if isinstance(expression, ClosedRange):
        return expression._replace(first=replace_date(expression.first, date))
    return expression._replace(date=date) if isinstance(expression, TimeOnDate) else date


def build_nesting_rules(pattern: str, inner_index: int, guard: Guard = accept_any_node) -> list[Rule]:
    """Return a DATE rule and a SPAN rule that nest one child in the other.

    Args:
        pattern: A pattern with two children.
        inner_index: The index of the shorter period, 0 or 1.
        guard: An additional condition on the node.
    """

    def build_value(is_day: bool, node: Node) -> Calendar | None:
        is_applicable = (node[inner_index].unit == "day") == is_day and guard(node)
        return nest_period(node[inner_index], node[1 - inner_index]) if is_applicable else None

    return [Rule("DATE", pattern, partial(build_value, True)), Rule("SPAN", pattern, partial(build_value, False))]


def build_nth_weekday(weekday: Calendar, index: int) -> Calendar:
    """Return the `index`-th `weekday` of the period that the expression is later nested in.

    Args:
        weekday: An element of `WEEKDAYS`.
        index: The one-based index, counted from the end if negative.
    """
    return Calendar("day", (NthWeekday(WEEKDAYS.index(weekday), index),), "any")


def attach_weekday(date: Calendar, weekday: Calendar) -> Calendar | None:
    """Combine a date with its weekday, which ranks the candidates of an ambiguous date.

    Args:
        date: A date that states its day of the month; otherwise the result is None.
        weekday: An element of `WEEKDAYS`, or a more specific date.
    """
    if not date.day:
        return None
    if weekday not in WEEKDAYS:
        return date._replace(day=0)
    return Calendar("day", base=DateWithWeekday(date, WEEKDAYS.index(weekday)))


def shift_date(date: Calendar, duration: Duration, direction: int) -> Calendar | None:
    """Return `date` shifted by `duration`, or None if `duration` is not a whole number of days.

    Args:
        date: The origin.
        duration: The distance.
        direction: 1 for later, -1 for earlier.
    """
    return None if duration.seconds else Calendar("day", base=Shift(date, duration, direction))


def build_adjacent_weekday(weekday: Calendar, count: int, date: Calendar) -> Calendar:
    """Return the `count`-th `weekday` after `date`.

    Args:
        weekday: An element of `WEEKDAYS`.
        count: The number of occurrences; negative to count backward.
        date: The origin, which is excluded.
    """
    return Calendar("day", (AdjacentWeekday(WEEKDAYS.index(weekday), count),), base=date)


def shift_to_period(moment: Expression, period: Calendar) -> Shift | None:
    """Return `moment` shifted by the offset of `period`, or None if `period` is not relative.

    Args:
        moment: `Now()` or `TODAY`.
        period: A period such as tomorrow or last year.
    """
    base = period.base
    return (
        Shift(moment, UNITS[base.unit], base.offset)
        if isinstance(base, RelativePeriod) and not period.selectors
        else None
    )


def build_same_day(node: Node) -> Calendar | None:
    """Return today's date in another period, as in "this day last year" and 去年的今天.

    Args:
        node: A node whose first child is the period.
    """
    shift = shift_to_period(TODAY, node[0])
    return shift and Calendar("day", base=shift)


def build_enclosing_week(date: Calendar) -> Calendar:
    """Return the week that contains `date`.

    Args:
        date: An expression for a day.
    """
    return date.add_selector("week", EnclosingUnit("week"))._replace(day=0)


def build_weekday_in_week(node: Node) -> Calendar | None:
    """Return a weekday in a week that is specified by a shift, as in "Friday in two weeks".

    Args:
        node: A node whose children are WEEKDAY and DATE, in either order.
    """
    weekday, date = (node[0], node[1]) if node[0] in WEEKDAYS else (node[1], node[0])
    return weekday.restrict_to_period(build_enclosing_week(date)) if is_week_shift(date) else None


def is_week_shift(date: Calendar) -> bool:
    """Return whether `date` is a whole number of weeks from another date, as "in two weeks" is.

    Args:
        date: An expression for a day.
    """
    return isinstance(date.base, Shift) and not date.base.duration.months and date.base.duration.days % 7 == 0


def _build_numeric_date(first: int, second: int, year: Calendar | None = None) -> Calendar:
    """Interpret `first` and `second` as month and day, in every valid order."""
    orders = [build_annual_date(month, day) for month, day in ((first, second), (second, first)) if month <= 12]
    dates = [date.restrict_to_period(year) if year else date for date in orders or [build_annual_date(first, second)]]
    return Calendar("day", base=AmbiguousDate(*dates), day=second) if len(dates) == 2 else dates[0]


def inherit_numeric_year(first: Calendar, last: Calendar) -> Calendar:
    """Return the ambiguous date `first` in the year of `last`, as in `10/1-11/2/2027`; other dates are unchanged.

    Args:
        first: The first endpoint of a range.
        last: The last endpoint.
    """
    year = (last.base.month_first if isinstance(last.base, AmbiguousDate) else last).base
    if not isinstance(first.base, AmbiguousDate) or first.base.month_first.base or not isinstance(year, NumberedYear):
        return first
    return first._replace(base=AmbiguousDate(*(date.restrict_to_period(build_year(year.year)) for date in first.base)))


def _parse_numeric_date(node: Node) -> Calendar | None:
    match = _NUMERIC_DATE.fullmatch(node[0])
    if not match or not int(match[1]) or not int(match[3]):
        return None
    first = int(match[1])
    second = int(match[3])
    third = int(match[4])
    if len(match[1]) == 4:
        return (
            build_annual_date(second, third).restrict_to_period(build_year(first)) if third and first >= 1000 else None
        )
    is_chinese = is_han(node.previous_word) or is_han(node.next_word)
    if (
        is_chinese
        and len(match[1]) == 2
        and len(match[4]) <= 2
        and match[2] != "."
        and second <= 12
        and 0 < third <= 31
    ):
        return build_annual_date(second, third).restrict_to_period(build_year(first))
    has_short_year = len(match[4]) == 2 and (match[2] != "." or len(match[0]) == 8)  # 3.11.12 is a version
    return _build_numeric_date(first, second, build_year(third)) if third >= 1000 or has_short_year else None


def _parse_month_and_day(node: Node) -> Calendar | None:
    first, _, second = node[0].partition("/")
    if not (first.isdigit() and second.isdigit()):
        return None
    low, high = sorted((int(first), int(second)))
    return _build_numeric_date(int(first), int(second)) if 1 <= low <= 12 and high <= 31 else None


def _parse_month_and_year(node: Node) -> Calendar | None:
    month, _, year = "/".join(sorted(node[0].split("/"), key=len)).partition("/")
    is_month = month.isdigit() and year.isdigit() and 1 <= int(month) <= 12 and 1900 <= int(year) < 2100
    return MONTHS[int(month) - 1].restrict_to_period(build_year(int(year))) if is_month else None


def _parse_iso_month(node: Node) -> Calendar | None:
    """Parse `node` as a year and a month, such as `2027-03`."""
    is_month = is_unspaced(node) and len(node.words[-1]) == 2 and 1900 <= node[0].base.year < 2100
    return MONTHS[node[1] - 1].restrict_to_period(node[0]) if is_month else None


def _is_year(node: Node) -> bool:
    return is_integer_in(node.children[0], 1000, 2999) and "," not in node.sentence.words[node.first]


def _parse_compact_date(node: Node) -> Calendar | None:
    """Parse `node` as a date in the ISO 8601 basic format, such as `20270305`."""
    match = re.fullmatch(r"((?:19|20)\d\d)(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])", "".join(node.words))
    return match and build_annual_date(int(match[2]), int(match[3])).restrict_to_period(build_year(int(match[1])))


RULES = [
    # DAYNUM, YEAR and LOOSEDATE are entities only within a longer match or in a slot.
    Rule("DAYNUM", "!<$|€|£|¥ NUM", lambda node: DAYS[node[0]], require_integer(1, 31)),
    Rule("YEAR", "!<$|€|£|¥ NUM", lambda node: build_year(node[0]), _is_year),
    Rule("LOOSEDATE", "FIGURES", _parse_month_and_day),
    Rule("DATE", "FIGURES", _parse_numeric_date),
    Rule("SPAN", "FIGURES", _parse_month_and_year),
    Rule("DATE", "WEEKDAY ,|，? DATE|LOOSEDATE", lambda node: attach_weekday(node[1], node[0])),
    Rule("DATE", "WEEKDAY ( DATE|LOOSEDATE )", lambda node: attach_weekday(node[1], node[0])),
    Rule("SPAN", "!<- YEAR - NUM !>-", _parse_iso_month, require_integer(1, 12, child_index=1)),
    Rule("DATE", "DATE|LOOSEDATE ,|，? WEEKDAY", lambda node: attach_weekday(node[0], node[1])),
    Rule("DATE", "DATE|LOOSEDATE ( WEEKDAY )", lambda node: attach_weekday(node[0], node[1])),
    Rule("COMPACTDATE", "NUM", _parse_compact_date, require_integer(19000101, 20991231)),
    Rule(
        "SPAN",
        "!<- NUM - YEAR !>-",
        lambda node: MONTHS[node[0] - 1].restrict_to_period(node[1]),
        lambda node: (
            is_integer_in(node.children[0], 1, 12)
            and len(node.words[0]) == 2
            and is_unspaced(node)
            and 2000 < node[1].base.year < 2100
            and is_phrase_final(node)
        ),
    ),
]
