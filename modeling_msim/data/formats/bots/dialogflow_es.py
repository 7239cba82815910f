"""A Dialogflow ES agent directory, or one intent file."""

import re
from typing import NamedTuple

from ....file_io.parsing import JsonObject
from ...accessors import get_nested_value, parse_name, require_mappings, require_text
from ...drafts import Chunk
from ...notes import Drafts, Notes
from ..common.chunks import build_chunk_draft, split_chunks
from ..common.languages import is_language_selected
from ..file import DIRECTORY, File
from .dialogflow import add_entries, build_part_chunk

NAME = "Dialogflow ES"
SUFFIXES = (DIRECTORY, ".json")

_LANGUAGE_FILE_NAME = re.compile(r"(.*)_(?:usersays|entries)_([\w-]+)\.json")
_PLACEHOLDER = re.compile(r"(?<![A-Za-z0-9])@([\w.-]*\w)(?::([\w-]+))?", re.ASCII)


class _Translation(NamedTuple):
    file: File
    entries: object
    language: str


class _Resource(NamedTuple):
    """An intent or an entity type, with its phrases or entries in each selected language."""

    settings: JsonObject
    translations: list[_Translation]


def recognises(file: File) -> bool:
    """Return whether `file` is a phrase file, or a directory with `intents` and `agent.json` or phrase files.

    Args:
        file: The candidate file or directory.
    """
    if not file.is_directory:
        is_phrase_file = "_usersays_" in file.name and isinstance(file.json, list)
        return get_nested_value(file.json, "userSays") is not None or is_phrase_file
    names = [intent.name for intent in (file / "intents").list_children(".json")]
    return bool(names) and ((file / "agent.json").is_file or any("_usersays_" in name for name in names))


def read(file: File, notes: Notes) -> Drafts:
    """Yield a draft per phrase. `intents/x.json` has an intent's settings, and `x_usersays_en.json` its phrases.

    Args:
        file: The file to read.
        notes: The state of the current read.
    """
    intent_files = [file]
    language = None
    if file.is_directory:
        intent_files = (file / "intents").list_children(".json")
        file.skip_other_children(notes, "agent.json", "package.json", "intents", "entities")
        with notes:
            language = (file / "agent.json").read_object(notes).get("language")
        for entity_type in _load_resources((file / "entities").list_children(".json"), "entries", language, notes):
            _read_entity_type(entity_type, notes)
    for intent in _load_resources(intent_files, "userSays", language, notes):
        yield from _read_intent(intent, notes)


def _load_resources(files: list[File], key: str, default_language: object, notes: Notes) -> list[_Resource]:
    """Group `files` by resource. Legacy exports store the default language's list in the settings, under `key`."""
    groups: dict[str, dict[str, File]] = {}
    for file in files:
        match = _LANGUAGE_FILE_NAME.fullmatch(file.name)
        groups.setdefault(match[1] if match else file.path.stem, {}).update({match[2]: file} if match else {})
    resources = []
    for name, language_files in groups.items():
        with notes:
            settings_file = files[0].get_sibling(f"{name}.json")
            notes.consumed_files.add(settings_file.canonical_path)
            settings = {"name": name, **settings_file.read_object(notes)}
            translations = [
                _Translation(file, file.json, language)
                for language, file in language_files.items()
                if is_language_selected(language, notes)
            ]
            if settings.get(key) and language_files:
                notes.skip(f"the legacy `{key}` in {settings_file.name} (superseded by per-language files)")
            elif settings.get(key) and is_language_selected(default_language, notes):
                translations.append(_Translation(settings_file, settings[key], str(default_language or "")))
            resources.append(_Resource(settings, translations))
    return resources


def _read_entity_type(entity_type: _Resource, notes: Notes) -> None:
    settings = entity_type.settings
    is_regex = bool(settings.get("isRegexp"))
    is_open = bool(settings.get("automatedExpansion"))
    is_fuzzy = bool(settings.get("allowFuzzyExtraction"))
    for file, entries, _ in entity_type.translations:
        with notes.at(file, 1):
            add_entries(settings["name"], file, entries, notes, is_regex=is_regex, is_open=is_open, is_fuzzy=is_fuzzy)


def _read_intent(resource: _Resource, notes: Notes) -> Drafts:
    settings = resource.settings
    name = settings["name"]
    for key in ("contexts", "events", "responses"):
        if settings.get(key):
            notes.skip(key)
    if settings.get("priority") == -1:
        notes.skip(f"intent {name!r} (its priority is Ignore)")
        return
    if not settings.get("fallbackIntent") and not any(translation.entries for translation in resource.translations):
        notes.skip(f"intent {name!r} (no examples)")
    for file, phrases, language in resource.translations:
        with notes.at(file, 1):
            for phrase in notes.iterate_objects(file, phrases, "the training phrases"):
                with notes:
                    intent = None if settings.get("fallbackIntent") else parse_name(name, "the intent name")
                    yield build_chunk_draft(_parse_phrase(phrase, notes), intent, notes, language)


def _parse_phrase(phrase: JsonObject, notes: Notes) -> list[Chunk]:
    chunks = [
        build_part_chunk(require_text(part.get("text", "")), part.get("alias"), part.get("meta"), notes)
        for part in require_mappings(phrase.get("data"), "`data`")
    ]
    if not phrase.get("isTemplate"):
        return chunks
    text = "".join(chunk.text or "" for chunk in chunks)
    return split_chunks(text, _PLACEHOLDER, lambda match: build_part_chunk(None, match[2], match[1], notes))
