"""Loads a pretrained text encoder in float32."""

import json
from dataclasses import dataclass
from pathlib import Path

import torch
from transformers import AutoModel, AutoTokenizer, PreTrainedModel

from ...checkpoint.files import FEATURES_FILE, JsonObject
from ...hub.download import get_public_name, summarize_error
from ...hub.model_card import read_license
from ...preprocessing.subwords import SubwordTokenizer
from .download import download_encoder

_MAX_PARAMETER_COUNT = 500_000_000  # an ONNX file is limited to 2 GB
_RESERVED_POSITION_COUNT = 2  # the RoBERTa family's position ids start at 2


@dataclass(frozen=True)
class Encoder:
    """A pretrained encoder's public name, Transformers config, tokenizer, state dict and license identifier."""

    source: str
    config: JsonObject
    subwords: SubwordTokenizer
    weights: dict[str, torch.Tensor]
    license: str | None = None


def load_encoder(source: str) -> Encoder:
    """Load a pretrained encoder for fine-tuning.

    Args:
        source: The encoder's directory or Hub id.

    Raises:
        OSError: The encoder cannot be downloaded or loaded.
        ValueError: `source` is not a text encoder, or has more than 500 million parameters.
    """
    if Path(source, FEATURES_FILE).exists():
        raise ValueError(f"Expected a plain encoder, but {source} is a modeling-msim model. Did you mean --teacher?")
    try:
        directory = download_encoder(source).directory
    except OSError as error:
        raise type(error)(f"Loading the encoder {source} failed: {error}") from error
    model, subwords = read_encoder(directory, source)
    return Encoder(
        get_public_name(source), serialize_config(model), subwords, get_backbone_weights(model), read_license(directory)
    )


def read_encoder(directory: Path, source: str) -> tuple[PreTrainedModel, SubwordTokenizer]:
    """Return the Transformers model and the tokenizer in a directory. No remote code is run.

    Args:
        directory: The encoder's local directory.
        source: The encoder's name in error messages.
    """
    try:
        model = AutoModel.from_pretrained(directory, dtype=torch.float32, trust_remote_code=False)
        tokenizer = AutoTokenizer.from_pretrained(directory, trust_remote_code=False)
    except Exception as error:
        raise OSError(f"Loading the encoder {source} failed: {summarize_error(error)}") from error
    position_count = getattr(model.config, "max_position_embeddings", 0)
    if model.config.is_encoder_decoder or model.main_input_name != "input_ids" or position_count <= 0:
        raise ValueError(f"Expected a text encoder, but {source} has model_type={model.config.model_type!r}.")
    if not hasattr(tokenizer, "backend_tokenizer"):
        raise ValueError(f"Expected a `tokenizers` tokenizer, but {source} has {type(tokenizer).__name__}.")
    if (count := model.num_parameters()) > _MAX_PARAMETER_COUNT:
        raise ValueError(f"The encoder {source} has {count:,} parameters; the limit is {_MAX_PARAMETER_COUNT:,}.")
    max_length = min(tokenizer.model_max_length, position_count - _RESERVED_POSITION_COUNT)
    return model, SubwordTokenizer(tokenizer.backend_tokenizer.to_str(), max_length)


def serialize_config(model: PreTrainedModel) -> JsonObject:
    """Return an encoder's complete config, without its local path and its remote code references.

    Args:
        model: A Transformers encoder.
    """
    config = json.loads(model.config.to_json_string(use_diff=False))
    return {name: value for name, value in config.items() if name not in ("_name_or_path", "auto_map")}


def get_backbone_weights(model: PreTrainedModel) -> dict[str, torch.Tensor]:
    """Return an encoder's state dict without the pooler, which `build_backbone` omits.

    Args:
        model: A Transformers encoder.
    """
    return {name: weight for name, weight in model.state_dict().items() if not name.startswith("pooler")}
