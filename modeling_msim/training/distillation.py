"""Knowledge distillation: a teacher's probabilities as soft targets for a student.

Both losses are linear in their targets. A sample therefore keeps its hard labels, and stores only the sparse
difference (the "shift") between the soft targets and those labels.
"""

import random
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import groupby, islice
from typing import cast

import numpy as np
import torch
from scipy.special import softmax
from torch import Tensor
from transformers import TrainingArguments

from ..checkpoint.featurizer_io import load_featurizer
from ..checkpoint.files import WEIGHTS_FILE
from ..data import Data
from ..decoding.context import DialogueContext
from ..decoding.predictor import Predictor
from ..hub.download import get_public_name, resolve_checkpoint_directory
from ..models.configuration_base import IntentSlotConfig
from ..models.layers.crf import compute_log_marginals
from ..models.modeling_base import IntentSlotOutput
from ..models.registry import load_model
from ..preprocessing.featurizer import Features, Featurizer
from ..preprocessing.gazetteer import get_matching_key
from ..preprocessing.tags import get_all_slots
from ..records import Example, SlotType, format_slot_name
from .augmentation.variations import generate_variations
from .messages import create_progress_bar
from .pretrained.vectors import Vectors
from .recipe import Recipe

_MIN_TAG_PROBABILITY = 1e-3


class SoftTargetFeatures(Features, total=False):
    """Features with the shifts from their hard labels to their soft targets."""

    tag_shift: tuple[np.ndarray, np.ndarray]  # flat indexes into [tokens, tags], and the values to add there
    intent_shift: np.ndarray


@dataclass(frozen=True)
class Teacher:
    """A modeling-msim model with the same labels as the training data.

    Attributes:
        source: Its Hub id or directory name.
        cache_key: Changes when its weights file does.
        autocast: The precision context for its forward passes.
    """

    predictor: Predictor
    source: str
    cache_key: int
    autocast: torch.autocast


@dataclass(frozen=True)
class TeacherOutput:
    """The teacher's output for one text.

    Attributes:
        example: The text with the predicted labels; None if the teacher rejects it.
        tokenization_hash: The tag probabilities apply only to a student whose tokenization has the same hash.
        tag_indexes: Flat indexes into [tokens, tags] of the marginals above `_MIN_TAG_PROBABILITY`.
        tag_probabilities: Those marginals.
    """

    example: Example | None
    tokenization_hash: int
    tag_indexes: np.ndarray
    tag_probabilities: np.ndarray
    intent_probabilities: np.ndarray


@dataclass(frozen=True)
class DistillationTargets:
    """The teacher's supervision. Empty without a teacher.

    Attributes:
        pseudo_labelled: The user's unlabelled utterances, with the teacher's labels.
        variations: Generated utterances, with the teacher's labels.
        outputs: The teacher's output for each of those texts and for each training text.
    """

    pseudo_labelled: list[Example] = field(default_factory=list)
    variations: list[Example] = field(default_factory=list)
    outputs: dict[str, TeacherOutput] = field(default_factory=dict)


def load_teacher(source: str, examples: Sequence[Example], args: TrainingArguments) -> Teacher:
    """Load a teacher on the training device.

    Args:
        source: A checkpoint directory or a Hub id.
        examples: The training examples.
        args: Provides the device and the precision.

    Raises:
        ValueError: If the teacher's intents and slots differ from those of `examples`.
    """
    directory = resolve_checkpoint_directory(source)
    predictor = load_model(directory).to(args.device).build_predictor(load_featurizer(directory.joinpath))
    slots = [slot for example in examples for slot in get_all_slots(example)]
    data_labels = _format_labels((example["intent"] for example in examples), slots)
    teacher_labels = _format_labels(predictor.featurizer.intents, predictor.featurizer.gazetteer.slots)
    if data_labels != teacher_labels:
        differences = {"teacher": data_labels - teacher_labels, "data": teacher_labels - data_labels}
        details = " ".join(
            f"Missing from the {side}: {', '.join(sorted(names))}." for side, names in differences.items() if names
        )
        raise ValueError(f"Teacher {source} must have the same intents and slots as the training data. {details}")
    autocast = torch.autocast(args.device.type, torch.bfloat16, enabled=args.bf16)
    return Teacher(predictor, get_public_name(source), (directory / WEIGHTS_FILE).stat().st_mtime_ns, autocast)


def generate_soft_labels(
    teacher: Teacher,
    data: Data,
    examples: list[Example],
    unlabelled_texts: list[str],
    vectors: Vectors | None,
    recipe: Recipe,
    seed: int,
) -> DistillationTargets:
    """Run the teacher on the training split, on `unlabelled_texts`, and on generated variations.

    An unlabelled text or a variation is dropped if any split of `data` contains it, or if the teacher rejects it: a
    rejected text may be a hard in-scope one.

    Args:
        teacher: The teacher.
        data: All splits.
        examples: The training examples to generate variations from, without the held-out ones.
        unlabelled_texts: The user's unlabelled utterances.
        vectors: Supply replacement words for the variations.
        recipe: The hyperparameters.
        seed: The random seed.
    """
    used_keys = {get_matching_key(example["text"]) for split in data.splits.values() for example in split}
    outputs = _run_teacher(teacher, [example["text"] for example in data.splits["train"]], recipe)

    def label_texts(texts: Iterable[str], threshold: float | None) -> list[Example]:
        new_texts = {key: text for text in texts if (key := get_matching_key(text)) not in used_keys}
        used_keys.update(new_texts)
        outputs.update(_run_teacher(teacher, list(new_texts.values()), recipe, threshold))
        return [example for text in new_texts.values() if text in outputs and (example := outputs[text].example)]

    pseudo_labelled = label_texts(unlabelled_texts, recipe.unlabelled_threshold)
    sources = [example for example in examples + pseudo_labelled if example["intent"] is not None] or examples
    find_neighbors = vectors.find_neighbors if vectors else None
    texts = generate_variations(sources, data.lookups, find_neighbors, recipe, random.Random(seed))
    variations = label_texts(islice(texts, recipe.count_variations(len(examples) + len(pseudo_labelled))), None)
    return DistillationTargets(pseudo_labelled, variations, outputs)


def _run_teacher(
    teacher: Teacher, texts: list[str], recipe: Recipe, threshold: float | None = None
) -> dict[str, TeacherOutput]:
    """Return the teacher's output for each valid text. `threshold` overrides its out-of-scope threshold."""
    predictor = teacher.predictor.with_overrides(threshold)
    texts = list(dict.fromkeys(texts))
    outputs = {}
    progress = create_progress_bar(predictor.run_network(texts), desc="Running the teacher", total=len(texts), delay=3)
    with teacher.autocast:
        for _, same_length_outputs in groupby(progress, key=lambda output: len(output.emissions)):
            group = list(same_length_outputs)
            emissions = torch.from_numpy(np.stack([output.emissions for output in group])) / recipe.teacher_temperature
            marginals = compute_log_marginals(emissions, torch.ones(emissions.shape[:2], dtype=torch.bool)).exp()
            for output, probabilities in zip(group, marginals.flatten(1).numpy(), strict=True):
                text = texts[output.text_index]
                tag_indexes = np.flatnonzero(probabilities > _MIN_TAG_PROBABILITY)
                decision = predictor.decode_segment(text, output, DialogueContext())
                example: Example = {"text": text, "intent": decision.top_intent, "slots": decision.slots}
                outputs[text] = TeacherOutput(
                    None if decision.get_rejection_reason(predictor.calibration.threshold) else example,
                    _hash_tokenization(output.features),
                    tag_indexes,
                    probabilities[tag_indexes],
                    softmax(np.array(output.intent_logits, np.float32) / recipe.teacher_temperature),
                )
    return outputs


def add_soft_targets(
    features: Features, example: Example, targets: DistillationTargets, featurizer: Featurizer, alpha: float
) -> Features:
    """Return `features` with the targets `alpha * teacher_probabilities + (1 - alpha) * one_hot(labels)`.

    Args:
        features: The features and hard labels of `example`.
        example: The example. If `targets` has no output for its text, `features` is returned unchanged.
        targets: The teacher's supervision.
        featurizer: The student's featurizer.
        alpha: The weight of the teacher, from 0 to 1.
    """
    if (output := targets.outputs.get(example["text"])) is None:
        return features
    result = cast(SoftTargetFeatures, features.copy())
    if _hash_tokenization(features) == output.tokenization_hash:
        gold_indexes = np.arange(len(features["labels"])) * featurizer.num_tags + features["labels"]
        shifts = np.concatenate([output.tag_probabilities, np.full(len(gold_indexes), -1, np.float32)])
        result["tag_shift"] = np.concatenate([output.tag_indexes, gold_indexes]), alpha * shifts
    if example["intent"] is not None:
        one_hot = np.arange(len(output.intent_probabilities)) == features["intent_labels"]
        result["intent_shift"] = alpha * (output.intent_probabilities - one_hot)
    return result


def _format_labels(intents: Iterable[str | None], slots: Iterable[SlotType]) -> set[str]:
    slot_names = {f"slot {format_slot_name(slot)}" for slot in slots}
    return slot_names | {f"intent {intent}" for intent in intents if intent is not None}


def _hash_tokenization(features: Features) -> int:
    return hash((*features["offsets"], *features["place_ids"]))


def collate_shifts(samples: Sequence[Features], featurizer: Featurizer) -> dict[str, np.ndarray]:
    """Return the dense arrays `tag_shift`, [batch, tokens, tags], and `intent_shift`, [batch, intents].

    Args:
        samples: The samples of a batch. Those without soft targets get zeros.
        featurizer: The student's featurizer.
    """
    length = max(len(sample["input_ids"]) for sample in samples)
    tag_shift = np.zeros((len(samples), length, featurizer.num_tags), np.float32)
    intent_shift = np.zeros((len(samples), max(1, len(featurizer.intents))), np.float32)
    for batch_index, sample in enumerate(cast(Sequence[SoftTargetFeatures], samples)):
        if "tag_shift" in sample:
            np.add.at(tag_shift[batch_index].reshape(-1), *sample["tag_shift"])
        intent_shift[batch_index] = sample.get("intent_shift", 0)
    return {"tag_shift": tag_shift, "intent_shift": intent_shift}


def compute_soft_target_loss(
    output: IntentSlotOutput, tag_shift: Tensor, intent_shift: Tensor, config: IntentSlotConfig
) -> Tensor:
    """Return the loss against the soft targets.

    Args:
        output: The model's output, with its loss against the hard labels.
        tag_shift: From `collate_shifts`.
        intent_shift: From `collate_shifts`.
        config: The model's config.
    """
    assert output.loss is not None and output.emissions is not None and output.intent_logits is not None
    tag_weight = 1 + config.token_loss_weight * config.crf
    tag_term = tag_weight * (tag_shift * output.emissions).sum()
    intent_term = (intent_shift * output.intent_logits.log_softmax(-1)).sum()
    return output.loss - (tag_term + intent_term) / len(tag_shift)
