"""The slot and intent losses of both model families."""

import torch
from torch import Tensor
from torch.nn import functional

from ..preprocessing.tags import RANDOM_STRING_LABEL
from .configuration_base import IntentSlotConfig
from .layers.crf import MASKED_LOGIT, compute_log_partition


def check_training_labels(labels: Tensor | None, intent_labels: Tensor | None, config: IntentSlotConfig) -> None:
    """Raise an error for a label id that the model has no output for, which the losses would otherwise ignore.

    Args:
        labels: Gold tag ids, or None.
        intent_labels: Gold intent ids, or None. The id after the last intent is valid, and means out of scope.
        config: The model's config.
    """
    for name, ids, max_id in (
        ("labels", labels, config.num_labels - 1),
        ("intent_labels", intent_labels, len(config.intents)),
    ):
        if ids is None:
            continue
        message = (
            f"`{name}` contains an id above the model's maximum of {max_id}. "
            "Build or load the model with `**processor.model_settings`."
        )
        if ids.device.type != "cpu":
            torch._assert_async(ids.max() <= max_id, message)  # avoids a host synchronization in each step
        elif ids.max() > max_id:
            raise ValueError(message)


def compute_slot_loss(emissions: Tensor, labels: Tensor, config: IntentSlotConfig) -> Tensor:
    """Return the slot loss of each utterance, with shape [batch].

    The loss is 0 for an utterance with an unknown slot type or with a slot boundary that the model forbids.

    Args:
        emissions: Tag log-probabilities, with shape [batch, tokens, tags].
        labels: Gold tag ids, with shape [batch, tokens] and `IGNORE_INDEX` at padding.
        config: Provides `crf` and `token_loss_weight`.
    """
    tag_count = emissions.shape[2]
    gold_scores = emissions.gather(2, labels.clamp(0, tag_count - 1)[..., None])[..., 0] * (labels >= 0)
    is_feasible = ((labels < tag_count) & (gold_scores > MASKED_LOGIT / 2)).all(1, keepdim=True)
    token_loss = -(gold_scores * is_feasible).sum(1)
    if not config.crf:
        return token_loss
    path_loss = compute_log_partition(emissions, is_feasible & (labels >= 0)) + token_loss
    return path_loss + config.token_loss_weight * token_loss


def compute_intent_loss(logits: Tensor, labels: Tensor, config: IntentSlotConfig) -> Tensor:
    """Return the intent loss of each utterance, with shape [batch].

    Args:
        logits: The neural network's intent logits, with shape [batch, intents].
        labels: Gold intent ids, with shape [batch]. The id after the last intent means out of scope.
        config: Provides `out_of_scope` and `random_string_margin`.
    """
    intent_count = logits.shape[1]
    is_in_scope = (labels >= 0) & (labels < intent_count)
    loss = -logits.log_softmax(-1).gather(1, labels.clamp(0, intent_count - 1)[:, None])[:, 0] * is_in_scope
    if not config.out_of_scope:
        return loss
    is_random_string = labels == RANDOM_STRING_LABEL
    is_out_of_scope = (labels == intent_count) | is_random_string
    in_scope_logit = logits.logsumexp(-1) + config.random_string_margin * is_random_string
    return (
        loss
        + functional.softplus(-in_scope_logit) * is_in_scope
        + functional.softplus(in_scope_logit) * is_out_of_scope
    )
