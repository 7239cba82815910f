"""Converts times, intervals, durations and recurrences to Duckling's value objects."""

import re
from datetime import UTC, date, datetime, time, timedelta

from dateutil.rrule import rrulestr

from ..records import ResolvedValue
from ..system_entities.resolver import get_interval_form

type JsonObject = dict[str, object]

_DAY = 86_400
_UNIT_SECONDS = {"year": 365 * _DAY, "month": 30 * _DAY, "day": _DAY, "hour": 3600, "minute": 60, "second": 1}
_DURATION_PATTERN = re.compile("P(?:(#)Y)?(?:(#)M)?(?:(#)D)?(?:T(?:(#)H)?(?:(#)M)?(?:(#)S)?)?".replace("#", "[^A-Z]+"))
_CLOCK_DIGITS_PATTERN = re.compile(r"\d[:：]\d\d([:：]\d\d)?")
_GRAINS_BY_MONTH_COUNT = {1: "month", 3: "quarter", 12: "year"}
_DAY_PART_HOURS = {(6, 12): (4, 12), (12, 18): (12, 19)}  # our default morning and afternoon -> Duckling's
_WEEKEND_ADVANCE = timedelta(hours=6)  # Duckling's weekend starts on Friday at 18:00
_OCCURRENCE_COUNT = 3
_FREQUENCY_PERIODS = {
    "YEARLY": ("P{}Y", 1),
    "MONTHLY": ("P{}M", 1),
    "WEEKLY": ("P{}D", 7),
    "DAILY": ("P{}D", 1),
    "HOURLY": ("PT{}H", 1),
    "MINUTELY": ("PT{}M", 1),
    "SECONDLY": ("PT{}S", 1),
}


def convert_duration(duration: str) -> JsonObject:
    """Express `duration` in the smallest unit that it contains. A year is 12 months, or 365 days for smaller units.

    Args:
        duration: An ISO 8601 duration.
    """
    fields = _DURATION_PATTERN.findall(duration)[0]
    counts = {unit: float(field) for unit, field in zip(_UNIT_SECONDS, fields, strict=True) if field}
    unit = [*counts][-1]
    if unit == "month":
        count = 12 * counts.get("year", 0) + counts[unit]
    else:
        count = sum(count * _UNIT_SECONDS[name] for name, count in counts.items()) / _UNIT_SECONDS[unit]
    count, seconds = (
        int(number) if number == int(number) else number for number in (count, count * _UNIT_SECONDS[unit])
    )
    normalized = {"value": seconds, "unit": "second"}
    return {"type": "value", "value": count, "unit": unit, unit: count, "normalized": normalized}


def _parse_rule(rule: str) -> dict[str, str]:
    return dict(part.split("=") for part in rule.split(";"))


def get_recurrence_period(rule: str) -> str | None:
    """Return the ISO 8601 duration in a recurrence such as `every 2 hours`, or None if `rule` has no `INTERVAL`.

    Args:
        rule: An RFC 5545 recurrence rule.
    """
    parts = _parse_rule(rule)
    template, factor = _FREQUENCY_PERIODS[parts["FREQ"]]
    return template.format(factor * int(parts["INTERVAL"])) if "INTERVAL" in parts else None


def convert_recurrence(rule: str, now: datetime) -> JsonObject:
    """Return the next occurrence of `rule` as a time, with the following ones in `values` and `rule` in `recurrence`.

    Args:
        rule: An RFC 5545 recurrence rule. As in Duckling, the result is the next time that matches its `BY` parts.
        now: The reference time.
    """
    parts = _parse_rule(rule)
    filters = {name: value for name, value in parts.items() if name.startswith("BY")}
    is_subdaily = parts["FREQ"] in ("HOURLY", "MINUTELY", "SECONDLY")
    has_clock = is_subdaily or "BYHOUR" in parts
    unbounded = {"FREQ": parts["FREQ"]} | filters
    if not filters or (is_subdaily and not {"BYHOUR", "BYMINUTE"} & filters.keys()):  # counted from `now`
        unbounded["INTERVAL"] = parts.get("INTERVAL", "1")
    start = now.replace(second=0, microsecond=0)
    if "BYHOUR" in parts or not has_clock:
        start = start.replace(hour=0, minute=0)
    schedule = rrulestr(";".join(f"{name}={value}" for name, value in unbounded.items()), dtstart=start)
    occurrences = [
        {"type": "value", **_format_instant(instant, _get_clock_grain(instant) if has_clock else "day")}
        for instant in schedule.xafter(now, _OCCURRENCE_COUNT)
    ]
    return {**(occurrences[0] if occurrences else {}), "values": occurrences, "recurrence": rule}


def convert_time(resolved: ResolvedValue, word: str, now: datetime) -> JsonObject:
    """Convert a date, time, datetime or interval. `values` holds the value and its alternatives.

    Args:
        resolved: The resolved system entity.
        word: The text that it was resolved from, which determines the grain and the form of an interval.
        now: The reference time.
    """
    candidates = [
        {"type": "value", **_convert_instant(value, word, now)}
        if isinstance(value, str)
        else _convert_interval(value["from"], value["to"], word, now)
        for value in (resolved["value"], *resolved.get("alternatives", ()))
    ]
    return {**candidates[0], "values": candidates}


def _convert_instant(value: str, word: str, now: datetime) -> JsonObject:
    instant = _parse_instant(value, now)
    return _format_instant(instant, "day" if _is_date(value) else _get_clock_grain(instant, word=word))


def _convert_interval(start: str | None, end: str | None, word: str, now: datetime) -> JsonObject:
    if not (start and end):
        bounds = {"from": start, "to": end}
        return {"type": "interval"} | {
            name: _convert_instant(value, word, now) for name, value in bounds.items() if value
        }
    last = _parse_instant(end, now)
    # A range of clock times is the one that ends next, which may already have started.
    first = _parse_instant(start, last - timedelta(days=1) if _is_clock(start) and _is_clock(end) else now)
    form = get_interval_form(word)
    if _is_date(start) and _is_date(end):
        if grain := _get_calendar_grain(first.date(), last.date()):
            return {"type": "value", **_format_instant(first, grain)}
        grain = "day"
        if form == "weekend":
            first -= _WEEKEND_ADVANCE
            grain = "hour"
    else:
        grain = _get_clock_grain(first, last, word=word)
        if form == "clock_range":  # Duckling includes the whole last hour, minute or second
            last = (last.astimezone(UTC) + timedelta(seconds=_UNIT_SECONDS[grain])).astimezone(last.tzinfo)
        elif form and (hours := _DAY_PART_HOURS.get((first.hour, last.hour))):
            first = first.replace(hour=hours[0])
            last = last.replace(hour=hours[1])
    return {"type": "interval", "from": _format_instant(first, grain), "to": _format_instant(last, grain)}


def _parse_instant(value: str, now: datetime) -> datetime:
    """Parse an ISO 8601 value. A date is its midnight, and a clock time is its next occurrence from `now`."""
    if _is_clock(value):
        instant = datetime.combine(now, time.fromisoformat(value), now.tzinfo)
        is_past = instant < now.replace(second=0, microsecond=0)
        return instant + timedelta(days=is_past)
    instant = datetime.fromisoformat(value)
    return instant if instant.tzinfo else instant.replace(tzinfo=now.tzinfo)


def _format_instant(instant: datetime, grain: str) -> JsonObject:
    return {"value": instant.isoformat(timespec="milliseconds"), "grain": grain}


def _get_clock_grain(*instants: datetime, word: str = "") -> str:
    """Return the finest unit that is nonzero in one of `instants`, or is written in `word` as in `11:00`."""
    written_seconds = _CLOCK_DIGITS_PATTERN.findall(word)  # one element for each clock time; empty without seconds
    if any(written_seconds) or any(instant.second for instant in instants):
        return "second"
    return "minute" if written_seconds or any(instant.minute for instant in instants) else "hour"


def _get_calendar_grain(first: date, last: date) -> str | None:
    """Return the calendar unit that spans exactly [`first`, `last`). Duckling gives such a unit as its start."""
    if first.weekday() == 0 and (last - first).days == 7:
        return "week"
    month_count = 12 * (last.year - first.year) + last.month - first.month
    grain = _GRAINS_BY_MONTH_COUNT.get(month_count)
    return grain if grain and first.day == last.day == 1 and (first.month - 1) % month_count == 0 else None


def _is_clock(value: str) -> bool:
    return value[2] == ":"


def _is_date(value: str) -> bool:
    return ":" not in value
