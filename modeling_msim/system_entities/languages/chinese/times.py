"""Chinese rules for times of day, datetimes and open ranges."""

from ...chart import KEYWORD, Node, Rule, build_rules
from ...numerals import is_numeral
from ...rules.dates import TODAY, build_relative_period
from ...rules.guards import is_integer_in, require_integer
from ...rules.ranges import build_open_range_rules
from ...rules.times import (
    AFTERNOON,
    AROUND_MIDNIGHT,
    AROUND_NOON,
    DAWN,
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
from ...temporal.ranges import ClosedRange, OpenRange
from ...temporal.times import Clock, DayPart, TimeOnDate
from ...tokens import is_han
from .numbers import get_next_bigram

_LATE_NIGHT = DayPart("late_night", AROUND_MIDNIGHT)
_PARTS = {
    "凌晨|黎明|下半夜|后半夜": DAWN,
    "早上|早晨|清晨|早间|清早|一早|一大早|上午": MORNING._replace(first_hour=1),
    "下午|午后": AFTERNOON,
    "傍晚|黄昏": DayPart("dusk", 12),
    "晚上|晚间": EVENING._replace(first_hour=16),
    "夜里|夜间|夜晚|上半夜|前半夜": NIGHT._replace(first_hour=18),
    "深夜|半夜": _LATE_NIGHT,
    "白天": DAYTIME,
}
_DAY_PARTS = {
    "今早|今早上|今晨": TimeOnDate(TODAY, MORNING),
    "今上午": TimeOnDate(TODAY, MORNING),
    "今下午": TimeOnDate(TODAY, AFTERNOON),
    "昨早|昨早上": TimeOnDate(build_relative_period("day", -1), MORNING),
    "今晚|今晚上|今夜": TimeOnDate(TODAY, NIGHT),
    "明早|明早上|明晨": TimeOnDate(build_relative_period("day", 1), MORNING),
    "明晚|明晚上": TimeOnDate(build_relative_period("day", 1), NIGHT),
    "昨晚|昨晚上|昨夜": TimeOnDate(build_relative_period("day", -1), NIGHT),
    "前晚": TimeOnDate(build_relative_period("day", -2), NIGHT),
}


def _is_hour(node: Node) -> bool:
    """Return whether a `node` such as 三点 is a time. 一点 is usually an adverb, and 两点建议 has a classifier."""
    if node.words[-1] == "时" and node.next_word in ("候", "间", "代", "期"):
        return False
    return node.words not in (["一", "点"], ["一", "时"]) and get_next_bigram(node) not in (
        "建议",
        "意见",
        "要求",
        "原因",
    )


def _parse_minutes(node: Node) -> Clock | None:
    """Parse the minutes in `node`. Without 分, they need two digits (三点五 is 3.5) and no following classifier."""
    number = node.children[1]
    if number.symbol == "SPELLED":
        is_decimal = node.words[0] == "零" and number.stop == node.stop
        return (
            add_minutes(node[0], int(number.data))
            if len(number.data) == 2 and "0" in number.data and not is_decimal
            else None
        )
    if not is_integer_in(number, 0, 59):
        return None
    is_digit = number.data < 10 and len(number.words[0]) < 2 and (number.previous_word != "零" or node.words[0] == "零")
    is_count = node.next_word in ("个", "位", "人", "块", "元", "度", "号")
    return None if number.stop == node.stop and (is_digit or is_count) else add_minutes(node[0], number.data)


def _parse_minutes_and_seconds(node: Node) -> Clock | None:
    time = add_minutes(node[0], int(node[1]))
    return time and time._replace(seconds=time.seconds + node[2])


RULES = [
    Rule("NOW", "!<出|发|表|实|体 现在|此刻|此时|马上|立刻|立即", Now()),
    *build_rules("PART", _PARTS),
    *build_rules("DAYPART", _DAY_PARTS),
    Rule(
        "HOURS",
        "PART",
        None,
        lambda node: is_han(node.words[0]) and node.get_word(-2) != "每" and node.words[0] != "一",
    ),
    Rule("SHORTPART", "早 !>点|一|些|餐|饭|会|班|安|到|起", MORNING),
    Rule("SHORTPART", "晚 !>点|一|些|餐|饭|会|班|安|到|了", NIGHT),
    Rule("DAYPART", "DATE SHORTPART", combine_date_and_time, lambda node: node.words[-1] in ("早", "晚")),
    *build_rules("TIME", {"中午|正午": NOON, "午夜": MIDNIGHT}),
    Rule("OCLOCK", "!<第|这 NUM 点|时|点钟", lambda node: build_clock(node[0]), require_integer(0, 24)),
    Rule("LOOSETIME", "OCLOCK"),
    Rule("TIME", "OCLOCK", None, _is_hour),
    Rule("TIME", "OCLOCK 整|正 !>理|在|好|常|式"),
    Rule("TIME", "OCLOCK 半 钟?", lambda node: add_minutes(node[0], 30)),
    Rule(
        "TIME",
        "OCLOCK 过? NUM 刻",
        lambda node: add_minutes(node[0], 15 * node[1]),
        require_integer(1, 3, child_index=1),
    ),
    Rule("TIME", "OCLOCK 过|零? NUM|SPELLED 分?", _parse_minutes),
    Rule("TIME", "OCLOCK NUM|SPELLED 分 NUM 秒", _parse_minutes_and_seconds, require_integer(0, 59, child_index=2)),
    Rule("LACK", "差 NUM 分|分钟?", None, require_integer(1, 30)),
    Rule("LACK", "差一刻", 15),
    Rule("TIME", "OCLOCK LACK", lambda node: add_minutes(node[0], -node[1])),
    Rule("TIME", "LACK 到? OCLOCK", lambda node: add_minutes(node[1], -node[0])),
    Rule("TIME", "TIME 分", None, lambda node: ":" in node.words[0]),
    Rule("IGNORED", "NUM 点 NUM 分", KEYWORD),
    Rule("IGNORED", "NUM 点 NUM", KEYWORD, lambda node: not node.next_word or node.words[-1] in ("万", "亿")),  # 3点5万
    Rule("IGNORED", "PART NUM 点", KEYWORD),
    Rule("SHORTPART", "中午|正午", DAYTIME._replace(first_hour=AROUND_NOON), lambda node: is_numeral(node.next_word)),
    Rule("SHORTPART", "午夜", _LATE_NIGHT, lambda node: is_numeral(node.next_word)),
    Rule("TIME", "SHORTPART TIME|LOOSETIME", apply_day_part),
    Rule("HOURS", "SHORTPART HOURS", apply_day_part),
    Rule("TIME", "PART LOOSETIME !>都|也|儿|点", apply_day_part),
    Rule(
        "DATETIME", "DATE|DAYPART LOOSETIME !>都|也|儿|点", combine_date_and_time, lambda node: is_han(node.words[-1])
    ),
    *build_open_range_rules("{} 前 !>往|去|台|天|年|后|夜|夕", "ahead_of"),
    *build_open_range_rules("{} 之前|以前", "ahead_of"),
    *build_open_range_rules("{} 或之前|及之前|或以前|及以前", "through"),
    *build_open_range_rules("截至|截止到|截止|直到 {} 为止?", "until"),
    *build_open_range_rules("到? {} 为止", "until"),
    *build_open_range_rules("早于|小于 {}", "before"),
    *build_open_range_rules("不晚于|不迟于|小于等于|最晚|最迟 {}", "through"),
    *build_open_range_rules("晚于|迟于|大于 {}", "after"),
    *build_open_range_rules("不早于|大于等于|最早 {}", "from"),
    *build_open_range_rules("{} 后 !>天|年", "after"),
    *build_open_range_rules("{} 之后|以后|过后", "after"),
    Rule(
        "RANGE", "DATE|DATETIME 后 >天", lambda node: OpenRange(node[0], "after"), lambda node: node.get_word(2) == "气"
    ),
    *build_open_range_rules("从|自|自从? {} 以来", "since"),
    Rule(
        "RANGE",
        "FROM? DATE|SPAN 至今",
        lambda node: ClosedRange(node[0], TODAY, is_anchored_at_end=bool(node[0].cycle)),
    ),
    *build_open_range_rules("从|自? {} 或之后|及之后|或以后|及以后", "from"),
    Rule("RANGE", "DATE|SPAN 起 !>床|飞|来|程", lambda node: OpenRange(node[0], "from")),
    *build_open_range_rules("从|自 {} 开始|起 !>床|飞|来", "from"),
]
