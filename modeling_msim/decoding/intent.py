"""The intent stage: ranks the allowed intents and computes the familiarity."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from ..records import RankedIntent
from .batching import UtteranceOutput
from .calibration import Calibration
from .decisions import IntentRanking
from .out_of_scope import OutOfScopeScorer


@dataclass(frozen=True)
class IntentRanker:
    """Converts intent logits to a ranking of at most `top_k` entries."""

    intent_names: Sequence[str]
    calibration: Calibration
    out_of_scope_scorer: OutOfScopeScorer
    top_k: int

    def __call__(self, output: UtteranceOutput, allowed_ids: Sequence[int] | None) -> IntentRanking:
        """Return the ranking and the familiarity.

        Args:
            output: The network's outputs.
            allowed_ids: The intents that may be ranked; None for all.
        """
        if not self.intent_names:
            return IntentRanking([])
        logits = output.intent_logits
        temperature = self.calibration.temperature
        top_ids, in_scope_score = self.select_top_intents(output, allowed_ids)
        top_logit = logits[top_ids[0]]
        total = sum(
            [math.exp((logits[index] - top_logit) / temperature) for index in allowed_ids or range(len(logits))]
        )
        entries: list[RankedIntent] = [
            {"label": self.intent_names[index], "score": math.exp((logits[index] - top_logit) / temperature) / total}
            for index in top_ids
        ]
        return IntentRanking(entries, 1 / total, self.calibration.compute_familiarity(in_scope_score))

    def select_top_intents(
        self, output: UtteranceOutput, allowed_ids: Sequence[int] | None = None
    ) -> tuple[list[int], float]:
        """Return the ids of the `top_k` intents, and the uncalibrated in-scope score.

        Args:
            output: The network's outputs.
            allowed_ids: The intents that may be ranked; None for all. The in-scope score falls by the logit gap between
                the top intent and the top allowed one.
        """
        logits = output.intent_logits
        top_ids = sorted(allowed_ids or range(len(logits)), key=logits.__getitem__, reverse=True)[: self.top_k]
        network_score = output.in_scope_score + logits[top_ids[0]] - max(logits)
        return top_ids, self.out_of_scope_scorer(network_score, output.vector, top_ids)
