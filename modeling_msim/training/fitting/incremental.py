"""Incremental updates: learn the changed examples, and reproduce the base model's outputs on all others.

Samples of unchanged examples have no labels. Their loss is the KL divergence from a frozen reference network that sees
the same dropout masks, so its gradient is zero until the changed examples move the weights.
"""

import copy
from collections.abc import Sequence
from typing import NamedTuple, cast

import torch
from torch import Tensor
from torch.nn import functional

from ...decoding.context import DialogueContext
from ...decoding.predictor import Predictor
from ...evaluation.scoring import get_span_key
from ...models.modeling_base import IntentSlotModel, IntentSlotOutput
from ...preprocessing.featurizer import PADDING_ID, Features
from ...preprocessing.tags import IGNORE_INDEX, get_all_slots
from ...records import Example
from .batches import SamplePool
from .transfer import get_tag_keys

_TEMPERATURE = 2.0
_NEW_LABEL_LOGIT = -1000.0  # the reference network never predicts a label that the base model lacks


class IncrementalUpdate(NamedTuple):
    """The reference network, the two parts of the training data, and the oversampling factor of the changed part."""

    reference: IntentSlotModel
    unchanged: list[Example]
    changed: list[Example]
    repeats: int


def partition_examples(examples: Sequence[Example], predictor: Predictor) -> tuple[list[Example], list[Example]]:
    """Return the examples that the base model was trained on and reproduces, and the new or relabelled ones.

    Args:
        examples: The current training examples.
        predictor: The base model.
    """
    unchanged_indexes = set()
    for output in predictor.run_network([example["text"] for example in examples]):
        example = examples[output.text_index]
        decision = predictor.decode_segment(example["text"], output, DialogueContext())
        is_rejected = decision.get_rejection_reason(predictor.calibration.threshold) is not None
        if (
            predictor.featurizer.was_trained_on(example["text"])
            and (decision.top_intent == example["intent"] or (is_rejected and example["intent"] is None))
            and set(map(get_span_key, decision.slots)) == set(map(get_span_key, get_all_slots(example)))
        ):
            unchanged_indexes.add(output.text_index)
    changed = [example for index, example in enumerate(examples) if index not in unchanged_indexes]
    return [examples[index] for index in sorted(unchanged_indexes)], changed


@torch.no_grad()
def build_reference_model(model: IntentSlotModel, base_model: IntentSlotModel) -> IntentSlotModel:
    """Return a frozen copy of `model` in training mode, with the labels that `base_model` lacks disabled.

    Args:
        model: A model that has just received the weights of `base_model`.
        base_model: The base model.
    """
    reference = copy.deepcopy(model).requires_grad_(False).train()
    for head, labels, base_labels in (
        (reference.heads.intents, model.config.intents, base_model.config.intents),
        (reference.heads.slots, get_tag_keys(model), get_tag_keys(base_model)),
    ):
        new_labels = set(labels) - set(base_labels)
        head.bias[[index for index, label in enumerate(labels) if label in new_labels]] = _NEW_LABEL_LOGIT
    return reference


def freeze_old_tags(model: IntentSlotModel, base_model: IntentSlotModel) -> None:
    """Zero the gradient of the slot head's rows for the base model's tags, so that it can have a high learning rate.

    Args:
        model: The model to train.
        base_model: The base model.
    """
    base_tags = set(get_tag_keys(base_model))
    is_new = torch.tensor([tag not in base_tags for tag in get_tag_keys(model)])

    def mask_gradient(gradient: Tensor) -> Tensor:
        return gradient * is_new.to(gradient.device, non_blocking=True).view(-1, *[1] * (gradient.dim() - 1))

    for parameter in model.heads.slots.parameters():
        parameter.register_hook(mask_gradient)


def remove_labels(pool: SamplePool) -> SamplePool:
    """Return `pool` with all labels set to `IGNORE_INDEX`, so that only the reference loss applies to it.

    Args:
        pool: Labelled samples.
    """
    samples = [
        {name: value for name, value in sample.items() if not name.endswith("_labels")}
        | {"labels": [IGNORE_INDEX] * len(sample["labels"]), "intent_labels": IGNORE_INDEX}
        for sample in pool.samples
    ]
    return SamplePool(cast(list[Features], samples), pool.samples_per_epoch)


def compute_reference_loss(
    output: IntentSlotOutput,
    reference: IntentSlotOutput,
    inputs: dict[str, Tensor],
    has_out_of_scope: bool,
    weight: float,
) -> Tensor:
    """Return the loss of the unlabelled samples against the reference, divided by the batch size.

    Args:
        output: The output of the model in training.
        reference: The output of the reference network with the same random state.
        inputs: The batch.
        has_out_of_scope: Whether the intent loss has an out-of-scope class with a logit of 0.
        weight: The weight of the divergence.
    """
    logits, reference_logits = (
        functional.pad(item["intent_logits"], (0, int(has_out_of_scope))) for item in (output, reference)
    )
    token_losses = _compute_label_loss(output["emissions"], reference["emissions"], weight)
    losses = _compute_label_loss(logits, reference_logits, weight)
    losses = losses + (token_losses * (inputs["input_ids"] != PADDING_ID)).sum(1)
    is_unlabelled = (inputs["intent_labels"] == IGNORE_INDEX) & (inputs["labels"] == IGNORE_INDEX).all(1)
    return (losses * is_unlabelled).mean()


def _compute_label_loss(logits: Tensor, reference_logits: Tensor, weight: float) -> Tensor:
    """Return the divergence from `reference_logits` times `weight`, plus the negative log-probability of old labels.

    The divergence excludes the new labels, because its weight and temperature would keep them from being learned.
    """
    old_logits = logits.masked_fill(reference_logits < _NEW_LABEL_LOGIT / 2, _NEW_LABEL_LOGIT)
    divergence = _compute_kl_divergence(old_logits, reference_logits)
    return weight * divergence + logits.logsumexp(-1) - old_logits.logsumexp(-1)


def _compute_kl_divergence(logits: Tensor, reference_logits: Tensor) -> Tensor:
    """Return the temperature-scaled KL divergence of `logits` from `reference_logits` over the last axis."""
    log_probabilities = (logits.float() / _TEMPERATURE).log_softmax(-1)
    targets = (reference_logits.float() / _TEMPERATURE).log_softmax(-1)
    return _TEMPERATURE**2 * functional.kl_div(log_probabilities, targets, reduction="none", log_target=True).sum(-1)
