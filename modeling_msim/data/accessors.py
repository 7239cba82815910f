"""Typed accessors for unvalidated JSON and YAML values. Each raises `ValueError` for a value of the wrong type."""

import re
from collections.abc import Sequence

from ..file_io.parsing import JsonObject
from ..records import MAX_CHARACTERS

_MAX_ANNOTATED_LENGTH = 5 * MAX_CHARACTERS
_MAX_OFFSET = 10**9
_MAX_REPR_LENGTH = 60


def require_list(value: object, name: str) -> Sequence[object]:
    """Return `value` if it is a list or a tuple. None and the empty string count as an empty list.

    Args:
        value: The value to check.
        name: The field name, for the error message.
    """
    if isinstance(value, list | tuple):
        return value
    if value is None or value == "":
        return []
    raise ValueError(f"{name} must be a list, got {truncate_repr(value)}")


def require_mapping(value: object, name: str) -> JsonObject:
    """Return `value` if it is a dict. None and the empty string count as an empty dict.

    Args:
        value: The value to check.
        name: The field name, for the error message.
    """
    if isinstance(value, dict):
        return value
    if value is None or value == "":
        return {}
    raise ValueError(f"{name} must be a mapping, got {truncate_repr(value)}")


def require_mappings(value: object, name: str) -> list[JsonObject]:
    """Return `value` if it is a list of dicts.

    Args:
        value: The value to check.
        name: The field name, for the error message.
    """
    return [require_mapping(entry, f"an entry of {name}") for entry in require_list(value, name)]


def require_text(value: object) -> str:
    """Return `value` if it is a string.

    Args:
        value: An utterance text, or a substring of one.
    """
    if isinstance(value, str):
        return value
    raise ValueError("`text` is missing" if value is None else f"`text` must be a string, got {truncate_repr(value)}")


def require_annotated_text(text: str) -> str:
    """Return `text` if it is short enough to parse, which bounds the time that parsing takes.

    Args:
        text: An utterance or a template, including its annotations.
    """
    if len(text) > _MAX_ANNOTATED_LENGTH:
        raise ValueError(
            f"The utterance has {len(text):,} characters; the limit is {MAX_CHARACTERS:,}, "
            f"or {_MAX_ANNOTATED_LENGTH:,} including annotations."
        )
    return text


def get_nested_value(value: object, *keys: str) -> object:
    """Return `value[keys[0]][keys[1]]...`, or None if a key is missing or an intermediate value is not a dict.

    Args:
        value: The root value.
        keys: The key path.
    """
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def parse_name(value: object, name: str) -> str:
    """Return a non-blank string or a number as a stripped string.

    Args:
        value: A label, an identifier or a slot value.
        name: The field name, for the error message.
    """
    if type(value) is str and (stripped := value.strip()):
        return stripped
    if type(value) is not bool and isinstance(value, str | int | float) and (stripped := str(value).strip()):
        return stripped
    if value is None:
        raise ValueError(f"{name} is missing")
    raise ValueError(f"{name} must be a non-blank string or a number, got {truncate_repr(value)}")


def parse_names(values: object, name: str) -> list[str]:
    """Apply `parse_name` to each non-blank entry of a list.

    Args:
        values: The list.
        name: The field name of one entry, for the error message.
    """
    entries = require_list(values, f"the list that contains {name}")
    return [parse_name(value, name) for value in entries if value is not None and str(value).strip()]


def parse_offset(value: object) -> int:
    """Return a character offset as an integer.

    Args:
        value: An integer, or a string or float that represents one.
    """
    if type(value) is int and -_MAX_OFFSET < value < _MAX_OFFSET:
        return value
    if isinstance(value, str | float) and re.fullmatch(r"\d{1,9}(\.0)?", str(value)):
        return int(str(value).removesuffix(".0"))
    raise ValueError(f"`start` and `end` must be integers, got {truncate_repr(value)}")


def truncate_repr(value: object) -> str:
    """Return `repr(value)`, truncated for use in a message.

    Args:
        value: Any value.
    """
    representation = repr(value)
    return representation if len(representation) <= _MAX_REPR_LENGTH else representation[: _MAX_REPR_LENGTH - 3] + "..."
