"""A file abstraction over the file system and zip archives, with cached decoding and parsing."""

import json
import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from ...file_io.parsing import JsonObject, Node, decode_text, parse_json, parse_yaml
from ..accessors import require_mapping
from ..notes import Notes

JSON = (".json", ".jsonl", ".ndjson")
YAML = (".yml", ".yaml")
DIRECTORY = "/"  # `File.suffix` of a directory
DETECTION_SAMPLE_SIZE = 1000  # array items that format detection inspects


@dataclass
class Archive:
    """The members of a zip file and of its nested zip files, by paths such as `agent.zip/intents/hi.json`."""

    files: dict[Path, Callable[[], bytes]] = field(default_factory=dict)
    directories: dict[Path, set[str]] = field(default_factory=dict)
    uncompressed_size: int = 0
    member_count: int = 0


class File:
    """A file or directory, on disk or in an archive.

    Args:
        path: The path, which need not exist.
        archive: The archive that contains `path`, or None for the file system.
    """

    def __init__(self, path: Path, archive: Archive | None = None) -> None:
        self.path = path
        self.name = path.name
        self.archive = archive
        self.is_directory = path in archive.directories if archive else os.path.isdir(path)  # noqa: PTH112 (no errors)
        self.suffix = DIRECTORY if self.is_directory else path.suffix.lower()
        self.is_discovered = False  # set if the file comes from a directory listing rather than from the user
        self._path_text = str(path)

    def __str__(self) -> str:
        return self._path_text

    def __truediv__(self, name: str) -> File:
        path = self.path
        for part in Path(name).parts:
            path = path.parent if self.archive and part == ".." else path / part
        return File(path, self.archive)

    @property
    def is_file(self) -> bool:
        """Whether the path is an existing regular file."""
        return self.path in self.archive.files if self.archive else os.path.isfile(self.path)  # noqa: PTH113

    @property
    def is_symlink(self) -> bool:
        """Whether the path is a symbolic link on disk."""
        return not self.archive and self.path.is_symlink()

    @property
    def is_documentation(self) -> bool:
        """Whether the file is a README or a licence."""
        return self.path.stem.lower() in ("readme", "license")

    @property
    def canonical_path(self) -> Path:
        """The absolute path with symbolic links resolved."""
        return self.path if self.archive else self.path.resolve()

    def get_sibling(self, name: str) -> File:
        """Return the file at `name`, relative to the parent directory.

        Args:
            name: A relative path.
        """
        return File(self.path.parent, self.archive) / name

    def list_children(self, suffix: str | None = None) -> list[File]:
        """Return the sorted directory entries, except hidden files and Office lock files.

        Args:
            suffix: If set, return only the entries with this suffix.
        """
        if not self.is_directory:
            return []
        names = self.archive.directories[self.path] if self.archive else [path.name for path in self.path.iterdir()]
        files = [
            File(self.path / name, self.archive) for name in sorted(names) if not name.startswith((".", "~$", "__"))
        ]
        for file in files:
            file.is_discovered = True
        return [file for file in files if suffix in (None, file.suffix) and (file.is_directory or file.is_file)]

    def clear_cache(self) -> None:
        """Release the decoded and parsed content."""
        for name in ("text", "json", "sample_objects", "yaml"):
            vars(self).pop(name, None)

    def read_bytes(self) -> bytes:
        """Return the raw content."""
        return self.archive.files[self.path]() if self.archive else self.path.read_bytes()

    @cached_property
    def text(self) -> str:
        """The decoded content."""
        return decode_text(self.read_bytes(), self.path)

    @property
    def lines(self) -> list[str]:
        """The non-empty lines, stripped of surrounding whitespace."""
        return list(filter(None, map(str.strip, self.text.split("\n"))))

    @cached_property
    def is_json(self) -> bool:
        """Whether the suffix or the first characters indicate JSON or JSON Lines."""
        return not self.is_directory and (
            self.suffix in JSON or bool(re.match(r'\s*(\[\s*)?\{|\s*\[\s*\[\s*"', self.text))
        )

    @cached_property
    def json(self) -> object:
        """The parsed JSON document, or None for JSON Lines and non-JSON content, regardless of the suffix."""
        if not self.is_file or not self.is_json or not re.search(r"\S", self.text):
            return None
        if re.match(r"\s*(\{.*\}|\[.*\])[ \t]*\n\s*[{\[\ufeff]", self.text):
            return None
        is_document = self.suffix not in JSON[1:] or re.match(r"\s*(\[|\{\s*\n)", self.text)
        return parse_json(self.text, self.path) if is_document else None

    @property
    def json_object(self) -> JsonObject:
        """The JSON document if it is an object, and an empty mapping otherwise."""
        return self.json if isinstance(self.json, dict) else {}

    @cached_property
    def sample_objects(self) -> list[JsonObject]:
        """The JSON objects for format detection: the document, the first items of its array, or the first line."""
        document = self.json
        if document is None and self.is_json:
            with suppress(ValueError, RecursionError):
                document = json.loads(self.text.lstrip().partition("\n")[0])
        items = document[:DETECTION_SAMPLE_SIZE] if isinstance(document, list) else [document]
        return [item for item in items if isinstance(item, dict)]

    def read_object(self, notes: Notes) -> JsonObject:
        """Return the JSON object in the file, or an empty mapping if the file is missing. Set the current location.

        Args:
            notes: The state of the current read.
        """
        notes.at(self, 1)
        return require_mapping(self.json, "the JSON document")

    def skip_other_children(self, notes: Notes, *used_names: str) -> None:
        """Record the directory entries that are not in `used_names` as unused.

        Args:
            notes: The state of the current read.
            used_names: The names of the entries that the reader consumes.
        """
        for file in self.list_children():
            if file.name not in used_names and not file.is_documentation:
                notes.skip(f"{'directory' if file.is_directory else 'file'} {file.name}")

    def iterate_items(self, notes: Notes, items: Sequence[object] | None = None) -> Iterator[object]:
        """Yield JSON items, and set the current location to each.

        Args:
            notes: The state of the current read.
            items: A parsed array from this file. Defaults to the top-level array, object or JSON lines.
        """
        if items is None and self.json is None:
            yield from self._iterate_json_lines(notes)
            return
        if items is None:
            items = self.json if isinstance(self.json, list) else [self.json]
        for number, item in enumerate(items, 1):
            notes.at(self._path_text, *((item.line, "line") if isinstance(item, Node) else (number, "record")))
            yield item

    def _iterate_json_lines(self, notes: Notes) -> Iterator[object]:
        for number, line in enumerate(self.text.split("\n"), 1):
            if line := line.strip().lstrip("\ufeff"):  # concatenated files retain their byte order marks
                notes.at(self._path_text, number)
                try:
                    yield json.loads(line)
                except json.JSONDecodeError as error:
                    notes.add_error(f"not valid JSON: {error.msg} (column {error.colno})")
                except RecursionError, ValueError:
                    notes.add_error("the JSON is nested too deeply, or has an integer with too many digits")

    @cached_property
    def yaml(self) -> list[Node]:
        """The YAML documents that are mappings. A top-level sequence is flattened into its entries."""
        if self.suffix not in YAML and not re.search(r"^(nlu:|type: *(intent|entity))", self.text, re.MULTILINE):
            return []
        documents = parse_yaml(self.text, self.path)
        entries = [entry for value in documents for entry in (value if isinstance(value, list) else [value])]
        return [entry for entry in entries if isinstance(entry, Node)]
