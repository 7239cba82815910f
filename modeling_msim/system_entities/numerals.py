"""Scans numerals in digits, English words and Chinese characters into the seed nodes of the chart.

NUM is a cardinal and ORD an ordinal. SPELLED is a digit-by-digit numeral, such as 二零二七. FIGURES is a digit group
such as `3:30` or `1/2`, which the grammar interprets.
"""

import re

from .chart import Node
from .tokens import Sentence

_SMALL = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
_SMALL += " seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety"
_SMALL_ORDINALS = "zeroth first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth"
_SMALL_ORDINALS += " fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth thirtieth fortieth"
_SMALL_ORDINALS += " fiftieth sixtieth seventieth eightieth ninetieth"
_SMALL_VALUES = (*range(20), *range(20, 100, 10))
CARDINALS = dict(zip(_SMALL.split(), _SMALL_VALUES, strict=True)) | {
    "nought": 0,
    "naught": 0,
    "fourty": 40,
    "ninty": 90,
}
_SCALES = {"hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}
_SCALES |= {"quadrillion": 10**15}
_TENS = [(word, value) for word, value in CARDINALS.items() if value >= 20]
CARDINALS |= {tens + word: value + CARDINALS[word] for tens, value in _TENS for word in _SMALL.split()[1:10]}
ORDINALS = dict(zip(_SMALL_ORDINALS.split(), _SMALL_VALUES, strict=True))
ORDINALS |= {"nineth": 9, "twelth": 12, "eigth": 8, "fith": 5}
ORDINALS |= {f"{word}th": scale for word, scale in _SCALES.items()}
SCALES = _SCALES | {"lakh": 10**5, "lakhs": 10**5, "crore": 10**7, "crores": 10**7, "mil": 10**6, "bn": 10**9}
SCALES |= {"mln": 10**6, "bil": 10**9, "bln": 10**9, "tn": 10**12, "tln": 10**12, "mn": 10**6, "mio": 10**6}
SCALES |= {"lac": 10**5, "lacs": 10**5, "thou": 10**3}
SCALES |= {f"{word}s": scale for word, scale in _SCALES.items()}
_DENOMINATORS = frozenset(["halves", "quarters", *(f"{word}s" for word in ORDINALS if word not in ("first", "second"))])
_SUFFIXES = frozenset(["st", "nd", "rd", "th", "rst", "ist"])
_ENGLISH = CARDINALS | ORDINALS | SCALES

_FINANCIAL = "壹贰叁肆伍陆柒捌玖拾"
HAN_DIGITS = dict(zip("一二三四五六七八九" + _FINANCIAL[:9], [*range(1, 10)] * 2, strict=True))
HAN_DIGITS |= {"零": 0, "〇": 0, "两": 2, "幺": 1}
_HAN_TENS = {"廿": 20, "卅": 30}
HAN_SCALES = {"十": 10, "拾": 10, "百": 100, "佰": 100, "千": 1000, "仟": 1000, "万": 10**4, "亿": 10**8, "兆": 10**12}
_HAN = HAN_DIGITS | HAN_SCALES | _HAN_TENS
_PER_UNIT = frozenset("个张晚天位人斤份件次间瓶杯年月小")  # 三百一晚 is 300 a night, not 310 nights

RANGE_WORDS = ("to", "or", "-", "~", "到", "至")
_UNIT_ENDS = frozenset("年月周天时钟块元")
_INITIAL_TOKENS = frozenset([*CARDINALS, *ORDINALS, *_SCALES, *_HAN, "几"])
_PLAIN = re.compile(r"[0-9]* ?\. ?[0-9]+|[0-9, '_]+[, '_][0-9]{3}(?:\.[0-9]+)?")
_DECIMAL_COMMA = re.compile(r"[0-9]+(?:[. ][0-9]{3})+(?:,[0-9]{2}|\.000)")
_SEPARATORS = str.maketrans("", "", ", '_")
_DIGIT = re.compile("[0-9]")
_MAX_DIGITS = 24
_MAX_TOKENS = 60

_Terms = list[tuple[float, int, int]]  # (value, scale, stop index) of each summand, in descending order of scale


def is_numeral(word: str) -> bool:
    """Return whether `word` is a digit group or can start a numeral.

    Args:
        word: A normalized token.
    """
    return word in _INITIAL_TOKENS or "0" <= word[-1:] <= "9"


def scan_numerals(sentence: Sentence) -> list[Node]:
    """Return the longest numeral at each token index, and the shorter ones that the grammar may need.

    Args:
        sentence: The tokenized text.
    """
    words = sentence.words
    if _INITIAL_TOKENS.isdisjoint(words) and not _DIGIT.search(sentence.text):
        return []
    nodes: list[Node] = []
    next_index = 0
    for first, word in enumerate(words):
        if not (word in _INITIAL_TOKENS or "0" <= word[-1:] <= "9") or first < next_index:  # `is_numeral`, inlined
            continue
        if word in _HAN or word == "几" or (words[first + 1] in HAN_SCALES and _parse_digits(word) is not None):
            next_index = _scan_chinese_numeral(sentence, first, nodes)
            if words[first - 1] in ("周", "期", "拜") and words[first + 1] in _HAN:  # 周五十点 is 周五 and 十点
                next_index = max(next_index, _scan_chinese_numeral(sentence, first + 1, nodes))
        elif word in _ENGLISH or _parse_digits(word) is not None:
            next_index = _scan_english_numeral(sentence, first, nodes)
        elif len(word) <= _MAX_DIGITS:
            nodes.append(Node("FIGURES", sentence, first, first + 1, word))
    return nodes


def _parse_digits(word: str) -> float | None:
    """Return the value of `word` if it is a plain number in digits, and None otherwise."""
    if len(word) > _MAX_DIGITS or not "0" <= word[-1:] <= "9":
        return None
    if word.isdigit():
        return int(word)
    if _DECIMAL_COMMA.fullmatch(word):
        return float(word.replace(".", "").replace(" ", "").replace(",", "."))
    if _PLAIN.fullmatch(word):
        return (float if "." in word else int)(word.translate(_SEPARATORS))
    return None


def _apply_scale(terms: _Terms, pending: float, scale: int, stop: int) -> int | None:
    """Multiply `pending` and the smaller `terms` by `scale`. If that starts a new numeral, return this one's stop."""
    larger_terms = [term for term in terms if term[1] >= scale]
    value = (pending + sum(term[0] for term in terms[len(larger_terms) :])) * scale
    if larger_terms and value >= larger_terms[-1][1]:
        terms[:] = larger_terms
        return larger_terms[-1][2]
    terms[:] = [*larger_terms, (value, scale, stop)]
    return None


def parse_below_hundred(words: list[str], first: int) -> tuple[float, int] | None:
    """Return the value and stop index of a digit group or of an English numeral below 100, or None.

    Args:
        words: The tokens of a sentence.
        first: The index of the numeral's first token.
    """
    word = words[first]
    stop = first + 1
    value = CARDINALS.get(word, ORDINALS.get(word))
    if value is None:
        number = _parse_digits(word)
        return None if number is None else (number, stop)
    if value >= 100:
        return None
    unit_index = stop + (words[stop] == "-")
    if value >= 20 and value % 10 == 0 and word in CARDINALS and 0 < _ENGLISH.get(words[unit_index], 0) < 10:
        return value + _ENGLISH[words[unit_index]], unit_index + 1
    return value, stop


def _parse_english_integer(words: list[str], first: int) -> tuple[float, int]:
    """Return the value and stop index of the longest English numeral at `first`."""
    terms: _Terms = []
    pending, stop = parse_below_hundred(words, first) or (1, first)
    joiners = ("-",) if words[first - 1] == "between" else ("-", "and")
    while stop - first < _MAX_TOKENS and (stop == first or words[stop - 1] not in ORDINALS):
        next_index = stop + (words[stop] == "-")
        if (scale := _ENGLISH.get(words[next_index], 0)) >= 100:
            if end := _apply_scale(terms, pending, scale, next_index + 1):
                return sum(term[0] for term in terms), end
            pending = 0
            stop = next_index + 1
            continue
        next_index = stop + (words[stop] in joiners or (words[stop] == "," and words[stop + 2] == "hundred"))
        remainder = parse_below_hundred(words, next_index) if terms and not pending else None
        if not remainder or not 0 < remainder[0] < terms[-1][1] or isinstance(remainder[0], float):
            break
        if (
            words[stop] == "and" and remainder[0] < 10 and words[remainder[1]] in _DENOMINATORS
        ):  # one hundred and two thirds
            break
        pending, stop = remainder
    return pending + sum(term[0] for term in terms), stop


def _parse_english_decimals(words: list[str], first: int) -> tuple[str, int]:
    if words[first].isascii() and words[first].isdigit():
        return words[first][:_MAX_DIGITS], first + 1
    digits = ""
    stop = first
    while len(digits) < _MAX_DIGITS and (words[stop] in CARDINALS or words[stop] == "oh"):
        value, stop = parse_below_hundred(words, stop) or (0, stop + 1)
        digits += str(value)
    return digits, stop


def _scan_english_numeral(sentence: Sentence, first: int, nodes: list[Node]) -> int:
    """Append the numeral in digits or English words at `first` to `nodes`, and return its stop index."""
    words = sentence.words
    if words[first - 1] == "point" and words[first - 2] in ("", "oh", "is", "by") and words[first] in CARDINALS:
        digits, stop = _parse_english_decimals(words, first)
        if digits:
            nodes.append(Node("NUM", sentence, first - 1, stop, float(f"0.{digits}")))
            return stop
    if words[first].isdigit() and words[first + 1] not in _ENGLISH and words[first + 1] != "-":
        value: float = int(words[first])
        stop = first + 1
    else:
        value, stop = _parse_english_integer(words, first)
    if words[first] in _SCALES and words[first - 1] == "a":
        first -= 1
    last = words[stop - 1]
    if last in ORDINALS:
        nodes.append(Node("ORD", sentence, first, stop, value))
        if last == "second" and value > 2:  # a thirty second timer
            nodes.append(Node("NUM", sentence, first, stop - 1 - (words[stop - 2] == "-"), value - 2))
        return stop
    is_suffixed = words[stop] in _SUFFIXES and (sentence.is_attached(stop) or words[stop + 1] in ("of", "century", ""))
    if last[-1].isdigit() and isinstance(value, int) and is_suffixed:
        nodes.append(Node("ORD", sentence, first, stop + 1, value))
        return stop + 1
    if words[stop] == "point" and isinstance(value, int):
        digits, end = _parse_english_decimals(words, stop + 1)
        if digits:
            value = float(f"{value}.{digits}") * SCALES.get(words[end], 1)
            stop = end + (words[end] in SCALES)
    nodes.append(Node("NUM", sentence, first, stop, value))
    return stop


def _parse_chinese_integer(words: list[str], first: int) -> tuple[float, int]:
    """Return the value and stop index of the longest Chinese numeral at `first`."""
    terms: _Terms = []
    pending: float | None = None
    stop = first
    while stop - first < _MAX_TOKENS:
        word = words[stop]
        digit = HAN_DIGITS.get(word, _parse_digits(word))
        if word in HAN_SCALES:
            scale = HAN_SCALES[word]
            if word == "万" == words[stop - 1] and terms:
                scale = 10**8
                terms = [(terms[-1][0] // 10**4, 1, stop)]
            if end := _apply_scale(terms, pending or int(scale == 10 or stop == first), scale, stop + 1):
                return sum(term[0] for term in terms), end
            pending = None
        elif word in _HAN_TENS and stop == first:
            terms = [(_HAN_TENS[word], 10, stop + 1)]
        elif digit is not None and pending is None and (not terms or digit < terms[-1][1]):
            pending = None if terms and digit == 0 else digit
        else:
            break
        stop += 1
    total = sum(term[0] for term in terms)
    if terms and pending and terms[-1][2] == stop - 1:
        return _add_trailing_digit(words, total, pending, terms[-1][1], stop)
    return total + (pending or 0), stop


def _add_trailing_digit(words: list[str], total: float, digit: float, scale: int, stop: int) -> tuple[float, int]:
    """Add `digit` to `total` at one order of magnitude below `scale`: 两百五 is 250."""
    if words[stop - 1] == "两" or (scale > 10 and digit == 1 and words[stop] in _PER_UNIT):
        return total, stop - 1
    return total + digit * (scale // 10 if digit < 10 else 1), stop


def _parse_han_digits(words: list[str], first: int) -> str:
    stop = first
    while words[stop] in HAN_DIGITS and words[stop] != "两":
        stop += 1
    return "".join(str(HAN_DIGITS[word]) for word in words[first:stop])


def _scan_chinese_numeral(sentence: Sentence, first: int, nodes: list[Node]) -> int:
    """Append the Chinese numeral at `first` to `nodes`, unless it is approximate (十几), and return its stop index."""
    words = sentence.words
    if words[first] == "零" and words[first - 1] in _UNIT_ENDS and words[first + 1] in _HAN:  # 一年零三个月
        return first + 1
    end = first + 1
    while (words[end] in _HAN or words[end] == "几") and sentence.is_attached(end):
        end += 1
    if end - first == 2 and words[first - 1] in ("块", "元") and words[first + 1] == "一":  # 两块五一斤
        end -= 1
    digits = _parse_han_digits(words, first) if end - first > 1 else ""
    if len(digits) == end - first:
        nodes.append(Node("SPELLED", sentence, first, end, digits))
        return end
    # A scale without a leading digit is usually part of a word, except in 百万分之一 and 千万美元.
    is_number = end - first > 1 and words[end] + words[end + 1] in ("分之", "美元", "美金", "欧元", "英镑", "元")
    if "几" in words[first:end] or (HAN_SCALES.get(words[first], 0) > 10 and not is_number):
        return end
    value, stop = _parse_chinese_integer(words, first)
    if stop < end and (stop == first + 1 or words[stop] not in ("两", "一")):
        return end
    if stop == first + 1 and words[first] in _FINANCIAL and words[stop] not in "元圆角分又点折":  # 大陆, 队伍
        return stop
    nodes.append(Node("NUM", sentence, first, stop, value))
    if words[stop] == "点" and isinstance(value, int) and (digits := _parse_han_digits(words, stop + 1)):
        end = stop + 1 + len(digits)
        value = float(f"{value}.{digits}")
        for _ in range(2):  # 一点五万亿
            if HAN_SCALES.get(words[end], 0) > 10:
                value *= HAN_SCALES[words[end]]
                end += 1
        if words[end] not in HAN_SCALES:
            nodes.append(Node("NUM", sentence, first, end, value))
    return stop
