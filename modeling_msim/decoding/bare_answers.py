"""Finds the value in a short reply to the bot's question, such as "Oslo" or "for 4"."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ..preprocessing.featurizer import Features
from ..preprocessing.gazetteer import Gazetteer
from ..preprocessing.tags import Span, get_span_tags
from .viterbi import decode_spans

TokenSpan = tuple[int, int]  # first token, one past the last token


class ValueValidator(Protocol):
    """Checks a candidate value against the schema."""

    def __call__(self, label: str, start: int, end: int) -> bool: ...


@dataclass(frozen=True)
class Reply:
    """An utterance that follows a question for some slots.

    Attributes:
        expected_slot_types: The ids of the slot types that the bot asked for.
        content: The tokens that remain without leading and trailing fillers.
        is_unfamiliar: Whether the utterance is unfamiliar enough to be an unknown value rather than another request.
        is_untagged: Whether `content` is known to have no fillers, and the tagger found no slot without a bias.
    """

    expected_slot_types: list[int]
    content: TokenSpan
    is_unfamiliar: bool
    is_untagged: bool


def find_bare_answer(
    reply: Reply,
    features: Features,
    emissions: np.ndarray,
    gazetteer: Gazetteer,
    max_words: int,
    is_valid_value: ValueValidator,
) -> Span | None:
    """Return the span of an expected slot that leaves at most `max_words` other words, or None.

    Args:
        reply: The expected slot types, and the reply's content tokens.
        features: The reply's features.
        emissions: Its tag scores, [tokens, tags].
        gazetteer: The model's slot types and known values.
        max_words: The maximum number of words beside the value, and of words in an unknown value.
        is_valid_value: Whether a slot may hold the text between two character offsets.
    """
    word_index = features["word_index"]
    offsets = features["offsets"]

    def count_words(first: int, last: int) -> int:
        return word_index[last - 1] - word_index[first] + 1

    word_count = count_words(*reply.content)
    # In an unknown value, a span that only the expected slot's bias produced has arbitrary boundaries.
    is_unknown_value = reply.is_untagged and not features["candidate_spans"] and word_count <= max_words
    tagged_spans = [] if is_unknown_value else decode_spans(emissions)
    if expected_spans := [span for span in tagged_spans if span[0] in reply.expected_slot_types]:
        # Another request may contain the expected slot too, but such a request is familiar.
        other_word_count = word_count - sum(count_words(first, last) for _, first, last in expected_spans)
        return expected_spans[0] if reply.is_unfamiliar and other_word_count <= max_words else None
    candidates = []
    for slot_type in reply.expected_slot_types:
        label = gazetteer.slots[slot_type]["label"]
        spans = [span[1:] for span in features["candidate_spans"] if span[0] == gazetteer.slot_type_ids[label]]
        if reply.is_unfamiliar:
            spans += [span[1:] for span in tagged_spans] or ([reply.content] if word_count <= max_words else [])
        candidates += [
            (slot_type, first, last)
            for first, last in spans
            if word_count - count_words(first, last) <= (max_words if reply.is_unfamiliar else 0)
            and is_valid_value(label, offsets[first][0], offsets[last - 1][1])
        ]
    return max(candidates, key=lambda span: (span[2] - span[1], _score_span(emissions, span)), default=None)


def _score_span(emissions: np.ndarray, span: Span) -> float:
    return emissions[np.arange(*span[1:]), get_span_tags(span)].sum()
