"""select the log lines to label next, and cluster the unfamiliar ones"""

import sys
from argparse import ArgumentParser
from typing import Any

from .common import add_model_arguments, write_json_lines


def add_arguments(parser: ArgumentParser) -> None:
    add_model_arguments(parser)
    add = parser.add_argument
    add("logs", metavar="LOGS", help="a text file with one utterance per line")
    add("-n", type=int, default=50, metavar="N", help="number of lines to select (default: %(default)s)")
    add("--data", metavar="DATA", help="labelled data, whose utterances are skipped")


def run_command(**options: Any) -> None:
    from ..diagnostics.suggesting import suggest

    suggestions = suggest(**options)
    write_json_lines(suggestions.records)
    sys.stderr.write(suggestions.format_summary())
