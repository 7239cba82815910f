"""Excel workbooks."""

import warnings
import zlib
from contextlib import suppress
from io import BytesIO
from typing import TYPE_CHECKING
from zipfile import BadZipFile

from ...notes import Drafts, Notes
from ...splits import resolve_split_alias
from ..common.cells import format_cell
from ..common.table import MISSING_HEADER_MESSAGE, Row, find_header, read_table
from ..file import Archive, File
from .archive import open_zip

if TYPE_CHECKING:
    from openpyxl.cell import Cell
    from openpyxl.worksheet.worksheet import Worksheet

NAME = "xlsx"
SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods", ".numbers", ".et")
MAX_CELLS = 50_000_000

# Built-in number formats of Chinese Excel by id, which openpyxl does not define.
_CHINESE_FORMATS = {
    **dict.fromkeys((27, 36, 50, 52, 57), "yyyy年m月"),
    **dict.fromkeys((28, 29, 51, 53, 54, 58), "m月d日"),
    **{30: "m-d-yy", 31: "yyyy年m月d日", 32: "h时mm分", 33: "h时mm分ss秒"},
    **dict.fromkeys((34, 55), "上午/下午h时mm分"),
    **dict.fromkeys((35, 56), "上午/下午h时mm分ss秒"),
}


def read(file: File, notes: Notes) -> Drafts:
    """Yield the drafts of every visible sheet. A sheet title such as `train`, `dev` or `test` declares the split.

    Args:
        file: The file to read.
        notes: The state of the current read.
    """
    sheets = {}
    for sheet in _load_worksheets(file):
        if sheet.sheet_state != "visible":
            notes.skip(f"sheet {sheet.title!r} (hidden)")
            continue
        source = f"{file}, sheet {sheet.title!r}"
        if sheet.max_row * sheet.max_column > MAX_CELLS:
            raise ValueError(f"{source}: the sheet exceeds {MAX_CELLS:,} cells. Delete unused rows and columns.")
        sheets[sheet.title] = _read_rows(sheet)
        for number in (number for number, row in sheet.row_dimensions.items() if row.hidden):
            notes.at(source, number, "row").add_warning("hidden or filtered rows are included")
    if all(find_header(rows) is None for rows in sheets.values()):
        raise ValueError(f"{file}, row 1: in at least one visible sheet, {MISSING_HEADER_MESSAGE}")
    for title, rows in sheets.items():
        if find_header(rows) is not None:
            for draft in read_table(rows, f"{file}, sheet {title!r}", "row", notes):
                draft["split"] = draft.get("split") or resolve_split_alias(title)
                yield draft
        elif row_count := sum(any(cells) for _, cells in rows):
            notes.skip(f"sheet {title!r} ({row_count:,} rows, no header with a text column)")


def _load_worksheets(file: File) -> list[Worksheet]:
    import openpyxl

    if file.suffix not in (".xlsx", ".xlsm"):
        raise ValueError(f"{file}: unsupported spreadsheet format {file.suffix}. Save the sheet as .xlsx or CSV.")
    open_zip(file, file.archive or Archive())
    try:
        with warnings.catch_warnings(action="ignore"):  # openpyxl warns about unsupported styles and extensions
            return openpyxl.load_workbook(BytesIO(file.read_bytes()), data_only=True).worksheets
    except (BadZipFile, zlib.error, KeyError, OSError, SyntaxError, TypeError, ValueError) as error:
        raise ValueError(f"{file}: not a readable xlsx workbook ({error}). Save it again as xlsx or CSV.") from None


def _read_rows(sheet: Worksheet) -> list[Row]:
    rows = [[_get_cell_text(cell) for cell in row] for row in sheet.iter_rows(min_row=1, min_col=1)]
    for area in sheet.merged_cells.ranges:
        # Only vertical merges are filled: a horizontally merged cell is a title, not an utterance.
        for cells in rows[area.min_row : area.max_row]:
            cells[area.min_col - 1] = rows[area.min_row - 1][area.min_col - 1]
    return list(enumerate(rows, 1))


def _get_cell_text(cell: Cell) -> str:
    if cell.value is None or isinstance(cell.value, str):
        return format_cell(cell.value, "")
    if type(cell.value) in (int, float) and cell.has_style and (code := _CHINESE_FORMATS.get(cell._style.numFmtId)):
        from openpyxl.utils.datetime import from_excel

        with suppress(OverflowError, ValueError):
            return format_cell(from_excel(cell.value, cell.parent.parent.epoch), code)
    return format_cell(cell.value, cell.number_format)
