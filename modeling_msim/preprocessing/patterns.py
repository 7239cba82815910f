"""Matches user-supplied regular expressions, with a timeout."""

import logging
import re
from functools import lru_cache

import regex

from ..file_io.schema import compile_pattern
from .normalizer import to_half_width

_TIMEOUT_SECONDS = 0.05  # for one pattern on one utterance

logger = logging.getLogger(__name__)


@lru_cache(maxsize=256)
def _compile_unanchored(pattern: str) -> "regex.Pattern[str]":
    # A slot is always a full match, so outer anchors would only restrict it to the ends of the utterance.
    return compile_pattern(re.sub(r"^\^|(?<!\\)\$$", "", pattern))


def find_pattern_matches(pattern: str, text: str) -> list[tuple[int, int]]:
    """Return `(start, end)` for each non-empty match, ignoring case and width. On a timeout, log and return none.

    Args:
        pattern: A regular expression from the schema.
        text: The text to search.
    """
    try:
        matches = _compile_unanchored(pattern).finditer(to_half_width(text), timeout=_TIMEOUT_SECONDS)
        return [match.span() for match in matches if match[0]]
    except TimeoutError:
        logger.warning(
            "The pattern %r took over %s s and timed out; its slot is left empty.", pattern, _TIMEOUT_SECONDS
        )
        return []
