"""An IBM Watson Assistant skill: intents, entities and counterexamples."""

import re

from ....file_io.parsing import JsonObject
from ...accessors import (
    get_nested_value,
    parse_name,
    parse_names,
    require_list,
    require_mappings,
    require_text,
    truncate_repr,
)
from ...drafts import Chunk, Draft
from ...entities import get_builtin_kind
from ...notes import Drafts, Notes
from ..common.chunks import build_chunk_draft, split_chunks
from ..common.languages import is_file_selected, set_language
from ..common.offsets import convert_to_code_points, select_innermost
from ..file import JSON, File

NAME = "Watson Assistant"
SUFFIXES = JSON

_ENTITY_REFERENCE = re.compile(r"(?<![A-Za-z0-9])@([\w-]+)(?::(?:\(([^()]+)\)|([\w-]+)))?")  # @entity, @entity:value


def _get_workspace(file: File) -> JsonObject:
    workspace = file.json_object.get("workspace")
    return workspace if isinstance(workspace, dict) else file.json_object


def recognises(file: File) -> bool:
    """Return whether `file`, or its `workspace`, has `intents` whose `examples` are objects with `text`.

    Args:
        file: The candidate file or directory.
    """
    intents = _get_workspace(file).get("intents")
    return isinstance(intents, list) and any(
        get_nested_value(intent, "intent") is not None
        and isinstance(examples := intent.get("examples"), list)
        and any(isinstance(example, dict) and "text" in example for example in examples)
        for intent in intents
    )


def read(file: File, notes: Notes) -> Drafts:
    """Yield a draft per example. Counterexamples are out of scope.

    Args:
        file: The file to read.
        notes: The state of the current read.
    """
    workspace = _get_workspace(file)
    language = workspace.get("language") or file.json_object.get("language")
    if is_file_selected(file, notes, language):
        with notes.at(file, 1):
            yield from set_language(_read_workspace(workspace, file, notes), language)


def _read_workspace(workspace: JsonObject, file: File, notes: Notes) -> Drafts:
    for key in ("dialog_nodes", "actions"):
        if workspace.get(key):
            notes.skip(f"key {key!r}")
    for entry in notes.iterate_objects(file, workspace.get("entities"), "`entities`"):
        _read_entity(entry, notes)
    groups: list[tuple[str | None, object]] = [
        (parse_name(intent.get("intent"), "`intent`"), intent.get("examples"))
        for intent in notes.iterate_objects(file, workspace.get("intents"), "`intents`")
    ]
    for name, examples in [*groups, (None, workspace.get("counterexamples"))]:
        if name and not examples:
            notes.skip(f"intent {name!r} (no examples)")
        for example in notes.iterate_objects(file, examples, "`examples`"):
            with notes:
                yield _parse_example(example, name, notes)


def _read_entity(entry: JsonObject, notes: Notes) -> None:
    name = parse_name(entry.get("entity"), "`entity`")
    entity = notes.entity(name)
    entity.kind = get_builtin_kind(name.removeprefix("sys-")) if name.startswith("sys-") else None
    entity.is_unlabelled = True
    entity.closed = not entry.get("fuzzy_match")
    for value in require_mappings(entry.get("values"), "`values`"):
        if value.get("type") == "patterns":
            entity.patterns += parse_names(value.get("patterns"), "a pattern")
        else:
            entity.add_value(value.get("value"), value.get("synonyms"))
    if entry.get("fuzzy_match"):
        entity.add_partial_matches()


def _parse_example(example: JsonObject, intent: str | None, notes: Notes) -> Draft:
    def build_chunk(match: re.Match[str]) -> Chunk:
        return Chunk(match[2] or match[3], match[1], match[1]) if match[1] in notes.entities else Chunk(match[0])

    text = require_text(example.get("text"))
    spans = []
    for mention in require_mappings(example.get("mentions"), "`mentions`"):
        location = require_list(mention.get("location"), "`location`")
        if len(location) != 2:
            raise ValueError(f"`location` must be a start and an end offset, got {truncate_repr(location)}")
        entity = notes.entity(mention.get("entity"))  # an annotation makes the entity contextual, and thus open
        entity.closed = False
        entity.is_unlabelled = False
        spans.append({"label": mention.get("entity"), "start": location[0], "end": location[1]})
    if not spans:
        return build_chunk_draft(split_chunks(text, _ENTITY_REFERENCE, build_chunk), intent, notes)
    slots = select_innermost(convert_to_code_points(spans, text, notes, utf16=None), notes)
    return {"text": text, "intent": intent, "slots": slots}
