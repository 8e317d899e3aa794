"""Flatten documents into one table that has a record on each row."""

import json
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from typing import Any

from pydantic_core import to_jsonable_python

from spanwise.core.document import LAYOUT, SECTION, Document
from spanwise.core.record import CONFIDENCE, Record, mentions_in, other_readings
from spanwise.core.task import Task
from spanwise.io.evidence import Evidence
from spanwise.io.tables.cells import (
    Column,
    declare_columns,
    joined_cells,
    name_columns,
    record_cells,
)
from spanwise.io.tables.columns import DOCUMENT, TEXT, key
from spanwise.io.tables.sheet import ColumnType, OwnColumns

STATUS, PAGE, EVIDENCE, OTHER_EVIDENCE = "status", "page", "evidence", "other_evidence"
REJECTED, REASON, CONTEXT = "rejected", "reason", "context"
GIVEN = "document_given"
"""A typed table lists a document's given items here, as JSON, even those without a record."""

MAX_CELL_LENGTH = 32_767

_AFTER_FIELDS = (PAGE, EVIDENCE, OTHER_EVIDENCE, REJECTED, REASON)
_TRUTH = {"yes": True, "true": True, "no": False, "false": False}


def reserved_columns(taken: Iterable[str]) -> dict[str, str]:
    """Name the columns that we add. One gets a prefix if a field already has its name."""
    keys = set(map(key, taken))
    names = (DOCUMENT, STATUS, *_AFTER_FIELDS, CONTEXT)
    return {name: f"{DOCUMENT}_{name}" if name in keys else name for name in names}


def list_own_columns(columns: Sequence[str], reserved: Mapping[str, str]) -> list[str]:
    """List the columns of one of our tables that came from the user's input."""
    if reserved[REASON] not in columns:
        return []
    after = columns[columns.index(reserved[REASON]) + 1 :]
    return [name for name in after if name not in (reserved[CONTEXT], GIVEN, TEXT)]


class Table:
    """A table has a row for each record, and one for each document that has none.

    A document's whole text is on its first row only. This class is for spreadsheets, which people
    read: its lists are text, and it has an optional column only if some row fills that.
    """

    _longest_text: int | None = MAX_CELL_LENGTH

    def __init__(
        self,
        documents: Iterable[Document],
        task: Task | None,
        own_columns: OwnColumns,
        earlier: Sequence[str] = (),
    ) -> None:
        """Iterate `documents` once, to find the columns that the task and the input lack.

        If the table is to join one with these `earlier` columns, each of those keeps its meaning.
        """
        self._documents = documents
        self.losses = Counter[str]()
        found: dict[Column, None] = {}
        meta, unused = dict(own_columns), self._list_optional()
        for document in documents:
            found |= {each: None for record in document.records for each in record_cells(record)}
            meta |= {
                name: None for name in document.meta if name not in meta and name not in LAYOUT
            }
            unused -= {CONTEXT} if document.context else set()
            unused -= {OTHER_EVIDENCE} if any(map(other_readings, document.records)) else set()
        fields = name_columns(declare_columns(task.all_fields) if task else {}).values()
        theirs = list_own_columns(earlier, reserved_columns(fields))
        self._declared = self._declare_fields(task, dict.fromkeys(theirs) if earlier else meta)
        self._names = {
            column: f"record_{name}" if name in theirs else name
            for column, name in name_columns([*self._declared, *found]).items()
        }
        # The first release had no count of rejections, so a user's column keeps that name.
        yielding = (name for name in (theirs if earlier else meta) if key(name) == REJECTED)
        own = self.own_names = reserved_columns([*self._names.values(), *yielding])
        middle = [own[name] for name in _AFTER_FIELDS if name not in unused]
        ours = [own[DOCUMENT], own[STATUS], *self._names.values(), *middle]
        last = [TEXT] if CONTEXT in unused else [own[CONTEXT], TEXT]
        if task and task.given and GIVEN not in unused:
            last.insert(0, GIVEN)
        taken = set(map(key, [*ours, *last, *(name for name in earlier if name not in theirs)]))
        self.meta_columns = {name: _name_own(name, taken, meta) for name in meta}
        self.columns = [*ours, *self.meta_columns.values(), *last]
        self.types: Mapping[str, ColumnType] = (
            {own[name]: "string" for name in own if name != DOCUMENT}
            | {TEXT: "string", GIVEN: "string", own[PAGE]: "int64", own[REJECTED]: "int64"}
            | {name: self._declared.get(column) for column, name in self._names.items()}
            | {name: meta[column] for column, name in self.meta_columns.items()}
        )

    def __iter__(self) -> Iterator[list[Any]]:
        for document in self._documents:
            yield from ([row.get(name) for name in self.columns] for row in self._rows(document))

    def _declare_fields(
        self, task: Task | None, own_columns: OwnColumns
    ) -> dict[Column, ColumnType]:
        return declare_columns(task.all_fields) if task else {}

    def _list_optional(self) -> set[str]:
        return {OTHER_EVIDENCE, CONTEXT, GIVEN}

    def _record_cells(self, record: Record) -> dict[Column, Any]:
        return joined_cells(record)

    def _meta_cell(self, value: Any) -> Any:
        return json.dumps(value, ensure_ascii=False) if isinstance(value, dict | list) else value

    def _rows(self, document: Document) -> Iterator[dict[str, Any]]:
        own, longest = self.own_names, self._longest_text
        evidence = Evidence(document)
        shared = {
            own[DOCUMENT]: document.id,
            own[STATUS]: document.status,
            own[REJECTED]: len(document.rejected),
            own[REASON]: document.reason,
        }
        shared |= {
            c: self._meta_cell(document.meta.get(name)) for name, c in self.meta_columns.items()
        }
        whole = {TEXT: document.text, own[CONTEXT]: document.context}
        whole[GIVEN] = json.dumps(to_jsonable_python(document.given), ensure_ascii=False)
        self.losses["empty texts"] += bool(longest) and not document.text
        if longest and len(document.text) > longest:
            self.losses[f"texts of over {longest:,} characters"] += 1
            del whole[TEXT]
        for mention in mentions_in(document.records):
            self.losses["the gaps in discontinuous mentions"] += bool(mention.fragments)
        self.losses["entities"] += len(document.entities)
        for record in document.records or [{}]:
            location = {
                own[PAGE]: evidence.page(record),
                own[EVIDENCE]: evidence.sentences(record),
                own[OTHER_EVIDENCE]: evidence.other_sentences(record),
            }
            cells = self._record_cells(record)
            crowded_out = (cell for each, cell in cells.items() if each not in self._names)
            self.losses["parts of mentions whose column a field has"] += any(crowded_out)
            yield location | shared | whole | {n: cells.get(c) for c, n in self._names.items()}
            whole = {}


class TypedTable(Table):
    """This table is for programs. Its columns and their types follow from the task and the input,
    and not from what was found, so that the tables of different days make one dataset.
    """

    _longest_text = None

    def _declare_fields(
        self, task: Task | None, own_columns: OwnColumns
    ) -> dict[Column, ColumnType]:
        if task is None:
            return {}
        declared = declare_columns(task.all_fields)
        for path in task.boolean_fields:
            declared[path, ""] = _with_members(declared[path, ""], "bool")
        declared.setdefault((CONFIDENCE, ""), "float64")
        if SECTION not in map(key, own_columns):  # An input with that column is no article.
            declared.setdefault((SECTION, ""), "string")
        return declared

    def _list_optional(self) -> set[str]:
        return set()

    def _record_cells(self, record: Record) -> dict[Column, Any]:
        cells = record_cells(record, list(self._declared))
        return {each: self._fit(cell, self._declared.get(each)) for each, cell in cells.items()}

    def _meta_cell(self, value: Any) -> Any:
        return value

    def _fit(self, cell: Any, kind: ColumnType) -> Any:
        if isinstance(cell, list) and isinstance(kind, list):
            return [self._fit(each, kind[0]) for each in cell]
        if kind == "bool" and isinstance(cell, str):
            return _TRUTH.get(cell.lower(), cell)
        if kind == "float64" and type(cell) is int:
            return float(cell)
        if kind == "int64" and isinstance(cell, int) and cell.bit_length() > 63:
            self.losses["whole numbers of over 63 bits"] += 1  # A model may write any number.
            return None
        return cell


def _name_own(name: str, ours: Container[str], theirs: Container[str]) -> str:
    """Give a user's column a prefix if one of ours has its name, and more until it is unique."""
    column = name
    while key(column) in ours or (column != name and column in theirs):
        column = f"meta.{column}"
    return column


def _with_members(kind: ColumnType, member: str) -> ColumnType:
    return [_with_members(kind[0], member)] if isinstance(kind, list) else member
