"""Input embeddings of tokens and words."""

import torch
from torch import Tensor, nn

from ...preprocessing.featurizer import UNKNOWN_ID
from ...preprocessing.pre_tokenizer import NUM_WORD_TYPES
from ..configuration_base import IntentSlotConfig


class ScaledLayerNorm(nn.LayerNorm):
    """Normalizes embeddings to the standard deviation `config.embedding_scale`, to keep LSTM gates unsaturated."""

    def __init__(self, config: IntentSlotConfig) -> None:
        super().__init__(config.embedding_size, elementwise_affine=False)
        self.scale = config.embedding_scale

    def forward(self, input: Tensor) -> Tensor:
        return super().forward(input) * self.scale if self.scale else input


class TruncatedEmbedding(nn.Embedding):
    """Maps ids from `num_embeddings` upward to `UNKNOWN_ID`, and in training also a fraction `dropout` of all ids.

    Args:
        num_embeddings: The number of ids that have an embedding.
        embedding_size: The size of an embedding.
        dropout: The probability of replacing an id with `UNKNOWN_ID` in training.
    """

    def __init__(self, num_embeddings: int, embedding_size: int, dropout: float) -> None:
        super().__init__(num_embeddings, embedding_size)
        self.dropout = dropout

    def forward(self, input: Tensor) -> Tensor:
        keep_mask = input < self.num_embeddings
        if self.training and self.dropout:
            keep_mask &= torch.rand(input.shape, device=input.device) >= self.dropout
        return super().forward(torch.where(keep_mask, input, UNKNOWN_ID))


class TokenEmbeddings(nn.Module):
    """The sum of a token's learned embedding and the projections of its pretrained vector and extra features."""

    vectors: Tensor

    def __init__(self, config: IntentSlotConfig) -> None:
        super().__init__()
        self.config = config
        self.norm = ScaledLayerNorm(config)
        self.tokens = TruncatedEmbedding(config.num_token_embeddings, config.embedding_size, config.token_dropout)
        self.register_buffer("vectors", torch.zeros(config.vocab_size, config.vector_size, dtype=torch.int8))
        if config.vector_size:
            self.from_vectors = nn.Linear(config.vector_size, config.embedding_size, bias=False)
        if config.extra_features:
            self.bigrams = TruncatedEmbedding(config.num_bigram_embeddings, config.bigram_size, config.word_dropout)
            self.from_bigrams = nn.Linear(2 * config.bigram_size, config.embedding_size, bias=False)
            self.places = nn.Embedding(4 * NUM_WORD_TYPES, config.embedding_size)
            self.matches = nn.Embedding(config.num_labels, config.embedding_size)

    def forward(self, batch: dict[str, Tensor]) -> tuple[Tensor, Tensor | None]:
        """Return the embeddings and the pretrained vectors (or None), both with shape [batch, tokens, size].

        Args:
            batch: The model inputs by name.
        """
        config = self.config
        embeddings = self.tokens(batch["input_ids"])
        vectors = None
        if config.extra_features:
            embeddings = embeddings + self.places(batch["place_ids"])
            embeddings = embeddings + batch["matches"].clamp(max=1).to(embeddings.dtype) @ self.matches.weight
        if config.vector_size:
            vectors = nn.functional.embedding(batch["input_ids"], self.vectors).to(embeddings.dtype)
            vectors = vectors / config.vector_int8_scale
            if self.training:
                vectors = vectors + config.vector_noise * torch.randn_like(vectors)
            embeddings = embeddings + config.pretrained_embedding_scale * self.from_vectors(vectors)
        if config.extra_features:
            bigrams = self.bigrams(batch["bigram_ids"])
            bigram_embeddings = self.from_bigrams(torch.cat([bigrams[:, :-1], bigrams[:, 1:]], -1))
            embeddings = embeddings + config.bigram_embedding_scale * bigram_embeddings
        return self.norm(embeddings), vectors


class WordEmbeddings(nn.Module):
    """The sum of a word's learned embedding and a projection of the mean of its tokens' pretrained vectors."""

    def __init__(self, config: IntentSlotConfig) -> None:
        super().__init__()
        self.norm = ScaledLayerNorm(config)
        self.pretrained_embedding_scale = config.pretrained_embedding_scale
        self.words = TruncatedEmbedding(config.num_word_embeddings, config.embedding_size, config.word_dropout)
        if config.vector_size:
            self.from_vectors = nn.Linear(config.vector_size, config.embedding_size, bias=False)

    def forward(self, batch: dict[str, Tensor], vectors: Tensor | None, mask: Tensor) -> Tensor:
        """Return the normalized word embeddings, with shape [batch, words, size].

        Args:
            batch: The padded `word_ids` and `word_index`.
            vectors: The pretrained vector of each token, or None if the model has none.
            mask: False at padding, with shape [batch, tokens].
        """
        embeddings = self.words(batch["word_ids"])
        if vectors is not None:
            word_indices = torch.arange(embeddings.shape[1], device=embeddings.device)[:, None]
            membership = (batch["word_index"][:, None] == word_indices) & mask[:, None]  # [batch, words, tokens]
            means = membership.to(vectors.dtype) / membership.sum(-1, keepdim=True).clamp(min=1) @ vectors
            embeddings = embeddings + self.pretrained_embedding_scale * self.from_vectors(means)
        return self.norm(embeddings)
