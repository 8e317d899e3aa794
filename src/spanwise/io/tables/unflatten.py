"""Rebuild documents from a table that has a record on each row."""

import json
import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any

from spanwise.core.confidence import parse_confidence
from spanwise.core.document import Document
from spanwise.core.errors import UsageError
from spanwise.core.fields import LINK_PARTS, RANGE_PARTS, Field, Fields, leaf_fields
from spanwise.core.identity import DELETED
from spanwise.core.record import CONFIDENCE, as_list
from spanwise.io.located import Located
from spanwise.io.syntax import jsonl
from spanwise.io.syntax.rows import expecting_data_layout
from spanwise.io.tables import columns
from spanwise.io.tables.batches import batch_rows_by_document
from spanwise.io.tables.cells import DAY, JOINER
from spanwise.io.tables.columns import (
    DOCUMENT,
    TEXT,
    MissingColumnError,
    NamedRow,
    find_column,
    normalise_name,
)
from spanwise.io.tables.documents import TableColumnHints
from spanwise.io.tables.flatten import (
    CONTEXT,
    EVIDENCE,
    GIVEN,
    OTHER_EVIDENCE,
    PAGE,
    REASON,
    REJECTED,
    STARTS,
    STATUS,
    find_provenance_columns,
    list_passthrough_columns,
    name_built_in_columns,
)
from spanwise.io.tables.numbers import normalise_decimal_separators
from spanwise.io.tables.records import (
    find_mention_detail_columns,
    parse_record_from_row,
    strip_start_end_suffix,
)

log = logging.getLogger(__name__)


def can_stream(first: NamedRow, fields: Fields, hints: TableColumnHints) -> bool:
    """Tell whether a table is spanwise's own, and has no numbers that only all its rows explain."""
    paths = dict(leaf_fields(fields))
    is_own = {TEXT, name_built_in_columns(paths)[DOCUMENT]} <= first.value.keys()
    return is_own and not hints.text and bool(hints.types or not _list_numeric_columns(paths))


def stream_documents(
    rows: Iterable[NamedRow], fields: Fields, hints: TableColumnHints, name: str
) -> Iterator[Located[Document]]:
    id_column = name_built_in_columns(dict(leaf_fields(fields)))[DOCUMENT]
    for batch in batch_rows_by_document(rows, id_column):
        yield from record_rows_to_documents(batch, fields, hints, name)


def _list_numeric_columns(paths: Fields) -> list[str]:
    valued = [path for path in paths if paths[path].value not in (None, "date")]
    numbers = [path for path in paths if paths[path].kind == "number"]
    return numbers + [f"{path}_{part}" for path in valued for part in ("value", *RANGE_PARTS)]


def record_rows_to_documents(
    rows: Sequence[NamedRow], fields: Fields, hints: TableColumnHints, name: str
) -> Iterator[Located[Document]]:
    """Rebuild annotated documents from a table that has one record on each row.

    Each distinct id and text gives a document. One of its rows has to hold the text.
    """
    paths = dict(leaf_fields(fields))
    names = list(rows[0].value)
    reserved = name_built_in_columns(paths)
    for path, field in paths.items():
        if not (field.optional or find_column(names, path)):
            raise MissingColumnError(
                f"{rows[0].location}: no column '{path}'; it has {', '.join(names)}"
            )
    page = names.index(reserved[PAGE]) if reserved[PAGE] in names and TEXT in names else None
    parts = find_mention_detail_columns(names, paths, names[:page])
    # In a user's own table, a column that the task does not declare also stays the document's.
    taken = [name for name, part in parts.items() if page or paths[part.rpartition(".")[0]].parts]
    numeric_columns = (
        find_column(names, path) for path in [*_list_numeric_columns(paths), CONFIDENCE]
    )
    normalise_decimal_separators(rows, filter(None, numeric_columns))
    text = columns.choose_text_column(rows[: columns.SAMPLE], hints.text, besides=[*paths, *parts])
    is_spanwise_table = text == TEXT
    others = [column for column in names if column not in (text, *taken)]
    others = [
        column
        for column in others
        if strip_start_end_suffix(column) not in map(normalise_name, paths)
    ]
    confidence = _find_confidence_column(rows, others)
    if not confidence and (doubtful := find_column(others, CONFIDENCE)):
        log.warning(
            "%s: '%s' has more than numbers from 0 to 1, so no record gets it", name, doubtful
        )
    others = [name for name in others if name != confidence]
    id_key = reserved[DOCUMENT] if is_spanwise_table else columns.find_id_column(others, hints.id)
    provenance = find_provenance_columns(names, reserved)
    if is_spanwise_table:
        computed = _list_computed_output_columns(names, reserved)
        computed += [name for name in names[:page] if name.removesuffix(f"_{DAY}") in paths]
        others = [column for column in others if column not in computed]
        hints.note_input_columns(
            (column for column in list_passthrough_columns(names, reserved) if column in others),
            is_spanwise_table=True,
        )

    for number, group in enumerate(_group_rows_by_document(rows, id_key, text), start=1):
        first = group[0].value
        filled = (row for row in group if row.value.get(text) is not None)
        texts = {str(row.value[text]): row.location for row in filled}
        by_row = (
            (row.location, parse_record_from_row(row, fields, parts, confidence)) for row in group
        )
        records = [(location, record) for location, record in by_row if record]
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
        keys = {"context": cells.pop(find_column(others, reserved[CONTEXT]) or "", None)}
        if is_spanwise_table:
            keys |= {kind: cells.pop(reserved[kind], None) for kind in (STATUS, REASON)}
            keys[STATUS] = str(keys[STATUS] or "ok").strip().lower()
            with expecting_data_layout(group[0].location, f"a list of items under {GIVEN}"):
                keys["given"] = json.loads(cells.pop(GIVEN, "null"))
            with expecting_data_layout(group[0].location, f"offsets under {STARTS}"):
                cells |= json.loads(cells.pop(STARTS, "{}"))
            keys |= {key: cells.pop(column, None) for key, column in provenance.items()}
            cells = {column.removeprefix("meta."): cell for column, cell in cells.items()}
        document = keys | {
            "id": str(cells.pop(id_key or "", f"{name}#{number}")),
            "text": next(iter(texts)),
            "records": [record for _, record in records],
            "meta": cells,
        }
        for located in jsonl.to_documents([Located(group[0].location, document)]):
            yield Located(located.location, located.value, [location for location, _ in records])


def _group_rows_by_document(
    rows: Sequence[NamedRow], id_column: str | None, text: str
) -> list[list[NamedRow]]:
    """Group a table's rows by the document that they belong to, in order of first appearance.

    A row with no id or text continues the document above, as with merged cells. Sentences may share
    the id of their paper, but only one text has a given `id`.
    """
    groups: list[list[NamedRow]] = []
    by_text: dict[object, dict[object, list[NamedRow]]] = defaultdict(dict)
    latest: dict[object, list[NamedRow]] = {}
    identity: object = None
    for row in rows:
        row_id, words = row.value.get(id_column or ""), row.value.get(text)
        identity = ("id", str(row_id)) if row_id is not None else words or identity
        by_words = by_text[identity]
        may_be_new_text = words is not None and by_words and normalise_name(id_column) != "id"
        if identity not in latest or (
            may_be_new_text and (words not in by_words or row.value.get(GIVEN))
        ):
            groups.append([])
            latest[identity] = groups[-1]
        elif may_be_new_text:
            latest[identity] = by_words[words]
        if words is not None:
            by_words[words] = latest[identity]
        latest[identity].append(row)
    return groups


def _list_computed_output_columns(names: list[str], reserved: Mapping[str, str]) -> list[str]:
    """List the columns that spanwise computes for a table: page, evidence and rejection count."""
    before_reason = (name for name, after in pairwise(names) if after == reserved[REASON])
    counts = [name for name in before_reason if name in (REJECTED, f"{DOCUMENT}_{REJECTED}")]
    return [reserved[PAGE], reserved[EVIDENCE], reserved[OTHER_EVIDENCE], *counts]


def infer_task_fields_from_table(rows: Sequence[NamedRow]) -> Fields | None:
    """Infer a task's fields from the columns of a spanwise output table, or else return None."""
    names = list(rows[0].value)
    pages = [index for index, name in enumerate(names) if name in (PAGE, f"{DOCUMENT}_{PAGE}")]
    if TEXT not in names or not pages:
        return None
    listed = names[2 : pages[-1]]
    linked = [
        path for path in listed if {f"{path}_start", f"{path}_id", f"{path}_link"} <= {*listed}
    ]
    link_columns = {f"{path}_{part}" for path in linked for part in LINK_PARTS}
    days = {f"{path}_{DAY}" for path in listed if {f"{path}_start", f"{path}_value"} <= {*listed}}
    days -= {name.removesuffix("_start") for name in listed if name.endswith("_start")}
    listed = [name for name in listed if name not in link_columns | days]
    fields = dict[str, Any]()
    for path in listed:
        if path == CONFIDENCE and _find_confidence_column(rows, [path]):
            continue
        if strip_start_end_suffix(path) != normalise_name(path) and strip_start_end_suffix(
            path
        ) in map(normalise_name, listed):
            continue
        group, _, name = path.rpartition(".")
        is_mention = f"{path}_start" in listed
        field: dict[str, Any] = {"kind": "mention" if is_mention else "text", "optional": True}
        if group:
            holder = fields.setdefault(group, {"kind": "group", "optional": True, "fields": {}})
            holder["fields"][name] = field
        else:
            holder = fields[name] = field
        starts = [row.value[f"{path}_start"] for row in rows] if is_mention else []
        if any(isinstance(start, list) or JOINER in str(start) for start in starts):
            holder["list"] = True
        if any(isinstance(inner, list) for start in starts for inner in as_list(start)):
            field["list"] = True
    return {name: Field.model_validate(field) for name, field in fields.items()}


def _find_confidence_column(rows: Sequence[NamedRow], names: Sequence[str]) -> str | None:
    """Return the column called `confidence`, if all its cells are empty or numbers from 0 to 1."""
    if (column := find_column(names, CONFIDENCE)) is None:
        return None
    cells = (row.value.get(column) for row in rows)
    numbers = [parse_confidence(cell) for cell in cells if cell is not None]
    return column if all(number is not None and 0 <= number <= 1 for number in numbers) else None
