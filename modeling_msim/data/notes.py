"""The mutable state of one read: errors and warnings with their locations, entity definitions, and unused parts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import combinations, permutations
from pathlib import Path
from types import ModuleType, TracebackType
from typing import Self

from hassil.expression import Expression

from ..file_io.lookups import format_synonym_conflict
from ..file_io.parsing import FileError, JsonObject
from ..file_io.terminal import escape_control_characters
from .accessors import parse_name, parse_names, require_list, require_mapping
from .drafts import Draft

MAX_SHOWN_ERRORS = 8
_MAX_PARTIAL_MATCH_WORDS = 6

Drafts = Iterator[Draft]
SourceLocation = tuple[str, int | None]  # a source name, and a line, row or record number


@dataclass
class Entity:
    """An entity type as the source defines it. Several slots may reference one entity.

    Attributes:
        words: An ordered set of the entries that have no canonical value.
        canonical_values: Each surface form, with the canonical values that list it.
        patterns: Regular expressions for the entity's values.
        closed: Whether only listed values are valid.
        kind: The system entity kind, if the entity is a built-in type.
        is_unlabelled: Whether the source tool matches the entity by list or pattern, so that examples lack its labels.
        sample_values: Values that fill templates, but are not entries of the lookup table.
    """

    words: dict[str, None] = field(default_factory=dict)
    canonical_values: dict[str, list[str]] = field(default_factory=dict)
    patterns: list[str] = field(default_factory=list)
    closed: bool = False
    kind: str | None = None
    is_unlabelled: bool = False
    sample_values: list[str] = field(default_factory=list)

    def add_value(
        self, value: object, synonyms: object = (), *, strict: bool = False, matches_value: bool = True
    ) -> None:
        """Add a canonical value and its synonyms.

        Args:
            value: The canonical value.
            synonyms: A list of surface forms.
            strict: Whether to raise `ValueError` for a surface form that already has another canonical value.
            matches_value: Whether `value` is a surface form too. It always is if `synonyms` is empty.
        """
        canonical = parse_name(value, "an entity value")
        words = parse_names(synonyms, "a synonym")
        for word in [canonical, *words] if matches_value or not words or canonical in words else words:
            values = self.canonical_values.setdefault(word, [])
            if values and strict and canonical not in values:
                raise ValueError(format_synonym_conflict(word, values[0], canonical))
            if canonical not in values:
                values.append(canonical)

    def add_partial_matches(self) -> None:
        """Emulate fuzzy matching: add the unambiguous subsets and reorderings of each entry's words as synonyms."""
        variants: dict[str, set[str]] = {}
        for form, values in self.canonical_values.items():
            words = form.split()
            if 1 < len(words) <= _MAX_PARTIAL_MATCH_WORDS:
                select_words = permutations if len(words) <= 3 else combinations
                subsets = (subset for size in range(2, len(words) + 1) for subset in select_words(words, size))
                for variant in [words[-1], *map(" ".join, subsets)]:
                    variants.setdefault(variant.casefold(), set()).update(values)
        forms = {form.casefold() for form in self.canonical_values}
        for variant, candidates in variants.items():
            if len(candidates) == 1 and variant not in forms:
                self.canonical_values[variant] = list(candidates)


class Notes:
    """Accumulates diagnostics and definitions while one source is read.

    A reader builds and yields each draft inside `with notes.at(file, line):`. A `ValueError` raised in that block is
    recorded with the location and suppressed, so that one run reports several errors.

    Args:
        formats: The format modules, in detection order. Container formats dispatch their members to them.
        requested_languages: The tags of the languages to read. Empty for the default selection.
    """

    def __init__(self, formats: Sequence[ModuleType], requested_languages: tuple[str, ...] = ()) -> None:
        self.formats = formats
        self.requested_languages = requested_languages
        self.languages: dict[str, None] = {}  # an ordered set of the examples' tags; "" stands for no tag
        self.skipped_languages: dict[str, None] = {}
        self.expansion_rules: dict[str, dict[str, Expression]] = {}  # language -> rule name -> template
        self.external_entities: dict[str, Entity] = {}  # by slot label: the caller's lists, used only for templates
        self.errors: list[str] = []
        self.warnings: dict[str, list[str]] = {}  # message -> locations
        self.skipped: dict[str, None] = {}  # an ordered set of descriptions
        self.dropped_examples: dict[str, list[str]] = {}  # description -> locations
        self.entities: dict[str, Entity] = {}
        self.slot_entities: dict[str, dict[str, bool]] = {}  # slot label -> entity name -> whether it is a constraint
        self.synonyms: dict[str, str] = {}
        self.responses: dict[str, list[JsonObject]] = {}  # by retrieval intent
        self.domain_entities: dict[str, None] = {}  # an ordered set of the entities that a Rasa domain declares
        self.credit: str | None = None
        self.consumed_files: set[Path] = set()  # files that were already read as part of another file's format
        self.split: str | None = None  # the split that the path of the current file declares
        self.location: SourceLocation = ("", None)
        self.units: dict[str, str] = {"": ""}  # source name -> what its location numbers count

    def at(self, source: object, number: int | None, unit: str = "line") -> Self:
        """Set the current location and return `self`, for use as a context manager.

        Args:
            source: The file, or another object whose `str` names the source.
            number: The one-based position in `source`.
            unit: What `number` counts: "line", "row" or "record".
        """
        self.location = (str(source), number)
        self.units[self.location[0]] = unit
        return self

    def iterate_objects(self, source: object, entries: object, name: str) -> Iterator[JsonObject]:
        """Yield the mappings in `entries`, and set the current location to the line of each.

        Args:
            source: The file that contains `entries`.
            entries: A list of mappings.
            name: The field name, for error messages.
        """
        for entry in require_list(entries, name):
            self.at(source, getattr(entry, "line", self.location[1]))
            yield require_mapping(entry, f"an entry of {name}")

    def __enter__(self) -> None:
        pass

    def __exit__(self, error_type: type | None, error: BaseException | None, traceback: TracebackType | None) -> bool:
        """Record and suppress a `ValueError`; let other exceptions propagate.

        Args:
            error_type: Unused.
            error: The exception that the block raised, if any.
            traceback: Unused.
        """
        if error is None or not isinstance(error, ValueError):
            return False
        self.errors.append(str(error) if isinstance(error, FileError) else f"{self.location_text}: {error}")
        return True

    @property
    def location_text(self) -> str:
        """The current location, formatted for a message."""
        source, number = self.location
        return f"{source}, {self.units[source]} {number}"

    def add_error(self, message: str) -> None:
        """Record an error at the current location.

        Args:
            message: The cause.
        """
        self.errors.append(f"{self.location_text}: {message}")

    def add_warning(self, message: str, *, has_location: bool = True) -> None:
        """Record a warning. Equal messages are merged and counted.

        Args:
            message: The assumption that the reader made.
            has_location: Whether the warning refers to the current location, rather than to the source as a whole.
        """
        locations = self.warnings.setdefault(message, [])
        if has_location:
            locations.append(self.location_text)

    def skip(self, description: str) -> None:
        """Record a part of the source that is not used.

        Args:
            description: The name of the column, key, section or file.
        """
        self.skipped[description] = None

    def drop_example(self, description: str) -> None:
        """Record that the example or annotation at the current location is dropped.

        Args:
            description: The category to count it under, in the plural.
        """
        self.dropped_examples.setdefault(description, []).append(self.location_text)

    @property
    def unused(self) -> list[str]:
        """Descriptions of the dropped examples and the skipped parts."""
        dropped = [
            f"{description} ({len(locations):,}), first at {locations[0]}"
            for description, locations in self.dropped_examples.items()
        ]
        return [*dropped, *self.skipped]

    @property
    def is_training(self) -> bool:
        """Whether the current file belongs to the training split."""
        return self.split in (None, "train")

    def entity(self, name: object) -> Entity:
        """Return the entity named `name`, creating it if necessary. Outside the training split, it is not stored.

        Args:
            name: The entity name.
        """
        key = parse_name(name, "an entity name")
        if not self.is_training:
            self.skip(f"lists and patterns in {self.split} files")
            return Entity()
        return self.entities.get(key) or self.entities.setdefault(key, Entity())

    def link_entity(self, label: str, entity_name: str, *, is_constraint: bool = True) -> None:
        """Assign the values of an entity to a slot.

        Args:
            label: The slot label.
            entity_name: The entity name.
            is_constraint: Whether the entity's `patterns`, `kind` and `closed` also apply to the slot.
        """
        if self.is_training:
            links = self.slot_entities.setdefault(label, {})
            links[entity_name] = is_constraint or links.get(entity_name, False)

    def add_synonym(self, word: str, value: str) -> None:
        """Add a synonym that applies to every slot.

        Args:
            word: The surface form.
            value: The canonical value.

        Raises:
            ValueError: If `word` already has another canonical value.
        """
        if not self.is_training:
            self.skip(f"synonyms in {self.split} files")
        elif self.synonyms.setdefault(word, value) != value:
            raise ValueError(format_synonym_conflict(word, self.synonyms[word], value))

    def raise_errors(self) -> None:
        """Raise one `ValueError` that lists the first `MAX_SHOWN_ERRORS` errors, if there are any."""
        if not self.errors:
            return
        lines = self.errors[:MAX_SHOWN_ERRORS]
        if len(self.errors) > len(lines):
            lines.append(f"... and {len(self.errors) - len(lines):,} more")
        raise ValueError(escape_control_characters(lines).rstrip("\n"))
