"""Trainer callbacks: weight averaging and progress reporting."""

from pathlib import Path

import torch
from torch import nn
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn
from transformers import TrainerCallback, TrainerControl, TrainerState, TrainingArguments

from ...evaluation.scoring import format_scores
from ..messages import create_progress_bar, log_message

_EMA_INTERVAL = 8  # steps between updates; the weights of consecutive steps hardly differ
_EMA_FILE = "ema.pt"  # written last, so its presence marks a checkpoint as complete


def find_last_checkpoint(directory: Path) -> str | None:
    """Return the path of the complete checkpoint with the highest step, or None if there is none.

    Args:
        directory: The `output_dir` of a trainer.
    """
    checkpoints = [str(path.parent) for path in directory.glob(f"checkpoint-*/{_EMA_FILE}")]
    return max(checkpoints, key=lambda path: int(path.rpartition("-")[2]), default=None)


class WeightAveragingCallback(TrainerCallback):
    """Replaces the weights with their exponential moving average (EMA) at the end of training.

    Args:
        horizon: The fraction of the steps that the average covers; 0 disables averaging.

    Attributes:
        resume_checkpoint: The checkpoint whose average the next run continues.
    """

    def __init__(self, horizon: float) -> None:
        self.horizon = horizon
        self.resume_checkpoint: Path | None = None

    def save_average(self, checkpoint: Path) -> None:
        """Write the average atomically, which marks the checkpoint as complete.

        Args:
            checkpoint: A directory with all other files of an intermediate checkpoint.
        """
        temporary_path = checkpoint / f"{_EMA_FILE}.partial"
        torch.save(self.average.state_dict(), temporary_path)
        temporary_path.replace(checkpoint / _EMA_FILE)

    def on_train_begin(  # type: ignore[override]
        self, args: TrainingArguments, state: TrainerState, control: TrainerControl, model: nn.Module, **kwargs: object
    ) -> None:
        horizon_steps = state.max_steps * self.horizon
        self.weights = nn.ParameterList(item for item in model.parameters() if item.requires_grad and horizon_steps)
        decay = max(0.0, 1 - _EMA_INTERVAL / horizon_steps) if horizon_steps else 0.0
        self.average = AveragedModel(self.weights, multi_avg_fn=get_ema_multi_avg_fn(decay))
        if self.resume_checkpoint:
            self.average.load_state_dict(torch.load(self.resume_checkpoint / _EMA_FILE, "cpu", weights_only=True))

    def on_step_end(
        self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **kwargs: object
    ) -> None:
        if self.weights and state.global_step % _EMA_INTERVAL == 0:
            self.average.update_parameters(self.weights)

    def on_train_end(
        self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **kwargs: object
    ) -> None:
        if self.average.n_averaged:
            self.weights.load_state_dict(self.average.module.state_dict())


class StderrProgressCallback(TrainerCallback):
    """Writes a progress bar and the validation scores to stderr. The stock callbacks write to stdout."""

    def on_train_begin(
        self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **kwargs: object
    ) -> None:
        self.bar = create_progress_bar(desc="Training", total=state.max_steps, initial=state.global_step, unit="step")

    def on_step_end(
        self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **kwargs: object
    ) -> None:
        self.bar.update()

    def on_evaluate(  # type: ignore[override]
        self,
        args: TrainingArguments,
        state: TrainerState,
        control: TrainerControl,
        metrics: dict[str, float],
        **kwargs: object,
    ) -> None:
        log_message(f"Epoch {state.epoch or 0:.0f}: {format_scores(extract_scores(metrics))}")

    def on_train_end(
        self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **kwargs: object
    ) -> None:
        self.bar.close()


def extract_scores(metrics: dict[str, float]) -> dict[str, float]:
    """Return the validation scores without their prefix, omitting the loss and the timings.

    Args:
        metrics: An entry of the trainer's log.
    """
    return {
        name.removeprefix("eval_"): value
        for name, value in metrics.items()
        if name.startswith("eval_") and not name.endswith(("_loss", "_runtime", "_second"))
    }
