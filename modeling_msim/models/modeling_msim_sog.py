"""MSIM-SOG: token and word channels, fused by second-order gates, with a cyclic intent-slot interaction.

Equation numbers and variable names follow the paper. docs/models.md documents how ambiguous equations are interpreted.
"""

import torch
from torch import Tensor, nn

from ..preprocessing.featurizer import PADDING_ID
from .configuration_msim_sog import MsimSogConfig
from .layers.blocks import AttentionPooling, Bidirectional, Dropout, Gather, ResidualConvolution, SelfAttention, run_rnn
from .layers.embeddings import WordEmbeddings
from .layers.encoder import FineTunedEncoder, get_hidden_size
from .layers.gates import AdapterGate, Operand, SecondOrderGate
from .layers.structure import StructureHead
from .modeling_base import EncodedBatch, IntentSlotModel

Gate = SecondOrderGate | AdapterGate


def _build_gate(config: MsimSogConfig) -> Gate:
    return (SecondOrderGate if config.gate == "sog" else AdapterGate)(config.channel_size)


def _apply_gate(gate: Gate, x: Operand, y: Operand) -> Tensor:
    return gate(gate.project_x(x), gate.project_y(y))


class Channel(nn.Module):
    """One channel of section 3.1: self-attention in parallel with a BiLSTM, then an LSTM and MLP attention."""

    def __init__(self, config: MsimSogConfig) -> None:
        super().__init__()
        self.dropout = Dropout(config.dropout)
        self.bilstm = Bidirectional(nn.LSTM, config.embedding_size, config.lstm_size)
        self.attention = SelfAttention(config.embedding_size, config.attention_key_size, config.attention_size)
        self.lstm = nn.LSTM(config.channel_size, config.channel_size, batch_first=True) if config.second_lstm else None
        self.pooling = AttentionPooling(config.channel_size)

    def forward(self, embeddings: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        """Return the states H, [batch, length, channel_size], and their summary S, [batch, 1, channel_size].

        Args:
            embeddings: Shape [batch, length, embedding_size].
            mask: False at padding, with shape [batch, length].
        """
        attended = self.attention(embeddings, mask)
        encoded = self.dropout(torch.cat([self.bilstm(embeddings, mask).to(attended.dtype), attended], -1))
        states = encoded if self.lstm is None else run_rnn(self.lstm, encoded)
        return states, self.pooling(encoded, mask)


class Fusion(nn.Module):
    """The fusion of the token and word channels, section 3.2."""

    def __init__(self, config: MsimSogConfig) -> None:
        super().__init__()
        self.align = Gather()
        self.slot = _build_gate(config)
        self.hidden = _build_gate(config)
        self.intent = _build_gate(config)

    def forward(
        self, token_outputs: tuple[Tensor, Tensor], word_outputs: tuple[Tensor, Tensor], word_index: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Return c_slot, h and c_inte.

        Args:
            token_outputs: H and S of the token channel.
            word_outputs: H and S of the word channel.
            word_index: The index of the word that contains each token, with shape [batch, tokens].
        """
        build_operand = self.slot.build_operand
        token_states, token_summary = map(build_operand, token_outputs)
        aligned_word_states = build_operand(self.align(word_outputs[0], word_index))  # Eq. 8
        word_summary = build_operand(word_outputs[1])
        c_slot = _apply_gate(self.slot, token_states, aligned_word_states)  # Eq. 5
        hidden = _apply_gate(self.hidden, aligned_word_states, token_states)  # Eq. 6
        c_inte = _apply_gate(self.intent, token_summary, word_summary)  # Eq. 7
        return c_slot, hidden, c_inte


class Interaction(nn.Module):
    """The alternating SF-update and ID-update of section 3.3."""

    def __init__(self, config: MsimSogConfig) -> None:
        super().__init__()
        self.num_cycles = config.num_cycles
        self.use_mean_pooling = config.slot_pooling == "mean"
        self.sf_gate = _build_gate(config) if config.num_cycles and config.intent_to_slot else None
        self.id_gate = _build_gate(config) if config.num_cycles and config.slot_to_intent else None
        if self.sf_gate:
            self.sf_weight = nn.Linear(config.channel_size, 1, bias=False)

    def forward(self, c_slot: Tensor, hidden: Tensor, c_inte: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        """Return y_slot and y_inte, with the shapes of `c_slot` and `c_inte`.

        Args:
            c_slot: Shape [batch, tokens, channel_size].
            hidden: Shape [batch, tokens, channel_size].
            c_inte: Shape [batch, 1, channel_size].
            mask: False at padding, with shape [batch, tokens].
        """
        pooling_weights = mask[:, None].to(c_slot.dtype)
        if self.use_mean_pooling:
            pooling_weights = pooling_weights / pooling_weights.sum(2, keepdim=True)
        c_slot_operand = self.sf_gate and self.sf_gate.project_x(self.sf_gate.build_operand(c_slot))
        hidden_operand = self.id_gate and self.id_gate.project_y(self.id_gate.build_operand(hidden))
        y_slot = c_slot
        y_inte = c_inte
        for _ in range(self.num_cycles):
            if self.sf_gate:
                f_inte = self.sf_gate(
                    c_slot_operand, self.sf_gate.project_y(self.sf_gate.build_operand(y_inte))
                )  # Eq. 9
                y_slot = self.sf_weight(f_inte) * c_slot  # Eq. 10
            if self.id_gate:
                gated_states = self.id_gate(self.id_gate.project_x(self.id_gate.build_operand(y_slot)), hidden_operand)
                f_slot = pooling_weights @ gated_states  # Eq. 11
                y_inte = f_slot + c_inte  # Eq. 12
        return y_slot, y_inte


class MsimSogModel(IntentSlotModel):
    """Joint intent detection and slot filling with MSIM-SOG."""

    config: MsimSogConfig
    config_class = MsimSogConfig

    def __init__(self, config: MsimSogConfig) -> None:
        encoder_size = get_hidden_size(config.encoder_config)
        sentence_size = get_hidden_size(config.sentence_encoder_config) if config.sentence_layer else 0
        slot_size = 2 * config.channel_size + encoder_size + sentence_size
        super().__init__(config, slot_size=slot_size, intent_size=config.channel_size + encoder_size)
        self.pretrained = FineTunedEncoder(config.encoder_config, config.embedding_size) if encoder_size else None
        self.from_sentence = nn.Linear(sentence_size, config.embedding_size, bias=False) if sentence_size else None
        self.word_embeddings = WordEmbeddings(config)
        self.token_channel = Channel(config)
        self.word_channel = Channel(config)
        self.fusion = Fusion(config)
        self.window = ResidualConvolution(config.channel_size, config.dropout) if config.slot_window else None
        self.interaction = Interaction(config)
        if config.use_structure_head:
            self.structure_head = StructureHead(config)
        self.post_init()

    def encode_batch(
        self, batch: dict[str, Tensor], embeddings: Tensor, vectors: Tensor | None, mask: Tensor
    ) -> EncodedBatch:
        """Return the slot and intent representations from the token and word channels.

        Args:
            batch: The padded model inputs.
            embeddings: The token embeddings, with shape [batch, tokens, size].
            vectors: The pretrained vector of each token, or None if the model has none.
            mask: False at padding, with shape [batch, tokens].
        """
        if self.pretrained:
            encoder_states, projected_states = self.pretrained(batch)
            embeddings = embeddings + projected_states
        if self.from_sentence:
            sentence_states = self.embedding_dropout(batch["sentence_states"].to(embeddings.dtype))
            embeddings = embeddings + self.from_sentence(sentence_states)
        token_outputs = self.token_channel(embeddings, mask)
        word_embeddings = self.embedding_dropout(self.word_embeddings(batch, vectors, mask))
        word_mask = batch["word_ids"] != PADDING_ID
        word_outputs = self.word_channel(word_embeddings, word_mask)
        c_slot, hidden, c_inte = self.fusion(token_outputs, word_outputs, batch["word_index"])
        if self.window:
            hidden = self.window(hidden, mask)
        y_slot, y_inte = self.interaction(c_slot, hidden, c_inte, mask)
        slot_features = [hidden, y_slot]
        intent_features = [y_inte.squeeze(1)]
        if self.pretrained:  # a skip connection, because `channel_size` is much smaller than the encoder's hidden size
            slot_features.append(encoder_states)
            intent_features.append((encoder_states * mask[..., None]).sum(1) / mask.sum(1, keepdim=True))
        if self.from_sentence:
            slot_features.append(sentence_states)
        return EncodedBatch(
            torch.cat(slot_features, -1),
            torch.cat(intent_features, -1),
            (embeddings, token_outputs[0]),
            [
                (self.token_channel.attention, embeddings, mask),
                (self.word_channel.attention, word_embeddings, word_mask),
            ],
        )
