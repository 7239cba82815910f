"""Pretrained static vectors: an encoder's input embeddings, reduced with PCA and quantized to int8."""

import re
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from transformers import AutoModel, AutoTokenizer

from ...hub.download import get_public_name
from ...hub.model_card import read_license
from ...models.registry import suppress_transformers_logging
from ...preprocessing.normalizer import normalize_text
from ...preprocessing.pre_tokenizer import HAN_PATTERN
from .cache import load_derived_artifact

VECTOR_SIZE = 128

_USABLE_PIECE = re.compile(rf"(##)?[a-z]+|[^\sa-z]|{HAN_PATTERN.pattern}")


class _NeighborIndex(NamedTuple):
    words: list[str]
    word_indices: dict[str, int]
    unit_vectors: torch.Tensor


@dataclass(frozen=True)
class Vectors:
    """Static vectors of word pieces.

    Attributes:
        source: The public name of the encoder that they come from.
        pieces: The word pieces, in WordPiece notation.
        table: The int8 vectors, of shape [len(pieces), vector size].
        license: The encoder's license identifier, if it declares one.
    """

    source: str
    pieces: list[str]
    table: np.ndarray
    license: str | None = None

    def build_embedding_table(self, vocabulary: dict[str, int]) -> torch.Tensor:
        """Return `table` reordered by vocabulary id, with zeros for pieces that have no vector.

        Args:
            vocabulary: The id of each piece. It must contain all of `pieces`.
        """
        table = np.zeros((len(vocabulary), self.table.shape[1]), dtype=np.int8)
        table[[vocabulary[piece] for piece in self.pieces]] = self.table
        return torch.from_numpy(table)

    def find_neighbors(self, word: str, count: int) -> list[str]:
        """Return the nearest words by cosine similarity, including `word`; only `word` if it has no vector.

        Args:
            word: A word or a Chinese character. ASCII and non-ASCII words are searched separately.
            count: The maximum number of neighbors.
        """
        words, word_indices, unit_vectors = self._neighbor_indexes[word.isascii()]
        if word not in word_indices:
            return [word]
        similarities = unit_vectors @ unit_vectors[word_indices[word]]
        return [words[index] for index in similarities.topk(min(count, len(words))).indices.tolist()]

    @cached_property
    def _neighbor_indexes(self) -> dict[bool, _NeighborIndex]:
        return {is_ascii: self._build_neighbor_index(is_ascii) for is_ascii in (True, False)}

    def _build_neighbor_index(self, is_ascii: bool) -> _NeighborIndex:
        indices = [index for index, piece in enumerate(self.pieces) if piece.isalpha() and piece.isascii() == is_ascii]
        words = [self.pieces[index] for index in indices]
        unit_vectors = torch.nn.functional.normalize(torch.from_numpy(self.table[indices]).float())
        return _NeighborIndex(words, {word: index for index, word in enumerate(words)}, unit_vectors)


def load_vectors(source: str, int8_scale: int) -> Vectors:
    """Return the static vectors of a pretrained encoder, computing and caching them on first use.

    Args:
        source: The encoder's directory or Hub id.
        int8_scale: The int8 value that represents one standard deviation.
    """
    directory = load_derived_artifact("vectors", source, [VECTOR_SIZE, int8_scale], partial(_write_vectors, int8_scale))
    pieces = (directory / "pieces.txt").read_text(encoding="utf-8").split("\n")
    return Vectors(get_public_name(source), pieces, np.load(directory / "table.npy"), read_license(directory))


@suppress_transformers_logging()
def _write_vectors(int8_scale: int, encoder_directory: Path, output_directory: Path) -> None:
    """Write the encoder's usable pieces and the principal components of their embeddings to `output_directory`."""
    vocabulary = AutoTokenizer.from_pretrained(encoder_directory, trust_remote_code=False).get_vocab()
    piece_ids = _select_usable_pieces(vocabulary)
    if not piece_ids:
        raise ValueError(f"Expected a tokenizer with word pieces, but none of its {len(vocabulary)} tokens is one.")
    model = AutoModel.from_pretrained(encoder_directory, trust_remote_code=False)
    table = model.get_input_embeddings().weight.detach()[list(piece_ids.values())].float()
    table -= table.mean(0)
    reduced = table @ torch.linalg.eigh(table.T @ table).eigenvectors[:, -VECTOR_SIZE:]
    quantized = (reduced / reduced.std(0) * int8_scale).round().clamp(-127, 127).to(torch.int8)
    (output_directory / "pieces.txt").write_text("\n".join(piece_ids), encoding="utf-8")
    np.save(output_directory / "table.npy", quantized.numpy())


def _select_usable_pieces(vocabulary: dict[str, int]) -> dict[str, int]:
    """Map the normalized WordPiece form of each piece in `vocabulary` to its id, preferring lowercase duplicates."""
    has_word_start_markers = sum(piece.startswith(("▁", "Ġ")) for piece in vocabulary) > len(vocabulary) / 10
    piece_ids: dict[str, int] = {}
    for piece in sorted(vocabulary, key=lambda piece: (normalize_text(piece) != piece, vocabulary[piece])):
        normalized = normalize_text(piece.lstrip("▁Ġ") if has_word_start_markers else piece)
        if has_word_start_markers and piece[0] not in "▁Ġ" and normalized.isascii() and normalized.isalpha():
            normalized = f"##{normalized}"
        if _USABLE_PIECE.fullmatch(normalized):
            piece_ids.setdefault(normalized, vocabulary[piece])
    return piece_ids
