"""The reply fields that Rasa 3 and its custom actions read."""

import pytest
from helpers import build_example

from modeling_msim.server.rasa import build_payload_reply, build_prediction_reply
from modeling_msim.system_entities.resolver import Conventions, parse_now, resolve_entities, scan_entities

NOW = parse_now("2027-03-26T10:00[Europe/Oslo]")  # a Friday; the clocks change on Sunday
RETRIEVAL = ["faq/hours", "faq/parking", "chitchat/name"]


def build_reply(annotated_text="", ranking=(), is_accepted=True, retrieval_intents=(), **fields):
    """Return the reply to a constructed prediction, whose keys `fields` override. `[-label:word]` is excluded."""
    prediction = build_example(annotated_text, ranking[0][0] if ranking and is_accepted else None)
    text = prediction["text"]
    slots = [slot | {"value": text[slot["start"] : slot["end"]], "score": 1} for slot in prediction["slots"]]
    prediction |= {
        "slots": [slot for slot in slots if slot["label"][0] != "-"],
        "excluded": [slot | {"label": slot["label"][1:]} for slot in slots if slot["label"][0] == "-"],
        "ranking": [{"label": label, "score": score} for label, score in ranking],
        "values": resolve_values(text),
        "requests": [],
    }
    return build_prediction_reply(prediction | fields, retrieval_intents, NOW)


def resolve_values(text):
    return resolve_entities(text, scan_entities(text), NOW, Conventions())


def build_value(kind, value, **fields):
    return {"kind": kind, "value": value, "start": 0, "end": 1, "word": "w", **fields}


def build_instant(timestamp, grain):
    """Return Duckling's instant for `timestamp`, which has the form `MM-DDTHH:MM+ZZ` and is in 2027."""
    return {"value": f"2027-{timestamp[:-3]}:00.000{timestamp[-3:]}:00", "grain": grain}


@pytest.mark.parametrize(
    ("text", "intent", "confidence", "entities"),
    [
        (" /affirm\n", "affirm", 1, []),
        ('/inform{"card": "visa"}', "inform", 1, [("card", "visa")]),
        ('/inform@0.5 {"n": [1, 2], "a": {"b": "}"}} more', "inform", 0.5, [("n", 1), ("n", 2), ("a", {"b": "}"})]),
        ("/查天气", "查天气", 1, []),
        ("/check balance", "check balance", 1, []),
        ("/inform{card}", "inform", 1, []),
        ('/inform{"n": NaN}', "inform", 1, []),
    ],
)
def test_payload_sets_intent_confidence_and_entities(text, intent, confidence, entities):
    reply = build_payload_reply(text, ["check balance"], [])
    assert reply["intent_ranking"] == [reply["intent"]] == [{"name": intent, "confidence": confidence}]
    assert [(entity["entity"], entity["value"]) for entity in reply["entities"]] == entities
    assert all(text[entity["start"]] + text[entity["end"] - 1] == "{}" for entity in reply["entities"])


@pytest.mark.parametrize("text", ["", "/", "/ ", "/play some jazz", "and/or", '/{"a": 1}'])
def test_non_payload_text_returns_none(text):
    assert build_payload_reply(text, [], []) is None


def test_retrieval_intents_are_merged_and_ranked_in_response_selector():
    ranking = [("faq/parking", 0.6), ("and/or", 0.2), ("faq/hours", 0.15)]
    reply = build_reply(ranking=ranking, retrieval_intents=RETRIEVAL)
    assert reply["intent_ranking"] == [{"name": "faq", "confidence": 0.75}, {"name": "and/or", "confidence": 0.2}]
    selector = reply["response_selector"]
    assert selector["all_retrieval_intents"] == ["chitchat", "faq"] and selector["default"] == selector["faq"]
    assert selector["faq"]["response"] == {
        "intent_response_key": "faq/parking",
        "utter_action": "utter_faq/parking",
        "confidence": pytest.approx(0.8),
    }
    # Rasa's two-stage fallback offers the second intent of the ranking, and then needs its response.
    rejected = build_reply(ranking=ranking, retrieval_intents=RETRIEVAL, is_accepted=False)
    assert [intent["name"] for intent in rejected["intent_ranking"]] == ["nlu_fallback", "faq", "and/or"]
    assert rejected["response_selector"] == selector
    button = build_payload_reply("/faq/hours", [], RETRIEVAL)
    assert button["response_selector"]["faq"]["response"]["utter_action"] == "utter_faq/hours"
    assert "response_selector" in build_payload_reply("/faq", [], RETRIEVAL)
    assert "response_selector" not in build_reply(ranking=ranking)


@pytest.mark.parametrize(
    ("value", "dimension", "info"),
    [
        (build_value("percent", 15), "number", {"value": 15}),
        (build_value("money", 40, unit="USD"), "amount-of-money", {"value": 40, "unit": "$"}),
        (build_value("money", 3.5, unit="CNY"), "amount-of-money", {"value": 3.5, "unit": "CNY"}),
        (build_value("temperature", 20, unit=None), "temperature", {"value": 20, "unit": "degree"}),
        (build_value("phone", "+4155550171"), "phone-number", {"value": "+4155550171"}),
        (build_value("url", "https://www.example.com:80/a"), "url", {"domain": "example.com"}),
        (
            build_value("duration", "PT1H30M"),
            "duration",
            {"minute": 90, "normalized": {"value": 5400, "unit": "second"}},
        ),
        (build_value("duration", "P2Y6M"), "duration", {"value": 30, "unit": "month"}),
        (build_value("duration", "PT0S"), "duration", {"value": 0, "unit": "second"}),
        (build_value("date", "2027-03-29"), "time", build_instant("03-29T00:00+02", "day")),
        (build_value("time", "09:30:00"), "time", build_instant("03-27T09:30+01", "minute")),
        (build_value("datetime", "2027-03-26T15:00:00+01:00"), "time", build_instant("03-26T15:00+01", "hour")),
        (
            build_value("interval", {"from": "2027-03-29", "to": "2027-04-05"}),
            "time",
            build_instant("03-29T00:00+02", "week"),
        ),
        (
            build_value("interval", {"from": "2027-04-01", "to": "2027-07-01"}),
            "time",
            build_instant("04-01T00:00+02", "quarter"),
        ),
    ],
    ids=str,
)
def test_value_is_converted_to_duckling_format(value, dimension, info):
    [entity] = build_reply("w", values=[value])["entities"]
    assert (entity["entity"], entity["text"], entity["extractor"]) == (dimension, "w", "DucklingEntityExtractor")
    assert (info | {"type": "value"}).items() <= entity["additional_info"].items()
    assert entity["value"] == entity["additional_info"]["value"]


@pytest.mark.parametrize(
    ("start", "end", "bounds"),
    [
        (
            "09:00:00",
            "17:00:00",
            {"from": build_instant("03-26T09:00+01", "hour"), "to": build_instant("03-26T17:00+01", "hour")},
        ),
        (
            "22:00:00",
            "02:00:00",
            {"from": build_instant("03-26T22:00+01", "hour"), "to": build_instant("03-27T02:00+01", "hour")},
        ),
        (None, "2027-04-01", {"to": build_instant("04-01T00:00+02", "day")}),
    ],
)
def test_interval_has_duckling_bounds(start, end, bounds):
    [entity] = build_reply("w", values=[build_value("interval", {"from": start, "to": end})])["entities"]
    info = {"type": "interval", **bounds}
    assert entity["additional_info"] == info | {"values": [info]}
    assert entity["value"] == {"from": None} | {name: part["value"] for name, part in bounds.items()}


@pytest.mark.parametrize(
    ("text", "start", "end", "grain"),
    [
        ("3-4pm", "03-26T15:00+01", "03-26T17:00+01", "hour"),
        ("3:30 to 6 pm", "03-26T15:30+01", "03-26T18:01+01", "minute"),
        ("tomorrow from 9:00 to 11:00 am", "03-27T09:00+01", "03-27T11:01+01", "minute"),
        ("明天下午三点到四点", "03-27T15:00+01", "03-27T17:00+01", "hour"),
        ("this weekend", "03-26T18:00+01", "03-29T00:00+02", "hour"),
        ("tomorrow morning", "03-27T04:00+01", "03-27T12:00+01", "hour"),
        ("tomorrow afternoon", "03-27T12:00+01", "03-27T19:00+01", "hour"),
        ("tomorrow evening", "03-27T18:00+01", "03-28T00:00+01", "hour"),
        ("March 27-28", "03-27T00:00+01", "03-29T00:00+02", "day"),
    ],
)
def test_time_interval_follows_duckling_conventions(text, start, end, grain):
    [entity] = build_reply(text)["entities"]
    info = entity["additional_info"]
    assert (info["from"], info["to"]) == (build_instant(start, grain), build_instant(end, grain))


@pytest.mark.parametrize(
    ("text", "value", "unit"),
    [
        ("between 10 and 20 dollars", {"from": 10, "to": 20}, "$"),
        ("$10-$20", {"from": 10, "to": 20}, "$"),
        ("from 30 to 40 degrees", {"from": 30, "to": 40}, "degree"),
        ("10到20元", {"from": 10, "to": 20}, "CNY"),
        ("over $50", {"from": 50, "to": None}, "$"),
        ("no more than 7 euros", {"from": None, "to": 7}, "EUR"),
        ("50元以上", {"from": 50, "to": None}, "CNY"),
        ("不超过50元", {"from": None, "to": 50}, "CNY"),
        ("20 cents", 20, "cent"),
        ("150 cents", 150, "cent"),
        ("twenty nine cents", 29, "cent"),
        ("五毛", 50, "cent"),
        ("20 dollars 43 cents", 20.43, "$"),
        ("USD 3", 3, "USD"),
        ("42 bucks", 42, "unknown"),
    ],
)
def test_amount_follows_duckling_conventions(text, value, unit):
    [entity] = build_reply(text)["entities"]
    info = entity["additional_info"]
    assert (entity["text"], entity["value"]) == (text, value)
    assert info["type"] == ("interval" if isinstance(value, dict) else "value")
    assert (info.get("from") or info.get("to") or info)["unit"] == unit


@pytest.mark.parametrize("text", ["pay $10 and $20", "moreover $10 or $20", "change $20 to $10"])
def test_separate_amounts_are_not_merged(text):
    assert sorted(entity["value"] for entity in build_reply(text)["entities"]) == [10, 20]


@pytest.mark.parametrize(
    ("rule", "timestamp", "grain", "duration"),
    [
        ("FREQ=WEEKLY;BYDAY=TU,TH;BYHOUR=9;BYMINUTE=0", "03-30T09:00+02", "hour", None),
        ("FREQ=DAILY;COUNT=3;BYHOUR=19;BYMINUTE=30", "03-26T19:30+01", "minute", None),
        ("FREQ=MONTHLY;UNTIL=20271231;BYMONTHDAY=-1", "03-31T00:00+02", "day", None),
        ("FREQ=WEEKLY;INTERVAL=2;BYDAY=MO", "03-29T00:00+02", "day", 14),
        ("FREQ=HOURLY;INTERVAL=2", "03-26T12:00+01", "hour", 2),
        ("FREQ=HOURLY;INTERVAL=2;BYDAY=FR", "03-26T12:00+01", "hour", 2),
        ("FREQ=DAILY", "03-27T00:00+01", "day", None),
    ],
)
def test_recurrence_is_time_entity_of_next_occurrence(rule, timestamp, grain, duration):
    time, *others = build_reply("w", values=[build_value("recurrence", rule)])["entities"]
    assert time["entity"] == "time" and time["additional_info"]["recurrence"] == rule
    assert build_instant(timestamp, grain).items() <= time["additional_info"].items()
    assert [(entity["entity"], entity["value"]) for entity in others] == ([("duration", duration)] if duration else [])


def test_slot_named_as_dimension_replaces_only_the_value_that_it_overlaps():
    people, time, number, date = build_reply("[people:2] at [time:7pm], or else on Monday")["entities"]
    assert (people["value"], time["value"], number["entity"], number["value"]) == ("2", "7pm", "number", 2)
    assert time["additional_info"]["value"] == "2027-03-26T19:00:00.000+01:00" and "additional_info" not in people
    assert (date["entity"], date["value"]) == ("time", "2027-03-29T00:00:00.000+02:00")


def test_entities_of_negated_request_have_negated_role():
    requests = [{"start": 0, "end": 18, "reason": "negated"}, {"start": 20, "end": 28}]
    entities = build_reply("don't pay [name:Bob] $500, pay [name:Anna]", [("pay", 1)], requests=requests)["entities"]
    assert [(entity["value"], entity.get("role")) for entity in entities] == [
        ("Anna", None),
        ("Bob", "negated"),
        (500, "negated"),
    ]


def test_excluded_slots_and_values_have_negated_role():
    text = "send [-amount:$500] no wait [amount:$50]"
    retracted, corrected = resolve_values(build_example(text)["text"])
    entities = build_reply(text, [("pay", 1)], values=[retracted | {"excluded": True}, corrected])["entities"]
    assert [(entity["value"], entity.get("role")) for entity in entities] == [
        ("$50", None),
        (50, None),
        ("$500", "negated"),
        (500, "negated"),
    ]


def test_slot_role_and_group_are_preserved():
    slot = {"label": "count", "role": "adults", "group": "1", "start": 0, "end": 3, "value": "2", "score": 1}
    [entity] = build_reply("two", slots=[slot], values=[])["entities"]
    assert (entity["role"], entity["group"]) == ("adults", "1")
