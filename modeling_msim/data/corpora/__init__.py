"""The corpora of the two papers. `sources.json` lists their authors, URLs and checksums."""

import json
from pathlib import Path

from ..formats.dispatch import read_file
from ..formats.file import File
from ..notes import Drafts, Notes
from .cslq import generate_cslq
from .download import CORPORA, fetch_corpus


def read_corpus(name: str, notes: Notes) -> Drafts:
    """Yield the drafts of a corpus, each with its split.

    Args:
        name: A key of `CORPORA`.
        notes: The state of the current read.
    """
    notes.credit = "{description} Licence: {licence}.".format(**CORPORA[name])
    if name == "cslq":
        yield from generate_cslq(notes)
    elif name == "smp_ecdt":  # the official test set is not public, so index lists partition the training file
        indexes_by_split = json.loads(Path(__file__).with_name("smp_ecdt_split.json").read_text(encoding="utf-8"))
        split_by_index = {index: split for split, indexes in indexes_by_split.items() for index in indexes}
        for index, draft in enumerate(read_file(File(fetch_corpus(name) / "train.json"), notes)):
            yield draft | {"split": split_by_index.get(index)}
    else:
        directory = fetch_corpus(name)
        for path in map(Path, CORPORA[name]["sha256"]):
            if path.name not in ("seq.out", "label") and path.suffix != ".intent":  # read together with their texts
                yield from (draft | {"split": path.parent.name} for draft in read_file(File(directory / path), notes))
