"""Runs the frozen sentence encoder on ONNX Runtime."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import batched
from typing import NamedTuple

import numpy as np

from ..checkpoint.migrations.config import ConfigDict
from ..checkpoint.migrations.graph import run_encoder_graph
from ..preprocessing.subwords import SUBWORD_PADDING_ID
from .session import create_session

SubwordIds = tuple[int, ...]

_MAX_BATCH_SUBWORDS = 256  # the activations of a larger batch exceed the CPU cache


class UtteranceEncoding(NamedTuple):
    """An utterance's uncentered unit vector, and the hidden states of its subwords if the model uses them."""

    vector: np.ndarray
    states: np.ndarray | None


def remove_padding(padded_ids: np.ndarray) -> list[SubwordIds]:
    """Return the subword ids of each utterance.

    Args:
        padded_ids: Ids padded with `SUBWORD_PADDING_ID`, with shape [batch, subwords].
    """
    return [tuple(id_ for id_ in ids if id_ != SUBWORD_PADDING_ID) for ids in padded_ids.tolist()]


def collate_encodings(
    encodings: Sequence[UtteranceEncoding], subword_indices: np.ndarray, center: np.ndarray | None
) -> dict[str, np.ndarray]:
    """Return the network inputs `sentence_vectors` and, if the encodings have states, `sentence_states`.

    Args:
        encodings: One encoding per utterance.
        subword_indices: The index of each token's subword, with shape [batch, tokens].
        center: The vector to subtract from each sentence vector, if any.
    """
    vectors = np.array([encoding.vector for encoding in encodings])
    if center is not None:
        vectors -= center
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    token_states = [
        states[indices] for (_, states), indices in zip(encodings, subword_indices, strict=True) if states is not None
    ]
    return {"sentence_vectors": vectors} | ({"sentence_states": np.array(token_states)} if token_states else {})


class OnnxSentenceEncoder:
    """`SentenceEncoder` in int8. Only windows of equal length share a batch, so no output depends on its batch.

    Args:
        graph: The serialized ONNX graph.
        config: The model's config, of which `sentence_window` and `sentence_pooling` are used.
    """

    def __init__(self, graph: bytes, config: ConfigDict) -> None:
        self._session = create_session(graph)
        self._output_names = [output.name for output in self._session.get_outputs()]
        self._window_size = config["sentence_window"]
        center = config.get("sentence_pooling", {}).get("center")
        self.center = np.array(center, dtype=np.float32) if center else None

    def encode_utterances(self, utterances: Sequence[SubwordIds]) -> list[UtteranceEncoding]:
        """Return the encoding of each utterance.

        Args:
            utterances: The subword ids of each utterance, without padding.
        """
        utterance_windows = [list(batched(ids, self._window_size, strict=False)) for ids in utterances]
        windows_by_length = defaultdict(list)
        for window in dict.fromkeys(window for windows in utterance_windows for window in windows):
            windows_by_length[len(window)].append(window)
        outputs: dict[SubwordIds, tuple[np.ndarray, ...]] = {}
        for length, equal_length_windows in windows_by_length.items():
            for batch in batched(equal_length_windows, max(1, _MAX_BATCH_SUBWORDS // length), strict=False):
                arrays = run_encoder_graph(self._run_graph, self._output_names, np.array(batch))
                outputs.update(zip(batch, zip(*arrays, strict=True), strict=True))
        encodings = []
        for windows in utterance_windows:
            vectors, *states = zip(*(outputs[window] for window in windows), strict=True)
            total = np.array([len(window) for window in windows], dtype=np.float32) @ np.array(vectors)
            encodings.append(
                UtteranceEncoding(total / np.sqrt(total @ total), np.concatenate(states[0]) if states else None)
            )
        return encodings

    def __call__(self, batch: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
        """Return the network inputs `sentence_vectors` and, if the graph outputs states, `sentence_states`.

        Args:
            batch: The padded `sentence_ids` and `sentence_index`.
        """
        encodings = self.encode_utterances(remove_padding(batch["sentence_ids"]))
        return collate_encodings(encodings, batch["sentence_index"], self.center)

    def _run_graph(self, ids: np.ndarray) -> list[np.ndarray]:
        return self._session.run(None, {"subword_ids": ids})
