"""Short hashes for the private strings of the training data.

A CRC32 determines a short string, so it is used only for public strings. Fingerprints are based on CRC-16. The CRC-16
of a text depends on a word in it only through that word's own CRC-16 and length, so all fingerprints together reveal no
more about the word than those two numbers, and two bits of each Han character.
"""

import re
from binascii import crc_hqx
from collections.abc import Iterable, Iterator, Mapping
from typing import TypeVar

LONG_NUMBER_PATTERN = re.compile(r"\d{3,}")  # has so few possible values that a fingerprint would identify it

_FIRST_HAN_CHARACTER = "\u3400"

EncodedUnit = tuple[bytes, int]
Value = TypeVar("Value")


def compute_word_fingerprint(word: str) -> int:
    """Return the CRC-16 of `word`.

    Args:
        word: A normalized word.
    """
    return crc_hqx(word.encode(), 0)


def encode_unit(unit: str) -> EncodedUnit:
    """Return the UTF-8 bytes of `unit`, and its shape: two bits of a Han character, or the length of a word.

    Args:
        unit: The matching key of a Han character or of another word.
    """
    return unit.encode(), (ord(unit) & 3) + 1 if len(unit) == 1 and unit >= _FIRST_HAN_CHARACTER else len(unit) + 4


def compute_fingerprint(units: Iterable[str]) -> int:
    """Return the CRC-16 of a sequence of units, combined with a hash of their shapes that makes false matches rare.

    Args:
        units: The output of `split_units`.
    """
    checksum = 0
    shape_hash = 0
    for content, shape in map(encode_unit, units):
        checksum = crc_hqx(content, checksum)
        shape_hash = (shape_hash * 37 + shape) & 0xFFFF
    return shape_hash << 16 | checksum


def find_fingerprints(
    units: list[EncodedUnit], index: Mapping[int, Value], max_length: int
) -> Iterator[tuple[int, int, Value]]:
    """Yield `(start, end, value)` for each span of `units` whose `compute_fingerprint` is a key of `index`.

    Args:
        units: The output of `encode_unit` for each unit of an utterance.
        index: Fingerprint -> value.
        max_length: The maximum number of units in a span.
    """
    for start in range(len(units)):
        checksum = 0
        shape_hash = 0
        for end, (content, shape) in enumerate(units[start : start + max_length], start + 1):
            checksum = crc_hqx(content, checksum)
            shape_hash = (shape_hash * 37 + shape) & 0xFFFF
            if (fingerprint := shape_hash << 16 | checksum) in index:
                yield start, end, index[fingerprint]
