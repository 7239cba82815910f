"""The configuration of the slot-gated model."""

from typing import Literal

from huggingface_hub.dataclasses import strict

from .configuration_base import IntentSlotConfig


@strict
class SlotGatedConfig(IntentSlotConfig):
    """The configuration of `SlotGatedModel`. See `IntentSlotConfig` for the inherited parameters.

    Args:
        cell: The encoder's recurrent cell. "tlstm" modifies the input gate of an LSTM, and "ilstm" its forget gate.
        cell_size: The hidden size of each of the encoder's two directions.
    """

    model_type = "slot_gated"

    cell: Literal["gru", "lstm", "ilstm", "tlstm"] = "tlstm"
    cell_size: int = 128
