"""Parsing that Rasa's YAML, Markdown and JSON formats share."""

from ...accessors import parse_name, require_text, truncate_repr
from ...drafts import Draft
from ...entities import get_builtin_kind, register_builtin_type
from ...notes import Drafts, Notes
from ..common.offsets import select_innermost
from ..common.spans import RASA_MARKUP, parse_markup
from ..file import File

SECTION_TYPES = ("intent", "synonym", "lookup", "regex")
DUCKLING_DIMENSIONS = (
    *("amount-of-money", "duration", "email", "number", "ordinal"),
    *("phone-number", "temperature", "time", "url"),
)


def get_duckling_kind(dimension: str) -> str | None:
    """Return the system entity kind of a Duckling dimension. Duckling's `time` includes the date.

    Args:
        dimension: A member of `DUCKLING_DIMENSIONS`.
    """
    return "datetime" if dimension == "time" else get_builtin_kind(dimension)


def read_section_item(section_type: str, name: str, item: object, notes: Notes) -> Drafts:
    """Yield the draft of an intent example, or add a synonym, lookup value or pattern to `notes`.

    Args:
        section_type: A member of `SECTION_TYPES`.
        name: The section name.
        item: One example of the section.
        notes: The state of the current read.
    """
    if item == "":
        notes.drop_example("empty examples")
    elif section_type == "intent":
        text, spans = parse_markup(require_text(item), RASA_MARKUP)
        yield apply_rasa_semantics({"text": text, "intent": name, "slots": spans}, notes)
    elif section_type == "synonym":
        notes.add_synonym(parse_name(item, "a synonym"), name)
    elif section_type == "lookup":
        notes.entity(name).words[parse_name(item, "a lookup value")] = None
    else:
        notes.entity(name).patterns.append(parse_name(item, "a pattern"))


def apply_rasa_semantics(draft: Draft, notes: Notes) -> Draft:
    """Register the retrieval intent and Duckling entities of `draft`, and return it without overlapping entities.

    Args:
        draft: A Rasa example.
        notes: The state of the current read.
    """
    if isinstance(draft["intent"], str) and "/" in draft["intent"]:
        notes.responses.setdefault(draft["intent"].strip(), [])
    previous_end: object = 0
    for span in draft["slots"]:
        if span["label"] in ("amount-of-money", "phone-number"):  # these names are specific to Duckling
            register_builtin_type(str(span["label"]), notes)
        start = span["start"]
        if type(start) is not int or type(previous_end) is not int or start < previous_end:
            return draft | {"slots": select_innermost(draft["slots"], notes)}
        previous_end = span["end"]
    return draft


def read_lookup_file(name: str, path: str, file: File, notes: Notes) -> None:
    """Add the lines of a lookup file to an entity.

    Args:
        name: The entity name.
        path: The path of the lookup file, relative to the project root, which is some ancestor of `file`.
        file: The data file that references `path`.
        notes: The state of the current read.

    Raises:
        ValueError: If no ancestor of `file` contains `path`.
    """
    candidates = (File(directory, file.archive) / path for directory in file.canonical_path.parents)
    lookup_file = next((candidate for candidate in candidates if candidate.is_file), None)
    if lookup_file is None:
        raise ValueError(f"the file {truncate_repr(path)} of the lookup table {name!r} is missing")
    notes.consumed_files.add(lookup_file.canonical_path)
    notes.entity(name).words.update(dict.fromkeys(lookup_file.lines))
