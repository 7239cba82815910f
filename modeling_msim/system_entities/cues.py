"""Derives from a match's clause which candidate of an ambiguous date or hour ranks first."""

from datetime import datetime

from .chart import Node
from .context import Context, Conventions, HourCue
from .languages.chinese.cues import CHINESE_TITLE_CUES, find_chinese_cues, is_chinese_title
from .languages.english.cues import ENGLISH_TITLE_CUES, find_english_cues, is_english_title

_TITLE_CUE_ENDS = ENGLISH_TITLE_CUES | {"play", "called", '"'} | {cue[-1] for cue in CHINESE_TITLE_CUES}
_MAX_CLAUSE_TOKENS = 24  # on each side of a match


def build_context(node: Node, now: datetime, conventions: Conventions) -> Context:
    """Return the context for resolving `node`, with the tense and the expected hours of its clause.

    Args:
        node: A top-level node; only its position in the sentence is used.
        now: The aware reference time.
        conventions: The checkpoint's conventions.
    """
    now = now.replace(microsecond=0) if now.microsecond else now
    sentence = node.sentence
    if sentence.is_foreign:  # most other languages write the 24-hour clock
        return Context(now, now, conventions, hour_cue=HourCue(1, 13))
    before = sentence.words[max(0, node.first - _MAX_CLAUSE_TOKENS) : node.first]
    after = sentence.words[node.stop : node.stop + _MAX_CLAUSE_TOKENS]
    is_past, hour_cue = find_english_cues(before, node.words, after)
    if not (is_past or hour_cue or sentence.text.isascii()):
        is_past, hour_cue = find_chinese_cues("".join(before), "".join(after))
    return Context(now, now, conventions, is_past, hour_cue)


def is_title(node: Node) -> bool:
    """Return whether `node` is the title of a work, as in "play Yesterday" and 《后天》.

    Args:
        node: A top-level node.
    """
    if node.previous_word not in _TITLE_CUE_ENDS:
        return False
    before = node.sentence.words[max(0, node.first - 3) : node.first]
    return is_english_title(before, node.next_word) or is_chinese_title("".join(before), node.next_word)
