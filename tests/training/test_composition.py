"""Composition of training utterances from the user's examples."""

import random
from itertools import islice

import pytest
from helpers import build_example
from hypothesis import given, settings
from hypothesis import strategies as st

from modeling_msim.preprocessing.vocabulary import build_featurizer
from modeling_msim.training.augmentation.structure import labels
from modeling_msim.training.augmentation.structure.composer import Composer
from modeling_msim.training.augmentation.structure.corpus import Corpus
from modeling_msim.training.augmentation.structure.wordings import expand_alternatives, list_languages, load_wordings

DEVICES = ["oven", "fan", "lamp", "heater"]
COMMANDS = [build_example(f"turn {state} the [device:{name}]", state) for state in ("on", "off") for name in DEVICES]
ORDERS = [build_example(f"i want a pizza with [topping:{name}]", "order") for name in ("ham", "olives", "tuna")]


def generate_composed_texts(examples, count=1500, seed=0, **options):
    corpus = Corpus(examples, build_featurizer(examples, **options))
    return [item.text for item in islice(Composer(corpus, random.Random(seed)).generate_compositions(), count)]


def select_texts(compositions, bit):
    return [text.text for text in compositions if any(annotation.bits & bit for annotation in text.annotations)]


def test_expand_alternatives_returns_every_combination():
    assert sorted(expand_alternatives("[a ](b|c[d])")) == ["a b", "a b", "a c", "a cd", "b", "b", "c", "cd"]


def test_all_languages_define_same_operator_templates():
    english, chinese = (set(load_wordings(language).templates) for language in list_languages())
    assert english ^ chinese == {"modals", "wishes", "particles", "phrase_starts", "non_verbs"}


def test_every_structure_label_is_composed_in_both_languages(examples):
    compositions = generate_composed_texts(examples, 3000)
    for name in ("SEGMENT_START", "ITEM_START", "NEGATED", "EXCLUDED", "MENTIONED", "CORRECTION", "RETRACTION"):
        texts = select_texts(compositions, getattr(labels, f"{name}_BIT"))
        assert {text.isascii() for text in texts} == {True, False}, name


def test_composition_is_deterministic(examples):
    assert (
        generate_composed_texts(examples, 200)
        == generate_composed_texts(examples, 200)
        != generate_composed_texts(examples, 200, seed=1)
    )


def test_status_intent_disables_only_mentions_with_its_wording():
    questions = [build_example(f"is the [device:{name}] on", "status") for name in DEVICES]
    assert any(
        text.startswith("is the") for text in select_texts(generate_composed_texts(COMMANDS), labels.MENTIONED_BIT)
    )
    mentions = select_texts(generate_composed_texts(COMMANDS + questions), labels.MENTIONED_BIT)
    assert mentions and not any(text.startswith("is the") and text.endswith(" on") for text in mentions)


def test_negative_example_does_not_disable_prohibitions_of_its_intent():
    examples = [*COMMANDS, build_example("i don't need the [device:fan] any more", "off")]
    assert any("don't turn off" in text for text in select_texts(generate_composed_texts(examples), labels.NEGATED_BIT))


def test_role_for_refused_values_disables_composed_exclusions():
    exclusion = build_example("i want a pizza without [topping:ham]", "order")
    exclusion["slots"][0]["role"] = "negated"
    assert any("without" in text for text in select_texts(generate_composed_texts(ORDERS), labels.EXCLUDED_BIT))
    for text in generate_composed_texts([*ORDERS, exclusion]):
        for slot in text.slots:
            if text.text[: slot.start].endswith("without "):
                assert not text.get_bits(slot.start) & labels.EXCLUDED_BIT


def test_language_without_wordings_gets_no_english_phrases():
    examples = [build_example(f"quiero pizza con [topping:{name}]", "pedir") for name in ("queso", "pollo")]
    words = {
        word.strip(",.;?")
        for text in generate_composed_texts(examples, 200, languages=["es"])
        for word in text.text.split()
    }
    assert words == {"quiero", "pizza", "con", "queso", "pollo"}


@pytest.mark.parametrize(("groups", "expected"), [("1122", True), ("", True), ("1212", False), ("2211", False)])
def test_has_item_groups_requires_ascending_numbers(groups, expected):
    example = build_example("[size:small] [topping:ham] [size:large] [topping:tuna]", "order")
    for slot, group in zip(example["slots"], groups, strict=False):
        slot["group"] = group
    assert labels.has_item_groups([example]) is expected


def test_labelled_exclusions_groups_and_requests_become_token_labels():
    example = build_example("[number:one] no [topping:ham] [number:two] and pay", "order")
    one, ham, two = (slot | {"group": group} for slot, group in zip(example["slots"], "112", strict=True))
    requests = [{"start": 0, "end": 14}, {"start": 19, "end": 22}]
    text = labels.annotate_example(example | {"slots": [one, two], "excluded": [ham], "requests": requests}, True)
    offsets = [(0, 3), (4, 6), (7, 10), (11, 14), (15, 18), (19, 22)]
    expected = [0, 0, labels.EXCLUDED_BIT, labels.ITEM_START_BIT, labels.FILLER_BIT, labels.SEGMENT_START_BIT]
    assert labels.compute_token_labels(text, offsets) == expected
    assert not any("group" in slot for slot in text.to_example("order")["slots"])


WORDS = ["turn", "on", "the", "don't", "no", "please", ",", "?", "$5", "{segment}", "İ", "㎞", "把", "打开", "别", "了"]
VALUES = ["[a:fan]", "[b:7 am]", "[a:空调]", "[c:打开]", "[b:the]"]
EXAMPLES = st.builds(
    build_example,
    st.builds(str.join, st.sampled_from([" ", ""]), st.lists(st.sampled_from(WORDS + VALUES), min_size=1, max_size=7)),
    st.sampled_from(["x", "y", None]),
)


@settings(max_examples=40)
@given(st.lists(EXAMPLES, min_size=1, max_size=5))
def test_composed_slots_are_disjoint_and_inside_text_for_any_examples(examples):
    for text in generate_composed_texts(examples, 150):
        offsets = [0, *(offset for slot in text.slots for offset in (slot.start, slot.end)), len(text)]
        assert offsets == sorted(offsets)
