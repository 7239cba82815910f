"""Chinese rules for dates and longer calendar periods."""

import re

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
    build_annual_date,
    build_edge_units,
    build_lunar_date,
    build_nesting_rules,
    build_nth_unit,
    build_nth_weekday,
    build_period_fraction,
    build_relative_period,
    build_same_day,
    build_weekday_in_week,
    build_year,
    shift_to_period,
)
from ...rules.guards import is_integer_in, require_integer
from ...rules.ranges import build_date_range
from ...temporal.dates import AdjacentOccurrence, Calendar, Now
from ...temporal.periods import UNITS
from ...temporal.ranges import ClosedRange, Remainder
from ...tokens import is_han
from .holidays import CHINESE_HOLIDAYS
from .numbers import CLASSIFIERS, get_next_bigram

_DAYS = {
    "今天|今日|即日|本日|今儿|今儿个": 0,
    "明天|明日|明儿|明儿个": 1,
    "后天|后日|后儿": 2,
    "大后天": 3,
    "大大后天": 4,
}
_DAYS |= {"昨天|昨日|昨儿": -1, "前天|前日": -2, "大前天": -3, "大大前天": -4}
_YEARS = {"今年|本年|本年度": 0, "明年|来年": 1, "后年": 2, "大后年": 3, "去年": -1, "前年": -2, "大前年": -3}
_OFFSETS = {"这|本": 0, "下": 1, "下下": 2, "下下下": 3, "上": -1, "上上": -2, "上上上": -3}
_NUMBERED_NOUNS = frozenset("线楼门房桌厅机院馆床位车座店窗柜码字球电风口航站台键")
_WEEKDAY_DIGITS = "一二三四五六日"
_WEEKDAY_LIST = re.compile("(?:周|期|拜)(?:[一二三四五六](?:[、，,和或跟/]|或者)?){1,6}$")
_WEEKDAY_FOLLOWERS = frozenset("有都的上下晚早中凌去要是和或跟没不可休开提在我吧吗呢也")
_DOTTED = r"\d\d?\.\d\d?"
_DOTTED_RANGE_START = re.compile(rf"{_DOTTED} ?[-~到至、和或] ?$")
_DATE_CUE_BEFORE = re.compile(
    "(?:日期|生日|截止|截至|[定订约]在|安排在|(?:推迟|延期|提前|改签|改期)到|入住|退房|出发|请假|[今明去]年|^我们?|我想|打算|计划)"
    "(?:时间)?[是为到: ]{0,2}$"
)
_DECIMAL_CUE_BEFORE = re.compile("(?:评分|分数|评价|星级|价格|版本|系统|[高低大小]于|超过|至少)[在是为]? ?$")
_DATE_CUE_AFTER = re.compile(
    rf"(?: ?[-~到至、和或] ?{_DOTTED})? ?"
    "(?:的?(?:[机车门船]票|票|航班|飞机|高铁|火车|动车|酒店|房间|会议|行程|天气|假期|订单|日程|演出|快递)"
    "|出发|出差|入住|退房|到达|返程|返回|回[来去家国]|放假|请假|休假|开[学会业始]|截止|到期|发货|上[班线]"
    "|生效|有票|[走去来][的吧吗了，。]|[走去来]$|[一-鿿]{2,3}[到飞去][一-鿿]{2,3}的(?:[机车]票|航班|飞机|高铁|火车|动车)"
    "|考试|面试|结婚|见面|有空|生日|过生日|[那当]天|期间|[之以]前(?!的版)|[上中下]午|[早晚]上|凌晨"
    "|周[一二三四五六日]|星期|礼拜|[去飞到][北上广深成杭南西武重天香])"
)
_UNIT_AFTER = re.compile(" ?[元块万折倍分米度%小个天年岁公]")
_BOOKINGS = ("机票", "车票", "房间", "电影", "航班", "门票")
_WEEK = "周|星期|礼拜"


def parse_year(node: Node) -> Calendar | None:
    """Parse 2018年, 二零一八年, 98年 or 08年. Other two-digit numbers, such as 18年, are years only before a month.

    Args:
        node: A node whose first child is NUM or SPELLED.
    """
    number = node.children[0]
    digits = number.data if number.symbol == "SPELLED" else "".join(number.words)
    if not digits.isascii() or not digits.isdigit():
        return build_year(number.data) if is_integer_in(number, 2001, 2099) else None
    if len(digits) != 2:
        return build_year(int(digits)) if len(digits) == 4 and 1000 < int(digits) < 2200 else None
    if number.symbol == "SPELLED":  # 三四年 is three or four years
        return build_year(int(digits)) if digits[0] in "01289" and digits not in ("12", "23", "89") else None
    following = node.get_window(0, 3)[-3:]
    return build_year(int(digits)) if digits[0] in "09" or ("月" in following and "个" not in following) else None


def _parse_weekday(node: Node) -> Calendar | None:
    """Parse `node` as a weekday such as 周五, except in 下周天气."""
    word = node.words[-1]
    if node.words[0] == "周" and word + node.next_word == "天气":
        return None
    return WEEKDAYS[int(word) - 1 if word.isdigit() else min("一二三四五六日天".index(word), 6)]


def _build_weekday_in_shifted_week(node: Node) -> Calendar:
    """Parse a `node` such as 下周五. In 看下周五, 下 may be a verb suffix, so both weeks are candidates."""
    if node[0] == 1 and node.previous_word in ("看", "查", "问") and "个" not in node.words:
        return Calendar("day", base=AdjacentOccurrence(node[1], 1))
    return node[1].restrict_to_period(build_relative_period("week", node[0]))


def _build_weekday_range(node: Node) -> ClosedRange | None:
    """Parse `node` as a range whose last weekday omits its prefix, as in 周一到五."""
    is_weekday = node.children[0].words[-2:-1] in (["周"], ["期"], ["拜"])
    return ClosedRange(node[0], WEEKDAYS[node[1] - 1]) if is_weekday else None


def _is_day_number(node: Node) -> bool:
    """Return whether a `node` such as 3号 is a date rather than a label, as in 3号线."""
    return node.next_word not in _NUMBERED_NOUNS or get_next_bigram(node) in _BOOKINGS


def _is_bare_day(node: Node) -> bool:
    """Return whether the number after the month in `node` is its day, as in 8月15."""
    return node.children[0].words[-1] == "月" and node.next_word not in CLASSIFIERS


def _parse_dotted_date(node: Node) -> Calendar | None:
    """Parse `node` as a month and a day that are separated by a period, as in 3.8号."""
    month, _, day = node.words[0].partition(".")
    is_date = month.isdigit() and day.isdigit() and 0 < int(month) <= 12 and 0 < int(day) <= 31 and len(day) < 3
    return build_annual_date(int(month), int(day)) if is_date else None


def _is_decade(node: Node) -> bool:
    return is_integer_in(node.children[0], 2, 30) and is_integer_in(node.children[1], 10, 90)


def _build_remainder(node: Node) -> Remainder | None:
    return Remainder(node[0], 1) if node[0] == build_relative_period(node[0].unit, 0) else None


def _parse_elided_weekday(node: Node) -> Calendar | None:
    """Parse `node` as a weekday that omits its 周 because it continues a list, as in 周二、四 and 周一三五."""
    preceding = "".join(node.get_window(14, 0)[:-1])
    if not _WEEKDAY_LIST.search(preceding):
        return None
    index = _WEEKDAY_DIGITS.index(node.words[0])
    next_word = node.next_word
    if preceding[-1] in _WEEKDAY_DIGITS and index <= _WEEKDAY_DIGITS.index(preceding[-1]):
        return None
    is_complete = not is_han(next_word) or next_word in _WEEKDAY_FOLLOWERS or next_word in _WEEKDAY_DIGITS + "七八九两"
    is_count = next_word in CLASSIFIERS or next_word in "点时号月天周年分十百千万起"
    return WEEKDAYS[index] if is_complete or (preceding[-1] == "、" and not is_count) else None


def _has_date_cue(node: Node) -> bool:
    """Return whether the words around `node`, a number such as 3.15, or around its range, indicate a date."""
    text = node.sentence.text
    before = _DOTTED_RANGE_START.sub("", text[max(0, node.start - 16) : node.start])
    if _DECIMAL_CUE_BEFORE.search(before):
        return False
    return bool(
        _DATE_CUE_AFTER.match(text, node.end)
        or (_DATE_CUE_BEFORE.search(before) and not _UNIT_AFTER.match(text, node.end))
    )


def _continues_digit_weekdays(node: Node) -> bool:
    """Return whether the digit `node` continues a list of weekdays such as 周2、4."""
    is_complete = not is_han(node.next_word) or node.next_word in _WEEKDAY_FOLLOWERS
    return is_complete and bool(re.search("[周期拜](?:[1-6]、)+$", "".join(node.get_window(12, 0)[:-1])))


RULES = [
    *build_rules("DATE", {words: build_relative_period("day", offset) for words, offset in _DAYS.items()}),
    *build_rules("SPAN", {words: build_relative_period("year", offset) for words, offset in _YEARS.items()}),
    *build_rules("DATE", CHINESE_HOLIDAYS),
    Rule("RANGE", "今明两天|今明天", ClosedRange(TODAY, build_relative_period("day", 1), is_inclusive=True)),
    Rule(
        "RANGE",
        "明后两天|明后天",
        ClosedRange(build_relative_period("day", 1), build_relative_period("day", 2), is_inclusive=True),
    ),
    Rule(
        "DATE",
        "五一 !>路|广|大|街|公",
        build_annual_date(5, 1),
        lambda node: not any(map(is_numeral, (node.previous_word, node.next_word))),
    ),
    Rule(
        "DATE",
        "十一",
        build_annual_date(10, 1),
        lambda node: get_next_bigram(node) in ("假期", "长假", "期间", "放假", "黄金"),
    ),
    Rule(
        "DATE",
        "农历? 大年初|正月初|正月 NUM",
        lambda node: build_lunar_date("spring", node[0] - 1),
        require_integer(1, 29),
    ),
    # Other lunar dates, and impossible solar ones.
    Rule("UNSUPPORTED", "农历|阴历|旧历 的? DATE|SPAN|DATETIME|DAYPART|UNSUPPORTED", KEYWORD),
    Rule("UNSUPPORTED", "SPAN|腊月|闰月 初 NUM", KEYWORD, lambda node: is_han(node.words[-1]) and node[-1] <= 10),
    Rule("UNSUPPORTED", "SPAN? 正月|腊月 NUM 号|日?", KEYWORD),
    Rule("UNSUPPORTED", "SPAN? NUM 月 NUM 号|日", KEYWORD),
    Rule("IGNORED", "NUM 月", KEYWORD),
    # Seasons, other calendars, and vague parts of a period.
    Rule("UNSUPPORTED", "SPAN 的? 春|夏|秋|冬 天|季", KEYWORD),
    Rule("UNSUPPORTED", "SPAN 的? 初|末", KEYWORD),
    Rule("UNSUPPORTED", "NUM|SPELLED 财年|学年", KEYWORD),
    Rule("WEEKDAY", f"{_WEEK} 一|二|三|四|五|六|日|天|1|2|3|4|5|6|7", _parse_weekday),
    Rule("SPAN", "周末|周六日|双休日", WEEKEND),
    *build_rules("OFFSETS", _OFFSETS),
    Rule("SHIFT", "!<一|早|晚|马|以 OFFSETS 个|一个|一?"),
    Rule("DATE", "SHIFT WEEKDAY", _build_weekday_in_shifted_week),
    Rule("DATE", "DATE 的? WEEKDAY", build_weekday_in_week),
    Rule("SPAN", f"SHIFT {_WEEK} !>边|围|杰", lambda node: build_relative_period("week", node[0])),
    Rule("SPAN", "SHIFT 周末|周六日", lambda node: WEEKEND.restrict_to_period(build_relative_period("week", node[0]))),
    Rule("SPAN", "SHIFT 月 份? !>亮|光", lambda node: build_relative_period("month", node[0])),
    Rule("SPAN", "SHIFT 季度", lambda node: build_relative_period("quarter", node[0])),
    Rule("SPAN", "SHIFT 世纪", lambda node: build_relative_period("century", node[0])),
    Rule("SPAN", "上半月|上半个月", build_period_fraction(0, 1 / 2, "month")),
    Rule("SPAN", "下半月|下半个月", build_period_fraction(1 / 2, 1, "month")),
    Rule("SPAN", "OFFSETS 个半年", lambda node: build_relative_period("half", node[0])),
    *build_rules(
        "SPAN",
        {
            "上一年": build_relative_period("year", -1),
            "下一年": build_relative_period("year", 1),
            "当月": build_relative_period("month", 0),
        },
    ),
    Rule("SPAN", "NUM|SPELLED 年 度?", parse_year),
    Rule(
        "SPAN",
        "NUM 月 份?",
        lambda node: None if node.words[0] in "两俩仨" else MONTHS[node[0] - 1],
        require_integer(1, 12),
    ),
    Rule("SPAN", "民国 NUM 年", lambda node: build_year(node[0] + 1911), require_integer(1, 200)),
    Rule(
        "YEAR", "SPELLED", lambda node: build_year(int(node[0])), lambda node: len(node[0]) == 4 and node[0][0] in "12"
    ),
    Rule("SPAN", "元月 份?", MONTHS[0]),
    Rule(
        "MONTH",
        "NUM >到|至|-|~",
        lambda node: MONTHS[node[0] - 1] if "月" in node.get_window(0, 4) else None,
        require_integer(1, 12),
    ),
    Rule("DATE", "DAYNUM 号", None, _is_day_number),
    Rule("DATE", "!<第 DAYNUM 日 !>游|内|后|元|圆|币"),
    Rule(
        "DOTTEDDATE",
        "NUM",
        _parse_dotted_date,
        lambda node: isinstance(node.children[0].data, float) and node.stop - node.first == 1,
    ),
    Rule("IGNORED", "NUM 号|日", KEYWORD, lambda node: isinstance(node[0], float)),
    Rule("DATE", "DOTTEDDATE 号|日"),
    Rule("DATE", "DOTTEDDATE", None, _has_date_cue),
    Rule("RANGE", "DOTTEDDATE TO DATE", build_date_range, lambda node: node.words[-1] in ("号", "日")),
    Rule("ELIDEDWEEKDAY", "<一|二|三|四|五|六|、|，|,|和|或|者|跟|/ 一|二|三|四|五|六|日", _parse_elided_weekday),
    Rule(
        "ELIDEDWEEKDAY", "<、 1|2|3|4|5|6|7", lambda node: WEEKDAYS[int(node.words[0]) - 1], _continues_digit_weekdays
    ),
    Rule("DATE", "ELIDEDWEEKDAY"),
    *build_nesting_rules("SPAN ，|, WEEKDAY", 1),
    Rule("DATE", "LOOSEDATE 号|日"),
    *build_nesting_rules("SPAN 的|，|,? DAYNUM 号|日", 1),
    *build_nesting_rules("SPAN DAYNUM !>天|点|元", 1, _is_bare_day),
    *build_nesting_rules("SPAN 的? DATE|SPAN|MONTH|PORTION", 1, lambda node: is_han(node.children[0].words[-1])),
    Rule("DATE", "SPAN 的? 今天|同一天|这一天", build_same_day),
    Rule("DATE", "DATE 的 今天", None, lambda node: node.children[0].words[-1] in ("前", "后")),
    Rule(
        "DATETIME",
        "DATE|SPAN 的? 这个时候|这时候|这个时间|这个点|同一时间|此时",
        lambda node: shift_to_period(Now(), node[0]),
    ),
    Rule(
        "SPAN",
        "第? NUM 季度",
        lambda node: None if "两" in node.words else build_nth_unit("quarter", node[0], "year"),
        require_integer(1, 4),
    ),
    *build_rules("SPAN", {"上半年": build_nth_unit("half", 1, "year"), "下半年": build_nth_unit("half", 2, "year")}),
    Rule("SPAN", "NUM 世纪", lambda node: build_year(node[0] * 100 - 100, "century"), require_integer(2, 30)),
    Rule("SPAN", "上世纪|上个世纪? NUM 年代", lambda node: build_year(node[0], "decade"), require_integer(10, 2090)),
    Rule("SPAN", "NUM 世纪 NUM 年代", lambda node: build_year(node[0] * 100 - 100 + node[1], "decade"), _is_decade),
    Rule("INDEX", "第 NUM", None, require_integer(1, 366)),
    Rule("INDEX", "最后一", -1),
    Rule(
        "PORTION",
        "INDEX HANUNIT",
        lambda node: None if UNITS[node[1]].seconds else build_nth_unit(node[1], node[0], "any"),
    ),
    Rule("PORTION", "INDEX 个 WEEKDAY", lambda node: build_nth_weekday(node[1], node[0])),
    Rule("PORTION", "最后|前|头 NUM HANUNIT", build_edge_units, require_integer(2, 366)),
    *build_rules(
        "PORTION",
        {
            "上旬": build_period_fraction(0, 1 / 3),
            "中旬": build_period_fraction(1 / 3, 2 / 3),
            "下旬": build_period_fraction(2 / 3, 1),
        },
    ),
    Rule("PORTION", "<月|年 中 >EDGE|的|到|去|，|。", build_period_fraction(1 / 3, 2 / 3)),
    *build_rules("PORTION", {"<月|年|度 底|末": LAST_DAY, "<月|年|度 初": FIRST_DAY}),
    *build_rules("PORTION", {"月底|月末|年底|年末": LAST_DAY, "月初|年初": FIRST_DAY}),
    Rule("DATE", "!<每 月底|月末", LAST_DAY.restrict_to_period(build_relative_period("month", 0))),
    Rule("DATE", "!<每 月初", DAYS[1]),
    Rule("DATE", "!<每 年底|年末", LAST_DAY.restrict_to_period(build_relative_period("year", 0))),
    Rule("DATE", "!<每 年初", FIRST_DAY.restrict_to_period(build_relative_period("year", 0))),
    Rule(
        "SPAN",
        "<EDGE|在|到|是 月中 !>午",
        build_period_fraction(1 / 3, 2 / 3).restrict_to_period(build_relative_period("month", 0)),
    ),
    Rule("RANGE", "FROM? DATE TO NUM !>点|号|月|日", _build_weekday_range, require_integer(2, 6, child_index=1)),
    Rule("RANGE", "DATE|SPAN 内|之内|晚些时候|稍晚", _build_remainder),
]
