"""Durations, periods and calendar arithmetic."""

from datetime import UTC, datetime, timedelta
from typing import NamedTuple, Protocol

from ..context import Context

HOUR_SECONDS = 3600
DAY_SECONDS = 24 * HOUR_SECONDS


_ONE_DAY = timedelta(1)


class Duration(NamedTuple):
    """A length of time. `months` and `days` are calendar units; `seconds` is elapsed time."""

    months: int = 0
    days: int = 0
    seconds: float = 0

    def scale_duration(self, factor: float) -> "Duration":
        """Return a multiple. Fractional months become days at 30 per month, and fractional days become seconds.

        Args:
            factor: The multiplier.
        """
        if isinstance(factor, int):
            return Duration(self.months * factor, self.days * factor, self.seconds * factor)
        months, remainder = divmod(round(self.months * factor, 9), 1)
        days, remainder = divmod(round(self.days * factor + remainder * 30, 9), 1)
        return Duration(int(months), int(days), round(self.seconds * factor + remainder * DAY_SECONDS, 3))

    def isoformat(self) -> str:
        minutes, seconds = divmod(self.seconds, 60)
        date = zip((*divmod(self.months, 12), self.days), "YMD", strict=True)
        time = zip((*divmod(minutes, 60), round(seconds, 3)), "HMS", strict=True)
        days, clock = ("".join(f"{factor:.15g}{unit}" for factor, unit in part if factor) for part in (date, time))
        return f"P{days}T{clock}" if clock else f"P{days or 'T0S'}"


UNITS = {
    "millisecond": Duration(seconds=0.001),
    "second": Duration(seconds=1),
    "minute": Duration(seconds=60),
    "hour": Duration(seconds=HOUR_SECONDS),
    "day": Duration(days=1),
    "week": Duration(days=7),
    "fortnight": Duration(days=14),
    "month": Duration(months=1),
    "quarter": Duration(months=3),
    "half": Duration(months=6),
    "year": Duration(months=12),
    "decade": Duration(months=120),
    "century": Duration(months=1200),
}


class Period(NamedTuple):
    """The half-open interval from `start` to `end`. For an instant they are equal."""

    start: datetime
    end: datetime
    kind: str = "date"  # the serialization format of the endpoints: date, time or datetime
    open_end: str = ""  # the unbounded end, if any: from or to
    endpoints: tuple["Period", ...] = ()  # the first and last period of a range


class Expression(Protocol):
    """A parsed date, time or interval, independent of the reference time."""

    def resolve(self, context: Context) -> list[Period]:
        """Return the candidate periods, most probable first.

        Args:
            context: The reference time and conventions.
        """


def add_duration(moment: datetime, duration: Duration, count: int = 1) -> datetime:
    """Return `moment + count * duration`, clamping the day to the length of the resulting month.

    Args:
        moment: An aware datetime.
        duration: The duration to add.
        count: The multiplier; negative to subtract.
    """
    if duration.months:
        year, month = divmod(moment.year * 12 + moment.month - 1 + duration.months * count, 12)
        last_day = (datetime(year, month + 2, 1) - timedelta(1)).day if month < 11 else 31
        moment = moment.replace(year, month + 1, min(moment.day, last_day))
    if duration.days:
        moment += timedelta(duration.days * count)
    if duration.seconds:
        moment = (moment.astimezone(UTC) + timedelta(0, duration.seconds * count)).astimezone(moment.tzinfo)
    return moment


def get_enclosing_period(moment: datetime, unit: str, offset: int = 0) -> Period:
    """Return the calendar unit that contains `moment`. Weeks start on Monday.

    Args:
        moment: An aware datetime.
        unit: A key of `UNITS`, at least a day long.
        offset: The number of units by which to shift the result.
    """
    length = UNITS[unit]
    if months := length.months:
        first = ((moment.year * 12 + moment.month - 1) // months + offset) * months
        stop = first + months
        zone = moment.tzinfo
        return Period(
            datetime(first // 12, first % 12 + 1, 1, tzinfo=zone), datetime(stop // 12, stop % 12 + 1, 1, tzinfo=zone)
        )
    start = datetime(moment.year, moment.month, moment.day, tzinfo=moment.tzinfo)
    start += timedelta(length.days * offset - (unit != "day") * moment.weekday())
    return Period(start, start + timedelta(length.days))


def build_day_period(start: datetime, day_count: int = 1) -> Period:
    """Return a period of whole days.

    Args:
        start: Midnight of the first day.
        day_count: The length in days.
    """
    return Period(start, start + (_ONE_DAY if day_count == 1 else timedelta(day_count)))
