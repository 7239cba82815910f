"""Caches ONNX exports in the checkpoint directory, each with a trailer that ties it to the weights and config."""

import hashlib
import json
import logging
import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

from .files import CONFIG_FILE, ONNX_FILE, SENTENCE_ONNX_FILE, WEIGHTS_FILE, ResolveFile, read_json
from .migrations.config import migrate_config
from .migrations.graph import has_format_1_trailer

_KEYS_OUTSIDE_GRAPH = ("answers", "calibration", "training", "transformers_version")
_TRAILER_HEADER = b"\x32\x40"  # ONNX's `doc_string` field with length 64; protobuf allows appending a field
_TRAILER_LENGTH = len(_TRAILER_HEADER) + 64

logger = logging.getLogger(__name__)


def get_export_file_names(config: Mapping[str, object]) -> list[str]:
    """Return the file names of a model's ONNX graphs: the network's, then the sentence encoder's if it has one.

    Args:
        config: The model's config, in any format version.
    """
    has_sentence_encoder = migrate_config(dict(config)).get("sentence_encoder_config")
    return [ONNX_FILE, SENTENCE_ONNX_FILE] if has_sentence_encoder else [ONNX_FILE]


def compute_cache_key(resolve_file: ResolveFile) -> str:
    """Return a digest of a saved model's weights and of the config keys that affect its graphs.

    Args:
        resolve_file: Maps the checkpoint's file names to paths.
    """
    config = read_json(resolve_file(CONFIG_FILE))
    digest = hashlib.sha256()
    if not config.get("checksums"):
        digest.update(resolve_file(WEIGHTS_FILE).read_bytes())
    graph_config = {name: value for name, value in config.items() if name not in _KEYS_OUTSIDE_GRAPH}
    digest.update(json.dumps(graph_config, sort_keys=True).encode())
    return digest.hexdigest()


def append_checksum(graph: bytes, cache_key: str) -> bytes:
    """Return `graph` followed by a trailer that holds the digest of `graph` and `cache_key`.

    Args:
        graph: A serialized ONNX model.
        cache_key: The result of `compute_cache_key` for the exported checkpoint.
    """
    return graph + _build_trailer(graph, cache_key)


def remove_checksum(graph: bytes) -> bytes:
    """Return `graph` without the trailer that `append_checksum` added.

    Args:
        graph: The content of an ONNX file that ends with such a trailer.
    """
    return graph[:-_TRAILER_LENGTH]


def is_export_up_to_date(graph: bytes, cache_key: str) -> bool:
    """Return whether an export is intact and was created from the current weights and config.

    Args:
        graph: The content of an ONNX file, including its trailer.
        cache_key: The result of `compute_cache_key` for the checkpoint.
    """
    expected_trailer = _build_trailer(memoryview(graph)[:-_TRAILER_LENGTH], cache_key)
    return graph.endswith(expected_trailer) or has_format_1_trailer(graph, cache_key)


def load_or_create_graphs(directory: Path, export: Callable[[], list[bytes]]) -> list[bytes]:
    """Return a checkpoint's ONNX graphs, regenerating and saving them if any is missing, corrupt or stale.

    Args:
        directory: The checkpoint directory. It may be read-only, in which case new graphs are not saved.
        export: Exports the checkpoint, in the order of `get_export_file_names`.
    """
    paths = [directory / name for name in get_export_file_names(read_json(directory / CONFIG_FILE))]
    cache_key = compute_cache_key(directory.joinpath)
    with suppress(OSError):
        graphs = [path.read_bytes() for path in paths]
        if all(is_export_up_to_date(graph, cache_key) for graph in graphs):
            return graphs
    logger.info("The ONNX export in %s is missing, corrupt or stale. Exporting the model.", directory)
    graphs = [append_checksum(graph, cache_key) for graph in export()]
    with suppress(OSError):
        for path, graph in zip(paths, graphs, strict=True):
            temporary_path = directory / f".{path.name}.{os.getpid()}"
            temporary_path.write_bytes(graph)
            temporary_path.replace(path)
    return graphs


def _build_trailer(graph: bytes | memoryview, cache_key: str) -> bytes:
    digest = hashlib.sha256(graph)
    digest.update(cache_key.encode())
    return _TRAILER_HEADER + digest.hexdigest().encode()
