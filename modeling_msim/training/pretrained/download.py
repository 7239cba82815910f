"""Downloads the files of a pretrained encoder."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from huggingface_hub import try_to_load_from_cache

from ...checkpoint.files import CARD_FILE, read_json
from ...hub.download import HubRepository

# The files that sentence-transformers adds to a Transformers model.
MODULES_FILE = "modules.json"
PROMPTS_FILE = "config_sentence_transformers.json"
TRANSFORMER_MODULE_FILE = "sentence_bert_config.json"

_WEIGHTS_FILES = ("model.safetensors", "pytorch_model.bin", "model.safetensors.index.json")
_VOCABULARY_FILES = ("vocab.txt", "vocab.json", "sentencepiece.bpe.model", "spiece.model", "spm.model")
_TOKENIZER_CONFIG_FILES = ("tokenizer_config.json", "special_tokens_map.json", "added_tokens.json")


class EncoderFiles(NamedTuple):
    """A local copy of an encoder, and the optional files that it lacks because the Hub was unreachable."""

    directory: Path
    skipped_files: list[str]


def download_encoder(source: str) -> EncoderFiles:
    """Return a local copy of a pretrained encoder. Files in the Hub cache are used without revalidation.

    Args:
        source: A directory, or a Hub id optionally followed by `@revision`.

    Raises:
        HubUnreachableError: A required file is not cached and the Hub is unreachable.
        OSError: The Hub rejected a request, or the repository lacks a required file.
    """
    if Path(source).is_dir():
        return EncoderFiles(Path(source), [])
    repository = HubRepository(source)
    directory = _fetch_first_file(repository, ["config.json"]).parent
    weights_path = _fetch_first_file(repository, _WEIGHTS_FILES)
    if weights_path.suffix == ".json":
        for shard in sorted(set(read_json(weights_path)["weight_map"].values())):
            repository.fetch_file(shard)
    if _fetch_first_file(repository, ["tokenizer.json", *_VOCABULARY_FILES]).name == "vocab.json":
        repository.fetch_file("merges.txt")
    for name in (*_TOKENIZER_CONFIG_FILES, CARD_FILE):
        repository.fetch_optional_file(name)
    if modules_path := repository.fetch_optional_file(MODULES_FILE):
        for name in (PROMPTS_FILE, TRANSFORMER_MODULE_FILE):
            repository.fetch_optional_file(name)
        for module in read_json(modules_path):
            if module["type"].endswith("Pooling"):
                repository.fetch_optional_file(f"{module['path']}/config.json")
            elif module["type"].endswith("Dense"):
                repository.fetch_file(f"{module['path']}/config.json")
                _fetch_first_file(repository, [f"{module['path']}/{name}" for name in _WEIGHTS_FILES[:2]])
    return EncoderFiles(directory, repository.skipped_files)


def _fetch_first_file(repository: HubRepository, names: Sequence[str]) -> Path:
    """Return the first of the alternative files `names` that `repository` has, preferring one that is cached."""

    def is_missing_from_cache(name: str) -> bool:
        return not isinstance(try_to_load_from_cache(repository.repo_id, name, revision=repository.revision), str)

    for name in sorted(names, key=is_missing_from_cache):
        if path := repository.fetch_file(name):
            return path
    raise FileNotFoundError(f"Expected the repository {repository.repo_id} to contain one of: {', '.join(names)}.")
