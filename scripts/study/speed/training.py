"""Training rows of the benchmark: the whole `msim train` command, from process start to exit."""

import random
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from ..commands import run_msim
from ..corpora import ROOT, read_corpus, read_few_shot_corpus, write_json_lines
from ..results import Result


@dataclass(frozen=True)
class TrainingRow:
    """One timed training command.

    Attributes:
        name: Key of the row.
        title: Name in the table.
        corpus: Name of the dataset.
        sample_size: Number of randomly sampled training examples, or None for all.
        shots: Number of training examples per intent, or None for all.
        preset: Value of `--preset`.
        device: Value of `--device`.
    """

    name: str
    title: str
    corpus: str
    sample_size: int | None = None
    shots: int | None = None
    preset: str = "default"
    device: str = "cpu"


TRAINING_ROWS = [
    TrainingRow("train.snips-200", "200 Snips utterances", "snips", sample_size=200),
    TrainingRow("train.snips-200-fast", "200 Snips utterances, `fast`", "snips", sample_size=200, preset="fast"),
    TrainingRow("train.banking77", "BANKING77, 10 an intent", "banking77", shots=10),
    TrainingRow("train.snips-gpu", "Snips, on a GPU", "snips", device="cuda"),
]


def measure_training(row: TrainingRow, baseline_directory: Path | None) -> Result | None:
    """Run the training command of `row`, and return its resource usage, or None if it requires an unavailable GPU.

    Args:
        row: Row to measure.
        baseline_directory: Checkout of another version, to time on the same command for `baseline_wall_seconds`.
    """
    result = {}
    if row.device == "cuda":
        import torch

        if not torch.cuda.is_available():
            return None
        result["gpu"] = torch.cuda.get_device_name()
    data = read_few_shot_corpus(row.corpus, row.shots, seed=0) if row.shots else read_corpus(row.corpus)
    examples = data.splits["train"]
    if row.sample_size:
        examples = random.Random(0).sample(examples, row.sample_size)
    with TemporaryDirectory() as directory:
        data_path = write_json_lines(examples, Path(directory, "train.jsonl"))
        arguments = ("train", data_path, "--preset", row.preset, "--device", row.device, "--out")
        result |= run_msim(*arguments, Path(directory, "model"), source_directory=ROOT)[1]
        if baseline_directory:
            _, usage = run_msim(*arguments, Path(directory, "baseline"), source_directory=baseline_directory)
            result["baseline_wall_seconds"] = usage["wall_seconds"]
    return result
