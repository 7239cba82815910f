"""The slot-gated model of Goo et al. 2018, with full attention and a configurable recurrent cell."""

import torch
from torch import Tensor, nn

from .configuration_slot_gated import SlotGatedConfig
from .layers.blocks import AttentionPooling, Bidirectional, Dropout, SelfAttention, gather_positions
from .layers.cells import ILstm, TLstm
from .modeling_base import EncodedBatch, IntentSlotModel

_RNN_CLASSES: dict[str, type[nn.LSTM | nn.GRU]] = {"gru": nn.GRU, "lstm": nn.LSTM, "ilstm": ILstm, "tlstm": TLstm}


class SlotGatedModel(IntentSlotModel):
    """Joint intent detection and slot filling, in which the intent context vector gates the slot context vectors."""

    config: SlotGatedConfig
    config_class = SlotGatedConfig

    def __init__(self, config: SlotGatedConfig) -> None:
        hidden_size = 2 * config.cell_size
        super().__init__(config, slot_size=hidden_size, intent_size=hidden_size)
        self.dropout = Dropout(config.dropout)
        self.encoder = Bidirectional(_RNN_CLASSES[config.cell], config.embedding_size, hidden_size)
        self.slot_attention = SelfAttention(hidden_size, config.cell_size, hidden_size)
        self.intent_attention = AttentionPooling(hidden_size)
        self.gate_weight = nn.Linear(hidden_size, hidden_size, bias=False)
        self.gate_vector = nn.Linear(hidden_size, 1, bias=False)
        self.post_init()

    def encode_batch(
        self, batch: dict[str, Tensor], embeddings: Tensor, vectors: Tensor | None, mask: Tensor
    ) -> EncodedBatch:
        """Return the gated slot representations and the intent representation.

        Args:
            batch: The padded model inputs.
            embeddings: The token embeddings, with shape [batch, tokens, size].
            vectors: The pretrained vector of each token, or None if the model has none.
            mask: False at padding, with shape [batch, tokens].
        """
        states = self.dropout(self.encoder(embeddings, mask))
        slot_context = self.slot_attention(states, mask)
        intent_context = self.intent_attention(states, mask)
        gate = self.gate_vector(torch.tanh(slot_context + self.gate_weight(intent_context)))
        # The final state of the forward RNN is at the last token, and that of the backward RNN at the first.
        cell_size = self.config.cell_size
        last_index = mask.sum(1, keepdim=True) - 1
        final_state = torch.cat([gather_positions(states, last_index)[..., :cell_size], states[:, :1, cell_size:]], -1)
        return EncodedBatch(
            states + slot_context * gate,
            (final_state + intent_context).squeeze(1),
            (embeddings, states),
            [(self.slot_attention, states, mask)],
        )
