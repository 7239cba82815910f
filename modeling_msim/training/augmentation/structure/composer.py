"""Samples operators and sources, and joins requests, to produce the structure head's training utterances."""

import math
import random
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from pydantic import NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from .. import Fraction
from .analysis import Source
from .annotated_text import AnnotatedText
from .corpus import Corpus
from .labels import (
    FILLER_BIT,
    IGNORE_POLARITY_BITS,
    NEGATED_BIT,
    RETRACTION_BIT,
    SEGMENT_START_BIT,
    SHARED_NEGATION_BIT,
)
from .segment_operators import SegmentOperators, is_statement
from .value_operators import ValueOperators
from .wordings import Wordings

Operator = Callable[[Source, AnnotatedText], AnnotatedText | None]

_MAX_ATTEMPTS = 4  # sources that are tried for one operator, so that operators with few sources stay frequent
_MAX_CONSECUTIVE_FAILURES = 200
_MAX_JOINED_LENGTH = 120
_CONNECTIVE_BITS = {"segment_corrections": RETRACTION_BIT, "shared_negation_conjunctions": SHARED_NEGATION_BIT}


@dataclass(frozen=True)
class CompositionSettings:
    """Hyperparameters of the composed utterances and of the structure head."""

    composition_ratio: NonNegativeFloat = 0.0  # composed utterances per example and epoch for the slot tagger
    max_compositions: NonNegativeInt = 400  # limits that number
    # The structure head's samples, per square root of the samples of the whole schedule. 0 builds no head.
    structure_samples_per_sqrt_size: NonNegativeFloat = 0.0
    structure_epochs: PositiveInt = 3  # occurrences of each distinct sample
    structure_real_fraction: Fraction = 0.2  # of the samples; the rest are composed
    structure_batch_size: PositiveInt = 48
    structure_learning_rate: PositiveFloat = 0.015

    def count_structure_samples(self, schedule_sample_count: float, language_count: int) -> float:
        """Return the number of samples that the structure head is trained on.

        Args:
            schedule_sample_count: The number of samples that the rest of the network is trained on.
            language_count: The number of languages whose wordings the head must learn.
        """
        return self.structure_samples_per_sqrt_size * math.sqrt(schedule_sample_count * language_count)

    def count_compositions(self, example_count: int) -> int:
        """Return the number of composed utterances per epoch.

        Args:
            example_count: The number of training examples.
        """
        return min(math.ceil(self.composition_ratio * example_count), self.max_compositions)


class Composition(NamedTuple):
    """A composed utterance. `intent` is None if it has no single intent to train on."""

    text: AnnotatedText
    intent: str | None


class Composer:
    """Composes utterances from a corpus.

    Args:
        corpus: The analysed examples.
        rng: The source of randomness.
    """

    def __init__(self, corpus: Corpus, rng: random.Random) -> None:
        self.corpus = corpus
        self.rng = rng
        values = self.values = ValueOperators(corpus, rng)
        segments = self.segments = SegmentOperators(corpus, values, rng)
        self._value_operators: dict[Operator, float] = {
            values.exclude_value: 12,
            values.include_value: 3,
            values.list_values: 7,
            values.add_items: 7,
            values.correct_value: 11,
        }
        self._segment_operators: dict[Operator, float] = {
            segments.prohibit_segment: 13,
            segments.affirm_segment: 9,
            segments.negate_state: 5,
            segments.retract_segment: 1.5,
            segments.mention_action: 9,
            segments.describe_target: 2,
            segments.shorten_segment: 2,
            segments.add_background: 6,
            segments.add_negative_context: 10,
            values.insert_negative_title: 2,
        }
        self._reply_operators: dict[Operator, float] = {
            values.generate_bare_exclusion: 1,
            values.generate_slot_reply: 3,
            segments.generate_filler_reply: 4,
        }
        self._join_operators: dict[Operator, float] = {
            self._join_segments: 22,
            self._join_commands: 6,
            self._correct_segment: 5,
            self._join_prohibitions: 3,
        }
        self._negative_sources = [source for source in corpus.sources if source.is_negative]
        self._joinable: dict[Wordings, list[Source]] = defaultdict(list)
        self._commands: dict[Wordings, list[Source]] = defaultdict(list)
        for source in corpus.segments:
            if not is_statement(source):
                self._joinable[source.wordings].append(source)
            if "target" in source.parts:
                self._commands[source.wordings].append(source)

    def generate_compositions(self) -> Iterator[Composition]:
        """Yield an infinite stream of compositions, or nothing if no operator applies to the corpus."""
        weights = self._value_operators | self._segment_operators | self._reply_operators
        if self.corpus.has_intents:
            weights |= self._join_operators
        if self._negative_sources:
            weights[self.segments.paraphrase_negative_example] = min(4, len(self._negative_sources))
        return self._generate_with_operators(weights)

    def generate_slot_contexts(self) -> Iterator[Composition]:
        """Yield such a stream with only the operators that put slots or their look-alikes in new contexts."""
        segments = self.segments
        others: dict[Operator, float] = {
            segments.prohibit_segment: 4,
            segments.shorten_segment: 6,
            segments.add_background: 3,
            segments.add_negative_context: 2,
            self.values.insert_negative_title: 1,
        }
        return self._generate_with_operators(self._value_operators | self._reply_operators | others)

    def _generate_with_operators(self, weights: dict[Operator, float]) -> Iterator[Composition]:
        failure_count = 0
        while self.corpus.sources and failure_count < _MAX_CONSECUTIVE_FAILURES:
            composition = self._apply_operator(self._sample_operator(weights))
            failure_count = 0 if composition else failure_count + 1
            if composition:
                yield composition

    def _sample_operator(self, weights: dict[Operator, float]) -> Operator:
        return self.rng.choices(list(weights), list(weights.values()))[0]

    def _apply_operator(self, operator: Operator) -> Composition | None:
        is_reply = operator in self._reply_operators
        is_paraphrase = operator == self.segments.paraphrase_negative_example
        sources = self._negative_sources if is_paraphrase else self.corpus.sources if is_reply else self.corpus.segments
        for _ in range(_MAX_ATTEMPTS if sources else 0):
            source = self.rng.choice(sources)
            text = operator(source, self._sample_segment(source, 0.6 if operator in self._join_operators else 0.25))
            if not text:
                continue
            if operator in self._value_operators and self.rng.random() < 0.25:
                text = self._sample_operator(self._value_operators)(source, text) or text
            if not is_reply and operator not in self._join_operators and self.rng.random() < 0.08:
                text = self.segments.add_background(source, text) or text
            if not is_reply and self.rng.random() < 0.2:
                text = self._add_fillers(source, text, operator in self._join_operators)
            return Composition(text, None if is_reply or operator in self._join_operators else source.intent)
        return None

    def _add_fillers(self, source: Source, text: AnnotatedText, is_joined: bool) -> AnnotatedText:
        if is_joined and any(item.bits & NEGATED_BIT for item in text.annotations):
            return text
        return self.segments.add_fillers(source, text) or text

    def _sample_segment(self, source: Source, shortening_probability: float) -> AnnotatedText:
        """Return the request of `source` with some other values, and shortened with `shortening_probability`."""
        segment = self.values.swap_values(source, source.segment)
        if self.rng.random() < shortening_probability:
            return self.segments.shorten_segment(source, segment) or segment
        return segment

    def _vary_segment(self, source: Source, segment: AnnotatedText) -> AnnotatedText:
        """Return `segment` unchanged, prohibited, affirmed or with a value operator applied."""
        draw = self.rng.random()
        if draw < 0.16:
            return self.segments.prohibit_segment(source, segment) or segment
        if draw < 0.28:
            return self._sample_operator(self._value_operators)(source, segment) or segment
        if draw < 0.31:
            return self.segments.affirm_segment(source, segment) or segment
        return segment

    def _join_segments(self, source: Source, segment: AnnotatedText) -> AnnotatedText | None:
        """Append one to three other requests to `segment`, with or without conjunctions."""
        candidates = self._joinable[source.wordings]
        if not candidates or is_statement(source):
            return None
        part = self._vary_segment(source, segment)
        joined = part
        for _ in range(self.rng.choice([1, 1, 1, 1, 2, 2, 3])):
            previous_source = source
            source = self.rng.choice(candidates)
            is_after_negation = bool(part.get_bits(0) & NEGATED_BIT)
            part = self._vary_segment(source, self._sample_segment(source, 0.6))
            if source.intent == previous_source.intent and self.corpus.is_item(source, part):
                break
            name = self._choose_connective(previous_source, source, is_after_negation)
            if not is_after_negation and part.get_bits(0) & NEGATED_BIT and self.rng.random() < 0.4:
                name = "contrast_conjunctions"
            if len(joined) > _MAX_JOINED_LENGTH or not (extended := self._append_segment(source, joined, name, part)):
                break
            joined = extended
        return joined if _has_several_segments(joined) else None

    def _join_commands(self, source: Source, segment: AnnotatedText) -> AnnotatedText | None:
        """Shorten `segment` and append one or two short commands without a conjunction, as in `关灯开空调`."""
        joined = self.segments.shorten_segment(source, segment) if "action" in source.parts else None
        if not joined:
            return None
        for other in self.rng.choices(self._commands[source.wordings] or [source], k=self.rng.choice([1, 1, 2])):
            command = self.segments.shorten_segment(other, other.segment)
            if command and not (other.intent == source.intent and self.corpus.is_item(other, command)):
                joined = self._append_segment(source, joined, "bare_separators", command) or joined
        return joined if _has_several_segments(joined) else None

    def _join_prohibitions(self, source: Source, segment: AnnotatedText) -> AnnotatedText | None:
        """Prohibit `segment` and a second command, as in `don't pay my bill or send money`."""
        prohibition = self.segments.prohibit_segment(source, segment) if "action" in source.parts else None
        other = self.rng.choice(self._commands[source.wordings] or [source])
        if not prohibition or "action" not in other.parts or other.is_negative:
            return None
        action = self.values.swap_values(other, other.parts["action"]).add_bits(IGNORE_POLARITY_BITS)
        return self._append_segment(source, prohibition, "shared_negation_conjunctions", action)

    def _choose_connective(self, left: Source, right: Source, is_after_negation: bool) -> str:
        """Return the template list that joins `left` and `right`. Questions without slots need a conjunction."""
        if is_after_negation and self.rng.random() < 0.7:
            return "contrast_conjunctions"
        are_distinct = left.segment.slots or right.segment.slots or (left.is_command and right.is_command)
        if left.is_command and right.is_command and self.rng.random() < 0.25:
            return "bare_separators"
        has_conjunctions = "conjunctions" in left.wordings.templates
        return "separators" if not has_conjunctions or (are_distinct and self.rng.random() < 0.4) else "conjunctions"

    def _append_segment(
        self, source: Source, text: AnnotatedText, name: str, segment: AnnotatedText
    ) -> AnnotatedText | None:
        connective = source.wordings.sample_phrase(name, self.rng)
        if connective is None:
            return None
        return (
            text
            + AnnotatedText(connective).add_bits(FILLER_BIT | _CONNECTIVE_BITS.get(name, 0))
            + segment.add_bits(SEGMENT_START_BIT, 0, 1)
        )

    def _correct_segment(self, source: Source, segment: AnnotatedText) -> AnnotatedText | None:
        """Append a retraction and a replacement to `segment`, as in `send $500, no wait, send $50`."""
        candidates = self._joinable[source.wordings]
        if not candidates or is_statement(source):
            return None
        replacement = self.values.swap_values(source, segment, 0.7)
        if replacement.text == segment.text or self.rng.random() < 0.5:
            replacement = self._sample_segment(self.rng.choice(candidates), 0.6)
        return self._append_segment(source, segment, "segment_corrections", replacement)


def _has_several_segments(text: AnnotatedText) -> bool:
    return any(annotation.bits & SEGMENT_START_BIT for annotation in text.annotations)
