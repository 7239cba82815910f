"""Language tags, and language selection for multilingual exports."""

import re
from collections.abc import Sequence

from ...notes import Drafts, Notes
from ..file import File

ALL_LANGUAGES = "all"

_DEFAULT_LANGUAGES = ("en", "zh")
_TAG = re.compile(r"[a-z]{2,3}(?:-[a-z\d]{2,8})*")
_LOCALE = re.compile(r"\b(?:ar|de|en|es|fr|gu|hi|it|ja|ko|mr|nl|pt|ru|ta|te|tr|zh)-[a-z]{2}\b", re.IGNORECASE)


def normalize_language(language: object) -> str:
    """Return `language` as a BCP 47 tag in canonical case, or "" if it is not a tag.

    Args:
        language: A value such as `en`, `zh-cn` or `en_US`.
    """
    tag = language.strip().lower().replace("_", "-") if isinstance(language, str) else ""
    if not _TAG.fullmatch(tag):
        return ""
    code, *subtags = tag.split("-")
    return "-".join([code, *(subtag.title() if len(subtag) == 4 else subtag.upper() for subtag in subtags)])


def parse_language_option(language: str | Sequence[str] | None) -> tuple[str, ...]:
    """Return the normalized tags in `language`, `(ALL_LANGUAGES,)`, or an empty tuple for the default selection.

    Args:
        language: Comma-separated tags, a sequence of tags, "all" or None.

    Raises:
        ValueError: If an entry is not a language tag.
    """
    entries = language.split(",") if isinstance(language, str) else list(language or ())
    for entry in entries:
        if not normalize_language(entry):
            raise ValueError(f"`language` must be tags such as es or pt-BR, or {ALL_LANGUAGES!r}; got {entry!r:.60}")
    tags = tuple(dict.fromkeys(map(normalize_language, entries)))
    return (ALL_LANGUAGES,) if ALL_LANGUAGES in tags else tags


def is_same_language(first: str, second: str) -> bool:
    """Return whether two tags are equal, or one is a prefix of the other, as `es` is of `es-MX`.

    Args:
        first: A normalized tag.
        second: A normalized tag.
    """
    return f"{first}-".startswith(f"{second}-") or f"{second}-".startswith(f"{first}-")


def is_language_selected(language: object, notes: Notes) -> bool:
    """Return whether `language` is requested (by default: English or Chinese) or unspecified. Record it if not.

    Args:
        language: A language tag such as `en`, `zh-cn` or `en_US`, or None.
        notes: The state of the current read.
    """
    requested = notes.requested_languages or _DEFAULT_LANGUAGES
    tag = normalize_language(language)
    if not language or ALL_LANGUAGES in requested or any(is_same_language(tag, other) for other in requested):
        return True
    notes.skip(f"language {language}")
    if tag:
        notes.skipped_languages[tag] = None
    return False


def get_file_language(file: File, language: object = None) -> str:
    """Return the tag of a monolingual file, or "" if it is unknown.

    Args:
        file: The file to read.
        language: The language that the file declares. Defaults to a locale in the file or directory name.
    """
    locale = _LOCALE.search(file.name) or _LOCALE.fullmatch(file.path.parent.name)
    return normalize_language(language or (locale and locale[0]))


def is_file_selected(file: File, notes: Notes, language: object = None) -> bool:
    """Return whether a monolingual file is to be read. By default, a file that the user specified always is.

    Args:
        file: The file to read.
        notes: The state of the current read.
        language: The language that the file declares, as for `get_file_language`.
    """
    is_filtered = file.is_discovered or notes.requested_languages
    return not is_filtered or is_language_selected(get_file_language(file, language), notes)


def set_language(drafts: Drafts, language: object) -> Drafts:
    """Yield `drafts`, with `language` as the language of those that have none.

    Args:
        drafts: The drafts of one file or project.
        language: The language that the file or project declares, or None.
    """
    tag = normalize_language(language)
    for draft in drafts:
        if tag and not draft.get("language"):
            draft["language"] = tag
        yield draft


def resolve_languages(notes: Notes) -> list[str]:
    """Return the tags of the languages that were read. A requested tag adds its region, or replaces missing tags.

    Args:
        notes: The state of the current read.
    """
    requested = [tag for tag in notes.requested_languages if tag != ALL_LANGUAGES]
    declared = list(dict.fromkeys(filter(None, map(normalize_language, notes.languages))))
    tags = [max([tag, *(other for other in requested if is_same_language(tag, other))], key=len) for tag in declared]
    missing = [tag for tag in requested if not any(is_same_language(tag, other) for other in declared)]
    if "" in notes.languages:
        tags += missing
    elif missing:
        notes.add_warning(
            f"the data has no examples in the requested language {', '.join(missing)}", has_location=False
        )
    return list(dict.fromkeys(tags))
