"""Copies trained weights to a model with other vocabularies or labels."""

from collections.abc import Hashable, Sequence

import torch

from ...models.modeling_base import IntentSlotModel
from ...preprocessing.featurizer import RESERVED_TOKENS, UNKNOWN_ID, Featurizer
from ...preprocessing.tags import get_tag_names
from ...records import get_slot_key

_VOCABULARY_MODULES = ("embeddings.tokens", "word_embeddings.words", "embeddings.bigrams")


@torch.no_grad()
def transfer_weights(
    model: IntentSlotModel, featurizer: Featurizer, source: IntentSlotModel, source_featurizer: Featurizer
) -> list[str]:
    """Copy the parameters of `source` into `model`, matching rows by vocabulary entry or label.

    A new vocabulary entry starts as the unknown entry, and a new label with zero weights.

    Args:
        model: The destination.
        featurizer: The featurizer of `model`.
        source: A trained model of the same family.
        source_featurizer: The featurizer of `source`.

    Returns:
        The names of the parameters that `source` lacks or has in another shape. They keep their initial values.
    """
    row_keys = _get_row_keys(model, featurizer)
    source_row_keys = _get_row_keys(source, source_featurizer)
    source_weights = dict(source.named_parameters())
    missing_names = []
    for name, weight in model.named_parameters():
        module_name = name.rpartition(".")[0]
        source_weight = source_weights.get(name)
        first_fixed_axis = int(module_name in row_keys)
        if source_weight is None or source_weight.shape[first_fixed_axis:] != weight.shape[first_fixed_axis:]:
            missing_names.append(name)
        elif module_name in row_keys:
            indexes = {key: index for index, key in enumerate(source_row_keys[module_name][: len(source_weight)])}
            default_index = UNKNOWN_ID if module_name.endswith(("tokens", "words", "bigrams")) else -1
            source_rows = torch.tensor(
                [indexes.get(key, default_index) for key in row_keys[module_name][: len(weight)]]
            )
            weight[source_rows < 0] = 0
            weight[source_rows >= 0] = source_weight[source_rows[source_rows >= 0]].to(weight)
        else:
            weight.copy_(source_weight)
    return missing_names


def get_tag_keys(model: IntentSlotModel) -> list[str]:
    """Return a key for each tag id that identifies the same tag in any other model.

    Args:
        model: A model.
    """
    return get_tag_names(repr(get_slot_key(slot)) for slot in model.config.slots)


def _get_row_keys(model: IntentSlotModel, featurizer: Featurizer) -> dict[str, Sequence[Hashable]]:
    """Return, by module name in `model`, the `featurizer` entry or label of each row of the module's parameters."""
    piece_ids = featurizer.pieces.get_vocab()
    vocabularies = (
        sorted(piece_ids, key=piece_ids.__getitem__),
        [*RESERVED_TOKENS, *featurizer.words],
        [*RESERVED_TOKENS, *featurizer.bigrams],
    )
    tags = get_tag_keys(model)
    return {
        **dict(zip(_VOCABULARY_MODULES, vocabularies, strict=True)),
        "structure_head.tokens": vocabularies[0],
        "structure_head.bigrams": vocabularies[2],
        "structure_head.tags": tags,
        "embeddings.matches": tags,
        "heads.slots": tags,
        "heads.intents": model.config.intents or [""],
    }
