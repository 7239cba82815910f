"""`train`: `MsimTrainer` with a locked output directory and automatic resumption."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path

from transformers import TrainerCallback

from ..data import Source
from ..evaluation.scoring import Scores, format_scores
from ..models.registry import suppress_transformers_logging
from .arguments import MsimTrainingArguments, should_use_gpu
from .fitting.callbacks import find_last_checkpoint
from .messages import log_message
from .options import SlotFile, read_evaluation_examples
from .output import WORK_DIRECTORY_NAME, lock_output_directory, remove_run_directories
from .trainer import MsimTrainer


@suppress_transformers_logging()
def train(
    data: Source,
    out: str | Path,
    *,
    overwrite: bool = False,
    validation: Source | None = None,
    base_model: str | Path | None = None,
    preset: str | Path | None = None,
    seed: int = 0,
    epochs: int | None = None,
    vectors: str | Path | None = None,
    encoder: str | Path | None = None,
    teacher: str | Path | None = None,
    unlabelled: str | Path | Iterable[str] | None = None,
    lookups: SlotFile | None = None,
    schema: SlotFile | None = None,
    language: str | Sequence[str] | None = None,
    user_dictionary: str | Path | None = None,
    device: str = "auto",
    callbacks: Iterable[TrainerCallback] | None = None,
) -> dict[str, Scores]:
    """Train a model and save it in `out`. After an interruption, the same call resumes from the last checkpoint.

    Args:
        data: A file, a directory, a corpus name, a `Dataset` or `DatasetDict`, or a list of records.
        out: The output directory.
        overwrite: Whether `out` may contain a checkpoint. Only the files of that checkpoint are replaced.
        validation: The data to evaluate and calibrate on. If neither this nor `data` has any, examples are held out,
            and a short final stage trains on all examples.
        base_model: The checkpoint directory or Hub id of a model to continue from. `data` is the whole current data.
        preset: The name of a built-in preset, or the path of a JSON file. By default "default" or the base model's.
        seed: On a CPU, the same seed, data, machine and thread count give the same model.
        epochs: Overrides the number of epochs.
        vectors: The Hub id or directory of the pretrained model to build on, or "none".
        encoder: The Hub id or directory of a pretrained encoder to fine-tune.
        teacher: The Hub id or directory of a model to distil, with the same intents and slots.
        unlabelled: Further utterances for the teacher to label: texts, or a file with one per line.
        lookups: Lists of slot values, as a mapping or a file.
        schema: Constraints on slot values, as a mapping or a file.
        language: The languages to read from a multilingual export, or those of other data: BCP 47 tags, or "all".
        user_dictionary: A file of Chinese words for the segmenter, in jieba's format.
        device: "cpu", "cuda", or "auto" for a CUDA GPU if one is usable.
        callbacks: Callbacks for the main training loop.

    Returns:
        The scores, from 0 to 1, on each of "validation", "held-out" and "test" that exists, without the utterances
        that the model, its teacher or its base model was trained on. A score that doesn't apply to the data is None.
    """
    if epochs is not None and epochs < 1:
        raise ValueError(f"`epochs` must be at least 1, got {epochs}.")
    output_directory = Path(out)
    use_cpu = None if device == "auto" else not should_use_gpu(device)
    with lock_output_directory(output_directory, overwrite):
        trainer = MsimTrainer(
            base_model,
            args=MsimTrainingArguments(
                str(out), seed=seed, num_train_epochs=epochs, use_cpu=use_cpu, disable_tqdm=False
            ),
            train_dataset=data,
            eval_dataset=None if validation is None else read_evaluation_examples(validation, language),
            preset=preset,
            callbacks=callbacks,
            vectors=vectors,
            encoder=encoder,
            teacher=teacher,
            unlabelled=unlabelled,
            lookups=lookups,
            schema=schema,
            language=language,
            user_dictionary=user_dictionary,
        )
        run_directory = output_directory / WORK_DIRECTORY_NAME / _compute_fingerprint(trainer)
        trainer.args.output_dir = str(run_directory)
        trainer.report_progress_on_stderr()
        trainer.train(find_last_checkpoint(run_directory))
        for split, scores in trainer.scores.items():
            log_message(f"On {split} data: {format_scores(scores)}")
        log_message("Exporting to ONNX.")
        trainer.save_model(str(out))
        if trainer.is_world_process_zero():
            remove_run_directories(output_directory)
        log_message(f"Saved the model in {out}")
        trainer.accelerator.wait_for_everyone()
    return trainer.scores


def _compute_fingerprint(trainer: MsimTrainer) -> str:
    """Return a hash of `trainer` that is equal for two runs only if one can resume from the other's checkpoints."""
    context = trainer.context
    args = trainer.args
    inputs = [
        [context.data.splits, context.data.lookups, context.data.schema, context.targets.pseudo_labelled],
        [asdict(context.preset), args.num_train_epochs, args.seed, context.teacher and context.teacher.cache_key],
        [
            context.data.languages,
            context.user_dictionary,
            context.base_model and context.base_model.model.config.checksums,
        ],
        [version("modeling-msim"), args.use_cpu, args.world_size],
    ]
    return hashlib.sha256(repr(inputs).encode()).hexdigest()[:16]
