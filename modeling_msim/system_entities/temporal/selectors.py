"""Selectors, each of which maps a period to a part of it or to a related period, or to None if there is none."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Protocol

from ..context import FESTIVALS, Context
from .periods import UNITS, Period, add_duration, build_day_period, get_enclosing_period


class Selector(Protocol):
    """One step of a `Calendar` expression."""

    def __call__(self, period: Period, context: Context) -> Period | None:
        """Return the selected period, or None if it does not exist.

        Args:
            period: The result of the previous step.
            context: The reference time and the conventions.
        """


@dataclass(frozen=True)
class NthUnit:
    """Selects the `index`-th `unit`, counted from the end if negative. A week belongs to the period of its Thursday."""

    unit: str
    index: int

    def __call__(self, period: Period, context: Context) -> Period | None:
        if self.unit == "day" and self.index > 0:  # the most frequent case
            day = build_day_period(period.start + timedelta(self.index - 1))
            return day if day.start < period.end else None
        margin = timedelta(3 if self.unit == "week" else 0)
        origin = (period.start if self.index > 0 else period.end) + margin
        part = get_enclosing_period(origin, self.unit, self.index - (self.index > 0))
        return part if period.start <= part.start + margin < period.end else None


@dataclass(frozen=True)
class NthWeekday:
    """Selects the `index`-th `weekday` (0 is Monday), counted from the end if `index` is negative."""

    weekday: int
    index: int

    def __call__(self, period: Period, context: Context) -> Period | None:
        origin = (
            period.start + timedelta(7 * (self.index - 1)) if self.index > 0 else period.end + timedelta(7 * self.index)
        )
        day = origin + timedelta((self.weekday - origin.weekday()) % 7)
        return build_day_period(day) if period.start <= day < period.end else None


@dataclass(frozen=True)
class AdjacentWeekday:
    """Selects the `count`-th `weekday` (0 is Monday) after the period, or before it if `count` is negative."""

    weekday: int
    count: int

    def __call__(self, period: Period, context: Context) -> Period:
        origin = (
            period.end + timedelta(7 * (self.count - 1)) if self.count > 0 else period.start + timedelta(7 * self.count)
        )
        return build_day_period(origin + timedelta((self.weekday - origin.weekday()) % 7))


@dataclass(frozen=True)
class DayOffset:
    """Selects `day_count` days, starting `offset` days after the start of the period."""

    offset: int
    day_count: int = 1

    def __call__(self, period: Period, context: Context) -> Period:
        return build_day_period(period.start + timedelta(self.offset), self.day_count)


@dataclass(frozen=True)
class PeriodFraction:
    """Selects the part between the fractions `start` and `stop`, in years of a decade, months of a year, or days."""

    start: float
    stop: float

    def __call__(self, period: Period, context: Context) -> Period:
        day_count = (period.end - period.start).days
        name, unit_days = ("year", 365.25) if day_count > 3600 else ("month", 30.44) if day_count > 360 else ("day", 1)
        unit_count = 30 if 27 < day_count < 32 else round(day_count / unit_days)
        end = period.end if self.stop == 1 else add_duration(period.start, UNITS[name], int(unit_count * self.stop))
        return Period(add_duration(period.start, UNITS[name], int(unit_count * self.start)), end)


@dataclass(frozen=True)
class EdgeUnits:
    """Selects the first `count` units, or the last `-count` units if `count` is negative."""

    unit: str
    count: int

    def __call__(self, period: Period, context: Context) -> Period | None:
        first = NthUnit(self.unit, min(1, self.count))(period, context)
        last = NthUnit(self.unit, max(-1, self.count))(period, context)
        return Period(first.start, last.end) if first and last else None


@dataclass(frozen=True)
class EnclosingUnit:
    """Selects the `unit` that contains the start of the period."""

    unit: str

    def __call__(self, period: Period, context: Context) -> Period:
        return get_enclosing_period(period.start, self.unit)


@dataclass(frozen=True)
class DayOfWeek:
    """Selects `weekday` (0 is Monday) from a week."""

    weekday: int

    def __call__(self, period: Period, context: Context) -> Period:
        return build_day_period(period.start + timedelta(self.weekday))


@dataclass(frozen=True)
class LunarFestival:
    """Selects the festival `name` from a year. Raises KeyError if `Conventions.festivals` lacks the year."""

    name: str

    def __call__(self, period: Period, context: Context) -> Period:
        day = context.conventions.festivals[str(period.start.year)].split()[list(FESTIVALS).index(self.name)]
        return build_day_period(period.start.replace(month=int(day[:2]), day=int(day[3:])))


class EasterSunday:
    """Selects Western Easter from a year: the first Sunday after the paschal full moon."""

    def __call__(self, period: Period, context: Context) -> Period:
        golden_number = period.start.year % 19
        century = period.start.year // 100
        moon_offset = (19 * golden_number + 15 + century - century // 4 - (8 * century + 13) // 25) % 30
        moon_offset -= moon_offset == 29 or (moon_offset == 28 and golden_number > 10)
        full_moon = period.start.replace(month=3, day=21) + timedelta(moon_offset)
        return build_day_period(full_moon + timedelta(7 - (full_moon.weekday() + 1) % 7))
