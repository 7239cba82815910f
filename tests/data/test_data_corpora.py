import hashlib
import re
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from modeling_msim.data import load_data, read_data
from modeling_msim.data.corpora import CORPORA


@pytest.mark.parametrize(
    ("name", "sizes", "test_slots"),
    [
        ("cais", [7995, 994, 1012], 1141),
        ("smp_ecdt", [1854, 337, 388], 494),
        ("atis", [4478, 500, 893], 2837),
        ("snips", [13084, 700, 700], 1790),
    ],
)
def test_read_corpus_returns_expected_split_sizes_and_slot_count(corpus_directory, name, sizes, test_slots):
    data = read_data(name)
    assert [len(examples) for examples in data.splits.values()] == sizes
    assert sum(len(example["slots"]) for example in data.splits["test"]) == test_slots
    assert data.name == name
    assert data.credit.endswith("Licence: none stated by the source.")


@pytest.mark.parametrize("name", ["atis", "snips"])
def test_english_corpus_text_equals_joined_tokens(corpus_directory, name):
    lines = (corpus_directory / name / "train/seq.in").read_text(encoding="utf-8").splitlines()
    assert [example["text"] for example in read_data(name).splits["train"]] == [" ".join(x.split()) for x in lines]


def test_cais_text_equals_concatenated_characters(corpus_directory):
    blocks = (corpus_directory / "cais/train/ch.train").read_text(encoding="utf-8").strip("\n").split("\n\n")
    texts = ["".join(line[0] for line in block.split("\n")) for block in blocks]
    assert [example["text"] for example in read_data("cais").splits["train"]] == texts


@pytest.mark.parametrize("name", ["cais", "atis"])
def test_read_corpus_directory_equals_read_by_name(corpus_directory, name):
    data = read_data(corpus_directory / name)
    assert (data.splits, data.unused) == (read_data(name).splits, [])


def test_corpus_builder_returns_examples_and_dataset_info():
    from modeling_msim.data.builders import BUILDERS

    assert set(BUILDERS) == set(CORPORA)
    dataset_dict = load_data("cslq")
    assert {split: list(dataset) for split, dataset in dataset_dict.items()} == read_data("cslq").splits
    info = dataset_dict["train"].info
    assert "synthetic reconstruction" in info.description
    assert info.citation
    assert info.license == "Apache-2.0"


def test_cslq_splits_have_disjoint_templates_names_and_fields(read_rows):
    splits = [read_rows("cslq", split) for split in ("train", "validation", "test")]
    assert [len({text for text, _, _ in split}) for split in splits] == [1506, 200, 200]
    assert splits[0] == read_rows("cslq")
    templates = []
    names = []
    fields = []
    for split in splits:
        assert len({intent for _, intent, _ in split}) == 5
        values = [slot for _, _, slots in split for slot in slots]
        assert {label for label, _ in values} == {"person", "interest"}
        names.append({w for label, value in values if label == "person" for w in value.split() if "." not in w})
        fields.append({value for label, value in values if label == "interest"})
        value_pattern = re.compile(
            "|".join(sorted({re.escape(value) for _, value in values}, key=len, reverse=True)), re.I
        )
        templates.append({value_pattern.sub("_", text).lower().rstrip("?") for text, _, _ in split})
    for train, validation, test in (templates, names, fields):
        assert not (train & validation or train & test or validation & test)


FILES = {"train/seq.in": b"fly to Oslo\n", "train/seq.out": b"O O B-city\n", "train/label": b"flight\n"}


@pytest.fixture
def mock_server(monkeypatch, tmp_path):
    """Serve a minimal mock of the ATIS files on the loopback interface."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.requests.append(self.path)
            content = FILES[self.path[1:]]
            self.send_response(404 if server.fault == "missing" else 200)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write({"cut": content[:3], "corrupt": content.upper()}.get(server.fault, content))

        def log_message(self, *_):
            pass

    server = HTTPServer(("127.0.0.1", 0), Handler)
    server.requests = []
    server.fault = None
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    digests = {file: hashlib.sha256(content).hexdigest() for file, content in FILES.items()}
    base_url = f"http://127.0.0.1:{server.server_port}/"
    monkeypatch.setitem(CORPORA, "atis", CORPORA["atis"] | {"address": base_url, "sha256": digests})
    monkeypatch.delenv("MSIM_DATA_DIR", raising=False)
    monkeypatch.setenv("HF_HOME", str(tmp_path))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    yield server
    server.shutdown()
    server.server_close()


def test_fetch_corpus_caches_files_and_redownloads_corrupt_file(mock_server, tmp_path, read_rows):
    expected = [("fly to Oslo", "flight", [("city", "Oslo")])]
    assert read_rows("atis") == read_rows("atis") == expected
    assert len(mock_server.requests) == 3
    (tmp_path / "msim/atis/train/label").write_text("other\n")
    assert read_rows("atis") == expected
    assert mock_server.requests[3:] == ["/train/label"]


@pytest.mark.parametrize("read", [read_data, load_data])
@pytest.mark.parametrize(("fault", "cause"), [("cut", "broken"), ("corrupt", "SHA256"), ("missing", "404")])
def test_failed_download_raises_with_urls_and_caches_no_file(mock_server, tmp_path, read_rows, read, fault, cause):
    mock_server.fault = fault
    with pytest.raises(OSError, match=cause) as error:
        read("atis")
    for part in (f"{mock_server.server_port}/train/label", str(tmp_path / "msim/atis/train/label"), "MSIM_DATA_DIR"):
        assert part in str(error.value)
    assert not list(tmp_path.glob("msim/**/seq.in"))
    mock_server.fault = None
    assert len(read_rows("atis")) == 1


def test_fetch_corpus_uses_local_copy_and_verifies_checksums(mock_server, write_file, tmp_path, monkeypatch, read_rows):
    for file, content in FILES.items():
        write_file(f"copy/atis/{file}", content.decode())
    monkeypatch.setenv("MSIM_DATA_DIR", str(tmp_path / "copy"))
    assert len(read_rows("atis")) == 1
    write_file("copy/atis/train/label", "edited\n")
    with pytest.raises(OSError, match=r"(?s)SHA-256.*train/label"):
        read_data("atis")
    assert not mock_server.requests
