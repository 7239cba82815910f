import json

import pytest

from modeling_msim.data import read_data

VALID_LINE = '{"text": "hi", "intent": "greet"}\n'
YAML = "nlu:\n- intent: a\n  examples: |\n    - fine\n"
SENTENCES = 'intents:\n  a:\n    data:\n    - sentences:\n      - "%s"\n'
RULE_BOMB = "expansion_rules:\n" + "".join(f"  r{n}: {f'<r{n + 1}>' * 9}\n" for n in range(12)) + "  r12: x"
ALIAS_BOMB = "a0: &a0 [x]\n" + "".join(f"a{n}: &a{n} [{f'*a{n - 1}, ' * 9}]\n" for n in range(1, 12))


def build_two_records(*spans, **keys):
    slots = [{"label": "x", "start": start, "end": end} for start, end in spans]
    return VALID_LINE + json.dumps({"text": "to Oslo", "intent": "go", "slots": slots} | keys)


CASES = [
    ("a.jsonl", build_two_records((3, 9)), 2, "outside the text"),
    ("a.jsonl", build_two_records((-1, 2)), 2, "outside the text"),
    ("a.jsonl", build_two_records((2, 3)), 2, "only whitespace"),
    ("a.jsonl", build_two_records((3, 7), (0, 4)), 2, "overlap"),
    ("a.jsonl", build_two_records((0.5, 2)), 2, "must be integers"),
    ("a.jsonl", build_two_records(intent=" "), 2, "`intent` is blank"),
    ("a.jsonl", build_two_records(intent=float("nan")), 2, "`intent` is blank"),
    ("a.jsonl", build_two_records(text="x" * 2001), 2, "limit is 2,000"),
    ("a.jsonl", build_two_records(text=""), 2, "`text` is empty"),
    ("a.jsonl", build_two_records(text="\ud83d"), 2, "not valid Unicode"),
    ("a.jsonl", build_two_records(text="a\0"), 2, "NUL"),
    ("a.jsonl", build_two_records(split="holdout"), 2, "'holdout'"),
    ("a.jsonl", VALID_LINE + "\n{oops", 3, "not valid JSON"),
    ("a.jsonl", VALID_LINE + "[" * 100_000, 2, "nested too deeply"),
    ("a.json", '[\n{"text": "a}{\\"", "intent": "x"},\n{"txt": "b"}]', 3, 'no "text" key'),
    ("a.json", '[\n{"text": "a", "text": "b"}]', 2, "duplicate key"),
    ("a.json", '{\n"name": "x"}', 1, "unsupported format"),
    ("a.json", '{"intents": {"a": {"utterances": [\n{"data": [{}]}]}}}', 2, "`text` is missing"),
    ("a.yml", YAML + '    - [x]{"entity": y}\n', 5, "not valid JSON"),
    ("a.yml", YAML + "    - to [Oslo](city now\n", 5, "unterminated"),
    ("a.yml", YAML + "  examples: |\n    - more\n", 5, "duplicate key"),
    ("a.yml", YAML + "- intnet: b\n", 5, "exactly one of"),
    ("a.yml", YAML.replace("|", ">"), 2, "into one line"),
    ("a.yml", YAML.replace("|", ""), 2, "examples: |"),
    ("a.yml", YAML + "\t- x", 5, "not valid YAML"),
    ("a.yml", ALIAS_BOMB, 1, "aliases expand"),
    ("a.yml", "nlu: &a [*a]", 1, "alias"),
    ("a.yml", "nlu: " + "[" * 100_000, 1, "nest"),
    ("a.yml", "- " * 100_000, 1, "nested more than 50"),
    ("a.conll", "to O\nOslo\nnow O\ngo\n", 2, "a token and a tag"),
    ("a.conll", "# intent = a\nto O\n# intent = b\nOslo O\n", 3, "blank line is missing"),
    ("a.csv", "text,intent\nhi, you,greet\n", 2, "more cells"),
    ("a.csv", 'text,intent\nhi,a\n"open,b\nnext,c\n', 3, "invalid quoting"),
    ("a.csv", 'text,intent\n"two\nlines",a\nbye,\n', 4, "`intent` is blank"),
    ("a.csv", "text,intent\nto [city : Oslo,go\n", 2, "unterminated"),
    ("a.csv", "text,intent,city\nto Oslo,go,Oslo\nto Lima,go,Rome\n", 3, "'Rome' is not in the text"),
    ("a.csv", "text,intent,a,b\nto New York,go,New York,York\n", 2, "overlaps"),
    ("a.csv", "text,intent,Text\na,b,c\n", 1, "two columns"),
    ("a.csv", "text,topic\nhi,greet\n", 2, "column 'topic'"),
    ("a.csv", "text,intent\nhi,a\nbye,\n", 3, "write null as its intent"),
    ("a.tsv", 'text\tintent\n"play\ta\nstop\tb\ntv 55"\tc\n', 2, "closes on line 4"),
    ("a.csv", 'text,intent\nhi,a\n"play,a\ntv 55",c\n', 3, "closes on line 4"),
    ("a.yml", YAML + "    - " + "[a](" * 8000, 5, "including annotations"),
    ("a.lu", "# a\n- " + "{ " * 8000, 2, "including annotations"),
    ("a.jsonl", build_two_records(words=["to", "Lima"]), 2, "`words[1]`"),
    ("a.jsonl", build_two_records(words=["Oslo"]), 2, "must cover every letter"),
    ("a.jsonl", build_two_records((3, 7), excluded=[{"label": "x", "start": 3, "end": 5}]), 2, "overlap"),
    ("a.jsonl", build_two_records(requests=[{"start": 0, "end": 4}, {"start": 3, "end": 7}]), 2, "overlap"),
    ("a.yml", SENTENCES % "(on|off", 5, "unbalanced"),
    ("a.yml", SENTENCES % "<verb> it", 5, "<verb> is not defined"),
    ("a.yml", SENTENCES % "<a>" + "expansion_rules: {a: x <a>}", 5, "recursive"),
    ("a.yml", SENTENCES % "<r0>" + RULE_BOMB, 5, "10,000 nodes"),
    ("a.yml", SENTENCES % "{n}" + "lists: {n: {range: {from: 5, to: 1}}}", 6, "`from` <= `to`"),
    ("a.yml", SENTENCES % "{n}" + "lists: {n: {value: [a]}}", 6, "requires `values`"),
    ("a.csv", "hi,greet\n", 1, "header"),
    ("a.csv", "text,intent,n\nroom 5,go,5\nsend 2.5,go,5\n", 3, "only part of a number"),
    ("a.csv", "text,intent,n\nroom 5,go,5\nit is -5,go,5\n", 3, "only part of a number"),
    ("a.csv", "sentence_id,words,labels\n1,to,O\n1,Oslo,B-city\n", 1, "one utterance per row"),
    ("a.jsonl", VALID_LINE + '{"tokens": ["to", "Oslo"], "ner_tags": [0, 1]}', 2, "tags are integers"),
    ("a.jsonl", VALID_LINE + '{"text": "to Oslo now", "tags": "O B-city"}', 2, "3 tokens but 2 tags"),
    ("a.jsonl", VALID_LINE + '{"text": "😀 x", "cats": ["a"], "entities": [[1, 9, "x"]]}', 2, "UTF-16"),
    ("a.jsonl", build_two_records(expect={"a": 1}), 2, "expected slot"),
    (
        "a.jsonl",
        build_two_records(requests=[{"start": 0, "end": 2}, {"start": 3, "end": 9}]),
        2,
        "must lie in the text",
    ),
    ("a.yml", YAML + "- {synonym: x, examples: '- y'}\n- {synonym: z, examples: '- y'}", 6, "both 'x' and 'z'"),
    ("a.yml", "type: entity\nname: e\nvalues:\n- [x, y]\n- [z, y]", 5, "both 'x' and 'z'"),
    ("a.yml", "type: intent\nname: a\nutterances:\n- to [city](Oslo", 4, "unterminated"),
    ("a.yml", "colour: red", 1, "Dialogflow ES; directories"),
    ("a.lu", "# a\n- to {@city=Oslo\n", 2, "unterminated"),
    ("a.lu", "# a\n- hi\n[more](./gone.lu)", 3, "missing"),
    ("a.lu", "# a\nno bullet", 2, "expected `# intent`"),
    ("a.json", '{"luis_schema_version": "1.3.0"}', 1, "version 2 or later"),
]


@pytest.mark.parametrize(("name", "content", "line", "cause"), CASES, ids=[f"{c[0]}-{c[3]}" for c in CASES])
def test_malformed_file_raises_with_path_line_and_cause(write_file, name, content, line, cause):
    path = write_file(name, content)
    with pytest.raises(ValueError) as error:
        read_data(path)
    assert str(error.value).startswith(f"{path}, line {line}: ")
    assert cause in str(error.value)


def test_error_message_lists_first_errors_and_remaining_count(write_file, tmp_path):
    write_file("seq.in", "a b\n" * 20)
    write_file("seq.out", "O X-y\n" + "O\n" * 19)
    with pytest.raises(ValueError) as error:
        read_data(tmp_path)
    first, second, *_, last = str(error.value).split("\n")
    assert "line 1: invalid tag 'X-y'" in first
    assert second.endswith("seq.in, line 2: length mismatch: 2 tokens but 1 tags")
    assert last == "... and 12 more"


def test_seq_files_with_different_line_counts_raise(write_file, tmp_path):
    write_file("seq.in", "a\nb\n")
    write_file("label", "x\n")
    with pytest.raises(ValueError, match=r"label, line 2: the file has 1 lines, but seq\.in has 2"):
        read_data(tmp_path)


@pytest.mark.parametrize("name", ["b.csv", "b.xlsx", "b.xls", "b.parquet", "b.jsonl", "test.txt"])
def test_malformed_file_in_directory_raises(write_file, tmp_path, name):
    write_file("a.jsonl", VALID_LINE)
    write_file(name, "something else\n")
    with pytest.raises(ValueError, match=name):
        read_data(tmp_path)


def test_missing_path_and_empty_directory_raise(tmp_path):
    with pytest.raises(FileNotFoundError, match="not a corpus"):
        read_data(str(tmp_path / "cias"))
    with pytest.raises(ValueError, match="no utterances"):
        read_data(tmp_path)
