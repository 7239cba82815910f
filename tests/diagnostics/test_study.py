"""Tests of scripts/reproduce.py and scripts/benchmark.py."""

import json
import random
import shutil
import sys

import pytest
from helpers import ROOT, build_example
from matplotlib.figure import Figure

from modeling_msim.data import Data
from modeling_msim.training.presets import load_preset

sys.path.insert(0, str(ROOT / "scripts"))

import benchmark
from study import plots
from study.experiments import RUNS, Run
from study.metrics import add_typo, has_false_negation
from study.results import ResultStore
from study.runner import execute_run
from study.speed import inference
from study.speed.report import build_speed_tables
from study.tables import write_tables


def test_execute_run_stores_result_and_skips_unchanged_run(tmp_path):
    store = ResultStore(tmp_path / "results.jsonl")

    def execute_with_epochs(epoch_count, **options):
        run = Run("cslq", "lstm", {"base": "lstm", "training": {"num_train_epochs": epoch_count}}, shots=8)
        return execute_run(run, store, tmp_path / "models", **options)

    assert ["up to date" in execute_with_epochs(count) for count in (1, 1, 2)] == [False, True, False]
    results = store.load()
    execute_with_epochs(3, rescore=True)
    assert store.load() == results

    [result] = results.values()
    (tmp_path / "page.md").write_text("<!-- table: cells -->\n| old |\n\nAfter\n")
    write_tables(results, tmp_path)
    page = (tmp_path / "page.md").read_text(encoding="utf-8")
    assert f"| LSTM | 1 | {100 * result['test']['slot_f1']:.2f} |" in page
    assert "old" not in page
    assert page.endswith("|\n\nAfter\n")
    figure = Figure()
    plots._plot_cells(results, figure)
    assert list(figure.axes[-1].lines[0].get_ydata()) == [100 * value for value in result["history"]["slot_f1"]]


def test_presets_of_all_runs_are_valid(tmp_path):
    for preset in {json.dumps(run.preset) for run in RUNS.values() if run.preset}:
        (tmp_path / "preset.json").write_text(preset)
        assert load_preset(tmp_path / "preset.json").model_type


def test_result_store_replaces_by_name_and_keeps_other_lines(tmp_path):
    store = ResultStore(tmp_path / "results.jsonl")
    for name, score in (("b", 0.1), ("a", 0.2), ("b", 1 / 3)):
        store.save(name, {"score": score})
    assert store.path.read_text() == '{"name": "a", "score": 0.2}\n{"name": "b", "score": 0.33333}\n'


def test_add_typo_changes_exactly_one_long_word():
    rng = random.Random(0)
    words = ["my", "card", "is", "still", "missing", "24"]
    for _ in range(200):
        pairs = zip(words, add_typo(" ".join(words), rng).split(), strict=True)
        [(word, misspelled)] = [pair for pair in pairs if pair[0] != pair[1]]
        assert len(word) >= 4
        assert abs(len(word) - len(misspelled)) <= 1
    assert add_typo("hi 你好", rng) == "hi 你好"


@pytest.mark.parametrize(
    ("reason", "excluded", "expected"),
    [("negated", [], True), (None, [{"start": 4, "end": 7}], True), ("unfamiliar", [{"start": 0, "end": 3}], False)],
)
def test_has_false_negation_detects_negated_request_or_excluded_gold_slot(reason, excluded, expected):
    prediction = {"requests": [{"reason": reason}], "excluded": excluded}
    assert has_false_negation(build_example("add [topping:ham]", "order"), prediction) == expected


def test_benchmark_times_selected_row_with_existing_checkpoint(checkpoint, examples, tmp_path, monkeypatch):
    shutil.copytree(checkpoint, tmp_path / "snips.fast.0" / "model")
    data = Data({"train": examples, "test": examples[:30]})
    monkeypatch.setattr(inference, "read_corpus", lambda name: data)
    monkeypatch.setattr(Run, "load_data", lambda run: data)
    monkeypatch.setattr("torch.cuda.is_available", lambda: False)
    results_path = tmp_path / "results.jsonl"
    options = ["--models", str(tmp_path), "--results", str(results_path), "--utterances", "6", "--no-docs"]
    monkeypatch.setattr(sys, "argv", ["benchmark.py", "snips.fast", "*gpu", *options])
    benchmark.main()
    results = ResultStore(results_path).load()
    assert list(results) == ["benchmark.snips.fast"]
    assert results["benchmark.snips.fast"]["accuracy"] > 0.8
    assert build_speed_tables(results)["short"][1][3] == f"{results['benchmark.snips.fast']['short']['mean_ms']:.2f}"


def test_speedup_table_compares_only_rows_of_one_invocation():
    def build_result(latency_ms, started_at):
        timing = {"median_ms": latency_ms, "mean_ms": latency_ms, "p99_ms": latency_ms, "per_second": 1 / latency_ms}
        resources = {"cold_start_seconds": 1, "memory_mb": 1, "size_mb": 1}
        return {"started_at": started_at, "short": timing, "long": timing, **resources}

    results = {
        "benchmark.snips.bert": build_result(12, "first"),
        "benchmark.snips.default": build_result(3, "first"),
        "benchmark.snips.fast": build_result(1, "second"),
    }
    assert build_speed_tables(results)["speedups"][1:] == [["Snips", "Default", "4.0", "4.0", "4.0", "4.0"]]
