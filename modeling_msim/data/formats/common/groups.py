"""Lists of records, where a record may be one example or an intent with a list of texts."""

from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache

from ....file_io.parsing import JsonObject
from ...accessors import parse_name
from ...notes import Drafts, Notes
from .field_names import find_fields, normalize_key
from .fields import parse_record
from .spans import MarkupDetector

_TEXT_LIST_KEYS = frozenset(
    "utterances examples patterns samples sentences texts phrases questions queries training_phrases "  # noqa: SIM905
    "sample_utterances 语料 例句 问法 说法 话术".split()
)
_INTENT_KEYS = ("tag", "name", "名称")  # only in a group; `find_fields` has the general aliases


@lru_cache(maxsize=256)
def _find_list_keys(keys: tuple[str, ...]) -> list[str]:
    text_key = find_fields(keys).get("text")
    return [key for key in keys if key == text_key or normalize_key(str(key)) in _TEXT_LIST_KEYS]


def find_text_list_key(record: object) -> str | None:
    """Return the key of the list of texts if `record` is a group, and None if it is one example.

    A list under a singular key such as `text` is a token list if the record has tags or no entry contains a space.

    Args:
        record: A record in any layout.
    """
    if not isinstance(record, dict):
        return None
    keys = tuple(record)
    for key in _find_list_keys(keys):
        if isinstance(entries := record[key], list):
            fields = find_fields(keys)
            has_tags = "slots" in fields and fields["slots"] != fields.get("intent") and record[fields["slots"]]
            is_text_list = normalize_key(key) in _TEXT_LIST_KEYS or any(" " in str(entry).strip() for entry in entries)
            if is_text_list and not has_tags and not isinstance(record.get(fields.get("text")), str):
                return key
    return None


def _expand_group(group: JsonObject, list_key: str) -> list[JsonObject]:
    fields = {key: value for key, value in group.items() if key != list_key}
    if "intent" not in find_fields(tuple(fields)) and (key := next((k for k in _INTENT_KEYS if k in fields), None)):
        fields["intent"] = fields.pop(key)
    entries = group[list_key]
    return [
        fields | (entry if isinstance(entry, dict) else {"text": entry})
        for entry in (entries if isinstance(entries, list) else ())
    ]


def iterate_texts(records: Iterable[object]) -> Iterator[str]:
    """Yield the text fields of `records`, for `MarkupDetector`.

    Args:
        records: Records and groups. Malformed ones are ignored.
    """
    for record in records:
        list_key = find_text_list_key(record)
        for example in _expand_group(record, list_key) if list_key and isinstance(record, dict) else [record]:
            if isinstance(example, Mapping) and isinstance(
                text := example.get(find_fields(tuple(example)).get("text")), str
            ):
                yield text


def read_record(record: object, markup: MarkupDetector, notes: Notes) -> Drafts:
    """Yield the draft of `record`, or one draft per text if it is a group. Errors are recorded in `notes`.

    Args:
        record: A record in any layout.
        markup: The detector for the file that contains `record`.
        notes: The state of the current read.
    """
    examples: Iterable[object] = [record]
    if isinstance(record, dict) and (list_key := find_text_list_key(record)):
        examples = _expand_group(record, list_key)
        if not examples:
            with notes:
                name = next(filter(None, map(record.get, ("intent", *_INTENT_KEYS))), "unnamed")
                notes.skip(f"intent {parse_name(name, '`intent`')!r} (no examples)")
    for example in examples:
        with notes:
            yield parse_record(example, notes, markup)
