"""The structure stages, on a stub network whose structure outputs are fixed for each word."""

from dataclasses import replace

import numpy as np
import pytest
from helpers import NOW, build_example
from hypothesis import given
from hypothesis import strategies as st

from modeling_msim.checkpoint.predictor_io import build_predictor
from modeling_msim.decoding.context import DialogueContext
from modeling_msim.decoding.structure.learned import LearnedStructureDecoder
from modeling_msim.preprocessing import structure_labels as outputs
from modeling_msim.preprocessing.tags import SINGLE, get_tag_id
from modeling_msim.preprocessing.vocabulary import build_featurizer

INTENTS = {"order": "order", "pay": "pay", "hello": "greet"}
SLOTS = {"one": "number", "two": "number", "ham": "topping", "tuna": "topping"}
# The outputs that a word sets on itself, on the next token, and on every token.
TOKEN_OUTPUTS = {
    "then": [outputs.FILLER],
    "um": [outputs.FILLER],
    "oops": [outputs.FILLER, outputs.RETRACTION],
    "or": [outputs.FILLER, outputs.SHARED_NEGATION],
}
NEXT_OUTPUTS = {
    **dict.fromkeys(("then", "oops", "or"), outputs.SEGMENT_START),
    "without": outputs.EXCLUDED,
    "rather": outputs.CORRECTION,
    "plus": outputs.ITEM_START,
}
GLOBAL_OUTPUTS = {"never": outputs.NEGATED, "did": outputs.MENTIONED}
WORDS = [*{**INTENTS, **SLOTS, **TOKEN_OUTPUTS, **NEXT_OUTPUTS, **GLOBAL_OUTPUTS}]
FEATURIZER = build_featurizer(
    [build_example("[number:one] [topping:ham]", intent) for intent in INTENTS.values()], public_texts=WORDS
)


def run_stub_network(batch):
    batch_size, length = batch["input_ids"].shape
    emissions = np.full((batch_size, length, FEATURIZER.num_tags), -20, np.float32)
    intent_logits = np.zeros((batch_size, len(FEATURIZER.intents)), np.float32)
    structure_logits = np.full((batch_size, length + 1, outputs.STRUCTURE_SIZE), -9, np.float32)
    for (batch_index, index), token_id in np.ndenumerate(batch["input_ids"]):
        word = FEATURIZER.pieces.id_to_token(token_id)
        slot_type = FEATURIZER.gazetteer.slot_type_ids.get(SLOTS.get(word))
        emissions[batch_index, index, 0 if slot_type is None else get_tag_id(slot_type, SINGLE)] = 0
        structure_logits[batch_index, index, TOKEN_OUTPUTS.get(word, [])] = 9
        if word in INTENTS:
            intent_logits[batch_index, FEATURIZER.intents.index(INTENTS[word])] = 9 - index / length
        if word in NEXT_OUTPUTS:
            structure_logits[batch_index, index + 1, NEXT_OUTPUTS[word]] = 9
        if word in GLOBAL_OUTPUTS:
            structure_logits[batch_index, :, GLOBAL_OUTPUTS[word]] = 9
    return {
        "emissions": emissions,
        "intent_logits": intent_logits,
        "in_scope_score": intent_logits.max(1),
        "structure_logits": structure_logits[:, :length],
    }


PREDICTOR = build_predictor(
    FEATURIZER,
    run_stub_network,
    {
        "use_structure_head": True,
        "calibration": {"quantiles": [[0.05, 0.0], [0.9, 9.0]]},
        "answers": {"fragment_intents": ["greet"], "action_intents": ["order"]},
    },
    {},
)


def predict_text(text, predictor=PREDICTOR, **context):
    return predictor([text], DialogueContext.from_names(FEATURIZER, NOW, **context))[0]


def get_outcomes(prediction):
    return [request["intent"] or request["reason"] for request in prediction["requests"]]


def get_words(prediction, key):
    return [slot["word"] + slot.get("group", "") for slot in prediction[key]]


@pytest.mark.parametrize(
    ("text", "outcomes", "slots", "excluded"),
    [
        ("order ham without tuna", ["order"], ["ham"], ["tuna"]),
        ("order one ham rather two", ["order"], ["ham", "two"], ["one"]),
        ("order one ham plus two without tuna", ["order"], ["one1", "ham1", "two2"], ["tuna2"]),
        ("order one plus ham", ["order"], ["one", "ham"], []),
        ("order ham then pay", ["order", "pay"], ["ham"], []),
        ("hello then order ham", ["greet"], ["ham"], []),
        ("order ham then tuna", ["order"], ["ham", "tuna"], []),
        ("order ham then without", ["order"], ["ham"], []),
        ("pay then pay", ["pay"], [], []),
        ("never order ham", ["negated"], ["ham"], []),
        ("never order ham then order tuna", ["negated", "order"], ["tuna"], ["ham"]),
        ("never order ham or pay", ["negated", "negated"], ["ham"], []),
        ("order ham or pay", ["order", "pay"], ["ham"], []),
        ("order ham oops order tuna", ["negated", "order"], ["tuna"], ["ham"]),
        ("order ham oops", ["negated"], ["ham"], []),
        ("did order ham", ["unfamiliar"], ["ham"], []),
        ("did pay", ["pay"], [], []),
    ],
)
def test_structure_outputs_determine_requests_and_exclusions(text, outcomes, slots, excluded):
    prediction = predict_text(text)
    assert get_outcomes(prediction) == outcomes
    assert (get_words(prediction, "slots"), get_words(prediction, "excluded")) == (slots, excluded)


def test_zero_threshold_disables_negation_but_not_exclusion():
    prediction = predict_text("never order ham without tuna", PREDICTOR.with_overrides(threshold=0))
    assert (prediction["intent"], get_words(prediction, "excluded")) == ("order", ["tuna"])


@pytest.mark.parametrize("text", ["pay $500 rather $50", "pay $500 oops pay $50"])
def test_retracted_entity_is_marked_excluded(text):
    predictor = replace(PREDICTOR, network=lambda batch: extend_corrections(run_stub_network(batch)))
    values = predict_text(text, predictor)["values"]
    assert [(value["word"], value.get("excluded", False)) for value in values] == [("$500", True), ("$50", False)]


def extend_corrections(network_outputs):
    """Extend each `CORRECTION` output to the end of the utterance, since an amount has several tokens."""
    corrections = network_outputs["structure_logits"][..., outputs.CORRECTION]
    corrections[:] = np.maximum.accumulate(corrections, 1)
    return network_outputs


def test_fillers_are_removed_from_bare_answer():
    strict = replace(PREDICTOR, config=replace(PREDICTOR.config, answer_familiarity=1.0))
    assert get_words(predict_text("um capers um", strict, expect="topping"), "slots") == ["capers"]
    assert predict_text("um um", strict, expect="topping")["slots"] == []


def test_group_conventions_of_training_data_are_applied():
    config = replace(PREDICTOR.config, number_single_item=True, ungrouped_labels=["topping"])
    predictor = replace(PREDICTOR, structure_decoder=LearnedStructureDecoder(config))
    assert get_words(predict_text("order one ham", predictor), "slots") == ["one1", "ham"]


@pytest.mark.parametrize(("text", "pass_count"), [("order ham without tuna", 1), ("order ham then pay then order", 4)])
def test_network_runs_once_per_utterance_and_once_per_segment(text, pass_count):
    batch_sizes = []

    def count_passes(batch):
        batch_sizes.append(len(batch["input_ids"]))
        return run_stub_network(batch)

    predict_text(text, replace(PREDICTOR, network=count_passes))
    assert sum(batch_sizes) == pass_count


@given(st.lists(st.sampled_from([*WORDS, "$5", ",", "x-y", "㎞"]), min_size=1, max_size=14).map(" ".join))
def test_requests_are_disjoint_and_every_slot_is_reported_once(text):
    prediction = predict_text(text)
    requests = prediction["requests"]
    offsets = [offset for request in requests for offset in (request["start"], request["end"])]
    assert offsets == sorted(offsets)
    spans = [(slot["start"], slot["end"]) for key in ("slots", "excluded") for slot in prediction[key]]
    assert sorted(spans) == sorted(
        (slot["start"], slot["end"]) for request in requests for key in ("slots", "excluded") for slot in request[key]
    )
    assert sorted(text[start:end] for start, end in spans) == sorted(word for word in text.split() if word in SLOTS)
