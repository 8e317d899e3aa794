"""Flatten documents into one table that has a record on each row."""

import json
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from typing import Any

from pydantic_core import to_jsonable_python

from spanwise.core.document import EXTRACTED_AT, OFFSET_KEYS, PROVENANCE_KEYS, SECTION, Document
from spanwise.core.fields import leaf_fields
from spanwise.core.record import CONFIDENCE, Record, list_alternative_mention_spans, mentions_in
from spanwise.core.task import Task
from spanwise.io.evidence import EvidenceFinder
from spanwise.io.tables.cells import (
    DAY,
    Column,
    flatten_record_to_cells,
    keep_whole_dates,
    name_record_columns,
    record_to_spreadsheet_cells,
    task_fields_to_columns,
)
from spanwise.io.tables.columns import DOCUMENT, TEXT, normalise_name
from spanwise.io.tables.sheet import ColumnType, InputColumns

STATUS, PAGE, EVIDENCE, OTHER_EVIDENCE = "status", "page", "evidence", "other_evidence"
REJECTED, REASON, CONTEXT = "rejected", "reason", "context"
GIVEN = "document_given"
"""The column of a typed table that lists a document's given items as JSON, answered or not."""
STARTS = "document_starts"
"""The column of a typed table that says, as JSON, where a document's pages or sections start."""

MAX_CELL_LENGTH = 32_767

_AFTER_FIELDS = (PAGE, EVIDENCE, OTHER_EVIDENCE, *PROVENANCE_KEYS, REJECTED, REASON)
_TRUTH = {"yes": True, "true": True, "no": False, "false": False}


def name_built_in_columns(taken: Iterable[str]) -> dict[str, str]:
    """Name an output table's built-in columns, such as `status`, prefixing any that clash."""
    keys = set(map(normalise_name, taken))
    names = (DOCUMENT, STATUS, *_AFTER_FIELDS, CONTEXT)
    return {name: f"{DOCUMENT}_{name}" if name in keys else name for name in names}


def list_passthrough_columns(columns: Sequence[str], reserved: Mapping[str, str]) -> list[str]:
    """List the columns of a spanwise output table that were copied from the user's input."""
    if reserved[REASON] not in columns:
        return []
    after = columns[columns.index(reserved[REASON]) + 1 :]
    return [name for name in after if name not in (reserved[CONTEXT], GIVEN, STARTS, TEXT)]


def find_provenance_columns(columns: Sequence[str], reserved: Mapping[str, str]) -> dict[str, str]:
    """Find the columns that say what made a spanwise table's records, which an older one lacks."""
    if not {reserved[PAGE], reserved[REASON]} <= {*columns}:
        return {}
    own = columns[columns.index(reserved[PAGE]) : columns.index(reserved[REASON])]
    keys = {name.removeprefix(f"{DOCUMENT}_"): name for name in own}
    return {key: name for key, name in keys.items() if key in PROVENANCE_KEYS}


class RecordsTable:
    """An output table with a row for each extracted record, and for each document with none.

    A document's whole text is on its first row only. The table is for spreadsheets, which people
    read: its lists are text, and it has an optional column only if some row fills that.
    """

    _longest_text: int | None = MAX_CELL_LENGTH

    def __init__(
        self,
        documents: Iterable[Document],
        task: Task | None,
        input_columns: InputColumns,
        earlier: Sequence[str] = (),
    ) -> None:
        """Work out an output table's columns from the task, the input and a pass over documents.

        If the table is to be appended to another, `earlier` lists that one's columns, which keep
        their meanings.
        """
        self._documents = documents
        self.losses = Counter[str]()
        in_records: dict[Column, None] = {}
        meta, unused = dict(input_columns), self._list_optional()
        for document in documents:
            for record in document.records:
                in_records |= dict.fromkeys(flatten_record_to_cells(record))
            meta |= {name: meta.get(name) for name in document.meta if name not in OFFSET_KEYS}
            unused -= {key for key in (CONTEXT, *PROVENANCE_KEYS) if getattr(document, key)}
            unused -= (
                {OTHER_EVIDENCE}
                if any(map(list_alternative_mention_spans, document.records))
                else set()
            )
        fields = name_record_columns(
            task_fields_to_columns(task.all_fields) if task else {}
        ).values()
        earlier_inputs = list_passthrough_columns(earlier, name_built_in_columns(fields))
        inputs = dict.fromkeys(earlier_inputs) if earlier else meta
        self._declared = self._declare_fields(task, inputs)
        self._names = {
            column: f"record_{name}" if name in earlier_inputs else name
            for column, name in name_record_columns([*self._declared, *in_records]).items()
        }
        # The first release had no count of rejections, so a user's column keeps that name.
        yielding = [name for name in inputs if normalise_name(name) == REJECTED]
        yielding += [name for name in earlier_inputs if normalise_name(name) in PROVENANCE_KEYS]
        reserved = self.reserved_names = name_built_in_columns([*self._names.values(), *yielding])
        middle = [reserved[name] for name in _AFTER_FIELDS if name not in unused]
        leading = [reserved[DOCUMENT], reserved[STATUS], *self._names.values(), *middle]
        last = [TEXT] if CONTEXT in unused else [reserved[CONTEXT], TEXT]
        if STARTS not in unused:
            last.insert(0, STARTS)
        if task and task.given and GIVEN not in unused:
            last.insert(0, GIVEN)
        earlier_others = (name for name in earlier if name not in earlier_inputs)
        taken = set(map(normalise_name, [*leading, *last, *earlier_others]))
        self.meta_columns = {name: _prefix_clashing_column_name(name, taken, meta) for name in meta}
        self.columns = [*leading, *self.meta_columns.values(), *last]
        self.types: Mapping[str, ColumnType] = (
            {reserved[name]: "string" for name in reserved if name != DOCUMENT}
            | {TEXT: "string", GIVEN: "string", STARTS: "string"}
            | {reserved[EXTRACTED_AT]: self._choose_time_type()}
            | {reserved[PAGE]: "int64", reserved[REJECTED]: "int64"}
            | {name: self._declared.get(column) for column, name in self._names.items()}
            | {name: meta[column] for column, name in self.meta_columns.items()}
        )

    def __iter__(self) -> Iterator[list[Any]]:
        for document in self._documents:
            for row in self._make_rows(document):
                yield [row.get(name) for name in self.columns]

    def _declare_fields(
        self, task: Task | None, input_columns: InputColumns
    ) -> dict[Column, ColumnType]:
        return task_fields_to_columns(task.all_fields) if task else {}

    def _list_optional(self) -> set[str]:
        return {OTHER_EVIDENCE, CONTEXT, GIVEN, STARTS, *PROVENANCE_KEYS}

    def _choose_time_type(self) -> ColumnType:
        return "string"

    def _make_record_cells(self, record: Record) -> dict[Column, Any]:
        return record_to_spreadsheet_cells(record)

    def _make_meta_cell(self, value: Any) -> Any:
        return json.dumps(value, ensure_ascii=False) if isinstance(value, dict | list) else value

    def _make_rows(self, document: Document) -> Iterator[dict[str, Any]]:
        reserved, longest = self.reserved_names, self._longest_text
        evidence = EvidenceFinder(document)
        shared = {
            reserved[DOCUMENT]: document.id,
            reserved[STATUS]: document.status,
            reserved[REJECTED]: len(document.rejected),
            reserved[REASON]: document.reason,
            **{reserved[key]: getattr(document, key) for key in PROVENANCE_KEYS},
        }
        for name, column in self.meta_columns.items():
            shared[column] = self._make_meta_cell(document.meta.get(name))
        whole = {TEXT: document.text, reserved[CONTEXT]: document.context}
        whole[GIVEN] = json.dumps(to_jsonable_python(document.given), ensure_ascii=False)
        starts = {key: document.meta[key] for key in OFFSET_KEYS if key in document.meta}
        whole[STARTS] = json.dumps(starts, ensure_ascii=False) if starts else None
        self.losses["empty texts"] += bool(longest) and not document.text
        if longest and len(document.text) > longest:
            self.losses[f"texts of over {longest:,} characters"] += 1
            del whole[TEXT]
        for mention in mentions_in(document.records):
            self.losses["the gaps in discontinuous mentions"] += bool(mention.fragments)
        self.losses["entities"] += len(document.entities)
        for record in document.records or [{}]:
            location = {
                reserved[PAGE]: evidence.page(record),
                reserved[EVIDENCE]: evidence.quote_sentences(record),
                reserved[OTHER_EVIDENCE]: evidence.quote_other_sentences(record),
            }
            cells = self._make_record_cells(record)
            crowded_out = (cell for column, cell in cells.items() if column not in self._names)
            self.losses["parts of mentions whose column a field has"] += any(crowded_out)
            named = {name: cells.get(column) for column, name in self._names.items()}
            yield location | shared | whole | named
            whole = {}


class TypedRecordsTable(RecordsTable):
    """A table of extracted records with typed and list columns, for Parquet and DataFrames.

    Its columns and their types follow from the task and the input, and not from what was found, so
    that the tables of different days make one dataset.
    """

    _longest_text = None

    def _declare_fields(
        self, task: Task | None, input_columns: InputColumns
    ) -> dict[Column, ColumnType]:
        if task is None:
            return {}
        declared = task_fields_to_columns(task.all_fields)
        for path in task.boolean_fields:
            declared[path, ""] = _replace_list_element_type(declared[path, ""], "bool")
        for path, field in leaf_fields(task.all_fields):
            if field.value == "date":
                declared[path, DAY] = _replace_list_element_type(declared[path, "value"], "date32")
        declared.setdefault((CONFIDENCE, ""), "float64")
        if SECTION not in map(
            normalise_name, input_columns
        ):  # An input with that column is no article.
            declared.setdefault((SECTION, ""), "string")
        return declared

    def _list_optional(self) -> set[str]:
        return set()

    def _choose_time_type(self) -> ColumnType:
        import pyarrow

        kind: ColumnType = pyarrow.timestamp("ms", "UTC")
        return kind

    def _make_record_cells(self, record: Record) -> dict[Column, Any]:
        cells = flatten_record_to_cells(record, list(self._declared))
        for path, part in self._declared:
            if part == DAY and (path, "value") in cells:
                cells[path, DAY] = keep_whole_dates(cells[path, "value"])
        return {column: self._fit(cells[column], self._declared.get(column)) for column in cells}

    def _make_meta_cell(self, value: Any) -> Any:
        return value

    def _fit(self, cell: Any, kind: ColumnType) -> Any:
        if isinstance(cell, list) and isinstance(kind, list):
            return [self._fit(member, kind[0]) for member in cell]
        if kind == "bool" and isinstance(cell, str):
            return _TRUTH.get(cell.lower(), cell)
        if kind == "float64" and type(cell) is int:
            return float(cell)
        if kind == "int64" and isinstance(cell, int) and cell.bit_length() > 63:
            self.losses["whole numbers of over 63 bits"] += 1  # A model may write any number.
            return None
        return cell


def _prefix_clashing_column_name(
    name: str, reserved: Container[str], input_columns: Container[str]
) -> str:
    """Prefix an input column's name with "meta." until it clashes with no output column."""
    column = name
    while normalise_name(column) in reserved or (column != name and column in input_columns):
        column = f"meta.{column}"
    return column


def _replace_list_element_type(kind: ColumnType, member: str) -> ColumnType:
    return [_replace_list_element_type(kind[0], member)] if isinstance(kind, list) else member
