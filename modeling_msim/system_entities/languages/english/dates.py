"""English rules for dates and longer calendar periods."""

from ...chart import KEYWORD, Node, Rule, build_rules
from ...numerals import is_numeral
from ...rules.dates import (
    DAYS,
    FIRST_DAY,
    LAST_DAY,
    MONTHS,
    TODAY,
    WEEKDAYS,
    WEEKEND,
    attach_weekday,
    build_adjacent_weekday,
    build_edge_units,
    build_enclosing_week,
    build_nesting_rules,
    build_nth_unit,
    build_nth_weekday,
    build_period_fraction,
    build_relative_period,
    build_same_day,
    build_weekday_in_week,
    build_year,
    shift_date,
    shift_to_period,
)
from ...rules.guards import is_integer_in, is_phrase_final, is_unspaced, require_integer
from ...rules.ranges import build_date_range, build_range_rules
from ...rules.times import nest_date
from ...temporal.dates import AdjacentOccurrence, Calendar, Now, NumberedYear
from ...temporal.periods import UNITS
from ...temporal.ranges import ClosedRange, Remainder
from ...temporal.selectors import DayOffset
from ...tokens import split_words
from .holidays import ENGLISH_HOLIDAYS
from .numbers import is_spelled_out

_MONTH_NAMES = (
    "january|jan february|feb march|mar april|apr may june|jun july|jul august|aug september|sep|sept october|oct"
)
_MONTH_NAMES += " november|nov december|dec"
WEEKDAY_NAMES = (
    "monday|mon tuesday|tue|tues wednesday|wed|weds thursday|thu|thur|thurs friday|fri saturday|sat sunday|sun"
)
_DAYS = {
    "today|todays|2day": 0,
    "tomorrow|2moro|2morrow|2mrw|2mro": 1,
    "yesterday": -1,
    "the? day after tomorrow": 2,
    "overmorrow": 2,
    "the? day before yesterday": -2,
}
_DECADES = "twenties thirties forties|fourties fifties sixties seventies eighties nineties"
_DATE_CUES = "on|by|from|until|till|since|before|after|due|for|starting|next|this|last|coming"
_MONTH_CUES = "in|of|during|since|until|till|before|after|through|early|late|mid|by"
_SHORT_MONTHS = split_words("jan feb mar apr jun jul aug sep sept oct nov dec")
_HOMOGRAPH_MONTHS = _SHORT_MONTHS | split_words("march april may june august")
MONTH_WORDS = frozenset(_MONTH_NAMES.replace("|", " ").split())
CALENDAR_NAMES = MONTH_WORDS | split_words(WEEKDAY_NAMES.replace("|", " "))
_AFTER_MODAL = split_words("i be have not we you also need want")
PARTY_SIZE_CUES = split_words("table reservation room dinner lunch party seats")
_DIRECTIONS = split_words("later earlier after before")
DEFINITE_ARTICLE = "!<a|any|some|every|each|one the?"


def add_days(date: Calendar, day_count: int) -> Calendar:
    """Return the day that is `day_count` days after `date`.

    Args:
        date: The origin.
        day_count: The offset; negative for an earlier day.
    """
    return date.add_selector("day", DayOffset(day_count))._replace(day=0)


def _build_day_range_in_month(node: Node) -> ClosedRange | None:
    """Parse `node` as a range of day numbers in a relative month, as in "from 4 to 22 next month"."""
    is_range = node[2].unit == "month" and node[0].day < node[1].day and node.children[2].words[0] not in MONTH_WORDS
    return ClosedRange(node[0].restrict_to_period(node[2]), node[1].restrict_to_period(node[2])) if is_range else None


def _parse_slashed_date(node: Node) -> Calendar | None:
    """Parse `node` as a date such as `Jan/5/2028`, whose day and year are one token."""
    day, _, year = node[1].partition("/")
    is_date = day.isdigit() and int(day) in DAYS and year.isdigit() and len(year) in (2, 4)
    return DAYS[int(day)].restrict_to_period(node[0]).restrict_to_period(build_year(int(year))) if is_date else None


def _is_uncued_numeric_date(node: Node) -> bool:
    """Return whether a `node` such as `3/14` is a date without a cue, unlike small fractions and ratings."""
    numerator, denominator = node.words[0].split("/")
    return not int(numerator) <= int(denominator) <= 10 or "0" in numerator[0] + denominator[0]


def _is_day_of_month(node: Node) -> bool:
    """Return whether the ordinal `node` is a date: "the 23rd", but not "the 2nd floor" or "the 3rd or 4th of May"."""
    if not is_phrase_final(node) or node.words[-1] == "day":
        return False
    if node.next_word in ("or", "and") and not MONTH_WORDS.isdisjoint(node.get_window(0, 6)):
        return False
    if node.previous_word in ("or", "and", "&") and not MONTH_WORDS.isdisjoint(node.get_window(4, 0)):
        return True
    is_in_digits = node.words[-1] in ("st", "nd", "rd", "th")
    if is_in_digits or node[0].day > 3:
        return node.previous_word in _DATE_CUES.split("|") or (
            is_in_digits and node.words[0] == "the" and node[0].day > 3
        )
    return node.previous_word in ("on", "until", "by") and node.words[-1] != "one"


def _is_month(node: Node) -> bool:
    """Return whether the last token of `node` is a month name rather than the modal verb "may"."""
    return node.words[-1] != "may" or node.next_word not in _AFTER_MODAL or node.words[-2:-1] == ["of"]


def _is_day_first(node: Node) -> bool:
    """Return whether the number before the month in `node` is its day, unlike in "a table for 2 May 5"."""
    is_party_size = (
        node.previous_word == "for"
        and node.get_word(-2) in PARTY_SIZE_CUES
        and node.next_word.isdigit()
        and len(node.next_word) < 3
    )
    return _is_month(node) and not is_party_size


def _is_month_first(node: Node) -> bool:
    return node.words[0] != "may" or node.previous_word not in ("i", "you", "we", "it", "they", "this")


def _is_apposition(node: Node) -> bool:
    """Return whether the second date in `node` restates the first: "tomorrow, 5 March", "this Friday (June 15)"."""
    return not node[0].day and node[1].day and not node[0].cycle and ("(" in node.words) == (")" in node.words)


def _is_plausible_year(node: Node) -> bool:
    """Return whether the last child of `node` is more likely a year than an amount or a time."""
    year = node[-1].base.year
    return year < 100 or 1900 <= year < 2100 or (1600 < year < 1900 and node.next_word in ("", ".", "?"))


def _is_leading_year(node: Node) -> bool:
    """Return whether the number that starts `node` is a year, as in "2027 March 5" but not "send 2000 March 5"."""
    is_dated = node[1].day or node[1].unit in ("month", "quarter", "half")
    return is_dated and (
        node.words[1] in ("-", "/") or (1900 if node[1].unit == "quarter" else 2000) < node[0].base.year < 2100
    )


def _is_standalone_year(node: Node) -> bool:
    return (
        _is_plausible_year(node)
        and is_phrase_final(node)
        and node.get_word(-2) not in ("more", "less", "ending", "ends")
    )


def _parse_spoken_year(node: Node) -> Calendar | None:
    """Parse `node` as a year in words, such as "nineteen seventy two"."""
    is_year = (
        is_integer_in(node.children[0], 19, 20)
        and is_spelled_out(node)
        and is_integer_in(node.children[1], 1 if "oh" in node.words else 10, 99)
    )
    return build_year(node[0] * 100 + node[1]) if is_year else None


def _parse_short_year_date(node: Node) -> Calendar | None:
    """Parse a `node` like `5-Jan-28`, `05JAN28` or `5 Jan 98`. After a space, up to 31 may be an hour or a day."""
    is_year = len(node.words[-1]) == 2 and (is_unspaced(node) or (node[2] > 31 and is_phrase_final(node)))
    return node[0].restrict_to_period(node[1]).restrict_to_period(build_year(node[2])) if is_year else None


def _parse_decade(node: Node) -> Calendar | None:
    """Parse `node` as a decade such as `1990s` or `the 90s`."""
    is_short = node.words[0] == "the" and is_integer_in(node.children[0], 20, 90)
    is_decade = node[0] % 10 == 0 and (is_short or is_integer_in(node.children[0], 1500, 2090))
    return build_year(node[0], "decade") if is_decade else None


def _build_adjacent_occurrence(node: Node) -> Calendar | None:
    direction = node[0]
    calendar = node[1]
    if calendar.cycle not in ("week", "year") or not _is_month(node):
        return None
    return Calendar(calendar.unit, base=AdjacentOccurrence(calendar, direction), day=calendar.day)


def _build_nearest_weekend(node: Node) -> Calendar:
    """Return the weekend before the date in `node` if it is a Monday or Tuesday, and otherwise that of its week."""
    return WEEKEND.restrict_to_period(build_enclosing_week(add_days(node[0], -2)))


def _is_week_origin(node: Node) -> bool:
    """Return whether "week" in `node` adds seven days to the preceding date: "tomorrow week", "Friday week"."""
    return (
        (node.words[0] in ("today", "tomorrow") or node[0] in WEEKDAYS)
        and is_phrase_final(node)
        and not is_numeral(node.next_word)
    )


def _apply_year_to_range(node: Node) -> ClosedRange | None:
    """Assign the trailing year of `node` to the first endpoint, as in "March 5 to 7, 2027"."""
    date_range = node[0]
    if (
        isinstance(date_range, ClosedRange)
        and isinstance(date_range.first, Calendar)
        and date_range.first.cycle == "year"
    ):
        return date_range._replace(first=date_range.first.restrict_to_period(node[1]))
    return None


def _build_remainder(node: Node) -> Remainder | None:
    is_current = node[0] == build_relative_period(node[0].unit, 0)
    return Remainder(node[0], -1 if node.words[0] == "earlier" else 1) if is_current else None


def _is_listed_number(node: Node) -> bool:
    """Return whether the number after the comma in `node` starts a range or a time: "in March, 3 to 5 nights"."""
    return (
        node.children[1].symbol == "DAYNUM"
        and node.next_word in ("to", "or", "-", "in", "at")
        and node.previous_word == "in"
    )


def _is_day_before_comma(node: Node) -> bool:
    """Return whether the number in a `node` such as "5th, April" is the day, unlike in "party of 5, April 3"."""
    has_day = is_numeral(node.next_word) and len(node.next_word) != 4
    is_cued = node.children[0].symbol == "NTHDAY" or (
        node.previous_word not in ("of", "for", "at", "room", "table", "seat", "number", "#") and is_phrase_final(node)
    )
    return _is_month(node) and not has_day and (is_cued or _is_followed_by_year(node))


def _is_followed_by_year(node: Node) -> bool:
    return len(node.next_word) == 4 and node.next_word.isdigit()


def _parse_leading_quarter(node: Node) -> Calendar | None:
    """Parse `node` as a quarter whose number precedes the letter, as in `3Q` and `3Q28`."""
    quarter = build_nth_unit("quarter", node[0], "year")
    if len(node.children) == 1:
        return quarter
    return (
        quarter.restrict_to_period(build_year(node[1]))
        if len(node.words[-1]) in (2, 4) and is_integer_in(node.children[1], 0, 2099)
        else None
    )


def _has_annual_date(node: Node) -> bool:
    return node[0].cycle == "year" or isinstance(node[0].base, NumberedYear)


RULES = [
    *build_rules("DATE", {words: build_relative_period("day", offset) for words, offset in _DAYS.items()}),
    *build_rules("DATE", ENGLISH_HOLIDAYS),
    *build_rules("MONTH", dict(zip(_MONTH_NAMES.split(), MONTHS, strict=True))),
    *build_rules(
        "WEEKDAY",
        {f"!<' {words}": day for words, day in zip(WEEKDAY_NAMES.split(), WEEKDAYS, strict=True)},
    ),
    Rule(
        "MONTH",
        "MONTH .",
        None,
        lambda node: (
            is_numeral(node.next_word) and (node.words[0] in _SHORT_MONTHS or node.sentence.is_attached(node.stop))
        ),
    ),
    Rule("WEEKDAY", "WEEKDAY .", None, lambda node: node.next_word and not node.words[0].endswith("day")),
    Rule("DATE", "WEEKDAY", None, lambda node: node.words[0] not in ("sat", "sun") and node.words[-1] != "."),
    Rule(
        "DATE", f"<{_DATE_CUES} WEEKDAY|LOOSEDATE", None, lambda node: node.words[-1] != "." and is_phrase_final(node)
    ),
    Rule("DATE", "LOOSEDATE !>of|stars|cup|cups|inch|tsp|tbsp", None, _is_uncued_numeric_date),
    Rule("DATE", "<by|before|until the? end_of_day|end_of_the_day|eod|cob|close_of_business", TODAY),
    Rule("DATE", "the? end_of_day|eod|cob|close_of_business on? DATE"),
    *build_rules(
        "DATE",
        {
            f"eo{unit[0]}": LAST_DAY.restrict_to_period(build_relative_period(unit, 0))
            for unit in ("month", "quarter", "year")
        },
    ),
    Rule(
        "SPAN",
        "MONTH",
        None,
        lambda node: node.words[0] not in _HOMOGRAPH_MONTHS or not node.previous_word + node.next_word,
    ),
    Rule("SPAN", "<in the MONTH", None, is_phrase_final),
    Rule("SPAN", f"<{_MONTH_CUES} MONTH"),
    Rule("SPAN", "!<a|every|each|any|nice|good|great the? weekend|week-end|week_end", WEEKEND),
    Rule("NTHDAY", "the? ORD day?", lambda node: DAYS.get(node[0])),
    Rule("NTHDAY", "the DAYNUM"),
    Rule("DATE", "NTHDAY", None, _is_day_of_month),
    Rule("DATE", "NTHDAY of the month"),
    *build_nesting_rules("MONTH -|/? DAYNUM|NTHDAY !>people|%", 1, _is_month_first),
    *build_nesting_rules("DAYNUM|NTHDAY of|-|/? MONTH", 0, _is_day_first),
    *build_nesting_rules("DAYNUM . MONTH", 0, lambda node: is_unspaced(node) or _is_followed_by_year(node)),
    *build_nesting_rules("DAYNUM of SPAN !>'", 0, lambda node: node.words[-1] == "month"),
    *build_nesting_rules("DATE . YEAR", 0, lambda node: "." in node.words[:-2] and _is_plausible_year(node)),
    *build_nesting_rules(
        "MONTH , DAYNUM|NTHDAY",
        1,
        lambda node: is_phrase_final(node) and not is_numeral(node.previous_word) and not _is_listed_number(node),
    ),
    *build_nesting_rules("DAYNUM|NTHDAY , of? MONTH", 0, _is_day_before_comma),
    Rule(
        "IGNORED", "MONTH FRACTION", KEYWORD, lambda node: "/" in node.words[-1] and node.words[0] != "may"
    ),  # April 6/7
    Rule("IGNORED", "MONTH the? NUM|ORD", KEYWORD, require_integer(32, 39, child_index=1)),
    Rule("IGNORED", "the? NUM|ORD of? MONTH", KEYWORD, lambda node: 31 < node[0] < 40 and _is_month(node)),
    Rule(
        "DATE",
        "WEEKDAY ,? NTHDAY",
        lambda node: attach_weekday(node[1], node[0]),
        lambda node: is_phrase_final(node) or is_numeral(node.next_word),
    ),
    Rule("DATE", "WEEKDAY on DATE", lambda node: attach_weekday(node[1], node[0])),
    Rule(
        "DATE",
        "WEEKDAY DAYNUM",
        lambda node: attach_weekday(node[1], node[0]) if node[1].day > 12 else None,
        is_phrase_final,
    ),
    Rule("DATE", "DATE ,|(? DATE )?", lambda node: node[1]._replace(day=0), _is_apposition),
    Rule("YEAR", "NUM oh? NUM", _parse_spoken_year),
    Rule(
        "YEAR",
        "' NUM",
        lambda node: build_year(node[0]),
        lambda node: is_integer_in(node.children[0], 0, 99) and len(node.words[1]) == 2,
    ),
    *build_nesting_rules("DATE|SPAN|MONTH ,|of|in|-|/? YEAR !>dollars|euros|pounds|am|pm", 0, _is_plausible_year),
    *build_nesting_rules("YEAR -|/|,? DATE|SPAN|MONTH", 1, _is_leading_year),
    Rule(
        "DATE", "DAYNUM -|/? MONTH -|/? NUM !>am|pm|-|to", _parse_short_year_date, require_integer(0, 99, child_index=2)
    ),
    Rule("DATE", "MONTH / FIGURES", _parse_slashed_date),
    Rule("RANGE", "RANGE ,? YEAR", _apply_year_to_range),
    Rule(
        "RANGE",
        "from|between? DAYNUM TO|and DAYNUM of|in? SPAN",
        _build_day_range_in_month,
        lambda node: node.previous_word != "for",
    ),
    Rule("SPAN", "the? calendar? year of? YEAR"),
    Rule("SPAN", "the month of MONTH|SPAN", None, lambda node: node[0].unit == "month"),
    Rule("DATE", "the day of DATE"),
    Rule("SEASON", "spring|summer|autumn|fall|winter", KEYWORD),
    Rule("UNSUPPORTED", "SEASON of|in? SPAN|YEAR", KEYWORD),
    Rule("UNSUPPORTED", "SPAN 's? SEASON", KEYWORD),
    Rule(
        "UNSUPPORTED", "eid|ramadan|diwali|holi|hanukkah|passover|lent|advent|yom_kippur|rosh_hashanah YEAR?", KEYWORD
    ),
    Rule("UNSUPPORTED", "fy|fiscal|fiscal_year|financial_year|tax_year|school_year|academic_year '? NUM", KEYWORD),
    Rule("UNSUPPORTED", "NUM bc|bce|b.c.", KEYWORD),
    Rule("SPAN", "<in|during|before|after|until|till|since|than YEAR", None, _is_standalone_year),
    Rule("SPAN", "<by YEAR", None, lambda node: 2010 < node[0].base.year < 2100 and is_phrase_final(node)),
    Rule("SPAN", "YEAR >or|and", None, lambda node: _is_plausible_year(node) and node.get_word(2) in _DIRECTIONS),
    Rule("SPAN", "<to YEAR|MONTH", None, lambda node: node.get_word(-2) == "prior"),
    *build_rules("ADJACENT", {"this|current|this_coming": 0, "next|coming|upcoming|following": 1}),
    Rule("ADJACENT", "last|past|previous|this_past", -1),
    Rule("DATE", "this|the? coming|upcoming WEEKDAY"),
    Rule("DATE", "WEEKDAY coming"),
    Rule("DATE", "WEEKDAY last >EDGE|.|,", lambda node: build_adjacent_weekday(node[0], -1, TODAY)),
    Rule("DATE", "the? WEEKDAY before last", lambda node: build_adjacent_weekday(node[0], -2, TODAY)),
    Rule("DATE", "next next WEEKDAY", lambda node: node[0].restrict_to_period(build_relative_period("week", 2))),
    Rule("SPAN", "next next CYCLE", lambda node: build_relative_period(node[0], 2)),
    Rule("DATE", "ADJACENT WEEKDAY|DATE !>of", _build_adjacent_occurrence),
    Rule("SPAN", "the? ADJACENT SPAN|MONTH !>of", _build_adjacent_occurrence),
    Rule("CYCLE", "calendar? week|month|quarter|year|decade|century", lambda node: node.words[-1]),
    Rule(
        "SPAN",
        "the? ADJACENT CYCLE !>of",
        lambda node: build_relative_period(node[1], node[0]),
        lambda node: "past" not in node.words,
    ),
    Rule("WORKWEEK", "work|working|business week", Calendar("days", (DayOffset(0, 5),))),
    Rule(
        "SPAN",
        "the? ADJACENT WORKWEEK",
        lambda node: node[1].restrict_to_period(build_relative_period("week", node[0])),
    ),
    Rule("SPAN", "the? CYCLE after next !>week|month|year", lambda node: build_relative_period(node[0], 2)),
    Rule("SPAN", "the? CYCLE before last", lambda node: build_relative_period(node[0], -2)),
    Rule("DATE", "the? WEEKDAY after next", lambda node: node[0].restrict_to_period(build_relative_period("week", 2))),
    Rule("SPAN", "the? weekend after next", WEEKEND.restrict_to_period(build_relative_period("week", 2))),
    Rule("SPAN", "the? week of|STARTING|ending|ending_on DATE", lambda node: build_enclosing_week(node[0])),
    Rule("SPAN", "w/c DATE", lambda node: build_enclosing_week(node[0])),
    Rule(
        "SPAN",
        "YEAR -|,? w|week NUM",
        lambda node: build_nth_unit("week", node[1], "year").restrict_to_period(node[0]),
        require_integer(1, 53, child_index=1),
    ),
    Rule("SPAN", "the? weekend of DATE", _build_nearest_weekend),
    Rule("SPAN", "DATE week", lambda node: build_enclosing_week(node[0]), _has_annual_date),
    Rule("SPAN", "DATE weekend", _build_nearest_weekend, _has_annual_date),
    Rule("DATE", "WEEKDAY DATE", build_weekday_in_week),
    Rule("DATE", "DATE on WEEKDAY", build_weekday_in_week),
    Rule("DATE", "DATE week !>of|end", lambda node: shift_date(node[0], UNITS["week"], 1), _is_week_origin),
    Rule("SAME", "this|same|the_same", KEYWORD),
    Rule("DATETIME", "SAME time DATE|SPAN", lambda node: shift_to_period(Now(), node[0])),
    Rule("DATETIME", "DATE|SPAN at? SAME time", lambda node: shift_to_period(Now(), node[0])),
    Rule("DATE", "SAME day SPAN", build_same_day),
    Rule(
        "SPAN",
        "h NUM",
        lambda node: build_nth_unit("half", node[0], "year") if is_unspaced(node) else None,
        require_integer(1, 2),
    ),
    Rule("SPAN", "cy NUM", lambda node: build_year(node[0]), require_integer(10, 2099)),
    Rule(
        "SPAN",
        "q NUM",
        lambda node: build_nth_unit("quarter", node[0], "year") if is_unspaced(node) else None,
        require_integer(1, 4),
    ),
    Rule(
        "SPAN",
        "NUM q NUM?",
        _parse_leading_quarter,
        lambda node: is_unspaced(node) and is_integer_in(node.children[0], 1, 4),
    ),
    Rule("SPAN", "week #|number|no. NUM", lambda node: build_nth_unit("week", node[0], "year"), require_integer(1, 53)),
    Rule("DATETIME", "DATETIME ,? YEAR", nest_date, lambda node: _is_plausible_year(node) and is_phrase_final(node)),
    Rule("DATE", f"<{_DATE_CUES}|date COMPACTDATE", None, lambda node: node.previous_word != "for"),
    Rule("DATE", "WEEKDAY next >EDGE|.|,|?|at", lambda node: Calendar("day", base=AdjacentOccurrence(node[0], 1))),
    *build_rules(
        "SPAN",
        {
            f"the? nineteen -? {word}": build_year(1920 + 10 * index, "decade")
            for index, word in enumerate(_DECADES.split())
        },
    ),
    Rule("SPAN", "the? ORD quarter", lambda node: build_nth_unit("quarter", node[0], "year"), require_integer(1, 4)),
    Rule(
        "SPAN",
        "<EDGE|in|for|during|of|the week NUM",
        lambda node: build_nth_unit("week", node[0], "year"),
        require_integer(1, 53),
    ),
    Rule("SPAN", "the? NUM s|'s", _parse_decade),
    *build_rules(
        "SPAN", {f"the {word}": build_year(20 + 10 * index, "decade") for index, word in enumerate(_DECADES.split())}
    ),
    Rule("SPAN", "the? ORD century", lambda node: build_year(node[0] * 100 - 100, "century"), require_integer(2, 99)),
    Rule("INDEX", "the? ORD", None, require_integer(1, 366)),
    Rule("INDEX", "the? last|final", -1),
    Rule("PORTION", "INDEX day|week|month|quarter|half", lambda node: build_nth_unit(node.words[-1], node[0], "any")),
    Rule("PORTION", "week NUM >of", lambda node: build_nth_unit("week", node[0], "any"), require_integer(1, 5)),
    Rule("PORTION", "INDEX WEEKDAY", lambda node: build_nth_weekday(node[1], node[0])),
    Rule(
        "PORTION",
        "INDEX weekend",
        lambda node: build_nth_weekday(WEEKDAYS[5], node[0]).add_selector("weekend", DayOffset(0, 2)),
    ),
    Rule("PORTION", "the? first|last|final NUM UNIT", build_edge_units, require_integer(2, 366)),
    *build_rules("PORTION", {"the? end >of": LAST_DAY, "the? start|beginning >of": FIRST_DAY}),
    Rule("PORTION", "the? middle", build_period_fraction(1 / 3, 2 / 3)),
    *build_rules(
        "PHASE",
        {
            "early": build_period_fraction(0, 1 / 2),
            "mid": build_period_fraction(1 / 3, 2 / 3),
            "late": build_period_fraction(1 / 2, 1),
        },
    ),
    Rule(
        "PHASE", "later >next|in", build_period_fraction(1 / 2, 1), lambda node: node.get_word(2) not in ("the", "this")
    ),
    Rule("PRESENT", "<of|in the? CYCLE", lambda node: build_relative_period(node[0], 0)),
    Rule("RANGE", "the? rest|remainder of the day", Remainder(TODAY, 1)),
    *build_nesting_rules("PORTION of|in SPAN|MONTH|YEAR|PRESENT", 0),
    *build_nesting_rules("PHASE -|in? SPAN|MONTH|YEAR|PRESENT", 0),
    *build_nesting_rules("DATE|WEEKDAY|NTHDAY|MONTH|SPAN of|in|,? SPAN|PRESENT", 0),
    *build_nesting_rules("SPAN ,|on|'s|in? either? DATE|WEEKDAY|NTHDAY|SPAN|MONTH", 1, _is_month),
    *build_nesting_rules("WEEKDAY at|for? breakfast|lunch|lunchtime|dinner|dinnertime of? SPAN", 0),
    Rule(
        "DATE",
        "!<this|next|last month|year -? end",
        lambda node: LAST_DAY.restrict_to_period(build_relative_period(node.words[0], 0)),
    ),
    Rule("RANGE", "later|earlier in? DATE|SPAN|PRESENT", _build_remainder),
    Rule("RANGE", "the? rest|remainder|remaining of DATE|SPAN|PRESENT", _build_remainder),
    Rule("RANGE", "CYCLE to_date|-_to_-_date", lambda node: ClosedRange(build_relative_period(node[0], 0), TODAY)),
    *build_range_rules("RANGE", "NTHDAY|DATE", "NTHDAY", build_date_range, is_phrase_final),
    *build_range_rules("RANGE", "NTHDAY", "DATE", build_date_range),
    Rule(
        "RANGE",
        "RANGE inclusive",
        lambda node: node[0]._replace(is_inclusive=True),
        lambda node: isinstance(node[0], ClosedRange),
    ),
]
