"""Joint intent detection and slot filling for Chinese and English."""

from importlib import import_module
from typing import Any

# Imported lazily, so that `Parser` and `msim --help` do not import torch.
_MODULES = {
    "IntentSlotPipeline": "models.pipelines",
    "IntentSlotMetric": "evaluation.metric",
    "MsimProcessor": "models.processing_msim",
    "MsimSogConfig": "models.configuration_msim_sog",
    "MsimSogModel": "models.modeling_msim_sog",
    "MsimTrainer": "training.trainer",
    "MsimTrainingArguments": "training.arguments",
    "Parser": "inference.parser",
    "SlotGatedConfig": "models.configuration_slot_gated",
    "SlotGatedModel": "models.modeling_slot_gated",
    "compute_metrics": "evaluation.metric",
    "load_data": "data",
    "convert": "data",
    "evaluate": "evaluation.run",
    "check": "diagnostics.checking",
    "suggest": "diagnostics.suggesting",
    "explain": "diagnostics.explaining",
    "push": "inference.publishing",
    "serve": "server.run",
    "train": "training.run",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
