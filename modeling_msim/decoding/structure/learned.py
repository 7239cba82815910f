"""Decodes the structure head's outputs: requests, negation, mentions, exclusions and items."""

from bisect import bisect_left
from itertools import dropwhile, pairwise

import numpy as np

from ...preprocessing.structure_labels import (
    CORRECTION,
    EXCLUDED,
    ITEM_START,
    MENTIONED,
    NEGATED,
    RETRACTION,
    SHARED_NEGATION,
)
from ..bare_answers import TokenSpan
from ..batching import UtteranceOutput
from ..config import DecodingConfig
from ..decisions import CharacterSpan, SegmentDecision
from .base import DecodeParts, StructureDecoder, is_known_value
from .exclusions import find_excluded_values
from .items import assign_groups
from .segments import find_segment_spans, trim_fillers

_NEGLIGIBLE_LOGIT = -2.5  # if every logit of an utterance is lower, it is one plain request
_MAX_CONJUNCTION_TOKENS = 4


class _TokenProbabilities:
    """The structure probabilities of one forward pass, addressed by the utterance's character offsets."""

    def __init__(self, decision: SegmentDecision) -> None:
        self.table = _compute_probabilities(decision.output)
        self.token_starts = [decision.start + start for start, _ in decision.output.features["offsets"]]

    def select_probabilities(self, output: int, start: int, end: int) -> list[float]:
        """Return the probability of `output` for each token that starts from `start` to `end`.

        Args:
            output: The network's outputs.
            start: The start offset.
            end: The end offset.
        """
        first = bisect_left(self.token_starts, start)
        return self.table[first : bisect_left(self.token_starts, end, first), output].tolist()

    def compute_mean(self, output: int, start: int, end: int) -> float:
        """Return the mean of `select_probabilities`, or 0 if the span has no token.

        Args:
            output: The network's outputs.
            start: The start offset.
            end: The end offset.
        """
        probabilities = self.select_probabilities(output, start, end)
        return sum(probabilities) / max(1, len(probabilities))


class LearnedStructureDecoder(StructureDecoder):
    """The stages of a model with a structure head.

    The network reads the whole utterance once, which gives the boundaries and what the connectives between requests
    mean. If there are several requests, it reads each once more, which gives everything inside that request.

    Args:
        config: The thresholds, and what training derived from the data.
    """

    detects_fillers = True

    def __init__(self, config: DecodingConfig) -> None:
        self.config = config

    def find_content(self, text: str, output: UtteranceOutput) -> TokenSpan | None:
        full_span = 0, len(output.emissions)
        return full_span if is_known_value(output) else trim_fillers(full_span, _compute_probabilities(output))

    def split_segments(self, utterance: SegmentDecision, decode_parts: DecodeParts) -> list[SegmentDecision]:
        if _has_no_structure(utterance.output) and not self.config.number_single_item:
            return [utterance]
        utterance_probabilities = _TokenProbabilities(utterance)
        segments = (
            self._decode_segments(utterance, utterance_probabilities, decode_parts)
            if utterance.top_intent
            else [utterance]
        )
        for segment in segments:
            probabilities = utterance_probabilities if segment is utterance else _TokenProbabilities(segment)
            self._decode_polarity(segment, probabilities)
            self._decode_values(segment, probabilities)
        self._apply_connectives(segments, utterance_probabilities)
        return segments

    def get_withdrawn_spans(self, withdrawn: list[SegmentDecision]) -> list[CharacterSpan]:
        return [(segment.start, segment.end) for segment in withdrawn]

    def _decode_segments(
        self, utterance: SegmentDecision, utterance_probabilities: _TokenProbabilities, decode_parts: DecodeParts
    ) -> list[SegmentDecision]:
        """Return a decision for each segment of `utterance`. Fragments are merged into the adjacent segment."""
        features = utterance.output.features
        spans = find_segment_spans(
            utterance.text, features, utterance_probabilities.table, self.config.boundary_threshold
        )
        if len(spans) < 2:
            return [utterance]
        parts = decode_parts(spans)
        segments = [part for span in spans if (part := parts.get(span)) and not self._is_fragment(part)]
        starts = [
            right.start
            for left, right in pairwise(segments)
            if not self._is_repetition(left, right, utterance_probabilities)
        ]
        if not starts:
            return [utterance]
        end_before = {right[0]: left[1] for left, right in pairwise(spans)}
        spans = list(zip([0, *starts], [*map(end_before.__getitem__, starts), utterance.end], strict=True))
        parts |= decode_parts([span for span in spans if span not in parts])
        return [parts[span] for span in spans if span in parts]

    def _is_fragment(self, part: SegmentDecision) -> bool:
        """Return whether `part` is a greeting, a bare value, or affirmed talk without a slot or a clear intent."""
        if part.top_intent in self.config.fragment_intents:
            return True
        if part.slots:
            return any(slot["end"] - slot["start"] == len(part.text) for slot in part.slots)
        negation_probability = _TokenProbabilities(part).compute_mean(NEGATED, part.start, part.end)
        is_affirmed = negation_probability <= self.config.negation_threshold
        return is_affirmed and part.ranking.score < self.config.min_segment_score

    def _is_repetition(
        self, left: SegmentDecision, right: SegmentDecision, utterance_probabilities: _TokenProbabilities
    ) -> bool:
        """Return whether `left` and `right` are affirmed, have the same intent, and do not both have a value."""
        have_values = all(part.slots or part.output.features["entities"] for part in (left, right))
        if left.top_intent != right.top_intent or have_values:
            return False
        return (
            max(
                utterance_probabilities.select_probabilities(NEGATED, left.start, right.end)
                + utterance_probabilities.select_probabilities(RETRACTION, left.start, right.end)
            )
            < 0.5
        )

    def _decode_polarity(self, segment: SegmentDecision, probabilities: _TokenProbabilities) -> None:
        """Set `segment.negation` or `segment.is_mention` from the segment's token `probabilities`."""
        if probabilities.compute_mean(NEGATED, segment.start, segment.end) > self.config.negation_threshold:
            segment.negation = segment.start, segment.end
        elif (
            segment.top_intent in self.config.action_intents
            and segment.ranking.familiarity is not None
            and probabilities.compute_mean(MENTIONED, segment.start, segment.end) > self.config.mention_threshold
        ):
            segment.is_mention = True
            segment.ranking = segment.ranking._replace(familiarity=0.0)

    def _decode_values(self, segment: SegmentDecision, probabilities: _TokenProbabilities) -> None:
        """Set the groups of `segment`, and move its refused and corrected values to its excluded lists."""
        slots = segment.slots
        ends = [segment.start, *(slot["end"] for slot in slots)]
        assign_groups(
            slots, [sum(probabilities.select_probabilities(ITEM_START, *span)) for span in pairwise(ends)], self.config
        )
        values = [(slot["start"], slot["end"], slot["label"]) for slot in slots]
        entities = [
            (segment.start + entity.start, segment.start + entity.end, entity.kind)
            for entity in segment.output.features["entities"]
        ]
        entities = [
            entity for entity in entities if not any(start < entity[1] and entity[0] < end for start, end, _ in values)
        ]
        threshold = self.config.exclusion_threshold
        excluded = find_excluded_values(
            sorted(values + entities),
            lambda start, end: probabilities.compute_mean(EXCLUDED, start, end) > threshold,
            lambda start, end: probabilities.compute_mean(CORRECTION, start, end) > threshold,
        )
        segment.slots = [slot for slot in slots if (slot["start"], slot["end"]) not in excluded]
        segment.excluded = [slot for slot in slots if (slot["start"], slot["end"]) in excluded]
        segment.excluded_entities = [(start, end) for start, end, _ in entities if (start, end) in excluded]

    def _apply_connectives(self, segments: list[SegmentDecision], utterance_probabilities: _TokenProbabilities) -> None:
        """Negate each of `segments` that a later phrase retracts, or that a conjunction adds to a prohibition."""
        threshold = self.config.connective_threshold
        for left, right in pairwise(segments):
            # The conjunction lies between the requests, unless it was not recognized as a filler.
            probabilities = utterance_probabilities.select_probabilities(SHARED_NEGATION, left.start, right.start + 1)[
                -_MAX_CONJUNCTION_TOKENS:
            ]
            if left.negation and max(probabilities, default=0) > threshold:
                right.negation = right.negation or left.negation
        next_starts = [*(segment.start for segment in segments[1:]), segments[-1].end]
        for segment, next_start in zip(segments, next_starts, strict=True):
            # A phrase such as "no wait" before a correcting value retracts only the earlier value.
            last_value_start = max((slot["start"] for slot in segment.slots), default=segment.start)
            retractions = utterance_probabilities.select_probabilities(
                RETRACTION, last_value_start if segment.excluded else segment.start, next_start
            )
            # The words of a retraction may stray into the start of the next request, where they retract nothing.
            if max(dropwhile(lambda probability: probability > 0.5, retractions), default=0) > threshold:
                segment.negation = segment.negation or (segment.start, next_start)


def _compute_probabilities(output: UtteranceOutput) -> np.ndarray:
    assert output.structure_logits is not None
    return 0.5 + 0.5 * np.tanh(0.5 * output.structure_logits)  # the sigmoid, without overflow


def _has_no_structure(output: UtteranceOutput) -> bool:
    assert output.structure_logits is not None
    return output.structure_logits.max() < _NEGLIGIBLE_LOGIT
