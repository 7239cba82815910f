"""Uploads a checkpoint to the Hub. Every push goes through `upload_checkpoint`."""

import logging
from pathlib import Path
from typing import TypedDict, Unpack

from huggingface_hub import CommitOperationAdd, HfApi
from huggingface_hub.errors import EntryNotFoundError
from huggingface_hub.utils import httpx

from ..checkpoint.files import CARD_FILE, CONFIG_FILE, DATA_FILES, PROCESSOR_FILE, list_imported_modules, read_json
from .download import HubUnreachableError, limit_metadata_timeout
from .model_card import build_repository_card, is_generated_card

logger = logging.getLogger(__name__)


class CommitOptions(TypedDict, total=False):
    """The keyword arguments of `HfApi.create_commit` that a push accepts."""

    token: str | bool | None
    commit_message: str | None
    commit_description: str | None
    revision: str | None
    create_pr: bool | None


def list_checkpoint_files(directory: Path) -> list[Path]:
    """Return the data and code files that belong to a checkpoint, excluding its card and any unrelated file.

    Args:
        directory: The checkpoint directory.
    """
    configs = [read_json(directory / name) for name in (CONFIG_FILE, PROCESSOR_FILE) if (directory / name).exists()]
    paths = {directory / Path(name).name for config in configs for name in (*DATA_FILES, *config.get("checksums", ()))}
    return sorted({*filter(Path.exists, paths), *list_imported_modules(directory.joinpath)})


def upload_checkpoint(directory: Path, repo_id: str, *, public: bool = False, **options: Unpack[CommitOptions]) -> str:
    """Upload a checkpoint and its model card in one commit, and return the repository's URL.

    Args:
        directory: The checkpoint directory.
        repo_id: The repository's id, optionally followed by `@branch`.
        public: Whether the repository may be public. A checkpoint contains labels, lookups and frequent words of its
            training data, so by default a new repository is private and an existing public one is rejected.
        **options: See `CommitOptions`.

    Raises:
        ValueError: The repository is public and `public` is false.
        HubUnreachableError: The connection to the Hub failed.
    """
    repo_id, _, branch = repo_id.partition("@")
    revision = options.get("revision") or branch or None
    operations = [CommitOperationAdd(path.name, path) for path in list_checkpoint_files(directory)]
    limit_metadata_timeout()
    api = HfApi(token=options.get("token"))
    try:
        url = api.create_repo(repo_id, private=not public, exist_ok=True)
        _check_visibility(api, url.repo_id, public)
        if revision and not revision.startswith("refs/pr"):
            api.create_branch(url.repo_id, branch=revision, exist_ok=True)
        if (directory / CONFIG_FILE).exists():
            card = build_repository_card(directory, url.repo_id)
            if not is_generated_card(card) or not _has_edited_card(api, url.repo_id, revision):
                operations.append(CommitOperationAdd(CARD_FILE, card.encode()))
        api.create_commit(
            url.repo_id,
            operations,
            commit_message=options.get("commit_message") or "Upload model",
            commit_description=options.get("commit_description"),
            revision=revision,
            create_pr=options.get("create_pr"),
        )
    except httpx.TransportError as error:
        raise HubUnreachableError(f"Uploading {repo_id} failed: no response from {api.endpoint}: {error}") from error
    return str(url)


def _check_visibility(api: HfApi, repo_id: str, public: bool) -> None:
    is_private = api.model_info(repo_id).private
    if not public and not is_private:
        raise ValueError(
            f"The repository {repo_id} is public, but a private one was expected: the model contains labels, lookups "
            "and frequent words of its training data. To upload it anyway, pass --public (in Python: private=False)."
        )
    if public and is_private:
        logger.warning("The existing repository %s stays private. Change its visibility in its Hub settings.", repo_id)


def _has_edited_card(api: HfApi, repo_id: str, revision: str | None) -> bool:
    """Return whether `repo_id` has a model card that was written or edited manually."""
    try:
        path = Path(api.hf_hub_download(repo_id, CARD_FILE, revision=revision))
    except EntryNotFoundError:
        return False
    return not is_generated_card(path.read_text(encoding="utf-8"))
