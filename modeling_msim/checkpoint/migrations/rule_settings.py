"""The structure rules that a format 2 checkpoint stores. The migration moves them to the config key `RULES_KEY`."""

from collections.abc import Sequence
from dataclasses import dataclass, field

RULES_KEY = "format_2_rules"

# Format 1 stores no list, and has used this one since release 0.2.0.
_FORMAT_1_DECLINING_REPLIES = (
    "no|nope|no thanks|yes|ok|cancel|stop|quit|skip|help|wait|what|why|never mind|forget it|i don't know|no idea"
    "|not sure|thanks|bye|不|不要|不用|不用了|不是|好|好的|取消|退出|算了|等等|什么|不知道|不清楚|不确定|随便|谢谢|再见"
)


@dataclass(frozen=True)
class StructureRules:
    """The stored rules, under their stored names. The defaults are those of format 1, which never splits or negates.

    Attributes:
        joints: Conjunctions between two requests.
        asides: Fillers, which are no request of their own beside another.
        boundary_odds: The minimum logit of a candidate boundary.
        split_weights: The weight of each feature of a boundary. It is kept if the weighted sum is not negative.
        split_hope: An upper estimate of what decoding the parts adds to that sum, which prunes candidates.
        familiarity_floor: Added to a familiarity before its logarithm is taken.
        prohibition: A regular expression for wording that prohibits an action.
        negative_intents: For each intent whose examples contain negations, the hashes of the stems that they never
            negate. None disables prohibitions.
        non_answers: Replies that decline a question.
    """

    joints: Sequence[str] = ()
    asides: Sequence[str] = ()
    boundary_odds: float = 0.0
    split_weights: dict[str, float] = field(default_factory=dict)
    split_hope: float = 0.0
    familiarity_floor: float = 0.0
    prohibition: str = ""
    negative_intents: dict[str, list[int]] | None = None
    non_answers: Sequence[str] = tuple(_FORMAT_1_DECLINING_REPLIES.split("|"))
