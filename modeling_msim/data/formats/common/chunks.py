"""Conversion between chunked utterances, as most NLU tools export them, and drafts."""

import re
from collections.abc import Callable, Iterable

from ...accessors import require_annotated_text
from ...drafts import Chunk, Draft, Span
from ...notes import Notes


def split_chunks(text: str, pattern: re.Pattern[str], build_chunk: Callable[[re.Match[str]], Chunk]) -> list[Chunk]:
    """Split `text` into slot chunks and the literal chunks between them.

    Args:
        text: An annotated utterance or a template.
        pattern: Matches one slot annotation or placeholder.
        build_chunk: Converts a match of `pattern` to a chunk.
    """
    chunks = []
    position = 0
    for match in pattern.finditer(require_annotated_text(text)):
        chunks += [Chunk(text[position : match.start()]), build_chunk(match)]
        position = match.end()
    return [*chunks, Chunk(text[position:])]


def join_chunks(chunks: Iterable[Chunk]) -> Draft:
    """Return a draft with the concatenated text of `chunks`, and a slot for each labelled chunk.

    Args:
        chunks: Chunks without placeholders.
    """
    text = ""
    spans: list[Span] = []
    for chunk in chunks:
        start = len(text)
        text += chunk.text or ""
        if chunk.label:
            spans.append({"label": chunk.label, "start": start, "end": len(text), "role": chunk.role})
    return {"text": text, "slots": spans}


def link_chunk_entities(chunks: list[Chunk], notes: Notes) -> None:
    """Link the slot of each chunk to its entity.

    Args:
        chunks: The chunks of an utterance or a template.
        notes: The state of the current read.
    """
    for chunk in chunks:
        if chunk.label and chunk.entity:
            notes.link_entity(chunk.label, chunk.entity)


def build_chunk_draft(chunks: list[Chunk], intent: str | None, notes: Notes, language: str = "") -> Draft:
    """Return the draft of an utterance, or of a template if `chunks` has a placeholder. Link slots to their entities.

    Args:
        chunks: The chunks of the utterance.
        intent: The intent, or None for an out-of-scope utterance.
        notes: The state of the current read.
        language: The language tag of the utterance, if the source declares one.
    """
    link_chunk_entities(chunks, notes)
    if any(chunk.text is None for chunk in chunks):
        return {"chunks": chunks, "intent": intent, "language": language}
    return join_chunks(chunks) | {"intent": intent, "language": language}
