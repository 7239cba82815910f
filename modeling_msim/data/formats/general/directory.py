"""Directories of data files, read recursively."""

from collections.abc import Iterator

from ...notes import Drafts, Notes
from ...splits import infer_file_splits
from ..dispatch import detect_format, filter_by_suffix, read_file
from ..file import DIRECTORY, File

NAME = "directories"
SUFFIXES = (DIRECTORY,)

_GENERIC_SUFFIXES = {"", ".txt", ".tsv", ".tab", ".dat", ".data", ".in", ".train", ".valid", ".dev", ".test"}


def read(directory: File, notes: Notes) -> Drafts:
    """Yield the drafts of every data file below `directory`.

    Unrecognised files are skipped, except TSV files and files that declare a split, which raise an error. A zip file
    is often a copy of the adjacent data, so zip files are read only if no other file yields examples.

    Args:
        directory: The directory to read.
        notes: The state of the current read.
    """
    files = list(_walk_directory(directory, notes))
    paths = [file.path.relative_to(directory.path) for file in files]
    entries = list(zip(files, paths, infer_file_splits(paths), strict=True))
    entries.sort(key=lambda entry: (entry[0].suffix == ".zip", entry[2].is_tentative))
    train_intents: set[str] = set()
    parent_split = notes.split
    skipped_files = []
    has_examples = False
    for file, path, (split, is_tentative) in entries:
        is_candidate = _is_candidate(file, notes) and not (file.suffix == ".zip" and has_examples)
        try:
            is_topic = is_candidate and is_tentative and _has_new_intents(file, train_intents, notes)
            if is_topic:
                message = f"{path.as_posix()} is read as training data, because its intents occur in no training file"
                notes.add_warning(message, has_location=False)
            notes.split = (None if is_topic else split) or parent_split
            if is_candidate and (split or file.suffix == ".tsv" or detect_format(file, notes.formats)):
                for draft in read_file(file, notes):
                    has_examples = has_examples or file.suffix != ".zip"
                    if notes.is_training:
                        train_intents.add(str(draft.get("intent")))
                    yield draft
            elif not file.is_documentation:
                skipped_files.append((file.canonical_path, path))
        except ValueError as error:
            notes.errors.append(str(error))
        file.clear_cache()
    notes.split = parent_split
    for canonical_path, path in skipped_files:
        if canonical_path not in notes.consumed_files:
            notes.skip(f"file {path.as_posix()}")


def _has_new_intents(file: File, train_intents: set[str], notes: Notes) -> bool:
    """Return whether most examples in `file` have an intent outside `train_intents`, so that it is no held-out set."""
    drafts = read_file(file, Notes(notes.formats, notes.requested_languages))
    is_new = [str(draft["intent"]) not in train_intents for draft in drafts if draft.get("intent")]
    return 2 * sum(is_new) > len(is_new)


def _is_candidate(file: File, notes: Notes) -> bool:
    if file.suffix not in _GENERIC_SUFFIXES and not filter_by_suffix(notes.formats, file.suffix):
        return False
    return file.canonical_path not in notes.consumed_files and not (file.is_directory and file.is_symlink)


def _walk_directory(directory: File, notes: Notes) -> Iterator[File]:
    """Yield the files below `directory`. A subdirectory that another format recognises is yielded as one entry."""
    for file in directory.list_children():
        is_subdirectory = file.is_directory and not file.is_symlink
        if is_subdirectory and getattr(detect_format(file, notes.formats), "read", None) is read:
            yield from _walk_directory(file, notes)
        else:
            yield file
