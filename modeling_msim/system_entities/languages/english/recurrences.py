"""English rules for recurrences."""

from ...chart import KEYWORD, Node, Rule, build_rules
from ...numerals import is_numeral
from ...rules.dates import WEEKDAYS
from ...rules.guards import is_phrase_final, require_integer
from ...rules.recurrences import (
    DAILY,
    MONTHLY,
    WEEKENDS,
    WEEKLY,
    WORKDAYS,
    add_recurring_date,
    add_weekday_range,
    build_recurrence,
    build_recurring_date,
    exclude_weekdays,
    extend_recurrence,
    lacks_times,
    set_recurrence_end,
)
from ...rules.times import AFTERNOON, EVENING, MORNING, NIGHT
from ...temporal.periods import UNITS
from ...temporal.recurrences import Recurrence
from ...tokens import is_latin, split_words
from .dates import CALENDAR_NAMES

_ADVERBS = {
    "hourly": Recurrence("HOURLY"),
    "daily|nightly|everyday": DAILY,
    "weekly": WEEKLY,
    "fortnightly": Recurrence("WEEKLY", 2),
    "monthly": MONTHLY,
    "quarterly": Recurrence("MONTHLY", 3),
    "semiannually|semi-annually|half-yearly": Recurrence("MONTHLY", 6),
    "yearly|annually": Recurrence("YEARLY"),
}
_SCHEDULED_NOUNS = split_words("reminder reminders alarm alarms starting except")
_NOT_ADVERB_CUES = split_words("the a an my your our their discover bi semi twice times")
_AFTER_PLURAL = split_words("through thru except starting between morning afternoon evening night are work")
_DAYS_OF_MONTH = "NTHDAY|PORTION"


def _is_adverb(node: Node) -> bool:
    """Return whether a `node` such as "daily" states a schedule, unlike in "daily limit" and "Discover Weekly"."""
    if node.next_word in _SCHEDULED_NOUNS:
        return True
    return node.previous_word not in _NOT_ADVERB_CUES and is_phrase_final(node)


def _build_recurring_day(node: Node) -> Recurrence | None:
    """Parse a `node` like "every 15th", "every March 5" or "every last Friday". "Every 3rd Friday" is ambiguous."""
    day = node.children[0]
    has_cycle = node.next_word == "of"
    if day.symbol == "PORTION":
        is_unambiguous = has_cycle or (day.words[0] in ("first", "1", "last") and day.words[-1] in CALENDAR_NAMES)
        return add_recurring_date(MONTHLY, day.data) if is_unambiguous else None
    is_complete = has_cycle or (is_phrase_final(node) and node.next_word not in CALENDAR_NAMES)
    return build_recurring_date(day.data) if is_complete or not is_numeral(day.words[0]) else None


def _add_weekday_index(recurrence: Recurrence | None, index: int) -> Recurrence | None:
    """Repeat the last weekday of `recurrence` at `index`, as in "the first and third Monday of every month"."""
    if not recurrence or not recurrence.weekdays or not recurrence.weekdays[-1][0] or index > 5:
        return None
    return recurrence._replace(weekdays=(*recurrence.weekdays, (index, recurrence.weekdays[-1][1])))


def _last_child_starts_with(node: Node, symbols: str) -> bool:
    """Return whether the last child of `node` starts with a node of one of the `|`-separated `symbols`."""
    child = node.children[-1]
    while child.symbol == "RECURRENCE" and child.children and child.children[0].first == child.first:
        child = child.children[0]
    return child.symbol in symbols.split("|")


def _add_weekday_range(node: Node) -> Recurrence | None:
    """Parse a `node` such as "every day Monday to Friday" or "Monday to Friday every week"."""
    recurrence, first, last = (
        (node[0], node[1], node[2]) if isinstance(node[0], Recurrence) else (node[2], node[0], node[1])
    )
    extended = add_recurring_date(recurrence, first)
    return extended and add_weekday_range(extended, WEEKDAYS.index(last))


def _has_day_of_month(node: Node) -> bool:
    return bool(node[0].month_days or (node[0].weekdays and node[0].weekdays[-1][0])) and lacks_times(node)


RULES = [
    Rule("EVERY", "every|each|every_single|each_and_every|once_every", KEYWORD),
    *(Rule("RECURRENCE", words, recurrence, _is_adverb) for words, recurrence in _ADVERBS.items()),
    *(Rule("RECURRENCE", f"on a {words} basis", recurrence) for words, recurrence in _ADVERBS.items()),
    Rule(
        "RECURRENCE",
        "!<times|twice EVERY UNIT|CYCLE !>of|counts",
        lambda node: build_recurrence(UNITS[node[0]]),
        lambda node: node.words[-1] != "second" or node.next_word not in CALENDAR_NAMES,
    ),
    Rule("RECURRENCE", "EVERY DURATION", lambda node: build_recurrence(node[0])),
    Rule("RECURRENCE", "EVERY other|alternate UNIT", lambda node: build_recurrence(UNITS[node[0]], 2)),
    Rule(
        "RECURRENCE",
        "EVERY ORD UNIT !>of",
        lambda node: build_recurrence(UNITS[node[1]], node[0]),
        require_integer(2, 99),
    ),
    Rule("RECURRENCE", "once a|an|per UNIT|CYCLE", lambda node: build_recurrence(UNITS[node[0]])),
    Rule("RECURRENCE", "EVERY PART", lambda node: DAILY._replace(day_part=node[0])),
    Rule("RECURRENCE", "EVERY other PART", lambda node: Recurrence("DAILY", 2, day_part=node[0])),
    Rule(
        "RECURRENCE", "EVERY TIME", lambda node: DAILY._replace(times=(node[0],)), lambda node: is_latin(node.words[1])
    ),
    Rule("RECURRENCE", "EVERY WEEKDAY|DATE|MONTH|NTHDAY|PORTION", _build_recurring_day),
    Rule(
        "RECURRENCE",
        "every_other|alternate|alternating WEEKDAY|WEEKDAYS",
        lambda node: build_recurring_date(node[0], 2),
    ),
    Rule("RECURRENCE", "EVERY weekday|week_day|workday|work_day|working_day|business_day", WORKDAYS),
    Rule("RECURRENCE", "EVERY weeknight", WORKDAYS._replace(day_part=NIGHT)),
    Rule("RECURRENCE", "EVERY weekend", WEEKENDS),
    Rule("RECURRENCE", "every_other|alternate weekend|weekends", WEEKENDS._replace(interval=2)),
    # Plurals recur by themselves: "on Mondays".
    Rule(
        "PLURALDAYS",
        "WEEKDAYS",
        lambda node: build_recurring_date(node[0]),
        lambda node: not is_numeral(node.previous_word),
    ),
    Rule("PLURALDAYS", "weekdays|workdays", WORKDAYS, lambda node: not is_numeral(node.previous_word)),
    Rule("PLURALDAYS", "weekends", WEEKENDS, lambda node: not is_numeral(node.previous_word)),
    Rule(
        "RECURRENCE",
        "!<tgi|' PLURALDAYS",
        None,
        lambda node: is_phrase_final(node) or node.next_word in _AFTER_PLURAL or is_numeral(node.next_word),
    ),
    *build_rules("PLURALPART", {"mornings": MORNING, "afternoons": AFTERNOON, "evenings": EVENING, "nights": NIGHT}),
    Rule(
        "RECURRENCE", "WEEKDAY PLURALPART", lambda node: add_recurring_date(WEEKLY._replace(day_part=node[1]), node[0])
    ),
    Rule("RECURRENCE", "weekday PLURALPART", lambda node: WORKDAYS._replace(day_part=node[0])),
    Rule("RECURRENCE", "weekend PLURALPART", lambda node: WEEKENDS._replace(day_part=node[0])),
    # Days
    Rule("RECURRENCE", "RECURRENCE ,? on WEEKDAY|PLURALDAYS|DATE", extend_recurrence),
    Rule("RECURRENCE", "RECURRENCE ,? on NTHDAY", extend_recurrence, is_phrase_final),
    Rule("RECURRENCE", "RECURRENCE ,? on|at PORTION", extend_recurrence),
    Rule("RECURRENCE", "RECURRENCE in MONTH", extend_recurrence, lambda node: not is_numeral(node.next_word)),
    Rule(
        "RECURRENCE",
        f"RECURRENCE AND {_DAYS_OF_MONTH}|DAYNUM|DATE",
        extend_recurrence,
        lambda node: _has_day_of_month(node) and (is_phrase_final(node) or node.next_word == "of"),
    ),
    Rule("RECURRENCE", "RECURRENCE of the|each|every|a month", None, lambda node: node[0].frequency == "MONTHLY"),
    Rule("RECURRENCE", "RECURRENCE of the week", None, lambda node: node[0].frequency in ("DAILY", "WEEKLY")),
    Rule("RECURRENCE", "RECURRENCE ,|from? WEEKDAY TO WEEKDAY", _add_weekday_range),
    Rule("RECURRENCE", "RECURRENCE TO WEEKDAYS", lambda node: add_weekday_range(node[0], WEEKDAYS.index(node[1]))),
    Rule("RECURRENCE", "WEEKDAY TO WEEKDAY ,|AT? RECURRENCE", _add_weekday_range),
    Rule(
        "RECURRENCE",
        "WEEKDAY|NTHDAY|DATE AT RECURRENCE",
        extend_recurrence,
        lambda node: _last_child_starts_with(node, "TIME"),
    ),
    Rule(
        "RECURRENCE",
        f"WEEKDAY|DATE|{_DAYS_OF_MONTH} of|in|,? RECURRENCE",
        extend_recurrence,
        lambda node: not node[1].weekdays,
    ),
    Rule("RECURRENCE", "PLURALDAYS ,? RECURRENCE", extend_recurrence, lambda node: not node[1].weekdays),
    Rule(
        "RECURRENCE", "WEEKDAY AND RECURRENCE", extend_recurrence, lambda node: _last_child_starts_with(node, "WEEKDAY")
    ),
    Rule(
        "RECURRENCE",
        f"{_DAYS_OF_MONTH} AND RECURRENCE",
        extend_recurrence,
        lambda node: _last_child_starts_with(node, f"DATE|{_DAYS_OF_MONTH}"),
    ),
    Rule(
        "RECURRENCE",
        "INDEX AND RECURRENCE",
        lambda node: _add_weekday_index(node[1], node[0]),
        lambda node: _last_child_starts_with(node, "PORTION"),
    ),
    Rule(
        "RECURRENCE",
        "EVERY INDEX AND PORTION",
        lambda node: _add_weekday_index(add_recurring_date(MONTHLY, node[1]), node[0]),
    ),
    Rule("EXCEPT", ",? except|but|excluding|but_not|apart_from|other_than on|for|the|on_the?", KEYWORD),
    Rule("EXCEPTION", "RECURRENCE EXCEPT WEEKDAY|PLURALDAYS", exclude_weekdays),
    Rule("EXCEPTION", "EXCEPTION AND|or WEEKDAY|PLURALDAYS", exclude_weekdays),
    Rule("EXCEPTION", "RECURRENCE EXCEPT SPAN", exclude_weekdays),
    Rule("RECURRENCE", "EXCEPTION"),
    Rule("UNSUPPORTED", "RECURRENCE EXCEPT DATE|SPAN|MONTH|NTHDAY|holidays|public_holidays|bank_holidays", KEYWORD),
    # Times
    Rule("RECURRENCE", "RECURRENCE AT TIME", extend_recurrence, lacks_times),
    Rule("RECURRENCE", "RECURRENCE for TIME", extend_recurrence, lacks_times),
    Rule(
        "RECURRENCE",
        "RECURRENCE around|about? HOUR",
        extend_recurrence,
        lambda node: (
            lacks_times(node)
            and is_phrase_final(node)
            and (node[1].seconds or node[0].day_part or node.children[0].stop < node.children[1].first)
        ),
    ),
    Rule("RECURRENCE", "RECURRENCE in_the|at PART|PLURALPART", extend_recurrence),
    Rule("RECURRENCE", "TIME ,|on? RECURRENCE", extend_recurrence, lacks_times),
    Rule(
        "RECURRENCE",
        "<for|by HOUR on? RECURRENCE",
        extend_recurrence,
        lambda node: lacks_times(node) and node[0].seconds,
    ),
    Rule(
        "RECURRENCE", "TIME AND RECURRENCE", extend_recurrence, lambda node: _last_child_starts_with(node, "TIME|HOUR")
    ),
    Rule(
        "RECURRENCE",
        "<and HOUR RECURRENCE",
        extend_recurrence,
        lambda node: lacks_times(node) and node.get_word(-3) == "at",
    ),
    # Ends
    Rule(
        "RECURRENCE",
        "RECURRENCE ,? until|till|til|through|thru|up_to|ending|ending_on DATE|SPAN|MONTH",
        set_recurrence_end,
        lambda node: not (node[1] in WEEKDAYS and node.children[0].words[-1] in CALENDAR_NAMES),
    ),
    Rule("RECURRENCE", "RECURRENCE ,? for the_next? DURATION", set_recurrence_end),
    Rule(
        "RECURRENCE",
        "RECURRENCE ,|for? NUM times|occurrences !>a|per|each",
        set_recurrence_end,
        require_integer(1, 9999, child_index=1),
    ),
    # A count per cycle has no equivalent rule.
    Rule("IGNORED", "RECURRENCE twice|thrice", KEYWORD, lacks_times),
    Rule("IGNORED", "EVERY NUM TO|or DURATION", KEYWORD),
]
