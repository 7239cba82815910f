"""The hyperparameters of training. A preset's flat `recipe` object can override each of them."""

import math
from collections.abc import Sequence
from dataclasses import field
from typing import Annotated, NamedTuple, TypedDict

from pydantic import ConfigDict, Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt
from pydantic.dataclasses import dataclass

from ..records import Example
from .augmentation import Fraction
from .augmentation.gazetteer_noise import GazetteerNoiseSettings
from .augmentation.negatives import NegativeSettings
from .augmentation.structure.composer import CompositionSettings
from .augmentation.variations import VariationSettings


class AugmentationCounts(NamedTuple):
    """The number of generated samples of each kind in one epoch."""

    swapped: int
    noisy: int
    negatives: int
    variations: int
    compositions: int


class Schedule(TypedDict):
    """The `TrainingArguments` that depend on the size of the dataset."""

    per_device_train_batch_size: int
    learning_rate: float
    num_train_epochs: int


@dataclass(frozen=True, kw_only=True, config=ConfigDict(strict=True, extra="forbid", allow_inf_nan=False))
class Recipe(VariationSettings, NegativeSettings, GazetteerNoiseSettings, CompositionSettings):
    """The hyperparameters that `TrainingArguments` lacks. The base classes define those of the augmentations.

    Raises:
        pydantic.ValidationError: If a field is unknown, has another type, or is out of range.
    """

    # Pretrained components. A source is "auto" (selected by language), "none", a Hub id or a directory.
    # `sentence_encoder` may also be "large": a larger model, selected by language.
    vectors: str = "none"
    sentence_encoder: str = "none"  # frozen; input to the linear intent classifier and the out-of-scope scorer
    sentence_layer: NonNegativeInt = 4  # its layer that feeds the fine channel; English only, as others don't gain
    encoder: str | None = None  # fine-tuned under the fine channel
    encoder_rate: PositiveFloat = 5e-5  # its learning rate at hidden size 768; inversely proportional to the size

    # Vocabularies
    word_pieces: bool = True  # whether the fine channel splits English words
    min_count: PositiveInt = 1  # minimum document frequency of a word or bigram with an embedding
    ngram_lengths: Sequence[PositiveInt] = (3, 4)  # of the linear classifier's character n-grams

    # The default schedule. The number of samples in a run is proportional to the square root of the dataset size.
    samples_per_sqrt_size: NonNegativeFloat = 1400
    small_data_samples_per_sqrt_size: NonNegativeFloat = 2200  # applies up to `small_data_max_samples`
    small_data_max_samples: NonNegativeInt = 120_000
    encoder_samples_per_sqrt_size: NonNegativeFloat = 900
    encoder_max_epochs: PositiveFloat = 10
    min_steps: PositiveInt = 200  # also the whole schedule of an intent-only dataset with a sentence encoder
    batch_size: PositiveInt = 64
    learning_rate: PositiveFloat = 0.004
    large_data_size: NonNegativeInt = 3000  # number of examples from which `large_data_learning_rate` applies
    large_data_learning_rate: PositiveFloat = 0.003
    encoder_batch_size: PositiveInt = 32
    encoder_head_learning_rate: PositiveFloat = 0.002  # of the layers above a fine-tuned encoder
    max_batch_tokens: PositiveInt = 4096  # padding included
    averaging: bool = False  # whether the final weights are an exponential moving average (EMA)
    ema_horizon: Fraction = 0.1  # the fraction of the steps that the EMA covers
    early_stopping_epochs: NonNegativeInt = 0  # epochs without improvement before the best is restored; 0 disables
    evaluation_count: PositiveInt = 5  # evaluations and checkpoints per run; early stopping has one per epoch

    # Without validation data: the held-out split, and the final stage of fine-tuning on all examples.
    validation_fraction: Fraction = 0.15
    max_validation_size: NonNegativeInt = 2000
    fine_tune_epoch_ratio: PositiveFloat = 0.25  # relative to the first stage
    fine_tune_learning_rate_ratio: PositiveFloat = 0.75
    fine_tune_repeats: PositiveInt = 3  # occurrences of each held-out example per epoch

    # Continued training after a small change to the data. After a larger one, the base model is only a warm start.
    max_incremental_fraction: Fraction = 0.25  # of the examples that are new or relabelled
    incremental_schedule_ratio: PositiveFloat = 0.15  # relative to the schedule from scratch
    incremental_learning_rate_ratio: PositiveFloat = 0.5
    head_learning_rate_ratio: PositiveFloat = 20  # relative to the incremental learning rate
    reference_loss_weight: NonNegativeFloat = 5.0  # of the KL divergence from the base model on unchanged examples
    changed_sample_ratio: PositiveFloat = 0.3  # changed examples are oversampled to this fraction of an epoch

    # The total number of generated samples, unless one epoch needs more.
    pool_size: NonNegativeInt = 24_000
    encoded_pool_size: NonNegativeInt = 4000  # applies if the sentence encoder must encode them

    # The linear intent classifier, the out-of-scope scorer and calibration
    svm_cost: PositiveFloat = 2.0
    sentence_weight: NonNegativeFloat = 1.5  # norm of the sentence embedding; the n-gram vector has norm 1
    unseen_slot_weight: Annotated[float, Field(gt=0, le=1)] = 0.003  # prior of a slot that an intent never had
    prior_smoothing: NonNegativeFloat = 5  # added to each intent's example count
    neural_weight_midpoint: NonNegativeFloat = 25  # examples per intent at which the network has half its weight
    min_neural_weight: Annotated[float, Field(gt=0, le=1)] = 0.2
    max_examples: PositiveInt = 256  # stored sentence embeddings per intent
    fold_count: Annotated[int, Field(ge=2)] = 5
    min_held_out_size: NonNegativeInt = 300  # with fewer held-out examples, cross-validation sets the threshold
    min_validation_size: NonNegativeInt = 50  # the same for a validation split, which may differ from the training data
    calibration_prior: NonNegativeFloat = 2.0  # L2 penalty towards the identity, against overfitting a few examples

    # Distillation
    teacher: str | None = None  # the directory or Hub id of a modeling-msim checkpoint
    teacher_temperature: PositiveFloat = 2.0  # the teacher is overconfident near its training data
    teacher_weight: Fraction = 0.5  # of the soft targets of a labelled example
    unlabelled_threshold: Fraction = 0.2  # minimum familiarity of an unlabelled utterance; many are out of scope
    student_schedule_ratio: PositiveFloat = 1.5  # relative to the default schedule
    # Model config overrides: the variations regularize the student, and reduce what the n-grams add.
    student: dict[str, object] = field(
        default_factory=lambda: {"dropout": 0.2, "embedding_dropout": 0.2, "token_dropout": 0.05, "ngram_weight": 0.3}
    )

    def count_augmentations(self, examples: Sequence[Example]) -> AugmentationCounts:
        """Return the number of generated samples of each kind per epoch.

        Args:
            examples: The training examples.
        """
        count = len(examples)
        return AugmentationCounts(
            swapped=self.count_swapped_copies(examples, boost_multi_slot=not self.encoder),
            noisy=self.count_noisy_copies(count),
            negatives=self.count_negatives(count),
            variations=min(self.variations_per_epoch * count, self.count_variations(count)) if self.teacher else 0,
            compositions=self.count_compositions(count),
        )

    def has_minimal_schedule(self, examples: Sequence[Example]) -> bool:
        """Return whether the network only has to detect synthetic negatives, for which `min_steps` suffices.

        Args:
            examples: The training examples.
        """
        has_slots = any(example["slots"] for example in examples)
        return self.sentence_encoder != "none" and not self.encoder and not has_slots

    def compute_neural_weight(self, examples: Sequence[Example]) -> float:
        """Return the weight of the network's intent logits beside the linear classifier's, in (0, 1].

        Args:
            examples: The training examples.
        """
        if self.has_minimal_schedule(examples):
            return self.min_neural_weight
        examples_per_intent = len(examples) / len({example["intent"] for example in examples})
        return max(self.min_neural_weight, examples_per_intent / (examples_per_intent + self.neural_weight_midpoint))

    def compute_schedule(self, examples: Sequence[Example], batch_size: int | None = None) -> Schedule:
        """Return the default batch size, learning rate and number of epochs.

        Args:
            examples: The training examples.
            batch_size: Overrides the default batch size.
        """
        count = len(examples)
        sqrt_size = count**0.5
        small_data_samples = min(self.small_data_samples_per_sqrt_size * sqrt_size, self.small_data_max_samples)
        sample_count = max(self.samples_per_sqrt_size * sqrt_size, small_data_samples)
        learning_rate = self.learning_rate if count < self.large_data_size else self.large_data_learning_rate
        if self.encoder:
            sample_count = min(self.encoder_samples_per_sqrt_size * sqrt_size, self.encoder_max_epochs * count)
            learning_rate = self.encoder_head_learning_rate
        elif self.has_minimal_schedule(examples):
            sample_count = 0
        sample_count *= self.student_schedule_ratio if self.teacher else 1
        batch_size = batch_size or (self.encoder_batch_size if self.encoder else self.batch_size)
        steps_per_epoch = math.ceil((count + sum(self.count_augmentations(examples))) / batch_size)
        epochs = math.ceil(max(self.min_steps, sample_count / batch_size) / steps_per_epoch)
        return {"per_device_train_batch_size": batch_size, "learning_rate": learning_rate, "num_train_epochs": epochs}
