"""Snips NLU YAML: one document per intent or entity."""

import re

from ....file_io.parsing import JsonObject
from ...accessors import parse_name, require_list, truncate_repr
from ...drafts import Chunk
from ...notes import Drafts, Notes
from ..common.chunks import build_chunk_draft, split_chunks
from ..file import YAML, File
from .snips_json import add_entity_value, build_slot_chunk

NAME = "Snips"
SUFFIXES = YAML

_SLOT = re.compile(r"\[([^\[\]:]++)(?::([^\[\]]++))?\](?:\(([^)\[]+)\))?")


def recognises(file: File) -> bool:
    """Return whether `file` has a document whose `type` is `intent` or `entity`.

    Args:
        file: The candidate file or directory.
    """
    return any(document.get("type") in ("intent", "entity") for document in file.yaml)


def read(file: File, notes: Notes) -> Drafts:
    """Yield a draft per utterance. The slot syntax is `[slot:entity](words)`; without `(words)` it is a placeholder.

    Args:
        file: The file to read.
        notes: The state of the current read.
    """
    for document in file.yaml:
        with notes.at(file, document.line):
            document_type = document.get("type")
            name = parse_name(document.get("name"), "`name`")
            if document_type == "intent":
                yield from _read_intent(name, document, file, notes)
            elif document_type == "entity":
                for entry in require_list(document.get("values"), "`values`"):
                    value, *synonyms = entry if isinstance(entry, list) and entry else [entry]
                    notes.at(file, getattr(value, "line", document.line))
                    add_entity_value(name, document, value, synonyms, notes)
            else:
                raise ValueError(f"`type` must be intent or entity, got {truncate_repr(document_type)}")


def _read_intent(name: str, document: JsonObject, file: File, notes: Notes) -> Drafts:
    slots = notes.iterate_objects(file, document.get("slots"), "`slots`")
    entity_names = {parse_name(slot.get("name"), "a slot name"): slot.get("entity") for slot in slots}
    utterances = require_list(document.get("utterances"), "`utterances`")
    for label, entity, _ in (match for text in utterances if isinstance(text, str) for match in _SLOT.findall(text)):
        entity_names[label.strip()] = entity_names.get(label.strip()) or entity
    if not utterances:
        notes.skip(f"intent {name!r} (no examples)")

    def build_chunk(match: re.Match[str]) -> Chunk:
        return build_slot_chunk(match[3], match[1], match[2] or entity_names[match[1].strip()], notes)

    for utterance in filter(None, utterances):
        with notes.at(file, getattr(utterance, "line", notes.location[1])):
            if not isinstance(utterance, str):
                raise ValueError(
                    f"quote an utterance that starts with [ or contains a colon: {truncate_repr(utterance)}"
                )
            if re.search(r"\[|\]", _SLOT.sub("", utterance)) or re.search(r"\]\([^)\[]*(\[|$)", utterance):
                raise ValueError(f"unterminated slot annotation in {truncate_repr(utterance)}")
            yield build_chunk_draft(split_chunks(utterance.strip(), _SLOT, build_chunk), name, notes)
