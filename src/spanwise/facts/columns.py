"""Convert between a fact and the cells that identify it in a table."""

import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from itertools import zip_longest
from typing import Any

from spanwise.core.fields import VALUE_PARTS, Field, Fields
from spanwise.core.mention import Mention
from spanwise.core.record import Record
from spanwise.io.tables.cells import (
    JOINER,
    name_record_columns,
    record_to_spreadsheet_cells,
    task_fields_to_columns,
)
from spanwise.io.tables.columns import normalise_name
from spanwise.io.tables.editing import Cells
from spanwise.io.tables.sheet import unescape_spreadsheet_formula

VARYING_PARTS = ("start", "end", "link", "score")
"""The parts of a mention that differ between the records of one fact."""


def name_own_column(name: str, taken: Collection[str]) -> str:
    """Name a column that is no field's, with a prefix if a field has its name."""
    return f"fact_{name}" if name in map(normalise_name, taken) else name


def format_text_hash(content: str) -> str:
    """Start a text's hash with a letter, so that no spreadsheet takes it for a number."""
    return f"t{content}"


def record_to_cells(record: Record, fields: Fields) -> dict[str, Any]:
    cells = dict.fromkeys(task_fields_to_columns(fields)) | record_to_spreadsheet_cells(record)
    names = name_record_columns(column for column in cells if column[1] not in VARYING_PARTS)
    return {normalise_name(name): cells[column] for column, name in names.items()}


def read_cells(cells: Cells) -> dict[str, str]:
    """Return the cells that are not empty, as text."""
    texts = {name: str(cell) for name, cell in cells.items() if cell is not None}
    return {
        name: unescape_spreadsheet_formula(text) for name, text in texts.items() if text.strip()
    }


def cells_to_record(cells: Mapping[str, str], fields: Fields, prefix: str = "") -> Record:
    """Read a fact back from its cells. A mention needs only its id, its value or its words."""
    record: Record = {}
    for name, field in fields.items():
        path = normalise_name(prefix + name)
        if field.is_list:
            own = {column: cell for column, cell in cells.items() if column.startswith(path)}
            members = zip_longest(*(cell.split(JOINER) for cell in own.values()), fillvalue="")
            rows = (read_cells(dict(zip(own, member, strict=True))) for member in members)
            values = (_read_value(row, field, path) for row in rows)
            value: Any = [each for each in values if each is not None] or None
        else:
            value = _read_value(cells, field, path)
        record |= {} if value is None else {name: value}
    return record


def _read_value(cells: Mapping[str, str], field: Field, path: str) -> Any:
    if field.kind == "group":
        return cells_to_record(cells, field.fields, f"{path}.") or None
    if field.kind == "mention":
        return _read_mention(cells, field, path)
    if (text := cells.get(path)) is None or field.kind == "text":
        return text
    if field.kind == "label":
        return field.spellings.get(text.strip().casefold(), text)
    return _read_number(text)


def _read_mention(cells: Mapping[str, str], field: Field, path: str) -> Mention | None:
    words = cells.get(path) or cells.get(f"{path}_name") or ""
    written = (each.strip() for each in cells.get(f"{path}_id", "").split("|"))
    ids = tuple(re.sub(r"\A(\d+)\.0\Z", r"\1", each) for each in written if each)
    parts: dict[str, Any] = {part: cells.get(f"{path}_{part}") for part in VALUE_PARTS}
    for part in ("value", "low", "high") if field.value != "date" else ():
        number = parts[part] and _read_number(parts[part])
        parts[part] = None if isinstance(number, str) else number
    if any(parts.values()):
        parts["unit"] = parts["unit"] or field.unit
    mention = Mention(text=words, ids=ids, **parts if field.value else {})
    return mention if words or ids or mention.ends else None


def _read_number(text: str) -> float | str:
    with suppress(ValueError):
        return float(text.replace(",", "."))  # Some spreadsheets save a decimal comma.
    return text
