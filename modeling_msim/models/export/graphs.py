"""Exports a model to ONNX graphs."""

import torch
from torch import Tensor
from transformers import PreTrainedModel

from ..configuration_base import IntentSlotConfig
from ..layers.encoder import get_hidden_size
from ..layers.sentence_encoder import get_sentence_vector_size
from .fusion import fuse_layers
from .sentence_encoder import export_sentence_encoder, fuse_encoder
from .tracing import trace_graph


def export_graphs(model: PreTrainedModel, include_sentence_encoder: bool = True) -> list[bytes]:
    """Return the serialized ONNX graph of `model.compute_outputs`, followed by that of the sentence encoder.

    Args:
        model: An `IntentSlotModel`. It is modified in place and is unusable afterwards.
        include_sentence_encoder: Whether to export the sentence encoder, if the model has one.
    """
    sentence_encoder = model.sentence_encoder if include_sentence_encoder else None
    model.sentence_encoder = None
    if getattr(model, "pretrained", None) and model.config.encoder_int8:
        fuse_encoder(model.pretrained.body)
    fuse_layers(model)
    graphs = [trace_graph(model, model.compute_outputs, _build_example_inputs(model.config))]
    return [*graphs, export_sentence_encoder(sentence_encoder)] if sentence_encoder else graphs


def _build_example_inputs(config: IntentSlotConfig) -> dict[str, Tensor]:
    """Return the dummy inputs that `config` requires, for a batch of two utterances with five tokens each."""
    lengths = {"input_ids": 5, "bigram_ids": 6, "place_ids": 5, "word_ids": 4, "word_index": 5}
    lengths |= {"ngram_ids": 7, "subword_ids": 8, "subword_index": 5}
    inputs = {name: torch.ones(2, length, dtype=torch.long) for name, length in lengths.items()}
    inputs["subword_ids"] += 1
    inputs["matches"] = torch.zeros(2, 5, config.num_labels)
    if hidden_size := get_hidden_size(config.sentence_encoder_config):
        inputs["sentence_vectors"] = torch.zeros(2, get_sentence_vector_size(config))
        inputs["sentence_states"] = torch.zeros(2, 5, hidden_size)
    return inputs
