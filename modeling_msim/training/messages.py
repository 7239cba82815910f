"""Status messages and progress bars of a training run."""

import sys
from collections.abc import Iterable
from typing import Any

from accelerate import PartialState
from tqdm import tqdm

from ..file_io.terminal import write_message


def log_message(message: str) -> None:
    """Write a line to stderr from the main process, without corrupting a progress bar.

    Args:
        message: The line to write.
    """
    if PartialState().is_main_process:
        write_message(message)


def create_progress_bar(iterable: Iterable[object] | None = None, **options: Any) -> tqdm:
    """Return a progress bar on stderr for the main process. Outside a terminal it refreshes every 15 seconds.

    Args:
        iterable: The items to iterate over, if any.
        **options: Keyword arguments of `tqdm`.
    """
    interval = 0.2 if sys.stderr.isatty() else 15
    return tqdm(iterable, mininterval=interval, maxinterval=60, disable=not PartialState().is_main_process, **options)
