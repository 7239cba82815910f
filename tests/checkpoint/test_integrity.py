"""Checks that corrupt checkpoints are rejected, and that no checkpoint stores a rare string."""

import json
import shutil

import pytest
import torch
from helpers import SHORT_PRESET, build_example, get_labels, run_python

from modeling_msim import IntentSlotPipeline, MsimProcessor, MsimSogModel, Parser, train
from modeling_msim.preprocessing.normalizer import hash_text, normalize_text

TEXT = "查一下上海的天气"
EXPECTED_LABELS = ("get_weather", [("city", "上海")])
LOADERS = [Parser.from_pretrained, MsimSogModel.from_pretrained]


@pytest.fixture
def directory(checkpoint, tmp_path):
    return shutil.copytree(checkpoint, tmp_path / "model")


def corrupt_file(file):
    content = bytearray(file.read_bytes())
    content[len(content) // 2 : len(content) // 2 + 65536] = bytes(65536)
    file.write_bytes(content)


def test_corrupt_export_is_regenerated(directory, parser):
    corrupt_file(directory / "model.onnx")
    assert Parser.from_pretrained(directory).parse(TEXT) == parser.parse(TEXT)


@pytest.mark.parametrize("load", LOADERS)
def test_corrupt_weights_raise_checksum_error(directory, load):
    corrupt_file(directory / "model.safetensors")
    with pytest.raises(ValueError, match=r"Checksum mismatch for .*model\.safetensors"):
        load(directory)


@pytest.mark.parametrize("name", ["pieces.json", "words.json", "features.json", "lexicon.json"])
@pytest.mark.parametrize("load", [Parser.from_pretrained, MsimProcessor.from_pretrained])
def test_file_from_other_checkpoint_raises_checksum_error(directory, slot_gated, name, load):
    (directory / name).write_bytes((slot_gated / name).read_bytes() + b" ")
    with pytest.raises(ValueError, match=f"Checksum mismatch for .*{name}"):
        load(directory)


@pytest.mark.parametrize("load", LOADERS)
def test_processor_from_other_checkpoint_is_rejected(directory, slot_gated, pipe, load):
    other_processor = MsimProcessor.from_pretrained(slot_gated)
    other_processor.save_pretrained(directory)
    with pytest.raises(ValueError, match="does not match the model"):
        load(directory)
    with pytest.raises(ValueError, match="does not match the model"):
        IntentSlotPipeline(model=pipe.model, processor=other_processor)


def test_save_pretrained_preserves_edited_card_and_export(directory, tmp_path):
    (directory / "README.md").write_text("---\nlicense: mit\n---\nOur bot")
    MsimSogModel.from_pretrained(directory).save_pretrained(tmp_path / "copy")
    for name in ("README.md", "model.onnx"):
        assert (tmp_path / "copy" / name).read_bytes() == (directory / name).read_bytes()


def test_bfloat16_checkpoint_predicts_expected_labels(directory):
    MsimSogModel.from_pretrained(directory, dtype=torch.bfloat16).save_pretrained(directory)
    assert get_labels(Parser.from_pretrained(directory).parse(TEXT)) == EXPECTED_LABELS


def test_remote_code_with_old_transformers_raises_version_error(directory, tmp_path):
    assert json.loads((directory / "config.json").read_bytes())["requires"] == {
        "python": "3.11",
        "transformers": "5.27",
    }
    code = """
import importlib.metadata, sys
importlib.metadata.version = lambda name: "4.57.1"
sys.modules["transformers"] = None
import model.models_modeling_msim_sog
"""
    assert (
        b"requires transformers 5.27 or later, but 4.57.1 is installed"
        in run_python("-c", code, cwd=tmp_path, check=False).stderr
    )


@pytest.mark.parametrize("preset", [SHORT_PRESET, "tlstm"], ids=["short", "tlstm"])
def test_checkpoint_contains_no_rare_string(preset, tmp_path):
    secrets = ["4111111111111111", "ana.lee@example.org", "swordfish", "xyzzyxyzzy", "欧阳锋", "plugh"]
    examples = [build_example(f"my secret is [secret:{secret}]", "tell") for secret in secrets]
    examples += [
        build_example("it is [secret:swordfish] or swordfish", "tell"),
        build_example("[secret:plugh]s plugh!", "tell"),
    ]
    examples += [
        build_example(f"{word} [secret:5500005555555559]", "tell") for word in ("use", "take", "try", "charge")
    ]
    train([*examples, build_example("hello", "greet")], tmp_path, preset=preset, vectors="none", epochs=1)
    stored = b"".join(file.read_bytes() for file in tmp_path.iterdir())
    for secret in [*secrets, "5500005555555559", "xyzzy", "example.org"]:
        assert secret.encode() not in stored and json.dumps(secret).strip('"').encode() not in stored
    for masked in (secrets[0], secrets[1], "5500005555555559"):
        assert str(hash_text(normalize_text.get_matching_key(masked))).encode() not in stored
    assert MsimProcessor.from_pretrained(tmp_path).featurizer.gazetteer.contains_value("secret", "Swordfish")
