"""Expressions that resolve to times of day, with or without a date and a time zone."""

from datetime import datetime, timedelta, timezone, tzinfo
from typing import NamedTuple
from zoneinfo import ZoneInfo

from ..context import Context, Conventions
from .dates import Calendar
from .periods import DAY_SECONDS, HOUR_SECONDS, Period

# The zone that the text states: a UTC offset in seconds, an IANA key, several space-separated keys for an ambiguous
# name, or None.
Zone = int | str | None
Offsets = tuple[int, int]  # the start and end of a time or range, in seconds after midnight


class Clock(NamedTuple):
    """A time of day: its candidate `hours`, and a signed offset in `seconds`. Hour 24 is on the next day."""

    hours: tuple[int, ...]
    seconds: int = 0
    has_meridiem: bool = False  # the text states the half of the day
    zone: Zone = None

    def restrict_to_window(self, first_hour: int) -> "Clock":
        """Return the candidate within a 12-hour window.

        Args:
            first_hour: The start of the window.
        """
        hour = self.hours[0]
        if not self.has_meridiem and hour <= 12:
            hour = first_hour + (hour - first_hour) % 12
        elif hour + 24 < first_hour + 12:
            hour += 24
        return Clock((hour,), self.seconds, True, self.zone)

    def get_offsets(self, conventions: Conventions) -> list[Offsets]:
        return [(hour * HOUR_SECONDS + self.seconds,) * 2 for hour in self.hours]

    def resolve(self, context: Context) -> list[Period]:
        return _get_next_occurrences(self, context)


class ClockRange(NamedTuple):
    """The range from `first` to the next occurrence of `last`. Either endpoint may be None."""

    first: Clock | None
    last: Clock | None

    @property
    def open_end(self) -> str:
        return "from" if self.first is None else "to" if self.last is None else ""

    @property
    def zone(self) -> Zone:
        return next((clock.zone for clock in self if clock and clock.zone is not None), None)

    def restrict_to_window(self, first_hour: int) -> "ClockRange":
        if self.first:
            return ClockRange(self.first.restrict_to_window(first_hour), self.last)
        return ClockRange(None, self.last and self.last.restrict_to_window(first_hour))

    def get_offsets(self, conventions: Conventions) -> list[Offsets]:
        starts, ends = (clock.get_offsets(conventions) if clock else [] for clock in self)
        if not starts or not ends:
            return starts or ends
        ranges = [(start, start + min((end - start - 1) % DAY_SECONDS + 1 for end, _ in ends)) for start, _ in starts]
        return [min(ranges, key=lambda pair: pair[1] - pair[0])] if len(ends) == 1 else ranges

    def resolve(self, context: Context) -> list[Period]:
        return _get_next_occurrences(self, context)


class DayPart(NamedTuple):
    """A part of the day, or its first (`half` -1) or second (1) half. Its times are within 12 hours of `first_hour`."""

    name: str
    first_hour: int
    half: int = 0
    zone: Zone = None

    def get_offsets(self, conventions: Conventions) -> list[Offsets]:
        start, end = (hour * HOUR_SECONDS for hour in conventions.get_day_part_hours(self.name))
        middle = (start + end) // 2
        return [(middle if self.half > 0 else start, middle if self.half < 0 else end)]

    def resolve(self, context: Context) -> list[Period]:
        return _get_next_occurrences(self, context)


TimeOfDay = Clock | ClockRange | DayPart


class TimeOnDate(NamedTuple):
    """A time, a range of times or a part of the day, on `date`."""

    date: Calendar
    time: TimeOfDay

    def resolve(self, context: Context) -> list[Period]:
        offsets = rank_offsets(self.time, context)
        days = self.date.resolve(context)
        periods = [_build_period(day.start, self.time, pair, "datetime") for day in days for pair in offsets]
        for index, day in enumerate(days if self.date.cycle == "week" else days[:1]):
            if day.start <= context.anchor < day.end:  # today's candidates in the direction of the tense rank first
                today = periods[index * len(offsets) : (index + 1) * len(offsets)]
                if context.is_past:
                    return [period for period in today if period.start <= context.anchor and not index] + periods
                if index and context.hour_cue:
                    today = today[:1]
                return [period for period in today if period.end >= context.anchor] + periods
        return periods


def rank_offsets(time: TimeOfDay, context: Context) -> list[Offsets]:
    """Return the candidates of `time` on an explicit date: first those in the cued hours, then those in waking hours.

    Args:
        time: A time, a range of times or a part of the day.
        context: Provides `hour_cue` and the conventions.
    """
    cue = context.hour_cue
    waking_offset = context.conventions.waking_hour * HOUR_SECONDS
    offsets = time.get_offsets(context.conventions)
    return sorted(offsets, key=lambda pair: (not (cue and cue.includes_offset(pair[0])), pair[0] < waking_offset))


def resolve_zone(zone: Zone, moment: datetime) -> tzinfo | None:
    """Return the `tzinfo` of a stated zone.

    Args:
        zone: The stated zone. None selects the zone of `moment`.
        moment: An aware datetime. An ambiguous name selects the candidate that has its UTC offset.

    Raises:
        LookupError: If `zone` is ambiguous and no candidate has the UTC offset of `moment`.
    """
    if not isinstance(zone, str):
        return moment.tzinfo if zone is None else timezone(timedelta(0, zone))
    candidates = [ZoneInfo(key) for key in zone.split()]
    for candidate in candidates:
        if len(candidates) == 1 or moment.astimezone(candidate).utcoffset() == moment.utcoffset():
            return candidate
    raise LookupError(f"Expected a zone with the UTC offset {moment.utcoffset()}, got the candidates {zone!r}.")


def _build_period(day: datetime, time: TimeOfDay, offsets: Offsets, kind: str) -> Period:
    """Return `offsets` on `day`, converted from the zone of `time` to the zone of `day`."""
    start = day + timedelta(0, offsets[0])
    end = day + timedelta(0, offsets[1])
    if time.zone is not None:
        last_zone = time.last.zone if isinstance(time, ClockRange) and time.last else None
        start = start.replace(tzinfo=resolve_zone(time.zone, day)).astimezone(day.tzinfo)
        end = end.replace(tzinfo=resolve_zone(time.zone if last_zone is None else last_zone, day)).astimezone(
            day.tzinfo
        )
    return Period(start, end, kind, time.open_end if isinstance(time, ClockRange) else "")


def _get_next_occurrences(time: TimeOfDay, context: Context) -> list[Period]:
    """Return the next occurrence of each candidate of `time`, or the previous one in a past clause.

    Candidates in the cued hours rank first, ranges across midnight last, and the others by distance from the anchor.
    """
    anchor = context.anchor
    cue = None if context.hour_cue and context.hour_cue.requires_date else context.hour_cue
    stated_date = anchor if time.zone is None else anchor.astimezone(resolve_zone(time.zone, anchor))
    today = datetime(stated_date.year, stated_date.month, stated_date.day, tzinfo=anchor.tzinfo)
    ranked = []
    for start, end in time.get_offsets(context.conventions):
        offsets = (start % DAY_SECONDS, start % DAY_SECONDS + end - start)
        period = _build_period(today, time, offsets, "time")
        if period.start > anchor if context.is_past else period.end < anchor:
            period = _build_period(today + timedelta(-1 if context.is_past else 1), time, offsets, "time")
        distance = anchor - period.start if context.is_past else period.start - anchor
        ranked.append((not (cue and cue.includes_offset(start)), offsets[1] >= DAY_SECONDS, distance, period))
    return [entry[-1] for entry in sorted(ranked)]
