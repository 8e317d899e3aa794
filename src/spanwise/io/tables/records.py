"""Read a record from one row, in which a mention has columns for its offsets, ids and value."""

import math
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import zip_longest
from typing import Any, get_args

from spanwise.core.concepts import UNLINKED, LinkMethod
from spanwise.core.confidence import parse_confidence
from spanwise.core.errors import UsageError
from spanwise.core.fields import LINK_PARTS, RANGE_PARTS, VALUE_PARTS, Field, Fields
from spanwise.core.record import CONFIDENCE, Record, as_list
from spanwise.io.standoff.annotations import clean_concept_ids
from spanwise.io.tables.columns import NamedRow, find_column, normalise_name

_OFFSET_COLUMN = re.compile(r"(.*)_(?:start|end)")
_DATE = re.compile(r"\d{4}(?:-(?:0[1-9]|1[0-2])(?:-(?:0[1-9]|[12]\d|3[01]))?)?")


class _InvalidTableCellError(ValueError):
    """An error for a table cell that cannot be parsed. Its message says how to fix the cell."""


def find_mention_detail_columns(
    names: Sequence[str], paths: Fields, record_columns: Sequence[str]
) -> dict[str, str]:
    """Map the table columns that describe a mention, such as `drug_id`, to paths like `drug.id`.

    A column that the task does not declare counts only among `record_columns`, since the others are
    document metadata. A name or a score needs an id beside it, and a value needs `value:` in the
    task.
    """
    parts_by_column: dict[str, str] = {}
    for path, field in paths.items():
        parts = VALUE_PARTS if field.value else LINK_PARTS
        candidates = names if field.parts else record_columns
        free = [name for name in candidates if not find_column(paths, name)]
        columns = {part: find_column(free, f"{path}_{part}") for part in parts}
        if field.kind == "mention" and columns[parts[0]]:
            parts_by_column |= {name: f"{path}.{part}" for part, name in columns.items() if name}
    return parts_by_column


def strip_start_end_suffix(column: str) -> str:
    """Return a table column's normalised name, without any `_start` or `_end` suffix."""
    edge = _OFFSET_COLUMN.fullmatch(normalise_name(column))
    return edge[1] if edge else normalise_name(column)


def parse_record_from_row(
    row: NamedRow, fields: Fields, parts: Mapping[str, str], confidence_column: str | None
) -> Record:
    """Parse one table row into a record of a task's fields, which is empty if the row has none.

    `parts` maps columns such as `drug_id` to paths such as `drug.id`.
    """
    cells = {normalise_name(parts.get(column, column)): cell for column, cell in row.value.items()}
    try:
        record = _parse_fields_from_cells(cells, fields, "")
    except _InvalidTableCellError as error:
        raise UsageError(f"{row.location}: {error}") from None
    confidence = parse_confidence(row.value.get(confidence_column or ""))
    return record | {CONFIDENCE: confidence} if record and confidence is not None else record


def _split_list_cell(cell: Any) -> list[Any]:
    if cell is None or isinstance(cell, list):
        return as_list(cell)
    return [part or None for part in re.split(r"(?:^|\s)\|(?:\s|$)", str(cell))]


def _parse_fields_from_cells(cells: dict[str, Any], fields: Fields, prefix: str) -> Record:
    record: Record = {}
    for name, field in fields.items():
        path = normalise_name(prefix + name)
        field_cells = {
            column: cell
            for column, cell in cells.items()
            if path in (column, strip_start_end_suffix(column)) or column.startswith(f"{path}.")
        }
        if field.is_list:
            split = zip_longest(*map(_split_list_cell, field_cells.values()))
            members = (dict(zip(field_cells, parts, strict=True)) for parts in split)
            single = {name: field.model_copy(update={"is_list": False})}
            groups = (_parse_fields_from_cells(member, single, prefix) for member in members)
            value: Any = [group[name] for group in groups if group]
        elif field.kind == "group":
            value = _parse_fields_from_cells(field_cells, field.fields, f"{path}.")
        elif isinstance(value := field_cells.get(path), str):
            value = value if field_cells.get(f"{path}_start") is not None else value.strip()
        if field.kind == "mention" and not field.is_list and value not in (None, ""):
            value = _parse_mention_from_cells(str(value), field_cells, path, field)
        if value not in (None, "", [], {}) or (field.is_list and [] in field_cells.values()):
            record[name] = value
    kept = (name for name, field in fields.items() if name in record or (record and field.is_list))
    return {name: record.get(name, []) for name in kept}


def _parse_mention_from_cells(words: str, cells: Mapping[str, Any], path: str, field: Field) -> Any:
    """Build a mention's dict from table cells, or return just its text if they add no details."""
    details = _parse_offset_cells(words, cells.get(f"{path}_start"), cells.get(f"{path}_end"))
    raw = {part: cells.get(f"{path}.{part}") for part in (*LINK_PARTS, *VALUE_PARTS)}
    parts = {part: str(cell).strip() for part, cell in raw.items() if cell is not None}
    if stated := [part for part in ("value", *RANGE_PARTS) if parts.get(part)]:
        for part in stated:
            details[part] = _parse_date_or_number_cell(parts[part], f"{path}_{part}", field)
        details["unit"] = parts.get("unit")
    details |= _parse_concept_link_cells(parts)
    return {"text": words, "start": None, "end": None} | details if details else words


def _parse_offset_cells(words: str, start: Any, end: Any) -> dict[str, Any]:
    if start is None:
        return {}
    # pandas writes 11.0 in a column that has an empty cell.
    edges = [str(edge).strip().removesuffix(".0") for edge in (start, end) if edge is not None]
    try:
        first, *last = map(int, edges)
    except ValueError:
        raise _InvalidTableCellError("an offset is not a whole number; mend or clear it") from None
    return {"start": first, "end": last[0] if last else first + len(words)}


def _parse_date_or_number_cell(cell: str, column: str, field: Field) -> int | float | str:
    if field.value == "date":
        if all(map(_DATE.fullmatch, cell.split("/", 1))):
            return cell
        raise _InvalidTableCellError(
            f'{column} "{cell}" is no date; write it as 2019-06-05, 2019-06 or 2019'
        )
    with suppress(ValueError):
        return int(cell)
    with suppress(ValueError):
        if math.isfinite(number := float(cell)):
            return number
    raise _InvalidTableCellError(f'{column} "{cell}" is not a number; mend or clear it')


def _parse_concept_link_cells(parts: Mapping[str, str]) -> dict[str, Any]:
    """Parse a mention's concept ids and its linking method, score and names from table cells.

    An id that a person filled in or cleared overrides the recorded method.
    """
    ids = clean_concept_ids(parts.get("id", "").split("|"))
    method = parts.get("link") if parts.get("link") in get_args(LinkMethod) else None
    link: dict[str, Any] = {}
    if method and bool(ids) != (method in UNLINKED):
        link = {"method": method, "score": parse_confidence(parts.get("score"))}
    elif method and not ids:
        link = {"method": None}
    if ids and (name := parts.get("name")):
        link["names"] = name.split("|") if ids[1:] else [name]
    return ({"ids": ids} if ids else {}) | ({"link": link} if link else {})
