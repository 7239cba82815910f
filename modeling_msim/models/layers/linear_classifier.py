"""A linear intent classifier over the n-grams and the sentence vector of an utterance."""

from itertools import accumulate
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..configuration_base import IntentSlotConfig
from .sentence_encoder import get_sentence_vector_size

_EPSILON = 1e-6


class EnsembleScores(NamedTuple):
    """The combined scores of the neural network and the linear classifier."""

    tag_scores: Tensor  # [batch, tokens, tags]
    intent_logits: Tensor  # [batch, intents]
    in_scope_score: Tensor  # [batch]
    sentence_vectors: Tensor | None  # [batch, size]


class LinearIntentClassifier(nn.Module):
    """A linear classifier over TF-IDF n-gram features and, if the model has a sentence encoder, its vector.

    It is fitted separately from the neural network, so their errors differ and their ensemble is more accurate than
    either, especially on small data. The ensemble's intent distribution then reweights the slot tags through
    `tag_odds`. An unfitted classifier changes no ranking.
    """

    idf: Tensor
    weights: Tensor  # int8
    step: Tensor  # the scale of `weights`
    bias: Tensor
    tag_odds: Tensor
    sentence_weights: Tensor
    signs: Tensor  # for feature hashing
    log_prior: Tensor

    def __init__(self, config: IntentSlotConfig) -> None:
        super().__init__()
        self.config = config
        confidence = config.neural_confidence
        self.linear_weight = config.ngram_weight * (1 + 1 / confidence if confidence else 1)
        self.neural_weight = config.neural_weight * (confidence or 1)
        self.logit_weight = config.logit_weight * (confidence or 1)
        intent_count = max(1, len(config.intents))
        feature_count = sum(config.ngram_sizes)
        self.register_buffer("idf", torch.zeros(feature_count, 1))
        self.register_buffer("weights", torch.zeros(feature_count, intent_count, dtype=torch.int8))
        self.register_buffer("step", torch.zeros(()))
        self.register_buffer("bias", torch.zeros(intent_count))
        self.register_buffer("tag_odds", torch.ones(intent_count, config.num_labels))
        if config.prior_weight:
            self.register_buffer("log_prior", torch.zeros(intent_count))
        if config.sentence_encoder_config:
            self.register_buffer("sentence_weights", torch.zeros(get_sentence_vector_size(config), intent_count))
        elif config.hash_size:
            self.register_buffer("signs", torch.zeros(feature_count, 1))

    def compute_features(self, batch: dict[str, Tensor]) -> tuple[Tensor, Tensor, Tensor | None]:
        """Return the n-gram feature ids, [batch, n], their TF-IDF values, [batch, n, 1], and the sentence vectors.

        Args:
            batch: The inputs named in `config.ngram_inputs`, and `sentence_vectors` if there is a sentence encoder.
        """
        sizes = self.config.ngram_sizes
        # Each input has a contiguous range of feature ids. Out-of-range input ids map to the last id of the range.
        id_ranges = zip(self.config.ngram_inputs, sizes, accumulate(sizes, initial=0), strict=False)
        feature_ids = torch.cat([batch[name].clamp(max=size - 1) + start for name, size, start in id_ranges], 1)
        idf = functional.embedding(feature_ids, self.idf)
        values = idf / ((idf * idf).sum(1, keepdim=True) + _EPSILON).sqrt()
        if not hasattr(self, "signs"):
            return feature_ids, values, batch.get("sentence_vectors")
        signed_values = (values * functional.embedding(feature_ids, self.signs)).squeeze(2)
        buckets = torch.fmod(feature_ids, self.config.hash_size)
        vectors = signed_values.new_zeros(feature_ids.shape[0], self.config.hash_size)
        return feature_ids, values, vectors.scatter_add(1, buckets, signed_values)

    def forward(self, batch: dict[str, Tensor], tag_scores: Tensor, neural_logits: Tensor) -> EnsembleScores:
        """Combine the classifier's margins with the scores of the neural network.

        Args:
            batch: See `compute_features`.
            tag_scores: The network's tag scores, with shape [batch, tokens, tags].
            neural_logits: The network's intent logits, with shape [batch, intents].
        """
        config = self.config
        feature_ids, values, vectors = self.compute_features(batch)
        weights = functional.embedding(feature_ids, self.weights).to(values.dtype)
        margins = (values.transpose(1, 2) @ weights).squeeze(1) * self.step + self.bias
        if vectors is not None and config.sentence_encoder_config:
            margins = margins + vectors.to(margins.dtype) @ self.sentence_weights
        intent_logits = self.neural_weight * neural_logits + self.linear_weight * margins
        if config.prior_weight:
            intent_logits = intent_logits - config.prior_weight * self.log_prior
        in_scope_score = self.compute_neural_in_scope_score(neural_logits) + config.margin_weight * margins.amax(-1)
        tag_priors = (intent_logits / config.slot_temperature).softmax(-1) @ self.tag_odds.float()
        return EnsembleScores(tag_scores + tag_priors.log()[:, None], intent_logits, in_scope_score, vectors)

    def compute_neural_in_scope_score(self, neural_logits: Tensor) -> Tensor:
        """Return the neural network's term of the in-scope score, with shape [batch].

        The term saturates, because a low maximum logit indicates chitchat or a random string, but a high one is
        uninformative.

        Args:
            neural_logits: The network's intent logits, with shape [batch, intents].
        """
        config = self.config
        max_logit = neural_logits.amax(-1)
        upper_bound = config.saturation * (1 + max_logit.relu() / config.saturation).log()
        return self.logit_weight * torch.minimum(max_logit, upper_bound)
