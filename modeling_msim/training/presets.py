"""Presets: a model family with its config, a `Recipe`, and `TrainingArguments`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from importlib.resources import files
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from ..file_io.parsing import parse_json, read_text
from ..records import Example
from .recipe import Recipe

type Settings = dict[str, Any]  # keyword arguments from JSON, validated by the class that receives them

BUILTIN_PRESETS = {
    entry.name.removesuffix(".json"): entry
    for entry in files("modeling_msim.presets").iterdir()
    if entry.name.endswith(".json")
}

_SECTIONS = ("model", "recipe", "training")
_KEYS = ("base", "model_type", *_SECTIONS)


@dataclass(frozen=True)
class Preset:
    """The settings of one training run."""

    name: str
    model_type: str = "msim_sog"
    model: Settings = field(default_factory=dict)
    recipe: Recipe = field(default_factory=Recipe)
    training: Settings = field(default_factory=dict)

    def with_defaults(self, examples: Sequence[Example], batch_size: int | None = None) -> Preset:
        """Return a copy with the recipe's schedule and student config, wherever the preset has no explicit value.

        Args:
            examples: The training examples, which determine the schedule.
            batch_size: Overrides the total batch size over all processes.
        """
        if self.model_type != "msim_sog" and self.recipe.structure_samples_per_sqrt_size:
            # Only MSIM-SOG has a structure head.
            return replace(self, recipe=replace(self.recipe, structure_samples_per_sqrt_size=0.0)).with_defaults(
                examples, batch_size
            )
        batch_size = batch_size or self.training.get("per_device_train_batch_size")
        model = (self.recipe.student if self.recipe.teacher else {}) | self.model
        return replace(
            self, model=model, training={**self.recipe.compute_schedule(examples, batch_size), **self.training}
        )

    def with_default_conventions(self, conventions: Mapping[str, object]) -> Preset:
        """Return a copy with further value conventions, wherever the preset has no explicit one.

        Args:
            conventions: Fields of `Conventions`, such as `day_first`.
        """
        answers = self.model.get("answers", {})
        answers = answers | {"conventions": {**conventions, **answers.get("conventions", {})}}
        return replace(self, model=self.model | {"answers": answers})


def load_preset(preset: str | Path) -> Preset:
    """Load and validate a preset, merged over the preset that its `base` key names.

    Args:
        preset: The name of a built-in preset, or the path of a JSON file.

    Raises:
        ValueError: If the preset doesn't exist, is malformed, or has an invalid `recipe` entry.
    """
    settings = _read_settings(preset)
    try:
        recipe = Recipe(**settings.pop("recipe", {}))
    except ValidationError as error:
        details = "; ".join(f"recipe.{item['loc'][0]}={item['input']!r}: {item['msg']}" for item in error.errors())
        raise ValueError(f"Invalid preset {preset}: {details}. `Recipe` defines the valid keys and ranges.") from None
    return Preset(Path(preset).stem, recipe=recipe, **settings)


def _read_settings(preset: str | Path, derived_presets: tuple[str, ...] = ()) -> Settings:
    """Return the JSON object of `preset`, merged over its bases. `derived_presets` detects inheritance cycles."""
    if str(preset) in derived_presets:
        raise ValueError(f"Preset `base` keys form a cycle: {' -> '.join([*derived_presets, str(preset)])}.")
    if preset in BUILTIN_PRESETS:
        text = BUILTIN_PRESETS[str(preset)].read_text("utf-8")
    elif Path(preset).is_file():
        text = read_text(preset)
    else:
        names = ", ".join(sorted(BUILTIN_PRESETS))
        raise ValueError(f"Unknown preset {str(preset)!r}: expected a JSON file or one of: {names}.")
    settings = parse_json(text, preset)
    if not isinstance(settings, dict):
        raise ValueError(f"Invalid preset {preset}: expected a JSON object, got {type(settings).__name__}.")
    for key, value in settings.items():
        if key not in _KEYS:
            raise ValueError(f"Invalid preset {preset}: unknown key {key!r}; expected one of: {', '.join(_KEYS)}.")
        if not isinstance(value, dict if key in _SECTIONS else str):
            expected = "an object" if key in _SECTIONS else "a string"
            raise ValueError(f"Invalid preset {preset}: `{key}` must be {expected}, got {value!r}.")
    base = _read_settings(settings.pop("base"), (*derived_presets, str(preset))) if "base" in settings else {}
    return base | {key: base.get(key, {}) | value if key in _SECTIONS else value for key, value in settings.items()}
