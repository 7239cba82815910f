"""Operator fusion: replacement modules that export a layer as one ONNX operator instead of dozens.

For a short utterance, operator dispatch takes as long as the arithmetic.
"""

import torch
from torch import Tensor, Value, nn

from ..layers.blocks import Bidirectional, Gather, SelfAttention
from .tracing import GraphBuilder, add_constant

_ONNX_GATE_ORDER = [0, 3, 1, 2]  # from torch's order: input, forget, cell, output


class _FusedFunction(torch.autograd.Function):
    """Runs `layer.original` during tracing, and exports the nodes of `layer.add_nodes`."""

    @staticmethod
    def forward(context: object, layer: "_FusedLayer", inputs: Tensor, mask: Tensor) -> Tensor:
        return layer.original(inputs, mask)

    @staticmethod
    def symbolic(graph: GraphBuilder, layer: "_FusedLayer", inputs: Value, mask: Value) -> Value:
        return layer.add_nodes(graph, inputs, mask).setType(inputs.type().with_sizes([None, None, None]))  # type: ignore[list-item]


class _FusedLayer(nn.Module):
    def __init__(self, original: nn.Module) -> None:
        super().__init__()
        self.original = original

    def forward(self, inputs: Tensor, mask: Tensor) -> Tensor:
        return _FusedFunction.apply(self, inputs, mask)

    def add_nodes(self, graph: GraphBuilder, inputs: Value, mask: Value) -> Value:
        """Add the layer's nodes to `graph` and return the output value."""
        raise NotImplementedError


class _FusedLstm(_FusedLayer):
    original: Bidirectional

    def add_nodes(self, graph: GraphBuilder, inputs: Value, mask: Value) -> Value:
        biases = torch.cat([self._stack_directions("bias_ih_l0"), self._stack_directions("bias_hh_l0")], 1)
        states = graph.op(
            "LSTM",
            graph.op("Transpose", inputs, perm_i=[1, 0, 2]),
            add_constant(graph, self._stack_directions("weight_ih_l0")),
            add_constant(graph, self._stack_directions("weight_hh_l0")),
            add_constant(graph, biases),
            _add_lengths(graph, mask),
            direction_s="bidirectional",
            hidden_size_i=self.original.ahead.hidden_size,
        )
        states = graph.op("Transpose", states, perm_i=[2, 0, 1, 3])
        return graph.op("Reshape", states, add_constant(graph, torch.tensor([0, 0, -1])))

    def _stack_directions(self, parameter_name: str) -> Tensor:
        """Return the parameter `parameter_name` of both directions, with the gates in ONNX order."""
        stacked = torch.stack([getattr(rnn, parameter_name) for rnn in (self.original.ahead, self.original.back)])
        return stacked.unflatten(1, (4, -1))[:, _ONNX_GATE_ORDER].flatten(1, 2)


class _FusedAttention(_FusedLayer):
    original: SelfAttention

    def add_nodes(self, graph: GraphBuilder, inputs: Value, mask: Value) -> Value:
        return graph.op(
            "com.microsoft::Attention",
            inputs,
            add_constant(graph, self.original.projection.weight.T),
            add_constant(graph, self.original.projection.bias),
            _add_lengths(graph, mask),
            num_heads_i=1,
            qkv_hidden_sizes_i=self.original.sizes,
        )


class _FusedGather(_FusedLayer):
    def add_nodes(self, graph: GraphBuilder, inputs: Value, positions: Value) -> Value:
        indices = graph.op("Unsqueeze", positions, add_constant(graph, torch.tensor([2])))
        return graph.op("GatherND", inputs, indices, batch_dims_i=1)


def _add_lengths(graph: GraphBuilder, mask: Value) -> Value:
    """Add nodes that compute the int32 sequence lengths from `mask`."""
    integer_mask = graph.op("Cast", mask, to_i=torch.onnx.TensorProtoDataType.INT32)
    return graph.op("ReduceSum", integer_mask, add_constant(graph, torch.tensor([1])), keepdims_i=0)


def fuse_layers(model: nn.Module) -> None:
    """Replace the self-attention, gather and BiLSTM layers of `model` with their fused versions.

    Args:
        model: The model. It is modified in place and is usable only for export afterwards.
    """
    for parent in list(model.modules()):
        for name, layer in parent.named_children():
            if isinstance(layer, SelfAttention):
                setattr(parent, name, _FusedAttention(layer))
            elif isinstance(layer, Gather):
                setattr(parent, name, _FusedGather(layer))
            elif isinstance(layer, Bidirectional) and type(layer.ahead) is nn.LSTM:
                setattr(parent, name, _FusedLstm(layer))
