"""Examples with several requests: validation of `requests`, and splitting into one example per request."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise

from ..preprocessing.segmentation import align_words
from ..records import Example, LabelledSegment, Slot
from .accessors import parse_offset


def attach_requests(example: Example, requests: Sequence[Mapping[str, object]], labels: Sequence[Example]) -> Example:
    """Return `example` with `requests`, and with the top-level `intent`, `slots` and `excluded` derived from them.

    Args:
        example: The validated top level of the record.
        requests: The raw entries of `requests`, which provide `start` and `end`, or `text`.
        labels: The validated intent, slots and excluded slots of each entry of `requests`.

    Raises:
        ValueError: If a request is outside the text, does not contain its slots, or overlaps another request.
    """
    text = example["text"]
    segments: list[LabelledSegment] = []
    for index, (request, label) in enumerate(zip(requests, labels, strict=True)):
        previous_end = segments[-1]["end"] if segments else 0
        start, end = _find_span(request, label, previous_end) or _find_gap(text, previous_end, labels[index + 1 :])
        if not 0 <= start < end <= len(text) or not all(_is_inside(slot, start, end) for slot in get_spans(label)):
            raise ValueError(f"requests[{index}] at {start}-{end} must lie in the text and contain all of its slots")
        segment: LabelledSegment = {"start": start, "end": end, "intent": label["intent"], "slots": label["slots"]}
        if "excluded" in label:
            segment["excluded"] = label["excluded"]
        segments.append(segment)
    segments.sort(key=lambda segment: segment["start"])
    for left, right in pairwise(segments):
        if right["start"] < left["end"]:
            raise ValueError(
                f"the requests at {left['start']}-{left['end']} and {right['start']}-{right['end']} overlap"
            )
    return _derive_top_level(example, segments)


def split_example(example: Example) -> list[Example]:
    """Return one example per request of `example`, with offsets relative to the request's text.

    Args:
        example: A validated example. One without `requests` is returned unchanged, in a list.
    """
    if "requests" not in example:
        return [example]
    examples = []
    for request in example["requests"]:
        start = request["start"]
        part = example.copy()
        del part["requests"]
        part.pop("excluded", None)
        part["text"] = example["text"][start : request["end"]]
        part["intent"] = request["intent"]
        part["slots"] = _shift_slots(request["slots"], -start)
        excluded = [
            slot
            for slot in example.get("excluded", [])
            if _is_inside(slot, start, request["end"]) and slot not in request["slots"]
        ]
        if excluded:
            part["excluded"] = _shift_slots(excluded, -start)
        if words := part.pop("words", None):
            spans = align_words(example["text"], words)
            clipped = (example["text"][max(left, start) : min(right, request["end"])] for left, right in spans)
            part["words"] = list(filter(None, clipped))
        examples.append(part)
    return examples


def get_spans(example: Example) -> list[Slot]:
    """Return the slots of `example` followed by its excluded slots.

    Args:
        example: A validated example.
    """
    return [*example["slots"], *example.get("excluded", [])]


def _derive_top_level(example: Example, segments: list[LabelledSegment]) -> Example:
    slots = [slot for segment in segments for slot in segment["slots"]]
    excluded = [slot for segment in segments for slot in segment.get("excluded", [])]
    # The top level also lists the slots of a negated request, which has no intent.
    accepted = [slot for segment in segments if segment["intent"] is not None for slot in segment["slots"]]
    excluded += [slot for slot in example.get("excluded", []) if slot not in excluded and slot not in accepted]
    merged = example.copy()
    merged.pop("excluded", None)
    merged["intent"] = next((segment["intent"] for segment in segments if segment["intent"] is not None), None)
    merged["slots"] = [slot for slot in slots if slot not in excluded]
    if excluded:
        merged["excluded"] = sorted(excluded, key=lambda slot: slot["start"])
    merged["requests"] = segments
    return merged


def _find_span(request: Mapping[str, object], label: Example, previous_end: int) -> tuple[int, int] | None:
    """Return the span of `request` from its offsets, else from its `text`, else from the extent of its slots."""
    if request.get("start") is not None or request.get("end") is not None:
        return parse_offset(request.get("start")), parse_offset(request.get("end"))
    if isinstance(request_text := request.get("text"), str) and request_text:
        start = label["text"].find(request_text, previous_end)
        if start < 0:
            raise ValueError(f"the request text {request_text!r:.60} is not in the text after offset {previous_end}")
        return start, start + len(request_text)
    if spans := get_spans(label):
        return min(slot["start"] for slot in spans), max(slot["end"] for slot in spans)
    return None


def _find_gap(text: str, start: int, next_labels: Sequence[Example]) -> tuple[int, int]:
    """Return the trimmed span from `start` to the first slot of the next request, or to the end of `text`."""
    if next_labels and not get_spans(next_labels[0]):
        raise ValueError(
            "two consecutive requests without slots need `start` and `end`, or `text`; "
            f"the second one has the intent {next_labels[0].get('intent')!r}, after offset {start}"
        )
    end = min(slot["start"] for slot in get_spans(next_labels[0])) if next_labels else len(text)
    gap = text[start:end]
    return end - len(gap.lstrip()), start + len(gap.rstrip())


def _is_inside(slot: Slot, start: int, end: int) -> bool:
    return start <= slot["start"] and slot["end"] <= end


def _shift_slots(slots: Iterable[Slot], offset: int) -> list[Slot]:
    return [{**slot, "start": slot["start"] + offset, "end": slot["end"] + offset} for slot in slots]
