"""Rebuild documents from a table that has a record on each row."""

import json
import logging
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import pairwise, zip_longest
from typing import Any

from spanwise.core.confidence import parse_confidence
from spanwise.core.document import Document
from spanwise.core.errors import UsageError
from spanwise.core.fields import LINK_PARTS, Field, Fields, leaf_fields
from spanwise.core.identity import DELETED
from spanwise.core.record import CONFIDENCE, Record, as_list
from spanwise.io.located import Located
from spanwise.io.syntax import jsonl
from spanwise.io.syntax.rows import expecting
from spanwise.io.tables import columns
from spanwise.io.tables.cells import JOINER
from spanwise.io.tables.columns import (
    DOCUMENT,
    TEXT,
    ColumnError,
    ColumnNames,
    NamedRow,
    find,
    key,
)
from spanwise.io.tables.flatten import (
    CONTEXT,
    EVIDENCE,
    GIVEN,
    OTHER_EVIDENCE,
    PAGE,
    REASON,
    REJECTED,
    STATUS,
    list_own_columns,
    reserved_columns,
)
from spanwise.io.tables.mentions import CellError, find_part_columns, read_mention

log = logging.getLogger(__name__)


_FORMS = {
    mark: re.compile(
        rf"[-+−]?(?:\d*|[1-9]\d{{0,2}}(?:[{group}\s'’]\d{{3}})+)(?:[{mark}]\d+)?(?:[eE][-+]?\d+)?"
    )
    for mark, group in (".,", ",.")
}
"""These are the forms of a number, by its decimal mark."""


def normalise_numbers(rows: Sequence[NamedRow], columns: Iterable[str]) -> None:
    """Rewrite these columns' numbers with a decimal point and no groups. Other cells are left.

    1,234 may be a thousand or a little over one. The rest of its column has to tell which, or else
    the other columns of numbers. A point marks decimals unless any cell has a decimal comma.
    """
    shown = {column: _find_marks(row.value.get(column) for row in rows) for column in columns}
    in_any = set[str]().union(*shown.values())
    in_table = cache(lambda: _find_marks(cell for row in rows for cell in row.value.values()))
    for column, in_column in shown.items():
        for row in rows:
            cell = row.value.get(column)
            if not (isinstance(cell, str) and re.search(r"[.,\s'’]", cell := cell.strip())):
                continue
            marks = _fit_marks(cell)
            if len(marks) > 1 and re.search("[.,]", cell):
                marks = in_column or in_any or (marks if "," in cell else {"."} | in_table())
                if len(marks) != 1:
                    raise UsageError(
                        f"{row.location}: the {'comma' if ',' in cell else 'point'} in {column} "
                        f'"{cell}" may mark decimals or thousands; write all numbers with a '
                        "decimal point, and without separators"
                    )
            if marks:
                mark = "," if marks == {","} else "."
                row.value[column] = re.sub(rf"[^-+−\deE{mark}]", "", cell).replace(mark, ".")


def _fit_marks(cell: str) -> set[str]:
    return {mark for mark, form in _FORMS.items() if form.fullmatch(cell)}


def _find_marks(cells: Iterable[object]) -> set[str]:
    """Return the decimal marks of the cells that can be read in only one way."""
    fitting = (_fit_marks(cell.strip()) for cell in cells if isinstance(cell, str))
    return {mark for marks in fitting if len(marks) == 1 for mark in marks}


_EDGE = re.compile(r"(.*)_(?:start|end)")


def documents_in(
    rows: Sequence[NamedRow], fields: Fields, known: ColumnNames, name: str
) -> Iterator[Located[Document]]:
    """Yield a document for each text of an id.

    One of its rows needs the text.
    """
    paths = dict(leaf_fields(fields))
    names = list(rows[0].value)
    own = reserved_columns(paths)
    for path, field in paths.items():
        if not (field.optional or find(names, path)):
            raise ColumnError(f"{rows[0].location}: no column '{path}'; it has {', '.join(names)}")
    page = names.index(own[PAGE]) if own[PAGE] in names and TEXT in names else None
    parts = find_part_columns(names, paths, names[:page])
    # In a user's own table, a column that the task does not declare also stays the document's.
    taken = [c for c, part in parts.items() if page or paths[part.rpartition(".")[0]].parts]
    numeric = [path for path, field in paths.items() if field.kind == "number"]
    numeric += [f"{path}_value" for path, f in paths.items() if f.value not in (None, "date")]
    normalise_numbers(rows, filter(None, (find(names, each) for each in [*numeric, CONFIDENCE])))
    text = columns.text_column(rows[: columns.SAMPLE], known.text, besides=[*paths, *parts])
    ours = text == TEXT
    others = [n for n in names if n not in (text, *taken) and _field_of(n) not in map(key, paths)]
    confidence = _find_confidence_column(rows, others)
    if not confidence and (doubtful := find(others, CONFIDENCE)):
        log.warning(
            "%s: '%s' has more than numbers from 0 to 1, so no record gets it", name, doubtful
        )
    others = [name for name in others if name != confidence]
    own_id = own[DOCUMENT] if ours else columns.id_column(others, known.id)
    if ours:
        others = [each for each in others if each not in _list_derived(names, own)]
        known.note_own((n for n in list_own_columns(names, own) if n in others), ours=True)

    for number, group in enumerate(_group_rows(rows, own_id, text), start=1):
        first = group[0].value
        texts = {
            str(row.value[text]): row.location for row in group if row.value.get(text) is not None
        }
        records = [
            (row.location, record)
            for row in group
            if (record := _read_record(row, fields, parts, confidence))
        ]
        if not texts and first.get(DELETED):
            texts = {"": group[0].location}
        if not texts and not records:
            log.warning("%s has no text and no record, so it is passed over", group[0].location)
            continue
        if len(texts) != 1:
            fault = "has another text on an earlier row" if texts else f"has no text under '{text}'"
            raise UsageError(
                f"{[group[0].location, *texts.values()][-1]}: this document {fault}; check its id"
            )
        cells = {column: first[column] for column in others if first.get(column) is not None}
        stated = {"context": cells.pop(find(others, own[CONTEXT]) or "", None)}
        if ours:
            stated |= {kind: cells.pop(own[kind], None) for kind in (STATUS, REASON)}
            stated[STATUS] = str(stated[STATUS] or "ok").strip().lower()
            with expecting(group[0].location, f"a list of items under {GIVEN}"):
                stated["given"] = json.loads(cells.pop(GIVEN, "null"))
            cells = {k.removeprefix("meta."): v for k, v in cells.items()}
        document = stated | {
            "id": str(cells.pop(own_id or "", f"{name}#{number}")),
            "text": next(iter(texts)),
            "records": [record for _, record in records],
            "meta": cells,
        }
        for read in jsonl.to_documents([Located(group[0].location, document)]):
            yield Located(read.location, read.value, [location for location, _ in records])


def _group_rows(rows: Sequence[NamedRow], id_column: str | None, text: str) -> list[list[NamedRow]]:
    """Return the rows of each document, in the order in which the documents start.

    A row with no id or text continues the document above, as with merged cells. Sentences may share
    the id of their paper, but only one text has a given `id`.
    """
    groups: list[list[NamedRow]] = []
    by_text: dict[object, dict[object, list[NamedRow]]] = defaultdict(dict)
    latest: dict[object, list[NamedRow]] = {}
    mark: object = None
    for row in rows:
        stated_id, words = row.value.get(id_column or ""), row.value.get(text)
        mark = ("id", str(stated_id)) if stated_id is not None else words or mark
        known = by_text[mark]
        is_further = words is not None and known and key(id_column) != "id"
        if mark not in latest or (is_further and (words not in known or row.value.get(GIVEN))):
            groups.append([])
            latest[mark] = groups[-1]
        elif is_further:
            latest[mark] = known[words]
        if words is not None:
            known[words] = latest[mark]
        latest[mark].append(row)
    return groups


def _list_derived(names: list[str], own: Mapping[str, str]) -> list[str]:
    """List the columns of our table that only describe its records and what was rejected."""
    before_reason = (name for name, after in pairwise(names) if after == own[REASON])
    counts = [name for name in before_reason if name in (REJECTED, f"{DOCUMENT}_{REJECTED}")]
    return [own[PAGE], own[EVIDENCE], own[OTHER_EVIDENCE], *counts]


def fields_in(rows: Sequence[NamedRow]) -> Fields | None:
    """Infer the fields from the columns of a table that we wrote. Return None for other tables."""
    names = list(rows[0].value)
    pages = [index for index, name in enumerate(names) if name in (PAGE, f"{DOCUMENT}_{PAGE}")]
    if TEXT not in names or not pages:
        return None
    listed = names[2 : pages[-1]]
    linked = [n for n in listed if {f"{n}_start", f"{n}_id", f"{n}_link"} <= {*listed}]
    listed = [n for n in listed if n not in {f"{m}_{part}" for m in linked for part in LINK_PARTS}]
    fields = dict[str, Any]()
    for path in listed:
        if path == CONFIDENCE and _find_confidence_column(rows, [path]):
            continue
        if _field_of(path) != key(path) and _field_of(path) in map(key, listed):
            continue
        group, _, name = path.rpartition(".")
        is_mention = f"{path}_start" in listed
        field: dict[str, Any] = {"kind": "mention" if is_mention else "text", "optional": True}
        holder = (
            fields.setdefault(group, {"kind": "group", "optional": True, "fields": {}})
            if group
            else field
        )
        (holder["fields"] if group else fields)[name] = field
        starts = [row.value[f"{path}_start"] for row in rows] if is_mention else []
        if any(isinstance(each, list) or JOINER in str(each) for each in starts):
            holder["list"] = True
        if any(isinstance(inner, list) for each in starts for inner in as_list(each)):
            field["list"] = True
    return {name: Field.model_validate(field) for name, field in fields.items()}


def _field_of(column: str) -> str:
    edge = _EDGE.fullmatch(key(column))
    return edge[1] if edge else key(column)


def _find_confidence_column(rows: Sequence[NamedRow], names: Sequence[str]) -> str | None:
    """Return the column called `confidence`, if all its cells are empty or numbers from 0 to 1."""
    if (column := find(names, CONFIDENCE)) is None:
        return None
    cells = (row.value.get(column) for row in rows)
    numbers = [parse_confidence(cell) for cell in cells if cell is not None]
    return column if all(each is not None and 0 <= each <= 1 for each in numbers) else None


def _read_record(
    row: NamedRow, fields: Fields, parts: Mapping[str, str], confidence_column: str | None
) -> Record:
    cells = {key(parts.get(column, column)): cell for column, cell in row.value.items()}
    try:
        record = _read_group(cells, fields, "")
    except CellError as error:
        raise UsageError(f"{row.location}: {error}") from None
    confidence = parse_confidence(row.value.get(confidence_column or ""))
    return record | {CONFIDENCE: confidence} if record and confidence is not None else record


def _split_cell(cell: Any) -> list[Any]:
    if cell is None or isinstance(cell, list):
        return as_list(cell)
    return [part or None for part in re.split(r"(?:^|\s)\|(?:\s|$)", str(cell))]


def _read_group(cells: dict[str, Any], fields: Fields, prefix: str) -> Record:
    record: Record = {}
    for name, field in fields.items():
        path = key(prefix + name)
        own = {
            c: cell
            for c, cell in cells.items()
            if path in (c, _field_of(c)) or c.startswith(f"{path}.")
        }
        if field.is_list:
            split = zip_longest(*map(_split_cell, own.values()))
            members = (dict(zip(own, parts, strict=True)) for parts in split)
            single = {name: field.model_copy(update={"is_list": False})}
            value: Any = [
                found[name] for each in members if (found := _read_group(each, single, prefix))
            ]
        elif field.kind == "group":
            value = _read_group(own, field.fields, f"{path}.")
        elif isinstance(value := own.get(path), str):
            value = value if own.get(f"{path}_start") is not None else value.strip()
        if field.kind == "mention" and not field.is_list and value not in (None, ""):
            value = read_mention(str(value), own, path, field)
        if value not in (None, "", [], {}) or (field.is_list and [] in own.values()):
            record[name] = value
    return {
        n: record.get(n, []) for n, f in fields.items() if n in record or (record and f.is_list)
    }
