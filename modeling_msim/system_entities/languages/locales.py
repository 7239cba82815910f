"""Restricts the grammar to a model's languages, and derives conventions from their locales."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from ..context import Conventions
from ..rules.currencies import CURRENCY_CODES
from ..tokens import Sentence, is_han, is_latin, split_words, tokenize_text

DEFAULT_LANGUAGES = ("en", "zh")
UNKNOWN_WORD = "unknown"  # replaces a word of a language without a grammar; no rule matches it
UNKNOWN_SCALE = "zillion"  # replaces a scale word of such a language; it invalidates the preceding number

_NEUTRAL_WORDS = split_words("usd eur gbp utc gmt pm")
_FOREIGN_SCALE = re.compile(
    r"mil|mille|mila|mil[ljhi][iaoóõöôe]\w*|mio|mrd|mln|mld|bil[lhi][oóõãi]\w*|tausend|tusen|tusind|duizend|tys\w*|bin"
    r"|ribu|juta|nghìn|triệu|[百千万億亿兆천만억]"
)
_CYRILLIC_SCALE = re.compile("тыс|тис|мил|міл|млн|млр")
_DECIMAL_POINT_LANGUAGES = split_words("en zh ja ko th hi he ms tl fil bn ta te ur sw")
_MONTH_FIRST_LANGUAGES = split_words("en zh ja ko hu lt mn tl fil")
_MONTH_FIRST_REGIONS = split_words("us ph cn tw jp kr")
_DOLLARS = {code[:2].lower(): code for code in split_words("USD CAD AUD NZD SGD HKD TWD MXN ARS CLP COP UYU DOP BRL")}


class Vocabulary(NamedTuple):
    """The words that the grammar may interpret."""

    has_english: bool = True
    has_chinese: bool = True
    has_decimal_comma: bool = False


def _split_tag(tag: str) -> tuple[str, str]:
    """Return the lower-case language and region subtags of a BCP 47 `tag`. The region may be empty."""
    language, *subtags = re.split("[-_]", tag.lower())
    return language, next((subtag for subtag in subtags if len(subtag) == 2), "")


def has_grammar(language: str) -> bool:
    """Return whether entities that are written in words are recognized in `language`.

    Args:
        language: A BCP 47 tag, such as "en-GB".
    """
    return _split_tag(language)[0] in DEFAULT_LANGUAGES


@lru_cache(maxsize=64)
def get_vocabulary(languages: tuple[str, ...]) -> Vocabulary:
    """Return the vocabulary of a model. English and Chinese imply each other, unless another language is listed.

    Args:
        languages: BCP 47 tags.
    """
    codes = {_split_tag(tag)[0] for tag in languages}
    if codes <= set(DEFAULT_LANGUAGES):
        return Vocabulary()
    return Vocabulary("en" in codes, "zh" in codes, not codes <= _DECIMAL_POINT_LANGUAGES)


def get_locale_conventions(languages: Sequence[str]) -> dict[str, bool | str | None]:
    """Return the `Conventions` fields on which all `languages` agree and that differ from the defaults.

    Args:
        languages: BCP 47 tags. A region, as in "es-MX", takes precedence over its language.
    """
    locales = [_get_conventions(*_split_tag(tag)) for tag in languages]
    defaults = Conventions()
    return {
        name: value
        for name, value in (locales[0].items() if locales else ())
        if value != getattr(defaults, name) and all(locale[name] == value for locale in locales)
    }


def _get_conventions(language: str, region: str) -> dict[str, bool | str | None]:
    if language == "en" and region:
        is_month_first = region in _MONTH_FIRST_REGIONS or region == "ca"
    else:
        is_month_first = language in _MONTH_FIRST_LANGUAGES or region in _MONTH_FIRST_REGIONS
    return {
        "day_first": not is_month_first,
        "dollar": _DOLLARS.get(region, None if language == "es" and region != "es" else "USD"),  # `$` is also a peso
        "yuan": "JPY" if language == "ja" else "CNY",
    }


def mask_unknown_words(sentence: Sentence, text: str, vocabulary: Vocabulary) -> None:
    """Replace, in place, each token outside `vocabulary` with a placeholder, so that no rule misinterprets it.

    Args:
        sentence: The tokenized text.
        text: The text before normalization.
        vocabulary: The words to keep.
    """
    sentence.is_foreign = not (vocabulary.has_english or vocabulary.has_chinese)
    for index, token in enumerate(tokenize_text(sentence.text)):
        if vocabulary.has_chinese if is_han(token) else vocabulary.has_english:
            continue
        start, end = sentence.get_span(index)
        if _FOREIGN_SCALE.fullmatch(token) or _CYRILLIC_SCALE.match(sentence.text, start):
            sentence.words[index] = UNKNOWN_SCALE
        elif not _is_language_neutral(sentence, index, text[start:end], vocabulary):
            sentence.words[index] = UNKNOWN_WORD


def _is_language_neutral(sentence: Sentence, index: int, original: str, vocabulary: Vocabulary) -> bool:
    """Return whether the token at `index`, spelled `original` in the input, has the same meaning in all languages."""
    token = sentence.words[index]
    next_token = sentence.words[index + 1]
    if token == "°":  # also the ordinal indicator of 1º
        return next_token in ("c", "f")
    if not token.isalpha():  # a single separator before three digits may be a decimal or a thousands separator
        return not re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}" if vocabulary.has_decimal_comma else "", token)
    if token == "am":  # also a German preposition
        return sentence.is_attached(index) or not next_token.isalpha()
    if len(token) == 1 and is_latin(token):  # as in 20°C, 18h30, R$, p.m. and ISO 8601
        return sentence.is_attached(index) or (next_token in ("$", ".") and sentence.is_attached(index + 1))
    return token in _NEUTRAL_WORDS or (original.isupper() and token in CURRENCY_CODES)
