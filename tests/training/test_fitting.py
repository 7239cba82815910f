"""Unit tests of calibration, data splits, weight averaging and device selection."""

from types import SimpleNamespace

import numpy as np
import pytest
import torch
from helpers import build_example
from hypothesis import given
from hypothesis import strategies as st

from modeling_msim import MsimTrainingArguments
from modeling_msim.decoding.calibration import Calibration
from modeling_msim.training.arguments import resolve_device_arguments, should_use_gpu
from modeling_msim.training.fitting.calibration import fit_quantiles
from modeling_msim.training.fitting.callbacks import WeightAveragingCallback
from modeling_msim.training.holdout import assign_folds, split_held_out
from modeling_msim.training.presets import Preset
from modeling_msim.training.recipe import Recipe


@pytest.mark.parametrize("score_count", [20, 300, 3000])
def test_fit_quantiles_gives_false_rejection_rate_near_threshold(score_count):
    rng = np.random.default_rng(0)
    is_rejected = []
    for _ in range(100):
        calibration = fit_quantiles(Calibration(), rng.logistic(15, 2, score_count))
        is_rejected += [
            calibration.compute_familiarity(score) < calibration.threshold for score in rng.logistic(15, 2, 200)
        ]
    assert 0.012 < np.mean(is_rejected) < 0.028


@given(st.lists(st.floats(-30, 30), min_size=1, max_size=20), st.floats(-60, 60), st.floats(0.01, 5))
def test_fit_quantiles_gives_strictly_increasing_familiarity(scores, score, increment):
    compute_familiarity = fit_quantiles(Calibration(), np.array(scores)).compute_familiarity
    assert 0 < compute_familiarity(score / 2) < compute_familiarity(score / 2 + increment) <= 1


def test_weight_averaging_replaces_final_weights_with_moving_average():
    layer = torch.nn.Linear(1, 1, bias=False)
    callback = WeightAveragingCallback(horizon=1)
    callback.on_train_begin(None, SimpleNamespace(max_steps=16), None, model=layer)
    for step in range(1, 17):
        layer.weight.data.fill_(step)
        callback.on_step_end(None, SimpleNamespace(global_step=step), None)
    callback.on_train_end(None, None, None)
    assert layer.weight.item() == 12  # the mean of the weights at steps 8 and 16


@given(
    st.lists(st.lists(st.sampled_from("abcdef"), min_size=1, max_size=7), min_size=1, max_size=40), st.integers(0, 9)
)
def test_split_held_out_keeps_near_duplicates_in_one_split(sentences, seed):
    examples = [build_example(" ".join(words), words[0]) for words in sentences]
    examples += [build_example(example["text"].upper() + "!", example["intent"]) for example in examples[::3]]
    remaining, validation_examples = split_held_out(examples, Recipe(), seed)
    assert len(remaining) + len(validation_examples) == len(examples)
    assert {example["intent"] for example in remaining} == {example["intent"] for example in examples}
    for first in (example["text"].lower().strip("!").split() for example in remaining):
        for second in (example["text"].lower().strip("!").split() for example in validation_examples):
            if len(first) == len(second):
                assert sum(a != b for a, b in zip(first, second, strict=True)) > (len(first) >= 5)


def test_expansions_of_one_template_share_split_and_fold():
    examples = [
        build_example(f"{letter} {'x' * length}", "one") | {"template": letter}
        for letter in "abcdefgh"
        for length in (1, 2, 3)
    ]
    remaining, validation_examples = split_held_out(examples, Recipe(), 0)
    assert validation_examples
    assert not {example["template"] for example in remaining} & {example["template"] for example in validation_examples}
    assert len({*zip((example["template"] for example in examples), assign_folds(examples, 5, 0), strict=True)}) == 8


def test_should_use_gpu_without_kernels_falls_back_to_cpu_unless_cuda_is_requested(monkeypatch, caplog):
    def raise_kernel_error(*args, **kwargs):
        raise RuntimeError("CUDA error: no kernel image is available")

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch, "ones", raise_kernel_error)
    assert not should_use_gpu("auto")
    assert "no kernel image" in caplog.text
    with pytest.raises(ValueError, match="requires a usable CUDA GPU"):
        should_use_gpu("cuda")


def test_resolve_device_arguments_disables_bf16_on_cpu_without_support(monkeypatch, tmp_path):
    monkeypatch.setattr(torch.cpu, "get_capabilities", dict)
    args = resolve_device_arguments(MsimTrainingArguments(tmp_path), Preset("cpu", training={"use_cpu": True}))
    assert args.device.type == "cpu"
    assert not args.bf16
