"""The file names of a checkpoint, and the checks of its completeness and integrity."""

import hashlib
import json
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from .migrations.config import migrate_config

CONFIG_FILE = "config.json"
WEIGHTS_FILE = "model.safetensors"
PROCESSOR_FILE = "processor_config.json"
CARD_FILE = "README.md"
PIECES_FILE = "pieces.json"
WORDS_FILE = "words.json"
FEATURES_FILE = "features.json"
GAZETTEER_FILE = "lexicon.json"
TOKENIZER_FILES = {"subwords": "encoder_tokenizer.json", "sentence_subwords": "sentence_tokenizer.json"}
TOKENIZER_CONFIG_FILE = "tokenizer_config.json"
ONNX_FILE = "model.onnx"
SENTENCE_ONNX_FILE = "sentence_encoder.onnx"
REQUIRED_FILES = (CONFIG_FILE, WEIGHTS_FILE, PROCESSOR_FILE, PIECES_FILE, WORDS_FILE, FEATURES_FILE, GAZETTEER_FILE)
DATA_FILES = (*REQUIRED_FILES, *TOKENIZER_FILES.values(), TOKENIZER_CONFIG_FILE, ONNX_FILE, SENTENCE_ONNX_FILE)

_SIBLING_IMPORT = re.compile(r"^\s*from \.(\w+) import", re.MULTILINE)

ResolveFile = Callable[[str], Path]  # maps a file name to its path, which may not exist
JsonObject = dict[str, Any]  # the parsed content of one of a checkpoint's JSON files


def compute_checksum(path: Path) -> str:
    """Return the hexadecimal SHA-256 digest of a file.

    Args:
        path: The file to hash.
    """
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def read_json(path: Path) -> Any:
    """Return the parsed content of a checkpoint's JSON file.

    Args:
        path: The file to parse.

    Raises:
        ValueError: The file is not valid JSON.
    """
    try:
        return json.loads(path.read_bytes())
    except ValueError as error:
        raise ValueError(f"{path} is corrupt: expected valid JSON, but parsing failed: {error}") from None


def read_config(directory: Path) -> JsonObject:
    """Return the config of a complete checkpoint, migrated to the current format.

    Args:
        directory: The checkpoint directory.

    Raises:
        FileNotFoundError: `directory` lacks one of `REQUIRED_FILES`.
    """
    if missing := [name for name in REQUIRED_FILES if not (directory / name).is_file()]:
        raise FileNotFoundError(f"{directory} is not a modeling-msim model: it lacks {', '.join(missing)}.")
    return migrate_config(read_json(directory / CONFIG_FILE))


def list_imported_modules(resolve_file: ResolveFile) -> list[Path]:
    """Return the remote code files that a checkpoint's `auto_map` entries name or transitively import.

    Args:
        resolve_file: Maps the checkpoint's file names to paths.
    """
    configs = [read_json(path) for path in map(resolve_file, (CONFIG_FILE, PROCESSOR_FILE)) if path.exists()]
    pending = [name.partition(".")[0] for config in configs for name in config.get("auto_map", {}).values()]
    paths: dict[str, Path] = {}
    for module in pending:
        if module not in paths and (path := resolve_file(f"{Path(module).name}.py")).exists():
            paths[module] = path
            pending += _SIBLING_IMPORT.findall(path.read_text(encoding="utf-8"))
    return list(paths.values())


def verify_checksums(resolve_file: ResolveFile, checksums: Mapping[str, str]) -> None:
    """Check files against the checksums that were recorded when they were saved.

    Args:
        resolve_file: Maps the checkpoint's file names to paths.
        checksums: The expected SHA-256 digest of each file name.

    Raises:
        ValueError: A file has a different digest.
    """
    for name, expected in checksums.items():
        path = resolve_file(Path(name).name)
        if (actual := compute_checksum(path)) != expected:
            raise ValueError(
                f"Checksum mismatch for {path}: expected SHA-256 {expected}, got {actual}. "
                "The file is corrupt or from another checkpoint."
            )


def verify_vocabulary_fingerprint(config: Mapping[str, object], processor_config: Mapping[str, object]) -> None:
    """Check that a processor has the vocabularies that a model was trained with.

    Args:
        config: The model's config.
        processor_config: The processor's config.

    Raises:
        ValueError: The two have different values of `vocabulary_fingerprint`.
    """
    expected = config.get("vocabulary_fingerprint")
    actual = processor_config.get("vocabulary_fingerprint")
    if expected and expected != actual:
        raise ValueError(
            f"The processor does not match the model: {CONFIG_FILE} expects vocabulary_fingerprint={expected!r}, but "
            f"{PIECES_FILE}, {WORDS_FILE} and {FEATURES_FILE} have {actual!r}."
        )


def verify_model(resolve_file: ResolveFile) -> None:
    """Check a checkpoint's weights against their checksums, and its processor, if present, against its config.

    Args:
        resolve_file: Maps the checkpoint's file names to paths.

    Raises:
        ValueError: The weights are corrupt, or the processor is from another checkpoint.
    """
    if resolve_file(CONFIG_FILE).is_file():
        config = migrate_config(read_json(resolve_file(CONFIG_FILE)))
        verify_checksums(resolve_file, config.get("checksums", {}))
        if resolve_file(PROCESSOR_FILE).is_file():
            verify_vocabulary_fingerprint(config, read_json(resolve_file(PROCESSOR_FILE)))
