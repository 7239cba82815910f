"""The stages of a run: the main one, and a short final one that includes the held-out examples."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import batched

import torch
from transformers import set_seed

from ...decoding.predictor import Predictor
from ...models.modeling_base import IntentSlotModel
from ...preprocessing.featurizer import Features, Featurizer
from ...records import Example
from ..augmentation.structure.wordings import find_wordings
from ..base_model import BaseModel
from ..context import TrainingContext
from ..distillation import add_soft_targets
from ..messages import log_message
from ..presets import Preset
from ..pretrained.choice import PretrainedComponents
from ..pretrained.frozen_encoder import FrozenEncoder
from .batches import SamplePool, build_augmented_pools, encode_examples
from .data_settings import apply_data_settings
from .incremental import IncrementalUpdate, build_reference_model, freeze_old_tags, partition_examples, remove_labels
from .linear_classifier import FeatureMatrix, build_training_matrix, fit_linear_classifier
from .models import build_model, build_training_featurizer
from .structure_head import fit_structure_head
from .transfer import transfer_weights


@dataclass(frozen=True)
class TrainingStage:
    """A model, with the data that its network is trained on.

    Attributes:
        matrix: The features of the linear classifier, if there is one. Its first rows are those of `examples`.
        examples: The real and the pseudo-labelled examples.
        pools: Their samples.
        epoch_size: The number of samples per epoch, generated ones included.
        pool_ratio: Scales the recipe's limit on the number of generated samples.
        update: Set if the model starts from a base model of nearly the same data, and must stay close to it.
    """

    model: IntentSlotModel
    featurizer: Featurizer
    encoder: FrozenEncoder | None
    matrix: FeatureMatrix | None
    examples: list[Example]
    pools: list[SamplePool]
    epoch_size: int
    pool_ratio: float = 1.0
    update: IncrementalUpdate | None = None

    def build_predictor(self) -> Predictor:
        """Return a predictor with the current weights and config, which reuses cached sentence embeddings."""
        predictor = self.model.eval().build_predictor(self.featurizer)
        if (encoder := self.encoder) is None:
            return predictor
        return replace(predictor, network=lambda batch: self.model.run_network(batch | encoder.encode_batch(batch)))

    def precompute_embeddings(self, examples: Sequence[Example]) -> None:
        """Run the sentence encoder, if there is one, on the training device and cache its outputs.

        Args:
            examples: Examples that will be predicted.
        """
        if self.encoder:
            self.encoder.precompute_encodings(self._encode_for_evaluation(examples))

    def build_batch(self, samples: Sequence[Features]) -> dict[str, torch.Tensor]:
        """Return the model's inputs for evaluation mode, on its device.

        Args:
            samples: The featurized utterances of one batch.
        """
        batch = self.featurizer.pad(samples)
        batch |= self.encoder.encode_batch(batch) if self.encoder else {}
        return {name: torch.from_numpy(array).to(self.model.device) for name, array in batch.items()}

    @torch.inference_mode()
    def compute_mean_loss(self, examples: Sequence[Example], batch_size: int) -> float:
        """Return the mean loss per example in evaluation mode.

        Args:
            examples: Labelled examples. Those over the length limit are skipped.
            batch_size: The number of examples per forward pass.
        """
        samples = sorted(self._encode_for_evaluation(examples), key=lambda sample: len(sample["input_ids"]))
        if self.encoder:
            self.encoder.precompute_encodings(samples)
        model = self.model.eval()
        batches = batched(samples, batch_size, strict=False)
        return sum(model(**self.build_batch(batch)).loss.item() * len(batch) / len(samples) for batch in batches)

    def _encode_for_evaluation(self, examples: Sequence[Example]) -> list[Features]:
        return [
            self.featurizer.encode_example(example, training=False)
            for example in examples
            if not self.featurizer.get_validation_error(example["text"])
        ]


def build_first_stage(context: TrainingContext, seed: int) -> TrainingStage:
    """Build the main stage. Its vocabularies and its gazetteer come from `context.first_stage_examples` alone.

    Args:
        context: The inputs of the run.
        seed: The random seed.
    """
    stage = _build_stage(context, context.first_stage_examples, seed)
    if base := context.base_model:
        missing_names = transfer_weights(stage.model, stage.featurizer, base.model, base.featurizer)
        # An earlier release featurized differently, so its weights are only a starting point.
        if missing_names or base.featurizer.pre_tokenizer.version != stage.featurizer.pre_tokenizer.version:
            log_message(f"Continuing from {base.source} with the full schedule: its layers or features differ.")
        else:
            stage = _plan_incremental_update(context, stage, base)
    _fit_structure_head(context, stage, stage.pool_ratio, seed)
    return stage


def _plan_incremental_update(context: TrainingContext, stage: TrainingStage, base: BaseModel) -> TrainingStage:
    """Return `stage` as an incremental update of `base`, or unchanged if too much of the data has changed."""
    recipe = context.preset.recipe
    base_predictor = replace(stage, model=base.model, featurizer=base.featurizer).build_predictor()
    unchanged, changed = partition_examples(stage.examples, base_predictor)
    log_message(f"Continuing from {base.source}. New or changed examples: {len(changed):,}.")
    if (
        context.teacher
        or context.held_out_examples
        or len(changed) > recipe.max_incremental_fraction * len(stage.examples)
    ):
        return stage
    freeze_old_tags(stage.model, base.model)
    changed_samples = encode_examples(changed, stage.featurizer)
    unchanged_samples = encode_examples(unchanged, stage.featurizer)
    changed_size = len(changed_samples) + (sum(recipe.count_augmentations(changed)) if changed else 0)
    repeats = math.ceil(recipe.changed_sample_ratio * stage.epoch_size / changed_size) if changed else 1
    return replace(
        stage,
        pools=[
            remove_labels(SamplePool(unchanged_samples, len(unchanged_samples))),
            SamplePool(changed_samples * repeats, len(changed_samples) * repeats),
        ],
        epoch_size=stage.epoch_size + (repeats - 1) * changed_size,
        pool_ratio=recipe.incremental_schedule_ratio,
        update=IncrementalUpdate(build_reference_model(stage.model, base.model), unchanged, changed, repeats),
    )


def build_final_stage(context: TrainingContext, first: TrainingStage, seed: int, pool_ratio: float) -> TrainingStage:
    """Build a stage on all training examples that starts from the weights of the main stage.

    Args:
        context: The inputs of the run. Its held-out examples are oversampled.
        first: The trained main stage.
        seed: The random seed.
        pool_ratio: The length of this stage relative to the main one.
    """
    stage = _build_stage(context, context.data.splits["train"], seed)
    transfer_weights(stage.model, stage.featurizer, first.model, first.featurizer)
    _fit_structure_head(context, stage, pool_ratio, seed)
    stage = _oversample_examples(context, stage, context.held_out_examples, context.preset.recipe.fine_tune_repeats - 1)
    return replace(stage, pool_ratio=pool_ratio)


def _build_stage(context: TrainingContext, examples: list[Example], seed: int) -> TrainingStage:
    """Build a featurizer and a model for `examples`, and fit everything but the network."""
    preset = context.preset
    recipe = preset.recipe
    encoder = context.pretrained.sentence_encoder
    pseudo_labelled = context.targets.pseudo_labelled
    all_examples = examples + pseudo_labelled
    log_message(f"Featurizing {len(all_examples):,} examples.")
    # The teacher's predicted slot values must not enter the gazetteer.
    vocabulary_examples = examples + [example | {"slots": []} for example in pseudo_labelled]
    featurizer = build_training_featurizer(
        vocabulary_examples, context.data, preset, context.pretrained, context.user_dictionary
    )
    # Utterances that the teacher was trained on are no fair test of the student either.
    teacher_featurizer = context.teacher.predictor.featurizer if context.teacher else None
    if teacher_featurizer and teacher_featurizer.pre_tokenizer.version == featurizer.pre_tokenizer.version:
        featurizer = replace(featurizer, utterances=sorted({*featurizer.utterances, *teacher_featurizer.utterances}))
    set_seed(seed)
    model = build_model(featurizer, recipe.compute_neural_weight(all_examples), preset, context.pretrained)
    samples = _encode_with_soft_targets(context, all_examples, featurizer, recipe.teacher_weight)
    matrix = None
    if model.ngrams and featurizer.intents:
        log_message(f"Fitting the linear classifier to {len(featurizer.intents):,} intents.")
        matrix = build_training_matrix(model.ngrams, samples, featurizer, encoder, recipe)
        fit_linear_classifier(model, matrix, samples, recipe)
    apply_data_settings(model, featurizer, examples, pseudo_labelled, context.data.responses, recipe, seed)
    epoch_size = len(samples) + sum(recipe.count_augmentations(all_examples))
    return TrainingStage(
        model, featurizer, encoder, matrix, all_examples, [SamplePool(samples, len(samples))], epoch_size
    )


def _fit_structure_head(context: TrainingContext, stage: TrainingStage, schedule_ratio: float, seed: int) -> None:
    """Fit the structure head of `stage`, for `schedule_ratio` of its full schedule."""
    recipe = context.preset.recipe
    schedule_size = context.preset.training["num_train_epochs"] * stage.epoch_size
    sample_count = recipe.count_structure_samples(
        schedule_size, len(find_wordings(stage.examples, context.data.languages))
    )
    fit_structure_head(
        stage.model, stage.featurizer, stage.examples, recipe, schedule_ratio * sample_count, context.device, seed
    )


def _oversample_examples(
    context: TrainingContext, stage: TrainingStage, examples: list[Example], repeats: int
) -> TrainingStage:
    """Return `stage` with `repeats` further occurrences of each of `examples` per epoch."""
    samples = _encode_with_soft_targets(context, examples, stage.featurizer, context.preset.recipe.teacher_weight)
    pool = SamplePool(samples * repeats, len(samples) * repeats)
    return replace(stage, pools=[*stage.pools, pool], epoch_size=stage.epoch_size + pool.samples_per_epoch)


def build_sample_pools(context: TrainingContext, stage: TrainingStage, epochs: int, seed: int) -> list[SamplePool]:
    """Return the real and the generated samples of a stage, with their sentence embeddings cached.

    Args:
        context: The inputs of the run.
        stage: The stage.
        epochs: The number of epochs to generate samples for.
        seed: The random seed.
    """
    recipe = context.preset.recipe
    slot_encoder = stage.encoder if stage.model.config.sentence_layer else None
    max_samples = stage.pool_ratio * (recipe.encoded_pool_size if slot_encoder else recipe.pool_size)
    log_message("Generating augmented examples.")
    variations = _encode_with_soft_targets(context, context.targets.variations, stage.featurizer, alpha=1)
    pools = list(stage.pools)
    if update := stage.update:
        unchanged_pools = build_augmented_pools(update.unchanged, stage.featurizer, recipe, epochs, max_samples, seed)
        pools += map(remove_labels, unchanged_pools)
        if update.changed:
            max_samples *= recipe.changed_sample_ratio
            for pool in build_augmented_pools(
                update.changed, stage.featurizer, recipe, epochs * update.repeats, max_samples, seed
            ):
                pools.append(SamplePool(pool.samples, min(len(pool.samples), pool.samples_per_epoch * update.repeats)))
    else:
        pools += build_augmented_pools(stage.examples, stage.featurizer, recipe, epochs, max_samples, seed)
    pools.append(SamplePool(variations, min(len(variations), recipe.count_augmentations(stage.examples).variations)))
    if slot_encoder:
        slot_encoder.precompute_encodings([sample for pool in pools for sample in pool.samples])
    return pools


def _encode_with_soft_targets(
    context: TrainingContext, examples: list[Example], featurizer: Featurizer, alpha: float
) -> list[Features]:
    """Featurize `examples`, mixing any teacher probabilities into the targets with weight `alpha`."""
    return [
        add_soft_targets(sample, example, context.targets, featurizer, alpha)
        for example in examples
        for sample in encode_examples([example], featurizer)
    ]


def build_classifier_matrix(
    examples: Sequence[Example], featurizer: Featurizer, preset: Preset, pretrained: PretrainedComponents
) -> FeatureMatrix:
    """Return the linear classifier's features of `examples`, followed by those of the intent names.

    Args:
        examples: Masked, labelled examples.
        featurizer: The result of `build_training_featurizer`.
        preset: A preset whose model has a linear classifier.
        pretrained: Provides the sentence encoder.
    """
    classifier = build_model(featurizer, 1, preset, pretrained).ngrams
    assert classifier is not None
    samples = [featurizer.encode_example(example) for example in examples]
    return build_training_matrix(classifier, samples, featurizer, pretrained.sentence_encoder, preset.recipe)
