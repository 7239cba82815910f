"""Property tests: formatted values round-trip through the grammar, and no input raises an exception."""

import json
import time
from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from dateutil import rrule
from dateutil.easter import easter
from dateutil.relativedelta import relativedelta
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from modeling_msim.records import ENTITY_KINDS
from modeling_msim.system_entities.resolver import Conventions, parse_now, resolve_entities, resolve_slot, scan_entities

SMALL = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"]
SMALL += ["thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen"]
TENS = ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"]
HAN = "零一二三四五六七八九"
WEEKDAY_NAMES = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"]
HAN_WEEKDAYS = "一二三四五六日"
RECURRENCE_UNITS = [("minutes", "分钟", rrule.MINUTELY), ("hours", "小时", rrule.HOURLY), ("days", "天", rrule.DAILY)]
RECURRENCE_UNITS += [("weeks", "周", rrule.WEEKLY), ("months", "个月", rrule.MONTHLY), ("years", "年", rrule.YEARLY)]
ZONES = [ZoneInfo(name) for name in ("Europe/Oslo", "America/New_York", "Australia/Lord_Howe", "Asia/Shanghai")]
WIDE = {code: code + 0xFEE0 for code in range(0x21, 0x7F)}
TOKENS = "0 1 7 12 30 31 2027 9999999999 1.5 3:30 2/29 1st one twenty hundred half a the of to from at in"
TOKENS += " next last ago pm may friday day months years tonight before and - . , $ % k e ^"
TOKENS += " 一 两 十 万 点 分 半 月 年 号 周 下 后 到 块 春节"
TOKENS += " every other except until or pst utc + ( ) oh double dot com paid wake p 每 、 三 隔 点 纽约时间"

moments = st.builds(
    lambda moment, zone: moment.replace(tzinfo=UTC, microsecond=0).astimezone(zone),
    st.datetimes(datetime(1990, 1, 1), datetime(2090, 1, 1))
    | st.datetimes(datetime(2027, 3, 13), datetime(2027, 4, 5))
    | st.datetimes(datetime(2028, 2, 27), datetime(2028, 3, 2)),
    st.sampled_from(ZONES),
)
days = st.dates(date(1900, 1, 1), date(2099, 12, 31))
# Zero digits are oversampled, since numerals have special forms for them.
integers = st.lists(st.sampled_from("0000123456789"), min_size=1, max_size=14).map(lambda digits: int("".join(digits)))
weekday_lists = st.sets(st.integers(0, 6), min_size=1, max_size=4).map(sorted)
conjunctions = st.sampled_from(["and", "or"])


def join_list(items, conjunction):
    *leading, last = map(str, items)
    return f"{', '.join(leading)} {conjunction} {last}" if leading else last


def resolve_values(text, now):
    return [entity["value"] for entity in resolve_entities(text, scan_entities(text), now, Conventions())]


def spell_in_english(number, joiner=" "):
    if number < 20:
        return SMALL[number]
    if number < 100:
        return TENS[number // 10 - 2] + (f"-{SMALL[number % 10]}" if number % 10 else "")
    scales = {10**12: "trillion", 10**9: "billion", 10**6: "million", 1000: "thousand", 100: "hundred"}
    scale = next(scale for scale in scales if number >= scale)
    head, remainder = divmod(number, scale)
    tail = (joiner if remainder < 100 else " ") + spell_in_english(remainder, joiner) if remainder else ""
    return f"{spell_in_english(head, joiner)} {scales[scale]}{tail}"


def spell_in_chinese(number):
    if number < 10:
        return HAN[number]
    scales = {10**8: "亿", 10**4: "万", 1000: "千", 100: "百", 10: "十"}
    scale = next(scale for scale in scales if number >= scale)
    head, remainder = divmod(number, scale)
    tail = ("零" if remainder < scale // 10 else "") + spell_in_chinese(remainder) if remainder else ""
    return spell_in_chinese(head) + scales[scale] + tail


def resolve_text(text, now=datetime(2027, 1, 6, tzinfo=UTC)):
    """Return the value of the only entity in `text`, asserting that it covers the entire text."""
    (value,) = resolve_entities(text, scan_entities(text), now, Conventions())
    assert value["word"] == text
    return value["value"]


@settings(max_examples=400)
@given(integers)
def test_integer_round_trips_in_digits_and_words(number):
    assume(not 13 * 10**9 <= number < 20 * 10**9)  # in plain digits, these are Chinese mobile numbers
    texts = [
        spell_in_english(number),
        spell_in_english(number, " and ").upper(),
        spell_in_chinese(number),
        f"{number:,}",
        str(number),
    ]
    assert {resolve_text(text) for text in (*texts, f"{number:,}".translate(WIDE))} == {number}
    assert {resolve_text(text) for text in (f"minus {texts[0]}", f"负{texts[2]}", f"−{number}")} == {-number}


@given(st.integers(0, 99999), st.text("0123456789", min_size=3, max_size=5))
def test_decimal_round_trips_in_digits_and_words(units, decimals):
    spoken = f"{spell_in_english(units)} point {' '.join(SMALL[int(digit)] for digit in decimals)}"
    han = f"{spell_in_chinese(units)}点{''.join(HAN[int(digit)] for digit in decimals)}"
    assert (
        resolve_text(spoken) == resolve_text(han) == resolve_text(f"{units}.{decimals}") == float(f"{units}.{decimals}")
    )


@given(days, moments)
def test_absolute_date_round_trips_in_each_format(day, now):
    year = "".join(HAN[int(digit)] for digit in str(day.year))
    texts = [
        day.isoformat(),
        f"{day:%A, %B} {day.day}, {day.year}",
        f"{day.day} {day:%b %Y}",
        f"{day:%m/%d/%Y}",
        f"{day.year}年{day.month}月{day.day}日",
        f"{year}年{spell_in_chinese(day.month)}月{spell_in_chinese(day.day).replace('一十', '十')}号",
    ]
    assert {resolve_text(text, now) for text in texts} == {day.isoformat()}
    assert resolve_text(f"Easter {day.year}") == easter(day.year).isoformat()


@given(days, moments)
def test_underspecified_date_resolves_to_next_occurrence(day, now):
    future_days = [now.date() + timedelta(count) for count in range(8 * 366)]
    yearly = next(candidate for candidate in future_days if (candidate.month, candidate.day) == (day.month, day.day))
    assert (
        resolve_text(f"{day:%B} {day.day}", now) == resolve_text(f"{day.month}月{day.day}日", now) == yearly.isoformat()
    )
    assert (
        resolve_text(f"{day.day}号", now)
        == next(candidate for candidate in future_days if candidate.day == day.day).isoformat()
    )
    weekly = next(candidate for candidate in future_days[1:] if candidate.weekday() == day.weekday())
    assert (
        resolve_text(f"{day:%A}", now)
        == resolve_text(f"周{'一二三四五六日'[day.weekday()]}", now)
        == weekly.isoformat()
    )


@given(moments, st.integers(1, 400))
def test_relative_offset_uses_calendar_days_and_elapsed_hours(now, count):
    for unit, word in (("days", "天"), ("weeks", "周"), ("months", "个月")):
        step = relativedelta(**{unit: count})
        assert (
            resolve_text(f"in {count} {unit}", now)
            == resolve_text(f"{spell_in_chinese(count)}{word}后", now)
            == str(now.date() + step)
        )
        assert (
            resolve_text(f"{spell_in_english(count)} {unit} ago", now)
            == resolve_text(f"{count}{word}前", now)
            == str(now.date() - step)
        )
    later = (now.astimezone(UTC) + timedelta(hours=count)).astimezone(now.tzinfo)
    assert resolve_text(f"in {count} hours", now) == resolve_text(f"{count}个小时后", now) == later.isoformat()


@given(moments, moments)
def test_datetime_uses_utc_offset_of_its_date(moment, now):
    moment = moment.astimezone(now.tzinfo).replace(second=0, fold=0)
    part = "凌晨" if moment.hour < 12 else "下午"
    han = f"{moment:%Y年%m月%d日}{part}{spell_in_chinese(moment.hour % 12 or 12)}点{spell_in_chinese(moment.minute)}分"
    assert resolve_text(f"{moment:%d %B %Y at %I:%M %p}", now) == resolve_text(han, now) == moment.isoformat()


@given(moments, st.integers(1, 12), st.sets(st.integers(1, 28), min_size=2, max_size=4).map(sorted), conjunctions)
def test_day_list_shares_one_month_and_year(now, month, month_days, conjunction):
    name = f"{date(2027, month, 1):%B}"
    listed = join_list(month_days, conjunction)
    han = f"{month}月{'、'.join(map(str, month_days))}号"
    last_day = date(now.year, month, month_days[-1])
    year = now.year + (last_day < now.date())
    expected = [date(year, month, day).isoformat() for day in month_days]
    for text in (f"on {name} {listed}", f"on {listed} {name}", han):
        assert resolve_values(text, now) == expected
    for text in (f"{name} {listed}, 2031", f"{listed} {name} 2031", f"2031年{han}"):
        assert resolve_values(text, now) == [f"2031{value[4:]}" for value in expected]


@given(moments, weekday_lists, st.sampled_from([("last", "上", -1), ("next", "下", 1)]), conjunctions)
def test_weekday_list_shares_one_week(now, weekdays, week, conjunction):
    english, chinese, offset = week
    expected = [(now.date() + timedelta(7 * offset + weekday - now.weekday())).isoformat() for weekday in weekdays]
    listed = join_list([WEEKDAY_NAMES[weekday] for weekday in weekdays], conjunction)
    han = "、".join(HAN_WEEKDAYS[weekday] for weekday in weekdays)
    for text in (f"{listed} {english} week", f"{english} week on {listed}", f"{chinese}周{han}"):
        assert resolve_values(text, now) == expected
    assert resolve_text(f"{WEEKDAY_NAMES[weekdays[0]]} at 3pm {english} week", now).startswith(f"{expected[0]}T15:00")


@given(moments, st.integers(-20, 200), st.integers(1, 40))
def test_ongoing_date_range_resolves_to_current_year(now, start_offset, length):
    first = now.date() + timedelta(start_offset)
    last = max(first, now.date()) + timedelta(length)
    expected = {"from": first.isoformat(), "to": (last + timedelta(1)).isoformat()}
    assert resolve_text(f"from {first:%B} {first.day} to {last:%B} {last.day}", now) == expected
    assert resolve_text(f"{first.month}月{first.day}号到{last.month}月{last.day}号", now) == expected


@given(st.integers(2, 40), st.integers(1, 20), st.sampled_from([("thousand", "千", 10**3), ("million", "百万", 10**6)]))
def test_amount_range_shares_multiplier_and_currency(low, difference, scale):
    english, chinese, factor = scale
    high = low + difference
    texts = (f"between {low} and {high} {english} dollars", f"${low}-{high} {english}", f"{low}到{high}{chinese}美元")
    for text in texts:
        entities = resolve_entities(text, scan_entities(text), parse_now(), Conventions())
        assert [(entity["value"], entity["unit"]) for entity in entities] == [
            (low * factor, "USD"),
            (high * factor, "USD"),
        ]


@given(days, moments)
def test_date_in_past_clause_resolves_to_previous_occurrence(day, now):
    past_days = (now.date() - timedelta(count) for count in range(8 * 366))
    expected = next(candidate for candidate in past_days if (candidate.month, candidate.day) == (day.month, day.day))
    for text in (f"I was charged on {day:%B} {day.day}", f"我{day.month}月{day.day}号付的款"):
        assert resolve_values(text, now) == [expected.isoformat()]


@given(moments, st.integers(0, 23), st.integers(-12, 14))
def test_time_with_utc_offset_denotes_same_instant(now, hour, offset):
    expected = datetime(2031, 3, 5, hour, tzinfo=UTC) - timedelta(hours=offset)
    time_text = f"{hour % 12 or 12}{'am' if hour < 12 else 'pm'}"
    for text in (f"5 March 2031 at {time_text} UTC{offset:+}", f"{time_text} (GMT{offset:+03}:00) on 5 March 2031"):
        assert datetime.fromisoformat(resolve_text(text, now)) == expected


def assert_same_occurrences(texts, now, **rule_arguments):
    """Assert that the rule of each of `texts` has the same first occurrences as `rrule(**rule_arguments)`."""
    expected = list(rrule.rrule(dtstart=now, **rule_arguments).xafter(now, 12))
    for text in texts:
        assert list(rrule.rrulestr(resolve_text(text, now), dtstart=now).xafter(now, 12)) == expected, text


@given(moments, weekday_lists, st.integers(1, 11), st.integers(0, 59), st.integers(0, 20))
def test_weekly_recurrence_matches_dateutil(now, weekdays, hour, minute, day_count):
    listed = join_list([WEEKDAY_NAMES[weekday] for weekday in weekdays], "and")
    han = f"每周{'、'.join(HAN_WEEKDAYS[weekday] for weekday in weekdays)}下午{hour}点{minute:02}分"
    texts = [f"every {listed} at {hour}:{minute:02}pm", f"{hour}:{minute:02}pm every {listed}", han]
    arguments = {"freq": rrule.WEEKLY, "byweekday": weekdays, "byhour": hour + 12, "byminute": minute}
    assert_same_occurrences(texts, now, **arguments)
    assert_same_occurrences([f"{texts[0]} for 3 weeks", f"{han}，持续三周"], now, count=3 * len(weekdays), **arguments)
    until = (now + timedelta(day_count)).replace(hour=23, minute=59, second=59)
    texts = [f"{texts[0]} until {until:%B} {until.day}", f"{han}直到{until.month}月{until.day}号"]
    assert_same_occurrences(texts, now, until=until, **arguments)


@given(moments, st.integers(2, 6), st.sampled_from(RECURRENCE_UNITS))
def test_interval_recurrence_matches_dateutil(now, interval, unit):
    english, chinese, frequency = unit
    texts = [f"every {spell_in_english(interval)} {english}", f"每{interval}{chinese}"]
    assert_same_occurrences(texts, now, freq=frequency, interval=interval)


@settings(max_examples=40)
@given(moments, st.integers(1, 12), st.integers(4, 20), st.integers(0, 6), st.sampled_from([1, 2, 3, 4, -1]))
def test_monthly_and_yearly_recurrences_match_dateutil(now, month, day, weekday, index):
    texts = [f"the {day}th of every month", f"every month on the {day}th", f"每月{day}号"]
    assert_same_occurrences(texts, now, freq=rrule.MONTHLY, bymonthday=day)
    texts = [f"every year on {date(2027, month, day):%B} {day}", f"每年{month}月{day}日"]
    assert_same_occurrences(texts, now, freq=rrule.YEARLY, bymonth=month, bymonthday=day)
    english = f"the {['', 'first', 'second', 'third', 'fourth', 'last'][index]} {WEEKDAY_NAMES[weekday]} of each month"
    han = f"每月{'最后一' if index < 0 else f'第{index}'}个周{HAN_WEEKDAYS[weekday]}"
    assert_same_occurrences([english, han], now, freq=rrule.MONTHLY, byweekday=rrule.weekdays[weekday](index))


@given(st.text("0123456789", min_size=7, max_size=12).filter(int))
def test_dictated_phone_number_round_trips(digits):
    english = " ".join(SMALL[int(digit)] for digit in digits)
    han = "".join(HAN[int(digit)] for digit in digits)
    for text in (f"call {english}", f"it is {english.replace('zero', 'oh')}", f"电话是{han}"):
        assert resolve_values(text, parse_now()) == [digits]


@settings(max_examples=400)
@given(
    st.lists(st.sampled_from(TOKENS.split()), max_size=8).map(" ".join) | st.text(max_size=20),
    st.sampled_from(
        ["0001-01-01T00:00+14:00", "9999-12-31T23:59[America/New_York]", "0001-01-01", "2028-02-29T12:00Z"]
    ),
    st.tuples(st.integers(0, 20), st.integers(0, 30), st.sampled_from([*ENTITY_KINDS, None])),
)
def test_arbitrary_input_returns_ordered_spans_and_valid_json(text, now, slot):
    matches = scan_entities(text)
    now = parse_now(now)
    edges = [edge for match in matches for edge in (match.start, match.end)]
    assert edges == sorted(edges)
    assert all(match.start <= start < end <= match.end for match in matches for start, end, _ in match.parts)
    start, end = sorted(min(edge, len(text)) for edge in slot[:2])
    resolved = resolve_slot(text, start, end, slot[2], matches, now, Conventions())
    json.dumps([resolve_entities(text, matches, now, Conventions()), resolved], allow_nan=False)


@pytest.mark.parametrize(
    "pattern",
    ["9", "1,", "- ", "负", "one hundred ", "万", "1天", "next ", "下午", "a.", "fri, ", "oh ", "a dot ", "每周一"],
)
def test_maximum_length_text_resolves_trailing_entity(pattern):
    text = (pattern * 2000)[:1997] + " $5"
    assert resolve_entities(text, scan_entities(text), parse_now(), Conventions())[-1]["unit"] == "USD"


@pytest.mark.skipif(not hasattr(time, "tzset"), reason="sets the local zone")
def test_system_time_zone_applies_daylight_saving_transitions(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3")
        time.tzset()
        timestamp = parse_now().timestamp()
        winter = parse_now("2027-03-27T12:00")
        values = [
            resolve_text(text, winter) for text in ("today at 3pm", "tomorrow at 3pm", "tomorrow 2:30am", "in 24 hours")
        ]
        repeated = resolve_text("in 2 hours", parse_now("2027-10-31T01:30"))
    time.tzset()
    assert abs(timestamp - time.time()) < 60
    assert [value[8:] for value in values] == [
        "27T15:00:00+01:00",
        "28T15:00:00+02:00",
        "28T03:30:00+02:00",
        "28T13:00:00+02:00",
    ]
    assert repeated == "2027-10-31T02:30:00+01:00"


def test_parse_now_with_offset_and_zone_converts_to_zone():
    assert parse_now("2027-07-04T09:00Z[Europe/Oslo]").isoformat() == "2027-07-04T11:00:00+02:00"


@pytest.mark.parametrize(
    ("now", "message"),
    [
        ("tomorrow", "must be ISO 8601"),
        (5, "must be ISO 8601"),
        ("2027-01-04T09:00[Mars/Olympus]", "unknown time zone"),
        ("2027-01-04T09:00[Europe]", "unknown time zone"),
        (datetime(2027, 1, 4), "has no time zone"),
    ],
)
def test_parse_now_with_invalid_value_raises_value_error(now, message):
    with pytest.raises(ValueError, match=message):
        parse_now(now)
