"""Constants, builders and assertions shared by the test modules."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
EXAMPLES = ROOT / "examples" / "assistant.csv"
FIXTURES = ROOT / "tests" / "fixtures"
SHORT_PRESET = FIXTURES / "short_preset.json"  # 200 optimizer steps, sufficient to fit a dozen examples
SHORT_HEAD_PRESET = FIXTURES / "short_head_preset.json"  # the default, with few samples for the structure head
NOW = "2027-01-04T09:00+08:00"  # a Monday


def build_example(annotated_text, intent=None):
    """Return an `Example` parsed from `annotated_text`, in which each slot is written as `[label:value]`."""
    text = ""
    slots = []
    for index, part in enumerate(re.split(r"\[([^\]:]+:[^\]]+)\]", annotated_text)):
        if index % 2:
            label, _, part = part.partition(":")
            slots.append({"label": label, "start": len(text), "end": len(text) + len(part)})
        text += part
    return {"text": text, "intent": intent, "slots": slots}


def read_code_blocks(page, language):
    """Return the fenced code blocks tagged `language` in the Markdown file `page`, relative to the repository root."""
    return re.findall(f"```{language}\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL)


def read_readme_command(name, model_directory):
    """Return the arguments of the README's single example of the subcommand `name` that uses `model_directory`."""
    script = "".join(read_code_blocks("README.md", "sh"))
    commands = [shlex.split(line, comments=True) for line in re.findall(f"^msim ({name} .*)", script, re.MULTILINE)]
    [arguments] = [arguments for arguments in commands if model_directory in arguments]
    return arguments


def get_labels(prediction):
    """Return the intent and the (label, word) slot pairs of `prediction`."""
    return prediction["intent"], [(slot["label"], slot["word"]) for slot in prediction["slots"]]


def assert_same(actual, expected, tolerance=1e-4):
    """Assert that two JSON values are equal, comparing floats with the absolute `tolerance`."""
    if isinstance(actual, dict):
        assert actual.keys() == expected.keys()
        assert_same(list(actual.values()), [expected[key] for key in actual], tolerance)
    elif isinstance(actual, list):
        for pair in zip(actual, expected, strict=True):
            assert_same(*pair, tolerance)
    else:
        assert actual == (pytest.approx(expected, abs=tolerance) if isinstance(actual, float) else expected)


def run_python(*arguments, check=True, env=None, **options):
    """Run the interpreter with `arguments` in a subprocess, with `env` added to the environment."""
    environment = os.environ | (env or {})
    process = subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, env=environment, **options)
    assert not check or process.returncode == 0, process.stderr.decode()
    return process
