"""Approximate matching of listed values: by plural and spelling in alphabetic text, and by sound in Chinese.

An open slot accepts a match only if the list itself shows that such a match is rarely a coincidence: few entries of
that length are equally close to another entry. A closed slot has a complete list, so it accepts the nearest entry.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice, product

from ..pre_tokenizer import PreTokenizer, is_chinese, split_units
from .edit_distance import EditDistanceIndex, compute_edit_distance
from .lookup_table import LookupTable
from .pinyin import PinyinTable, merge_confusable_sounds
from .sound_index import SoundIndex
from .spelling import KnownWords

_LETTERS_PER_EDIT = 5
_MAX_SPELLING_EDITS = 2
_MIN_SINGULAR_LENGTH = 3
_MAX_SOUND_DISTANCE_RATIO = 0.25  # for a closed slot: edits per pinyin letter
_MAX_COINCIDENCE_RATE = 0.02  # for an open slot: the fraction of entries that approximately match another entry
_COINCIDENCE_SAMPLE_SIZE = 200
_MAX_CONTEXT_WORDS = 4  # on each side of a misspelled word

_PLURAL_SUFFIX = re.compile(r"(?<=[sxzho])es$|(?<![^a-z])ies$")
_NUMBER = re.compile(r"\d+")
_CHINESE_NUMBER = re.compile("[零一二两三四五六七八九十]+")
_WORD = re.compile(r"[^\W\d_]{2,}")

Neighbor = tuple[float, str]  # distance, matching key of an entry


@dataclass(frozen=True)
class LanguageResources:
    """The model's language-dependent data, which the featurizer and the gazetteer share.

    Attributes:
        pre_tokenizer: Provides the normalizer and the Chinese dictionary.
        known_words: The words that are never treated as typos.
        pinyin: Empty unless the model is Chinese.
        languages: The BCP 47 tags that select the system entity grammars. Empty for English and Chinese.
    """

    pre_tokenizer: PreTokenizer
    known_words: KnownWords
    pinyin: PinyinTable
    languages: tuple[str, ...]


@dataclass
class ApproximateMatcher:
    """Approximate search in one lookup table. Each index is built on first use."""

    table: LookupTable
    resources: LanguageResources
    _reliability: dict[tuple[str, int], bool] = field(default_factory=dict, repr=False)

    def find_neighbors(self, word: str, is_closed: bool) -> list[Neighbor]:
        """Return the entries that `word` may be a variant of.

        Args:
            word: The text of a span that is not an entry.
            is_closed: Whether the list is complete.
        """
        units = split_units(word, self.table.normalizer)
        key = "".join(units)
        if not key:
            return []
        neighbors = self._match_sound(units, is_closed) if self._sound_index else []
        if not neighbors and not is_chinese(key[-1]):
            neighbors = self._match_plural(word, units, is_closed)
        if not neighbors:
            neighbors = self._match_spelling(units, is_closed)
        return [neighbor for neighbor in neighbors if _has_same_numbers(key, neighbor[1])]

    def find_candidate_spans(self, units: list[str], is_closed: bool) -> set[tuple[int, int]]:
        """Return `(first unit, end unit)` for a small superset of the spans that approximately match an entry.

        Args:
            units: The matching key of each unit of an utterance.
            is_closed: Whether the list is complete.
        """
        spans: set[tuple[int, int]] = set()
        if self._sound_index:
            syllables = self._transcribe_units(units)
            spans.update(self._sound_index.find_homophone_spans(syllables))
            spans.update(self._sound_index.find_similar_spans(syllables) if is_closed else ())
        for index, unit in enumerate(units):
            if len(unit) < _MIN_SINGULAR_LENGTH or not unit.isalpha():
                continue
            variants = [variant for variant in _inflect_number(unit) if variant in self._words]
            if self._is_unknown_word(unit):
                neighbors = self._word_index.find_neighbors(unit, max(1, _get_max_edits(len(unit) + 1)))
                variants += [variant for _, variant in neighbors]
            if variants:
                spans.update(self._find_substituted_spans(units, index, variants))
        return spans

    def _find_substituted_spans(self, units: list[str], index: int, variants: list[str]) -> Iterator[tuple[int, int]]:
        """Yield the spans around `index` that are entries once that unit is replaced by one of `variants`."""
        starts = range(max(0, index - _MAX_CONTEXT_WORDS), index + 1)
        ends = range(index + 1, min(len(units), index + 1 + _MAX_CONTEXT_WORDS) + 1)
        for start, end in product(starts, ends):
            prefix = "".join(units[start:index])
            suffix = "".join(units[index + 1 : end])
            if any(prefix + variant + suffix in self.table.values for variant in variants):
                yield start, end

    def _match_plural(self, word: str, units: list[str], is_closed: bool) -> list[Neighbor]:
        key = "".join(units)
        is_known = units[-1] in self.resources.known_words
        neighbors: list[Neighbor] = []
        for distance, entry in self._find_inflections(key):
            # "Williams" is not the plural of the name "William", and "door" is not the singular of "Doors".
            is_other_name = is_known and self._is_capitalized(entry) and (len(entry) > len(key) or word[0].isupper())
            if not is_other_name and (is_closed or self._has_low_collision_rate(self._find_inflections, len(entry))):
                neighbors.append((distance, entry))
        return neighbors

    def _match_spelling(self, units: list[str], is_closed: bool) -> list[Neighbor]:
        key = "".join(units)
        return [
            (distance, entry)
            for distance, entry in (self.find_misspellings(key) if any(map(self._is_unknown_word, units)) else ())
            if not (self._is_capitalized(entry) and is_name_variant(key, entry.title()))
            # The first letter is rarely mistyped, and often distinguishes names: Parnell and Darnell.
            and (is_closed or (key[0] == entry[0] and self._has_low_collision_rate(self.find_misspellings, len(entry))))
        ]

    def _is_unknown_word(self, unit: str) -> bool:
        return len(unit) > 1 and unit.isalpha() and unit not in self.resources.known_words and unit not in self._words

    def _match_sound(self, units: list[str], is_closed: bool) -> list[Neighbor]:
        key = "".join(units)
        is_pinyin = not is_chinese(key)
        if len(key) < 2:
            return []
        sound = "".join(self._transcribe_units(units))
        max_distance = _get_max_edits(len(sound)) if is_pinyin else int(_MAX_SOUND_DISTANCE_RATIO * len(sound))
        neighbors = self._sound_index.find_neighbors(sound, max_distance if is_closed else 0)
        if not neighbors or self._is_in_vocabulary(units):
            return []
        return [
            # The fraction of differing characters breaks ties.
            (distance if is_pinyin else distance + compute_edit_distance(key, entry) / len(key + entry), entry)
            for distance, entry in neighbors
            if is_closed or self._has_low_collision_rate(self._find_homophones, len(entry))
        ]

    def _is_in_vocabulary(self, units: list[str]) -> bool:
        """Return whether `units` are a word of the Chinese dictionary, or all alphabetic words of the training data."""
        if is_chinese(key := "".join(units)):
            return self.resources.pre_tokenizer.is_dictionary_word(key)
        return all(unit in self.resources.known_words.ranks for unit in units)

    def _is_capitalized(self, key: str) -> bool:
        return (self.table.values[key] or "").istitle()

    def _has_low_collision_rate(self, find_similar: Callable[[str], list[Neighbor]], length: int) -> bool:
        """Return whether few of the entries with `length` characters are similar to an entry with another value."""
        cache_key = find_similar.__name__, length
        if cache_key not in self._reliability:
            values = self.table.values
            keys = self._key_index.get_strings(length, length)
            sample = keys[:: max(1, len(keys) // _COINCIDENCE_SAMPLE_SIZE)]
            max_count = 2 + int(_MAX_COINCIDENCE_RATE * len(sample))  # one similar pair in a short list is no evidence
            coincidences = (
                key
                for key in sample
                if any(values[entry] != values[key] and _has_same_numbers(key, entry) for _, entry in find_similar(key))
            )
            self._reliability[cache_key] = len(list(islice(coincidences, max_count + 1))) <= max_count
        return self._reliability[cache_key]

    def _find_inflections(self, key: str) -> list[Neighbor]:
        return [(0, variant) for variant in _inflect_number(key) if variant in self.table.values]

    def find_misspellings(self, key: str) -> list[Neighbor]:
        """Return the entries within one edit of `key` for every five of their characters, and within two at most.

        Args:
            key: A non-empty matching key.
        """
        neighbors = self._key_index.find_neighbors(key, _get_max_edits(len(key) + _MAX_SPELLING_EDITS))
        return [(distance, entry) for distance, entry in neighbors if distance <= _get_max_edits(len(entry))]

    def _find_homophones(self, key: str) -> list[Neighbor]:
        return [*self._sound_index.find_neighbors(self.resources.pinyin.transcribe_text(key), 0)]

    def _transcribe_units(self, units: list[str]) -> list[str]:
        syllables = self.resources.pinyin.get_syllables("".join(unit[0] for unit in units))
        return [
            syllable if len(unit) == 1 else merge_confusable_sounds(unit)
            for unit, syllable in zip(units, syllables, strict=True)
        ]

    @cached_property
    def _key_index(self) -> EditDistanceIndex:
        return EditDistanceIndex(self.table.values)

    @cached_property
    def _words(self) -> dict[str, None]:
        """The alphabetic words of all entries, as an ordered set."""
        entries = self.table.entries
        text = " ".join([*entries, *(word for words in entries.values() for word in words)])
        return dict.fromkeys(_WORD.findall(self.table.normalizer(text)))

    @cached_property
    def _word_index(self) -> EditDistanceIndex:
        return EditDistanceIndex(self._words)

    @cached_property
    def _sound_index(self) -> SoundIndex:
        return SoundIndex(self.table.values, self.resources.pinyin)


def is_name_variant(word: str, value: str) -> bool:
    """Return whether `value` is a name that differs from `word` only in its final vowels, like Julie from Julia.

    Args:
        word: The text of a span.
        value: A listed value.
    """
    return value.istitle() and word.casefold().rstrip("aeioy") == value.casefold().rstrip("aeioy")


def _get_max_edits(length: int) -> int:
    return min(length // _LETTERS_PER_EDIT, _MAX_SPELLING_EDITS)


def _inflect_number(word: str) -> list[str]:
    """Return the possible singulars of `word` if it looks like a regular plural, and its possible plurals."""
    plurals = [word + "es" if word[-1] in "sxzho" else "", word + "s", word[:-1] + "ies" if word[-1] == "y" else ""]
    singulars = [word[:-1]] if word.endswith("s") and not word.endswith("ss") else []
    if match := _PLURAL_SUFFIX.search(word):
        singulars.append(word[: match.start()] + "y" * (match[0] == "ies"))
    variants = [*singulars, *plurals] if len(word) >= _MIN_SINGULAR_LENGTH and word[-1].isalpha() else []
    return [variant for variant in variants if len(variant) >= _MIN_SINGULAR_LENGTH]


def _has_same_numbers(first: str, second: str) -> bool:
    """Return whether `first` and `second` have the same digits, and the same Chinese numerals if both have any."""
    first_numerals = _CHINESE_NUMBER.findall(first)
    second_numerals = _CHINESE_NUMBER.findall(second)
    if first_numerals and second_numerals and first_numerals != second_numerals:
        return False
    return _NUMBER.findall(first) == _NUMBER.findall(second)
