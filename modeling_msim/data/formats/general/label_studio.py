"""Label Studio's JSON export: tasks with labels, choices or both. Flat exports are read as records or tables."""

from ....file_io.parsing import JsonObject
from ...accessors import (
    get_nested_value,
    parse_names,
    require_list,
    require_mapping,
    require_mappings,
    require_text,
    truncate_repr,
)
from ...drafts import Draft
from ...notes import Drafts, Notes
from ..common.field_names import find_candidate_keys
from ..common.offsets import convert_to_code_points, select_innermost
from ..file import JSON, File

NAME = "Label Studio"
SUFFIXES = JSON


def recognises(file: File) -> bool:
    """Return whether `file` has tasks with `data` and annotations, or cloud storage annotations with a `task`.

    Args:
        file: The candidate file or directory.
    """
    return any(
        isinstance(get_nested_value(item, "task", "data"), dict)
        or (isinstance(item.get("data"), dict) and bool({"annotations", "completions"} & {*item}))
        for item in file.sample_objects
    )


def read(file: File, notes: Notes) -> Drafts:
    """Yield a draft per task, from its ground-truth or last annotation. Predictions and drafts are ignored.

    Args:
        file: The file to read.
        notes: The state of the current read.
    """
    tasks = []
    for item in file.iterate_items(notes):
        with notes:
            task = require_mapping(item, "a task")
            if annotation := _select_annotation(task, notes):
                results = require_mappings(annotation.get("result"), "`result`")
                tasks.append((notes.location, get_nested_value(task, "task", "data") or task.get("data"), results))
            else:
                notes.drop_example("tasks with no annotation")
    class_results = (result for _, _, results in tasks for result in results if _get_classes(result))
    controls = tuple(dict.fromkeys(str(result.get("from_name")) for result in class_results))
    intent_controls = find_candidate_keys(controls)["intent"]
    control = next(iter([*intent_controls, *controls]), None)
    if len(controls) > 1 and not intent_controls:
        notes.add_warning(f"the first of the choices {', '.join(controls)} is used as the intent", has_location=False)
    for location, data, results in tasks:
        with notes.at(*location):
            yield _parse_results(_find_text(require_mapping(data, "`data`"), results), results, control, notes)


def _select_annotation(task: JsonObject, notes: Notes) -> JsonObject | None:
    entries = [task] if "result" in task else task.get("annotations") or task.get("completions")
    completed = [
        entry
        for entry in require_list(entries, "`annotations`")
        if isinstance(entry, dict) and not entry.get("was_cancelled") and not entry.get("skipped")
    ]
    annotations = [entry for entry in completed if entry.get("ground_truth")] or completed
    distinct_results = {
        tuple(
            sorted(str(get_nested_value(result, "value")) for result in require_list(entry.get("result"), "`result`"))
        )
        for entry in annotations
    }
    if len(distinct_results) > 1:
        notes.add_warning("a task has conflicting annotations; the last one is used")
    return annotations[-1] if annotations else None


def _get_classes(result: JsonObject) -> list[str]:
    """Return the utterance-level classes in `result`, from a `choices` or `taxonomy` control."""
    if get_nested_value(result, "value", "start") is not None:
        return []
    taxonomy = get_nested_value(result, "value", "taxonomy")
    paths = [path for path in taxonomy if isinstance(path, list)] if isinstance(taxonomy, list) else []
    choices = ["/".join(map(str, path)) for path in paths] or get_nested_value(result, "value", "choices")
    return list(map(str, choices)) if isinstance(choices, list) else []


def _find_text(data: JsonObject, results: list[JsonObject]) -> str:
    """Return the field of `data` that `results` reference, else one with a text alias, else the only string field."""
    string_keys = [key for key, value in data.items() if isinstance(value, str | None)]
    target_keys = [str(result.get("to_name")).lstrip("$") for result in results]
    for key in [*target_keys, *find_candidate_keys(tuple(string_keys))["text"], *string_keys[: len(string_keys) == 1]]:
        if key in string_keys:
            return require_text(data[key])
    raise ValueError(f"cannot identify the text field among {truncate_repr(list(data))}. Rename that field to `text`.")


def _parse_results(text: str, results: list[JsonObject], control: str | None, notes: Notes) -> Draft:
    classes = []
    spans = []
    for result in results:
        value = require_mapping(result.get("value"), "a result's `value`")
        if _get_classes(result) and str(result.get("from_name")) == control:
            classes += _get_classes(result)
        elif "labels" in value and "start" in value:
            span = {"start": value["start"], "end": value.get("end"), "word": value.get("text")}
            spans += [span | {"label": label} for label in parse_names(value["labels"], "a label")]
        else:
            notes.skip(f"the {result.get('type')} {result.get('from_name') or 'results'!r}")
    slots = select_innermost(convert_to_code_points(spans, text, notes, utf16=None), notes)
    return {"text": text, "intent": "#".join(sorted(classes)), "slots": slots, "may_be_unlabelled": True}
