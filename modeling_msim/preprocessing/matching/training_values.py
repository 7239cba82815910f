"""The slot values of the training data, stored as text if they are frequent and as fingerprints otherwise."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from zlib import crc32

from ...records import Example
from ..normalizer import Normalizer, hash_text
from ..pre_tokenizer import split_units
from ..tags import get_all_slots
from .fingerprints import LONG_NUMBER_PATTERN, compute_fingerprint, encode_unit, find_fingerprints

MIN_PUBLIC_COUNT = 3  # a string that occurs in fewer utterances is private, unless a pretrained vocabulary has it
_MAX_RARE_VALUE_UNITS = 12  # a longer rare value is unlikely to recur, and is not stored

HashCounts = dict[str, dict[int, int]]  # slot label -> hash of a value -> number of utterances


def get_slot_values(example: Example, normalizer: Normalizer) -> set[tuple[str, str]]:
    """Return `(label, matching key)` for each slot of `example`.

    Args:
        example: A labelled example.
        normalizer: Computes the matching keys.
    """
    return {
        (slot["label"], normalizer.get_matching_key(example["text"][slot["start"] : slot["end"]]))
        for slot in get_all_slots(example)
    }


def count_values(examples: Iterable[Example], normalizer: Normalizer) -> dict[str, dict[str, int]]:
    """Return slot label -> matching key -> the number of distinct utterances with that slot value.

    Args:
        examples: The training examples.
        normalizer: Computes the matching keys.
    """
    counts: dict[str, dict[str, int]] = {}
    occurrences = {
        (normalizer.get_matching_key(example["text"]), value)
        for example in examples
        for value in get_slot_values(example, normalizer)
    }
    for (label, key), count in sorted(Counter(value for _, value in occurrences).items()):
        counts.setdefault(label, {})[key] = count
    return counts


def get_max_key_lengths(keys: Iterable[str]) -> dict[str, int]:
    """Return first character -> the maximum length of the `keys` that start with it.

    Args:
        keys: Matching keys.
    """
    return {key[:1]: len(key) for key in sorted(keys, key=len)}


def hash_values(counts: Mapping[str, Mapping[str, int]]) -> tuple[HashCounts, dict[str, int]]:
    """Return the `counts` and `max_key_lengths` of a `TrainingValues`.

    Args:
        counts: Slot label -> matching key -> number of utterances.
    """
    hashed = {label: dict(sorted((hash_text(key), n) for key, n in keys.items())) for label, keys in counts.items()}
    return hashed, dict(sorted(get_max_key_lengths(key for keys in counts.values() for key in keys).items()))


@dataclass(frozen=True)
class TrainingValues:
    """The slot values of the training data.

    Attributes:
        texts: Label -> the public values, which are the frequent ones and those of closed slots.
        counts: The utterance counts of the public values, by the CRC32 of their matching keys.
        max_key_lengths: First character -> the maximum length of the keys in `counts` that start with it.
        rare_counts: The utterance counts of the other values, by fingerprint.
    """

    texts: dict[str, list[str]] = field(default_factory=dict)
    counts: HashCounts = field(default_factory=dict)
    max_key_lengths: dict[str, int] = field(default_factory=dict)
    rare_counts: HashCounts = field(default_factory=dict)

    @classmethod
    def from_examples(
        cls, examples: Sequence[Example], normalizer: Normalizer, closed_labels: Collection[str]
    ) -> "TrainingValues":
        """Collect the slot values of `examples`.

        Args:
            examples: The training examples.
            normalizer: Computes the matching keys.
            closed_labels: The labels whose values are all public.
        """
        counts = count_values(examples, normalizer)
        spellings = Counter(
            (slot["label"], example["text"][slot["start"] : slot["end"]])
            for example in examples
            for slot in get_all_slots(example)
        )
        public: dict[str, dict[str, str]] = defaultdict(dict)
        rare: HashCounts = defaultdict(dict)
        for (label, word), _ in spellings.most_common():
            key = normalizer.get_matching_key(word)
            if counts[label][key] >= MIN_PUBLIC_COUNT or label in closed_labels:
                public[label].setdefault(key, word)
            elif not LONG_NUMBER_PATTERN.search(key):
                units = split_units(word, normalizer)
                if 0 < len(units) <= _MAX_RARE_VALUE_UNITS:
                    rare[label][compute_fingerprint(units)] = counts[label][key]
        labels = sorted(public)
        return cls(
            {label: sorted(public[label].values()) for label in labels},
            *hash_values({label: {key: counts[label][key] for key in public[label]} for label in labels}),
            {label: dict(sorted(rare[label].items())) for label in sorted(rare)},
        )

    def contains_value(self, label: str, word: str, normalizer: Normalizer) -> bool:
        """Return whether `word` is a training value of the slot.

        Args:
            label: The slot label.
            word: The text of a span.
            normalizer: Computes the matching key.
        """
        if hash_text(normalizer.get_matching_key(word)) in self.counts.get(label, ()):
            return True
        return (
            label in self.rare_counts and compute_fingerprint(split_units(word, normalizer)) in self.rare_counts[label]
        )

    def find_matches(
        self, units: list[str], gold_values: Collection[tuple[str, str]] = ()
    ) -> Iterator[tuple[str, int, int]]:
        """Yield `(label, first unit, end unit)` for each occurrence of a training value.

        Args:
            units: The matching key of each unit of an utterance.
            gold_values: `get_slot_values` of a training example. Values that occur in no other example are not matched
                (leave-one-out), so that the model does not learn that every slot value is known.
        """
        public_index = self._public_index
        rare_index = self._rare_index
        encoded = list(map(encode_unit, units)) if public_index or rare_index else []
        hits = list(find_fingerprints(encoded, rare_index, _MAX_RARE_VALUE_UNITS)) if rare_index else []
        for start, first_unit in enumerate(units if public_index else ()):
            remaining_length = self.max_key_lengths.get(first_unit[0], 0)
            checksum = 0
            for index in range(start, len(units)):
                remaining_length -= len(units[index])
                if remaining_length < 0:
                    break
                checksum = crc32(encoded[index][0], checksum)  # `hash_text` of the key, computed incrementally
                if checksum in public_index:
                    hits.append((start, index + 1, public_index[checksum]))
        for start, end, entries in hits:
            for label, count in entries:
                if count > 1 or not gold_values or (label, "".join(units[start:end])) not in gold_values:
                    yield label, start, end

    @cached_property
    def _public_index(self) -> dict[int, list[tuple[str, int]]]:
        return _invert_counts(self.counts)

    @cached_property
    def _rare_index(self) -> dict[int, list[tuple[str, int]]]:
        return _invert_counts(self.rare_counts)


def _invert_counts(counts: HashCounts) -> dict[int, list[tuple[str, int]]]:
    """Invert `counts` into a mapping from each hash to its `(label, count)` pairs."""
    index: dict[int, list[tuple[str, int]]] = {}
    for label, label_counts in counts.items():
        for value_hash, count in label_counts.items():
            index.setdefault(value_hash, []).append((label, count))
    return index
