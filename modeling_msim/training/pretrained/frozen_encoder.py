"""The frozen sentence encoder during training: batched on the training device, with a cache of its outputs."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import batched

import numpy as np
import torch
from safetensors.torch import load_file
from tokenizers import Tokenizer
from torch.nn.utils.rnn import pad_sequence

from ...checkpoint.files import JsonObject, read_json
from ...hub.download import get_public_name
from ...hub.model_card import read_license
from ...inference.sentence_encoder import (
    OnnxSentenceEncoder,
    SubwordIds,
    UtteranceEncoding,
    collate_encodings,
    remove_padding,
)
from ...models.configuration_base import IntentSlotConfig
from ...models.layers.sentence_encoder import SentenceEncoder
from ...preprocessing.featurizer import Features
from ...preprocessing.normalizer import normalize_text
from ...preprocessing.subwords import SUBWORD_PADDING_ID, SubwordTokenizer
from ..messages import create_progress_bar
from .cache import load_derived_artifact
from .conversion import (
    GRAPH_FILE,
    INT8_WEIGHTS_FILE,
    METADATA_FILE,
    TOKENIZER_FILE,
    ConversionOptions,
    convert_sentence_encoder,
)

_BATCH_SIZE = 128
_MAX_CENTERING_TEXTS = 512


@dataclass(frozen=True)
class FrozenEncoder:
    """A converted sentence encoder that encodes each distinct utterance once.

    On a CPU it runs the int8 ONNX graph, which is faster than torch. On any other device it runs the torch module.

    Attributes:
        source: The encoder's public name.
        config_overrides: The fields of `IntentSlotConfig` that describe the encoder.
        subwords: The encoder's tokenizer.
        state_dict: The weights of the corresponding `SentenceEncoder`.
        graph: The serialized ONNX graph.
        device: The training device.
        license: The encoder's license identifier, if it declares one.
    """

    source: str
    config_overrides: JsonObject
    subwords: SubwordTokenizer
    state_dict: dict[str, torch.Tensor]
    graph: bytes
    device: torch.device
    license: str | None = None
    _cache: dict[SubwordIds, UtteranceEncoding] = field(default_factory=dict, repr=False)

    def copy_weights_to(self, module: SentenceEncoder) -> None:
        """Copy the weights into a model's sentence encoder.

        Args:
            module: A module that was built from a config with `config_overrides`.
        """
        module.load_state_dict(self.state_dict)

    def precompute_encodings(self, samples: Iterable[Features]) -> None:
        """Encode and cache utterances, so that `encode_batch` only has to look them up.

        Args:
            samples: Features with `sentence_ids`.
        """
        self._fill_cache(tuple(features["sentence_ids"]) for features in samples)

    def encode_batch(self, batch: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
        """Return the network inputs `sentence_vectors` and, if the model uses token states, `sentence_states`.

        Args:
            batch: The padded `sentence_ids` and `sentence_index`.
        """
        utterances = remove_padding(batch["sentence_ids"])
        self._fill_cache(utterances)
        center = self.config_overrides["sentence_pooling"].get("center")
        encodings = [self._cache[ids] for ids in utterances]
        return collate_encodings(encodings, batch["sentence_index"], np.array(center, np.float32) if center else None)

    def center_on_texts(self, texts: Sequence[str]) -> FrozenEncoder:
        """Return a copy that subtracts the mean vector of `texts` from every sentence vector.

        Args:
            texts: The training utterances. An evenly spaced sample of at most 512 is used.
        """
        tokenizer = Tokenizer.from_str(self.subwords.definition)
        sample = texts[:: -(-len(texts) // _MAX_CENTERING_TEXTS)]
        utterances = [tuple(tokenizer.encode(normalize_text(text)).ids) for text in sample]
        self._fill_cache(utterances)
        # Dividing by n + 1 keeps the centered vectors nonzero even if all texts are identical.
        center = np.sum([self._cache[ids].vector for ids in utterances], 0, np.float64) / (len(utterances) + 1)
        pooling = self.config_overrides["sentence_pooling"] | {"center": center.round(6).tolist()}
        return replace(self, config_overrides=self.config_overrides | {"sentence_pooling": pooling})

    def _fill_cache(self, utterances: Iterable[SubwordIds]) -> None:
        missing = sorted({ids for ids in utterances if ids not in self._cache}, key=lambda ids: (len(ids), ids))
        if not missing:
            return
        batches = list(batched(missing, _BATCH_SIZE, strict=False))
        is_parallel = self.device.type == "cpu" and torch.get_num_threads() > 1
        with (
            ThreadPoolExecutor(os.process_cpu_count() if is_parallel else 1) as pool,
            create_progress_bar(total=len(missing), desc="Encoding", unit=" utterances", delay=3, leave=False) as bar,
        ):
            for batch, encodings in zip(batches, pool.map(self._encode_utterances, batches), strict=True):
                self._cache.update(zip(batch, encodings, strict=True))
                bar.update(len(batch))

    @cached_property
    def _encode_utterances(self) -> Callable[[Sequence[SubwordIds]], list[UtteranceEncoding]]:
        if self.device.type == "cpu":
            return OnnxSentenceEncoder(self.graph, self.config_overrides).encode_utterances
        with torch.random.fork_rng(devices=[]):  # random initialization must not affect the training seed
            module = SentenceEncoder(IntentSlotConfig(**self.config_overrides))
        self.copy_weights_to(module)
        return partial(encode_with_torch, module.eval().to(self.device), self.device)

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name != "_encode_utterances"}


@torch.inference_mode()
def encode_with_torch(
    module: SentenceEncoder, device: torch.device, utterances: Sequence[SubwordIds]
) -> list[UtteranceEncoding]:
    """Encode utterances as one padded batch.

    Args:
        module: The sentence encoder, in evaluation mode.
        device: The device of `module`.
        utterances: The subword ids of each utterance.
    """
    ids = pad_sequence(list(map(torch.tensor, utterances)), batch_first=True, padding_value=SUBWORD_PADDING_ID)
    vectors, states = module.encode_utterances(ids.to(device))
    state_arrays = states.cpu().numpy() if module.layer_index else None
    return [
        UtteranceEncoding(vector, None if state_arrays is None else state_arrays[index, : len(utterances[index])])
        for index, vector in enumerate(vectors.cpu().numpy())
    ]


def load_sentence_encoder(source: str, options: ConversionOptions, device: str | torch.device = "cpu") -> FrozenEncoder:
    """Load a frozen sentence encoder, converting it on first use.

    Args:
        source: The encoder's directory or Hub id.
        options: The conversion options.
        device: The training device.
    """
    directory = load_derived_artifact(
        "sentence encoder", source, [options], partial(convert_sentence_encoder, source, options)
    )
    metadata = read_json(directory / METADATA_FILE)
    overrides = metadata["config_overrides"]
    definition = (directory / TOKENIZER_FILE).read_text(encoding="utf-8")
    return FrozenEncoder(
        source=get_public_name(source),
        config_overrides=overrides,
        subwords=SubwordTokenizer(definition, overrides["sentence_window"], cased=metadata["is_cased"]),
        state_dict=load_file(directory / INT8_WEIGHTS_FILE),
        graph=(directory / GRAPH_FILE).read_bytes(),
        device=torch.device(device),
        license=read_license(directory),
    )
