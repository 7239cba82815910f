"""The inputs of resolution other than the text: the reference time and a checkpoint's conventions."""

import re
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta, tzinfo
from importlib import import_module
from typing import NamedTuple
from zoneinfo import ZoneInfo

# Each value is a lunar (month, day) or a solar term. The key order is the column order of `Conventions.festivals`.
FESTIVALS: dict[str, tuple[int, int] | str] = {
    "spring": (1, 1),
    "qingming": "清明",
    "dragon_boat": (5, 5),
    "qixi": (7, 7),
    "ghost": (7, 15),
    "mid_autumn": (8, 15),
    "double_ninth": (9, 9),
    "winter_solstice": "DONG_ZHI",
}
_FESTIVAL_YEARS = range(2000, 2061)
_DEFAULT_DAY_PARTS = {
    "dawn": [0, 6],
    "morning": [6, 12],
    "afternoon": [12, 18],
    "dusk": [17, 19],
    "evening": [18, 24],
    "night": [18, 24],
    "late_night": [22, 24],
    "daytime": [8, 18],
}
_ISO_WITH_ZONE = re.compile(r"([^\[\]]*)(?:\[([^\[\]]+)\])?")


@dataclass(frozen=True)
class Conventions:
    """Locale-dependent resolution settings. Every field is JSON-serializable.

    Args:
        day_first: Whether 3/4 is 3 April.
        dollar: The ISO 4217 code for `$` and "dollars".
        yuan: The ISO 4217 code for `¥`, 元 and 块.
        waking_hour: On an explicit date, an earlier hour without a meridiem resolves to the afternoon.
        day_parts: Overrides of the start and end hour of parts of the day.
        festivals: By year, the space-separated `MM-DD` of each entry of `FESTIVALS`.
    """

    day_first: bool = False
    dollar: str | None = "USD"
    yuan: str | None = "CNY"
    waking_hour: int = 6
    day_parts: dict[str, list[int]] = field(default_factory=dict)
    festivals: dict[str, str] = field(default_factory=dict)

    def get_day_part_hours(self, name: str) -> list[int]:
        """Return the start and end hour of a part of the day.

        Args:
            name: A key of `day_parts`, such as "morning".
        """
        return self.day_parts.get(name) or _DEFAULT_DAY_PARTS[name]


class HourCue(NamedTuple):
    """The hours from `start` to `stop` (exclusive, possibly above 24) in which an activity usually takes place."""

    start: int
    stop: int
    requires_date: bool = False  # without a date, the next occurrence ranks first regardless of the cue

    def includes_offset(self, seconds: int) -> bool:
        """Return whether a time of day is within the hours.

        Args:
            seconds: The time, in seconds after midnight.
        """
        return (seconds // 3600 - self.start) % 24 < self.stop - self.start


WAKING_HOURS = HourCue(3, 12)
BREAKFAST_HOURS = HourCue(4, 12)
LUNCH_HOURS = HourCue(11, 16)
AFTERNOON_HOURS = HourCue(12, 19)
DINNER_HOURS = HourCue(16, 24)
OUTING_HOURS = HourCue(17, 22)
BED_HOURS = HourCue(19, 27)


class Context(NamedTuple):
    """The state of one resolution.

    Args:
        now: The reference time of relative expressions.
        anchor: The reference time of underspecified expressions: `now`, or the other endpoint within a range.
        conventions: The checkpoint's conventions.
        is_past: Whether the previous occurrence of an underspecified expression ranks before the next.
        hour_cue: The hours that rank first for a time without a meridiem.
    """

    now: datetime
    anchor: datetime
    conventions: Conventions
    is_past: bool = False
    hour_cue: HourCue | None = None

    def with_anchor(self, moment: datetime) -> "Context":
        """Return a context in which underspecified expressions resolve to their first occurrence from `moment`.

        Args:
            moment: The new anchor.
        """
        return Context(self.now, moment, self.conventions, False, self.hour_cue)


def compute_lunar_festivals() -> dict[str, str]:
    """Compute the table for `Conventions.festivals` with lunar_python."""
    calendar = import_module("lunar_python").Lunar
    table = {}
    for year in _FESTIVAL_YEARS:
        terms = calendar.fromYmd(year, 6, 1).getJieQiTable()
        days = [
            terms[day] if isinstance(day, str) else calendar.fromYmd(year, *day).getSolar()
            for day in FESTIVALS.values()
        ]
        table[str(year)] = " ".join(day.toYmd()[5:] for day in days)
    return table


class _LocalZone(tzinfo):
    """The system time zone with its transitions; `datetime.astimezone()` returns only a fixed offset."""

    def utcoffset(self, moment: datetime | None) -> timedelta | None:
        if moment is None:
            return None
        naive = moment.replace(tzinfo=None, microsecond=0)
        return timedelta(seconds=naive.replace(tzinfo=UTC).timestamp() - naive.timestamp())

    def fromutc(self, moment: datetime) -> datetime:
        return datetime.fromtimestamp(moment.replace(tzinfo=UTC).timestamp()).replace(tzinfo=self)

    def dst(self, moment: datetime | None) -> None:
        return None

    def tzname(self, moment: datetime | None) -> str:
        return "local"


_LOCAL_ZONE = _LocalZone()


def parse_now(value: object = None) -> datetime:
    """Convert `value` to an aware reference time.

    Args:
        value: None for the system time, an aware datetime, or an ISO 8601 string with an optional `[zone]` suffix.

    Raises:
        ValueError: If `value` is a naive datetime, is not ISO 8601, or names an unknown time zone.
    """
    if value is None:
        return datetime.now().replace(tzinfo=_LOCAL_ZONE)
    if isinstance(value, datetime):
        if value.tzinfo is None:
            raise ValueError(
                f"`now` has no time zone: expected an aware datetime, such as datetime.now(ZoneInfo(...)), got {value}."
            )
        return value
    match = _ISO_WITH_ZONE.fullmatch(value.strip()) if isinstance(value, str) else None
    try:
        moment = datetime.fromisoformat(match[1] if match else "")
    except ValueError:
        raise ValueError(
            f"`now` must be ISO 8601, as 2027-01-04T09:00+08:00 or 2027-01-04T09:00[Europe/Oslo]; got {value!r:.80}."
        ) from None
    if not match or not match[2]:
        return moment if moment.tzinfo else moment.replace(tzinfo=_LOCAL_ZONE)
    try:
        zone = ZoneInfo(match[2])
    except (LookupError, ValueError, OSError):
        raise ValueError(
            f"`now` has the unknown time zone {match[2]!r:.80}; expected an IANA key such as Europe/Oslo."
        ) from None
    try:
        return moment.astimezone(zone) if moment.tzinfo else moment.replace(tzinfo=zone)
    except OverflowError:
        raise ValueError(f"`now` must be within the years 1 to 9999 in its time zone, got {value!r}.") from None
