"""Expressions that resolve to ranges of days or instants."""

from collections.abc import Iterator
from datetime import timedelta
from typing import NamedTuple

from ..chart import SemanticValue
from ..context import Context
from .dates import RelativePeriod, Shift
from .periods import Duration, Expression, Period, add_duration, get_enclosing_period
from .times import Clock, ClockRange, DayPart, TimeOnDate, Zone

# For each relation: the unbounded end, then the edge of the period that is the bound. A second edge yields an
# alternative candidate for dates.
RELATIONS = {
    "before": ("from", "start"),
    "ahead_of": ("from", "start", "end"),
    "until": ("from", "end", "start"),
    "through": ("from", "end"),
    "after": ("to", "end", "start"),
    "since": ("to", "start"),
    "from": ("to", "start"),
}


_MIN_WAIT = timedelta(31)  # a range without a month, such as "the 10th to the 23rd", starts sooner than this


class DurationRange(NamedTuple):
    """A range of length `duration` that starts (`direction` 1) or ends (-1) at the start of `base`."""

    base: Expression
    duration: Duration
    direction: int

    def resolve(self, context: Context) -> list[Period]:
        periods = []
        for period in self.base.resolve(context):
            start, end = sorted((period.start, add_duration(period.start, self.duration, self.direction)))
            periods.append(Period(start, end, period.kind))
        return periods


class RollingWindow(NamedTuple):
    """The next (`direction` 1) or last (-1) `duration`: excluding today, including it, or in whole calendar units."""

    duration: Duration
    direction: int

    def resolve(self, context: Context) -> list[Period]:
        months, days, _ = self.duration
        is_future = self.direction > 0
        bases = [RelativePeriod("day", is_future), RelativePeriod("day", not is_future)]
        if not (months and days) and days % 7 == 0:
            bases.append(RelativePeriod("week" if days else "month" if months % 12 else "year", is_future))
        return [
            period for base in bases for period in DurationRange(base, self.duration, self.direction).resolve(context)
        ]


class Remainder(NamedTuple):
    """The future (`direction` 1) or elapsed (-1) part of `base`."""

    base: Expression
    direction: int

    def resolve(self, context: Context) -> list[Period]:
        period = self.base.resolve(context)[0]
        is_multi_day = (period.end - period.start).days > 1
        now = get_enclosing_period(context.now, "day").start if is_multi_day else context.now
        start = max(now, period.start) if self.direction > 0 else period.start
        end = period.end if self.direction > 0 else min(now, period.end)
        return [Period(start, end, "date" if is_multi_day else "datetime")] if start < end else []


class OpenRange(NamedTuple):
    """The half-line on one side of `base`. `relation` is a key of `RELATIONS`."""

    base: Expression
    relation: str

    def resolve(self, context: Context) -> list[Period]:
        periods = self.base.resolve(context)
        if self.relation == "since":
            periods.sort(key=lambda period: period.start > context.now)
        open_end, *edges = RELATIONS[self.relation]
        return [
            Period(getattr(period, edge), getattr(period, edge), period.kind, open_end)
            for edge in edges
            for period in periods
            if edge == edges[0] or period.kind == "date"
        ]


class ClosedRange(NamedTuple):
    """The range from `first` through `last`. Unless `is_inclusive`, an alternative excludes `last`."""

    first: Expression
    last: Expression
    is_inclusive: bool = False
    is_anchored_at_end: bool = False  # `first` inherits its month or year from `last`

    def resolve(self, context: Context) -> list[Period]:
        ranges = []
        for first, last in self._iter_endpoint_pairs(context):
            kind = "date" if first.kind == last.kind == "date" else "datetime"
            ranges.append(Period(first.start, last.end, kind, "", (first, last)))
        # A range in progress ranks first if it started recently and would otherwise move to the next year.
        if len(ranges) > 1 and ranges[0].start > context.anchor + _MIN_WAIT:
            earliest_start = context.anchor - (ranges[0].start - context.anchor)
            ranges.sort(key=lambda period: not earliest_start < period.start <= context.anchor < period.end)
        if self.is_inclusive:
            return ranges
        return ranges + [
            period._replace(end=period.endpoints[1].start)
            for period in ranges[:2]
            if period.start < period.endpoints[1].start
        ]

    def _iter_endpoint_pairs(self, context: Context) -> Iterator[tuple[Period, Period]]:
        if self.is_anchored_at_end:
            for last in self.last.resolve(context):
                firsts = self.first.resolve(context.with_anchor(last.start))
                if earlier := [first for first in firsts if first.start <= last.start]:
                    yield max(earlier), last
            return
        for first in self.first.resolve(context):
            lasts = self.last.resolve(context.with_anchor(first.start))
            later = [last for last in lasts if last.end > first.start]
            yield from ((first, last) for last in later if last.start.date() == later[0].start.date())


class RangeStart(NamedTuple):
    """The first endpoint of `date_range`. The first member of a list resolves like the start of a range to the last."""

    date_range: ClosedRange

    def resolve(self, context: Context) -> list[Period]:
        return [period.endpoints[0] for period in self.date_range.resolve(context)]


def assign_zone(expression: object, zone: Zone) -> Expression | None:
    """Return `expression` with `zone` on each of its times, or None if it has no time of day without a zone.

    Args:
        expression: The semantic value of a node.
        zone: The zone that the text states.
    """
    if isinstance(expression, Clock | DayPart):
        return expression._replace(zone=zone) if expression.zone is None else None
    if isinstance(expression, ClockRange | ClosedRange | TimeOnDate | OpenRange | DurationRange | Shift):
        fields = {name: assign_zone(value, zone) for name, value in expression._asdict().items()}
        changes: dict[str, SemanticValue] = {name: value for name, value in fields.items() if value}
        return expression._replace(**changes) if changes else None
    return None


def get_zone(expression: object) -> Zone:
    """Return the zone of a time, of a range of times, or of either on a date.

    Args:
        expression: The semantic value of a node.
    """
    return getattr(expression.time if isinstance(expression, TimeOnDate) else expression, "zone", None)
