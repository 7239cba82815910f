"""Seeded generation of slot values for system entity kinds and regular expressions."""

import random
import re
import string
from collections.abc import Sequence

from ....file_io.schema import compile_pattern
from ....preprocessing.pre_tokenizer import is_chinese
from ...entities import PATTERN_TIMEOUT_SECONDS

SAMPLE_COUNT = 40

# The English and Chinese format strings of each kind, separated by `|`. `name` is the fallback for untyped slots.
_FORMATS = {
    "number": ("{n}|{n}|{hundreds}|{word}", "{n}|{hundreds}|{word}"),
    "ordinal": ("first|second|third|fifth|2nd|4th|10th", "第{word}|第{n}"),
    "percent": ("{n}%|{n} percent", "{n}%|百分之{word}十"),
    "money": ("${hundreds}|{n} dollars|{hundreds} euros|£{n}.50", "{hundreds}元|{word}块钱|{n}美元"),
    "temperature": ("{n} degrees|{n}°C|{word} degrees", "{n}度|{n}摄氏度|零下{word}度"),
    "date": (
        "today|tomorrow|{weekday}|next {weekday}|{month} {n}|{n} {month}",
        "今天|明天|后天|{weekday}|下{weekday}|{month}{n}日|{month}{n}号",
    ),
    "time": ("{hour} pm|{hour}am|{hour}:30|{word} o'clock|noon", "{word}点|下午{hour}点|早上{word}点半|{hour}:30"),
    "datetime": (
        "tomorrow|tonight|on {weekday}|{month} {n}|at {hour} pm|tomorrow at {hour}:30|next {weekday} at {hour}am",
        "明天|今晚|{weekday}|{month}{n}日|下午{hour}点|明天早上{word}点|下{weekday}{hour}点半",
    ),
    "duration": ("{n} minutes|{word} hours|{hour} days|half an hour", "{n}分钟|{word}个小时|{hour}天|半小时"),
    "interval": ("next week|this weekend|{month}|from {hour} to 11 pm", "下周|这个周末|{month}|{hour}点到11点"),
    "email": ("{letters}@example.com|{letters}{n}@example.org",) * 2,
    "phone": ("202-555-01{pair}|+1 415 555 01{pair}", "138{pair}00{pair}00|010-55{pair}01{pair}"),
    "url": ("https://example.com/{letters}|www.{letters}.example.org",) * 2,
    "weekday": ("{weekday}",) * 2,
    "month": ("{month}",) * 2,
    "four_digits": ("{hundreds:04}|00{pair}|{pair}{n:02}",) * 2,
    "name": ("{letters}|{letters} {more_letters}", "{characters}"),
}
# For other languages: the kinds whose English formats contain words.
_NUMERIC_FORMATS = {
    "number": "{n}|{hundreds}",
    "ordinal": "{n}.",
    "percent": "{n}%|{n} %",
    "money": "${hundreds}|{n} €|€{hundreds}",
    "temperature": "{n}°C|{n}°",
    "date": "20{pair}-{hour:02}-{n:02}|{hour}/{hour}/20{pair}",
    "time": "{hour}:30|{hour:02}:00|18:{n:02}",
    "datetime": "20{pair}-{hour:02}-{n:02}|{hour}:30|20{pair}-{hour:02}-{n:02} {hour}:00",
    "duration": "{n} min|{hour} h",
    "interval": "{hour}:00-18:{n:02}",
    "weekday": "{letters}",
    "month": "{letters}",
}
_VOCABULARIES = {
    "word": ("two three four five six seven eight nine", "三 四 五 六 七 八 九"),
    "weekday": ("Monday Tuesday Wednesday Thursday Friday Saturday Sunday", "周一 周二 周三 周四 周五 周六 周日"),
    "month": (
        "January February March April May June July August September October November December",
        " ".join(f"{month}月" for month in range(1, 13)),
    ),
}
_NUMBER_RANGES = {"n": range(2, 29), "hour": range(2, 11), "pair": range(10, 100), "hundreds": range(30, 1000, 5)}
_NAME_CHARACTERS = "青云海林星月安禾南川白石明远江雪松原"
_NAME_LENGTHS = (2, 2, 3)
_QUANTIFIED_ATOM = re.compile(r"(\[[^\]]+\]|\\u\w{4}|\\?.)(?:\{(\d{1,3})(?:,(\d{1,2})?)?\}|([?*+]))?")


def choose_item[Item](items: Sequence[Item], generator: random.Random) -> Item:
    """Return a uniformly sampled item. Unlike `Random.choice`, the result is stable across Python versions.

    Args:
        items: A non-empty sequence.
        generator: The random number generator.
    """
    return items[int(generator.random() * len(items))]


def get_format_language(text: str, tags: Sequence[str]) -> str:
    """Return the language in which to generate values for a template: "zh", "en", or "" for numeric forms only.

    Args:
        text: The template.
        tags: The language tags that the template may be in. Empty if they are unknown.
    """
    codes = {tag[:3].lower().rstrip("-_") for tag in tags} - {"all"}
    if codes == {"zh"} or (is_chinese(text) and "ja" not in codes):
        return "zh"
    return "en" if not codes or codes & {"en", "zh"} else ""


def generate_values(kind: str, language: str, generator: random.Random) -> list[str]:
    """Return `SAMPLE_COUNT` random surface forms of `kind`, possibly with duplicates.

    Args:
        kind: A system entity kind, "weekday", "month", "four_digits" or "name".
        language: A result of `get_format_language`.
        generator: The random number generator.
    """
    return [_generate_value(kind, language, generator) for _ in range(SAMPLE_COUNT)]


def _generate_value(kind: str, language: str, generator: random.Random) -> str:
    chinese = language == "zh"
    formats = _FORMATS[kind][chinese] if language else _NUMERIC_FORMATS.get(kind, _FORMATS[kind][0])
    format_string = choose_item(formats.split("|"), generator)
    return format_string.format(
        **{name: choose_item(words[chinese].split(), generator) for name, words in _VOCABULARIES.items()},
        **{name: choose_item(numbers, generator) for name, numbers in _NUMBER_RANGES.items()},
        letters=_generate_pseudo_word(generator),
        more_letters=_generate_pseudo_word(generator),
        characters="".join(
            choose_item(_NAME_CHARACTERS, generator) for _ in range(choose_item(_NAME_LENGTHS, generator))
        ),
    )


def _generate_pseudo_word(generator: random.Random) -> str:
    syllables = [
        choose_item("bdfgklmnprstvz", generator) + choose_item("aeiou", generator)
        for _ in range(choose_item(_NAME_LENGTHS, generator))
    ]
    return "".join(syllables) + choose_item(["", "n", "r"], generator)


def generate_pattern_matches(pattern: str, generator: random.Random) -> list[str]:
    """Return up to `SAMPLE_COUNT` random strings that match `pattern`.

    Args:
        pattern: A regular expression. Constructs other than literals, classes and quantifiers yield few or no matches.
        generator: The random number generator.
    """
    try:
        compiled = compile_pattern(pattern)
        atoms = _QUANTIFIED_ATOM.findall(pattern.strip("^$"))
        words = ["".join(_generate_atom(*atom, generator=generator) for atom in atoms) for _ in range(SAMPLE_COUNT)]
        return [word for word in words if word.strip() and compiled.fullmatch(word, timeout=PATTERN_TIMEOUT_SECONDS)]
    except ValueError, TimeoutError:
        return []


def _generate_atom(atom: str, min_count: str, max_count: str, quantifier: str, *, generator: random.Random) -> str:
    compiled = compile_pattern(atom)
    alphabet = [c for c in string.digits + string.ascii_uppercase if compiled.match(c, timeout=PATTERN_TIMEOUT_SECONDS)]
    if quantifier:
        counts = range(1, 2 if quantifier == "?" else 6)
    else:
        counts = range(int(min_count or 1), int(max_count or min_count or 1) + 1) or range(1)
    count = choose_item(counts, generator)
    return "".join(choose_item(alphabet or [atom.strip("[]")[-1:]], generator) for _ in range(count))
