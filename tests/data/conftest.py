import os
from pathlib import Path

import pytest

from modeling_msim.data import read_data
from modeling_msim.data.corpora import CORPORA


@pytest.fixture(autouse=True)
def unreachable_corpus_urls(monkeypatch):
    """Replace each corpus URL, so that a test can only download from its own mock server."""
    for source in CORPORA.values():
        monkeypatch.setitem(source, "address", "file:///nowhere/")


@pytest.fixture
def corpus_directory():
    root = os.environ.get("MSIM_DATA_DIR")
    if not root or not all((Path(root) / name).is_dir() for name in CORPORA if name != "cslq"):
        pytest.skip("needs the corpora in MSIM_DATA_DIR")
    return Path(root)


@pytest.fixture
def sample_directory(corpus_directory):
    directory = corpus_directory.parent / "formats"
    if not directory.is_dir():
        pytest.skip("needs the format samples in a directory `formats` beside MSIM_DATA_DIR")
    return directory


@pytest.fixture
def write_file(tmp_path):
    def write_file(name, content, encoding="utf-8"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode(encoding))
        return path

    return write_file


@pytest.fixture
def read_rows():
    """Return a function that reads a split as `(text, intent, [(label, word)])` tuples."""

    def read_rows(source, split="train"):
        return [
            (r["text"], r["intent"], [(s["label"], r["text"][s["start"] : s["end"]]) for s in r["slots"]])
            for r in read_data(source).splits[split]
        ]

    return read_rows
