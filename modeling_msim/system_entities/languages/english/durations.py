"""English rules for durations, and for dates and ranges that are defined by one."""

from ...chart import CONNECTOR, KEYWORD, Node, Rule, build_rules
from ...numerals import is_numeral
from ...rules.dates import (
    TODAY,
    WEEKDAYS,
    WEEKEND,
    build_adjacent_weekday,
    build_enclosing_week,
    build_relative_period,
    shift_date,
)
from ...rules.durations import (
    build_deadline_range,
    build_duration,
    build_from_now_rules,
    build_rolling_window,
    build_shifted_range,
)
from ...rules.guards import is_in_identifier, is_integer_in, is_phrase_final, is_unspaced, require_integer
from ...temporal.dates import Calendar, Shift
from ...temporal.periods import UNITS, Duration, Expression
from ...temporal.ranges import ClosedRange, DurationRange
from ...temporal.times import Clock, ClockRange, TimeOnDate
from ...tokens import is_latin
from .dates import DEFINITE_ARTICLE, WEEKDAY_NAMES, add_days

_UNITS = {
    "millisecond|milliseconds|ms|msec": "millisecond",
    "second|seconds|sec|secs": "second",
    "minute|minutes|min|mins": "minute",
    "hour|hours|hr|hrs|h": "hour",
    "day|days": "day",
    "week|weeks": "week",
    "fortnight|fortnights": "fortnight",
    "month|months|mo": "month",
    "year|years": "year",
    "decade|decades": "decade",
    "century|centuries": "century",
}
_LETTER_UNITS = {"s": "second", "m": "minute", "d": "day"}


def _build_counted_duration(node: Node) -> Duration | None:
    """Parse `node` as a count and a unit: "a twenty second timer", but not the ordinal "the twenty second"."""
    if node.words[-1] == "second" and is_latin(node.words[0]) and node[0] > 1:
        is_ordinal = node.previous_word == "the" or (node.previous_word not in ("for", "in") and is_phrase_final(node))
        return None if is_ordinal or node.next_word == "of" else build_duration(node[0], node[1])
    is_age = node.next_word == "-" and node.get_word(2) == "old"
    is_year = 1900 < node[0] < 2100 and node.words[-1] in ("h", "week", "quarter", "year")  # 2028 week 23
    return (
        None
        if is_age or is_year or (is_in_identifier(node) and node.words[-1] != "h")
        else build_duration(node[0], node[1])
    )


def _build_single_unit(node: Node) -> Duration | None:
    """Parse `node` as an article and a unit, except in a rate ("$5 a day") or an ordinal ("a second card")."""
    if node.words[-1] == "second" and not (node.previous_word in ("in", "for") and is_phrase_final(node)):
        return None
    return None if is_numeral(node.previous_word) else UNITS[node[0]]


def _build_sexagesimal_duration(node: Node) -> Duration | None:
    """Parse a `node` such as `1h30`, `5m30s`, or "1 hour 30" at the end of the text."""
    is_complete = is_unspaced(node) or node.words[-1] in ("m", "s") or node.next_word in ("", ".", "please")
    unit = "minute" if node.children[0].next_word[0] == "h" else "second"
    return (
        build_duration(node[0] * 60 + node[1], unit) if is_integer_in(node.children[1], 1, 59) and is_complete else None
    )


def _build_letter_duration(node: Node) -> Duration | None:
    """Parse `node` as a duration with a one-letter unit, such as `5m` or `30s`."""
    is_duration = is_unspaced(node) and is_phrase_final(node) and is_integer_in(node.children[0], 1, 59)
    return build_duration(node[0], _LETTER_UNITS[node.words[-1]]) if is_duration else None


def _get_direction(node: Node) -> int:
    """Return -1 if the preposition after the first child of `node` refers to the past, and 1 otherwise."""
    return -1 if node.children[0].next_word in ("before", "prior", "earlier", "ago") else 1


def _sign_count(node: Node, count: int = 1) -> int:
    """Return `count`, negated if the preposition before the last child refers to the past."""
    return -count if node.children[-1].previous_word in ("before", "preceding") else count


def _build_adjacent_weekend(node: Node) -> Calendar:
    """Return the weekend that starts after the date in `node`, or ends before it."""
    direction = _sign_count(node)
    return WEEKEND.restrict_to_period(
        build_enclosing_week(build_adjacent_weekday(WEEKDAYS[5 if direction > 0 else 6], direction, node[0]))
    )


def _build_counted_weekday(node: Node) -> Calendar:
    """Parse a `node` such as "two Fridays from now" or "three Mondays ago"."""
    return build_adjacent_weekday(node[1], -node[0] if node.words[-1] == "ago" else node[0], TODAY)


def _build_shifted_date(node: Node) -> Calendar | None:
    """Shift the date in `node` by its duration. "3 nights from Friday" is rejected, since Friday is its start."""
    is_stay = node.children[0].words[-1].startswith("night")
    return None if is_stay else shift_date(node[1], node[0], _get_direction(node))


def _build_shifted_time(node: Node) -> Clock | None:
    if not Duration() < node[0] < Duration(seconds=12 * 3600):
        return None
    return node[1]._replace(seconds=node[1].seconds + _get_direction(node) * int(node[0].seconds))


def _build_duration_range(node: Node) -> DurationRange | ClockRange | None:
    """Combine the start and the duration in `node`, in either order. A date with nights or hours stays two entities."""
    start, duration = (node[1], node[0]) if isinstance(node[0], Duration) else (node[0], node[1])
    if isinstance(start, Clock):
        end = start._replace(seconds=start.seconds + int(duration.seconds))
        return ClockRange(start, end) if Duration() < duration < UNITS["day"] else None
    is_stay = "night" in node.words or "nights" in node.words
    return None if is_stay or (isinstance(start, Calendar) and duration.seconds) else DurationRange(start, duration, 1)


def _build_inverted_window(node: Node) -> Expression | None:
    """Parse `node` as a rolling window whose count precedes the direction, as in "the 5 past minutes"."""
    duration = build_duration(node[0], node[2])
    return build_rolling_window(duration, node[1]) if duration and node[1] and node.words[-1][-1] == "s" else None


def _build_quarter_range(node: Node) -> ClosedRange | None:
    """Parse a `node` such as "the last two quarters" as complete calendar quarters."""
    first, last = sorted((node[0], node[0] * node[1]))
    return (
        ClosedRange(build_relative_period("quarter", first), build_relative_period("quarter", last), is_inclusive=True)
        if first
        else None
    )


RULES = [
    *build_rules("UNIT", _UNITS),
    Rule("DURATION", "NUM|FRACTION -|more|whole|full? UNIT !>old", _build_counted_duration),
    Rule("DURATION", "NUM -|more? night|nights !>club", lambda node: build_duration(node[0], "day")),
    Rule("DURATION", "<for a night !>out", UNITS["day"]),
    Rule("DURATION", "!<once|twice|times|dollars|euros|pounds|what a|an UNIT", _build_single_unit),
    Rule("DURATION", "<for another|a_whole|a_full|an_entire|the_whole UNIT", _build_single_unit),
    Rule("IGNORED", "in? DURATION or two|three ago|later|from_now?", KEYWORD, is_phrase_final),
    Rule("DURATION", "all day|week|month|year", lambda node: UNITS[node.words[-1]]),
    Rule("DURATION", "a? couple of? UNIT", lambda node: build_duration(2, node[0])),
    Rule("DURATION", "a? half -|a|an? UNIT", lambda node: build_duration(0.5, node[0])),
    Rule("DURATION", "a? quarter of? an? hour", Duration(seconds=900)),
    Rule("DURATION", "FRACTION of? a|an UNIT", lambda node: build_duration(node[0], node[1])),
    Rule("DURATION", "NUM UNIT and FRACTION", lambda node: build_duration(node[0] + node[2], node[1])),
    Rule("DURATION", "a|an? UNIT and FRACTION", lambda node: build_duration(1 + node[1], node[0])),
    Rule("DURATION", "NUM h|hr|hrs|hour|hours NUM m?", _build_sexagesimal_duration, require_integer(0, 999)),
    Rule("DURATION", "NUM min|mins|minute|minutes NUM s?", _build_sexagesimal_duration),
    Rule("DURATION", "NUM m NUM s", _build_sexagesimal_duration),
    Rule("DURATION", "<in|for|within|timer NUM s|m|d", _build_letter_duration),
    Rule("DURATION", "NUM d", _build_letter_duration, lambda node: node.get_word(2) in ("h", "hr", "hrs")),
    Rule("DURATION", "<for NUM quarters !>of", lambda node: build_duration(node[0], "quarter")),
    Rule("RANGE", "the? ADJACENT NUM quarters !>of", _build_quarter_range, require_integer(2, 99, child_index=1)),
    Rule("RANGE", "in NUM -|to|or DURATION", lambda node: build_shifted_range(node, 1)),
    Rule("RANGE", "NUM -|to|or DURATION from_now|later", lambda node: build_shifted_range(node, 1)),
    Rule("RANGE", "NUM -|to|or DURATION ago", lambda node: build_shifted_range(node, -1)),
    *build_from_now_rules("in about|around|another|like|exactly? DURATION time|'_time|'s_time?", 1),
    *build_from_now_rules("in? DURATION from_now|later|later_today|hence|in_the_future", 1),
    *build_from_now_rules("DURATION ago|ago_today|before_now|in_the_past", -1),
    *build_from_now_rules("!<go|skip|jump|it DURATION back", -1, is_phrase_final),
    Rule("DATE", "!<for DURATION after|from|before|prior_to DATE", _build_shifted_date),
    Rule("BESIDE", "after|before|following|preceding", CONNECTOR),
    Rule("DATE", f"{DEFINITE_ARTICLE} day BESIDE DATE", lambda node: add_days(node[0], _sign_count(node))),
    Rule("DAYPART", "the PART BESIDE DATE", lambda node: TimeOnDate(add_days(node[1], _sign_count(node)), node[0])),
    Rule(
        "DATE",
        f"{DEFINITE_ARTICLE} WEEKDAY BESIDE DATE",
        lambda node: build_adjacent_weekday(node[0], _sign_count(node), node[1]),
    ),
    Rule(
        "DATE",
        "the? ORD WEEKDAY BESIDE DATE",
        lambda node: build_adjacent_weekday(node[1], _sign_count(node, node[0]), node[2]),
        require_integer(1, 9),
    ),
    Rule("SPAN", f"{DEFINITE_ARTICLE} weekend BESIDE DATE", _build_adjacent_weekend),
    Rule(
        "SPAN",
        f"{DEFINITE_ARTICLE} week BESIDE DATE",
        lambda node: build_enclosing_week(add_days(node[0], _sign_count(node, 7))),
    ),
    *build_rules(
        "WEEKDAYS",
        {words.partition("|")[0] + "s": day for words, day in zip(WEEKDAY_NAMES.split(), WEEKDAYS, strict=True)},
    ),
    Rule("DATE", "NUM WEEKDAYS from_now|ago", _build_counted_weekday, require_integer(1, 99)),
    Rule("WEEKS", "!<for a week|fortnight", lambda node: UNITS[node.words[-1]]),
    Rule("DATE", "DURATION ago DATE", _build_shifted_date, lambda node: node.words[-1] in ("yesterday", "tomorrow")),
    Rule("DATE", "WEEKS on? DATE", _build_shifted_date, lambda node: not node[1].day),
    Rule("DATETIME", "DURATION after|before DATETIME", lambda node: Shift(node[1], node[0], _get_direction(node))),
    Rule("TIME", "!<for DURATION after|before|later_than|earlier_than TIME", _build_shifted_time),
    Rule("RANGE", "within|in_less_than|in_under the_next? DURATION", build_deadline_range),
    Rule(
        "RANGE",
        "the? ADJACENT DURATION !>of",
        lambda node: build_rolling_window(node[1], node[0]),
        lambda node: node[0],
    ),
    Rule("RANGE", "the? NUM ADJACENT UNIT", _build_inverted_window),
    Rule("RANGE", "the? next minute|hour|fortnight", lambda node: build_rolling_window(UNITS[node.words[-1]], 1)),
    Rule("RANGE", "the? last|previous hour|fortnight", lambda node: build_rolling_window(UNITS[node.words[-1]], -1)),
    Rule(
        "RANGE",
        "the? past minute|hour|day|week|fortnight|month|year",
        lambda node: build_rolling_window(UNITS[node.words[-1]], -1),
    ),
    Rule("STARTING", "starting|beginning|commencing on|from|at|in?", KEYWORD),
    Rule("RANGE", "for DURATION from|STARTING DATE|DATETIME", _build_duration_range),
    Rule("RANGE", "DURATION STARTING DATE|DATETIME", _build_duration_range),
    Rule("RANGE", "from|STARTING DATE|DATETIME for DURATION", _build_duration_range),
    Rule("HOURS", "for DURATION from|STARTING TIME", _build_duration_range),
    Rule("HOURS", "for DURATION from|STARTING HOUR", _build_duration_range, is_phrase_final),
    Rule("HOURS", "from|STARTING TIME for DURATION", _build_duration_range),
]
