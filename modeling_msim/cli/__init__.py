"""The `msim` command. Subcommands import their implementation only when they run."""

import argparse
import logging
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

from ..file_io.terminal import TerminalHandler, escape_control_characters
from . import check, convert, evaluate, explain, predict, push, serve, suggest, train

# Each module has a docstring (its help text), `add_arguments(parser)`, and `run_command(**options)`, which may return
# an exit status.
_COMMAND_MODULES = (train, predict, evaluate, check, suggest, explain, convert, push, serve)

logger = logging.getLogger(__name__)


class _EscapingArgumentParser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        super().error(escape_control_characters([message]).rstrip())


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a subcommand.

    Args:
        arguments: The command-line arguments. Defaults to `sys.argv[1:]`.

    Returns:
        The exit status.
    """
    options = vars(_parse_arguments(sys.argv[1:] if arguments is None else arguments))
    handler = TerminalHandler()
    logging.getLogger().addHandler(handler)
    logging.getLogger("modeling_msim").setLevel(logging.INFO)
    try:
        return options.pop("run_command")(**options) or 0
    except BrokenPipeError:  # as with `msim predict ... | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except (ValueError, OSError, ImportError) as error:
        filename = getattr(error, "filename", None)
        logger.error("msim: %s", f"{filename}: {error.args[-1]}" if filename else error)
        return 1
    except KeyboardInterrupt:
        return 130
    finally:
        logging.getLogger().removeHandler(handler)


def _parse_arguments(arguments: Sequence[str]) -> argparse.Namespace:
    parser = _EscapingArgumentParser(prog="msim", description="Intents and slots for Chinese and English.")
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")
    for module in _COMMAND_MODULES:
        name = module.__name__.rpartition(".")[2]
        subparser = subparsers.add_parser(name, help=module.__doc__, description=module.__doc__, allow_abbrev=False)
        subparser.set_defaults(run_command=module.run_command)
        module.add_arguments(subparser)
    # `parse_intermixed_args` allows options between positional arguments, but not in a parser with subparsers.
    if arguments and arguments[0] in subparsers.choices:
        return subparsers.choices[arguments[0]].parse_intermixed_args(arguments[1:])
    return parser.parse_args(arguments)
