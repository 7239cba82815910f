"""An Amazon Lex V2 bot directory, or one locale directory from its `BotLocales`."""

from ...accessors import get_nested_value, parse_name, require_list
from ...notes import Drafts, Notes
from ..common.chunks import build_chunk_draft
from ..common.languages import is_language_selected
from ..file import DIRECTORY, File
from .amazon import FALLBACK_INTENT, parse_sample

NAME = "Amazon Lex V2"
SUFFIXES = (DIRECTORY,)

CompositeTypes = dict[str, dict[str, object]]  # composite type name -> ".subslot" -> type name


def recognises(file: File) -> bool:
    """Return whether `file` is a directory with `BotLocales` or `BotLocale.json`.

    Args:
        file: The candidate file or directory.
    """
    return (file / "BotLocales").is_directory or (file / "BotLocale.json").is_file


def read(directory: File, notes: Notes) -> Drafts:
    """Yield a draft per sample utterance of the selected locales.

    Args:
        directory: The directory to read.
        notes: The state of the current read.
    """
    notes.consumed_files |= {directory.get_sibling(name).canonical_path for name in ("Manifest.json", "manifest.json")}
    for locale in (directory / "BotLocales").list_children(DIRECTORY) or [directory]:
        with notes:
            language = str((locale / "BotLocale.json").read_object(notes).get("identifier") or locale.name)
            if is_language_selected(language, notes):
                locale.skip_other_children(notes, "BotLocale.json", "Intents", "SlotTypes")
                composite_types = _read_slot_types(locale, notes)
                for intent_directory in (locale / "Intents").list_children(DIRECTORY):
                    yield from _read_intent(intent_directory, composite_types, language, notes)


def _read_slot_types(locale: File, notes: Notes) -> CompositeTypes:
    """Add the slot types of `locale` to `notes`, and return the composite ones."""
    files = [directory / "SlotType.json" for directory in (locale / "SlotTypes").list_children(DIRECTORY)]
    name_by_id = {str(file.read_object(notes).get("identifier")): file.json_object.get("name") for file in files}
    composite_types: CompositeTypes = {}
    for file in files:
        settings = file.read_object(notes)
        name = parse_name(settings.get("name", file.path.parent.name), "a slot type name")
        entity = notes.entity(name)
        strategy = get_nested_value(settings, "valueSelectionSetting", "resolutionStrategy")
        entity.closed = str(strategy).replace("_", "").lower() == "topresolution"
        if pattern := get_nested_value(settings, "valueSelectionSetting", "regexFilter", "pattern"):
            entity.patterns.append(parse_name(pattern, "`regexFilter.pattern`"))
        for entry in notes.iterate_objects(file, settings.get("slotTypeValues"), "`slotTypeValues`"):
            synonyms = [get_nested_value(item, "value") for item in require_list(entry.get("synonyms"), "`synonyms`")]
            entity.add_value(get_nested_value(entry, "sampleValue", "value"), synonyms)
        subslots = get_nested_value(settings, "compositeSlotTypeSetting", "subSlots")
        for subslot in notes.iterate_objects(file, subslots, "`subSlots`"):
            reference = subslot.get("slotTypeName") or subslot.get("slotTypeId")
            composite_types.setdefault(name, {})[f".{subslot.get('name')}"] = (
                name_by_id.get(str(reference)) or reference
            )
    return composite_types


def _read_intent(directory: File, composite_types: CompositeTypes, language: str, notes: Notes) -> Drafts:
    slot_types: dict[str, object] = {}
    for slot_directory in (directory / "Slots").list_children(DIRECTORY):
        slot = (slot_directory / "Slot.json").read_object(notes)
        label = str(slot.get("name", slot_directory.name))
        slot_types[label] = slot.get("slotTypeName")
        for suffix, subslot_type in composite_types.get(str(slot_types[label]), {}).items():
            slot_types[label + suffix] = subslot_type
        if get_nested_value(slot, "valueElicitationSetting", "sampleUtterances"):
            notes.skip("the samples of slots")
    file = directory / "Intent.json"
    settings = file.read_object(notes)
    name = parse_name(settings.get("name", directory.name), "the intent name")
    intent = None if settings.get("parentIntentSignature") == FALLBACK_INTENT else name
    notes.skip("prompts and responses")
    if intent and not settings.get("sampleUtterances"):
        notes.skip(f"intent {name!r} (no examples)")
    for sample in notes.iterate_objects(file, settings.get("sampleUtterances"), "`sampleUtterances`"):
        with notes:
            yield build_chunk_draft(parse_sample(sample.get("utterance"), slot_types, notes), intent, notes, language)
