"""Home Assistant sentence files: intents with sentence templates, slot lists and expansion rules."""

import random
import re
from collections import ChainMap
from collections.abc import Mapping
from contextlib import suppress
from functools import partial

from hassil.expression import Expression, ListReference
from unicode_rbnf import RbnfEngine
from unicode_rbnf.engine import RbnfError

from ....file_io.parsing import JsonObject, parse_bool
from ...accessors import get_nested_value, parse_name, require_list, require_mapping, truncate_repr
from ...drafts import Chunk
from ...notes import Drafts, Entity, Notes
from ..common.grammar import TemplateSampler, parse_template
from ..common.languages import is_file_selected, normalize_language
from ..common.synthetic_values import SAMPLE_COUNT, choose_item
from ..file import YAML, File

NAME = "Home Assistant sentence templates"
SUFFIXES = YAML

_DOCUMENT_KEYS = ("language", "intents", "data", "lists", "expansion_rules", "settings")
_BLOCK_KEYS = ("sentences", "lists", "expansion_rules")
_FRACTIONS = {"halves": ("", ".5"), "tenths": ("", *(f".{digit}" for digit in range(1, 10)))}
_SAMPLES_PER_LIST_VALUE = 100
_TEMPLATE_SYNTAX = re.compile(r"[(){}<>\[\]|]")


def recognises(file: File) -> bool:
    """Return whether `file` has intents with `data`, `data` with `sentences`, `lists` or `expansion_rules`.

    Args:
        file: The candidate file or directory.
    """
    return any(
        isinstance(document.get("lists") or document.get("expansion_rules"), dict)
        or any(get_nested_value(intent, "data") for intent in _get_values(document.get("intents")))
        or any(get_nested_value(block, "sentences") for block in _get_values(document.get("data")))
        for document in file.yaml
    )


def _get_values(collection: object) -> list[object]:
    return (
        list(collection.values())
        if isinstance(collection, dict)
        else collection
        if isinstance(collection, list)
        else []
    )


def read(file: File, notes: Notes) -> Drafts:
    """Yield a template draft per sentence. Lists and rules are shared by all files of one language.

    A file that the user specified also reads its sibling `_common.yaml`. A file with `data` at the top level defines
    the intent that its directory is named after.

    Args:
        file: The file to read.
        notes: The state of the current read.
    """
    common_file = file.get_sibling("_common.yaml")
    if not file.is_discovered and file.name != common_file.name and common_file.is_file:
        yield from read(common_file, notes)
    for document in file.yaml:
        if not is_file_selected(file, notes, document.get("language")):
            continue
        with notes.at(file, document.line):
            language = normalize_language(document.get("language"))
            rules = notes.expansion_rules.setdefault(language, {})
            rules.update(_parse_rules(document, file, notes))
            for name, entity_name in _read_lists(document, language, language, rules, file, notes).items():
                notes.link_entity(name, entity_name, is_constraint=False)
            _skip_other_keys(document, _DOCUMENT_KEYS, notes)
            intents = {file.canonical_path.parent.name: document} if "data" in document else document.get("intents")
            for intent, body in require_mapping(intents, "`intents`").items():
                for block in notes.iterate_objects(
                    file, require_mapping(body, f"the intent {intent!r}").get("data"), "`data`"
                ):
                    with notes:
                        yield from _read_block(block, intent, language, file, notes)


def _skip_other_keys(mapping: JsonObject, used_keys: tuple[str, ...], notes: Notes) -> None:
    for key in mapping:
        if key not in used_keys:
            notes.skip(f"key {key!r}")


def _get_entity_name(list_name: str, scope: str) -> str:
    return f"{list_name} ({scope})" if scope else list_name


def _read_block(block: JsonObject, intent: str, language: str, file: File, notes: Notes) -> Drafts:
    _skip_other_keys(block, _BLOCK_KEYS, notes)
    scope = notes.location_text
    shared_rules = (notes.expansion_rules.setdefault(key, {}) for key in (language, ""))
    rules = ChainMap(_parse_rules(block, file, notes), *shared_rules)
    local_lists = _read_lists(block, scope, language, rules, file, notes)

    def build_placeholder(reference: ListReference) -> Chunk:
        name = reference.list_name
        entity_name = local_lists.get(name) or _get_entity_name(name, language)
        if (inline_range := reference.get_inline_range()) and entity_name not in notes.entities:
            _add_range(
                notes.entity(entity_name), dict(zip(("from", "to", "step"), inline_range, strict=True)), language
            )
        label = parse_name(reference.slot_name, "a slot name")
        return Chunk(None, label, entity_name if entity_name in notes.entities else name)

    for sentence in require_list(block.get("sentences"), "`sentences`"):
        with notes.at(file, getattr(sentence, "line", notes.location[1])):
            sampler = TemplateSampler(sentence, rules, build_placeholder)
            sample_chunks = partial(sampler.sample_chunks, "" if language.startswith("zh") else " ")
            yield {"sample_chunks": sample_chunks, "template": str(sentence), "intent": intent, "language": language}


def _parse_rules(parent: JsonObject, file: File, notes: Notes) -> dict[str, Expression]:
    rules = {}
    for name, template in require_mapping(parent.get("expansion_rules"), "`expansion_rules`").items():
        with notes.at(file, getattr(template, "line", notes.location[1])):
            rules[name] = parse_template(template)
    return rules


def _read_lists(
    parent: JsonObject, scope: str, language: str, rules: Mapping[str, Expression], file: File, notes: Notes
) -> dict[str, str]:
    """Add an entity for each of the `lists` in `parent`, and return list name -> entity name."""
    entity_names = {}
    for name, value in require_mapping(parent.get("lists"), "`lists`").items():
        entity_names[name] = _get_entity_name(name, scope)
        with notes.at(file, getattr(value, "line", notes.location[1])):
            entity = notes.entity(entity_names[name])
            definition = {"values": value} if isinstance(value, list) else require_mapping(value, f"the list {name!r}")
            if "values" in definition:
                for entry in require_list(definition["values"], "`values`"):
                    _add_list_value(entity, entry, rules)
            elif "range" in definition:
                bounds = require_mapping(definition["range"], "`range`")
                _add_range(entity, bounds, language)
                if "multiplier" in bounds:
                    notes.skip(f"the multiplier of the list {name!r}")
            elif not parse_bool(definition.get("wildcard", False), "`wildcard`"):
                raise ValueError(f"the list {name!r} requires `values`, `range` or `wildcard: true`")
    return entity_names


def _add_list_value(entity: Entity, entry: object, rules: Mapping[str, Expression]) -> None:
    """Add the forms of `entry["in"]` to `entity` as synonyms of `entry["out"]`, or as values if it is absent."""
    source = parse_name(entry.get("in") if isinstance(entry, dict) else entry, "a list value or its `in`")
    forms = [source]
    if _TEMPLATE_SYNTAX.search(source):
        sampler = TemplateSampler(source, rules, _reject_list_reference)
        samples = (str(sampler.sample_chunks()[0].text) for _ in range(_SAMPLES_PER_LIST_VALUE))
        forms = sorted(set(filter(None, samples)))
    if (value := get_nested_value(entry, "out")) not in (None, ""):
        entity.add_value(value, forms, matches_value=False)
    else:
        entity.words.update(dict.fromkeys(forms))


def _reject_list_reference(reference: ListReference) -> Chunk:
    raise ValueError(f"a list value cannot reference the list {reference.list_name!r}")


def _add_range(entity: Entity, bounds: JsonObject, language: str) -> None:
    """Give `entity` the kind `number`, and sample values from the range in digits and in words."""
    try:
        numbers = range(int(str(bounds.get("from"))), int(str(bounds.get("to"))) + 1, int(str(bounds.get("step", 1))))
        is_valid = len(numbers) > 0
    except ValueError, OverflowError:
        is_valid = False
    if not is_valid:
        raise ValueError(f"`range` requires integers with `from` <= `to` and `step` > 0, got {truncate_repr(bounds)}")
    generator = random.Random(str(numbers))
    fractions = _FRACTIONS.get(str(bounds.get("fractions")), ("",))
    sample = [choose_item(numbers, generator) for _ in range(SAMPLE_COUNT)]
    digits = [f"{number}{choose_item(fractions, generator)}" for number in sample]
    words = []
    if parse_bool(bounds.get("words", True), "`words`"):
        with suppress(ValueError, RbnfError):  # the language has no spell-out rules
            engine = RbnfEngine.for_language(str(bounds.get("words_language") or language or "en").partition("-")[0])
            words = [engine.format_number(number).text for number in sample[: SAMPLE_COUNT // 3]]
    entity.kind = "number"
    entity.sample_values = words + digits if parse_bool(bounds.get("digits", True), "`digits`") else words or digits
