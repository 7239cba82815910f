"""Runs the README's examples and examples/scholar_qa.py, and checks the links between the pages."""

import json
import re
import shutil
from functools import partial

import pytest
from helpers import ROOT, SHORT_PRESET, read_code_blocks, read_readme_command, run_python

import modeling_msim
from modeling_msim import Parser, train
from modeling_msim.cli import main
from modeling_msim.data import read_data

PAGE_PATHS = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
CODE_FENCE_PATTERN = re.compile(r"```.*?```", re.DOTALL)


def select_keys(actual, expected):
    """Return the JSON value `actual` with only the keys that `expected` has, at every depth."""
    if isinstance(expected, dict):
        return {key: select_keys(actual[key], value) for key, value in expected.items()}
    if isinstance(expected, list) and len(actual) == len(expected):
        return [select_keys(*pair) for pair in zip(actual, expected, strict=True)]
    return actual


def assert_readme_prediction(model_directory, block_index, capsys):
    """Assert that the README's `msim predict` for `model_directory` prints its JSON block at `block_index`."""
    capsys.readouterr()
    assert main(read_readme_command("predict", model_directory)) == 0
    expected = json.loads(read_code_blocks("README.md", "json")[block_index])
    assert select_keys(json.loads(capsys.readouterr().out), expected) == expected


def list_anchors(path):
    """Return the anchors that GitHub generates for the headings of the Markdown file at `path`."""
    prose = CODE_FENCE_PATTERN.sub("", path.read_text(encoding="utf-8"))
    headings = re.findall(r"^#+ (.*)", prose, re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@pytest.fixture
def working_directory(tmp_path, monkeypatch):
    """A temporary current directory with a copy of `examples`."""
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_readme_order_model_predicts_exclusion_without_exclusion_labels(working_directory, capsys):
    assert not any(example.get("excluded") for example in read_data("examples/orders.csv").splits["train"])
    assert main(read_readme_command("train", "order-model")) == 0
    assert_readme_prediction("order-model", 0, capsys)


def test_readme_assistant_commands_print_documented_prediction_and_write_report(checkpoint, working_directory, capsys):
    shutil.copytree(checkpoint, "my-model")
    assert_readme_prediction("my-model", 1, capsys)
    assert main(read_readme_command("evaluate", "my-model")) == 0
    assert (working_directory / "errors.html").is_file()


def test_readme_inference_snippets_print_weather_intent(checkpoint, working_directory):
    shutil.copytree(checkpoint, "my-model")
    snippets = [block for block in read_code_blocks("README.md", "python") if "MsimTrainer" not in block]
    process = run_python("-c", "\n".join(snippets), env={"HF_MODULES_CACHE": str(working_directory / "modules")})
    assert [b"get_weather" in line for line in process.stdout.splitlines()] == [True] * 3


def test_readme_trainer_snippet_with_short_preset_saves_loadable_model(working_directory, monkeypatch):
    monkeypatch.setattr(modeling_msim, "MsimTrainer", partial(modeling_msim.MsimTrainer, preset=SHORT_PRESET))
    [snippet] = [block for block in read_code_blocks("README.md", "python") if "MsimTrainer" in block]
    exec(snippet, {})
    assert Parser.from_pretrained("order-model").parse("show me the menu")["intent"] == "show_menu"


@pytest.mark.parametrize("language", ["sh", "json", "python"])
def test_chinese_readme_has_same_code_blocks_except_comments(language):
    english, chinese = (
        re.sub(r" +# .*", "", "".join(read_code_blocks(page, language))) for page in ("README.md", "README.zh.md")
    )
    assert english == chinese != ""


def test_relative_links_resolve_to_existing_files_and_headings():
    broken_links = []
    for path in PAGE_PATHS:
        prose = re.sub(r"`[^`]*`", "", CODE_FENCE_PATTERN.sub("", path.read_text(encoding="utf-8")))
        for link in re.findall(r"\]\((?!http)([^)]+)", prose):
            file_name, _, anchor = link.partition("#")
            target = path.parent / file_name if file_name else path
            if not target.exists() or (anchor and anchor not in list_anchors(target)):
                broken_links.append(f"{path.name}: {link}")
    assert broken_links == []


def test_scholar_qa_query_graph_returns_facts_of_listed_entities(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "examples")
    from scholar_qa import LOOKUPS, query_graph

    train("cslq", tmp_path, vectors="none", epochs=5)
    parser = Parser.from_pretrained(tmp_path, lookups=LOOKUPS)
    assert query_graph(parser, "what is the job title of Ines Quillfeather") == "Ines Quillfeather: professor"
    assert query_graph(parser, "what is Shangguan's Chinese name?") == "Lanqiu Shangguan: 上官兰秋"
    assert query_graph(parser, "define graph layout").endswith("Ask Ines Quillfeather.")
    assert "no answer" in query_graph(parser, "what is the job title of Nobody Atall")
