import csv
import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from modeling_msim.data import convert, read_data
from modeling_msim.data.formats.common.tags import decode_tags

property_settings = settings(
    max_examples=80, derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
letters = st.characters(exclude_categories=["Cs", "Cc"], exclude_characters="[]")
words = st.text(letters, min_size=1, max_size=6).map(str.strip).filter(bool)
labels = st.sampled_from(["city", "a/b", "x-y#z", "歌 名"])


@st.composite
def generate_annotated_record(draw):
    """Return a record, and its text with inline annotations."""
    text = draw(words)
    annotated = text
    slots = []
    for label, word, gap in draw(st.lists(st.tuples(labels, words, st.sampled_from(["", " ", '", '])), max_size=3)):
        slots.append({"label": label, "start": len(text + gap), "end": len(text + gap + word)})
        text += gap + word
        annotated += f"{gap}[{label} : {word}]"
    return {"text": text, "intent": draw(labels), "slots": slots}, annotated


@property_settings
@given(st.lists(generate_annotated_record(), min_size=1, max_size=3), st.sampled_from(",;\t"))
def test_arbitrary_text_round_trips_through_csv_and_json_lines(tmp_path, pairs, delimiter):
    table = tmp_path / "a.csv"
    converted = tmp_path / "a.jsonl"
    with table.open("w", encoding="utf-8", newline="") as file:
        rows = [("text", "intent"), *((annotated, record["intent"]) for record, annotated in pairs)]
        csv.writer(file, delimiter=delimiter).writerows(rows)
    converted.unlink(missing_ok=True)
    convert(table, converted)
    assert read_data(converted).splits == {"train": [record for record, _ in pairs]}


@property_settings
@given(st.lists(st.sampled_from(["O", *(f"{p}-{label}" for p in "BIES" for label in ("a", "b-c"))]), max_size=8))
def test_decode_tags_matches_seqeval(tags):
    from seqeval.metrics.sequence_labeling import get_entities

    assert decode_tags(tags) == get_entities(tags)


KEYS = (  # noqa: SIM905
    "text intent slots label start end value word role split entities cats annot_utt train rasa_nlu_data "
    "common_examples entity_synonyms lookup_tables elements name synonyms intents utterances data slot_name "
    "nlu examples lookup"
).split()
json_values = st.recursive(
    st.sampled_from([None, True, 0, 2, 1.5, "", "a b", "- [a](b)"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS), inner, max_size=4),
    max_leaves=8,
)


@pytest.mark.parametrize(
    ("name", "template"),
    [
        ("a.json", "%s"),
        ("a.jsonl", '{"text": "a b", "slots": %s}'),
        ("a.jsonl", '{"text": "a b", "intent": %s}'),
        ("a.json", '{"rasa_nlu_data": {"common_examples": %s, "lookup_tables": %s}}'),
        ("a.json", '{"intents": {"a": {"utterances": [{"data": %s}]}}, "entities": {"e": %s}}'),
        ("a.yml", '{"nlu": [{"intent": "a", "examples": %s}, %s]}'),
    ],
)
@property_settings
@given(value=json_values)
def test_arbitrary_json_loads_or_raises_with_path(write_file, name, template, value):
    try:
        assert read_data(write_file(name, template.replace("%s", json.dumps(value)))).splits
    except ValueError as error:
        assert name in str(error)


@pytest.mark.parametrize("name", ["a.csv", "a.conll", "a.md", "a.yml", "a.txt"])
@property_settings
@given(st.lists(st.sampled_from([*'\n\n\t ,"#[]:-{北', "text,intent\n", " O\n", "B-x", "## intent:a\n", "nlu:"])))
def test_arbitrary_text_loads_or_raises_with_path(write_file, name, pieces):
    try:
        assert read_data(write_file(name, "".join(pieces))).splits
    except ValueError as error:
        assert name in str(error)


@property_settings
@given(st.lists(st.sampled_from([*"()[]{}<>|;:@\\ a", "{x}", "<r>", "1..3", "{3..1:n}"]), max_size=8).map("".join))
def test_arbitrary_sentence_template_loads_or_raises_with_path(write_file, template):
    document = {"intents": {"a": {"data": [{"sentences": [template]}]}}, "lists": {"x": {"values": [template or "b"]}}}
    try:
        assert read_data(write_file("a.yaml", json.dumps(document))).splits
    except ValueError as error:
        assert "a.yaml" in str(error)
