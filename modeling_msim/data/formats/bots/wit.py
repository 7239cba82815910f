"""A Wit.ai app directory or utterance file, in the current or the pre-2020 format."""

import json
import re
from contextlib import suppress

from ....file_io.parsing import JsonObject
from ...accessors import (
    get_nested_value,
    parse_name,
    parse_offset,
    require_mapping,
    require_mappings,
    require_text,
)
from ...drafts import Draft, Span
from ...entities import get_builtin_kind, register_builtin_type
from ...notes import Drafts, Entity, Notes
from ..common.languages import normalize_language
from ..common.offsets import convert_to_code_points, select_innermost
from ..file import DETECTION_SAMPLE_SIZE, DIRECTORY, JSON, File

NAME = "Wit.ai"
SUFFIXES = (DIRECTORY, *JSON)

_BUILTIN_PREFIX = re.compile(r"wit[$/]")


def recognises(file: File) -> bool:
    """Return whether `file` is an app directory, or has utterances with `traits` or with legacy entities.

    Args:
        file: The candidate file or directory.
    """
    if file.is_directory:
        return (file / "app.json").is_file and bool(_list_utterance_files(file))
    sample = _get_utterances(file)[:DETECTION_SAMPLE_SIZE]
    items = [item for item in sample if isinstance(item, dict) and "slots" not in item]
    entities = [entity for item in items if isinstance(item.get("entities"), list) for entity in item["entities"]]
    is_legacy = any(map(_is_legacy_entity, entities)) and not any("intent" in item for item in items)
    return is_legacy or any("traits" in item for item in items)


def _is_legacy_entity(entity: object) -> bool:
    """Return whether `entity` represents the intent, or has a doubly JSON-encoded value."""
    is_encoded = re.fullmatch('".*"', str(get_nested_value(entity, "value")))
    return get_nested_value(entity, "entity") == "intent" or bool(is_encoded)


def _list_utterance_files(app: File) -> list[File]:
    legacy_files = [file for file in app.list_children(".json") if file.name.startswith("expressions")]
    return [*(app / "utterances").list_children(".json"), *(app / "expressions").list_children(".json"), *legacy_files]


def _get_utterances(file: File) -> list[object]:
    items = file.json_object.get("utterances") or file.json_object.get("data") or file.json
    return items if isinstance(items, list) else []


def read(file: File, notes: Notes) -> Drafts:
    """Yield a draft per utterance. An utterance without an intent is out of scope, as in Wit.

    Args:
        file: The file to read.
        notes: The state of the current read.
    """
    utterance_files = _list_utterance_files(file) if file.is_directory else [file]
    names = [utterance_file.name for utterance_file in utterance_files]
    file.skip_other_children(notes, "app.json", "entities", "intents", "utterances", "expressions", *names)
    for entity_file in (file / "entities").list_children(".json"):
        with notes:
            settings = entity_file.read_object(notes)
            _read_entity(entity_file, require_mapping(settings.get("data", settings), "`data`"), notes)
    language = normalize_language(
        (file / "app.json").json_object.get("lang") or get_nested_value((file / "app.json").json, "data", "lang")
    )
    for utterance_file in utterance_files:
        for item in utterance_file.iterate_items(notes, _get_utterances(utterance_file)):
            with notes:
                yield _parse_utterance(require_mapping(item, "an utterance"), notes) | {"language": language}


def _read_entity(file: File, settings: JsonObject, notes: Notes) -> None:
    name = parse_name(settings.get("name", file.path.stem), "an entity name")
    if name != "intent" and settings.get("lookups") != ["trait"] and not _BUILTIN_PREFIX.match(name):
        entity = notes.entity(name)
        entity.closed = settings.get("lookups") == ["keywords"]
        for entry in notes.iterate_objects(file, settings.get("keywords") or settings.get("values"), "`keywords`"):
            entity.add_value(
                entry.get("keyword", entry.get("value")), entry.get("synonyms") or entry.get("expressions")
            )


def _parse_utterance(item: JsonObject, notes: Notes) -> Draft:
    text = require_text(item.get("text"))
    intent = get_nested_value(item, "intent", "name") or item.get("intent")
    spans = []
    for entity in require_mappings(item.get("entities"), "`entities`"):
        if entity.get("entity") == "intent":
            intent = _decode_value(entity.get("value"))
        elif entity.get("start") is None:
            notes.skip("traits")
        else:
            spans += _parse_entity(entity, text, 0, notes)
    if item.get("traits"):
        notes.skip("traits")
    if spans and not intent:
        notes.add_warning("an utterance with entities has no intent, so it is out of scope, as in Wit")
    slots = select_innermost(convert_to_code_points(spans, text, notes, utf16=None), notes)
    return {"text": text, "intent": intent or None, "slots": slots}


def _decode_value(value: object) -> object:
    if isinstance(value, str):
        with suppress(ValueError, RecursionError):
            return json.loads(value)
    return value


def _parse_entity(entity: JsonObject, text: str, parent_start: int, notes: Notes) -> list[Span]:
    """Return the spans of the subentities, then of `entity`. Offsets may be relative to `parent_start`."""
    name, _, role = parse_name(entity.get("entity", entity.get("name")), "an entity name").partition(":")
    label = _BUILTIN_PREFIX.sub("", name)
    role = _BUILTIN_PREFIX.sub("", str(entity.get("role") or role))
    start = parse_offset(entity.get("start"))
    end = parse_offset(entity.get("end"))
    word = entity.get("body")
    if text[start:end] != word and (text[parent_start + start : parent_start + end] == word or start < parent_start):
        start += parent_start
        end += parent_start
    span: Span = {"label": label, "start": start, "end": end, "word": word, "role": role if role != label else None}
    has_keywords = bool(notes.entities.get(name, Entity()).canonical_values)
    if name != label or ("value" in entity and get_builtin_kind(name) and not has_keywords):
        register_builtin_type(name, notes)
    elif "value" in entity:
        span["value"] = _decode_value(entity["value"])
    notes.link_entity(label, name)
    children = require_mappings(entity.get("entities") or entity.get("subentities"), "`entities`")
    return [*(child_span for child in children for child_span in _parse_entity(child, text, start, notes)), span]
