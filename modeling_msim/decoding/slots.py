"""The slot stage: decodes tag scores to slots under the schema's rules and the dialogue's expectations."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property, partial

import numpy as np

from ..preprocessing.entity_spans import get_number_spans
from ..preprocessing.featurizer import Features
from ..preprocessing.gazetteer import Gazetteer
from ..preprocessing.patterns import find_pattern_matches
from ..preprocessing.tags import BEGIN, SINGLE, Span, get_span_tags, view_by_slot_type
from ..records import ResolvedValue, Slot, format_slot_name
from ..system_entities.resolver import Conventions, resolve_slot
from .bare_answers import Reply, find_bare_answer
from .config import DecodingConfig
from .context import DialogueContext
from .viterbi import compute_span_probabilities, decode_spans

_MASKED_SCORE = -1e4


@dataclass(frozen=True)
class SlotDecoder:
    """The slot decoder of `Parser`, the pipelines and training's evaluation."""

    gazetteer: Gazetteer
    config: DecodingConfig

    @cached_property
    def conventions(self) -> Conventions:
        return Conventions(**self.config.conventions)

    def __call__(
        self, text: str, features: Features, emissions: np.ndarray, context: DialogueContext, reply: Reply | None
    ) -> tuple[list[Slot], str | None]:
        """Return the slots, with uncalibrated scores, and the name of the slot that `text` is a bare answer for.

        Args:
            text: The text.
            features: The featurizer's output for `text`.
            emissions: The tag scores, [tokens, tags].
            context: The dialogue state.
            reply: What the bot has asked for, if anything.
        """
        reply_span = None
        if reply or self.gazetteer.schema or features["entity_spans"]:
            emissions = emissions.copy()
            for span in features["entity_spans"]:
                tags = get_span_tags(span)
                for token_index, tag in enumerate(tags, span[1]):
                    emissions[token_index, tag] += self.config.entity_logit_bias / len(tags)
            for slot_type in reply.expected_slot_types if reply else ():
                view_by_slot_type(emissions)[:, slot_type, [BEGIN, SINGLE]] += self.config.expected_slot_logit_bias
            self._mask_invalid_spans(text, features, emissions)
            if reply:
                is_valid_value = partial(self._is_valid_value, text, features, context.now)
                max_words = self.config.answer_words
                reply_span = find_bare_answer(reply, features, emissions, self.gazetteer, max_words, is_valid_value)
            if reply_span:
                token_indexes = np.arange(*reply_span[1:])
                top_scores = emissions[token_indexes].max(1)
                emissions[token_indexes, get_span_tags(reply_span)] = top_scores + self.config.expected_slot_logit_bias
            emissions -= emissions.max(1, keepdims=True)
        answered_slot = format_slot_name(self.gazetteer.slots[reply_span[0]]) if reply_span else None
        return self._build_slots(text, features, emissions, context), answered_slot

    def _mask_invalid_spans(self, text: str, features: Features, emissions: np.ndarray) -> None:
        """Mask in `emissions` the tags of every span of `text` that violates its slot's `pattern` or `closed` rule."""
        offsets = features["offsets"]
        for label, rule in self.gazetteer.schema.items():
            if "pattern" not in rule and not rule.get("closed"):
                continue
            match_type = self.gazetteer.slot_type_ids[label]
            slot_types = [index for index, slot in enumerate(self.gazetteer.slots) if slot["label"] == label]
            if "pattern" in rule:
                valid_spans = {span[1:] for span in features["pattern_spans"] if span[0] == match_type}
            else:
                valid_spans = {span[1:] for span in features["candidate_spans"] if span[0] == match_type}
                valid_spans |= {span[1:] for span in decode_spans(emissions) if span[0] in slot_types}
            if rule.get("closed"):
                valid_spans = {
                    (first, last)
                    for first, last in valid_spans
                    if self.gazetteer.find_value(label, text[offsets[first][0] : offsets[last - 1][1]])
                }
            unmasked = emissions.copy()
            view_by_slot_type(emissions)[:, slot_types] = _MASKED_SCORE
            for span in ((slot_type, first, last) for slot_type in slot_types for first, last in valid_spans):
                cells = np.arange(*span[1:]), get_span_tags(span)
                emissions[cells] = unmasked[cells]

    def _is_valid_value(self, text: str, features: Features, now: datetime, label: str, start: int, end: int) -> bool:
        rule = self.gazetteer.schema.get(label, {})
        word = text[start:end]
        if "pattern" in rule:
            return (0, len(word)) in find_pattern_matches(rule["pattern"], word)
        if rule.get("closed"):
            return self.gazetteer.find_value(label, word) is not None
        if (kind := self.gazetteer.get_kind(label)) and not self.gazetteer.contains_value(label, word):
            return bool(self._resolve_span(text, start, end, kind, features, now))
        return True

    def _resolve_span(
        self, text: str, start: int, end: int, kind: str | None, features: Features, now: datetime
    ) -> ResolvedValue | None:
        languages = self.gazetteer.resources.languages
        return resolve_slot(text, start, end, kind, features["entities"], now, self.conventions, languages)

    def _split_known_values(self, span: Span, features: Features) -> list[Span]:
        """Return the adjacent known values that `span` consists of, as in 北京上海, or else `[span]`."""
        slot_type, first, last = span
        label = self.gazetteer.slots[slot_type]["label"]
        if last - first < 2 or label not in self.gazetteer.atomic_labels or self.gazetteer.get_kind(label):
            return [span]
        offsets = features["offsets"]
        match_type = self.gazetteer.slot_type_ids[label]
        parts = []
        while first < last:
            ends = [match[2] for match in features["candidate_spans"] if match[:2] == (match_type, first)]
            end = max((end for end in ends if end <= last), default=0)
            if not end or offsets[end - 1][1] - offsets[first][0] < 2:
                return [span]
            parts.append((slot_type, first, end))
            first = end
        return parts

    def _build_slots(
        self, text: str, features: Features, emissions: np.ndarray, context: DialogueContext
    ) -> list[Slot]:
        gazetteer = self.gazetteer
        offsets = features["offsets"]
        best_spans = decode_spans(emissions)
        scored_spans = [
            (part, probability)
            for span, probability in zip(best_spans, compute_span_probabilities(emissions, best_spans), strict=True)
            for part in self._split_known_values(span, features)
        ]
        slots = []
        end = 0
        for index, ((slot_type, first, last), probability) in enumerate(scored_spans, 1):
            label = gazetteer.slots[slot_type]["label"]
            kind = gazetteer.get_kind(label)
            previous_end = end
            start = offsets[first][0]
            end = offsets[last - 1][1]
            if kind and label not in gazetteer.number_splitting_labels:
                next_start = offsets[scored_spans[index][0][1]][0] if index < len(scored_spans) else len(text)
                start, end = _expand_to_numbers(start, end, get_number_spans(features["entities"]), next_start)
                end = len(text[:end].rstrip())
            # A character such as ㎞ normalizes to several tokens. It belongs to the first slot that covers one of them.
            start = end - len(text[max(start, previous_end) : end].lstrip())
            word = text[start:end]
            value = gazetteer.find_value(label, word)
            if not word or value is None:
                continue
            slot: Slot = {
                **gazetteer.slots[slot_type],
                "start": start,
                "end": end,
                "word": word,
                "value": value,
                "score": probability,
            }
            if (kind or (gazetteer.kinds is None and features["entities"])) and (
                resolved := self._resolve_span(text, start, end, kind, features, context.now)
            ):
                slot["resolved"] = resolved
            slots.append(slot)
        return slots


def _expand_to_numbers(start: int, end: int, number_spans: Iterable[Sequence[int]], max_end: int) -> tuple[int, int]:
    """Return the character span widened to every number that it overlaps, up to `max_end`."""
    for number_start, number_end in number_spans:
        if number_start < end and start < number_end:
            start = min(start, number_start)
            end = max(end, min(number_end, max_end))
    return start, end
