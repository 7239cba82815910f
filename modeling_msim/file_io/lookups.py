"""Parser for the lookup tables of `--lookups FILE`."""

import re
from collections.abc import Mapping
from pathlib import Path

from ..records import Lookups
from .parsing import FLOW_STYLE, JsonObject, Node, Scalar, format_location, read_lines, read_mapping

_SEPARATOR = re.compile(r"[，、；;]|,(?!\d{3}\b)|(?<!\d),")  # excludes the thousands separator in 1,250


def read_lookups(source: str | Path | JsonObject) -> Lookups:
    """Return the lookup tables in `source` as slot label -> canonical value -> synonyms.

    Each slot maps to a list of values, a mapping from values to synonyms, or the path of a text file with one value
    per line. That path is relative to the lookups file, or to the working directory if `source` is a mapping.

    Args:
        source: The path of a JSON or YAML file, or a mapping of the same shape.

    Raises:
        ValueError: If a table is malformed, or lists one synonym under two values.
    """
    tables, name = read_mapping(source, "lookups", "slot names with their values, such as `city: [Oslo, Lima]`")
    lookups = {}
    for slot, values in tables.items():
        try:
            lookups[str(slot).strip()] = _parse_table(values, Path(name).parent)
        except ValueError as error:
            cause, *invalid_values = error.args
            location = format_location(name, *invalid_values, *(values[:1] if isinstance(values, list) else []), values)
            raise ValueError(f"{location}, slot {slot!r}: {cause}") from None
    return lookups


def format_synonym_conflict(synonym: str, first_value: str, second_value: str) -> str:
    """Return the error message for a synonym that is listed under two canonical values.

    Args:
        synonym: The ambiguous synonym.
        first_value: The canonical value that listed it first.
        second_value: The conflicting canonical value.
    """
    return f"synonym {synonym!r} is listed under both {first_value!r} and {second_value!r}. Remove one entry."


def _parse_table(values: object, base_directory: Path) -> dict[str, list[str]]:
    if isinstance(values, str | Path) and values != "":
        path = base_directory / Path(values).expanduser()
        if len(str(values)) < 256 and path.is_file():
            lines = read_lines(path)
            return {value: [] for value in (_split_values(lines[0]) if len(lines) == 1 else lines)}
        if "：" in str(values) or not _SEPARATOR.search(str(values)):
            raise ValueError(f"there is no file {path}. Write values as a list, and put `: ` after a key.")
    if not isinstance(values, Mapping):
        return {value: [] for value in _parse_values(values)}
    table: dict[str, list[str]] = {}
    canonical_values: dict[str, str] = {}
    for value, synonyms in values.items():
        words = _parse_values(synonyms)
        for canonical in _parse_values([value]):
            table.setdefault(canonical, []).extend(words)
            for word in (canonical, *words):
                if canonical_values.setdefault(word, canonical) != canonical:
                    invalid_value = synonyms[0] if isinstance(synonyms, list) and synonyms else synonyms
                    raise ValueError(format_synonym_conflict(word, canonical_values[word], canonical), invalid_value)
    return table


def _parse_values(values: object) -> list[str]:
    """Return `values` as strings. An unquoted YAML scalar is split at ASCII and full-width separators."""
    if isinstance(values, str) and _SEPARATOR.search(values):
        if not isinstance(values, Scalar):
            raise ValueError(f"{values!r:.60} is ambiguous: it may be one value or several. Write it as a list.")
        return _split_values(values) if values.style in ("", FLOW_STYLE) else [values.strip()]
    if values is None or isinstance(values, str | int | float):
        values = [] if values is None else [values]
    if not isinstance(values, list | tuple | set | frozenset):
        raise ValueError(f"expected a list of values, got {values!r:.60}", values)
    words = []
    for value in values:
        if type(value) is Scalar and value.style == FLOW_STYLE:
            words += _split_values(value)
        elif word := value.strip() if isinstance(value, str) else _format_number(value):
            words.append(word)
    return words


def _split_values(text: str) -> list[str]:
    return [word for part in _SEPARATOR.split(text) if (word := part.strip())]


def _format_number(value: object) -> str:
    if isinstance(value, bool) or not isinstance(value, int | float):
        hint = " In YAML, quote a value that contains a colon." if isinstance(value, Node) else ""
        raise ValueError(f"a value must be a string or a number, got {value!r:.60}.{hint}", value)
    return str(value)
