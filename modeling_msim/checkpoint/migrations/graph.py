"""Adapts the ONNX exports of formats 1 and 2."""

from collections.abc import Callable, Collection

import numpy as np

RunGraph = Callable[[np.ndarray], list[np.ndarray]]


def migrate_graph_outputs(outputs: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Return `outputs` with `in_scope_score`, which graphs of formats 1 and 2 store as their largest intent logit.

    Args:
        outputs: The outputs of a graph of any format, by name.
    """
    if "in_scope_score" in outputs:
        return outputs
    return outputs | {"in_scope_score": outputs["intent_logits"].max(1)}


def has_format_1_trailer(graph: bytes, cache_key: str) -> bool:
    """Return whether an export ends with its plain cache key, as in format 1, which stored no checksum of the graph.

    Args:
        graph: The content of an ONNX file.
        cache_key: The cache key of the checkpoint that contains the file.
    """
    return graph.endswith(cache_key.encode())


def run_encoder_graph(run_graph: RunGraph, output_names: Collection[str], ids: np.ndarray) -> list[np.ndarray]:
    """Return the outputs of a sentence encoder graph of any format, starting with the mean state of each window.

    A format 2 graph outputs sums, and runs on each window separately, because its quantization mixes a batch's windows.

    Args:
        run_graph: Runs the graph on a batch of windows.
        output_names: The names of the graph's outputs.
        ids: Subword ids, with shape [windows, subwords].
    """
    if "summed" not in output_names:
        return run_graph(ids)
    sums, *states = map(np.concatenate, zip(*(run_graph(window[None]) for window in ids), strict=True))
    return [sums / ids.shape[1], *states]
