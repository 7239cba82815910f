"""The settings of the decoding stages. A checkpoint's config stores all of them under the key `answers`."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from ..system_entities.resolver import Conventions


@dataclass(frozen=True)
class DecodingConfig:
    """Parameters that convert the network's outputs to predictions.

    Attributes:
        top_k: The number of intents in a ranking.
        similarity_weight: The weight of the nearest example's cosine similarity in the in-scope score.
        entity_logit_bias: Added to the score of a span that is a system entity of its slot's kind.
        expected_slot_logit_bias: Added to the score of a span of a slot that the bot has asked for.
        answer_words: The maximum number of words beside the value of a bare answer, and in an unknown value.
        answer_familiarity: An unknown value is a bare answer only in an utterance with a lower familiarity.
        slot_intents: For each slot name, the intents that have it. An unfamiliar bare answer is ranked among them.
        boundary_threshold: The minimum probability of a boundary between two requests.
        min_segment_score: A part without a slot is a request of its own only if its top intent has this probability.
        item_threshold: The minimum probability of a boundary between two items.
        negation_threshold: The minimum mean probability over the tokens of a negated request.
        mention_threshold: The minimum mean probability over the tokens of a request that only mentions its action.
        exclusion_threshold: The minimum mean probability over the tokens of an excluded or a correcting value.
        connective_threshold: The minimum probability of a word that retracts a request or extends a prohibition.
        fragment_intents: Intents of greetings and bare values, which are no request of their own beside another.
        action_intents: Intents whose examples are commands. Only those can be merely mentioned.
        ungrouped_labels: Slot labels that never have a numbered group in training data where other labels do.
        number_single_item: Whether the training data gives the group "1" to a request with a single item.
        conventions: The fields of `Conventions`.
    """

    top_k: int = 3
    similarity_weight: float = 20.0
    entity_logit_bias: float = 3.0
    expected_slot_logit_bias: float = 3.0
    answer_words: int = 3
    answer_familiarity: float = 0.2
    slot_intents: dict[str, list[str]] = field(default_factory=dict)
    boundary_threshold: float = 0.5
    min_segment_score: float = 0.7
    item_threshold: float = 0.5
    negation_threshold: float = 0.5
    mention_threshold: float = 0.5
    exclusion_threshold: float = 0.5
    connective_threshold: float = 0.6
    fragment_intents: Sequence[str] = field(default_factory=list)
    action_intents: Sequence[str] = field(default_factory=list)
    ungrouped_labels: Sequence[str] = field(default_factory=list)
    number_single_item: bool = False
    conventions: dict[str, Any] = field(default_factory=lambda: asdict(Conventions()))
