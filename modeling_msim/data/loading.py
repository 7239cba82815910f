"""Entry points that read and validate a data source."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ..file_io.lookups import read_lookups
from ..file_io.parsing import JsonObject, disable_gc, read_lines
from ..file_io.schema import read_schema
from ..records import Example, Lookups, Schema
from .accessors import truncate_repr
from .checks import Locations, Splits, validate_drafts
from .corpora import CORPORA, read_corpus
from .entities import build_lookups_and_schema
from .formats.common.languages import parse_language_option, resolve_languages
from .formats.dispatch import filter_by_suffix, read_file
from .formats.file import File
from .formats.general.objects import read_objects
from .formats.registry import load_formats
from .notes import Drafts, Entity, Notes, SourceLocation

Source = str | os.PathLike[str] | Mapping[str, object] | Iterable[Mapping[str, object]]
"""A corpus name, a file or directory path, a `Dataset`, a `DatasetDict` or a list of records."""


@dataclass
class Data:
    """Validated examples, with the metadata of their source.

    Attributes:
        splits: The examples of each non-empty split: train, validation and test.
        lookups: Slot label -> canonical value -> synonyms, for the slots in the training split.
        synonyms: Surface form -> canonical value, for every slot.
        unused: Descriptions of the parts of the source that are not used.
        name: The corpus name or the base name of the file. It never contains a path, so it is safe to publish.
        credit: The authors and the licence of a corpus.
        warnings: The assumptions made while reading, with their locations.
        schema: The rules that the source defines for the slots in the training split.
        responses: The responses of each Rasa retrieval intent, by full name such as `faq/ask_name`.
        places: The source location of each example in `splits`: a file, and a line, row or record number.
        languages: The BCP 47 tags of the languages that were read. Empty if neither source nor caller declares any.
    """

    splits: dict[str, list[Example]]
    lookups: Lookups = field(default_factory=dict)
    synonyms: dict[str, str] = field(default_factory=dict)
    unused: list[str] = field(default_factory=list)
    name: str = "records"
    credit: str | None = None
    warnings: list[str] = field(default_factory=list)
    schema: Schema = field(default_factory=dict)
    responses: dict[str, list[JsonObject]] = field(default_factory=dict)
    places: dict[str, list[SourceLocation]] = field(default_factory=dict)
    languages: list[str] = field(default_factory=list)


@disable_gc()
def read_data(
    source: Source,
    split_requests: bool = False,
    language: str | Sequence[str] | None = None,
    lookups: str | Path | JsonObject | None = None,
    schema: str | Path | JsonObject | None = None,
) -> Data:
    """Read and validate `source`. Results are not cached.

    Args:
        source: A corpus name, a file or directory path, a `Dataset`, a `DatasetDict` or a list of records.
        split_requests: Whether a record with several `requests` yields one example per request.
        language: The languages to read from a multilingual export: tags such as "es,fr", or "all". By default,
            English and Chinese, or all languages if the export has neither. For other data, it declares the language.
        lookups: Slot values, as for `read_lookups`. They are used only to fill templates.
        schema: Slot rules, as for `read_schema`. They are used only to fill templates.

    Raises:
        ValueError: If the data is malformed. The message has the file, line and cause of the first errors.
        OSError: If a file is missing or unreadable, or a corpus download fails.
    """
    notes = Notes(load_formats(), parse_language_option(language))
    notes.external_entities = _build_external_entities(lookups, schema)
    name, drafts = _open_source(source, notes)
    splits, locations = validate_drafts(drafts, notes, split_requests)
    if not splits and notes.skipped_languages and not notes.requested_languages:
        return read_data(source, split_requests, list(notes.skipped_languages), lookups, schema)
    if not splits:
        raise ValueError(f"{name}: no utterances found" + "".join(f"\nnot used: {part}" for part in notes.unused))
    return _build_data(name, splits, locations, notes)


def read_utterances(source: str | os.PathLike[str] | Iterable[str]) -> list[str]:
    """Return the unlabelled utterances in `source`.

    Args:
        source: The path of a text file with one utterance per line, or the utterances themselves.

    Raises:
        ValueError: If the file is empty or has the suffix of a structured format, or an utterance is not a string.
    """
    if isinstance(source, str | os.PathLike):
        path = Path(source).expanduser()
        if filter_by_suffix(load_formats(), path.suffix.lower()) or path.suffix.lower() == ".tsv":
            raise ValueError(f"{source}: expected a plain .txt file with one unlabelled utterance per line.")
        if not (lines := read_lines(path)):
            raise ValueError(f"{source}: no utterances found")
        return lines
    texts = list(source)
    for index, text in enumerate(texts):
        if not isinstance(text, str):
            raise ValueError(f"Unlabelled utterances must be strings, got {truncate_repr(text)} at index {index}.")
    return texts


def _build_external_entities(
    lookups: str | Path | JsonObject | None, schema: str | Path | JsonObject | None
) -> dict[str, Entity]:
    rules = read_schema(schema or {})
    entities = {
        label: Entity(patterns=[rule["pattern"]] if "pattern" in rule else [], kind=rule.get("kind"))
        for label, rule in rules.items()
    }
    for label, table in read_lookups(lookups or {}).items():
        synonyms_only = rules.get(label, {}).get("synonyms_only")
        forms = (
            form for value, words in table.items() for form in (words if words and synonyms_only else (value, *words))
        )
        entities.setdefault(label, Entity()).words = dict.fromkeys(forms)
    return entities


def _open_source(source: Source, notes: Notes) -> tuple[str, Drafts]:
    """Return the publishable name of `source`, and an iterator over its drafts."""
    if isinstance(source, str) and source in CORPORA:
        if Path(source).exists():
            notes.skip(f"./{source} (the bare name refers to the corpus)")
        return source, read_corpus(source, notes)
    if isinstance(source, str | os.PathLike):
        path = Path(source).expanduser()
        if not path.exists():
            raise FileNotFoundError(f"{source}: no such file or directory, and not a corpus ({', '.join(CORPORA)})")
        return Path(os.path.abspath(path)).name, read_file(File(path), notes)  # noqa: PTH100 (preserves symlinks)
    return "records", read_objects(source, "records", notes)


def _format_warning(message: str, locations: list[str]) -> str:
    if len(locations) > 1:
        return f"{message} ({locations[0]} and {len(locations) - 1:,} more)"
    return f"{message} ({locations[0]})" if locations else message


def _build_data(name: str, splits: Splits, locations: Locations, notes: Notes) -> Data:
    train = splits.get("train", [])
    lookups, schema = build_lookups_and_schema(splits, locations.get("train", []), notes)
    if notes.domain_entities:
        labels = {slot["label"] for example in train for slot in example["slots"]}
        if missing := ", ".join(entity for entity in notes.domain_entities if entity not in labels):
            message = f"the domain declares entities that no example or built-in value provides: {missing}"
            notes.add_warning(message, has_location=False)
    intents = {example["intent"] for example in train} if notes.responses else set()
    languages = resolve_languages(notes)
    return Data(
        splits=splits,
        lookups=lookups,
        synonyms=notes.synonyms,
        unused=notes.unused,
        name=name,
        credit=notes.credit,
        warnings=[_format_warning(*warning) for warning in notes.warnings.items()],
        schema=schema,
        responses={intent: responses for intent, responses in notes.responses.items() if intent in intents},
        places=locations,
        languages=languages,
    )
