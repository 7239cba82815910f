"""Derivation of each slot's lookup table and rule from the source's entity definitions and the training examples."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ..file_io.schema import compile_pattern
from ..records import Example, Lookups, Schema, SlotRule
from .accessors import truncate_repr
from .formats.common.values import is_token_boundary
from .notes import Entity, Notes, SourceLocation
from .segments import get_spans

PATTERN_TIMEOUT_SECONDS = 0.1

# Built-in type names of other tools by kind, in lower case and without prefix or punctuation.
_BUILTIN_TYPES = {
    "number": "number numberinteger cardinal",
    "ordinal": "ordinal ordinalv2",
    "percent": "percentage",
    "money": "money amountofmoney unitcurrency currency",
    "temperature": "temperature",
    "date": "date",
    "time": "time",
    "datetime": "datetime datetimev2",
    "duration": "duration",
    "interval": "dateperiod timeperiod",
    "email": "email emailaddress",
    "phone": "phonenumber",
    "url": "url",
}
_PATTERN_BY_TYPE = {"fourdigitnumber": r"\d{4}"}  # a code, whose leading zeros are significant
_KIND_BY_TYPE = {name: kind for kind, names in _BUILTIN_TYPES.items() for name in names.split()}


class _AnnotatedValue(NamedTuple):
    word: str
    value: str
    location: SourceLocation


def get_type_key(type_name: str) -> str:
    """Return a built-in type name in lower case, without its prefix, punctuation and spaces.

    Args:
        type_name: A name such as `AMAZON.FOUR_DIGIT_NUMBER`.
    """
    return re.sub(r"^.*[./$]|[-_ ]", "", type_name).lower()


def get_builtin_kind(type_name: str) -> str | None:
    """Return the system entity kind that corresponds to another tool's built-in type, or None.

    Args:
        type_name: A name such as `sys.date`, `AMAZON.NUMBER`, `snips/datetime` or `wit$duration`.
    """
    return _KIND_BY_TYPE.get(get_type_key(type_name))


def register_builtin_type(type_name: str, notes: Notes) -> None:
    """Define an entity for a built-in type, with its kind or pattern. Do nothing outside the training split.

    Args:
        type_name: The type name, as for `get_builtin_kind`.
        notes: The state of the current read.
    """
    if notes.is_training:
        entity = notes.entity(type_name)
        entity.kind = get_builtin_kind(type_name)
        if pattern := _PATTERN_BY_TYPE.get(get_type_key(type_name)):
            entity.patterns = [pattern]


def collect_slot_words(examples: Iterable[Example]) -> dict[str, dict[str, None]]:
    """Return an ordered set of the annotated surface forms for each slot label.

    Args:
        examples: Validated examples.
    """
    words: dict[str, dict[str, None]] = defaultdict(dict)
    for example in examples:
        for slot in get_spans(example):
            words[slot["label"]][example["text"][slot["start"] : slot["end"]]] = None
    return words


def get_slot_entities(label: str, notes: Notes) -> dict[str, bool]:
    """Return the names of a slot's entities, each with whether it is a constraint.

    A slot without a constraining entity is constrained by the entity whose name equals `label`.

    Args:
        label: The slot label.
        notes: The state of the current read.
    """
    links = notes.slot_entities.get(label, {})
    return links if any(links.values()) else links | {label: True}


def build_lookups_and_schema(
    splits: dict[str, list[Example]], locations: list[SourceLocation], notes: Notes
) -> tuple[Lookups, Schema]:
    """Return the lookup tables and rules of the slots in the training split.

    Args:
        splits: The examples by split. Matches of unlabelled entities are annotated in place.
        locations: The source location of each training example.
        notes: The state of the current read.
    """
    train = splits.get("train", [])
    if notes.entities:
        _assign_unreferenced_entities(splits, notes)
    slot_words = collect_slot_words(train) if notes.entities else {}
    annotated_values: dict[str, list[_AnnotatedValue]] = defaultdict(list)
    for example, location in zip(train, locations, strict=True):
        for slot in get_spans(example):
            if "value" in slot:
                word = example["text"][slot["start"] : slot["end"]]
                annotated_values[slot["label"]].append(_AnnotatedValue(word, slot["value"], location))
    lookups: Lookups = {}
    schema: Schema = {}
    for label in slot_words or annotated_values:
        links = get_slot_entities(label, notes)
        entities = {name: notes.entities.get(name) or Entity() for name in links}
        merged = _merge_entities(entities.values())
        _merge_annotated_values(label, merged, annotated_values.get(label, []), notes)
        table = _build_lookup_table(label, merged, notes)
        forms = merged.canonical_values | merged.words
        constraints = [entity for name, entity in entities.items() if links[name]]
        rule = _build_rule(label, constraints, [*slot_words.get(label, ()), *(v for v in table if v in forms)], notes)
        if any(value not in forms and value.casefold() not in map(str.casefold, table[value]) for value in table):
            rule["synonyms_only"] = True
            table = {value: [value, *words] if words and value in forms else words for value, words in table.items()}
        if table:
            lookups[label] = table
        if rule:
            schema[label] = rule
    return lookups, schema


def _merge_entities(entities: Iterable[Entity]) -> Entity:
    merged = Entity()
    for entity in entities:
        merged.words |= entity.words
        for word, values in entity.canonical_values.items():
            merged.canonical_values[word] = list(dict.fromkeys([*merged.canonical_values.get(word, ()), *values]))
    return merged


def _build_lookup_table(label: str, merged: Entity, notes: Notes) -> dict[str, list[str]]:
    """Return canonical value -> synonyms from `merged`. A form with several canonical values becomes a plain entry."""
    table: dict[str, list[str]] = {}
    for word, values in merged.canonical_values.items():
        if len(values) > 1:
            notes.add_warning(_format_ambiguity(word, label, values), has_location=False)
        if len(values) > 1 or word in values:
            table.setdefault(word, [])
        else:
            table.setdefault(values[0], []).append(word)
    return table | {word: [] for word in merged.words if word not in merged.canonical_values and word not in table}


def _merge_annotated_values(label: str, entity: Entity, annotated_values: list[_AnnotatedValue], notes: Notes) -> None:
    """Add `annotated_values` to `entity` as synonyms. The existing entries of `entity` take precedence."""
    values_by_word: dict[str, dict[str, None]] = defaultdict(dict)
    for word, value, _ in annotated_values:
        values_by_word[word.casefold()][value] = None
    canonical = entity.canonical_values
    listed_words = set(canonical)
    listed_values = {value for values in canonical.values() for value in values}
    for word, value, location in annotated_values:
        notes.at(*location)
        if len(values := list(values_by_word[word.casefold()])) > 1:
            notes.add_warning(_format_ambiguity(word, label, values))
        elif word not in listed_words:
            target = canonical[value][0] if value in listed_words else value
            entity.add_value(target, [word], matches_value=target not in listed_values)
        elif canonical[word] not in ([value], canonical.get(value)):
            notes.add_warning(
                f"{truncate_repr(word)} is annotated with the value {truncate_repr(value)}, which conflicts with the "
                f"lookup table of {label!r}; the table takes precedence"
            )


def _format_ambiguity(word: str, label: str, values: list[str]) -> str:
    return (
        f"{truncate_repr(word)} in slot {label!r} maps to both {truncate_repr(values[0])} and "
        f"{truncate_repr(values[1])}, so it is not used as a synonym"
    )


def _build_rule(label: str, entities: list[Entity], known_values: list[str], notes: Notes) -> SlotRule:
    """Return the constraints that hold for all of `entities`. A pattern must also match all of `known_values`."""
    rule = SlotRule()
    if patterns := list(dict.fromkeys(pattern for entity in entities for pattern in entity.patterns)):
        try:
            if not all(entity.patterns for entity in entities):
                raise ValueError("the slot also has entity types without a pattern")
            pattern = _join_patterns(patterns)
            compiled = compile_pattern(pattern)
            for value in known_values:
                if not compiled.fullmatch(value, timeout=PATTERN_TIMEOUT_SECONDS):
                    raise ValueError(f"it does not match {truncate_repr(value)}")
            rule["pattern"] = pattern
        except (ValueError, TimeoutError) as error:
            notes.skip(f"the pattern of {label!r} ({error})")
    elif all(entity.closed and (entity.canonical_values or entity.words) for entity in entities):
        rule["closed"] = True
    if len(kinds := {entity.kind for entity in entities}) == 1 and (kind := kinds.pop()):
        rule["kind"] = kind
    return rule


def _join_patterns(patterns: list[str]) -> str:
    return patterns[0] if len(patterns) == 1 else "|".join(f"(?:{pattern})" for pattern in patterns)


def _is_constrained(label: str, notes: Notes) -> bool:
    names = (name for name, is_constraint in get_slot_entities(label, notes).items() if is_constraint)
    return any(
        entity and (entity.closed or entity.patterns or entity.kind) for entity in map(notes.entities.get, names)
    )


def _assign_unreferenced_entities(splits: dict[str, list[Example]], notes: Notes) -> None:
    """Link each entity in `notes` that no training slot references, annotate it in `splits`, or mark it unused."""
    slot_words = collect_slot_words(splits.get("train", []))
    referenced = {name for label in slot_words for name in get_slot_entities(label, notes)}
    open_slots = {
        label: {word.casefold() for word in words}
        for label, words in slot_words.items()
        if not _is_constrained(label, notes)
    }
    for name, entity in notes.entities.items():
        entries = {word.casefold() for word in (*entity.words, *entity.canonical_values)}
        labels = [
            label
            for label, words in open_slots.items()
            if name not in referenced and 2 * len(words & entries) >= len(words)
        ]
        for label in labels:
            notes.link_entity(label, name, is_constraint=False)
        needs_annotation = entity.is_unlabelled and (name in slot_words or name not in referenced)
        if labels:
            message = f"the list {name!r} is assigned to the slots whose values it contains: {', '.join(labels)}"
            notes.add_warning(message, has_location=False)
        elif needs_annotation and (match_count := _annotate_matches(name, entity, entries, splits)):
            message = f"{name!r} is a list or regex entity, so its matches were annotated ({match_count:,})"
            notes.add_warning(message, has_location=False)
        elif name not in referenced and (entries or not entity.kind):  # system entities do not need a slot
            entity_type = "regex" if entity.patterns else "lookup table" if entries else "entity"
            notes.skip(f"{entity_type} {name!r} (no training example has that slot)")


def _annotate_matches(name: str, entity: Entity, entries: set[str], splits: dict[str, list[Example]]) -> int:
    """Add a slot for each match of `entity` outside existing slots, and return the number of slots added.

    Nothing is annotated if a pattern matches a purely alphabetic word, or if the training split has no match.
    """
    max_length = max(map(len, entries), default=0)

    def find_matches(text: str) -> Iterator[tuple[int, int]]:
        boundaries = [offset for offset in range(len(text) + 1) if is_token_boundary(text, offset)]
        for index, start in enumerate(boundaries):
            ends = boundaries[index + 1 : index + 1 + max_length]
            yield from ((start, end) for end in ends if text[start:end].casefold() in entries)
        for match in pattern.finditer(text, timeout=PATTERN_TIMEOUT_SECONDS) if pattern else ():
            if match[0].strip() and is_token_boundary(text, match.start()) and is_token_boundary(text, match.end()):
                if match[0].isalpha():
                    raise ValueError(f"the pattern of {name!r} matches the alphabetic word {match[0]!r}")
                yield match.span()

    try:
        pattern = compile_pattern(_join_patterns(entity.patterns)) if entity.patterns else None
        matches = {
            split: [(example, list(find_matches(example["text"]))) for example in examples]
            for split, examples in splits.items()
        }
    except ValueError, TimeoutError:
        return 0
    counts = dict.fromkeys(splits, 0)
    for split, pairs in matches.items():
        for example, spans in pairs if split == "train" or counts.get("train") else ():
            for start, end in sorted(spans, key=lambda span: span[0] - span[1]):
                if all(end <= slot["start"] or slot["end"] <= start for slot in get_spans(example)):
                    example["slots"].append({"label": name, "start": start, "end": end})
                    counts[split] += 1
            example["slots"].sort(key=lambda slot: slot["start"])
    return sum(counts.values())
