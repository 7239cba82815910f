"""Azure conversational language understanding (CLU): a project, or an array of labelled utterances."""

from ....file_io.parsing import JsonObject
from ...accessors import (
    get_nested_value,
    parse_name,
    parse_offset,
    require_list,
    require_mapping,
    require_mappings,
    require_text,
)
from ...drafts import Draft, Span
from ...entities import get_builtin_kind
from ...notes import Drafts, Notes
from ..common.languages import is_language_selected
from ..common.offsets import convert_to_code_points, select_innermost
from ..file import JSON, File
from .luis import OUT_OF_SCOPE_INTENT, has_entity_key

NAME = "Azure CLU"
SUFFIXES = JSON


def recognises(file: File) -> bool:
    """Return whether `file` is a project with `assets`, or has entities with `category` and `offset`.

    Args:
        file: The candidate file or directory.
    """
    project = file.json_object
    if isinstance(project.get("assets"), dict) and {"metadata", "projectFileVersion"} & {*project}:
        return True
    return has_entity_key(file.sample_objects, "offset") and has_entity_key(file.sample_objects, "category")


def read(file: File, notes: Notes) -> Drafts:
    """Yield a draft per utterance. `stringIndexType` sets the offset unit, and `dataset` the split.

    Args:
        file: The file to read.
        notes: The state of the current read.
    """
    assets = file.json_object.get("assets")
    unit = file.json_object.get("stringIndexType") or "Utf16CodeUnit"
    if unit not in ("Utf16CodeUnit", "UnicodeCodePoint"):
        raise ValueError(f"{file}, line 1: `stringIndexType` must be Utf16CodeUnit or UnicodeCodePoint, got {unit!r}")
    with notes.at(file, 1):
        items = None if assets is None else require_list(get_nested_value(assets, "utterances"), "`utterances`")
        intents = {OUT_OF_SCOPE_INTENT}
        train_labels = set()
        for item in file.iterate_items(notes, items):
            with notes:
                utterance = require_mapping(item, "an utterance")
                language = utterance.get("language") or get_nested_value(file.json, "metadata", "language")
                if is_language_selected(language, notes):
                    draft = _parse_utterance(utterance, unit == "Utf16CodeUnit", notes)
                    intents.add(str(draft["intent"]))
                    train_labels |= {span["label"] for span in draft["slots"] if str(draft["split"]).lower() != "test"}
                    yield draft | {"language": str(language or "")}
        for entry in notes.iterate_objects(file, get_nested_value(assets, "entities"), "`entities`"):
            _read_entity(entry, str(entry.get("category")) in train_labels, file, notes)
        for intent in notes.iterate_objects(file, get_nested_value(assets, "intents"), "`intents`"):
            if str(intent.get("category")) not in intents:
                notes.skip(f"intent {intent.get('category')!r} (no examples)")


def _parse_utterance(utterance: JsonObject, utf16: bool, notes: Notes) -> Draft:
    text = require_text(utterance.get("text"))
    intent = utterance.get("intent") or ""
    spans: list[Span] = []
    for entity in require_mappings(utterance.get("entities"), "`entities`"):
        label = parse_name(entity.get("category"), "an entity's `category`")
        start = parse_offset(entity.get("offset"))
        spans.append({"label": label, "start": start, "end": start + parse_offset(entity.get("length"))})
    return {
        "text": text,
        "intent": None if intent == OUT_OF_SCOPE_INTENT else intent,
        "slots": select_innermost(convert_to_code_points(spans, text, notes, utf16=utf16), notes),
        "split": utterance.get("dataset"),
    }


def _read_entity(entry: JsonObject, is_learned: bool, file: File, notes: Notes) -> None:
    """Add `entry` to `notes` as the union of its components. A required or sole component is a constraint."""
    entity = notes.entity(entry.get("category"))
    components = {key for key in ("list", "regex", "prebuilts") if entry.get(key)}
    if is_learned:
        components.add("learned")
    required = {*map(str, require_list(entry.get("requiredComponents"), "`requiredComponents`"))} or components
    for sublist in notes.iterate_objects(file, get_nested_value(entry, "list", "sublists"), "`sublists`"):
        synonyms = [
            word
            for translation in notes.iterate_objects(file, sublist.get("synonyms"), "`synonyms`")
            if is_language_selected(translation.get("language"), notes)
            for word in require_list(translation.get("values"), "`values`")
        ]
        if synonyms:
            entity.add_value(sublist.get("listKey"), synonyms, matches_value=False)
    for expression in notes.iterate_objects(file, get_nested_value(entry, "regex", "expressions"), "`expressions`"):
        if is_language_selected(expression.get("language"), notes):
            entity.patterns.append(parse_name(expression.get("regexPattern"), "`regexPattern`"))
    prebuilts = notes.iterate_objects(file, entry.get("prebuilts"), "`prebuilts`")
    kinds = {get_builtin_kind(str(prebuilt.get("category"))) for prebuilt in prebuilts}
    entity.kind = kinds.pop() if len(kinds) == 1 else None
    entity.closed = required == {"list"}
    entity.is_unlabelled = not is_learned
