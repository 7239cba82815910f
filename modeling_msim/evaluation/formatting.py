"""Sentences and tables that both the terminal output and the HTML report use."""

from .analysis import Analysis, compute_calibration_error
from .comparison import Change, Comparison
from .rejection import ThresholdSweep, count_rejections
from .scoring import METRIC_TITLES, select_headline_scores

_SIGNIFICANCE_LEVEL = 0.05
_MAX_LISTED_INTENTS = 3


def build_score_table(
    analysis: Analysis, comparison: Comparison | None
) -> tuple[list[str], dict[str, list[float | None]]]:
    """Build the table of headline metrics.

    Args:
        analysis: The evaluated model's analysis.
        comparison: The comparison with an old model, if any.

    Returns:
        The column names ("all", and "unseen" and "old" if they apply), and a row for each metric title.
    """
    columns = {"all": analysis.scores}
    if analysis.overlap_count and analysis.unseen_scores:
        columns["unseen"] = analysis.unseen_scores
    if comparison:
        columns["old"] = comparison.old.scores
    rows = {
        METRIC_TITLES[name]: [scores[name] for scores in columns.values()]
        for name in select_headline_scores(analysis.scores)
    }
    return list(columns), rows


def _format_overlap_warning(analysis: Analysis, subject: str) -> str | None:
    count = analysis.overlap_count
    total = len(analysis.references)
    if count is None:
        return f"{subject} doesn't record its training set. If that contains these utterances, its scores are inflated."
    if count == total:
        return f"{subject} was trained on all {total:,} of these utterances, so its scores are inflated."
    if count:
        return f"{subject} was trained on {count:,} of these {total:,} utterances; {total - count:,} are unseen."
    return None


def format_overlap_warnings(analysis: Analysis, comparison: Comparison | None) -> list[str]:
    """Return a warning for each model whose training set overlaps, or may overlap, with the evaluation data.

    Args:
        analysis: The evaluated model's analysis.
        comparison: The comparison with an old model, if any.
    """
    analyses = {"The model": analysis} | ({"The old model": comparison.old} if comparison else {})
    return [warning for subject, item in analyses.items() if (warning := _format_overlap_warning(item, subject))]


def format_summary(analysis: Analysis) -> list[str]:
    """Return sentences on unknown intents, rejections and calibration.

    Args:
        analysis: The evaluated model's analysis.
    """
    counts = count_rejections(analysis.intent_results)
    lines = []
    if unknown := analysis.unknown_intents:
        names = ", ".join(f"{name} ({count:,})" for name, count in unknown.most_common(_MAX_LISTED_INTENTS))
        suffix = f" and {len(unknown) - _MAX_LISTED_INTENTS:,} more" if len(unknown) > _MAX_LISTED_INTENTS else ""
        lines.append(f"The model lacks these intents, so they count as errors: {names}{suffix}.")
        lines.append("If one of them means out of scope, pass it to --out-of-scope.")
    if counts["in_scope"]:
        correct_count = counts["right_answers_lost"]
        incorrect_count = counts["wrong_answers_avoided"]
        lines.append(
            f"Rejected {correct_count + incorrect_count:,} of {counts['in_scope']:,} in-scope utterances: "
            f"{correct_count:,} correct intents lost, {incorrect_count:,} incorrect ones avoided."
        )
    if counts["out_of_scope"]:
        lines.append(f"Rejected {counts['out_of_scope_rejected']:,} of {counts['out_of_scope']:,} out-of-scope ones.")
    if analysis.auroc is not None:
        lines.append(f"AUROC of familiarity, in scope against out of scope: {analysis.auroc:.2%}.")
    return lines + [
        f"Expected calibration error of the {task} scores: {compute_calibration_error(outcomes):.3f}."
        for task, outcomes in analysis.outcomes.items()
        if outcomes
    ]


def build_threshold_table(sweep: ThresholdSweep) -> list[list[str]]:
    """Return a header row and a row for each threshold. The last column marks the current and the best threshold.

    Args:
        sweep: The output of `sweep_thresholds`.
    """
    table = [
        ["threshold", "answered accuracy", "in scope rejected", "correct intents lost", "out of scope rejected", ""]
    ]
    for row in sweep.rows:
        markers = [name for name in ("current", "best") if getattr(sweep, name) == row["threshold"]]
        counts = (row["in_scope_rejected"], row["right_answers_lost"], row["out_of_scope_rejected"])
        accuracy = f"{row['answered_accuracy']:.2%}"
        table.append([f"{row['threshold']:g}", accuracy, *(f"{count:,}" for count in counts), ", ".join(markers)])
    return table


def format_significance(change: Change) -> str:
    """Describe the result of McNemar's test.

    Args:
        change: The fixed and regressed examples of one task.
    """
    if not change.fixed and not change.regressed:
        return "no difference"
    p_value = f"p = {change.p_value:.2g}" if change.p_value >= 0.001 else "p < 0.001"
    if change.p_value >= _SIGNIFICANCE_LEVEL:
        return f"the difference is not significant ({p_value})"
    return f"significantly {'better' if len(change.fixed) > len(change.regressed) else 'worse'} ({p_value})"


def format_change(change: Change) -> str:
    """Format the numbers of fixed and regressed examples, with their significance.

    Args:
        change: The fixed and regressed examples of one task.
    """
    return f"{len(change.fixed):,} fixed, {len(change.regressed):,} regressed; {format_significance(change)}."


def format_unseen_change(comparison: Comparison, task: str) -> str | None:
    """Describe the change on the examples outside both training sets; return None unless those are a proper subset.

    Args:
        comparison: The comparison with an old model.
        task: "intents" or "slots".
    """
    mask = comparison.training_mask
    if not mask or not any(mask) or all(mask):
        return None
    change = comparison.changes[task].exclude_examples(mask)
    return f"On the {mask.count(False):,} that neither model was trained on: {format_change(change)}"
