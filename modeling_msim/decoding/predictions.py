"""The last stage: applies the threshold to the decisions and builds the JSON prediction."""

from ..records import Prediction, Segment, SystemEntity
from .decisions import CharacterSpan, SegmentDecision


def build_segment(decision: SegmentDecision, threshold: float) -> Segment:
    """Return one entry of a prediction's `requests`.

    Args:
        decision: The decisions on the request.
        threshold: The minimum familiarity of an accepted request.
    """
    reason = decision.get_rejection_reason(threshold)
    segment: Segment = {
        "start": decision.end - len(decision.text.lstrip()),
        "end": decision.start + len(decision.text.rstrip()),
        "intent": None if reason else decision.top_intent,
        "score": decision.ranking.score,
        "familiarity": decision.ranking.familiarity,
        "ranking": decision.ranking.entries,
        "slots": decision.slots,
        "excluded": decision.excluded,
    }
    if reason:
        segment["reason"] = reason
    return segment


def build_prediction(
    text: str, segments: list[Segment], entities: list[SystemEntity], withdrawn_spans: list[CharacterSpan]
) -> Prediction:
    """Return the prediction, whose intent is that of the first accepted request.

    Args:
        text: The utterance.
        segments: Its requests; at least one.
        entities: Its resolved system entities. Those that the speaker refuses are marked in place.
        withdrawn_spans: Spans whose slots move to `excluded`, in addition to each request's own excluded slots.
    """
    primary = next((segment for segment in segments if segment["intent"] is not None), segments[0])
    slots = [slot for segment in segments for slot in segment["slots"]]
    excluded = [slot for segment in segments for slot in segment["excluded"]]
    if withdrawn_spans:
        excluded += [slot for slot in slots if _is_inside(slot["start"], slot["end"], withdrawn_spans)]
        excluded.sort(key=lambda slot: slot["start"])
        slots = [slot for slot in slots if not _is_inside(slot["start"], slot["end"], withdrawn_spans)]
    if entities and (excluded or withdrawn_spans):
        excluded_spans = withdrawn_spans + [(slot["start"], slot["end"]) for slot in excluded]
        for entity in entities:
            if any(start < entity["end"] and entity["start"] < end for start, end in excluded_spans):
                entity["excluded"] = True
    prediction: Prediction = {
        "text": text,
        "intent": primary["intent"],
        "score": primary["score"],
        "familiarity": primary["familiarity"],
        "ranking": primary["ranking"],
        "slots": slots,
        "excluded": excluded,
        "values": entities,
        "requests": segments,
    }
    if "reason" in primary:
        prediction["reason"] = primary["reason"]
    return prediction


def build_empty_prediction(text: str) -> Prediction:
    """Return a prediction for `text` without an intent, slots or requests."""
    return {
        "text": text,
        "intent": None,
        "score": 0.0,
        "familiarity": None,
        "ranking": [],
        "slots": [],
        "excluded": [],
        "values": [],
        "requests": [],
    }


def _is_inside(start: int, end: int, spans: list[CharacterSpan]) -> bool:
    return any(span_start <= start and end <= span_end for span_start, span_end in spans)
