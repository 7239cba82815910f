"""Unlabelled variations of training utterances, which a teacher labels for distillation."""

import math
import random
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache

from pydantic import NonNegativeFloat, NonNegativeInt, PositiveInt

from ...preprocessing.normalizer import normalize_text
from ...preprocessing.pre_tokenizer import PreTokenizer, is_chinese
from ...records import Example, Lookups
from . import Fraction
from .copies import CopySettings, generate_swapped_copies, split_at_slots

NeighbourSearch = Callable[[str, int], list[str]]  # (word, count) -> the nearest words in embedding space


@dataclass(frozen=True)
class VariationSettings(CopySettings):
    """Hyperparameters of the variations, which start from value-swapped copies."""

    variations_per_sqrt_size: NonNegativeFloat = 400  # total, per square root of the number of examples
    variations_per_epoch: NonNegativeInt = 2  # per training example
    crossover_rate: Fraction = 0.5  # probability of taking the suffix after a slot from another utterance
    value_change_rate: Fraction = 0.25  # probability of replacing a word inside a slot with a neighbour
    context_change_rate: Fraction = 0.08  # the same outside slots
    word_drop_rate: Fraction = 0.04
    neighbour_count: PositiveInt = 40  # candidates for a replacement

    def count_variations(self, example_count: int) -> int:
        """Return the total number of variations to generate.

        Args:
            example_count: The number of training examples.
        """
        return math.ceil(self.variations_per_sqrt_size * example_count**0.5)


def generate_variations(
    examples: Sequence[Example],
    lookups: Lookups,
    find_neighbours: NeighbourSearch | None,
    settings: VariationSettings,
    rng: random.Random,
) -> Iterator[str]:
    """Yield an infinite stream of texts made by value swapping, crossover and word replacement.

    Replacement rates are low, because the teacher is unreliable on unnatural text.

    Args:
        examples: The examples to vary.
        lookups: Further values for each slot label.
        find_neighbours: Supplies replacements, which may be absent from `examples`. If None, they come from `examples`.
        settings: The sampling probabilities.
        rng: The source of randomness.
    """
    pre_tokenizer = PreTokenizer(chinese=True)
    corpus_words = [word for example in examples for word, _, _ in pre_tokenizer(normalize_text(example["text"]))]
    get_replacements: NeighbourSearch = cache(find_neighbours) if find_neighbours else lambda word, count: corpus_words

    def perturb_words(text: str, change_rate: float) -> str:
        normalized = normalize_text(text)
        result = ""
        previous_end = 0
        for word, start, _ in pre_tokenizer(normalized):
            result += normalized[previous_end:start]
            previous_end = start + len(word)
            if rng.random() >= settings.word_drop_rate:
                for unit in word if is_chinese(word) else [word]:
                    is_changed = rng.random() < change_rate
                    result += rng.choice(get_replacements(unit, settings.neighbour_count)) if is_changed else unit
        return result + normalized[previous_end:]

    suffixes: dict[object, list[list[str]]] = defaultdict(list)  # (intent, slot label) -> the parts after that slot
    swapped_copies = generate_swapped_copies(examples, lookups, settings, rng)
    while True:
        example = rng.choice(examples)
        example = next(swapped_copies) if example["slots"] else example
        parts = split_at_slots(example)
        if example["slots"]:
            slot_index = rng.randrange(len(example["slots"]))
            candidates = suffixes[example["intent"], example["slots"][slot_index]["label"]]
            candidates.append(parts[2 * slot_index + 2 :])
            if rng.random() < settings.crossover_rate:
                parts[2 * slot_index + 2 :] = rng.choice(candidates)
        context_rate = settings.context_change_rate if example["slots"] else settings.value_change_rate
        yield "".join(
            perturb_words(part, settings.value_change_rate if index % 2 else context_rate)
            for index, part in enumerate(parts)
        )
