"""Sentence structure that a model learns from examples without structure labels."""

import pytest

from modeling_msim.models.pipelines import SlotTaggingPipeline


def get_requests(prediction):
    text = prediction["text"]
    return [(text[request["start"] : request["end"]], request["intent"]) for request in prediction["requests"]]


def get_words(prediction, key):
    return [slot["word"] for slot in prediction[key]]


@pytest.mark.parametrize(
    ("text", "slots", "excluded"),
    [
        ("turn on the fan but not the heater", ["fan"], ["heater"]),
        ("weather in Oslo, I mean Lima", ["Lima"], ["Oslo"]),
        ("打开风扇，不要空调", ["风扇"], ["空调"]),
        ("turn off the lamp, the fan and the TV", ["lamp", "fan", "TV"], []),
    ],
)
def test_refused_and_corrected_slots_are_excluded_at_any_threshold(parse, text, slots, excluded):
    for prediction in (parse(text), parse(text, threshold=0)):
        assert len(prediction["requests"]) == 1
        assert (get_words(prediction, "slots"), get_words(prediction, "excluded")) == (slots, excluded)


@pytest.mark.parametrize("text", ["is the oven on?", "空调关了吗"])
def test_question_about_action_is_rejected(parse, text):
    assert parse(text)["intent"] is None


@pytest.mark.parametrize(
    ("first", "conjunction", "second", "intents"),
    [
        ("turn off the light", " and ", "play some jazz", ["turn_off", "play_music"]),
        ("turn on the lamp", ", then ", "turn on the fan", ["turn_on", "turn_on"]),
        ("把空调关掉", "然后", "放一首周杰伦的歌", ["turn_off", "play_music"]),
        ("查一下上海的天气", "", "帮我订一张去北京的票", ["get_weather", "book_ticket"]),
    ],
)
def test_joined_requests_are_split(parse, first, conjunction, second, intents):
    prediction = parse(first + conjunction + second)
    assert (
        get_requests(prediction) == list(zip([first, second], intents, strict=True))
        and prediction["intent"] == intents[0]
    )
    assert prediction["slots"] == [slot for request in prediction["requests"] for slot in request["slots"]]
    assert all(prediction["text"][slot["start"] : slot["end"]] == slot["word"] for slot in prediction["slots"])


@pytest.mark.parametrize(
    "text", ["play some rock and roll", "hi, what's the weather in Oslo", "你好，明天北京天气怎么样"]
)
def test_single_request_is_not_split(parse, text):
    assert len(parse(text)["requests"]) == 1


def test_prohibition_does_not_negate_next_request(pipe):
    text = "don't turn off the lamp, and turn on the fan"
    assert [request.get("reason") for request in pipe(text)["requests"]] == ["negated", None]
    assert pipe(text)["intent"] == "turn_on" and "reason" not in pipe(text)
    tagger = SlotTaggingPipeline(model=pipe.model, processor=pipe.processor)
    assert [(entity["word"], entity["intent"]) for entity in tagger(text)] == [("lamp", None), ("fan", "turn_on")]
    assert [[slot["word"] for slot in pipe(text)[key]] for key in ("slots", "excluded")] == [["fan"], ["lamp"]]


@pytest.mark.parametrize(
    "text",
    [
        "don't turn off the light",
        "do not turn on the fan",
        "Please do NOT play any music",
        "别关灯",
        "明天不要定闹钟",
        "do not, under any circumstances, turn on the fan",
        "i dont think you should turn on the fan",
        "not the fan",
    ],
)
def test_prohibition_is_rejected_as_negated(parse, text):
    prediction = parse(text)
    assert (prediction["intent"], prediction["reason"]) == (None, "negated")
    assert parse(text, threshold=0)["intent"] == prediction["ranking"][0]["label"]


@pytest.mark.parametrize(
    "text", ["don't forget to wake me at 7", "别忘了提醒我", "I don't have my card", "I can't log in"]
)
def test_negator_without_prohibition_is_not_negated(parse, text):
    assert parse(text).get("reason") != "negated"


def test_negative_training_examples_keep_their_intent(shop):
    assert shop("don't send me emails")["intent"] == "unsubscribe"
    assert shop("don't cancel my order")["reason"] == "negated"
