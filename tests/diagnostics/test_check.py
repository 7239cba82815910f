import json

import pytest
from helpers import EXAMPLES, build_example

from modeling_msim import check
from modeling_msim.cli import main

WEATHER_TEXT = "what's the weather like in Cairo tomorrow"


def check_without_encoder(data):
    return check(data, vectors="none")


@pytest.fixture
def mislabelled_file(tmp_path):
    """The bundled examples, with a mislabelled example that contains a control character on line 182."""
    path = tmp_path / "data.csv"
    path.write_text(f"{EXAMPLES.read_text(encoding='utf-8')}{WEATHER_TEXT}\x1b,play_music\n", encoding="utf-8")
    return path


def test_check_on_clean_data_reports_at_most_two_suspects():
    findings = check_without_encoder(EXAMPLES)
    assert len(findings.suspects) <= 2
    assert findings.untagged == findings.needs_examples == findings.doubts == []
    assert findings.examples == 180
    assert 0.7 < findings.intent_accuracy < 1


def test_check_command_ranks_mislabelled_example_first_with_source_location(mislabelled_file, capsys):
    assert main(["check", str(mislabelled_file), "--vectors", "none", "--json"]) == 0
    issue = json.loads(capsys.readouterr().out)["suspects"][0]
    assert issue.pop("probability") > 0.5
    assert issue == {
        "text": f"{WEATHER_TEXT}\x1b",
        "intent": "play_music",
        "suggested": "get_weather",
        "file": str(mislabelled_file),
        "line": 182,
    }
    assert main(["check", str(mislabelled_file), "--vectors", "none"]) == 0
    output = capsys.readouterr().out
    assert f"{mislabelled_file}:182" in output
    assert "\x1b" not in output


def test_check_with_unreachable_hub_warns_and_runs_without_encoder(mislabelled_file, caplog):
    assert check(mislabelled_file).suspects[0]["line"] == 182
    assert any(log.levelname == "WARNING" and "sentence encoder" in log.message for log in caplog.records)


def test_check_detects_label_errors_from_and_to_out_of_scope(examples):
    jokes = [
        build_example(f"tell me a joke about {topic}") for topic in ("cats", "dogs", "work", "school", "owls", "tea")
    ]
    mislabelled = [build_example(WEATHER_TEXT), build_example("tell me a joke about fish", "set_alarm")]
    issues = check_without_encoder([*examples, *jokes, *mislabelled]).suspects
    assert {(None, "get_weather"), ("set_alarm", None)} <= {(issue["intent"], issue["suggested"]) for issue in issues}


def test_check_reports_overlap_for_intent_split_into_two_labels(examples):
    relabelled = [
        example | {"intent": "forecast"} if example["intent"] == "get_weather" and index % 2 else example
        for index, example in enumerate(examples)
    ]
    for data, is_expected in ((examples, False), (relabelled, True)):
        pairs = [overlap["intents"] for overlap in check_without_encoder(data).overlaps]
        assert (["forecast", "get_weather"] in pairs) == is_expected


def test_check_warns_about_duplicate_text_with_different_intents():
    findings = check_without_encoder([build_example("hi", "greet"), build_example("Hi!", "leave")])
    [warning] = [warning for warning in findings.doubts if "different intents" in warning]
    assert warning in findings.as_text()


def test_check_reports_intent_with_one_distinct_example_as_weak_but_not_mislabelled(examples):
    findings = check_without_encoder([*examples, *[build_example("will it be foggy in Oslo", "get_fog")] * 6])
    assert [(entry["intent"], entry["examples"]) for entry in findings.needs_examples] == [("get_fog", 1)]
    assert "get_fog" not in {issue["intent"] for issue in findings.suspects}


@pytest.mark.parametrize(
    ("tagged_text", "untagged_text", "expected_words"),
    [
        ("fly to [city:Oslo]", "a ticket to OSLO please", ["OSLO"]),
        ("我想去[city:北京]", "明天去北京", ["北京"]),
        ("fly to [city:Nice]", "a nice seat please", []),
        ("[city:Oslo]", "oslo", ["oslo"]),
    ],
)
def test_check_reports_missing_tag_only_in_matching_context(tagged_text, untagged_text, expected_words):
    findings = check_without_encoder([build_example(tagged_text), build_example(untagged_text)])
    actual = [(tag["word"], tag["label"], tag["line"], tag["like"]["line"]) for tag in findings.untagged]
    assert actual == [(word, "city", 2, 1) for word in expected_words]
    assert findings.intent_accuracy is None
    assert findings.suspects == []
    assert ("may lack a tag" in findings.as_text()) == bool(expected_words)


def test_check_treats_excluded_span_as_tagged():
    tagged = build_example("add [topping:olives] please", "order")
    exclusion = build_example("no [topping:olives] please", "order")
    assert check_without_encoder([tagged, exclusion | {"slots": [], "excluded": exclusion["slots"]}]).untagged == []
    assert [tag["word"] for tag in check_without_encoder([tagged, exclusion | {"slots": []}]).untagged] == ["olives"]


@pytest.mark.parametrize(
    "data",
    [
        [build_example("hello", "greet")],
        [build_example("hello", "greet"), build_example("bye", "leave")],
        [build_example("hello", "greet"), build_example("hello", "leave")],
        [build_example("hello", "greet"), build_example("what")],
        [build_example("👍", "+"), build_example("👎", "-")],
    ],
)
def test_check_on_one_or_two_examples_returns_finite_json(data):
    findings = check_without_encoder(data)
    assert findings.suspects == []
    assert "need more examples" in findings.as_text()
    assert json.loads(json.dumps(findings.as_dict(), allow_nan=False))["examples"] == len(data)
