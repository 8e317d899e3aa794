"""Append to a folder of Parquet files, all of which have the same columns and types."""

import json
import os
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count, islice
from pathlib import Path
from typing import Any, BinaryIO

import pyarrow
import pyarrow.compute
import pyarrow.parquet

from spanwise.core.document import Document
from spanwise.core.errors import UsageError
from spanwise.core.task import Task
from spanwise.formats.output import Destination, warn_of_losses
from spanwise.formats.saving.folders import SharedFolder
from spanwise.formats.saving.place import Place, replace_keeping_mode
from spanwise.formats.tables.columns import DOCUMENT, TEXT
from spanwise.formats.tables.flatten import (
    CONTEXT,
    PAGE,
    REJECTED,
    STATUS,
    TypedTable,
)
from spanwise.formats.tables.read import read_parquet, read_schema
from spanwise.formats.tables.sheet import OwnColumns
from spanwise.runs.appending.entry import Entry, digest_input
from spanwise.runs.appending.index import Index
from spanwise.runs.appending.schema import choose_schema, conform

_PART = re.compile(r"part-(\d+)\.parquet")
_DOCUMENTS_IN_FILE = 100_000
"""A file is written anew if one of its documents changes, so it should not be huge."""


class ParquetOutput:
    """Each run adds files to the folder. If the path is one Parquet file, it stays one."""

    def __init__(self, path: Path, task: Task, own_columns: OwnColumns) -> None:
        self._is_file = path.is_file()
        self.place = Place(path) if self._is_file else SharedFolder(path, lambda _: True)
        self.journal = (
            path.with_name(f".{path.name}.journal") if self._is_file else path / ".journal"
        )
        self._destination = Destination(None, "parquet", task, own_columns)
        self._columns = TypedTable([], task, {})
        self._names = self._columns.own_names

    def list_files(self) -> list[Path]:
        if self._is_file:
            return [self.place.path]
        files = sorted(self.place.path.glob("[!._]*"))
        if other := [each for each in files if each.suffix != ".parquet" or each.is_dir()]:
            raise UsageError(
                f"{other[0]} is no Parquet file; append to a folder that has no others"
            )
        return files

    def digest(self, document: Document) -> bytes:
        return digest_input(document.text, document.context)

    def read_entries(self, file: Path) -> Iterator[Entry]:
        columns = [*(self._names[each] for each in (DOCUMENT, STATUS, CONTEXT)), TEXT]
        for row in read_parquet(file, columns):
            name, status, context, text = map(row.value.get, columns)
            if text is not None:
                yield Entry(str(name), digest_input(text, context), str(status))

    def find_misfit(self, file: Path, *, is_vouched_for: bool) -> str | None:
        """Compare the columns of the file with those that the task gives."""
        schema, ours = read_schema(file), self._columns
        for name in (each for each in ours.columns if each != ours.own_names[REJECTED]):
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

    def merge(self, index: Index, journal: BinaryIO) -> None:
        """Old versions go before new ones come, so that no id is ever there twice.

        If this is cut short, the journal still has all that is missing, and it is done again.
        """
        files, replaced = self.list_files(), index.find_replaced()
        drafts = list(self._write_drafts(index.list_offsets(), journal))
        schema = choose_schema([*files, *drafts])
        kept = [_Source(file, replaced.get(str(file), {})) for file in files]
        if self._is_file:
            self._rewrite([*kept, *map(_Source, drafts)], schema, files[0])
            return
        for source in kept:
            if source.dropped or read_schema(source.path) != schema:
                self._rewrite([source], schema, source.path)
        numbers = (int(found[1]) for each in files if (found := _PART.fullmatch(each.name)))
        for number, draft in enumerate(drafts, start=max(numbers, default=0) + 1):
            self._rewrite([_Source(draft)], schema, self.place.path / f"part-{number:06}.parquet")

    def _write_drafts(self, offsets: Iterator[int], journal: BinaryIO) -> Iterator[Path]:
        losses = Counter[str]()
        for number in count():
            if not (own := list(islice(offsets, _DOCUMENTS_IN_FILE))):
                break
            draft = self.place.draft.with_name(f"new-{number}")
            losses += self._destination.write_draft(_Stored(journal, own), draft)
            yield draft
        warn_of_losses(self.place.path, losses)

    def _rewrite(self, sources: Iterable["_Source"], schema: Any, target: Path) -> None:
        draft, rows = self.place.draft.with_name("rewritten"), 0
        with draft.open("wb") as file:
            with pyarrow.parquet.ParquetWriter(file, schema) as writer:
                for source in sources:
                    for group in source.read_groups(self._names[DOCUMENT]):
                        writer.write_table(conform(group, schema))
                        rows += len(group)
            file.flush()
            os.fsync(file.fileno())
        if rows:
            replace_keeping_mode(draft, target.resolve())
        else:
            target.unlink()


@dataclass(frozen=True)
class _Stored:
    """These documents of the journal can be iterated more than once."""

    journal: BinaryIO
    offsets: Sequence[int]

    def __iter__(self) -> Iterator[Document]:
        for offset in self.offsets:
            self.journal.seek(offset)
            yield Document.model_validate(json.loads(self.journal.readline()))


@dataclass(frozen=True)
class _Source:
    path: Path
    dropped: Collection[str] = ()

    def read_groups(self, id_column: str) -> Iterator[Any]:
        dropped = pyarrow.array(list(self.dropped), pyarrow.string())
        with pyarrow.parquet.ParquetFile(self.path) as file:
            for group in map(file.read_row_group, range(file.num_row_groups)):
                is_dropped = pyarrow.compute.is_in(group[id_column].cast("string"), dropped)
                if len(kept := group.filter(pyarrow.compute.invert(is_dropped))):
                    yield kept
