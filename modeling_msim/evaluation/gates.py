"""The quality gates that make `msim evaluate` fail: minimum scores, and a maximum number of regressions."""

import math
from collections.abc import Mapping

from .analysis import Analysis
from .comparison import Comparison
from .scoring import METRIC_NAMES

_GATED_METRICS = (*METRIC_NAMES, "auroc")


def parse_min_scores(at_least: Mapping[str, float | str]) -> dict[str, float]:
    """Validate `at_least`, and convert its values to floats.

    Args:
        at_least: The minimum value of each metric, by name.

    Raises:
        ValueError: If a metric is unknown, or a value is not a number in [0, 1].
    """
    if not isinstance(at_least, Mapping):
        raise ValueError(f'`at_least` must be a mapping such as {{"answered_accuracy": 0.85}}, got {at_least!r}.')
    min_scores = {}
    for name, value in at_least.items():
        if name not in _GATED_METRICS:
            raise ValueError(f"Unknown metric {name!r} in `at_least`: expected one of {', '.join(_GATED_METRICS)}.")
        try:
            min_scores[name] = float(value)
        except TypeError, ValueError:
            min_scores[name] = math.nan
        if not 0 <= min_scores[name] <= 1:
            raise ValueError(f"`at_least` for {name} must be a number from 0 to 1, as in {name}=0.85, got {value!r}.")
    return min_scores


def validate_max_regressions(max_regressions: int | None, has_old_model: bool) -> None:
    """Check the argument `max_regressions` of `evaluate`.

    Args:
        max_regressions: The maximum number of regressed utterances, or None for no limit.
        has_old_model: Whether `against` is set.

    Raises:
        ValueError: If the limit is not a non-negative integer, or is set without an old model.
    """
    if max_regressions is None:
        return
    if isinstance(max_regressions, bool) or not isinstance(max_regressions, int) or max_regressions < 0:
        raise ValueError(f"`max_regressions` must be a non-negative integer, got {max_regressions!r}.")
    if not has_old_model:
        raise ValueError(
            f"`max_regressions={max_regressions}` requires `against` (--against OLD_MODEL), which is not set."
        )


def check_min_scores(analysis: Analysis, min_scores: Mapping[str, float]) -> list[str]:
    """Return a message for each metric that is below its minimum, or does not apply to the data.

    Args:
        analysis: The evaluated model's analysis.
        min_scores: The output of `parse_min_scores`.
    """
    scores = analysis.scores | {"auroc": analysis.auroc}
    return [
        f"{name} is {'not measured on this data' if score is None else f'{score:.6g}'}, "
        f"but must be at least {minimum:g}."
        for name, minimum in min_scores.items()
        if (score := scores[name]) is None or score < minimum
    ]


def check_regressions(comparison: Comparison | None, max_regressions: int | None) -> list[str]:
    """Return a list with one message if more than `max_regressions` utterances regressed, and an empty one otherwise.

    Args:
        comparison: The comparison with an old model, if any.
        max_regressions: The limit, or None for no limit.
    """
    if comparison is None or max_regressions is None or len(comparison.regressions) <= max_regressions:
        return []
    return [
        f"The number of regressions against {comparison.old_name} is {len(comparison.regressions):,}, "
        f"but must be at most {max_regressions:,}."
    ]
