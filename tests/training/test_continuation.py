"""Tests of continued training from a base model."""

import json
import shutil

import pytest
import torch
from helpers import FIXTURES, SHORT_PRESET, build_example, get_labels
from training_data import FLIGHTS

from modeling_msim import MsimSogConfig, MsimSogModel, MsimTrainer, MsimTrainingArguments, Parser, train
from modeling_msim.cli import main
from modeling_msim.data import read_data
from modeling_msim.models.registry import load_model

ORDERS = [
    build_example(template.format(f"[dish:{dish}]"), "buy_food")
    for template in ("order a {} for me", "get me some {} delivered", "i would like to eat {}")
    for dish in ("pizza", "burger", "salad")
]


def test_train_from_base_model_learns_new_intent_and_keeps_other_predictions(checkpoint, examples, tmp_path):
    directory = shutil.copytree(checkpoint, tmp_path / "bot")
    data = tmp_path / "data.jsonl"
    data.write_text("".join(json.dumps(example) + "\n" for example in examples + ORDERS))
    assert main(["train", str(data), "--from", str(directory), "--out", str(directory), "--overwrite"]) == 0
    base_parser = Parser.from_pretrained(checkpoint)
    parser = Parser.from_pretrained(directory)
    assert get_labels(parser.parse("order me a salad")) == ("buy_food", [("dish", "salad")])
    unseen = read_data(FIXTURES / "unseen.csv").splits["train"]
    pairs = zip(base_parser.parse(unseen), parser.parse(unseen), strict=True)
    assert sum(get_labels(before) != get_labels(after) for before, after in pairs) <= len(unseen) / 8
    assert parser.config["training"]["parent"] == "bot"
    assert str(tmp_path) not in (directory / "README.md").read_text(encoding="utf-8")


def test_base_model_weights_follow_their_labels_when_labels_are_added_and_removed(checkpoint, examples, tmp_path):
    base = MsimSogModel.from_pretrained(checkpoint)
    base.heads.intents.bias.data += 1  # the loaded weights count, not those on disk
    dataset = [example for example in examples if example["intent"] != "book_ticket"] + ORDERS
    model = MsimTrainer(base, MsimTrainingArguments(tmp_path, use_cpu=True), train_dataset=dataset).model
    assert "book_ticket" not in model.config.intents
    for intent in set(model.config.intents) - {"buy_food"}:
        expected = base.heads.intents.bias[base.config.intents.index(intent)]
        assert model.heads.intents.bias[model.config.intents.index(intent)] == expected
    for tag in model.config.label2id.keys() & base.config.label2id.keys():
        assert torch.equal(
            model.heads.slots.weight[model.config.label2id[tag]], base.heads.slots.weight[base.config.label2id[tag]]
        )


@pytest.mark.parametrize(
    "archive", sorted(FIXTURES.glob("format*/*.tar.xz")), ids=lambda path: f"{path.parent.name}-{path.name}"
)
def test_trainer_continues_from_each_released_format(archive, tmp_path):
    shutil.unpack_archive(archive, tmp_path / "base", filter="data")
    [config_path] = (tmp_path / "base").rglob("config.json")
    base_weights = load_model(config_path.parent).state_dict()
    args = MsimTrainingArguments(tmp_path / "model", max_steps=1, use_cpu=True, save_strategy="no")
    trainer = MsimTrainer(config_path.parent, args, train_dataset=ORDERS[:3] + FLIGHTS[:3])
    weights = dict(trainer.model.named_parameters())
    shared_names = [
        name for name in weights if name in base_weights and "embeddings" not in name and "heads" not in name
    ]
    assert shared_names
    for name in shared_names:
        torch.testing.assert_close(weights[name], base_weights[name])
    trainer.train()
    trainer.save_model()
    assert Parser.from_pretrained(tmp_path / "model").parse(ORDERS[0]["text"])["ranking"]


def test_trainer_with_incompatible_base_model_raises_value_error(checkpoint, tmp_path):
    args = MsimTrainingArguments(tmp_path)
    with pytest.raises(ValueError, match=r"num_cycles=1, but the base model .* has num_cycles=2"):
        MsimTrainer(checkpoint, args, train_dataset=FLIGHTS, preset=SHORT_PRESET)
    with pytest.raises(ValueError, match="without a checkpoint"):
        MsimTrainer(MsimSogModel(MsimSogConfig()), args, train_dataset=FLIGHTS)


def test_language_and_user_dictionary_are_stored_and_inherited(tmp_path):
    dictionary = tmp_path / "words.txt"
    dictionary.write_text("目的地天气 100 n\n", encoding="utf-8")
    dataset = [*FLIGHTS, build_example("查目的地天气", "weather")]
    options = {"language": "en-GB", "user_dictionary": dictionary, "preset": SHORT_PRESET}
    train(dataset, tmp_path / "base", epochs=1, **options)
    train(dataset, tmp_path / "model", epochs=1, base_model=tmp_path / "base")
    parser = Parser.from_pretrained(tmp_path / "model")
    assert parser.parse("fly on 3/4/2027")["values"][0]["value"] == "2027-04-03"
    assert [word for word, _, _ in parser.predictor.featurizer.pre_tokenizer("查目的地天气")] == ["查", "目的地天气"]


def test_incremental_loss_is_zero_only_while_weights_equal_base_model(checkpoint, examples, tmp_path):
    trainer = MsimTrainer(checkpoint, MsimTrainingArguments(tmp_path, use_cpu=True), train_dataset=examples)
    batch = trainer.processing_class.collate(trainer.stage.pools[0].samples[:16])
    model = trainer.model.train()
    assert trainer.compute_loss(model, batch).item() == pytest.approx(0, abs=1e-3)
    model.heads.slots.weight.data *= 0.5
    assert trainer.compute_loss(model, batch).item() > 0.1
