"""Read documents from JSON objects and from rows of tables, whichever program wrote them."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, count, islice
from pathlib import Path
from typing import Any

from spanwise.core.document import Document
from spanwise.core.errors import UsageError
from spanwise.core.task import Task
from spanwise.io.labelling import (
    classes,
    labelstudio,
    labelstudio_table,
    research,
    spans,
    tokenised,
)
from spanwise.io.located import Located, OnError, raise_error
from spanwise.io.standoff import bioc
from spanwise.io.standoff.annotations import AnnotatedText
from spanwise.io.syntax import jsonl
from spanwise.io.tables import columns, unflatten
from spanwise.io.tables.columns import NamedRow
from spanwise.io.tables.documents import (
    TableColumnHints,
    normalise_text_and_id_keys,
    require_row_ids,
    rows_to_documents,
)
from spanwise.io.tables.sheet import InputColumns, InputTable

log = logging.getLogger(__name__)

Contents = Iterable[Located[Document] | AnnotatedText]
"""The documents of a file, or its articles, whose annotations have yet to become records."""


@dataclass(frozen=True)
class JsonAndTableReader:
    """A reader of documents from JSON objects and table rows, whose keys reveal their format."""

    task: Task | None = None
    labelled: bool = False
    """Whether annotations are read too, in the shape of the task if there is one."""
    column: str | None = None
    """The column or key that the user named as the one with the text."""
    on_error: OnError = raise_error
    id_column: str | None = None
    input_columns: InputColumns = field(default_factory=dict)
    """The further columns of the tables read so far, which the output is to keep."""

    def read_json(self, values: Iterable[Located[Any]], name: str) -> Contents:
        """Read documents from JSON values, detecting the format, such as BioC, from the first."""
        plain = (item for value in values for item in tokenised.flatten_spacy_training_data(value))
        first, objects = self._look_ahead(
            item if isinstance(item.value, dict) else Located(item.location, {"text": item.value})
            for item in plain
        )
        if not first:
            return []
        if labelstudio.is_label_studio_task(first[0].value):
            tasks = list(objects)
            return labelstudio.read_label_studio(tasks, name, self.column, labelled=self.labelled)
        if bioc.is_bioc(first[0].value):
            return bioc.read_bioc_json(objects)
        if research.has_research_layout(first[0].value) and not self.column:
            return research.read_research_layout(list(objects), name, self.task)
        if (annotated := self._read_annotated(first, objects, Path(name).name, {})) is not None:
            return annotated
        if self.labelled and self.task and _has_flat_labels(first, self.task):
            return self.read_table(InputTable(Path(name).name, first))
        objects = require_row_ids(objects, self.id_column, self.on_error)
        with_text = normalise_text_and_id_keys(objects, self.column, self.id_column)
        return jsonl.to_documents(with_text, self.on_error)

    def read_tables(self, tables: Sequence[InputTable]) -> Contents:
        """Read documents from each sheet of a file, skipping unusable sheets if any is usable."""
        if len(tables) == 1:
            return self.read_table(tables[0])
        contents = list[Located[Document] | AnnotatedText]()
        faults = []
        for table in tables:
            try:
                contents += self.read_table(table)
            except columns.MissingColumnError as error:
                faults.append(error)
        if faults and not contents:
            raise faults[0]
        for fault in faults:
            log.warning("A sheet is passed over. %s", fault)
        return contents

    def read_table(self, table: InputTable) -> Contents:
        """Read documents from a table that has a document per row or, if labelled, a record."""
        name, tags = table.name, table.tag_names
        first, rows = _peek(table.rows, 1)
        if not first:
            return []
        is_spanwise_table = columns.TEXT in first[0].value
        hints = TableColumnHints(self.column, self.id_column, table.types, self.input_columns)
        if (
            self.labelled
            and self.task
            and unflatten.can_stream(first[0], self.task.all_fields, hints)
        ):
            return unflatten.stream_documents(rows, self.task.all_fields, hints, name)
        first, rows = self._look_ahead(rows)
        if (
            not is_spanwise_table
            and (annotated := self._read_annotated(first, rows, name, tags)) is not None
        ):
            return annotated
        if self.labelled and (
            is_spanwise_table or not isinstance(first[0].value.get("records"), list)
        ):
            fields = (
                self.task.all_fields if self.task else unflatten.infer_task_fields_from_table(first)
            )
            if fields is not None:
                if not is_spanwise_table and labelstudio_table.is_label_studio_export_row(
                    first[0].value
                ):
                    first = labelstudio_table.keep_last_annotations(first)
                if not is_spanwise_table:
                    first = classes.spread_labels_over_rows(first, fields, tags)
                return (
                    unflatten.record_rows_to_documents(first, fields, hints, name) if first else []
                )
        ids = (f"{name}#{number}" for number in count(1))
        rows = require_row_ids(rows, self.id_column, self.on_error)
        documents = rows_to_documents(rows, hints, ids)
        return jsonl.to_documents(
            _skip_rows_without_text(documents, is_spanwise_table), self.on_error
        )

    def _read_annotated(
        self,
        first: list[NamedRow],
        objects: Iterable[NamedRow],
        name: str,
        tags: tokenised.TagNames,
    ) -> Contents | None:
        """Read rows in a token-tag or span annotation format. Return None for any other rows."""
        if (
            self.labelled
            and spans.has_span_annotations(first)
            and not tokenised.has_tokens_but_no_text(first[0].value, self.column)
        ):
            return spans.read_span_annotations(first, name, self.column)
        key = tokenised.find_ner_tags_key(first, tags) if self.labelled else None
        if not key and not tokenised.has_tokens_but_no_text(first[0].value, self.column):
            return None
        if self.labelled and not key and not self.task:
            log.warning("%s: its tokens have no tags, so its other keys stay in meta", name)
        if self.task and not key:
            raise UsageError(
                f'{first[0].location}: no tags, such as B-PER; list them as "ner_tags"'
            )
        return tokenised.read_tokenised_texts(objects, name, key, tags)

    def _look_ahead(self, objects: Iterable[NamedRow]) -> tuple[list[NamedRow], Iterable[NamedRow]]:
        """Peek at rows to detect a file's format. Return the sample and an iterator of all rows.

        For labelled input the sample is every row, as labels may start anywhere. Otherwise, and
        for spanwise's own documents, it is the first row, so that they can stream.
        """
        first, objects = _peek(objects, 1)
        is_own = any(
            "text" in row.value and isinstance(row.value.get("records"), list) for row in first
        )
        return _peek(objects, None) if self.labelled and not is_own else (first, objects)


def _has_flat_labels(rows: Sequence[NamedRow], task: Task) -> bool:
    """Tell whether JSON objects have labels under keys of their own, as a table's rows do."""
    if labelstudio_table.is_label_studio_export_row(rows[0].value):
        return True
    has_records = any("records" in row.value for row in rows)
    return not has_records and bool(classes.find_label_columns(rows, task.fields))


def _peek(rows: Iterable[NamedRow], count: int | None) -> tuple[list[NamedRow], Iterable[NamedRow]]:
    remaining = iter(rows)
    first = list(islice(remaining, count))
    return first, chain(first, remaining)


def _skip_rows_without_text(
    documents: Iterable[NamedRow], is_spanwise_table: bool
) -> Iterator[NamedRow]:
    """Skip the table rows that have no document text, such as totals, and warn of them.

    In a table that spanwise wrote, those rows continue a document, and so need no warning.
    """
    blank = []
    for document in documents:
        if columns.are_cells_blank([document.value["text"]]) and not document.value.get("records"):
            blank.append(document.location)
        else:
            yield document
    if blank and not is_spanwise_table:
        log.warning("%s: rows without a text are passed over (%s)", blank[0], f"{len(blank):,}")
