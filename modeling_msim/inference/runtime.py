"""Runs a checkpoint's ONNX graphs, and regenerates them if they are missing, corrupt or stale."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from ..checkpoint.export_cache import load_or_create_graphs
from ..checkpoint.migrations.config import ConfigDict
from ..checkpoint.migrations.graph import migrate_graph_outputs
from .sentence_encoder import OnnxSentenceEncoder
from .session import create_session


class OnnxNetwork:
    """A `Network` on ONNX Runtime. It keeps its graphs in memory, so the checkpoint may change after loading.

    Args:
        graphs: The serialized ONNX graph of the network, then that of the sentence encoder, if any.
        config: The model's config.
    """

    def __init__(self, graphs: Sequence[bytes], config: ConfigDict) -> None:
        self._session = create_session(graphs[0])
        self._encoder = OnnxSentenceEncoder(graphs[1], config) if graphs[1:] else None
        self._input_names = [argument.name for argument in self._session.get_inputs()]
        self._output_names = [argument.name for argument in self._session.get_outputs()]

    def __call__(self, batch: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
        if self._encoder:
            batch = batch | self._encoder(batch)
        outputs = self._session.run(self._output_names, {name: batch[name] for name in self._input_names})
        return migrate_graph_outputs(dict(zip(self._output_names, outputs, strict=True)))


def load_or_export_graphs(directory: Path) -> list[bytes]:
    """Return the ONNX graphs of a checkpoint. If they are not up to date, export them and try to cache them.

    Args:
        directory: The checkpoint directory, which may be read-only.
    """
    return load_or_create_graphs(directory, partial(export_checkpoint, directory))


def export_checkpoint(directory: Path, with_encoder: bool = True) -> list[bytes]:
    """Return the serialized ONNX graph of a checkpoint's network, followed by that of its sentence encoder.

    Args:
        directory: The checkpoint directory.
        with_encoder: Whether to export the sentence encoder, if the model has one.

    Raises:
        ImportError: If torch or Transformers is not installed.
    """
    try:
        from ..models.export.graphs import export_graphs
        from ..models.registry import load_model
    except ImportError as error:
        raise ImportError(
            f"The ONNX export in {directory} is missing, corrupt or stale, and exporting requires {error.name}. "
            "Run `msim predict` on the checkpoint once with the full installation, then copy it here again."
        ) from None
    return export_graphs(load_model(directory), with_encoder)
