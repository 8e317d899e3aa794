"""Change and add rows in a table that a person also works on, and leave all else as it is."""

import csv
import io
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from spanwise.core.errors import UsageError
from spanwise.io.input_file import InputFile
from spanwise.io.syntax.xml import ILLEGAL
from spanwise.io.tables.columns import SAMPLE, are_cells_blank, normalise_name
from spanwise.io.tables.delimited import read_csv_cells
from spanwise.io.tables.sheet import (
    InMemoryTable,
    escape_spreadsheet_formula,
    unescape_spreadsheet_formula,
)
from spanwise.io.tables.workbook import write_excel_workbook
from spanwise.io.text import read_file_bytes

Cells = Mapping[str, Any]
"""Some cells of a row, by the normalised names of their columns."""
Plan = Callable[[list[Cells]], Mapping[int, Cells]]
"""A function from a table's rows to the cells to write, by row number. Higher numbers add rows."""

_Grid = list[list[Any]]
_Changes = dict[tuple[int, int], Any]


def edit_table(
    source: Path,
    target: Path,
    key_columns: set[str],
    plan: Plan,
    *,
    is_wanted: Callable[[list[Cells]], object] = lambda _: True,
) -> bool:
    """Write `source` with the planned changes to `target`, and tell whether there were any.

    The header is the row that has the `key_columns`. It gains any column that a change needs. Of a
    workbook's sheets with that header, the first with wanted rows is edited, or else the first.
    """
    if source.suffix.lower() == ".xlsx":
        return _edit_workbook(is_wanted, source, target, key_columns, plan)
    edit = _edit_parquet if source.suffix.lower() == ".parquet" else _edit_csv
    return edit(source, target, key_columns, plan)


def _find_header(grid: _Grid, key_columns: set[str]) -> int | None:
    headers = ({*map(normalise_name, row)} for row in grid[:SAMPLE])
    return next((number for number, names in enumerate(headers) if key_columns <= names), None)


def _read_grid(grid: _Grid) -> tuple[list[str], list[Cells]]:
    header, *rows = grid or [[]]
    names = list(map(normalise_name, header))
    cells = (map(unescape_spreadsheet_formula, row) for row in rows)
    return names, [dict(zip(names, row, strict=False)) for row in cells]


def _list_changes(grid: _Grid, key_columns: set[str], plan: Plan) -> _Changes:
    while grid and are_cells_blank(grid[-1]):
        grid.pop()
    if (top := _find_header(grid, key_columns) if grid else 0) is None:
        raise UsageError(f"it lacks the columns {' and '.join(sorted(key_columns))}")
    names, rows = _read_grid(grid[top:])
    changes: _Changes = {}
    for number, planned in plan(rows).items():
        for name, cell in planned.items():
            if name not in names:
                changes[top, len(names)] = name
                names.append(name)
            changes[top + 1 + number, names.index(name)] = cell
    return changes


def _apply_changes(grid: _Grid, changes: _Changes) -> _Grid:
    height = max(len(grid), 1 + max(row for row, _ in changes))
    width = max(1 + max(column for _, column in changes), *map(len, grid), 0)
    old = {
        (row, column): cell for row, cells in enumerate(grid) for column, cell in enumerate(cells)
    }
    new = old | changes
    return [[new.get((row, column)) for column in range(width)] for row in range(height)]


def _edit_csv(source: Path, target: Path, key_columns: set[str], plan: Plan) -> bool:
    delimiter, grid = "\t" if source.suffix.lower() == ".tsv" else ",", _Grid()
    file = InputFile(source, text_column=max(key_columns))
    if source.exists() and source.stat().st_size:
        delimiter, rows = read_csv_cells(file)
        grid = [row.value for row in rows]
    if not (changes := _list_changes(grid, key_columns, plan)):
        return False
    escaped = {place: escape_spreadsheet_formula(cell) for place, cell in changes.items()}
    csv.writer(text := io.StringIO(), delimiter=delimiter).writerows(_apply_changes(grid, escaped))
    # The encoding is a guess, but the same guess gives her bytes back.
    encoding = (file.decoder.used_encoding or "utf-8").removesuffix("-sig")
    with suppress(UnicodeEncodeError):
        if not file.decoder.has_replaced_bytes:
            target.write_bytes(
                text.getvalue().encode("utf-8-sig" if encoding == "utf-8" else encoding)
            )
            return True
    raise UsageError("its encoding cannot hold every name; save it as CSV in UTF-8")


def _edit_parquet(source: Path, target: Path, key_columns: set[str], plan: Plan) -> bool:
    import pyarrow.parquet

    from spanwise.io.tables.parquet import write_parquet

    old = pyarrow.parquet.read_table(source) if source.exists() else pyarrow.table({})
    grid = [old.column_names, *(list(row.values()) for row in old.to_pylist())]
    if changes := _list_changes(grid, key_columns, plan):
        header, *rows = _apply_changes(grid, changes)
        write_parquet(InMemoryTable(header, rows), target)
    return bool(changes)


def _edit_workbook(
    is_wanted: Callable[[list[Cells]], object],
    source: Path,
    target: Path,
    key_columns: set[str],
    plan: Plan,
) -> bool:
    from openpyxl import load_workbook

    if not source.exists():
        if changes := _list_changes([], key_columns, plan):
            header, *rows = _apply_changes([], changes)
            write_excel_workbook({source.stem[:20]: InMemoryTable(header, rows)}, target)
        return bool(changes)
    book = load_workbook(io.BytesIO(read_file_bytes(source)), rich_text=True)
    grids = {sheet: list(map(list, sheet.values)) for sheet in book.worksheets}
    tops = {sheet: _find_header(grid, key_columns) for sheet, grid in grids.items()}
    headed = [sheet for sheet, top in tops.items() if top is not None] or book.worksheets[:1]
    wanted = (sheet for sheet in headed if is_wanted(_read_grid(grids[sheet][tops[sheet] :])[1]))
    sheet = next(wanted, headed[0])
    if not (changes := _list_changes(grids[sheet], key_columns, plan)):
        return False
    if any(cell.data_type == "f" for each in grids for row in each.iter_rows() for cell in row):
        raise UsageError("saving it would lose the results of its formulas; replace them by values")
    for (row, column), value in changes.items():
        cell = sheet.cell(row + 1, column + 1)
        cell.value = ILLEGAL.sub(" ", value) if isinstance(value, str) else value
        if isinstance(value, str):
            cell.data_type = "s"  # It is never a formula.
    if sheet.auto_filter.ref:
        sheet.auto_filter.ref = (
            f"{sheet.auto_filter.ref.partition(':')[0]}:{sheet.dimensions.partition(':')[2]}"
        )
    book.save(target)
    return True
