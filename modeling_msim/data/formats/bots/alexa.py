"""The interaction model of an Alexa skill."""

from ....file_io.parsing import JsonObject
from ...accessors import get_nested_value, parse_name, require_list
from ...notes import Drafts, Notes
from ..common.languages import get_file_language, is_file_selected, set_language
from ..file import JSON, File
from .amazon import FALLBACK_INTENT, read_samples

NAME = "Alexa"
SUFFIXES = JSON


def recognises(file: File) -> bool:
    """Return whether `file` has a `languageModel`, at the top level or inside `interactionModel`.

    Args:
        file: The candidate file or directory.
    """
    return isinstance(get_nested_value(_get_model(file), "languageModel"), dict)


def _get_model(file: File) -> object:
    return get_nested_value(file.json, "interactionModel") or file.json


def read(file: File, notes: Notes) -> Drafts:
    """Yield a draft per sample. A slot type is closed only if the dialog model validates its values.

    Args:
        file: The file to read.
        notes: The state of the current read.
    """
    if not is_file_selected(file, notes):
        return
    model = _get_model(file)
    with notes.at(file, 1):
        for slot_type in notes.iterate_objects(file, get_nested_value(model, "languageModel", "types"), "`types`"):
            entity = notes.entity(slot_type.get("name"))
            for entry in require_list(slot_type.get("values"), "`values`"):
                value = get_nested_value(entry, "name", "value") if isinstance(entry, dict) else entry
                entity.add_value(value, get_nested_value(entry, "name", "synonyms"))
        _read_dialog_model(file, get_nested_value(model, "dialog", "intents"), notes)
        for intent in notes.iterate_objects(file, get_nested_value(model, "languageModel", "intents"), "`intents`"):
            yield from set_language(_read_intent(intent, notes), get_file_language(file))


def _read_intent(intent: JsonObject, notes: Notes) -> Drafts:
    name = parse_name(intent.get("name"), "an intent name")
    slots = require_list(intent.get("slots"), "`slots`")
    slot_types = {str(get_nested_value(slot, "name")): get_nested_value(slot, "type") for slot in slots}
    if any(get_nested_value(slot, "samples") for slot in slots):
        notes.skip("the samples of slots")
    samples = require_list(intent.get("samples"), "`samples`")
    yield from read_samples(samples, None if name == FALLBACK_INTENT else name, slot_types, notes)


def _read_dialog_model(file: File, intents: object, notes: Notes) -> None:
    """Mark a custom slot type in `notes` as closed if all its slots in `intents` require an entity resolution match."""
    is_validated: dict[str, list[bool]] = {}
    for intent in notes.iterate_objects(file, intents, "`dialog.intents`"):
        notes.skip("the dialog model")
        for slot in notes.iterate_objects(file, intent.get("slots"), "`slots`"):
            rules = [get_nested_value(rule, "type") for rule in require_list(slot.get("validations"), "`validations`")]
            is_validated.setdefault(str(slot.get("type")), []).append("hasEntityResolutionMatch" in rules)
    for name, flags in is_validated.items():
        if all(flags) and not name.startswith("AMAZON."):
            notes.entity(name).closed = True
