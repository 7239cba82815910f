"""Chinese rules for durations, and for dates and ranges that are defined by one."""

from ...chart import KEYWORD, Node, Rule, build_rules
from ...rules.dates import build_adjacent_weekday, shift_date
from ...rules.durations import (
    build_deadline_range,
    build_duration,
    build_from_now_rules,
    build_rolling_window,
    build_shifted_range,
)
from ...rules.guards import require_integer
from ...temporal.periods import UNITS, Duration
from .dates import parse_year

_UNITS = {
    "毫秒": "millisecond",
    "秒|秒钟": "second",
    "分钟": "minute",
    "个? 小时|钟头": "hour",
    "个钟 !>表": "hour",
    "天|整天": "day",
    "周|星期|礼拜|个星期|个礼拜": "week",
    "个月": "month",
    "个? 季度": "quarter",
    "年|整年|个年头": "year",
    "个世纪": "century",
}
_WINDOW_CUES = "EDGE|，|,|。|、|在|查|看|下|询|示|的|是|到|了|我|们|你|把|比|和|与|从|及|计|出|为|有|于"


def _build_counted_duration(node: Node) -> Duration | None:
    """Parse `node` as a count and a unit, except for an anniversary (五周年) or a calendar year (2018年)."""
    if (node[1] == "year" and parse_year(node)) or (node[1] == "week" and node.next_word in ("年", "岁")):
        return None
    return build_duration(node[0], node[1])


def _is_minutes(node: Node) -> bool:
    """Return whether 分 in `node` means minutes rather than points or cents."""
    return node.previous_word == "时" or node.next_word == "后" or "秒" in node.get_window(0, 4)


RULES = [
    *build_rules("HANUNIT", _UNITS),
    Rule("DURATION", "!<第 NUM HANUNIT !>级|代", _build_counted_duration),
    Rule("DURATION", "半 HANUNIT", lambda node: build_duration(0.5, node[0])),
    Rule("DURATION", "NUM 个半 HANUNIT", lambda node: build_duration(node[0] + 0.5, node[1])),
    Rule("DURATION", "NUM 个半月", lambda node: build_duration(node[0] + 0.5, "month")),
    Rule("DURATION", "NUM HANUNIT 半 !>夜", lambda node: build_duration(node[0] + 0.5, node[1])),
    Rule("DURATION", "NUM 分半 钟?", lambda node: build_duration(node[0] + 0.5, "minute")),
    Rule(
        "DURATION",
        "NUM 月",
        lambda node: build_duration(node[0], "month"),
        lambda node: node.words[0] in ("两", "俩", "仨"),
    ),
    Rule(
        "DURATION",
        "NUM 个? 小时 NUM >EDGE|，|。",
        lambda node: build_duration(node[0] * 60 + node[1], "minute"),
        require_integer(10, 59, child_index=1),
    ),
    Rule("DURATION", "NUM 刻钟", lambda node: build_duration(node[0] * 15, "minute")),
    Rule("DURATION", "NUM 分", lambda node: build_duration(node[0], "minute"), _is_minutes),
    Rule("DURATION", "!<月 NUM 日 >内|后", lambda node: build_duration(node[0], "day")),
    Rule("DURATION", "NUM 晚|个晚上|夜", lambda node: build_duration(node[0], "day"), require_integer(2, 99)),
    Rule("DURATION", "<住|订|定|续|天 NUM 晚|个晚上|夜", lambda node: build_duration(node[0], "day")),
    *build_from_now_rules("再过|过? DURATION 后|之后|以后", 1),
    *build_from_now_rules("!<超|不|经|去|住|跳|用 再过|过 DURATION", 1),
    *build_from_now_rules("DURATION 前|之前|以前", -1),
    Rule("RANGE", "NUM TO DURATION 后|之后|以后", lambda node: build_shifted_range(node, 1)),
    Rule("RANGE", "NUM TO DURATION 前|之前|以前", lambda node: build_shifted_range(node, -1)),
    Rule("DATE", "DATE 的 DURATION 后|之后|以后", lambda node: shift_date(node[0], node[1], 1)),
    Rule("DATE", "DATE 的 DURATION 前|之前|以前", lambda node: shift_date(node[0], node[1], -1)),
    Rule(
        "DATE",
        "DATE 后|之后 的? 第 NUM 天",
        lambda node: shift_date(node[0], UNITS["day"], node[1]),
        require_integer(1, 366, child_index=1),
    ),
    Rule(
        "DATE",
        "DATE 后|之后 的? 第 NUM 个 WEEKDAY",
        lambda node: build_adjacent_weekday(node[2], node[1], node[0]),
        require_integer(1, 9, child_index=1),
    ),
    Rule("DATE", "DATE 的? 前一天", lambda node: shift_date(node[0], UNITS["day"], -1)),
    Rule("DATE", "DATE 的? 后一天|第二天", lambda node: shift_date(node[0], UNITS["day"], 1)),
    Rule("RANGE", "未来|今后|接下来? DURATION 内|之内|以内", build_deadline_range),
    Rule("RANGE", "未来|今后|接下来|之后 的? DURATION", lambda node: build_rolling_window(node[0], 1)),
    Rule("RANGE", "下个|下一个 小时|钟头", build_rolling_window(UNITS["hour"], 1)),
    Rule("RANGE", "上个|上一个 小时|钟头", build_rolling_window(UNITS["hour"], -1)),
    Rule(
        "RANGE",
        "<EDGE|在 后|下 DURATION !>后",
        lambda node: build_rolling_window(node[0], 1),
        lambda node: not node[0].seconds,
    ),
    Rule("IGNORED", "这|那 DURATION", KEYWORD),
    Rule("RANGE", "!<将|附|接 过去|最近|近 的? DURATION 内?", lambda node: build_rolling_window(node[0], -1)),
    # After a noun, 前 counts back from it: 会议前十分钟.
    Rule("RANGE", f"<{_WINDOW_CUES} 前 DURATION 内?", lambda node: build_rolling_window(node[0], -1)),
]
