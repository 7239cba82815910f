"""Semantic actions and shared rules for recurrences.

A language's rules create a RECURRENCE from a word such as "every" or 每. Further rules extend it by one day, time or
end at a time, on either side.
"""

from ..chart import CONNECTOR, KEYWORD, Node, Rule
from ..numerals import is_numeral
from ..temporal.dates import Calendar
from ..temporal.periods import UNITS, Duration
from ..temporal.recurrences import FREQUENCY_UNITS, Recurrence
from ..temporal.selectors import DayOfWeek, NthUnit, NthWeekday
from ..temporal.times import Clock, ClockRange, DayPart
from .dates import WEEKDAYS, WEEKEND
from .guards import is_phrase_final

_MAX_TIMES = 8
DAILY = Recurrence("DAILY")
WEEKLY = Recurrence("WEEKLY")
MONTHLY = Recurrence("MONTHLY")
WORKDAYS = Recurrence("WEEKLY", weekdays=tuple((0, weekday) for weekday in range(5)))
WEEKENDS = Recurrence("WEEKLY", weekdays=((0, 5), (0, 6)))


def build_recurrence(duration: Duration | None, multiple: int = 1) -> Recurrence | None:
    """Return the recurrence with the period `duration * multiple`, in the largest unit that divides it.

    Args:
        duration: The period. The result is None if it is None, zero, or not a multiple of one unit.
        multiple: A positive factor.
    """
    for frequency, unit in FREQUENCY_UNITS.items():
        count = int(sum(duration) // sum(UNITS[unit])) if duration else 0
        if count and UNITS[unit].scale_duration(count) == duration:
            return Recurrence(frequency, count * multiple)
    return None


def build_recurring_date(date: Calendar, interval: int = 1) -> Recurrence | None:
    """Return the recurrence of `date` in its own cycle, or None if no rule can express it, as for Easter.

    Args:
        date: An underspecified date or month, such as Monday, the 15th or 5 March.
        interval: The number of cycles between repetitions.
    """
    frequency = {"week": "WEEKLY", "month": "MONTHLY", "year": "YEARLY"}.get(date.cycle)
    return add_recurring_date(Recurrence(frequency, interval), date) if frequency else None


def add_recurring_date(recurrence: Recurrence, date: Calendar) -> Recurrence | None:
    """Return `recurrence` with an additional day or month, or None if `date` does not fit its frequency.

    Args:
        recurrence: The schedule so far.
        date: An underspecified weekday, day of the month, nth weekday, month, or day of the year.
    """
    frequency = recurrence.frequency
    result = recurrence
    for selector in date.selectors:
        match selector:
            case DayOfWeek(weekday) if frequency != "YEARLY" and frequency != "MONTHLY":
                result = result._replace(weekdays=(*result.weekdays, (0, weekday)))
            case NthUnit("month", month) if date.cycle == "year":
                result = result._replace(months=(*result.months, month))
            case NthUnit("day", day) if (frequency == "MONTHLY" or result.months) and not result.weekdays and day < 32:
                result = result._replace(month_days=(*result.month_days, day))
            case NthWeekday(weekday, index) if (
                (frequency == "MONTHLY" or result.months) and not result.month_days and index < 6
            ):
                result = result._replace(weekdays=(*result.weekdays, (index, weekday)))
            case _:
                return None
    is_cross_product = (
        len(date.selectors) > 1 and len(set(result.months)) > 1 and len({*result.month_days, *result.weekdays}) > 1
    )
    has_duplicates = len(set(result.weekdays)) < len(result.weekdays)
    if (
        date.base is not None
        or has_duplicates
        or is_cross_product
        or (len(date.selectors) > 1 and frequency != "YEARLY")
    ):
        return None
    return (
        result._replace(frequency="WEEKLY")
        if result.weekdays and (frequency, result.interval) == ("DAILY", 1)
        else result
    )


def add_weekday_range(recurrence: Recurrence, last_weekday: int) -> Recurrence | None:
    """Return `recurrence` with the weekdays from its most recently added one through `last_weekday`.

    Args:
        recurrence: A schedule with at least one weekday; otherwise the result is None.
        last_weekday: The inclusive end; 0 is Monday.
    """
    if not recurrence.weekdays or recurrence.weekdays[-1][0]:
        return None
    first = recurrence.weekdays[-1][1]
    weekdays = [(0, (first + offset + 1) % 7) for offset in range((last_weekday - first) % 7)]
    return recurrence._replace(weekdays=tuple(dict.fromkeys((*recurrence.weekdays, *weekdays))))


def extend_recurrence(node: Node) -> Recurrence | None:
    """Combine a recurrence with a date, a time, a part of the day, or a set of weekdays.

    Args:
        node: A node with two children, in either order.
    """
    recurrence, part = (node[0], node[1]) if node.children[0].symbol == "RECURRENCE" else (node[1], node[0])
    if isinstance(part, Calendar):
        return add_recurring_date(recurrence, part)
    if isinstance(part, Recurrence):
        is_compatible = (
            part.weekdays and part.frequency == "WEEKLY" and recurrence.frequency not in ("YEARLY", "MONTHLY")
        )
        if not is_compatible or part.times or part.interval > 1 or set(part.weekdays) & set(recurrence.weekdays):
            return None
        frequency = "WEEKLY" if (recurrence.frequency, recurrence.interval) == ("DAILY", 1) else recurrence.frequency
        return recurrence._replace(frequency=frequency, weekdays=recurrence.weekdays + part.weekdays)
    if UNITS[FREQUENCY_UNITS[recurrence.frequency]].seconds:
        return None
    if isinstance(part, DayPart):
        return None if recurrence.day_part else recurrence._replace(day_part=part)
    times = (*recurrence.times, part) if node.children[0].symbol == "RECURRENCE" else (part, *recurrence.times)
    return recurrence._replace(times=times) if len(times) <= _MAX_TIMES else None


def exclude_weekdays(node: Node) -> Recurrence | None:
    """Remove weekdays from a recurrence, as in "every day except Sunday".

    Args:
        node: A node whose children are the recurrence and a weekday, the weekend or a weekly recurrence.
    """
    recurrence, days = (node[0], node[1]) if isinstance(node[0], Recurrence) else (node[1], node[0])
    excluded = days if isinstance(days, Recurrence) else WEEKENDS if days == WEEKEND else build_recurring_date(days)
    is_daily = (recurrence.frequency, recurrence.interval) == ("DAILY", 1)
    weekdays = WORKDAYS.weekdays + WEEKENDS.weekdays if is_daily else recurrence.weekdays
    remaining = tuple(weekday for weekday in weekdays if excluded and weekday not in excluded.weekdays)
    return recurrence._replace(frequency="WEEKLY", weekdays=remaining) if 0 < len(remaining) < len(weekdays) else None


def set_recurrence_end(node: Node) -> Recurrence | None:
    """Limit a recurrence.

    Args:
        node: A node whose children are the recurrence, then a count, a duration or the last day.
    """
    recurrence = node[0]
    end = node[1]
    if isinstance(end, Duration):  # "every day for 20 minutes" states the length of each occurrence
        cycle = UNITS[FREQUENCY_UNITS[recurrence.frequency]].scale_duration(recurrence.interval)
        if end <= cycle:
            return None
    return recurrence._replace(end=end) if recurrence.end is None else None


def lacks_times(node: Node) -> bool:
    """Return whether the RECURRENCE child has no time of day yet.

    Args:
        node: A node with a RECURRENCE child.
    """
    return not next(child for child in node.children if child.symbol == "RECURRENCE").data.times


def _ends_with_time(node: Node) -> bool:
    children = node.children[0].children
    return bool(children) and isinstance(children[-1].data, Clock)


def _has_following_time(node: Node) -> bool:
    """Return whether the weekday at the end of `node` has a time of its own: "every Monday at 9 and Friday at 10"."""
    return node.next_word in ("at", "@") or any(map(is_numeral, node.get_window(0, 3)[node.stop - node.first :]))


def split_sequences(nodes: list[Node]) -> list[Node]:
    """Return `nodes` with each SEQUENCE replaced by its recurrence and its range of times.

    Args:
        nodes: Non-overlapping nodes in text order.
    """
    result = []
    for node in nodes:
        if node.symbol != "SEQUENCE":
            result.append(node)
            continue
        recurrence, hours = node.children
        day_part = recurrence.data.day_part
        hours.symbol = "HOURS"
        if day_part and isinstance(hours.data, ClockRange):
            hours.data = hours.data.restrict_to_window(day_part.first_hour)
        result += node.children
    return result


RULES = [
    Rule("AND", ",|，|、|&|+|/|and|,_and|和|跟|与|及|以及|还有 at|on?", CONNECTOR),
    Rule("RECURRENCE", "RECURRENCE ,|，|的|@? TIME", extend_recurrence, lacks_times),
    Rule("RECURRENCE", "RECURRENCE AND TIME", extend_recurrence, _ends_with_time),
    Rule(
        "RECURRENCE",
        "RECURRENCE AND HOUR",
        extend_recurrence,
        lambda node: _ends_with_time(node) and is_phrase_final(node),
    ),
    Rule("RECURRENCE", "RECURRENCE 的? PART", extend_recurrence),
    Rule(
        "RECURRENCE",
        "RECURRENCE AND? WEEKDAY",
        extend_recurrence,
        lambda node: lacks_times(node) or not _has_following_time(node),
    ),
    Rule("RECURRENCE", "RECURRENCE TO WEEKDAY", lambda node: add_weekday_range(node[0], WEEKDAYS.index(node[1]))),
    Rule(
        "RECURRENCE",
        "RECURRENCE AND RECURRENCE",
        extend_recurrence,
        lambda node: node[0].weekdays and node[0].interval == 1 and lacks_times(node),
    ),
    # A rule cannot hold a range of times, so the two remain separate entities.
    Rule(
        "SEQUENCE",
        "RECURRENCE ,|，|的? HOURS|LOOSEHOURS",
        KEYWORD,
        lambda node: lacks_times(node) and (node.children[1].symbol == "HOURS" or is_phrase_final(node)),
    ),
]
