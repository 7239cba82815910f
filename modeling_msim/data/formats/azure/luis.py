"""LUIS JSON: an app in schema versions 2 to 7, or an array of labelled utterances."""

import random
import re
from collections import Counter
from collections.abc import Iterator

from ....file_io.parsing import JsonObject
from ...accessors import (
    get_nested_value,
    parse_name,
    parse_names,
    parse_offset,
    require_annotated_text,
    require_list,
    require_mapping,
    require_mappings,
    require_text,
)
from ...drafts import Chunk, Draft, Span
from ...entities import get_builtin_kind
from ...notes import Drafts, Notes
from ..common.chunks import build_chunk_draft, split_chunks
from ..common.languages import get_file_language, is_file_selected
from ..common.offsets import convert_to_code_points, select_innermost
from ..common.synthetic_values import choose_item
from ..file import JSON, File

NAME = "LUIS"
SUFFIXES = JSON
OUT_OF_SCOPE_INTENT = "None"

_PLACEHOLDER = re.compile(r"\{@?([^{}]+?)(?:(?<!:):([^{}:]+))?\}")
_ALTERNATION = re.compile(r"(?<!\\)(?:\[([^][()]*)\]|\(([^][()]*)\))")
_SAMPLES_PER_PATTERN = 4


def recognises(file: File) -> bool:
    """Return whether `file` is a LUIS app, or has entities with `startPos`.

    Args:
        file: The candidate file or directory.
    """
    is_app = file.json_object.get("luis_schema_version") or isinstance(file.json_object.get("closedLists"), list)
    return bool(is_app) or has_entity_key(file.sample_objects, "startPos")


def has_entity_key(utterances: list[JsonObject], key: str) -> bool:
    """Return whether the first entity of any utterance has `key`.

    Args:
        utterances: JSON objects that may have an `entities` list.
        key: The key to look for.
    """
    return any(
        isinstance(entities, list) and entities and get_nested_value(entities[0], key) is not None
        for entities in (utterance.get("entities") for utterance in utterances)
    )


def read(file: File, notes: Notes) -> Drafts:
    """Yield a draft per utterance or pattern. `endPos` is inclusive, and offsets count UTF-16 code units.

    Args:
        file: The file to read.
        notes: The state of the current read.
    """
    is_app = isinstance(file.json, dict) and "text" not in file.json
    app = file.json_object if is_app else {"utterances": file.iterate_items(notes)}
    if re.match(r"[01]\.", version := str(app.get("luis_schema_version"))):
        raise ValueError(f"{file}, line 1: unsupported `luis_schema_version` {version}; expected version 2 or later")
    if is_file_selected(file, notes, app.get("culture")):
        with notes.at(file, 1):
            yield from read_app(app, file, notes)


def read_app(app: JsonObject, file: File, notes: Notes) -> Drafts:
    """Yield the drafts of a LUIS app, and add its entities. Patterns are used only for intents without utterances.

    Args:
        app: The app in the LUIS JSON schema. `utterances` may be an iterator.
        file: The file that defines the app.
        notes: The state of the current read.
    """
    parent_counts = _read_entities(app, file, notes)
    language = get_file_language(file, app.get("culture"))
    covered_intents = {OUT_OF_SCOPE_INTENT}
    items = app.get("utterances")
    for item in items if isinstance(items, Iterator) else notes.iterate_objects(file, items, "`utterances`"):
        with notes:
            utterance = require_mapping(item, "an utterance")
            covered_intents.add(str(utterance.get("intent")))
            yield _parse_utterance(utterance, parent_counts, notes) | {"language": language}
    pattern_intents = set()
    for pattern in notes.iterate_objects(file, app.get("patterns"), "`patterns`"):
        intent = parse_name(pattern.get("intent"), "a pattern's `intent`")
        pattern_intents.add(intent)
        if intent in covered_intents:
            notes.drop_example("patterns of intents that have utterances")
            continue
        for template in _sample_pattern(require_text(pattern.get("pattern", pattern.get("text")))):
            chunks = split_chunks(template, _PLACEHOLDER, lambda match: Chunk(None, match[1].strip(), None, match[2]))
            yield build_chunk_draft(chunks, intent, notes, language)
    for entry in notes.iterate_objects(file, app.get("intents"), "`intents`"):
        if (name := str(entry.get("name"))) not in covered_intents and name not in pattern_intents:
            notes.skip(f"intent {name!r} (no examples)")


def _sample_pattern(pattern: str) -> list[str]:
    """Return distinct templates, sampled by resolving each `[optional]` and `(a | b)` in `pattern`."""
    generator = random.Random(pattern)

    def choose_alternative(match: re.Match[str]) -> str:
        return choose_item((match[2] or "").split("|") if match[1] is None else [*match[1].split("|"), ""], generator)

    templates = []
    for _ in range(_SAMPLES_PER_PATTERN):
        text = require_annotated_text(pattern).strip("^ ")
        substitution_count = 1
        while substitution_count:
            text, substitution_count = _ALTERNATION.subn(choose_alternative, text)
        templates.append(re.sub(r"\\(.)", r"\1", " ".join(text.split())))
    return list(filter(None, dict.fromkeys(templates)))


def _parse_utterance(utterance: JsonObject, parent_counts: Counter[object], notes: Notes) -> Draft:
    text = require_text(utterance.get("text"))
    intent = utterance.get("intent") or ""
    spans = _flatten_entities(utterance.get("entities"), {}, parent_counts)
    spans.sort(key=lambda span: -parent_counts[span["label"]])  # for equal offsets, the child takes precedence
    slots = select_innermost(convert_to_code_points(spans, text, notes, utf16=True), notes)
    return {"text": text, "intent": None if intent == OUT_OF_SCOPE_INTENT else intent, "slots": slots}


def _flatten_entities(entities: object, parent: JsonObject, parent_counts: Counter[object]) -> list[Span]:
    """Return spans in post-order. A child inherits the role of `parent`, or its label if it has several parents."""
    spans = []
    for entity in require_mappings(entities, "`entities`"):
        label = parse_name(entity.get("entity"), "an entity name")
        role = entity.get("role") or parent.get("role") or (parent.get("label") if parent_counts[label] > 1 else None)
        start = parse_offset(entity.get("startPos"))
        span: Span = {"label": label, "start": start, "end": parse_offset(entity.get("endPos")) + 1, "role": role}
        spans += [*_flatten_entities(entity.get("children"), span, parent_counts), span]
    return spans


def _read_entities(app: JsonObject, file: File, notes: Notes) -> Counter[object]:
    """Add the entities of `app` to `notes`, and return the number of parents of each entity name."""

    def iterate_entries(*keys: str) -> Iterator[JsonObject]:
        return (entry for key in keys for entry in notes.iterate_objects(file, app.get(key), f"`{key}`"))

    for entry in iterate_entries("closedLists"):
        entity = notes.entity(entry.get("name"))
        entity.closed = True
        entity.is_unlabelled = True
        for sublist in notes.iterate_objects(file, entry.get("subLists"), "`subLists`"):
            entity.add_value(sublist.get("canonicalForm"), sublist.get("list"))
    for entry in iterate_entries("regex_entities", "regexEntities"):
        entity = notes.entity(entry.get("name"))
        entity.is_unlabelled = True
        entity.patterns.append(parse_name(entry.get("regexPattern"), "`regexPattern`"))
    prebuilt_names = [entry.get("name") for entry in iterate_entries("prebuiltEntities")]
    for name in [*prebuilt_names, *parse_names(app.get("bing_entities"), "a prebuilt entity name")]:
        notes.entity(name).kind = get_builtin_kind(str(name))
    for entry in iterate_entries("phraselists", "model_features"):
        if entry.get("activated", True):
            words = parse_names(str(entry.get("words") or "").split(","), "a phrase")
            notes.entity(f"{entry.get('name')} (phrase list)").words.update(dict.fromkeys(words))
            notes.link_entity(str(entry.get("name")), f"{entry.get('name')} (phrase list)", is_constraint=False)
    if app.get("regex_features"):
        notes.skip("regex features")
    parent_counts: Counter[object] = Counter()
    for entry in iterate_entries("entities", "hierarchicals", "composites"):
        _read_learned_entity(entry, parent_counts, notes)
    return parent_counts


def _read_learned_entity(entry: JsonObject, parent_counts: Counter[object], notes: Notes) -> None:
    """Link the machine-learned entity `entry` to its features in `notes`. Only a required feature is a constraint."""
    name = parse_name(entry.get("name"), "an entity name")
    if entry.get("instanceOf"):
        notes.link_entity(name, str(entry["instanceOf"]))
    for feature in require_list(entry.get("features"), "`features`"):
        source = get_nested_value(feature, "modelName") or f"{get_nested_value(feature, 'featureName')} (phrase list)"
        notes.link_entity(name, str(source), is_constraint=bool(get_nested_value(feature, "isRequired")))
    for child in require_list(entry.get("children"), "`children`"):
        parent_counts[str(get_nested_value(child, "name") or child)] += 1
        if isinstance(child, dict):
            _read_learned_entity(child, parent_counts, notes)
