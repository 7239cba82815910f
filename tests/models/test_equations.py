"""Compares the batched models with unbatched reference implementations of the papers' equations."""

import math

import pytest
import torch
from helpers import build_example
from huggingface_hub.errors import StrictDataclassError

from modeling_msim import MsimProcessor, MsimSogConfig, MsimSogModel, SlotGatedConfig, SlotGatedModel
from modeling_msim.models.layers.blocks import Dropout
from modeling_msim.models.layers.cells import unroll_lstm
from modeling_msim.preprocessing.normalizer import hash_text

EXAMPLES = [
    build_example("来[singer:张信哲]的歌", "play"),
    build_example("[date:明天]北京天气怎么样呢", "weather"),
    build_example("停", "stop"),
]
PROCESSOR = MsimProcessor.from_records(EXAMPLES, min_count=1, public_texts=[example["text"] for example in EXAMPLES])
BASE_SETTINGS = PROCESSOR.model_settings | {
    "embedding_size": 6,
    "embedding_scale": 0,
    "extra_features": False,
    "crf": False,
}


def run_lstm(module, inputs, modify_input_gate=False, modify_forget_gate=False):
    hidden = torch.zeros(module.hidden_size)
    cell = torch.zeros(module.hidden_size)
    states = []
    for x in inputs:
        preactivations = module.weight_ih_l0 @ x + module.bias_ih_l0 + module.weight_hh_l0 @ hidden + module.bias_hh_l0
        i, f, candidate, o = preactivations.chunk(4)
        i = i.sigmoid()
        f = f.sigmoid()
        cell = (1 - f.tanh() if modify_forget_gate else f) * cell + (
            1 - i.tanh() if modify_input_gate else i
        ) * candidate.tanh()
        hidden = o.sigmoid() * cell.tanh()
        states.append(hidden)
    return torch.stack(states)


def run_gru(module, inputs):
    hidden = torch.zeros(module.hidden_size)
    states = []
    for x in inputs:
        input_terms = (module.weight_ih_l0 @ x + module.bias_ih_l0).chunk(3)
        hidden_terms = (module.weight_hh_l0 @ hidden + module.bias_hh_l0).chunk(3)
        reset = (input_terms[0] + hidden_terms[0]).sigmoid()
        update = (input_terms[1] + hidden_terms[1]).sigmoid()
        hidden = (1 - update) * (input_terms[2] + reset * hidden_terms[2]).tanh() + update * hidden
        states.append(hidden)
    return torch.stack(states)


CELLS = {
    "gru": run_gru,
    "lstm": run_lstm,
    "tlstm": lambda module, inputs: run_lstm(module, inputs, modify_input_gate=True),
    "ilstm": lambda module, inputs: run_lstm(module, inputs, modify_forget_gate=True),
}


def run_bidirectional(module, inputs, cell=run_lstm):
    return torch.cat([cell(module.ahead, inputs), cell(module.back, inputs.flip(0)).flip(0)], 1)


def apply_attention(module, inputs):
    query, key, value = module.projection(inputs).split(module.sizes, 1)
    return (query @ key.T / math.sqrt(key.shape[1])).softmax(1) @ value


def apply_pooling(module, inputs):
    return (inputs @ module.score.weight[0]).softmax(0) @ inputs


def apply_sog(gate, x, y):
    weight = torch.sigmoid(gate.weight_x.weight @ x.tanh() + gate.weight_y.weight @ y.tanh())  # Eq. 1
    h_x = weight * x.tanh() + x  # Eq. 2
    h_y = (1 - weight) * y.tanh() + y  # Eq. 3
    return weight * h_x + (1 - weight) * h_y  # Eq. 4


def apply_mlwa(gate, x, y):
    weight = torch.sigmoid(x @ gate.weight.weight @ y + gate.bias)
    return weight * x + (1 - weight) * y


def run_channel(module, embeddings):
    encoded = torch.cat(
        [run_bidirectional(module.bilstm, embeddings), apply_attention(module.attention, embeddings)], 1
    )
    return run_lstm(module.lstm, encoded) if module.lstm else encoded, apply_pooling(module.pooling, encoded)


def run_msim_sog(model, text):
    config = model.config
    featurizer = PROCESSOR.featurizer
    fusion = model.fusion
    interaction = model.interaction
    apply_gate = apply_sog if config.gate == "sog" else apply_mlwa
    words = [word for word, _, _ in featurizer.pre_tokenizer(text)]
    h_c, s_c = run_channel(
        model.token_channel, model.embeddings.tokens.weight[[featurizer.pieces.token_to_id(c) for c in text]]
    )
    h_w, s_w = run_channel(
        model.word_channel,
        model.word_embeddings.words.weight[[2 + featurizer.words.index(hash_text(w)) for w in words]],
    )
    word_index = [index for index, word in enumerate(words) for _ in word]  # Eq. 8
    c_slot = [apply_gate(fusion.slot, h_c[j], h_w[i]) for j, i in enumerate(word_index)]  # Eq. 5
    h = [apply_gate(fusion.hidden, h_w[i], h_c[j]) for j, i in enumerate(word_index)]  # Eq. 6
    c_inte = apply_gate(fusion.intent, s_c, s_w)  # Eq. 7
    y_slot = c_slot
    y_inte = c_inte
    for _ in range(config.num_cycles):
        if config.intent_to_slot:
            f_inte = [apply_gate(interaction.sf_gate, c, y_inte) for c in c_slot]  # Eq. 9
            y_slot = [(interaction.sf_weight.weight[0] @ f) * c for f, c in zip(f_inte, c_slot, strict=True)]  # Eq. 10
        if config.slot_to_intent:
            f_slot = sum(apply_gate(interaction.id_gate, y, h_j) for y, h_j in zip(y_slot, h, strict=True))  # Eq. 11
            y_inte = f_slot / (len(text) if config.slot_pooling == "mean" else 1) + c_inte  # Eq. 12
    return torch.cat([torch.stack(h), torch.stack(y_slot)], 1), y_inte


def run_slot_gated(model, text):
    embeddings = model.embeddings.tokens.weight[[PROCESSOR.featurizer.pieces.token_to_id(c) for c in text]]
    h = run_bidirectional(model.encoder, embeddings, CELLS[model.config.cell])
    c = apply_attention(model.slot_attention, h)
    c_intent = apply_pooling(model.intent_attention, h)
    g = [(model.gate_vector.weight[0] * torch.tanh(c_i + model.gate_weight.weight @ c_intent)).sum() for c_i in c]
    size = model.config.cell_size
    return h + c * torch.stack(g)[:, None], torch.cat([h[-1, :size], h[0, size:]]) + c_intent


def assert_matches_reference(model, reference):
    encoded_examples = [PROCESSOR.encode(example) for example in EXAMPLES]
    output = model.eval()(**PROCESSOR.collate(encoded_examples))
    loss = 0
    for index, (features, example) in enumerate(zip(encoded_examples, EXAMPLES, strict=True)):
        slot_states, intent_state = reference(model, example["text"])
        tags = model.heads.slots(slot_states).log_softmax(1)  # Eq. 13
        intents = model.heads.intents(intent_state)  # Eq. 14
        torch.testing.assert_close(output.logits[index, : len(tags)], tags, atol=1e-4, rtol=1e-4)
        torch.testing.assert_close(output.intent_logits[index], intents, atol=1e-4, rtol=1e-4)
        loss -= (
            intents.log_softmax(0)[features["intent_labels"]] + tags[range(len(tags)), features["labels"]].sum()
        )  # Eq. 17
    torch.testing.assert_close(output.loss, loss / len(encoded_examples))
    output.loss.backward()
    assert [name for name, weight in model.named_parameters() if weight.grad is None] == []


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"second_lstm": False, "slot_pooling": "mean"},
        {"num_cycles": 0},
        {"intent_to_slot": False},
        {"slot_to_intent": False},
        {"gate": "mlwa"},
    ],
)
def test_msim_sog_matches_reference_equations(settings):
    torch.manual_seed(0)
    paper_settings = {
        "lstm_size": 8,
        "attention_size": 4,
        "attention_key_size": 5,
        "slot_window": False,
        "second_lstm": True,
        "slot_pooling": "sum",
    }
    assert_matches_reference(
        MsimSogModel(MsimSogConfig(**BASE_SETTINGS | paper_settings | {"num_cycles": 3} | settings)), run_msim_sog
    )


@pytest.mark.parametrize("cell", CELLS)
def test_slot_gated_matches_reference_equations(cell):
    torch.manual_seed(0)
    assert_matches_reference(SlotGatedModel(SlotGatedConfig(**BASE_SETTINGS, cell=cell, cell_size=5)), run_slot_gated)


def test_unroll_lstm_without_modified_gates_matches_torch_lstm():
    lstm = torch.nn.LSTM(3, 4)
    inputs = torch.randn(7, 2, 3)
    projected = inputs @ lstm.weight_ih_l0.T + lstm.bias_ih_l0 + lstm.bias_hh_l0
    torch.testing.assert_close(unroll_lstm(projected, lstm.weight_hh_l0.T, False, False), lstm(inputs)[0])


def test_dropout_zeroes_expected_fraction_and_preserves_mean():
    torch.manual_seed(0)
    dropped = Dropout(0.3)(torch.ones(301, 333))
    assert (dropped == 0).float().mean() == pytest.approx(0.3, abs=0.01)
    assert dropped.mean() == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"gate": "other"}, "gate"),
        ({"dropout": 1.0}, "dropout must be"),
        ({"num_cycles": -1}, "num_cycles must be"),
        ({"num_cycles": "2"}, "num_cycles"),
        ({"lstm_size": 7}, "even"),
        ({"intents": ["a", "a"]}, "unique"),
        ({"neural_confidence": 0.0}, "neural_confidence must be"),
        ({"format_version": 4}, "format version 4"),
    ],
)
def test_config_with_invalid_setting_raises_error(settings, message):
    with pytest.raises((ValueError, StrictDataclassError), match=message):
        MsimSogConfig(**settings)
