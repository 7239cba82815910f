"""Format detection, and dispatch of a file to its reader."""

from collections.abc import Sequence
from types import ModuleType

from ...file_io.parsing import EncodingError
from ..notes import Drafts, Notes
from .common.table import MISSING_HEADER_MESSAGE
from .file import File


def filter_by_suffix(formats: Sequence[ModuleType], suffix: str) -> list[ModuleType]:
    """Return the members of `formats` whose `SUFFIXES` contain `suffix`.

    Args:
        formats: Format modules.
        suffix: A lower-case suffix with its dot, or `DIRECTORY`.
    """
    return [module for module in formats if suffix in module.SUFFIXES]


def detect_format(file: File, formats: Sequence[ModuleType]) -> ModuleType | None:
    """Return the first format that recognises `file`, or None. A file with an unknown suffix is tried with all.

    Args:
        file: The file to read.
        formats: Format modules, in detection order.
    """
    candidates = filter_by_suffix(formats, file.suffix)
    try:
        for module in candidates or formats:
            if module.recognises(file) if hasattr(module, "recognises") else file.suffix in module.SUFFIXES:
                return module
    except EncodingError:
        if candidates or file.suffix in ("", ".txt", ".tsv"):
            raise
    return None


def read_file(file: File, notes: Notes) -> Drafts:
    """Return an iterator over the drafts in a file or directory.

    Args:
        file: The file to read.
        notes: The state of the current read.

    Raises:
        ValueError: If `file` is empty, or no format recognises it.
    """
    if module := detect_format(file, notes.formats):
        return module.read(file, notes)
    if not file.read_bytes().strip():
        raise ValueError(f"{file}, line 1: the file is empty")
    names = "; ".join(sorted({module.NAME for module in notes.formats}, key=str.lower))
    raise ValueError(
        f"{file}, line 1: unsupported format; expected one of: {names}. In a table, {MISSING_HEADER_MESSAGE}"
    )
