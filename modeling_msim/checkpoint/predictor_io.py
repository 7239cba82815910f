"""Builds the `Predictor` that a checkpoint's config and tensors describe."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ..decoding.batching import Network
from ..decoding.calibration import Calibration
from ..decoding.config import DecodingConfig
from ..decoding.out_of_scope import OutOfScopeScorer
from ..decoding.predictor import Predictor
from ..decoding.structure.base import StructureDecoder
from ..decoding.structure.learned import LearnedStructureDecoder
from ..preprocessing.featurizer import Featurizer
from .migrations.structure_rules import BOUNDARY_TENSOR_NAME, load_rule_based_decoder

DECODER_TENSOR_NAMES = ("examples", BOUNDARY_TENSOR_NAME)  # the model's tensors that are read outside the network


def build_predictor(
    featurizer: Featurizer,
    network: Network,
    config: Mapping[str, Any],
    tensors: Mapping[str, np.ndarray],
    **options: int,
) -> Predictor:
    """Return the predictor of a model.

    Args:
        featurizer: The model's featurizer.
        network: Runs the model on a padded batch.
        config: The model's config, in the current format.
        tensors: Those of `DECODER_TENSOR_NAMES` that the model has.
        options: `batch_tokens` and `threads`, as for `Predictor`.

    Raises:
        ValueError: If the model was trained with another featurizer.
    """
    expected = config.get("vocabulary_fingerprint")
    actual = featurizer.sizes.get("vocabulary_fingerprint")
    if expected not in (None, actual):
        raise ValueError(
            f"The processor does not match the model: expected vocabulary_fingerprint={expected!r}, got {actual!r}."
        )
    decoding_config = DecodingConfig(**config.get("answers", {}))
    scorer = OutOfScopeScorer()
    if "examples" in tensors:
        scorer = scorer.from_table(tensors["examples"], config["example_counts"], decoding_config.similarity_weight)
    structure_decoder = load_rule_based_decoder(config, tensors, featurizer) or (
        LearnedStructureDecoder(decoding_config) if config.get("use_structure_head") else StructureDecoder()
    )
    calibration = Calibration(**config["calibration"])
    return Predictor(featurizer, network, calibration, scorer, decoding_config, structure_decoder, **options)
