import json

import numpy as np
import pytest
from helpers import EXAMPLES, build_example

from modeling_msim import suggest
from modeling_msim.cli import main
from modeling_msim.data import read_data
from modeling_msim.diagnostics import selection, suggesting
from modeling_msim.diagnostics.clustering import find_clusters

PARCEL_TEXTS = [f"where has my parcel got to {suffix}" for suffix in ("now", "then", "exactly", "lately", "again")]
IN_SCOPE_TEXTS = ["what's the weather like in Lima", "turn off the fan please", "set an alarm for 7:15 tomorrow"]


def get_texts(suggestions):
    return [prediction["text"] for prediction in suggestions.records]


def test_suggest_command_writes_training_data_to_stdout_and_clusters_to_stderr(checkpoint, parser, tmp_path, capsys):
    valid_texts = [*IN_SCOPE_TEXTS, *PARCEL_TEXTS, f"{PARCEL_TEXTS[0]} \x1b[2J\x9b"]
    (tmp_path / "logs.txt").write_text("\n".join([*valid_texts, "?!", "a\0b", "long " * 500]), encoding="utf-8")
    assert main(["suggest", str(checkpoint), str(tmp_path / "logs.txt")]) == 0
    stdout, stderr = capsys.readouterr()
    assert all(line.isprintable() for line in (stdout + stderr).split("\n"))
    assert all(json.loads(line).keys() >= parser.parse(IN_SCOPE_TEXTS[0]).keys() for line in stdout.splitlines())
    (tmp_path / "new.jsonl").write_text(stdout, encoding="utf-8")
    examples = read_data(tmp_path / "new.jsonl").splits["train"]
    assert sorted(example["text"] for example in examples) == sorted(valid_texts)
    assert "parcel" in stderr.partition("Group 1")[2]
    assert "weather like" not in stderr


def test_suggest_ranks_uncertain_texts_before_near_duplicates(checkpoint):
    selected = get_texts(suggest(checkpoint, [*IN_SCOPE_TEXTS, *PARCEL_TEXTS, "explain quantum chromodynamics"], n=2))
    assert selected[0] in PARCEL_TEXTS
    assert selected[1] == "explain quantum chromodynamics"


def test_suggest_skips_labelled_and_duplicate_texts(checkpoint):
    logs = ["Turn on the lights!", "who are you", "Who are you?", "call 07700 900123", "call 07700 900456", "sing"]
    assert sorted(get_texts(suggest(checkpoint, logs))) == ["call 07700 900123", "sing", "who are you"]
    labelled = [build_example("WHO ARE YOU", "ask"), build_example(logs[4], "call")]
    assert get_texts(suggest(checkpoint, logs, data=labelled)) == ["sing"]
    assert suggest(checkpoint, logs[:1]).format_summary() == "Suggested 0 of the 0 new texts in 1 lines.\n"


def test_suggest_with_sentence_encoder_ranks_text_equal_to_labelled_embedding_last(with_sentence_encoder, monkeypatch):
    monkeypatch.setattr(suggesting, "compute_uncertainty", lambda request: 1)
    monkeypatch.setattr(suggesting, "_count_unlabelled_texts", lambda featurizer, texts, _: dict.fromkeys(texts, 1))
    logs = ["turn on the lights", "who are you", "where is my parcel"]
    assert get_texts(suggest(with_sentence_encoder, logs, data=EXAMPLES))[-1] == "turn on the lights"


def test_suggest_on_large_log_scores_frequency_weighted_sample(checkpoint, monkeypatch):
    monkeypatch.setattr(suggesting, "_MAX_SCORED_TEXTS", 3)
    monkeypatch.setattr(suggesting, "_MIN_SCORED_TEXTS_PER_SUGGESTION", 1)
    suggestions = suggest(checkpoint, [*PARCEL_TEXTS, *["who are you"] * 1000], n=3)
    assert "who are you" in get_texts(suggestions)
    assert suggestions.unlabelled_count == 6
    assert "sample of 3 texts" in suggestions.format_summary()
    assert suggest(checkpoint, PARCEL_TEXTS, n=5).sample_size is None


def test_suggest_omits_negated_requests_from_clusters(checkpoint, parser):
    logs = [f"don't play any music {suffix}" for suffix in ("now", "here", "please", "again")]
    assert {prediction.get("reason") for prediction in parser.parse(logs, threshold=0.99)} == {"negated"}
    [cluster] = suggest(checkpoint, [*logs, *PARCEL_TEXTS], threshold=0.99).groups
    assert sorted(cluster["texts"]) == sorted(PARCEL_TEXTS)


def test_compute_uncertainty_includes_excluded_slot_scores():
    request = {"ranking": [{"label": "order", "score": 1.0}], "slots": [{"score": 0.9}], "excluded": [{"score": 0.6}]}
    assert suggesting.compute_uncertainty(request) == pytest.approx(0.4)


def test_suggest_with_invalid_arguments_raises_value_error(checkpoint, tmp_path):
    (tmp_path / "empty.txt").write_text("\n")
    cases = ((["hi"], -1, "at least 0, got -1"), (tmp_path / "empty.txt", 1, "no utterances"), ([1], 1, "text|string"))
    for logs, n, message in cases:
        with pytest.raises(ValueError, match=message):
            suggest(checkpoint, logs, n=n)


def test_select_representatives_across_pools_orders_by_weight_and_coverage(monkeypatch):
    monkeypatch.setattr(selection, "_POOL_SIZE", 12)
    monkeypatch.setattr(selection, "_MAX_SELECTIONS_PER_POOL", 2)
    embeddings = np.eye(4, dtype=np.float32).repeat(3, 0)
    selected = selection.select_representatives(embeddings, np.repeat([0.2, 1, 0.5, 0.9], 3), embeddings[3:4], 20)
    assert [index // 3 for index in selected[:3]] == [3, 2, 0]
    assert sorted(selected) == list(range(12))


def test_find_clusters_sorts_by_weight_and_drops_clusters_below_three_members():
    sizes = [3, 2, 4, 1]
    weights = np.repeat([2, 9, 1, 9], sizes)
    clusters = find_clusters(np.eye(4).repeat(sizes, 0), weights, min_similarity=0.5, max_clusters=10)
    assert [members.tolist() for members in clusters] == [[0, 1, 2], [5, 6, 7, 8]]
