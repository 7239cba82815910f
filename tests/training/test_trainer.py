"""Tests of `MsimTrainer`, and of the stock `Trainer` with our model."""

import json

import pytest
import torch
from datasets import Dataset
from helpers import EXAMPLES, SHORT_PRESET, build_example, run_python
from hub_stand_in import serve_hub
from training_data import FLIGHTS, GREETINGS, load_weights
from transformers import Trainer, TrainerCallback, TrainingArguments

from modeling_msim import (
    MsimProcessor,
    MsimSogConfig,
    MsimSogModel,
    MsimTrainer,
    MsimTrainingArguments,
    Parser,
    compute_metrics,
    train,
)
from modeling_msim.evaluation.scoring import score_predictions

DATASET = FLIGHTS + GREETINGS
VALIDATION = [build_example("hi", "no"), build_example("fly from [from/city:Bern] to [目的 地:Lima]", "book #1")]


def build_trainer(directory, preset=SHORT_PRESET, eval_dataset=None, callbacks=(), **arguments):
    args = MsimTrainingArguments(directory, use_cpu=True, **arguments)
    return MsimTrainer(args=args, train_dataset=DATASET, eval_dataset=eval_dataset, preset=preset, callbacks=callbacks)


def get_logged_values(trainer, key, value_key):
    return [entry[value_key] for entry in trainer.state.log_history if key in entry]


class EventRecorder(TrainerCallback):
    def __init__(self):
        self.events = []

    def on_train_begin(self, *args, **kwargs):
        self.events.append("train_begin")

    def on_epoch_end(self, args, state, control, **kwargs):
        self.events.append(state.epoch)

    def on_train_end(self, *args, **kwargs):
        self.events.append("train_end")


def test_msim_trainer_with_default_arguments_saves_same_model_as_train(tmp_path):
    preset = tmp_path / "preset.json"
    preset.write_text(json.dumps({"base": str(SHORT_PRESET), "recipe": {"min_steps": 20}}))
    scores = train(DATASET, tmp_path / "function", preset=preset, device="cpu")
    args = MsimTrainingArguments(tmp_path / "trainer", use_cpu=True)
    trainer = MsimTrainer(args=args, train_dataset=Dataset.from_list(DATASET), preset=preset)
    trainer.train()
    trainer.save_model()
    expected_files = {path.name for path in (tmp_path / "function").iterdir()}
    assert {path.name for path in (tmp_path / "trainer").iterdir() if path.is_file()} == expected_files
    for name in ("model.safetensors", "config.json"):
        assert (tmp_path / "trainer" / name).read_bytes() == (tmp_path / "function" / name).read_bytes()
    assert trainer.evaluate()["eval_sentence_accuracy"] == scores["held-out"]["sentence_accuracy"]


def test_epoch_strategies_and_callbacks_use_dataset_epochs(tmp_path):
    recorder = EventRecorder()
    trainer = build_trainer(tmp_path, callbacks=[recorder], num_train_epochs=3, eval_strategy="epoch")
    output = trainer.train()
    assert recorder.events == ["train_begin", 1, 2, 3, "train_end"]
    assert get_logged_values(trainer, "eval_loss", "epoch") == [1, 2, 3]
    assert (tmp_path / f"checkpoint-{output.global_step}").is_dir()


def test_max_steps_and_eval_steps_count_optimizer_steps(tmp_path):
    datasets = {"greetings": VALIDATION[:1], "flights": VALIDATION[1:]}
    trainer = build_trainer(tmp_path, eval_dataset=datasets, max_steps=5, eval_steps=2, gradient_accumulation_steps=2)
    assert trainer.train().global_step == 5
    assert get_logged_values(trainer, "eval_flights_slot_f1", "step")[:2] == [2, 4]
    output = trainer.predict(VALIDATION)
    assert [prediction["text"] for prediction in output.predictions] == [example["text"] for example in VALIDATION]
    assert output.metrics["test_loss"] == pytest.approx(trainer.evaluate()["eval_loss"])


def test_explicit_arguments_override_preset_and_stock_arguments_are_explicit(tmp_path):
    args = MsimTrainingArguments(tmp_path, weight_decay=0, use_cpu=True)
    args.learning_rate = 5e-5
    resolved = MsimTrainer(args=args, train_dataset=DATASET, preset=SHORT_PRESET).args
    assert (resolved.weight_decay, resolved.learning_rate, resolved.max_grad_norm) == (0, 5e-5, 5)
    resolved = MsimTrainer(
        args=TrainingArguments(tmp_path, use_cpu=True), train_dataset=DATASET, preset=SHORT_PRESET
    ).args
    assert (resolved.num_train_epochs, resolved.per_device_train_batch_size, resolved.max_grad_norm) == (3, 8, 1)


def test_warmup_longer_than_run_is_limited_to_half_of_steps(tmp_path):
    trainer = build_trainer(tmp_path, "paper-cais", VALIDATION, max_steps=4, logging_steps=1, eval_strategy="no")
    trainer.train()
    assert get_logged_values(trainer, "loss", "learning_rate")[:3] == pytest.approx([0, 0.0005, 0.001])


def test_resume_from_checkpoint_gives_same_weights_as_uninterrupted_run(tmp_path):
    arguments = {"eval_dataset": VALIDATION, "num_train_epochs": 6, "save_strategy": "epoch", "save_total_limit": 9}
    uninterrupted = build_trainer(tmp_path, **arguments)
    step_count = uninterrupted.train().global_step
    recorder = EventRecorder()
    resumed = build_trainer(tmp_path, callbacks=[recorder], **arguments)
    resumed.train(str(tmp_path / f"checkpoint-{step_count * 4 // 6}"))
    assert recorder.events == ["train_begin", 5, 6, "train_end"]
    torch.testing.assert_close(resumed.model.state_dict(), uninterrupted.model.state_dict(), atol=0, rtol=0)


def test_early_stopping_restores_weights_of_best_epoch(tmp_path):
    weights = []

    class ScriptedScores(TrainerCallback):
        def on_evaluate(self, args, state, control, model, metrics, **kwargs):
            weights.append(model.heads.intents.weight.detach().clone())
            metrics["eval_sentence_accuracy"] = 0.9 if len(weights) == 2 else 0.1

    preset = tmp_path / "preset.json"
    preset.write_text('{"base": "lstm", "recipe": {"early_stopping_epochs": 3}}')
    train(DATASET, tmp_path / "out", validation=VALIDATION, preset=preset, callbacks=[ScriptedScores()], device="cpu")
    assert len(weights) == 5
    assert torch.equal(load_weights(tmp_path / "out")["heads.intents.weight"], weights[1])


def test_hyperparameter_search_selects_trial_with_best_objective(tmp_path):
    import optuna

    trainer = build_trainer(tmp_path, eval_dataset=VALIDATION, max_steps=12, save_strategy="no", eval_strategy="no")
    best_run = trainer.hyperparameter_search(
        lambda trial: {"learning_rate": trial.suggest_float("learning_rate", 0, 1)},
        lambda metrics: -metrics["eval_loss"],
        n_trials=2,
        backend="optuna",
        sampler=optuna.samplers.GridSampler({"learning_rate": [1e-9, 4e-3]}, seed=0),
    )
    assert best_run.hyperparameters == {"learning_rate": 4e-3}
    trainer.args.learning_rate = 4e-3
    trainer.train()
    assert trainer.evaluate()["eval_loss"] == pytest.approx(-best_run.objective)


def test_stock_trainer_metrics_match_parser_scores(examples, tmp_path):
    processor = MsimProcessor.from_records(examples)
    torch.manual_seed(0)
    model = MsimSogModel(MsimSogConfig(**processor.model_settings))
    validation = Dataset.from_list([*examples[::4], build_example("[unknown:hello]", "unknown")])
    trainer = Trainer(
        model,
        TrainingArguments(
            tmp_path, learning_rate=5e-3, num_train_epochs=12, per_device_train_batch_size=32, use_cpu=True
        ),
        train_dataset=Dataset.from_list(examples).map(processor.encode),
        eval_dataset=validation.map(processor.encode, fn_kwargs={"training": False}),
        data_collator=processor.collate,
        processing_class=processor,
        compute_metrics=compute_metrics,
    )
    trainer.train()
    metrics = trainer.evaluate()
    trainer.save_model()
    scores = score_predictions(list(validation), Parser.from_pretrained(tmp_path).parse(validation["text"]))
    expected = {name: scores[name] for name in ("answered_accuracy", "intent_accuracy", "slot_f1", "sentence_accuracy")}
    # `compute_metrics` scores the raw tags, without the decoder's bias towards complete known values.
    assert {name: metrics[f"eval_{name}"] for name in expected} == pytest.approx(expected, abs=0.04)
    assert metrics["eval_intent_accuracy"] == expected["intent_accuracy"]
    assert 0.5 < expected["sentence_accuracy"] < 1
    assert metrics["eval_loss"] < 5


PUSH_SCRIPT = """
import sys
from modeling_msim import MsimTrainer, MsimTrainingArguments
args = MsimTrainingArguments(sys.argv[1], max_steps=2, push_to_hub=True, hub_model_id="team/bot", use_cpu=True)
trainer = MsimTrainer(args=args, train_dataset=sys.argv[2], eval_dataset=sys.argv[2], preset=sys.argv[3])
trainer.train()
trainer.push_to_hub()
"""


def test_push_to_hub_creates_private_repository_without_pickles(tmp_path):
    with serve_hub() as hub:
        environment = {"HF_ENDPOINT": hub.address, "HF_HUB_OFFLINE": "0", "HF_HUB_DISABLE_XET": "1"}
        run_python("-c", PUSH_SCRIPT, tmp_path, EXAMPLES, SHORT_PRESET, env=environment)
    repository = hub.repos["team/bot"]
    assert repository["private"]
    assert {"README.md", "config.json", "model.safetensors", "model.onnx"} <= repository["files"].keys()
    assert not [name for name in repository["files"] if name.endswith((".bin", ".pt", ".pth")) or "/" in name]
