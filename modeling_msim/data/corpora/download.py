"""Retrieval of corpus files from `MSIM_DATA_DIR`, the cache or their pinned URLs, with checksum verification."""

import hashlib
import json
import os
from pathlib import Path
from typing import TypedDict


class CorpusSource(TypedDict):
    """An entry of `sources.json`. `address` is the base URL, and `sha256` maps relative paths to digests."""

    description: str
    citation: str
    licence: str
    homepage: str
    address: str
    sha256: dict[str, str]


CORPORA: dict[str, CorpusSource] = json.loads(Path(__file__).with_name("sources.json").read_text(encoding="utf-8"))


def fetch_corpus(name: str) -> Path:
    """Return a directory with the verified files of a corpus, downloading them if necessary.

    Args:
        name: A key of `CORPORA`.

    Raises:
        OSError: If a download fails, or the copy in `MSIM_DATA_DIR` is incomplete or corrupt.
    """
    base_url = CORPORA[name]["address"]
    digests = CORPORA[name]["sha256"]
    if (root := os.environ.get("MSIM_DATA_DIR")) and (local_directory := Path(root).expanduser() / name).is_dir():
        if invalid_files := _find_invalid_files(local_directory, digests):
            cause = f"The copy of {name} in MSIM_DATA_DIR has missing files or SHA-256 mismatches."
            raise OSError(_format_instructions(cause, base_url, invalid_files, local_directory))
        return local_directory
    default_hf_home = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache") / "huggingface"
    cache_directory = Path(os.environ.get("HF_HOME") or default_hf_home).expanduser() / "msim" / name
    missing_files = _find_invalid_files(cache_directory, digests)
    for index, file in enumerate(missing_files):
        import pooch

        try:
            pooch.retrieve(base_url + file, known_hash=f"sha256:{digests[file]}", fname=file, path=cache_directory)
        except (OSError, ValueError) as error:
            cause = f"Could not download {name}: {error}."
            message = _format_instructions(cause, base_url, missing_files[index:], cache_directory)
            raise OSError(f"{message}\nOr set MSIM_DATA_DIR to a directory with all the files in {name}/.") from None
    return cache_directory


def _find_invalid_files(directory: Path, digests: dict[str, str]) -> list[str]:
    """Return the keys of `digests` whose file in `directory` is missing or has another SHA-256 digest."""
    return [
        file
        for file, digest in digests.items()
        if not (directory / file).is_file() or hashlib.sha256((directory / file).read_bytes()).hexdigest() != digest
    ]


def _format_instructions(cause: str, base_url: str, files: list[str], directory: Path) -> str:
    return "\n".join(
        [f"{cause} Download these files:", *(f"  {base_url}{file} -> {directory / file}" for file in files)]
    )
