import json
import shutil
from dataclasses import replace

import pytest
from helpers import EXAMPLES, FIXTURES, NOW, run_python

from modeling_msim import Parser, explain, suggest
from modeling_msim.cli import main
from modeling_msim.diagnostics.explaining import Explanation, describe_decision


def test_explain_command_prints_nearest_example_with_source_location(checkpoint, capsys):
    assert main(["explain", str(checkpoint), "will it rain in Lima today", "--data", str(EXAMPLES)]) == 0
    output = capsys.readouterr().out
    assert "Accepted as get_weather" in output
    assert "'today': date" in output
    assert f"{EXAMPLES}:3: 'will it rain in Lima tomorrow?'" in output.partition("examples:\n")[2].splitlines()[0]


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("explain quantum \x1b[2J chromodynamics", {"threshold": 0.5}, "is below the threshold, 0.5"),
        ("不要放音乐", {}, "prohibits or retracts the action play_music"),
        ("Tromso", {"expect": "city", "threshold": 0.99}, "fills the expected slot city"),
        ("turn on the lights", {"threshold": 0}, "rejects nothing"),
        ("turn on the lights", {"threshold": 1}, "rejects everything"),
        ("?!", {}, "Unreadable"),
        ("long " * 500, {}, "the limit is 2,000"),
    ],
    ids=["unfamiliar", "negated", "expected-slot", "threshold-0", "threshold-1", "unreadable", "too-long"],
)
def test_explain_reports_decision_reason(checkpoint, text, options, expected):
    output = explain(checkpoint, text, **options).as_text()
    assert expected in output
    assert "\x1b" not in output


def test_explain_returns_same_prediction_as_parser(checkpoint, parser):
    text = "wake me at seven tomorrow"
    options = {"now": NOW, "intents": ["set_alarm", "turn_on"], "threshold": 0.1}
    assert explain(checkpoint, text, **options).record == parser.parse(text, **options)


def test_describe_decision_reads_negation_and_mention_from_trace(parser):
    text = "turn on the lights"
    [decision] = parser.predictor.trace([text])[0].segments
    assert describe_decision(decision, text, 0.02).startswith("Accepted as turn_on")
    assert describe_decision(replace(decision, negation=(5, 7)), text, 0.02).startswith("Rejected as negated: 'on' ")
    mention = replace(decision, is_mention=True, ranking=decision.ranking._replace(familiarity=0.0))
    assert describe_decision(mention, text, 0.02).startswith("Rejected as unfamiliar: it asks about")


def test_explanation_text_marks_groups_and_exclusions(parser):
    prediction = parser.parse("weather in Oslo tomorrow")
    [request] = prediction["requests"]
    city, date = request["slots"]
    request["slots"] = [city | {"group": "2"}]
    request["excluded"] = [date]
    prediction["values"][0]["excluded"] = True
    output = Explanation(prediction, [{"why": "", "nearest": []}], []).as_text()
    assert "  Slot city, group 2: 'Oslo'" in output
    assert "  Excluded slot date: 'tomorrow'" in output
    assert output.endswith(" (excluded)\n")


def test_explain_json_has_neighbors_for_each_request(checkpoint, capsys):
    text = "what's the weather in Oslo and then turn off the lights"
    assert main(["explain", str(checkpoint), text, "--data", str(EXAMPLES), "--json"]) == 0
    explanations = json.loads(capsys.readouterr().out)["requests"]
    assert [explanation["nearest"][0]["intent"] for explanation in explanations] == ["get_weather", "turn_off"]


def test_explain_lists_sources_of_each_gazetteer_match(checkpoint):
    overrides = {"lookups": {"city": ["Oslo", "Tromso"]}, "schema": {"device": {"pattern": r"unit-\d"}}}
    matches = explain(checkpoint, "Oslo or Tromso on 3 May with unit-7", **overrides).matches
    sources = {(match["label"], match["word"]): match["sources"] for match in matches}
    assert sources["city", "Oslo"] == ["list", "training data"]
    assert sources["city", "Tromso"] == ["list"]
    assert sources["device", "unit-7"] == ["pattern"]
    assert ["kind"] in [sources[label, word] for label, word in sources if label == "date" and "May" in word]


def test_explain_with_sentence_encoder_ranks_neighbors_by_encoder_cosine(with_sentence_encoder, examples):
    query = "could you make the kitchen brighter"
    texts = [example["text"] for example in examples]
    traces = Parser.from_pretrained(with_sentence_encoder).predictor.trace([query, *texts])
    cosines = [float(trace.output.vector @ traces[0].output.vector) for trace in traces[1:]]
    [explanation] = explain(with_sentence_encoder, query, data=EXAMPLES).requests
    similarities = [neighbor["similarity"] for neighbor in explanation["nearest"]]
    assert similarities[:5] == pytest.approx(sorted(cosines, reverse=True)[:5], abs=1e-3)
    expected = [cosines[texts.index(neighbor["text"])] for neighbor in explanation["nearest"]]
    assert similarities == pytest.approx(expected, abs=1e-3)


def test_explain_with_non_string_text_raises_value_error(checkpoint):
    with pytest.raises(ValueError, match="`text` to be a string, got list"):
        explain(checkpoint, ["hello"])


@pytest.mark.parametrize("name", ["default", "tlstm"])
def test_explain_and_suggest_load_format_1_without_torch_or_scipy(name, tmp_path):
    shutil.unpack_archive(FIXTURES / "format1" / f"{name}.tar.xz", tmp_path, filter="data")
    code = """import sys
sys.modules["torch"] = sys.modules["scipy"] = None
from modeling_msim import explain, suggest
model, data = sys.argv[1:]
result = suggest(model, ["turn on the lights", "who are you"], data=data)
[explanation] = explain(model, "turn on the lights", data=data).requests
print(result.records[0]["text"], result.unlabelled_count, result.groups, explanation["nearest"][0]["line"])"""
    assert run_python("-c", code, tmp_path, EXAMPLES).stdout.decode().strip() == "who are you 1 [] 122"


def test_explain_and_suggest_report_model_without_rejection(slot_gated):
    assert "never rejects" in explain(slot_gated, "who are you").as_text()
    suggestions = suggest(slot_gated, ["who are you"])
    assert len(suggestions.records) == 1
    assert suggestions.groups is None
    assert "never rejects" in suggestions.format_summary()
