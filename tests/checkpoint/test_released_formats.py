"""Checkpoints of formats 1 and 2 keep the predictions of releases 0.1.0 and 0.2.0.

They were trained on examples/assistant.csv with narrow layers. Each encoder is a tiny, untrained BERT. The expected
predictions omit `values`, `resolved` and, in format 2, `value`, which take later fixes.
"""

import json
import shutil

import pytest
from helpers import FIXTURES, assert_same, run_python

from modeling_msim import IntentSlotPipeline, MsimProcessor, MsimSogModel, Parser, SlotGatedModel

CHECKPOINT_NAMES = [
    *(f"format1/{name}" for name in ("default", "encoder", "tlstm")),
    *(f"format2/{name}" for name in ("default", "fast", "encoder", "tlstm")),
]


@pytest.fixture(params=CHECKPOINT_NAMES)
def name(request):
    return request.param


@pytest.fixture
def directory(name, tmp_path):
    shutil.unpack_archive(FIXTURES / f"{name}.tar.xz", tmp_path / "released", filter="data")
    return tmp_path / "released"


def read_cases(name):
    """Return the (options, expected prediction) pairs of a fixture."""
    cases = []
    for line in map(json.loads, (FIXTURES / f"{name}.jsonl").read_text(encoding="utf-8").splitlines()):
        if name.startswith("format1"):
            cases.append(({"threshold": 0.3}, {"text": line["text"], "intent": line.pop("intent_at_0.3")}))
            cases.append(({}, line))
        else:
            cases.append((line["options"], line["prediction"]))
    return cases


def remove_keys(value, keys):
    if isinstance(value, dict):
        return {key: remove_keys(item, keys) for key, item in value.items() if key not in keys}
    return [remove_keys(item, keys) for item in value] if isinstance(value, list) else value


def assert_released_prediction(prediction, expected, name, tolerance=1e-4):
    if name.startswith("format1"):
        assert len(prediction["requests"]) <= 1
        assert_same(remove_keys({key: prediction[key] for key in expected}, {"resolved"}), expected)
    else:
        assert not prediction.get("excluded")
        assert_same(remove_keys(prediction, {"values", "resolved", "value", "excluded"}), expected, tolerance)


def assert_released_predictions(parse, name, tolerance=1e-4):
    for options, expected in read_cases(name):
        assert_released_prediction(parse(expected["text"], **options), expected, name, tolerance)


def load_pipeline(directory, name):
    model = (SlotGatedModel if name.endswith("tlstm") else MsimSogModel).from_pretrained(directory)
    return IntentSlotPipeline(model=model, processor=MsimProcessor.from_pretrained(directory))


def test_parser_returns_released_predictions(directory, name):
    assert_released_predictions(Parser.from_pretrained(directory).parse, name)


def test_predict_command_runs_without_torch_and_modifies_no_file(directory, name):
    contents = {file.name: file.read_bytes() for file in directory.iterdir()}
    expected = [prediction for options, prediction in read_cases(name) if not options and prediction["text"]]
    code = "import sys; sys.modules['torch'] = None; from modeling_msim.cli import main; sys.exit(main())"
    stdout = run_python("-c", code, "predict", directory, *(prediction["text"] for prediction in expected)).stdout
    for line, prediction in zip(stdout.splitlines(), expected, strict=True):
        assert_released_prediction(json.loads(line), prediction, name)
    assert contents == {file.name: file.read_bytes() for file in directory.iterdir()}


def test_pipeline_and_resaved_checkpoint_return_released_predictions(directory, name, tmp_path):
    pipeline = load_pipeline(directory, name)
    # The expected scores come from the export, which quantizes a fine-tuned encoder's activations. Torch does not.
    tolerance = 5e-3 if name == "format2/encoder" else 1e-4
    assert_released_predictions(pipeline, name, tolerance)
    pipeline.save_pretrained(tmp_path / "resaved")
    assert_released_predictions(load_pipeline(tmp_path / "resaved", name), name, tolerance)
    assert_released_predictions(Parser.from_pretrained(tmp_path / "resaved").parse, name)


def test_missing_export_is_regenerated(directory, name):
    (directory / "model.onnx").unlink()
    assert_released_predictions(Parser.from_pretrained(directory).parse, name)
