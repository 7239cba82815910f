"""Reads the pooling, prompt, Dense layers, case and length that a sentence-transformers model declares."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import get_args

import torch
from safetensors.torch import load_file

from ...checkpoint.files import JsonObject, read_json
from ...models.layers.sentence_encoder import DENSE_ACTIVATIONS, DenseConfig, PoolingConfig, PoolingMode
from .download import MODULES_FILE, PROMPTS_FILE, TRANSFORMER_MODULE_FILE

# sentence-transformers used to store one boolean per pooling mode, and most published models still do.
_POOLING_FLAGS = {
    "pooling_mode_cls_token": "cls",
    "pooling_mode_max_tokens": "max",
    "pooling_mode_mean_tokens": "mean",
    "pooling_mode_mean_sqrt_len_tokens": "mean_sqrt_len_tokens",
    "pooling_mode_weightedmean_tokens": "weightedmean",
    "pooling_mode_lasttoken": "lasttoken",
}


@dataclass
class SentenceModules:
    """The processing around a sentence encoder's Transformer. The defaults describe plain mean pooling.

    Attributes:
        pooling: The pooling mode and the Dense layers.
        pooler_weights: The state dict of the corresponding `SentencePooler`.
        prompt: The default prompt, which is prepended to each utterance.
        pools_prompt: Whether the prompt's subwords are included in pooling.
        lowercases_input: Whether the model declares `do_lower_case`.
        max_length: The declared maximum number of subwords, if any.
    """

    pooling: PoolingConfig = field(default_factory=PoolingConfig)
    pooler_weights: dict[str, torch.Tensor] = field(default_factory=dict)
    prompt: str = ""
    pools_prompt: bool = True
    lowercases_input: bool = False
    max_length: int | None = None


def read_sentence_modules(directory: Path) -> SentenceModules:
    """Return the modules that a model declares in `modules.json`; mean pooling if it has no such file.

    Args:
        directory: The model's directory.

    Raises:
        ValueError: The model has an unsupported module, pooling mode or activation.
    """
    prompts_config = _read_optional_json(directory / PROMPTS_FILE)
    transformer_config = _read_optional_json(directory / TRANSFORMER_MODULE_FILE)
    modules = SentenceModules(
        prompt=prompts_config.get("prompts", {}).get(prompts_config.get("default_prompt_name")) or "",
        lowercases_input=transformer_config.get("do_lower_case", False),
        max_length=transformer_config.get("max_seq_length"),
    )
    entries = read_json(directory / MODULES_FILE) if (directory / MODULES_FILE).exists() else []
    for index, entry in enumerate(entries):
        module_type = entry["type"].rpartition(".")[2]
        if module_type == "Pooling":
            _add_pooling(modules, _read_optional_json(directory / entry["path"] / "config.json"))
        elif module_type == "Dense":
            _add_dense_layer(modules, directory / entry["path"])
        elif (module_type, index) not in (("Transformer", 0), ("Normalize", len(entries) - 1)):
            raise ValueError(
                f"Unsupported module {entry['type']!r} at index {index} of {MODULES_FILE}: expected a Transformer, "
                "then Pooling, then any Dense layers, then optionally Normalize."
            )
    return modules


def _read_optional_json(path: Path) -> JsonObject:
    return read_json(path) if path.exists() else {}


def _add_pooling(modules: SentenceModules, config: JsonObject) -> None:
    modes = config.get("pooling_mode") or [mode for flag, mode in _POOLING_FLAGS.items() if config.get(flag)] or "mean"
    mode = modes if isinstance(modes, str) else "+".join(modes)
    if mode not in get_args(PoolingMode):
        raise ValueError(f"Unsupported pooling_mode={mode!r}: expected one of {', '.join(get_args(PoolingMode))}.")
    modules.pooling["mode"] = mode  # type: ignore[typeddict-item]
    modules.pools_prompt = config.get("include_prompt", True)


def _add_dense_layer(modules: SentenceModules, directory: Path) -> None:
    config = read_json(directory / "config.json")
    activation = config.get("activation_function", "Tanh").rpartition(".")[2]
    if activation not in DENSE_ACTIVATIONS:
        raise ValueError(
            f"Unsupported activation_function={activation!r} in {directory.name}: "
            f"expected one of {', '.join(DENSE_ACTIVATIONS)}."
        )
    if config.get("use_residual") or config.get("module_input_name", "sentence_embedding") != "sentence_embedding":
        raise ValueError(
            f"Unsupported Dense layer in {directory.name}: expected use_residual=false and "
            f"module_input_name='sentence_embedding', got {config}."
        )
    if (directory / "model.safetensors").exists():
        weights = load_file(directory / "model.safetensors")
    else:
        weights = torch.load(directory / "pytorch_model.bin", map_location="cpu", weights_only=True)
    layers = modules.pooling.setdefault("dense", [])
    for name, weight in weights.items():
        modules.pooler_weights[f"dense.{len(layers)}.0.{name.removeprefix('linear.')}"] = weight.float()
    layers.append(
        DenseConfig(
            in_features=config["in_features"],
            out_features=config["out_features"],
            bias=config.get("bias", True),
            activation=activation,
        )
    )
