"""The results file: one JSON object per line, keyed by its unique `name`."""

import fcntl
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

RESULTS_FILE = Path(__file__).with_name("results.jsonl")

Result = dict[str, Any]


class ResultStore:
    """Reads and updates a results file. Several processes may share the file.

    Args:
        path: JSON Lines file, which the first `save` creates.
    """

    def __init__(self, path: Path = RESULTS_FILE) -> None:
        self.path = path

    def load(self) -> dict[str, Result]:
        """Return all results by name."""
        if not self.path.exists():
            return {}
        with self.path.open(encoding="utf-8") as file:
            fcntl.flock(file, fcntl.LOCK_SH)
            return {result["name"]: result for result in map(json.loads, file)}

    def save(self, name: str, fields: Mapping[str, object]) -> None:
        """Insert or replace a result, with floats rounded to five decimals.

        Args:
            name: Key of the result.
            fields: Its other JSON-serializable fields.
        """
        result = json.loads(json.dumps({"name": name, **fields}), parse_float=lambda number: round(float(number), 5))
        with self.path.open("a+", encoding="utf-8") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            file.seek(0)
            lines = {json.loads(line)["name"]: line for line in file} | {name: json.dumps(result) + "\n"}
            file.truncate(0)
            file.writelines(lines[key] for key in sorted(lines))


def select_seeds(results: Mapping[str, Result], corpus: str, variant: str) -> list[Result]:
    """Return the results of all seeds of one configuration.

    Args:
        results: All results by name.
        corpus: Name of the training corpus.
        variant: Name of the model configuration.
    """
    return [result for name, result in results.items() if name.rpartition(".")[0] == f"{corpus}.{variant}"]
