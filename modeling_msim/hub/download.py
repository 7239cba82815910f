"""Resolves a model source (a directory, a Hub id, or `team/name@revision`) to local files."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path

from ..checkpoint.files import CARD_FILE, CONFIG_FILE, DATA_FILES, FEATURES_FILE, list_imported_modules

# huggingface_hub is imported inside functions: the import is slow, and a local checkpoint does not need it.

MAX_METADATA_TIMEOUT_SECONDS = 60
_CONNECTION_RETRY_COUNT = 2
_HUB_OPTIONS = ("cache_dir", "force_download", "local_files_only", "proxies", "revision", "subfolder", "token")


class HubUnreachableError(ConnectionError):
    """The Hub is disabled by offline mode, does not respond, or responds only with server errors."""


def limit_metadata_timeout() -> int:
    """Cap the Hub client's `HF_HUB_ETAG_TIMEOUT` at `MAX_METADATA_TIMEOUT_SECONDS` and return it.

    The client's setting overrides any per-call timeout, and a value above 2**31 ms makes every connection fail.
    """
    from huggingface_hub import constants

    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, MAX_METADATA_TIMEOUT_SECONDS)
    return constants.HF_HUB_ETAG_TIMEOUT


class HubRepository:
    """Downloads the files of one commit of a model repository into the Hub cache.

    Files are requested by name with `hf_hub_download`, which has timeouts and retries. The client's listing calls
    (`model_info`, `snapshot_download`) lack one or the other.

    Args:
        source: A Hub id, optionally followed by `@revision`.
        revision: A branch, tag or commit. The first file that is resolved pins it to a commit.
    """

    def __init__(self, source: str | Path, revision: str | None = None) -> None:
        self.repo_id, self.revision = parse_hub_id(source, revision)
        self.skipped_files: list[str] = []

    def fetch_file(self, name: str, *, revalidate: bool = False) -> Path | None:
        """Return the cached path of a file, downloading it if necessary, or None if the repository lacks it.

        Args:
            name: The file's path in the repository.
            revalidate: Whether to ask the Hub for a newer version of a cached file. The cached version is returned
                if that request fails.

        Raises:
            HubUnreachableError: The file is not cached and the Hub is unreachable.
            OSError: The Hub rejected the request, for example for an unknown or gated repository.
        """
        from huggingface_hub import _CACHED_NO_EXIST, try_to_load_from_cache

        cached = try_to_load_from_cache(self.repo_id, name, revision=self.revision)
        if cached is _CACHED_NO_EXIST and not revalidate:
            return None
        if not isinstance(cached, str) and self._connection_error:
            raise HubUnreachableError(self._connection_error)
        path = Path(cached) if isinstance(cached, str) and not revalidate else self._download_file(name)
        if path:
            self.revision = path.parents[name.count("/")].name
        return path

    def fetch_optional_file(self, name: str) -> Path | None:
        """Return `fetch_file(name)`, or None if the file is not cached and the Hub is unreachable.

        Args:
            name: The file's path in the repository. It is added to `skipped_files` if the Hub is unreachable.
        """
        try:
            return self.fetch_file(name)
        except HubUnreachableError:
            self.skipped_files.append(name)
            return None

    @cached_property
    def _connection_error(self) -> str | None:
        """The reason why the Hub sends no HTTP response, or None if it sends one.

        `hf_hub_download` retries a silent host for over six minutes per file, so the host is probed once beforehand.
        """
        from huggingface_hub import constants, hf_hub_url
        from huggingface_hub.errors import OfflineModeIsEnabled
        from huggingface_hub.utils import http_backoff, httpx

        try:
            http_backoff(
                "HEAD",
                hf_hub_url(self.repo_id, CONFIG_FILE, revision=self.revision),
                max_retries=_CONNECTION_RETRY_COUNT,
                retry_on_status_codes=(),
                follow_redirects=False,
                timeout=limit_metadata_timeout(),
            )
        except OfflineModeIsEnabled:
            return "HF_HUB_OFFLINE is set and the files are not cached."
        except httpx.TransportError as error:
            return f"No response from {constants.ENDPOINT}: {summarize_error(error)}"
        return None

    def _download_file(self, name: str) -> Path | None:
        from huggingface_hub import errors, hf_hub_download
        from huggingface_hub.utils import httpx

        limit_metadata_timeout()
        try:
            return Path(hf_hub_download(self.repo_id, name, revision=self.revision))
        except errors.GatedRepoError as error:
            raise PermissionError(
                f"The repository {self.repo_id} is gated: request access on its Hub page, then run `hf auth login`. "
                f"{error.server_message or ''}".strip()
            ) from error
        except (errors.EntryNotFoundError, httpx.HTTPError) as error:
            cause = error.__cause__ if isinstance(error, errors.LocalEntryNotFoundError) and error.__cause__ else error
            if not isinstance(cause, errors.HfHubHTTPError) or not cause.response.is_client_error:
                raise HubUnreachableError(summarize_error(cause)) from error
            # A mirror may report a missing file as a plain 404, without the Hub's EntryNotFound error code.
            is_unknown_source = isinstance(cause, (errors.RepositoryNotFoundError, errors.RevisionNotFoundError))
            if cause.response.status_code == 404 and not is_unknown_source:
                return None
            raise FileNotFoundError(
                f"The Hub rejected the request for {name} of {self.repo_id} at revision {self.revision or 'main'} "
                f"(HTTP {cause.response.status_code}: {cause.server_message or cause.response.reason_phrase})."
            ) from error


class FileResolver:
    """Maps a checkpoint's file names to local paths through the Transformers cache. A path may not exist.

    Args:
        source: A checkpoint directory or a Hub id.
        options: The keyword arguments of a `from_pretrained` call. Only those that concern the Hub are used.
    """

    def __init__(self, source: str | Path, options: Mapping[str, object]) -> None:
        self.source = Path(source).resolve() if Path(source).is_dir() else source
        self.options = {name: options[name] for name in _HUB_OPTIONS if name in options}

    def __call__(self, name: str) -> Path:
        from transformers.utils import cached_file

        limit_metadata_timeout()
        path = cached_file(self.source, name, _raise_exceptions_for_missing_entries=False, **self.options)
        return Path(path or Path(self.source, name))


def parse_hub_id(source: str | Path, revision: str | None = None) -> tuple[str, str | None]:
    """Return the repository id and the revision of a source that is not a local directory.

    Args:
        source: A Hub id, optionally followed by `@revision`.
        revision: The revision, if `source` does not name one.

    Raises:
        FileNotFoundError: `source` is not a valid Hub id.
        ValueError: `source` and `revision` name different revisions.
    """
    from huggingface_hub.utils import validate_repo_id

    repo_id, _, source_revision = str(source).partition("@")
    try:
        validate_repo_id(repo_id if isinstance(source, str) else source)  # type: ignore[arg-type]  # rejects a Path
    except ValueError:
        raise FileNotFoundError(f"Expected an existing directory or a Hub id, got {str(source)!r}.") from None
    if source_revision and revision and source_revision != revision:
        raise ValueError(f"revision={revision!r} conflicts with the revision {source_revision!r} in {source!r}.")
    return repo_id, source_revision or revision


def get_public_name(source: str | Path) -> str:
    """Return a name for a model that is safe to store in a checkpoint.

    Args:
        source: A Hub id, which is returned unchanged, or a directory, of which only the base name is returned.
    """
    return Path(source).resolve().name if Path(source).is_dir() else str(source)


def summarize_error(error: BaseException) -> str:
    """Return the first line of an exception's message, or its class name if the message is empty.

    Args:
        error: An exception from a library, whose further lines are typically generic advice.
    """
    return (str(error).strip() or type(error).__name__).splitlines()[0]


def resolve_checkpoint_directory(model: str | Path, revision: str | None = None, with_code: bool = False) -> Path:
    """Return the local directory of a modeling-msim checkpoint, downloading it if `model` is a Hub id.

    Args:
        model: A checkpoint directory, or a Hub id optionally followed by `@revision`.
        revision: The Hub revision, if `model` does not name one.
        with_code: Whether to download the remote code and the model card too.

    Raises:
        FileNotFoundError: `model` is not a directory and cannot be downloaded.
        ValueError: `model` is another kind of model, or is a directory and `revision` is set.
    """
    if Path(model).is_dir():
        if revision:
            raise ValueError(f"revision={revision!r} requires a Hub id, but model={str(model)!r} is a directory.")
        return Path(model)
    repository = HubRepository(model, revision)
    try:
        # FEATURES_FILE identifies a modeling-msim checkpoint before any weights are downloaded.
        if features_path := repository.fetch_file(FEATURES_FILE, revalidate=True):
            for name in DATA_FILES:  # the loaders report a required file that is missing
                repository.fetch_optional_file(name)
            if with_code:
                repository.fetch_file(CARD_FILE)
                list_imported_modules(lambda name: repository.fetch_file(name) or features_path.with_name(name))
            return features_path.parent
    except OSError as error:
        raise FileNotFoundError(f"{model} is not a directory, and downloading it failed: {error}") from error
    raise ValueError(
        f"{model} is not a modeling-msim model: it has no {FEATURES_FILE}. "
        f"To fine-tune it as an encoder, run: msim train DATA --encoder {model}"
    )
