"""The sample utterance syntax that Alexa and Lex share."""

import re
from collections.abc import Mapping, Sequence

from ...accessors import parse_name, require_annotated_text, require_text, truncate_repr
from ...drafts import Chunk
from ...entities import register_builtin_type
from ...notes import Drafts, Notes
from ..common.chunks import build_chunk_draft, split_chunks

FALLBACK_INTENT = "AMAZON.FallbackIntent"

_SLOT = re.compile(r"\{(?:([^{}|]+)\|)?([^{}|]+)\}")  # {slot}, or the legacy {words|slot}


def read_samples(
    samples: Sequence[object], intent: str | None, slot_types: Mapping[str, object], notes: Notes
) -> Drafts:
    """Yield a draft for each sample utterance of an intent.

    Args:
        samples: Samples such as `fly to {city}`.
        intent: The intent name, or None for the fallback intent.
        slot_types: The type name of each slot label.
        notes: The state of the current read.
    """
    if intent and not samples:
        notes.skip(f"intent {intent!r} (no examples)")
    for sample in samples:
        with notes:
            yield build_chunk_draft(parse_sample(sample, slot_types, notes), intent, notes)


def parse_sample(sample: object, slot_types: Mapping[str, object], notes: Notes) -> list[Chunk]:
    """Return the chunks of a sample utterance.

    Args:
        sample: A sample such as `fly to {city}`.
        slot_types: The type name of each slot label.
        notes: The state of the current read.

    Raises:
        ValueError: If `sample` has an unbalanced brace.
    """

    def build_chunk(match: re.Match[str]) -> Chunk:
        label = match[2].strip()
        entity_name = parse_name(slot_types.get(label) or label, "a slot type")
        if entity_name.startswith("AMAZON."):
            register_builtin_type(entity_name, notes)
        return Chunk(match[1], label, entity_name)

    text = require_annotated_text(require_text(sample))
    if re.search("[{}]", _SLOT.sub("", text)):
        raise ValueError(f"unterminated slot placeholder in {truncate_repr(text)}")
    return split_chunks(text, _SLOT, build_chunk)
