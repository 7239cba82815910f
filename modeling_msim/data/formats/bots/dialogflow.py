"""Parsing that Dialogflow ES and CX share."""

import re

from ...accessors import parse_name, parse_names
from ...drafts import Chunk
from ...entities import register_builtin_type
from ...notes import Notes
from ..file import File

_ENTITY_REFERENCE = re.compile(r"(?<![A-Za-z0-9])@[\w.-]+")


def build_part_chunk(text: str | None, parameter_name: object, entity_type: object, notes: Notes) -> Chunk:
    """Return the chunk for one part of a training phrase. It is a slot if it has a parameter or an entity type.

    Args:
        text: The text of the part, or None for a template placeholder.
        parameter_name: The parameter name, if any.
        entity_type: An entity type such as `@sys.date`, if any.
        notes: The state of the current read.
    """
    entity_name = str(entity_type or "").removeprefix("@")
    if entity_name == "sys.ignore" or not (parameter_name or entity_name):
        return Chunk(text)
    if entity_name.startswith("sys."):
        register_builtin_type(entity_name, notes)
    label = parse_name(parameter_name or entity_name.removeprefix("sys."), "a parameter name")
    return Chunk(text, label, entity_name or None)


def add_entries(
    name: object, file: File, entries: object, notes: Notes, *, is_regex: bool, is_open: bool, is_fuzzy: bool
) -> None:
    """Add the entries of an entity type in one language.

    Args:
        name: The entity name.
        file: The file that contains `entries`.
        entries: A list of objects with `value` and `synonyms`.
        notes: The state of the current read.
        is_regex: Whether the values are regular expressions.
        is_open: Whether Dialogflow also extracts values that are not listed.
        is_fuzzy: Whether Dialogflow also matches a subset of an entry's words, in any order.
    """
    entity = notes.entity(name)
    is_composite = False
    for entry in notes.iterate_objects(file, entries, "the entries"):
        value = parse_name(entry.get("value"), "an entry's `value`")
        synonyms = parse_names(entry.get("synonyms"), "a synonym")
        if is_regex:
            entity.patterns.append(value)
        elif any(map(_ENTITY_REFERENCE.search, (value, *synonyms))):
            notes.skip(f"the entries of {name!r} that reference other entities")
            is_composite = True
        else:
            entity.add_value(value, synonyms, matches_value=False)
    entity.closed = not (is_open or is_fuzzy or is_composite)
    if is_fuzzy:
        entity.add_partial_matches()
