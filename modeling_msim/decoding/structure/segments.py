"""The segment stage: converts the structure head's boundary and filler outputs to the spans of requests."""

import numpy as np

from ...preprocessing.featurizer import Features
from ...preprocessing.structure_labels import FILLER, SEGMENT_START
from ..bare_answers import TokenSpan
from ..decisions import CharacterSpan

_WINDOW_RADIUS = 2  # the network spreads one boundary's probability over about this many tokens on each side
_MIN_PEAK_PROBABILITY = 0.1


def find_segment_spans(
    text: str, features: Features, probabilities: np.ndarray, threshold: float
) -> list[CharacterSpan]:
    """Return the span of each request, without the fillers between two requests.

    Args:
        text: The utterance.
        features: Its features.
        probabilities: The structure head's outputs, [tokens, outputs].
        threshold: The minimum probability mass of a boundary.
    """
    offsets = features["offsets"]
    peaks = _find_peaks(probabilities[:, SEGMENT_START].tolist(), threshold)
    starts = sorted({_move_to_word_start(text, offsets, peak) for peak in peaks} - {0})
    starts = [
        start
        for start in starts
        if not any(entity.start < offsets[start][0] < entity.end for entity in features["entities"])
    ]
    token_spans = zip([0, *starts], [*starts, len(offsets)], strict=True)
    contents = [content for span in token_spans if (content := trim_fillers(span, probabilities))]
    if len(contents) < 2:
        return [(0, len(text))]
    character_starts = [0, *(offsets[_move_to_word_start(text, offsets, first)][0] for first, _ in contents[1:])]
    character_ends = [*(_find_word_end(text, offsets[last - 1][1]) for _, last in contents[:-1]), len(text)]
    next_starts = [*character_starts[1:], len(text)]
    return [
        (start, min(end, next_start))
        for start, end, next_start in zip(character_starts, character_ends, next_starts, strict=True)
        if start < min(end, next_start)
    ]


def trim_fillers(span: TokenSpan, probabilities: np.ndarray) -> TokenSpan | None:
    """Return `span` without its leading and trailing filler tokens, or None if it has only fillers.

    Args:
        span: A range of tokens.
        probabilities: The structure head's outputs, [tokens, outputs].
    """
    content = np.flatnonzero(probabilities[span[0] : span[1], FILLER] < 0.5)
    return (span[0] + int(content[0]), span[0] + int(content[-1]) + 1) if len(content) else None


def _find_peaks(probabilities: list[float], threshold: float) -> list[int]:
    """Return the indexes whose window has a mass above `threshold`. Each token counts towards one peak at most."""
    peaks = []
    candidates = [index for index, probability in enumerate(probabilities) if probability > _MIN_PEAK_PROBABILITY]
    for index in sorted(candidates, key=probabilities.__getitem__, reverse=True):
        window = range(max(0, index - _WINDOW_RADIUS), min(len(probabilities), index + _WINDOW_RADIUS + 1))
        # A confident neighbour two tokens away is a boundary of its own, as in 关灯开窗.
        members = [other for other in window if abs(other - index) < 2 or probabilities[other] < 0.5]
        if probabilities[index] and sum(probabilities[other] for other in members) > threshold:
            peaks.append(index)
            for other in members:
                probabilities[other] = 0.0
    return peaks


def _is_word_character(character: str) -> bool:
    """Return whether `character` continues a word in a script that separates words by spaces."""
    return character in "'’-" or (character.isalnum() and character < "\u0e00")


def _move_to_word_start(text: str, offsets: list[CharacterSpan], index: int) -> int:
    while index and (start := offsets[index][0]) and all(map(_is_word_character, text[start - 1 : start + 1])):
        index -= 1
    return index


def _find_word_end(text: str, end: int) -> int:
    while end < len(text) and all(map(_is_word_character, text[end - 1 : end + 1])):
        end += 1
    return end
