"""The output directory. An existing checkpoint in it stays intact until its replacement is complete."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock, Timeout
from safetensors import SafetensorError

from ..checkpoint.files import CARD_FILE, CONFIG_FILE, FEATURES_FILE, GAZETTEER_FILE, WEIGHTS_FILE
from ..hub.upload import list_checkpoint_files

WORK_DIRECTORY_NAME = ".msim-training"


@contextmanager
def translate_write_errors() -> Iterator[None]:
    """Re-raise as `OSError` the exceptions with which torch and safetensors report a full disk."""
    try:
        yield
    except (RuntimeError, SafetensorError) as error:
        raise OSError(
            f"Failed to write the checkpoint: {error}. Check the free disk space, and rerun the command to resume."
        ) from error


def _has_checkpoint(directory: Path) -> bool:
    return all((directory / name).exists() for name in (FEATURES_FILE, GAZETTEER_FILE))


def check_no_foreign_files(output_directory: Path) -> None:
    """Check that saving a model would overwrite no file other than those of a modeling-msim checkpoint.

    Args:
        output_directory: The directory to save in. It need not exist.

    Raises:
        FileExistsError: If it has a config, weights or a README, but no checkpoint.
    """
    conflicts = [name for name in (CONFIG_FILE, WEIGHTS_FILE, CARD_FILE) if (output_directory / name).exists()]
    if conflicts and not _has_checkpoint(output_directory):
        raise FileExistsError(
            f"Output directory {output_directory} contains {', '.join(conflicts)} but no modeling-msim checkpoint. "
            "Saving would overwrite them; use another directory."
        )


@contextmanager
def lock_output_directory(output_directory: Path, overwrite: bool) -> Iterator[None]:
    """Reserve a directory for one training run. Directories created for it are removed if they stay empty.

    Args:
        output_directory: Must be absent or empty or, with `overwrite`, contain a checkpoint.
        overwrite: Whether an existing checkpoint may be replaced.

    Raises:
        NotADirectoryError: If `output_directory` is a file.
        FileExistsError: If it is not empty and may not be overwritten, or another run has locked it.
    """
    if output_directory.exists() and not output_directory.is_dir():
        raise NotADirectoryError(f"--out must be a directory, but {output_directory} is a file.")
    if output_directory.exists() and any(entry.name != WORK_DIRECTORY_NAME for entry in output_directory.iterdir()):
        if not _has_checkpoint(output_directory):
            raise FileExistsError(
                f"Output directory {output_directory} is not empty and contains no checkpoint for --overwrite to "
                "replace. Pass another directory as --out."
            )
        if not overwrite:
            raise FileExistsError(
                f"Output directory {output_directory} contains a checkpoint. Pass --overwrite to replace it, or "
                "another directory as --out."
            )
    if os.environ.get("RANK", "0") != "0":  # rank 0 holds the lock for all processes
        yield
        return
    work_directory = output_directory / WORK_DIRECTORY_NAME
    created_directories = [path for path in work_directory.parents if not path.exists()]
    work_directory.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(work_directory / "lock").acquire(blocking=False)
    except Timeout:
        raise FileExistsError(
            f"Output directory {output_directory} is locked by another training run. Wait for it to finish, or pass "
            "another directory as --out."
        ) from None
    try:
        with lock:
            yield
    finally:
        (work_directory / "lock").unlink(missing_ok=True)
        with suppress(OSError):  # raised at the first directory that is not empty
            for directory in (work_directory, *created_directories):
                directory.rmdir()


def remove_run_directories(output_directory: Path) -> None:
    """Delete the intermediate checkpoints of all runs.

    Args:
        output_directory: A directory that the caller has locked.
    """
    for run_directory in filter(Path.is_dir, (output_directory / WORK_DIRECTORY_NAME).iterdir()):
        shutil.rmtree(run_directory)


@contextmanager
def stage_checkpoint(output_directory: Path) -> Iterator[Path]:
    """Yield an empty directory on the same file system, and on success move its files into `output_directory`.

    Args:
        output_directory: The destination. Of its files, only those of a previous checkpoint are replaced or deleted.
    """
    check_no_foreign_files(output_directory)
    work_directory = output_directory / WORK_DIRECTORY_NAME
    work_directory.mkdir(parents=True, exist_ok=True)
    try:
        with TemporaryDirectory(dir=work_directory) as staging_directory:
            yield Path(staging_directory)
            _move_checkpoint(Path(staging_directory), output_directory)
    finally:
        with suppress(OSError):  # not empty
            work_directory.rmdir()


def _move_checkpoint(source: Path, destination: Path) -> None:
    """Move the files of `source` by renames, which need no free space, and delete obsolete checkpoint files."""
    files = sorted(source.iterdir(), key=lambda file: file.name == CONFIG_FILE)
    for file in files:
        shutil.copymode(source / CONFIG_FILE, file)  # safetensors uses mode 600, but a server may run as another user
        with file.open("r+b") as handle:
            os.fsync(handle)
    obsolete_files: list[Path] = []
    with suppress(OSError, ValueError):
        obsolete_files = [file for file in list_checkpoint_files(destination) if not (source / file.name).exists()]
    # The config is deleted first and moved last, so a mixture of two checkpoints is never loadable.
    for file in (destination / CONFIG_FILE, *obsolete_files):
        file.unlink(missing_ok=True)
    for file in files:
        file.replace(destination / file.name)
