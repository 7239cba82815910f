"""The token-level head that predicts the structure of an utterance."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from ...preprocessing.pre_tokenizer import NUM_WORD_TYPES
from ...preprocessing.structure_labels import STRUCTURE_SIZE
from ..configuration_msim_sog import MsimSogConfig
from .blocks import Bidirectional
from .embeddings import TruncatedEmbedding

_TOKEN_DROPOUT = 0.05
_BIGRAM_DROPOUT = 0.3
_EMBEDDING_DROPOUT = 0.1
_OUTPUT_SCALE = 3.0  # LSTM states are bounded by 1, and a short schedule could not grow the logits otherwise
_PRIOR_LOGIT = -3.0  # every output is rare


class StructureHead(nn.Module):
    """A two-layer BiLSTM over the tokens and their slot tag probabilities. `structure_labels` lists its outputs.

    It shares no trained weight with the rest of the network and is fitted separately, so composed utterances cost a
    fraction of a full forward pass and cannot lower intent or slot accuracy. Its parameters are frozen otherwise.
    """

    def __init__(self, config: MsimSogConfig) -> None:
        super().__init__()
        size = config.structure_size
        embedding_size = size // 2
        self.tokens = TruncatedEmbedding(config.num_token_embeddings, embedding_size, _TOKEN_DROPOUT)
        self.bigrams = TruncatedEmbedding(config.num_bigram_embeddings, embedding_size, _BIGRAM_DROPOUT)
        self.positions = nn.Embedding(4 * NUM_WORD_TYPES, embedding_size)
        self.tags = nn.Embedding(config.num_labels, embedding_size)
        self.from_vectors = nn.Linear(config.vector_size, embedding_size, bias=False) if config.vector_size else None
        self.lower = Bidirectional(nn.LSTM, 2 * embedding_size, size)
        self.upper = Bidirectional(nn.LSTM, size, size)
        self.classifier = nn.Linear(size, STRUCTURE_SIZE)
        self.requires_grad_(False)

    def forward(
        self, batch: dict[str, Tensor], vectors: Tensor | None, tag_probabilities: Tensor, mask: Tensor
    ) -> Tensor:
        """Return the structure logits, with shape [batch, tokens, STRUCTURE_SIZE].

        Args:
            batch: The model inputs by name.
            vectors: The pretrained vectors, with shape [batch, tokens, vector_size], if the model has any.
            tag_probabilities: The slot tags' probabilities, with shape [batch, tokens, tags].
            mask: False at padding, with shape [batch, tokens].
        """
        lexical = self.tokens(batch["input_ids"]) + 0.5 * self.bigrams(batch["bigram_ids"][:, 1:])
        if self.from_vectors is not None:
            lexical = lexical + self.from_vectors(vectors)
        tags = tag_probabilities.to(lexical.dtype) @ self.tags.weight
        inputs = torch.cat([lexical, 0.5 * self.positions(batch["place_ids"]) + tags], -1)
        lower = self.lower(functional.dropout(inputs, _EMBEDDING_DROPOUT, self.training), mask)
        upper = self.upper(_OUTPUT_SCALE * lower, mask)
        return _OUTPUT_SCALE * self.classifier(lower + upper).float() + _PRIOR_LOGIT
