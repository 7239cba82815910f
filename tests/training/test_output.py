"""Tests of the output directory: resumption, overwriting, locking and write failures."""

import shutil

import pytest
import torch
from helpers import EXAMPLES
from training_data import FLIGHTS, GREETINGS, ONE_EPOCH, load_weights

from modeling_msim import MsimProcessor, MsimSogConfig, MsimTrainer, MsimTrainingArguments, Parser, train
from modeling_msim.training import saving
from modeling_msim.training.fitting.callbacks import StderrProgressCallback
from modeling_msim.training.output import lock_output_directory


def test_train_interrupted_in_both_stages_resumes_to_identical_weights(tmp_path, monkeypatch):
    options = ONE_EPOCH | {"epochs": 2}
    steps = []
    interruptions = []

    def record_step(self, args, state, control, **kwargs):
        steps.append(state.global_step)
        if interruptions == [("final-stage" in args.output_dir, state.global_step)]:
            raise KeyboardInterrupt
        control.should_save |= state.global_step % 4 == 0

    monkeypatch.setattr(StderrProgressCallback, "on_step_end", record_step)
    train(EXAMPLES, tmp_path / "uninterrupted", **options)
    step_count = len(steps)
    steps.clear()
    for interruption in ((False, 21), (True, 9)):
        interruptions[:] = [interruption]
        with pytest.raises(KeyboardInterrupt):
            train(EXAMPLES, tmp_path / "resumed", **options)
        for path in tmp_path.rglob("trainer_state.json"):  # simulates Windows line endings
            path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    with pytest.raises(FileNotFoundError, match="not a modeling-msim"):
        Parser.from_pretrained(tmp_path / "resumed")
    interruptions.clear()
    train(EXAMPLES, tmp_path / "resumed", **options)
    assert len(steps) == step_count + 2  # only the two interrupted steps are repeated
    expected = load_weights(tmp_path / "uninterrupted")
    torch.testing.assert_close(load_weights(tmp_path / "resumed"), expected, atol=0, rtol=0)
    assert not list((tmp_path / "resumed").glob(".*"))


def test_overwrite_keeps_other_files_and_keeps_old_checkpoint_on_write_failure(checkpoint, tmp_path, monkeypatch):
    directory = shutil.copytree(checkpoint, tmp_path / "model")
    (directory / "notes.txt").write_text("user content")
    with pytest.raises(FileExistsError):
        train(FLIGHTS, directory, **ONE_EPOCH)

    def raise_disk_full(*args, **kwargs):
        raise RuntimeError("No space left on device")

    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(
            saving, "MsimProcessor", type("Processor", (MsimProcessor,), {"save_pretrained": raise_disk_full})
        )
        train(FLIGHTS, directory, overwrite=True, **ONE_EPOCH)
    assert Parser.from_pretrained(directory).parse("put on some music")["intent"] == "play_music"
    train(FLIGHTS, directory, overwrite=True, **ONE_EPOCH)
    assert MsimSogConfig.from_pretrained(directory).intents == ["book #1"]
    assert (directory / "notes.txt").read_text() == "user content"


def test_output_directory_with_foreign_config_is_rejected_and_unchanged(tmp_path):
    (tmp_path / "config.json").write_text("user content")
    with pytest.raises(FileExistsError, match="contains no checkpoint"):
        train(FLIGHTS, tmp_path, overwrite=True, **ONE_EPOCH)
    with pytest.raises(FileExistsError, match=r"config\.json but no modeling-msim checkpoint"):
        MsimTrainer(args=MsimTrainingArguments(tmp_path), train_dataset=FLIGHTS)
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("config.json", "user content")]


def test_train_into_locked_directory_raises_file_exists_error(tmp_path):
    with lock_output_directory(tmp_path, overwrite=False), pytest.raises(FileExistsError, match="is locked"):
        train(FLIGHTS, tmp_path, overwrite=True, **ONE_EPOCH)


def test_train_with_failing_export_saves_loadable_checkpoint(tmp_path, monkeypatch, caplog):
    with monkeypatch.context() as patch:
        patch.setattr(torch.onnx, "export", None)
        train(GREETINGS, tmp_path, **ONE_EPOCH)
    assert "export failed" in caplog.text
    assert Parser.from_pretrained(tmp_path).parse("hello")["intent"] == "no"
