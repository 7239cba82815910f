"""Tests the outputs and the loss of the model's forward pass."""

import pytest
import torch
from helpers import build_example

from modeling_msim import MsimProcessor, MsimSogConfig, MsimSogModel
from modeling_msim.checkpoint.migrations.config import migrate_config

EXAMPLES = [
    build_example("play [artist:Nina Simone] now", "play"),
    build_example("stop", "stop"),
    build_example("good morning"),
]
PROCESSOR = MsimProcessor.from_records(EXAMPLES, min_count=1, ngram_lengths=[3])
BATCH = PROCESSOR.collate([PROCESSOR.encode(example) for example in EXAMPLES])
NO_DROPOUT = {"dropout": 0, "embedding_dropout": 0, "token_dropout": 0, "word_dropout": 0}


def build_model(**settings):
    torch.manual_seed(0)
    model = MsimSogModel(MsimSogConfig(**PROCESSOR.model_settings, **NO_DROPOUT, out_of_scope=True, **settings))
    if model.ngrams:
        model.ngrams.bias.copy_(torch.tensor([1.0, -2.0]))
        model.ngrams.tag_odds.uniform_(0.1, 1)
    return model.eval()


def test_evaluation_loss_with_linear_classifier_equals_training_loss():
    model = build_model(use_linear_classifier=True)
    evaluation_output = model(**BATCH)
    training_output = model.train()(**BATCH)
    assert not torch.allclose(evaluation_output.intent_logits, training_output.intent_logits)
    torch.testing.assert_close(evaluation_output.loss, training_output.loss)


@pytest.mark.parametrize("use_autocast", [False, True])
def test_training_mode_gradients_match_automatic_differentiation(monkeypatch, use_autocast):
    monkeypatch.setattr(torch.backends.mkldnn, "enabled", not use_autocast)  # oneDNN needs hardware support for bf16
    model = build_model()
    expected = torch.autograd.grad(model(**BATCH).loss, list(model.parameters()))
    with torch.autocast("cpu", torch.bfloat16, enabled=use_autocast):
        loss = model.train()(**BATCH).loss
    actual = torch.autograd.grad(loss, list(model.parameters()))
    torch.testing.assert_close(actual, expected, atol=0.03 if use_autocast else 1e-5, rtol=0)


def test_crf_loss_of_padded_batch_equals_mean_of_single_losses():
    model = build_model()
    losses = [model(**PROCESSOR.collate([PROCESSOR.encode(example)])).loss for example in EXAMPLES]
    torch.testing.assert_close(model(**BATCH).loss, torch.stack(losses).mean())


def test_in_scope_weights_change_in_scope_score_but_not_intent_logits():
    first = build_model(use_linear_classifier=True, margin_weight=1)(**BATCH)
    second = build_model(use_linear_classifier=True, margin_weight=3)(**BATCH)
    torch.testing.assert_close(first.intent_logits, second.intent_logits)
    torch.testing.assert_close(second.in_scope_score - first.in_scope_score, torch.full((len(EXAMPLES),), 2.0))


def test_neural_confidence_matches_migrated_format_2_weights():
    stored_weights = {"ngram_weight": 5.0, "network_weight": 0.125, "logit_weight": 0.5, "format_version": 2}
    expected = build_model(use_linear_classifier=True, **migrate_config(stored_weights))(**BATCH)
    actual = build_model(use_linear_classifier=True, neural_confidence=0.25)(**BATCH)
    torch.testing.assert_close(dict(actual), dict(expected))


def test_forward_with_unknown_argument_raises_type_error():
    with pytest.raises(TypeError, match="token_type_ids"):
        build_model()(**BATCH, token_type_ids=BATCH["input_ids"])
