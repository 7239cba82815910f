"""Analyses one example with a language's patterns: its fillers, clauses, and the parts that templates refer to."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

from ....preprocessing.normalizer import Normalizer
from .annotated_text import AnnotatedText
from .labels import FILLER_BIT, IGNORE_FILLER_BIT
from .wordings import Wordings

SLOT_MASK = "\ufffc"

_WORD_MASK = "\ufffd"
_MAX_FILLER_LENGTH = 40
_FILLERS_ONLY = r"\W*(?:(?>(?:{openers}|{closers}|{non_answers})\b)\W*)+"
_LEADING_FILLERS = r"(?:{openers}[,.!]+\s*)*[\s,.!]*"
_TRAILING_FILLERS = r"(?:[,.!? ]+{closers}){0,3}[\s,.!?;。]*$"
_CLAUSE_PATTERN = re.compile(r"(?=\S)(?:[^,.;!?。]|(?<=\d)[,.](?=\d))+")
_WORD_PATTERN = re.compile(r"[^\W\u3400-\u9fff]+(?:'\w+)?|[\u3400-\u9fff]|\ufffc+")


@dataclass(frozen=True)
class Source:
    """An example that utterances are composed from.

    Attributes:
        intent: Its intent; None in data without intents.
        wordings: The wordings of its language.
        segment: Its text without leading and trailing fillers and punctuation.
        masked: The normalized `segment`, with `SLOT_MASK` for each character of a slot.
        parts: The named parts of its main clause, and `segment`.
        backgrounds: Its other clauses that have no value and are neither a command nor a question.
        is_filler: Whether it consists of fillers, as a greeting does.
    """

    intent: str | None
    wordings: Wordings
    segment: AnnotatedText
    masked: str
    parts: dict[str, AnnotatedText]
    backgrounds: list[str]
    is_filler: bool

    @property
    def is_negative(self) -> bool:
        return "negator" in self.parts or "refused" in self.parts

    @property
    def is_command(self) -> bool:
        return "action" in self.parts or "thing" in self.parts


@lru_cache(maxsize=50_000)
def _normalize_character(character: str, normalizer: Normalizer) -> str:
    normalized = normalizer(character)
    return normalized if len(normalized) == 1 else character


def normalize_preserving_offsets(text: str, normalizer: Normalizer) -> str:
    """Return `text` normalized by `normalizer`, except for characters whose normalization would shift offsets.

    Args:
        text: The text.
        normalizer: The model's normalizer.
    """
    normalized, starts, _ = normalizer.normalize_with_offsets(text)
    return normalized if isinstance(starts, range) else "".join(_normalize_character(c, normalizer) for c in text)


def mask_slots(text: AnnotatedText, normalizer: Normalizer) -> str:
    """Return `normalize_preserving_offsets` of `text`, with `SLOT_MASK` for each character of a slot.

    Args:
        text: The text.
        normalizer: The model's normalizer.
    """
    masked = normalize_preserving_offsets(text.text, normalizer)
    for slot in text.slots:
        masked = masked[: slot.start] + SLOT_MASK * (slot.end - slot.start) + masked[slot.end :]
    return masked


def split_words(normalized: str) -> list[str]:
    """Return the words, Chinese characters and masked slots of `normalized`."""
    return _WORD_PATTERN.findall(normalized)


def find_segment_span(masked: str, wordings: Wordings) -> tuple[int, int] | None:
    """Return the span of `masked` without leading and trailing fillers, or None if it consists of fillers.

    Args:
        masked: A normalized text with masked slots.
        wordings: The wordings of its language.
    """
    if len(masked) <= _MAX_FILLER_LENGTH and wordings.get_pattern(_FILLERS_ONLY).fullmatch(masked):
        return None
    leading = wordings.get_pattern(_LEADING_FILLERS).match(masked)
    start = leading.end() if leading else 0
    trailing = wordings.get_pattern(_TRAILING_FILLERS).search(masked, max(start, len(masked) - _MAX_FILLER_LENGTH))
    end = trailing.start() if trailing else len(masked)
    return (start, end) if start < end else None


def label_fillers(text: AnnotatedText, wordings: Wordings, normalizer: Normalizer) -> AnnotatedText:
    """Return a real example's text with filler labels that agree with those of composed utterances.

    Args:
        text: The text.
        wordings: The wordings of its language.
        normalizer: The model's normalizer.
    """
    span = find_segment_span(mask_slots(text, normalizer), wordings)
    if span is None:
        return text.add_bits(FILLER_BIT)
    return text.add_bits(IGNORE_FILLER_BIT, 0, span[0]).add_bits(IGNORE_FILLER_BIT, span[1])


def analyze_example(text: AnnotatedText, intent: str | None, wordings: Wordings, normalizer: Normalizer) -> Source:
    """Return the `Source` for one example.

    Args:
        text: The example's annotated text.
        intent: Its intent.
        wordings: The wordings of its language.
        normalizer: The model's normalizer.
    """
    masked = mask_slots(text, normalizer)
    span = find_segment_span(masked, wordings)
    if span is None:
        return Source(intent, wordings, text, masked, {"segment": text}, [], is_filler=True)
    segment = text[span[0] : span[1]]
    masked = masked[span[0] : span[1]]
    unmasked = normalize_preserving_offsets(segment.text, normalizer)
    clauses = []
    for match in _CLAUSE_PATTERN.finditer(masked):
        clause = segment[match.start() : match.end()]
        parts = _match_parts(clause, match[0], wordings)
        if not parts.keys() & {"action", "question"}:  # some data labels its verbs as slots
            unmasked_parts = _match_parts(clause, unmasked[match.start() : match.end()], wordings)
            parts = unmasked_parts | parts if "action" in unmasked_parts and "negator" not in unmasked_parts else parts
        clauses.append((clause, parts))
    main_clause, parts = max(clauses, key=lambda pair: _rank_clause(*pair), default=(segment, {}))
    backgrounds = [
        clause.text
        for clause, clause_parts in clauses
        if clause is not main_clause and not clause.values and not clause_parts.keys() & {"action", "question", "thing"}
    ]
    negations = {name: other[name] for _, other in clauses for name in ("negator", "refused") if name in other}
    parts = _add_inflections(parts, wordings, normalizer) | negations | {"segment": segment}
    return Source(intent, wordings, segment, masked, parts, backgrounds, is_filler=False)


def _rank_clause(clause: AnnotatedText, parts: Iterable[str]) -> tuple[bool, bool, int]:
    return bool({"action", "question", "thing"}.intersection(parts)), "refused" not in parts, len(clause.values)


def _match_parts(clause: AnnotatedText, normalized: str, wordings: Wordings) -> dict[str, AnnotatedText]:
    """Return the named groups that match `clause`. One that cuts a slot is adjusted to its edge, or dropped."""
    parts: dict[str, AnnotatedText] = {}
    slots = clause.slots
    normalized = wordings.get_pattern("{non_verbs}").sub(lambda word: _WORD_MASK * len(word[0]), normalized)
    for pattern in wordings.patterns:
        match = pattern.search(normalized.rstrip())
        if not match or parts.keys() & pattern.groupindex.keys():
            continue
        for name in pattern.groupindex:
            start, end = match.span(name)
            cut_slots = [slot for slot in slots if slot.start < start < slot.end or slot.start < end < slot.end]
            if name == "action":
                parts[name] = clause[min([start, *(slot.start for slot in cut_slots)]) : end]
            elif name == "lead":
                parts[name] = clause[start : min([end, *(slot.start for slot in cut_slots)])]
            elif start >= 0 and not cut_slots:
                parts[name] = clause[start:end]
    return parts


def _add_inflections(
    parts: dict[str, AnnotatedText], wordings: Wordings, normalizer: Normalizer
) -> dict[str, AnnotatedText]:
    for name, (source_name, rules) in wordings.inflections.items():
        if source := parts.get(source_name):
            word = normalizer(source.text)
            pattern, replacement = next(rule for rule in rules if re.search(rule[0], word))
            parts[name] = source.replace_text(re.sub(pattern, replacement, word, count=1))
    return parts
