"""report why a text was accepted or rejected, and its nearest training examples"""

from argparse import ArgumentParser
from typing import Any

from .common import add_context_arguments, add_model_arguments, write_json_lines, write_text


def add_arguments(parser: ArgumentParser) -> None:
    add_model_arguments(parser)
    add = parser.add_argument
    add("text", metavar="TEXT", help="one utterance")
    add("--data", metavar="DATA", help="the training data, required for the nearest examples")
    add_context_arguments(parser)
    add("--json", dest="as_json", action="store_true", help="print the explanation as JSON")


def run_command(as_json: bool, **options: Any) -> None:
    """Print the explanation of one prediction.

    Args:
        as_json: Whether to print JSON instead of text.
        **options: Passed to `explain`.
    """
    from ..diagnostics.explaining import explain

    explanation = explain(**options)
    if as_json:
        write_json_lines([explanation.as_dict()])
    else:
        write_text(explanation.as_text())
