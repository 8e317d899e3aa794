"""A mention takes several columns of a table: for its words, offsets, concepts and value."""

import math
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, get_args

from spanwise.core.concepts import UNLINKED, LinkMethod
from spanwise.core.confidence import parse_confidence
from spanwise.core.fields import LINK_PARTS, VALUE_PARTS, Field, Fields
from spanwise.core.mention import Mention
from spanwise.io.standoff.annotations import concept_ids
from spanwise.io.tables.columns import find

_DATE = re.compile(r"\d{4}(?:-(?:0[1-9]|1[0-2])(?:-(?:0[1-9]|[12]\d|3[01]))?)?")


class CellError(ValueError):
    """A cell cannot be read. The message says how to mend it."""


def mention_cells(mention: Mention) -> dict[str, Any]:
    """Return a cell for each part that the mention has. Its words are the part without a name."""
    cells: dict[str, Any] = {"": mention.text, "start": mention.start, "end": mention.end}
    if mention.ids or mention.link:
        cells |= {"id": "|".join(mention.ids) or None, "name": mention.name, "link": None}
    if mention.link and mention.link.method:
        cells |= {"link": mention.link.method, "score": mention.link.score}
    valued = {"value": mention.value, "unit": mention.unit}
    return cells | {part: cell for part, cell in valued.items() if cell is not None}


def find_part_columns(names: Sequence[str], paths: Fields, own: Sequence[str]) -> dict[str, str]:
    """Map each column such as `drug_id` to its mention and part, as in `drug.id`.

    A part that the task does not declare counts only among the `own` columns, since the others
    are the document's. A name or a score needs an id beside it, and a value needs `value:`.
    """
    found: dict[str, str] = {}
    for path, field in paths.items():
        parts = VALUE_PARTS if field.value else LINK_PARTS
        free = [name for name in (names if field.parts else own) if not find(paths, name)]
        columns = {part: find(free, f"{path}_{part}") for part in parts}
        if field.kind == "mention" and columns[parts[0]]:
            found |= {column: f"{path}.{part}" for part, column in columns.items() if column}
    return found


def read_mention(words: str, cells: Mapping[str, Any], path: str, field: Field) -> Any:
    """Return the words alone if the cells say no more, or else a mention as JSON holds it."""
    stated = _read_offsets(words, cells.get(f"{path}_start"), cells.get(f"{path}_end"))
    raw = {part: cells.get(f"{path}.{part}") for part in (*LINK_PARTS, *VALUE_PARTS)}
    parts = {part: str(cell).strip() for part, cell in raw.items() if cell is not None}
    if parts.get("value"):
        stated |= {"value": _read_value(parts["value"], path, field), "unit": parts.get("unit")}
    stated |= _read_link(parts)
    return {"text": words, "start": None, "end": None} | stated if stated else words


def _read_offsets(words: str, start: Any, end: Any) -> dict[str, Any]:
    if start is None:
        return {}
    # pandas writes 11.0 in a column that has an empty cell.
    edges = [str(each).strip().removesuffix(".0") for each in (start, end) if each is not None]
    try:
        first, *last = map(int, edges)
    except ValueError:
        raise CellError("an offset is not a whole number; mend or clear it") from None
    return {"start": first, "end": last[0] if last else first + len(words)}


def _read_value(cell: str, path: str, field: Field) -> int | float | str:
    if field.value == "date":
        if _DATE.fullmatch(cell):
            return cell
        raise CellError(
            f'{path}_value "{cell}" is no date; write it as 2019-06-05, 2019-06 or 2019'
        )
    with suppress(ValueError):
        return int(cell)
    with suppress(ValueError):
        if math.isfinite(number := float(cell)):
            return number
    raise CellError(f'{path}_value "{cell}" is not a number; mend or clear it')


def _read_link(parts: Mapping[str, str]) -> dict[str, Any]:
    """Read the ids and what explains them. If a person filled in or cleared the id, that counts."""
    ids = concept_ids(parts.get("id", "").split("|"))
    method = parts.get("link") if parts.get("link") in get_args(LinkMethod) else None
    link: dict[str, Any] = {}
    if method and bool(ids) != (method in UNLINKED):
        link = {"method": method, "score": parse_confidence(parts.get("score"))}
    elif method and not ids:
        link = {"method": None}
    if ids and (name := parts.get("name")):
        link["names"] = name.split("|") if ids[1:] else [name]
    return ({"ids": ids} if ids else {}) | ({"link": link} if link else {})
