"""`MsimTrainingArguments`, and their resolution against a preset and the available hardware."""

import copy
import logging
import math
from dataclasses import dataclass, fields

import torch
from transformers import TrainingArguments

from ..hub.download import summarize_error
from .presets import Preset, Settings

DEVICES = ("auto", "cpu", "cuda")

_MAX_CHECKPOINT_INTERVAL = 2000  # steps
_MAX_INTERVAL_RATIO = 1 - 1e-9  # `TrainingArguments` reads 1.0 as one step, not as the whole run

logger = logging.getLogger(__name__)


@dataclass
class MsimTrainingArguments(TrainingArguments):
    """`TrainingArguments` whose unset values come from the preset, the size of the dataset and the hardware.

    All stock arguments are accepted. The fields below default to None, and `MsimTrainer.args` has their resolved
    values. `seed` defaults to 0, as in `msim train`.
    """

    seed: int = 0
    num_train_epochs: float | None = None  # type: ignore[assignment]
    per_device_train_batch_size: int | None = None  # type: ignore[assignment]
    per_device_eval_batch_size: int | None = None  # type: ignore[assignment]
    learning_rate: float | None = None  # type: ignore[assignment]
    lr_scheduler_type: str | None = None  # type: ignore[assignment]
    warmup_steps: float | None = None  # type: ignore[assignment]
    weight_decay: float | None = None  # type: ignore[assignment]
    max_grad_norm: float | None = None  # type: ignore[assignment]
    use_cpu: bool | None = None  # type: ignore[assignment]
    bf16: bool | None = None  # type: ignore[assignment]
    eval_strategy: str | None = None  # type: ignore[assignment]
    save_strategy: str | None = None  # type: ignore[assignment]
    save_steps: float | None = None  # type: ignore[assignment]
    logging_strategy: str | None = None  # type: ignore[assignment]
    logging_steps: float | None = None  # type: ignore[assignment]
    load_best_model_at_end: bool | None = None  # type: ignore[assignment]
    dataloader_pin_memory: bool | None = None  # type: ignore[assignment]
    logging_nan_inf_filter: bool | None = None  # type: ignore[assignment]
    restore_callback_states_from_checkpoint: bool | None = None  # type: ignore[assignment]

    def __post_init__(self) -> None:
        values = self._get_field_values()
        self._explicit_values = {
            item.name: values[item.name] for item in fields(self) if values[item.name] != item.default
        }
        # The base class rejects None and cross-checks these fields, which is only possible once they are resolved.
        stock_defaults = {item.name: item.default for item in fields(TrainingArguments)}
        deferred_names = [
            item.name for item in fields(self) if item.default is None and stock_defaults.get(item.name) is not None
        ]
        for name in deferred_names:
            setattr(self, name, stock_defaults[name])
        self.use_cpu = values["use_cpu"] or not torch.cuda.is_available()
        super().__post_init__()
        for name in deferred_names:
            setattr(self, name, values[name])
        self._initial_values = self._get_field_values()

    def _get_field_values(self) -> Settings:
        return {item.name: getattr(self, item.name) for item in fields(self)}

    def get_explicit_values(self) -> Settings:
        """Return the arguments that were passed to the constructor or assigned afterwards."""
        assigned = {
            name: value for name, value in self._get_field_values().items() if value != self._initial_values[name]
        }
        return {name: value for name, value in (self._explicit_values | assigned).items() if value is not None}


def should_use_gpu(device: str) -> bool:
    """Return whether to train on a CUDA GPU.

    Args:
        device: "cpu", "cuda", or "auto", which falls back to the CPU if torch can't run a kernel on the GPU.

    Raises:
        ValueError: If `device` is unknown, or is "cuda" and no GPU is usable.
    """
    if device not in DEVICES:
        raise ValueError(f"`device` must be one of {', '.join(DEVICES)}, got {device!r}.")
    if device == "cpu" or (device == "auto" and not torch.cuda.is_available()):
        return False
    try:
        torch.ones(1, device="cuda").add(1).item()
    except (RuntimeError, AssertionError) as error:  # a torch build without CUDA raises AssertionError
        if device == "cuda":
            raise ValueError(f"device='cuda' requires a usable CUDA GPU: {summarize_error(error)}") from None
        logger.warning("The CUDA GPU is not usable (%s). Training on the CPU.", summarize_error(error))
        return False
    return True


def resolve_device_arguments(args: TrainingArguments, preset: Preset) -> TrainingArguments:
    """Return arguments whose device, precision and process group are final. They need no data.

    Args:
        args: Stock arguments, which are copied unchanged, or `MsimTrainingArguments`.
        preset: Provides the values that `args` leaves unset.
    """
    if not isinstance(args, MsimTrainingArguments):
        return _disable_data_parallel(copy.copy(args))
    names = ("use_cpu", "bf16", "fp16", "ddp_backend", "ddp_timeout")
    settings = preset.training | args.get_explicit_values()
    device_settings = {name: settings[name] for name in names if name in settings}
    if "use_cpu" not in device_settings:
        device_settings["use_cpu"] = not should_use_gpu("auto")
    if "bf16" not in device_settings:
        device_settings["bf16"] = not settings.get("fp16") and _supports_bf16(device_settings["use_cpu"])
    return _build_arguments(device_settings | {"output_dir": args.output_dir, "seed": args.seed}, preset)


def resolve_arguments(
    args: TrainingArguments, device_args: TrainingArguments, preset: Preset, epoch_size: int, has_validation: bool
) -> TrainingArguments:
    """Return complete stock arguments. Explicit values take precedence over the preset, and that over the defaults.

    Args:
        args: Stock arguments, which count as explicit throughout, or `MsimTrainingArguments`.
        device_args: The result of `resolve_device_arguments`.
        preset: A preset with a schedule. Its batch size is the total over all processes.
        epoch_size: The number of samples per epoch, generated ones included.
        has_validation: Whether there are examples to evaluate on.

    Raises:
        ValueError: If a training argument is unknown or invalid.
    """
    if not isinstance(args, MsimTrainingArguments):
        return device_args
    batch_size = math.ceil(preset.training["per_device_train_batch_size"] / device_args.world_size)
    settings = preset.training | {"per_device_train_batch_size": batch_size} | args.get_explicit_values()
    settings |= {name: getattr(device_args, name) for name in ("output_dir", "seed", "use_cpu", "bf16")}
    defaults = {
        "per_device_eval_batch_size": 64,
        "dataloader_pin_memory": not device_args.use_cpu,
        "logging_nan_inf_filter": False,  # the filter synchronizes with the GPU at every step
        "ddp_find_unused_parameters": False,
        "ddp_broadcast_buffers": False,
        "log_level_replica": "error",
        "save_total_limit": 2,
        "restore_callback_states_from_checkpoint": True,
    }
    total_batch_size = settings["per_device_train_batch_size"] * device_args.world_size
    step_count = settings["num_train_epochs"] * epoch_size / total_batch_size
    defaults |= _get_interval_defaults(settings, preset, step_count, has_validation)
    return _build_arguments(defaults | settings, preset)


def _get_interval_defaults(settings: Settings, preset: Preset, step_count: float, has_validation: bool) -> Settings:
    """Return one shared interval for evaluating, logging and saving, which follows any that `settings` has."""
    recipe = preset.recipe
    ratio = min(1 / recipe.evaluation_count, _MAX_CHECKPOINT_INTERVAL / max(1, step_count), _MAX_INTERVAL_RATIO)
    interval = settings.get("eval_steps") or settings.get("save_steps") or ratio
    strategies = [settings.get(name) for name in ("eval_strategy", "save_strategy")]
    strategies.append("epoch" if recipe.early_stopping_epochs and interval == ratio else "steps")
    strategy = next(item for item in strategies if item in ("epoch", "steps"))
    can_evaluate = has_validation and settings.get("eval_strategy") != "no"
    return {
        "eval_strategy": strategy if has_validation else "no",
        "save_strategy": strategy,
        "logging_strategy": strategy,
        "eval_steps": interval,
        "save_steps": interval,
        "logging_steps": interval,
        "load_best_model_at_end": bool(recipe.early_stopping_epochs) and can_evaluate,
        "metric_for_best_model": "sentence_accuracy" if can_evaluate else None,
    }


def _supports_bf16(use_cpu: bool) -> bool:
    if not use_cpu:
        return torch.cuda.is_bf16_supported(including_emulation=False)
    capabilities = torch.cpu.get_capabilities()
    return bool(capabilities.get("avx512_bf16") or capabilities.get("amx_bf16"))


def _build_arguments(settings: Settings, preset: Preset) -> TrainingArguments:
    try:
        return _disable_data_parallel(TrainingArguments(**settings))
    except TypeError as error:
        raise ValueError(f"Preset {preset.name!r} has an invalid `training` entry: {error}") from None


def _disable_data_parallel(args: TrainingArguments) -> TrainingArguments:
    """Limit `args` to one GPU per process. `DataParallel` slows down a small model; torchrun uses several GPUs."""
    args._n_gpu = min(args.n_gpu, 1)
    return args
