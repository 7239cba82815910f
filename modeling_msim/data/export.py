"""Export of examples as a `DatasetDict`, as JSON Lines, or as a directory of Parquet files."""

import io
import json
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

import yaml

from ..file_io.terminal import format_json_lines, write_message
from .corpora import CORPORA
from .extras import EXTRAS_FILE, EXTRAS_KEY
from .formats.dispatch import filter_by_suffix
from .formats.registry import load_formats
from .loading import Data, Source, read_data

if TYPE_CHECKING:
    from datasets import DatasetDict


def load_data(source: Source, language: str | Sequence[str] | None = None) -> DatasetDict:
    """Return the examples of `source` as an in-memory, uncached `datasets.DatasetDict`.

    Args:
        source: Any source that `read_data` accepts.
        language: The languages to read, as for `read_data`.
    """
    from .builders import build_corpus, to_datasets

    if isinstance(source, str) and source in CORPORA:
        return build_corpus(source)
    return to_datasets(read_data(source, language=language))


def convert(source: Source, out: str | Path | None = None, language: str | Sequence[str] | None = None) -> None:
    """Write the examples of `source` as JSON Lines or Parquet. Warnings and unused parts are printed to stderr.

    Existing files are never overwritten, and a failed write leaves no partial output.

    Args:
        source: Any source that `read_data` accepts.
        language: The languages to read, as for `read_data`.
        out: A path ending in `.jsonl`, a directory for Parquet files, or None for JSON Lines on stdout.

    Raises:
        ValueError: If `out` has the suffix of a read-only format.
        FileExistsError: If `out` exists and is not an empty directory.
    """
    path = None if out is None else Path(out).expanduser()
    if path is not None:
        _validate_output_path(path)
    data = read_data(source, language=language)
    if path is None:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8")
        sys.stdout.writelines(_serialize_examples(data))
    else:
        try:
            _write_atomically(data, path)
        except OSError as error:
            raise OSError(f"Could not write {path}: {error.strerror or error}") from None
    for message in [*(f"Check: {text}" for text in data.warnings), *(f"Not used: {part}" for part in data.unused)]:
        write_message(message)


def _is_json_lines(path: Path) -> bool:
    return path.suffix.lower() == ".jsonl"


def _validate_output_path(path: Path) -> None:
    if not _is_json_lines(path) and not path.is_dir() and filter_by_suffix(load_formats(), path.suffix.lower()):
        raise ValueError(f"`out` has the read-only suffix {path.suffix}; expected .jsonl, or a directory for Parquet.")
    if path.exists() and (_is_json_lines(path) or not path.is_dir() or any(path.iterdir())):
        raise FileExistsError(f"The output path {path} already exists. Remove it, or choose another path.")


def _write_atomically(data: Data, path: Path) -> None:
    """Write `data` to a temporary directory, then rename the result to `path`, or into it if it is a directory."""
    parent_directory = path if path.is_dir() else path.parent
    parent_directory.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".msim-", dir=parent_directory) as temporary_directory:
        staged_path = Path(temporary_directory) / "data"
        if _is_json_lines(path):
            with staged_path.open("w", encoding="utf-8", newline="\n") as file:
                file.writelines(_serialize_examples(data))
        else:
            _write_parquet_directory(data, staged_path)
        if parent_directory == path:
            renames = [(child, path / child.name) for child in staged_path.iterdir()]
        else:
            renames = [(staged_path, path)]
        for source_path, target_path in renames:
            if target_path.exists():
                raise FileExistsError(f"{target_path} was created by another process")
            source_path.rename(target_path)


def _collect_extras(data: Data) -> dict[str, object]:
    extras = {
        "lookups": data.lookups,
        "synonyms": data.synonyms,
        "schema": data.schema,
        "responses": data.responses,
        "languages": data.languages,
    }
    return {name: value for name, value in extras.items() if value}


def _serialize_examples(data: Data) -> Iterator[str]:
    first_record_fields = {EXTRAS_KEY: extras} if (extras := _collect_extras(data)) else {}
    for split, examples in data.splits.items():
        split_field = {} if list(data.splits) == ["train"] else {"split": split}
        for example in examples:
            yield format_json_lines([{**example, **split_field, **first_record_fields}])
            first_record_fields = {}


def _write_parquet_directory(data: Data, directory: Path) -> None:
    from .builders import to_datasets

    datasets = to_datasets(data)
    directory.mkdir()
    for split, dataset in datasets.items():
        dataset.to_parquet(directory / f"{split}.parquet")
    if extras := _collect_extras(data) | ({"credit": data.credit} if data.credit else {}):
        (directory / EXTRAS_FILE).write_text(json.dumps(extras, ensure_ascii=False), encoding="utf-8")
    (directory / "README.md").write_text(_render_dataset_card(data), encoding="utf-8")


def _render_dataset_card(data: Data) -> str:
    files = [{"split": split, "path": f"{split}.parquet"} for split in data.splits]
    metadata = {
        "pretty_name": data.name,
        "task_categories": ["text-classification", "token-classification"],
        "configs": [{"config_name": "default", "data_files": files}],
    }
    return "\n".join([
        f"---\n{yaml.safe_dump(metadata, allow_unicode=True, sort_keys=False)}---\n",
        f"# {data.name}\n",
        "Utterances with an `intent` (null: out of scope) and `slots`, whose offsets count code points in `text`.\n",
        *([f"{data.credit}\n"] if data.credit else []),
        "| Split | Utterances |\n|---|---|",
        *(f"| {split} | {len(examples):,} |" for split, examples in data.splits.items()),
        "",
    ])  # fmt: skip
