"""An Amazon Lex V1 export of a bot, an intent or a slot type."""

from ....file_io.parsing import JsonObject
from ...accessors import get_nested_value, parse_name, require_list, require_mapping, require_mappings
from ...notes import Drafts, Notes
from ..common.languages import get_file_language, is_file_selected, set_language
from ..file import JSON, File
from .amazon import FALLBACK_INTENT, read_samples

NAME = "Amazon Lex V1"
SUFFIXES = JSON


def recognises(file: File) -> bool:
    """Return whether `file` has a `resource`, and `metadata` with the import type LEX.

    Args:
        file: The candidate file or directory.
    """
    return get_nested_value(file.json, "metadata", "importType") == "LEX" and "resource" in file.json_object


def read(file: File, notes: Notes) -> Drafts:
    """Yield a draft per sample utterance. A slot type with `TOP_RESOLUTION` is closed.

    Args:
        file: The file to read.
        notes: The state of the current read.
    """
    with notes.at(file, 1):
        resource = require_mapping(file.json_object["resource"], "`resource`")
        if not is_file_selected(file, notes, resource.get("locale")):
            return
        slot_types = [resource] if "enumerationValues" in resource else resource.get("slotTypes")
        for slot_type in notes.iterate_objects(file, slot_types, "`slotTypes`"):
            _read_slot_type(slot_type, notes)
        intents = [resource] if "sampleUtterances" in resource else resource.get("intents")
        language = get_file_language(file, resource.get("locale"))
        for intent in notes.iterate_objects(file, intents, "`intents`"):
            name = parse_name(intent.get("name"), "an intent name")
            slots = require_mappings(intent.get("slots"), "`slots`")
            notes.skip("prompts and responses")
            if any(slot.get("sampleUtterances") for slot in slots):
                notes.skip("the samples of slots")
            types = {str(slot.get("name")): slot.get("slotType") for slot in slots}
            samples = require_list(intent.get("sampleUtterances"), "`sampleUtterances`")
            is_fallback = intent.get("parentIntentSignature") == FALLBACK_INTENT
            yield from set_language(read_samples(samples, None if is_fallback else name, types, notes), language)


def _read_slot_type(slot_type: JsonObject, notes: Notes) -> None:
    entity = notes.entity(slot_type.get("name"))
    entity.closed = slot_type.get("valueSelectionStrategy") == "TOP_RESOLUTION"
    for entry in require_mappings(slot_type.get("enumerationValues"), "`enumerationValues`"):
        entity.add_value(entry.get("value"), entry.get("synonyms"))
    for configuration in require_list(slot_type.get("slotTypeConfigurations"), "`slotTypeConfigurations`"):
        if pattern := get_nested_value(configuration, "regexConfiguration", "pattern"):
            entity.patterns.append(parse_name(pattern, "`regexConfiguration.pattern`"))
