"""Builds the featurizer and the untrained model for a dataset."""

import copy
from collections.abc import Sequence

import torch
from huggingface_hub.errors import StrictDataclassError

from ...data import Data
from ...models.layers.int8 import MAX_MATRIX_INT8, quantize_weight
from ...models.modeling_base import IntentSlotModel
from ...models.registry import get_model_class
from ...preprocessing.featurizer import Featurizer
from ...preprocessing.vocabulary import build_featurizer
from ...records import Example
from ..augmentation.structure.labels import has_item_groups, remove_item_groups
from ..augmentation.structure.wordings import collect_wording_texts
from ..presets import Preset, Settings
from ..pretrained.choice import PretrainedComponents


def build_training_featurizer(
    examples: Sequence[Example], data: Data, preset: Preset, pretrained: PretrainedComponents, user_dictionary: str = ""
) -> Featurizer:
    """Build a featurizer with the labels of the whole training split.

    Args:
        examples: The only source of the vocabularies and the gazetteer.
        data: Provides the labels, languages, lookups, synonyms and schema.
        preset: Provides the vocabulary settings.
        pretrained: Provides the word pieces and the encoders' tokenizers.
        user_dictionary: The content of a dictionary in jieba's format.

    Raises:
        ValueError: If a training example is too long for the encoder to fine-tune.
    """
    recipe = preset.recipe
    vectors = pretrained.vectors
    has_items = recipe.structure_samples_per_sqrt_size > 0 and has_item_groups(data.splits["train"])
    featurizer = build_featurizer(
        list(map(remove_item_groups, examples)) if has_items else examples,
        labels_from=list(map(remove_item_groups, data.splits["train"])) if has_items else data.splits["train"],
        public_texts=collect_wording_texts(data.splits["train"], data.languages)
        if recipe.structure_samples_per_sqrt_size
        else (),
        pretrained_pieces=vectors.pieces if vectors else (),
        word_pieces=recipe.word_pieces,
        min_count=recipe.min_count,
        # Without a pretrained vector as a fallback, a rare token needs a trained embedding.
        min_token_count=recipe.min_count if vectors else 1,
        ngram_lengths=recipe.ngram_lengths if preset.model.get("use_linear_classifier") else (),
        lookups=data.lookups,
        synonyms=data.synonyms,
        schema=data.schema,
        languages=data.languages,
        user_dictionary=user_dictionary,
        subwords=pretrained.encoder.subwords if pretrained.encoder else None,
        sentence_subwords=pretrained.sentence_encoder.subwords if pretrained.sentence_encoder else None,
    )
    for example in data.splits["train"] if pretrained.encoder else ():
        if error := featurizer.get_validation_error(example["text"]):
            raise ValueError(f"{data.name}: invalid example starting with {example['text'][:30]!r}: {error}")
    return featurizer


def build_model(
    featurizer: Featurizer, neural_weight: float, preset: Preset, pretrained: PretrainedComponents
) -> IntentSlotModel:
    """Build the preset's model, with the pretrained components loaded.

    Args:
        featurizer: Provides the labels and the vocabulary sizes.
        neural_weight: The result of `Recipe.compute_neural_weight`.
        preset: Provides the model family and its config.
        pretrained: The components to load.

    Raises:
        ValueError: If the preset's `model` section is invalid, or its family doesn't support an encoder.
    """
    model_class = get_model_class(preset.model_type)
    config_keys = model_class.config_class.__dataclass_fields__.keys()
    if unknown_keys := preset.model.keys() - config_keys:
        raise ValueError(f"Preset {preset.name!r} has unknown `model` keys: {', '.join(sorted(unknown_keys))}.")
    if pretrained.encoder and "encoder_config" not in config_keys:
        raise ValueError(
            f"`encoder` requires model_type='msim_sog', but preset {preset.name!r} has {preset.model_type!r}."
        )
    settings: Settings = {**copy.deepcopy(preset.model), **featurizer.model_settings}
    if preset.recipe.structure_samples_per_sqrt_size:
        settings["use_structure_head"] = True
    settings["neural_confidence"] = neural_weight
    settings["vector_size"] = pretrained.vectors.table.shape[1] if pretrained.vectors else 0
    if pretrained.encoder:
        settings["encoder_config"] = pretrained.encoder.config
    if pretrained.sentence_encoder:
        settings |= pretrained.sentence_encoder.config_overrides
    try:
        config = model_class.config_class(**settings)
    except StrictDataclassError as error:
        raise ValueError(f"Preset {preset.name!r} has an invalid `model` entry: {error.__cause__}") from None
    model = model_class(config)
    if pretrained.vectors:
        model.embeddings.vectors.copy_(pretrained.vectors.build_embedding_table(featurizer.pieces.get_vocab()))
    if pretrained.encoder:
        model.get_submodule("pretrained.body").load_state_dict(pretrained.encoder.weights)
    if pretrained.sentence_encoder and model.sentence_encoder:
        pretrained.sentence_encoder.copy_weights_to(model.sentence_encoder)
    return model


@torch.no_grad()
def round_encoder_weights(model: IntentSlotModel) -> None:
    """Round a fine-tuned encoder's weights to the int8 grid of its export, so that both runtimes agree.

    Args:
        model: A trained model. Without such an encoder it is left unchanged.
    """
    if getattr(model, "pretrained", None) and model.config.encoder_int8:
        for layer in model.get_submodule("pretrained.body").modules():
            if isinstance(layer, torch.nn.Linear):
                layer.weight.copy_(torch.mul(*quantize_weight(layer.weight, MAX_MATRIX_INT8)))
