"""Find a table's header, and the columns that hold its texts and their ids."""

import datetime
import math
import re
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain, islice
from typing import Any

from spanwise.core.errors import UsageError, suggest
from spanwise.core.text.words import number_name
from spanwise.io.located import Located, OnError
from spanwise.io.tables.sheet import ColumnType, OwnColumns

Row = Located[list[Any]]
"""A row is a list of cells."""
NamedRow = Located[dict[str, Any]]
"""A named row maps each column's name to its cell."""

SAMPLE = 50
"""This many rows are examined to find a table's header and its text column."""
TEXT, DOCUMENT = "document_text", "document"
"""The tables that we write hold a document's text and its id in these columns."""

_SURE_TEXTS = (TEXT, "text")
_LIKELY_TEXTS = ("abstract", "sentence", "note", "notes", "body", "content", "review", "comment")
_IDS = (DOCUMENT, "id", "document_id", "doc_id", "pmid")
_WORDS_OF_PROSE = 4


class ColumnError(UsageError):
    """A table lacks a column that is needed."""


@lru_cache(maxsize=10_000, typed=True)
def key(name: Hashable) -> str:
    """Normalise a column's name, so that its letter case and spacing do not matter."""
    return re.sub(r"[\s_-]+", "_", str(name).strip().casefold())


def is_blank(cells: Iterable[Any]) -> bool:
    return all(cell is None or not str(cell).strip() for cell in cells)


def plain(value: Any) -> Any:
    """Convert a cell from any table library to a JSON value."""
    if value is None or type(value) in (str, int):
        return value
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(name): plain(inner) for name, inner in value.items()}
    if isinstance(value, list | tuple):
        return [plain(member) for member in value]
    if isinstance(value, float):
        return int(value) if value.is_integer() else value if math.isfinite(value) else None
    if str(type(value).__name__) in ("NaTType", "NAType"):  # These are pandas's missing values.
        return None
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat().removesuffix("T00:00:00")
    return value if isinstance(value, str | int | None) else str(value)


def has_text_column(row: Iterable[Any], column: str | None) -> bool:
    return bool(find(map(str, row), *([column] if column else (*_SURE_TEXTS, *_LIKELY_TEXTS))))


def find_header(rows: Sequence[Sequence[Any]], column: str | None) -> int:
    """Return the index of the header row.

    It is the first row that names the text column or, failing that, the first that is as full as
    most rows are. A title above the table is neither.
    """
    filled = [sum(not is_blank([cell]) for cell in row) for row in rows]
    usual = sorted(filled)[len(filled) // 2] if rows else 0
    # The header cannot come after the first of the fullest rows, unless there is only one column.
    latest = filled.index(max(filled)) if max(filled, default=0) > 1 else len(rows)
    naming = [i for i, row in enumerate(rows[: latest + 1]) if has_text_column(row, column)]
    sure = [index for index in naming if column or find(map(str, rows[index]), *_SURE_TEXTS)]
    # A lone "Notes" above a wider table is its title.
    likely = [index for index in naming if filled[index] >= min(usual, 2)]
    if sure or likely:
        return max(sure or likely, key=lambda index: filled[index])
    return next((index for index, number in enumerate(filled) if number >= usual), 0)


def name_cells(rows: Iterable[Row], column: str | None, on_error: OnError) -> Iterator[NamedRow]:
    """Yield each row below the header as a dict by column name. Blank rows are skipped."""
    filled = (row for row in rows if not is_blank(row.value))
    first = list(islice(filled, SAMPLE))
    if not first:
        return
    header, *rest = first[find_header([row.value for row in first], column) :]
    names = _column_names(header, column)
    for row in chain(rest, filled):
        if not is_blank(row.value[len(names) :]):
            remedy = "quote any cell that holds the delimiter, or name every column"
            on_error(UsageError(f"{row.location}: more cells than the header has names; {remedy}"))
        elif row.value != header.value:
            cells = zip(names, chain(row.value, [None] * len(names)), strict=False)
            yield Located(
                row.location, {name: None if cell == "" else cell for name, cell in cells}
            )


def _column_names(header: Row, column: str | None) -> list[str]:
    names: list[str] = []
    for number, cell in enumerate(header.value, start=1):
        name = f"column {number}" if is_blank([cell]) else str(cell).strip()
        if name in names and key(name) in (*_SURE_TEXTS, key(column)):
            raise UsageError(f"{header.location}: two columns are called '{name}'; rename one")
        names.append(next(each for each in number_name(name, " ") if each not in names))
    return names


def find(names: Iterable[str], *wanted: str) -> str | None:
    """Return the first of the `wanted` names that is a column, spelled as the table spells it."""
    by_key = {key(name): name for name in reversed(list(names))}
    return next((by_key[key(each)] for each in wanted if key(each) in by_key), None)


def id_column(names: Iterable[str], stated: str | None = None) -> str | None:
    return find(names, *([stated] if stated else _IDS))


def having_ids(
    rows: Iterable[NamedRow], column: str | None, on_error: OnError
) -> Iterator[NamedRow]:
    """If the user named a column of ids, yield only the rows that have one, and report the rest."""
    for number, row in enumerate(rows):
        if column and not number and not find(row.value, column):
            raise ColumnError(f"{row.location}: no column '{column}'; {suggest(column, row.value)}")
        if column and is_blank([row.value.get(find(row.value, column) or "")]):
            on_error(UsageError(f"{row.location}: no id under '{column}'; give it one"))
        else:
            yield row


def text_column(rows: Sequence[NamedRow], stated: str | None, besides: Iterable[str] = ()) -> str:
    """Choose the column that holds the text.

    That is the `stated` one, or the one called "text", or the only one with a likely name, or the
    only one that holds prose.
    """
    taken = set(map(key, besides))
    names = [
        name
        for name in dict.fromkeys(n for row in rows for n in row.value)
        if key(name) not in taken
    ]
    if found := find(names, *([stated] if stated else _SURE_TEXTS)):
        return found
    if stated:
        raise ColumnError(f"{rows[0].location}: no column '{stated}'; {suggest(stated, names)}")

    def is_prose(name: str) -> bool:
        sizes = [len(cell.split()) for row in rows if isinstance(cell := row.value.get(name), str)]
        return bool(sizes) and sum(sizes) >= _WORDS_OF_PROSE * len(sizes)

    likely = [name for name in names if key(name) in _LIKELY_TEXTS] or list(filter(is_prose, names))
    if len(likely) != 1:
        choices = ", ".join(likely or names)
        remedy = f"name it with --text-column (one of {choices})" if names else "add one"
        raise ColumnError(f"{rows[0].location}: cannot tell which column holds the text; {remedy}")
    return likely[0]


def move_text_to_text_key(
    objects: Iterable[NamedRow], stated: str | None, stated_id: str | None = None
) -> Iterator[NamedRow]:
    """Move each JSON object's text to the key "text". The first object shows where it is."""
    text = None
    for each in objects:
        if text is None:
            with suppress(ColumnError):
                text = text_column([each], stated)
            text = text or stated or "text"
        values = dict(each.value)
        if text != "text":
            if "text" in values:
                values["meta.text"] = values.pop("text")
            if text in values:
                values["text"] = values.pop(text)
        if stated_id and (own_id := id_column(values, stated_id)) and own_id != "id":
            values |= {"meta.id": values["id"]} if "id" in values else {}
            values["id"] = values[own_id]
        elif (
            "id" not in values
            and (own_id := id_column(values))
            and isinstance(values[own_id], str | int)
        ):
            values["id"] = values.pop(own_id) if key(own_id) == "id" else values[own_id]
        yield Located(each.location, values)


def _as_text(cell: Any) -> Any:
    """Convert a number to text. Other values are left for `Document` to accept or refuse."""
    return "" if cell is None else str(cell) if isinstance(cell, int | float) else cell


@dataclass(frozen=True)
class ColumnNames:
    """This is what is known about a table's columns before its rows are read."""

    text: str | None = None
    id: str | None = None
    types: Mapping[str, ColumnType] = field(default_factory=dict)
    own: OwnColumns | None = None
    """The columns that go to `meta` are added here, even if all their cells are empty."""

    def note_own(self, names: Iterable[str], *, ours: bool = False) -> None:
        if self.own is not None:
            for column in names:
                name = column.removeprefix("meta.") if ours else column
                self.own[name] = _join_types(self.own.get(name), self.types.get(column))


def _join_types(first: ColumnType | None, second: ColumnType | None) -> ColumnType | None:
    if first is None or second is None:
        return second if first is None else first
    from spanwise.io.tables.arrow import widen  # Only PyArrow's tables have types.

    return widen([first, second])


def rows_to_documents(
    rows: Iterable[NamedRow], known: ColumnNames, ids: Iterable[str]
) -> Iterator[NamedRow]:
    """Give each row the keys of a document. A row without an id takes the next of `ids`."""
    remaining = iter(rows)
    first = list(islice(remaining, SAMPLE))
    if not first:
        return
    names = first[0].value
    text = text_column(first, known.text)
    own_id = id_column(names, known.id)
    context = find((n for n in names if n != text), "context")
    lists = () if TEXT in names else ("given", "records")  # In our tables, these would be fields.
    taken = {text, context, own_id if key(own_id) == "id" else None, *lists}
    known.note_own(name for name in names if name not in taken)
    for row, otherwise in zip(chain(first, remaining), ids, strict=False):
        cells = dict(row.value)
        words = cells.pop(text, None)
        stated_id = cells.get(own_id or "")
        document = {
            "id": otherwise if stated_id is None else str(stated_id).strip(),
            "text": _as_text(words),
            "context": cells.pop(context) if context else None,
        }
        if own_id and key(own_id) == "id":
            cells.pop(own_id, None)
        listed = {k: cells.pop(k) for k in lists if isinstance(cells.get(k), list)}
        yield Located(
            row.location,
            document | listed | {"meta": {k: v for k, v in cells.items() if v is not None}},
        )
