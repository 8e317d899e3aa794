"""Give rows and JSON objects the keys of a document: `id`, `text`, `context` and `meta`."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Any

from spanwise.core.errors import UsageError, suggest
from spanwise.io.located import Located, OnError
from spanwise.io.tables.columns import (
    SAMPLE,
    TEXT,
    ColumnError,
    NamedRow,
    choose_text_column,
    find_column,
    find_id_column,
    is_blank,
    normalise_name,
)
from spanwise.io.tables.sheet import ColumnType, InputColumns


def require_ids(
    rows: Iterable[NamedRow], column: str | None, on_error: OnError
) -> Iterator[NamedRow]:
    """If the user named a column of ids, yield only the rows that have one, and report the rest."""
    for number, row in enumerate(rows):
        if column and not number and not find_column(row.value, column):
            raise ColumnError(f"{row.location}: no column '{column}'; {suggest(column, row.value)}")
        if column and is_blank([row.value.get(find_column(row.value, column) or "")]):
            on_error(UsageError(f"{row.location}: no id under '{column}'; give it one"))
        else:
            yield row


def move_text_to_text_key(
    objects: Iterable[NamedRow], text_column: str | None, id_column: str | None = None
) -> Iterator[NamedRow]:
    """Move each JSON object's text to the key "text". The first object shows where it is."""
    text = None
    for row in objects:
        if text is None:
            with suppress(ColumnError):
                text = choose_text_column([row], text_column)
            text = text or text_column or "text"
        values = dict(row.value)
        if text != "text":
            if "text" in values:
                values["meta.text"] = values.pop("text")
            if text in values:
                values["text"] = values.pop(text)
        id_key = find_id_column(values, id_column)
        if id_column and id_key and id_key != "id":
            values |= {"meta.id": values["id"]} if "id" in values else {}
            values["id"] = values[id_key]
        elif id_key and "id" not in values and isinstance(values[id_key], str | int):
            values["id"] = values.pop(id_key) if normalise_name(id_key) == "id" else values[id_key]
        yield Located(row.location, values)


def _number_to_text(cell: Any) -> Any:
    """Convert a number to text. Other values are left for `Document` to accept or refuse."""
    return "" if cell is None else str(cell) if isinstance(cell, int | float) else cell


@dataclass(frozen=True)
class ColumnHints:
    """What is known about a table's columns before its rows are read."""

    text: str | None = None
    id: str | None = None
    types: Mapping[str, ColumnType] = field(default_factory=dict)
    input_columns: InputColumns | None = None
    """The collection to which each column that goes to `meta` is added, even an empty one."""

    def note_input_columns(self, names: Iterable[str], *, is_spanwise_table: bool = False) -> None:
        if self.input_columns is not None:
            for column in names:
                name = column.removeprefix("meta.") if is_spanwise_table else column
                kinds = self.input_columns.get(name), self.types.get(column)
                self.input_columns[name] = _join_types(*kinds)


def _join_types(first: ColumnType | None, second: ColumnType | None) -> ColumnType | None:
    if first is None or second is None:
        return second if first is None else first
    from spanwise.io.tables.arrow import widen  # Only PyArrow's tables have types.

    return widen([first, second])


def rows_to_documents(
    rows: Iterable[NamedRow], hints: ColumnHints, ids: Iterable[str]
) -> Iterator[NamedRow]:
    """Give each row the keys of a document. A row without an id takes the next of `ids`."""
    remaining = iter(rows)
    first = list(islice(remaining, SAMPLE))
    if not first:
        return
    names = first[0].value
    text = choose_text_column(first, hints.text)
    id_key = find_id_column(names, hints.id)
    context = find_column((name for name in names if name != text), "context")
    lists = () if TEXT in names else ("given", "records")  # In an output, both would be fields.
    taken = {text, context, id_key if normalise_name(id_key) == "id" else None, *lists}
    hints.note_input_columns(name for name in names if name not in taken)
    for row, default_id in zip(chain(first, remaining), ids, strict=False):
        cells = dict(row.value)
        words = cells.pop(text, None)
        row_id = cells.get(id_key or "")
        document = {
            "id": default_id if row_id is None else str(row_id).strip(),
            "text": _number_to_text(words),
            "context": cells.pop(context) if context else None,
        }
        if id_key and normalise_name(id_key) == "id":
            cells.pop(id_key, None)
        listed = {name: cells.pop(name) for name in lists if isinstance(cells.get(name), list)}
        meta = {name: cell for name, cell in cells.items() if cell is not None}
        yield Located(row.location, document | listed | {"meta": meta})
