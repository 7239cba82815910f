"""Synthetic out-of-scope examples."""

import math
import random
import string
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from pydantic import NonNegativeFloat, NonNegativeInt

from ...preprocessing.normalizer import normalize_text
from ...preprocessing.pre_tokenizer import PreTokenizer, is_chinese
from ...records import MAX_CHARACTERS, Example
from . import Fraction
from .chitchat import get_chitchat_words
from .copies import split_at_slots

_KEYBOARD_ROWS = ("qwertyuiop", "asdfghjkl", "zxcvbnm")
_MAX_SOURCE_EXAMPLES = 5000


@dataclass(frozen=True)
class NegativeSettings:
    """Hyperparameters of the synthetic out-of-scope examples."""

    synthetic_negative_ratio: NonNegativeFloat = 0.0  # negatives per training example and epoch
    min_synthetic_negatives: NonNegativeInt = 9  # per epoch, unless the ratio is 0
    negative_keep_rate: Fraction = 0.3  # probability that a negative keeps a word of its source utterance
    chitchat_ratio: Fraction = 0.3  # the fraction of negatives that are random chitchat words
    random_string_ratio: Fraction = 0.1  # the fraction that are random keystrokes

    def count_negatives(self, example_count: int) -> int:
        """Return the number of negatives per epoch, random strings included.

        Args:
            example_count: The number of training examples.
        """
        if not self.synthetic_negative_ratio:
            return 0
        return max(math.ceil(self.synthetic_negative_ratio * example_count), self.min_synthetic_negatives)

    def count_random_strings(self, example_count: int) -> int:
        """Return how many of an epoch's negatives are random strings.

        Args:
            example_count: The number of training examples.
        """
        total = self.count_negatives(example_count)
        return max(math.ceil(total * self.random_string_ratio), min(total, self.min_synthetic_negatives) // 2)


def generate_negatives(
    examples: Sequence[Example], pieces: Sequence[str], settings: NegativeSettings, rng: random.Random
) -> Iterator[Example]:
    """Yield an infinite stream of out-of-scope examples: shuffled utterances with most words replaced, and chitchat.

    Real out-of-scope requests share the context words around slots, so those are the most frequent replacements.
    Chitchat words are in random order, so that a chitchat intent remains learnable.

    Args:
        examples: In-scope examples.
        pieces: The model's word pieces, which supply words that `examples` lack.
        settings: The sampling probabilities.
        rng: The source of randomness.
    """
    pre_tokenizer = PreTokenizer(chinese=True)

    def split_words(text: str) -> list[str]:
        return [word for word, _, _ in pre_tokenizer(normalize_text(text))]

    sources = rng.sample(examples, min(len(examples), _MAX_SOURCE_EXAMPLES))
    utterances = [words for example in sources if (words := split_words(example["text"]))]
    tokens = [token for words in utterances for word in words for token in (word if is_chinese(word) else [word])]
    context_words = [
        word for source in sources for word in split_words(" ".join(split_at_slots(source)[::2]))
    ] or tokens
    context_vocabulary = sorted(set(context_words))
    chinese = sum(is_chinese(token) for token in tokens) > len(tokens) / 2
    vocabulary = [piece for piece in pieces if piece.isalpha() and is_chinese(piece) == chinese] or tokens
    replacement_pools = [vocabulary, context_vocabulary, context_vocabulary, tokens, tokens, context_words]
    chitchat_pools = [get_chitchat_words(chinese)] * 3 + [context_words, tokens]
    in_scope_utterances = {tuple(words) for words in utterances}
    while utterances:
        if rng.random() < settings.chitchat_ratio:
            words = [rng.choice(rng.choice(chitchat_pools)) for _ in range(rng.randint(2, 7))]
        else:
            words = [
                word if rng.random() < settings.negative_keep_rate else rng.choice(rng.choice(replacement_pools))
                for word in rng.choice(utterances)
            ]
            words = rng.sample(words, min(len(words), rng.choice([rng.randint(2, 5), len(words)])))
        if tuple(words) in in_scope_utterances:
            words += rng.choices(vocabulary, k=2)
        yield _build_negative(words)


def generate_random_strings(examples: Sequence[Example], rng: random.Random) -> Iterator[Example]:
    """Yield an infinite stream of random keystrokes and, for Chinese data, of runs of one character.

    Args:
        examples: In-scope examples. A character that one of them repeats or consists of is never used for a run.
        rng: The source of randomness.
    """
    texts = [example["text"] for example in examples if is_chinese(example["text"])]
    repeated = {a for text in texts for a, b in pairwise(text * 2 if len(text) == 1 else text) if a == b}
    characters = "".join(rng.sample(texts, min(len(texts), 50)) + get_chitchat_words(chinese=True)) if texts else ""
    run_characters = [character for character in characters if is_chinese(character) and character not in repeated]
    while True:
        alphabets = rng.choices([string.ascii_lowercase, *_KEYBOARD_ROWS], weights=[3, 1, 1, 1], k=rng.randint(1, 4))
        yield _build_negative(["".join(rng.choices(alphabet, k=rng.randint(4, 8))) for alphabet in alphabets])
        if run_characters:
            yield _build_negative([rng.choice(run_characters) * rng.randint(4, 8)])


def _build_negative(words: list[str]) -> Example:
    text = "".join(word if is_chinese(word) else f" {word} " for word in words)
    return {"text": text[:MAX_CHARACTERS], "intent": None, "slots": []}
