"""The hashes under which a checkpoint stores its words, bigrams and character n-grams."""

from collections.abc import Iterable
from itertools import pairwise

from .normalizer import hash_text
from .pre_tokenizer import CHINESE, LETTERS, get_word_form

_BOUNDARY_HASH = hash_text("[PAD]")


def hash_bigrams(hashes: list[int]) -> list[int]:
    """Return one hash for each boundary of a sequence, including both ends.

    Args:
        hashes: The hash of each element of the sequence.
    """
    pairs = pairwise([_BOUNDARY_HASH, *hashes, _BOUNDARY_HASH])
    return [(previous * 0x9E3779B1 + following) & 0xFFFFFFFF for previous, following in pairs]


def hash_units(word: str, word_type: int, form: str | None = None) -> list[int]:
    """Return the hash of each character of a Chinese word, or the single hash of another word.

    Args:
        word: A normalized word.
        word_type: The type of `word`.
        form: The vocabulary entry for the whole word. Defaults to `get_word_form(word, word_type)`.
    """
    return list(map(hash_text, word if word_type >= CHINESE else [form or get_word_form(word, word_type)]))


def hash_ngrams(word: str, word_type: int, lengths: Iterable[int], form: str | None = None) -> list[int]:
    """Return the hash of the whole word, then those of its character n-grams, or of its characters if it is Chinese.

    Args:
        word: A normalized word.
        word_type: The type of `word`.
        lengths: The character n-gram lengths.
        form: The vocabulary entry for the whole word. Defaults to `get_word_form(word, word_type)`.
    """
    padded = f"<{word}>" if word_type == LETTERS else ""
    ngrams = word if word_type >= CHINESE else [padded[i : i + n] for n in lengths for i in range(len(padded) - n + 1)]
    return list(map(hash_text, [f" {form or get_word_form(word, word_type)}", *ngrams]))
