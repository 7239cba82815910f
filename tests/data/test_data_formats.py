import json
import re
from pathlib import Path

import pytest

from modeling_msim.data import read_data

ROOT = Path(__file__).parents[2]
EXPECTED = [("fly to New York", "book", [("city", "New York")]), ("去北京", "订票", [("city", "北京")])]
ENGLISH = {"text": "fly to New York", "intent": "book", "slots": [{"label": "city", "start": 7, "end": 15}]}
CHINESE = {"text": "去北京", "intent": "订票", "slots": [{"label": "city", "start": 1, "end": 3}]}


def to_json_lines(*items):
    return "".join(json.dumps(item, ensure_ascii=False) + "\n" for item in items)


def to_json(item):
    return json.dumps(item, ensure_ascii=False, indent=1)


def build_snips_intent(before, city):
    return {"utterances": [{"data": [{"text": before}, {"text": city, "slot_name": "city", "entity": "place"}]}]}


def build_rasa_example(example):
    slot = example["slots"][0]
    entity = {"entity": "city", "start": slot["start"], "end": slot["end"], "value": example["text"][slot["start"] :]}
    return {"text": example["text"], "intent": example["intent"], "entities": [entity]}


FILES = {
    "records.jsonl": to_json_lines(ENGLISH, CHINESE),
    "lines.json": to_json_lines(ENGLISH, CHINESE),
    "array.json": to_json([ENGLISH, CHINESE]),
    "values.jsonl": to_json_lines(ENGLISH | {"slots": {"city": "new york"}}, CHINESE | {"slots": {"city": "北京"}}),
    "doccano.jsonl": to_json_lines(
        {"id": 1, "text": "fly to New York", "cats": ["book"], "entities": [[6, 15, "city"]]},
        {"text": "去北京", "cats": ["订票"], "entities": [{"label": "city", "start_offset": 1, "end_offset": 3}]},
    ),
    "massive.jsonl": to_json_lines(
        {"utt": "fly to New York", "annot_utt": "fly to [city : new york]", "intent": "book", "scenario": "travel"},
        {"utt": "去北京", "annot_utt": "去 [city : 北京]", "intent": "订票", "scenario": "travel"},
    ),
    "rasa.yml": "version: '3.1'\nnlu:\n- intent: book\n  examples: |\n    - fly to [New York](city)\n"
    '- intent: 订票\n  examples:\n  - text: |\n      去[北京]{"entity": "city"}\n    metadata: {mood: calm}\n',
    "rasa.md": "## intent:book\n- fly to [New York](city) <!-- a\nnote -->\n\n## intent: 订票\n* 去[北京](city)\n",
    "rasa.json": to_json(
        {"rasa_nlu_data": {"common_examples": [build_rasa_example(ENGLISH), build_rasa_example(CHINESE)]}}
    ),
    "snips.json": to_json(
        {"intents": {"book": build_snips_intent("fly to ", "New York"), "订票": build_snips_intent("去", "北京")}}
    ),
    "comments.conll": "# text = fly to New York\n# intent = book\n1\tfly\tO\n2\tto\tO\n3\tNew\tB-city\n"
    "4\tYork\tI-city\n\n# intent = 订票\n1\t去\tO\n2\t北京\tB-city\n",
    "closing.txt": "fly O\nto O\nNew I-city\nYork I-city\nbook\n\n\n去 O\n北 B-city\n京 E-city\n订票\n",
    "inline.csv": "text,intent\nfly to [city : New York],book\n去[city：北京],订票\n",
    "columns.tsv": "文本\t意图\tcity\nfly to New York\tbook\tNew York\n去北京\t订票\t北京\n",
    "tags.tsv": "text\tslot_labels\tintent\nfly to New York\tO O B-city I-city\tbook\n去北京\tO B-city I-city\t订票\n",
    "marked.csv": "text,intent,标注\nfly to New York,book,fly to [New York](city)\n去北京,订票,去[city : 北京]\n",
}


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("gbk", "\r")]
)
def test_every_format_returns_same_examples_for_any_encoding_and_newline(write_file, name, encoding, newline):
    data = read_data(write_file(name, FILES[name].replace("\n", newline), encoding))
    assert data.splits == {"train": [ENGLISH, CHINESE]}
    assert (data.name, data.credit, data.warnings) == (name, None, [])


@pytest.mark.parametrize("name", FILES)
def test_format_is_detected_from_content(write_file, read_rows, name):
    assert read_rows(write_file("export.txt", FILES[name])) == EXPECTED


def test_seq_directories_load_with_and_without_splits(write_file, read_rows, tmp_path):
    for split in ("train", "dev"):
        write_file(f"{split}/seq.in", "fly to  New York \n\n去 北 京\n\n")
        write_file(f"{split}/seq.out", "O O B-city I-city\n\nO B-city E-city")
        write_file(f"{split}/label", "book\n\n订票\n")
    write_file("slot_label.txt", "O\nB-city\n")
    assert read_rows(tmp_path) == read_rows(tmp_path, "validation") == read_rows(tmp_path / "dev") == EXPECTED
    assert read_data(tmp_path).unused == ["file slot_label.txt"]


def test_conll_reads_intent_file_and_space_tokens(write_file, read_rows):
    write_file("ch.train.intent", "play\nplay\n")
    path = write_file("ch.train", "放 O\n  B-song\na I-song\n  I-song\nb E-song\n\n# O\nh O\ni O\n")
    assert read_rows(path) == [("放 a b", "play", [("song", "a b")]), ("#hi", "play", [])]


def test_scenario_and_action_are_joined_into_intent(write_file, read_rows):
    slurp = {"sentence": "wake me", "sentence_annotation": "wake me", "scenario": "alarm", "action": "set"}
    hwu = 'answerid;scenario;intent;answer_annotation\n1;alarm;set;"wake me"\n'
    assert read_rows(write_file("a.jsonl", to_json_lines(slurp | {"intent": "set"}))) == [("wake me", "alarm_set", [])]
    assert read_rows(write_file("a.csv", hwu)) == [("wake me", "alarm_set", [])]


def test_label_key_is_parsed_as_spans_or_classes(read_rows):
    assert read_rows([{"text": "to Oslo", "label": [[3, 7, "city"]]}]) == [("to Oslo", None, [("city", "Oslo")])]
    assert read_rows([{"text": "hi", "label": ["b", "a"]}]) == [("hi", "a#b", [])]
    assert read_rows([{"text": "hi", "intent": "greet", "label": 3}]) == [("hi", "greet", [])]


def test_rasa_project_returns_roles_groups_lookups_and_synonyms(write_file, tmp_path):
    write_file("config.yml", "language: en\n")
    write_file("domain.yml", "intents: [order]\n")
    write_file("results/intent_errors.json", to_json([ENGLISH]))
    write_file("data/stories.yml", "stories:\n- story: one\n")
    write_file(
        "data/test_drive.yml", "nlu:\n- intent: no\n  examples: |\n    - nope #1\n- intent: 123\n  examples: '- on'"
    )
    write_file("data/sizes.txt", "tiny\n\nhuge\n")
    write_file("data/old.md", "## lookup:size\ndata/sizes.txt\n## synonym:5\n- V\n")
    write_file(
        "data/nlu.yml",
        """nlu:
- intent: order
  examples: |
    - [two]{"entity": "count", "group": 1, "role": "main", "value": "2"} [big](size:large) ones
- {synonym: 5, examples: "- five"}
- {lookup: size, examples: "- C++"}
- {lookup: colour, examples: "- red"}
- {regex: zip, examples: "- [0-9]{5}"}
responses: {}
""",
    )
    data = read_data(tmp_path)
    assert list(data.splits) == ["train"]
    order, *others = data.splits["train"]
    assert order["slots"] == [
        {"label": "count", "start": 0, "end": 3, "role": "main", "group": "1", "value": "2"},
        {"label": "size", "start": 4, "end": 7, "value": "large"},
    ]
    assert [(example["text"], example["intent"]) for example in others] == [("nope #1", "no"), ("on", "123")]
    assert data.lookups == {"count": {"2": ["two"]}, "size": {"large": ["big"], "C++": [], "tiny": [], "huge": []}}
    assert data.synonyms == {"five": "5", "V": "5"}
    unused = "; ".join(data.unused)
    assert all(part in unused for part in ("stories", "regex 'zip'", "'colour'"))
    assert "sizes.txt" not in unused


def test_snips_entity_values_become_slot_lookups(write_file):
    entities = {"place": {"data": [{"value": "New York", "synonyms": ["NYC"]}]}, "spare": {"data": [{"value": "x"}]}}
    data = read_data(
        write_file("a.json", to_json({"intents": {"book": build_snips_intent("to ", "Oslo")}, "entities": entities}))
    )
    assert data.lookups == {"city": {"New York": ["NYC"]}}
    assert data.unused == ["lookup table 'spare' (no training example has that slot)"]


def test_splits_from_file_names_and_keys_are_preserved(write_file, tmp_path):
    write_file("dataset/en.train.jsonl", to_json_lines(ENGLISH, ENGLISH | {"split": "dev"}))
    test = write_file("dataset/en.test.jsonl", to_json_lines(CHINESE))
    assert read_data(tmp_path / "dataset").splits == {"train": [ENGLISH], "validation": [ENGLISH], "test": [CHINESE]}
    assert read_data(test).splits == {"train": [CHINESE]}
    by_key = read_data(write_file("a.json", to_json({"train": [["hi", "greet"]], "oos_val": [["eh", "oos"]]})))
    assert by_key.splits["validation"] == [{"text": "eh", "intent": None, "slots": []}]


def test_example_csv_has_expected_example_and_intent_counts():
    data = read_data(ROOT / "examples/assistant.csv")
    assert len(data.splits["train"]) == 180
    assert len({example["intent"] for example in data.splits["train"]}) == 6


def test_documented_format_samples_return_expected_slot(write_file, read_rows):
    page = (ROOT / "docs/data.md").read_text(encoding="utf-8")
    examples = re.findall(r"```(?!python)\w+ title=(\S+)\n(.*?)```", page, re.DOTALL)
    assert len(examples) >= 10
    for name, content in examples:
        assert ("city", "Oslo") in read_rows(write_file(name, content))[0][2], name


@pytest.mark.parametrize(
    ("name", "utterances"),
    [
        ("doccano/intent_detection_export.jsonl", 2),
        ("doccano/sequence_labeling_export.jsonl", 3),
        ("hwu64_csv/test_alarm_set.csv", 19),
        ("massive/en-US.jsonl", 100),
        ("massive/zh-CN.jsonl", 100),
        ("mixatis/dev.txt", 50),
        ("rasa_json/demo-rasa.json", 42),
        ("rasa_json/demo-rasa_zh_medical.json", 44),
        ("rasa_md/demo-rasa.md", 42),
        ("rasa_yaml/demo-rasa-composite-entities.yml", 29),
        ("rasa_yaml/financial-demo_nlu.yml", 578),
        ("rasa_yaml/zh_rasa_ch_faq_nlu.yml", 202),
        ("slurp/devel.jsonl", 100),
        ("snips_json/beverage_dataset.json", 7),
        ("snips_json/flights_dataset.json", 8),
        ("xsid/en.valid.conll", 300),
        ("xsid/zh.valid.conll", 300),
    ],
)
def test_sample_file_has_expected_count_and_no_warnings(sample_directory, name, utterances):
    data = read_data(sample_directory / name)
    examples = [example for split in data.splits.values() for example in split]
    assert (len(examples), data.warnings) == (utterances, [])
    assert any(example["slots"] for example in examples)


def test_massive_and_xsid_annotations_align_with_plain_text(sample_directory, read_rows):
    items = map(json.loads, (sample_directory / "massive/zh-CN.jsonl").read_text(encoding="utf-8").splitlines())
    expected = [
        (item["utt"], item["intent"], re.findall(r"\[(\w+) : (.*?)\]", item["annot_utt"]))
        for item in items
        if item["partition"] == "train"
    ]
    assert read_rows(sample_directory / "massive/zh-CN.jsonl") == expected
    texts = re.findall(r"# text = (.*)", (sample_directory / "xsid/zh.valid.conll").read_text(encoding="utf-8"))
    assert [text for text, _, _ in read_rows(sample_directory / "xsid/zh.valid.conll")] == [
        text.strip() for text in texts
    ]
