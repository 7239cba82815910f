"""Model classes by `model_type`. These are the installed classes: a checkpoint's remote code is never run."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import torch
from huggingface_hub.errors import StrictDataclassError
from safetensors import SafetensorError
from transformers import logging

from ..checkpoint.files import CONFIG_FILE, read_json
from .modeling_base import IntentSlotModel
from .modeling_msim_sog import MsimSogModel
from .modeling_slot_gated import SlotGatedModel

_MODEL_CLASSES = {model_class.config_class.model_type: model_class for model_class in (MsimSogModel, SlotGatedModel)}


def get_model_class(model_type: str) -> type[MsimSogModel | SlotGatedModel]:
    """Return the model class for `model_type`.

    Args:
        model_type: "msim_sog" or "slot_gated".
    """
    if model_type not in _MODEL_CLASSES:
        raise ValueError(f"Unknown model_type {model_type!r}; expected one of: {', '.join(_MODEL_CLASSES)}.")
    return _MODEL_CLASSES[model_type]


@contextmanager
def suppress_transformers_logging() -> Iterator[None]:
    """Disable the progress bars and warnings that Transformers prints on every load and save."""
    previous_verbosity = logging.get_verbosity()
    logging.set_verbosity_error()
    previous_hook = logging.set_tqdm_hook(lambda factory, args, kwargs: factory(*args, **kwargs | {"disable": True}))
    try:
        yield
    finally:
        logging.set_verbosity(previous_verbosity)
        logging.set_tqdm_hook(previous_hook)


@suppress_transformers_logging()
def load_model(directory: Path) -> IntentSlotModel:
    """Load a model in float32 and in evaluation mode.

    Args:
        directory: The checkpoint directory.

    Raises:
        ValueError: If the checkpoint is corrupt or lacks weights.
    """
    try:
        model_class = get_model_class(read_json(directory / CONFIG_FILE)["model_type"])
        model, loading_info = model_class.from_pretrained(directory, dtype=torch.float32, output_loading_info=True)
    except (SafetensorError, StrictDataclassError, RuntimeError) as error:
        raise ValueError(f"The checkpoint in {directory} is corrupt: {error}") from error
    if missing_keys := sorted(loading_info["missing_keys"]):  # Transformers would initialize them randomly
        raise ValueError(f"The checkpoint in {directory} is corrupt: missing weights {', '.join(missing_keys[:3])}.")
    return model.eval()
