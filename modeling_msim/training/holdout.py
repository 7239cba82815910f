"""Splits of the training data: a held-out set, and folds for cross-validation."""

import random
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from ..preprocessing.normalizer import normalize_text
from ..preprocessing.pre_tokenizer import SYMBOL, PreTokenizer
from ..records import Example
from .recipe import Recipe

_MIN_NEAR_DUPLICATE_WORDS = 5  # shorter utterances must be equal to count as duplicates


def split_held_out(
    examples: Sequence[Example], recipe: Recipe, seed: int, excluded_indexes: Collection[int] = ()
) -> tuple[list[Example], list[Example]]:
    """Split off a stratified held-out set of at most a quarter of each intent. Near-duplicates stay together.

    Args:
        examples: The training examples.
        recipe: Provides `validation_fraction` and `max_validation_size`.
        seed: The random seed.
        excluded_indexes: Examples that must not be held out, because a teacher or base model was trained on them.

    Returns:
        The remaining examples and the held-out ones, both in their original order.
    """
    fraction = min(recipe.validation_fraction, recipe.max_validation_size / len(examples))
    totals = Counter(example["intent"] for example in examples)
    groups = [group for group in _group_near_duplicates(examples) if not any(i in excluded_indexes for i in group)]
    random.Random(seed).shuffle(groups)
    held_out_counts: Counter[str | None] = Counter()
    held_out_indexes: set[int] = set()
    for group in groups:
        counts = Counter(examples[index]["intent"] for index in group)
        if all(
            held_out_counts[intent] < fraction * totals[intent]
            and held_out_counts[intent] + count <= totals[intent] / 4
            for intent, count in counts.items()
        ):
            held_out_counts += counts
            held_out_indexes.update(group)
    remaining = [example for index, example in enumerate(examples) if index not in held_out_indexes]
    return remaining, [examples[index] for index in sorted(held_out_indexes)]


def assign_folds(examples: Sequence[Example], fold_count: int, seed: int) -> np.ndarray:
    """Return a stratified fold index for each example. Duplicates and the expansions of a template share a fold.

    Args:
        examples: The examples to partition.
        fold_count: The number of folds.
        seed: The random seed.
    """
    keys = [
        example.get("template") or normalize_text.get_matching_key(example["text"]) or example["text"]
        for example in examples
    ]
    order = random.Random(seed).sample(range(len(examples)), len(examples))
    order.sort(key=lambda index: str(examples[index]["intent"]))
    folds = {key: rank % fold_count for rank, key in enumerate(dict.fromkeys(keys[index] for index in order))}
    return np.array([folds[key] for key in keys])


def _group_near_duplicates(examples: Sequence[Example]) -> list[list[int]]:
    """Return the connected components of `examples` that share a template or differ in at most one word."""
    pre_tokenizer = PreTokenizer()
    example_indexes: list[int] = []
    signatures = []
    for index, example in enumerate(examples):
        words = tuple(word for word, _, kind in pre_tokenizer(normalize_text(example["text"])) if kind != SYMBOL)
        deletions = range(len(words)) if len(words) >= _MIN_NEAR_DUPLICATE_WORDS else ()
        signatures += [hash(words), *(hash(words[:deleted] + words[deleted + 1 :]) for deleted in deletions)]
        signatures += [hash(example["template"])] if "template" in example else []
        example_indexes += [index] * (len(signatures) - len(example_indexes))
    _, first_occurrences, inverse = np.unique(signatures, return_index=True, return_inverse=True)
    edges = (example_indexes, np.array(example_indexes)[first_occurrences][inverse])
    graph = coo_array((np.ones(len(example_indexes)), edges), shape=(len(examples),) * 2)
    groups = defaultdict(list)
    for index, component in enumerate(connected_components(graph, directed=False)[1]):
        groups[component].append(index)
    return list(groups.values())
