"""Inline slot annotations: their syntax, and detection of whether a file uses them."""

import json
import re
from collections.abc import Callable, Iterable
from functools import cached_property

from ....file_io.parsing import JsonObject
from ...accessors import require_annotated_text, require_mapping, truncate_repr
from ...drafts import Span
from ...notes import Notes
from .offsets import replace_offsets

# No repetition crosses a bracket, so matching takes linear time.
_LINK_TARGET = r"[^()\[\]\s]*?://|www\.|mailto:|tel:|[#/]|\.\.?/|[^()\[\]\s:]*\.(?:html?|md|pdf|png|jpe?g|com|org)\b"
_RASA = (
    rf"\[(?P<word>[^\[\]]++)\](?:\((?!{_LINK_TARGET})(?P<label>[^:)\[]++)(?::(?P<value>[^)\[]++))?\)"
    r"|(?P<json>\{[^{}]*+\}|\[\s*+\{[^\[\]]*+\]))"
)
_COLON = r"\[\s*+(?P<name>[^\W\d][^\[\]:：]*+)[:：](?!//)(?P<content>[^\[\]]*+)\]"
RASA_MARKUP = re.compile(_RASA)
ANY_MARKUP = re.compile(f"{_RASA}|{_COLON}")
_UNTERMINATED = re.compile(
    rf"\[[^\W\d][\w./-]* [:：] |\]\s*\{{\s*[\"'“]entity|\]\((?!{_LINK_TARGET})(?:[\w:.-]+(?:\s|$)|[\w.-]+\))"
)


def parse_markup(
    annotated: str, markup: re.Pattern[str] = ANY_MARKUP, is_annotation: Callable[[re.Match[str]], bool] = bool
) -> tuple[str, list[Span]]:
    """Return the plain text and the spans of an utterance with inline annotations. Markdown links are plain text.

    Args:
        annotated: A text with `[slot : words]`, `[words](slot)` or `[words]{"entity": "slot"}` annotations.
        markup: `ANY_MARKUP`, or `RASA_MARKUP` to accept only the last two forms.
        is_annotation: Returns False for a match of `markup` that is plain text.

    Raises:
        ValueError: If an annotation is unterminated, nested or not valid JSON.
    """
    if "[" not in annotated and "]" not in annotated:
        return annotated, []
    text = ""
    spans = []
    position = 0
    for match in filter(is_annotation, markup.finditer(require_annotated_text(annotated))):
        text += annotated[position : match.start()]
        word = _get_word(match)
        spans += [replace_offsets(fields, len(text), len(text) + len(word)) for fields in _parse_annotation(match)]
        text += word
        position = match.end()
    text += annotated[position:]
    if _UNTERMINATED.search(text):
        raise ValueError(f"unterminated or nested annotation in {truncate_repr(annotated)}")
    return text, spans


def strip_markup(text: str) -> str:
    """Return `text` with each inline annotation replaced by its words.

    Args:
        text: The utterance text.
    """
    return ANY_MARKUP.sub(_get_word, text) if "[" in text else text


def _get_word(match: re.Match[str]) -> str:
    return match["word"] or match["content"].strip()


def _get_label(match: re.Match[str]) -> str:
    return (match["label"] or match["name"] or "").strip()


def _is_compact(match: re.Match[str]) -> bool:
    """Return whether `match` has the form `[a:b]` or `[a: b]`, which also occurs in ordinary text."""
    return bool(match["name"]) and not match["name"].endswith(" ")


def _parse_annotation(match: re.Match[str]) -> list[JsonObject]:
    """Return the slot fields of each entity in `match`, which is one inline annotation."""
    if not match["word"]:
        return [{"label": match["name"].strip()}]
    if match["label"]:
        return [{"label": match["label"], "value": match["value"]} if match["value"] else {"label": match["label"]}]
    try:
        value = json.loads(match["json"])
    except ValueError, RecursionError:
        raise ValueError(f"the annotation {truncate_repr(match['json'])} is not valid JSON") from None
    entities = [require_mapping(entry, "an annotation") for entry in (value if isinstance(value, list) else [value])]
    return [{**entity, "label": entity.get("entity")} for entity in entities]


class MarkupDetector:
    """Decides once per file whether brackets in a plain text field are annotations.

    The explicit forms count if they occur in two texts or in 5% of the texts. The compact form `[slot:words]` counts if
    it occurs in most texts, or in at least three and 10% of them; otherwise only for labels of the explicit forms.

    Args:
        load_texts: Returns all texts of the file. It is called only if a text contains a bracket.
    """

    def __init__(self, load_texts: Callable[[], Iterable[str]]) -> None:
        self._load_texts = load_texts

    @cached_property
    def _conventions(self) -> tuple[bool, bool, set[str]]:
        """Whether the file uses the explicit forms, whether it uses the compact form, and the explicit labels."""
        text_count = 0
        explicit_count = 0
        compact_labels = []
        labels = set()
        for text in self._load_texts():
            text_count += 1
            if "[" in text or "]" in text:
                matches = list(ANY_MARKUP.finditer(text))
                explicit_labels = {_get_label(match) for match in matches if not _is_compact(match)}
                explicit_count += bool(explicit_labels or _UNTERMINATED.search(text))
                compact_labels.append({_get_label(match) for match in matches if _is_compact(match)})
                labels |= explicit_labels
        compact_count = sum(not text_labels <= labels for text_labels in compact_labels)
        uses_explicit = explicit_count >= min(2, 0.05 * text_count)
        uses_compact = compact_count > text_count / 2 or compact_count >= max(3, 0.1 * text_count)
        return uses_explicit, uses_compact, labels

    def parse_text(self, text: str, notes: Notes) -> tuple[str, list[Span]]:
        """Return the plain text and the spans of `text`. Brackets that the file does not use as markup are kept.

        Args:
            text: The utterance text.
            notes: The state of the current read.
        """
        if "[" not in text and "]" not in text:
            return text, []
        uses_explicit, uses_compact, labels = self._conventions

        def is_annotation(match: re.Match[str]) -> bool:
            return uses_compact or not _is_compact(match) or _get_label(match) in labels

        spans: list[Span] = []
        if uses_explicit or uses_compact:
            text, spans = parse_markup(text, ANY_MARKUP, is_annotation)
        if ANY_MARKUP.search(text):
            notes.add_warning("brackets that resemble a slot annotation are kept as text: too few texts use that form")
        return text, spans
