"""The inputs that all stages of a training run share: data splits, pretrained components and teacher outputs."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import torch
from transformers import TrainingArguments

from ..checkpoint.files import read_config
from ..checkpoint.migrations.vocabularies import has_training_set_hashes
from ..data import Data, summarize
from ..preprocessing.entity_spans import infer_slot_kinds
from ..preprocessing.featurizer import Featurizer
from ..preprocessing.gazetteer import get_matching_key
from ..preprocessing.masking import mask_text
from ..records import Example
from .base_model import BaseModel, load_components
from .distillation import DistillationTargets, Teacher, generate_soft_labels, load_teacher
from .holdout import split_held_out
from .messages import log_message
from .presets import Preset, Settings
from .pretrained.choice import PretrainedComponents, fetch_pretrained


@dataclass(frozen=True)
class TrainingContext:
    """The inputs of a training run.

    Attributes:
        first_stage_examples: The training split without any held-out examples.
        held_out_examples: The rest of the training split, which a final stage trains on.
        validation_examples: The examples to evaluate and calibrate on: the validation split, or held-out ones.
        test_examples: The test split. Neither it nor `validation_examples` overlaps with the training data.
    """

    data: Data
    preset: Preset
    pretrained: PretrainedComponents
    base_model: BaseModel | None
    user_dictionary: str
    teacher: Teacher | None
    targets: DistillationTargets
    first_stage_examples: list[Example]
    held_out_examples: list[Example]
    validation_examples: list[Example]
    test_examples: list[Example]
    device: torch.device


def build_training_context(
    data: Data,
    preset: Preset,
    base_model: BaseModel | None,
    user_dictionary: str,
    unlabelled_texts: list[str],
    args: TrainingArguments,
    batch_size: int | None,
) -> TrainingContext:
    """Fetch the pretrained components, split the data, run the teacher and compute the schedule.

    Args:
        data: The masked training data.
        preset: The resolved preset.
        base_model: The model to continue from, if any.
        user_dictionary: The content of a dictionary in jieba's format.
        unlabelled_texts: Utterances for the teacher to label.
        args: Provides the device, the seed and the output directory.
        batch_size: Overrides the total batch size over all processes.
    """
    examples = data.splits["train"]
    _log_data_summary(data)
    if base_model:
        pretrained = load_components(base_model, preset, data, args.device)
    else:
        pretrained = fetch_pretrained(preset, examples, args.device, data.languages)
    preset = _disable_missing_components(preset, pretrained, Path(str(args.output_dir)))
    recipe = preset.recipe
    teacher = load_teacher(recipe.teacher, examples, args) if recipe.teacher else None

    ancestors = [teacher.predictor.featurizer] if teacher else []
    ancestors += [base_model.featurizer] if base_model else []
    splits = _remove_training_overlap(data, ancestors)
    if "validation" in splits:
        first_stage_examples = examples
        held_out_examples: list[Example] = []
    else:
        seen_indexes = {index for index, example in enumerate(examples) if _may_be_in_training_set(ancestors, example)}
        if base_model and len(examples) - len(seen_indexes) <= recipe.max_incremental_fraction * len(examples):
            seen_indexes = set(range(len(examples)))  # a few new examples are no representative sample
        first_stage_examples, held_out_examples = split_held_out(examples, recipe, args.seed, seen_indexes)

    targets = DistillationTargets()
    if teacher:
        targets = generate_soft_labels(
            teacher, data, first_stage_examples, unlabelled_texts, pretrained.vectors, recipe, args.seed
        )
    if unlabelled_texts:
        log_message(
            f"The teacher labelled {len(targets.pseudo_labelled):,} of {len(unlabelled_texts):,} unlabelled "
            "utterances. The others are duplicates, occur in the data, or may be out of scope."
        )
    return TrainingContext(
        data=data,
        preset=preset.with_defaults(examples + targets.pseudo_labelled, batch_size),
        pretrained=pretrained,
        base_model=base_model,
        user_dictionary=user_dictionary,
        teacher=teacher,
        targets=targets,
        first_stage_examples=first_stage_examples,
        held_out_examples=held_out_examples,
        validation_examples=splits.get("validation", held_out_examples),
        test_examples=splits.get("test", []),
        device=args.device,
    )


def _log_data_summary(data: Data) -> None:
    """Log the summary of `data`, and the entity kinds inferred for slots without a schema rule."""
    log_message(summarize(data))
    kinds, _ = infer_slot_kinds(data.splits["train"], data.languages)
    if inferred := [f"{label} ({kind})" for label, kind in kinds.items() if not data.schema.get(label)]:
        log_message(f"Slot kinds inferred from the examples: {', '.join(inferred)}")


def _disable_missing_components(preset: Preset, pretrained: PretrainedComponents, output_directory: Path) -> Preset:
    """Set the "auto" components of `preset` that `pretrained` lacks to "none".

    Raises:
        OSError: If the checkpoint in `output_directory` has such a component.
    """
    existing_config: Settings = {}
    with suppress(OSError, ValueError):
        existing_config = dict(read_config(output_directory))
    overrides: Settings = {}
    for component, config_key, option in (
        ("vectors", "vector_size", "--vectors none"),
        ("sentence_encoder", "sentence_encoder_config", "--preset fast"),
    ):
        if getattr(preset.recipe, component) == "auto" and getattr(pretrained, component) is None:
            if existing_config.get(config_key):
                raise OSError(
                    f"The checkpoint in {output_directory} has pretrained `{component}`, which is unavailable for "
                    f"its replacement. Pass {option} to train without it."
                )
            overrides[component] = "none"
    return replace(preset, recipe=replace(preset.recipe, **overrides))


def _may_be_in_training_set(ancestors: list[Featurizer], example: Example) -> bool:
    """Return whether one of `ancestors` was trained on `example`, or stores no hashes of its training set."""
    return any(
        not has_training_set_hashes(featurizer) or featurizer.was_trained_on(example["text"])
        for featurizer in ancestors
    )


def _remove_training_overlap(data: Data, ancestors: list[Featurizer]) -> dict[str, list[Example]]:
    """Return the validation and test splits of `data` without the training utterances of `data` and `ancestors`."""
    training_keys = {get_matching_key(example["text"]) for example in data.splits["train"]}

    def is_unseen(text: str) -> bool:
        return get_matching_key(text) not in training_keys and not any(item.was_trained_on(text) for item in ancestors)

    splits = {}
    for name in ("validation", "test"):
        if examples := data.splits.get(name):
            splits[name] = [example for example in examples if is_unseen(mask_text(example["text"]))]
            if overlap := len(examples) - len(splits[name]):
                log_message(f"Not scored: {overlap:,} of {len(examples):,} {name} utterances also occur in training.")
    return splits
