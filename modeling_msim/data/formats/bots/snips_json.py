"""Snips NLU JSON: chunked utterances, and entities with their values."""

from ....file_io.parsing import JsonObject, parse_bool
from ...accessors import parse_name, require_mapping, require_mappings, require_text
from ...drafts import Chunk
from ...entities import register_builtin_type
from ...notes import Drafts, Notes
from ..common.chunks import build_chunk_draft
from ..common.languages import normalize_language
from ..file import JSON, File

NAME = "Snips"
SUFFIXES = JSON


def recognises(file: File) -> bool:
    """Return whether `file` has an `intents` object whose values are not lists of texts.

    Args:
        file: The candidate file or directory.
    """
    intents = file.json_object.get("intents")
    return isinstance(intents, dict) and not (intents and all(isinstance(body, list) for body in intents.values()))


def read(file: File, notes: Notes) -> Drafts:
    """Yield a draft per utterance, with `slot_name` as the slot label, and add the entities.

    Args:
        file: The file to read.
        notes: The state of the current read.
    """
    for intent, body in require_mapping(file.json_object["intents"], "`intents`").items():
        with notes.at(file, getattr(body, "line", 1)):
            if not (utterances := require_mapping(body, f"the intent {intent!r}").get("utterances")):
                notes.skip(f"intent {intent!r} (no examples)")
            for utterance in notes.iterate_objects(file, utterances, "`utterances`"):
                with notes:
                    chunks = [
                        build_slot_chunk(
                            require_text(part.get("text")), part.get("slot_name"), part.get("entity"), notes
                        )
                        for part in require_mappings(utterance.get("data"), "`data`")
                    ]
                    yield build_chunk_draft(chunks, intent, notes, normalize_language(file.json_object.get("language")))
    with notes.at(file, 1):
        for name, body in require_mapping(file.json_object.get("entities"), "`entities`").items():
            settings = require_mapping(body, f"the entity {name!r}")
            for entry in notes.iterate_objects(file, settings.get("data"), "an entity's `data`"):
                add_entity_value(name, settings, entry.get("value"), entry.get("synonyms"), notes)


def build_slot_chunk(text: str | None, slot_name: object, entity_name: object, notes: Notes) -> Chunk:
    """Return a chunk. `slot_name` and `entity_name` default to each other; without both, the chunk is literal.

    Args:
        text: The text of the chunk, or None for a template placeholder.
        slot_name: The slot label, if any.
        entity_name: The entity name, if any.
        notes: The state of the current read.
    """
    if not slot_name and not entity_name:
        return Chunk(text)
    label = parse_name(slot_name or entity_name, "a slot name")
    name = parse_name(entity_name or slot_name, "a slot's entity")
    if name.startswith("snips/"):
        register_builtin_type(name, notes)
    return Chunk(text, label, name)


def add_entity_value(name: str, settings: JsonObject, value: object, synonyms: object, notes: Notes) -> None:
    """Add one value to an entity.

    Args:
        name: The entity name.
        settings: The entity definition, with `automatically_extensible` and `use_synonyms`.
        value: The canonical value.
        synonyms: A list of surface forms.
        notes: The state of the current read.
    """
    entity = notes.entity(name)
    entity.closed = not parse_bool(settings.get("automatically_extensible", True), "`automatically_extensible`")
    if synonyms and not parse_bool(settings.get("use_synonyms", True), "`use_synonyms`"):
        notes.skip(f"synonyms of {name!r} (use_synonyms is false)")
        synonyms = []
    entity.add_value(value, synonyms, strict=True)
