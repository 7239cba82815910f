"""Featurizes utterances, batches them by length and runs the network."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import numpy as np

from ..preprocessing.featurizer import Features, Featurizer

# Maps a padded batch to "emissions", "intent_logits", "in_scope_score" and, optionally, "vectors" and
# "structure_logits".
Network = Callable[[dict[str, np.ndarray]], Mapping[str, np.ndarray]]
_Input = tuple[int, int, Features]  # token count, text index, features

SORT_WINDOW_SIZE = 2048  # the number of utterances that are sorted by length together


class UtteranceOutput(NamedTuple):
    """The network's outputs for one utterance, without padding.

    Attributes:
        text_index: The index of the utterance in the input sequence.
        features: The featurizer's output.
        emissions: Tag log-probabilities, [tokens, tags].
        intent_logits: One uncalibrated logit for each intent.
        in_scope_score: The network's in-scope score for its top intent.
        vector: The sentence vector, if the model has a linear classifier.
        structure_logits: [tokens, structure outputs], if the model has a structure head.
    """

    text_index: int
    features: Features
    emissions: np.ndarray
    intent_logits: list[float]
    in_scope_score: float
    vector: np.ndarray | None
    structure_logits: np.ndarray | None


@dataclass(frozen=True)
class BatchRunner:
    """Runs `network` on the features of raw texts.

    Attributes:
        batch_tokens: The maximum number of tokens in a batch, padding included. A longer utterance is run alone.
        threads: The maximum number of batches that run concurrently.
    """

    featurizer: Featurizer
    network: Network
    batch_tokens: int
    threads: int

    def __call__(self, texts: Sequence[str], batch_size: int) -> Iterator[UtteranceOutput]:
        """Yield the outputs for each readable text, in arbitrary order.

        Args:
            texts: The utterances.
            batch_size: The maximum number of utterances in a batch.
        """
        for start in range(0, len(texts), SORT_WINDOW_SIZE):
            batches = self._build_batches(texts[start : start + SORT_WINDOW_SIZE], start, batch_size)
            if self.threads == 1 or len(batches) < 2:
                for batch in batches:
                    yield from self._run_batch(batch)
                continue
            with ThreadPoolExecutor(self.threads) as pool:
                yield from chain.from_iterable(pool.map(self._run_batch, batches))

    def _build_batches(self, texts: Sequence[str], first_index: int, batch_size: int) -> list[list[_Input]]:
        inputs = []
        for index, text in enumerate(texts, first_index):
            if not isinstance(text, str):
                raise TypeError(f"Expected a text, but item {index} is of type {type(text).__name__}.")
            if not self.featurizer.get_validation_error(text) and (features := self.featurizer(text))["offsets"]:
                inputs.append((len(features["offsets"]), index, features))
        inputs.sort()
        batches = []
        while inputs:
            size = max(1, min(batch_size, self.batch_tokens // inputs[-1][0]))
            batches.append(inputs[-size:])
            del inputs[-size:]
        return batches

    def _run_batch(self, batch: list[_Input]) -> list[UtteranceOutput]:
        outputs = self.network(self.featurizer.pad([features for _, _, features in batch]))
        intent_logits = outputs["intent_logits"].tolist()
        in_scope_scores = outputs["in_scope_score"].tolist()
        vectors = outputs.get("vectors")
        structure_logits = outputs.get("structure_logits")
        return [
            UtteranceOutput(
                text_index,
                features,
                outputs["emissions"][batch_index, :token_count],
                intent_logits[batch_index],
                in_scope_scores[batch_index],
                None if vectors is None else vectors[batch_index],
                None if structure_logits is None else structure_logits[batch_index, :token_count],
            )
            for batch_index, (token_count, text_index, features) in enumerate(batch)
        ]
