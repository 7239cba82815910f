"""The decisions of the decoding stages. Predictions are built from them, and `evaluate` and `explain` read them."""

from dataclasses import dataclass, field
from typing import NamedTuple

from ..records import Prediction, RankedIntent, Slot
from .batching import UtteranceOutput

CharacterSpan = tuple[int, int]  # start and end, in code points

UNFAMILIAR = "unfamiliar"
NEGATED = "negated"
UNREADABLE = "unreadable"


class IntentRanking(NamedTuple):
    """The top intents with calibrated probabilities, and the familiarity. The default is that of a slots-only model."""

    entries: list[RankedIntent]
    score: float = 0.0
    familiarity: float | None = None


@dataclass(slots=True)
class SegmentDecision:
    """The decisions on one request. They do not depend on the threshold, and all offsets refer to the utterance.

    Attributes:
        start: The offset of `text` in the utterance.
        text: The part of the utterance that the network read.
        output: The network's outputs for `text`.
        ranking: The result of the intent stage.
        slots: The slots that the speaker wants.
        answered_slot: The expected slot that the request is a bare answer for. It is then accepted at any familiarity.
        excluded: The slots that the speaker refuses or retracts.
        excluded_entities: The spans of such system entities outside any slot.
        negation: The span that is prohibited or retracted, if the request is negated.
        is_mention: Whether the request asks about, reports or cancels its action. Its familiarity is then 0.
    """

    start: int
    text: str
    output: UtteranceOutput
    ranking: IntentRanking
    slots: list[Slot]
    answered_slot: str | None = None
    excluded: list[Slot] = field(default_factory=list)
    excluded_entities: list[CharacterSpan] = field(default_factory=list)
    negation: CharacterSpan | None = None
    is_mention: bool = False

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def top_intent(self) -> str | None:
        return self.ranking.entries[0]["label"] if self.ranking.entries else None

    def get_rejection_reason(self, threshold: float) -> str | None:
        """Return `NEGATED` or `UNFAMILIAR`, or None if the request is accepted or the model has no intents.

        Args:
            threshold: The minimum familiarity. 0 accepts every request, and 1 none.
        """
        if not self.ranking.entries or threshold == 0:
            return None
        if self.negation:
            return NEGATED
        familiarity = None if self.answered_slot else self.ranking.familiarity
        return UNFAMILIAR if threshold == 1 or (familiarity is not None and familiarity < threshold) else None


class PredictionTrace(NamedTuple):
    """A prediction with the decisions that it was built from.

    Attributes:
        prediction: What `Predictor.__call__` returns.
        segments: One decision for each entry of `prediction["requests"]`.
        output: The network's outputs for the whole utterance; None if it is unreadable.
    """

    prediction: Prediction
    segments: list[SegmentDecision]
    output: UtteranceOutput | None
