"""Format 2's structure rules: a linear segmenter, regular expressions for prohibitions, and a list of non-answers."""

import re
from collections.abc import Collection, Mapping
from functools import cached_property
from typing import Any

import numpy as np

from ...decoding.bare_answers import TokenSpan
from ...decoding.batching import UtteranceOutput
from ...decoding.decisions import CharacterSpan, SegmentDecision
from ...decoding.structure.base import DecodeParts, StructureDecoder, is_known_value
from ...preprocessing.featurizer import Featurizer
from ...preprocessing.normalizer import hash_text
from .linear_segmenter import LinearSegmenter
from .rule_settings import RULES_KEY, StructureRules

BOUNDARY_TENSOR_NAME = "boundaries"

_STEM_PATTERN = re.compile(r"([a-z]{1,4})[a-z]*|(\w)")
_PREVERBAL_PATTERN = re.compile(r"(?:(?:you|to|ever|please)\s+|[再你]|[给帮]我)*")
_DETERMINER_PATTERN = re.compile(r"(?:a|an|any|the|this|that|these|those|my|your|more)\b")


class RuleBasedStructureDecoder(StructureDecoder):
    """Decodes structure as release 0.2.0 did. A format 1 checkpoint has only the non-answers.

    Args:
        rules: The rules that the checkpoint stores.
        featurizer: The checkpoint's featurizer.
        boundary_weights: The weights of the linear segmenter, if the checkpoint has one.
    """

    def __init__(self, rules: StructureRules, featurizer: Featurizer, boundary_weights: np.ndarray | None) -> None:
        self.rules = rules
        self.normalizer = featurizer.pre_tokenizer.normalizer
        self.segmenter = None
        if boundary_weights is not None:
            self.segmenter = LinearSegmenter(boundary_weights.astype(np.int64), self.normalizer, rules)

    @cached_property
    def _declining_reply_keys(self) -> set[str]:
        return set(map(self.normalizer.get_matching_key, self.rules.non_answers))

    def find_content(self, text: str, output: UtteranceOutput) -> TokenSpan | None:
        is_declining_reply = self.normalizer.get_matching_key(text) in self._declining_reply_keys
        return None if is_declining_reply and not is_known_value(output) else (0, len(output.emissions))

    def split_segments(self, utterance: SegmentDecision, decode_parts: DecodeParts) -> list[SegmentDecision]:
        segments = self.segmenter(utterance, decode_parts) if self.segmenter else [utterance]
        if self.rules.negative_intents is not None:
            for segment in segments:
                if segment.top_intent is not None:
                    affirmed_stems = self.rules.negative_intents.get(segment.top_intent)
                    segment.negation = self._find_prohibition(segment, affirmed_stems)
        return segments

    def _find_prohibition(
        self, segment: SegmentDecision, affirmed_stems: Collection[int] | None
    ) -> CharacterSpan | None:
        """Return the span of the words that prohibit the top intent, or None. Words inside a slot value don't count.

        `affirmed_stems` is set for an intent whose examples contain negations. It holds the hashes of the stems that
        they never negate, and only those can be prohibited.
        """
        if not re.search(self.rules.prohibition, self.normalizer(segment.text)):
            return None
        normalized, starts, ends = self.normalizer.normalize_with_offsets(segment.text)
        for match in re.finditer(self.rules.prohibition, normalized):
            start = segment.start + starts[match.start()]
            end = segment.start + ends[match.end() - 1]
            if any(segment.start < slot["start"] <= start and end < slot["end"] for slot in segment.slots):
                continue
            action = _PREVERBAL_PATTERN.sub("", normalized[match.end() :], 1)
            stem = None if _DETERMINER_PATTERN.match(action) else _STEM_PATTERN.search(action)
            if affirmed_stems is None or (stem and hash_text(stem[1] or stem[2]) in affirmed_stems):
                return start, end
        return None


def load_rule_based_decoder(
    config: Mapping[str, Any], tensors: Mapping[str, np.ndarray], featurizer: Featurizer
) -> StructureDecoder | None:
    """Return the structure decoder of a checkpoint of format 1 or 2, and None for one trained in a later format.

    Args:
        config: The migrated config.
        tensors: The model's decoder tensors.
        featurizer: The checkpoint's featurizer.
    """
    if RULES_KEY not in config:
        return None
    return RuleBasedStructureDecoder(StructureRules(**config[RULES_KEY]), featurizer, tensors.get(BOUNDARY_TENSOR_NAME))


def get_legacy_buffer_sizes(config: object) -> dict[str, int]:
    """Return the name and length of each int8 buffer that only the weights of format 2 contain.

    Args:
        config: The model's config object.
    """
    size = getattr(config, "boundary_size", 0)
    return {BOUNDARY_TENSOR_NAME: size} if size else {}
