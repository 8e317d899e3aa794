"""Give rows and JSON objects the keys of a document: `id`, `text`, `context` and `meta`."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Any

from spanwise.core.errors import UsageError, suggest_spelling
from spanwise.io.located import Located, OnError
from spanwise.io.tables.columns import (
    SAMPLE,
    TEXT,
    MissingColumnError,
    NamedRow,
    are_cells_blank,
    choose_text_column,
    find_column,
    find_id_column,
    normalise_name,
)
from spanwise.io.tables.sheet import ColumnType, InputColumns


def require_row_ids(
    rows: Iterable[NamedRow], column: str | None, on_error: OnError
) -> Iterator[NamedRow]:
    """Yield the input rows, but report and skip any with no value in the user's id column."""
    for number, row in enumerate(rows):
        if column and not number and not find_column(row.value, column):
            raise MissingColumnError(
                f"{row.location}: no column '{column}'; {suggest_spelling(column, row.value)}"
            )
        if column and are_cells_blank([row.value.get(find_column(row.value, column) or "")]):
            on_error(UsageError(f"{row.location}: no id under '{column}'; give it one"))
        else:
            yield row


def normalise_text_and_id_keys(
    objects: Iterable[NamedRow], text_column: str | None, id_column: str | None = None
) -> Iterator[NamedRow]:
    """Put each input JSON object's document text under the key "text", and its id under "id".

    The key that holds the text is detected from the first object.
    """
    text = None
    for row in objects:
        if text is None:
            with suppress(MissingColumnError):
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


def _number_cell_to_string(cell: Any) -> Any:
    """Convert a numeric or empty cell of a text column to a string, and leave other values."""
    return "" if cell is None else str(cell) if isinstance(cell, int | float) else cell


@dataclass(frozen=True)
class TableColumnHints:
    """Hints for reading an input table: its text and id columns and its column types, if known."""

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
                self.input_columns[name] = _merge_column_types(*kinds)


def _merge_column_types(first: ColumnType | None, second: ColumnType | None) -> ColumnType | None:
    if first is None or second is None:
        return second if first is None else first
    from spanwise.io.tables.arrow import find_common_arrow_type  # Only PyArrow's tables have types.

    return find_common_arrow_type([first, second])


def rows_to_documents(
    rows: Iterable[NamedRow], hints: TableColumnHints, ids: Iterable[str]
) -> Iterator[NamedRow]:
    """Convert table rows to document dicts, with `id`, `text`, `context` and `meta`.

    A row without an id takes the next of `ids`.
    """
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
            "text": _number_cell_to_string(words),
            "context": cells.pop(context) if context else None,
        }
        if id_key and normalise_name(id_key) == "id":
            cells.pop(id_key, None)
        listed = {name: cells.pop(name) for name in lists if isinstance(cells.get(name), list)}
        meta = {name: cell for name, cell in cells.items() if cell is not None}
        yield Located(row.location, document | listed | {"meta": meta})
