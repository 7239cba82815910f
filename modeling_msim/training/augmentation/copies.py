"""Label-preserving copies of training examples: with other slot values, or with typos and filler words."""

import math
import random
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise

from pydantic import NonNegativeFloat, NonNegativeInt

from ...preprocessing.pre_tokenizer import is_chinese
from ...records import Example, Lookups, Slot, get_slot_key
from . import Fraction
from .chitchat import get_chitchat_words
from .structure.labels import get_sorted_slots

_LATIN_WORD_PATTERN = re.compile("[A-Za-z]{4,}")


@dataclass(frozen=True)
class CopySettings:
    """Hyperparameters of value swapping and of noisy copies."""

    swap_values: bool = False  # helps small datasets and examples with several slots
    max_copies: NonNegativeInt = 400  # per epoch and kind; a smaller dataset gets one swapped copy per example
    splice_rate: Fraction = 0.7  # probability of splicing two values, for a slot whose values never repeat
    scramble_rate: Fraction = 0.3  # probability of shuffling such a value's letters, to simulate unknown words
    lookup_value_rate: Fraction = 0.5  # probability that a slot with a lookup table takes its value from it
    noise_ratio: NonNegativeFloat = 0.0  # noisy copies per example and epoch

    def count_swapped_copies(self, examples: Sequence[Example], boost_multi_slot: bool) -> int:
        """Return the number of value-swapped copies per epoch.

        Args:
            examples: The training examples.
            boost_multi_slot: Whether to exceed `max_copies`, up to one copy per two examples with several slots.
        """
        if not self.swap_values or not any(example["slots"] for example in examples):
            return 0
        multi_slot_count = sum(len(example["slots"]) > 1 for example in examples) if boost_multi_slot else 0
        return max(min(len(examples), self.max_copies), multi_slot_count // 2)

    def count_noisy_copies(self, example_count: int) -> int:
        """Return the number of noisy copies per epoch.

        Args:
            example_count: The number of training examples.
        """
        return min(math.ceil(self.noise_ratio * example_count), self.max_copies)


def split_at_slots(example: Example) -> list[str]:
    """Split the text at the slot boundaries. Even indexes are context, and odd indexes are slot values.

    Args:
        example: An example. Its excluded slots count as slots.
    """
    offsets = [0, *(offset for slot in get_sorted_slots(example) for offset in (slot["start"], slot["end"])), None]
    return [example["text"][start:end] for start, end in pairwise(offsets)]


def join_at_slots(parts: Sequence[str], original: Example) -> Example:
    """Build an example from alternating context and slot values; the inverse of `split_at_slots`.

    Args:
        parts: As many strings as `split_at_slots(original)` returns.
        original: Provides the intent, and the requested or excluded slot of each value.
    """
    text = parts[0]
    slots: list[Slot] = []
    excluded: list[Slot] = []
    for slot, value, context in zip(get_sorted_slots(original), parts[1::2], parts[2::2], strict=True):
        (slots if slot in original["slots"] else excluded).append(
            slot | {"start": len(text), "end": len(text) + len(value)}
        )
        text += value + context
    example: Example = {"text": text, "intent": original["intent"], "slots": slots}
    return example | {"excluded": excluded} if excluded else example


def generate_swapped_copies(
    examples: Sequence[Example], lookups: Lookups, settings: CopySettings, rng: random.Random
) -> Iterator[Example]:
    """Yield an infinite stream of copies with resampled slot values, or nothing if no example has a slot.

    Args:
        examples: The examples to copy and to sample values from.
        lookups: Further values for each slot label.
        settings: The sampling probabilities.
        rng: The source of randomness.
    """
    lookup_values = {label: [*entries, *chain(*entries.values())] for label, entries in lookups.items()}
    value_counts: dict[object, Counter[str]] = defaultdict(Counter)
    for example in examples:
        for slot, value in zip(get_sorted_slots(example), split_at_slots(example)[1::2], strict=True):
            value_counts[_get_value_group(example, slot)][value] += 1
    candidates = {group: list(counts) for group, counts in value_counts.items()}
    singleton_ratios = {
        group: list(counts.values()).count(1) / counts.total() for group, counts in value_counts.items()
    }

    def sample_value(example: Example, slot: Slot) -> str:
        if lookup_values.get(slot["label"]) and rng.random() < settings.lookup_value_rate:
            return rng.choice(lookup_values[slot["label"]])
        group = _get_value_group(example, slot)
        value = rng.choice(candidates[group])
        if rng.random() < settings.splice_rate * singleton_ratios[group]:
            value = _splice_values(value, rng.choice(candidates[group]), rng)
        if rng.random() < settings.scramble_rate * singleton_ratios[group]:
            value = _LATIN_WORD_PATTERN.sub(lambda word: "".join(rng.sample(word[0], len(word[0]))), value)
        return value

    sources = [example for example in examples if example["slots"]]
    while sources:
        example = rng.choice(sources)
        parts = split_at_slots(example)
        parts[1::2] = [sample_value(example, slot) for slot in get_sorted_slots(example)]
        yield join_at_slots(parts, example)


def _get_value_group(example: Example, slot: Slot) -> tuple[object, ...]:
    """Return the key of the values that can replace `slot` in `example`: intent, label and role, and script."""
    return example["intent"], get_slot_key(slot)[:2], is_chinese(example["text"])


def _splice_values(first: str, second: str, rng: random.Random) -> str:
    """Concatenate a prefix of `first` and a suffix of `second`, so that only context predicts the span boundaries."""
    separator = "" if is_chinese(first) else " "
    head, tail = (value.split() if separator else list(value) for value in (first, second))
    head_end = rng.randrange(len(head))
    tail_start = rng.randrange(len(tail))
    head_offset, tail_offset = rng.choice([(0, 0), (1, 1), (1, 0)])
    return separator.join(head[: head_end + head_offset] + tail[tail_start + tail_offset :]).strip() or first


def generate_noisy_copies(examples: Sequence[Example], rng: random.Random) -> Iterator[Example]:
    """Yield an infinite stream of copies with typos or filler words, so that these don't imply out of scope.

    Args:
        examples: The examples to copy.
        rng: The source of randomness.
    """
    while examples:
        example = rng.choice(examples)
        parts = split_at_slots(example)
        chinese = is_chinese(example["text"])
        separator = "" if chinese else " "
        filler = separator.join(rng.choices(get_chitchat_words(chinese), k=rng.randint(1, 3)))
        match rng.randrange(3 if chinese else 4):
            case 0 | 1:
                parts[0] = filler + separator + parts[0]
            case 2:
                parts[-1] += separator + filler
            case _:
                parts = [_LATIN_WORD_PATTERN.sub(lambda word: _add_typo(word[0], rng), part) for part in parts]
        yield join_at_slots(parts, example)


def _add_typo(word: str, rng: random.Random) -> str:
    """Delete, duplicate or transpose an inner letter of `word`, with probability 3/7."""
    index = rng.randrange(1, len(word) - 1)
    first = word[index]
    second = word[index + 1]
    replacement = rng.choice([first + second] * 4 + [second, first + first + second, second + first])
    return word[:index] + replacement + word[index + 2 :]
