"""The YAML training data and domain of Rasa 2 and 3."""

import json
import re
from collections.abc import Iterator

from ....file_io.parsing import FLOW_STYLE, JsonObject, Node, Scalar
from ...accessors import parse_name, require_list, require_mappings
from ...notes import Drafts, Notes
from ..file import YAML, File
from .sections import DUCKLING_DIMENSIONS, SECTION_TYPES, read_section_item

NAME = "Rasa"
SUFFIXES = YAML

_JSON_LITERAL = re.compile(r"(?a)[Tt]rue|[Ff]alse|null|-?(0|[1-9]\d*)(\.\d+)?")


def recognises(file: File) -> bool:
    """Return whether `file` has training data, stories or a domain. In `endpoints.yml`, `nlu` is a mapping.

    Args:
        file: The candidate file or directory.
    """
    keys = {"nlu", "stories", "rules", "responses", "intents", "entities", "forms", "actions", "session_config"}
    is_rasa = any(keys & {*document} and not isinstance(document.get("nlu"), Node) for document in file.yaml)
    return is_rasa or (file.name.startswith("domain") and bool(file.yaml))


def read(file: File, notes: Notes) -> Drafts:
    """Yield a draft per intent example. Stories, rules, forms and other sections are recorded as unused.

    Args:
        file: The file to read.
        notes: The state of the current read.
    """
    for document in file.yaml:
        for key in document:
            if key not in ("nlu", "version", "responses", "entities", "intents"):
                notes.skip(key)
        with notes.at(file, document.line):
            _read_domain(document, notes)
            for section in notes.iterate_objects(file, document.get("nlu"), "`nlu`"):
                with notes:
                    yield from _read_section(section, file, notes)


def _read_domain(document: Node, notes: Notes) -> None:
    responses = document.get("responses")
    for name, variants in responses.items() if isinstance(responses, dict) else ():
        if "/" not in name:
            notes.skip("responses")
        elif notes.is_training:
            entries = require_mappings(variants, f"the response {name!r}")
            notes.responses[name.removeprefix("utter_")] = [_convert_mapping(entry) for entry in entries]
    entities = document.get("entities")
    for entry in entities if isinstance(entities, list) else ():
        for name in entry if isinstance(entry, dict) else [parse_name(entry, "an entity name")]:
            if name not in DUCKLING_DIMENSIONS:
                notes.domain_entities[name] = None


def _convert_mapping(mapping: JsonObject) -> JsonObject:
    """Return `mapping` with plain JSON values, typed as Rasa types them. `text` is always a string."""
    return {
        key: str(value) if key == "text" and isinstance(value, str) else _convert_value(value)
        for key, value in mapping.items()
    }


def _convert_value(value: object) -> object:
    if isinstance(value, dict):
        return _convert_mapping(value)
    if isinstance(value, list):
        return list(map(_convert_value, value))
    if isinstance(value, Scalar) and value.style in ("", FLOW_STYLE) and _JSON_LITERAL.fullmatch(value):
        return json.loads(value.lower())
    return str(value)


def _read_section(section: JsonObject, file: File, notes: Notes) -> Drafts:
    section_types = [section_type for section_type in SECTION_TYPES if section_type in section]
    if len(section_types) != 1:
        keys = ", ".join(section) or "none"
        raise ValueError(f"an entry of `nlu` requires exactly one of {', '.join(SECTION_TYPES)}; got keys: {keys}")
    [section_type] = section_types
    name = parse_name(section[section_type], f"`{section_type}`")
    if "examples" not in section and (other_keys := [key for key in section if key not in (section_type, "metadata")]):
        raise ValueError(f"the {section_type} {name!r} has no `examples`; got keys: {', '.join(other_keys)}")
    for key in section:
        if key not in (section_type, "examples"):
            notes.skip(f"key {key!r}")
    if not section.get("examples"):
        notes.skip(f"{section_type} {name!r} (no examples)")
    source = str(file)
    for line, example in _iterate_examples(section.get("examples"), file, notes):
        with notes.at(source, line):
            yield from read_section_item(section_type, name, example, notes)


def _iterate_examples(examples: object, file: File, notes: Notes) -> Iterator[tuple[int, str]]:
    if not isinstance(examples, Scalar):
        for entry in require_list(examples, "`examples`"):
            # Outside a literal block, the YAML parser would truncate an example at `#` or `:`.
            if not isinstance(entry, Node) or not isinstance(text := entry.get("text"), Scalar):
                raise ValueError("`examples` must be a literal block (`examples: |`), or a list of objects with `text`")
            if len(entry) > 1:
                notes.skip("key 'metadata'" if "metadata" in entry else "example keys other than `text`")
            yield entry.line, text.strip()
        return
    if examples.style == ">":
        raise ValueError("`examples: >` folds all examples into one line; expected `examples: |`")
    for offset, line in enumerate(map(str.strip, examples.split("\n")), 1):
        number = examples.line + (offset if examples.style == "|" else 0)
        if line.startswith("-"):
            yield number, line[1:].strip()
        elif line.startswith("#"):
            notes.skip("examples that are commented out")
        elif line:
            notes.at(file, number).drop_example("lines that do not start with `-`")
