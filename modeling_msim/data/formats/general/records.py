"""JSON Lines, and JSON documents with records in an array, by split or by intent."""

from collections.abc import Iterator

from ....file_io.parsing import Node
from ...extras import EXTRAS_FILE, read_extras
from ...notes import Drafts, Notes
from ...splits import resolve_split_alias
from ..common.field_names import TEXT_FIELDS, find_fields
from ..common.groups import find_text_list_key, iterate_texts, read_record
from ..common.spans import MarkupDetector
from ..file import JSON, File

NAME = "JSON and JSON Lines (records, intents with lists of texts, doccano, spaCy, tokens with tags)"
SUFFIXES = JSON


def recognises(file: File) -> bool:
    """Return whether `file` has JSON lines, an array, one record, or records by split or under a key such as `data`.

    Args:
        file: The candidate file or directory.
    """
    if not isinstance(file.json, Node):
        return file.is_json and isinstance(file.json, list | None)
    has_text = TEXT_FIELDS & {*find_fields(tuple(file.json))}
    has_records = has_text or find_text_list_key(file.json) or _unwrap_records(file, file.json)
    return bool(has_records) or _has_splits(file.json) or file.name == EXTRAS_FILE


def _has_splits(document: Node) -> bool:
    return any(resolve_split_alias(key) and isinstance(value, list) for key, value in document.items())


def _unwrap_records(file: File, document: Node) -> list[object] | None:
    """Return the records of `document`: under a key such as `data` or `intents`, or in an intent -> texts mapping."""
    fields = find_fields(tuple(document))
    items = document.get(fields.get("text", "annotations")) or document.get("intents")
    if isinstance(items, list) and not all(isinstance(item, str) for item in items):
        return None if fields.get("intent", "intents") != "intents" and find_text_list_key(document) else items
    # In a directory, a bare mapping to lists of strings is more likely a lookups file.
    texts_by_intent = items or (None if file.is_discovered or TEXT_FIELDS & {*fields} else document)
    if isinstance(texts_by_intent, dict) and all(isinstance(texts, list) for texts in texts_by_intent.values()):
        return [{"intent": intent, "utterances": texts} for intent, texts in texts_by_intent.items()]
    return None


def _iterate_all_records(file: File, notes: Notes) -> Iterator[object]:
    if isinstance(file.json, Node) and _has_splits(file.json):
        return (item for items in file.json.values() if isinstance(items, list) for item in items)
    items = _unwrap_records(file, file.json) if isinstance(file.json, Node) else None
    return file.iterate_items(Notes(notes.formats), items)


def read(file: File, notes: Notes) -> Drafts:
    """Yield a draft per record.

    Args:
        file: The file to read.
        notes: The state of the current read.
    """
    markup = MarkupDetector(lambda: iterate_texts(_iterate_all_records(file, notes)))
    if not isinstance(file.json, Node):
        yield from _read_items(file, None, markup, notes)
    elif file.name == EXTRAS_FILE:
        with notes.at(file, 1):
            read_extras(file.json, notes)
    elif not _has_splits(file.json):
        yield from _read_items(file, _unwrap_records(file, file.json), markup, notes)
    else:  # {"train": [...], "test": [...]}; CLINC150 adds out-of-scope splits such as "oos_test"
        for key, items in file.json.items():
            split = resolve_split_alias(key.removeprefix("oos_"))
            if not split or not isinstance(items, list):
                notes.skip(f"key {key!r}")
                continue
            for draft in _read_items(file, items, markup, notes):
                draft["split"] = split
                if key.startswith("oos_"):
                    draft["intent"] = None
                yield draft


def _read_items(file: File, items: list[object] | None, markup: MarkupDetector, notes: Notes) -> Drafts:
    for item in file.iterate_items(notes, items):
        yield from read_record(item, markup, notes)
