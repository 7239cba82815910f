import os
import shutil
import tempfile
from contextlib import chdir
from pathlib import Path

# The overrides that tests marked `hub` need: the user's download cache and offline setting.
USER_HF_HOME = os.environ.get("HF_HOME", Path.home() / ".cache" / "huggingface")
os.environ.setdefault("MSIM_TEST_HUB_CACHE", os.environ.get("HF_HUB_CACHE", str(Path(USER_HF_HOME, "hub"))))
os.environ.setdefault("MSIM_TEST_HUB_OFFLINE", os.environ.get("HF_HUB_OFFLINE", "0"))

TEMPORARY_HF_HOME = tempfile.TemporaryDirectory()  # isolates all other tests from the user's caches
os.environ.pop("HF_HUB_CACHE", None)
os.environ["HF_HOME"] = TEMPORARY_HF_HOME.name
os.environ["HF_HUB_OFFLINE"] = "1"
os.environ["HF_UPDATE_DOWNLOAD_COUNTS"] = "0"
os.environ["OMP_NUM_THREADS"] = "1"  # one thread per xdist worker

import pytest
from helpers import EXAMPLES, SHORT_HEAD_PRESET, read_readme_command
from hypothesis import settings
from tiny_encoders import create_tiny_encoder

import modeling_msim
from modeling_msim.cli import main
from modeling_msim.data import read_data

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

SHARED_MODEL_FIXTURES = {"checkpoint", "slot_gated", "with_encoder", "with_sentence_encoder", "shop"}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Assign all tests of the shared models to one xdist worker, so that each trains once. Group the rest by file."""
    for item in items:
        uses_shared_model = SHARED_MODEL_FIXTURES & {*item.fixturenames}
        item.add_marker(pytest.mark.xdist_group("models" if uses_shared_model else item.path.stem))


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu"):
        import torch

        if not torch.cuda.is_available():
            pytest.skip("requires a CUDA GPU")


@pytest.fixture(scope="session")
def online_environment():
    """Environment variables that give a subprocess access to the real Hub and the user's download cache."""
    return {"HF_HUB_CACHE": os.environ["MSIM_TEST_HUB_CACHE"], "HF_HUB_OFFLINE": os.environ["MSIM_TEST_HUB_OFFLINE"]}


@pytest.fixture(scope="session")
def examples():
    return read_data(EXAMPLES).splits["train"]


@pytest.fixture(scope="session")
def checkpoint(tmp_path_factory):
    """The README's `my-model`, trained on `EXAMPLES` in offline mode. Tests must copy it before modifying it."""
    directory = tmp_path_factory.mktemp("trained")
    shutil.copytree(EXAMPLES.parent, directory / "examples")
    with chdir(directory):
        assert main(read_readme_command("train", "my-model")) == 0
    return directory / "my-model"


@pytest.fixture(scope="session")
def parser(checkpoint):
    return modeling_msim.Parser.from_pretrained(checkpoint)


@pytest.fixture(scope="session")
def pipe(checkpoint):
    model = modeling_msim.MsimSogModel.from_pretrained(checkpoint)
    return modeling_msim.IntentSlotPipeline(
        model=model, processor=modeling_msim.MsimProcessor.from_pretrained(checkpoint)
    )


@pytest.fixture(scope="session", params=["pipeline", "parser"])
def parse(request, pipe, parser):
    return pipe if request.param == "pipeline" else parser.parse


@pytest.fixture(scope="session")
def slot_gated(tmp_path_factory):
    directory = tmp_path_factory.mktemp("trained") / "tlstm"
    modeling_msim.train(EXAMPLES, directory, preset="tlstm", validation=EXAMPLES, epochs=15)
    return directory


@pytest.fixture(scope="session")
def with_encoder(tmp_path_factory, examples):
    """A checkpoint with a tiny fine-tuned encoder whose source directory has been deleted."""
    directory = tmp_path_factory.mktemp("trained")
    encoder = create_tiny_encoder("bert", [example["text"] for example in examples], directory / "tiny-bert")
    options = {"encoder": encoder, "vectors": "none", "preset": SHORT_HEAD_PRESET}
    modeling_msim.train(EXAMPLES, directory / "model", validation=EXAMPLES, **options)
    shutil.rmtree(encoder)
    return directory / "model"


@pytest.fixture(scope="session")
def with_sentence_encoder(tmp_path_factory, examples):
    """A default checkpoint with a tiny frozen encoder that has 32-token windows and also provides token states."""
    directory = tmp_path_factory.mktemp("trained")
    english_examples = [example for example in examples if example["text"].isascii()]
    texts = [example["text"] for example in english_examples]
    encoder = create_tiny_encoder("bert", texts, directory / "tiny-sentences", positions=34)
    (encoder / "modules.json").write_text("[]")
    modeling_msim.train(english_examples, directory / "model", vectors=encoder, preset=SHORT_HEAD_PRESET, epochs=30)
    shutil.rmtree(encoder)
    return directory / "model"


@pytest.fixture(scope="module")
def page():
    """A Playwright page in Chromium."""
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium and not os.environ.get("CI"):
        pytest.skip("requires chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium).new_page()
