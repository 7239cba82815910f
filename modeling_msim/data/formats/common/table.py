"""Parser for tables with a header: a text column, an intent column, and slots inline or in separate columns."""

import re
from dataclasses import dataclass

from ...accessors import truncate_repr
from ...drafts import Draft
from ...notes import Drafts, Notes
from .field_names import TEXT_FIELDS, find_candidate_keys, find_fields, is_annotation_tool_export, normalize_key
from .fields import PassthroughField, parse_fields
from .offsets import align_spans
from .spans import MarkupDetector, strip_markup
from .tags import TAG
from .values import find_occurrences, locate_values

Row = tuple[int, list[str]]  # a line or row number, and the cells
CellPairs = list[tuple[str, str]]  # the non-empty cells of a column, each with the text of its row

MAX_HEADER_ROW = 50
MISSING_HEADER_MESSAGE = (
    f"one of the first {MAX_HEADER_ROW} rows must be a header with `text` and `intent`, or `文本` and `意图`."
)

# Headings of metadata columns, whose values may coincide with substrings of the text.
_METADATA_HEADING = re.compile(
    r"id|no\.?|#|index|notes?|comments?|domain|scenario|intent.*|序号|编号|备注|领域|场景|意图.*"
)
_VALUE_SEPARATOR = re.compile(r"\s*[|;；、,，\n]\s*")
_NUMBER_SEPARATOR = re.compile(r"\s*(?:[|;；、，\n]|,(?!\d{3}(?!\d))|(?<!\d),)\s*")  # excludes the comma in 1,250
_OUT_OF_SCOPE_CELL = "null"
_PASSTHROUGH_COLUMNS: dict[str, PassthroughField] = {"expect": "expect", "template": "template"}


@dataclass
class _TableLayout:
    header: list[str]
    field_columns: dict[str, int]  # by the field names of `find_fields`
    slot_columns: list[int]
    from_annotation_tool: bool
    passthrough_columns: dict[PassthroughField, int]
    markup: MarkupDetector


def score_header(cells: list[str]) -> tuple[int, int]:
    """Return a sort key for a header candidate.

    Args:
        cells: The cells of one row.

    Returns:
        A level (0: no text heading, 1: a text heading, 2: also a label heading), and the number of non-empty cells.
    """
    fields = find_fields(tuple(cells))
    has_labels = "intent" in fields or {"tokens", "slots"} <= {*fields}
    has_text = bool(TEXT_FIELDS & {*fields}) and ({*fields} != {"tokens"})
    return has_text * (1 + has_labels), sum(map(bool, cells))


def find_header(rows: list[Row]) -> int | None:
    """Return the index of the header row, which may follow title rows, or None.

    Args:
        rows: The rows of the table.
    """
    levels = [score_header(cells)[0] for _, cells in rows[:MAX_HEADER_ROW]]
    if not any(levels):
        return None
    index = levels.index(max(levels))
    # In a two-row header with vertically merged `text` and `intent` cells, the second row has the slot headings.
    return index + 1 if levels[index : index + 2] == [2, 2] else index


def read_table(rows: list[Row], source: object, unit: str, notes: Notes) -> Drafts:
    """Yield a draft for each row below the header, except empty rows and repetitions of the header.

    Args:
        rows: The rows of the table.
        source: The source name for messages.
        unit: "line" for a text file, or "row" for a worksheet.
        notes: The state of the current read.
    """
    header_index = find_header(rows)
    if header_index is None:
        raise ValueError(f"{source}, {unit} 1: {MISSING_HEADER_MESSAGE}")
    for _, cells in rows[:header_index]:
        if any(cells):
            notes.skip(f"{truncate_repr(' '.join(filter(None, cells)))} above the header")
    header_number, header = rows[header_index]
    body = [
        (number, cells + [""] * (len(header) - len(cells)))
        for number, cells in rows[header_index + 1 :]
        if any(cells) and cells != header
    ]
    with notes.at(source, header_number, unit):
        layout = _infer_layout(header, [cells for _, cells in body], notes)
        # In a text file, a cell after the last heading is caused by an unquoted delimiter.
        width = max(index for index, name in enumerate(header) if name) + 1 if unit == "line" else len(header)
        for number, cells in body:
            with notes.at(source, number, unit):
                if any(cells[width:]):
                    raise ValueError(f"more cells than the header's {width}; quote a text that contains the delimiter")
                if len(cells) > len(header) > 2 and cells[len(header) - 1]:
                    notes.add_warning("a row has more cells than the header; quote a text that contains the delimiter")
                yield _parse_row(cells, layout, notes)


def _find_field_columns(header: list[str], rows: list[list[str]], notes: Notes) -> dict[str, int]:
    """Return the column index of each field, based on `header` and on the cells in `rows`."""
    columns = {field: header.index(name) for field, name in find_fields(tuple(header)).items()}
    for field in ("text", "intent"):
        if field in columns and [*map(normalize_key, header)].count(normalize_key(header[columns[field]])) > 1:
            raise ValueError(f"two columns have the heading {header[columns[field]]!r}")
        alternatives = find_candidate_keys(tuple(header))[field][1:] if "annotated" not in columns else []
        for column in map(header.index, alternatives):
            if "text" in columns and _should_replace_column(field, column, header, rows, columns):
                replaced = header[columns[field]]
                notes.add_warning(f"the column {header[column]!r} is used as the {field}, instead of {replaced!r}")
                columns[field] = column
    if "slots" in columns:
        cells = [row[columns["slots"]] for row in rows if row[columns["slots"]]]
        if columns["slots"] == columns.get("intent"):  # a heading such as `label` is ambiguous
            has_slots = all(map(_is_slot_list, cells)) and any(" " in cell or cell[0] == "[" for cell in cells)
            del columns["intent" if has_slots else "slots"]
        elif not any(map(_is_slot_list, cells)):
            del columns["slots"]
    if "slots" not in columns and "text" in columns:
        columns.pop("tokens", None)
    if TEXT_FIELDS & {*columns} == {"tokens"} and not any(re.search(r"[\s,]", row[columns["tokens"]]) for row in rows):
        raise ValueError("expected one utterance per row, got one token per row. Use the CoNLL format for such data.")
    return columns


def _infer_layout(header: list[str], rows: list[list[str]], notes: Notes) -> _TableLayout:
    columns = _find_field_columns(header, rows, notes)
    markup = MarkupDetector(lambda: (row[columns["text"]] for row in rows))
    layout = _TableLayout(header, columns, [], is_annotation_tool_export(tuple(header)), {}, markup)
    for index, name in enumerate(header):
        if index in columns.values():
            continue
        pairs = _pair_cells(rows, index, columns.get("text", columns.get("annotated", columns.get("tokens", 0))))
        if "annotated" not in columns and any(_is_annotated_copy(*pair) for pair in pairs):
            columns["annotated"] = index
        elif _is_slot_heading(name, pairs) and _contains_slot_values(pairs, len(rows)):
            layout.slot_columns.append(index)
        elif field := _PASSTHROUGH_COLUMNS.get(normalize_key(name)):
            layout.passthrough_columns[field] = index
        elif pairs:
            notes.skip(f"column {name!r}" if name else f"column {index + 1} (no heading)")
    return layout


def _should_replace_column(
    field: str, candidate: int, header: list[str], rows: list[list[str]], columns: dict[str, int]
) -> bool:
    """Return whether the column `candidate` should replace `columns[field]`, because that one is empty or a slot."""
    text_column = candidate if field == "text" else columns["text"]
    current_pairs = _pair_cells(rows, columns[field], text_column)
    candidate_pairs = _pair_cells(rows, candidate, text_column)
    if len(candidate_pairs) < max(len(current_pairs), 1) or re.match(
        "intent|意图", normalize_key(header[columns[field]])
    ):
        return False
    is_candidate_slot = (
        field == "intent"
        and len(candidate_pairs) == len(current_pairs)
        and _contains_slot_values(candidate_pairs, len(rows))
    )
    return not current_pairs or (_contains_slot_values(current_pairs, len(rows)) and not is_candidate_slot)


def _pair_cells(rows: list[list[str]], column: int, text_column: int) -> CellPairs:
    return [(row[column], row[text_column]) for row in rows if row[column]]


def _is_slot_heading(name: str, pairs: CellPairs) -> bool:
    is_row_counter = normalize_key(name).endswith("_id") and all(len(cell) < 4 for cell, _ in pairs)
    return bool(name) and not is_row_counter and not _METADATA_HEADING.fullmatch(normalize_key(name))


def _is_slot_list(cell: str) -> bool:
    """Return whether `cell` contains serialized spans or a tag sequence."""
    return bool(re.match(r"\[\s*[\[{(\]\d]|\{(?!.choices)", cell)) or all(
        map(TAG.fullmatch, re.findall(r"[^][\s,'\"]+", cell))
    )


def _is_annotated_copy(cell: str, text: str) -> bool:
    """Return whether `cell` equals `text` with inline annotations added."""
    stripped = strip_markup(cell)
    return stripped != cell and align_spans([], stripped, text) is not None


def _contains_slot_values(pairs: CellPairs, row_count: int) -> bool:
    """Return whether at least half of the cells in `pairs` occur in their texts without being copies of them."""
    match_count = sum(
        all(find_occurrences(value, text, require_token_boundaries=True) for value in _split_cell(cell, text))
        for cell, text in pairs
    )
    copy_count = sum(_extract_alphanumerics(cell) == _extract_alphanumerics(text) for cell, text in pairs)
    is_copy = 2 * copy_count > match_count and len(pairs) > 0.9 * row_count
    return match_count > 0 and 2 * match_count >= len(pairs) and not is_copy


def _extract_alphanumerics(text: str) -> str:
    return "".join(filter(str.isalnum, strip_markup(text).lower()))


def _split_cell(cell: str, text: str) -> list[str]:
    """Return `[cell]` if it occurs in `text`. Otherwise split it as a list such as `Oslo; Lima`."""
    if not _VALUE_SEPARATOR.search(cell) or find_occurrences(cell, text, require_token_boundaries=False):
        return [cell]
    values = [*filter(None, _NUMBER_SEPARATOR.split(cell))] or [cell]
    if all(find_occurrences(value, text, require_token_boundaries=False) for value in values):
        return values
    parts = [*filter(None, _VALUE_SEPARATOR.split(cell))]
    return (
        parts
        if parts and all(find_occurrences(part, text, require_token_boundaries=True) for part in parts)
        else values
    )


def _parse_row(cells: list[str], layout: _TableLayout, notes: Notes) -> Draft:
    fields = {field: cells[index] for field, index in layout.field_columns.items()}
    if fields.get("slots") == "":
        del fields["slots"]
    draft = parse_fields(fields, notes, layout.markup, from_annotation_tool=layout.from_annotation_tool)
    if draft["intent"] == _OUT_OF_SCOPE_CELL:
        draft["intent"] = None
    for field, index in layout.passthrough_columns.items():
        draft[field] = cells[index]
    text = str(draft["text"] or "")
    values = [
        (layout.header[index], value)
        for index in layout.slot_columns
        if cells[index]
        for value in _split_cell(cells[index], text)
    ]
    spans, nested_values = locate_values(text, values, notes) if text else ([], [])
    if nested_values:
        raise ValueError(f"the slot value {truncate_repr(nested_values[0])} overlaps another slot value")
    return draft | {"slots": [*draft["slots"], *(span for span in spans if span not in draft["slots"])]}
