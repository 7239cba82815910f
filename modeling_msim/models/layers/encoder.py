"""Builds pretrained Transformers encoders, and adapts one for fine-tuning."""

from torch import Tensor, nn
from transformers import AutoConfig, AutoModel, PreTrainedModel

from ...checkpoint.migrations.config import ConfigDict
from ...preprocessing.subwords import SUBWORD_PADDING_ID
from .blocks import Gather


def get_hidden_size(encoder_config: ConfigDict) -> int:
    """Return the hidden size of an encoder.

    Args:
        encoder_config: The serialized Transformers config. An empty dict gives 0.
    """
    return AutoConfig.for_model(**encoder_config).hidden_size if encoder_config else 0


def build_backbone(encoder_config: ConfigDict) -> PreTrainedModel:
    """Return a randomly initialized encoder without a pooler. No remote code is run.

    Args:
        encoder_config: The serialized Transformers config.
    """
    config = AutoConfig.for_model(**encoder_config)
    backbone = AutoModel.from_config(config, attn_implementation="eager", trust_remote_code=False)
    if hasattr(backbone, "pooler"):
        backbone.pooler = None
    return backbone


class FineTunedEncoder(nn.Module):
    """Maps each token to the hidden state of the subword in which it starts.

    Args:
        encoder_config: The config of the pretrained encoder.
        embedding_size: The size to which the hidden states are projected.
    """

    def __init__(self, encoder_config: ConfigDict, embedding_size: int) -> None:
        super().__init__()
        self.body = build_backbone(encoder_config)
        # Freezing keeps the embeddings of unseen subwords comparable to those of seen ones, and speeds up each step.
        self.body.get_input_embeddings().requires_grad_(False)
        self.align = Gather()
        self.to_embedding = nn.Linear(self.body.config.hidden_size, embedding_size, bias=False)

    def forward(self, batch: dict[str, Tensor]) -> tuple[Tensor, Tensor]:
        """Return the hidden states, [batch, tokens, hidden_size], and their projection to `embedding_size`.

        Args:
            batch: The model inputs, with `subword_ids` and `subword_index`.
        """
        ids = batch["subword_ids"]
        states = self.body(input_ids=ids.clamp(min=0), attention_mask=(ids != SUBWORD_PADDING_ID).long())[0]
        states = self.align(states, batch["subword_index"])
        return states, self.to_embedding(states)
