"""Arguments and output functions shared by the subcommands."""

import sys
from argparse import ArgumentParser
from collections.abc import Iterable

from ..file_io.terminal import format_json_lines

DATA_HELP = "a file, a directory, a zip archive, or a corpus name: cais, smp_ecdt, atis, snips, cslq"
MODEL_HELP = "a checkpoint directory, a Hub id, or team/name@revision"


def add_slot_file_arguments(parser: ArgumentParser) -> None:
    """Add the options `--lookups` and `--schema`.

    Args:
        parser: The subcommand's parser.
    """
    parser.add_argument("--lookups", metavar="FILE", help="JSON or YAML lists of slot values")
    parser.add_argument("--schema", metavar="FILE", help="JSON or YAML constraints on slot values")


def add_model_arguments(parser: ArgumentParser) -> None:
    """Add the arguments that are passed to `Parser.from_pretrained`.

    Args:
        parser: The subcommand's parser.
    """
    parser.add_argument("model", metavar="MODEL", help=MODEL_HELP)
    parser.add_argument("--threshold", type=float, metavar="X", help="fraction of in-scope texts to reject (0.02)")
    add_slot_file_arguments(parser)


def add_context_arguments(parser: ArgumentParser) -> None:
    """Add the dialogue context options that are passed to `Parser.parse`.

    Args:
        parser: The subcommand's parser.
    """
    add = parser.add_argument
    add("--now", metavar="TIME", help="reference time for dates, as in 2027-01-04T09:00[Europe/Oslo] (default: now)")
    add("--expect", type=_split_names, metavar="SLOT[,SLOT]", help="the slots that the bot has just asked for")
    add("--intents", type=_split_names, metavar="A,B", help="restrict the ranking to these intents")


def _split_names(argument: str) -> list[str]:
    return [name.strip() for name in argument.split(",") if name.strip()]


def write_text(text: str) -> None:
    """Write `text` to stdout as UTF-8, regardless of the locale.

    Args:
        text: The output. Lone surrogates are written as `\\uXXXX` escapes.
    """
    sys.stdout.buffer.write(text.encode(errors="backslashreplace"))
    sys.stdout.buffer.flush()


def write_json_lines(values: Iterable[object]) -> None:
    """Write `values` to stdout in JSON Lines format.

    Args:
        values: JSON-serializable objects.
    """
    write_text(format_json_lines(values))
