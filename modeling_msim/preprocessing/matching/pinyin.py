"""Converts Chinese text to toneless pinyin in which commonly confused sounds are merged."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from functools import cache, cached_property
from importlib import import_module

_CONFUSABLE_SOUND = re.compile(r"(?<=[zcs])h|(?<=n)g(?![aeiou])")
_CODE_POINTS = range(0x4E00, 0xA000)


def merge_confusable_sounds(pinyin: str) -> str:
    """Return `pinyin` with zh, ch, sh and the final ng replaced by z, c, s and n.

    Args:
        pinyin: Lowercase pinyin without tones.
    """
    return _CONFUSABLE_SOUND.sub("", pinyin)


@dataclass(frozen=True)
class PinyinTable:
    """The pronunciations of Han characters. It is stored in the checkpoint, so inference does not need pypinyin.

    Attributes:
        characters: Syllable -> the characters that have it as their most frequent pronunciation.
        exceptions: Two-character word with another pronunciation -> two characters that are pronounced like it.
    """

    characters: dict[str, str] = field(default_factory=dict)
    exceptions: dict[str, str] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return bool(self.characters)

    def get_syllables(self, text: str) -> list[str]:
        """Return the syllable of each character of `text`, or the character itself if it has no pronunciation.

        Args:
            text: Normalized text.
        """
        return [self._syllables.get(ord(character), character) for character in self._replace_exceptions(text)]

    def transcribe_text(self, text: str) -> str:
        """Return the concatenation of `get_syllables(text)`.

        Args:
            text: Normalized text.
        """
        return self._replace_exceptions(text).translate(self._syllables)

    def _replace_exceptions(self, text: str) -> str:
        characters = None
        for match in self._exception_pattern.finditer(text):
            if replacement := self.exceptions.get(match[1]):
                characters = characters or list(text)
                for index, character in enumerate(replacement, match.start()):
                    if character != text[index]:
                        characters[index] = character
        return "".join(characters) if characters else text

    @cached_property
    def _syllables(self) -> dict[int, str]:
        return {ord(c): syllable for syllable, characters in self.characters.items() for c in characters}

    @cached_property
    def _exception_pattern(self) -> re.Pattern[str]:
        """Matches, with overlaps, a superset of the keys of `exceptions`."""
        first, second = ("".join(sorted({word[index] for word in self.exceptions})) or r"^\s\S" for index in (0, 1))
        return re.compile(f"(?=([{first}][{second}]))")


@cache
def load_pinyin_table() -> PinyinTable:
    """Build the table from pypinyin's character and phrase dictionaries."""
    # importlib hides the import from Transformers, which would require pypinyin for inference too.
    character_readings = import_module("pypinyin.constants").PINYIN_DICT
    phrase_readings = import_module("pypinyin.constants").PHRASES_DICT
    remove_tone = import_module("pypinyin.contrib.tone_convert").to_normal

    @cache
    def simplify_syllable(syllable: str) -> str:
        return merge_confusable_sounds(remove_tone(syllable))

    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for code_point in filter(character_readings.__contains__, _CODE_POINTS):
        counts[chr(code_point)][simplify_syllable(character_readings[code_point].partition(",")[0])] += 1
    phrases = {phrase: [simplify_syllable(s[0]) for s in readings] for phrase, readings in phrase_readings.items()}
    for phrase, syllables in phrases.items():
        for character, syllable in zip(phrase, syllables, strict=False):
            counts[character][syllable] += 1
    defaults = {character: max(counter, key=counter.__getitem__) for character, counter in sorted(counts.items())}
    characters: dict[str, str] = defaultdict(str)
    for character, syllable in defaults.items():
        characters[syllable] += character
    exceptions = {}
    for phrase, syllables in phrases.items():
        if len(phrase) == len(syllables) == 2:
            pairs = zip(phrase, syllables, strict=True)
            homophone = "".join(
                c if defaults[c] == syllable else characters.get(syllable, c)[0] for c, syllable in pairs
            )
            if homophone != phrase:
                exceptions[phrase] = homophone
    return PinyinTable(dict(characters), exceptions)
