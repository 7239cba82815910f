"""The JSON training data of Rasa 0 and 1."""

from ....file_io.parsing import JsonObject
from ...accessors import parse_name, require_list, require_mapping
from ...notes import Drafts, Notes
from ..common.fields import parse_record
from ..file import JSON, File
from .sections import apply_rasa_semantics, read_lookup_file, read_section_item

NAME = "Rasa"
SUFFIXES = JSON

_SECTIONS = {  # key -> section type, name key, items key
    "lookup_tables": ("lookup", "name", "elements"),
    "entity_synonyms": ("synonym", "value", "synonyms"),
    "regex_features": ("regex", "name", "pattern"),
}


def recognises(file: File) -> bool:
    """Return whether `file` has the key `rasa_nlu_data`.

    Args:
        file: The candidate file or directory.
    """
    return "rasa_nlu_data" in file.json_object


def read(file: File, notes: Notes) -> Drafts:
    """Yield a draft per example, and add the synonyms, regexes and lookup tables.

    Args:
        file: The file to read.
        notes: The state of the current read.
    """
    with notes.at(file, 1):
        for key, entries in require_mapping(file.json_object["rasa_nlu_data"], "`rasa_nlu_data`").items():
            if key in ("common_examples", "intent_examples", "entity_examples", *_SECTIONS):
                for entry in notes.iterate_objects(file, entries, f"`{key}`"):
                    with notes:
                        yield from _read_entry(key, entry, file, notes)
            elif entries:
                notes.skip(f"key {key!r}")


def _read_entry(key: str, entry: JsonObject, file: File, notes: Notes) -> Drafts:
    if key.endswith("examples"):
        draft = parse_record({"entities": [], **entry}, notes)
        yield apply_rasa_semantics(draft | {"intent": draft["intent"] or "", "may_be_unlabelled": True}, notes)
    elif isinstance(path := entry.get("elements"), str):
        read_lookup_file(parse_name(entry.get("name"), "a lookup table's `name`"), path, file, notes)
    else:
        section_type, name_key, items_key = _SECTIONS[key]
        items = entry.get(items_key)
        for item in [items] if section_type == "regex" else require_list(items, f"`{items_key}`"):
            name = parse_name(entry.get(name_key), f"a {section_type}'s `{name_key}`")
            yield from read_section_item(section_type, name, item, notes)
