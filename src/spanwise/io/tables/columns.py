"""Find a table's header, and the columns that hold its texts and their ids."""

import datetime
import math
import re
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import chain, islice
from typing import Any

from spanwise.core.errors import UsageError, suggest_spelling
from spanwise.core.text.words import generate_numbered_names
from spanwise.io.located import Located, OnError

Row = Located[list[Any]]
"""A row of a table, as a list of cells."""
NamedRow = Located[dict[str, Any]]
"""A row or a JSON object, as a dict from each column's name to its cell."""

SAMPLE = 50
"""The number of rows that are examined to find a table's header and its text column."""
TEXT, DOCUMENT = "document_text", "document"
"""The columns for a document's text and its id, in the tables that spanwise writes."""

_SURE_TEXTS = (TEXT, "text")
_LIKELY_TEXTS = ("abstract", "sentence", "note", "notes", "body", "content", "review", "comment")
_IDS = (DOCUMENT, "id", "document_id", "doc_id", "pmid")
_WORDS_OF_PROSE = 4


class MissingColumnError(UsageError):
    """An error raised when an input table lacks a required column."""


@lru_cache(maxsize=10_000, typed=True)
def normalise_name(name: Hashable) -> str:
    """Normalise a column's name, so that its letter case and spacing do not matter."""
    return re.sub(r"[\s_-]+", "_", str(name).strip().casefold())


def are_cells_blank(cells: Iterable[Any]) -> bool:
    return all(cell is None or not str(cell).strip() for cell in cells)


def cell_to_json_value(value: Any) -> Any:
    """Convert a table cell from pandas, NumPy, Arrow or Excel to a plain JSON value."""
    if value is None or type(value) in (str, int):
        return value
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(name): cell_to_json_value(inner) for name, inner in value.items()}
    if isinstance(value, list | tuple):
        return [cell_to_json_value(member) for member in value]
    if isinstance(value, float):
        return int(value) if value.is_integer() else value if math.isfinite(value) else None
    if str(type(value).__name__) in ("NaTType", "NAType"):  # These are pandas's missing values.
        return None
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat().removesuffix("T00:00:00")
    return value if isinstance(value, str | int | None) else str(value)


def has_text_column(row: Iterable[Any], column: str | None) -> bool:
    wanted = [column] if column else [*_SURE_TEXTS, *_LIKELY_TEXTS]
    return bool(find_column(map(str, row), *wanted))


def find_header_row(rows: Sequence[Sequence[Any]], column: str | None) -> int:
    """Return the index of a table's header row, skipping any title above it.

    It is the first row that names the text column or, failing that, the first that is as full as
    most rows are.
    """
    filled = [sum(not are_cells_blank([cell]) for cell in row) for row in rows]
    usual = sorted(filled)[len(filled) // 2] if rows else 0
    # The header cannot come after the first of the fullest rows, unless there is only one column.
    latest = filled.index(max(filled)) if max(filled, default=0) > 1 else len(rows)
    naming = [i for i, row in enumerate(rows[: latest + 1]) if has_text_column(row, column)]
    sure = [index for index in naming if column or find_column(map(str, rows[index]), *_SURE_TEXTS)]
    # A lone "Notes" above a wider table is its title.
    likely = [index for index in naming if filled[index] >= min(usual, 2)]
    if sure or likely:
        return max(sure or likely, key=lambda index: filled[index])
    return next((index for index, number in enumerate(filled) if number >= usual), 0)


def table_rows_to_dicts(
    rows: Iterable[Row], column: str | None, on_error: OnError
) -> Iterator[NamedRow]:
    """Yield each table row below the header as a dict by column name, skipping blank rows."""
    filled = (row for row in rows if not are_cells_blank(row.value))
    first = list(islice(filled, SAMPLE))
    if not first:
        return
    header, *rest = first[find_header_row([row.value for row in first], column) :]
    names = _read_column_names(header, column)
    for row in chain(rest, filled):
        if not are_cells_blank(row.value[len(names) :]):
            remedy = "quote any cell that holds the delimiter, or name every column"
            on_error(UsageError(f"{row.location}: more cells than the header has names; {remedy}"))
        elif row.value != header.value:
            cells = zip(names, chain(row.value, [None] * len(names)), strict=False)
            named = {name: None if cell == "" else cell for name, cell in cells}
            yield Located(row.location, named)


def _read_column_names(header: Row, column: str | None) -> list[str]:
    names: list[str] = []
    for number, cell in enumerate(header.value, start=1):
        name = f"column {number}" if are_cells_blank([cell]) else str(cell).strip()
        if name in names and normalise_name(name) in (*_SURE_TEXTS, normalise_name(column)):
            raise UsageError(f"{header.location}: two columns are called '{name}'; rename one")
        names.append(
            next(
                candidate
                for candidate in generate_numbered_names(name, " ")
                if candidate not in names
            )
        )
    return names


def find_column(names: Iterable[str], *wanted: str) -> str | None:
    """Return the table column that matches the first of `wanted`, ignoring case and spacing."""
    by_key = {normalise_name(name): name for name in reversed(list(names))}
    return next(
        (by_key[normalise_name(name)] for name in wanted if normalise_name(name) in by_key), None
    )


def find_id_column(names: Iterable[str], chosen: str | None = None) -> str | None:
    return find_column(names, *([chosen] if chosen else _IDS))


def choose_text_column(
    rows: Sequence[NamedRow], chosen: str | None, besides: Iterable[str] = ()
) -> str:
    """Choose the column of an input table that holds the documents' text.

    That is the `chosen` one, or the one called "text", or the only one with a likely name, or the
    only one that holds prose.
    """
    taken = set(map(normalise_name, besides))
    all_names = dict.fromkeys(name for row in rows for name in row.value)
    names = [name for name in all_names if normalise_name(name) not in taken]
    if column := find_column(names, *([chosen] if chosen else _SURE_TEXTS)):
        return column
    if chosen:
        raise MissingColumnError(
            f"{rows[0].location}: no column '{chosen}'; {suggest_spelling(chosen, names)}"
        )

    def is_prose(name: str) -> bool:
        sizes = [len(cell.split()) for row in rows if isinstance(cell := row.value.get(name), str)]
        return bool(sizes) and sum(sizes) >= _WORDS_OF_PROSE * len(sizes)

    likely = [name for name in names if normalise_name(name) in _LIKELY_TEXTS] or list(
        filter(is_prose, names)
    )
    if len(likely) != 1:
        choices = ", ".join(likely or names)
        remedy = f"name it with --text-column (one of {choices})" if names else "add one"
        raise MissingColumnError(
            f"{rows[0].location}: cannot tell which column holds the text; {remedy}"
        )
    return likely[0]
