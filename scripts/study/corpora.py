"""Loaders of the study's datasets. Those that the package cannot download are read from `MSIM_DATA_DIR`."""

import csv
import json
import random
from collections import defaultdict
from collections.abc import Iterable, Mapping
from os import environ
from pathlib import Path

from modeling_msim.data import Data, read_data
from modeling_msim.records import Example

ROOT = Path(__file__).parents[2]
MESSAGES_DIRECTORY = Path(__file__).with_name("messages")
RASA_PROJECTS = ("financial-demo", "zh_rasa_ch_faq")
CATSLU_LISTED_SLOTS = ("终点名称", "poi名称")

_SPLIT_FILES = {  # corpus -> (train, test)
    "banking77": ("banking77/train", "banking77/test"),
    "sofmattress": ("sofmattress/train.csv", "sofmattress/test.csv"),
    "assistant": (ROOT / "examples/assistant.csv", ROOT / "tests/fixtures/unseen.csv"),
    "pizza": ("pizza/train.jsonl", "pizza/test.jsonl"),
    "pizza-plain": ("pizza/train_plain.jsonl", "pizza/test.jsonl"),
    "mivs": ("mivs/train.jsonl", "mivs/test_single.jsonl"),
    "ccir": ("ccir/train.jsonl", "ccir/test.jsonl"),
}


def get_data_path(name: str | Path) -> Path:
    """Return the path of a dataset. docs/accuracy.md lists the sources.

    Args:
        name: Path relative to `MSIM_DATA_DIR`, or an absolute path.
    """
    return Path(environ.get("MSIM_DATA_DIR", ".")) / name


def read_examples(name: str | Path) -> list[Example]:
    """Return the examples of a dataset with one split.

    Args:
        name: Path relative to `MSIM_DATA_DIR`, or an absolute path.
    """
    [examples] = read_data(get_data_path(name)).splits.values()
    return examples


def write_json_lines(records: Iterable[Mapping[str, object]], path: Path) -> Path:
    """Write one JSON object per line and return `path`.

    Args:
        records: JSON-serializable objects.
        path: Output file.
    """
    path.write_text("".join(json.dumps(record) + "\n" for record in records), encoding="utf-8")
    return path


def read_corpus(name: str) -> Data:
    """Load a dataset of the study. Only its test split may contain out-of-scope examples.

    Args:
        name: A corpus of the package, or a dataset in `MSIM_DATA_DIR`.
    """
    if name in _SPLIT_FILES:
        data = Data(dict(zip(("train", "test"), map(read_examples, _SPLIT_FILES[name]), strict=True)))
        for example in data.splits["test"]:
            if example["intent"] == "NO_NODES_DETECTED":  # sofmattress's out-of-scope label
                example["intent"] = None
    elif name == "clinc150":
        data = read_data(get_data_path("clinc150/data_full.json"))
        for split in ("train", "validation"):
            data.splits[split] = [example for example in data.splits[split] if example["intent"]]
    elif name == "catslu":  # its test split has values without spans; metrics.py reads it
        values = get_data_path("catslu/places.txt").read_text(encoding="utf-8").splitlines()
        lookups = {label: {value: [] for value in values} for label in CATSLU_LISTED_SLOTS}
        data = Data({"train": read_examples("catslu/train.jsonl")}, lookups=lookups)
    elif name == "negated-state":  # scored only on the structure messages
        data = read_data(get_data_path("../faults/negated-state.yml"))
    elif name in RASA_PROJECTS:
        data = read_data(get_data_path(f"../formats/rasa_yaml/{name}_nlu.yml"))
        with (MESSAGES_DIRECTORY / f"{name}.csv").open(encoding="utf-8") as file:
            data.splits["test"] = [row | {"intent": row["intent"] or None, "slots": []} for row in csv.DictReader(file)]
    else:
        data = read_data(get_data_path(name) if name == "restaurant8k" else name)
    return data


def read_few_shot_corpus(name: str, shots: int, seed: int) -> Data:
    """Load a dataset with a subsampled training split and no validation split.

    Args:
        name: As for `read_corpus`.
        shots: Number of training examples per intent.
        seed: Seed of the sample. BANKING77 ignores it and uses its published sample.
    """
    data = read_corpus(name)
    if name == "banking77":
        sample = read_examples(f"banking77/train_{shots}")
    else:
        examples_by_intent = defaultdict(list)
        for example in random.Random(seed).sample(data.splits["train"], len(data.splits["train"])):
            examples_by_intent[example["intent"]].append(example)
        sample = [example for examples in examples_by_intent.values() for example in examples[:shots]]
    data.splits = {"train": sample, "test": data.splits["test"]}
    return data


def generate_song_lookups(examples: Iterable[Example], size: int = 500_000) -> dict[str, list[str]]:
    """Return `song_name` lookups with every character 2- to 4-gram of `examples`, padded with random strings.

    Args:
        examples: Source of the n-grams and of the alphabet.
        size: Minimum number of values.
    """
    texts = [example["text"] for example in examples]
    names = {
        text[start : start + length]
        for text in texts
        for length in (2, 3, 4)
        for start in range(len(text) - length + 1)
    }
    rng = random.Random(0)
    characters = "".join(texts)
    while len(names) < size:
        names.add("".join(rng.choices(characters, k=rng.randint(3, 8))))
    return {"song_name": sorted(names)}
