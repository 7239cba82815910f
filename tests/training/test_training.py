"""End-to-end tests of `train` on small datasets."""

import json
import os

import pytest
import torch
from helpers import EXAMPLES, SHORT_PRESET, build_example, get_labels, run_python
from training_data import FLIGHTS, GREETINGS, ONE_EPOCH, ROUTES, load_weights

from modeling_msim import MsimSogConfig, Parser, train
from modeling_msim.evaluation.scoring import score_predictions

TINY_DATASETS = {
    "five examples per intent": FLIGHTS + GREETINGS,
    "one intent": FLIGHTS,
    "no intents": [example | {"intent": None} for example in FLIGHTS],
    "span boundary inside a number": [
        build_example("[year:2027][month:01]", "date"),
        build_example("[year:1999][month:12]", "date"),
    ],
    "one character per example": [build_example("嗨", "hi"), build_example("停", "stop")],
    "no slots, with out-of-scope examples": [
        *GREETINGS,
        build_example("👍", "yes"),
        build_example("tell me a joke"),
        build_example("stop", "out_of_scope"),
    ],
}


@pytest.mark.parametrize("dataset", TINY_DATASETS.values(), ids=TINY_DATASETS)
def test_train_on_tiny_dataset_fits_all_examples(dataset, tmp_path):
    train(dataset, tmp_path, preset=SHORT_PRESET)
    parser = Parser.from_pretrained(tmp_path)
    predictions = parser.parse(example["text"] for example in dataset)
    assert [prediction["intent"] for prediction in predictions] == [example["intent"] for example in dataset]
    assert score_predictions(dataset, predictions)["sentence_accuracy"] == 1
    if dataset[0]["intent"]:
        # With ten examples and no vectors, an unseen greeting is indistinguishable from a random string.
        assert parser.parse("asdf qwer zxcv")["familiarity"] < (0.3 if len(dataset) == 10 else 0.02)
    if dataset[0]["text"].startswith("fly"):
        assert get_labels(parser.parse("fly from Oslo to Lima"))[1] == [("from/city", "Oslo"), ("目的 地", "Lima")]
        assert get_labels(parser.parse("fly to Oslo from Lima"))[1] == [("目的 地", "Oslo"), ("from/city", "Lima")]


def count_rejections(parser, examples):
    return sum(prediction["intent"] is None for prediction in parser.parse(example["text"] for example in examples))


def test_train_on_ten_examples_per_intent_has_low_false_rejection_rate(examples, tmp_path):
    train(examples[::3], tmp_path, preset=SHORT_PRESET)
    parser = Parser.from_pretrained(tmp_path)
    unseen = examples[1::3] + examples[2::3]
    assert count_rejections(parser, examples[::3]) == 0
    assert count_rejections(parser, unseen) <= len(unseen) / 10


def test_train_on_repeated_templates_accepts_unseen_phrasings(tmp_path):
    templates = {
        "weather": ["weather in {}", "is it raining in {}", "how warm is it in {}", "forecast for {}", "{} weather"],
        "fly": ["fly me to {}", "book a flight to {}", "a ticket to {}", "when can i fly to {}", "{} flights"],
    }
    dataset = [
        build_example(template.format(f"[city:{city}]"), intent)
        for intent in templates
        for template in templates[intent]
        for city, _ in ROUTES
    ]
    train(dataset, tmp_path, preset=SHORT_PRESET, epochs=8)
    texts = ["what is the weather like in Rome", "i need a flight to Rome"]
    assert [prediction["intent"] for prediction in Parser.from_pretrained(tmp_path).parse(texts)] == ["weather", "fly"]


def test_train_on_rasa_yaml_learns_roles_lookups_and_synonyms(tmp_path):
    lines = [
        f'fly from [{a}]{{"entity": "city", "role": "from"}} to [{b}]{{"entity": "city", "role": "to"}}'
        for a, b in ROUTES
    ]
    blocks = [("intent: fly", lines), ("lookup: city", ["Port Vila"]), ("synonym: Oslo", ["Christiania"])]
    nlu = "".join(f"- {key}\n  examples: |\n" + "".join(f"    - {line}\n" for line in items) for key, items in blocks)
    (tmp_path / "nlu.yml").write_text("nlu:\n" + nlu)
    train(tmp_path / "nlu.yml", tmp_path / "model", preset=SHORT_PRESET)
    slots = Parser.from_pretrained(tmp_path / "model").parse("fly from christiania to Port Vila")["slots"]
    assert [(slot["label"], slot["role"], slot["value"]) for slot in slots] == [
        ("city", "from", "Oslo"),
        ("city", "to", "Port Vila"),
    ]


def test_labels_only_in_validation_data_score_as_errors(tmp_path):
    scores = train(FLIGHTS, tmp_path, validation=[build_example("[other:hello]", "new")], **ONE_EPOCH)["validation"]
    assert scores["intent_accuracy"] == scores["slot_f1"] == 0
    assert MsimSogConfig.from_pretrained(tmp_path).intents == ["book #1"]


def test_scores_exclude_utterances_of_training_split(tmp_path):
    validation = [build_example("HELLO!", "no"), build_example("an unseen text", "other")]
    scores = train({"train": GREETINGS, "test": GREETINGS}, tmp_path, validation=validation, **ONE_EPOCH)
    assert list(scores) == ["validation"]
    assert scores["validation"]["intent_accuracy"] == 0


def test_final_stage_learns_held_out_examples(tmp_path):
    names = ["ant", "bee", "cow", "doe", "eel", "fox", "gnu", "hen"]
    dataset = [build_example(f"{name} [{name}_name:{name * 2}]", "same") for name in names]  # one slot type each
    scores = train(dataset, tmp_path, preset=SHORT_PRESET)
    assert scores["held-out"]["sentence_accuracy"] == 0
    assert score_predictions(dataset, Parser.from_pretrained(tmp_path).parse(dataset))["sentence_accuracy"] == 1


def test_torchrun_with_two_processes_gives_same_weights_as_one_process(tmp_path):
    no_dropout = {"dropout": 0, "embedding_dropout": 0, "token_dropout": 0, "word_dropout": 0}
    preset = {"base": "default", "model": no_dropout, "recipe": {"gazetteer_noise": False}, "training": {"bf16": False}}
    preset_path = tmp_path / "deterministic.json"
    preset_path.write_text(json.dumps(preset))
    (tmp_path / "job.py").write_text(
        "import sys, torch\n"
        "from modeling_msim.cli import main\n"
        "assert main(sys.argv[1:]) == 0\n"
        "assert torch.distributed.get_world_size() == 2\n"
    )
    launcher = ["-m", "torch.distributed.run", "--nproc-per-node=2", "--local-addr=127.0.0.1"]
    rendezvous = ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0"]
    options = ["--out", tmp_path / "two", "--preset", preset_path, "--vectors", "none", "--epochs", "2"]
    environment = {"CUDA_VISIBLE_DEVICES": "", "GLOO_SOCKET_IFNAME": "lo" if os.uname().sysname == "Linux" else "lo0"}
    run_python(*launcher, *rendezvous, tmp_path / "job.py", "train", EXAMPLES, *options, env=environment)
    train(EXAMPLES, tmp_path / "one", preset=preset_path, vectors="none", epochs=2, device="cpu")
    torch.testing.assert_close(load_weights(tmp_path / "two"), load_weights(tmp_path / "one"), atol=5e-3, rtol=0)


def test_preset_conventions_apply_to_predictions(tmp_path):
    preset = {"base": "default", "model": {"answers": {"conventions": {"day_first": True}}}}
    (tmp_path / "british.json").write_text(json.dumps(preset))
    train(FLIGHTS, tmp_path / "model", preset=tmp_path / "british.json", vectors="none", epochs=1)
    parser = Parser.from_pretrained(tmp_path / "model")
    assert parser.parse("fly on 3/4/2027")["values"][0]["value"] == "2027-04-03"
    assert parser.config["answers"]["conventions"]["dollar"] == "USD"
