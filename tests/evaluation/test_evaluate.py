"""`evaluate` and `msim evaluate` with trained models."""

import json
import tarfile

import pytest
from helpers import EXAMPLES, FIXTURES, build_example, run_python

from modeling_msim import evaluate, train
from modeling_msim.cli import main
from modeling_msim.data import read_data

UNSEEN = FIXTURES / "unseen.csv"
OUT_OF_SCOPE = [
    build_example(text) for text in ("asdf qwer zxcv", "who wrote the Iliad", "how tall is a giraffe", "😀")
]


@pytest.fixture(scope="module")
def unseen(parser):
    return [
        example
        for example in read_data(UNSEEN).splits["train"]
        if not parser.predictor.featurizer.was_trained_on(example["text"])
    ]


def test_training_set_overlap_is_reported_and_scored_separately(checkpoint, examples, unseen):
    repeated = [example | {"text": example["text"].upper() + "!"} for example in examples[:4]]
    result = evaluate(checkpoint, repeated + unseen)
    unseen_result = evaluate(checkpoint, unseen)
    metrics = result.as_dict()
    assert (metrics["utterances"], metrics["trained_on"]) == (len(unseen) + 4, 4)
    assert metrics["unseen"] == unseen_result.analysis.scores | {"utterances": len(unseen)}
    assert "trained on 4 of these" in result.as_text() and "trained on" not in unseen_result.as_text()
    assert unseen_result.as_text().startswith("answered accuracy")


def test_model_without_slots_omits_slot_f1_and_detects_masked_overlap(tmp_path, capsys, caplog):
    data = [
        build_example("call 5551234567", "call"),
        build_example("ring my mother", "call"),
        build_example("stop it", "stop"),
    ]
    validation = [build_example("call my father", "call")]
    scores = train(data, tmp_path / "model", vectors="none", epochs=1, validation=validation)
    result = evaluate(tmp_path / "model", data, report=tmp_path / "report.html")
    assert scores["validation"]["slot_f1"] is result.as_dict()["slot_f1"] is result.as_dict()["unseen"] is None
    assert "trained on all 3" in result.as_text()
    files = [(tmp_path / name).read_text(encoding="utf-8") for name in ("model/README.md", "report.html")]
    for output in (capsys.readouterr().err + caplog.text, result.as_text(), *files):
        output = output.replace("_", " ").lower()
        assert "answered accuracy" in output and "slot f1" not in output


def test_expect_of_example_is_passed_to_predictor(checkpoint, parser):
    data = [
        build_example("[city:Zzyzx]") | {"expect": ["city", "a slot that the model lacks"]},
        build_example("[song:Zzyzx]"),
    ]
    predictions = evaluate(checkpoint, data).analysis.predictions
    assert predictions[0]["slots"] == parser.parse("Zzyzx", expect="city")["slots"] != predictions[1]["slots"]


def test_multi_request_example_counts_as_one_utterance(checkpoint, parser):
    prediction = parser.parse("turn off the light and play some jazz")
    metrics = evaluate(checkpoint, [prediction]).as_dict()
    assert (len(prediction["requests"]), metrics["utterances"], metrics["sentence_accuracy"]) == (2, 1, 1)


@pytest.mark.parametrize(
    ("options", "expect"),
    [({}, []), ({}, ["city"]), ({"threshold": 0}, []), ({"threshold": 1}, []), ({"out_of_scope": "play_music"}, [])],
)
def test_threshold_sweep_matches_evaluation_at_each_threshold(checkpoint, unseen, options, expect):
    data = [
        *unseen[::4],
        *OUT_OF_SCOPE,
        build_example("don't turn off the light"),
        build_example("turn off the light and play some jazz", "turn_off#play_music"),
        build_example("[city:Zzyzx]", "get_weather") | {"expect": expect},
    ]
    table = evaluate(checkpoint, data, **options).as_dict()["thresholds"]
    rows = {row.pop("threshold"): row for row in table["rows"]}
    assert rows[table["best"]]["answered_accuracy"] == max(row["answered_accuracy"] for row in rows.values())
    for threshold in {0, 0.5, table["current"]}:
        metrics = evaluate(checkpoint, data, **options | {"threshold": threshold}).as_dict()
        counts = metrics["rejection"]
        assert rows[threshold] == {
            "answered_accuracy": metrics["answered_accuracy"],
            "in_scope_rejected": counts["right_answers_lost"] + counts["wrong_answers_avoided"],
            "right_answers_lost": counts["right_answers_lost"],
            "out_of_scope_rejected": counts["out_of_scope_rejected"],
        }


def test_out_of_scope_labels_are_scored_as_rejections(checkpoint, unseen):
    labelled = unseen + [example | {"intent": "NONE"} for example in OUT_OF_SCOPE]
    assert "NONE (4)" in evaluate(checkpoint, labelled).as_text()
    metrics_with_label = evaluate(checkpoint, labelled, out_of_scope="NONE").as_dict()
    assert (
        metrics_with_label == evaluate(checkpoint, unseen + OUT_OF_SCOPE).as_dict()
        and metrics_with_label["auroc"] > 0.8
    )
    music = [build_example("put on some music", intent) for intent in ("NONE", "play_music", "turn_on")]
    metrics = evaluate(checkpoint, music, out_of_scope=["NONE", "play_music"]).as_dict()
    assert metrics["answered_accuracy"] == 2 / 3 and metrics["rejection"]["wrong_answers_avoided"] == 1


def test_against_format_1_checkpoint_reports_changes_and_unknown_overlap(checkpoint, tmp_path, capsys):
    with tarfile.open(FIXTURES / "format1" / "tlstm.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    old = next(tmp_path.rglob("config.json")).parent
    assert main(["evaluate", str(checkpoint), str(UNSEEN), "--against", str(old), "--json"]) == 0
    out, error = capsys.readouterr()
    metrics = json.loads(out)
    against = metrics["against"]
    change = against["intents"]
    gain = metrics["answered_accuracy"] - against["answered_accuracy"]
    assert change["fixed"] - change["broke"] == round(gain * metrics["utterances"])
    assert len(change["examples"]["fixed"]) == change["fixed"] > 0
    assert against["trained_on"] is None and "The old model doesn't record its training set" in error
    reversed_command = ["evaluate", str(old), str(UNSEEN), "--against", str(checkpoint), "--max-regressions"]
    assert main([*reversed_command, "0"]) == 1
    out, error = capsys.readouterr()
    assert all(example["text"] in out for example in change["examples"]["fixed"]) and "must be at most 0" in error
    assert main([*reversed_command, str(metrics["utterances"])]) == 0


def test_at_least_sets_exit_status_and_names_failed_metrics(checkpoint, capsys):
    command = ["evaluate", str(checkpoint), str(EXAMPLES), "--at-least", "slot_f1=0.5"]
    assert main([*command, "--at-least", "answered_accuracy=0.9"]) == 0
    assert main([*command, "--at-least", "answered_accuracy=0.9", "--at-least", "auroc=0", "--threshold", "1"]) == 1
    error = capsys.readouterr().err
    assert "answered_accuracy is 0, but must be at least 0.9" in error and "auroc is not measured" in error
    assert "slot_f1" not in error


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("no-model no-data --at-least accuracy=0.9", "expected one of answered_accuracy"),
        ("no-model no-data --at-least slot_f1=85", "from 0 to 1"),
        ("no-model no-data --at-least slot_f1=nan", "from 0 to 1"),
        ("no-model no-data --at-least slot_f1", "as in slot_f1=0.85"),
        ("no-model no-data --max-regressions 0", "requires `against`"),
        ("no-model no-data --against old --max-regressions -1", "non-negative integer, got -1"),
        ("no-model no-data --report {data}", "is not an HTML file"),
        ("{model} {data} --out-of-scope PLAY_MUSIC", "Did you mean 'play_music'?"),
        ("{model} {data} --against {tmp}", "{tmp}"),
    ],
)
def test_invalid_argument_fails_before_scoring(checkpoint, tmp_path, capsys, arguments, message):
    argv = [word.format(model=checkpoint, data=UNSEEN, tmp=tmp_path) for word in arguments.split()]
    assert main(["evaluate", *argv]) == 1
    out, error = capsys.readouterr()
    assert out == "" and message.format(tmp=tmp_path) in error


def test_evaluate_runs_without_training_dependencies(checkpoint):
    missing_packages = [
        "torch",
        "transformers",
        "datasets",
        "scipy",
        "sklearn",
        "jinja2",
        "pooch",
        "pyarrow",
        "openpyxl",
    ]
    script = f"""
import sys
sys.modules.update(dict.fromkeys({missing_packages}))
from modeling_msim import evaluate
print(evaluate(sys.argv[1], {[build_example("put on some music", "play_music"), *OUT_OF_SCOPE]!a}).as_text())"""
    assert b"AUROC" in run_python("-c", script, checkpoint).stdout
