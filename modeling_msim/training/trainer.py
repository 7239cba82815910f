"""`MsimTrainer`: the one training path, from labelled records to a calibrated, exported checkpoint."""

import copy
import math
import shutil
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict
from operator import itemgetter
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple, cast

from transformers import EarlyStoppingCallback, PreTrainedModel, TrainerCallback, TrainerControl, TrainingArguments
from transformers.trainer_utils import BestRun, IntervalStrategy, SaveStrategy, TrainOutput, speed_metrics

from ..data import Source
from ..evaluation.scoring import Scores, predict_examples, score_predictions, score_predictor
from ..file_io.parsing import read_text
from ..inference.publishing import push
from ..records import Example, Prediction
from ..system_entities.resolver import get_locale_conventions
from .arguments import MsimTrainingArguments, resolve_arguments, resolve_device_arguments
from .base_model import inherit_settings, load_base_model, shorten_schedule
from .context import build_training_context
from .fitting.calibration import calibrate_model
from .fitting.callbacks import extract_scores, find_last_checkpoint
from .fitting.loop import StageTrainer
from .fitting.stages import TrainingStage, build_final_stage, build_first_stage
from .messages import log_message
from .options import SlotFile, read_evaluation_examples, read_training_data, read_unlabelled_texts, resolve_preset
from .output import check_no_foreign_files
from .saving import build_training_metadata, save_checkpoint

_FINAL_STAGE_DIRECTORY = "final-stage"


class PredictionOutput(NamedTuple):
    """The result of `MsimTrainer.predict`: one prediction for each gold example in `label_ids`, and their scores."""

    predictions: list[Prediction]
    label_ids: list[Example]
    metrics: dict[str, float]


class MsimTrainer(StageTrainer):
    """A `transformers.Trainer` that takes plain records and trains the complete model, as `msim train` does.

    The constructor reads the data, fetches the pretrained components, and builds the processor and the model.
    `train` runs the stock loop on augmented data, then fine-tunes on any held-out examples and calibrates.

    Args:
        model: A model to continue from: a checkpoint directory, a Hub id, or the result of `from_pretrained`, which
            is not modified. `train_dataset` is then the whole current data, not only the additions.
        args: `MsimTrainingArguments`, whose unset values come from the preset. Stock arguments are used as is.
        train_dataset: A `Dataset`, a list of records, a file, a directory or a corpus name. If it has validation or
            test splits, they are used as such.
        eval_dataset: The data to evaluate and calibrate on, or a dict of named datasets. Without any, examples are
            held out from `train_dataset`.
        preset: The name of a built-in preset, or the path of a JSON file. By default "default", or that of `model`.
        callbacks: Receive the events of the main loop, but not those of the short final stage.
        vectors: The Hub id or directory of the pretrained model to build on, or "none".
        encoder: The Hub id or directory of a pretrained encoder to fine-tune.
        teacher: The Hub id or directory of a model to distil, with the same intents and slots.
        unlabelled: Further utterances for the teacher to label: texts, or a file with one per line.
        lookups: Lists of slot values, as a mapping or a file.
        schema: Constraints on slot values, as a mapping or a file.
        language: The languages to read from a multilingual export, or those of other data: BCP 47 tags, or "all".
        user_dictionary: A file of Chinese words for the segmenter, in jieba's format. By default, that of `model`.

    Attributes:
        scores: After `train`, the scores on each of "validation", "held-out" and "test" that exists.
    """

    def __init__(
        self,
        model: str | Path | PreTrainedModel | None = None,
        args: TrainingArguments | None = None,
        *,
        train_dataset: Source,
        eval_dataset: Source | Mapping[str, Source] | None = None,
        preset: str | Path | None = None,
        callbacks: Iterable[TrainerCallback] | None = None,
        vectors: str | Path | None = None,
        encoder: str | Path | None = None,
        teacher: str | Path | None = None,
        unlabelled: str | Path | Iterable[str] | None = None,
        lookups: SlotFile | None = None,
        schema: SlotFile | None = None,
        language: str | Sequence[str] | None = None,
        user_dictionary: str | Path | None = None,
    ) -> None:
        args = args or MsimTrainingArguments()
        if not 0 <= args.seed < 2**32:
            raise ValueError(f"`seed` must be between 0 and {2**32 - 1}, got {args.seed}.")
        output_directory = Path(str(args.output_dir))
        check_no_foreign_files(output_directory)
        base_model = None if model is None else load_base_model(model)
        sources = {"vectors": vectors, "encoder": encoder, "teacher": teacher}
        preset_name = preset or (base_model.preset_name if base_model else "default")
        settings = resolve_preset(preset_name, output_directory=output_directory, **sources)
        dictionary = "" if user_dictionary is None else read_text(user_dictionary)
        data = read_training_data(train_dataset, lookups, schema, language)
        if base_model:
            settings = inherit_settings(settings, base_model, is_explicit=preset is not None or vectors is not None)
            dictionary = base_model.featurizer.pre_tokenizer.user_dictionary if user_dictionary is None else dictionary
            data.languages = data.languages or list(base_model.featurizer.languages)
        settings = settings.with_default_conventions(get_locale_conventions(data.languages))
        named_datasets = _read_named_datasets(eval_dataset, language) if isinstance(eval_dataset, Mapping) else {}
        if named_datasets:
            data.splits["validation"] = [example for examples in named_datasets.values() for example in examples]
        elif eval_dataset is not None:
            data.splits["validation"] = read_evaluation_examples(eval_dataset, language)
        unlabelled_texts = read_unlabelled_texts(unlabelled, settings)

        device_args = resolve_device_arguments(args, settings)
        batch_size = (args.per_device_train_batch_size or 0) * device_args.world_size
        context = build_training_context(
            data, settings, base_model, dictionary, unlabelled_texts, device_args, batch_size
        )
        recipe = context.preset.recipe
        self._first_stage = build_first_stage(context, args.seed)
        has_validation = bool(context.validation_examples)
        settings = shorten_schedule(context.preset) if self._first_stage.update else context.preset
        args = resolve_arguments(args, device_args, settings, self._first_stage.epoch_size, has_validation)
        callbacks = list(callbacks or ())
        if recipe.early_stopping_epochs and args.load_best_model_at_end and args.eval_strategy == "epoch":
            callbacks.append(EarlyStoppingCallback(recipe.early_stopping_epochs))
        self.scores: dict[str, Scores] = {}
        self._has_started = False
        self._language = language
        evaluation_data = named_datasets or context.validation_examples or None
        super().__init__(self._first_stage, context, args, evaluation_data, callbacks)

    def train(
        self,
        resume_from_checkpoint: str | bool | None = None,
        trial: Any = None,
        ignore_keys_for_eval: list[str] | None = None,
    ) -> TrainOutput:
        """Train, fine-tune on any held-out examples, calibrate and score. Each call starts from the initial weights.

        Args:
            resume_from_checkpoint: A checkpoint directory, or True for the last complete one in `args.output_dir`.
            trial: A trial of `hyperparameter_search`, which runs only the main loop.
            ignore_keys_for_eval: Unused; accepted for compatibility with `Trainer`.

        Returns:
            The step count and the metrics of the main loop.
        """
        if self._has_started:
            self._first_stage = build_first_stage(self.context, self.args.seed)
            self.set_stage(self._first_stage)
            self.optimizer = None
        self._has_started = True
        final_directory = Path(str(self.args.output_dir), _FINAL_STAGE_DIRECTORY)
        if not resume_from_checkpoint:
            self._remove_directory(final_directory)
        output = super().train(resume_from_checkpoint, trial)
        if trial is not None:
            return output

        context = self.context
        if context.held_out_examples:
            self.set_stage(self._train_final_stage(final_directory))
        log_message("Calibrating.")
        calibration = asdict(calibrate_model(context, self._first_stage, self.stage, self.args.seed))
        self._first_stage.model.config.calibration = calibration
        self.stage.model.config.calibration = calibration
        self.scores = {}
        if context.validation_examples:
            split = "held-out" if context.held_out_examples else "validation"
            self.scores[split] = score_predictor(self._first_stage.build_predictor(), context.validation_examples)
        if context.test_examples:
            self.stage.precompute_embeddings(context.test_examples)
            self.scores["test"] = score_predictor(self.stage.build_predictor(), context.test_examples)
        metadata = build_training_metadata(context, self.args)
        self.stage.model.config.training = metadata | {"scores": self.scores, "history": self._summarize_history()}
        self._remove_directory(final_directory)
        return output

    def _train_final_stage(self, directory: Path) -> TrainingStage:
        """Fine-tune a copy of the first stage's model on all examples, resuming from a checkpoint in `directory`."""
        recipe = self.context.preset.recipe
        log_message(f"Fine-tuning with the {len(self.context.held_out_examples):,} held-out examples included.")
        args = copy.copy(self.args)
        args.output_dir = str(directory)
        args.learning_rate *= recipe.fine_tune_learning_rate_ratio
        epochs = max(1, math.ceil(self.state.epoch or 0))
        args.num_train_epochs = math.ceil(epochs * recipe.fine_tune_epoch_ratio)
        if args.max_steps > 0:
            args.max_steps = math.ceil(self.state.global_step * recipe.fine_tune_epoch_ratio)
        args.eval_strategy = args.logging_strategy = IntervalStrategy.NO
        args.eval_on_start = args.load_best_model_at_end = args.push_to_hub = False
        args.report_to = []
        if args.save_strategy != SaveStrategy.NO:
            args.save_strategy = SaveStrategy.STEPS
            args.save_steps = max(1, math.ceil(self.state.global_step / recipe.evaluation_count))
        stage = build_final_stage(self.context, self._first_stage, args.seed, args.num_train_epochs / epochs)
        trainer = StageTrainer(stage, self.context, args)
        trainer.report_progress_on_stderr()
        trainer.train(find_last_checkpoint(directory))
        return stage

    def _remove_directory(self, directory: Path) -> None:
        self.accelerator.wait_for_everyone()
        if self.args.should_save:
            shutil.rmtree(directory, ignore_errors=True)

    def _summarize_history(self) -> list[dict[str, float]]:
        """Return the epoch, the training loss and the validation scores of each logged step, without timings."""
        history: dict[float, dict[str, float]] = {}
        for entry in self.state.log_history:
            if scores := extract_scores(entry) | {name: entry[name] for name in ["loss"] if name in entry}:
                values = {"epoch": entry.get("epoch", 0), **scores}
                history.setdefault(entry["step"], {}).update({name: round(value, 4) for name, value in values.items()})
        return list(history.values())

    def evaluate(
        self,
        eval_dataset: Source | Mapping[str, Source] | None = None,
        ignore_keys: list[str] | None = None,
        metric_key_prefix: str = "eval",
    ) -> dict[str, float]:
        """Return the loss and the scores of end-to-end predictions, from 0 to 1.

        Args:
            eval_dataset: Labelled data, or a dict of named datasets. By default, the validation examples. If those
                are held out, they are scored with the model from before the final stage, which has not seen them.
            ignore_keys: Unused; accepted for compatibility with `Trainer`.
            metric_key_prefix: The prefix of the keys of the result.

        Raises:
            ValueError: If there is no data to evaluate on.
        """
        stage = self.stage
        if isinstance(eval_dataset, Mapping):
            datasets = _read_named_datasets(eval_dataset, self._language)
        elif eval_dataset is not None:
            datasets = {"": read_evaluation_examples(eval_dataset, self._language)}
        elif self.eval_dataset is not None:
            stage = self._first_stage
            datasets = self.eval_dataset if isinstance(self.eval_dataset, dict) else {"": self.eval_dataset}
        else:
            raise ValueError("`eval_dataset` is required: there is no validation example that training has not seen.")
        metrics: dict[str, float] = {}
        for name, examples in datasets.items():
            metrics |= self._score_examples(stage, examples, f"{metric_key_prefix}_{name}".removesuffix("_")).metrics
        if eval_dataset is None and "" not in datasets:  # the default `metric_for_best_model` covers all datasets
            metrics |= self._score_examples(stage, self.context.validation_examples, metric_key_prefix).metrics
        self.log(metrics)
        self.control: TrainerControl = self.callback_handler.on_evaluate(self.args, self.state, self.control, metrics)
        return metrics

    def predict(  # type: ignore[override]
        self, test_dataset: Source, ignore_keys: list[str] | None = None, metric_key_prefix: str = "test"
    ) -> PredictionOutput:
        """Return the predictions for labelled data, with their scores.

        Args:
            test_dataset: Labelled data.
            ignore_keys: Unused; accepted for compatibility with `Trainer`.
            metric_key_prefix: The prefix of the keys of `metrics`.
        """
        output = self._score_examples(
            self.stage, read_evaluation_examples(test_dataset, self._language), metric_key_prefix
        )
        self.control = self.callback_handler.on_predict(self.args, self.state, self.control, output.metrics)
        return output

    def _score_examples(self, stage: TrainingStage, examples: list[Example], prefix: str) -> PredictionOutput:
        start_time = time.time()
        loss = stage.compute_mean_loss(examples, self.args.per_device_eval_batch_size)
        predictions = predict_examples(stage.build_predictor(), examples)
        scores = {"loss": loss, **score_predictions(examples, predictions, stage.featurizer.intents)}
        metrics = {f"{prefix}_{name}": value for name, value in scores.items() if isinstance(value, int | float)}
        return PredictionOutput(predictions, examples, metrics | speed_metrics(prefix, start_time, len(examples)))

    def hyperparameter_search(
        self,
        hp_space: Callable[..., dict[str, float]] | None = None,
        compute_objective: Callable[[dict[str, float]], float] | None = None,
        n_trials: int = 20,
        direction: str | list[str] = "maximize",
        *args: Any,
        **kwargs: Any,
    ) -> BestRun | list[BestRun]:
        """Search over training arguments, as `Trainer.hyperparameter_search` does. No `model_init` is needed.

        Args:
            hp_space: Returns the training arguments of a trial.
            compute_objective: Maps the result of `evaluate` to the objective. By default, sentence accuracy.
            n_trials: The number of trials.
            direction: "maximize" or "minimize".
            *args: As in `Trainer`.
            **kwargs: As in `Trainer`.
        """
        compute_objective = compute_objective or itemgetter("eval_sentence_accuracy")
        self.model_init: Callable[[], PreTrainedModel] | None = self._get_stage_model
        try:
            return super().hyperparameter_search(hp_space, compute_objective, n_trials, direction, *args, **kwargs)
        finally:
            self.model_init = None
            self.set_stage(self.stage)  # the backends release `self.model`

    def _get_stage_model(self) -> PreTrainedModel:
        return self.stage.model

    def save_model(self, output_dir: str | None = None, _internal_call: bool = False) -> None:
        """Save the model with its processor, card and ONNX export, and push it if `args.push_to_hub` is set.

        Args:
            output_dir: By default, `args.output_dir`. Only the files of a previous checkpoint are replaced, and only
                once the new one is complete.
            _internal_call: Set by `Trainer` for an intermediate checkpoint, which has no export.
        """
        if _internal_call:
            super().save_model(output_dir, _internal_call=True)
        elif self.args.should_save:
            directory = Path(output_dir or str(self.args.output_dir))
            save_checkpoint(self.stage, directory)
            if self.args.push_to_hub:
                self._push_directory(directory, commit_message="Model save")

    def push_to_hub(  # type: ignore[override]
        self,
        commit_message: str | None = "End of training",
        blocking: bool = True,
        token: str | None = None,
        revision: str | None = None,
        private: bool | None = None,
    ) -> str | None:
        """Upload the model with its processor, card and export to `args.hub_model_id`. No pickle is uploaded.

        Args:
            commit_message: The message of the commit.
            blocking: Unused: the upload is always synchronous.
            token: Overrides `args.hub_token`.
            revision: Overrides `args.hub_revision`.
            private: Overrides `args.hub_private_repo`. The repository is private unless this is False.

        Returns:
            The URL of the repository, in the main process.
        """
        if not self.is_world_process_zero():
            return None
        with TemporaryDirectory() as directory:
            save_checkpoint(self.stage, Path(directory))
            return self._push_directory(Path(directory), commit_message, token, revision, private)

    def _push_directory(
        self,
        directory: Path,
        commit_message: str | None,
        token: str | None = None,
        revision: str | None = None,
        private: bool | None = None,
    ) -> str:
        self.callback_handler.on_push_begin(self.args, self.state, self.control)
        return push(
            directory,
            self.args.hub_model_id or Path(str(self.args.output_dir)).resolve().name,
            public=(self.args.hub_private_repo if private is None else private) is False,
            token=token or self.args.hub_token,
            revision=revision or self.args.hub_revision,
            commit_message=commit_message,
        )

    def init_hf_repo(self, token: str | None = None, private: bool | None = None) -> None:
        """Do nothing. The first push creates the repository, which the base class would make public.

        Args:
            token: Ignored.
            private: Ignored.
        """

    def _push_from_checkpoint(self, checkpoint_folder: str) -> None:
        """Do not push `checkpoint_folder`. An intermediate checkpoint is uncalibrated and contains pickles."""

    def create_model_card(self, *args: object, **kwargs: object) -> None:
        """Do nothing. `save_model` and `push_to_hub` write the model card, which the base class would overwrite.

        Args:
            *args: Ignored.
            **kwargs: Ignored.
        """


def _read_named_datasets(
    datasets: Mapping[str, object], language: str | Sequence[str] | None
) -> dict[str, list[Example]]:
    return {name: read_evaluation_examples(cast(Source, dataset), language) for name, dataset in datasets.items()}
