"""The interface of the stages that decode sentence structure: fillers, segments, negation and items."""

from collections.abc import Callable, Sequence

from ...records import Slot
from ..bare_answers import TokenSpan
from ..batching import UtteranceOutput
from ..decisions import CharacterSpan, SegmentDecision

# Reads parts of the utterance as utterances. A part with nothing to read has no entry in the result.
DecodeParts = Callable[[Sequence[CharacterSpan]], dict[CharacterSpan, SegmentDecision]]


class StructureDecoder:
    """The stages of a model without structure outputs: every utterance is one affirmed request."""

    detects_fillers = False  # whether `find_content` removes them

    def find_content(self, text: str, output: UtteranceOutput) -> TokenSpan | None:
        """Return the tokens of a reply without its leading and trailing fillers, or None if it answers nothing.

        Args:
            text: A reply to a question for a slot.
            output: The network's outputs for `text`.
        """
        # Without filler outputs, unknown words may as well decline the question, so only a candidate value counts.
        has_candidate = output.features["candidate_spans"] or output.emissions.argmax(1).any()
        return (0, len(output.emissions)) if has_candidate else None

    def split_segments(self, utterance: SegmentDecision, decode_parts: DecodeParts) -> list[SegmentDecision]:
        """Return one decision for each request, with negation, exclusions and groups set.

        Args:
            utterance: The decision on the whole utterance as one request.
            decode_parts: Runs the network and the intent and slot stages on parts of the utterance.
        """
        return [utterance]

    def get_withdrawn_spans(self, withdrawn: list[SegmentDecision]) -> list[CharacterSpan]:
        """Return the spans whose slots and system entities the prediction reports as excluded.

        Args:
            withdrawn: The negated requests that stand beside an accepted one.
        """
        return []


def is_known_value(output: UtteranceOutput) -> bool:
    """Return whether the whole utterance of `output` is a known value of some slot."""
    return any(span[1:] == (0, len(output.emissions)) for span in output.features["candidate_spans"])


def shift_slots(slots: list[Slot], offset: int) -> list[Slot]:
    """Return copies of `slots` with `offset` added to their `start` and `end`.

    Args:
        slots: Predicted slots.
        offset: The number of characters to add.
    """
    return [slot | {"start": slot["start"] + offset, "end": slot["end"] + offset} for slot in slots]
