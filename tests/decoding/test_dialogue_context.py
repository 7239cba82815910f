"""System entities, schema rules and dialogue context, on torch and on ONNX Runtime."""

import pytest
from helpers import NOW, get_labels


def get_resolved_values(prediction):
    return {slot["label"]: slot.get("resolved") for slot in prediction["slots"]}


def test_entities_outside_slots_are_returned_as_values(parse):
    prediction = parse("pay $1,250.50 next Friday at 3pm", now=NOW)
    assert [(value["word"], value["kind"]) for value in prediction["values"]] == [
        ("$1,250.50", "money"),
        ("next Friday at 3pm", "datetime"),
    ]


def test_inferred_slot_kind_determines_resolved_value(parse):
    resolved_values = get_resolved_values(parse("明天下午三点叫我起床", now=NOW))
    assert (resolved_values["date"]["value"], resolved_values["time"]["value"]) == ("2027-01-05", "15:00:00")
    assert get_resolved_values(parse("wake me up at 3", now=NOW))["time"]["value"] == "03:00:00"
    assert get_resolved_values(parse("查一下上海的天气")) == {"city": None}


@pytest.mark.parametrize(
    ("text", "word", "value"),
    [
        ("用银联转1.5万", "1.5万", 15000),
        ("put −5 on visa", "−5", -5),
        ("put .5 on visa", ".5", 0.5),
        ("用银联付负2.5", "负2.5", -2.5),
    ],
)
def test_slot_span_covers_whole_number(shop, text, word, value):
    [amount] = [slot for slot in shop(text)["slots"] if slot["label"] == "amount"]
    assert (amount["word"], amount["resolved"]["value"]) == (word, value)


def test_each_pattern_match_is_separate_slot(shop):
    assert get_labels(shop("track ORD-551902 and ORD-100233"))[1] == [("order", "ORD-551902"), ("order", "ORD-100233")]
    assert [slot for slot in shop("track ORD-5519027")["slots"] if slot["label"] == "order"] == []


def test_catastrophic_pattern_times_out_with_warning(shop, caplog):
    assert shop("a" * 1500 + "!x", schema={"order": {"pattern": "(a|aa)+b"}})["ranking"]
    assert "(a|aa)+b" in caplog.text


@pytest.mark.parametrize(("word", "values"), [("mastercrd", ["mastercard"]), ("VISA", ["visa"]), ("banana", [])])
def test_closed_slot_returns_only_known_values(shop, word, values):
    assert [slot["value"] for slot in shop(f"pay $9 with my {word}")["slots"] if slot["label"] == "card"] == values


def test_schema_with_unknown_slot_raises_value_error(shop):
    with pytest.raises(ValueError, match="schema names unknown slots: town"):
        shop("hi", schema={"town": {"closed": True}})


def test_lookup_values_and_adjacent_known_values_are_tagged(shop, parse):
    assert get_labels(shop("a medium pizza with ham"))[1] == [("size", "medium"), ("topping", "ham")]
    assert get_labels(parse("北京上海天气怎么样"))[1] == [("city", "北京"), ("city", "上海")]


@pytest.mark.parametrize(
    ("text", "slot", "word", "intent"),
    [
        ("Ouagadougou", "to_city", "Ouagadougou", "book_ticket"),
        ("北京", "from_city", "北京", "book_ticket"),
        ("7", "time", "7", "set_alarm"),
        ("Nina Simone", "artist", "Nina Simone", "play_music"),
    ],
)
def test_bare_answer_fills_expected_slot(parse, text, slot, word, intent):
    assert get_labels(parse(text, expect=[slot], intents=[intent, "turn_on"])) == (intent, [(slot, word)])


@pytest.mark.parametrize("text", ["never mind", "Cancel!", "算了", "不知道"])
def test_declining_reply_ignores_expected_slot(parse, text):
    assert parse(text, expect=["city"]) == parse(text)


def test_expected_slot_does_not_change_unrelated_requests(parse, shop):
    for text in ("put on some music", "weather in Oslo please"):
        assert get_labels(parse(text, expect=["to_city"])) == get_labels(parse(text))
    assert get_labels(shop("no", expect="topping")) == ("no", [])
    assert "time" not in get_resolved_values(parse("banana", expect=["time"]))


def test_intents_argument_restricts_ranking(parse):
    prediction = parse("turn off the lamp", intents=["turn_off", "play_music"])
    assert [entry["label"] for entry in prediction["ranking"]] == ["turn_off", "play_music"]
    assert sum(entry["score"] for entry in prediction["ranking"]) == pytest.approx(1)
    assert parse("put on some music", intents=["get_weather"])["intent"] is None


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ({"expect": ["town"]}, "unknown slots: town"),
        ({"intents": ["x"]}, "unknown intents: x"),
        ({"now": "soon"}, "soon"),
    ],
)
def test_invalid_context_argument_raises_value_error(parse, option, message):
    with pytest.raises(ValueError, match=message):
        parse("hello", **option)


def test_repeated_character_in_training_data_keeps_its_intent(shop):
    assert [prediction["intent"] for prediction in shop(["对对对", "不不不"])] == ["yes", "no"]
