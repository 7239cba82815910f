"""Format 2's segmenter.

A linear model on the units around each gap proposes boundaries. The parts are then decoded as utterances, and a
boundary is kept only if a weighted sum of evidence from the parts and from their union is not negative.
"""

import math
import re
from bisect import bisect, bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ...decoding.decisions import CharacterSpan, SegmentDecision
from ...decoding.structure.base import DecodeParts
from ...preprocessing.normalizer import HAN_RANGES, NUMBER_PATTERN, Normalizer, hash_text, is_punctuation
from ...records import Slot
from ...system_entities.resolver import EntityMatch
from .rule_settings import StructureRules

_WEIGHT_INT8_SCALE = 16
_WEIGHT_COUNT = 1 << 17
_UNIT_PATTERN = re.compile(rf"[^\W\d_{HAN_RANGES}]+|(?:{NUMBER_PATTERN})|\S")
_COMPOUND_PATTERN = re.compile(r"[a-z]['’-][a-z]")  # don't, e-mail
_ENTITY_MASK = "\ufffc"  # replaces each character of a system entity
_MAX_CONJUNCTION_LENGTH = 16
_WINDOW_SIZE = 4  # units on each side of a gap
_MAX_DISTANCE = 8  # clips the distance between a gap and each end of the utterance


class _Boundary(NamedTuple):
    """The end of one request, the start of the next, and the linear model's logit."""

    end: int
    start: int
    logit: float


@lru_cache(maxsize=50_000)
def _hash_unit(unit: str) -> int:
    return hash_text("0" if unit[-1].isdigit() else unit)


@lru_cache(maxsize=128)
def _build_gap_layout(unit_count: int) -> tuple[np.ndarray, np.ndarray]:
    """Return, for each gap between `unit_count` units, the indexes of its unigram and bigram hashes and their salts."""
    gaps = np.arange(unit_count - 1)[:, None]
    first_bigram = unit_count + 2 * (_WINDOW_SIZE - 1)
    window = [*range(2 * _WINDOW_SIZE), *range(first_bigram, first_bigram + 2 * _WINDOW_SIZE - 1), 0, 0]
    indexes = gaps + np.array(window)
    indexes[:, -2:] = 0
    salts = np.tile(np.arange(indexes.shape[1]) * 0x2545F491, (unit_count - 1, 1))
    salts[:, -2:] += np.minimum(np.hstack([gaps, gaps[::-1]]), _MAX_DISTANCE)
    return indexes, salts


def _compute_gap_features(unit_hashes: Sequence[int]) -> np.ndarray:
    """Return the weight indexes of each gap between `unit_hashes`, [gaps, features]."""
    padding = [1] * (_WINDOW_SIZE - 1)
    padded = [*padding, *unit_hashes, *padding]
    indexes, salts = _build_gap_layout(len(unit_hashes))
    hashes = np.array(padded + [left * 31 + right for left, right in pairwise(padded)])
    return (hashes.take(indexes) + salts) & (_WEIGHT_COUNT - 1)


@dataclass(frozen=True)
class LinearSegmenter:
    """Splits an utterance into requests. `weights` holds the int8 feature weights, followed by the bias."""

    weights: np.ndarray
    normalizer: Normalizer
    rules: StructureRules

    def __call__(self, utterance: SegmentDecision, decode_parts: DecodeParts) -> list[SegmentDecision]:
        """Return one decision per request.

        Args:
            utterance: The decision for the unsplit utterance.
            decode_parts: Decodes spans of the utterance as separate requests.
        """
        text = utterance.text
        full_span = 0, len(text)
        boundaries = [
            boundary
            for boundary in self._propose_boundaries(text, utterance.output.features["entities"])
            if self._score_union(text, boundary, full_span, utterance.slots, utterance.ranking.familiarity)
            >= -self.rules.split_hope
        ]
        decisions = {full_span: utterance}
        while boundaries:
            starts = [0, *(boundary.start for boundary in boundaries)]
            spans = list(zip(starts, [*(boundary.end for boundary in boundaries), len(text)], strict=True))
            decisions |= decode_parts([span for span in spans if span not in decisions])
            scores = self._score_boundaries(utterance, boundaries, spans, decisions, decode_parts)
            if min(scores) >= 0:
                return [decisions[span] for span in spans]
            # A false boundary lowers its neighbours' scores too, so of two adjacent failures only one is removed.
            removed: set[int] = set()
            for index in sorted(range(len(boundaries)), key=lambda index: boundaries[index].logit):
                if scores[index] < 0 and not removed & {index - 1, index + 1}:
                    removed.add(index)
            boundaries = [boundary for index, boundary in enumerate(boundaries) if index not in removed]
        return [utterance]

    def _score_boundaries(
        self,
        utterance: SegmentDecision,
        boundaries: list[_Boundary],
        spans: list[CharacterSpan],
        decisions: dict[CharacterSpan, SegmentDecision],
        decode_parts: DecodeParts,
    ) -> list[float]:
        """Return each boundary's score. A union is decoded, and added to `decisions`, only if its estimate fails."""
        unions = [(left[0], right[1]) for left, right in pairwise(spans)]
        part_scores = [self._score_parts(decisions.get(left), decisions.get(right)) for left, right in pairwise(spans)]
        scores = []
        for boundary, union, part_score in zip(boundaries, unions, part_scores, strict=True):
            slots = [slot for slot in utterance.slots if union[0] <= slot["start"] < union[1]]
            scores.append(part_score + self._score_union(utterance.text, boundary, union, slots, 1.0))
        failed_indexes = [index for index, score in enumerate(scores) if score < 0]
        decisions |= decode_parts([unions[index] for index in failed_indexes if unions[index] not in decisions])
        for index in failed_indexes:
            if decision := decisions.get(unions[index]):
                scores[index] = part_scores[index] + self._score_union(
                    utterance.text, boundaries[index], unions[index], decision.slots, decision.ranking.familiarity
                )
        return scores

    def _propose_boundaries(self, text: str, entities: Sequence[EntityMatch]) -> list[_Boundary]:
        unit_hashes = [_hash_unit(unit[:32]) for unit in _UNIT_PATTERN.findall(self.normalizer(text))]
        if len(unit_hashes) < 2:
            return []
        logits = (self.weights.take(_compute_gap_features(unit_hashes)).sum(1) + self.weights[-1]).tolist()
        min_logit = self.rules.boundary_odds * _WEIGHT_INT8_SCALE
        if max(logits) < min_logit:
            return []
        normalized, starts, ends = self.normalizer.normalize_with_offsets(text)
        unit_starts = [match.start() for match in _UNIT_PATTERN.finditer(normalized)]
        atomic_spans = [(match.start(), match.end() + 1) for match in re.finditer(self.rules.prohibition, normalized)]
        atomic_spans += [match.span() for match in _COMPOUND_PATTERN.finditer(normalized)]
        masked = normalized
        for entity in entities:
            first = bisect_left(starts, entity.start)
            last = bisect_left(starts, entity.end)
            masked = masked[:first] + _ENTITY_MASK * (last - first) + masked[last:]
            atomic_spans.append((first, last))
        boundaries = [_Boundary(0, 0, 0), _Boundary(len(normalized), len(normalized), 0)]
        visited: set[int] = set()
        for gap in sorted(range(len(logits)), key=logits.__getitem__, reverse=True):
            if logits[gap] < min_logit:
                break
            if logits[gap] < max(logits[max(0, gap - 1) : gap + 2]) or unit_starts[gap + 1] in visited:
                continue
            end, start = self._find_separator_span(normalized, unit_starts[gap + 1])
            visited.update(range(end, start + 1))
            index = min(max(bisect(boundaries, (end,)), 1), len(boundaries) - 1)
            sides = (boundaries[index - 1].start, end), (start, boundaries[index].end)
            if (
                all(first < last and not self._filler_pattern.fullmatch(masked, first, last) for first, last in sides)
                and not any(first < end < last for first, last in atomic_spans)
                and ends[end - 1] <= starts[start]
            ):
                boundaries.insert(index, _Boundary(end, start, logits[gap] / _WEIGHT_INT8_SCALE))
        return [_Boundary(ends[end - 1], starts[start], logit) for end, start, logit in boundaries[1:-1]]

    def _find_separator_span(self, normalized: str, offset: int) -> CharacterSpan:
        """Return the span of the conjunctions, punctuation and spaces around `offset`."""
        start = end = offset
        while start:
            match = self._trailing_conjunction.search(normalized, max(0, start - _MAX_CONJUNCTION_LENGTH), start)
            if not match and not _is_separator(normalized[start - 1]):
                break
            start = match.start() if match else start - 1
        while end < len(normalized):
            match = self._leading_conjunction.match(normalized, end)
            if not match and not _is_separator(normalized[end]):
                break
            end = match.end() if match else end + 1
        return start, end

    @cached_property
    def _trailing_conjunction(self) -> re.Pattern[str]:
        return re.compile(rf"(?<![a-z'])(?:{'|'.join(map(re.escape, self.rules.joints))})\Z")

    @cached_property
    def _leading_conjunction(self) -> re.Pattern[str]:
        """Matches conjunctions of several characters. A single one may start the request, as 再 does in 再见."""
        conjunctions = [re.escape(conjunction) for conjunction in self.rules.joints if len(conjunction) > 1]
        return re.compile(rf"(?:{'|'.join(conjunctions)})(?![a-z'])")

    @cached_property
    def _filler_pattern(self) -> re.Pattern[str]:
        """Matches a part that consists only of punctuation, masked entities, fillers and conjunctions."""
        words = sorted([*self.rules.asides, *self.rules.joints], key=len, reverse=True)
        return re.compile(rf"(?>\W|(?:{'|'.join(map(re.escape, words))})(?![a-z]))*+")

    def _score_union(
        self, text: str, boundary: _Boundary, union: CharacterSpan, slots: list[Slot], familiarity: float | None
    ) -> float:
        """Return the evidence from the gap, and from the `slots` and `familiarity` of its two sides read together."""
        min_byte_count = min(len(text[union[0] : boundary.end].encode()), len(text[boundary.start : union[1]].encode()))
        has_conjunction = any(map(str.isalpha, text[boundary.end : boundary.start]))
        crossing_scores = [
            slot["score"] for slot in slots if slot["start"] < boundary.end <= boundary.start < slot["end"]
        ]
        return self._sum_evidence(
            bias=1,
            boundary_odds=boundary.logit,
            joining_word=has_conjunction,
            plain_prose=not has_conjunction and not slots,
            short_part=1 / max(min_byte_count, 5),  # in UTF-8, a word of either language has about five bytes
            whole_familiarity=self._compute_log_familiarity(familiarity),
            weakest_slot=min((slot["score"] for slot in slots), default=1),
            slot_across=max(crossing_scores, default=0),
        )

    def _score_parts(self, left: SegmentDecision | None, right: SegmentDecision | None) -> float:
        if not (left and right):
            return -math.inf
        has_no_slots = not left.slots and not right.slots
        log_familiarities = [self._compute_log_familiarity(part.ranking.familiarity) for part in (left, right)]
        return self._sum_evidence(
            lower_familiarity=min(log_familiarities),
            higher_familiarity=max(log_familiarities),
            lower_score=min(left.ranking.score, right.ranking.score),
            no_slots=has_no_slots,
            same_request=has_no_slots and left.top_intent == right.top_intent,
        )

    def _sum_evidence(self, **evidence: float) -> float:
        return sum(self.rules.split_weights[name] * value for name, value in evidence.items())

    def _compute_log_familiarity(self, familiarity: float | None) -> float:
        return math.log((familiarity or 0) + self.rules.familiarity_floor)


def _is_separator(character: str) -> bool:
    return character.isspace() or is_punctuation(character)
