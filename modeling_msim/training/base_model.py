"""The base model of continued training, and the settings and pretrained components that a run inherits from it."""

import math
from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path

import torch
from transformers import PreTrainedModel

from ..checkpoint.featurizer_io import load_featurizer
from ..data import Data
from ..hub.download import get_public_name, resolve_checkpoint_directory
from ..models.modeling_base import IntentSlotModel
from ..models.registry import load_model
from ..preprocessing.featurizer import Featurizer
from ..system_entities.resolver import Conventions
from .messages import log_message
from .presets import BUILTIN_PRESETS, Preset, Settings
from .pretrained.choice import PretrainedComponents, fetch_pretrained
from .pretrained.restoring import load_components_from_checkpoint

# The config keys that determine what the trained weights compute. Each model family has a subset of them.
_ARCHITECTURE_KEYS = (
    *("embedding_size", "embedding_scale", "pretrained_embedding_scale", "vector_int8_scale", "extra_features"),
    *("bigram_size", "bigram_embedding_scale", "crf", "cell", "cell_size"),
    *("lstm_size", "attention_size", "attention_key_size", "second_lstm", "slot_window"),
    *("gate", "num_cycles", "intent_to_slot", "slot_to_intent", "slot_pooling"),
)


@dataclass(frozen=True)
class BaseModel:
    """A trained model to continue from.

    Attributes:
        directory: Its local checkpoint directory.
        source: Its Hub id or directory name, for the model card.
    """

    model: IntentSlotModel
    featurizer: Featurizer
    directory: Path
    source: str

    @property
    def preset_name(self) -> str:
        """The preset that it was trained with if that is built in, and otherwise the default one of its family."""
        name = self.model.config.training.get("settings", {}).get("name")
        return name if name in BUILTIN_PRESETS else "default" if self.model.config.model_type == "msim_sog" else "tlstm"


def load_base_model(source: str | Path | PreTrainedModel) -> BaseModel:
    """Load a checkpoint of any format with the installed classes.

    Args:
        source: A checkpoint directory, a Hub id, or a model that was loaded from one, whose current weights are used.

    Raises:
        ValueError: If `source` is a model that was not loaded from a checkpoint, so that its processor is unknown.
    """
    if isinstance(source, str | Path):
        directory = resolve_checkpoint_directory(source)
        return BaseModel(
            load_model(directory), load_featurizer(directory.joinpath), directory, get_public_name(str(source))
        )
    if not source.name_or_path:
        raise ValueError(
            f"`model` must be a checkpoint directory, a Hub id or the result of `from_pretrained`, got a "
            f"{type(source).__name__} without a checkpoint. Pass model=None to train from scratch."
        )
    base_model = load_base_model(source.name_or_path)
    base_model.model.load_state_dict(source.state_dict())
    return base_model


def inherit_settings(preset: Preset, base_model: BaseModel, is_explicit: bool) -> Preset:
    """Return `preset` with the architecture and the value conventions of the base model.

    Args:
        preset: The resolved preset.
        base_model: The base model.
        is_explicit: Whether the user selected the preset or its vectors. If not, a pretrained component that the base
            model was trained without stays disabled.

    Raises:
        ValueError: If an explicit preset specifies another architecture.
    """
    config = base_model.model.config
    architecture = {key: getattr(config, key) for key in _ARCHITECTURE_KEYS if hasattr(config, key)}
    requested = {"model_type": preset.model_type, **preset.model}
    for key, value in {"model_type": config.model_type, **architecture}.items() if is_explicit else ():
        if requested.get(key, value) != value:
            raise ValueError(
                f"Preset {preset.name!r} has {key}={requested[key]!r}, but the base model {base_model.source} has "
                f"{key}={value!r}. Omit --preset, or train from scratch."
            )
    disabled: Settings = {
        name: "none"
        for name in ("vectors", "sentence_encoder")
        if not is_explicit and config.training.get(name, "unrecorded") is None
    }
    if "vectors" in disabled:
        disabled["sentence_encoder"] = "none"
    recipe = replace(preset.recipe, **disabled)
    if encoder := config.training.get("encoder"):  # selects the schedule; the weights come from the checkpoint
        recipe = replace(recipe, encoder=encoder)
    defaults = asdict(Conventions())
    conventions = {name: value for name, value in config.answers["conventions"].items() if value != defaults.get(name)}
    conventions.pop("festivals", None)  # recomputed by each run
    return replace(preset, model=preset.model | architecture, recipe=recipe).with_default_conventions(conventions)


def load_components(base_model: BaseModel, preset: Preset, data: Data, device: torch.device) -> PretrainedComponents:
    """Return the base model's pretrained components, and fetch only those of the preset that it lacks.

    Args:
        base_model: The base model.
        preset: The result of `inherit_settings`.
        data: The training data, whose language selects the components to fetch.
        device: The training device.
    """
    stored = load_components_from_checkpoint(base_model.directory, base_model.model, base_model.featurizer, device)
    inherited = {item.name: component for item in fields(stored) if (component := getattr(stored, item.name))}
    for name, component in inherited.items():
        log_message(f"Keeping the base model's {name.replace('_', ' ')}: {component.source}")
    disabled: Settings = {name: None if name == "encoder" else "none" for name in inherited}
    preset = replace(preset, recipe=replace(preset.recipe, **disabled))
    return replace(fetch_pretrained(preset, data.splits["train"], device, data.languages), **inherited)


def shorten_schedule(preset: Preset) -> Preset:
    """Return `preset` with the number of epochs and the learning rate of an incremental update.

    Args:
        preset: A preset with the schedule for training from scratch.
    """
    schedule = {
        "num_train_epochs": math.ceil(preset.training["num_train_epochs"] * preset.recipe.incremental_schedule_ratio),
        "learning_rate": preset.training["learning_rate"] * preset.recipe.incremental_learning_rate_ratio,
        "weight_decay": 0.0,  # decay would move the weights away from the base model
    }
    return replace(preset, training=preset.training | schedule)
