"""Inference rows of the benchmark: their definitions, models and measurement."""

import json
import os
import random
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from tempfile import NamedTemporaryFile

from modeling_msim.evaluation.scoring import score_predictions

from ..corpora import ROOT, generate_song_lookups, read_corpus
from ..experiments import RUNS, Run, format_variant
from ..results import Result
from ..runner import METADATA_FILE, train_run
from .systems import LARGE_LOOKUPS_FILE, LOADERS

_BERT_MODELS = {"cais": "google-bert/bert-base-chinese", "snips": "google-bert/bert-base-uncased"}
_SETFIT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
_UTTERANCES_PER_LONG_TEXT = 10
_WARMUP_COUNT = 10


@dataclass(frozen=True)
class System:
    """A model variant with the runtime that serves it.

    Attributes:
        title: Name in the tables.
        variant: Variant name in the model's directory name.
        loader: Key of `LOADERS`.
        file_pattern: Glob pattern of the files that count towards its size.
        is_scored: Whether its test accuracy is reported.
    """

    title: str
    variant: str
    loader: str = "parser"
    file_pattern: str = "**/*"
    is_scored: bool = False


SYSTEMS = {
    "default": System("Default", "default", is_scored=True),
    "fast": System("`fast`", "fast", is_scored=True),
    "accurate": System("`accurate`", "accurate", is_scored=True),
    "default-pipeline": System("Default, pipeline", "default", "pipeline"),
    "fast-pipeline": System("`fast`, pipeline", "fast", "pipeline"),
    "bert": System("BERT-base, ONNX int8", "bert", "bert-int8", "*.onnx", is_scored=True),
    "bert-pipeline": System("BERT-base, stock pipeline", "bert", "bert-pipeline", "*.safetensors"),
    "classical": System("TF-IDF and CRFsuite", "crfsuite", "classical", is_scored=True),
    "encoder": System("`--encoder`", "tuned"),
    "lookups": System("`fast`, 500,000 lookups", "fast", "parser-lookups"),
    "setfit": System("SetFit", "setfit", "setfit", is_scored=True),
}
_CORPUS_SYSTEMS = [name for name in SYSTEMS if name not in ("accurate", "lookups", "setfit")]
_SYSTEMS_BY_CORPUS = {
    "cais": [*_CORPUS_SYSTEMS, "lookups"],
    "snips": _CORPUS_SYSTEMS,
    "banking77": ["default", "fast", "accurate", "setfit"],
    "financial-demo": ["default", "fast", "bert"],
}


@dataclass(frozen=True)
class InferenceRow:
    """One system on one corpus. The models of financial-demo are timed on BANKING77's test messages."""

    corpus: str
    system_name: str

    @property
    def name(self) -> str:
        return f"{self.corpus}.{self.system_name}"

    @property
    def system(self) -> System:
        return SYSTEMS[self.system_name]

    @property
    def test_corpus(self) -> str:
        return "banking77" if self.corpus == "financial-demo" else self.corpus

    @property
    def run(self) -> Run:
        """The study's run that trains the model, or a run without a preset for a model that only this module trains."""
        # BERT's latency does not depend on its fine-tuning data, so the English rows share one model.
        corpus = "snips" if self.name == "financial-demo.bert" else self.corpus
        shots = 10 if corpus == "banking77" else None
        run = Run(corpus, format_variant(self.system.variant, shots), None, shots=shots)
        return RUNS.get(run.name, run)


INFERENCE_ROWS = [InferenceRow(corpus, name) for corpus, names in _SYSTEMS_BY_CORPUS.items() for name in names]


def prepare_model(row: InferenceRow, models_directory: Path, max_bert_steps: int | None) -> None:
    """Train the model of `row`, unless `models_directory` already contains it.

    Args:
        row: Row whose model is required.
        models_directory: Parent of the run directories, shared with reproduce.py.
        max_bert_steps: Number of steps after which BERT's fine-tuning stops, or None for all epochs.
    """
    directory = models_directory / row.run.name
    if row.run.preset:
        train_run(row.run, models_directory, allow_stale=True)
    elif not (directory / METADATA_FILE).exists():
        (directory / "model").mkdir(parents=True, exist_ok=True)
        metadata = _train_benchmark_model(row.system.variant, row.run, directory / "model", max_bert_steps)
        (directory / METADATA_FILE).write_text(json.dumps(metadata))
    if row.system_name == "lookups" and not (directory / LARGE_LOOKUPS_FILE).exists():
        lookups = generate_song_lookups(row.run.load_data().splits["train"])
        (directory / LARGE_LOOKUPS_FILE).write_text(json.dumps(lookups))


def _train_benchmark_model(variant: str, run: Run, output_directory: Path, max_bert_steps: int | None) -> Result:
    """Train a model that is not part of the study, and return its training metadata."""
    examples = run.load_data().splits["train"]
    start_time = time.perf_counter()
    if variant == "bert":
        from .bert import train_bert

        seconds = train_bert(_BERT_MODELS[run.corpus], examples, output_directory, max_bert_steps)
        return {"wall_seconds": seconds, "is_truncated": max_bert_steps is not None}
    if variant == "tuned":
        from modeling_msim import train

        train(examples[::10], output_directory, encoder=_BERT_MODELS[run.corpus], epochs=1, overwrite=True)
        return {"is_truncated": True}
    if variant == "setfit":
        from .setfit_baseline import train_setfit

        train_setfit(_SETFIT_ENCODER, examples, output_directory)
    else:
        from ..classical import train_baseline

        train_baseline(examples, output_directory)
    return {"wall_seconds": time.perf_counter() - start_time}


def build_workload(texts: list[str], count: int) -> dict[str, list]:
    """Sample the inputs of `timing.main`. No short text occurs twice, so a cache of whole texts cannot help.

    Args:
        texts: Test utterances.
        count: Number of short texts in the single calls, and in the batch. A sixth as many long texts are used.
    """
    rng = random.Random(0)
    distinct_texts = list(dict.fromkeys(texts))
    rng.shuffle(distinct_texts)
    short_texts = distinct_texts[_WARMUP_COUNT:][: 2 * count]
    long_texts = [" ".join(rng.sample(texts, _UTTERANCES_PER_LONG_TEXT)) for _ in range(2 * max(1, count // 6))]
    return {
        "warmup": distinct_texts[:_WARMUP_COUNT],
        "short": [short_texts[::2], short_texts[1::2]],
        "long": [long_texts[::2], long_texts[1::2]],
    }


def measure_inference(row: InferenceRow, models_directory: Path, utterance_count: int) -> Result:
    """Time a row's system in a new single-threaded process, then score it.

    Args:
        row: Row to measure. Its model must exist.
        models_directory: Parent of the run directories.
        utterance_count: Number of short texts in the single calls, and in the batch.
    """
    model_directory = models_directory / row.run.name / "model"
    examples = read_corpus(row.test_corpus).splits["test"]
    texts = [example["text"] for example in examples]
    environment = os.environ | {
        "OMP_NUM_THREADS": "1",
        "TOKENIZERS_PARALLELISM": "false",
        "PYTHONPATH": os.pathsep.join([str(ROOT / "scripts"), str(ROOT)]),
    }
    with NamedTemporaryFile("w", suffix=".json") as workload:
        json.dump(build_workload(texts, utterance_count), workload)
        workload.flush()
        command = [sys.executable, "-m", "study.speed.timing", row.system.loader, model_directory, workload.name]
        start_time = time.perf_counter()
        with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment) as process:
            process.stdout.readline()
            result = {"cold_start_seconds": time.perf_counter() - start_time}
            output = process.stdout.read()
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    result |= json.loads(output)
    result["size_mb"] = sum(path.stat().st_size for path in model_directory.glob(row.system.file_pattern)) / 1e6
    metadata_path = model_directory.with_name(METADATA_FILE)
    metadata = json.loads(metadata_path.read_bytes()) if metadata_path.exists() else {}
    if "wall_seconds" in metadata:
        result["training_seconds"] = metadata["wall_seconds"]
    if row.system.is_scored and row.corpus == row.test_corpus and not metadata.get("is_truncated"):
        predictions = LOADERS[row.system.loader](model_directory)(texts)
        result["accuracy"] = score_predictions(examples, predictions)["sentence_accuracy"]
    return result
