"""Validation of the drafts of every format into examples."""

import re
from collections.abc import Iterable
from itertools import chain, pairwise
from typing import NamedTuple

from ..file_io.parsing import JsonObject
from ..preprocessing.segmentation import align_words
from ..records import Example, Slot, get_validation_error
from .accessors import (
    parse_name,
    parse_names,
    parse_offset,
    require_list,
    require_mappings,
    require_text,
    truncate_repr,
)
from .drafts import Draft
from .extras import read_extras
from .formats.common.languages import is_language_selected
from .formats.common.offsets import repair_offsets
from .notes import Notes, SourceLocation
from .segments import attach_requests, split_example
from .splits import SPLITS, resolve_split_alias
from .templates import TemplateExpander

_MOJIBAKE = re.compile(r"\ufffd|[\xa1-\xff]{4}|[Ãå-é][\xa1-\xbf]|â€|^\?{4}|^#(NAME\?|REF!|VALUE!|N/A)$")

Splits = dict[str, list[Example]]
Locations = dict[str, list[SourceLocation]]


class _BlankIntent(NamedTuple):
    location_text: str
    may_be_unlabelled: bool


def validate_drafts(drafts: Iterable[Draft], notes: Notes, split_requests: bool) -> tuple[Splits, Locations]:
    """Validate `drafts` and expand the templates among them.

    Args:
        drafts: The output of a format reader.
        notes: The state of the current read.
        split_requests: Whether to return one example per request for a draft with several requests.

    Returns:
        The examples of each non-empty split, and their source locations.

    Raises:
        ValueError: If any draft is invalid. The message lists the first errors.
    """
    splits: Splits = {split: [] for split in SPLITS}
    locations: Locations = {split: [] for split in SPLITS}
    templates: list[tuple[Draft, SourceLocation]] = []
    blank_intents: dict[int, _BlankIntent] = {}  # by `id(example)`
    expander = TemplateExpander(splits["train"], notes)
    for draft in chain(drafts, expander.expand_templates(templates)):
        try:
            language = draft.get("language", "")
            if language and notes.requested_languages and not is_language_selected(language, notes):
                continue
            notes.languages[language] = None
            split = _parse_split(name) if (name := draft.get("split") or notes.split) else "train"
            if "text" not in draft:
                templates.append((draft | {"split": split}, notes.location))
                continue
            if draft.get("extras"):
                _read_record_extras(draft["extras"], split, notes)
            for example, is_out_of_scope in _build_examples(draft, notes, split_requests):
                splits[split].append(example)
                locations[split].append(notes.location)
                if example["intent"] is None and not is_out_of_scope:
                    blank_intents[id(example)] = _BlankIntent(
                        notes.location_text, draft.get("may_be_unlabelled", False)
                    )
        except ValueError as error:
            notes.add_error(str(error))
    if blank_intents:
        _resolve_blank_intents(blank_intents, splits, locations, notes)
    _expand_placeholders(splits, locations, expander, notes)
    notes.raise_errors()
    non_empty = [split for split in SPLITS if splits[split]]
    return {split: splits[split] for split in non_empty}, {split: locations[split] for split in non_empty}


def _read_record_extras(extras: object, split: str, notes: Notes) -> None:
    if split == "train":
        read_extras(extras, notes)
    else:
        notes.skip(f"lists and patterns on a {split} record")


def _expand_placeholders(splits: Splits, locations: Locations, expander: TemplateExpander, notes: Notes) -> None:
    """Replace each example in `splits` that has `{slot}` placeholders with its expansions by `expander`, in order."""
    for split, examples in splits.items():
        if any("{" in example["text"] for example in examples):
            pairs = []
            for example, location in zip(examples, locations[split], strict=True):
                with notes.at(*location, unit=notes.units[location[0]]):
                    pairs += [(expansion, location) for expansion in expander.expand_example(example)]
            splits[split] = [example for example, _ in pairs]
            locations[split] = [location for _, location in pairs]


def _resolve_blank_intents(
    blank_intents: dict[int, _BlankIntent], splits: Splits, locations: Locations, notes: Notes
) -> None:
    """Accept `blank_intents` in slot-only data. Otherwise drop them from `splits`, or add errors to `notes`."""
    examples = list(chain(*splits.values()))
    if any(example["intent"] is not None for example in examples):
        for location_text, may_be_unlabelled in blank_intents.values():
            if may_be_unlabelled:
                notes.dropped_examples.setdefault("utterances with no intent", []).append(location_text)
            else:
                notes.errors.append(
                    f"{location_text}: `intent` is blank, but other utterances have an intent. "
                    "For an out-of-scope example, write null as its intent, in a table or in JSON."
                )
        for split in SPLITS:
            pairs = zip(locations[split], splits[split], strict=True)
            locations[split] = [location for location, example in pairs if id(example) not in blank_intents]
            splits[split] = [example for example in splits[split] if id(example) not in blank_intents]
    elif not notes.errors and not any(example["slots"] for example in examples):
        unused = f" (not used: {', '.join(notes.skipped)})" if notes.skipped else ""
        location_text = next(iter(blank_intents.values())).location_text
        notes.errors.append(f"{location_text}: no utterance in the data has an intent or a slot{unused}")


def _build_examples(draft: Draft, notes: Notes, split_requests: bool) -> list[tuple[Example, bool]]:
    """Return the examples in `draft`, each with a flag that tells an explicit null intent from a blank one."""
    intent = draft.get("intent", "")
    requests = require_mappings(draft["requests"], "`requests`") if "requests" in draft else []
    is_labelled = intent != "" or bool(draft["slots"])
    if not requests or (len(requests) == 1 and is_labelled):
        if intent is None and isinstance(draft["text"], str) and not draft["text"].strip():
            notes.add_warning("an empty out-of-scope utterance (the prediction for a blank line) is dropped")
            return []
        return [(_validate_example(draft, notes), intent is None)]
    top_level = _validate_example(draft, notes)
    labels = [_validate_request(request, top_level["text"], notes) for request in requests]
    example = attach_requests(top_level, requests, labels)
    if is_labelled and (top_level["intent"], top_level["slots"]) != (example["intent"], example["slots"]):
        notes.add_warning("the top-level intent or slots differ from `requests`, which takes precedence")
    if len(requests) == 1:
        del example["requests"]
    has_null_intent = any(request.get("intent", "") is None for request in requests)
    return [(part, has_null_intent) for part in (split_example(example) if split_requests else [example])]


def _validate_request(request: JsonObject, text: str, notes: Notes) -> Example:
    slots = require_mappings(request.get("slots"), "a request's `slots`")
    draft = Draft(text=text, intent=request.get("intent"), slots=slots, excluded=request.get("excluded"))
    return _validate_example(draft, notes)


def _parse_split(name: object) -> str:
    if split := resolve_split_alias(str(name)):
        return split
    raise ValueError(f"unknown split {truncate_repr(name)}; expected one of {', '.join(SPLITS)}")


def _validate_text(value: object, notes: Notes) -> str:
    text = "" if value is None else require_text(value)
    if not text or text.isspace():
        raise ValueError("`text` is empty")
    if message := get_validation_error(text):
        raise ValueError(message)
    if "\0" in text:
        raise ValueError("`text` contains a NUL character; check the file's encoding")
    if _MOJIBAKE.search(text):
        notes.add_warning("a text may have been decoded with the wrong encoding; save the file as UTF-8")
    return str(text)


def _validate_example(draft: Draft, notes: Notes) -> Example:
    text = _validate_text(draft["text"], notes)
    intent = draft.get("intent")
    is_blank = intent is None or intent != intent or (isinstance(intent, str) and not intent.strip())  # includes NaN
    slots = _validate_slots(draft["slots"], text, notes)
    example: Example = {"text": text, "intent": None if is_blank else parse_name(intent, "`intent`"), "slots": slots}
    if draft.get("excluded"):
        example["excluded"] = _validate_slots(require_mappings(draft["excluded"], "`excluded`"), text, notes)
        slots = sorted(slots + example["excluded"], key=lambda slot: slot["start"])
    for left, right in pairwise(slots):
        if right["start"] < left["end"]:
            raise ValueError(f"the slots {_format_slot(left, text)} and {_format_slot(right, text)} overlap")
    if draft.get("words"):
        example["words"] = _validate_words(draft["words"], text)
    if "expect" in draft or "template" in draft:
        _add_context(example, draft.get("expect"), draft.get("template"))
    return example


def _validate_words(value: object, text: str) -> list[str]:
    words = []
    for word in require_list(value, "`words`"):
        if not isinstance(word, str):
            raise ValueError(f"`words` must be a list of strings, got the entry {truncate_repr(word)}")
        words += [word.strip()] if word.strip() else []
    align_words(text, words)
    if "".join(filter(str.isalnum, text)) != "".join(filter(str.isalnum, "".join(words))):
        raise ValueError(f"`words` must cover every letter and digit of `text`, got {truncate_repr(words)}")
    return words


def _add_context(example: Example, expected_slots: object, template: object) -> None:
    if isinstance(expected_slots, str):
        expected_slots = re.split(r"""[][,，;、|"']""", expected_slots)
    if labels := parse_names(expected_slots, "an expected slot"):
        example["expect"] = labels
    if template not in (None, ""):
        example["template"] = parse_name(template, "`template`")


def _validate_slots(spans: Iterable[JsonObject], text: str, notes: Notes) -> list[Slot]:
    slots: list[Slot] = []
    for span in spans:
        if word := span.get("word"):
            span = repair_offsets(span, word, text, notes, default_start=slots[-1]["end"] if slots else 0)
        slots.append(_validate_slot(span, text, notes))
    if len(slots) > 1:
        slots.sort(key=lambda slot: slot["start"])
    return slots


def _validate_slot(span: JsonObject, text: str, notes: Notes) -> Slot:
    label = parse_name(span.get("label"), "a slot's `label`")
    start = parse_offset(span.get("start"))
    end = parse_offset(span.get("end"))
    if start < 0 or end > len(text):
        raise ValueError(f"the slot {label!r} at {start}-{end} is outside the text, which has {len(text)} characters")
    substring = text[start:end]
    word = substring.strip()
    if not word:
        raise ValueError(f"the slot {label!r} at {start}-{end} is empty or contains only whitespace")
    start += substring.index(word)
    slot: Slot = {"label": label, "start": start, "end": start + len(word)}
    if len(span) > len(slot):
        _add_optional_fields(slot, span, word, notes)
    return slot


def _add_optional_fields(slot: Slot, span: JsonObject, word: str, notes: Notes) -> None:
    if span.get("role") not in (None, ""):
        slot["role"] = parse_name(span["role"], "a slot's `role`")
    if span.get("group") not in (None, ""):
        slot["group"] = parse_name(span["group"], "a slot's `group`")
    if span.get("word") is not None and str(span["word"]).strip() != word:
        # The offsets of a prediction were corrected, so its stale `value` must not become a synonym.
        notes.add_warning("a slot's `word` differs from the text at its offsets; the offsets take precedence")
    elif isinstance(span.get("value"), bool | list | dict):
        notes.skip("slot values that are not strings or numbers")
    elif span.get("value") not in (None, "") and (value := parse_name(span["value"], "a slot's `value`")) != word:
        slot["value"] = value


def _format_slot(slot: Slot, text: str) -> str:
    return f"{slot['label']} = {truncate_repr(text[slot['start'] : slot['end']])}"
