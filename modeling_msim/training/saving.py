"""Writes a trained model: its checkpoint, its model card and its ONNX export."""

import logging
from dataclasses import asdict
from pathlib import Path

from transformers import TrainingArguments

from ..checkpoint.export_cache import append_checksum, compute_cache_key, get_export_file_names
from ..hub.download import summarize_error
from ..inference.runtime import export_checkpoint
from ..models.processing_msim import MsimProcessor
from .context import TrainingContext
from .fitting.stages import TrainingStage
from .output import stage_checkpoint, translate_write_errors
from .presets import Settings
from .pretrained.languages import detect_languages

# The other training arguments don't affect the model, or may contain a token or a local path.
_REPORTED_ARGUMENTS = (
    *("num_train_epochs", "max_steps", "per_device_train_batch_size", "gradient_accumulation_steps"),
    *("learning_rate", "lr_scheduler_type", "lr_scheduler_kwargs", "warmup_steps", "weight_decay", "max_grad_norm"),
    *("optim", "adam_beta1", "adam_beta2", "adam_epsilon"),
)

logger = logging.getLogger(__name__)


def build_training_metadata(context: TrainingContext, args: TrainingArguments) -> Settings:
    """Return the description of the data and the settings that `config.training` stores for the model card.

    Args:
        context: The inputs of the run.
        args: The resolved training arguments.
    """
    examples = context.data.splits["train"]
    components = vars(context.pretrained) | {"teacher": context.teacher}
    argument_values = args.to_dict()
    settings = asdict(context.preset)
    settings["training"] = {name: argument_values[name] for name in _REPORTED_ARGUMENTS}
    for name in components:
        del settings["recipe"][name]  # may be a local path
    return {
        "data": context.data.name,
        "credit": context.data.credit,
        "examples": len(examples),
        "languages": detect_languages(examples, context.data.languages),
        "license": context.pretrained.license,
        **{name: component and component.source for name, component in components.items()},
        "parent": context.base_model and context.base_model.source,
        "unlabelled": len(context.targets.pseudo_labelled),
        "settings": settings | {"seed": args.seed},
    }


def save_checkpoint(stage: TrainingStage, output_directory: Path) -> None:
    """Save the model, its processor, its card and its export. If the export fails, save the rest and log a warning.

    Args:
        stage: The stage whose model to save.
        output_directory: The destination. A checkpoint in it is replaced once the new one is complete.
    """
    with stage_checkpoint(output_directory) as directory:
        with translate_write_errors():
            MsimProcessor(stage.featurizer).save_pretrained(directory)
            stage.model.save_pretrained(directory)
        export_paths = [directory / name for name in get_export_file_names(stage.model.config.to_dict())]
        try:
            graphs = export_checkpoint(directory, with_encoder=False) + ([stage.encoder.graph] if stage.encoder else [])
            cache_key = compute_cache_key(directory.joinpath)
            for path, graph in zip(export_paths, graphs, strict=True):
                path.write_bytes(append_checksum(graph, cache_key))
        except Exception as error:
            for path in export_paths:
                path.unlink(missing_ok=True)
            logger.warning(
                "The ONNX export failed (%s). The checkpoint is saved without it: the pipelines can load it, and "
                "`Parser` will retry the export.",
                summarize_error(error),
            )
