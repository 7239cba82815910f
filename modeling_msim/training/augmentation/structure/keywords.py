"""A naive Bayes classifier that checks whether a composed utterance still belongs to its example's intent."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import pairwise

from .analysis import SLOT_MASK, split_words

_SMOOTHING = 0.3


class KeywordClassifier:
    """Multinomial naive Bayes with a uniform prior, on the words and bigrams outside slots.

    Args:
        examples: Pairs of a masked, normalized text and its intent.
    """

    def __init__(self, examples: Iterable[tuple[str, str | None]]) -> None:
        self._counts: dict[str, Counter[str | None]] = defaultdict(Counter)
        totals: Counter[str | None] = Counter()
        for masked, intent in examples:
            for term in _extract_terms(masked):
                self._counts[term][intent] += 1
                totals[intent] += 1
        smoothing_mass = _SMOOTHING * len(self._counts)
        self._log_totals = {intent: math.log(total + smoothing_mass) for intent, total in totals.items()}

    def predict_intent(self, masked: str) -> str | None:
        """Return the likeliest intent of the text `masked`, or None if it has no known term."""
        terms = [term for term in _extract_terms(masked) if term in self._counts]
        scores: dict[str | None, float] = defaultdict(float)
        for term in terms:
            for intent, count in self._counts[term].items():
                scores[intent] += math.log1p(count / _SMOOTHING)
        return max(scores, key=lambda intent: scores[intent] - len(terms) * self._log_totals[intent], default=None)


def _extract_terms(masked: str) -> list[str]:
    words = [SLOT_MASK if word[0] == SLOT_MASK else word for word in split_words(masked)]
    return list(dict.fromkeys([*words, *map(" ".join, pairwise(words))]))
