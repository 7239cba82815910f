import json

import pytest

from modeling_msim.file_io.lookups import read_lookups
from modeling_msim.file_io.parsing import parse_yaml, read_text
from modeling_msim.file_io.schema import read_schema

LOOKUPS = {"city": {"Oslo": [], "北京": []}, "answer": {"no": ["0", "off"], "yes": ["on"], "007": []}}


@pytest.mark.parametrize(
    ("text", "encoding"),
    [("😀𠮷", "utf-8"), ("İ ﬁ ㎞", "utf-8"), ("", "utf-8"), ("what’s on at the café", "cp1252"), ("打开空调", "gbk")],
)
def test_read_text_round_trips_supported_encodings(write_file, text, encoding):
    assert read_text(write_file("a.txt", text, encoding)) == text


@pytest.mark.parametrize(
    ("text", "encoding"),
    [("今天会下雨吗", "gbk"), ("今天天氣怎麼樣", "big5"), ("what’s on at the café", "cp1252"), ("中" * 99, "utf-16")],
)
def test_read_text_detects_encoding_of_one_line_among_ascii_lines(write_file, text, encoding):
    content = "play\n" * 3001 + text + "\nstop" * 1000
    assert read_text(write_file("a.txt", content, encoding)) == content


def test_parse_yaml_returns_strings_and_ignores_tags():
    text = "a: [no, 1.0, null]\nb: !!python/object/apply:os.getcwd []\nc: &c {k: v, l: w}\nd: {<<: *c, l: x}"
    expected = {"a": ["no", "1.0", "null"], "b": [], "c": {"k": "v", "l": "w"}, "d": {"k": "v", "l": "x"}}
    assert parse_yaml(text, "a.yml") == [expected]


def test_read_lookups_returns_same_tables_for_yaml_json_and_mapping(write_file):
    cities = write_file("lists/cities.txt", "Oslo \r\n\r\n北京\r\n", "utf-16")
    as_yaml = write_file("a.yml", "city: lists/cities.txt\nanswer:\n  no: [0, off]\n  yes: on\n  007:\n")
    as_json = write_file("a.json", '{"city": ["Oslo", "北京"], "answer": {"no": [0, "off"], "yes": "on", "007": null}}')
    for source in (as_yaml, str(as_json), LOOKUPS, LOOKUPS | {"city": cities}):
        assert read_lookups(source) == LOOKUPS
    assert {type(value) for values in read_lookups(as_yaml).values() for value in values} == {str}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("- Oslo", "line 1: expected slot names"),
        ("a: []\ncity: Oslo", "line 2, slot 'city': there is no file"),
        ("city:\n- Part 2: Return", "line 2, slot 'city': a value must be a string"),
        ("city: [a]\ncity: [b]", "line 2: duplicate key 'city'"),
    ],
)
def test_malformed_lookups_file_raises_with_line_number(write_file, content, message):
    with pytest.raises(ValueError, match=f"a.yml, {message}"):
        read_lookups(write_file("a.yml", content))


@pytest.mark.parametrize("text", ["Ͱ", "text,intent\ncafé,order\n", "去", "A¡"])
def test_read_text_prefers_utf8_over_gbk(write_file, text):
    assert read_text(write_file("short.txt", text)) == text


def test_read_lookups_splits_unquoted_scalars_at_separators(write_file):
    content = (
        "device:\n  cooler: AC, aircon\n  电视: [电视机，彩电、TV]\n  fee: 1,250\n  DC: 'Washington, D.C.'\n"
        "city: Oslo, Lima\ntown:\n- Paris, Texas\nsize: sizes.txt\n"
    )
    write_file("sizes.txt", "small,large\n")
    assert read_lookups(write_file("a.yml", content)) == {
        "device": {
            "cooler": ["AC", "aircon"],
            "电视": ["电视机", "彩电", "TV"],
            "fee": ["1,250"],
            "DC": ["Washington, D.C."],
        },
        "city": {"Oslo": [], "Lima": []},
        "town": {"Paris, Texas": []},
        "size": {"small": [], "large": []},
    }
    with pytest.raises(ValueError, match="one value or several"):
        read_lookups({"device": {"cooler": "AC, aircon"}})


def test_read_lookups_with_conflicting_synonym_raises(write_file):
    assert read_lookups({"payee": {"a": ["José"], "b": ["Jose"]}}) == {"payee": {"a": ["José"], "b": ["Jose"]}}
    with pytest.raises(
        ValueError, match=r"a\.yml, line 3, slot 'payee': synonym 'Jo' is listed under both 'a' and 'b'"
    ):
        read_lookups(write_file("a.yml", "payee:\n  a: [Jo]\n  b: [Ada, Jo]\n"))


def test_read_schema_returns_same_rules_for_yaml_json_and_mapping(write_file):
    schema = {"order": {"pattern": r"ORD-\d{6}"}, "card": {"closed": True}, "sum": {"kind": "money", "closed": False}}
    as_yaml = "order: {pattern: 'ORD-\\d{6}'}\ncard: {closed: true}\nsum:\n  kind: money\n  closed: no\n"
    for source in (schema, write_file("a.json", json.dumps(schema)), write_file("a.yml", as_yaml, "utf-16")):
        assert read_schema(source) == schema
        assert type(read_schema(source)["order"]["pattern"]) is str


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        ("kind: cash", "expected one of number"),
        ("patern: x", "unknown key 'patern'"),
        ("pattern: '(a'", "not valid"),
        ("pattern: '(a{1000}){1000}'", "repetitions"),
        ("closed: maybe", "true or false"),
    ],
)
def test_invalid_schema_rule_raises_with_line_number(write_file, rule, cause):
    with pytest.raises(ValueError, match=rf"a\.yml, line 3, slot 'x': .*{cause}"):
        read_schema(write_file("a.yml", f"ok: {{}}\nx:\n  {rule}\n"))
