"""Expressions that resolve to days or longer calendar units."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import islice
from typing import NamedTuple

from ..context import Context
from .periods import Duration, Expression, Period, add_duration, build_day_period, get_enclosing_period
from .selectors import Selector

_MAX_CYCLES = 15  # Friday the 13th can be 14 months away
_MAX_WEEKDAY_LOOKBACK = timedelta(21)


class Now(NamedTuple):
    """The reference time."""

    def resolve(self, context: Context) -> list[Period]:
        return [Period(context.now, context.now, "datetime")]


class RelativePeriod(NamedTuple):
    """The calendar `unit` that is `offset` units from the current one."""

    unit: str
    offset: int

    def resolve(self, context: Context) -> list[Period]:
        return [get_enclosing_period(context.now, self.unit, self.offset)]


class NumberedYear(NamedTuple):
    """The year, decade or century that contains `year`. A two-digit year is at most 20 years in the future."""

    year: int
    unit: str = "year"

    def resolve(self, context: Context) -> list[Period]:
        latest = context.now.year + (20 if self.unit == "year" else 0)
        year = self.year if self.year >= 100 else latest - (latest - self.year) % 100
        return [get_enclosing_period(datetime(year, 1, 1, tzinfo=context.now.tzinfo), self.unit)]


class Calendar(NamedTuple):
    """A day or longer `unit` that `selectors` select from `base`, or from every `cycle` if `base` is None.

    "5 March" selects the third month and its fifth day from every year; "5 March 2027" selects them from a base.
    """

    unit: str
    selectors: tuple[Selector, ...] = ()
    cycle: str = ""
    base: Expression | None = None
    day: int = 0  # the day of the month, if the text states it

    @property
    def stated_date(self) -> "Calendar":
        """The expression without its weekday, if it has one."""
        return self.base.date if isinstance(self.base, DateWithWeekday) else self

    def restrict_to_period(self, outer: "Calendar") -> "Calendar":
        """Return this expression restricted to `outer`.

        Args:
            outer: The enclosing period, such as the month of a day.
        """
        return Calendar(self.unit, outer.selectors + self.selectors, outer.cycle, outer.base, self.day)

    def add_selector(self, unit: str, selector: Selector) -> "Calendar":
        """Return a copy with `selector` appended.

        Args:
            unit: The unit of the result.
            selector: The selector to apply last.
        """
        return Calendar(unit, (*self.selectors, selector), self.cycle, self.base, self.day)

    def apply_selectors(self, period: Period, context: Context) -> Period | None:
        """Return the result of all selectors, or None if one of them selects nothing.

        Args:
            period: The input of the first selector.
            context: The reference time and conventions.
        """
        for selector in self.selectors:
            if not (part := selector(period, context)):
                return None
            period = part
        return period

    def iter_occurrences(self, context: Context, first_offset: int, direction: int) -> Iterator[Period]:
        """Yield the occurrence in each of up to `_MAX_CYCLES` consecutive cycles.

        Args:
            context: Its `anchor` determines the cycle with offset 0.
            first_offset: The offset of the first cycle.
            direction: 1 to iterate forward, -1 to iterate backward.
        """
        for offset in range(first_offset, direction * _MAX_CYCLES, direction):
            if period := self.apply_selectors(get_enclosing_period(context.anchor, self.cycle, offset), context):
                yield period

    def resolve(self, context: Context) -> list[Period]:
        if self.base is not None:
            return [part for period in self.base.resolve(context) if (part := self.apply_selectors(period, context))]
        # The candidates are the current, the next and the previous occurrence; the tense determines their order.
        previous = current = None
        for upcoming in self.iter_occurrences(context, 0, 1):
            if upcoming.start > context.anchor:
                break
            if upcoming.end <= context.anchor:
                previous = upcoming
            else:
                current = upcoming
        else:
            return [current] if current else []
        if context.is_past or not current:
            previous = previous or next(self.iter_occurrences(context, -1, -1), None)
        neighbors = [previous, upcoming] if context.is_past else [upcoming, None if current else previous]
        is_weekday = (self.unit, self.cycle) == ("day", "week")  # a weekday's name rarely means today
        return [
            period
            for period in ([neighbors[0], current, neighbors[1]] if is_weekday else [current, *neighbors])
            if period
        ]


class AdjacentOccurrence(NamedTuple):
    """This (0), next (1) or last (-1) Friday or March: the nearest occurrence, or the one in the adjacent cycle."""

    calendar: Calendar
    direction: int

    def resolve(self, context: Context) -> list[Period]:
        now = context.now
        calendar = self.calendar
        occurrences = calendar.iter_occurrences(context.with_anchor(now), 0, self.direction or 1)
        if self.direction < 0:
            nearest = next((period for period in occurrences if period.end <= now), None)
        else:
            nearest = next(
                (period for period in occurrences if (period.start if self.direction else period.end) > now), None
            )
        in_cycle = calendar.apply_selectors(get_enclosing_period(now, calendar.cycle, self.direction), context)
        candidates = (in_cycle, nearest) if self.direction > 0 and calendar.cycle == "week" else (nearest, in_cycle)
        return [period for period in candidates if period]


class DateWithWeekday(NamedTuple):
    """A `date` with its `weekday`. If the two contradict each other, the date takes precedence."""

    date: Calendar
    weekday: int

    def resolve(self, context: Context) -> list[Period]:
        periods = self.date.resolve(context)
        candidates = list(periods)
        if self.date.cycle and not (periods and self._has_weekday(periods[0])):  # the nearest consistent occurrences
            for direction in (-1, 1) if context.is_past else (1, -1):
                occurrences = self.date.iter_occurrences(context, min(direction, 0), direction)
                candidates += islice(filter(self._has_weekday, occurrences), 1)
        consistent = [period for period in candidates if self._has_weekday(period)]
        plausible = [period for period in consistent if self._is_plausible(period, periods[0], context)]
        return plausible + periods + consistent

    def _has_weekday(self, period: Period) -> bool:
        return period.start.weekday() == self.weekday

    def _is_plausible(self, period: Period, default: Period, context: Context) -> bool:
        """Return whether the weekday alone justifies `period` instead of the `default` candidate of the date."""
        if (period.end <= context.anchor) != context.is_past:  # against the tense
            return period == default or abs(context.anchor - period.start) <= _MAX_WEEKDAY_LOOKBACK < abs(
                context.anchor - default.start
            )
        is_idiom = (self.weekday, self.date.day, self.date.cycle) == (4, 13, "month")
        is_other_order = isinstance(self.date.base, AmbiguousDate) and period.start.day != default.start.day
        return is_idiom or is_other_order or abs(period.start - default.start) <= timedelta(31)


class AmbiguousDate(NamedTuple):
    """A numeric date that is valid in both month-first and day-first order."""

    month_first: Calendar
    day_first: Calendar

    def resolve(self, context: Context) -> list[Period]:
        month_first = self.month_first.resolve(context)
        day_first = self.day_first.resolve(context)
        return day_first + month_first[:1] if context.conventions.day_first else month_first + day_first[:1]


class Shift(NamedTuple):
    """The day or instant that is `duration` after (`direction` 1) or before (-1) `base`."""

    base: Expression
    duration: Duration
    direction: int

    def resolve(self, context: Context) -> list[Period]:
        shifted = []
        for period in self.base.resolve(context):
            start = add_duration(period.start, self.duration, self.direction)
            shifted.append(build_day_period(start) if period.kind == "date" else Period(start, start, period.kind))
        return shifted


class PreferredDate(NamedTuple):
    """The candidates of `preferred`, followed by those of `fallback`."""

    preferred: Expression
    fallback: Expression

    def resolve(self, context: Context) -> list[Period]:
        return self.preferred.resolve(context) + self.fallback.resolve(context)


class AnchoredDate(NamedTuple):
    """An underspecified `date` that inherits its week or month from `anchor`, as in "May 3 or the 4th"."""

    anchor: Expression
    date: Expression

    def resolve(self, context: Context) -> list[Period]:
        contexts = [context.with_anchor(period.start) for period in self.anchor.resolve(context)[:1]]
        return [period for anchored in contexts for period in self.date.resolve(anchored)[:1]] + self.date.resolve(
            context
        )
