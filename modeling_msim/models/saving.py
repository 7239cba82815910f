"""`save_pretrained` and `push_to_hub` for the model, the processor and the pipelines."""

from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Unpack

import torch
from transformers import PreTrainedModel

from ..checkpoint.export_cache import compute_cache_key, get_export_file_names, load_or_create_graphs
from ..checkpoint.files import CARD_FILE, CONFIG_FILE, WEIGHTS_FILE, ResolveFile, compute_checksum, read_json
from ..checkpoint.remote_code import RemoteCodeMixin
from ..hub.download import FileResolver
from ..hub.model_card import is_generated_card, write_card
from ..hub.upload import CommitOptions, upload_checkpoint
from .configuration_base import IntentSlotConfig
from .export.graphs import export_graphs


class SaveMixin(RemoteCodeMixin):
    """Implements `save_pretrained` and `push_to_hub` for a class that implements `write_files`."""

    def write_files(self, directory: Path, *args: Any, **kwargs: Any) -> list[str] | None:
        """Write this object's files.

        Args:
            directory: An existing directory.
            *args: The further positional arguments of `save_pretrained`.
            **kwargs: The further keyword arguments of `save_pretrained`.
        """
        raise NotImplementedError

    def save_pretrained(
        self, save_directory: str | Path, *args: object, push_to_hub: bool = False, **kwargs: Any
    ) -> list[str] | None:
        """Save this object's files and the remote code that loads them.

        Args:
            save_directory: The output directory, which is created if necessary.
            *args: Passed to `write_files`.
            push_to_hub: Whether to upload the directory too.
            **kwargs: `repo_id` and the options of `push_to_hub`. The others are passed to `write_files`.
        """
        directory = Path(save_directory)
        repo_id = kwargs.pop("repo_id", None) or directory.resolve().name
        options = {name: kwargs.pop(name) for name in ("private", *CommitOptions.__optional_keys__) if name in kwargs}
        directory.mkdir(parents=True, exist_ok=True)
        paths = self.write_files(directory, *args, **kwargs)
        if push_to_hub:
            self._export_and_upload(directory, repo_id, **options)
        return paths

    def push_to_hub(self, repo_id: str, *, private: bool | None = None, **options: Unpack[CommitOptions]) -> str:
        """Upload this object's files and return the repository's URL.

        Args:
            repo_id: The repository's id, optionally followed by `@branch`.
            private: Only `False` allows a public repository.
            **options: See `CommitOptions`.
        """
        with TemporaryDirectory() as directory:
            self.write_files(Path(directory))
            return self._export_and_upload(Path(directory), repo_id, private, **options)

    def _export_and_upload(
        self, directory: Path, repo_id: str, private: bool | None = None, **options: Unpack[CommitOptions]
    ) -> str:
        model = getattr(self, "model", self)  # a pipeline's model, the model itself, or the processor
        # Remote code may run without `onnx`. It then uploads an export only if `write_files` copied one.
        if isinstance(model, PreTrainedModel) and find_spec("onnx"):
            # Exporting destroys the model, so a second instance is loaded.
            load_or_create_graphs(
                directory, lambda: export_graphs(type(model).from_pretrained(directory, dtype=torch.float32))
            )
        return upload_checkpoint(directory, repo_id, public=private is False, **options)


def finalize_checkpoint(config: IntentSlotConfig, source_resolver: FileResolver | None, directory: Path) -> None:
    """Complete a checkpoint whose weights were just saved: write its checksums, config, card and any reusable export.

    If a loaded model's weights have changed, its source checkpoint is recorded as its parent, and that checkpoint's
    scores and card are discarded.

    Args:
        config: The model's config, which is updated in place.
        source_resolver: Resolves the files of the checkpoint that the model was loaded from, if any.
        directory: The directory that contains the saved weights.
    """
    weight_paths = sorted(directory.glob(WEIGHTS_FILE)) or sorted(directory.glob("model*.safetensors"))
    checksums = {path.name: compute_checksum(path) for path in weight_paths}
    if source_resolver and checksums != config.checksums:
        training = {key: value for key, value in config.training.items() if key != "scores"}
        source = source_resolver.source
        config.training = training | {"parent": source.name if isinstance(source, Path) else source}
    config.checksums = checksums
    config.save_pretrained(directory)
    _copy_export_and_card(source_resolver, directory)


def _copy_export_and_card(source_resolver: ResolveFile | None, directory: Path) -> None:
    """Copy the source checkpoint's card and export if they describe the same model, and otherwise generate the card.

    Args:
        source_resolver: Resolves the files of the checkpoint that the model was loaded from, if any.
        directory: The directory that the model was saved to. A manually edited card in it is kept.
    """
    config = read_json(directory / CONFIG_FILE)
    card_path = directory / CARD_FILE
    with suppress(OSError, ValueError):  # the source checkpoint may have been deleted
        if source_resolver and read_json(source_resolver(CONFIG_FILE)).get("checksums") == config["checksums"]:
            names = [] if card_path.exists() else [CARD_FILE]
            if compute_cache_key(source_resolver) == compute_cache_key(directory.joinpath):
                names += get_export_file_names(config)
            for name in names:
                if (source_path := source_resolver(name)).exists() and source_path != (directory / name).resolve():
                    (directory / name).write_bytes(source_path.read_bytes())
    if not card_path.exists() or is_generated_card(card_path.read_text(encoding="utf-8")):
        write_card(config, directory)
