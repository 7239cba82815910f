"""Parser for the metadata that `convert` stores with the examples: lookups, schema, languages and the like."""

from ..file_io.parsing import JsonObject
from ..file_io.schema import read_schema
from .accessors import parse_name, parse_names, require_mapping, require_mappings
from .notes import Notes

EXTRAS_FILE = "msim.json"  # in a Parquet directory
EXTRAS_KEY = "msim"  # in the first record of a JSON Lines file, so that every line is a valid record


def read_extras(value: object, notes: Notes) -> None:
    """Add the metadata in `value` to `notes`.

    Args:
        value: The content of `EXTRAS_FILE`, or the value of `EXTRAS_KEY`.
        notes: The state of the current read.
    """
    extras = require_mapping(value, f"`{EXTRAS_KEY}`")
    schema = read_schema(_get_section(extras, "schema"))
    for label, table in _get_section(extras, "lookups").items():
        entity = notes.entity(label)
        for canonical, synonyms in require_mapping(table, f"the lookup table {label!r}").items():
            if synonyms:
                entity.add_value(canonical, synonyms, matches_value=not schema.get(label, {}).get("synonyms_only"))
            else:
                entity.words[canonical] = None
    for word, canonical_value in _get_section(extras, "synonyms").items():
        notes.add_synonym(word, parse_name(canonical_value, "a synonym's canonical value"))
    for label, rule in schema.items():
        entity = notes.entity(label)
        entity.patterns += [rule["pattern"]] if "pattern" in rule else []
        entity.closed = rule.get("closed", False)
        entity.kind = rule.get("kind")
    for intent, responses in _get_section(extras, "responses").items():
        notes.responses[intent] = require_mappings(responses, "`responses`")
    notes.languages.update(dict.fromkeys(parse_names(extras.get("languages"), "a language")))
    if extras.get("credit"):
        notes.credit = parse_name(extras["credit"], "`credit`")


def _get_section(extras: JsonObject, key: str) -> JsonObject:
    """Return `extras[key]` without the null entries that Arrow adds for missing struct fields."""
    return {name: value for name, value in require_mapping(extras.get(key), f"`{key}`").items() if value is not None}
