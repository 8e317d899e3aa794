"""Spread a record over columns: one for each value, and one for each part of a mention."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from spanwise.core.fields import RANGE_PARTS, VALUE_PARTS, Field, Fields
from spanwise.core.mention import Mention
from spanwise.core.record import Record
from spanwise.io.tables.sheet import ColumnType

JOINER = " | "
"""The separator between the members of a list, which share one cell in a spreadsheet."""

DAY = "date"
"""The part of a mention that a typed table has as a date, if its value is a single day."""
_DAY = re.compile(r"\d{4}-\d\d-\d\d")

Column = tuple[str, str]
"""A field's dotted path, and a part of its mention such as "start", or else an empty string."""


def task_fields_to_columns(fields: Fields, prefix: str = "") -> dict[Column, ColumnType]:
    """Return the table columns, with their types, that an extraction task's fields need."""
    columns: dict[Column, ColumnType] = {}
    for name, field in fields.items():
        if field.kind == "group":
            inner = task_fields_to_columns(field.fields, f"{prefix}{name}.")
        else:
            inner = {(prefix + name, part): kind for part, kind in _list_field_column_types(field)}
        columns |= {column: [kind] if field.is_list else kind for column, kind in inner.items()}
    return columns


def _list_field_column_types(field: Field) -> Iterator[tuple[str, str]]:
    yield "", ("int64" if field.integer else "float64") if field.kind == "number" else "string"
    if field.kind == "mention":
        yield from (("start", "int64"), ("end", "int64"))
        numbers = ("score",) if field.value == "date" else ("score", "value", *RANGE_PARTS)
        yield from ((part, "float64" if part in numbers else "string") for part in field.parts)


def name_record_columns(columns: Iterable[Column]) -> dict[Column, str]:
    """Name the columns of a records table, such as `drug` and `drug_start`, grouped by field.

    A derived column such as `drug_start` is dropped if a field has that name.
    """
    by_path = defaultdict(list)
    for path, part in columns:
        by_path[path].append(part)
    return {
        (path, part): f"{path}_{part}" if part else path
        for path, parts in by_path.items()
        for part in dict.fromkeys(parts)
        if not part or f"{path}_{part}" not in by_path
    }


def flatten_record_to_cells(
    record: Record, declared: Sequence[Column] = (), prefix: str = ""
) -> dict[Column, Any]:
    """Flatten an extracted record into table cells. A list field gives a list in each column."""
    cells: dict[Column, Any] = {}
    for name, value in record.items():
        path = prefix + name
        if isinstance(value, Mention):
            cells |= {(path, part): cell for part, cell in _mention_to_table_cells(value).items()}
        elif isinstance(value, dict):
            cells |= flatten_record_to_cells(value, declared, f"{path}.")
        elif isinstance(value, list):
            members = [
                flatten_record_to_cells({name: member}, declared, prefix) for member in value
            ]
            reserved = (column for column in declared if f"{column[0]}.".startswith(f"{path}."))
            for column in dict.fromkeys(
                [*reserved, *(column for member in members for column in member)]
            ):
                cells[column] = [member.get(column) for member in members]
        else:
            cells[path, ""] = value
    return cells


def _mention_to_table_cells(mention: Mention) -> dict[str, Any]:
    """Return a mention's offsets, ids and value as table cells, with its text under the key ""."""
    cells: dict[str, Any] = {"": mention.text, "start": mention.start, "end": mention.end}
    if mention.ids or mention.link:
        cells |= {"id": "|".join(mention.ids) or None, "name": mention.name, "link": None}
    if mention.link and mention.link.method:
        cells |= {"link": mention.link.method, "score": mention.link.score}
    valued = {part: getattr(mention, part) for part in VALUE_PARTS}
    return cells | {part: cell for part, cell in valued.items() if cell is not None}


def keep_whole_dates(cell: Any) -> Any:
    """Return a cell of ISO dates, with None for each year, month or interval."""
    if isinstance(cell, list):
        return list(map(keep_whole_dates, cell))
    return cell if isinstance(cell, str) and _DAY.fullmatch(cell) else None


def record_to_spreadsheet_cells(record: Record) -> dict[Column, Any]:
    """Flatten an extracted record into spreadsheet cells, joining each list into one string."""
    return {
        column: _join_list_cell(cell) for column, cell in flatten_record_to_cells(record).items()
    }


def _join_list_cell(cell: Any) -> Any:
    if not isinstance(cell, list):
        return cell
    return JOINER.join("" if member is None else str(_join_list_cell(member)) for member in cell)
