"""Escapes control characters in terminal output, because labels and utterances are untrusted text."""

import json
import logging
import re
import sys
from collections.abc import Iterable

# Control characters, line and paragraph separators, bidirectional overrides, and lone surrogates.
_UNPRINTABLE_PATTERN = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def escape_control_characters(lines: Iterable[str]) -> str:
    """Join `lines`, terminating each with a newline.

    Args:
        lines: The output. Each character that a terminal would interpret is replaced by its JSON escape.
    """
    return "".join(_UNPRINTABLE_PATTERN.sub(lambda match: f"\\u{ord(match[0]):04x}", line) + "\n" for line in lines)


def format_json_lines(values: Iterable[object]) -> str:
    """Serialize `values` as JSON Lines, with control characters escaped.

    Args:
        values: JSON-serializable objects.
    """
    return escape_control_characters(json.dumps(value, ensure_ascii=False) for value in values)


def write_message(message: str) -> None:
    """Write `message` and a newline to stderr, above any active progress bar.

    Args:
        message: The text. Control characters other than the newline are escaped.
    """
    from tqdm import tqdm  # deferred to keep `msim --help` fast

    tqdm.write(escape_control_characters(message.split("\n")), file=sys.stderr, end="", nolock=True)


class TerminalHandler(logging.Handler):
    """A logging handler that writes records with `write_message`."""

    def emit(self, record: logging.LogRecord) -> None:
        try:
            write_message(self.format(record))
        except Exception:
            self.handleError(record)
