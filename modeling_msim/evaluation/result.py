"""The return type of `evaluate`."""

from dataclasses import asdict, dataclass, field
from functools import cached_property

from .analysis import Analysis
from .comparison import Comparison
from .gates import check_min_scores, check_regressions
from .rejection import ThresholdSweep
from .text import format_evaluation


@dataclass(frozen=True)
class Evaluation:
    """A model's metrics on one data set.

    Attributes:
        thresholds: The threshold sweep, if the data has in-scope and out-of-scope examples and the model can reject.
        comparison: The comparison with an old model, if `against` was set.
        min_scores: The minimum value of each gated metric.
        max_regressions: The maximum number of regressed utterances, or None for no limit.
    """

    analysis: Analysis
    thresholds: ThresholdSweep | None = None
    comparison: Comparison | None = None
    min_scores: dict[str, float] = field(default_factory=dict)
    max_regressions: int | None = None

    @cached_property
    def shortfalls(self) -> list[str]:
        """A message for each quality gate that failed."""
        return check_min_scores(self.analysis, self.min_scores) + self._regression_failures

    @property
    def _regression_failures(self) -> list[str]:
        return check_regressions(self.comparison, self.max_regressions)

    @property
    def passed(self) -> bool:
        """Whether all quality gates passed."""
        return not self.shortfalls

    def as_dict(self) -> dict[str, object]:
        """Return the output of `--json`. Metrics are in [0, 1], and None if they do not apply."""
        return self.analysis.to_dict() | {
            "thresholds": self.thresholds and asdict(self.thresholds),
            "against": self.comparison and self.comparison.to_dict(),
            "shortfalls": self.shortfalls,
        }

    def as_text(self) -> str:
        """Return the terminal output of `msim evaluate`."""
        return format_evaluation(
            self.analysis, self.thresholds, self.comparison, list_all_regressions=bool(self._regression_failures)
        )
