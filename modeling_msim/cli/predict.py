"""predict intents and slots: one JSON line for each input line"""

import sys
from argparse import ArgumentParser
from typing import Any

from .common import add_context_arguments, add_model_arguments, write_json_lines


def add_arguments(parser: ArgumentParser) -> None:
    add_model_arguments(parser)
    add = parser.add_argument
    add("text", nargs="*", metavar="TEXT", help="utterances (default: the lines of standard input)")
    add("--input", metavar="FILE|-", help="a file with one utterance per line")
    add_context_arguments(parser)


def run_command(model: str, text: list[str], input: str | None, **options: Any) -> None:
    """Print one JSON prediction per utterance.

    Args:
        model: A checkpoint directory or a Hub id.
        text: The utterances on the command line.
        input: A file with one utterance per line. Standard input is read for "-", or if there is no other input.
        **options: `now`, `expect` and `intents` for `Parser.parse`; the others for `Parser.from_pretrained`.
    """
    from ..inference.parser import Parser
    from .input_lines import read_line_batches

    context = {name: options.pop(name) for name in ("now", "expect", "intents")}
    parser = Parser.from_pretrained(model, **options)
    write_json_lines(parser.parse(text, **context))
    if input or not text:
        with open(sys.stdin.fileno() if input in (None, "-") else input, "rb") as stream:  # noqa: PTH123
            for lines in read_line_batches(stream, input or "-"):
                write_json_lines(parser.parse(lines, **context))
