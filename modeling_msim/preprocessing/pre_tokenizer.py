"""Splits normalized text into words."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from itertools import pairwise
from typing import ClassVar

from ..records import Example
from .matching.fingerprints import LONG_NUMBER_PATTERN, compute_fingerprint, compute_word_fingerprint
from .normalizer import HAN_RANGES, NUMBER_PATTERN, Normalizer, is_combining, is_punctuation, normalize_text
from .segmentation import load_segmenter
from .tags import get_all_slots

HAN_PATTERN = re.compile(f"[{HAN_RANGES}]")
_UNSPACED = "\u0e00-\u0fff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff"  # Thai, Lao, Tibetan, Burmese, Khmer and kana
_UNSPACED_PATTERN = re.compile(f"[{_UNSPACED}]")

# A word type is the index of a group in `compile_word_pattern` or, above CHINESE, a part-of-speech tag of jieba.
LETTERS, DIGITS, SYMBOL, CHINESE = range(4)
_POS_TAGS = "a ad b c d f i j l m n ng nr nrfg nrt ns nt nz p q r s t uj ul v vn x y z"
_POS_WORD_TYPES = {tag: word_type for word_type, tag in enumerate(_POS_TAGS.split(), CHINESE + 1)}
NUM_WORD_TYPES = CHINESE + 1 + len(_POS_WORD_TYPES)

_DIGIT_SHAPE_TABLE = str.maketrans("123456789", "0" * 9)

Word = tuple[str, int, int]  # normalized text, start offset in the normalized utterance, word type


def is_chinese(text: str) -> bool:
    """Return whether `text` contains a Han character.

    Args:
        text: Any text.
    """
    return HAN_PATTERN.search(text) is not None


def get_word_form(word: str, word_type: int) -> str:
    """Return the word vocabulary's entry for `word`: the digit shape of a number, and otherwise `word` itself.

    Args:
        word: A normalized word.
        word_type: `LETTERS`, `DIGITS`, `SYMBOL`, or a Chinese word type.
    """
    return word.translate(_DIGIT_SHAPE_TABLE) if word_type == DIGITS else word


def compile_word_pattern(letters: str, number: str) -> re.Pattern[str]:
    """Return a pattern with one group for each of `LETTERS`, `DIGITS`, `SYMBOL` and `CHINESE`.

    Args:
        letters: The regular expression for an alphabetic word.
        number: The regular expression for a number.
    """
    return re.compile(rf"({letters})|({number})|([^\s{HAN_RANGES}])|([{HAN_RANGES}]+)")


def _build_letters_pattern() -> str:
    """Return the regular expression for an alphabetic word. In a script without spaces, each letter is a word."""
    marks = "".join(filter(is_combining, map(chr, [*range(0x480, 0x1D00), 0x3099, 0x309A])))
    spaced = rf"[^\W\d_{HAN_RANGES}{_UNSPACED}]+"
    return rf"{spaced}(?:[{marks}]+(?:{spaced})?)*|(?=\w)[{_UNSPACED}][{marks}]*"


@dataclass
class PreTokenizer:
    """Splits normalized text into words, with exceptions learned from the training data.

    Attributes:
        chinese: Whether to segment Chinese text. If false, each Han character is a word.
        split_offsets: Hash of a word or digit shape -> the offsets inside it at which a training slot starts or ends.
        inner_punctuation: The punctuation that occurred inside training utterances. Other punctuation is skipped.
        final_punctuation: Hash of a final word -> the trailing punctuation that is kept after it, as in "Yahoo!".
        normalizer: The normalizer whose output this pre-tokenizer expects.
        user_dictionary: Additional words for the Chinese segmenter, in jieba's format.
    """

    chinese: bool = False
    split_offsets: dict[int, list[int]] = field(default_factory=dict)
    inner_punctuation: str = ""
    final_punctuation: dict[int, list[str]] = field(default_factory=dict)
    normalizer: Normalizer = normalize_text
    user_dictionary: str = ""
    version: ClassVar[int] = 3  # stored in checkpoints, so that a migrated one keeps its rules and hashes
    word_pattern: ClassVar[re.Pattern[str]] = compile_word_pattern(_build_letters_pattern(), NUMBER_PATTERN)

    @classmethod
    def from_examples(cls, examples: Iterable[Example], normalizer: Normalizer = normalize_text) -> "PreTokenizer":
        """Return a pre-tokenizer under which every example has a word and every slot boundary is a token boundary.

        Args:
            examples: The training examples.
            normalizer: The normalizer to apply to their texts.
        """
        pre_tokenizer = cls(normalizer=normalizer)
        untrained = cls()
        punctuation: set[str] = set()
        for example in examples:
            text = example["text"]
            words = untrained.split_words(normalizer(text))
            content_count = _count_content_words(words)
            pre_tokenizer.chinese |= any(word_type == CHINESE for _, _, word_type in words)
            punctuation.update(word for word, _, _ in words[:content_count] if is_punctuation(word))
            if not content_count:
                pre_tokenizer._add_final_punctuation(words)
            for slot in get_all_slots(example):
                start = len(normalizer(text[: slot["start"]]))
                end = len(normalizer(text[: slot["end"]]))
                pre_tokenizer._add_final_punctuation([word for word in words if word[1] < end])
                pre_tokenizer._add_split_offset(words, start)
                pre_tokenizer._add_split_offset(words, end)
        pre_tokenizer.inner_punctuation = "".join(sorted(punctuation))
        return pre_tokenizer

    def add_inner_punctuation(self, texts: Iterable[str]) -> None:
        """Add all punctuation in `texts` to `inner_punctuation`.

        Args:
            texts: Phrases that can occur inside an utterance.
        """
        punctuation = {character for text in texts for character in self.normalizer(text) if is_punctuation(character)}
        self.inner_punctuation = "".join(sorted(punctuation.union(self.inner_punctuation)))

    def __call__(self, normalized: str, boundaries: Collection[int] | None = None) -> list[Word]:
        """Return the words that are model inputs, which may be none.

        Args:
            normalized: The output of `normalizer`.
            boundaries: Passed to `split_words`.
        """
        words = self.split_words(normalized, boundaries)
        content_count = end = _count_content_words(words)
        if content_count < len(words):
            word_hash, suffix = self._split_final_punctuation(words, content_count)
            known_suffixes = self.final_punctuation.get(word_hash, ())
            end += max((len(known) for known in known_suffixes if suffix.startswith(known)), default=0)
        content = [
            word
            for word in words[:content_count]
            if word[2] != SYMBOL or word[0] in self.inner_punctuation or not is_punctuation(word[0])
        ]
        return content + words[content_count:end]

    def split_words(self, normalized: str, boundaries: Collection[int] | None = None) -> list[Word]:
        """Return all words of `normalized`, including all punctuation.

        Args:
            normalized: The output of `normalizer`.
            boundaries: The offsets in `normalized` at which the user's words start or end. If given, they replace
                jieba's segmentation.
        """
        words: list[Word] = []
        for match in self.word_pattern.finditer(normalized):
            run = match[0]
            start = match.start()
            word_type = (match.lastindex or 0) - 1
            offsets = [i for i in range(1, len(run)) if start + i in boundaries] if boundaries else []
            if word_type == CHINESE:
                for word, tag in self._segment_chinese(run, None if boundaries is None else offsets):
                    words.append((word, start, _POS_WORD_TYPES.get(tag, CHINESE)))
                    start += len(word)
                continue
            if self.split_offsets and (learned := self.split_offsets.get(self._hash_split_key(run))):
                offsets = sorted({*offsets, *learned})
            if offsets:
                words += [(run[a:b], start + a, word_type) for a, b in pairwise([0, *offsets, len(run)]) if run[a:b]]
            else:
                words.append((run, start, word_type))
        return words

    def is_dictionary_word(self, word: str) -> bool:
        """Return whether `word` is in the segmenter's dictionary and is not a person's name.

        Args:
            word: Normalized Chinese text.
        """
        segmenter = load_segmenter(self.user_dictionary, self.normalizer)
        return segmenter.has_word(word) and not segmenter.tag(word)[0][1].startswith("nr")

    def hash_word(self, word: str) -> int:
        """Return the hash under which a possibly private word is stored.

        Args:
            word: A normalized word.
        """
        return compute_word_fingerprint(word)

    def hash_utterance(self, text: str) -> int:
        """Return the hash under which a training utterance is stored. It ignores the digits of long numbers.

        Args:
            text: The utterance.
        """
        units = split_units(text, self.normalizer)
        return compute_fingerprint(LONG_NUMBER_PATTERN.sub(lambda match: "0" * len(match[0]), unit) for unit in units)

    def _segment_chinese(self, run: str, offsets: list[int] | None) -> list[tuple[str, str]]:
        """Return the words of `run` with their part-of-speech tags, split at `offsets` unless that is None."""
        if not self.chinese:
            return [(character, "") for character in run]
        segmenter = load_segmenter(self.user_dictionary, self.normalizer)
        if offsets is None:
            return segmenter.tag(run)
        words = [run[start:end] for start, end in pairwise([0, *offsets, len(run)])]
        return [tagged[0] if len(tagged := segmenter.tag(word)) == 1 else (word, "") for word in words]

    def _hash_split_key(self, word: str) -> int:
        return self.hash_word(word.translate(_DIGIT_SHAPE_TABLE))

    def _split_final_punctuation(self, words: list[Word], content_count: int) -> tuple[int, str]:
        """Return the hash of `words[content_count - 1]` (of its last character, if Chinese) and the text after it."""
        last_word, _, word_type = words[content_count - 1] if content_count else ("", 0, SYMBOL)
        suffix = "".join(word for word, _, _ in words[content_count:])
        return self.hash_word(last_word[-1] if word_type >= CHINESE else last_word), suffix

    def _add_split_offset(self, words: list[Word], boundary: int) -> None:
        for word, start, word_type in words:
            if word_type in (LETTERS, DIGITS) and start < boundary < start + len(word):
                key = self._hash_split_key(word)
                self.split_offsets[key] = sorted({*self.split_offsets.get(key, ()), boundary - start})

    def _add_final_punctuation(self, words: list[Word]) -> None:
        word_hash, suffix = self._split_final_punctuation(words, _count_content_words(words))
        if suffix and suffix not in self.final_punctuation.setdefault(word_hash, []):
            self.final_punctuation[word_hash].append(suffix)


def _count_content_words(words: list[Word]) -> int:
    """Return the number of `words` before the trailing punctuation, or 0 if all of them are symbols."""
    if all(word_type == SYMBOL for _, _, word_type in words):
        return 0
    count = len(words)
    while words[count - 1][2] == SYMBOL and is_punctuation(words[count - 1][0]):
        count -= 1
    return count


def split_units(text: str, normalizer: Normalizer) -> list[str]:
    """Return the matching key of each Han character and of each other word of `text`, without punctuation.

    Args:
        text: A slot value or an utterance.
        normalizer: The model's normalizer.
    """
    units: list[str] = []
    for letters, number, symbol, han_characters in PreTokenizer.word_pattern.findall(normalizer(text)):
        if han_characters:
            units += han_characters
        elif not is_punctuation(symbol):
            units.append(letters or symbol or normalizer.number_prefix + number)
    return units


def is_unspaced_letter(word: str) -> bool:
    """Return whether `word` is a letter of a script without spaces, and therefore only a part of a real word.

    Args:
        word: A normalized word.
    """
    return _UNSPACED_PATTERN.match(word) is not None
