"""The configuration of MSIM-SOG."""

from dataclasses import field
from typing import Literal

from huggingface_hub.dataclasses import strict

from ..checkpoint.migrations.config import ConfigDict
from .configuration_base import IntentSlotConfig


@strict
class MsimSogConfig(IntentSlotConfig):
    """The configuration of `MsimSogModel`. See `IntentSlotConfig` for the inherited parameters.

    Args:
        lstm_size: The output size of the BiLSTM, summed over both directions.
        attention_size: The output size of the self-attention, which is concatenated with the BiLSTM's output.
        attention_key_size: The size of the self-attention's queries and keys.
        second_lstm: Whether each channel ends with a unidirectional LSTM, as in the paper.
        slot_window: Whether to apply a residual convolution to the fused states, which improves slot boundaries.
        gate: "sog" for the second-order gate, or "mlwa" for the scalar adapter of the "w/o SOG" ablation.
        num_cycles: The number of SF-update and ID-update iterations. 0 is the "w/o joint learning" ablation.
        intent_to_slot: Whether to run the SF-update.
        slot_to_intent: Whether to run the ID-update.
        slot_pooling: How the ID-update pools the tokens. The paper's "sum" grows with the utterance length.
        encoder_config: The config of a fine-tuned encoder that feeds the token channel; empty for none.
        encoder_int8: Whether the ONNX export quantizes that encoder to int8.
        use_structure_head: Whether to add a `StructureHead`, which outputs `structure_logits`.
        structure_size: The output size of each of its BiLSTM layers.
    """

    model_type = "msim_sog"

    lstm_size: int = 128
    attention_size: int = 32
    attention_key_size: int = 32
    second_lstm: bool = False
    slot_window: bool = True
    gate: Literal["sog", "mlwa"] = "sog"
    num_cycles: int = 2
    intent_to_slot: bool = True
    slot_to_intent: bool = True
    slot_pooling: Literal["sum", "mean"] = "mean"
    encoder_config: ConfigDict = field(default_factory=dict)
    encoder_int8: bool = True
    use_structure_head: bool = False
    structure_size: int = 64

    @property
    def channel_size(self) -> int:
        """The size of the states of the token and word channels."""
        return self.lstm_size + self.attention_size

    def validate_lstm_size(self) -> None:
        """Check that `lstm_size` is divisible between the two directions."""
        if self.lstm_size % 2:
            raise ValueError(f"lstm_size must be even, got {self.lstm_size}.")
