"""Tests that input is not silently misparsed or dropped, and that held-out data does not leak into training."""

import errno
import json
import zipfile
from pathlib import Path

import datasets
import pytest

from modeling_msim.data import convert, export, load_data, read_data, summarize

OSLO = [("to Oslo", "go", [("city", "Oslo")])]
CSV = "text,intent\nto [city : Oslo],go\n"


def to_json_lines(*items):
    return "".join(json.dumps(item) + "\n" for item in items)


def build_value_record(text, value, label="date", **fields):
    return {
        "text": text,
        "intent": "a",
        "slots": [{"label": label, "start": 0, "end": len(text), "value": value}],
    } | fields


@pytest.mark.parametrize(
    ("keys", "warning_count"),
    [
        ({"id": 1, "cats": ["go"], "entities": [[6, 10, "city"]]}, 0),
        ({"intent": "go", "label": [[6, 10, "city"]]}, 0),
        ({"intent": "go", "entities": [{"label": "city", "start_offset": 6, "end_offset": 10}]}, 0),
        ({"intent": "go", "label": [{"start": 6, "end": 10, "text": "Oslo", "labels": ["city"]}]}, 0),
        ({"intent": "go", "label": [{"start": 5, "end": 9, "text": "Oslo", "labels": ["city"]}]}, 0),
        ({"intent": "go", "slots": [{"label": "city", "start": 5, "end": 9}]}, 0),
        ({"intent": "go", "entities": [[5, 9, "city"]]}, 0),
        ({"cats": ["go"], "entities": [[5, 9, "city"]]}, 1),
        ({"intent": "go", "entities": [[6, 10, "city"]]}, 1),
    ],
)
def test_offsets_are_converted_from_format_specific_unit(read_rows, keys, warning_count):
    records = [{"text": "😀 to Oslo now"} | keys]
    assert read_rows(records) == [("😀 to Oslo now", "go", [("city", "Oslo")])]
    assert len(read_data(records).warnings) == warning_count


def test_ambiguous_offsets_use_format_default_or_warn(read_rows):
    item = {"text": "😀去北京的票", "entities": [[3, 5, "city"]]}
    assert read_rows([item | {"cats": ["go"]}])[0][2] == [("city", "北京")]
    assert "interpreted as code points" in read_data([item]).warnings[0]


@pytest.mark.parametrize(
    ("text", "cell", "words"),
    [
        ("send 1250 now", "1,250", ["1250"]),
        ("send $1,250.50 now", "$1250.5", ["$1,250.50"]),
        ("send 1,250 or 40", "1,250, 40", ["1,250", "40"]),
        ("rooms 100 and 200", "100,200", ["100", "200"]),
        ("agent 007", "7", ["007"]),
        ("call +4712345678", "4712345678", ["+4712345678"]),
        ("at 7:30 sharp", "07:30:00", ["7:30"]),
        ("on 5/1/2027", "2027-01-05", ["5/1/2027"]),
        ("send 2.5 now", "2,5", ["2.5"]),
        ("转４０元", "40", ["４０"]),
        ("add 250ml", "250", ["250"]),
    ],
)
def test_numeric_slot_cell_matches_complete_number(write_file, read_rows, text, cell, words):
    assert read_rows(write_file("a.csv", f'text,intent,n\n"{text}",a,"{cell}"\n'))[0][2] == [
        ("n", word) for word in words
    ]


@pytest.mark.parametrize("other", ["2.5", "5.2", "-5", "−5", ".5", "5,000", "5:30", "15", "5万"])
def test_slot_value_does_not_match_inside_other_number(write_file, other):
    [example] = read_data(write_file("a.csv", f'text,intent,room\n"send {other} to room 5",a,5\n')).splits["train"]
    assert example["slots"][0]["start"] == len(example["text"]) - 1


@pytest.mark.parametrize(
    ("content", "slot"),
    [
        ("utterance,intent,text\nsend hi to Ada,send,hi\ncall Ada,call,\n", "text"),
        ("question,intent,query\nsend hi to Ada,send,hi\ncall Ada,call,\n", "query"),
        ("text,label,category\nsend hi to Ada,hi,send\ncall Ada,,call\n", "label"),
    ],
)
def test_slot_column_with_field_alias_heading_is_read_as_slot(write_file, read_rows, content, slot):
    assert read_rows(write_file("a.csv", content)) == [
        ("send hi to Ada", "send", [(slot, "hi")]),
        ("call Ada", "call", []),
    ]


def test_id_column_with_values_in_text_is_read_as_slot(write_file, read_rows):
    path = write_file("a.csv", "row_id,text,intent,order_id\n1,track 1 parcel ORD-55,track,ORD-55\n")
    assert read_rows(path)[0][2] == [("order_id", "ORD-55")]


@pytest.mark.parametrize(
    "fields",
    [
        {"text": "to Oslo", "slots": "O B-city"},
        {"text": "to Oslo", "tags": ["O", "B-city"]},
        {"text": "to Oslo", "labels": "O B-city"},
        {"tokens": ["to", "Oslo"], "ner_tags": ["O", "B-city"], "pos_tags": [1, 2]},
        {"text": "to Oslo", "tokens": ["to", "oslo"], "labels": ["O", "S-city"]},
        {"text": ["to", "Oslo"], "slot_labels": ["O", "B-city"]},
    ],
)
def test_tagged_record_returns_same_example_from_every_container(write_file, read_rows, tmp_path, fields):
    item = fields | {"intent": "go"}
    dataset = datasets.Dataset.from_list([item])
    dataset.to_parquet(tmp_path / "a.parquet")
    dataset.to_csv(tmp_path / "a.csv")
    for source in (
        [item],
        write_file("a.jsonl", to_json_lines(item)),
        dataset,
        tmp_path / "a.parquet",
        tmp_path / "a.csv",
    ):
        assert read_rows(source) == OSLO


def test_table_with_tag_column_is_not_detected_as_conll(write_file, read_rows):
    assert read_rows(write_file("a.txt", "text;intent;tags\n" + "to Oslo;go;O B-city\n" * 3)) == OSLO * 3


@pytest.mark.parametrize(("start", "end"), [(3, 8), (2, 6), (3, 6), (40, 44)])
@pytest.mark.parametrize("layout", ["wit", "label_studio", "rasa", "record"])
def test_wrong_offsets_are_repaired_from_quoted_words(write_file, read_rows, layout, start, end):
    fields = {
        "wit": {"traits": [], "entities": [{"entity": "city:city", "body": "Oslo", "start": start, "end": end}]},
        "label_studio": {"ner": [{"labels": ["city"], "text": "Oslo", "start": start, "end": end}]},
        "rasa": {"entities": [{"entity": "city", "value": "Oslo", "start": start, "end": end}]},
        "record": {"slots": [{"label": "city", "word": "Oslo", "start": start, "end": end}]},
    }
    path = write_file("a.json", json.dumps([{"text": "to Oslo", "intent": "go"} | fields[layout]]))
    assert read_rows(path) == OSLO
    [warning] = read_data(path).warnings
    assert "repaired" in warning


def test_slots_with_word_and_no_offsets_are_located_in_order():
    slots = [{"label": "n", "word": "a", "group": group} for group in "12"]
    record = {
        "text": "a ham and a cola",
        "intent": "order",
        "slots": slots,
        "excluded": [{"label": "x", "word": "ham"}],
    }
    [example] = read_data([record]).splits["train"]
    assert [slot["start"] for slot in example["slots"] + example["excluded"]] == [0, 10, 2]


@pytest.mark.parametrize(
    ("texts", "slot_count"),
    [
        (["error [code: 500]", "see [this](http://example.com/a)", "read [it](notes.md)"], 0),
        (["error [code: 500]", "to [city : Oslo]", "to [city:Lima]"], 2),
        (["to [city:Oslo]", "去[city：北京]", "hi"], 2),
        (["items[0](x) fails", *(f"text {n}" for n in range(30))], 0),
    ],
)
def test_inline_annotation_is_detected_per_file(write_file, read_rows, texts, slot_count):
    records = [{"text": text, "intent": "a"} for text in texts]
    table = write_file("a.csv", "text,intent\n" + "".join(f"{text},a\n" for text in texts))
    for source in (table, write_file("a.jsonl", to_json_lines(*records)), iter(records)):
        rows = read_rows(source)
        assert sum(len(slots) for _, _, slots in rows) == slot_count
        assert all(slots or text == original for (text, _, slots), original in zip(rows, texts, strict=True))


@pytest.mark.parametrize(
    "document",
    [
        {
            "intents": [
                {"tag": "greet", "patterns": ["hi", "你好"], "responses": ["Hello"]},
                {"tag": "x", "patterns": []},
            ]
        },
        {"data": [{"intent": "greet", "utterances": ["hi", "你好"]}]},
        [{"name": "greet", "examples": ["hi", {"text": "你好"}]}],
        {"intent": "greet", "utterances": ["hi", "你好"]},
        {"intents": {"greet": ["hi", "你好"]}},
        {"greet": ["hi", "你好"]},
    ],
)
def test_intent_with_list_of_texts_returns_one_example_per_text(write_file, read_rows, document):
    assert read_rows(write_file("a.json", json.dumps(document))) == [("hi", "greet", []), ("你好", "greet", [])]


def test_table_reads_null_intent_big5_and_multiline_cell(write_file, read_rows):
    path = write_file("a.csv", 'text,intent\n請幫我開燈,on\n今天天氣怎麼樣,null\n"hi, you\nthere",greet\n', "big5")
    assert read_rows(path) == [("請幫我開燈", "on", []), ("今天天氣怎麼樣", None, []), ("hi, you\nthere", "greet", [])]


def test_split_word_in_file_name_requires_intents_of_training_files(write_file, tmp_path):
    for name, intent in {"book_train": "book", "test_drive": "drive", "test_hard": "book"}.items():
        write_file(f"{name}.csv", f"text,intent\n{name},{intent}\n")
    texts = {split: [example["text"] for example in examples] for split, examples in read_data(tmp_path).splits.items()}
    assert texts == {"train": ["book_train", "test_drive"], "test": ["test_hard"]}


def test_summary_and_errors_escape_control_characters():
    assert "\\u001b[2J\\u000ax" in summarize(read_data([("hi", "\x1b[2J\nx")]))
    with pytest.raises(ValueError, match=r"the \\u001b value"):
        read_data([{"text": "hi", "slots": {"\x1b": "bye"}}])


@pytest.mark.parametrize("out", ["out.jsonl", "out"])
def test_convert_round_trips_excluded_groups_requests_and_words(tmp_path, out):
    pizza = {"label": "food", "start": 0, "end": 5, "group": "1"}
    ham = {"label": "food", "start": 9, "end": 12, "group": "1"}
    requests = [{"intent": "order", "slots": [pizza], "excluded": [ham]}, {"intent": "pay", "text": "pay"}]
    records = [
        {"text": "pizza no ham, pay", "requests": requests, "words": ["pizza", "no", "ham", "pay"]},
        ("hi", "greet"),
    ]
    data = read_data(records)
    example = data.splits["train"][0]
    assert (example["intent"], example["slots"], example["excluded"]) == ("order", [pizza], [ham])
    assert [(request["start"], request["end"]) for request in example["requests"]] == [(0, 12), (14, 17)]
    convert(records, tmp_path / out)
    assert read_data(tmp_path / out).splits == read_data(load_data(records)).splits == data.splits
    parts = read_data(records, split_requests=True).splits["train"]
    assert [part.get("words") for part in parts] == [["pizza", "no", "ham"], ["pay"], None]


def test_offset_inside_word_adds_warning():
    assert "inside a word" in read_data([{"text": " to Oslo", "label": [[3, 7, "city"]]}]).warnings[0]


def test_class_name_with_tag_prefix_is_read_as_intent(read_rows):
    assert read_rows([{"text": "write to Ada", "label": "E-mail"}]) == [("write to Ada", "E-mail", [])]


@pytest.mark.parametrize(
    ("key", "value", "feature"),
    [
        ("ner_tags", [0, 1], datasets.List(datasets.ClassLabel(names=["O", "B-city"]))),
        (
            "slots",
            [{"label": 1, "start": 3, "end": 7}],
            [
                {"label": datasets.ClassLabel(names=["x", "city"])}
                | dict.fromkeys(("start", "end"), datasets.Value("int32"))
            ],
        ),
    ],
)
def test_nested_class_label_ids_are_decoded_to_names(read_rows, tmp_path, key, value, feature):
    dataset = datasets.Dataset.from_list([{"text": "to Oslo", "intent": "go", key: value}])
    dataset = dataset.cast(datasets.Features({**dataset.features, key: feature}))
    dataset.to_parquet(tmp_path / "a.parquet")
    assert read_rows(dataset) == read_rows(tmp_path / "a.parquet") == OSLO


@pytest.mark.parametrize(
    ("name", "content", "unused"),
    [
        ("a.yml", "nlu:\n- intent: go\n  examples: |\n    - to [Oslo](city)\n    no dash\n", "a.yml, line 5"),
        ("a.yml", 'nlu:\n- intent: go\n  examples: |\n    - to [Oslo][{"entity": "city"}, {"entity": "x"}]', "'x'"),
        ("a.yml", "nlu:\n- intent: go\n  examples: |\n    - to [Oslo](city)\n    -\n- intent: b\n", "intent 'b'"),
        ("a.md", "## intent:go\n- to [Oslo](city)\nno bullet\n", "a.md, line 3"),
        (
            "a.json",
            '{"rasa_nlu_data": {"common_examples": [{"text": "eh"}, {"text": "to Oslo", "intent": "go", "entities": '
            '[{"entity": "x", "start": 0, "end": 7}, {"entity": "city", "start": 3, "end": 7}]}]}}',
            "no intent (1)",
        ),
        (
            "a.jsonl",
            to_json_lines(
                {"text": "eh", "cats": []}, {"text": "to Oslo", "cats": ["go"], "entities": [[3, 7, "city"]]}
            ),
            "no intent (1)",
        ),
        (
            "a.jsonl",
            to_json_lines({"text": "eh", "label": []}, {"text": "to [city : Oslo]", "label": ["go"]}),
            "line 1",
        ),
        ("a.csv", "id,text,label,Comments\n1,to [city : Oslo],go,\n2,eh,,\n", "no intent (1)"),
    ],
)
def test_unusable_example_is_dropped_and_listed_as_unused(write_file, read_rows, name, content, unused):
    data = read_data(path := write_file(name, content))
    assert read_rows(path) == OSLO
    assert unused in "; ".join(data.unused)
    assert len(data.places["train"]) == 1


def write_zip(path, files, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(path, "w", method) as zip_file:
        for name, content in files.items():
            zip_file.writestr(name, content)
    return path


def test_zip_is_read_as_directory_without_extraction(tmp_path, read_rows):
    files = {"test/train.csv": CSV, "test/测试集.csv": CSV, "__MACOSX/._train.csv": "\0"}
    inner = write_zip(tmp_path / "inner.zip", files)
    outer = write_zip(tmp_path / "outer.zip", {"../../inner.zip": inner.read_bytes()})
    for path in (inner, outer):
        assert read_rows(path) == read_rows(path, "test") == OSLO
    assert read_data(inner).places["train"] == [(str(inner / "test/train.csv"), 2)]
    assert set(tmp_path.iterdir()) == {inner, outer}


def test_zip_member_names_in_gbk_are_decoded(tmp_path, read_rows):
    path = write_zip(tmp_path / "a.zip", {"XXXXXX.csv": CSV, "YYYYYY.csv": CSV})
    content = path.read_bytes().replace(b"XXXXXX", "训练集".encode("gbk")).replace(b"YYYYYY", "测试集".encode("gbk"))
    path.write_bytes(content)
    assert read_rows(path) == read_rows(path, "test") == OSLO


def test_zip_in_directory_with_other_data_is_skipped(write_file, tmp_path, read_rows):
    write_zip(tmp_path / "a.zip", {"b.csv": CSV})
    write_file("b.csv", CSV)
    assert (read_rows(tmp_path), read_data(tmp_path).unused) == (OSLO, ["file a.zip"])


def test_corrupt_or_oversized_zip_raises(tmp_path, monkeypatch):
    from modeling_msim.data.formats.general import archive

    monkeypatch.setattr(archive, "MAX_MEGABYTES", 1)
    monkeypatch.setattr(archive, "MAX_FILES", 20)
    half = write_zip(tmp_path / "half.zip", {"a.bin": "0" * 600_000}).read_bytes()
    deep = write_zip(tmp_path / "deep.zip", {"a.csv": CSV})
    for _ in range(3):
        write_zip(deep, {"a.zip": deep.read_bytes()})
    corrupt_archive = write_zip(tmp_path / "damaged.zip", {"a.csv": CSV}, zipfile.ZIP_STORED)
    corrupt_archive.write_bytes(corrupt_archive.read_bytes().replace(b"Oslo", b"Lima"))
    (cut := tmp_path / "cut.zip").write_bytes(half[:50])
    for path, cause in [
        (write_zip(tmp_path / "big.zip", {"a.csv": "0" * 2_000_000}), "up to 1 MB"),
        (write_zip(tmp_path / "big.xlsx", {"a.xml": "0" * 2_000_000}), "up to 1 MB"),
        (write_zip(tmp_path / "halves.zip", {"a.zip": half, "b.zip": half}), "up to 1 MB"),
        (write_zip(tmp_path / "many.zip", {f"{n}.csv": CSV for n in range(21)}), "20 files"),
        (write_zip(tmp_path / "long.zip", {"a/" * 2000 + "a.csv": CSV}), "levels deep"),
        (write_zip(tmp_path / "lzma.zip", {"a.csv": CSV}, zipfile.ZIP_LZMA), "unsupported compression"),
        (deep, "nested more than 3"),
        (corrupt_archive, "a.csv: corrupt"),
        (cut, "not a readable zip"),
    ]:
        with pytest.raises(ValueError, match=cause):
            read_data(path)


def test_unknown_binary_file_raises_with_supported_formats(tmp_path):
    (tmp_path / "a.pdf").write_bytes(b"%PDF\x81\xff\x90\x00" * 9)
    with pytest.raises(ValueError, match="expected one of: Alexa"):
        read_data(tmp_path / "a.pdf")


LISTS = """nlu:
- {intent: faq/hours, examples: "- [ORD-1](order) to [NYC](city:New York)"}
- {lookup: city, examples: "- Lima"}
- {synonym: "5", examples: "- five"}
- {regex: order, examples: '- ORD-\\d+'}
responses:
  utter_faq/hours: [{text: Nine, custom: {open: true, from: 9, code: "9"}}]
"""


def test_validation_and_test_splits_add_no_lookups_or_rules(write_file, tmp_path):
    write_file(
        "train.jsonl",
        to_json_lines(build_value_record("Oslo", "Oslo", "city"), build_value_record("ORD-2", "ORD-2", "order")),
    )
    write_file(
        "more.jsonl",
        to_json_lines(
            build_value_record("LA", "Los Angeles", "city", split="dev"), build_value_record("x", "y", split="test")
        ),
    )
    write_file("test.yml", LISTS)
    convert(write_file("elsewhere/.nlu.yml", LISTS), tmp_path / "dev.jsonl")
    data = read_data(tmp_path)
    assert (data.lookups, data.synonyms, data.schema, data.responses) == ({}, {}, {}, {})
    assert "lists and patterns in test files" in data.unused


def test_word_with_conflicting_values_is_not_added_as_synonym(tmp_path):
    data = read_data(
        [
            build_value_record("tomorrow", "01-05"),
            build_value_record("Tomorrow", "01-06"),
            build_value_record("Xmas", "12-25"),
        ]
    )
    assert data.lookups == {"date": {"12-25": ["Xmas"]}}
    assert "'01-05' and '01-06'" in data.warnings[0]


def test_format_1_converted_directory_loads_lookups_and_synonyms(write_file, tmp_path):
    write_file(
        "train.jsonl", to_json_lines(build_value_record("tomorrow", "01-05"), build_value_record("tomorrow", "01-06"))
    )
    table = {"01-05": ["tomorrow"], "01-06": ["tomorrow"], "12-25": ["Xmas"], "Xmas": [], "today": []}
    write_file("msim.json", json.dumps({"lookups": {"date": table}, "synonyms": {"five": "5"}, "credit": None}))
    data = read_data(tmp_path)
    assert data.lookups["date"] == {"01-05": [], "01-06": [], "tomorrow": [], "12-25": ["Xmas"], "today": []}
    assert data.synonyms == {"five": "5"}


@pytest.mark.parametrize("out", ["out.jsonl", "out"])
def test_convert_round_trips_examples_and_metadata(write_file, tmp_path, out):
    write_file("in/nlu.yml", LISTS)
    write_file(
        "in/z.jsonl", to_json_lines(build_value_record("Ada", "Ada", "name", expect=["name"], template="{name}"))
    )
    convert(tmp_path / "in", tmp_path / out)
    before = read_data(tmp_path / "in")
    after = read_data(tmp_path / out)
    assert before.splits["train"][1] | {"slots": []} == build_value_record(
        "Ada", "", slots=[], expect=["name"], template="{name}"
    )
    assert before.schema == {"order": {"pattern": r"ORD-\d+"}}
    assert before.responses == {"faq/hours": [{"text": "Nine", "custom": {"open": True, "from": 9, "code": "9"}}]}
    for part in ("splits", "lookups", "synonyms", "schema", "responses"):
        assert getattr(after, part) == getattr(before, part) != {}
    assert after.unused == after.warnings == []
    assert read_data(load_data(tmp_path / out)).splits == before.splits


def test_converted_json_lines_load_with_datasets(write_file, tmp_path):
    convert(write_file("nlu.yml", LISTS), out := tmp_path / "out.jsonl")
    assert [json.loads(line)["intent"] for line in out.read_text().splitlines()] == ["faq/hours"]
    dataset_dict = datasets.load_dataset("json", data_files=str(out), cache_dir=str(tmp_path / "cache"))
    assert read_data(dataset_dict).lookups == read_data(out).lookups


@pytest.mark.parametrize("out", ["out.jsonl", "out", "."])
def test_convert_with_enospc_leaves_no_partial_output(tmp_path, monkeypatch, out):
    def raise_enospc(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    def fail_after_first_line(data):
        yield "{}\n"
        raise_enospc()

    with monkeypatch.context() as patch:
        patch.setattr(export, "_serialize_examples", fail_after_first_line)
        patch.setattr(Path, "write_text", raise_enospc)
        with pytest.raises(OSError, match="No space left"):
            convert([build_value_record("a", "b")], tmp_path / out)
    assert not list(tmp_path.iterdir())
    convert([build_value_record("a", "b")], tmp_path / out)


def test_summarize_compares_texts_ignoring_case_and_punctuation():
    pairs = [("ok", "yes"), ("OK?", "confused"), ("👍", "yes"), ("👎", "no")]
    summary = summarize(read_data({"train": pairs, "test": [("Ok!", "yes")]}))
    assert "same text under different intents (1): 'ok' / 'OK?' (confused / yes)" in summary
    assert "repeated in test (1): 'Ok!'" in summary


def test_read_data_returns_source_location_per_example(write_file, tmp_path):
    table = write_file("a.csv", "title\ntext,intent\nhi,a\n\nbye,b\n")
    other = write_file("test.yml", LISTS)
    assert read_data(tmp_path).places == {"train": [(str(table), 3), (str(table), 5)], "test": [(str(other), 2)]}
    assert read_data([("hi", "a"), ("bye", "b")]).places == {"train": [("records", 1), ("records", 2)]}


def build_prediction():
    scores = {"score": 0.9, "familiarity": 0.4, "ranking": []}
    slot = {"label": "n", "start": 15, "end": 16, "word": "5", "value": "5", "resolved": {"kind": "number", "value": 5}}
    requests = [
        {"start": 0, "end": 4, "intent": None, "reason": "unfamiliar", "slots": [], **scores},
        {"start": 5, "end": 7, "intent": "greet", "slots": [], **scores},
        {"start": 11, "end": 16, "intent": "pay", "slots": [slot], **scores},
    ]
    return {
        "text": "blah hi so pay 5",
        "intent": "greet",
        "slots": [slot],
        "values": [],
        "requests": requests,
        **scores,
    }


def test_split_requests_returns_one_example_per_request(read_rows):
    assert [e["text"] for e in read_data([build_prediction()], split_requests=True).splits["train"]] == [
        "blah",
        "hi",
        "pay 5",
    ]
    data = read_data([build_prediction()], split_requests=True)
    assert (data.unused, data.warnings, data.lookups, len(data.places["train"])) == ([], [], {}, 3)
    expected = {"text": "blah hi so pay 5", "intent": "greet", "slots": [{"label": "n", "start": 15, "end": 16}]}
    assert expected.items() < read_data([build_prediction()]).splits["train"][0].items()


@pytest.mark.parametrize("correction", [{"intent": "other"}, {"slots": []}])
def test_top_level_correction_warns_or_overrides_single_request(read_rows, correction):
    corrected = build_prediction() | correction
    assert "differ from `requests`" in read_data([corrected]).warnings[0]
    [example] = read_data([corrected | {"requests": corrected["requests"][2:]}]).splits["train"]
    assert example | correction == example
