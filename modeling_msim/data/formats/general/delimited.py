"""CSV and TSV files."""

import csv
import io

from ...notes import Drafts, Notes
from ..common.table import MAX_HEADER_ROW, Row, read_table, score_header
from ..file import File

NAME = "CSV and TSV"
SUFFIXES = (".csv",)

_DELIMITERS = ",\t;|，"


def recognises(file: File) -> bool:
    """Return whether `file` has the CSV suffix, or a header with a text column for some delimiter.

    Args:
        file: The candidate file or directory.
    """
    return file.suffix in SUFFIXES or any(_score_delimiter(file, delimiter)[0] for delimiter in _DELIMITERS)


def has_header(file: File) -> bool:
    """Return whether one of the first lines of `file` is a header with both a text column and a label column.

    Args:
        file: The file to read.
    """
    return any(_score_delimiter(file, delimiter)[0] == 2 for delimiter in _DELIMITERS)


def _score_delimiter(file: File, delimiter: str) -> tuple[int, int]:
    lines = file.text.split("\n", MAX_HEADER_ROW)[:MAX_HEADER_ROW]
    return max(score_header(next(csv.reader([line[:5000]], delimiter=delimiter), [])) for line in lines)


def _has_unbalanced_quote(cells: list[str], lines: list[str], header_line: str, delimiter: str) -> bool:
    """Return whether each of the `lines` of one multi-line record has the shape of a complete row."""
    cell = next((cell for cell in cells if "\n" in cell), "")
    first_line = cell.partition("\n")[0]
    is_prose = f"{delimiter} " in first_line and f"{delimiter} " not in header_line
    if len(cells) < 2 or is_prose or (cell.startswith(("[", "{")) and cell.endswith(("]", "}"))):
        return False
    return all(line.count(delimiter) >= len(cells) - 1 for line in lines if line.strip())


def read(file: File, notes: Notes) -> Drafts:
    """Return a draft per row, using the delimiter with the highest header score.

    Args:
        file: The file to read.
        notes: The state of the current read.
    """
    delimiter = max(_DELIMITERS, key=lambda delimiter: _score_delimiter(file, delimiter))
    reader = csv.reader(io.StringIO(file.text), delimiter=delimiter, skipinitialspace=True, strict=True)
    rows: list[Row] = []
    physical_lines = file.text.split("\n")
    line = 1
    try:
        for cells in reader:
            if reader.line_num > line and _has_unbalanced_quote(
                cells, physical_lines[line - 1 : reader.line_num], physical_lines[0], delimiter
            ):
                raise csv.Error(f"a quote opens here and closes on line {reader.line_num}, which merges several rows")
            rows.append((line, [cell.strip() for cell in cells]))
            line = reader.line_num + 1
    except csv.Error as error:
        hint = 'A cell that starts with " must end with ", and each " inside it must be doubled.'
        raise ValueError(f"{file}, line {line}: invalid quoting ({error}). {hint}") from None
    return read_table(rows, file, "line", notes)
