"""Checks the model card's metadata, and that it never reports the scores of different weights."""

import json
import shutil

import pytest
from helpers import build_example
from huggingface_hub import ModelCard

from modeling_msim import MsimSogModel
from modeling_msim.hub.model_card import read_license, write_card
from modeling_msim.training.pretrained.choice import PretrainedComponents
from modeling_msim.training.pretrained.languages import detect_languages
from modeling_msim.training.pretrained.vectors import Vectors


def render_metadata(directory, **training):
    write_card({"model_type": "msim_sog", "intents": [], "slots": [], "training": training}, directory)
    return ModelCard.load(directory / "README.md").data


def test_metadata_has_license_base_models_datasets_and_languages(tmp_path):
    sources = {"parent": "team/bot@v2", "sentence_encoder": "org/encoder", "vectors": "org/encoder", "teacher": "local"}
    metadata = render_metadata(tmp_path, license="mit", data="snips", languages=["es-MX", "es", "zh_CN"], **sources)
    assert metadata.license == read_license(tmp_path) == "mit"
    assert metadata.base_model == ["team/bot", "org/encoder"]
    assert metadata.datasets == ["snips"]
    assert metadata.language == ["es", "zh"]
    assert "Training continued from <code>team/bot" in (tmp_path / "README.md").read_text(encoding="utf-8")


def test_metadata_omits_names_that_are_not_valid_hub_ids(tmp_path):
    metadata = render_metadata(tmp_path, data="my data (1).csv", encoder="local-encoder")
    assert metadata.datasets is None and metadata.base_model is None
    assert metadata.license == "other"


@pytest.mark.parametrize(
    ("licenses", "expected"), [([], None), (["mit", "mit"], "mit"), (["mit", "gemma"], "other"), ([None], "other")]
)
def test_components_have_license_only_if_all_share_it(licenses, expected):
    assert PretrainedComponents(*(Vectors("", [], None, license_id) for license_id in licenses)).license == expected


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["turn on the lamp", "book a flight", "播放音乐"], ["en", "zh"]),
        (["quiero una mesa", "reserva para dos"], []),
        (["天気はどうですか", "音楽をかけて", "アラームを止めて", "天気"], ["ja"]),
        (["음악 틀어줘"], ["ko"]),
        (["включи свет"], []),
    ],
)
def test_detect_languages_lists_only_identifiable_languages(texts, expected):
    assert detect_languages(list(map(build_example, texts))) == expected


@pytest.mark.parametrize("output_name", ["parent", "child"])
def test_saving_modified_weights_discards_scores_and_records_parent(checkpoint, tmp_path, output_name):
    parent = shutil.copytree(checkpoint, tmp_path / "parent")
    assert ModelCard.load(parent / "README.md").data.eval_results
    model = MsimSogModel.from_pretrained(parent)
    next(model.parameters()).data += 0.01
    model.save_pretrained(tmp_path / output_name)
    card = ModelCard.load(tmp_path / output_name / "README.md")
    assert not card.data.eval_results and "Not measured." in card.text
    assert "Training continued from <code>parent</code>" in card.text
    assert "scores" not in json.loads((tmp_path / output_name / "config.json").read_bytes())["training"]


def test_saving_unmodified_weights_keeps_scores(checkpoint, tmp_path):
    MsimSogModel.from_pretrained(checkpoint).save_pretrained(tmp_path)
    assert ModelCard.load(tmp_path / "README.md").data.eval_results
