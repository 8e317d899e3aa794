"""Read documents from JSON objects and from rows of tables, whichever program wrote them."""

import logging
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import chain, count, islice
from pathlib import Path
from typing import Any

from spanwise.core.document import Document
from spanwise.core.errors import UsageError
from spanwise.core.task import Task
from spanwise.io.labelling import labelstudio, labelstudio_table, spans, tokenised
from spanwise.io.located import Located, OnError, raise_error
from spanwise.io.standoff import bioc
from spanwise.io.standoff.annotations import Article
from spanwise.io.syntax import jsonl
from spanwise.io.tables import columns, read, unflatten
from spanwise.io.tables.columns import NamedRow
from spanwise.io.tables.sheet import ColumnType, OwnColumns

log = logging.getLogger(__name__)

Found = Iterable[Located[Document] | Article]


@dataclass(frozen=True)
class StructuredReader:
    task: Task | None = None
    labelled: bool = False
    """If true, annotations are read too, in the shape of the task if there is one."""
    column: str | None = None
    on_error: OnError = raise_error
    id_column: str | None = None
    own_columns: OwnColumns = field(default_factory=dict)
    """The columns of each table that is read are added here, so that the output can keep them."""

    def read_json(self, values: Iterable[Located[Any]], name: str) -> Found:
        """Read JSON values. The first one shows which program wrote them."""
        plain = (each for value in values for each in tokenised.from_spacy(value))
        first, objects = self._look_ahead(
            each if isinstance(each.value, dict) else Located(each.location, {"text": each.value})
            for each in plain
        )
        if not first:
            return []
        if labelstudio.is_task(first[0].value):
            tasks = list(objects)
            return labelstudio.read_label_studio(tasks, name, self.column, labelled=self.labelled)
        if bioc.is_bioc(first[0].value):
            return bioc.read_json(objects)
        if (annotated := self._read_annotated(first, objects, Path(name).name, {})) is not None:
            return annotated
        if self.labelled and self.task and labelstudio_table.is_export(first[0].value):
            return self.read_table(first, Path(name).name)
        objects = columns.having_ids(objects, self.id_column, self.on_error)
        with_text = columns.move_text_to_text_key(objects, self.column, self.id_column)
        return jsonl.to_documents(with_text, self.on_error)

    def read_table(self, rows: Iterable[NamedRow], name: str) -> Found:
        """Read a table that has a document on each row or, if it is labelled, a record on each."""
        return self._read_rows(rows, name, {}, {})

    def read_parquet(self, path: Path) -> Found:
        schema = read.read_schema(path)
        types = dict(zip(schema.names, schema.types, strict=True))
        partition = {k: v for k, v in read.find_partition(path).items() if k not in types}
        rows = (Located(row.location, row.value | partition) for row in read.read_parquet(path))
        return self._read_rows(rows, read.name_in_dataset(path), read.tag_names(schema), types)

    def read_workbook(self, path: Path) -> Found:
        """Read a workbook. A sheet that cannot be used is skipped, as long as another one can."""
        sheets = {name: rows for name, rows in read.read_workbook(path).items() if rows}
        found = list[Located[Document] | Article]()
        faults = []
        for name, rows in sheets.items():
            table = columns.name_cells(rows, self.column, self.on_error)
            try:
                found += self.read_table(
                    table, f"{path.name}:{name}" if len(sheets) > 1 else path.name
                )
            except columns.ColumnError as error:
                faults.append(error)
        if faults and not found:
            raise faults[0]
        for fault in faults:
            log.warning("A sheet is passed over. %s", fault)
        return found

    def _read_rows(
        self,
        rows: Iterable[NamedRow],
        name: str,
        tags: tokenised.TagNames,
        types: Mapping[str, ColumnType],
    ) -> Found:
        first, rows = self._look_ahead(rows)
        if not first:
            return []
        is_ours = columns.TEXT in first[0].value
        known = columns.ColumnNames(self.column, self.id_column, types, self.own_columns)
        if not is_ours and (annotated := self._read_annotated(first, rows, name, tags)) is not None:
            return annotated
        if self.labelled and (is_ours or not isinstance(first[0].value.get("records"), list)):
            fields = self.task.all_fields if self.task else unflatten.fields_in(first)
            if fields is not None:
                if not is_ours and labelstudio_table.is_export(first[0].value):
                    first = labelstudio_table.to_record_rows(first, fields)
                return unflatten.documents_in(first, fields, known, name) if first else []
        ids = (f"{name}#{number}" for number in count(1))
        rows = columns.having_ids(rows, self.id_column, self.on_error)
        documents = columns.rows_to_documents(rows, known, ids)
        return jsonl.to_documents(_with_text(documents, is_ours), self.on_error)

    def _read_annotated(
        self,
        first: list[NamedRow],
        objects: Iterable[NamedRow],
        name: str,
        tags: tokenised.TagNames,
    ) -> Found | None:
        """Read objects that list tokens or spans. Return None if these do not."""
        if (
            self.labelled
            and spans.has_spans(first)
            and not tokenised.has_only_tokens(first[0].value, self.column)
        ):
            return spans.read_spans(first, name, self.column)
        key = tokenised.tags_key(first, tags) if self.labelled else None
        if not key and not tokenised.has_only_tokens(first[0].value, self.column):
            return None
        if self.labelled and not key and not self.task:
            log.warning("%s: its tokens have no tags, so its other keys stay in meta", name)
        if self.task and not key:
            raise UsageError(
                f'{first[0].location}: no tags, such as B-PER; list them as "ner_tags"'
            )
        return tokenised.read_tokenised(objects, name, key, tags)

    def _look_ahead(self, objects: Iterable[NamedRow]) -> tuple[list[NamedRow], Iterable[NamedRow]]:
        """Return the objects that show a file's form, and then all of them.

        Labels may start anywhere, so all labelled objects count. Texts have to stream.
        """
        remaining = iter(objects)
        first = list(islice(remaining, None if self.labelled else 1))
        return first, chain(first, remaining)


def _with_text(documents: Iterable[NamedRow], is_ours: bool) -> Iterator[NamedRow]:
    """Leave out rows without a text, such as totals. In our tables, those continue a document."""
    blank = []
    for each in documents:
        if columns.is_blank([each.value["text"]]) and not each.value.get("records"):
            blank.append(each.location)
        else:
            yield each
    if blank and not is_ours:
        log.warning("%s: rows without a text are passed over (%s)", blank[0], f"{len(blank):,}")
