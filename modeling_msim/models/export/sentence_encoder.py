"""Exports pretrained encoders to ONNX, with int8 matrix products and fused attention."""

import torch
from torch import Tensor, Value, nn
from transformers import PreTrainedModel

from ..layers.int8 import MAX_MATRIX_INT8, Int8Embedding, Int8Linear, quantize_weight
from ..layers.sentence_encoder import SentenceEncoder
from .tracing import GraphBuilder, add_constant, trace_graph

_BERT_ATTENTION_CLASSES = (
    "BertSelfAttention",
    "RobertaSelfAttention",
    "XLMRobertaSelfAttention",
    "ElectraSelfAttention",
)


def export_sentence_encoder(encoder: SentenceEncoder) -> bytes:
    """Return the serialized ONNX graph that encodes a batch of unpadded windows of subwords.

    Args:
        encoder: The sentence encoder. It is modified in place and is unusable afterwards.
    """

    def encode_windows(inputs: dict[str, Tensor]) -> dict[str, Tensor]:
        vectors, layer_states = encoder.encode_windows(inputs["subword_ids"])
        return {"vectors": vectors} | ({"states": layer_states} if encoder.layer_index else {})

    fuse_encoder(encoder.body, is_batched=True)
    return trace_graph(encoder, encode_windows, {"subword_ids": torch.tensor([[2, 3, 2], [3, 2, 3]])})


class _Int8Function(torch.autograd.Function):
    """Returns zeros of the output shape during tracing, and exports the nodes of `layer.add_nodes`."""

    @staticmethod
    def forward(context: object, layer: "_FusedInt8Linear", inputs: Tensor) -> Tensor:
        return inputs.new_zeros(*inputs.shape[:-1], layer.output_size)

    @staticmethod
    def symbolic(graph: GraphBuilder, layer: "_FusedInt8Linear", inputs: Value) -> Value:
        rank = len(inputs.type().varyingSizes())  # type: ignore[attr-defined]
        output_type = inputs.type().with_sizes([*[None] * (rank - 1), layer.output_size])
        return layer.add_nodes(graph, inputs).setType(output_type)


class _FusedInt8Linear(nn.Module):
    """One int8 matrix product for linear layers that have the same input."""

    def __init__(self, *layers: nn.Linear | Int8Linear, is_batched: bool) -> None:
        super().__init__()
        self.is_batched = is_batched
        self.output_size = len(layers[0].weight)
        weight = torch.cat([layer.weight for layer in layers])
        self.weight_int8, self.weight_scale = quantize_weight(weight, MAX_MATRIX_INT8)
        self.biases = [layer.bias.detach() for layer in layers if layer.bias is not None]

    def forward(self, inputs: Tensor) -> Tensor:
        return _Int8Function.apply(self, inputs)

    def add_nodes(self, graph: GraphBuilder, inputs: Value) -> Value:
        """Add the layer's nodes to `graph` and return the output value."""
        # Per-token scales prevent outlier tokens from reducing the precision of the other tokens.
        token_scales = graph.op("ReduceMax", graph.op("Abs", inputs), add_constant(graph, torch.tensor([-1])))
        scaled_inputs = graph.op("Div", inputs, token_scales)
        weight = add_constant(graph, self.weight_int8.T)
        weight_scale = add_constant(graph, self.weight_scale[:, 0])
        if self.is_batched:  # a fixed range of [-1, 1] makes each token independent of the rest of the batch
            scale = add_constant(graph, torch.tensor(1 / 127))
            zero_point = add_constant(graph, torch.tensor(128, dtype=torch.uint8))
            quantized = graph.op("QuantizeLinear", scaled_inputs, scale, zero_point)
            product = graph.op(
                "com.microsoft::MatMulIntegerToFloat", quantized, weight, scale, weight_scale, zero_point
            )
        else:
            product = graph.op("com.microsoft::DynamicQuantizeMatMul", scaled_inputs, weight, weight_scale)
        rescaled = graph.op("Mul", product, token_scales)
        return graph.op("Add", rescaled, add_constant(graph, torch.cat(self.biases))) if self.biases else rescaled


class _FusedSelfAttention(_FusedInt8Linear):
    """BERT-style multi-head self-attention for a batch without padding."""

    def __init__(self, layer: nn.Module, is_batched: bool) -> None:
        super().__init__(layer.query, layer.key, layer.value, is_batched=is_batched)  # type: ignore[arg-type]
        self.head_count = layer.num_attention_heads

    def forward(self, inputs: Tensor, *args: object, **kwargs: object) -> tuple[Tensor, None]:  # type: ignore[override]
        return super().forward(inputs), None

    def add_nodes(self, graph: GraphBuilder, inputs: Value) -> Value:
        projections = graph.op("Split", super().add_nodes(graph, inputs), axis_i=2, num_outputs_i=3, outputs=3)
        return graph.op("com.microsoft::MultiHeadAttention", *projections, num_heads_i=self.head_count)


def fuse_encoder(backbone: PreTrainedModel, is_batched: bool = False) -> None:
    """Replace the layers of `backbone` with fused int8 versions. The exported graph accepts no padding.

    Args:
        backbone: A Transformers encoder. It is modified in place and is usable only for export afterwards.
        is_batched: Whether the graph will run on batches. Otherwise it quantizes activations to their actual range,
            which is more precise but requires a batch size of 1.
    """
    if isinstance(input_embeddings := backbone.get_input_embeddings(), nn.Embedding):
        backbone.set_input_embeddings(Int8Embedding(input_embeddings))
    for parent in list(backbone.modules()):
        for name, layer in parent.named_children():
            if type(layer).__name__ in _BERT_ATTENTION_CLASSES:
                setattr(parent, name, _FusedSelfAttention(layer, is_batched))
            elif isinstance(layer, nn.Linear | Int8Linear) and type(parent).__name__ not in _BERT_ATTENTION_CLASSES:
                setattr(parent, name, _FusedInt8Linear(layer, is_batched=is_batched))
