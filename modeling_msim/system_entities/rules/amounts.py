"""Shared rules for numbers, percentages, money and temperatures."""

import re
from typing import NamedTuple
from unicodedata import numeric

from ..chart import KEYWORD, Action, Node, Rule, build_rules
from ..numerals import SCALES, is_numeral
from ..tokens import is_latin, split_words
from .guards import has_plain_numeral, is_in_identifier, is_integer_in, is_phrase_final, is_unspaced, require_integer


class Quantity(NamedTuple):
    """An amount of money or a temperature. `unit` is empty if the text does not state it."""

    value: float
    unit: str


_MAX_EXPONENT = 30
_MAX_DIGITS = 15  # a longer digit string is an identifier, and JSON parsers would round it
# Words that make the number after a currency sign a count or a time: "pay 20 $ 3 times".
_AFTER_COUNT = split_words("times x day days week weeks month months year years hours minutes am pm st nd rd th")
_CURRENCY_SUFFIXES = "€|$|£|₽|eur|usd|euros|dollars|pounds|kr|kronor|kroner|zł|rubles|francs|元|块|欧|美"
# Words after which a number is a label or a day, not the thousands of the next number: "room 12 500 dollars".
_LABEL_CUES = (
    "room|table|seat|account|number|no|#|order|item|line|floor|day|week|at|on|iphone|月|第|january|february|march|april"
    "|may|june|july|august|september|october|november|december|jan|feb|mar|apr|jun|jul|aug|sep|sept|oct|nov|dec"
)
_DOLLAR_LETTERS = {"a": "AUD", "s": "SGD", "r": "BRL", "j": "JMD", "n": "NAD", "ec": "XCD", "tt": "TTD", "rd": "DOP"}
_DOLLAR_LETTERS |= {"bz": "BZD", "fj": "FJD", "mex": "MXN", "b": "", "m": "", "z": "", "g": "", "l": ""}
_VULGAR_FRACTIONS = {character: numeric(character) for character in "¼½¾⅐⅑⅒⅓⅔⅕⅖⅗⅘⅙⅚⅛⅜⅝⅞"}
_SUPERSCRIPT = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_POWERS = {str(power).translate(_SUPERSCRIPT): power for power in range(-_MAX_EXPONENT, _MAX_EXPONENT + 1)}
_SCALED_CODES = {  # as in 120 MEUR
    letter + code: Quantity(scale, code.upper())
    for letter, scale in (("k", 10**3), ("m", 10**6), ("b", 10**9))
    for code in ("usd", "eur", "gbp", "chf", "sek", "nok", "dkk", "aud", "cad", "nzd", "jpy", "cny", "inr")
}


def build_multiplier_action(factor: float) -> Action:
    """Return an action that multiplies the first child.

    Args:
        factor: The multiplier.
    """
    return lambda node: node[0] * factor


def assign_unit(unit: str, divisor: int = 1) -> Action:
    """Return an action that converts the first child to a `Quantity`.

    Args:
        unit: The unit of the result.
        divisor: The number of subunits per unit, if the child counts subunits.
    """
    return lambda node: Quantity(node[0] / divisor if divisor > 1 else node[0], unit)


def build_quantity(node: Node) -> Quantity:
    """Combine a number and a unit.

    Args:
        node: A node whose two children are the number and the unit, in either order.
    """
    return Quantity(node[1], node[0]) if isinstance(node[0], str) else Quantity(node[0], node[1])


def add_cents(node: Node) -> Quantity | None:
    """Add 1 to 99 hundredths to an integral amount of money.

    Args:
        node: A node whose children are MONEY, then CENTS or a number of hundredths.
    """
    money = node[0]
    cents = node[1].value * 100 if isinstance(node[1], Quantity) else node[1]
    if not isinstance(money.value, int) or not 0 < cents < 100:
        return None
    return Quantity(money.value + (cents if money.value >= 0 else -cents) / 100, money.unit)


def negate_value(node: Node) -> float | Quantity | None:
    """Negate the first child, or return None if it is already negative.

    Args:
        node: A node whose first child is a number or a `Quantity`.
    """
    if isinstance(node[0], Quantity):
        return Quantity(-node[0].value, node[0].unit) if node[0].value >= 0 else None
    return -node[0] if node[0] >= 0 else None


def compute_quotient(numerator: float, denominator: float) -> float | None:
    """Return `numerator / denominator`, or None on division by zero.

    Args:
        numerator: The dividend.
        denominator: The divisor.
    """
    return numerator / denominator if denominator else None


def build_mixed_number(node: Node) -> float | None:
    """Combine an integer and a proper fraction.

    Args:
        node: A node whose children are NUM and FRACTION.
    """
    if not isinstance(node[0], int) or not 0 < node[1] < 1:
        return None
    return node[0] + node[1] if node[0] >= 0 else node[0] - node[1]


def _is_minus_sign(node: Node) -> bool:
    """Return whether the leading hyphen of `node` is a sign, unlike in `3-5`, `5元-10元`, `covid-19` or `total - 5`."""
    sentence = node.sentence
    previous_word = node.previous_word
    if not previous_word:
        return True
    if not sentence.is_attached(node.first + 1) or is_numeral(previous_word):
        return False
    if not sentence.is_attached(node.first):
        return True
    return not (
        is_latin(previous_word)
        or previous_word in "-%°)"
        or is_numeral(node.get_word(-2))
        or is_numeral(node.get_word(-3))
    )


def _parse_fraction(node: Node) -> float | None:
    numerator, _, denominator = node[0].partition("/")
    is_fraction = (
        numerator.isdigit()
        and denominator.isdigit()
        and len(numerator) < 4
        and "0" not in numerator[0] + denominator[0]
    )
    return int(numerator) / int(denominator) if is_fraction else None


def _parse_decimal_comma(node: Node) -> float | None:
    """Parse a `node` such as `12,50`. Without a unit, it may also be a list of two integers."""
    units, _, decimals = node[0].partition(",")
    return float(f"{units}.{decimals}") if units.isdigit() and decimals.isdigit() else None


def _compute_power(base: float, exponent: float) -> float | None:
    return float(base) ** exponent if 1e-6 < base < 1e6 and abs(exponent) <= _MAX_EXPONENT else None


def _apply_exponent(node: Node) -> float | None:
    return node[0] * 10.0 ** node[1] if abs(node[1]) <= _MAX_EXPONENT else None


def _is_standalone_number(node: Node) -> bool:
    """Return whether `node`, a number in digits, is an entity by itself. Each language handles its number words."""
    word = node.sentence.words[node.stop - 1]
    if not node.children[0].children:
        is_identifier = word.isdigit() and (len(word) > _MAX_DIGITS or (len(word) > 2 and word[0] == "0"))
        if is_identifier or not "0" <= word[-1] <= "9":
            return False
    return not is_in_identifier(node)


def _is_wan_suffix(node: Node) -> bool:
    """Return whether a `node` such as `5w` means 五万. Next to an English word, it means watts."""
    return _has_multiplier_suffix(node) and not (is_latin(node.previous_word) or is_latin(node.next_word))


def _has_multiplier_suffix(node: Node) -> bool:
    """Return whether the last letter of `node` is a multiplier, as in `2k`, rather than part of an identifier."""
    return node.stop - node.first == 2 and is_unspaced(node) and not is_in_identifier(node)


def _parse_infix_multiplier(node: Node) -> float | None:
    """Parse `node` as a number with an infix multiplier: `3k5` is 3,500 and `1w2` is 12,000."""
    is_digit = is_unspaced(node) and is_integer_in(node.children[1], 1, 9) and not is_in_identifier(node)
    return (node[0] * 10 + node[1]) * (100 if node.words[1] == "k" else 1000) if is_digit else None


def _is_prefix_currency(node: Node) -> bool:
    """Return whether the currency sign in `node` belongs to the following number, unlike `rmb` in `10 rmb 20 usd`."""
    sentence = node.sentence
    if not is_numeral(node.previous_word):
        return True
    if node.children[0].words[-1].isalpha():
        return False
    is_sign_repeated = node.next_word == node.words[0] and not is_numeral(node.get_word(2))  # 10 € 20 €
    is_free = not sentence.is_attached(node.first) and node.next_word not in _AFTER_COUNT and not is_sign_repeated
    return is_free or sentence.is_attached(node.children[1].first)


def _is_suffix_currency(node: Node) -> bool:
    """Return whether the currency sign in `node` belongs to the preceding number, unlike in `2 $5 bills`."""
    if not node.next_word[-1:].isdigit() or node.sentence.is_attached(node.children[-1].first):
        return True
    if node.sentence.is_attached(node.stop):
        return False
    return node.words[-1].isalpha() or node.get_word(2) in _AFTER_COUNT or node.get_word(2) == node.words[-1]


def _build_qualified_money(node: Node) -> Quantity | None:
    """Build the amount of `node`, whose currency sign is disambiguated by a trailing name, as in `$20 CAD`."""
    if node.words[0].isalpha() or not node.words[-1].isalpha() or is_numeral(node.next_word):
        return None
    return Quantity(node[1], node[2] if node[2].isupper() else node[0])


def _join_thousands(node: Node) -> float | None:
    """Parse `node` as an amount whose thousands are separated by a space, as in `€1 500`."""
    is_grouped = re.fullmatch(r"[1-9]\d{0,2} \d{3}(?:\.\d\d?)?", node.sentence.text[node.start : node.end])
    return node[0] * 1000 + node[1] if is_grouped and not is_numeral(node.previous_word) else None


def _qualify_currency(node: Node) -> Quantity | None:
    """Replace the ambiguous currency in `node` with the code after it, as in "50 dollars (AUD)" and "$50 Canadian"."""
    return node[0]._replace(unit=node[1]) if node[1].isupper() and not node[0].unit.isupper() else None


RULES = [
    Rule("NUM", "- NUM", negate_value, _is_minus_sign),
    Rule("NUM", "<$|€|£|eur|kr FIGURES", _parse_decimal_comma),
    Rule("NUM", "FIGURES >$|€|£|eur|euro|euros|kr|%|°|degrees|percent", _parse_decimal_comma),
    Rule("NUM", "<$|€|£|¥|₹|eur|usd|gbp|chf|kr|rs|rmb NUM NUM !>times|people|km|m|g|ml", _join_thousands),
    Rule(
        "NUM",
        f"!<{_LABEL_CUES} NUM NUM >{_CURRENCY_SUFFIXES}",
        _join_thousands,
        lambda node: node.get_word(2) != "的" and not is_numeral(node.get_word(2)),
    ),
    Rule("NUM", "FIGURES MULTIPLIER", lambda node: (_parse_decimal_comma(node) or 0) * node[1] or None),
    *build_rules("MULTIPLIER", SCALES),
    Rule("NUM", "NUM k", build_multiplier_action(1000), lambda node: node.stop - node.first == 2),
    Rule("NUM", "NUM w", build_multiplier_action(10**4), _is_wan_suffix),
    Rule("NUM", "NUM k|w NUM", _parse_infix_multiplier, require_integer(1, 99)),
    Rule(
        "NUM",
        "NUM b",
        build_multiplier_action(10**9),
        lambda node: _has_multiplier_suffix(node) and isinstance(node[0], float),
    ),
    Rule("IGNORED", "NUM m|b|t", KEYWORD, _has_multiplier_suffix),  # millions or metres, billions or a seat
    # LARGE is a number only beside a currency.
    Rule("LARGE", "NUM m|mm|mill", build_multiplier_action(10**6)),
    Rule("LARGE", "NUM cr", build_multiplier_action(10**7)),
    Rule("LARGE", "NUM b", build_multiplier_action(10**9)),
    Rule("EXPONENT", "<^|e|* +|--? NUM", None, has_plain_numeral),
    Rule("EXPONENT", "<^|e|* - NUM", negate_value, has_plain_numeral),
    Rule("POWER", "^|** EXPONENT"),
    *build_rules("POWER", _POWERS),
    Rule("NUM", "NUM POWER", lambda node: _compute_power(node[0], node[1]), has_plain_numeral),
    Rule("NUM", "NUM e EXPONENT", _apply_exponent, lambda node: is_unspaced(node) and has_plain_numeral(node)),
    Rule("NUM", "NUM x|*|× 10 POWER", _apply_exponent, has_plain_numeral),
    *build_rules("FRACTION", _VULGAR_FRACTIONS),
    Rule("FRACTION", "FIGURES", _parse_fraction),
    Rule("FRACTION", "!</ NUM / NUM !>/", lambda node: node[0] / node[1], lambda node: 0 < node[0] < node[1] <= 10),
    Rule("FRACTION", "- FRACTION", negate_value, _is_minus_sign),
    Rule("NUM", "NUM FRACTION", build_mixed_number, lambda node: node.stop - node.first == 2),
    Rule("NUM", "NUM - FRACTION", build_mixed_number, lambda node: node.stop - node.first == 3 and is_unspaced(node)),
    Rule("NUMBER", "NUM", None, _is_standalone_number),
    Rule("NUMBER", "FRACTION", None, lambda node: not is_in_identifier(node)),
    Rule("PERCENT", "NUM|FRACTION %"),
    Rule("PERCENT", "NUM ‰|per_mille|permille|per_mil", build_multiplier_action(0.1)),
    Rule("PERCENT", "NUM ‱|basis_point|basis_points|基点|个基点", build_multiplier_action(0.01)),
    Rule("SIGN", f"!<' {'|'.join(_DOLLAR_LETTERS)} $", lambda node: _DOLLAR_LETTERS[node.words[0]], is_unspaced),
    Rule("MONEY", "SIGN NUM|LARGE", build_quantity, _is_prefix_currency),
    Rule("MONEY", "!<$|€|£|¥ NUM|LARGE -? SIGN|CURRENCY", build_quantity, _is_suffix_currency),
    Rule(
        "MONEY",
        "<$|€|£|¥ NUM SIGN",
        build_quantity,
        lambda node: is_numeral(node.get_word(-2)) and not is_numeral(node.next_word),
    ),
    Rule("NUMBER", "<-|~|to|and LARGE", None, lambda node: node.get_word(-3) in ("$", "€", "£")),  # $1-2m
    Rule("MONEY", "SIGN NUM|LARGE SIGN|CURRENCY", _build_qualified_money),
    *build_rules("SCALED", _SCALED_CODES),
    Rule("MONEY", "NUM SCALED", lambda node: Quantity(node[0] * node[1].value, node[1].unit)),
    Rule("MONEY", "SCALED NUM", lambda node: Quantity(node[1] * node[0].value, node[0].unit), is_phrase_final),
    Rule("MONEY", "MONEY ( SIGN|CURRENCY )", _qualify_currency),
    Rule(
        "MONEY",
        "MONEY SIGN|COUNTRY",
        _qualify_currency,
        lambda node: node.words[-1].isalpha() and is_phrase_final(node),
    ),
    Rule("MONEY", "- MONEY", negate_value, _is_minus_sign),
    Rule("CENTS", "NUM -? SUBUNIT", lambda node: Quantity(node[0] / 100, node[1])),
    Rule("CENTS", "NUM SIGN cent|cents", lambda node: Quantity(node[0] / 100, node[1])),
    Rule("MONEY", "MONEY NUM", add_cents, lambda node: node.children[1].previous_word == "€" and is_unspaced(node)),
    Rule("MONEY", "CENTS"),
    Rule("MONEY", "MONEY and|又|零? CENTS", add_cents),
    *build_rules("SCALE", {"℃|°_c|degc|celsius|centigrade": "C", "℉|°_f|degf|fahrenheit": "F"}),
    Rule("TEMPERATURE", "NUM SCALE", build_quantity),
    Rule("TEMPERATURE", "NUM °", assign_unit("")),
]
