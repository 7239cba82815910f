"""Shared rules and rule builders for closed and open ranges of dates and times."""

from ..chart import CONNECTOR, KEYWORD, Action, Guard, Node, Rule
from ..temporal.dates import Calendar, Now, NumberedYear, RelativePeriod
from ..temporal.ranges import RELATIONS, ClosedRange, OpenRange, assign_zone, get_zone
from ..temporal.times import ClockRange
from ..tokens import is_latin, split_words
from .dates import ANY_DAY, TODAY, get_date, get_stated_week, inherit_numeric_year
from .guards import accept_any_node, is_phrase_final

_RESCHEDULING_VERBS = split_words(
    "change changed move moved reschedule rescheduled postpone switch push shift 改 换 挪"
)
_DATED_SYMBOLS = "DATE|SPAN|DATETIME|DAYPART"
_ANY_HOUR = "HOUR|HHMM|LOOSETIME"


def build_range_rules(symbol: str, first: str, last: str, action: Action, guard: Guard = accept_any_node) -> list[Rule]:
    """Return rules for "from A to B" and "between A and B", except after a rescheduling verb ("move it from A to B").

    Args:
        symbol: The symbol that the rules produce.
        first: The pattern element of the first endpoint.
        last: The pattern element of the last endpoint.
        action: The semantic action.
        guard: An additional condition on the node.
    """

    def is_range(node: Node) -> object:
        return guard(node) and _RESCHEDULING_VERBS.isdisjoint(node.get_window(8, 0))

    patterns = ("FROM? {} TO {}", "between {} and {}", "{} TO|和|与 {} 之间|期间|间")
    return [Rule(symbol, pattern.format(first, last), action, is_range) for pattern in patterns]


def _build_clock_range(node: Node) -> ClockRange:
    return ClockRange(node[0], node[-1])


def build_date_range(node: Node) -> ClosedRange:
    """Return the range between two dates or instants.

    Args:
        node: A node whose first and last children are the endpoints.
    """
    first = node[0]
    last = node[-1]
    if isinstance(first, Now) and isinstance(last, Calendar):
        first = TODAY
    if isinstance(last, Now) and isinstance(first, Calendar):
        last = TODAY
    if (zone := get_zone(last)) is not None:
        first = assign_zone(first, zone) or first
    elif (zone := get_zone(first)) is not None:
        last = assign_zone(last, zone) or last
    if isinstance(first, Calendar) and isinstance(last, Calendar):
        first = inherit_numeric_year(first, last)
    first_date = get_date(first)
    last_date = get_date(last)
    first_date = first_date and first_date.stated_date
    last_date = last_date and last_date.stated_date
    is_anchored_at_end = False
    if first_date and last_date and first_date.cycle in ("month", "year"):
        is_explicit = bool(last_date.day) or last_date == TODAY or isinstance(last_date.base, NumberedYear)
        is_explicit = is_explicit or (
            isinstance(last_date.base, RelativePeriod)
            and bool(last_date.selectors)
            and last_date.base.unit == first_date.cycle
        )
        is_anchored_at_end = is_explicit and last_date.cycle not in (first_date.cycle, "month")
    elif first_date and last_date and first_date.cycle == "week" and is_latin(node.children[-1].words[0]):
        is_anchored_at_end = get_stated_week(last_date) is not None  # "Monday to Friday next week"
    return ClosedRange(first, last, not {"through", "thru", "inclusive"}.isdisjoint(node.words), is_anchored_at_end)


def build_open_range_rules(pattern: str, relation: str, guard: Guard | None = None) -> list[Rule]:
    """Return rules for ranges with one endpoint.

    Args:
        pattern: A pattern in which `{}` is the placeholder for the endpoint.
        relation: A key of `RELATIONS`.
        guard: A condition on the node.
    """

    def build_time_range(node: Node) -> ClockRange:
        return ClockRange(None, node[0]) if RELATIONS[relation][0] == "from" else ClockRange(node[0], None)

    def build_day_range(node: Node) -> OpenRange:
        is_end = RELATIONS[relation][0] == "from" and not {"end", "底", "末"}.isdisjoint(node.words)
        return OpenRange(node[0], "through" if is_end and node.children[0].symbol == "DATE" else relation)

    return [
        Rule("HOURS", pattern.format("TIME"), build_time_range, guard),
        Rule("RANGE", pattern.format(_DATED_SYMBOLS), build_day_range, guard),
    ]


def _is_later_day(node: Node) -> bool:
    return 0 < node[0].day < node[-1].day


def _has_leading_date(node: Node) -> bool:
    """Return whether the end of `node` starts with its date: "5pm to tomorrow 3am", not "3pm to 5pm tomorrow"."""
    return any(child_index.symbol in ("DATE", "DAYPART", "NOW") for child_index in node.children[1].children[:1])


def _is_year_range(node: Node) -> bool:
    return 1900 <= node[0].base.year < node[1].base.year < 2100 and is_phrase_final(node)


RULES = [
    Rule("TO", "-|~|to|till|til|until|through|thru|up_to|到|至|直到", CONNECTOR),
    Rule("FROM", "from|between|从|自|自从", CONNECTOR),
    *build_range_rules("HOURS", f"TIME|{_ANY_HOUR}", "TIME", _build_clock_range),
    *build_range_rules("HOURS", "TIME", _ANY_HOUR, _build_clock_range, is_phrase_final),
    *build_range_rules("LOOSEHOURS", "HOUR|HHMM", "HOUR|HHMM", _build_clock_range),
    *build_range_rules("RANGE", f"{ANY_DAY}|SPAN|MONTH", f"{_DATED_SYMBOLS}|LOOSEDATE|WEEKDAY|MONTH", build_date_range),
    *build_range_rules("RANGE", "DATETIME|DAYPART", "DATE|SPAN|DATETIME|DAYPART|TIME", build_date_range),
    *build_range_rules("RANGE", "TIME", "DATETIME", build_date_range, _has_leading_date),
    *build_range_rules("IGNORED", "PART|DAYPART", "PART", lambda node: KEYWORD),
    *build_range_rules("RANGE", "DAYNUM", "DATE", build_date_range, _is_later_day),
    *build_range_rules(
        "RANGE", "DATE", "DAYNUM", build_date_range, lambda node: _is_later_day(node) and is_phrase_final(node)
    ),
    *build_range_rules(
        "RANGE", "YEAR", "SPAN|DATE", build_date_range, lambda node: isinstance(node[1].base, NumberedYear)
    ),
    *build_range_rules("RANGE", "YEAR", "YEAR", build_date_range, _is_year_range),
]
