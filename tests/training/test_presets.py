"""Tests of preset files, `Recipe` validation and the default schedule."""

import json
from itertools import combinations

import pytest
import torch
from helpers import build_example
from training_data import FLIGHTS

from modeling_msim import MsimTrainer, MsimTrainingArguments, train
from modeling_msim.training.presets import load_preset


def count_steps(preset_name, example_count, text):
    examples = [build_example(text, "go")] * example_count
    recipe = load_preset(preset_name).recipe
    schedule = recipe.compute_schedule(examples)
    sample_count = schedule["num_train_epochs"] * (example_count + sum(recipe.count_augmentations(examples)))
    return sample_count / schedule["per_device_train_batch_size"]


def test_schedule_grows_with_square_root_of_dataset_size():
    expected = 2 * count_steps("default", 10_000, "to [city:Oslo]")
    assert count_steps("default", 40_000, "to [city:Oslo]") == pytest.approx(expected, 0.15)


def test_schedule_without_slots_is_minimal_only_with_sentence_encoder():
    assert count_steps("default", 1000, "no slots") < 250
    assert count_steps("fast", 1000, "no slots") > 1000


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("averaging", "false"),
        ("validation_fraction", -3),
        ("splice_rate", 1.5),
        ("batch_size", 0.5),
        ("batch_size", True),
        ("ngram_lengths", [0]),
        ("speed", 1),
    ],
)
def test_load_preset_with_invalid_recipe_entry_names_key(tmp_path, key, value):
    (tmp_path / "preset.json").write_text(json.dumps({"recipe": {key: value}}))
    with pytest.raises(ValueError, match=rf"recipe\.{key}="):
        load_preset(tmp_path / "preset.json")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"model": {"cycles": 1}}', "unknown `model` keys: cycles"),
        ('{"model": {"gate": "x"}}', "invalid `model` entry"),
        ('{"training": {"speed": 1}}', "invalid `training` entry"),
        ('{"model_type": "bert"}', "Unknown model_type"),
        ('{"model": 3}', "`model` must be an object, got 3"),
        ('{"modle": {}}', "unknown key 'modle'"),
        ("{\n,", "line 2"),
    ],
)
def test_train_with_invalid_preset_raises_value_error(tmp_path, content, message):
    (tmp_path / "preset.json").write_text(content)
    with pytest.raises(ValueError, match=message):
        train(FLIGHTS, tmp_path / "out", preset=tmp_path / "preset.json")


def test_paper_presets_build_distinct_networks_without_default_recipe_parts(tmp_path):
    emissions = []
    for preset in ("paper-cais", "paper-smp-ecdt", "tlstm", "ilstm", "lstm", "gru"):
        trainer = MsimTrainer(args=MsimTrainingArguments(tmp_path, use_cpu=True), train_dataset=FLIGHTS, preset=preset)
        assert trainer.model.ngrams is None
        assert trainer.num_examples(None) == len(trainer.train_dataset)  # no augmentation
        batch = trainer.processing_class("fly from Oslo to Lima", return_tensors="pt")
        emissions.append(trainer.model.eval()(**batch).emissions)
    assert not any(torch.equal(first, second) for first, second in combinations(emissions, 2))
