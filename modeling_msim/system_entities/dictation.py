"""Recognizes addresses and digit strings as speech recognition transcribes them: "ada at example dot com"."""

import re

from .chart import Node
from .contacts import TOP_LEVEL_DOMAINS, is_dictated_phone
from .numerals import CARDINALS, HAN_DIGITS, HAN_SCALES, SCALES, parse_below_hundred
from .tokens import Sentence, is_han, is_latin, split_words

_DIGIT_WORDS = {
    word: str(value) for word, value in CARDINALS.items() if value < 10 and word not in ("nought", "naught")
} | {
    "oh": "0",
    "o": "0",
}
_DIGIT_WORDS |= {word: str(value) for word, value in HAN_DIGITS.items() if word in "零〇幺一二三四五六七八九"}
_REPEAT_COUNTS = {"double": 2, "triple": 3, "treble": 3}
_ZERO_COUNTS = {"hundred": 2, "thousand": 3}
_TIME_SUFFIXES = split_words("am pm a p o oclock")
_MIN_PHONE_DIGITS = 7
_MAX_DIGITS = 15

_SYMBOL_WORDS = {"dot": ".", "period": ".", "点": ".", "underscore": "_", "下划线": "_", "dash": "-", "hyphen": "-"}
_SYMBOL_WORDS |= {"plus": "+", "slash": "/", "at": "@", "艾特": "@"}
_DIGIT_WORD = "(?:zero|one|two|three|four|five|six|seven|eight|nine)"
_DOT = r"(?:\ (?:dot|period)\ |\ ?点\ ?|\.)"
_LABEL = rf"(?:(?:[a-z]\ ){{2,24}}(?!dot|at)|)[a-z\d]{{1,40}}(?:\ (?:\d{{1,12}}|{_DIGIT_WORD})\b){{0,12}}"
_JOINER = rf"(?:{_DOT}|\ (?:underscore|dash|hyphen|plus)\ |\ ?下划线\ ?|[_+-])"
_COUNTRY_DOMAINS = "nl|es|it|in|me|us|ch|se|no|dk|fi|pl|pt|ru|br|mx|nz|sg|ie|be|za|kr"  # some are also words
_DOMAIN = (
    rf"[a-z\d]{{1,40}}(?:{_JOINER}[a-z\d]{{1,40}}){{0,4}}{_DOT}"
    rf"(?:{TOP_LEVEL_DOMAINS}|(?(user)(?:{_COUNTRY_DOMAINS})|(?!)))(?![a-z\d]|\ dot\ )"
)
_ADDRESS = re.compile(
    rf"""(?<![a-z\d@._'/-])
    (?:(?P<user>{_LABEL}(?:{_JOINER}{_LABEL}){{0,5}})(?P<at>\ at\ (?:sign\ )?|\ ?(?:@|艾特)\ ?))?
    (?P<domain>{_DOMAIN})(?:\ slash\ [a-z\d]{{1,40}}){{0,6}}""",
    re.VERBOSE | re.ASCII,
)
_ADDRESS_PREFILTER = re.compile(
    r" (?:dot|period|underscore) |点 ?[a-z]{2}|(?: at | @|@ |艾特) ?[\w-]{1,40}\.[a-z]{2}", re.ASCII
)
_EMAIL_CUE = re.compile(
    r"mail|address|outlook|yahoo|icloud|proton|qq|163|126|邮|\b(?:send|write|forward|cc|is|it'?s|contact|invite)\b"
)
_WORD_BEFORE = re.compile(r"([a-z]+) $")
# The words that may precede a user name. Any other word might be a part of it, as in "ada okafor at example dot com".
_USER_CUES = split_words(
    "is s its it to at on via use using email mail address me him her them cc bcc and or from with contact invite add "
    "for be try as yes yeah ok okay sure um uh so please reach"
)
_NON_USERS = split_words(
    "me us him her them it you is are was be look looking online available shop buy order account out more here there "
    "website site store work works email mail up"
)


def scan_dictated_digits(sentence: Sentence) -> list[Node]:
    """Return a PHONE, NUMBER or IGNORED node for each run of at least three digit words.

    Args:
        sentence: The tokenized text.
    """
    words = sentence.words
    nodes: list[Node] = []
    if _DIGIT_WORDS.keys().isdisjoint(words):
        return nodes
    next_index = 0
    for first, word in enumerate(words):
        if (
            first < next_index
            or not (word in _DIGIT_WORDS or word in _REPEAT_COUNTS or _is_digit_group(word))
            or word == "o"
        ):
            continue
        digits, single_count, next_index = _parse_digit_run(words, first)
        is_decimal = words[first - 1] in ("point", "点")
        is_cut = words[next_index] in _TIME_SUFFIXES or words[next_index] in HAN_SCALES or words[next_index] in SCALES
        if single_count < 3 or is_decimal or is_cut:
            continue
        start = sentence.get_span(first)[0]
        is_international = words[first - 1] in ("plus", "+")
        is_listed = digits in "0123456789" and "," in words[first:next_index]  # "one, two, three"
        if _MIN_PHONE_DIGITS <= len(digits) <= _MAX_DIGITS and is_dictated_phone(
            digits, sentence.text, start, is_han(word)
        ):
            nodes.append(Node("PHONE", sentence, first - is_international, next_index, "+" * is_international + digits))
        elif is_latin(word) and not is_listed and single_count == len(digits):
            is_number = digits[0] != "0" and len(digits) <= _MAX_DIGITS
            nodes.append(
                Node("NUMBER" if is_number else "IGNORED", sentence, first, next_index, int(digits[:_MAX_DIGITS]))
            )
    return nodes


def _is_digit_group(word: str) -> bool:
    return 3 <= len(word) <= 4 and word.isascii() and word.isdigit()


def _parse_digit_run(words: list[str], first: int) -> tuple[str, int, int]:
    """Return the digits of the run at `first`, how many of them were dictated singly, and the run's stop index."""
    digits = ""
    single_count = 0
    stop = index = first
    while True:
        word = words[index]
        repeat_count = _REPEAT_COUNTS.get(word, 1)
        if digit := _DIGIT_WORDS.get(words[index + (repeat_count > 1)]):
            digits += digit * repeat_count
            single_count += repeat_count
            index += 1 + (repeat_count > 1)
        elif _is_digit_group(word):  # "415 five five five 0198"
            digits += word
            index += 1
        elif word in _ZERO_COUNTS and len(digits) > 1 and index == stop:  # "one eight hundred"
            digits += "0" * _ZERO_COUNTS[word]
            index += 1
        elif word in CARDINALS and single_count > 2 and (number := parse_below_hundred(words, index)):  # "twelve forty"
            digits += str(number[0])
            index = number[1]
        else:
            return digits, single_count, stop
        stop = index
        index += words[index] in ("-", "dash") or (words[index] in (",", "，") and single_count > 1)


def mask_dictated_addresses(text: str) -> str:
    """Replace each dictated email address and URL with a mask, as `mask_contacts` does for written ones.

    Args:
        text: The output of `normalize_text`.
    """
    has_separator = "." in text or "点" in text or " dot " in text or " period " in text
    return _ADDRESS.sub(_mask_address, text) if has_separator and _ADDRESS_PREFILTER.search(text) else text


def _mask_address(match: re.Match[str]) -> str:
    address = match[0]
    user = match["user"]
    if address == format_address(address):  # nothing is dictated
        return address
    if not user or match["at"] != " at ":
        return ("E" if user else "U").ljust(len(address), "_")
    has_cue = _EMAIL_CUE.search(match.string, max(0, match.start() - 40), match.end())
    spans_full_text = address == match.string.rstrip(".") and " " in match["domain"]
    if (
        user in _NON_USERS
        or match["domain"].startswith("www")
        or not (has_cue or spans_full_text or not user.isalpha())
    ):
        url = address[match.start("domain") - match.start() :]
        return address[: -len(url)] + "U".ljust(len(url), "_")
    previous = _WORD_BEFORE.search(match.string, max(0, match.start() - 20), match.start())
    is_truncated = previous and previous[1] not in _USER_CUES and not re.search(r"[._]|dot|underscore", user)
    return ("X" if is_truncated else "E").ljust(len(address), "_")


def format_address(text: str) -> str:
    """Return an email address or URL in its written form.

    Args:
        text: The address, in which symbols and digits may be words.
    """
    if " " not in text and text.isascii():
        return text
    words = re.findall("下划线|艾特|点|(?:(?!下划线|艾特|点)\\S)+", text.replace(" at sign ", "@"))
    return "".join(
        _SYMBOL_WORDS.get(word.lower()) or (_DIGIT_WORDS.get(word.lower(), word) if len(word) > 1 else word)
        for word in words
    )
