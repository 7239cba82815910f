"""Detects the languages of a dataset from its scripts."""

import re
from collections import Counter
from collections.abc import Sequence

from ...preprocessing.pre_tokenizer import is_chinese
from ...records import Example
from .conversion import get_script

_MIN_MAIN_LANGUAGE_FRACTION = 0.85
_MIN_LISTED_LANGUAGE_FRACTION = 0.02
# Scripts that identify one language. Cyrillic, Arabic and Devanagari, for example, do not.
_SCRIPT_LANGUAGES = {"HIRAGANA": "ja", "KATAKANA": "ja", "HANGUL": "ko", "THAI": "th", "GREEK": "el", "HEBREW": "he"}
# Frequent English words that are not also frequent in another language that is written in Latin letters.
_ENGLISH_WORD = re.compile(r"\b(the|to|my|you|what|how|and|with|please|from|it|this|that|can|off|play|show)\b", re.I)
_MIN_ENGLISH_WORD_FRACTION = 0.2


def count_languages(examples: Sequence[Example]) -> Counter[str]:
    """Count the utterances that are Chinese ("zh"), in ASCII letters ("en"), or in any other letters ("other").

    Args:
        examples: The training examples.
    """
    return Counter(_classify_text(example["text"]) for example in examples)


def detect_main_language(examples: Sequence[Example], declared_languages: Sequence[str] = ()) -> str:
    """Return "en" or "zh" if that language dominates the dataset, and "mixed" otherwise.

    Args:
        examples: The training examples; at least one.
        declared_languages: The data's BCP 47 tags, if known. Any but English or Chinese gives "mixed".
    """
    if any(re.split("[-_]", tag)[0].lower() not in ("en", "zh") for tag in declared_languages):
        return "mixed"
    [(language, count)] = count_languages(examples).most_common(1)
    return language if language != "other" and count > _MIN_MAIN_LANGUAGE_FRACTION * len(examples) else "mixed"


def detect_languages(examples: Sequence[Example], declared_languages: Sequence[str] = ()) -> list[str]:
    """Return the language tags for the model card. A language that cannot be identified is omitted.

    Args:
        examples: The training examples.
        declared_languages: The data's BCP 47 tags, which are returned unchanged if there are any.
    """
    if declared_languages:
        return list(declared_languages)
    counts: Counter[str] = Counter()
    latin_texts = []
    for text in (example["text"] for example in examples):
        scripts = _get_non_ascii_scripts(text)
        counts.update({_SCRIPT_LANGUAGES[script] for script in scripts & _SCRIPT_LANGUAGES.keys()})
        counts["zh"] += _classify_text(text) == "zh"
        latin_texts += [text] if scripts <= {"LATIN"} else []
    if counts["zh"] < counts["ja"] / 2:  # a Japanese utterance may consist of kanji only
        del counts["zh"]
    if sum(bool(_ENGLISH_WORD.search(text)) for text in latin_texts) >= _MIN_ENGLISH_WORD_FRACTION * len(latin_texts):
        counts["en"] = len(latin_texts)
    min_count = max(1, _MIN_LISTED_LANGUAGE_FRACTION * len(examples))
    return [language for language, count in counts.most_common() if count >= min_count]


def _get_non_ascii_scripts(text: str) -> set[str]:
    return {get_script(letter) for letter in text if not letter.isascii() and letter.isalpha()} - {"FULLWIDTH"}


def _classify_text(text: str) -> str:
    scripts = _get_non_ascii_scripts(text)
    if scripts <= {"CJK", "LATIN"} and is_chinese(text):
        return "zh"
    return "other" if scripts else "en"
