import json
import os
import subprocess
import sys

import datasets
import pytest

from modeling_msim.data import convert, load_data, read_data, summarize

RASA = """nlu:
- intent: go
  examples: |
    - to [NYC]{"entity": "city", "role": "to", "value": "New York"} via [北京](city)
    - leave
- {lookup: city, examples: "- Lima"}
- {synonym: "5", examples: "- five"}
- {regex: zip, examples: "- x"}
"""


def build_record(text, intent, *slots, **fields):
    return {"text": text, "intent": intent, "slots": list(slots), **fields}


def test_convert_to_parquet_round_trips_splits_lookups_and_synonyms(write_file, tmp_path):
    write_file("in/train.yml", RASA)
    write_file("in/test.jsonl", json.dumps(build_record("eh", None)))
    convert(tmp_path / "in", tmp_path / "out")
    before = read_data(tmp_path / "in")
    after = read_data(tmp_path / "out")
    assert (after.splits, after.lookups, after.synonyms) == (before.splits, before.lookups, before.synonyms)
    assert after.unused == []
    dataset_dict = datasets.load_dataset(str(tmp_path / "out"), cache_dir=str(tmp_path / "cache"))
    assert read_data(dataset_dict).splits == before.splits


def test_convert_corpus_preserves_credit(tmp_path):
    convert("cslq", tmp_path)
    assert "synthetic reconstruction" in (tmp_path / "README.md").read_text(encoding="utf-8")
    assert read_data(tmp_path).credit == read_data("cslq").credit


def test_convert_to_stdout_writes_splits_and_reports_unused_parts(write_file, capsys):
    convert([build_record("a", "x"), build_record("b", "x", split="dev")])
    assert [json.loads(line)["split"] for line in capsys.readouterr().out.splitlines()] == ["train", "validation"]
    convert(write_file("nlu.yml", RASA))
    out, err = capsys.readouterr()
    assert json.loads(out.splitlines()[1]) == build_record("leave", "go")
    assert "regex 'zip'" in err


@pytest.mark.parametrize("out", ["mine.jsonl", "."])
def test_convert_to_existing_path_raises_without_overwriting(write_file, tmp_path, out):
    existing_path = write_file("mine.jsonl", "mine")
    with pytest.raises(FileExistsError):
        convert([build_record("a", "x")], tmp_path / out)
    assert (list(tmp_path.iterdir()), existing_path.read_text()) == ([existing_path], "mine")


def test_convert_in_ascii_locale_writes_utf8_without_importing_torch(write_file):
    code = (
        "import sys, modeling_msim.file_io.lookups; assert 'modeling_msim.data' not in sys.modules;"
        "from modeling_msim.data import convert; convert(sys.argv[1]);"
        "assert not {'datasets', 'torch', 'transformers'} & set(sys.modules)"
    )
    ascii_only = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    command = [sys.executable, "-c", code, write_file("nlu.yml", RASA)]
    assert "北京" in subprocess.run(command, env=ascii_only, capture_output=True, check=True).stdout.decode()


def test_load_data_returns_new_content_despite_equal_mtime(write_file):
    path = write_file("a.csv", "text,intent\nhi,a\n")
    assert load_data(path)["train"][0] == build_record("hi", "a")
    mtime = path.stat().st_mtime_ns
    os.utime(write_file("a.csv", "text,intent\nhi,b\n"), ns=(mtime, mtime))
    assert load_data(path)["train"][0] == build_record("hi", "b")


def test_class_label_ids_are_decoded_to_names(tmp_path, read_rows):
    dataset = datasets.Dataset.from_dict({"text": ["hi", "bye"], "label": ["greet", "leave"]})
    dataset = dataset.class_encode_column("label")
    dataset.to_parquet(tmp_path / "a.parquet")
    assert read_rows(dataset) == read_rows(tmp_path / "a.parquet") == [("hi", "greet", []), ("bye", "leave", [])]


def test_read_data_accepts_predictions_and_ignores_stale_values():
    city = {"label": "city", "start": 3, "end": 7}
    predicted = city | {"word": "Oslo", "value": "Oslo", "score": 0.9}
    corrected = predicted | {"word": "Osl", "value": "Osl"}
    ranking = [{"label": "go", "score": 0.9}]
    data = read_data(
        [
            build_record("to Oslo", "go", predicted, score=0.9, ranking=ranking),
            build_record("", None, score=0.0, ranking=[]),
            build_record("to Oslo", None, corrected),
        ]
    )
    assert data.splits == {"train": [build_record("to Oslo", "go", city), build_record("to Oslo", None, city)]}
    assert (data.lookups, data.unused, len(data.warnings)) == ({}, [], 2)


def test_summarize_reports_conflicts_duplicates_and_unseen_labels():
    records = [build_record(f"text {n} {k}", f"intent{n}") for n in range(150) for k in range(3)]
    records += [
        build_record("text 0 0", "Intent_1", note="x"),
        build_record("cafÃ©", None),
        build_record("text 5 0", "new", {"label": "city", "start": 0, "end": 4}, split="validation"),
    ]
    summary = summarize(read_data(records))
    assert len(summary) < 1200
    for part in (
        "records: 452 train, 1 validation",
        "Intents (151): intent0 3, ",
        "and 127 more with 1 to 3 each",
        "Out of scope: 1",
        "same text under different intents (1): 'text 0 0' (Intent_1 / intent0)",
        "training texts repeated in validation (1): 'text 5 0'",
        "intents in validation but not in training, scored as misses (1): new",
        "slots in validation but not in training, scored as misses (1): city",
        "differ only in case or punctuation (1): intent1 / Intent_1",
        "wrong encoding",
        "Not used: key 'note'",
    ):
        assert part in summary


def test_convert_to_read_only_suffix_raises(tmp_path):
    with pytest.raises(ValueError, match=r"read-only suffix \.csv"):
        convert([("hi", "greet")], tmp_path / "data.csv")
    assert not list(tmp_path.iterdir())
