"""Frozen layers with int8 weights and a scale per row."""

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import PreTrainedModel

# A CPU without VNNI accumulates pairs of int8 products in 16 bits, which 7-bit weights cannot overflow.
MAX_MATRIX_INT8 = 63
MAX_EMBEDDING_INT8 = 127


def quantize_weight(weight: Tensor, max_int8: int) -> tuple[Tensor, Tensor]:
    """Return the symmetrically quantized int8 weight and the scale of each row, with shape [rows, 1].

    Args:
        weight: A float matrix.
        max_int8: The integer that represents the largest magnitude in each row.
    """
    scale = weight.detach().abs().amax(1, keepdim=True).clamp(min=1e-9) / max_int8
    return (weight.detach() / scale).round().to(torch.int8), scale


class _Int8Layer(nn.Module):
    steps: Tensor  # the int8 weight; the name is stored in checkpoints
    scale: Tensor

    def __init__(self, weight: Tensor, max_int8: int) -> None:
        super().__init__()
        weight_int8, weight_scale = quantize_weight(weight, max_int8)
        self.register_buffer("steps", weight_int8)
        self.register_buffer("scale", weight_scale)


class Int8Embedding(_Int8Layer):
    """A quantized replacement for `nn.Embedding`."""

    def __init__(self, layer: nn.Embedding) -> None:
        # A subclass may transform the rows that it looks up, as Gemma's does with a scale.
        is_subclass = type(layer) is not nn.Embedding
        table = layer(torch.arange(len(layer.weight), device=layer.weight.device)) if is_subclass else layer.weight
        super().__init__(table, MAX_EMBEDDING_INT8)

    def forward(self, ids: Tensor) -> Tensor:
        return functional.embedding(ids, self.steps).to(self.scale.dtype) * functional.embedding(ids, self.scale)


class Int8Linear(_Int8Layer):
    """A quantized replacement for `nn.Linear`. It computes in floating point, and dequantizes on first use."""

    bias: Tensor | None

    def __init__(self, layer: nn.Linear) -> None:
        super().__init__(layer.weight, MAX_MATRIX_INT8)
        self.register_buffer("bias", None if layer.bias is None else layer.bias.detach())
        self._weight_cache: tuple[Tensor | None, Tensor] = None, torch.empty(0)  # scale buffer, dequantized weight

    @property
    def weight(self) -> Tensor:
        if self._weight_cache[0] is not self.scale:  # loading, casting and moving all replace the buffer
            with torch.inference_mode(False):
                self._weight_cache = self.scale, self.steps * self.scale
        return self._weight_cache[1]

    def forward(self, input: Tensor) -> Tensor:
        return functional.linear(input, self.weight, self.bias)


def to_int8(backbone: PreTrainedModel) -> PreTrainedModel:
    """Freeze `backbone`, quantize its linear layers and input embeddings in place, and return it.

    Args:
        backbone: A Transformers encoder.
    """
    input_embeddings = backbone.get_input_embeddings()
    for parent in list(backbone.modules()):
        for name, layer in parent.named_children():
            if isinstance(layer, nn.Linear):
                setattr(parent, name, Int8Linear(layer))
            elif isinstance(layer, nn.Embedding) and layer is input_embeddings:
                setattr(parent, name, Int8Embedding(layer))
    return backbone.requires_grad_(False)
