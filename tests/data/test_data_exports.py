import json
import re
import shutil
from collections import Counter
from pathlib import Path

import pytest
from exports import EXPORTS, LEX, LIST_MATCHING_EXPORTS, TEMPLATES, TEXT
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from modeling_msim.data import convert, read_data, summarize
from modeling_msim.file_io.lookups import read_lookups

LOOKUPS = {"city": {"New York": ["NYC"], "Lima": []}}


@pytest.fixture
def write_export(write_file, tmp_path):
    def write_export(files, encoding="utf-8", indent=None):
        for name, content in files.items():
            text = content if isinstance(content, str) else json.dumps(content, ensure_ascii=False, indent=indent)
            write_file(f"bot/{name}", text.replace("\n", "\r\n") if indent else text, encoding)
        return tmp_path / "bot"

    return write_export


@pytest.mark.parametrize("tool", EXPORTS)
@pytest.mark.parametrize(("encoding", "indent"), [("utf-8", None), ("utf-8-sig", 2), ("utf-16", 1)])
def test_tool_export_returns_same_data_as_directory_and_zip(write_export, read_rows, tmp_path, tool, encoding, indent):
    directory = write_export(EXPORTS[tool], encoding, indent)
    when = "datetime" if tool == "wit" else "when"
    for source in (directory, shutil.make_archive(tmp_path / "bot", "zip", directory)):
        assert read_rows(source) == [(TEXT, "book", [("city", "NYC"), (when, "noon")]), ("讲个笑话", None, [])]
        data = read_data(source)
        assert (data.lookups, data.schema) == (LOOKUPS, {"city": {"closed": True}, when: {"kind": "datetime"}})
        assert (data.warnings, data.responses, "test" in data.splits) == ([], {}, tool == "clu")
        assert ("language de" in " ".join(data.unused)) == ("flieg" in str(EXPORTS[tool]))


@pytest.mark.parametrize("tool", TEMPLATES)
def test_template_expansion_is_deterministic_and_covers_values(write_export, read_rows, tmp_path, tool):
    directory = write_export(TEMPLATES[tool])
    data = read_data(directory)
    assert (data.lookups, data.schema) == (LOOKUPS, {"city": {"closed": True}, "when": {"kind": "date"}})
    assert Counter(r.get("template") for r in data.splits["train"]) == {None: 1, "fly to {city} {when}": 8}
    assert {slots[0][1] for _, _, slots in read_rows(directory)[1:]} == {"New York", "NYC", "Lima"}
    assert all(text == f"fly to {slots[0][1]} {slots[1][1]}" for text, _, slots in read_rows(directory)[1:])
    shutil.make_archive(tmp_path / "outer/inner", "zip", directory)
    assert read_data(shutil.make_archive(tmp_path / "outer", "zip", tmp_path / "outer")).splits == data.splits


def test_template_slot_without_values_warns_and_pattern_generates_values(write_export, read_rows):
    slot_type = {"name": "place", "valueSelectionSetting": {"regexFilter": {"pattern": "[A-Z]{2}-[0-9]{3,4}"}}}
    changes = {f"{LEX}SlotTypes/place/SlotType.json": slot_type, f"{LEX}Intents/book/Slots/when/Slot.json": {}}
    data = read_data(write_export(TEMPLATES["lex"] | changes))
    assert data.schema == {"city": {"pattern": "[A-Z]{2}-[0-9]{3,4}"}}
    assert [warning.split(",")[0] for warning in data.warnings] == ["the slot 'when' has no values"]


@pytest.mark.parametrize(("tool", "slots"), [("watson", [("when", "noon")]), ("nlpjs", [])])
def test_list_matching_export_annotates_list_entries(write_export, read_rows, tool, slots):
    directory = write_export(LIST_MATCHING_EXPORTS[tool])
    assert read_rows(directory) == [(TEXT, "book", [("city", "NYC"), *slots]), ("讲个笑话", None, [])]
    data = read_data(directory)
    assert (data.lookups, data.schema) == (LOOKUPS, {"city": {"closed": True}})
    assert ("test" in data.splits) == (tool == "nlpjs")


def test_nlpjs_and_watson_entity_references_are_filled(write_export, read_rows):
    corpus = {
        "locale": "en",
        "data": [{"intent": "a", "utterances": ["track @id for a@b.org"]}],
        "entities": {"id": "/X\\d{2}/gi"},
    }
    examples = [{"text": "visit @city"}, {"text": "leave @city:(New York) @home"}]
    skill = {
        "intents": [{"intent": "b", "examples": examples}],
        "entities": [{"entity": "city", "values": [{"value": "Lima"}]}],
    }
    rows = read_rows(write_export({"corpus.json": corpus, "skill.json": skill}))
    assert sorted(row for row in rows if row[1] == "b") == [
        ("leave New York @home", "b", [("city", "New York")]),
        ("visit Lima", "b", [("city", "Lima")]),
        ("visit New York", "b", [("city", "New York")]),
    ]
    assert {re.sub(r"\d", "0", text) for text, intent, _ in rows if intent == "a"} == {"track X00 for a@b.org"}


def test_list_key_outside_synonyms_is_not_a_surface_form(write_export, read_rows, tmp_path):
    sublists = [
        {"listKey": key, "synonyms": [{"values": values}]}
        for key, values in {"IN": ["Indiana"], "Ohio": ["Ohio", "OH"]}.items()
    ]
    assets = {
        "entities": [{"category": "state", "list": {"sublists": sublists}}],
        "utterances": [{"text": "shops in Indiana", "intent": "a"}],
    }
    directory = write_export({"project.json": {"metadata": {}, "assets": assets}})
    assert read_rows(directory) == [("shops in Indiana", "a", [("state", "Indiana")])]
    convert(directory, tmp_path / "a.jsonl")
    for data in (read_data(directory), read_data(tmp_path / "a.jsonl")):
        assert data.lookups == {"state": {"IN": ["Indiana"], "Ohio": ["Ohio", "OH"]}}
        assert data.schema == {"state": {"closed": True, "synonyms_only": True}}


def test_dialogflow_fuzzy_entity_is_open_and_lists_unambiguous_partial_matches(write_export):
    entries = [{"value": value, "synonyms": [value]} for value in ("small red ball", "big ball")]
    files = {
        "entities/place.json": {"name": "place", "allowFuzzyExtraction": True},
        "entities/place_entries_en.json": entries,
    }
    data = read_data(write_export(EXPORTS["dialogflow_es"] | files))
    assert "city" not in data.schema
    assert {"red ball", "ball red"} <= set(data.lookups["city"]["small red ball"])
    assert data.lookups["city"]["big ball"] == ["ball big"]


@pytest.mark.parametrize(
    ("directives", "intents"),
    [
        ([], ["Book", "Book", "Other"]),
        (["enableSections"], ["Travel.Book", "Hotel.Book", "Other"]),
        (["enableSections", "enableMergeIntents"], ["Travel", "Hotel", "Other"]),
    ],
)
def test_lu_nested_section_names_follow_directives(write_file, read_rows, directives, intents):
    header = "".join(f"> !# @{name} = true\n" for name in directives)
    path = write_file("a.lu", header + "# Travel\n## Book\n- fly\n# Hotel\n## Book\n- stay\n# Other\n- hi\n")
    assert [intent for _, intent, _ in read_rows(path)] == intents


def test_four_digit_number_is_filled_with_four_digits_including_leading_zeros(write_export, read_rows):
    intent = {
        "name": "a",
        "slots": [{"name": "pin", "type": "AMAZON.FOUR_DIGIT_NUMBER"}],
        "samples": ["{pin}", "use {pin}"],
    }
    directory = write_export({"model.json": {"languageModel": {"intents": [intent]}}})
    values = [slots[0][1] for _, _, slots in read_rows(directory)]
    assert all(re.fullmatch(r"\d{4}", value) for value in values)
    assert any(value.startswith("0") for value in values)
    assert read_data(directory).schema == {"pin": {"pattern": r"\d{4}"}}


@pytest.mark.parametrize(
    ("language", "texts", "languages"),
    [
        (None, {TEXT, "讲个笑话"}, ["en", "zh-CN"]),
        ("de-AT", {"flieg"}, ["de-AT"]),
        ("all", {TEXT, "讲个笑话", "flieg"}, ["de", "en", "zh-CN"]),
    ],
)
@pytest.mark.parametrize("tool", ["dialogflow_es", "dialogflow_cx"])
def test_language_option_selects_phrases(write_export, tool, language, texts, languages):
    data = read_data(write_export(EXPORTS[tool]), language=language)
    assert ({example["text"] for example in data.splits["train"]}, data.languages) == (texts, languages)


def test_export_without_english_or_chinese_is_read_in_its_languages(write_export, read_rows, tmp_path):
    files = {name: content for name, content in TEMPLATES["alexa"].items() if "en-US" in name}
    directory = write_export({name.replace("en-US", "es-MX"): content for name, content in files.items()})
    convert(directory, tmp_path / "a.jsonl")
    assert read_data(directory).languages == read_data(tmp_path / "a.jsonl").languages == ["es-MX"]
    assert all(re.fullmatch(r"[\d/-]+", slots[1][1]) for _, _, slots in read_rows(directory)[1:])
    summary = summarize(read_data(directory))
    assert "es-MX has no value grammar" in summary and "es-MX has no wordings" in summary


def test_language_option_declares_language_of_plain_records_or_raises():
    assert read_data([("hola", "greet")]).languages == []
    assert read_data([("hola", "greet")], language="es_mx, FR").languages == ["es-MX", "fr"]
    with pytest.raises(ValueError, match="'Spanish'"):
        read_data([("hola", "greet")], language="Spanish")


def test_chinese_template_expands_with_chinese_values(write_file, read_rows):
    path = write_file("a.yml", "type: intent\nname: a\nutterances:\n- 订[n:snips/date]去[city]的票\n- 去[city](北京)\n")
    assert all(not re.search("[a-z]", text) and "北京" in text for text, _, _ in read_rows(path))


def test_dialogflow_es_parses_regexes_templates_and_ambiguous_synonyms(write_export, read_rows):
    directory = write_export(
        {
            "agent.json": {"language": "en"},
            "entities/code.json": {"name": "code", "isRegexp": True, "entries": [{"value": r"A\d"}, {"value": "B7"}]},
            "entities/who.json": {"name": "who", "automatedExpansion": True},
            "entities/who_entries_en.json": [{"value": name, "synonyms": [name, "Jo"]} for name in ("Joan", "Jon")],
            "intents/a.json": {"name": "a/b", "userSays": [{"data": [{"text": "@code:id @who"}], "isTemplate": True}]},
        }
    )
    data = read_data(directory)
    assert data.schema == {"id": {"pattern": r"(?:A\d)|(?:B7)"}}
    assert read_lookups(data.lookups) == {"who": {"Joan": [], "Jo": [], "Jon": []}}
    assert data.warnings == ["'Jo' in slot 'who' maps to both 'Joan' and 'Jon', so it is not used as a synonym"]
    assert data.responses == {}


def test_lu_file_parses_lists_regexes_roles_and_patterns(write_file, read_rows):
    path = write_file(
        "a.lu",
        "# order\n- a large one for ORD-12, not enlarged\n- from {@origin=Oslo} to {@city:goal=Lima} \\{now\\}\n"
        "- order {size}\n# cancel\n- (drop|cancel) [my] {size} one\n@ ml city hasRoles origin, goal\n"
        "@ list size =\n- L:\n  - large\n@ regex id = /ord-\\d+/\n@ regex code = /[a-z]{3}/\n",
    )
    data = read_data(path)
    (first, second, *expansions) = read_rows(path)
    assert first[2] == [("size", "large"), ("id", "ORD-12")]
    assert second[0] == "from Oslo to Lima {now}"
    assert [(s["label"], s["role"]) for s in data.splits["train"][1]["slots"]] == [("city", "origin"), ("city", "goal")]
    assert expansions and all(re.fullmatch("(drop|cancel) (my )?(L|large) one", text) for text, _, _ in expansions)
    assert data.schema == {"size": {"closed": True}, "id": {"pattern": r"ord-\d+"}}
    assert all(part in "; ".join(data.unused) for part in ("patterns of intents that have utterances (1)", "'code'"))


def test_lu_child_entity_with_multiple_parents_gets_parent_role(write_file):
    path = write_file("a.lu", "# a\n- {@to=to {@city=Oslo}}\n@ ml from\n - @ ml city\n@ ml to\n - @ ml city\n")
    assert read_data(path).splits["train"][0]["slots"] == [{"label": "city", "start": 3, "end": 7, "role": "to"}]


@pytest.mark.parametrize(
    "item",
    [
        {"text": "to Oslo", "intent": "go", "entities": [{"entity": "city", "startPos": 3, "endPos": 6}]},
        {"text": "to Oslo", "intent": "go", "entities": [{"category": "city", "offset": 3, "length": 4}]},
        ["to Oslo", {"entities": [[3, 7, "city"]], "cats": {"go": 1.0, "stay": 0.0}}],
        {"text": "to Oslo", "intent": {"choices": ["go"]}, "ner": [{"start": 3, "end": 7, "labels": ["city"]}]},
        {
            "text": "to Oslo",
            "entities": [
                {"entity": "intent", "value": '"go"'},
                {"entity": "trip", "start": 2, "end": 7, "subentities": [{"entity": "city", "start": 1, "end": 5}]},
            ],
        },
    ],
)
def test_json_utterance_array_of_each_tool_returns_same_example(write_file, read_rows, item):
    assert read_rows(write_file("a.json", json.dumps([item]))) == [("to Oslo", "go", [("city", "Oslo")])]


def test_label_studio_exports_return_annotated_examples(write_file, read_rows):
    def build_result(name, **value):
        return {"from_name": name, "to_name": "shown", "type": next(iter(value)), "value": value}

    city = build_result("ner", labels=["city"], start=3, end=7, text="Oslo")
    both = [build_result("mood", choices=["calm"]), build_result("intent", choices=["go"]), city]
    tasks = [
        {"data": {"text": "to Oslo", "url": "x"}, "annotations": [{"result": both}, {"was_cancelled": True}]},
        {"data": {"text": "later"}, "annotations": [], "predictions": [{"result": both}]},
    ]
    path = write_file("a.json", json.dumps(tasks))
    assert read_rows(path) == [("to Oslo", "go", [("city", "Oslo")])]
    assert all(part in "; ".join(read_data(path).unused) for part in ("no annotation (1)", "'mood'"))
    stored = write_file("b.json", json.dumps({"result": [city], "task": {"data": {"line": "to Oslo"}}}))
    spans = json.dumps([city["value"]]).replace('"', '""')
    table = write_file("a.csv", f'annotation_id,id,label,text\n1,1,"{spans}",to Oslo\n')
    assert read_rows(stored) == read_rows(table) == [("to Oslo", None, [("city", "Oslo")])]


@pytest.mark.parametrize("tool", EXPORTS)
def test_zip_path_with_parent_component_returns_same_examples(write_export, tmp_path, read_rows, tool):
    directory = write_export(EXPORTS[tool])
    shutil.make_archive(tmp_path / "packed", "zip", directory)
    assert read_rows(directory / ".." / "packed.zip") == read_rows(directory)


def test_rasa_project_returns_schema_lookups_and_responses(write_export):
    nlu = r"""nlu:
- {intent: faq/ask_name, examples: "- who is [A-12](id) in [Oslo](city) at [noon](time) with [B](code)"}
- {intent: faq/ask_age, examples: "- how old is [ababababababababababababababababababab!](slow)"}
- {lookup: cities, examples: "- oslo\n- Lima"}
- {regex: id, examples: '- a-\d+'}
- {regex: code, examples: '- \d+'}
- {regex: slow, examples: '- (?:a|b|ab|ba|aba|bab)*(?=c)'}
"""
    domain = "entities:\n- city: {roles: [to]}\n- amount-of-money\n- PERSON\n- distance\n"
    domain += "responses:\n  utter_faq/ask_name: [{text: Ada}]\n  utter_hi: [{text: Hi}]\n"
    config = "pipeline:\n- {name: DucklingEntityExtractor, dimensions: [time]}\n"
    data = read_data(write_export({"data/nlu.yml": nlu, "domain/main.yml": domain, "config.yml": config}))
    assert data.schema == {"id": {"pattern": r"a-\d+"}, "time": {"kind": "datetime"}}
    assert data.lookups == {"city": {"oslo": [], "Lima": []}}
    assert data.responses == {"faq/ask_name": [{"text": "Ada"}], "faq/ask_age": []}
    for part in ("provides: PERSON, distance\n", "'code' (it does not match 'B')", "pattern of 'slow'", "'cities'"):
        assert part in summarize(data)


def iterate_key_paths(value, path=()):
    yield path
    for key, part in value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ():
        yield from iterate_key_paths(part, (*path, key))


def replace_at_path(value, path, new):
    if not path:
        return new
    copy = value.copy()
    copy[path[0]] = replace_at_path(value[path[0]], path[1:], new)
    return copy


@pytest.mark.parametrize("tool", [*EXPORTS, *TEMPLATES, *LIST_MATCHING_EXPORTS])
@settings(max_examples=30, suppress_health_check=list(HealthCheck))
@given(data=st.data())
def test_corrupt_export_loads_or_raises_with_path(write_export, tool, data):
    files = (EXPORTS | TEMPLATES | LIST_MATCHING_EXPORTS)[tool]
    path = data.draw(st.sampled_from(list(iterate_key_paths(files))[1:]))
    invalid_value = data.draw(
        st.sampled_from([None, True, 3, -1, "", "x", "{", [], {}, ["x"], [[]], [None], {"x": {}}, [{}]])
    )
    if isinstance(text := files[path[0]], str):
        offset = data.draw(st.integers(0, len(text)))
        invalid_value = (
            text[:offset] + data.draw(st.sampled_from("\n{}[]@=:-$#")) + text[offset + data.draw(st.integers(0, 9)) :]
        )
    try:
        assert read_data(write_export(replace_at_path(files, path, invalid_value))).splits
    except ValueError as error:
        assert "bot" in str(error)


def test_documented_format_module_reads_file_after_registration(write_file, read_rows, tmp_path, monkeypatch):
    from modeling_msim.data import loading
    from modeling_msim.data.formats import general, registry

    page = (Path(__file__).parents[2] / "docs/data.md").read_text(encoding="utf-8")
    write_file("new/pairs.py", re.search(r"title=pairs.py\n(.*?)```", page, re.DOTALL)[1])
    monkeypatch.setattr(general, "__path__", [*general.__path__, str(tmp_path / "new")])
    monkeypatch.setattr(registry, "_MODULES", (*registry._MODULES, "general.pairs"))
    monkeypatch.setattr(loading, "load_formats", registry.load_formats.__wrapped__)
    assert read_rows(write_file("a.pairs", "greet =hello\n\nfly = to [city : Oslo]")) == [
        ("hello", "greet", []),
        ("to Oslo", "fly", [("city", "Oslo")]),
    ]


def load_json_files(directory, pattern):
    return [json.loads(file.read_text(encoding="utf-8-sig")) for file in sorted(directory.glob(pattern))]


def list_lu_examples(file):
    """Return the utterance lines of a .lu file, excluding patterns."""
    intents = file.read_text(encoding="utf-8").split("# Entity definitions")[0]
    return [line for line in intents.splitlines() if line.startswith("- ") and not re.search(r"\{\w+\}|\[", line)]


COUNTS = {  # examples and templates, counted without the readers
    "alexa/alexa.json": lambda f: sum(
        len(i["samples"]) for i in load_json_files(f, "alexa/*")[0]["interactionModel"]["languageModel"]["intents"]
    ),
    "lex_v2/reminder": lambda f: sum(
        len(i["sampleUtterances"] or ()) for i in load_json_files(f, "lex_v2/**/Intent.json")
    ),
    "clu/HomeAutomationDemo.json": lambda f: len(load_json_files(f, "clu/*")[0]["assets"]["utterances"]),
    "dialogflow_cx/flight": lambda f: sum(
        len(p["trainingPhrases"]) for p in load_json_files(f, "dialogflow_cx/**/en.json")
    ),
    "dialogflow_es/restaurants": lambda f: sum(map(len, load_json_files(f, "dialogflow_es/**/*usersays_en.json"))),
    "dialogflow_es/BikeShopAgent.zip": lambda f: 13,
    "label_studio/choices.json": lambda f: len(load_json_files(f, "label_studio/*")[0]),
    "spacy/train.json": lambda f: len(load_json_files(f, "spacy/*")[0]),
    "wit/demo-flights.json": lambda f: len(load_json_files(f, "wit/*")[0]["data"]),
    "rasa_project": lambda f: 578,
    **{
        f"lu/{n}.lu": lambda f, n=n: len(list_lu_examples(f / f"lu/{n}.lu"))
        for n in ("pizza", "ToDo", "WeatherSkill.zh-cn")
    },
    **{
        f"luis/{n}.json": lambda f, n=n: len(load_json_files(f, f"luis/{n}.json")[0]["utterances"])
        for n in ("LuisBot", "pizza-tutorial-with-entities", "custom-domain-pattern-roles-HumanResources")
    },
}


@pytest.mark.parametrize("name", COUNTS)
def test_sample_export_has_expected_count_and_round_trips(sample_directory, tmp_path, name):
    data = read_data(sample_directory / name)
    templates = {(r["intent"], r["template"]) for r in data.splits["train"] if "template" in r}
    assert sum("template" not in r for r in data.splits["train"]) + len(templates) == COUNTS[name](sample_directory)
    convert(sample_directory / name, tmp_path / "a.jsonl")
    reloaded = read_data(tmp_path / "a.jsonl")
    assert (reloaded.splits, reloaded.lookups, reloaded.schema) == (
        data.splits,
        read_lookups(data.lookups),
        data.schema,
    )


def test_luis_json_and_lu_return_same_examples(sample_directory, read_rows):
    assert sorted(read_rows(sample_directory / "lu/pizza.lu"), key=str) == sorted(
        read_rows(sample_directory / "luis/pizza-tutorial-with-entities.json"), key=str
    )


def test_sample_agent_with_only_spanish_phrase_files_is_read_as_spanish(sample_directory, tmp_path):
    agent = sample_directory / "dialogflow_es/restaurants"
    shutil.copytree(agent, tmp_path / "bot", ignore=shutil.ignore_patterns("*_usersays_en.json"))
    data = read_data(tmp_path / "bot")
    assert (data.languages, data.splits) == (["es"], read_data(agent, language="es").splits)
    assert len(data.splits["train"]) == sum(map(len, load_json_files(agent, "intents/*_es.json")))
