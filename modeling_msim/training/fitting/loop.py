"""`StageTrainer`: the stock `Trainer` loop over the planned batches of one training stage."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.utils.data import DataLoader
from transformers import PrinterCallback, Trainer, TrainerCallback, TrainingArguments, set_seed
from transformers.trainer import DEFAULT_PROGRESS_CALLBACK
from transformers.trainer_utils import TrainOutput

from ...models.processing_msim import MsimProcessor
from ...preprocessing.featurizer import Features
from ...records import Example
from ..augmentation.gazetteer_noise import GazetteerNoise
from ..context import TrainingContext
from ..distillation import collate_shifts, compute_soft_target_loss
from ..messages import log_message
from ..output import translate_write_errors
from .batches import plan_batches
from .callbacks import StderrProgressCallback, WeightAveragingCallback, find_last_checkpoint
from .incremental import compute_reference_loss
from .models import round_encoder_weights
from .stages import TrainingStage, build_sample_pools

_REFERENCE_HIDDEN_SIZE = 768  # the size to which `Recipe.encoder_rate` applies
_LINEAR_CLASSIFIER_INPUTS = ("ngram_ids", "sentence_ids", "sentence_index")  # not read in training mode


@dataclass
class _EpochSampler:
    """Yields the indexes of one epoch's batches, from `start`. Indexes past the last batch wrap around."""

    batch_count: int
    batches_per_epoch: int
    epoch: int = 0
    start: int = 0

    def __len__(self) -> int:
        return self.batches_per_epoch - self.start

    def __iter__(self) -> Iterator[int]:
        offset = self.epoch * self.batches_per_epoch
        return ((offset + index) % self.batch_count for index in range(self.start, self.batches_per_epoch))


class _BatchLoader(DataLoader):
    """Loads one process's part of each planned batch. It is already sharded, so accelerate doesn't wrap it."""

    def __init__(
        self,
        batches: Sequence[list[Features]],
        sampler: _EpochSampler,
        collate: Callable[[list[Features]], dict[str, Tensor]],
        args: TrainingArguments,
    ) -> None:
        super().__init__(
            batches,  # type: ignore[arg-type]
            batch_size=None,
            sampler=sampler,
            collate_fn=collate,
            pin_memory=args.dataloader_pin_memory and args.device.type == "cuda",
            generator=torch.Generator(),  # the default one would be advanced by each epoch
        )
        self.batches = batches
        self.epoch_sampler = sampler

    def set_epoch(self, epoch: int) -> None:
        self.epoch_sampler.epoch = epoch


class StageTrainer(Trainer):
    """Trains the network of one stage on real and generated samples, with gazetteer noise and weight averaging.

    Args:
        stage: The model and its samples.
        context: The inputs of the run.
        args: Resolved training arguments.
        eval_dataset: The data for `evaluate`, which a subclass must then implement.
        callbacks: Further callbacks.
    """

    def __init__(
        self,
        stage: TrainingStage,
        context: TrainingContext,
        args: TrainingArguments,
        eval_dataset: list[Example] | dict[str, list[Example]] | None = None,
        callbacks: Sequence[TrainerCallback] = (),
    ) -> None:
        if args.label_smoothing_factor:
            raise ValueError(f"`label_smoothing_factor` must be 0 for a CRF loss, got {args.label_smoothing_factor}.")
        self.context = context
        recipe = context.preset.recipe
        use_average = recipe.averaging and not args.load_best_model_at_end
        self._averaging = WeightAveragingCallback(recipe.ema_horizon if use_average else 0)
        super().__init__(
            stage.model,
            args,
            train_dataset=stage.examples,
            eval_dataset=eval_dataset,
            callbacks=[self._averaging, *callbacks],
        )
        self.set_stage(stage)

    def set_stage(self, stage: TrainingStage) -> None:
        """Make the model and the processor of a stage those of this trainer.

        Args:
            stage: The stage.
        """
        self.stage = stage
        self.model = self.model_wrapped = self.callback_handler.model = stage.model.to(self.args.device)
        self.processing_class = self.callback_handler.processing_class = MsimProcessor(stage.featurizer)
        if stage.update:
            stage.update.reference.to(self.args.device)
        recipe = self.context.preset.recipe
        has_noise = recipe.gazetteer_noise and stage.model.config.slots
        self._noise = GazetteerNoise(stage.featurizer.gazetteer, recipe, self.args.device) if has_noise else None

    def report_progress_on_stderr(self) -> None:
        """Replace the stock progress callback with one that leaves stdout empty."""
        self.remove_callback(PrinterCallback if self.args.disable_tqdm else DEFAULT_PROGRESS_CALLBACK)
        if not self.args.disable_tqdm:
            self.add_callback(StderrProgressCallback)

    def train(  # type: ignore[override]
        self, resume_from_checkpoint: str | bool | None = None, trial: Any = None
    ) -> TrainOutput:
        """Run the loop, and leave the model unwrapped and in evaluation mode.

        Args:
            resume_from_checkpoint: A checkpoint directory, or True for the last complete one in `args.output_dir`.
            trial: A trial of a hyperparameter search.
        """
        checkpoint = resume_from_checkpoint
        if checkpoint is True and not (checkpoint := find_last_checkpoint(Path(str(self.args.output_dir)))):
            raise ValueError(f"resume_from_checkpoint=True, but {self.args.output_dir} has no complete checkpoint.")
        self._averaging.resume_checkpoint = Path(checkpoint) if checkpoint else None
        if checkpoint:
            log_message(f"Resuming from {Path(checkpoint).name}.")
        set_seed(self.args.seed)
        output = super().train(str(checkpoint) if checkpoint else None, trial)
        self.accelerator.unwrap_model(self.model, keep_fp32_wrapper=False).eval()
        round_encoder_weights(self.stage.model)
        return output

    def get_train_dataloader(self) -> DataLoader:
        """Generate the augmented samples and plan the batches of all epochs."""
        args = self.args
        batch_size = args.per_device_train_batch_size * args.world_size
        epochs = math.ceil(args.num_train_epochs)
        if args.max_steps > 0:
            epochs = math.ceil(args.max_steps * args.gradient_accumulation_steps * batch_size / self.stage.epoch_size)
        pools = build_sample_pools(self.context, self.stage, epochs, args.seed)
        data_seed = args.seed if args.data_seed is None else args.data_seed
        batches = plan_batches(pools, epochs, batch_size, self.context.preset.recipe.max_batch_tokens, data_seed)
        shards = [batch[args.process_index :: args.world_size] or batch for batch in batches]
        return _BatchLoader(shards, _EpochSampler(len(shards), math.ceil(len(shards) / epochs)), self._collate, args)

    def get_resumed_dataloader(self, dataloader: _BatchLoader, num_batches: int) -> DataLoader:  # type: ignore[override]
        """Return a loader that skips the start of the epoch.

        Args:
            dataloader: The result of `get_train_dataloader`.
            num_batches: The number of batches to skip.
        """
        sampler = replace(dataloader.epoch_sampler, start=num_batches)
        return _BatchLoader(dataloader.batches, sampler, self._collate, self.args)

    def num_examples(self, dataloader: DataLoader) -> int:
        return self.stage.epoch_size

    def _collate(self, samples: list[Features]) -> dict[str, Tensor]:
        stage = self.stage
        batch = stage.featurizer.pad(samples)
        if stage.encoder and stage.model.config.sentence_layer:
            batch |= stage.encoder.encode_batch(batch)
        if self.context.teacher:
            batch |= collate_shifts(samples, stage.featurizer)
        return {name: torch.from_numpy(array) for name, array in batch.items() if name not in _LINEAR_CLASSIFIER_INPUTS}

    def _prepare_inputs(self, inputs: dict[str, Tensor]) -> dict[str, Tensor]:
        device = self.args.device
        return {name: tensor.to(device, non_blocking=device.type == "cuda") for name, tensor in inputs.items()}

    def create_optimizer(self, model: nn.Module | None = None) -> torch.optim.Optimizer:
        """Create the optimizer of `args.optim`. All parameters decay, and an encoder has its own learning rate.

        Args:
            model: Unused; accepted for compatibility with `Trainer`.
        """
        stage = self.stage
        recipe = self.context.preset.recipe
        learning_rates: dict[Tensor, float] = {}
        if encoder := getattr(stage.model, "pretrained", None):
            scale = _REFERENCE_HIDDEN_SIZE / encoder.body.config.hidden_size
            scale *= recipe.incremental_learning_rate_ratio if stage.update else 1
            learning_rates |= dict.fromkeys(encoder.body.parameters(), recipe.encoder_rate * scale)
        if stage.update:  # a new label's logit must reach the scale of the others within a few steps
            head_rate = self.args.learning_rate * recipe.head_learning_rate_ratio
            learning_rates |= dict.fromkeys(stage.model.heads.parameters(), head_rate)
        parameters_by_rate: dict[float, list[Tensor]] = {self.args.learning_rate: []}
        for parameter in stage.model.parameters():
            if parameter.requires_grad:
                parameters_by_rate.setdefault(learning_rates.get(parameter, self.args.learning_rate), []).append(
                    parameter
                )
        groups = [
            {"params": parameters, "lr": rate, "weight_decay": self.args.weight_decay}
            for rate, parameters in parameters_by_rate.items()
        ]
        optimizer_class, options = self.get_optimizer_cls_and_kwargs(self.args, stage.model)
        self.optimizer = optimizer_class(groups, **options)
        return self.optimizer

    def create_scheduler(
        self, num_training_steps: int, optimizer: torch.optim.Optimizer | None = None
    ) -> torch.optim.lr_scheduler.LRScheduler:
        """Create the scheduler, with a warm-up of at most half the run: a preset's may be longer than a short run.

        Args:
            num_training_steps: The length of the run.
            optimizer: By default, `self.optimizer`.
        """
        warmup_steps = self.args.warmup_steps
        self.args.warmup_steps = min(warmup_steps, num_training_steps // 2)
        scheduler = super().create_scheduler(num_training_steps, optimizer)
        self.args.warmup_steps = warmup_steps
        return scheduler

    def floating_point_ops(self, inputs: object) -> int:
        return 0  # the stock estimate iterates over all parameters at every step

    def compute_loss(  # type: ignore[override]
        self, model: nn.Module, inputs: dict[str, Tensor], return_outputs: bool = False, **kwargs: object
    ) -> Tensor | tuple[Tensor, object]:
        """Return the loss of a batch, with gazetteer noise, and any soft targets or reference loss applied.

        Args:
            model: The model, possibly wrapped.
            inputs: A collated batch.
            return_outputs: Whether to return the model's output too.
            **kwargs: Unused; accepted for compatibility with `Trainer`.
        """
        if self._noise:
            inputs = inputs | {"matches": self._noise(inputs["matches"], inputs["labels"])}
        if update := self.stage.update:
            devices = [self.args.device] if self.args.device.type == "cuda" else []
            with torch.no_grad(), torch.random.fork_rng(devices), self.accelerator.autocast():
                reference_output = update.reference(
                    **{name: tensor for name, tensor in inputs.items() if not name.endswith("labels")}
                )
        output = model(**{name: tensor for name, tensor in inputs.items() if not name.endswith("_shift")})
        loss = output.loss
        if update:
            weight = self.context.preset.recipe.reference_loss_weight
            loss = loss + compute_reference_loss(
                output, reference_output, inputs, self.stage.model.config.out_of_scope, weight
            )
        if "tag_shift" in inputs:
            loss = compute_soft_target_loss(
                output, inputs["tag_shift"], inputs["intent_shift"], self.stage.model.config
            )
        return (loss, output) if return_outputs else loss

    def _save_checkpoint(self, model: nn.Module, trial: Any) -> None:
        with translate_write_errors():
            super()._save_checkpoint(model, trial)
            if self.args.should_save:
                self._averaging.save_average(Path(self._get_output_dir(trial), f"checkpoint-{self.state.global_step}"))
