"""Read and write Excel workbooks."""

import io
import re
import warnings
from collections.abc import Iterator, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from spanwise.core.errors import UsageError
from spanwise.io.input_file import InputFile
from spanwise.io.located import Located
from spanwise.io.syntax.xml import ILLEGAL, parse_xml
from spanwise.io.tables.columns import Row, cell_to_json_value, table_rows_to_dicts
from spanwise.io.tables.flatten import EVIDENCE, MAX_CELL_LENGTH
from spanwise.io.tables.sheet import FORMULA_START, InputTable, WritableTable
from spanwise.io.text import open_zip, read_file_bytes

_NEEDS_ESCAPE = re.compile(rf"{ILLEGAL.pattern}|\r|_(?=x[0-9A-Fa-f]{{4}})")
"""The characters that a workbook holds in the form _x000D_."""

_MAX_ROWS = 1_048_576

_LARGEST_EXACT = 10**15
"""The size from which Excel rounds a whole number."""

_WIDTHS = {EVIDENCE: 90}
_SHARED_STRINGS = "xl/sharedStrings.xml"


def read_excel_workbook(file: InputFile) -> list[InputTable]:
    sheets = {title: rows for title, rows in read_excel_sheets(file.path).items() if rows}
    return [
        InputTable(
            f"{file.path.name}:{title}" if len(sheets) > 1 else file.path.name,
            table_rows_to_dicts(rows, file.text_column, file.on_error),
        )
        for title, rows in sheets.items()
    ]


def read_excel_sheets(path: Path) -> dict[str, list[Row]]:
    """Return the rows of each visible Excel sheet by title. Formulas give their cached values."""
    from openpyxl.reader.excel import ExcelReader

    with open_zip(path) as archive, warnings.catch_warnings(action="ignore"):
        try:
            reader = ExcelReader(io.BytesIO(read_file_bytes(path)), read_only=True, data_only=True)
            reader.read()
            reader.shared_strings[:] = (
                _read_excel_shared_strings(archive, path) or reader.shared_strings
            )
            with closing(reader.wb) as book:
                visible = (sheet for sheet in book.worksheets if sheet.sheet_state == "visible")
                return {sheet.title: list(_read_excel_sheet_rows(sheet, path)) for sheet in visible}
        except (KeyError, ValueError, TypeError, SyntaxError, OSError):
            raise UsageError(f"{path} is not a sound workbook; save it again as .xlsx") from None


def _read_excel_sheet_rows(sheet: Any, path: Path) -> Iterator[Row]:
    from openpyxl.utils.escape import unescape

    sheet.reset_dimensions()  # Some programs state a sheet's size wrongly.
    for number, row in enumerate(sheet.iter_rows(values_only=True), start=1):
        if any(cell is not None for cell in row):
            cells = [
                unescape(cell) if isinstance(cell, str) else cell_to_json_value(cell)
                for cell in row
            ]
            yield Located(f"{path}, sheet {sheet.title}, row {number}", cells)


def _read_excel_shared_strings(archive: ZipFile, path: Path) -> list[str]:
    """Read an Excel file's raw shared strings, as openpyxl makes a literal _x000D_ look escaped."""
    if _SHARED_STRINGS not in archive.namelist():
        return []
    return [
        "".join(run.text or "" for run in item.findall("{*}t") + item.findall("{*}r/{*}t"))
        for item in parse_xml(archive.read(_SHARED_STRINGS), path).iterfind("{*}si")
    ]


def write_excel_workbook(sheets: Mapping[str, WritableTable], path: Path) -> None:
    from openpyxl import Workbook

    book = Workbook(write_only=True)
    for name, table in sheets.items():
        _write_excel_sheet(book.create_sheet(name), table)
    book.save(path)


def _write_excel_sheet(sheet: Any, table: WritableTable) -> None:
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.styles import Font
    from openpyxl.utils import get_column_letter

    sheet.freeze_panes = "A2"

    def make_cell(value: Any, *, bold: bool = False) -> Any:
        would_be_rounded = isinstance(value, int) and abs(value) >= _LARGEST_EXACT
        if not (isinstance(value, str) or would_be_rounded):
            return value
        escaped = _NEEDS_ESCAPE.sub(lambda match: f"_x{ord(match[0]):04X}_", str(value))
        table.losses["the ends of overlong cells"] += len(escaped) > MAX_CELL_LENGTH
        cell = WriteOnlyCell(sheet, escaped[:MAX_CELL_LENGTH])
        cell.data_type = "s"
        if FORMULA_START.match(str(value)):
            cell.quotePrefix = True
        if bold:
            cell.font = Font(bold=True)
        return cell

    for number, name in enumerate(table.columns, start=1):
        narrow = name.endswith(("_start", "_end", "page", "status", "_link", "_score"))
        width = len(name) + 4 if narrow else _WIDTHS.get(name, 24)
        sheet.column_dimensions[get_column_letter(number)].width = width
    sheet.append([make_cell(name, bold=True) for name in table.columns])
    number = 1
    for number, row in enumerate(table, start=2):
        if number > _MAX_ROWS:
            raise UsageError(f"a sheet holds only {_MAX_ROWS:,} rows; write .csv or .parquet")
        sheet.append([make_cell(value) for value in row])
    sheet.auto_filter.ref = f"A1:{get_column_letter(len(table.columns))}{number}"
