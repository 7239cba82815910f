"""Chinese word segmentation: jieba with an optional user dictionary, and words that the user has already split."""

import re
from collections.abc import Sequence
from functools import lru_cache
from importlib import import_module
from typing import NamedTuple, Protocol

from .normalizer import HAN_RANGES, Normalizer

_HAN_WORD = re.compile(f"[{HAN_RANGES}]+")
_DICTIONARY_LINE = re.compile(r"(.+?)(?:\s(\d{1,12}))?(?:\s([a-z]+))?")


class Segmenter(Protocol):
    """The part of rjieba's interface that is used here."""

    def tag(self, text: str, /) -> list[tuple[str, str]]: ...

    def has_word(self, word: str, /) -> bool: ...


class DictionaryEntry(NamedTuple):
    """One line of a user dictionary."""

    word: str
    frequency: int | None
    pos_tag: str | None


def parse_user_dictionary(content: str) -> list[DictionaryEntry]:
    """Parse a dictionary in jieba's format. Only runs of Han characters are segmented, so other words are skipped.

    Args:
        content: One `word [frequency] [part of speech]` per line.

    Raises:
        ValueError: If a Han word is followed by anything else.
    """
    entries = []
    for line_number, line in enumerate(content.splitlines(), 1):
        columns = line.split()
        match = _DICTIONARY_LINE.fullmatch(" ".join(columns))
        if not match or not _HAN_WORD.fullmatch(columns[0]):
            continue
        if match[1] != columns[0]:
            raise ValueError(
                f"`user_dictionary`, line {line_number}: expected `word [frequency] [POS tag]`, got {line!r:.60}."
            )
        entries.append(DictionaryEntry(match[1], int(match[2]) if match[2] else None, match[3]))
    return entries


@lru_cache(maxsize=8)
def load_segmenter(user_dictionary: str, normalizer: Normalizer) -> Segmenter:
    """Return jieba with the words of `user_dictionary` added. The process-wide default instance is never modified.

    Args:
        user_dictionary: See `parse_user_dictionary`. May be empty.
        normalizer: The normalizer of the texts that will be segmented.
    """
    # importlib hides the import from Transformers, which would require rjieba for English checkpoints too.
    try:
        rjieba = import_module("rjieba")
    except ImportError:
        raise ImportError("A Chinese model requires the `rjieba` segmenter: pip install rjieba") from None
    if not user_dictionary:
        return rjieba
    segmenter = rjieba.Jieba()
    for word, frequency, pos_tag in parse_user_dictionary(user_dictionary):
        segmenter.add_word(normalizer(word), frequency, pos_tag)
    return segmenter


def join_words(words: Sequence[str]) -> tuple[str, list[tuple[int, int]]]:
    """Join `words` with a space between each pair, unless a Han character is on either side.

    Args:
        words: The words of one utterance.

    Returns:
        The text, and the start and end of each word in it.
    """
    text = ""
    spans = []
    for word in words:
        if text and word and not _HAN_WORD.search(text[-1] + word[0]):
            text += " "
        spans.append((len(text), len(text) + len(word)))
        text += word
    return text, spans


def align_words(text: str, words: Sequence[str]) -> list[tuple[int, int]]:
    """Return the start and end of each of `words` in `text`.

    Args:
        text: An utterance.
        words: Its words, in order. They may omit whitespace and punctuation.

    Raises:
        ValueError: If a word does not occur in `text` after the previous word.
    """
    spans = []
    end = 0
    for index, word in enumerate(words):
        start = text.find(word, end)
        if start < 0:
            raise ValueError(f"`words[{index}]` is {word!r:.60}, which is not in {text!r:.60} after offset {end}.")
        end = start + len(word)
        spans.append((start, end))
    return spans
