"""Restores the pretrained components of a checkpoint for continued training, without any download."""

from pathlib import Path

import torch

from ...checkpoint.export_cache import remove_checksum
from ...inference.runtime import load_or_export_graphs
from ...models.modeling_base import IntentSlotModel
from ...preprocessing.featurizer import Featurizer
from .choice import PretrainedComponents
from .encoders import Encoder
from .frozen_encoder import FrozenEncoder
from .vectors import Vectors

_SENTENCE_ENCODER_FIELDS = ("sentence_encoder_config", "sentence_window", "sentence_layer", "sentence_pooling")


def load_components_from_checkpoint(
    directory: Path, model: IntentSlotModel, featurizer: Featurizer, device: str | torch.device = "cpu"
) -> PretrainedComponents:
    """Return the pretrained components that a checkpoint contains.

    Args:
        directory: The checkpoint directory, from which the sentence encoder's ONNX graph is read.
        model: The checkpoint's model. A fine-tuned encoder is returned with its fine-tuned weights.
        featurizer: The checkpoint's featurizer.
        device: The training device.
    """
    config = model.config
    license_id = config.training.get("license")
    vectors = None
    if config.vector_size:
        table = model.embeddings.vectors.cpu().numpy()
        pieces = {id_: piece for piece, id_ in featurizer.pieces.get_vocab().items()}
        ids = table.any(1).nonzero()[0]
        vectors = Vectors(config.training.get("vectors") or "", [pieces[id_] for id_ in ids], table[ids], license_id)
    sentence_encoder = None
    if model.sentence_encoder and featurizer.sentence_subwords:
        sentence_encoder = FrozenEncoder(
            source=config.training.get("sentence_encoder") or "",
            config_overrides={name: getattr(config, name) for name in _SENTENCE_ENCODER_FIELDS},
            subwords=featurizer.sentence_subwords,
            state_dict=model.sentence_encoder.state_dict(),
            graph=remove_checksum(load_or_export_graphs(directory)[1]),
            device=torch.device(device),
            license=license_id,
        )
    encoder = None
    if featurizer.subwords:
        weights = model.pretrained.body.state_dict()
        source = config.training.get("encoder") or ""
        encoder = Encoder(source, config.encoder_config, featurizer.subwords, weights, license_id)
    return PretrainedComponents(vectors, sentence_encoder, encoder)
