"""The slot and intent classification heads."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from ...preprocessing.pre_tokenizer import DIGITS, LETTERS, NUM_WORD_TYPES
from ...preprocessing.tags import BEGIN, END, INSIDE, SINGLE, count_tags, view_by_slot_type
from ..configuration_base import IntentSlotConfig
from .blocks import Dropout
from .crf import MASKED_LOGIT

_FORBIDDEN_TAGS = {BEGIN: [END, SINGLE], INSIDE: [BEGIN, END, SINGLE], END: [BEGIN, SINGLE]}  # by position in the word


class ClassificationHeads(nn.Module):
    """The linear decoders of Eq. 13 and 14.

    Args:
        config: The model's config.
        slot_size: The size of a token's slot representation.
        intent_size: The size of an utterance's intent representation.
    """

    word_boundary_mask: Tensor

    def __init__(self, config: IntentSlotConfig, slot_size: int, intent_size: int) -> None:
        super().__init__()
        self.dropout = Dropout(config.dropout)
        self.lookup_logit_bias = config.lookup_logit_bias
        self.slots = nn.Linear(slot_size, config.num_labels)
        self.intents = nn.Linear(intent_size, max(1, len(config.intents)))
        self.register_buffer("word_boundary_mask", build_word_boundary_mask(len(config.slots)), persistent=False)

    def forward(self, slot_states: Tensor, intent_state: Tensor, batch: dict[str, Tensor]) -> tuple[Tensor, Tensor]:
        """Return the tag scores, [batch, tokens, tags], and the intent logits, [batch, intents].

        Args:
            slot_states: Shape [batch, tokens, slot_size].
            intent_state: Shape [batch, intent_size].
            batch: The model inputs, with `place_ids` and `matches`.
        """
        tag_scores = self.slots(slot_states).float() + functional.embedding(batch["place_ids"], self.word_boundary_mask)
        tag_scores = tag_scores + (batch["matches"] - 1).clamp(0, 1) * self.lookup_logit_bias
        return tag_scores, self.intents(self.dropout(intent_state)).float()


def build_word_boundary_mask(slot_type_count: int) -> Tensor:
    """Return an additive mask, [`place_ids` values, tags], that forbids slot boundaries inside a word or a number.

    Args:
        slot_type_count: The number of slot types.
    """
    mask = torch.zeros(NUM_WORD_TYPES, 4, count_tags(slot_type_count))
    for word_position, tags in _FORBIDDEN_TAGS.items():
        for word_type in (LETTERS, DIGITS):
            view_by_slot_type(mask)[word_type, word_position, :, tags] = MASKED_LOGIT
    return mask.flatten(0, 1)
