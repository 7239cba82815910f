"""Conversion of one record with named fields (a JSON object, a dataset row or a table row) to a draft."""

import ast
import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Literal, NamedTuple

from ....file_io.parsing import JsonObject
from ...accessors import parse_name, parse_names, require_list, require_text, truncate_repr
from ...drafts import Draft, Span
from ...extras import EXTRAS_KEY
from ...notes import Notes
from .field_names import TEXT_FIELDS, find_candidate_keys, find_fields, is_annotation_tool_export, normalize_key
from .languages import normalize_language
from .offsets import align_spans, convert_to_code_points, repair_offsets, select_innermost
from .spans import MarkupDetector, parse_markup
from .tags import TAG, parse_tagged_text
from .values import locate_values

PassthroughField = Literal["expect", "template", "requests", "excluded", "extras"]

_AMBIGUOUS_LABEL_KEYS = {"label", "labels", "tags"}  # may contain spans or classes; doccano uses `label` for both
_PREDICTION_KEYS = {"score", "ranking", "error", "values", "familiarity", "reason"}
_PASSTHROUGH_FIELDS: dict[str, PassthroughField] = {
    "expect": "expect",
    "template": "template",
    "requests": "requests",
    "excluded": "excluded",
    EXTRAS_KEY: "extras",
}
_STRING_LITERAL = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\"""")


class _RecordLayout(NamedTuple):
    fields: list[tuple[str, str]]
    passthrough_fields: list[tuple[PassthroughField, str]]
    unused_keys: list[str]
    ambiguous_label_key: str | None
    other_text_keys: list[str]
    from_annotation_tool: bool


@lru_cache(maxsize=256)
def _infer_layout(keys: tuple[str, ...]) -> _RecordLayout:
    fields = find_fields(keys)
    if not TEXT_FIELDS & {*fields}:
        raise ValueError(f'the record has no "text" key; its keys are {truncate_repr(list(keys))}')
    used_keys = {*fields.values(), "words", "locale", *_PREDICTION_KEYS, *_PASSTHROUGH_FIELDS}
    return _RecordLayout(
        list(fields.items()),
        [(field, key) for key, field in _PASSTHROUGH_FIELDS.items() if key in keys],
        [key for key in keys if key not in used_keys],
        fields["slots"] if fields.get("slots", "").lower() in _AMBIGUOUS_LABEL_KEYS else None,
        find_candidate_keys(keys)["text"][1:],
        is_annotation_tool_export(keys),
    )


def parse_record(record: object, notes: Notes, markup: MarkupDetector | None = None) -> Draft:
    """Return the draft of one record.

    Args:
        record: A mapping in any supported layout, a `[text, intent]` pair, or spaCy's `[text, annotations]` pair.
        notes: The state of the current read.
        markup: The detector for the file's inline annotations, or None if its texts have none.
    """
    if not isinstance(record, dict | Mapping):
        if isinstance(record, list | tuple) and len(record) == 2:
            return _parse_pair(record[0], record[1], notes)
        raise ValueError(f"expected an object with a text, got {truncate_repr(record)}")
    layout = _infer_layout(tuple(record))
    for key in layout.unused_keys:
        notes.skip(f"key {key!r}")
    values = {field: record[key] for field, key in layout.fields}
    from_annotation_tool = layout.from_annotation_tool
    if label_key := layout.ambiguous_label_key:
        from_annotation_tool |= label_key != "tags" and isinstance(record[label_key], list)
        _disambiguate_label_key(values, label_key, ("intent", label_key) in layout.fields, notes)
    for key in layout.other_text_keys:
        if isinstance(record[key], str) and record[key] != values["text"] and str(values["text"] or "") in record[key]:
            notes.add_warning(f"the text is a substring of the key {key!r}; if that is the utterance, name it `text`")
    draft = parse_fields(values, notes, markup, from_annotation_tool=from_annotation_tool)
    for field, key in layout.passthrough_fields:
        draft[field] = record[key]
    if "words" in record and isinstance(values.get("text"), str) and not _contains_tags(values.get("slots")):
        draft["words"] = record["words"]
    if "locale" in record:
        draft["language"] = normalize_language(record["locale"])
    return draft


def _contains_tags(slots: object) -> bool:
    return isinstance(slots, str) or (isinstance(slots, list) and bool(slots) and isinstance(slots[0], str | int))


def _disambiguate_label_key(values: dict[str, object], key: str, may_be_intent: bool, notes: Notes) -> None:
    """Delete `intent` or `slots` from `values`, depending on whether the ambiguous `key` contains spans."""
    if not _contains_spans(values["slots"], values, may_be_intent):
        del values["slots"]
        if not may_be_intent:
            notes.skip(f"key {key!r}")
    elif may_be_intent:
        del values["intent"]


def _parse_pair(text: object, labels: object, notes: Notes) -> Draft:
    if not isinstance(labels, Mapping):
        return {"text": text, "intent": labels, "slots": []}
    for key in labels.keys() - {"entities", "cats", "intent"}:
        notes.skip(f"key {key!r}")
    spans = [_normalize_span(entry) for entry in require_list(labels.get("entities"), "`entities`")]
    intent = _parse_intent(labels.get("cats", labels.get("intent", "")))
    return {"text": text, "intent": intent, "slots": spans, "may_be_unlabelled": True}


def _contains_spans(value: object, fields: JsonObject, may_be_intent: bool) -> bool:
    """Return whether `value` contains spans or tags rather than class names."""
    entries = value.split() if isinstance(value, str) else value
    if not isinstance(entries, list) or value == "":
        return False
    if not any(isinstance(entry, str | int) for entry in entries):
        return True
    if "tokens" in fields and isinstance(value, list):
        return len(entries) > 1 or not may_be_intent or bool(TAG.fullmatch(str(entries[0])))
    if len(entries) == 1 and (len(str(fields.get("text")).split()) > 1 or not re.match("O$|B-", str(entries[0]))):
        return False
    return all(TAG.fullmatch(str(entry)) for entry in entries)


def parse_fields(
    fields: JsonObject, notes: Notes, markup: MarkupDetector | None, *, from_annotation_tool: bool = False
) -> Draft:
    """Return the draft of one record. The text is parsed for inline markup unless the record has a `slots` field.

    Args:
        fields: The record's values, keyed by the field names of `find_fields`.
        notes: The state of the current read.
        markup: The detector for the file's inline annotations, or None if its texts have none.
        from_annotation_tool: Whether the record may be unlabelled, and its offsets may count UTF-16 code units.
    """
    text = fields.get("text")
    intent = fields.get("intent", "")
    slots = fields.get("slots")
    tokens = fields.get("tokens")
    if type(intent) is not str or intent.startswith('{"choices"'):
        intent = _parse_intent(intent)
    if intent and fields.get("scenario"):
        intent = f"{fields['scenario']}_{intent}"
    if isinstance(slots, str):
        slots = _deserialize_cell(slots)
    is_tagged = type(slots) is list and slots and type(slots[0]) in (str, int)
    if isinstance(text, list) or (is_tagged and str(text).startswith(("['", '["'))):
        tokens = text
        text = None
    spans: Sequence[JsonObject] = []
    if isinstance(annotated := fields.get("annotated"), str) and annotated:
        text, spans = _parse_annotated_text(annotated, text, notes)
    elif is_tagged or (tokens and not text):
        tokens = _deserialize_cell(tokens) if isinstance(tokens, str) else tokens
        text, spans = parse_tagged_text(require_text(text) if text else None, tokens, slots, notes)
    elif isinstance(text, str):
        if "annotated" in fields:
            notes.add_warning("the annotated text is blank, so the utterance has no slots")
        if slots is None and markup:
            text, spans = markup.parse_text(text, notes)
        else:
            spans = _parse_slots(slots, text, from_annotation_tool, notes)
    return {
        "text": text,
        "intent": intent,
        "slots": spans,
        "split": fields.get("split"),
        "may_be_unlabelled": from_annotation_tool,
    }


def _parse_intent(value: object) -> object:
    """Join `value` into one intent if it is a list, Label Studio `choices` or spaCy scores; else return it as is."""
    if isinstance(value, str) and value.startswith('{"choices"'):
        value = _deserialize_cell(value)
    if isinstance(value, dict) and "choices" in value:
        value = value["choices"]
    elif isinstance(value, dict) and all(isinstance(score, int | float) for score in value.values()):
        return "#".join(sorted(name for name, score in value.items() if score >= 0.5)) or (None if value else "")
    return "#".join(sorted(parse_names(value, "an intent"))) if isinstance(value, list) else value


def _deserialize_cell(cell: str) -> object:
    """Parse `cell` as JSON, as a Python or NumPy repr, or as whitespace-separated tokens."""
    cell = cell.strip()
    if not cell.startswith(("[", "{")):
        return cell.split()
    with suppress(ValueError, RecursionError):
        return json.loads(cell)
    with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        if re.fullmatch(r"\[[\s,]*\]", _STRING_LITERAL.sub("", cell)):
            return [ast.literal_eval(literal) for literal in _STRING_LITERAL.findall(cell)]
        return ast.literal_eval(cell)
    raise ValueError(f"{truncate_repr(cell)} is not valid JSON")


def _parse_annotated_text(annotated: str, text: object, notes: Notes) -> tuple[str, list[Span]]:
    stripped_text, spans = parse_markup(annotated)
    if text and isinstance(text, str):
        if (aligned_spans := align_spans(spans, stripped_text, text)) is not None:
            return text, aligned_spans
        notes.add_warning("the annotated text differs from the plain text; the annotated text takes precedence")
    return stripped_text, spans


def _parse_slots(slots: object, text: str, from_annotation_tool: bool, notes: Notes) -> Sequence[JsonObject]:
    if isinstance(slots, dict):
        return _parse_slot_mapping(slots, text, notes)
    if type(slots) is list and all(type(entry) is dict and "label" in entry and "start" in entry for entry in slots):
        return slots
    entries = require_list(slots, "`slots`")
    spans = [_normalize_span(entry) for entry in entries]
    if not spans or (isinstance(entries[0], dict) and "labels" not in entries[0] and {"start", "word"} & {*entries[0]}):
        # In Rasa's layout, `value` is the covered text unless it is a synonym.
        return [repair_offsets(span, span.get("value"), text, notes) if "entity" in span else span for span in spans]
    if from_annotation_tool or isinstance(entries[0], dict):
        return select_innermost(convert_to_code_points(spans, text, notes, utf16=True), notes)
    return convert_to_code_points(spans, text, notes, utf16=None)


def _parse_slot_mapping(slots: JsonObject, text: str, notes: Notes) -> Sequence[JsonObject]:
    """Parse `slots` in columnar form (one list per field), or as a mapping from labels to values in `text`."""
    if isinstance(slots.get("start"), list) and isinstance(slots.get("end"), list):
        columns = [require_list(column, "each field of `slots`") for column in slots.values()]
        return [_normalize_span(dict(zip(slots, row, strict=True))) for row in zip(*columns, strict=True)]
    values = [
        (label, parse_name(value, f"the value of {label!r}"))
        for label, entry in slots.items()
        for value in (entry if isinstance(entry, list) else [entry])
        if value not in (None, "")
    ]
    spans, nested_values = locate_values(text, values, notes)
    if nested_values:
        notes.add_warning("a slot value occurs only inside a longer slot value, and is dropped")
    return spans


def _normalize_span(entry: object) -> JsonObject:
    """Return `entry` with the keys `label`, `start` and `end`, whichever aliases it uses."""
    if isinstance(entry, dict):
        span = entry if "start" in entry else {normalize_key(str(key)): value for key, value in entry.items()}
        if isinstance(span.get("labels"), list):  # Label Studio
            span = {**span, "label": "#".join(parse_names(span["labels"], "a label")), "word": span.get("text")}
        return {
            **span,
            "label": span.get("label", span.get("entity", span.get("type"))),
            "start": span.get("start", span.get("start_offset")),
            "end": span.get("end", span.get("end_offset")),
        }
    if isinstance(entry, list | tuple) and len(entry) == 3:
        return {"start": entry[0], "end": entry[1], "label": entry[2]}
    raise ValueError(f"a slot requires `label`, `start` and `end`, got {truncate_repr(entry)}")
