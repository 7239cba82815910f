"""Out-of-scope detection: scores how similar an utterance is to the training data."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

import numpy as np

EXAMPLE_INT8_SCALE = 127  # example vectors have a norm of at most about 1, and are stored as int8


@dataclass(frozen=True)
class OutOfScopeScorer:
    """Adds the weighted similarity of the nearest training example to the network's in-scope score.

    Attributes:
        examples: For each intent, the sentence vectors of its examples, [examples, width]. May be empty.
        similarity_weight: The weight of the cosine similarity.
    """

    examples: Sequence[np.ndarray] = ()
    similarity_weight: float = 0.0

    @classmethod
    def from_table(cls, table: np.ndarray, counts: Sequence[int], similarity_weight: float) -> "OutOfScopeScorer":
        """Build a scorer from the stored example vectors.

        Args:
            table: The int8 vectors of all examples, ordered by intent.
            counts: The number of rows of each intent.
            similarity_weight: The weight of the cosine similarity.
        """
        vectors = table.astype(np.float32) / EXAMPLE_INT8_SCALE
        return cls([vectors[start:end] for start, end in pairwise(accumulate(counts, initial=0))], similarity_weight)

    def compute_similarity(self, vector: np.ndarray, intent_ids: Sequence[int]) -> float:
        """Return the cosine similarity of the nearest example, or 0 if that is negative.

        Args:
            vector: A sentence vector.
            intent_ids: The intents whose examples are compared.
        """
        return float(np.concatenate([self.examples[intent_id] @ vector for intent_id in intent_ids]).max(initial=0))

    def __call__(self, network_score: float, vector: np.ndarray | None, top_intent_ids: Sequence[int]) -> float:
        """Return the uncalibrated in-scope score.

        Args:
            network_score: The network's in-scope score.
            vector: The sentence vector, if the model has one.
            top_intent_ids: The intents whose examples are compared.
        """
        if vector is None or not self.examples:
            return network_score
        return network_score + self.similarity_weight * self.compute_similarity(vector, top_intent_ids)
