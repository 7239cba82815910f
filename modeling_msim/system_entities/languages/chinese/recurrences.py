"""Chinese rules for recurrences."""

from ...chart import KEYWORD, Node, Rule
from ...numerals import is_numeral
from ...rules.dates import WEEKDAYS
from ...rules.guards import require_integer
from ...rules.recurrences import (
    DAILY,
    MONTHLY,
    WEEKENDS,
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
from ...rules.times import MORNING, NIGHT
from ...temporal.periods import UNITS
from ...temporal.recurrences import Recurrence
from ...temporal.times import Clock
from ...tokens import is_han

_NOT_A_SCHEDULE = "!>推|优|一|新|精|坚|必|向|头"  # names such as 每日推荐, 每日一句 and 天天向上


def _build_spaced_recurrence(node: Node) -> Recurrence | None:
    """Parse `node` as 每隔 and a duration. 每隔一天 and 每隔一周 skip one unit; other durations are the period."""
    return build_recurrence(node[0], 2 if node[0] in (UNITS["day"], UNITS["week"]) else 1)


def _is_not_rate(node: Node) -> bool:
    """Return whether `node`, 每 and a unit, is a schedule, unlike in the rate 每小时60公里."""
    return not (UNITS[node[0]].seconds and is_numeral(node.next_word) and node.get_word(2) != "次")


def _is_weekday_digit(node: Node) -> bool:
    return node[0].weekdays and lacks_times(node) and node[1] in WEEKDAYS


RULES = [
    Rule("RECURRENCE", "每 一|个|一个? HANUNIT", lambda node: build_recurrence(UNITS[node[0]]), _is_not_rate),
    Rule("RECURRENCE", "每 过? DURATION", lambda node: build_recurrence(node[0])),
    Rule("RECURRENCE", "每隔|每间隔 DURATION", _build_spaced_recurrence),
    Rule("RECURRENCE", "隔 DURATION >一|提", _build_spaced_recurrence),
    Rule("RECURRENCE", "隔天|隔日 >一|提", Recurrence("DAILY", 2)),
    Rule("RECURRENCE", "每? 隔周", Recurrence("WEEKLY", 2)),
    Rule("RECURRENCE", "每? 隔 WEEKDAY", lambda node: build_recurring_date(node[0], 2)),
    Rule("RECURRENCE", f"每日 {_NOT_A_SCHEDULE}", DAILY),
    Rule("RECURRENCE", "每日一次", DAILY),
    Rule(
        "RECURRENCE",
        "!<今|明|昨|后|前|每 天天 PART|TIME",
        lambda node: (
            DAILY._replace(times=(node[0],)) if isinstance(node[0], Clock) else DAILY._replace(day_part=node[0])
        ),
    ),
    Rule("RECURRENCE", "每月", MONTHLY),
    Rule(
        "RECURRENCE",
        "每晚|每夜|每晚上|每个晚上",
        DAILY._replace(day_part=NIGHT),
        lambda node: (
            not is_numeral(node.next_word) or any(word in ("点", "时") or ":" in word for word in node.get_window(0, 4))
        ),
    ),
    Rule("RECURRENCE", "每早|每早上|每个早上|每个早晨", DAILY._replace(day_part=MORNING)),
    Rule("RECURRENCE", "每 个|逢|到? WEEKDAY !>次|回|遍", lambda node: build_recurring_date(node[0])),
    Rule("RECURRENCE", "每逢|每到 DATE", lambda node: build_recurring_date(node[0])),
    Rule("RECURRENCE", "每 个|逢|到? 周末|双休日", WEEKENDS),
    Rule("RECURRENCE", "每 个|逢|周? 工作日", WORKDAYS),
    Rule("RECURRENCE", "!<个 工作日 的? TIME", lambda node: WORKDAYS._replace(times=(node[0],))),
    Rule("RECURRENCE", "每 个? 月 底|末|月底|月末", MONTHLY._replace(month_days=(-1,))),
    Rule("RECURRENCE", "每 个? 月 初|月初", MONTHLY._replace(month_days=(1,))),
    Rule("RECURRENCE", "RECURRENCE 一次"),
    # Days
    Rule("RECURRENCE", "RECURRENCE 的 WEEKDAY", extend_recurrence),
    Rule(
        "RECURRENCE",
        "RECURRENCE 的? DATE|PORTION|SPAN",
        extend_recurrence,
        lambda node: is_han(node.words[-1]) and node[0].frequency in ("YEARLY", "MONTHLY"),
    ),
    Rule(
        "RECURRENCE",
        "RECURRENCE AND DATE|PORTION",
        extend_recurrence,
        lambda node: is_han(node.words[-1]) and node[0].month_days and lacks_times(node),
    ),
    Rule("RECURRENCE", "RECURRENCE DAYNUM >、|和", extend_recurrence, lambda node: node[0].frequency == "MONTHLY"),
    Rule("RECURRENCE", "RECURRENCE AND? ELIDEDWEEKDAY", extend_recurrence, _is_weekday_digit),
    Rule(
        "RECURRENCE",
        "RECURRENCE 到|至|-|~ 二|三|四|五|六|日 !>点|号|月",
        lambda node: add_weekday_range(node[0], "一二三四五六日".index(node.words[-1])),
    ),
    Rule(
        "RECURRENCE",
        "WEEKDAY TO WEEKDAY 的? RECURRENCE",
        lambda node: (
            (recurrence := add_recurring_date(node[2], node[0]))
            and add_weekday_range(recurrence, WEEKDAYS.index(node[1]))
        ),
        lambda node: is_han(node.words[0]),
    ),
    Rule("RECURRENCE", "RECURRENCE ，|,? 除了|除 WEEKDAY|SPAN 外|以外|之外?", exclude_weekdays),
    Rule("RECURRENCE", "RECURRENCE ，|, WEEKDAY|SPAN 除外", exclude_weekdays),
    Rule("RECURRENCE", "除了|除 WEEKDAY|SPAN 外|以外|之外? ，|,? RECURRENCE", exclude_weekdays),
    Rule("UNSUPPORTED", "RECURRENCE 的? DATE|UNSUPPORTED", KEYWORD, lambda node: node[0].frequency == "YEARLY"),
    # Times
    Rule("RECURRENCE", "RECURRENCE 都? 在|都|要 TIME", extend_recurrence, lacks_times),
    Rule(
        "RECURRENCE",
        "RECURRENCE LOOSETIME !>都|也|儿|点",
        extend_recurrence,
        lambda node: lacks_times(node) and node[0].day_part,
    ),
    Rule("RECURRENCE", "RECURRENCE TIME", extend_recurrence, lambda node: node[0].times and is_han(node.words[-1])),
    # Ends
    Rule("RECURRENCE", "RECURRENCE ，|,? 直到|一直到|截止到|持续到 DATE|SPAN 为止?", set_recurrence_end),
    Rule("RECURRENCE", "RECURRENCE ，|,? 到 DATE|SPAN 为止|结束", set_recurrence_end),
    Rule("RECURRENCE", "RECURRENCE ，|,? 持续|连续|共|一共 DURATION", set_recurrence_end),
    Rule(
        "RECURRENCE",
        "RECURRENCE ，|,? 共|一共|重复 NUM 次",
        set_recurrence_end,
        require_integer(1, 9999, child_index=1),
    ),
    # A count per cycle has no equivalent rule.
    Rule("IGNORED", "RECURRENCE NUM 次|回|遍", KEYWORD, lambda node: node[1] != 1),
    Rule("IGNORED", "每 NUM TO DURATION", KEYWORD),
]
