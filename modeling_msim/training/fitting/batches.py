"""Builds the featurized samples of a training run, and orders them into batches."""

import math
import random
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from ...preprocessing.featurizer import Features, Featurizer
from ...preprocessing.tags import IGNORE_INDEX, RANDOM_STRING_LABEL
from ...records import Example, Lookups
from ..augmentation.copies import generate_noisy_copies, generate_swapped_copies
from ..augmentation.negatives import generate_negatives, generate_random_strings
from ..augmentation.structure.composer import Composer
from ..augmentation.structure.corpus import Corpus
from ..augmentation.structure.labels import (
    remove_item_groups,
    uses_item_boundaries,
)
from ..recipe import Recipe

_SORT_WINDOW = 32  # the number of batches whose samples are sorted by length together


class SamplePool(NamedTuple):
    """Featurized samples, of which each epoch draws `samples_per_epoch` without replacement."""

    samples: list[Features]
    samples_per_epoch: int


def encode_examples(examples: Iterable[Example], featurizer: Featurizer) -> list[Features]:
    """Featurize labelled examples, skipping those over the length limit, as a generated one can be.

    Args:
        examples: Real or generated examples.
        featurizer: The featurizer of the model.
    """
    has_items = uses_item_boundaries(featurizer)
    return [
        featurizer.encode_example(remove_item_groups(example) if has_items else example)
        for example in examples
        if not featurizer.get_validation_error(example["text"])
    ]


def _get_surface_forms(featurizer: Featurizer) -> Lookups:
    """Return the lookups of `featurizer` without the canonical values that a `synonyms_only` rule excludes."""
    gazetteer = featurizer.gazetteer
    return {
        label: {form: [] for value, synonyms in entries.items() for form in synonyms or [value]}
        if gazetteer.schema.get(label, {}).get("synonyms_only")
        else entries
        for label, entries in gazetteer.lookups.items()
    }


def _build_composition_pool(
    examples: Sequence[Example], featurizer: Featurizer, count: int, pool_size: int, rng: random.Random
) -> SamplePool:
    """Return single requests and replies composed from `examples`, with slots in lists, exclusions and corrections."""
    compositions = Composer(Corpus(examples, featurizer), rng).generate_slot_contexts() if pool_size else iter(())
    samples = []
    for text, intent in islice(compositions, pool_size):
        for sample in encode_examples([text.to_example(intent)], featurizer):
            samples.append(sample | {"intent_labels": IGNORE_INDEX} if intent is None else sample)
    return SamplePool(samples, min(count, len(samples)))


def build_augmented_pools(
    examples: Sequence[Example], featurizer: Featurizer, recipe: Recipe, epochs: int, max_samples: float, seed: int
) -> list[SamplePool]:
    """Generate and featurize one pool for each kind of augmentation.

    Args:
        examples: The training examples.
        featurizer: The featurizer of the model.
        recipe: The hyperparameters of the augmentations.
        epochs: The number of epochs. Each gets fresh samples if `max_samples` allows it.
        max_samples: The approximate total size of the pools, unless one epoch needs more.
        seed: The random seed.
    """
    rng = random.Random(seed)
    counts = recipe.count_augmentations(examples)
    in_scope = [example for example in examples if example["intent"] is not None]
    random_string_count = recipe.count_random_strings(len(examples))
    pieces = sorted(featurizer.pieces.get_vocab())
    distinct_epochs = min(epochs, max(1, max_samples / max(1, sum(counts) - counts.variations)))

    def build_pool(source: Iterable[Example], count: int, negative_label: int | None = None) -> SamplePool:
        samples = encode_examples(islice(source, round(count * distinct_epochs)), featurizer)
        if negative_label is not None:
            for sample in samples:
                sample["labels"] = [IGNORE_INDEX] * len(sample["labels"])
                sample["intent_labels"] = negative_label
        return SamplePool(samples, min(count, len(samples)))

    negatives = generate_negatives(in_scope, pieces, recipe, rng)
    return [
        build_pool(generate_swapped_copies(examples, _get_surface_forms(featurizer), recipe, rng), counts.swapped),
        build_pool(generate_noisy_copies(examples, rng), counts.noisy),
        _build_composition_pool(
            examples, featurizer, counts.compositions, round(counts.compositions * distinct_epochs), rng
        ),
        build_pool(negatives, counts.negatives - random_string_count, len(featurizer.intents)),
        build_pool(generate_random_strings(in_scope, rng), random_string_count if in_scope else 0, RANDOM_STRING_LABEL),
    ]


def plan_batches(
    pools: Sequence[SamplePool], epochs: int, batch_size: int, max_tokens: int, seed: int
) -> list[list[Features]]:
    """Return the batches of all epochs, in order. A batch has samples of similar length, to minimize padding.

    Args:
        pools: The pools that each epoch draws from.
        epochs: The number of epochs.
        batch_size: The maximum number of samples in a batch.
        max_tokens: The maximum number of tokens in a batch of several samples, padding included.
        seed: The random seed.
    """
    samples = [sample for pool in pools for sample in pool.samples]
    lengths = np.array([len(sample["input_ids"]) for sample in samples])
    pool_offsets = np.cumsum([0, *(len(pool.samples) for pool in pools)])
    rng = np.random.default_rng(seed)
    batches = []
    for _ in range(epochs):
        drawn_indexes = [
            offset + rng.permutation(len(pool.samples))[: pool.samples_per_epoch]
            for offset, pool in zip(pool_offsets, pools, strict=False)
        ]
        planned = plan_batch_indexes(np.concatenate(drawn_indexes), lengths, batch_size, max_tokens, rng)
        batches += [[samples[index] for index in indexes] for indexes in planned]
    return batches


def plan_batch_indexes(
    indexes: np.ndarray, lengths: np.ndarray, batch_size: int, max_tokens: int, rng: np.random.Generator
) -> list[np.ndarray]:
    """Return the shuffled batches of one epoch, each as indexes of samples of similar length.

    Args:
        indexes: The samples of the epoch.
        lengths: The token count of every sample.
        batch_size: The maximum number of samples in a batch.
        max_tokens: The maximum number of tokens in a batch of several samples, padding included.
        rng: The source of randomness.
    """
    order = rng.permutation(indexes)
    order = np.resize(order, math.ceil(len(order) / batch_size) * batch_size)  # repeats fill the last batch
    batches = []
    for start in range(0, len(order), batch_size * _SORT_WINDOW):
        window = order[start : start + batch_size * _SORT_WINDOW]
        window = window[np.argsort(-lengths[window], kind="stable")]
        while len(window):
            count = max(1, min(batch_size, max_tokens // lengths[window[0]]))
            batches.append(window[:count])
            window = window[count:]
    return [batches[index] for index in rng.permutation(len(batches))]
