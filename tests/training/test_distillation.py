"""Tests of knowledge distillation."""

import random
from itertools import islice

import numpy as np
import pytest
import torch
from helpers import EXAMPLES, build_example, get_labels
from torch.nn import functional
from transformers import TrainingArguments

from modeling_msim import MsimProcessor, MsimSogConfig, MsimSogModel, Parser, train
from modeling_msim.data import Data
from modeling_msim.training.augmentation.variations import VariationSettings, generate_variations
from modeling_msim.training.distillation import (
    add_soft_targets,
    collate_shifts,
    compute_soft_target_loss,
    generate_soft_labels,
    load_teacher,
)
from modeling_msim.training.pretrained.vectors import Vectors
from modeling_msim.training.recipe import Recipe


@pytest.fixture
def teacher(with_encoder, examples, tmp_path):
    return load_teacher(str(with_encoder), examples, TrainingArguments(tmp_path, use_cpu=True))


def label_texts(teacher, examples, texts):
    data = Data({"train": examples, "test": [build_example("Will it rain in Lima?", "get_weather")]})
    recipe = Recipe(unlabelled_threshold=0, variations_per_sqrt_size=0)
    return generate_soft_labels(teacher, data, examples, texts, None, recipe, seed=0)


def encode_first_example(targets, featurizer):
    example = targets.pseudo_labelled[0]
    return add_soft_targets(featurizer.encode_example(example), example, targets, featurizer, alpha=1)


def test_soft_target_loss_equals_cross_entropy_with_teacher_probabilities(teacher, examples):
    processor = MsimProcessor.from_records(examples)
    sample = encode_first_example(label_texts(teacher, examples, ["上海 music 天气"]), processor.featurizer)
    batch = processor.collate([sample])
    tag_shift, intent_shift = map(torch.from_numpy, collate_shifts([sample], processor.featurizer).values())
    config = MsimSogConfig(**processor.model_settings, crf=False)
    output = MsimSogModel(config).eval()(**batch)
    soft_tags = tag_shift + functional.one_hot(batch["labels"], config.num_labels)
    soft_intents = intent_shift + functional.one_hot(batch["intent_labels"], len(config.intents))
    assert soft_tags.sum(-1).numpy() == pytest.approx(1, abs=0.02)
    assert 0 <= soft_tags.min() < soft_tags.max(-1)[0].min() < 0.99
    expected = functional.cross_entropy(output.intent_logits, soft_intents) - (soft_tags * output.emissions).sum()
    torch.testing.assert_close(compute_soft_target_loss(output, tag_shift, intent_shift, config), expected)


def test_add_soft_targets_with_different_tokenization_keeps_hard_tags(teacher, examples):
    processor = MsimProcessor.from_records(examples, word_pieces=False)
    targets = label_texts(teacher, examples, ["weather in Ouagadougou please"])
    sample = encode_first_example(targets, processor.featurizer)
    assert "tag_shift" not in sample
    assert sample["labels"] == processor.encode(targets.pseudo_labelled[0])["labels"]


def test_generate_soft_labels_drops_duplicates_invalid_texts_and_texts_of_any_split(teacher, examples):
    texts = ["WILL IT RAIN IN LIMA", examples[0]["text"], "", "x" * 3000, "rain in Oslo", "rain in Oslo"]
    assert [example["text"] for example in label_texts(teacher, examples, texts).pseudo_labelled] == ["rain in Oslo"]


def test_generate_variations_uses_lookup_values_and_embedding_neighbors():
    vectors = Vectors("toy", ["play", "hum", "##s", "歌"], np.array([[9, 1], [9, 2], [9, 1], [9, 1]], np.int8))
    examples = [build_example("play [song:one]", "play")]
    lookups = {"song": {"two": ["deux"]}}
    variations = generate_variations(examples, lookups, vectors.find_neighbors, VariationSettings(), random.Random(0))
    texts = list(islice(variations, 300))
    assert {word for text in texts for word in text.split()} == {"play", "hum", "one", "two", "deux"}
    assert "play " in texts


def test_train_with_unlabelled_file_extends_vocabulary_but_not_gazetteer(checkpoint, tmp_path):
    path = tmp_path / "unlabelled.txt"
    path.write_bytes("查一下乌兰察布的天气\r\n\r\nasdf qwer zxcv\r\nput on some music\r\n".encode("utf-16"))
    scores = train(EXAMPLES, tmp_path / "model", teacher=checkpoint, unlabelled=path, vectors="none", epochs=8)
    assert scores == {}  # the teacher was trained on every example, so none is held out
    config = MsimSogConfig.from_pretrained(tmp_path / "model")
    assert config.training["unlabelled"] == 1
    assert str(checkpoint) not in config.to_json_string()
    parser = Parser.from_pretrained(tmp_path / "model")
    assert parser.predictor.featurizer.pieces.token_to_id("察") is not None
    assert not parser.predictor.featurizer.gazetteer.contains_value("city", "乌兰察布")
    assert get_labels(parser.parse("查一下上海的天气")) == ("get_weather", [("city", "上海")])


def test_train_with_invalid_distillation_options_raises_value_error(with_encoder, examples, tmp_path):
    options = {"teacher": with_encoder, "vectors": "none"}
    with pytest.raises(ValueError, match=r"Missing from the teacher: intent dance, slot style\.$"):
        train([*examples, build_example("[style:tango]", "dance")], tmp_path, **options)
    with pytest.raises(ValueError, match="requires --teacher"):
        train(examples, tmp_path, unlabelled=["hi"])
    with pytest.raises(ValueError, match=r"\.txt"):
        train(examples, tmp_path, unlabelled=EXAMPLES, **options)
