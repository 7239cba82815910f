"""convert data in any supported format to JSON Lines or Parquet"""

from argparse import ArgumentParser

from .common import DATA_HELP


def add_arguments(parser: ArgumentParser) -> None:
    """Add the arguments of `msim convert`.

    Args:
        parser: The parser of the subcommand.
    """
    parser.add_argument("data", metavar="DATA", help=DATA_HELP)
    parser.add_argument("--out", metavar="PATH", help="a .jsonl file, or a directory for Parquet (default: stdout)")
    parser.add_argument(
        "--language",
        metavar="CODES",
        help="the languages to read, such as es,fr or all (default: English and Chinese, if the data has them)",
    )


def run_command(data: str, out: str | None, language: str | None) -> None:
    """Run `msim convert`.

    Args:
        data: A file, directory or corpus name.
        out: The output path, or None for stdout.
        language: Comma-separated language tags, "all", or None for the default selection.
    """
    from ..data import convert

    convert(data, out, language)
