"""score a model on labelled data"""

import logging
from argparse import ArgumentParser
from typing import Any

from .common import DATA_HELP, add_model_arguments, write_json_lines, write_text

logger = logging.getLogger(__name__)


def add_arguments(parser: ArgumentParser) -> None:
    add_model_arguments(parser)
    add = parser.add_argument
    add("data", metavar="DATA", help=DATA_HELP)
    add("--split", choices=["train", "validation", "test"], help="(default: the last of these that DATA has)")
    add("--out-of-scope", action="append", metavar="LABEL", help="an intent that means out of scope; repeatable")
    add("--against", metavar="OLD_MODEL", help="a model to compare with: lists fixes and regressions")
    add("--max-regressions", type=int, metavar="N", help="with --against: fail if more than N utterances regressed")
    add("--at-least", action="append", metavar="METRIC=MIN", help="fail below it: answered_accuracy=0.85; repeatable")
    add("--json", dest="as_json", action="store_true", help="print the metrics as JSON, from 0 to 1")
    add("--report", metavar="FILE.html", help="write an HTML report with every error")


def run_command(as_json: bool, at_least: list[str] | None, **options: Any) -> int:
    """Print the evaluation, and return the exit status.

    Args:
        as_json: Whether to print JSON instead of text.
        at_least: The minimum scores, each as `NAME=VALUE`.
        **options: Passed to `evaluate`.
    """
    from ..evaluation.formatting import format_overlap_warnings
    from ..evaluation.run import evaluate

    min_scores = {name.strip(): value for name, _, value in (argument.partition("=") for argument in at_least or ())}
    evaluation = evaluate(at_least=min_scores, **options)
    if as_json:
        write_json_lines([evaluation.as_dict()])
        for warning in format_overlap_warnings(evaluation.analysis, evaluation.comparison):
            logger.warning("%s", warning)
    else:
        write_text(evaluation.as_text())
    for message in evaluation.shortfalls:
        logger.error("%s", message)
    return 0 if evaluation.passed else 1
