"""Builds replies in the format of Rasa's `POST /model/parse`."""

import json
import re
from collections.abc import Collection, Sequence
from datetime import datetime

from ..records import Prediction, RankedIntent, Slot, SystemEntity
from .duckling import DIMENSIONS, DucklingMatch, JsonObject, convert_entities, convert_value

_EXTRACTOR_NAME = "modeling-msim"
_NEGATED_ROLE = {"role": "negated"}
_PAYLOAD_PATTERN = re.compile(
    r"\s*/(?P<intent>[^{@]+)(?:@(?P<confidence>\d*\.?\d+))?\s*(?P<entities>\{.*\})?", re.DOTALL
)


def build_prediction_reply(prediction: Prediction, retrieval_intents: Collection[str], now: datetime) -> JsonObject:
    """Convert `prediction` to Rasa's format. A rejection puts `nlu_fallback` at the top of the ranking, as in Rasa.

    Args:
        prediction: The model's prediction.
        retrieval_intents: The model's intents of the form `faq/name`.
        now: The reference time of `prediction`.
    """
    fallback: list[RankedIntent] = [{"label": "nlu_fallback", "score": 1.0}] if prediction["intent"] is None else []
    entities = _build_entities(prediction, now)
    return _build_reply(prediction["text"], fallback + prediction["ranking"], entities, retrieval_intents)


def _build_entities(prediction: Prediction, now: datetime) -> list[JsonObject]:
    """Return an entity for each slot of `prediction`, then for each value without a slot, then the negated ones."""
    # Rasa has one intent per message, and would attach the entities of a negated request to the accepted one.
    negated_ranges = [
        range(request["start"], request["end"])
        for request in prediction["requests"]
        if prediction["intent"] and request.get("reason") == "negated"
    ]

    def is_in_negated_request(span: Slot | SystemEntity) -> bool:
        return any(span["start"] in offsets for offsets in negated_ranges)

    matches = convert_entities(prediction["text"], prediction["values"], now)
    slots = [(slot, is_in_negated_request(slot)) for slot in prediction["slots"]]
    slots += [(slot, True) for slot in prediction["excluded"]]
    entities: list[tuple[JsonObject, bool]] = []
    standalone_matches = list(matches)
    for slot, is_negated in slots:
        match = _find_overlapping_match(slot, matches)
        if match in standalone_matches:
            standalone_matches.remove(match)
        entities.append((_build_slot_entity(slot, match, now), is_negated))
    for match in standalone_matches:
        is_negated = match.source.get("excluded", False) or is_in_negated_request(match.source)
        entities.append((match.to_rasa_entity(prediction["text"]), is_negated))
    return [entity for entity, is_negated in entities if not is_negated] + [
        entity | _NEGATED_ROLE for entity, is_negated in entities if is_negated
    ]


def _find_overlapping_match(slot: Slot, matches: Sequence[DucklingMatch]) -> DucklingMatch | None:
    """Return the first match that overlaps `slot` and whose dimension equals the slot's label."""
    for match in matches:
        if match.dimension == slot["label"] and match.start < slot["end"] and slot["start"] < match.end:
            return match
    return None


def _build_slot_entity(slot: Slot, match: DucklingMatch | None, now: datetime) -> JsonObject:
    """Convert `slot`. If its label is a Duckling dimension, add Duckling's value as `additional_info`."""
    entity: JsonObject = {
        "entity": slot["label"],
        "start": slot["start"],
        "end": slot["end"],
        "value": slot["value"],
        "confidence_entity": slot["score"],
        "extractor": _EXTRACTOR_NAME,
        **{key: value for key, value in slot.items() if key in ("role", "group", "resolved")},
    }
    if match:
        entity["additional_info"] = match.info
    elif "resolved" in slot and DIMENSIONS[slot["resolved"]["kind"]] == slot["label"]:
        entity["additional_info"] = convert_value(slot["resolved"], slot["word"], now)
    return entity


def build_payload_reply(text: str, intents: Collection[str], retrieval_intents: Collection[str]) -> JsonObject | None:
    """Parse a button payload such as `/inform@0.9{"card": "visa"}`, and return None if `text` is not one.

    Args:
        text: The message. The server lacks the bot's domain, so any single word after `/` counts as an intent.
        intents: The model's intents, which count even if they contain spaces.
        retrieval_intents: The model's intents of the form `faq/name`.
    """
    if not (match := _PAYLOAD_PATTERN.match(text)):
        return None
    intent = match["intent"].strip()
    if len(intent.split()) != 1 and intent not in intents:
        return None
    start, end = match.span("entities")
    entities: list[JsonObject] = [
        {"entity": name, "start": start, "end": end, "value": value, "extractor": "RegexMessageHandler"}
        for name, values in _parse_payload_entities(match["entities"]).items()
        for value in (values if isinstance(values, list) else [values])
    ]
    confidence = min(float(match["confidence"] or 1), 1.0)
    return _build_reply(text, [{"label": intent, "score": confidence}], entities, retrieval_intents)


def _parse_payload_entities(source: str | None) -> JsonObject:
    """Parse the JSON object in `source`. As in Rasa, invalid JSON gives no entities instead of an error."""
    try:
        entities = json.loads(source or "{}")
        json.dumps(entities, allow_nan=False)
    except ValueError, RecursionError:
        return {}
    return entities


def _build_reply(
    text: str, ranking: list[RankedIntent], entities: list[JsonObject], retrieval_intents: Collection[str]
) -> JsonObject:
    """Build the reply for `text`. `faq/a` and `faq/b` in `ranking` merge into `faq` and fill `response_selector`."""
    base_names = {name: name.partition("/")[0] for name in retrieval_intents}
    groups: dict[str, list[RankedIntent]] = {}
    for entry in ranking:
        groups.setdefault(base_names.get(entry["label"], entry["label"]), []).append(entry)
    intents = [{"name": name, "confidence": min(_sum_scores(group), 1.0)} for name, group in groups.items()]
    reply: JsonObject = {"text": text, "intent": intents[0], "entities": entities, "intent_ranking": intents}
    if base_names:
        selections = {
            name: _build_selection(group) for name, group in groups.items() if group[0]["label"] in base_names
        }
        default = {"default": next(iter(selections.values()))} if selections else {}
        reply["response_selector"] = {"all_retrieval_intents": sorted({*base_names.values()}), **default, **selections}
    return reply


def _build_selection(group: list[RankedIntent]) -> JsonObject:
    """Build the `response_selector` entry of `group`. Rasa looks up the response in its domain by `utter_action`."""
    total = _sum_scores(group) or 1
    ranking = [{"intent_response_key": entry["label"], "confidence": entry["score"] / total} for entry in group]
    return {"response": ranking[0] | {"utter_action": f"utter_{group[0]['label']}"}, "ranking": ranking}


def _sum_scores(group: list[RankedIntent]) -> float:
    return sum(entry["score"] for entry in group)
