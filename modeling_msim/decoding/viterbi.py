"""Viterbi decoding of BIOES tag scores, and the marginal probability of each decoded span."""

import math

import numpy as np

from ..preprocessing.tags import BEGIN, END, INSIDE, SINGLE, Span, spans_to_tags, tags_to_spans, view_by_slot_type

_PRUNING_MARGIN = 10.0  # nats below the score of the best path
_MIN_LOG_PROBABILITY = -50.0  # keeps every probability ratio within the range of a float


def decode_spans(emissions: np.ndarray) -> list[Span]:
    """Return the spans of the best legal tag path.

    Args:
        emissions: Tag scores, [tokens, tags].
    """
    spans = tags_to_spans(emissions.argmax(1).tolist())
    return _run_viterbi(emissions) if spans is None else spans


def _run_viterbi(emissions: np.ndarray) -> list[Span]:
    closed_score = 0.0  # of the best prefix without an open span
    open_scores = np.full(emissions.shape[1] // 4, -np.inf)  # of the best prefix with an open span of each slot type
    open_starts = np.zeros(len(open_scores), dtype=int)
    backpointers: list[Span] = []  # the last span of the best closed prefix at each token; slot type -1 is O
    for index, scores in enumerate(emissions):
        begin, inside, end, single = view_by_slot_type(scores).T
        end = end + open_scores
        single_type = int(single.argmax())
        end_type = int(end.argmax())
        best_score, slot_type, start = max(
            (closed_score + scores[0], -1, index),
            (closed_score + single[single_type], single_type, index),
            (end[end_type], end_type, int(open_starts[end_type])),
        )
        backpointers.append((slot_type, start, index + 1))
        begin = begin + closed_score
        inside = inside + open_scores
        open_starts[begin > inside] = index
        closed_score = best_score
        open_scores = np.maximum(begin, inside)
    path = [backpointers[-1]]
    while path[-1][1]:
        path.append(backpointers[path[-1][1] - 1])
    return [span for span in reversed(path) if span[0] >= 0]


def compute_span_probabilities(emissions: np.ndarray, spans: list[Span]) -> list[float]:
    """Return the marginal probability of each span over all legal tag paths.

    Slot types whose tags all score far below the best path are pruned. For the few that remain, Python floats are
    faster than arrays.

    Args:
        emissions: Tag log-probabilities, [tokens, tags].
        spans: The spans of the best path.
    """
    if not spans:
        return []
    path_scores = [emissions.item(index, tag) for index, tag in enumerate(spans_to_tags(spans, len(emissions)))]
    slot_scores = view_by_slot_type(emissions)
    slot_scores = slot_scores[:, slot_scores.max(0).max(1) > sum(path_scores) - _PRUNING_MARGIN]
    slot_weights = np.exp(np.maximum(slot_scores, _MIN_LOG_PROBABILITY), dtype=np.float64).tolist()
    outside_weights = [math.exp(max(score, _MIN_LOG_PROBABILITY)) for score in emissions[:, 0].tolist()]
    forward = _compute_prefix_scores(outside_weights, slot_weights, BEGIN, END)
    backward = _compute_prefix_scores(outside_weights[::-1], slot_weights[::-1], END, BEGIN)[::-1]
    return [
        math.exp(min(0.0, forward[start] + sum(path_scores[start:end]) + backward[end] - forward[-1]))
        for _, start, end in spans
    ]


def _compute_prefix_scores(
    outside_weights: list[float], slot_weights: list[list[list[float]]], opening_tag: int, closing_tag: int
) -> list[float]:
    """Return the log partition function of the prefixes without an open span, at each boundary of `slot_weights`."""
    prefix_scores = [0.0]
    open_weights = [0.0] * len(slot_weights[0])  # relative to the closed weight of the previous token
    closed_weight = 1.0
    for weight, token_weights in zip(outside_weights, slot_weights, strict=True):
        for slot_type, tag_weights in enumerate(token_weights):
            carried_weight = open_weights[slot_type] / closed_weight
            weight += tag_weights[SINGLE] + carried_weight * tag_weights[closing_tag]
            open_weights[slot_type] = tag_weights[opening_tag] + carried_weight * tag_weights[INSIDE]
        closed_weight = weight
        prefix_scores.append(prefix_scores[-1] + math.log(weight))
    return prefix_scores
