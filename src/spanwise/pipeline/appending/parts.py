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

from spanwise.core.document import SECTION, Document
from spanwise.core.errors import UsageError
from spanwise.core.task import Task
from spanwise.io.saving.folders import MergedFolder
from spanwise.io.saving.output import Output, replace_keeping_mode
from spanwise.io.tables.arrow import fits, to_array, widen
from spanwise.io.tables.columns import DOCUMENT, TEXT, plain
from spanwise.io.tables.flatten import (
    CONTEXT,
    GIVEN,
    PAGE,
    REASON,
    REJECTED,
    STATUS,
    TypedTable,
    list_own_columns,
)
from spanwise.io.tables.parquet import write_parquet
from spanwise.io.tables.read import read_parquet, read_schema
from spanwise.io.tables.sheet import OwnColumns
from spanwise.io.writing import warn_of_losses
from spanwise.pipeline.appending.index import Change, Position, WorkIndex
from spanwise.pipeline.appending.journal import apply_change

log = logging.getLogger(__name__)


def choose_schema(files: Sequence[Path]) -> Any:
    """Return a schema with every column of these files, of which the oldest comes first."""
    kinds: dict[str, dict[Path, Any]] = defaultdict(dict)
    names: list[str] = []
    for file in files:
        position = len(names)
        for column in reversed(read_schema(file)):  # A new column goes before its successor.
            if column.name not in kinds:
                names.insert(position, column.name)
            position = names.index(column.name)
            kinds[column.name][file] = column.type
    return pyarrow.schema({name: _choose_type(name, kinds[name]) for name in names})


def conform(table: Any, schema: Any) -> Any:
    def convert(name: str, kind: Any) -> Any:
        if name not in table.schema.names:
            return pyarrow.nulls(len(table), kind)
        cells = table[name]
        return cells if cells.type == kind else to_array(plain(cells.to_pylist()), kind)

    return pyarrow.table(list(map(convert, schema.names, schema.types)), schema=schema)


def _choose_type(name: str, kinds: Mapping[Path, Any]) -> Any:
    """Take the oldest type that holds all the values, or else a wider one, or else text.

    The values decide, since a column that is empty, or came through the journal, may be text only
    for want of a known type.
    """
    text, found = pyarrow.string(), list(dict.fromkeys(kinds.values()))
    if len(found) == 1:
        return found[0]
    typed = [each for each in found if each != text]
    for kind in (*typed, widen(typed)):
        others = (file for file, own in kinds.items() if own != kind)
        if kind != text and all(fits(e, kind) for file in others for e in _read_cells(file, name)):
            return kind
    if found[0] != text:
        log.warning("The values of '%s' no longer fit one type, so all are now text", name)
    return text


def _read_cells(file: Path, name: str) -> Iterator[list[Any]]:
    with pyarrow.parquet.ParquetFile(file) as opened:
        for batch in opened.iter_batches(columns=[name]):
            yield plain(batch[name].to_pylist())


_PART = re.compile(r"part-(\d+)\.parquet")
_DOCUMENTS_IN_FILE = 100_000
"""A file is written anew if one of its documents changes, so it should not be huge."""


class ParquetOutput:
    """Each run adds files to the folder. If the path is one Parquet file, it stays one."""

    def __init__(self, path: Path, task: Task, own_columns: OwnColumns) -> None:
        self._is_file = path.is_file()
        self.output = Output(path) if self._is_file else MergedFolder(path, lambda _: True)
        self.journal = (
            path.with_name(f".{path.name}.journal") if self._is_file else path / ".journal"
        )
        self._task = task
        self._own_columns = own_columns
        self._columns = TypedTable([], task, {})
        self._names = self._columns.own_names

    def list_files(self) -> list[Path]:
        if self._is_file:
            return [self.output.path]
        files = sorted(self.output.path.glob("[!._]*"))
        if other := [each for each in files if each.suffix != ".parquet" or each.is_dir()]:
            raise UsageError(
                f"{other[0]} is no Parquet file; append to a folder that has no others"
            )
        return files

    def read_documents(self, file: Path) -> Iterator[tuple[Position, Document]]:
        """Number the documents that share an id. Each has its text on its first row."""
        names, seen = self._names, Counter[str]()
        columns = read_schema(file).names
        theirs = list_own_columns(columns, names)
        ours = [names[column] for column in (DOCUMENT, STATUS, REASON, CONTEXT)] + [GIVEN]
        for row in read_parquet(file, [c for c in (*ours, TEXT, *theirs) if c in columns]):
            if (text := row.value[TEXT]) is None:
                continue
            name, status, reason, context, given = map(row.value.get, ours)
            meta = {column.removeprefix("meta."): row.value[column] for column in theirs}
            given = json.loads(given) if given else []
            document = Document(id=str(name), text=text, context=context, given=given)
            stated = {"status": status, "reason": reason, "meta": meta}
            yield (str(name), seen[str(name)]), document.model_copy(update=stated)
            seen[str(name)] += 1

    def find_misfit(self, file: Path, *, is_vouched_for: bool) -> str | None:
        """Compare the columns of the file with those that the task gives."""
        schema, ours = read_schema(file), self._columns
        optional = ours.own_names[REJECTED], GIVEN, SECTION
        for name in (c for c in ours.columns if c not in optional and not c.endswith("_unit")):
            if name not in schema.names:
                return (
                    f"it has no column '{name}'; if spanwise 0.1 wrote it, convert it with --task"
                )
            is_list = pyarrow.types.is_list(schema.field(name).type)
            if not is_vouched_for and is_list != isinstance(ours.types.get(name), list):
                return f"its column '{name}' has another type"
        fields = schema.names[: schema.names.index(ours.own_names[PAGE])]
        unknown = (name for name in fields if name not in ours.columns and not is_vouched_for)
        return next((f"it has the column '{name}'" for name in unknown), None)

    def merge(self, index: WorkIndex, journal: BinaryIO) -> None:
        """Old versions go before new ones come, so that no document is ever there twice.

        If this is cut short, the journal still has all that is missing, and it is done again.
        """
        files = self.list_files()
        earlier = read_schema(files[0]).names if files else []
        drafts = list(self._write_drafts(index.list_finished(), journal, earlier))
        changes = {file: index.find_changes(str(file)) for file in files}

        # The new values are written as a table too, so that the schema has room for them.
        values = [change.values for own in changes.values() for change in own.values()]
        updates = [Document(text="", meta=meta) for meta in values if meta]
        table = TypedTable(updates, self._task, self._own_columns, earlier)
        samples = [self.output.temporary.with_name("values")] if updates else []
        for sample in samples:
            write_parquet(table, sample)
        schema = choose_schema([*files, *drafts, *samples])
        kept = [_Source(file, changes[file], table.meta_columns) for file in files]
        if self._is_file:
            self._rewrite([*kept, *map(_Source, drafts)], schema, files[0])
            return
        mode = files[-1].stat().st_mode if files else None  # New files are as private as these.
        for source in kept:
            if source.changes or read_schema(source.path) != schema:
                self._rewrite([source], schema, source.path)
        numbers = (int(found[1]) for each in files if (found := _PART.fullmatch(each.name)))
        for number, draft in enumerate(drafts, start=max(numbers, default=0) + 1):
            part = self.output.path / f"part-{number:06}.parquet"
            self._rewrite([_Source(draft)], schema, part, mode)

    def _write_drafts(
        self, finished: Iterator[Change], journal: BinaryIO, earlier: Sequence[str]
    ) -> Iterator[Path]:
        losses = Counter[str]()
        for number in count():
            if not (changes := list(islice(finished, _DOCUMENTS_IN_FILE))):
                break
            documents = _Stored(journal, changes)
            table = TypedTable(documents, self._task, self._own_columns, earlier)
            write_parquet(table, draft := self.output.temporary.with_name(f"new-{number}"))
            losses += table.losses
            earlier = earlier or table.columns
            yield draft
        warn_of_losses(self.output.path, losses)

    def _rewrite(
        self, sources: Iterable["_Source"], schema: Any, target: Path, mode: int | None = None
    ) -> None:
        draft, rows = self.output.temporary.with_name("rewritten"), 0
        with draft.open("wb") as file:
            with pyarrow.parquet.ParquetWriter(file, schema) as writer:
                for source in sources:
                    for group in source.read_groups(self._names[DOCUMENT], schema):
                        writer.write_table(group)
                        rows += len(group)
            file.flush()
            os.fsync(file.fileno())
        if mode:
            draft.chmod(mode)
        if rows:
            replace_keeping_mode(draft, target.resolve())
        else:
            target.unlink()


@dataclass(frozen=True)
class _Stored:
    """These documents of the journal can be iterated more than once."""

    journal: BinaryIO
    changes: Sequence[Change]

    def __iter__(self) -> Iterator[Document]:
        for change in self.changes:
            yield Document.model_validate(apply_change(change, self.journal, {}))


@dataclass(frozen=True)
class _Source:
    """A Parquet file, with what is to change in it."""

    path: Path
    changes: Mapping[Position, Change] = field(default_factory=dict)
    meta_columns: Mapping[str, str] = field(default_factory=dict)

    def read_groups(self, id_column: str, schema: Any) -> Iterator[Any]:
        """Yield the rows that stay, with their new values, in the given schema."""
        seen = Counter[str]()
        with pyarrow.parquet.ParquetFile(self.path) as file:
            for group in map(file.read_row_group, range(file.num_row_groups)):
                changes = []
                names = map(str, group[id_column].to_pylist())
                for name, is_first in zip(names, group[TEXT].is_valid().to_pylist(), strict=True):
                    seen[name] += is_first
                    changes.append(self.changes.get((name, max(seen[name] - 1, 0))))
                stays = [not c or (c.offset is None and not c.is_dropped) for c in changes]
                if any(stays):
                    yield self._with_values(conform(group, schema), changes).filter(stays)

    def _with_values(self, group: Any, changes: Sequence[Change | None]) -> Any:
        for name in {name for change in changes if change for name in change.values}:
            position = group.schema.get_field_index(self.meta_columns[name])
            cells = [
                change.values.get(name, cell) if change else cell
                for cell, change in zip(plain(group[position].to_pylist()), changes, strict=True)
            ]
            column = group.schema.field(position)
            group = group.set_column(position, column, to_array(cells, column.type))
        return group
