"""Text normalization, with a mapping back to the offsets of the original text."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from typing import ClassVar
from zlib import crc32

HAN_RANGES = "\u3007\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af"
# A number with its sign, decimal point, separators and colons. A hyphen after a word or a unit is not a sign.
NUMBER_PATTERN = rf"(?:(?<![a-z\d)%+-])(?<!\d[{HAN_RANGES}])[-+])?(?:\d+|(?<![a-z\d.])(?=\.\d))(?:[.,:]\d+)*"
QUOTE_TABLE = str.maketrans("‘’ʼ“”", "'''\"\"")

_NUMBER_GROUP = re.compile(f"({NUMBER_PATTERN})")
_DIGIT = re.compile(r"\d")
_DASH_TABLE = str.maketrans(dict.fromkeys("‐‒–−➖", "-"))


class _LazyTranslationTable(dict[int, str]):
    """A table for `str.translate` that calls `translate_character` on the first access to each code point."""

    def __init__(self, translate_character: Callable[[str], str]) -> None:
        self.translate_character = translate_character

    def __missing__(self, code_point: int) -> str:
        self[code_point] = self.translate_character(chr(code_point))
        return self[code_point]


@dataclass(frozen=True)
class Normalizer:
    """Removes case, width, accents and invisible characters.

    Attributes:
        traditional: Traditional Chinese characters to convert.
        simplified: The replacement for the character at the same index of `traditional`.
        number_prefix: The string that precedes each number in a matching key.
    """

    traditional: str = ""
    simplified: str = ""
    number_prefix: ClassVar[str] = " "

    @classmethod
    def from_opencc(cls) -> "Normalizer":
        """Return a normalizer that converts Traditional characters to Simplified ones, using OpenCC's tables."""
        opencc = import_module("opencc")
        characters = list(map(chr, range(0x3400, 0xA000)))
        table: dict[str, str] = {}
        for conversion in ("t2s", "tw2s", "hk2s"):
            converted = opencc.OpenCC(conversion).convert("\n".join(characters)).split()
            targets = set(table.values())
            table = {a: b for a, b in zip(characters, converted, strict=True) if a != b and a not in targets} | table
        return cls("".join(table), "".join(table.get(character, character) for character in table.values()))

    def __call__(self, text: str) -> str:
        return text.translate(self._character_table)

    def normalize_with_offsets(self, text: str) -> tuple[str, Sequence[int], Sequence[int]]:
        """Normalize `text` and align the result with it.

        Args:
            text: The original text.

        Returns:
            The normalized text, and the start and end offset in `text` of each of its characters.
        """
        if text.isascii():
            return self(text), range(len(text)), range(1, len(text) + 1)
        parts = list(map(self._character_table.__getitem__, map(ord, text)))
        normalized = "".join(parts)
        if len(normalized) == len(text) and all(parts):
            return normalized, range(len(text)), range(1, len(text) + 1)
        starts: list[int] = []
        ends: list[int] = []
        for index, part in enumerate(parts):
            if part:
                end = index + 1
                while end < len(text) and not parts[end] and is_combining(text[end]):
                    end += 1
                starts += [index] * len(part)
                ends += [end] * len(part)
        return normalized, starts, ends

    def get_matching_key(self, text: str) -> str:
        """Return normalized `text` without whitespace or punctuation, and with `number_prefix` before each number.

        Args:
            text: A slot value or an utterance.
        """
        key = text.translate(self._key_table)
        if not _DIGIT.search(key):
            return key
        parts = enumerate(_NUMBER_GROUP.split(self(text)))
        return "".join(self.number_prefix + part if i % 2 else part.translate(self._key_table) for i, part in parts)

    @cached_property
    def _character_table(self) -> _LazyTranslationTable:
        return _LazyTranslationTable(self._normalize_character)

    @cached_property
    def _key_table(self) -> _LazyTranslationTable:
        return _LazyTranslationTable(self._normalize_key_character)

    @cached_property
    def _simplification_table(self) -> dict[int, int]:
        return str.maketrans(self.traditional, self.simplified)

    def _normalize_key_character(self, character: str) -> str:
        return "".join(c for c in self._normalize_character(character) if not c.isspace() and not is_punctuation(c))

    def _normalize_character(self, character: str) -> str:
        category = unicodedata.category(character)
        if category in ("Cc", "Cs", "Cf"):
            return "" if category == "Cf" else " "
        decomposed = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", character).casefold())
        return self._normalize_printable(character, decomposed)

    def _normalize_printable(self, character: str, decomposed: str) -> str:
        """Return the normalized form of `character`, whose case-folded NFKD form is `decomposed`."""
        category = unicodedata.category(character)
        if category == "No":  # 2² must differ from 22
            return character
        if category == "Nd":
            return str(unicodedata.decimal(character))
        result = "".join(c for c in decomposed if not _is_accent(c))
        if not result.endswith(("\u3099", "\u309a")):  # kana stay decomposed, as their half-width forms are
            result = unicodedata.normalize("NFC", result)
        return result.translate(QUOTE_TABLE | _DASH_TABLE).translate(self._simplification_table)


normalize_text = Normalizer()


def to_half_width(text: str) -> str:
    """Return `text` with full-width characters converted to half-width. Offsets are preserved.

    Args:
        text: Any text.
    """
    if text.isascii():
        return text
    return "".join(converted if len(converted := unicodedata.normalize("NFKC", c)) == 1 else c for c in text)


def is_combining(character: str) -> bool:
    """Return whether `character` is a Unicode combining mark.

    Args:
        character: A single code point.
    """
    return unicodedata.category(character).startswith("M")


def _is_accent(character: str) -> bool:
    """Return whether `character` is an optional diacritic: an accent, or an Arabic or Hebrew vowel point."""
    name = unicodedata.name(character, "")
    is_optional = name.startswith(("COMBINING", "VARIATION", "ARABIC", "HEBREW")) and "KANA" not in name
    return is_optional and is_combining(character)


def is_punctuation(word: str) -> bool:
    """Return whether `word` is sentence punctuation or an emoji. Meaningful symbols such as `+` and `$` are not.

    Args:
        word: A normalized word.
    """
    return len(word) == 1 and (word in '.,?!;:"~' or (word >= "\u2190" and not (word.isalnum() or is_combining(word))))


def hash_text(text: str) -> int:
    """Return the CRC32 under which a checkpoint stores `text`.

    Args:
        text: A normalized string.
    """
    return crc32(text.encode())
