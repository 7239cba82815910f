"""One slot's list of values, indexed for exact matching."""

import unicodedata
from collections.abc import Iterable, Iterator
from itertools import accumulate

from ..normalizer import Normalizer
from .training_values import get_max_key_lengths


class SynonymIndex:
    """Maps spellings to canonical values.

    Args:
        pairs: `(spelling, canonical value)` pairs.
        normalizer: Computes the matching keys.
    """

    def __init__(self, pairs: Iterable[tuple[str, str]], normalizer: Normalizer) -> None:
        self.normalizer = normalizer
        self.pairs_by_key: dict[str, list[tuple[str, str]]] = {}
        for spelling, value in pairs:
            self.pairs_by_key.setdefault(normalizer.get_matching_key(spelling), []).append((spelling, value))

    def find_value(self, word: str) -> str | None:
        """Return the value of the spelling closest to `word`, `word` if that is ambiguous, or None if it is unlisted.

        Args:
            word: The text of a span.
        """
        pairs = self.pairs_by_key and self.pairs_by_key.get(self.normalizer.get_matching_key(word))
        for normalize in (_normalize_width, _normalize_case, self.normalizer.get_matching_key) if pairs else ():
            if values := {value for spelling, value in pairs or () if normalize(spelling) == normalize(word)}:
                return values.pop() if len(values) == 1 else word
        return None


class LookupTable:
    """One slot's values and their synonyms. The time of a search is independent of the number of entries.

    Args:
        entries: Canonical value -> synonyms.
        normalizer: Computes the matching keys.
        synonyms_only: Whether a value that has synonyms is an identifier, which is matched only through them.

    Attributes:
        values: Matching key -> canonical value, or None if several values have that key.
        synonyms: The spellings of the values that have synonyms.
    """

    def __init__(self, entries: dict[str, list[str]], normalizer: Normalizer, synonyms_only: bool) -> None:
        self.entries = entries
        self.synonyms_only = synonyms_only
        self.normalizer = normalizer
        self.synonyms = SynonymIndex(
            (
                (word, value)
                for value, words in entries.items()
                if words
                for word in (words if synonyms_only else (value, *words))
            ),
            normalizer,
        )
        pairs_by_key = self.synonyms.pairs_by_key
        self.values: dict[str, str | None] = {}
        for value in (value for value, words in entries.items() if not words):
            key = normalizer.get_matching_key(value)
            self.values[key] = None if key in self.values else value
            if key in pairs_by_key:  # a plain entry must not resolve to another entry with its key
                pairs_by_key[key].append((value, value))
        for key, pairs in pairs_by_key.items():
            self.values[key] = pairs[0][1] if len({value for _, value in pairs}) == 1 else None
        self.max_key_lengths = get_max_key_lengths(self.values)

    def find_matches(self, units: list[str]) -> Iterator[tuple[int, int]]:
        """Yield `(first unit, end unit)` for each occurrence of an entry.

        Args:
            units: The matching key of each unit of an utterance.
        """
        for start, first_unit in enumerate(units):
            if max_length := self.max_key_lengths.get(first_unit[0]):
                for end, key in enumerate(accumulate(units[start : start + max_length]), start + 1):
                    if len(key) > max_length:
                        break
                    if key in self.values:
                        yield start, end


def _normalize_width(word: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", word).split())


def _normalize_case(word: str) -> str:
    return _normalize_width(word).casefold()
