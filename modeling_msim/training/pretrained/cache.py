"""Caches the artifacts that training derives from pretrained models and library tables."""

import hashlib
import json
import logging
import shutil
from collections.abc import Callable, Sequence
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

from huggingface_hub import cached_assets_path

from ...checkpoint.files import CARD_FILE
from ...system_entities.resolver import compute_lunar_festivals
from .download import download_encoder

logger = logging.getLogger(__name__)


def load_derived_artifact(
    kind: str, source: str, parameters: Sequence[object], prepare: Callable[[Path, Path], None]
) -> Path:
    """Return the cache directory of an artifact derived from a pretrained encoder, creating it on a cache miss.

    Args:
        kind: The artifact's name, used in the cache key and in the log.
        source: The encoder's directory or Hub id.
        parameters: Every other value that the artifact depends on.
        prepare: Called with the encoder's directory and an empty output directory. The encoder's model card is
            then copied there.
    """
    paths = sorted(Path(source).rglob("*")) if Path(source).is_dir() else []
    cache_key = [kind, source, parameters, *((path.resolve(), path.stat().st_mtime_ns) for path in paths)]
    if (directory := _get_entry_directory(cache_key)).exists():
        return directory
    encoder_directory, skipped_files = download_encoder(source)
    if skipped_files:
        logger.warning(
            "The Hub is unreachable and the cached copy of %s may be incomplete. Defaults are assumed for: %s.",
            source,
            ", ".join(skipped_files),
        )
        cache_key.append(skipped_files)  # a later run that reaches the Hub creates the complete artifact

    def write_artifact(output_directory: Path) -> None:
        logger.info("Preparing the %s from %s. The result is cached.", kind, source)
        prepare(encoder_directory, output_directory)
        if (encoder_directory / CARD_FILE).exists():
            shutil.copyfile(encoder_directory / CARD_FILE, output_directory / CARD_FILE)

    return _load_or_create_entry(cache_key, write_artifact)


def load_lunar_festivals() -> dict[str, str]:
    """Return the cached result of `compute_lunar_festivals`, which takes seconds."""

    def write_dates(directory: Path) -> None:
        (directory / "dates.json").write_text(json.dumps(compute_lunar_festivals()))

    return json.loads((_load_or_create_entry(["festivals"], write_dates) / "dates.json").read_bytes())


def _get_entry_directory(cache_key: Sequence[object]) -> Path:
    name = hashlib.sha256(repr([version("modeling-msim"), cache_key]).encode()).hexdigest()[:32]
    return cached_assets_path("modeling-msim") / name


def _load_or_create_entry(cache_key: Sequence[object], write_entry: Callable[[Path], None]) -> Path:
    directory = _get_entry_directory(cache_key)
    if not directory.exists():
        with TemporaryDirectory(dir=directory.parent) as temporary_directory:
            staging_directory = Path(temporary_directory, "entry")
            staging_directory.mkdir()
            write_entry(staging_directory)
            with suppress(OSError):  # a concurrent process created the entry first
                staging_directory.rename(directory)
    return directory
