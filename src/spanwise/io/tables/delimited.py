"""Read and write CSV and TSV."""

import csv
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from itertools import islice, tee
from pathlib import Path
from typing import Any

from spanwise.core.errors import UsageError
from spanwise.io.input_file import InputFile
from spanwise.io.limits import MAX_BYTES_AT_ONCE
from spanwise.io.located import Located
from spanwise.io.tables.columns import (
    SAMPLE,
    TEXT,
    NamedRow,
    Row,
    are_cells_blank,
    find_header_row,
    has_text_column,
    table_rows_to_dicts,
)
from spanwise.io.tables.sheet import (
    InputTable,
    WritableTable,
    escape_spreadsheet_formula,
    unescape_spreadsheet_formula,
)

_DIALECTS = [
    *((mark, csv.QUOTE_MINIMAL) for mark in (",", ";", "\t", "|", ", ", "; ")),
    ("\t", csv.QUOTE_NONE),
]

_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")

_SEPARATOR_HINT = re.compile(r'"?sep=(.)"?\s*')


def read_csv_or_tsv(file: InputFile) -> list[InputTable]:
    """Read a CSV or TSV file in whichever dialect fits its first rows best."""
    _, cells = read_csv_cells(file)
    rows = table_rows_to_dicts(cells, file.text_column, file.on_error)
    return [InputTable(file.path.name, map(_unescape_csv_formulas, rows))]


def read_csv_cells(file: InputFile) -> tuple[str, Iterator[Row]]:
    """Return a file's delimiter, and all its rows as they are written."""
    csv.field_size_limit(MAX_BYTES_AT_ONCE)
    split = (part for line in file.read_lines() for part in _LINE.findall(line))
    lines, *trials = tee(split, 1 + len(_DIALECTS))
    ratings = [
        _score_csv_dialect(_parse_csv_rows(trials.pop(), file.path, *dialect), file.text_column)
        for dialect in _DIALECTS
    ]
    delimiter, quoting = _DIALECTS[ratings.index(max(ratings))]
    return delimiter[0], _parse_csv_rows(lines, file.path, delimiter, quoting)


def _unescape_csv_formulas(row: NamedRow) -> NamedRow:
    """Remove the apostrophes that spanwise added to a CSV row to prevent formula injection.

    A row of a table that spanwise did not write is left as it is.
    """
    cells = {
        unescape_spreadsheet_formula(name): unescape_spreadsheet_formula(cell)
        for name, cell in row.value.items()
    }
    return Located(row.location, cells) if TEXT in cells else row


def _score_csv_dialect(
    parsed: Iterator[Row], column: str | None
) -> tuple[bool, bool, float, int, bool]:
    """Score a CSV dialect by whether it finds the text column and rows as wide as the header."""
    rows: list[list[Any]] = []
    try:
        rows.extend(row.value for row in islice(parsed, SAMPLE) if not are_cells_blank(row.value))
    except _CsvQuoteError:
        rows.append([])
    header, *rest = rows[find_header_row(rows, column) :] or [[]]
    alike = (1 + sum(len(row) == len(header) for row in rest)) / (1 + len(rest))
    padded = len(header) > 1 and all(name.startswith(" ") for name in header[1:])
    is_table = len(header) > 1 and alike > 0.5
    return has_text_column(header, column), is_table, alike, len(header), not padded


class _CsvQuoteError(UsageError):
    """An error raised when a CSV file has an unclosed or stray quotation mark."""


def _parse_csv_rows(
    lines: Iterable[str], path: Path, delimiter: str, quoting: Any
) -> Iterator[Row]:
    spaced = delimiter.endswith(" ")
    number = 1
    reader = csv.reader(
        lines, delimiter=delimiter[0], skipinitialspace=spaced, quoting=quoting, strict=True
    )
    try:
        for cells in reader:
            if not (number == 1 and _SEPARATOR_HINT.fullmatch(delimiter.join(cells))):
                yield Located(f"{path}:{number}", cells)
            number = reader.line_num + 1
    except csv.Error:
        raise _CsvQuoteError(
            f"{path}:{number}: a quote is not closed, or stands alone in a quoted cell; "
            "double it, or save the file again from a spreadsheet"
        ) from None


def write_csv(tables: Mapping[str, WritableTable], path: Path, delimiter: str = ",") -> None:
    """Write the first of `tables` as CSV, with the byte-order mark that Excel needs for UTF-8."""
    table, *_ = tables.values()
    with path.open("w", encoding="utf-8-sig", errors="replace", newline="") as file:
        writer = csv.writer(file, delimiter=delimiter)
        writer.writerow(map(escape_spreadsheet_formula, table.columns))
        writer.writerows(map(escape_spreadsheet_formula, row) for row in table)


write_tsv = partial(write_csv, delimiter="\t")
