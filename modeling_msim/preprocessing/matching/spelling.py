"""The words that a model knows, and spelling correction towards its training words."""

from dataclasses import dataclass, field
from functools import cached_property

from tokenizers import Tokenizer

from ..subwords import SubwordTokenizer
from .edit_distance import EditDistanceIndex

_MIN_CORRECTED_LENGTH = 3
_MIN_LENGTH_FOR_TWO_EDITS = 7


@dataclass(frozen=True)
class KnownWords:
    """The words that a checkpoint stores as text. Any other word is private in training, and may be a typo later.

    Attributes:
        training_words: The public words of the training data, in descending order of frequency.
        pieces: The token vocabulary, which includes that of the pretrained vectors.
        subwords: The tokenizer of the model's encoder, if any.
    """

    training_words: list[str] = field(default_factory=list)
    pieces: Tokenizer | None = None
    subwords: SubwordTokenizer | None = None

    def __contains__(self, word: str) -> bool:
        return (
            word in self.ranks
            or (self.pieces is not None and self.pieces.token_to_id(word) is not None)
            or (self.subwords is not None and word in self.subwords)
        )

    @cached_property
    def ranks(self) -> dict[str, int]:
        """Training word -> its index in `training_words`."""
        return {word: rank for rank, word in enumerate(self.training_words)}

    def correct_spelling(self, word: str) -> str | None:
        """Return the nearest training word to an unknown `word`, or None. Ties go to the more frequent word.

        Args:
            word: A normalized alphabetic word.
        """
        if len(word) < _MIN_CORRECTED_LENGTH or word in self:
            return None
        neighbors = self._index.find_neighbors(word, 1 if len(word) < _MIN_LENGTH_FOR_TWO_EDITS else 2)
        return min(neighbors, key=lambda pair: (pair[0], self.ranks[pair[1]]))[1] if neighbors else None

    @cached_property
    def _index(self) -> EditDistanceIndex:
        return EditDistanceIndex(self.training_words)
