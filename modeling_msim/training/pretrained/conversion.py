"""Converts a pretrained sentence encoder to int8 and ONNX, and verifies the result against the original."""

import json
import unicodedata
from collections.abc import Collection
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import save_file
from tokenizers import Tokenizer, normalizers
from transformers import PreTrainedModel

from ...checkpoint.files import JsonObject
from ...hub.download import summarize_error
from ...inference.sentence_encoder import OnnxSentenceEncoder
from ...models.configuration_base import IntentSlotConfig
from ...models.export.sentence_encoder import export_sentence_encoder
from ...models.layers.encoder import build_backbone
from ...models.layers.int8 import to_int8
from ...models.layers.sentence_encoder import SentenceEncoder, SentencePooler
from ...models.registry import suppress_transformers_logging
from ...preprocessing.normalizer import normalize_text
from .encoders import get_backbone_weights, read_encoder, serialize_config
from .sentence_modules import SentenceModules, read_sentence_modules

METADATA_FILE = "metadata.json"
TOKENIZER_FILE = "tokenizer.json"
INT8_WEIGHTS_FILE = "int8.safetensors"
GRAPH_FILE = "graph.onnx"

_VERIFICATION_TEXTS = (
    "play jazz",
    "stop it",
    "set an alarm for 7 am tomorrow, and wake me up with the news",
    "明天天气",
)
_MIN_COSINE_SIMILARITY = 0.95  # int8 quantization alone leaves about 0.99


@dataclass(frozen=True)
class ConversionOptions:
    """How to convert a sentence encoder.

    Attributes:
        layer: The layer whose token states are returned too; 0 for none.
        scripts: The sorted scripts of the training data, as returned by `get_script`.
        prompt: A prompt that the encoder was trained with but does not declare.
        ignores_case: Whether the encoder receives lowercase text even if its tokenizer is cased.
    """

    layer: int = 0
    scripts: tuple[str, ...] = ("CJK", "LATIN")
    prompt: str = ""
    ignores_case: bool = False


def get_script(letter: str) -> str:
    """Return the first word of a letter's Unicode name, such as LATIN, CJK or THAI.

    Args:
        letter: A single character.
    """
    return unicodedata.name(letter, "").partition(" ")[0]


@suppress_transformers_logging()
@torch.no_grad()
def convert_sentence_encoder(
    source: str, options: ConversionOptions, encoder_directory: Path, output_directory: Path
) -> None:
    """Write the metadata, tokenizer, int8 weights and ONNX graph of a sentence encoder.

    Args:
        source: The encoder's name in error messages.
        options: The conversion options.
        encoder_directory: The original model.
        output_directory: An empty directory.

    Raises:
        ValueError: The encoder's modules or architecture are unsupported.
    """
    model, subwords = read_encoder(encoder_directory, source)
    modules = read_sentence_modules(encoder_directory)
    modules.prompt = modules.prompt or options.prompt
    window = min(subwords.limit, modules.max_length or subwords.limit, IntentSlotConfig.sentence_window)
    tokenizer = Tokenizer.from_str(subwords.definition)
    tokenizer.enable_truncation(window)
    tokenizer.no_padding()
    if modules.prompt and not modules.pools_prompt:
        prompt_encoding = tokenizer.encode(modules.prompt)
        modules.pooling["prompt_length"] = len(prompt_encoding) - prompt_encoding.special_tokens_mask[-1]
    expected_vectors = _compute_reference_vectors(model, tokenizer, modules)

    is_cased = tokenizer.encode("Play The Music").ids != tokenizer.encode("play the music").ids
    is_cased = is_cased and not options.ignores_case and not modules.lowercases_input
    if modules.prompt:
        prepend_prompt = normalizers.Prepend(modules.prompt)
        tokenizer.normalizer = normalizers.Sequence([prepend_prompt, *filter(None, [tokenizer.normalizer])])
    tokenizer = _prune_vocabulary(model, tokenizer, options.scripts, is_cased)
    overrides = {
        "sentence_encoder_config": serialize_config(model),
        "sentence_window": window,
        "sentence_layer": min(options.layer, model.config.num_hidden_layers),
        "sentence_pooling": modules.pooling,
    }
    try:
        graph = _quantize_and_export(model, modules, overrides, output_directory / INT8_WEIGHTS_FILE)
        _verify_graph(OnnxSentenceEncoder(graph, overrides), tokenizer, expected_vectors)
    except Exception as error:  # each architecture fails in its own way in torch, the exporter or ONNX Runtime
        raise ValueError(
            f"{source} has model_type={model.config.model_type!r}, which is not supported as a sentence encoder: "
            f"{summarize_error(error)}"
        ) from error
    metadata = {"config_overrides": overrides, "is_cased": is_cased}
    (output_directory / METADATA_FILE).write_text(json.dumps(metadata), encoding="utf-8")
    (output_directory / TOKENIZER_FILE).write_text(tokenizer.to_str(), encoding="utf-8")
    (output_directory / GRAPH_FILE).write_bytes(graph)


def _compute_reference_vectors(model: PreTrainedModel, tokenizer: Tokenizer, modules: SentenceModules) -> np.ndarray:
    """Return the unit vectors of `_VERIFICATION_TEXTS` from the unmodified float32 `model` and `tokenizer`."""
    pooler = SentencePooler(modules.pooling)
    pooler.load_state_dict(modules.pooler_weights)
    vectors = []
    for text in _VERIFICATION_TEXTS:
        ids = torch.tensor([tokenizer.encode(modules.prompt + text).ids or [0]])
        vectors.append(pooler(model(input_ids=ids).last_hidden_state, torch.ones_like(ids)))
    return torch.nn.functional.normalize(torch.cat(vectors)).numpy()


def _quantize_and_export(
    model: PreTrainedModel, modules: SentenceModules, overrides: JsonObject, weights_path: Path
) -> bytes:
    """Save the state dict of the int8 `SentenceEncoder` to `weights_path`, and return its ONNX graph."""
    with torch.device("meta"):
        encoder = SentenceEncoder(IntentSlotConfig(**overrides))
    backbone = build_backbone(overrides["sentence_encoder_config"])
    backbone.load_state_dict(get_backbone_weights(model))
    encoder.body = to_int8(backbone)
    encoder.pooler.load_state_dict(modules.pooler_weights, assign=True)
    save_file({name: weight.contiguous() for name, weight in encoder.state_dict().items()}, weights_path)
    return export_sentence_encoder(encoder)


def _verify_graph(runtime: OnnxSentenceEncoder, tokenizer: Tokenizer, expected_vectors: np.ndarray) -> None:
    utterances = [tuple(tokenizer.encode(text).ids or [0]) for text in _VERIFICATION_TEXTS]
    # The reversed copy has the same length as the first utterance, so the graph is also run on a batch of two.
    encodings = runtime.encode_utterances([*utterances, utterances[0][::-1]])
    for text, encoding, expected in zip(_VERIFICATION_TEXTS, encodings, expected_vectors, strict=False):
        if not (similarity := encoding.vector @ expected) >= _MIN_COSINE_SIMILARITY:
            raise ValueError(
                f"the converted and the original vector of {text!r} have cosine similarity {similarity:.3f}; "
                f"expected at least {_MIN_COSINE_SIMILARITY}."
            )


def _prune_vocabulary(
    model: PreTrainedModel, tokenizer: Tokenizer, scripts: Collection[str], is_cased: bool
) -> Tokenizer:
    """Return `tokenizer` without the Unigram pieces that cannot occur in `scripts`, and remove them from `model`."""
    definition = json.loads(tokenizer.to_str())
    if definition["model"]["type"] != "Unigram":
        return tokenizer

    @cache
    def is_usable(character: str) -> bool:
        normalized = normalize_text(character)
        is_in_scripts = not character.isalpha() or get_script(character) in scripts
        return len(normalized) > 1 or ((is_cased or normalized == character) and is_in_scripts)

    # The post-processor and the config refer to special tokens by id, so no id up to the last of them may change.
    special_ids = [*tokenizer.encode("").ids, definition["model"]["unk_id"], model.config.pad_token_id]
    max_special_id = max(id_ or 0 for id_ in special_ids)
    vocabulary = definition["model"]["vocab"]
    if max_special_id >= len(vocabulary):
        return tokenizer
    kept_ids = [id_ for id_, (piece, _) in enumerate(vocabulary) if id_ <= max_special_id or all(map(is_usable, piece))]
    definition["model"]["vocab"] = [vocabulary[id_] for id_ in kept_ids]
    definition["added_tokens"] = [token for token in definition["added_tokens"] if token["id"] <= max_special_id]
    embeddings = model.get_input_embeddings()
    embeddings.weight = torch.nn.Parameter(embeddings.weight[kept_ids])
    model.config.vocab_size = len(kept_ids)
    return Tokenizer.from_str(json.dumps(definition))
