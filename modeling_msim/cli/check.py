"""find mislabelled examples, overlapping intents and missing tags, without training"""

from argparse import ArgumentParser

from .common import DATA_HELP, write_json_lines, write_text


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("data", metavar="DATA", help=DATA_HELP)
    add("--json", dest="as_json", action="store_true", help="print all findings as JSON")
    add("--vectors", metavar="ID|PATH|none", help="the sentence encoder (default: chosen by the data's language)")


def run_command(data: str, as_json: bool, vectors: str | None) -> None:
    """Print the findings about the training data.

    Args:
        data: The path of the data, or a corpus name.
        as_json: Whether to print JSON instead of text.
        vectors: Passed to `check`.
    """
    from ..diagnostics.checking import check

    findings = check(data, vectors=vectors)
    if as_json:
        write_json_lines([findings.as_dict()])
    else:
        write_text(findings.as_text())
