"""Split names, their aliases, and their inference from file paths."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

_ALIASES = {
    "train": "train training 训练 训练集",
    "validation": "validation valid val dev devel development eval 验证 验证集 开发集",
    "test": "test testing 测试 测试集",
}
SPLITS = tuple(_ALIASES)
_SPLIT_BY_ALIAS = {alias: split for split, aliases in _ALIASES.items() for alias in aliases.split()}


def resolve_split_alias(name: str) -> str | None:
    """Return the member of `SPLITS` that `name` is an alias of, or None.

    Args:
        name: A name such as `dev` or `测试集`, in any case.
    """
    return _SPLIT_BY_ALIAS.get(name.strip().lower())


class FileSplit(NamedTuple):
    """The split that a path declares. If `is_tentative` is set, the file name may be a topic, as in `test_drive`."""

    split: str | None
    is_tentative: bool = False


def infer_file_splits(paths: Sequence[Path]) -> list[FileSplit]:
    """Return the split that each of `paths` declares.

    A directory name or a file stem always declares a split. One word of a longer file name does so only if some path
    declares the training split, and only tentatively unless the other words equal those of a training file's name.

    Args:
        paths: File paths, relative to the data directory.
    """
    words = [re.split(r"[\W_]+", path.name) for path in paths]
    by_component = [_find_last_split([*path.parts[:-1], path.stem]) for path in paths]
    by_word = [_find_last_split(names) for names in words]
    if "train" not in by_component + by_word:
        return [FileSplit(split) for split in by_component]
    other_words = [tuple(name for name in names if not resolve_split_alias(name)) for names in words]
    train_names = {names for names, split in zip(other_words, by_word, strict=True) if split == "train"}
    return [
        FileSplit(split) if split else FileSplit(fallback, fallback is not None and names not in train_names)
        for split, fallback, names in zip(by_component, by_word, other_words, strict=True)
    ]


def _find_last_split(names: list[str]) -> str | None:
    return next(filter(None, map(resolve_split_alias, reversed(names))), None)
