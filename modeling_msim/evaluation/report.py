"""Writes the error report as one self-contained HTML file."""

from collections import Counter
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from ..records import Example, Prediction, Segment, format_slot_name
from . import formatting
from .analysis import compute_reliability_bins, format_intents
from .labels import OUT_OF_SCOPE_LABEL_REASON
from .report_entries import OTHER_INTENTS, build_confusion_matrix, list_entries
from .result import Evaluation
from .scoring import ExampleResult, get_top_intent

_REASON_TEMPLATES = {
    "unfamiliar": "rejected as unfamiliar; top-ranked: {intent}",
    "negated": "rejected as a negation of {intent}",
    "unreadable": "no readable text",
    OUT_OF_SCOPE_LABEL_REASON: "predicted {intent}",
}


class _TextRun(NamedTuple):
    """A substring of an utterance. `label` is empty outside slots."""

    text: str
    label: str = ""
    is_excluded: bool = False
    is_incorrect: bool = False


def validate_report_path(report: str | Path) -> Path:
    """Check that the report can be written, before any time is spent on predictions.

    Args:
        report: The output file.

    Raises:
        FileExistsError: If `report` exists and is not an HTML file.
        ImportError: If Jinja is not installed.
    """
    path = Path(report).expanduser()
    if path.is_dir() or (path.exists() and path.suffix.lower() not in (".html", ".htm")):
        raise FileExistsError(f"`report` path {path} exists and is not an HTML file: expected a new path or FILE.html.")
    if not find_spec("jinja2"):  # not part of the serving-only install
        raise ImportError("`report` requires the package jinja2, which is not installed: pip install jinja2")
    return path


def write_report(evaluation: Evaluation, title: str, path: Path) -> None:
    """Render `evaluation` as HTML.

    Args:
        evaluation: The output of `evaluate`.
        title: The page's title.
        path: The output file. Its parent directories are created.
    """
    from jinja2 import Environment, PackageLoader, StrictUndefined

    analysis = evaluation.analysis
    matrix = build_confusion_matrix(analysis.intent_results)
    entries = list_entries(analysis, evaluation.comparison, matrix)
    filter_counts = Counter(key for entry in entries for key in entry.filters)
    sorted_filters = sorted(filter_counts, key=lambda key: (-filter_counts[key], key))
    environment = Environment(
        loader=PackageLoader(__package__, ""),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"percent": "{:.1%}".format, "number": "{:,}".format}
    environment.globals |= {
        "format_intents": format_intents,
        "format_reason": _format_reason,
        "split_text_runs": _split_text_runs,
    }
    html = environment.get_template("report.html.jinja").render(
        title=title,
        evaluation=evaluation,
        formatting=formatting,
        entries=entries,
        filter_counts=filter_counts,
        filter_ids={key: f"f{index}" for index, key in enumerate(sorted_filters)},
        pairs=[key for key in sorted_filters if key[0] == "pair"],
        matrix=matrix,
        other_intents=OTHER_INTENTS,
        curves={task: compute_reliability_bins(outcomes) for task, outcomes in analysis.outcomes.items() if outcomes},
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(html, encoding="utf-8", errors="backslashreplace")


def _split_text_runs(annotated: Example | Prediction, result: ExampleResult) -> Iterator[_TextRun]:
    """Split the text of `annotated`, which is `result.expected` or `result.predicted`, at its slots and exclusions."""
    diffs = (result.slot_diff, result.excluded_diff)
    errors = [slot for diff in diffs for slot in (diff.missing if annotated is result.expected else diff.spurious)]
    spans = [(slot, False) for slot in annotated["slots"]] + [(slot, True) for slot in annotated.get("excluded", ())]
    position = 0
    for slot, is_excluded in sorted(spans, key=lambda span: span[0]["start"]):
        yield _TextRun(annotated["text"][position : slot["start"]])
        position = slot["end"]
        word = annotated["text"][slot["start"] : position]
        label = "excluded " * is_excluded + format_slot_name(slot)
        if slot.get("value", word) != word:
            label += f" = {slot['value']}"
        yield _TextRun(word, label, is_excluded, slot in errors)
    yield _TextRun(annotated["text"][position:])


def _format_reason(request: Prediction | Segment) -> str:
    """Return the reason why `request` was rejected, or an empty string if it was accepted."""
    if error := request.get("error"):
        return str(error)
    return _REASON_TEMPLATES[request["reason"]].format(intent=get_top_intent(request)) if "reason" in request else ""
