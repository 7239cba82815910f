"""Tokenizes text for a pretrained encoder, and aligns its subwords with the tagger's tokens."""

from bisect import bisect_right
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

from tokenizers import Encoding, Tokenizer

from .pre_tokenizer import Word

SUBWORD_PADDING_ID = -1  # independent of the encoder's padding id


@dataclass(frozen=True)
class SubwordTokenizer:
    """Encodes the pre-tokenizer's normalized words with an encoder's tokenizer.

    Tags are assigned to the tagger's tokens, so a slot can start or end inside a subword that covers several of them.

    Attributes:
        definition: The encoder's tokenizer, as JSON.
        limit: The encoder's maximum sequence length, including special tokens.
        cased: Whether the encoder gets each word as it was typed instead of normalized.
    """

    definition: str
    limit: int
    cased: bool = False

    def __contains__(self, word: str) -> bool:
        """Return whether the normalized `word` is a single token of the encoder's vocabulary."""
        return any(self._tokenizer.token_to_id(prefix + word) is not None for prefix in ("", "▁", "Ġ"))

    def __call__(
        self, words: list[Word], token_starts: Iterable[tuple[int, int]], spellings: Mapping[int, str] | None = None
    ) -> tuple[list[int], list[int]]:
        """Encode `words`. A long text becomes consecutive windows of `limit` subwords, each with special tokens.

        Args:
            words: The output of the pre-tokenizer.
            token_starts: For each of the tagger's tokens, the index of its word and its offset in that word.
            spellings: Index of a word -> the text to encode in its place.

        Returns:
            The subword ids, and the index of the subword at each of `token_starts`.
        """
        encoding, word_spans = self._encode_words(words, spellings or {})
        ids = encoding.ids
        special_mask = encoding.special_tokens_mask
        offsets = encoding.offsets
        for window in encoding.overflowing:
            ids += window.ids
            special_mask += window.special_tokens_mask
            offsets += window.offsets
        content_indices = [index for index, is_special in enumerate(special_mask) if not is_special]
        if not content_indices:
            return ids or [0], [0 for _ in token_starts]
        subword_starts = [offsets[index][0] for index in content_indices]
        positions = (min(word_spans[word][0] + offset, word_spans[word][1] - 1) for word, offset in token_starts)
        return ids, [content_indices[bisect_right(subword_starts, position, 1) - 1] for position in positions]

    def get_validation_error(self, words: list[Word]) -> str | None:
        """Return an error message if `words` encode to more than `limit` subwords, and None otherwise.

        Args:
            words: The output of the pre-tokenizer.
        """
        encoding = self._encode_words(words, {})[0]
        if windows := encoding.overflowing:
            count = len(encoding) + sum(window.special_tokens_mask.count(0) for window in windows)
            return f"The utterance has {count:,} encoder tokens, including special tokens; the limit is {self.limit:,}."
        return None

    def _encode_words(self, words: list[Word], spellings: Mapping[int, str]) -> tuple[Encoding, list[tuple[int, int]]]:
        """Encode `words` joined with one space per gap, and return the span of each word in that text."""
        word_spans = []
        text = ""
        previous_end = 0
        for index, (word, start, _) in enumerate(words):
            if text and start > previous_end:
                text += " "
            previous_end = start + len(word)
            joined_start = len(text)
            text += spellings.get(index, word)
            word_spans.append((joined_start, len(text)))
        return self._tokenizer.encode(text), word_spans

    @cached_property
    def _tokenizer(self) -> Tokenizer:
        tokenizer = Tokenizer.from_str(self.definition)
        tokenizer.enable_truncation(self.limit)
        tokenizer.no_padding()
        tokenizer.encode_special_tokens = True  # "</s>" in an utterance is not a special token
        return tokenizer
