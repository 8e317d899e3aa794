"""Append to a folder of Parquet files, all of which have the same columns and types."""

import json
import logging
import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count, islice
from pathlib import Path
from typing import Any, BinaryIO

import pyarrow
import pyarrow.compute
import pyarrow.parquet

from spanwise.core.document import EXTRACTOR, PROVENANCE_KEYS, SECTION, Document
from spanwise.core.errors import UsageError
from spanwise.core.fields import leaf_fields
from spanwise.core.task import Task
from spanwise.io.saving.folders import MergingOutputFolder
from spanwise.io.saving.output import AtomicOutput, replace_file_keeping_permissions
from spanwise.io.tables.arrow import cells_fit_arrow_type, find_common_arrow_type, to_arrow_array
from spanwise.io.tables.cells import DAY, keep_whole_dates
from spanwise.io.tables.columns import DOCUMENT, TEXT, cell_to_json_value
from spanwise.io.tables.flatten import (
    CONTEXT,
    GIVEN,
    PAGE,
    REASON,
    REJECTED,
    STARTS,
    STATUS,
    TypedRecordsTable,
    find_provenance_columns,
    list_passthrough_columns,
)
from spanwise.io.tables.parquet import read_parquet_rows, read_schema, write_parquet
from spanwise.io.tables.sheet import InputColumns
from spanwise.io.writing import warn_of_format_data_loss
from spanwise.pipeline.appending.index import AppendProgressIndex, PendingDocumentUpdate, Position
from spanwise.pipeline.appending.journal import apply_document_update, get_append_journal_path

log = logging.getLogger(__name__)


_PART = re.compile(r"part-(\d+)\.parquet")
_DOCUMENTS_IN_FILE = 100_000
"""The most documents in one file, which is written anew whenever one of them changes."""


class AppendableParquetOutput:
    """A folder of Parquet files, or a single Parquet file, that `--append` adds documents to."""

    def __init__(self, path: Path, task: Task, input_columns: InputColumns) -> None:
        self._is_file = path.is_file()
        self.output = (
            AtomicOutput(path) if self._is_file else MergingOutputFolder(path, lambda _: True)
        )
        self.journal_path = get_append_journal_path(path) if self._is_file else path / ".journal"
        self._task = task
        self._input_columns = input_columns
        self._empty_table = TypedRecordsTable([], task, {})
        self._names = self._empty_table.reserved_names
        dates = (path for path, field in leaf_fields(task.all_fields) if field.value == "date")
        self._day_columns = {f"{path}_{DAY}": f"{path}_value" for path in dates}
        """The name of each column of dates, with that of the values which they are read from."""

    def list_files(self) -> list[Path]:
        if self._is_file:
            return [self.output.path]
        files = sorted(self.output.path.glob("[!._]*"))
        if other := [file for file in files if file.suffix != ".parquet" or file.is_dir()]:
            raise UsageError(
                f"{other[0]} is no Parquet file; append to a folder that has no others"
            )
        return files

    def read_documents(self, file: Path) -> Iterator[tuple[Position, Document]]:
        """Yield each document of a Parquet file, without records, by its id and repeat number."""
        names, seen = self._names, Counter[str]()
        columns = read_schema(file).names
        user_columns = list_passthrough_columns(columns, names)
        built_in = [names[column] for column in (DOCUMENT, STATUS, REASON, CONTEXT)] + [GIVEN]
        built_in += [STARTS, find_provenance_columns(columns, names).get(EXTRACTOR, "")]
        wanted = [column for column in (*built_in, TEXT, *user_columns) if column in columns]
        for row in read_parquet_rows(file, wanted):
            if (text := row.value[TEXT]) is None:
                continue
            name, status, reason, context, given, starts, extractor = map(row.value.get, built_in)
            filled = (column for column in user_columns if row.value[column] is not None)
            meta = {column.removeprefix("meta."): row.value[column] for column in filled}
            meta |= json.loads(starts or "{}")
            given = json.loads(given) if given else []
            document = Document(id=name, text=text, context=context, given=given)
            rest = {"status": status, "reason": reason, "meta": meta, EXTRACTOR: extractor}
            yield (str(name), seen[str(name)]), document.model_copy(update=rest)
            seen[str(name)] += 1

    def list_incomplete(self, file: Path) -> set[str]:
        """List the documents whose records have a page or a section, but no offsets for those."""
        id_column, page = self._names[DOCUMENT], self._names[PAGE]
        stored = read_schema(file).names
        places = [name for name in stored[: stored.index(page) + 1] if name in (page, SECTION)]
        places = [name for name in places if name not in self._task.all_fields]
        placed, whole = set[str](), set[str]()
        for row in read_parquet_rows(file, [id_column, *places, *{STARTS} & {*stored}]):
            if row.value.get(STARTS):
                whole.add(str(row.value[id_column]))
            if any(map(row.value.get, places)):
                placed.add(str(row.value[id_column]))
        return placed - whole

    def needs_migration(self) -> bool:
        return any(STARTS not in read_schema(file).names for file in self.list_files())

    def find_misfit(self, file: Path, *, is_vouched_for: bool) -> str | None:
        """Describe how a Parquet file's columns differ from a task's, or return None."""
        schema, expected = read_schema(file), self._empty_table
        later = (expected.reserved_names[name] for name in (REJECTED, *PROVENANCE_KEYS))
        optional = *later, GIVEN, STARTS, SECTION, *self._day_columns
        for name in expected.columns:
            if name in optional or name.endswith(("_low", "_high", "_unit")):
                continue
            if name not in schema.names:
                return (
                    f"it has no column '{name}'; if spanwise 0.1 wrote it, convert it with --task"
                )
            is_list = pyarrow.types.is_list(schema.field(name).type)
            if not is_vouched_for and is_list != isinstance(expected.types.get(name), list):
                return f"its column '{name}' has another type"
        fields = schema.names[: schema.names.index(expected.reserved_names[PAGE])]
        unknown = (name for name in fields if name not in expected.columns and not is_vouched_for)
        return next((f"it has the column '{name}'" for name in unknown), None)

    def merge(self, index: AppendProgressIndex, journal: BinaryIO) -> None:
        """Merge newly extracted documents into a Parquet output, removing old versions first.

        So no document is ever there twice. If the merge is cut short, the journal still has all
        that is missing, and it is done again.
        """
        files = self.list_files()
        earlier = read_schema(files[0]).names if files else []
        new_files = list(self._write_new_documents(index.list_finished(), journal, earlier))
        changes = {file: index.find_changes(str(file)) for file in files}

        # The new values are written as a table too, so that the schema has room for them, and for
        # the columns that an earlier release lacked.
        values = [change.values for file in files for change in changes[file].values()]
        updates = [Document(text="", meta=meta) for meta in values if meta]
        table = TypedRecordsTable(updates, self._task, self._input_columns, earlier)
        needs_sample = updates or self.needs_migration()
        samples = [self.output.temporary.with_name("values")] if needs_sample else []
        for sample in samples:
            write_parquet(table, sample)
        schema = _merge_parquet_schemas([*files, *new_files, *samples])
        kept = [_ParquetFileWithUpdates(file, changes[file], table.meta_columns) for file in files]
        if self._is_file:
            self._rewrite([*kept, *map(_ParquetFileWithUpdates, new_files)], schema, files[0])
            return
        mode = files[-1].stat().st_mode if files else None  # New files are as private as these.
        for source in kept:
            if source.changes or read_schema(source.path) != schema:
                self._rewrite([source], schema, source.path)
        numbers = (int(match[1]) for file in files if (match := _PART.fullmatch(file.name)))
        for number, temporary in enumerate(new_files, start=max(numbers, default=0) + 1):
            part = self.output.path / f"part-{number:06}.parquet"
            self._rewrite([_ParquetFileWithUpdates(temporary)], schema, part, mode)

    def _write_new_documents(
        self, finished: Iterator[PendingDocumentUpdate], journal: BinaryIO, earlier: Sequence[str]
    ) -> Iterator[Path]:
        """Write newly extracted documents to temporary Parquet files, and yield their paths."""
        losses = Counter[str]()
        for number in count():
            if not (changes := list(islice(finished, _DOCUMENTS_IN_FILE))):
                break
            documents = _JournalDocumentReader(journal, changes)
            table = TypedRecordsTable(documents, self._task, self._input_columns, earlier)
            write_parquet(table, temporary := self.output.temporary.with_name(f"new-{number}"))
            losses += table.losses
            earlier = earlier or table.columns
            yield temporary
        warn_of_format_data_loss(self.output.path, losses)

    def _rewrite(
        self,
        sources: Iterable["_ParquetFileWithUpdates"],
        schema: Any,
        target: Path,
        mode: int | None = None,
    ) -> None:
        temporary, rows = self.output.temporary.with_name("rewritten"), 0
        with temporary.open("wb") as file:
            with pyarrow.parquet.ParquetWriter(file, schema) as writer:
                for source in sources:
                    for group in source.read_groups(
                        self._names[DOCUMENT], schema, self._day_columns
                    ):
                        writer.write_table(group)
                        rows += len(group)
            file.flush()
            os.fsync(file.fileno())
        if mode:
            temporary.chmod(mode)
        if rows:
            replace_file_keeping_permissions(temporary, target.resolve())
        else:
            target.unlink()


@dataclass(frozen=True)
class _JournalDocumentReader:
    """A re-iterable sequence of documents, read from an `--append` job's log on each pass."""

    journal: BinaryIO
    changes: Sequence[PendingDocumentUpdate]

    def __iter__(self) -> Iterator[Document]:
        for change in self.changes:
            yield Document.model_validate(apply_document_update(change, self.journal, {}))


@dataclass(frozen=True)
class _ParquetFileWithUpdates:
    """A Parquet file, with the pending removals and metadata updates of its documents."""

    path: Path
    changes: Mapping[Position, PendingDocumentUpdate] = field(default_factory=dict)
    meta_columns: Mapping[str, str] = field(default_factory=dict)

    def read_groups(self, id_column: str, schema: Any, days: Mapping[str, str]) -> Iterator[Any]:
        """Yield Parquet row groups in `schema`, with new metadata and without obsolete rows."""
        seen = Counter[str]()
        with pyarrow.parquet.ParquetFile(self.path) as file:
            for group in map(file.read_row_group, range(file.num_row_groups)):
                changes = []
                names = map(str, group[id_column].to_pylist())
                for name, is_first in zip(names, group[TEXT].is_valid().to_pylist(), strict=True):
                    seen[name] += is_first
                    changes.append(self.changes.get((name, max(seen[name] - 1, 0))))
                stays = [
                    not change or (change.offset is None and not change.is_dropped)
                    for change in changes
                ]
                if any(stays):
                    cast = _cast_table_to_schema(group, schema, days)
                    yield self._with_values(cast, changes).filter(stays)

    def _with_values(self, group: Any, changes: Sequence[PendingDocumentUpdate | None]) -> Any:
        for name in {name for change in changes if change for name in change.values}:
            position = group.schema.get_field_index(self.meta_columns[name])
            cells = [
                change.values.get(name, cell) if change else cell
                for cell, change in zip(
                    cell_to_json_value(group[position].to_pylist()), changes, strict=True
                )
            ]
            column = group.schema.field(position)
            group = group.set_column(position, column, to_arrow_array(cells, column.type))
        return group


def _merge_parquet_schemas(files: Sequence[Path]) -> Any:
    """Return an Arrow schema with every column of some Parquet files, given oldest first."""
    kinds: dict[str, dict[Path, Any]] = defaultdict(dict)
    names: list[str] = []
    for file in files:
        position = len(names)
        for column in reversed(read_schema(file)):  # A new column goes before its successor.
            if column.name not in kinds:
                names.insert(position, column.name)
            position = names.index(column.name)
            kinds[column.name][file] = column.type
    return pyarrow.schema({name: _choose_common_column_type(name, kinds[name]) for name in names})


def _cast_table_to_schema(table: Any, schema: Any, days: Mapping[str, str]) -> Any:
    """Cast an Arrow table to a schema. Columns that it lacks are null, except for the `days`."""

    def convert(name: str, kind: Any) -> Any:
        if name in days and name not in table.schema.names:
            return to_arrow_array(keep_whole_dates(table[days[name]].to_pylist()), kind)
        if name not in table.schema.names:
            return pyarrow.nulls(len(table), kind)
        cells = table[name]
        return (
            cells
            if cells.type == kind
            else to_arrow_array(cell_to_json_value(cells.to_pylist()), kind)
        )

    return pyarrow.table(list(map(convert, schema.names, schema.types)), schema=schema)


def _choose_common_column_type(name: str, kinds: Mapping[Path, Any]) -> Any:
    """Choose one Arrow type for a column whose type may differ between Parquet files.

    It is the oldest type that holds all the values, or else a wider one, or else text. The values
    decide, since a column that is empty, or came through the journal, may be text only for want of
    a known type.
    """
    text, distinct = pyarrow.string(), list(dict.fromkeys(kinds.values()))
    if len(distinct) == 1:
        return distinct[0]
    typed = [kind for kind in distinct if kind != text]
    for kind in (*typed, find_common_arrow_type(typed)):
        others = (file for file in kinds if kinds[file] != kind)
        batches = (cells for file in others for cells in _read_parquet_column(file, name))
        if kind != text and all(cells_fit_arrow_type(cells, kind) for cells in batches):
            return kind
    if distinct[0] != text:
        log.warning("The values of '%s' no longer fit one type, so all are now text", name)
    return text


def _read_parquet_column(file: Path, name: str) -> Iterator[list[Any]]:
    with pyarrow.parquet.ParquetFile(file) as opened:
        for batch in opened.iter_batches(columns=[name]):
            yield cell_to_json_value(batch[name].to_pylist())
