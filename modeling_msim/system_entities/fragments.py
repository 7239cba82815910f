"""Discards matches that are only fragments of a longer expression, since their value would be incorrect.

A match is a fragment if an adjacent word modifies it, if it forms one expression with the next match although no rule
combined them, or if a connector links it to a fragment. UNSUPPORTED marks a date that is recognized but not resolvable.
"""

import re
from itertools import pairwise

from .chart import Node, expand_pattern, get_gap
from .languages.locales import UNKNOWN_SCALE
from .numerals import RANGE_WORDS, SCALES, is_numeral
from .tokens import is_han, is_latin, split_words

_DAYS = "DATE SPAN RANGE DATETIME DAYPART"
_NUMBERS = "NUMBER NUM"
_AMOUNTS = f"{_NUMBERS} MONEY PERCENT TEMPERATURE"
_ERAS = "贞观|神龙|开元|天宝|洪武|永乐|嘉靖|万历|崇祯|顺治|康熙|雍正|乾隆|嘉庆|道光|咸丰|同治|光绪|宣统|昭和|平成|令和"
# Patterns that modify a match, by its symbols.
_PREFIX_MODIFIERS = {
    _DAYS: (
        "every|each|每|每个|每逢",
        "next|previous|following|same|other|alternate|fiscal|financial|academic|orthodox|lunar",
        "end|start|beginning|middle|rest|half|part|day|days|week|weeks|weekend|month|months|quarter|eve of the?",
        "same|that day|week|month|time",
        "business|working|work|few|several|some day|days|weeks|months|years|hours|minutes from?",
        "weekdays|workdays|while from",
        "同年|次年|翌年|当年|那年|同月|次月|闰|公元前|农历|阴历|旧历",
    ),
    "DATE": ("first|second|third|fourth|last|final|holiday|bowl|mothering|canadian|mexican|indian",),
    "SPAN": ("early|mid|late|last -?",),
    "SPAN DATE DURATION": (_ERAS,),
    "HOURS": ("next|previous|following|same",),
    "TIME": ("half|quarter|minutes|mins past|to",),
    "DURATION": ("大|小 >半", "公元前|最后"),
    "ORDINAL": ("倒数",),
    _AMOUNTS: ("√|^|分之|好几|零下", "multi -?"),
    f"{_AMOUNTS} DURATION": ("数|几|上|近 >百千", "数|几 >十"),
}
_SUFFIX_MODIFIERS = {
    _DAYS: ("of this|next|last|that|each|every", "before last", "after next", "同期|同一天|同月|同日|前夜|前夕"),
    "SPAN": ("的? 初期|早期|中期|后期|晚期|末期|年初|年末|年中|上旬|中旬|下旬|上半|下半",),
    "DURATION": ("and a bit|half|quarter",),
    "ORDINAL": ("to|from|-|-_to_-? last", "from the end|bottom"),
    _NUMBERS: ("-? something|odd|ish", "出头|余|分之", "几 十|百|千|万|亿"),
    _AMOUNTS: ("and a half|quarter|bit", "^", f"{UNKNOWN_SCALE}|gazillion|bazillion"),
    "PERCENT": ("半",),
}
# Unit abbreviations that may follow digits without a space. Other letters indicate an identifier or a multiplier.
_UNIT_SUFFIXES = split_words(
    "x g kg kgs mg lb lbs oz l ml cl dl gal qt pt tsp cup mm cm km mi ft in yd sq sqm mph kph kb mb gb tb hz khz mhz "
    "ghz v w kw kwh mah hp cal px dpi fps rpm bpm pc pcs pk pax ppl pp yo of or and to for at on is"
)
_DAY_SYMBOLS = split_words(f"{_DAYS} UNSUPPORTED")
_DEPENDENT_SYMBOLS = _DAY_SYMBOLS | {"DURATION", "ORDINAL"}
_AMOUNT_SYMBOLS = split_words(f"{_AMOUNTS} DURATION")
_POSSESSIVES = split_words("of ofthe 的")
_OFFSETS = split_words("before after prior earlier later 前 后 之")
_CONNECTORS = _POSSESSIVES | _OFFSETS | split_words("in on from to - ~ until till through 's 到 至") | {""}
_COMPARATIVES = split_words("than over under least most within 超 少 多")
_AMBIGUOUS_SEPARATOR = re.compile(r"[1-9][0-9]{0,2}\.[0-9]{2}0")  # €1.500
_UNKNOWN_ZONE = re.compile(  # a capitalized name before "time", or an invalid offset
    r" ?\(?(?:(?!(?:My|Our|Your|Local|The|This|That|What|Any|Next|Last|Every)\b)(?:[A-Z][a-z]+ ){1,2}time\b"
    r"|(?i:utc|gmt) ?[+-])"
)
_TIME_UNITS = frozenset("点时号日月")

# Maps (symbol, adjacent token) to phrases, each with the characters that the match must start with, if any.
_PhraseIndex = dict[tuple[str, str], list[tuple[list[str], str]]]


def _index_phrases(table: dict[str, tuple[str, ...]], key_index: int) -> _PhraseIndex:
    """Index the phrases of `table` by their token at `key_index`. The suffix ` >xy` restricts the match's start."""
    index: _PhraseIndex = {}
    for symbols, patterns in table.items():
        for pattern, _, initials in (pattern.partition(" >") for pattern in patterns):
            for words in expand_pattern(pattern):
                for symbol in symbols.split():
                    index.setdefault((symbol, words[key_index]), []).append((words, initials))
    return index


_PREFIX_INDEX = _index_phrases(_PREFIX_MODIFIERS, -1)
_SUFFIX_INDEX = _index_phrases(_SUFFIX_MODIFIERS, 0)


def remove_fragments(nodes: list[Node], text: str) -> list[Node]:
    """Return the `nodes` that are complete expressions.

    Args:
        nodes: Non-overlapping nodes in text order.
        text: The text before normalization.
    """
    fragments = {
        node for node in nodes if node.symbol == "UNSUPPORTED" or _is_modified(node) or _is_truncated(node, text)
    }
    if len(nodes) < 2:
        return [] if fragments else nodes
    pairs = [(left, right) for left, right in pairwise(nodes) if right.first - left.stop < 3]
    for left, right in pairs:
        if _is_one_expression(left, right):
            fragments |= {left, right}
    if not fragments:
        return nodes
    for left, right in pairs + pairs[::-1]:
        if (left in fragments or right in fragments) and _is_dependent_pair(left, right):
            fragments |= {left, right}
    return [node for node in nodes if node not in fragments]


def _is_modified(node: Node) -> bool:
    """Return whether adjacent words modify `node`, as in "the same Friday" and 倒数第二."""
    words = node.sentence.words
    first = node.first
    stop = node.stop
    for phrase, initials in _PREFIX_INDEX.get((node.symbol, words[first - 1]), ()):
        if words[first - len(phrase) : first] == phrase and (not initials or words[first] in initials):
            return True
    for phrase, _ in _SUFFIX_INDEX.get((node.symbol, words[stop]), ()):
        if words[stop : stop + len(phrase)] == phrase:
            return True
    is_compared = words[first - 1] in _COMPARATIVES and node.symbol in ("DATE", "DATETIME")  # over 2 years ago
    return is_compared and bool(node.children) and node.children[0].symbol == "DURATION" and words[first] != "in"


def _is_truncated(node: Node, text: str) -> bool:
    """Return whether unparsed letters or numerals are attached to `node` (`10G`, 晚上七八点), or it is ambiguous."""
    words = node.sentence.words
    stop = node.stop
    next_word = words[stop]
    if node.symbol in ("SPAN", "DAYPART", "HOURS"):
        has_unparsed_numeral = is_han(next_word) and is_numeral(next_word) and is_numeral(words[stop + 1])
        if node.symbol == "HOURS" and _UNKNOWN_ZONE.match(text, node.end):
            return True
        return has_unparsed_numeral and not _TIME_UNITS.isdisjoint(words[stop + 2 : stop + 4])
    if node.symbol in ("TIME", "DATETIME", "RANGE"):
        return bool(_UNKNOWN_ZONE.match(text, node.end))
    if node.symbol not in ("NUMBER", "NUM", "MONEY"):
        return False
    if node.symbol == "MONEY" and stop - node.first == 2 and any(map(_AMBIGUOUS_SEPARATOR.fullmatch, node.words)):
        return True
    if node.symbol == "NUMBER" and next_word in ("m", "b", "t") and "." in words[stop - 1]:  # 2.5 M may be millions
        return text[node.end : node.end + 2].strip()[:1].isupper() or node.sentence.is_attached(stop)
    if next_word == "来":
        return node.symbol != "MONEY" and (words[stop - 1] in "十百千万" or words[stop - 1][-1] == "0")
    has_suffix = is_latin(next_word) and len(next_word) < 4 and words[stop - 1][-1].isdigit()
    if not (has_suffix and node.sentence.is_attached(stop)):
        return False
    return next_word not in _UNIT_SUFFIXES or text[node.end : node.end + len(next_word)] == "G"


def _is_one_expression(left: Node, right: Node) -> bool:
    """Return whether `left` and `right` are fragments of one expression."""
    gap = get_gap(left, right)
    left_word = left.sentence.words[left.stop - 1]
    right_word = right.sentence.words[right.first]
    if left.symbol in _AMOUNT_SYMBOLS and right.symbol in _AMOUNT_SYMBOLS:
        return not gap and _is_one_numeral(left, right)
    if left.symbol == "RANGE" and right.symbol in ("DURATION", "ORDINAL"):  # 国庆节后三天
        return left_word in ("前", "后") and gap in ("", "的")
    if right.symbol not in _DAY_SYMBOLS:
        return False
    if left.symbol == "NUMBER":  # 3 to 4 weeks from today
        return gap in RANGE_WORDS and bool(right.children) and right.children[0].symbol == "DURATION"
    is_offset = (gap.removeprefix("的") or (right_word if right.symbol == "RANGE" else "")) in _OFFSETS
    if left.symbol == "DURATION":
        is_era = left_word == "年" and not gap and "月" in right.words[:3]  # a regnal year and its month
        return is_era or (is_offset and left.previous_word != "for" and not left_word.startswith("night"))
    if left.symbol == "ORDINAL":
        return gap in ("of", "ofthe", "个") or (
            not gap and getattr(right.data, "cycle", "") == "week" and is_latin(left_word)
        )
    if left.symbol in _DAY_SYMBOLS:
        cycle = getattr(getattr(left.data, "first", left.data), "cycle", "")  # of a date, or of a range's start
        is_narrowed = (gap, right.symbol) in (("in", "SPAN"), ("on", "DATE")) and left.symbol != "RANGE"
        is_narrowed = is_narrowed or (gap, right.symbol, cycle) == ("", "SPAN", "week")  # Friday next month
        is_shifted = is_offset and (is_han(left_word) or (left.symbol != "RANGE" and bool(cycle)))
        return gap in _POSSESSIVES or is_narrowed or is_shifted
    return False


def _is_one_numeral(left: Node, right: Node) -> bool:
    """Return whether the numeral of `left` continues in `right`, as in "twelve fifty dollars"."""
    right_word = right.words[0]
    number = right.children[0].data if right.children else None
    is_spelled = (
        left.symbol == "NUMBER" and is_latin(left.words[-1]) and is_latin(right_word) and is_numeral(right_word)
    )
    return right_word in SCALES or (
        is_spelled and right.symbol != "DURATION" and isinstance(number, int) and number >= 10
    )


def _is_dependent_pair(left: Node, right: Node) -> bool:
    """Return whether one of `left` and `right` depends on the other, as in "two days before Eid"."""
    symbols = {left.symbol, right.symbol}
    if not symbols <= _DEPENDENT_SYMBOLS or symbols.isdisjoint(_DAY_SYMBOLS):
        return False
    gap = get_gap(left, right)
    return gap in _CONNECTORS and (bool(gap) or "DURATION" not in symbols) and left.previous_word != "for"
