import shutil
import socket

import pytest
import torch
from helpers import EXAMPLES, SHORT_HEAD_PRESET, SHORT_PRESET, build_example, run_python
from transformers import BertConfig, BertModel, BertTokenizer

from modeling_msim import Parser, train
from modeling_msim.training.pretrained import vectors
from modeling_msim.training.pretrained.languages import detect_main_language

TRAINING_EXAMPLES = [build_example("play jazz", "play"), build_example("stop it", "stop")]
PIECES = [
    "[PAD]",
    "[UNK]",
    "[CLS]",
    "[SEP]",
    "[MASK]",
    "play",
    "jazz",
    "stop",
    "halt",
    "##s",
    "Play",
    "Rome",
    "12",
    "1",
    "好",
]


@pytest.fixture
def source(tmp_path):
    torch.manual_seed(0)
    model = BertModel(BertConfig(vocab_size=len(PIECES), hidden_size=4, num_hidden_layers=1, num_attention_heads=1))
    table = model.get_input_embeddings().weight.data
    table[PIECES.index("halt")] = table[PIECES.index("stop")]
    model.save_pretrained(tmp_path / "encoder")
    BertTokenizer({piece: index for index, piece in enumerate(PIECES)}).save_pretrained(tmp_path / "encoder")
    return tmp_path / "encoder"


@pytest.mark.parametrize(
    ("texts", "language"),
    [
        (["play jazz"], "en"),
        (["播放 jazz"], "zh"),
        (["play jazz", "播放"], "mixed"),
        (["ข้าว"], "mixed"),
        (["天気は"], "mixed"),
    ],
)
def test_detect_main_language_uses_script(texts, language):
    assert detect_main_language(list(map(build_example, texts))) == language


def test_load_vectors_standardizes_and_caches_table(source, monkeypatch):
    loaded = vectors.load_vectors(str(source), 32)
    assert loaded.pieces == ["play", "jazz", "stop", "halt", "##s", "1", "好", "rome"]
    assert (loaded.table / 32).std(0, ddof=1) == pytest.approx(1, abs=0.05)
    monkeypatch.setattr(vectors, "_write_vectors", lambda *arguments: pytest.fail("expected a cache hit"))
    assert (vectors.load_vectors(str(source), 32).table == loaded.table).all()


def test_checkpoint_contains_vectors_after_source_is_deleted(source, tmp_path):
    train(TRAINING_EXAMPLES, tmp_path / "model", vectors=source, preset=SHORT_PRESET)
    shutil.rmtree(source)
    assert Parser.from_pretrained(tmp_path / "model").parse("halt it")["intent"] == "stop"
    assert str(tmp_path) not in (tmp_path / "model" / "config.json").read_text()
    with pytest.raises(OSError, match="has pretrained `vectors`, which is unavailable for its replacement"):
        train(TRAINING_EXAMPLES, tmp_path / "model", overwrite=True)


def test_train_command_with_stalled_hub_falls_back(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as stalled_server:
        env = {"HF_ENDPOINT": f"http://127.0.0.1:{stalled_server.getsockname()[1]}", "HF_HUB_OFFLINE": "0"}
        env |= {"HF_HUB_ETAG_TIMEOUT": "1"}
        arguments = ["train", EXAMPLES, "--out", tmp_path, "--preset", SHORT_HEAD_PRESET, "--epochs", 1]
        process = run_python("-m", "modeling_msim", *arguments, env=env, timeout=120)
    assert b"without the pretrained vectors" in process.stderr and b"without the sentence encoder" in process.stderr
    assert "Trained without pretrained vectors" in (tmp_path / "README.md").read_text(encoding="utf-8")


def test_overwrite_with_unavailable_sentence_encoder_raises(with_sentence_encoder, source, tmp_path):
    directory = shutil.copytree(with_sentence_encoder, tmp_path / "model")
    with pytest.raises(OSError, match=r"has pretrained `sentence_encoder`.*--preset fast"):
        train(TRAINING_EXAMPLES, directory, overwrite=True, vectors=source)
    train(TRAINING_EXAMPLES, directory, overwrite=True, vectors=source, preset="fast", epochs=1)
    assert not list(directory.glob("sentence*"))
