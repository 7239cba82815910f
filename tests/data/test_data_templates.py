"""Tests for Home Assistant sentence templates, and for `{slot}` placeholders in other formats."""

import json
import re
from collections import Counter
from pathlib import Path

import hassil

from modeling_msim.data import read_data

EXAMPLE_PATH = Path(__file__).parents[2] / "examples/helpdesk.yaml"


def build_sentence_file(*sentences, **sections):
    intents = {"a": {"data": [{"sentences": sentences}]}}
    return json.dumps({"language": "en", "intents": intents} | sections, ensure_ascii=False)


def test_sampled_sentences_match_hassil_recognizer():
    intents = hassil.Intents.from_files([EXAMPLE_PATH])
    data = read_data(EXAMPLE_PATH)
    assert data.splits == read_data(EXAMPLE_PATH).splits
    assert len({example["template"] for example in data.splits["train"]}) == 60
    for example in data.splits["train"][::10]:
        results = [
            (result.intent.name, sorted((entity.name, entity.text.strip()) for entity in result.entities_list))
            for result in hassil.recognize_all(example["text"], intents)
        ]
        slots = sorted((slot["label"], example["text"][slot["start"] : slot["end"]]) for slot in example["slots"])
        assert (example["intent"], slots) in results


def test_template_with_huge_expansion_is_sampled_evenly(write_file, read_rows):
    texts = [text for text, _, _ in read_rows(write_file("a.yaml", build_sentence_file("(a|b|c) " * 40)))]
    assert Counter(text[0] for text in texts) == {"a": 40, "b": 40, "c": 40}


def test_list_with_in_and_out_returns_synonyms_and_slot_alias(write_file, read_rows):
    lists = {"level": {"values": [{"in": "max[imum]", "out": 100}, "half"]}}
    path = write_file("a.yaml", build_sentence_file("[please] set {level:brightness}", lists=lists))
    data = read_data(path)
    assert data.lookups == {"brightness": {"100": ["max", "maximum"], "half": []}}
    assert data.schema == {"brightness": {"synonyms_only": True}}
    assert {text for text, _, _ in read_rows(path)} == {
        f"{prefix}set {word}" for prefix in ("", "please ") for word in ("max", "maximum", "half")
    }


def test_ranges_stay_within_bounds_and_wildcard_warns(write_file, read_rows):
    lists = {"n": {"range": {"from": 10, "to": 20, "step": 10}}, "song": {"wildcard": True}}
    path = write_file("a.yaml", build_sentence_file("({n};{1..2:m})", "play {song}", lists=lists))
    values = {slot for _, _, slots in read_rows(path) for slot in slots if slot[0] != "song"}
    assert {word for label, word in values if label == "n"} == {"10", "20", "ten", "twenty"}
    assert {word for label, word in values if label == "m"} == {"1", "2", "one", "two"}
    data = read_data(path)
    assert (data.lookups, data.schema) == ({}, {"n": {"kind": "number"}, "m": {"kind": "number"}})
    assert "'song' has no values" in data.warnings[0]


def test_rules_and_lists_are_shared_across_files(write_file, read_rows, tmp_path):
    write_file("_common.yaml", "language: zh-CN\nexpansion_rules: {open: 打开}\nlists: {room: {values: [厨房]}}\n")
    path = write_file("light.yaml", build_sentence_file("<open> {room} 灯", language="zh-CN"))
    assert read_rows(path) == [("打开厨房灯", "a", [("room", "厨房")])]
    write_file("Open/room.yaml", "language: zh-CN\ndata:\n- sentences: ['<open>{room}']\n")
    assert read_rows(tmp_path) == [("打开厨房", "Open", [("room", "厨房")]), *read_rows(path)]


def test_placeholder_in_table_is_filled_from_lookups_and_schema_or_reported(write_file):
    path = write_file("a.csv", "text,intent\nopen {app} for [who : Ada] {when},open\nprint {x},print\n")
    data = read_data(path, lookups={"app": ["Jira", "Visual Studio"]}, schema={"when": {"kind": "date"}})
    *expansions, literal = data.splits["train"]
    assert len(expansions) == len(data.places["train"]) - 1 > 2
    for example in expansions:
        app, who, when = (example["text"][slot["start"] : slot["end"]] for slot in example["slots"])
        assert app in ("Jira", "Visual Studio") and example["text"] == f"open {app} for {who} {when}"
    assert literal == {"text": "print {x}", "intent": "print", "slots": []}
    [warning] = data.warnings
    assert re.fullmatch(r"\{x\} is kept as literal text.*line 3\)", warning)


def test_placeholder_in_rasa_example_is_filled_from_lookup_table(write_file, read_rows):
    path = write_file("a.yml", "nlu:\n- {intent: a, examples: '- open {app}'}\n- {lookup: app, examples: '- Jira'}\n")
    assert read_rows(path) == [("open Jira", "a", [("app", "Jira")])]
    assert read_data(path).lookups == {"app": {"Jira": []}}
