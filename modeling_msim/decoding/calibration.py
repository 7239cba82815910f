"""Maps raw scores to probabilities, with parameters that training fits on unseen utterances."""

import math
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

_PROBABILITY_EPSILON = 1e-4  # closer than this to 0 or 1, a span's probability is dominated by rounding error


@dataclass(frozen=True)
class Calibration:
    """Calibration parameters. The defaults leave all scores unchanged and reject nothing.

    Attributes:
        temperature: Divisor of the intent logits.
        slot_scale: Slope of the Platt scaling of a span's logit.
        slot_shift: Intercept of that scaling.
        threshold: Minimum familiarity of an accepted utterance, which approximates the in-scope rejection rate.
        quantiles: Pairs of a cumulative probability and the in-scope score at that quantile.
        tail: Scale of the exponential tails beyond the first and the last quantile.
    """

    temperature: float = 1.0
    slot_scale: float = 1.0
    slot_shift: float = 0.0
    threshold: float = 0.02
    quantiles: Sequence[Sequence[float]] = ()
    tail: float = 3.0

    def __post_init__(self) -> None:
        if not 0 <= self.threshold <= 1:
            raise ValueError(
                f"`threshold` must be from 0 (reject nothing) to 1 (reject everything), got {self.threshold}."
            )

    @cached_property
    def _quantile_scores(self) -> list[float]:
        return [score for _, score in self.quantiles]

    def compute_familiarity(self, in_scope_score: float) -> float | None:
        """Return the fraction of unseen in-scope utterances that score lower, or None without `quantiles`.

        Args:
            in_scope_score: The output of `OutOfScopeScorer`.
        """
        if not self.quantiles:
            return None
        index = bisect_right(self._quantile_scores, in_scope_score)
        if index == 0:
            return self.quantiles[0][0] * math.exp((in_scope_score - self._quantile_scores[0]) / self.tail)
        lower_probability, lower_score = self.quantiles[index - 1]
        if index == len(self.quantiles):
            return 1 - (1 - lower_probability) * math.exp((lower_score - in_scope_score) / self.tail)
        upper_probability, upper_score = self.quantiles[index]
        fraction = (in_scope_score - lower_score) / (upper_score - lower_score)
        return lower_probability + (upper_probability - lower_probability) * fraction

    def calibrate_span_probability(self, probability: float) -> float:
        """Return the Platt-scaled probability of a span.

        Args:
            probability: The span's marginal probability under the CRF.
        """
        return 1 / (1 + math.exp(-self.slot_scale * compute_logit(probability) - self.slot_shift))


def compute_logit(probability: float) -> float:
    """Return the logit of `probability`, smoothed so that it is finite at 0 and 1."""
    return math.log((probability + _PROBABILITY_EPSILON) / (1 - probability + _PROBABILITY_EPSILON))
