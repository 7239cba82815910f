"""Pushes checkpoints through the real Hub client, and loads them where this package cannot be imported."""

import json
import re
import shutil

import pytest
from helpers import assert_same, run_python
from hub_stand_in import serve_hub
from huggingface_hub import ModelCard

from modeling_msim import MsimSogModel, Parser
from modeling_msim.checkpoint.export_cache import compute_cache_key, is_export_up_to_date
from modeling_msim.hub.download import MAX_METADATA_TIMEOUT_SECONDS
from modeling_msim.hub.model_card import write_card

TEXT = "明天北京天气怎么样"

PUSH_SCRIPT = """
import sys
from modeling_msim import IntentSlotPipeline, MsimProcessor, MsimSogModel, Parser
from modeling_msim.cli import main

directory, slot_gated, with_encoder, with_sentence_encoder = sys.argv[1:]
assert main(["push", with_encoder, "team/encoder"]) == main(["push", with_sentence_encoder, "team/sentence"]) == 0
assert main(["push", directory, "team/command"]) == main(["push", slot_gated, "team/tlstm"]) == 0
assert main(["push", directory, "team/open", "--public"]) == 0
model = MsimSogModel.from_pretrained(directory)
processor = MsimProcessor.from_pretrained(directory)
pipe = IntentSlotPipeline(model=model, processor=processor, lookups={"city": {"Peking": ["北京"]}})
pipe.push_to_hub("team/pipeline")
model.push_to_hub("team/stock")
processor.push_to_hub("team/stock")
next(model.parameters()).data += 0.01
model.push_to_hub("team/modified")
assert main(["push", directory, "team/taken"]) == 1
assert main(["push", directory, "team/edited", "--public"]) == 0
try:
    Parser.from_pretrained("team/stock@v2")
except FileNotFoundError as error:
    print(error, file=sys.stderr)
assert Parser.from_pretrained("team/stock", revision="main").checksum == Parser.from_pretrained(directory).checksum
assert main(["predict", "team/stock@main", "明天北京天气怎么样"]) == 0
"""

REMOTE_CODE_SCRIPT = """
import json, sys
for name in ("modeling_msim", "onnx", "onnxruntime", "datasets", "evaluate", "charset_normalizer", "accelerate"):
    sys.modules[name] = None
from transformers import AutoConfig, AutoModel, AutoModelForTokenClassification, AutoProcessor, pipeline

text, resaved_directory, example = sys.argv[1:]
options = {"trust_remote_code": True}
exec(example)
results = {}
for repo in ("command", "pipeline", "stock", "tlstm", "encoder", "sentence"):
    parse = pipeline("intent-slot", model=f"team/{repo}", **options)
    results[repo] = parse(text)
    if repo == "pipeline":
        parse.save_pretrained(resaved_directory)
        parse.push_to_hub("team/repushed")
parse = pipeline("intent-slot", model="team/command", **options)
results["alarm"] = parse("明早七点半叫我", now="2027-01-04T09:00Z")["slots"]
results["resaved"] = pipeline("intent-slot", model=resaved_directory, **options)(text)
results["repushed"] = pipeline("intent-slot", model="team/repushed", **options)(text)
tasks = ("token-classification", "ner")
results["entities"] = [pipeline(task, model="team/command", **options)(text) for task in tasks]
batch = AutoProcessor.from_pretrained("team/command", **options)([text, "hi"], return_tensors="pt")
intents = AutoConfig.from_pretrained("team/command", **options).intents
results["intents"] = [
    intents[auto.from_pretrained("team/command", **options)(**batch).intent_logits[0].argmax()]
    for auto in (AutoModel, AutoModelForTokenClassification)
]
print(json.dumps(results))
"""


@pytest.fixture(scope="module")
def hub(checkpoint, slot_gated, with_encoder, with_sentence_encoder, tmp_path_factory):
    temporary_directory = tmp_path_factory.mktemp("hub")
    directory = shutil.copytree(checkpoint, temporary_directory / "model")
    for name in ("train.jsonl", "optimizer.pt", "training_args.bin", "secrets.py"):
        (directory / name).write_text("private")
    with serve_hub() as server:
        server.repos["team/taken"] = {"private": False, "files": {}}
        server.repos["team/edited"] = {"private": True, "files": {"README.md": b"Our own card"}}
        server.env = {
            "HF_ENDPOINT": server.address,
            "HF_HOME": str(temporary_directory),
            "HF_HUB_OFFLINE": "0",
            "HF_HUB_DISABLE_XET": "1",
        }
        server.push_process = run_python(
            "-c", PUSH_SCRIPT, directory, slot_gated, with_encoder, with_sentence_encoder, env=server.env
        )
        yield server


def test_push_uploads_only_checkpoint_files_and_defaults_to_private(hub, checkpoint):
    assert hub.repos["team/command"]["files"].keys() == {file.name for file in checkpoint.iterdir()}
    assert all(
        name.endswith((".py", ".json", ".md", ".safetensors", ".onnx")) for name in hub.repos["team/command"]["files"]
    )
    assert all(hub.repos[f"team/{name}"]["private"] for name in ("command", "pipeline", "stock"))
    assert not hub.repos["team/open"]["private"]
    assert hub.repos["team/stock"]["files"].keys() == hub.repos["team/command"]["files"].keys()
    assert hub.repos["team/taken"]["files"] == {} and b"team/taken is public" in hub.push_process.stderr


def test_push_to_hub_of_modified_model_uploads_up_to_date_export(hub, checkpoint, tmp_path):
    files = hub.repos["team/modified"]["files"]
    (tmp_path / "config.json").write_bytes(files["config.json"])
    assert files["model.onnx"] != (checkpoint / "model.onnx").read_bytes()
    assert is_export_up_to_date(files["model.onnx"], compute_cache_key(tmp_path.joinpath))


def test_push_to_existing_repository_preserves_card_and_visibility(hub):
    assert hub.repos["team/edited"]["files"]["README.md"] == b"Our own card"
    assert b"team/edited stays private" in hub.push_process.stderr


def test_from_pretrained_with_unknown_revision_raises(hub):
    assert b"team/stock@v2 is not a directory, and downloading it failed" in hub.push_process.stderr


def test_predict_command_with_hub_id_matches_local_parser(hub, parser):
    assert_same(json.loads(hub.push_process.stdout.splitlines()[-1]), parser.parse(TEXT))


def test_remote_code_without_package_returns_same_predictions(
    hub, parser, slot_gated, with_encoder, with_sentence_encoder, tmp_path
):
    card = ModelCard(hub.repos["team/command"]["files"]["README.md"].decode())
    assert {result.metric_type for result in card.data.eval_results} >= {"slot_f1", "sentence_accuracy"}
    example = re.search("```python\n(.*?)```", card.text, re.DOTALL)[1]
    # Transformers sends requests here before any code of this package can bound an oversized timeout.
    environment = hub.env | {"HF_HUB_ETAG_TIMEOUT": str(MAX_METADATA_TIMEOUT_SECONDS)}
    output_lines = run_python(
        "-c", REMOTE_CODE_SCRIPT, TEXT, tmp_path / "resaved_directory", example, env=environment, cwd=tmp_path
    ).stdout.splitlines()
    assert b"get_weather" in output_lines[0]
    results = json.loads(output_lines[-1])
    assert_same([results["command"], results["stock"]], [parser.parse(TEXT)] * 2)
    assert_same(results["tlstm"], Parser.from_pretrained(slot_gated).parse(TEXT))
    for repo, directory in (("encoder", with_encoder), ("sentence", with_sentence_encoder)):
        assert_same(results[repo], Parser.from_pretrained(directory).parse(TEXT), tolerance=0.05)
    assert "model.onnx" in hub.repos["team/repushed"]["files"]
    assert results["pipeline"] == results["resaved"] == results["repushed"]
    assert results["pipeline"]["slots"][1]["value"] == "Peking"
    assert [[entity["entity_group"] for entity in entities] for entities in results["entities"]] == [
        ["date", "city"]
    ] * 2
    assert_same(results["alarm"], parser.parse("明早七点半叫我", now="2027-01-04T09:00Z")["slots"])
    assert "19:30" not in str(results["alarm"]) and "07:30" in str(results["alarm"])
    assert results["intents"] == ["get_weather"] * 2


def test_parser_does_not_execute_remote_code(checkpoint, tmp_path):
    directory = shutil.copytree(checkpoint, tmp_path / "model")
    for file in directory.glob("*.py"):
        file.write_text("raise SystemExit('ran')")
    (directory / "model.onnx").unlink()
    assert Parser.from_pretrained(directory).parse(TEXT)["intent"] == "get_weather"


@pytest.mark.parametrize("load", [Parser.from_pretrained, MsimSogModel.from_pretrained])
def test_newer_format_version_raises_error_with_version(checkpoint, tmp_path, load):
    config = shutil.copytree(checkpoint, tmp_path / "model") / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | {"format_version": 99}))
    with pytest.raises(ValueError, match="format version 99"):
        load(config.parent)


def test_model_card_escapes_markup_in_labels(pipe, tmp_path):
    write_card(pipe.model.config.to_dict() | {"intents": ["<script>", "[a](b)", "x|`y`"]}, tmp_path)
    card = (tmp_path / "README.md").read_text(encoding="utf-8")
    assert "&#60;script&#62;" in card and "<script>" not in card and "[a](b)" not in card
