"""Training and inference on a CUDA GPU, compared with the CPU."""

import pytest
from helpers import EXAMPLES, FIXTURES, assert_same, run_python
from transformers import TrainerCallback, pipeline

from modeling_msim import Parser, train
from modeling_msim.data import read_data
from modeling_msim.evaluation.scoring import score_predictions
from modeling_msim.training.pretrained.choice import ENGLISH_ENCODER

pytestmark = pytest.mark.gpu

MAX_SCORE_GAP = 0.15  # dropout masks differ between devices, and the test set has only a few dozen utterances


@pytest.fixture(scope="module")
def encoder_directory(online_environment):
    script = "import sys; from modeling_msim.training.pretrained.download import download_encoder as download\n"
    script += "print(download(sys.argv[1]))"
    return run_python("-c", script, ENGLISH_ENCODER, env=online_environment).stdout.decode().strip()


def read_english_examples(path):
    return [example for example in read_data(path).splits["train"] if example["text"].isascii() and example["intent"]]


class DeviceRecorder(TrainerCallback):
    def on_step_end(self, args, state, control, model, **kwargs):
        self.device_type = model.device.type


def train_and_score(directory, device, **options):
    recorder = DeviceRecorder()
    train(read_english_examples(EXAMPLES), directory, device=device, callbacks=[recorder], **options)
    assert recorder.device_type == device
    examples = read_english_examples(FIXTURES / "unseen.csv")
    return score_predictions(examples, Parser.from_pretrained(directory).parse(examples))


@pytest.mark.parametrize(
    ("options", "source_options", "min_intent_accuracy"),
    [({}, ["vectors"], 0.85), ({"preset": "paper-cais", "epochs": 40}, [], 0.4), ({}, ["vectors", "encoder"], 0.85)],
    ids=["default", "paper-cais", "encoder"],
)
def test_training_on_gpu_reaches_cpu_scores(tmp_path, encoder_directory, options, source_options, min_intent_accuracy):
    options = options | dict.fromkeys(source_options, encoder_directory)
    gpu_scores = train_and_score(tmp_path / "gpu", "cuda", **options)
    cpu_scores = train_and_score(tmp_path / "cpu", "cpu", **options)
    assert gpu_scores["intent_accuracy"] >= min_intent_accuracy
    for name in ("intent_accuracy", "slot_f1"):
        assert gpu_scores[name] >= cpu_scores[name] - MAX_SCORE_GAP, (name, gpu_scores, cpu_scores)


def test_pipeline_on_gpu_returns_cpu_predictions_after_continued_training(tmp_path, encoder_directory):
    examples = read_english_examples(EXAMPLES)
    train(examples[5:], tmp_path / "base", vectors=encoder_directory, device="cuda")
    train(examples, tmp_path / "model", base_model=tmp_path / "base", device="cuda")
    texts = [example["text"] for example in examples]
    predictions = {}
    for device in ("cuda", "cpu"):
        pipe = pipeline("intent-slot", model=str(tmp_path / "model"), trust_remote_code=True, device=device)
        assert pipe.model.device.type == device
        predictions[device] = pipe(texts, now="2027-01-04T09:00")
    assert_same(predictions["cuda"], predictions["cpu"], tolerance=0.02)
    assert score_predictions(examples, predictions["cuda"])["sentence_accuracy"] > 0.9
