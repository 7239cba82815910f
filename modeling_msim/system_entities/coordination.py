"""Completes the members of a list or range with the parts that only one of them states.

The shared part may be a year, month, week, meridiem, time zone, multiplier or unit. Each member remains its own match.
"""

import re
from itertools import accumulate, chain, pairwise, takewhile
from operator import mul

from .chart import Node, get_gap
from .languages.english.dates import CALENDAR_NAMES, PARTY_SIZE_CUES
from .numerals import HAN_SCALES, RANGE_WORDS, SCALES, is_numeral
from .rules.amounts import Quantity
from .rules.dates import DAYS, build_year, get_date, get_stated_week, nest_period, replace_date
from .rules.guards import is_phrase_final
from .rules.recurrences import add_recurring_date
from .rules.times import build_clock
from .temporal.dates import AdjacentOccurrence, AnchoredDate, Calendar, NumberedYear, PreferredDate, RelativePeriod
from .temporal.periods import Duration
from .temporal.ranges import ClosedRange, RangeStart, assign_zone, get_zone
from .temporal.recurrences import Recurrence
from .temporal.times import Clock, ClockRange, TimeOnDate
from .tokens import is_han, split_words

_CONJUNCTIONS = split_words("or and & / ,or ,and 或 或者 或是 还是 和 跟 与 及 以及 、")
_SEPARATORS = _CONJUNCTIONS | {",", "，"}
_REPEATED_WORDS = re.compile("(?:maybe|possibly|else|also|again)?(?:on|at|in)?(?:the)?$")  # "on Monday or on Friday"
_DATED_SYMBOLS = split_words("DATE DATETIME DAYPART RANGE SPAN")
_TEMPORAL_SYMBOLS = _DATED_SYMBOLS | {"TIME", "HOURS", "RECURRENCE"}
_MEASURE_SYMBOLS = split_words("MONEY PERCENT TEMPERATURE DURATION")
_SUFFIX_SCALES = {"k": 10**3, "grand": 10**3, "w": 10**4, "m": 10**6, "mm": 10**6, "b": 10**9}
_MAX_LIST_LENGTH = 12  # bounds the time to resolve one member


def propagate_shared_parts(nodes: list[Node]) -> None:
    """Complete coordinated nodes in place.

    Args:
        nodes: Non-overlapping nodes in text order.
    """
    pairs = [(left, right, get_gap(left, right)) for left, right in pairwise(nodes) if right.first - left.stop < 5]
    if not pairs:
        return
    scales: dict[Node, int] = {}
    for low, high, gap in reversed(pairs):
        if gap in RANGE_WORDS or gap in _SEPARATORS:
            _propagate_amount(low, high, gap, scales)
    members: list[Node] = []
    for left, right, gap in pairs:
        # Weekdays follow each other without a separator in 下周一三五, as does the year of "March 3 and 4 2028".
        is_juxtaposed = not gap and (right.words[0] in "周星礼一二三四五六日" or _is_year(right))
        if not is_juxtaposed and _REPEATED_WORDS.sub("", gap, count=1) not in _SEPARATORS:
            continue
        if not members or members[-1] is not left or len(members) == _MAX_LIST_LENGTH:
            _complete_list(members)
            members = [left]
        members.append(right)
    _complete_list(members)


def _complete_list(members: list[Node]) -> None:
    if all(member.symbol not in _TEMPORAL_SYMBOLS for member in members):
        return
    for first, second in pairwise(members):
        if first.symbol == "RECURRENCE":
            _propagate_recurrence(first, second)
    _propagate_meridiem(members)
    _propagate_zone(members)
    year = members[-1] if len(members) > 2 and _is_year(members[-1]) else None
    _convert_day_numbers(members[:-1] if year else members)
    dated = [member for member in members if member.symbol in _DATED_SYMBOLS and get_date(member.data)]
    if len(dated) < 2:
        return
    if year and dated[-1] is members[-2] and get_gap(dated[-1], year) in ("", ","):
        _propagate_year(dated, year)
    _propagate_period_backward(dated)
    _propagate_period_forward(dated)


def _is_year(node: Node) -> bool:
    return node.symbol == "NUMBER" and node.data in range(1900, 2100) and is_phrase_final(node)


def _propagate_year(members: list[Node], year: Node) -> None:
    """Assign the trailing `year` of "March 3 and 4, 2028" to the members that state a month."""
    for member in members:
        date = get_date(member.data)
        if date and (nested := nest_period(date, build_year(year.data))):
            member.data = replace_date(member.data, nested)
            year.symbol = "IGNORED"


def _propagate_amount(low: Node, high: Node, gap: str, scales: dict[Node, int]) -> None:
    """Share the multiplier and unit of two amounts, as in `5-10k` and `$10-20`. `scales` records shared multipliers."""
    low_number = _get_number_node(low)
    high_number = _get_number_node(high)
    if not low_number or not high_number:
        return
    is_range = gap in ("-", "~") or low.previous_word in ("between", "from", "从") or high.next_word in ("之", "间")
    if gap in _SEPARATORS - {"or", "或", "或者"} and not is_range and not _is_list_continued(high):
        return
    if low_number.stop == low.stop and (scale := _get_shared_scale(low_number, high_number, scales.get(high))):
        scales[low] = scale
        low_number.data *= scale
        low.data = low.data._replace(value=low_number.data) if isinstance(low.data, Quantity) else low_number.data
    if low.symbol == "NUMBER" and high.symbol in _MEASURE_SYMBOLS and high_number.first == high.first:
        # After a plain "to", a much smaller number is a label: "set zone 1 to 20 degrees".
        is_comparable = 0 < high_number.data <= 5 * low.data or (gap in ("到", "至") and low.data > 1)
        if low.data < high_number.data and (is_range or is_comparable):
            _copy_unit(high, high_number, low)
    elif (low.symbol, high.symbol) == ("MONEY", "NUMBER") and low_number.stop == low.stop:
        # After a plain "to", a number may also be an account or a count: "send $10 to 20 people".
        is_comparable = high.data <= 5 * low_number.data and is_phrase_final(high)
        if low_number.data < high.data and (is_range or is_comparable):
            _copy_unit(low, low_number, high)


def _is_list_continued(node: Node) -> bool:
    return node.next_word in ("or", "或") or (node.next_word == "," and node.get_word(2) == "or")


def _get_number_node(node: Node) -> Node | None:
    """Return the numeral of `node`, which is a number or a measure with one numeral."""
    if node.symbol != "NUMBER" and node.symbol not in _MEASURE_SYMBOLS:
        return None
    if len(node.children) == 1 and node.children[0].symbol == "CENTS":
        node = node.children[0]
    numbers = [child for child in node.children if child.symbol in ("NUM", "LARGE")]
    return numbers[0] if len(numbers) == 1 else None


def _get_shared_scale(low: Node, high: Node, inherited_scale: int | None) -> int | None:
    """Return the product of the trailing scale words of `high`, or its `inherited_scale`, if it applies to `low`."""
    factors = [SCALES.get(word) or HAN_SCALES.get(word) or _SUFFIX_SCALES.get(word, 0) for word in reversed(high.words)]
    scales = (
        [inherited_scale]
        if inherited_scale
        else list(accumulate(takewhile(lambda factor: factor >= 100, factors), mul))
    )
    return next((scale for scale in reversed(scales) if high.data / 20 <= low.data * scale < high.data), None)


def _copy_unit(source: Node, source_number: Node, target: Node) -> None:
    """Convert the NUMBER `target` to the measure of `source`, whose numeral is `source_number`."""
    if not source_number.data or (source.symbol == "DURATION" and target.data < 0):
        return
    ratio = target.data / source_number.data
    if isinstance(source.data, Duration):
        target.data = source.data.scale_duration(ratio)
    elif isinstance(source.data, Quantity):
        target.data = source.data._replace(value=ratio * source.data.value)
    else:
        target.data = ratio * source.data
    target.symbol = source.symbol


def _propagate_recurrence(first: Node, second: Node) -> None:
    """Make the weekday `second` recur if `first` is weekly, as in "every Monday at 9 and Friday at 10"."""
    date = get_date(second.data)
    time = second.data.time if isinstance(second.data, TimeOnDate) else None
    if not first.data.weekdays or not date or date.cycle != "week" or isinstance(time, ClockRange):
        return
    recurrence = Recurrence("WEEKLY", first.data.interval, times=(time,) if isinstance(time, Clock) else ())
    if extended := add_recurring_date(recurrence, date):
        second.symbol = "RECURRENCE"
        second.data = extended


def _get_clock(node: Node, *, accepts_number: bool = False) -> Clock | None:
    if node.symbol == "NUMBER":
        return build_clock(node.data) if accepts_number and isinstance(node.data, int) and 0 < node.data <= 12 else None
    time = node.data.time if isinstance(node.data, TimeOnDate) else node.data
    return time if isinstance(time, Clock) else None


def _propagate_meridiem(members: list[Node]) -> None:
    """Copy a trailing "pm" or a leading 下午 to the `members` without one: "2, 3 or 4 pm", 下午三点或四点."""
    for left, right in reversed(list(pairwise(members))):
        source = _get_clock(right)
        if not source or not source.has_meridiem or not is_numeral(right.words[0]):
            continue
        is_listed = get_gap(left, right) != "," or _is_list_continued(right)
        clock = _get_clock(left, accepts_number=is_listed and right.symbol == "TIME" and left.previous_word != "for")
        if clock and len(clock.hours) > 1 and clock.hours[0] % 12 < source.hours[0] % 12:
            _replace_clock(left, clock.restrict_to_window(source.hours[0] // 12 * 12))
    for left, right in pairwise(members):
        source = _get_clock(left)
        is_pronoun = right.words == ["one"] and right.next_word  # "an alarm for 5 and one for 6"
        is_hour = is_phrase_final(right) and get_gap(left, right) in _CONJUNCTIONS and not is_pronoun
        clock = _get_clock(right, accepts_number=is_hour)
        if source and clock and len(clock.hours) > 1 and right.symbol != "DATETIME":
            is_later = source.has_meridiem and clock.hours[0] % 12 > source.hours[0] % 12
            _replace_clock(right, clock.restrict_to_window(source.hours[0]) if is_later else clock)


def _replace_clock(node: Node, clock: Clock) -> None:
    node.data = node.data._replace(time=clock) if isinstance(node.data, TimeOnDate) else clock
    node.symbol = "TIME" if node.symbol == "NUMBER" else node.symbol


def _propagate_zone(members: list[Node]) -> None:
    """Copy the only time zone among `members` to the other times, as in "3pm or 5pm PST"."""
    zones = {get_zone(member.data) for member in members} - {None}
    if len(zones) == 1:
        zone = zones.pop()
        for member in members:
            member.data = assign_zone(member.data, zone) or member.data


def _convert_day_numbers(members: list[Node]) -> None:
    """Convert numeric `members` next to a day of the month into dates: "Feb 2, 9 and 16", "6 and 7 April"."""
    for neighbor, member in chain(pairwise(members), pairwise(reversed(members))):
        date = get_date(neighbor.data) if neighbor.symbol in _DATED_SYMBOLS else None
        day = date.stated_date.day if date else 0
        if day and member.symbol in ("NUMBER", "ORDINAL") and _is_day_number(member, neighbor, day, members):
            member.symbol = "DATE"
            member.data = DAYS[member.data]


def _is_day_number(member: Node, neighbor: Node, neighbor_day: int, members: list[Node]) -> bool:
    """Return whether `member` continues the list of days that `neighbor` is in, and is not a count or a label."""
    if not isinstance(member.data, int) or member.data not in DAYS or not is_phrase_final(member):
        return False
    if member.next_word in ("-", "to"):
        return False
    is_before = member.first < neighbor.first
    facing_word = neighbor.words[neighbor.words[0] == "the"] if is_before else neighbor.words[-1]
    if not (
        is_numeral(facing_word) or facing_word in ("st", "nd", "rd", "th", "号", "日") or member.symbol == "ORDINAL"
    ):
        return False
    if member.symbol == "ORDINAL":
        return True
    is_list = len(members) > 2 or get_gap(*members) in _CONJUNCTIONS
    is_party_size = (
        member.next_word == "," and member.previous_word in ("for", "of") and member.get_word(-2) in PARTY_SIZE_CUES
    )
    return is_list and not is_party_size and (member.data < neighbor_day if is_before else member.data > neighbor_day)


def _get_stated_cycles(date: Calendar) -> tuple[str, ...]:
    """Return the cycles of the underspecified dates that `date` can complete."""
    date = date.stated_date
    cycles = ("month",) if date.day and date.cycle != "month" else ()
    has_year = isinstance(date.base, NumberedYear) or (
        isinstance(date.base, RelativePeriod) and date.base.unit == "year"
    )
    if has_year and date.selectors:
        return (*cycles, "year")
    is_adjacent_weekday = isinstance(date.base, AdjacentOccurrence) and date.base.calendar.cycle == "week"
    return ("week",) if is_adjacent_weekday or get_stated_week(date) else cycles


def _propagate_period_backward(members: list[Node]) -> None:
    """Copy a trailing week, month or year to earlier `members`: "Tuesday or Friday next week", "May and June 2028"."""
    source = None
    for member in reversed(members):
        date = get_date(member.data)
        if date and source and date.stated_date.cycle in _get_stated_cycles(source):
            week = get_stated_week(source)
            start = RangeStart(ClosedRange(date, source, is_inclusive=True, is_anchored_at_end=True))
            completed = PreferredDate(date.restrict_to_period(week), date) if week else start
            member.data = replace_date(member.data, Calendar(date.unit, base=completed, day=date.day))
        else:  # a period that precedes its day, as in "next Friday", "March 5" and all Chinese dates, is not shared
            starts_with_month = date and date.cycle == "year" and member.words[0] in CALENDAR_NAMES
            is_leading = starts_with_month or is_han(member.words[-1]) or member.words[0] in ("next", "this", "last")
            source = None if is_leading or (date and isinstance(date.base, AdjacentOccurrence)) else date


def _propagate_period_forward(members: list[Node]) -> None:
    """Copy a leading year, month or week to later `members`, as in "March 3rd, 4th or 5th" and 下周二、四."""
    dates = [date for member in members if (date := get_date(member.data))]
    for index, head in enumerate(dates):
        cycles = _get_stated_cycles(head)
        stop = index + 1
        while stop < len(dates) and dates[stop].stated_date.cycle in cycles:
            stop += 1
        followers = dates[index + 1 : stop]
        if (
            followers and head.cycle == "year" and not isinstance(members[index].data, ClosedRange)
        ):  # a list that has begun stays in the current year
            head = Calendar("day", base=RangeStart(ClosedRange(head, followers[-1], is_inclusive=True)), day=head.day)
            members[index].data = replace_date(members[index].data, head)
        week = get_stated_week(head)
        for member, date in zip(members[index + 1 :], followers, strict=False):
            completed = PreferredDate(date.restrict_to_period(week), date) if week else AnchoredDate(head, date)
            member.data = replace_date(member.data, Calendar(date.unit, base=completed, day=date.day))
