"""Traces a torch function to an ONNX graph."""

import io
import warnings
from collections.abc import Callable
from typing import Any, Protocol

import torch
from torch import Tensor, nn

TensorFunction = Callable[[dict[str, Tensor]], dict[str, Tensor]]

_LENGTH_AXES = {"bigram_ids": "boundaries", "word_ids": "words", "subword_ids": "subwords", "ngram_ids": "ngrams"}
_FIXED_SIZE_TENSORS = ("sentence_vectors", "intent_logits", "in_scope_score", "vectors", "summed")

# The (message, module) patterns of warnings that a user cannot act on. A TracerWarning from this package is shown.
_IGNORED_WARNINGS = [
    # The TorchScript exporter is deprecated. Its successor is 20 times slower, so setup.py caps the torch version.
    ("You are using the legacy TorchScript-based ONNX export", ""),
    ("The feature will be removed", r"torch\.onnx"),
    ("`torch.jit.script` is ", ""),
    # These conditions check feature sizes and mask shapes. The tests run each graph with other input sizes.
    ("Converting a tensor to a Python boolean", r"torch\.nn\.modules\.rnn|transformers\."),
    ("Exporting a model to ONNX with a batch_size other than 1", ""),
    # ONNX Runtime folds these constants when it loads the graph.
    ("Constant folding - Only steps=1", ""),
]


class GraphBuilder(Protocol):
    """The graph context that the exporter passes to `symbolic` methods."""

    def op(self, operator_name: str, *inputs: torch.Value, **attributes: object) -> Any:
        """Add a node, and return its output value or values.

        Args:
            operator_name: The name of the ONNX operator.
            *inputs: The node's inputs.
            **attributes: The node's attributes, each name with its type suffix, such as `axis_i`.
        """


def add_constant(graph: GraphBuilder, value: Tensor) -> torch.Value:
    """Add a Constant node and return its output.

    Args:
        graph: The graph under construction.
        value: The constant's value.
    """
    return graph.op("Constant", value_t=value.detach().contiguous())


class _PositionalWrapper(nn.Module):
    """Adapts a function of named tensors to the positional signature that the exporter requires."""

    def __init__(self, module: nn.Module, function: TensorFunction, input_names: list[str]) -> None:
        super().__init__()
        self.module = module
        self.function = function
        self.input_names = input_names

    def forward(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        return tuple(self.function(dict(zip(self.input_names, inputs, strict=True))).values())


def trace_graph(module: nn.Module, function: TensorFunction, example_inputs: dict[str, Tensor]) -> bytes:
    """Return the serialized ONNX graph of `function`, with dynamic batch and length axes and no unused inputs.

    Args:
        module: Contains all parameters and buffers that `function` uses. It is moved to the CPU.
        function: Maps named input tensors to named output tensors.
        example_inputs: The inputs to trace with.
    """
    module.cpu().eval()
    with torch.no_grad():
        output_names = list(function(example_inputs))
    dynamic_axes = {
        name: {0: "batch"} if name in _FIXED_SIZE_TENSORS else {0: "batch", 1: _LENGTH_AXES.get(name, "tokens")}
        for name in [*example_inputs, *output_names]
    }
    buffer = io.BytesIO()
    with warnings.catch_warnings():
        for message, module_name in _IGNORED_WARNINGS:
            warnings.filterwarnings("ignore", message, module=module_name)
        torch.onnx.export(
            _PositionalWrapper(module, function, list(example_inputs)).eval(),
            tuple(example_inputs.values()),
            buffer,  # type: ignore[arg-type]
            input_names=list(example_inputs),
            output_names=output_names,
            dynamic_axes=dynamic_axes,
            dynamo=False,
            autograd_inlining=False,
        )
    return buffer.getvalue()
