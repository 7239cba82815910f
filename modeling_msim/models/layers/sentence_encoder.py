"""The frozen pretrained sentence encoder."""

from typing import Literal, TypedDict, cast

import torch
from torch import Tensor, nn
from torch.nn import functional

from ...preprocessing.subwords import SUBWORD_PADDING_ID
from ..configuration_base import IntentSlotConfig
from .blocks import gather_positions
from .encoder import build_backbone, get_hidden_size
from .int8 import to_int8

PoolingMode = Literal["mean", "cls", "max", "lasttoken"]
DENSE_ACTIVATIONS = {"Identity": nn.Identity, "Tanh": nn.Tanh, "ReLU": nn.ReLU, "GELU": nn.GELU, "Sigmoid": nn.Sigmoid}


class DenseConfig(TypedDict):
    """A linear layer applied to the pooled vector. `activation` is a key of `DENSE_ACTIVATIONS`."""

    in_features: int
    out_features: int
    bias: bool
    activation: str


class PoolingConfig(TypedDict, total=False):
    """The type of `IntentSlotConfig.sentence_pooling`.

    Attributes:
        mode: How the hidden states of a window are pooled; "mean" by default.
        prompt_length: The number of leading subwords that pooling excludes.
        dense: The layers applied to the pooled vector.
        center: A vector that is subtracted from the unit sentence vector, which is then normalized again.
    """

    mode: PoolingMode
    prompt_length: int
    dense: list[DenseConfig]
    center: list[float]


def get_sentence_vector_size(config: IntentSlotConfig) -> int:
    """Return the output size of the sentence encoder, or `config.hash_size` if the model has none.

    Args:
        config: The model's config.
    """
    if dense_configs := config.sentence_pooling.get("dense"):
        return dense_configs[-1]["out_features"]
    return get_hidden_size(config.sentence_encoder_config) or config.hash_size


class SentencePooler(nn.Module):
    """Pools hidden states and applies Dense layers, as the modules of a sentence-transformers model do."""

    def __init__(self, config: PoolingConfig) -> None:
        super().__init__()
        self.mode = config.get("mode", "mean")
        self.prompt_length = config.get("prompt_length", 0)
        self.dense = nn.Sequential()
        for layer in config.get("dense", []):
            linear = nn.Linear(layer["in_features"], layer["out_features"], bias=layer["bias"])
            self.dense.append(nn.Sequential(linear, DENSE_ACTIVATIONS[layer["activation"]]()))
        self.requires_grad_(False)

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        """Return one vector per window, with shape [windows, size].

        Args:
            states: The last hidden states, with shape [windows, subwords, hidden_size].
            mask: 1 at subwords and 0 at right padding, with shape [windows, subwords].
        """
        positions = mask.cumsum(1)
        is_last = positions == positions[:, -1:]
        is_pooled = (positions > self.prompt_length) | is_last  # a window shorter than the prompt keeps one subword
        if self.mode == "cls":
            is_pooled = is_pooled & (is_pooled.long().cumsum(1) == 1)
        elif self.mode == "lasttoken":
            is_pooled = is_last
        weights = (is_pooled * mask).to(states.dtype)[..., None]
        if self.mode == "max":
            return self.dense((states - (1 - weights) * 1e4).amax(1))
        return self.dense((states * weights).sum(1) / weights.sum(1).clamp(min=1))


class SentenceEncoder(nn.Module):
    """Computes an L2-normalized vector per utterance and an intermediate hidden state per token.

    The vector of an utterance that spans several windows is the mean of theirs, weighted by length.
    """

    def __init__(self, config: IntentSlotConfig) -> None:
        super().__init__()
        self.window_size = config.sentence_window
        self.layer_index = config.sentence_layer
        self.center = config.sentence_pooling.get("center")
        self.body = to_int8(build_backbone(config.sentence_encoder_config))
        self.pooler = SentencePooler(cast(PoolingConfig, config.sentence_pooling))

    def train(self, mode: bool = True) -> "SentenceEncoder":
        return super().train(False)

    def encode_windows(self, ids: Tensor, mask: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """Return each window's pooled vector, and the hidden states of layer `layer_index` (the last if that is 0).

        Args:
            ids: Subword ids, with shape [windows, subwords].
            mask: The attention mask, or None if there is no padding.
        """
        output = self.body(input_ids=ids, attention_mask=mask, output_hidden_states=bool(self.layer_index))
        vectors = self.pooler(output.last_hidden_state, torch.ones_like(ids) if mask is None else mask)
        return vectors, output.hidden_states[self.layer_index] if self.layer_index else output.last_hidden_state

    def encode_utterances(self, ids: Tensor) -> tuple[Tensor, Tensor]:
        """Return the uncentered unit vector of each utterance, and the hidden state of each subword.

        Args:
            ids: Subword ids padded with `SUBWORD_PADDING_ID`, with shape [batch, subwords].
        """
        window_size = min(ids.shape[1], self.window_size)
        windows = functional.pad(ids, (0, -ids.shape[1] % window_size), value=SUBWORD_PADDING_ID).view(-1, window_size)
        mask = (windows != SUBWORD_PADDING_ID).long()
        vectors, states = self.encode_windows(windows.clamp(min=0), mask)
        weighted_sums = (vectors * mask.sum(1, keepdim=True)).view(len(ids), -1, vectors.shape[1]).sum(1)
        return functional.normalize(weighted_sums), states.reshape(len(ids), -1, states.shape[2])

    def forward(self, batch: dict[str, Tensor]) -> dict[str, Tensor]:
        vectors, states = self.encode_utterances(batch["sentence_ids"])
        if self.center:
            vectors = functional.normalize(vectors - vectors.new_tensor(self.center))
        return {"sentence_vectors": vectors, "sentence_states": gather_positions(states, batch["sentence_index"])}
