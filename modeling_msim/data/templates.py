"""Deterministic expansion of templates such as `fly to {city}` with the values of their slots."""

import random
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import cycle
from math import ceil

from ..preprocessing.pre_tokenizer import is_chinese
from ..records import ENTITY_KINDS, Example, Slot, get_validation_error
from .drafts import Chunk, Draft
from .entities import collect_slot_words, get_slot_entities, get_type_key
from .formats.common.chunks import join_chunks, link_chunk_entities
from .formats.common.synthetic_values import generate_pattern_matches, generate_values, get_format_language
from .notes import Drafts, Entity, Notes, SourceLocation
from .segments import get_spans

MAX_EXPANSIONS = 8  # per template without alternations
SAMPLES_PER_INTENT = 120  # divided among the intent's grammar templates
MIN_SAMPLES_PER_TEMPLATE = 4

_PLACEHOLDER = re.compile(r"(?<!\{)\{([^\W\d][\w.-]*)\}(?!\})")
_GENERATED_TYPES = {"dayofweek": "weekday", "month": "month", "fourdigitnumber": "four_digits"}


class TemplateExpander:
    """Fills placeholders. The values of a slot are used round-robin across templates, for coverage.

    Args:
        train: The training examples, whose annotated values are also used. It is read at the first placeholder.
        notes: The state of the current read.
    """

    def __init__(self, train: list[Example], notes: Notes) -> None:
        self._train = train
        self._notes = notes
        self._annotated_words: dict[str, dict[str, None]] | None = None
        self._value_cycles: dict[tuple[str | None, str | None, str], Iterator[str]] = {}

    def expand_templates(self, templates: list[tuple[Draft, SourceLocation]]) -> Drafts:
        """Yield the distinct expansions of each template.

        Args:
            templates: Drafts with `chunks` or `sample_chunks`, and their source locations.
        """
        grammar_counts = Counter(
            (template["intent"], template.get("language")) for template, _ in templates if "sample_chunks" in template
        )
        for template, location in templates:
            sample_count = MAX_EXPANSIONS
            if "sample_chunks" in template:
                template_count = grammar_counts[template["intent"], template.get("language")]
                sample_count = max(MIN_SAMPLES_PER_TEMPLATE, ceil(SAMPLES_PER_INTENT / template_count))
            with self._notes.at(*location):
                yield from self._expand_template(template, sample_count)

    def _expand_template(self, template: Draft, sample_count: int) -> Drafts:
        chunks = template.get("chunks", [])
        name = str(template.get("template") or "".join(f"{{{c.label}}}" if c.text is None else c.text for c in chunks))
        tag = template.get("language", "")
        language = self._get_format_language(name, tag)
        seen_texts: set[object] = {""}
        for _ in range(sample_count):
            if "sample_chunks" in template:
                chunks = template["sample_chunks"]()
                link_chunk_entities(chunks, self._notes)
            draft = join_chunks(c._replace(text=self._draw_value(c, language)) if c.text is None else c for c in chunks)
            if draft["text"] not in seen_texts:
                seen_texts.add(draft["text"])
                yield draft | {
                    "intent": template["intent"],
                    "split": template["split"],
                    "template": name,
                    "language": tag,
                }

    def expand_example(self, example: Example) -> list[Example]:
        """Return the expansions of an example whose text has `{slot}` placeholders, or the example itself.

        A placeholder is filled if its slot has a list, a pattern, a kind or annotated values. Any other is reported.

        Args:
            example: A validated example.
        """
        text = example["text"]
        if "{" not in text or "template" in example:
            return [example]
        placeholders = []
        for match in _PLACEHOLDER.finditer(text):
            overlaps = [s for s in get_spans(example) if s["start"] < match.end() and match.start() < s["end"]]
            if overlaps or "requests" in example or not self._has_values(match[1]):
                self._notes.add_warning(
                    f"{match[0]} is kept as literal text; to fill it, give that slot a list or a kind"
                )
            else:
                placeholders.append(match)
        if not placeholders:
            return [example]
        language = self._get_format_language(text, "")
        expansions: dict[str, Example] = {}
        for _ in range(MAX_EXPANSIONS):
            expansion: Example = {**example, "template": text}
            expansion.pop("words", None)
            for match in reversed(placeholders):
                expansion = _substitute_value(expansion, match, self._draw_value(Chunk(None, match[1]), language))
            if message := get_validation_error(expansion["text"]):
                raise ValueError(message)
            expansions[expansion["text"]] = expansion
        return list(expansions.values())

    def _get_format_language(self, text: str, tag: str) -> str:
        tags = [tag] if tag else [*filter(None, self._notes.languages), *self._notes.requested_languages]
        return get_format_language(text, tags)

    def _get_annotated_words(self, label: str) -> list[str]:
        if self._annotated_words is None:
            self._annotated_words = defaultdict(dict, collect_slot_words(self._train))
        return [word for word in self._annotated_words[label] if not _PLACEHOLDER.search(word)]

    def _get_entities(self, label: str, entity_name: str | None) -> list[Entity]:
        names = [entity_name] if entity_name else get_slot_entities(label, self._notes)
        entities = [*map(self._notes.entities.get, names), self._notes.external_entities.get(label)]
        return [entity for entity in entities if entity is not None]

    def _has_values(self, label: str) -> bool:
        if any(entity != Entity() for entity in self._get_entities(label, None)) or self._get_annotated_words(label):
            return True
        if label in ENTITY_KINDS:
            self._notes.entity(label).kind = label
        return label in ENTITY_KINDS

    def _draw_value(self, placeholder: Chunk, language: str) -> str:
        key = (placeholder.label, placeholder.entity, language)
        if key not in self._value_cycles:
            self._value_cycles[key] = cycle(self._collect_values(placeholder, language))
        return next(self._value_cycles[key])

    def _collect_values(self, placeholder: Chunk, language: str) -> list[str]:
        """Return the listed, annotated and generated values for `placeholder`, in a seeded random order."""
        label = placeholder.label or ""
        entities = self._get_entities(label, placeholder.entity)
        generator = random.Random(label)
        values = [word for entity in entities for word in (*entity.canonical_values, *entity.words)]
        values += self._get_annotated_words(label)
        values = [word for word in values if is_chinese(word) == (language == "zh")] or values
        for entity in entities:
            values += entity.sample_values
            values += [word for pattern in entity.patterns for word in generate_pattern_matches(pattern, generator)]
        kinds = (entity.kind for entity in entities if entity.kind and not entity.sample_values)
        kind = next(kinds, _GENERATED_TYPES.get(get_type_key(str(placeholder.entity))))
        if not values and not kind:
            self._notes.add_warning(
                f"the slot {label!r} has no values, so its templates are filled with random pseudo-words; "
                "list some real values, as with --lookups"
            )
        if kind or not values:
            values += generate_values(kind or "name", language, generator)
        return sorted(dict.fromkeys(values), key=lambda _: generator.random())


def _substitute_value(example: Example, placeholder: re.Match[str], value: str) -> Example:
    """Return a copy of `example` in which `placeholder` is replaced by `value` and annotated as a slot."""
    start, end = placeholder.span()
    shift = len(value) - (end - start)

    def shift_slots(slots: list[Slot]) -> list[Slot]:
        return [s | {"start": s["start"] + shift, "end": s["end"] + shift} if s["start"] >= end else s for s in slots]

    result = example.copy()
    result["text"] = example["text"][:start] + value + example["text"][end:]
    slot: Slot = {"label": placeholder[1], "start": start, "end": start + len(value)}
    result["slots"] = sorted([*shift_slots(example["slots"]), slot], key=lambda slot: slot["start"])
    if "excluded" in example:
        result["excluded"] = shift_slots(example["excluded"])
    return result
