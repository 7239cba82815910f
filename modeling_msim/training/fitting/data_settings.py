"""Derives the model's decoding settings from the training data."""

from collections.abc import Collection

from ...models.modeling_base import IntentSlotModel
from ...preprocessing.featurizer import Featurizer
from ...records import Example, format_slot_name
from ..augmentation.structure.corpus import Corpus
from ..augmentation.structure.labels import get_sorted_slots, uses_item_boundaries
from ..pretrained.cache import load_lunar_festivals
from ..recipe import Recipe


def apply_data_settings(
    model: IntentSlotModel,
    featurizer: Featurizer,
    examples: list[Example],
    pseudo_labelled: list[Example],
    retrieval_intents: Collection[str],
    recipe: Recipe,
    seed: int,
) -> None:
    """Set the entries of `model.config` that depend on the training data.

    Args:
        model: A model that has not been trained on `examples` yet.
        featurizer: Its featurizer.
        examples: The user's examples of this training stage.
        pseudo_labelled: Unlabelled utterances with a teacher's labels.
        retrieval_intents: The intents that have responses in the data.
        recipe: The hyperparameters.
        seed: The random seed.
    """
    model.config.retrieval_intents = [intent for intent in featurizer.intents if intent in retrieval_intents]
    model.config.answers["conventions"]["festivals"] = load_lunar_festivals()
    slot_intent_pairs = {
        (format_slot_name(slot), example["intent"])
        for example in examples
        for slot in example["slots"]
        if example["intent"]
    }
    for slot_name, intent in sorted(slot_intent_pairs):
        model.config.answers["slot_intents"].setdefault(slot_name, []).append(intent)
    if recipe.structure_samples_per_sqrt_size:
        _apply_structure_settings(model, featurizer, examples + pseudo_labelled)


def _apply_structure_settings(model: IntentSlotModel, featurizer: Featurizer, examples: list[Example]) -> None:
    """Store in `model` which intents are fragments or actions, and how `examples` number their items."""
    decoding_settings = model.config.answers
    profiles = Corpus(examples, featurizer).profiles
    decoding_settings["fragment_intents"] = sorted(
        name for name, profile in profiles.items() if name and not profile.is_standalone
    )
    decoding_settings["action_intents"] = sorted(
        name for name, profile in profiles.items() if name and profile.is_action
    )
    slot_lists = [get_sorted_slots(example) for example in examples]
    numbered_lists = [slots for slots in slot_lists if any(slot.get("group", "").isdecimal() for slot in slots)]
    if not numbered_lists or not uses_item_boundaries(featurizer):
        return
    numbered_slots = [slot for slots in numbered_lists for slot in slots]
    grouped_labels = {slot["label"] for slot in numbered_slots if "group" in slot}
    decoding_settings["ungrouped_labels"] = sorted({slot["label"] for slot in numbered_slots} - grouped_labels)
    single_items = [
        any("group" in slot for slot in slots)
        for slots in slot_lists
        if any(slot["label"] in grouped_labels for slot in slots)
        and all(slot.get("group", "1") == "1" for slot in slots)
    ]
    decoding_settings["number_single_item"] = 2 * sum(single_items) > len(single_items)
