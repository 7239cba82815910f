"""A Dialogflow CX agent in the JSON export format."""

from ....file_io.parsing import JsonObject
from ...accessors import parse_name, require_mappings, require_text
from ...notes import Drafts, Notes
from ..common.chunks import build_chunk_draft
from ..common.languages import is_language_selected
from ..file import DIRECTORY, File
from .dialogflow import add_entries, build_part_chunk

NAME = "Dialogflow CX"
SUFFIXES = (DIRECTORY, ".blob")


def recognises(file: File) -> bool:
    """Return whether `file` is a binary export, or a directory with `intents/*/trainingPhrases`.

    Args:
        file: The candidate file or directory.
    """
    intents = (file / "intents").list_children()
    return file.suffix == ".blob" or any((intent / "trainingPhrases").is_directory for intent in intents)


def read(directory: File, notes: Notes) -> Drafts:
    """Yield a draft per training phrase, and add the entity types. Flows and pages are recorded as unused.

    Args:
        directory: The directory to read.
        notes: The state of the current read.
    """
    if not directory.is_directory:
        raise ValueError(f"{directory}: the Dialogflow CX raw bytes format is not supported. Export the agent as JSON.")
    directory.skip_other_children(notes, "agent.json", "intents", "entityTypes")
    for entity_directory in (directory / "entityTypes").list_children(DIRECTORY):
        with notes:
            _read_entity_type(entity_directory, notes)
    for intent_directory in (directory / "intents").list_children(DIRECTORY):
        with notes:
            yield from _read_intent(intent_directory, notes)


def _read_settings(directory: File, notes: Notes) -> JsonObject:
    file = next(iter(directory.list_children(".json")), directory / f"{directory.name}.json")
    return {"displayName": directory.name, **file.read_object(notes)}


def _list_language_files(directory: File, notes: Notes) -> list[File]:
    return [file for file in directory.list_children(".json") if is_language_selected(file.path.stem, notes)]


def _read_entity_type(directory: File, notes: Notes) -> None:
    settings = _read_settings(directory, notes)
    is_regex = settings.get("kind") == "KIND_REGEXP"
    is_open = settings.get("autoExpansionMode") == "AUTO_EXPANSION_MODE_DEFAULT"
    is_fuzzy = bool(settings.get("enableFuzzyExtraction"))
    if (directory / "excludedPhrases").is_directory:
        notes.skip("excluded phrases")
    for file in _list_language_files(directory / "entities", notes):
        entries = file.read_object(notes).get("entities")
        add_entries(
            settings["displayName"], file, entries, notes, is_regex=is_regex, is_open=is_open, is_fuzzy=is_fuzzy
        )


def _read_intent(directory: File, notes: Notes) -> Drafts:
    settings = _read_settings(directory, notes)
    intent = None if settings.get("isFallback") else parse_name(settings["displayName"], "`displayName`")
    parameters = notes.iterate_objects(notes.location[0], settings.get("parameters"), "`parameters`")
    entity_types = {str(parameter.get("id")): parameter.get("entityType") for parameter in parameters}
    files = _list_language_files(directory / "trainingPhrases", notes)
    if isinstance(priority := settings.get("priority"), int) and priority < 0:
        notes.skip(f"intent {intent!r} (its priority is Ignore)")
        return
    if intent and not files:
        notes.skip(f"intent {intent!r} (no examples)")
    for file in files:
        for phrase in notes.iterate_objects(file, file.read_object(notes).get("trainingPhrases"), "`trainingPhrases`"):
            with notes:
                chunks = []
                for part in require_mappings(phrase.get("parts"), "`parts`"):
                    name = part.get("parameterId")
                    text = require_text(part.get("text", ""))
                    chunks.append(build_part_chunk(text, name, entity_types.get(str(name)), notes))
                yield build_chunk_draft(chunks, intent, notes, file.path.stem)
