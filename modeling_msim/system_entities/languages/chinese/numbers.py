"""Chinese rules for numbers, ordinals, percentages, money and temperatures."""

import math
import re

from ...chart import KEYWORD, Node, Rule, build_rules
from ...numerals import HAN_DIGITS, HAN_SCALES, is_numeral
from ...rules.amounts import (
    Quantity,
    assign_unit,
    build_mixed_number,
    build_multiplier_action,
    build_quantity,
    compute_quotient,
    negate_value,
)
from ...rules.guards import is_integer_in, require_integer
from ...tokens import is_han

# Fixed expressions that contain no entity. The second row prevents matches of 后天 or 前天 across a word boundary.
_IDIOMS = (
    "十字|十足|十全十美|十万火急|十有八九|三心二意|乱七八糟|五花八门|四面八方|独一无二|一五一十|五角星|五角大楼|第一时间|第三方|第一次",
    "然后|之后|以后|最后|随后|稍后|目前|之前|以前|当前|提前|说明|证明|如今|一下|以下|以上|早上好|上午好|中午好|下午好|晚上好",
    "五月天 !>气",
    "十分 !>钟|之",
    "一年四季|一天到晚|一日三餐|总有一天|有一天|哪一天|那一天|这一天|一点点|三百六十度|一上午|一下午",
    "一年一度|一天天|一时半会|三番五次|三十而立|十三香|一元二次|一元一次|二元一次|三元里|三星手机|一分钱一分货|八点档|今日头条",
    "另一半|一年半载",
)
CLASSIFIERS = frozenset(
    "个位人名张份杯瓶碗盒件间套辆台部本条只双对斤克升米岁次遍倍层楼页集章首篇颗粒片包箱袋支把家块站排档级星公大小吨"
)
_COUNTING_CLASSIFIERS = frozenset(
    "位张份杯瓶碗盒间斤岁倍楼箱袋双"
)  # before other classifiers, 一 is usually an indefinite article
_NUMBER_CUES = frozenset("是到为成加减乘除于以至选按和或")
_AFTER_KUAI = frozenset("给的吧吗呢啊了到就左以多能可够话电红是")
_NON_TEMPERATURE_CUES = re.compile("[旋左右翻]转|[南北]纬|[东西]经|角度|度角|[近远]视|散光|倾斜|[白啤红]酒|酒精")
_DECIMAL_UNITS = re.compile(
    "[度元块%°℃米斤克升倍折秒岁吨寸]|摄氏|华氏|[美欧日港]元|英镑|公[里斤分升]|[千厘毫][米克升]|平[方米]|个?小时|个[月亿百]|分钟"
)
_YUAN = ("块", "元", "圆")


def get_next_bigram(node: Node) -> str:
    """Return the two tokens after `node`, concatenated.

    Args:
        node: Any node.
    """
    return node.next_word + node.get_word(2)


def _is_cardinal_entity(node: Node) -> bool:
    """Return whether the numeral `node` is a cardinal. One character is usually part of a word: 四川, 张三, 一起."""
    word = node.sentence.words[node.stop - 1]
    previous_word = node.previous_word
    next_word = node.next_word
    if not is_han(word):
        return False
    is_last = not is_han(next_word) or (
        (next_word in "而和或与还" or get_next_bigram(node) == "等于") and previous_word in _NUMBER_CUES
    )
    if node.stop - node.first > 1 or (is_last and (not is_han(previous_word) or previous_word in _NUMBER_CUES)):
        return True
    if (
        next_word in ("加", "减", "乘", "除", "和", "或", "到", "至")
        and is_numeral(node.get_word(2))
        and not is_han(previous_word)
    ):
        return True
    if word == "一":
        return (
            next_word in _COUNTING_CLASSIFIERS
            or get_next_bigram(node) in ("个人", "公斤", "公里")
            or previous_word + next_word == "大小"
        )
    if next_word == "公":
        return node.get_word(2) in ("斤", "里", "分", "升")
    return next_word in CLASSIFIERS or next_word in ("加", "减", "乘", "除")


def _is_kuai_currency(node: Node) -> bool:
    """Return whether 块 in `node` is a currency rather than a classifier (两块蛋糕) or part of the adverb 一块."""
    next_word = node.next_word
    if node.words[0] == "一" and node[0] == 1:
        return is_numeral(next_word) or not node.previous_word + next_word
    return (
        not is_integer_in(node.children[0], 1, 9)
        or not is_han(next_word)
        or next_word in _AFTER_KUAI
        or is_numeral(next_word)
    )


def _add_implicit_jiao(node: Node) -> Quantity | None:
    """Parse `node` as an amount such as 三块五. In 三块一斤, the digit belongs to the following classifier."""
    money = node[0]
    digit = node.children[1]
    if (
        node.next_word in CLASSIFIERS
        or node.children[0].words[-1] not in _YUAN
        or not node.sentence.is_attached(digit.first)
    ):
        return None
    if money.unit in ("JPY", "KRW"):  # these have no tenths
        return None
    is_jiao = digit.data < 10 and node.children[0].next_word != "零" and digit.words[0][0] != "0"
    return Quantity(money.value + digit.data / (10 if is_jiao else 100), money.unit)


def _build_jiao_and_fen(node: Node) -> Quantity | None:
    is_digits = all(is_integer_in(child_index, 1, 9) for child_index in node.children)
    return Quantity(node[0] / 10 + node[1] / 100, "yuan") if is_digits else None


def _is_jiao(node: Node) -> bool:
    is_unambiguous = node.words[-1] == "钱" or node.previous_word in _YUAN or not is_han(node.next_word)
    return is_unambiguous and is_integer_in(node.children[0], 1, 9)


def _is_prefix_currency(node: Node) -> bool:
    """Return whether the currency name in `node` belongs to the following number, as in 人民币一百元."""
    is_complete = node.words[-1] in _YUAN or not is_han(node.next_word)
    is_named = is_han(node.words[0]) or node.words[0].startswith(("dollar", "euro", "rupee"))
    return is_complete and is_named and node[0] != "yuan" and not is_numeral(node.previous_word)


def _parse_discount(node: Node) -> float | None:
    """Return the percentage of the price that remains after the discount `node`: 80 for 八折 and 85 for 八五折."""
    value = float(node[0])
    return value * 10 if 0 < value < 10 else value if 10 < value < 100 else None


def _parse_height(node: Node) -> float | None:
    """Parse `node` as a height in meters, such as 一米八 or 1米75."""
    digits = str(node[1])
    return float(f"{node[0]}.{digits}") if digits.isdigit() and len(digits) < 3 else None


def _is_temperature(node: Node) -> bool:
    """Return whether 度 in `node` is a temperature, not an angle, a lens or alcohol strength, or the adverb 一度."""
    return node.words != ["一", "度"] and not _NON_TEMPERATURE_CUES.search("".join(node.get_window(3, 3)))


def _parse_body_temperature(node: Node) -> Quantity | None:
    """Parse `node` as a temperature with tenths after the unit, such as 三十七度五."""
    is_tenths = 34 < node[0] < 43 and node.next_word not in CLASSIFIERS
    return Quantity(node[0] + node[1] / 10, "") if is_tenths else None


def _parse_decimal_point(node: Node) -> float | None:
    """Parse 点 in `node` as a decimal point, as in 26点5度, if a unit or the integer part excludes a time."""
    integer, fraction = node.children
    head, *scale_words = fraction.words
    if fraction.symbol == "SPELLED":
        digits = fraction.data
        scale_words = []
    else:
        digits = str(HAN_DIGITS.get(head, head))
    if (
        head == "两"
        or not digits.isdigit()
        or not is_integer_in(integer, 0, 10**9)
        or any(HAN_SCALES.get(word, 0) < 100 for word in scale_words)
    ):
        return None
    has_unit = scale_words or _DECIMAL_UNITS.match(get_next_bigram(node) + node.get_word(3))
    has_prefix = node.previous_word in ("之", "负") or node.get_word(-2) + node.previous_word == "零下"
    is_decimal = has_unit or has_prefix or integer.data > 24
    return (
        float(f"{integer.data}.{digits}") * math.prod(map(HAN_SCALES.__getitem__, scale_words)) if is_decimal else None
    )


RULES = [
    *build_rules("IDIOM", dict.fromkeys(_IDIOMS, KEYWORD)),
    Rule("NUM", "!<欺|辜|胜|背|担|正 负 NUM|FRACTION", negate_value),
    Rule("NUM", "NUM 点 NUM|SPELLED", _parse_decimal_point),
    Rule("NUM", "零下 NUM", negate_value),
    Rule(
        "NUM",
        "NUM 打 !>开|电|车|折|算|扫|印|给|包|卡|工|球|到|钱|款|个",
        build_multiplier_action(12),
        require_integer(1, 99),
    ),
    *build_rules("NUM", {"!<我|你|他|她|咱|们 俩": 2, "仨": 3, "半打": 6, "一半": 0.5}),
    Rule("NUMBER", "NUM 个|斤|米|岁|倍|公斤|公里 半", lambda node: node[0] + 0.5, require_integer(1, 999)),
    Rule("NUMBER", "NUM 米 NUM|SPELLED", _parse_height, require_integer(1, 2)),
    Rule("NUMBER", "NUM 打半", lambda node: node[0] * 12 + 6, require_integer(1, 99)),
    Rule(
        "NUMBER",
        "NUM 的 NUM 次方|次幂",
        lambda node: node[0] ** node[1],
        lambda node: all(is_integer_in(child, 1, 99) for child in node.children),
    ),
    Rule("IGNORED", "NUM 点几", KEYWORD),
    Rule("NUM", "NUM 个亿", build_multiplier_action(10**8)),
    Rule("NUMBER", "NUM", None, _is_cardinal_entity),
    Rule("IGNORED", "NUM 个? 多 !>少|云|谢", KEYWORD),  # 二十多 is not 20
    Rule("FRACTION", "NUM 分之 NUM", lambda node: compute_quotient(node[1], node[0])),
    Rule("NUM", "NUM 又 FRACTION", build_mixed_number),
    Rule("ORDINAL", "第 NUM", None, require_integer(0, 10**15)),
    Rule("PERCENT", "百分之 NUM"),
    Rule("PERCENT", "百分之百|百分百", 100),
    Rule("PERCENT", "千分之 NUM", build_multiplier_action(0.1)),
    Rule("PERCENT", "!<百|千|万|十 万分之 NUM", build_multiplier_action(0.01)),
    Rule("IGNORED", "PERCENT 多 !>少|的", KEYWORD),
    Rule("PERCENT", "负 PERCENT", negate_value),
    Rule("PERCENT", "NUM 个? 百分点"),
    Rule("PERCENT", "半个百分点", 0.5),
    Rule("PERCENT", "NUM|SPELLED 折 !>叠", _parse_discount),
    Rule("PERCENT", "对折|半折|半价", 50),
    Rule("TENTHS", "NUM 成 !>人|年|不|功|都|员|绩", build_multiplier_action(10), lambda node: 0 < node[0] <= 10),
    Rule("PERCENT", "半成 !>品", 5),
    Rule("PERCENT", "TENTHS"),
    Rule("PERCENT", "TENTHS 半", lambda node: node[0] + 5),
    Rule("PERCENT", "TENTHS NUM", lambda node: node[0] + node[1], require_integer(1, 9, child_index=1)),
    Rule("IGNORED", "NUM 多|余|来 万|亿|千万|百万 元|块|块钱?", KEYWORD),
    Rule("IGNORED", "MONEY|DURATION 多 >EDGE|了|前|后|钱|吧|，|。|以|之", KEYWORD),
    Rule("CURRENCY", "元|块|块钱 CURRENCY", None, lambda node: node[0].isupper()),  # 一百块港币
    Rule("CURRENCY", "刀 >EDGE|的|，|。|左|吧|了", "dollar", lambda node: node.previous_word[-1:].isdigit()),
    Rule("MONEY", "NUM 块|元 半", lambda node: Quantity(node[0] + 0.5, "yuan"), require_integer(1, 999)),
    Rule("MONEY", "NUM 块", assign_unit("yuan"), _is_kuai_currency),
    Rule("MONEY", "CURRENCY NUM 元|块?", build_quantity, _is_prefix_currency),
    Rule("MONEY", "MONEY 零? NUM !>天|晚|年|月|点|号", _add_implicit_jiao, require_integer(1, 99, child_index=1)),
    Rule("CENTS", "NUM 毛|角 钱?", assign_unit("yuan", 10), _is_jiao),
    Rule("CENTS", "NUM 毛|角 NUM 分|分钱?", _build_jiao_and_fen),
    Rule(
        "CENTS",
        "<块|元|圆|零 NUM 分 !>钟",
        assign_unit("yuan", 100),
        lambda node: set(_YUAN) & set(node.get_window(2, 0)),
    ),
    *build_rules("SCALE", {"摄氏度|度摄氏|度_c": "C", "华氏度|度华氏|度_f": "F"}),
    Rule("TEMPERATURE", "NUM 度 !>电|假|过|获|夺", assign_unit(""), _is_temperature),
    Rule("TEMPERATURE", "<高|低|升|降|加|减 NUM 度", assign_unit("")),
    Rule("TEMPERATURE", "NUM 度 NUM", _parse_body_temperature, require_integer(1, 9, child_index=1)),
    Rule("TEMPERATURE", "NUM 度半", lambda node: Quantity(node[0] + (0.5 if node[0] >= 0 else -0.5), "")),
    Rule("TEMPERATURE", "摄氏 温度? TEMPERATURE", lambda node: node[0]._replace(unit="C")),
    Rule("TEMPERATURE", "华氏 温度? TEMPERATURE", lambda node: node[0]._replace(unit="F")),
    Rule("TEMPERATURE", "零下 TEMPERATURE", negate_value),
]
