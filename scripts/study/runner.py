"""Training and scoring of one run. Its directory holds the checkpoint in `model/` and metadata in `training.json`."""

import ast
import hashlib
import json
import time
from contextlib import redirect_stderr
from dataclasses import asdict
from functools import cache
from importlib.metadata import version
from pathlib import Path

import modeling_msim
from modeling_msim.data import Data
from modeling_msim.evaluation.scoring import score_predictions, score_predictor
from modeling_msim.training.presets import load_preset

from .corpora import write_json_lines
from .experiments import Run
from .results import Result, ResultStore
from .structure_messages import count_message_outcomes

METADATA_FILE = "training.json"

_FINGERPRINTED_PACKAGES = ("preprocessing", "system_entities", "models", "decoding", "evaluation", "training")
_VARIANTS_WITH_METRICS = ("default", "fast", "accurate", "small-encoder")


def execute_run(run: Run, store: ResultStore, models_directory: Path, *, rescore: bool = False) -> str:
    """Train, score and record a run, unless its stored result has the current fingerprints.

    Args:
        run: Run to execute.
        store: Destination of the result.
        models_directory: Parent of the run's directory.
        rescore: Whether to score again, reusing the run's checkpoint even if other code trained it.

    Returns:
        A status line with the run's scores.
    """
    data = run.load_data()
    directory = _create_run_directory(run, models_directory)
    fingerprints = _compute_fingerprints(data, directory)
    if not rescore and store.load().get(run.name, {}).get("fingerprints") == fingerprints:
        return f"{run.name}: up to date"
    if run.preset:
        result = train_run(run, models_directory, allow_stale=rescore)
        result |= _score_checkpoint(run, data, directory / "model")
    else:
        result = {"fingerprints": fingerprints, "version": version("modeling-msim")} | _evaluate_baseline(
            run, data, directory
        )
    store.save(run.name, result)
    scores = result.get("test", {}) | result.get("metrics", {})
    formatted = (f"{name} {value:.4f}" for name, value in scores.items() if value is not None)
    return f"{run.name}: {', '.join(formatted)}"


def train_run(run: Run, models_directory: Path, *, allow_stale: bool = False) -> Result:
    """Train a run's checkpoint, and its teacher's, unless it exists with the current fingerprints.

    Args:
        run: Run with a preset.
        models_directory: Parent of the run's directory.
        allow_stale: Whether to reuse an existing checkpoint whose fingerprints differ.

    Returns:
        The training metadata: `fingerprints`, `cpu_seconds` and the validation scores.
    """
    data = run.load_data()
    directory = _create_run_directory(run, models_directory)
    fingerprints = _compute_fingerprints(data, directory)
    metadata_path = directory / METADATA_FILE
    if (directory / "model" / "config.json").exists():
        metadata = json.loads(metadata_path.read_bytes()) if metadata_path.exists() else {}
        if allow_stale or metadata.get("fingerprints") == fingerprints:
            return metadata
    if run.teacher:
        train_run(run.teacher, models_directory, allow_stale=allow_stale)
    options = {
        "preset": directory / "preset.json",
        "seed": run.seed,
        "teacher": models_directory / run.teacher.name / "model" if run.teacher else None,
        "unlabelled": run.load_unlabelled_texts(),
    }
    data_path = _write_training_data(data, directory / "data.jsonl")
    start_time = time.process_time()
    with (directory / "log.txt").open("w", encoding="utf-8", buffering=1) as log, redirect_stderr(log):
        scores = modeling_msim.train(data_path, directory / "model", overwrite=True, **options)
    metadata = {"fingerprints": fingerprints, **scores, "cpu_seconds": time.process_time() - start_time}
    metadata_path.write_text(json.dumps(metadata))
    return metadata


def _create_run_directory(run: Run, models_directory: Path) -> Path:
    directory = models_directory / run.name
    directory.mkdir(parents=True, exist_ok=True)
    (directory / "preset.json").write_text(json.dumps(run.preset or {}))
    return directory


def _compute_fingerprints(data: Data, directory: Path) -> dict[str, str]:
    settings = asdict(load_preset(directory / "preset.json"))
    return {"code": _hash_code(), "settings": _hash_json(settings), "data": _hash_json(data.splits)}


@cache
def _hash_code() -> str:
    """Return a hash of the source files that affect the scores, ignoring comments and formatting."""
    package = Path(modeling_msim.__file__).parent
    paths = [path for name in _FINGERPRINTED_PACKAGES for path in sorted((package / name).rglob("*.py"))]
    paths += [Path(__file__).with_name(name) for name in ("classical.py", "metrics.py")]
    return _hash_json([ast.unparse(ast.parse(path.read_bytes())) for path in paths])


def _hash_json(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:12]


def _write_training_data(data: Data, path: Path) -> Path:
    """Write the lookups, synonyms, schema and all splits but "test" of `data` to `path`."""
    records = [
        example | {"split": split} for split, examples in data.splits.items() if split != "test" for example in examples
    ]
    records[0] |= {"msim": {"lookups": data.lookups, "synonyms": data.synonyms, "schema": data.schema}}
    return write_json_lines(records, path)


def _score_checkpoint(run: Run, data: Data, checkpoint: Path) -> Result:
    """Return the test scores, the extra metrics and the training history of `checkpoint`."""
    from .metrics import compute_metrics

    parser = modeling_msim.Parser.from_pretrained(checkpoint, threads=1)
    history = parser.config["training"]["history"]
    names = history[0] if history else ()
    has_metrics = run.variant.startswith(_VARIANTS_WITH_METRICS)
    return {
        "version": version("modeling-msim"),
        "messages": count_message_outcomes(parser, run.corpus),
        "test": score_predictor(parser.predictor, data.splits["test"]) if "test" in data.splits else {},
        "metrics": compute_metrics(parser, checkpoint, run.corpus, data) if has_metrics else {},
        "history": {name: [entry[name] for entry in history if name in entry] for name in names},
    }


def _evaluate_baseline(run: Run, data: Data, directory: Path) -> Result:
    """Train the classical baseline of `run` in `directory`, and score it on `data`."""
    from .classical import ClassicalBaseline, evaluate_character_svm, train_baseline

    test_examples = data.splits["test"]
    if run.variant.startswith("svm"):
        return {"metrics": evaluate_character_svm(data.splits["train"], test_examples)}
    train_baseline(data.splits["train"], directory)
    predictions = ClassicalBaseline(directory)([example["text"] for example in test_examples])
    return {"test": score_predictions(test_examples, predictions)}
