"""Read the rows of a delimited file, a workbook or a Parquet file."""

import csv
import io
import json
import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from itertools import islice, takewhile, tee
from pathlib import Path
from typing import Any
from urllib.parse import unquote
from zipfile import ZipFile

from spanwise.core.errors import UsageError
from spanwise.io.limits import MAX_BYTES_AT_ONCE
from spanwise.io.located import Located
from spanwise.io.syntax.xml import parse_xml
from spanwise.io.tables.columns import (
    SAMPLE,
    NamedRow,
    Row,
    find_header,
    has_text_column,
    is_blank,
    plain,
)
from spanwise.io.text import open_binary, open_zip, read_bytes, read_lines

_DIALECTS = [
    *((mark, csv.QUOTE_MINIMAL) for mark in (",", ";", "\t", "|", ", ", "; ")),
    ("\t", csv.QUOTE_NONE),
]
_SHARED_STRINGS = "xl/sharedStrings.xml"
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_STATED = re.compile(r'"?sep=(.)"?\s*')


def read_delimited(path: Path, column: str | None, encoding: str | None) -> Iterator[Row]:
    """Yield the rows of a CSV or TSV file, in whichever dialect fits its first rows best."""
    csv.field_size_limit(MAX_BYTES_AT_ONCE)
    split = (part for line in read_lines(path, encoding) for part in _LINE.findall(line))
    lines, *trials = tee(split, 1 + len(_DIALECTS))
    fits = [
        _rate_dialect(_parse_rows(trials.pop(), path, *dialect), column) for dialect in _DIALECTS
    ]
    return _parse_rows(lines, path, *_DIALECTS[fits.index(max(fits))])


def _rate_dialect(parsed: Iterator[Row], column: str | None) -> tuple[bool, bool, float, int, bool]:
    """Rate a dialect by whether it finds the text column and gives rows as wide as the header."""
    rows: list[list[Any]] = []
    try:
        rows.extend(row.value for row in islice(parsed, SAMPLE) if not is_blank(row.value))
    except _QuoteError:
        rows.append([])
    header, *rest = rows[find_header(rows, column) :] or [[]]
    alike = (1 + sum(len(row) == len(header) for row in rest)) / (1 + len(rest))
    padded = len(header) > 1 and all(name.startswith(" ") for name in header[1:])
    is_table = len(header) > 1 and alike > 0.5
    return has_text_column(header, column), is_table, alike, len(header), not padded


class _QuoteError(UsageError):
    pass


def _parse_rows(lines: Iterable[str], path: Path, delimiter: str, quoting: Any) -> Iterator[Row]:
    spaced = delimiter.endswith(" ")
    number = 1
    reader = csv.reader(
        lines, delimiter=delimiter[0], skipinitialspace=spaced, quoting=quoting, strict=True
    )
    try:
        for cells in reader:
            if not (number == 1 and _STATED.fullmatch(delimiter.join(cells))):
                yield Located(f"{path}:{number}", cells)
            number = reader.line_num + 1
    except csv.Error:
        raise _QuoteError(
            f"{path}:{number}: a quote is not closed, or stands alone in a quoted cell; "
            "double it, or save the file again from a spreadsheet"
        ) from None


def read_workbook(path: Path) -> dict[str, list[Row]]:
    """Return the rows of each visible sheet by its name. A formula gives its last shown value."""
    from openpyxl.reader.excel import ExcelReader
    from openpyxl.utils.escape import unescape

    def cells(row: Sequence[Any]) -> list[Any]:
        return [unescape(cell) if isinstance(cell, str) else plain(cell) for cell in row]

    with open_zip(path) as archive, warnings.catch_warnings(action="ignore"):
        try:
            reader = ExcelReader(io.BytesIO(read_bytes(path)), read_only=True, data_only=True)
            reader.read()
            reader.shared_strings[:] = _shared_strings(archive, path) or reader.shared_strings
            with closing(book := reader.wb):
                found = {}
                for sheet in book.worksheets:
                    sheet.reset_dimensions()  # Some programs state a sheet's size wrongly.
                    rows = enumerate(sheet.iter_rows(values_only=True), start=1)
                    if sheet.sheet_state == "visible":
                        location = f"{path}, sheet {sheet.title}, row"
                        found[sheet.title] = [
                            Located(f"{location} {n}", cells(row))
                            for n, row in rows
                            if any(c is not None for c in row)
                        ]
                return found
        except (KeyError, ValueError, TypeError, SyntaxError, OSError):
            raise UsageError(f"{path} is not a sound workbook; save it again as .xlsx") from None


def _shared_strings(archive: ZipFile, path: Path) -> list[str]:
    """Return a workbook's texts as stored. openpyxl would make a literal _x000D_ look escaped."""
    if _SHARED_STRINGS not in archive.namelist():
        return []
    texts = parse_xml(archive.read(_SHARED_STRINGS), path).iterfind("{*}si")
    return [
        "".join(t.text or "" for at in ("{*}t", "{*}r/{*}t") for t in each.iterfind(at))
        for each in texts
    ]


def read_schema(path: Path) -> Any:
    with _open_parquet(path) as file:
        return file.schema_arrow


def find_partition(path: Path) -> dict[str, Any]:
    """Return the columns that a Parquet file's folders stand for, as in year=2021/part.parquet."""
    partition: dict[str, Any] = {}
    for name, _, stated in (folder.partition("=") for folder in _list_partitions(path)):
        value = None if stated == "__HIVE_DEFAULT_PARTITION__" else unquote(stated)
        is_number = re.fullmatch(r"0|-?[1-9]\d{0,17}", stated)
        partition[unquote(name)] = int(stated) if is_number else value
    return partition


def name_in_dataset(path: Path) -> str:
    """Return a Parquet file's name with its partition, since each partition has the same names."""
    return "/".join([*_list_partitions(path), path.name])


def _list_partitions(path: Path) -> list[str]:
    return [*takewhile(lambda folder: "=" in folder[1:], reversed(path.parent.parts))][::-1]


def tag_names(schema: Any) -> dict[str, list[str]]:
    """Return the names of the numbers in each column, if Hugging Face's library stored them."""
    with suppress(LookupError, TypeError, ValueError):
        features = json.loads(schema.metadata[b"huggingface"])["info"]["features"]
        members = {
            k: f[0] if isinstance(f, list) else f.get("feature", {}) for k, f in features.items()
        }
        return {column: each["names"] for column, each in members.items() if "names" in each}
    return {}


def read_parquet(path: Path, columns: Sequence[str] | None = None) -> Iterator[NamedRow]:
    with _open_parquet(path) as file:
        batches = file.iter_batches(batch_size=256, columns=columns)
        rows = (row for batch in batches for row in batch.to_pylist())
        for number, row in enumerate(rows, start=1):
            yield Located(f"{path}, row {number}", plain(row))


@contextmanager
def _open_parquet(path: Path) -> Iterator[Any]:
    import pyarrow
    import pyarrow.parquet

    with open_binary(path) as file:
        try:
            yield pyarrow.parquet.ParquetFile(file)
        except (pyarrow.ArrowException, OSError):
            raise UsageError(f"{path} is not a whole Parquet file; write it again") from None
        except (ValueError, OverflowError) as error:  # Python's dates have limits of their own.
            raise UsageError(f"{path} has a time that cannot be read: {error}") from None
