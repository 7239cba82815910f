"""Formats an evaluation for a terminal."""

from collections.abc import Iterator

from ..file_io.terminal import escape_control_characters
from .analysis import Analysis, LabelScores
from .comparison import Comparison
from .formatting import (
    build_score_table,
    build_threshold_table,
    format_change,
    format_overlap_warnings,
    format_summary,
    format_unseen_change,
)
from .rejection import ThresholdSweep

_SAMPLE_SIZE = 3  # examples shown for each task and direction of change
_SCREEN_LINE_COUNT = 50  # longer output repeats the headline at its end
_COLUMN_WIDTH = 9


def format_evaluation(
    analysis: Analysis, sweep: ThresholdSweep | None, comparison: Comparison | None, list_all_regressions: bool
) -> str:
    """Format the headline metrics, followed by the details.

    Args:
        analysis: The evaluated model's analysis.
        sweep: The threshold sweep, if any.
        comparison: The comparison with an old model, if any.
        list_all_regressions: Whether to list every regressed example instead of a sample.
    """
    headline = [*_format_score_table(analysis, comparison), *format_overlap_warnings(analysis, comparison)]
    blocks = [headline, format_summary(analysis)]
    if sweep:
        blocks.append(list(_format_threshold_table(sweep)))
    if comparison:
        blocks += [list(_format_task_change(comparison, task, list_all_regressions)) for task in comparison.changes]
    blocks.append(_format_label_table("intents", analysis.scores_by_intent))
    blocks.append(_format_label_table("slots", analysis.scores_by_slot))
    if sum(map(len, blocks)) > _SCREEN_LINE_COUNT:
        blocks.append(headline)
    return "\n".join(escape_control_characters(line.rstrip(" ") for line in block) for block in blocks if block)


def _format_score_table(analysis: Analysis, comparison: Comparison | None) -> Iterator[str]:
    columns, rows = build_score_table(analysis, comparison)
    title_width = max(map(len, rows))
    if len(columns) > 1:
        yield " " * title_width + "".join(column.rjust(_COLUMN_WIDTH) for column in columns)
    for title, scores in rows.items():
        cells = ["" if score is None else f"{score:.2%}" for score in scores]
        yield title.ljust(title_width) + "".join(cell.rjust(_COLUMN_WIDTH) for cell in cells)


def _format_threshold_table(sweep: ThresholdSweep) -> Iterator[str]:
    table = build_threshold_table(sweep)
    for row in table:
        yield "  ".join(cell.rjust(len(title)) for cell, title in zip(row, table[0], strict=True))


def _format_task_change(comparison: Comparison, task: str, list_all_regressions: bool) -> Iterator[str]:
    change = comparison.changes[task]
    yield f"{task.capitalize()} against {comparison.old_name}: {format_change(change)}"
    if unseen_change := format_unseen_change(comparison, task):
        yield unseen_change
    for index in change.regressed if list_all_regressions else _sample_evenly(change.regressed):
        example = comparison.format_example(task, index)
        yield f"  regressed  {example['text']}"
        yield f"             expected {example['expected']}; the new model predicts {example['new']}"
    for index in _sample_evenly(change.fixed):
        example = comparison.format_example(task, index)
        yield f"  fixed      {example['text']}"
        yield f"             expected {example['expected']}; the old model predicts {example['old']}"


def _sample_evenly(indexes: list[int]) -> list[int]:
    """Return up to `_SAMPLE_SIZE` evenly spaced elements of `indexes`, because data is often sorted by intent."""
    return indexes[:: max(1, len(indexes) // _SAMPLE_SIZE)][:_SAMPLE_SIZE]


def _format_label_table(title: str, scores_by_label: dict[str, LabelScores]) -> list[str]:
    """Format `scores_by_label` as a table. The label is the last column, because CJK characters are two cells wide."""
    rows = [
        f"{scores['precision']:9.1%} {scores['recall']:7.1%} {scores['f1']:6.1%} {scores['count']:7,}  {name}"
        for name, scores in scores_by_label.items()
    ]
    return [f"precision  recall     F1   count  {title}", *rows] if rows else []
