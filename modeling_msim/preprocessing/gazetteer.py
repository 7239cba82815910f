"""Finds known slot values in an utterance, and maps them to canonical values."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from ..records import ENTITY_KINDS, Lookups, Schema, SlotType
from ..system_entities.resolver import are_kinds_compatible
from .matching.approximate import ApproximateMatcher, LanguageResources
from .matching.lookup_table import LookupTable, SynonymIndex
from .matching.training_values import TrainingValues
from .normalizer import Normalizer, normalize_text

UnitSpan = tuple[int, int, int]  # slot type, first unit, end unit

get_matching_key = normalize_text.get_matching_key


class GazetteerMatches(NamedTuple):
    """The occurrences in one utterance of training values, and of lookup entries, exact or approximate."""

    training_spans: list[UnitSpan]
    lookup_spans: list[UnitSpan]


@dataclass
class Gazetteer:
    """The slot values of the training data and of the user's lookup tables.

    Attributes:
        slots: The model's slot types. Types with the same label have the same values.
        resources: The normalizer, known words and pronunciations.
        training_values: The slot values of the training data.
        lookups: The user's lookup tables.
        synonyms: Spelling -> canonical value, for all slots.
        schema: The constraints on each slot.
        kinds: Label -> the entity kind inferred in training. None if training did not infer kinds.
        number_splitting_labels: The labels that have a training span boundary inside a number.
        atomic_labels: The labels without compound training values. Their adjacent values are separate slots.
        max_density: A lookup table is ignored in an utterance where, after its first match, it has more matches per
            unit than this.
    """

    slots: list[SlotType]
    resources: LanguageResources
    training_values: TrainingValues = field(default_factory=TrainingValues)
    lookups: Lookups = field(default_factory=dict)
    synonyms: dict[str, str] = field(default_factory=dict)
    schema: Schema = field(default_factory=dict)
    kinds: dict[str, str] | None = None
    number_splitting_labels: list[str] = field(default_factory=list)
    atomic_labels: list[str] = field(default_factory=list)
    max_density: float = 0.6
    # These are fields so that `dataclasses.replace` reuses the indexes of the tables that it does not replace.
    _matchers: dict[str, ApproximateMatcher] = field(default_factory=dict, repr=False, compare=False)
    _training_matchers: dict[str, ApproximateMatcher] = field(default_factory=dict, repr=False, compare=False)
    _synonym_index: SynonymIndex | None = field(default=None, repr=False, compare=False)

    def __post_init__(self) -> None:
        for parameter, labels in (("lookups", self.lookups), ("schema", self.schema)):
            if unknown := sorted(labels.keys() - self.slot_type_ids.keys()):
                expected = ", ".join(self.slot_type_ids) or "none"
                raise ValueError(
                    f"Argument {parameter} names unknown slots: {', '.join(unknown)}. Expected: {expected}."
                )
        previous_matchers = self._matchers
        self._matchers = {}
        for label, entries in self.lookups.items():
            synonyms_only = bool(self.schema.get(label, {}).get("synonyms_only"))
            matcher = previous_matchers.get(label)
            if not matcher or matcher.table.entries is not entries or matcher.table.synonyms_only != synonyms_only:
                matcher = self._build_matcher(entries, synonyms_only)
            self._matchers[label] = matcher
        self._synonym_index = self._synonym_index or SynonymIndex(self.synonyms.items(), self.normalizer)

    @property
    def normalizer(self) -> Normalizer:
        return self.resources.pre_tokenizer.normalizer

    @cached_property
    def slot_type_ids(self) -> dict[str, int]:
        """Label -> the slot type under which its matches are reported."""
        return {slot["label"]: index for index, slot in enumerate(self.slots)}

    def get_kind(self, label: str) -> str | None:
        """Return the entity kind of a slot. A `pattern` or `closed` rule disables an inferred kind.

        Args:
            label: The slot label.
        """
        rule = self.schema.get(label, {})
        return rule.get("kind") or (
            None if rule.get("pattern") or rule.get("closed") else (self.kinds or {}).get(label)
        )

    def is_closed(self, label: str) -> bool:
        """Return whether a slot accepts only known values.

        Args:
            label: The slot label.
        """
        return bool(self.schema.get(label, {}).get("closed"))

    @cached_property
    def patterns(self) -> dict[str, str]:
        """Label -> regular expression, for the slots that have a `pattern` rule."""
        return {label: rule["pattern"] for label, rule in self.schema.items() if "pattern" in rule}

    @cached_property
    def slots_by_kind(self) -> dict[str, list[int]]:
        """Entity kind -> one slot type for each label with a compatible kind."""
        kinds = {index: kind for label, index in self.slot_type_ids.items() if (kind := self.get_kind(label))}
        return {
            kind: slot_types
            for kind in ENTITY_KINDS
            if (slot_types := [index for index in kinds if are_kinds_compatible(kinds[index], kind)])
        }

    @cached_property
    def slots_of_kind(self) -> dict[str, list[int]]:
        """Entity kind -> all slot types with exactly that kind."""
        kinds = [self.get_kind(slot["label"]) for slot in self.slots]
        return {kind: [index for index, other in enumerate(kinds) if other == kind] for kind in ENTITY_KINDS}

    def with_overrides(self, lookups: Lookups, schema: Schema) -> "Gazetteer":
        """Return a copy with additional lookup tables and rules. It shares the indexes of all other tables.

        Args:
            lookups: Tables that replace the existing tables of the same labels.
            schema: Rules that are merged, key by key, into the existing rules of the same labels.
        """
        rules = {label: rule.copy() for label, rule in self.schema.items()}
        for label in lookups.keys() & rules.keys():
            rules[label].pop("synonyms_only", None)  # it described the replaced table
        for label, rule in schema.items():
            rules[label] = rules.get(label, {}) | rule
        return replace(self, lookups=self.lookups | lookups, schema=rules)

    def is_listed(self, label: str, word: str) -> bool:
        """Return whether `word` is an exact entry of the slot's lookup table.

        Args:
            label: The slot label.
            word: The text of a span.
        """
        return label in self._matchers and self.normalizer.get_matching_key(word) in self._matchers[label].table.values

    def is_training_value(self, label: str, word: str) -> bool:
        """Return whether `word` is a value of the slot in the training data.

        Args:
            label: The slot label.
            word: The text of a span.
        """
        return self.training_values.contains_value(label, word, self.normalizer)

    def contains_value(self, label: str, word: str) -> bool:
        """Return whether `word` is in the slot's lookup table or among its training values.

        Args:
            label: The slot label.
            word: The text of a span.
        """
        return self.is_listed(label, word) or self.is_training_value(label, word)

    def get_canonical_value(self, label: str, word: str) -> str:
        """Return the canonical value of the synonym `word`, or `word` if it is not an unambiguous synonym.

        Args:
            label: The slot label.
            word: The text of a span.
        """
        value = self._matchers[label].table.synonyms.find_value(word) if label in self._matchers else None
        return value or (self._synonym_index and self._synonym_index.find_value(word)) or word

    def find_value(self, label: str, word: str) -> str | None:
        """Return the `value` of a slot with the text `word`, or None if the slot is closed and rejects it.

        Args:
            label: The slot label.
            word: The text of a span.
        """
        canonical = self.get_canonical_value(label, word)
        if not self.is_closed(label):
            if canonical != word or label not in self._matchers or self.contains_value(label, word):
                return canonical
            return self._find_approximate_value(label, word, [self._matchers[label]], is_closed=False) or word
        if canonical != word and (self.is_listed(label, word) or self.contains_value(label, canonical)):
            return canonical
        matchers = self._get_closed_matchers(label)
        if self.contains_value(label, word):
            return self._get_entry_value(label, self.normalizer.get_matching_key(word), matchers) or word
        return self._find_closed_value(label, word, matchers)

    def find_matches(
        self, units: list[str], get_text: Callable[[int, int], str], gold_values: Collection[tuple[str, str]] = ()
    ) -> GazetteerMatches:
        """Find all known values in an utterance.

        Args:
            units: The matching key of each Han character and of each other word of the utterance.
            get_text: Returns the original text from a first unit to an end unit.
            gold_values: See `TrainingValues.find_matches`.
        """
        slot_type_ids = self.slot_type_ids
        training_matches = self.training_values.find_matches(units, gold_values)
        training_spans = [(slot_type_ids[label], start, end) for label, start, end in training_matches]
        lookup_spans: list[UnitSpan] = []
        for label, matcher in self._matchers.items():
            spans = list(matcher.table.find_matches(units))
            if len(spans) - 1 <= self.max_density * len(units):  # a table that matches every phrase is uninformative
                spans += self._find_approximate_spans(label, units, get_text, spans)
                lookup_spans += [(slot_type_ids[label], start, end) for start, end in spans]
        return GazetteerMatches(training_spans, lookup_spans)

    def _find_approximate_spans(
        self, label: str, units: list[str], get_text: Callable[[int, int], str], exact_spans: list[tuple[int, int]]
    ) -> list[tuple[int, int]]:
        """Return the spans that approximately match an entry, except for those inside one of `exact_spans`."""
        matcher = self._matchers[label]
        is_closed = self.is_closed(label)
        candidates = matcher.find_candidate_spans(units, is_closed).difference(exact_spans)
        covered_ends = [0] * len(units) if candidates else []
        for start, end in exact_spans if candidates else ():
            covered_ends[start:end] = [max(end, other) for other in covered_ends[start:end]]
        return [
            (start, end)
            for start, end in sorted(candidates)
            if covered_ends[start] < end
            and self._find_approximate_value(label, get_text(start, end), [matcher], is_closed=is_closed)
        ]

    def _find_closed_value(self, label: str, word: str, matchers: list[ApproximateMatcher]) -> str | None:
        return self._find_approximate_value(label, word, matchers, is_closed=True)

    def _find_approximate_value(
        self, label: str, word: str, matchers: list[ApproximateMatcher], *, is_closed: bool
    ) -> str | None:
        neighbors = [neighbor for matcher in matchers for neighbor in matcher.find_neighbors(word, is_closed)]
        return self._select_nearest_value(label, neighbors, matchers)

    def _select_nearest_value(
        self, label: str, neighbors: Collection[tuple[float, str]], matchers: list[ApproximateMatcher]
    ) -> str | None:
        """Return the value of the nearest of `neighbors`, or None if there is none or a tie between values."""
        min_distance = min((distance for distance, _ in neighbors), default=0)
        values = {
            self._get_entry_value(label, key, matchers) for distance, key in neighbors if distance == min_distance
        }
        return values.pop() if len(values) == 1 else None

    def _get_entry_value(self, label: str, key: str, matchers: Iterable[ApproximateMatcher]) -> str | None:
        """Return the canonical value for `key` in the first of `matchers` that has it."""
        table = next((matcher.table for matcher in matchers if key in matcher.table.values), None)
        if not table or not (value := table.values[key]):
            return None
        return value if table.entries[value] else self.get_canonical_value(label, value)

    def _get_closed_matchers(self, label: str) -> list[ApproximateMatcher]:
        """Return the matchers for the slot `label`: of its lookup table, if any, and of its public training values."""
        if label not in self._training_matchers:
            entries: dict[str, list[str]] = {word: [] for word in self.training_values.texts.get(label, ())}
            self._training_matchers[label] = self._build_matcher(entries)
        return [matchers[label] for matchers in (self._matchers, self._training_matchers) if label in matchers]

    def _build_matcher(self, entries: dict[str, list[str]], synonyms_only: bool = False) -> ApproximateMatcher:
        return ApproximateMatcher(LookupTable(entries, self.normalizer, synonyms_only), self.resources)
