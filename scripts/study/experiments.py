"""Definitions of the training runs that produce the figures in docs/, grouped by experiment."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from modeling_msim.data import Data, read_data

from .corpora import RASA_PROJECTS, read_corpus, read_few_shot_corpus

PresetJson = dict[str, object]

SEEDS = (0, 1, 2)
# Pairs of a corpus and its number of training examples per intent; None is the full training split.
REAL_MESSAGE_SETS = (
    ("sofmattress", None),
    ("banking77", 10),
    ("clinc150", 10),
    ("clinc150", None),
    *((name, None) for name in RASA_PROJECTS),
)
ACCURATE_SETS = REAL_MESSAGE_SETS[:3]
SMALL_ENCODER_SETS = (("banking77", 10), ("snips", 50))
CHINESE_CORPORA = ("cais", "smp_ecdt")
ENGLISH_CORPORA = ("atis", "snips")
CORPORA = CHINESE_CORPORA + ENGLISH_CORPORA
CELLS = ("gru", "lstm", "ilstm", "tlstm")
CYCLE_COUNTS = range(7)

_ABLATIONS = {
    "cycles-2": {},
    "no-intent-to-slot": {"intent_to_slot": False},
    "no-slot-to-intent": {"slot_to_intent": False},
    "mlwa": {"gate": "mlwa"},
    "cycles-0": {"num_cycles": 0},
}
# Alternatives to the authors' code, for the hyperparameters that the paper does not specify.
_WIDE_MODEL = {
    "embedding_size": 256,
    "attention_key_size": 128,
    "embedding_dropout": 0.4,
    "token_dropout": 0.1,
    "word_dropout": 0.4,
}

# Epoch counts are limited so that the study finishes on two CPU cores.
_PAPER_EPOCHS = {"cais": 40, "smp_ecdt": 80}
_CELL_EPOCHS = {"atis": 40, "snips": 10, "cslq": 20}
_SWEEP_TRAINING_ARGUMENTS = {
    "cais": {"num_train_epochs": 6, "per_device_train_batch_size": 64, "learning_rate": 0.003},
    "smp_ecdt": {"num_train_epochs": 14, "per_device_train_batch_size": 32, "learning_rate": 0.002},
}


@dataclass(frozen=True)
class Run:
    """One training run.

    Attributes:
        corpus: Name of the dataset.
        variant: Name of the model configuration.
        preset: Content of the preset file, or None for a classical baseline.
        seed: Seed of training and of the few-shot sample.
        shots: Number of training examples per intent, or None for all.
        teacher: Run whose model is distilled.
        uses_unlabelled: Whether the teacher also labels the rest of the training split.
    """

    corpus: str
    variant: str
    preset: PresetJson | None = field(hash=False)
    seed: int = 0
    shots: int | None = None
    teacher: Run | None = None
    uses_unlabelled: bool = False

    @property
    def name(self) -> str:
        return f"{self.corpus}.{self.variant}.{self.seed}"

    def load_data(self) -> Data:
        """Return the corpus, subsampled if `shots` is set."""
        return read_few_shot_corpus(self.corpus, self.shots, self.seed) if self.shots else read_corpus(self.corpus)

    def load_unlabelled_texts(self) -> list[str] | None:
        """Return all training texts of the corpus if `uses_unlabelled`, and None otherwise."""
        return [example["text"] for example in read_data(self.corpus).splits["train"]] if self.uses_unlabelled else None


def format_variant(model: str, shots: int | None) -> str:
    """Return the variant name of a model configuration, such as "default-10".

    Args:
        model: Name of the configuration.
        shots: Number of training examples per intent, or None for all.
    """
    return f"{model}-{shots}" if shots else model


def _build_runs(corpus: str, model: str, preset: PresetJson | None, shots: int | None = None) -> list[Run]:
    """Return one run of `preset` on `corpus` for each of `SEEDS`."""
    return [Run(corpus, format_variant(model, shots), preset, seed, shots) for seed in SEEDS]


def _build_sweep_runs(model_configs: Mapping[str, Mapping[str, object]]) -> list[Run]:
    runs = []
    for corpus in CHINESE_CORPORA:
        for variant, model_config in model_configs.items():
            preset = {
                "base": "fast",
                # The linear classifier also couples intents and slots, which would confound the ablations.
                "model": {"use_linear_classifier": False, **model_config},
                "recipe": {
                    "noise_ratio": 0,
                    "composition_ratio": 0.0,
                    "structure_samples_per_sqrt_size": 0.0,
                    "evaluation_count": 12 if variant in ("cycles-2", "mlwa") else 1,
                },
                "training": _SWEEP_TRAINING_ARGUMENTS[corpus],
            }
            runs += _build_runs(corpus, variant, preset)
    return runs


def _build_paper_runs(corpus: str) -> list[Run]:
    preset = {"base": f"paper-{corpus.replace('_', '-')}", "training": {"num_train_epochs": _PAPER_EPOCHS[corpus]}}
    runs = _build_runs(corpus, "paper", preset)
    if corpus == "smp_ecdt":  # tests two hypotheses for the gap to the published scores
        runs.append(Run(corpus, "paper-wide", preset | {"model": _WIDE_MODEL}))
        runs.append(Run(corpus, "paper-long", preset | {"training": {"num_train_epochs": 2 * _PAPER_EPOCHS[corpus]}}))
    return runs


def _build_encoder_preset(encoder: str) -> PresetJson:
    return {"base": "default", "recipe": {"encoder": encoder, "evaluation_count": 1}}


def _build_bert_run(corpus: str) -> Run:
    encoder = "google-bert/bert-base-chinese" if corpus in CHINESE_CORPORA else "google-bert/bert-base-uncased"
    return Run(corpus, "with-encoder", _build_encoder_preset(encoder))


def _build_cell_runs(corpus: str) -> list[Run]:
    presets = {cell: {"base": cell} for cell in CELLS}
    presets["tlstm-vectors"] = {"base": "tlstm", "recipe": {"vectors": "auto"}}
    training = {"training": {"num_train_epochs": _CELL_EPOCHS[corpus]}}
    return [run for variant, preset in presets.items() for run in _build_runs(corpus, variant, preset | training)]


_DEFAULT = {"base": "default"}
_MAIN_PRESETS = {"default": _DEFAULT, "fast": {"base": "fast"}}
_NO_VECTORS = {"base": "default", "recipe": {"vectors": "none"}}
_SLOT_GATED = {"base": "lstm", "training": {"num_train_epochs": 20}}
_SMALL_ENCODER = _build_encoder_preset("sentence-transformers/all-MiniLM-L6-v2")
_TEACHERS = [_build_bert_run(corpus) for corpus in CORPORA]
_FEW_SHOT_TEACHER = replace(_build_bert_run("snips"), variant="with-encoder-50", shots=50)

EXPERIMENTS: dict[str, list[Run]] = {
    "default": [
        run for corpus in CORPORA for name, preset in _MAIN_PRESETS.items() for run in _build_runs(corpus, name, preset)
    ],
    "real": [
        run
        for corpus, shots in REAL_MESSAGE_SETS
        for name, preset in (*_MAIN_PRESETS.items(), ("svm", None))
        for run in _build_runs(corpus, name, preset, shots)
    ],
    "accurate": [
        run for corpus, shots in ACCURATE_SETS for run in _build_runs(corpus, "accurate", {"base": "accurate"}, shots)
    ],
    "structure": [
        run
        for corpus in ("pizza-plain", "pizza", "mivs", "ccir", "negated-state")
        for run in _build_runs(corpus, "default", _DEFAULT)
    ],
    "noise": [*_build_runs("catslu", "default", _DEFAULT), *_build_runs("banking77", "default", _DEFAULT, 10)],
    "dialogue": [run for corpus in ("restaurant8k", "assistant") for run in _build_runs(corpus, "default", _DEFAULT)],
    "no-vectors": [
        Run(corpus, variant, preset)
        for corpus in CORPORA
        for variant, preset in (("no-vectors", _NO_VECTORS), ("classical", None))
    ],
    "few-shot": [
        run
        for corpus in ("snips", "cais")
        for shots in (10, 50)
        for name, preset in (*_MAIN_PRESETS.items(), ("classical", None))
        for run in _build_runs(corpus, name, preset, shots)
    ],
    "small-encoder": [
        Run(corpus, format_variant("small-encoder", shots), _SMALL_ENCODER, shots=shots)
        for corpus, shots in SMALL_ENCODER_SETS
    ],
    "encoders": _TEACHERS,
    "students": [Run(run.corpus, "student", _DEFAULT, seed, teacher=run) for run in _TEACHERS for seed in SEEDS],
    "logs": [
        Run("snips", variant, _DEFAULT, shots=50, teacher=_FEW_SHOT_TEACHER, uses_unlabelled=uses_unlabelled)
        for variant, uses_unlabelled in (("student-50", False), ("student-50-logs", True))
    ],
    "main": [
        run
        for corpus in CHINESE_CORPORA
        for run in (
            *_build_paper_runs(corpus),
            *_build_runs(corpus, "lstm", _SLOT_GATED),
            *_build_runs(corpus, "default", _DEFAULT),
        )
    ],
    "ablations": _build_sweep_runs(_ABLATIONS),
    "cycles": _build_sweep_runs(
        {f"cycles-{count}": {} if count == 2 else {"num_cycles": count} for count in CYCLE_COUNTS}
    ),
    "cells": [run for corpus in _CELL_EPOCHS for run in _build_cell_runs(corpus)],
}
RUNS = {run.name: run for runs in EXPERIMENTS.values() for run in runs}
