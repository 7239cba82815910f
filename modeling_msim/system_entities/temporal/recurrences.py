"""Recurring schedules, and their serialization as RFC 5545 recurrence rules."""

import math
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from ..context import Context
from .dates import Calendar
from .periods import DAY_SECONDS, HOUR_SECONDS, UNITS, Duration, add_duration
from .times import Clock, DayPart, rank_offsets, resolve_zone

WEEKDAY_CODES = ("MO", "TU", "WE", "TH", "FR", "SA", "SU")
FREQUENCY_UNITS = {
    "YEARLY": "year",
    "MONTHLY": "month",
    "WEEKLY": "week",
    "DAILY": "day",
    "HOURLY": "hour",
    "MINUTELY": "minute",
    "SECONDLY": "second",
}
_MONTH_LENGTHS = (31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31)


class Recurrence(NamedTuple):
    """A repeating schedule. Fields that the text does not state are empty.

    Args:
        frequency: A key of `FREQUENCY_UNITS`.
        interval: The number of units between repetitions.
        end: A number of occurrences, a total duration, or the last day.
        months: The months, from 1 to 12.
        month_days: The days of the month; -1 is the last.
        weekdays: Pairs of an index within the month (0 for all, -1 for the last) and a weekday (0 is Monday).
        times: The times of day.
        day_part: The part of the day that disambiguates `times`.
    """

    frequency: str
    interval: int = 1
    end: int | Duration | Calendar | None = None
    months: tuple[int, ...] = ()
    month_days: tuple[int, ...] = ()
    weekdays: tuple[tuple[int, int], ...] = ()
    times: tuple[Clock, ...] = ()
    day_part: DayPart | None = None

    def rank_times(self, context: Context) -> list[list[int]]:
        """Return the candidates of each of `times`, in seconds after midnight and most probable first.

        Args:
            context: Provides `hour_cue` and the conventions.
        """
        candidates: list[list[int]] = []
        for time in self.times:
            if self.day_part and not time.has_meridiem:
                time = time.restrict_to_window(self.day_part.first_hour)
            offsets = [start for start, _ in rank_offsets(time, context)]
            candidates.append(sorted(offsets, key=lambda offset: bool(candidates) and offset <= candidates[-1][0]))
        return candidates

    def get_zone_shift(self, now: datetime) -> int:
        """Return the seconds to add to `times` to convert them from their stated zone to the zone of `now`.

        Args:
            now: The aware reference time.

        Raises:
            ValueError: If the difference between the zones varies during the year, which one rule cannot express.
        """
        zone = next((time.zone for time in self.times if time.zone is not None), None)
        if zone is None:
            return 0
        moments = [datetime(now.year, month, 1, tzinfo=now.tzinfo) for month in (1, 7)]
        shifts = {
            int(moment.replace(tzinfo=resolve_zone(zone, now)).timestamp() - moment.timestamp()) for moment in moments
        }
        if len(shifts) > 1:
            raise ValueError(f"Expected a constant difference to the zone {zone!r}, got {sorted(shifts)} seconds.")
        return shifts.pop()

    def format_rules(self, context: Context) -> list[str]:
        """Return the candidate rules, most probable first, or an empty list if no single rule is equivalent.

        Args:
            context: The reference time and conventions.
        """
        if self.months and any(
            day > max(_MONTH_LENGTHS[month - 1] for month in self.months) for day in self.month_days
        ):
            return []
        candidates = self.rank_times(context)
        shift = self.get_zone_shift(context.now)
        schedules = (
            [[offset] for offset in candidates[0]] if len(candidates) == 1 else [[offsets[0] for offsets in candidates]]
        )
        rules = [self._format_rule([offset + shift for offset in offsets], context) for offsets in schedules]
        return [rule for rule in rules if rule] if rules[0] else []

    def _format_rule(self, offsets: list[int], context: Context) -> str | None:
        hours = {offset // HOUR_SECONDS % 24 for offset in offsets}
        minutes = {offset // 60 % 60 for offset in offsets}
        if len(hours) * len(minutes) != len(set(offsets)):  # a rule combines every hour with every minute
            return None
        weekdays = self.weekdays
        day_shifts = {offset // DAY_SECONDS for offset in offsets}  # Friday night at 1 is on Saturday
        if day_shifts - {0} and (weekdays or self.month_days):
            if len(day_shifts) > 1 or self.month_days or any(index for index, _ in weekdays):
                return None
            weekdays = tuple((0, (weekday + min(day_shifts)) % 7) for _, weekday in weekdays)
        month_days = sorted(set(self.month_days), key=lambda day: (day < 0, day))
        parts: dict[str, Sequence[object]] = {
            "FREQ": [self.frequency],
            "INTERVAL": [self.interval] if self.interval > 1 else [],
            **self._get_end_part(len(set(offsets)) or 1, context),
            "BYMONTH": sorted(set(self.months)),
            "BYMONTHDAY": month_days,
            "BYDAY": [
                f"{index or ''}{WEEKDAY_CODES[weekday]}"
                for index, weekday in sorted(set(weekdays), key=lambda pair: (pair[0] % 7, pair[1]))
            ],
            "BYHOUR": sorted(hours),
            "BYMINUTE": sorted(minutes),
        }
        return ";".join(f"{name}={','.join(map(str, values))}" for name, values in parts.items() if values)

    def _get_end_part(self, time_count: int, context: Context) -> dict[str, Sequence[object]]:
        """Return the COUNT or UNTIL part, given `time_count` times per day and the reference time in `context`.

        A duration of complete cycles becomes a COUNT, which needs no start date.
        """
        if self.end is None or isinstance(self.end, int):
            return {"COUNT": [self.end] if self.end else []}
        if isinstance(self.end, Calendar):
            end = self.end.resolve(context.with_anchor(context.now))[0].end
        else:
            cycle = UNITS[FREQUENCY_UNITS[self.frequency]].scale_duration(self.interval)
            cycle_count = int(sum(self.end) // sum(cycle))
            is_regular = self.frequency == "YEARLY" or not (
                self.months or (self.weekdays and self.frequency != "WEEKLY")
            )
            if is_regular and cycle_count and cycle.scale_duration(cycle_count) == self.end:
                counts = (len(set(values)) or 1 for values in (self.months, self.month_days, self.weekdays))
                return {"COUNT": [cycle_count * time_count * math.prod(counts)]}
            end = add_duration(context.now, self.end)
        return {"UNTIL": [f"{end.astimezone(UTC) - timedelta(seconds=1):%Y%m%dT%H%M%SZ}"]}
