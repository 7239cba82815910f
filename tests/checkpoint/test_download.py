"""Downloads through the real Hub client from a loopback server that rate-limits, stalls or rejects requests."""

import itertools
import socket
from types import SimpleNamespace

import pytest
from helpers import assert_same, build_example
from hub_stand_in import serve_hub
from huggingface_hub import constants, hf_hub_download
from huggingface_hub.utils import _cache_assets, _http
from tiny_encoders import create_tiny_encoder

from modeling_msim import IntentSlotPipeline, MsimProcessor, MsimSogModel, Parser, train
from modeling_msim.hub.download import MAX_METADATA_TIMEOUT_SECONDS, resolve_checkpoint_directory
from modeling_msim.training.presets import load_preset
from modeling_msim.training.pretrained.choice import (
    ENGLISH_ENCODER,
    LARGE_MULTILINGUAL_ENCODER,
    MULTILINGUAL_ENCODER,
    PretrainedComponents,
    fetch_pretrained,
)
from modeling_msim.training.pretrained.download import download_encoder

EXAMPLES = [build_example("play jazz", "play"), build_example("stop it", "stop")]


@pytest.fixture(scope="module")
def encoder_directory(tmp_path_factory):
    directory = create_tiny_encoder("bert", ["play jazz", "stop it"], tmp_path_factory.mktemp("encoder"))
    (directory / "modules.json").write_text("[]")
    return directory


def set_endpoint(monkeypatch, address):
    monkeypatch.setattr(constants, "ENDPOINT", address)
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", address + "/{repo_id}/resolve/{revision}/{filename}")


@pytest.fixture
def hub(encoder_directory, tmp_path, monkeypatch):
    """A Hub that serves the default English encoder, and a client with an empty cache and no retry delay."""
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_XET", True)
    monkeypatch.setattr(constants, "HF_HUB_ETAG_TIMEOUT", 1_500_000_000)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(_cache_assets, "HF_ASSETS_CACHE", str(tmp_path / "assets"))
    monkeypatch.setattr(_http, "time", SimpleNamespace(**vars(_http.time) | {"sleep": lambda seconds: None}))
    with serve_hub() as server:
        set_endpoint(monkeypatch, server.address)
        server.add_repository(ENGLISH_ENCODER, encoder_directory)
        yield server


def list_file_names(directory):
    return sorted(path.name for path in directory.iterdir())


def stall_hub(hub):
    hub.is_stalled = True
    hub.requested_paths.clear()
    constants.HF_HUB_ETAG_TIMEOUT = 0.1


def fetch_default_components():
    return fetch_pretrained(load_preset("default"), EXAMPLES)


@pytest.mark.parametrize("is_mirror", [False, True])
def test_download_with_oversized_timeout_bounds_it_and_fetches_all_files(hub, encoder_directory, is_mirror):
    hub.is_mirror = is_mirror
    assert list_file_names(download_encoder(ENGLISH_ENCODER).directory) == list_file_names(encoder_directory)
    assert constants.HF_HUB_ETAG_TIMEOUT == MAX_METADATA_TIMEOUT_SECONDS


def test_from_pretrained_with_oversized_timeout_bounds_it(hub, checkpoint):
    hub.add_repository("team/bot", checkpoint)
    assert "get_weather" in MsimProcessor.from_pretrained("team/bot").model_settings["intents"]
    assert constants.HF_HUB_ETAG_TIMEOUT == MAX_METADATA_TIMEOUT_SECONDS


def test_transient_rate_limit_is_retried(hub):
    hub.error_statuses = itertools.cycle([429, 429, None])
    components = fetch_default_components()
    assert components.vectors.source == components.sentence_encoder.source == ENGLISH_ENCODER


def test_persistent_rate_limit_raises_instead_of_falling_back(hub):
    hub.error_statuses = itertools.repeat(429)
    with pytest.raises(OSError, match="HTTP 429"):
        fetch_default_components()


def test_partial_cache_is_completed(hub, encoder_directory):
    constants.HF_HUB_ETAG_TIMEOUT = 10
    for name in ("config.json", "model.safetensors"):
        hf_hub_download(ENGLISH_ENCODER, name)
    assert list_file_names(download_encoder(ENGLISH_ENCODER).directory) == list_file_names(encoder_directory)


def test_cache_without_optional_files_is_used_when_hub_stalls(hub):
    constants.HF_HUB_ETAG_TIMEOUT = 10
    for name in ("config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json"):
        hf_hub_download(ENGLISH_ENCODER, name)
    stall_hub(hub)
    assert fetch_default_components().sentence_encoder.source == ENGLISH_ENCODER


def test_cached_encoder_loads_without_any_request(hub):
    files = download_encoder(ENGLISH_ENCODER)
    stall_hub(hub)
    assert download_encoder(ENGLISH_ENCODER) == files
    assert hub.requested_paths == []


def test_cached_checkpoint_loads_after_one_request_when_hub_stalls(hub, checkpoint, parser):
    hub.add_repository("team/bot", checkpoint)
    resolve_checkpoint_directory("team/bot")
    stall_hub(hub)
    assert Parser.from_pretrained("team/bot").checksum == parser.checksum
    assert len(hub.requested_paths) <= 1


def test_cached_checkpoint_is_updated_to_latest_commit(hub, checkpoint):
    hub.add_repository("team/bot", checkpoint)
    resolve_checkpoint_directory("team/bot")
    hub.repos["team/bot"]["files"]["README.md"] = b"Version 2"
    directory = resolve_checkpoint_directory("team/bot", with_code=True)
    assert (directory / "README.md").read_text() == "Version 2"
    assert list_file_names(directory) == list_file_names(checkpoint)


def test_plain_encoder_as_checkpoint_is_rejected_before_downloading_weights(hub):
    with pytest.raises(ValueError, match="is not a modeling-msim model"):
        Parser.from_pretrained(ENGLISH_ENCODER)
    assert not any("safetensors" in path for path in hub.requested_paths)


def test_accurate_preset_trains_with_prompted_and_centered_multilingual_encoder(hub, encoder_directory, tmp_path):
    for source in (MULTILINGUAL_ENCODER, LARGE_MULTILINGUAL_ENCODER):
        hub.add_repository(source, encoder_directory)
    hub.repos[LARGE_MULTILINGUAL_ENCODER]["files"]["README.md"] = b"---\nlicense: mit\n---\n"
    examples = [*EXAMPLES, build_example("播放 jazz", "play"), build_example("停止 it", "stop")]
    assert fetch_pretrained(load_preset("accurate"), examples).sentence_encoder.license == "mit"
    directory = tmp_path / "model"
    train(examples, directory, preset="accurate", epochs=1)
    parser = Parser.from_pretrained(directory)
    assert parser.config["training"]["sentence_encoder"] == LARGE_MULTILINGUAL_ENCODER
    assert len(parser.config["sentence_pooling"]["center"]) == 16
    assert "query: " in (directory / "sentence_tokenizer.json").read_text(encoding="utf-8")
    pipeline = IntentSlotPipeline(MsimSogModel.from_pretrained(directory), MsimProcessor.from_pretrained(directory))
    assert_same(pipeline("play it")["ranking"], parser.parse("play it")["ranking"], tolerance=0.01)


def test_accurate_preset_with_unreachable_hub_raises_instead_of_falling_back(hub):
    constants.HF_HUB_OFFLINE = True
    with pytest.raises(OSError, match=r"Loading the sentence encoder from .*mpnet"):
        fetch_pretrained(load_preset("accurate"), EXAMPLES)


def test_gated_repository_error_gives_reason(hub):
    hub.repos[ENGLISH_ENCODER]["gated"] = True
    with pytest.raises(OSError, match=r"is gated.*hf auth login.*Your request is pending"):
        fetch_default_components()


def test_unknown_repository_raises_instead_of_falling_back(hub):
    hub.repos.clear()
    with pytest.raises(OSError, match="HTTP 404"):
        fetch_default_components()


@pytest.mark.parametrize("failure", ["stalled", "refused", "server_error", "offline"])
def test_unreachable_hub_falls_back_with_warning(hub, failure, monkeypatch, caplog):
    with socket.socket() as closed_socket:
        closed_socket.bind(("127.0.0.1", 0))
        if failure == "stalled":
            stall_hub(hub)
        elif failure == "refused":
            set_endpoint(monkeypatch, f"http://127.0.0.1:{closed_socket.getsockname()[1]}")
        elif failure == "server_error":
            hub.error_statuses = itertools.repeat(503)
        else:
            constants.HF_HUB_OFFLINE = True
        assert fetch_default_components() == PretrainedComponents()
    assert "Training continues without the sentence encoder" in caplog.text
