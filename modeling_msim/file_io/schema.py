"""Parser for the slot rules of `--schema FILE`."""

import math
from collections.abc import Mapping
from pathlib import Path

import regex

from ..records import ENTITY_KINDS, Schema, SlotRule
from .parsing import JsonObject, format_location, parse_bool, read_mapping

MAX_REPETITIONS = 100_000  # the compiler unrolls every required repetition


def read_schema(source: str | Path | JsonObject) -> Schema:
    """Return the `pattern`, `closed`, `kind` and `synonyms_only` rules in `source`, by slot label.

    Args:
        source: The path of a JSON or YAML file, or a mapping of the same shape.

    Raises:
        ValueError: If a rule has an unknown key or an invalid value.
    """
    slots, name = read_mapping(source, "schema", "slot names with their rules, such as `card: {closed: true}`")
    schema: Schema = {}
    for slot, rules in slots.items():
        rule = SlotRule()
        value = rules
        try:
            if isinstance(rules, Mapping):
                for key, value in rules.items():
                    rule.update(_parse_rule(key, value))
            elif rules not in (None, ""):
                raise ValueError(f"expected a mapping such as {{closed: true}}, got {rules!r:.60}")
        except ValueError as error:
            raise ValueError(f"{format_location(name, value, rules, slots)}, slot {slot!r}: {error}") from None
        schema[str(slot).strip()] = rule
    return schema


def _parse_rule(key: str, value: object) -> SlotRule:
    if key == "pattern":
        return {"pattern": compile_pattern(value).pattern}
    if key == "closed":
        return {"closed": parse_bool(value, "`closed`")}
    if key == "synonyms_only":
        return {"synonyms_only": parse_bool(value, "`synonyms_only`")}
    if key != "kind":
        raise ValueError(f"unknown key {key!r}; expected pattern, closed, kind or synonyms_only")
    if value not in ENTITY_KINDS:
        raise ValueError(f"unknown kind {value!r:.60}; expected one of {', '.join(ENTITY_KINDS)}")
    return {"kind": str(value)}


def compile_pattern(pattern: object) -> "regex.Pattern[str]":
    """Compile an untrusted regular expression, case-insensitively. Callers must pass `timeout` to every search.

    Args:
        pattern: The regular expression.

    Raises:
        ValueError: If `pattern` is not a valid regular expression, or exceeds `MAX_REPETITIONS`.
    """
    if not isinstance(pattern, str) or not pattern:
        raise ValueError(f"`pattern` must be a non-empty string, got {pattern!r:.60}. In YAML, use single quotes.")
    group_counts = [max(int(count), 1) for count in regex.findall(r"(?<=\))\{\s*(\d+)", pattern)]
    character_counts = [int(count) for count in regex.findall(r"(?<!\))\{\s*(\d+)", pattern)]
    if math.prod(group_counts) * max([1, *character_counts]) > MAX_REPETITIONS:
        raise ValueError(f"the pattern {pattern!r:.60} requires more than {MAX_REPETITIONS:,} repetitions")
    try:
        return regex.compile(str(pattern), regex.IGNORECASE)
    except (regex.error, RecursionError, KeyError, ValueError) as error:
        raise ValueError(f"the pattern {pattern!r:.60} is not valid: {error}") from None
