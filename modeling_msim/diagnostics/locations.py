"""Training texts with their source locations."""

from dataclasses import replace
from typing import TypedDict

from ..data import Data


class LocatedText(TypedDict):
    """The `text` of an example, with the `file` and `line` that it was read from."""

    text: str
    file: str
    line: int | None


def select_training_split(data: Data) -> Data:
    """Return `data` with only a "train" split: its training split, or its first split if it has none.

    Args:
        data: Dataset with at least one split.
    """
    split = next(iter(data.splits))
    return replace(data, splits={"train": data.splits[split]}, places={"train": data.places[split]})


def locate_example(data: Data, index: int) -> LocatedText:
    """Return the text and the source location of a training example.

    Args:
        data: Dataset with a "train" split.
        index: Index of the example in that split.
    """
    file, line = data.places["train"][index]
    return {"text": data.splits["train"][index]["text"], "file": file, "line": line}


def format_location(example: LocatedText) -> str:
    """Return the source location as `file:line`.

    Args:
        example: Text with its source location.
    """
    return f"{example['file']}:{example['line']}"
