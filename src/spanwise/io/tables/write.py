"""Write a table, in such a way that a spreadsheet never takes a user's text for a formula."""

import csv
import logging
import re
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from spanwise.core.errors import UsageError
from spanwise.io.located import Located
from spanwise.io.saving.files import writing_atomically
from spanwise.io.syntax.xml import ILLEGAL
from spanwise.io.tables.columns import TEXT, NamedRow
from spanwise.io.tables.flatten import EVIDENCE, MAX_CELL_LENGTH
from spanwise.io.tables.sheet import Rows

log = logging.getLogger(__name__)

TABLE_FORMATS = ("csv", "tsv", "xlsx", "parquet")

_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_NEEDS_ESCAPE = re.compile(rf"{ILLEGAL.pattern}|\r|_(?=x[0-9A-Fa-f]{{4}})")
"""A workbook holds these characters in the form _x000D_."""
_MAX_ROWS = 1_048_576
_LARGEST_EXACT = 10**15
_WIDTHS = {EVIDENCE: 90}


def escape_formula(cell: Any) -> Any:
    """Put an apostrophe before a cell that a spreadsheet would otherwise run as a formula."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def unescape_formula(cell: Any) -> Any:
    return cell.removeprefix("'") if isinstance(cell, str) and _FORMULA.match(cell) else cell


def unescape_formulas(row: NamedRow) -> NamedRow:
    """Undo `escape_formula` in a row, if the row comes from a table that we wrote."""
    cells = {unescape_formula(name): unescape_formula(cell) for name, cell in row.value.items()}
    return Located(row.location, cells) if TEXT in cells else row


def choose_table_format(path: Path) -> str:
    if (kind := path.suffix.lower().removeprefix(".")) not in TABLE_FORMATS:
        raise UsageError(f"cannot write {path}: end its name in .{', .'.join(TABLE_FORMATS)}")
    return kind


def save_sheets(sheets: Mapping[str, Rows], path: Path) -> None:
    """Write tables in the format that the path's ending names, so that they appear whole."""
    with writing_atomically(path) as draft:
        write_sheets(sheets, draft, choose_table_format(path))
    if lost := ", ".join(sum((each.losses for each in sheets.values()), Counter())):
        log.warning("%s cannot hold %s. A .parquet file holds them", path, lost)


def write_sheets(sheets: Mapping[str, Rows], path: Path, kind: str) -> None:
    """Write a workbook of all the sheets. Any other format holds only the first."""
    first = next(iter(sheets.values()))
    if kind == "xlsx":
        _write_workbook(sheets, path)
    elif kind == "parquet":
        from spanwise.io.tables.parquet import write_parquet  # PyArrow is slow to import.

        write_parquet(first, path)
    else:
        _write_delimited(first, path, "," if kind == "csv" else "\t")


def _write_delimited(table: Rows, path: Path, delimiter: str) -> None:
    """Write CSV or TSV with a byte-order mark, which Excel needs in order to read UTF-8."""
    with path.open("w", encoding="utf-8-sig", errors="replace", newline="") as file:
        writer = csv.writer(file, delimiter=delimiter)
        writer.writerow(map(escape_formula, table.columns))
        writer.writerows(map(escape_formula, row) for row in table)


def _write_workbook(sheets: Mapping[str, Rows], path: Path) -> None:
    from openpyxl import Workbook

    book = Workbook(write_only=True)
    for name, table in sheets.items():
        _fill_sheet(book.create_sheet(name), table)
    book.save(path)


def _fill_sheet(sheet: Any, table: Rows) -> None:
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.styles import Font
    from openpyxl.utils import get_column_letter

    sheet.freeze_panes = "A2"

    def cell(value: Any, *, bold: bool = False) -> Any:
        if not isinstance(value, str) and not (
            isinstance(value, int) and abs(value) >= _LARGEST_EXACT
        ):
            return value
        escaped = _NEEDS_ESCAPE.sub(lambda found: f"_x{ord(found[0]):04X}_", str(value))
        table.losses["the ends of overlong cells"] += len(escaped) > MAX_CELL_LENGTH
        made = WriteOnlyCell(sheet, escaped[:MAX_CELL_LENGTH])
        made.data_type = "s"
        if _FORMULA.match(str(value)):
            made.quotePrefix = True
        if bold:
            made.font = Font(bold=True)
        return made

    for number, name in enumerate(table.columns, start=1):
        narrow = name.endswith(("_start", "_end", "page", "status", "_link", "_score"))
        width = len(name) + 4 if narrow else _WIDTHS.get(name, 24)
        sheet.column_dimensions[get_column_letter(number)].width = width
    sheet.append([cell(name, bold=True) for name in table.columns])
    number = 1
    for number, row in enumerate(table, start=2):
        if number > _MAX_ROWS:
            raise UsageError(f"a sheet holds only {_MAX_ROWS:,} rows; write .csv or .parquet")
        sheet.append([cell(value) for value in row])
    sheet.auto_filter.ref = f"A1:{get_column_letter(len(table.columns))}{number}"
