"""English rules for times of day, datetimes and open ranges."""

from ...chart import CONNECTOR, KEYWORD, Node, Rule, build_rules
from ...numerals import is_numeral
from ...rules.dates import TODAY, build_relative_period
from ...rules.guards import is_integer_in, is_phrase_final, is_unspaced, require_integer
from ...rules.ranges import build_open_range_rules
from ...rules.times import (
    AFTERNOON,
    AROUND_MIDNIGHT,
    AROUND_NOON,
    DAYTIME,
    EVENING,
    MIDNIGHT,
    MORNING,
    NIGHT,
    NOON,
    add_minutes,
    apply_day_part,
    build_clock,
    combine_date_and_time,
)
from ...temporal.dates import Now
from ...temporal.times import Clock, ClockRange, TimeOnDate
from ...tokens import is_latin, split_words
from .dates import CALENDAR_NAMES, PARTY_SIZE_CUES
from .numbers import is_spelled_out

_LABEL_OR_PRICE_CUES = split_words(
    "for of is was cost costs pay paid only just save add seat room flat apartment gate row"
)


def _has_time_cue(node: Node) -> bool:
    """Return whether a cue such as "at" or "alarm for" precedes `node`."""
    offset = 2 if node.previous_word in ("around", "about", "approximately", "like") else 1
    cue = node.get_word(-offset)
    verb = node.get_word(-offset - 1)
    if cue == "for":
        return verb in ("alarm", "reminder")
    return cue in ("at", "@") and verb not in ("look", "looking", "priced", "rated", "valued", "volume")


def _is_hour(node: Node) -> bool:
    """Return whether the bare number `node` is a time, as in "at 7"."""
    return _has_time_cue(node) and is_phrase_final(node)


def _is_compact_time(node: Node) -> bool:
    return _is_hour(node) and (node.words[0][0] == "0" or node[0].seconds in (900, 1800, 2700))


def _is_military_time(node: Node) -> bool:
    """Return whether a `node` such as `1930 hrs` is a time rather than a duration."""
    word = node.words[0]
    return word[0] == "0" or _has_time_cue(node) or (len(word) == 4 and word[2:] in ("15", "30", "45"))


def _is_hour_after_date(node: Node) -> bool:
    """Return whether the number in `node` is a time: "tomorrow around 7", "tomorrow 7 30", "tomorrow morning 7"."""
    day = node.children[0]
    if node[1].hours[0] in (19, 20) and node[1].seconds and is_spelled_out(node.children[1]) and day.symbol == "DATE":
        return False  # a year in words
    return is_phrase_final(node) and (day.stop < node.children[1].first or day.symbol == "DAYPART" or node[1].seconds)


def _is_not_party_size(node: Node) -> bool:
    """Return whether the number that starts `node` is a time, unlike in "a table for 2 in the evening"."""
    return (
        node.previous_word != "for"
        or node.get_word(-2) not in PARTY_SIZE_CUES
        or node.children[0].symbol != "HOUR"
        or node[0].seconds
    )


def _apply_meridiem(node: Node) -> Clock | None:
    time = node[0]
    first_hour = node[1]
    if time.has_meridiem or (time.hours[0] > 12 and first_hour == 0):
        return None
    return Clock((time.hours[0] % 12 + first_hour,), time.seconds, True)


def _inherit_next_meridiem(node: Node) -> Clock | None:
    """Apply the meridiem of the following time to the hour `node`, as for the 3 in "3 or 4 pm"."""
    hour = node.get_word(2)
    meridiem = node.get_word(3)
    if not (hour.isascii() and hour.isdigit()) or meridiem not in ("am", "pm") or not node[0].hours[0] < int(hour) < 12:
        return None
    return node[0].restrict_to_window(12 * (meridiem == "pm"))


def _parse_minutes(node: Node) -> int | None:
    """Parse the minutes of a `node` such as "7 30" or "seven thirty"."""
    word = node.sentence.words[node.first]
    return node[0] if (len(word) == 2 if word.isdigit() else node[0] >= 10) else None


def _build_hour_and_minutes(node: Node) -> Clock | None:
    return (
        build_clock(node[0], node[1] if len(node.children) > 1 else 0)
        if is_integer_in(node.children[0], 0, 23)
        else None
    )


def _build_minutes_to_hour(node: Node) -> Clock | None:
    """Parse `node` as a time such as "ten to four", which omits the word "minutes"."""
    return add_minutes(node[1], -node[0]) if node[0] in (5, 10, 15, 20, 25) else None


def _is_minutes_to_hour(node: Node) -> bool:
    """Return whether a `node` such as "10 to 4" is a time rather than a range of hours or numbers."""
    if _has_time_cue(node) or (is_spelled_out(node) and node.words[-1] == "midnight"):
        return is_phrase_final(node)
    return node[0] > 12 and (node.children[1].symbol == "TIME" or (is_spelled_out(node) and is_phrase_final(node)))


def _build_half_day_part(node: Node) -> TimeOnDate:
    return TimeOnDate(node[0].date, node[0].time._replace(half=-1 if node.words[0] == "early" else 1))


def _apply_letter_meridiem(node: Node) -> Clock | None:
    """Parse `node` as a time whose meridiem is one letter, as in `7p`."""
    return (
        node[0].restrict_to_window(12 * (node.words[-1] == "p"))
        if 0 < node[0].hours[0] <= 12 and not node[0].has_meridiem
        else None
    )


def _has_letter_time_cue(node: Node) -> bool:
    """Return whether a `node` such as `7p` is a time rather than a seat, an apartment or pence."""
    neighbors = (node.previous_word, node.next_word, node.get_word(2) if node.next_word == "on" else "")
    is_range_end = node.previous_word in ("-", "to", "and") and (
        node.get_word(-2) in ("a", "p", "am", "pm", "noon") or node.get_word(-2).isdigit() or ":" in node.get_word(-2)
    )
    is_range_start = node.next_word in ("-", "to") and node.get_word(3) in ("a", "p", "pm", "am")
    is_dated = any(word in CALENDAR_NAMES or word in ("today", "tomorrow", "tonight") for word in neighbors)
    is_cued = _has_time_cue(node) or node.previous_word in (
        "by",
        "from",
        "until",
        "till",
        "til",
        "before",
        "after",
        "around",
        "between",
    )
    is_afternoon = node.words[-1] == "p" and (
        is_range_end or (node.previous_word not in _LABEL_OR_PRICE_CUES and is_phrase_final(node))
    )
    return is_cued or is_dated or is_range_start or is_afternoon


def _lacks_object(node: Node) -> bool:
    """Return whether the "or before" in `node` ends its phrase, unlike in "before 2018 or before 2000"."""
    has_object = is_numeral(node.next_word) or node.next_word in CALENDAR_NAMES or node.next_word in ("than", "the")
    return not (has_object and node.words[-1] in ("before", "after", "earlier", "later"))


RULES = [
    *build_rules(
        "NOW", dict.fromkeys(("!<EDGE now", "now >EDGE", "right_now|right_away|at_the_moment|at_present"), Now())
    ),
    *build_rules("TIME", {"noon|noonish|midday|mid-day|noontime": NOON, "midnight|mid_night|mid-night": MIDNIGHT}),
    *build_rules("PART", {"morning": MORNING, "afternoon": AFTERNOON, "evening": EVENING, "daytime": DAYTIME}),
    Rule("PART", "night|nighttime|night-time|night_time", NIGHT),
    Rule("PART", "!<early|late early in_the? PART", lambda node: node[0]._replace(half=-1)),
    Rule("PART", "!<early|late late|later in_the|at? PART", lambda node: node[0]._replace(half=1)),
    Rule(
        "HOURS",
        "PART",
        None,
        lambda node: (
            node.previous_word in ("the", "at", "in") or node[0].half or not node.previous_word + node.next_word
        ),
    ),
    Rule("DAYPART", "tonight|2nite|2night", TimeOnDate(TODAY, NIGHT)),
    Rule("DAYPART", "this PART", lambda node: TimeOnDate(TODAY, node[0])),
    Rule("DAYPART", "this eve", TimeOnDate(TODAY, EVENING)),
    Rule("DAYPART", "DATE eve", lambda node: TimeOnDate(node[0], EVENING), lambda node: node[0].cycle != "year"),
    Rule("DAYPART", "last night|evening", TimeOnDate(build_relative_period("day", -1), NIGHT)),
    Rule("DAYPART", "early|late DAYPART", _build_half_day_part),
    Rule("DAYPART", "DATE|WEEKDAY ,? in_the|at PART", combine_date_and_time),
    Rule("DAYPART", "the? PART of|on DATE", combine_date_and_time),
    Rule("MINUTES", "NUM", _parse_minutes, lambda node: node.first and is_integer_in(node.children[0], 0, 99)),
    Rule("MINUTES", "oh|o NUM", None, require_integer(1, 9)),
    Rule("HOUR", "NUM MINUTES", _build_hour_and_minutes),
    Rule("HOUR", "NUM - MINUTES", _build_hour_and_minutes, is_spelled_out),
    Rule("TIME", "<at|@|for|around|about|approximately|like HOUR", None, _is_hour),
    Rule("TIME", "<before|after|until|till|til HOUR", None, lambda node: is_phrase_final(node) and node[0].hours[0]),
    Rule("TIME", "HOUR >or|and", _inherit_next_meridiem),
    Rule("TIME", "HHMM", None, _is_compact_time),
    Rule("TIME", "HHMM hours|hrs|h", None, _is_military_time),
    Rule("TIME", "TIME hrs|hours|h|sharp"),
    Rule("TIME", "NUM h|hr|hrs MINUTES?", _build_hour_and_minutes, _has_time_cue),
    Rule("TIME", "!<for|in NUM h MINUTES", _build_hour_and_minutes, require_integer(13, 23)),
    Rule("TIME", "HOUR|TIME o'clock|oclock|o_clock|'o_clock|o'_clock"),
    Rule("TIME", "HOUR|TIME -? ish", None, lambda node: is_phrase_final(node) or node.next_word in ("am", "pm")),
    Rule("MERIDIEM", "am|a.m|a.m.|a_m", 0, lambda node: node.next_word != "i" or node.sentence.is_attached(node.first)),
    Rule("MERIDIEM", "pm|p.m|p.m.|p_m", 12),
    Rule("TIME", "HOUR|HHMM|TIME MERIDIEM", _apply_meridiem),
    Rule("TIME", "TIME a|p", lambda node: node[0].restrict_to_window(12 * (node.words[-1] == "p")), is_unspaced),
    Rule("LETTERTIME", "HOUR|HHMM a|p !>each|per|off|coin|coins", _apply_letter_meridiem, is_unspaced),
    Rule("LOOSETIME", "LETTERTIME"),
    Rule("TIME", "LETTERTIME", None, _has_letter_time_cue),
    Rule(
        "TIME",
        "HOUR|TIME p >EDGE|.|,|?|on|today|tomorrow",
        _apply_letter_meridiem,
        lambda node: _has_time_cue(node) or node.children[0].symbol == "TIME",
    ),
    Rule("IGNORED", "NUM|FIGURES MERIDIEM", KEYWORD),
    Rule(
        "TIME",
        "HOUR|TIME noon|midday",
        lambda node: node[0].restrict_to_window(AROUND_NOON),
        lambda node: 12 in node[0].hours,
    ),
    Rule(
        "TIME",
        "HOUR|TIME midnight",
        lambda node: node[0].restrict_to_window(AROUND_MIDNIGHT),
        lambda node: 12 in node[0].hours,
    ),
    Rule("TIME", "HOUR|HHMM|TIME in_the|at PART", apply_day_part, _is_not_party_size),
    # "20 to 6 in the evening" is a time, but "5 to 6 in the evening" is a range.
    Rule(
        "TIME",
        "LOOSETIME in_the|at PART",
        apply_day_part,
        lambda node: not 0 < -node[0].seconds < 60 * node[0].hours[0],
    ),
    Rule(
        "HOUR",
        "NUM ,|; MINUTES",
        _build_hour_and_minutes,
        lambda node: is_unspaced(node) and (_has_time_cue(node) or node.next_word in ("am", "pm")),
    ),
    Rule("TIME", "TIME|LOOSETIME PART", apply_day_part),
    Rule(
        "TIME",
        "HOUR PART",
        apply_day_part,
        lambda node: (
            node[0].seconds or len(node.children[0].children) == 2 or (_has_time_cue(node) and is_phrase_final(node))
        ),
    ),
    Rule("TIME", "PART at|around|at_around TIME", apply_day_part),
    Rule("HOURS", "HOURS|LOOSEHOURS in_the|at PART", apply_day_part),
    Rule("HOURS", "LOOSEHOURS", None, lambda node: is_spelled_out(node) and all(time.seconds for time in node[0])),
    *build_rules("OFFSET", {"half >past|-|after": 30, "a? quarter": 15}),
    Rule(
        "OFFSET",
        "a? FRACTION >past|after|to|till|til",
        lambda node: {0.25: 15, 0.5: 30}.get(node[0]),
        lambda node: not is_latin(node.words[-1]) and (node.next_word != "to" or _has_time_cue(node)),
    ),
    Rule("OFFSET", "NUM minute|minutes|min|mins"),
    Rule("TIME", "OFFSET -? past|after HOUR|TIME", lambda node: add_minutes(node[1], node[0])),
    Rule("TIME", "NUM past HOUR|TIME", lambda node: add_minutes(node[1], node[0]), require_integer(1, 59)),
    Rule(
        "TIME",
        "<at NUM after HOUR|TIME",
        lambda node: add_minutes(node[1], node[0]),
        lambda node: node[0] in (5, 10, 20, 25),
    ),
    Rule(
        "TIME", "OFFSET to|till|til|before HOUR|TIME !>hour|hours|minutes", lambda node: add_minutes(node[1], -node[0])
    ),
    Rule("TIME", "<EDGE|at|for|around|about half HOUR", lambda node: add_minutes(node[0], 30), is_phrase_final),
    Rule("LOOSETIME", "!<from|between NUM to HOUR|TIME", _build_minutes_to_hour),
    Rule("TIME", "!<from|between NUM to HOUR|TIME", _build_minutes_to_hour, _is_minutes_to_hour),
    Rule("AT", ",? at|around|about|at_around|at_about|-", CONNECTOR),
    Rule("DATETIME", "DATE|DAYPART|LOOSEDATE|WEEKDAY|NTHDAY AT TIME", combine_date_and_time),
    Rule("DATETIME", "DATE|DAYPART for TIME", combine_date_and_time),
    Rule("DATETIME", "DATE|DAYPART around|about? HOUR", combine_date_and_time, _is_hour_after_date),
    Rule("DATETIME", "TIME ,|on|for? DATE|DAYPART", combine_date_and_time),
    Rule(
        "DATETIME",
        "HOUR DAYPART",
        combine_date_and_time,
        lambda node: node[0].seconds or node.previous_word in ("around", "by"),
    ),
    Rule(
        "DATETIME",
        "<EDGE HOUR DAYPART",
        combine_date_and_time,
        lambda node: node[1].time == MORNING or node[0].hours[0] > 6,
    ),
    Rule("DATETIME", "HOUR on? DATE", combine_date_and_time, lambda node: len(node.children[0].children) == 2),
    Rule("RANGE", "HOURS ,|on? DATE|DAYPART", combine_date_and_time),
    Rule("RANGE", "!<for LOOSEHOURS ,|on? DATE|DAYPART", combine_date_and_time),
    Rule("RANGE", "DATE|DAYPART AT HOURS", combine_date_and_time, lambda node: isinstance(node[1], ClockRange)),
    *build_open_range_rules("before|earlier_than|prior_to around|about? {}", "before"),
    *build_open_range_rules("until|till|til|up_to|up_until|by around|about? {}", "until"),
    *build_open_range_rules("no_later_than|not_later_than|not_after|as_late_as {}", "until"),
    *build_open_range_rules("on_or_before|in_or_before|through|ending_on {}", "through"),
    *build_open_range_rules("{} or_earlier|or_before|and_earlier|at_the_latest", "through", _lacks_object),
    *build_open_range_rules("after|later_than around|about? {}", "after"),
    *build_open_range_rules("since {}", "since"),
    *build_open_range_rules("STARTING|on_or_after|in_or_after|no_earlier_than|not_before|as_early_as|as_of {}", "from"),
    *build_open_range_rules("from? {} onwards|onward|or_later|and_later|or_after", "from", _lacks_object),
    *build_open_range_rules("{} and_after >EDGE|.|?|,", "from"),
]
