"""The dialogue state of one call: the reference time, the expected slots and the allowed intents."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from ..preprocessing.featurizer import Featurizer
from ..records import format_slot_name
from ..system_entities.resolver import parse_now


@dataclass(frozen=True)
class DialogueContext:
    """The options of one call, validated against a model.

    Attributes:
        reference_time: The time that relative dates are resolved against; None for the local time.
        expect: The ids of the slot types that the bot has just asked for.
        intents: The ids of the intents that may be ranked; None for all.
    """

    reference_time: datetime | None = None
    expect: Sequence[int] = ()
    intents: Sequence[int] | None = None

    @classmethod
    def from_names(
        cls,
        featurizer: Featurizer,
        now: datetime | str | None = None,
        expect: str | Iterable[str] | None = None,
        intents: str | Iterable[str] | None = None,
    ) -> "DialogueContext":
        """Build a context from slot and intent names.

        Args:
            featurizer: Provides the model's slot types and intents.
            now: An aware `datetime`, or an ISO 8601 string.
            expect: Slot names. A label selects all of its roles, and `city:from` selects one.
            intents: Intent names.

        Raises:
            ValueError: If a name is unknown to the model, or `intents` is empty.
        """
        slot_type_ids: list[int] = []
        if expect:
            aliases = [(slot["label"], format_slot_name(slot)) for slot in featurizer.gazetteer.slots]
            slot_names = _validate_names(expect, [name for pair in aliases for name in pair], "slots", "expect")
            slot_type_ids = [index for index, pair in enumerate(aliases) if slot_names.intersection(pair)]
        intent_ids = None
        if intents is not None:
            intent_names = _validate_names(intents, featurizer.intents, "intents", "intents")
            if not intent_names:
                raise ValueError("`intents` is empty. Expected at least one intent name, or None for all.")
            intent_ids = [index for index, name in enumerate(featurizer.intents) if name in intent_names]
        return cls(None if now is None else parse_now(now), slot_type_ids, intent_ids)

    @cached_property
    def now(self) -> datetime:
        return self.reference_time or parse_now(None)


def _validate_names(names: str | Iterable[str], valid_names: Sequence[str], noun: str, parameter: str) -> set[str]:
    name_set = {names} if isinstance(names, str) else set(names)
    if unknown_names := sorted(map(str, name_set.difference(valid_names))):
        choices = ", ".join(dict.fromkeys(valid_names)) or "none"
        raise ValueError(
            f"`{parameter}` names unknown {noun}: {', '.join(unknown_names)}. The model's {noun} are: {choices}."
        )
    return name_set
