"""The item stage: numbers the groups of slots in a request that lists several items."""

from collections.abc import Sequence
from itertools import accumulate

from ...records import Slot
from ..config import DecodingConfig


def assign_groups(slots: Sequence[Slot], start_probabilities: Sequence[float], config: DecodingConfig) -> None:
    """Set `group` on the slots of one request, in place. Slots of a named group keep it.

    Several items need a label in common, since slots that all differ can describe one item.

    Args:
        slots: The request's requested and excluded slots, in text order.
        start_probabilities: For each slot, the probability that an item starts between the previous slot and its end.
        config: Provides the threshold and the conventions of the training data.
    """
    numbers = list(
        accumulate((probability > config.item_threshold for probability in start_probabilities[1:]), initial=1)
    )
    label_numbers = {(slot["label"], number) for slot, number in zip(slots, numbers, strict=False)}
    if len(label_numbers) == len({label for label, _ in label_numbers}):
        if not config.number_single_item:
            return
        numbers = [1] * len(slots)
    for slot, number in zip(slots, numbers, strict=False):
        if slot["label"] not in config.ungrouped_labels:
            slot.setdefault("group", str(number))
