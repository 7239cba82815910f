"""Nearest-neighbour search by edit distance."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from functools import cached_property
from itertools import pairwise
from typing import TypeVar

import numpy as np

_MAX_CANDIDATES = 32  # strings per query whose exact distance is computed
_MAX_SIGNATURE_BITS_PER_EDIT = 6  # a transposition removes three bigrams and adds three

CodePoints = TypeVar("CodePoints", int, np.ndarray)


def compute_edit_distance(first: str, second: str) -> int:
    """Return the number of insertions, deletions, substitutions and adjacent transpositions between two strings.

    This is the optimal string alignment distance, computed with the bit-parallel algorithm of Hyyrö (2003).

    Args:
        first: A string.
        second: Another string.
    """
    if not first:
        return len(second)
    character_masks: dict[str, int] = {}
    for index, character in enumerate(first):
        character_masks[character] = character_masks.get(character, 0) | 1 << index
    distance = len(first)
    last_bit = 1 << distance - 1
    all_bits = vertical_plus = (1 << distance) - 1
    vertical_minus = diagonal_zero = previous_mask = 0
    for character in second:
        mask = character_masks.get(character, 0)
        transposed = (~diagonal_zero & mask) << 1 & previous_mask
        diagonal_zero = (((mask & vertical_plus) + vertical_plus) ^ vertical_plus) | mask | vertical_minus | transposed
        horizontal_plus = vertical_minus | ~(diagonal_zero | vertical_plus)
        horizontal_minus = diagonal_zero & vertical_plus
        distance += bool(horizontal_plus & last_bit) - bool(horizontal_minus & last_bit)
        horizontal_plus = horizontal_plus << 1 | 1
        vertical_plus = (horizontal_minus << 1 | ~(diagonal_zero | horizontal_plus)) & all_bits
        vertical_minus = horizontal_plus & diagonal_zero & all_bits
        previous_mask = mask
    return distance


class EditDistanceIndex:
    """Finds the strings within a small edit distance of a query.

    Each string has two 64-bit signatures, of its characters and of its bigrams. A query compares its signatures with
    those of all strings of a similar length in a few array operations, and verifies only the closest strings.

    Args:
        strings: The strings to index.
    """

    def __init__(self, strings: Iterable[str]) -> None:
        self._strings = sorted(filter(None, strings), key=len)

    def get_strings(self, min_length: int, max_length: int) -> list[str]:
        """Return the indexed strings whose length is in the inclusive range.

        Args:
            min_length: The minimum length.
            max_length: The maximum length.
        """
        return self._strings[self._find_range(min_length, max_length)]

    def find_neighbors(self, query: str, max_distance: int) -> list[tuple[int, str]]:
        """Return `(distance, string)` for the indexed strings within `max_distance` of `query`, nearest first.

        Args:
            query: A non-empty string.
            max_distance: The maximum edit distance, inclusive.
        """
        rows = self._find_range(len(query) - max_distance, len(query) + max_distance)
        if rows.start == rows.stop:
            return []
        codes = [0, *map(ord, query), 0]
        character_signatures, bigram_signatures = self._signatures
        character_signature = np.uint64(sum({1 << _get_bit(0, code) for code in codes[1:-1]}))
        differences = np.bitwise_count(character_signatures[rows] ^ character_signature)
        indexes = np.flatnonzero(differences <= 2 * max_distance)
        bigram_signature = np.uint64(sum({1 << _get_bit(*pair) for pair in pairwise(codes)}))
        differences = differences[indexes] + np.bitwise_count(bigram_signatures[rows][indexes] ^ bigram_signature)
        is_possible = differences <= _MAX_SIGNATURE_BITS_PER_EDIT * max_distance
        order = np.argsort(differences[is_possible], kind="stable")[:_MAX_CANDIDATES]
        candidates = [self._strings[rows.start + index] for index in indexes[is_possible][order].tolist()]
        distances = [(compute_edit_distance(query, candidate), candidate) for candidate in candidates]
        return sorted(pair for pair in distances if pair[0] <= max_distance)

    def _find_range(self, min_length: int, max_length: int) -> slice:
        return slice(bisect_left(self._strings, min_length, key=len), bisect_right(self._strings, max_length, key=len))

    @cached_property
    def _signatures(self) -> tuple[np.ndarray, np.ndarray]:
        """The character signature and the bigram signature of each string."""
        text = "\0".join(["", *self._strings, ""])
        codes = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)
        starts = np.cumsum([0, *(len(string) + 1 for string in self._strings[:-1])])
        character_bits = (codes[1:] != 0).astype(np.uint64) << _get_bit(codes[1:] * 0, codes[1:])
        bigram_bits = np.uint64(1) << _get_bit(codes[:-1], codes[1:])
        return np.bitwise_or.reduceat(character_bits, starts), np.bitwise_or.reduceat(bigram_bits, starts)


def _get_bit(previous: CodePoints, following: CodePoints) -> CodePoints:
    """Return the signature bit of a bigram. If `previous` is 0, any 61 consecutive code points have distinct bits."""
    return (previous * 23 + following) % 61
