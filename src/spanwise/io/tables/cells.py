"""Spread a record over columns: one for each value, and one for each part of a mention."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from spanwise.core.fields import Field, Fields
from spanwise.core.mention import Mention
from spanwise.core.record import Record
from spanwise.io.tables.sheet import ColumnType

JOINER = " | "
"""The separator between the members of a list, which share one cell in a spreadsheet."""

Column = tuple[str, str]
"""A field's dotted path, and a part of its mention such as "start", or else an empty string."""


def declare_columns(fields: Fields, prefix: str = "") -> dict[Column, ColumnType]:
    """Return the columns that some fields have, whatever the records are, with their types."""
    columns: dict[Column, ColumnType] = {}
    for name, field in fields.items():
        if field.kind == "group":
            inner = declare_columns(field.fields, f"{prefix}{name}.")
        else:
            inner = {(prefix + name, part): kind for part, kind in _declare_parts(field)}
        columns |= {column: [kind] if field.is_list else kind for column, kind in inner.items()}
    return columns


def _declare_parts(field: Field) -> Iterator[tuple[str, str]]:
    yield "", ("int64" if field.integer else "float64") if field.kind == "number" else "string"
    if field.kind == "mention":
        yield from (("start", "int64"), ("end", "int64"))
        numbers = ("score",) if field.value == "date" else ("score", "value")
        yield from ((part, "float64" if part in numbers else "string") for part in field.parts)


def name_columns(columns: Iterable[Column]) -> dict[Column, str]:
    """Name the columns, with each mention's together. A part gives way to a field of its name."""
    by_path = defaultdict(list)
    for path, part in columns:
        by_path[path].append(part)
    return {
        (path, part): f"{path}_{part}" if part else path
        for path, parts in by_path.items()
        for part in dict.fromkeys(parts)
        if not part or f"{path}_{part}" not in by_path
    }


def to_cells(
    record: Record, declared: Sequence[Column] = (), prefix: str = ""
) -> dict[Column, Any]:
    """Return a record's cells. A list has an item for each member in each of its columns."""
    cells: dict[Column, Any] = {}
    for name, value in record.items():
        path = prefix + name
        if isinstance(value, Mention):
            cells |= {(path, part): cell for part, cell in _make_mention_cells(value).items()}
        elif isinstance(value, dict):
            cells |= to_cells(value, declared, f"{path}.")
        elif isinstance(value, list):
            members = [to_cells({name: member}, declared, prefix) for member in value]
            reserved = (column for column in declared if f"{column[0]}.".startswith(f"{path}."))
            for column in dict.fromkeys(
                [*reserved, *(column for member in members for column in member)]
            ):
                cells[column] = [member.get(column) for member in members]
        else:
            cells[path, ""] = value
    return cells


def _make_mention_cells(mention: Mention) -> dict[str, Any]:
    """Return a cell for each part that the mention has. Its words are the part without a name."""
    cells: dict[str, Any] = {"": mention.text, "start": mention.start, "end": mention.end}
    if mention.ids or mention.link:
        cells |= {"id": "|".join(mention.ids) or None, "name": mention.name, "link": None}
    if mention.link and mention.link.method:
        cells |= {"link": mention.link.method, "score": mention.link.score}
    valued = {"value": mention.value, "unit": mention.unit}
    return cells | {part: cell for part, cell in valued.items() if cell is not None}


def to_joined_cells(record: Record) -> dict[Column, Any]:
    """Return a record's cells for a spreadsheet, which cannot hold a list."""
    return {column: _join(cell) for column, cell in to_cells(record).items()}


def _join(cell: Any) -> Any:
    if not isinstance(cell, list):
        return cell
    return JOINER.join("" if member is None else str(_join(member)) for member in cell)
