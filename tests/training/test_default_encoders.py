"""Trains the default preset with the real pretrained models, and scores it on model-written unseen utterances."""

import json
import os

import pytest
from helpers import FIXTURES, run_python

from modeling_msim import evaluate
from modeling_msim.data import read_data
from modeling_msim.training.pretrained.choice import ENGLISH_ENCODER, MULTILINGUAL_ENCODER, VECTOR_SOURCES

pytestmark = pytest.mark.hub

SENTENCE_ENCODERS = {"en": ENGLISH_ENCODER, "zh": MULTILINGUAL_ENCODER}
UNREACHABLE_EXIT_CODE = 69

TRAINING_SCRIPT = f"""
import sys
from modeling_msim.cli import main
from modeling_msim.hub.download import HubUnreachableError
from modeling_msim.training.pretrained.download import download_encoder

data, output_directory, *sources = sys.argv[1:]
try:
    for source in sources:
        download_encoder(source)
except HubUnreachableError as error:
    print(error, file=sys.stderr)
    sys.exit({UNREACHABLE_EXIT_CODE})
sys.exit(main(["train", data, "--out", output_directory]))
"""


@pytest.fixture(scope="module", params=["en", "zh"])
def language(request):
    return request.param


def filter_by_language(examples, language):
    return [example for example in examples if example["text"].isascii() == (language == "en")]


@pytest.fixture(scope="module")
def default_model(language, examples, online_environment, tmp_path_factory):
    directory = tmp_path_factory.mktemp(language)
    data = directory / "train.jsonl"
    data.write_text("\n".join(map(json.dumps, filter_by_language(examples, language))))
    sources = (SENTENCE_ENCODERS[language], VECTOR_SOURCES[language])
    process = run_python(
        "-c", TRAINING_SCRIPT, data, directory / "model", *sources, env=online_environment, check=False
    )
    if process.returncode == UNREACHABLE_EXIT_CODE and not os.environ.get("MSIM_REQUIRE_HUB"):
        pytest.skip("requires the Hugging Face Hub")
    assert process.returncode == 0, process.stderr.decode()
    return directory / "model"


def score_fixture(model, name, language):
    return evaluate(model, filter_by_language(read_data(FIXTURES / name).splits["train"], language)).as_dict()


def test_default_model_contains_its_pretrained_components(default_model, language):
    config = json.loads((default_model / "config.json").read_bytes())
    assert config["training"]["sentence_encoder"] == SENTENCE_ENCODERS[language]
    assert config["training"]["vectors"] == VECTOR_SOURCES[language]
    assert config["sentence_encoder_config"]["hidden_size"] == 384
    assert (default_model / "sentence_encoder.onnx").stat().st_size > 10_000_000


def test_default_model_meets_accuracy_floor_on_unseen_utterances(default_model, language):
    scores = score_fixture(default_model, "unseen.csv", language)
    assert scores["intent_accuracy"] >= 0.88
    assert scores["slot_f1"] >= 0.7


def test_default_model_meets_accuracy_floor_on_paraphrases_with_unseen_words(default_model, language):
    assert score_fixture(default_model, "paraphrases.csv", language)["intent_accuracy"] >= 0.75
