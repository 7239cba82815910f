"""The `msim` command."""

import json
import re
import subprocess
import sys
from contextlib import suppress

import pytest
from helpers import EXAMPLES, FIXTURES, run_python

from modeling_msim.cli import main
from modeling_msim.cli.input_lines import read_line_batches
from modeling_msim.data import read_data

LINES = ["今天会下雨吗", "", "put on some music", "x" * 2001, "帮我看看西安周五的天气预报"]


def test_help_imports_neither_numpy_nor_torch():
    process = run_python("-X", "importtime", "-m", "modeling_msim", "--help")
    assert b"predict" in process.stdout and b"numpy" not in process.stderr and b"torch" not in process.stderr


@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("gbk", "\r")]
)
@pytest.mark.parametrize("copies", [1, 50])
def test_predict_writes_one_json_line_per_input_line(checkpoint, tmp_path, capsys, encoding, newline, copies):
    (tmp_path / "in.txt").write_bytes(newline.join(LINES * copies).encode(encoding))
    assert main(["predict", str(checkpoint), "--input", str(tmp_path / "in.txt")]) == 0
    predictions = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    assert [prediction["text"] for prediction in predictions] == LINES * copies
    assert [prediction["intent"] for prediction in predictions[:3]] == ["get_weather", None, "play_music"]


@pytest.mark.parametrize("encoding", ["utf-8", "gbk"])
@pytest.mark.parametrize(("ascii_count", "chinese_count"), [(20_000, 5), (13_107, 20_000), (20_000, 0), (0, 0)])
def test_encoding_is_detected_after_long_ascii_prefix(tmp_path, encoding, ascii_count, chinese_count):
    lines = ["play"] * ascii_count + [LINES[0], LINES[-1]] * chinese_count
    (tmp_path / "in.txt").write_bytes("\n".join(lines).encode(encoding))
    with (tmp_path / "in.txt").open("rb") as stream:
        assert [line for batch in read_line_batches(stream, "in.txt") for line in batch] == lines


def test_predict_flushes_each_stdin_line_in_c_locale(checkpoint):
    command = [sys.executable, "-m", "modeling_msim", "predict", str(checkpoint)]
    locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0, env=locale) as process:
        process.stdin.write("今天会下雨吗\n".encode())
        assert json.loads(process.stdout.readline())["intent"] == "get_weather"
        process.stdin.write(b"\xff\xfe\n")
        assert "another encoding" in json.loads(process.stdout.readline())["error"]


def test_predict_output_is_readable_as_training_data(checkpoint, tmp_path, capsys):
    (tmp_path / "cities.yml").write_text("city:\n  Shanghai: [上海]", encoding="utf-8")
    main(["predict", str(checkpoint), "--lookups", str(tmp_path / "cities.yml"), "查一下上海的天气"])
    (tmp_path / "out.jsonl").write_text(capsys.readouterr().out, encoding="utf-8")
    assert read_data(tmp_path / "out.jsonl").lookups == {"city": {"Shanghai": ["上海"]}}


def test_evaluate_prints_json_and_applies_threshold(checkpoint, capsys):
    assert main(["evaluate", str(checkpoint), str(FIXTURES / "unseen.csv"), "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["intent_accuracy"] > 0.85
    main(["evaluate", str(checkpoint), str(FIXTURES / "unseen.csv"), "--threshold", "1"])
    assert "Rejected 36 of 36 in-scope utterances" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("predict {tmp} hello", "is not a modeling-msim model"),
        ("predict no/such/directory hello", "no/such/directory"),
        ("predict {model} --input {tmp}/none.txt", "none.txt"),
        ("predict {model} hello --threshold 5", "must be from 0"),
        ("evaluate {model} {data} --split test", "has no test split"),
        ("train {tmp}/none.csv --out {tmp}/out", "no such file"),
        ("train {data} --out {model}", "--overwrite"),
        ("train {data} --out {tmp}/out --preset nope", "paper-cais"),
        ("train {data} --out {tmp}/out --epochs 0", "at least 1"),
        ("train {data} --out {tmp}/out --seed -1", "got -1"),
        ("train {data} --out {tmp}/out --vectors {tmp}/none", "pretrained vectors"),
        ("serve {model} --workers 0", "at least 1"),
    ],
)
def test_invalid_argument_exits_with_status_1_and_message(checkpoint, tmp_path, capsys, command, message):
    assert main([argument.format(tmp=tmp_path, model=checkpoint, data=EXAMPLES) for argument in command.split()]) == 1
    out, error = capsys.readouterr()
    assert out == "" and message in error and not list(tmp_path.iterdir())


def test_control_characters_are_escaped_in_output_logs_and_errors(checkpoint, tmp_path, capsys):
    sequence = "\x1b[2J\r\x9b\u202e"
    data = tmp_path / f"data{sequence}.jsonl"
    examples = [{"text": f"text {index}", "intent": f"intent{index % 2}{sequence}x", "slots": []} for index in range(6)]
    data.write_text("".join(json.dumps(example) + "\n" for example in examples))
    for arguments in (
        ["evaluate", checkpoint, data],
        ["convert", data],
        ["check", data, "--vectors", "none"],
        ["explain", checkpoint, f"hello{sequence}"],
        ["train", data, "--out", tmp_path / "model", "--vectors", "none", "--epochs", "1"],
        ["predict", checkpoint, f"hello{sequence}"],
        ["predict", checkpoint, "hello", "--intents", f"a{sequence}b"],
        ["predict", checkpoint, "--input", tmp_path / sequence],
        ["serve", checkpoint, sequence],
    ):
        with suppress(SystemExit):
            main(list(map(str, arguments)))
        output = "".join(capsys.readouterr())
        assert "[2J" in output and not re.search("[\x1b\x9b\u202e]|2J\r", output), arguments
