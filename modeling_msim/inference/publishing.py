"""Implements `msim push`."""

from pathlib import Path
from typing import Unpack

from ..checkpoint.featurizer_io import load_featurizer
from ..checkpoint.files import read_config, verify_model
from ..hub.download import resolve_checkpoint_directory
from ..hub.upload import CommitOptions, upload_checkpoint
from .runtime import load_or_export_graphs


def push(model: str | Path, repo: str, *, public: bool = False, **options: Unpack[CommitOptions]) -> str:
    """Verify a checkpoint, upload it with an up-to-date ONNX export, and return the repository's URL.

    Args:
        model: A checkpoint directory or a Hub id.
        repo: The target repository's id, optionally followed by `@branch`.
        public: Whether the repository may be public.
        **options: `token`, `commit_message`, `commit_description`, `revision` and `create_pr`.
    """
    directory = resolve_checkpoint_directory(model, with_code=True)
    read_config(directory)
    verify_model(directory.joinpath)
    load_featurizer(directory.joinpath)
    load_or_export_graphs(directory)
    return upload_checkpoint(directory, repo, public=public, **options)
