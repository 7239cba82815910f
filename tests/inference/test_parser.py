import json
import pickle
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from helpers import NOW, assert_same, get_labels, run_python

from modeling_msim import IntentSlotPipeline, MsimProcessor, Parser
from modeling_msim.models.registry import get_model_class, load_model

TEXTS = ["停", "hi", "播放 Paper  Lanterns 这首歌", "book a ticket from Oslo to Lima tomorrow at 7am " * 9]

MULTIPROCESSING_SCRIPT = """
import json, multiprocessing, sys
from modeling_msim import Parser

if __name__ == "__main__":
    from datasets import Dataset

    parser = Parser.from_pretrained(sys.argv[1])
    texts = sys.argv[2:]
    expected = [prediction["intent"] for prediction in parser.parse(texts)]
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        pool_intents = [prediction["intent"] for prediction in pool.map(parser.parse, texts)]
    dataset = Dataset.from_dict({"text": texts})
    dataset = dataset.map(lambda row: {"intent": parser.parse(row)["intent"] or ""}, num_proc=2)
    print(json.dumps([expected, pool_intents, [intent or None for intent in dataset["intent"]]]))
"""


def load_pipeline(directory):
    return IntentSlotPipeline(model=load_model(directory), processor=MsimProcessor.from_pretrained(directory))


@pytest.mark.usefixtures("checkpoint", "slot_gated")
@pytest.mark.parametrize("family", ["checkpoint", "slot_gated"])
def test_onnx_predictions_match_torch(family, request, examples):
    directory = request.getfixturevalue(family)
    texts = TEXTS + [example["text"] for example in examples]
    assert_same(Parser.from_pretrained(directory).parse(texts, now=NOW), load_pipeline(directory)(texts, now=NOW))


@pytest.mark.usefixtures("with_encoder", "with_sentence_encoder")
@pytest.mark.parametrize("family", ["with_encoder", "with_sentence_encoder"])
def test_int8_predictions_match_torch_labels_and_are_batch_invariant(family, request, examples):
    directory = request.getfixturevalue(family)
    texts = TEXTS + [example["text"] for example in examples]
    parse = Parser.from_pretrained(directory).parse
    pipe = load_pipeline(directory)
    batch_predictions = parse(texts, now=NOW)
    assert sum(
        get_labels(a) == get_labels(b) for a, b in zip(batch_predictions, pipe(texts), strict=True)
    ) >= 0.98 * len(texts)
    assert_same(batch_predictions, [parse(text, now=NOW) for text in texts])
    assert_same(pipe(texts[:20], now=NOW), [pipe(text, now=NOW) for text in texts[:20]])


@pytest.mark.parametrize(
    ("family", "settings"),
    [
        ("msim_sog", {"second_lstm": True, "gate": "mlwa", "attention_key_size": 48, "extra_features": False}),
        ("msim_sog", {"vector_size": 8, "num_cycles": 0}),
        ("msim_sog", {"use_structure_head": True}),
        ("slot_gated", {"cell": "gru"}),
        ("slot_gated", {"cell": "lstm"}),
        ("slot_gated", {"cell": "ilstm"}),
    ],
)
def test_onnx_outputs_match_torch_for_each_architecture(pipe, tmp_path, recwarn, family, settings):
    torch.manual_seed(0)
    model = get_model_class(family)(get_model_class(family).config_class(**pipe.processor.model_settings, **settings))
    model.embeddings.vectors.random_(-50, 50)
    model.save_pretrained(tmp_path)
    pipe.processor.save_pretrained(tmp_path)
    batch = dict(pipe.processor(TEXTS))
    exported = Parser.from_pretrained(tmp_path).predictor.network(batch)
    expected = load_pipeline(tmp_path).predictor.network(batch)
    mask = batch["attention_mask"].astype(bool)
    assert [str(warning.message) for warning in recwarn] == []
    assert exported.keys() == expected.keys()
    for name, output in expected.items():
        selection = mask if output.ndim == 3 else ...
        torch.testing.assert_close(exported[name][selection], output[selection], atol=1e-4, rtol=1e-4)


def test_parser_with_stale_or_corrupt_export_regenerates_it(checkpoint, tmp_path):
    directory = shutil.copytree(checkpoint, tmp_path / "model")
    model = load_model(directory)
    model.heads.intents.bias.data[model.config.intents.index("turn_on")] += 1000
    model.save_pretrained(directory)
    assert Parser.from_pretrained(directory).parse("put on some music")["intent"] == "turn_on"
    graph = (directory / "model.onnx").read_bytes()
    assert graph != (checkpoint / "model.onnx").read_bytes()
    (directory / "model.onnx").write_bytes(graph[:1000])
    assert Parser.from_pretrained(directory).parse("put on some music")["intent"] == "turn_on"


@pytest.mark.parametrize("name", ["model.safetensors", "config.json", "pieces.json", "lexicon.json"])
def test_parser_with_truncated_file_raises_value_error(checkpoint, tmp_path, name):
    file = shutil.copytree(checkpoint, tmp_path / "model") / name
    file.write_bytes(file.read_bytes()[:500])
    with pytest.raises(ValueError, match="corrupt"):
        Parser.from_pretrained(file.parent)


def test_parser_import_disables_onnx_runtime_telemetry(monkeypatch):
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY", raising=False)
    code = "import os; from modeling_msim import Parser; print(os.environ['ORT_DISABLE_TELEMETRY'])"
    assert run_python("-c", code).stdout.strip() == b"1"


def test_concurrent_parse_calls_match_batch_predictions(parser, examples):
    texts = [example["text"] for example in examples] * 3
    with ThreadPoolExecutor(8) as pool:
        assert_same(list(pool.map(lambda text: parser.parse(text, now=NOW), texts)), parser.parse(texts, now=NOW))


def test_predict_command_does_not_import_training_dependencies(checkpoint):
    code = """
import sys, modeling_msim.cli, modeling_msim.server.run
assert modeling_msim.cli.main(["predict", sys.argv[1], "今天会下雨吗"]) == 0
print(*{"torch", "transformers", "datasets", "onnx", "scipy", "huggingface_hub"} & sys.modules.keys())
"""
    prediction, heavy_modules = run_python("-c", code, checkpoint).stdout.splitlines()
    assert b"get_weather" in prediction and heavy_modules == b""


@pytest.mark.usefixtures("checkpoint", "with_sentence_encoder")
@pytest.mark.parametrize("family", ["checkpoint", "with_sentence_encoder"])
def test_unpickled_parser_keeps_overrides_without_checkpoint_directory(family, request, tmp_path):
    directory = shutil.copytree(request.getfixturevalue(family), tmp_path / "model")
    overrides = {"lookups": {"city": {"Christiania": ["Oslo"]}}, "schema": {"city": {"closed": True}}}
    parser = Parser.from_pretrained(directory, threshold=0.5, **overrides)
    expected = parser.parse(TEXTS, now=NOW, expect="city")
    shutil.rmtree(directory)
    assert pickle.loads(pickle.dumps(parser)).parse(TEXTS, now=NOW, expect="city") == expected


def test_parser_in_worker_processes_matches_main_process(checkpoint, tmp_path):
    script = tmp_path / "label.py"
    script.write_text(MULTIPROCESSING_SCRIPT)
    expected, pool_intents, dataset_intents = json.loads(run_python(script, checkpoint, *TEXTS).stdout)
    assert any(expected) and pool_intents == dataset_intents == expected
