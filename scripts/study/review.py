"""Measurements of docs/improving.md. Run in scripts/ with MSIM_DATA_DIR set: `python -m study.review labels`."""

import argparse
import json
import random
from collections import Counter
from collections.abc import Sequence
from itertools import product
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory

from modeling_msim import Parser, suggest
from modeling_msim.data import read_data
from modeling_msim.evaluation.scoring import score_predictor
from modeling_msim.records import Example

from .commands import run_msim
from .corpora import get_data_path, read_examples, write_json_lines
from .experiments import SEEDS

_LABEL_NOISE_RATE = 0.05
_ROUND_COUNT = 2
_LABELS_PER_ROUND = 200
_OMITTED_INTENT_COUNTS = {10: 10, 100: 1}  # examples per intent -> intents omitted from training
_LOG_SIZES = (10_000, 100_000)
_INTENT_COUNTS = (125, 250, 500, 1000)


def measure_label_error_recall(directory: Path) -> None:
    """Print how many of k randomly corrupted labels are among the top k suspects of `msim check`.

    Args:
        directory: Temporary directory.
    """
    datasets = {"BANKING77": read_examples("banking77/train_10"), "SMP-ECDT": read_data("smp_ecdt").splits["train"]}
    for (name, examples), seed in product(datasets.items(), SEEDS):
        intents = sorted({str(example["intent"]) for example in examples})
        rng = random.Random(seed)
        noisy_examples = list(examples)
        corrupted = set(rng.sample(range(len(examples)), round(_LABEL_NOISE_RATE * len(examples))))
        for index in sorted(corrupted):
            other_intents = [intent for intent in intents if intent != examples[index]["intent"]]
            noisy_examples[index] = examples[index] | {"intent": rng.choice(other_intents)}
        output, usage = run_msim("check", write_json_lines(noisy_examples, directory / "noisy.jsonl"), "--json")
        suspects = [suspect["line"] - 1 for suspect in json.loads(output)["suspects"]]
        detected = corrupted.intersection(suspects[: len(corrupted)])
        _print_row(
            data=name, seed=seed, corrupted=len(corrupted), suspects=len(suspects), detected=len(detected), **usage
        )


def measure_active_learning(directory: Path, split: str) -> None:
    """Print the intent accuracy after labelling suggested utterances, and after labelling as many random ones.

    Args:
        directory: Temporary directory.
        split: Split to score, "validation" or "test".
    """
    initial_examples = read_examples("banking77/train_5")
    test_examples = read_examples("banking77/valid" if split == "validation" else "banking77/test")
    initial_texts = {example["text"] for example in initial_examples}
    pool = {
        example["text"].strip(): example
        for example in read_examples("banking77/train")
        if example["text"] not in initial_texts
    }
    log_path = directory / "logs.txt"
    log_path.write_text("\n".join(pool), encoding="utf-8")
    for seed in SEEDS:
        examples = list(initial_examples)
        model = _train_model(examples, directory, seed)
        accuracies = {"initial": _compute_intent_accuracy(model, test_examples)}
        for _ in range(_ROUND_COUNT):
            output, _ = run_msim("suggest", model, log_path, "-n", _LABELS_PER_ROUND)
            examples += [pool[json.loads(line)["text"]] for line in output.splitlines()]
            model = _train_model(examples, directory, seed)
        accuracies["suggested"] = _compute_intent_accuracy(model, test_examples)
        random_examples = random.Random(seed).sample(list(pool.values()), _ROUND_COUNT * _LABELS_PER_ROUND)
        model = _train_model(initial_examples + random_examples, directory, seed)
        _print_row(seed=seed, **accuracies, random=_compute_intent_accuracy(model, test_examples))


def measure_intent_discovery(directory: Path, split: str) -> None:
    """Print the rank of the first cluster whose majority intent was omitted from training, for each such intent.

    Args:
        directory: Temporary directory.
        split: Split that serves as the log, "validation" or "test".
    """
    splits = read_data(get_data_path("clinc150/data_full.json")).splits
    intents = sorted({example["intent"] for example in splits["train"] if example["intent"]})
    expected = {example["text"]: example["intent"] for example in splits[split]}
    for shots, seed in product(_OMITTED_INTENT_COUNTS, SEEDS):
        rng = random.Random(shots + seed)
        omitted = rng.sample(intents, _OMITTED_INTENT_COUNTS[shots])
        counts = Counter[str | None]()
        examples = []
        for example in rng.sample(splits["train"], len(splits["train"])):
            counts[example["intent"]] += 1
            if example["intent"] not in [*omitted, None] and counts[example["intent"]] <= shots:
                examples.append(example)
        model = _train_model(examples, directory, seed)
        for intent in omitted:
            texts = [text for text, label in expected.items() if label == intent or label not in omitted]
            clusters = suggest(model, texts, n=0).groups or ()
            purities = [mean(expected[text] == intent for text in cluster["texts"]) for cluster in clusters]
            rank = next((rank for rank, purity in enumerate(purities, 1) if purity > 0.5), None)
            _print_row(shots=shots, seed=seed, intent=intent, rank=rank, purity=rank and purities[rank - 1])


def measure_suggest_cost(directory: Path) -> None:
    """Print the resource usage of `msim suggest` on logs of distinct lines, each spliced from two utterances.

    Args:
        directory: Temporary directory.
    """
    model = _train_model(read_examples("banking77/train_5"), directory, 0)
    rng = random.Random(0)
    word_lists = [example["text"].split() for example in read_examples("banking77/train")]
    lines: dict[str, None] = {}
    for size in _LOG_SIZES:
        while len(lines) < size:
            first, second = rng.sample(word_lists, 2)
            lines[" ".join(first[: len(first) // 2] + second[len(second) // 2 :])] = None
        (directory / "logs.txt").write_text("\n".join(lines), encoding="utf-8")
        _print_row(lines=size, **run_msim("suggest", model, directory / "logs.txt")[1])


def build_many_intent_examples(intent_count: int, shots: int = 10) -> list[Example]:
    """Return examples of synthetic intents, each a CLINC150 intent qualified by one of ten topics.

    Args:
        intent_count: Number of intents, at most 1,500.
        shots: Number of examples per intent, at most 10.
    """
    topics = ("work", "school", "family", "holiday", "garden", "shop", "club", "church", "farm", "office")
    texts_by_intent: dict[str, list[str]] = {}
    for example in read_data(get_data_path("clinc150/data_full.json")).splits["train"]:
        if example["intent"]:
            texts_by_intent.setdefault(example["intent"], []).append(example["text"])
    return [
        {"text": f"{text} for my {topic}", "intent": f"{intent}_{topic}", "slots": []}
        for (offset, topic), (intent, texts) in list(product(enumerate(topics), texts_by_intent.items()))[:intent_count]
        for text in texts[offset * shots : (offset + 1) * shots]
    ]


def measure_check_cost(directory: Path) -> None:
    """Print the resource usage of `msim check` for increasing numbers of intents.

    Args:
        directory: Temporary directory.
    """
    for intent_count in _INTENT_COUNTS:
        path = write_json_lines(build_many_intent_examples(intent_count), directory / "train.jsonl")
        output, usage = run_msim("check", path, "--json")
        _print_row(intents=intent_count, accuracy=json.loads(output)["intent_accuracy"], **usage)


def _train_model(examples: Sequence[Example], directory: Path, seed: int) -> Path:
    data_path = write_json_lines(examples, directory / "train.jsonl")
    run_msim("train", data_path, "--out", directory / "model", "--overwrite", "--seed", seed)
    return directory / "model"


def _compute_intent_accuracy(model: Path, examples: Sequence[Example]) -> float:
    return score_predictor(Parser.from_pretrained(model).predictor, examples)["intent_accuracy"]


def _print_row(**fields: object) -> None:
    rounded = {name: round(value, 4) if isinstance(value, float) else value for name, value in fields.items()}
    print(json.dumps(rounded), flush=True)


def main() -> None:
    """Run the selected measurement."""
    studies = {
        "labels": measure_label_error_recall,
        "rounds": lambda directory: measure_active_learning(directory, options.split),
        "groups": lambda directory: measure_intent_discovery(directory, options.split),
        "scale": measure_suggest_cost,
        "intents": measure_check_cost,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", choices=studies)
    parser.add_argument("--split", choices=["validation", "test"], default="test", help="for rounds and groups")
    options = parser.parse_args()
    with TemporaryDirectory() as directory:
        studies[options.study](Path(directory))


if __name__ == "__main__":
    main()
