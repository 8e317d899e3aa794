"""Choose the documents that an output lacks, and add them to it as they are finished."""

import logging
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, Protocol

from spanwise.core.document import Document
from spanwise.core.errors import UsageError
from spanwise.core.task import Task
from spanwise.extraction.provenance import fingerprint
from spanwise.formats.detect import format_by_ending
from spanwise.formats.saving.place import Place
from spanwise.formats.saving.receipts import find_noted_task
from spanwise.formats.tables.sheet import OwnColumns
from spanwise.runs.appending.entry import Entry
from spanwise.runs.appending.index import Index
from spanwise.runs.appending.journal import Journal
from spanwise.runs.appending.lines import LinesOutput

log = logging.getLogger(__name__)

_POSITION = re.compile(r"(?P<file>stdin|.*?\.[\w.]+)((:.+)?(#|:|, object )\d+|(?<=^stdin))")
"""Readers give an id such as notes.csv#3 to a document that has none."""


class Output(Protocol):
    @property
    def place(self) -> Place: ...

    @property
    def journal(self) -> Path: ...

    def list_files(self) -> list[Path]: ...

    def digest(self, document: Document) -> bytes:
        """Hash as much of what an extractor reads as the format keeps."""

    def read_entries(self, file: Path) -> Iterator[Entry]: ...

    def find_misfit(self, file: Path, *, is_vouched_for: bool) -> str | None:
        """Say what in a file this task cannot have written, if anything."""

    def merge(self, index: Index, journal: BinaryIO) -> None:
        """Bring the journal's documents into the output. Doing so twice does no harm."""


def hash_task(task: Task) -> str:
    """Hash what a task asks for. Its name, examples, scores and vocabularies may change."""
    stated = task.with_vocabularies(dict.fromkeys(task.linked_fields, ("linked",))).to_dict()
    asked = ("instruction", "given", "fields", "many", "at_least_one", "unordered")
    return fingerprint([stated.get(key) for key in asked])


def choose_output(
    path: Path | None, format: str | None, task: Task, own_columns: OwnColumns
) -> Output:
    kind = path and (format or (format_by_ending(path) if path.suffix else "parquet"))
    is_stream = path is None or path == Path("-") or path.is_fifo() or path.is_char_device()
    if path is None or is_stream or kind not in ("jsonl", "parquet") or path.suffix == ".gz":
        raise UsageError("--append needs -o with a .jsonl file, or with a folder for Parquet files")
    if kind == "jsonl":
        return LinesOutput(path, task)
    from spanwise.runs.appending.parts import ParquetOutput  # PyArrow is slow to import.

    return ParquetOutput(path, task, own_columns)


def _is_position(name: str) -> bool:
    found = _POSITION.fullmatch(name)
    return bool(found and (found["file"] == "stdin" or format_by_ending(Path(found["file"]))))


class Appender:
    def __init__(self, output: Output, task: Task) -> None:
        self.output = output
        self._task_hash = hash_task(task)
        self._journal = Journal(output.journal, self._task_hash)
        self._index = Index()
        self._has_read = self._has_doubted = False

    def without_own_output(self, inputs: list[Path]) -> list[Path]:
        own = self.output.place.path
        others = [each for each in inputs if not each.resolve().is_relative_to(own.resolve())]
        if inputs and not others:
            raise UsageError(f"{own} is also the input; write somewhere else")
        return others

    def choose(self, documents: Iterable[Document], limit: int | None) -> Iterator[Document]:
        """Read the output and all the input, and return the documents that need work."""
        self._read_output()
        index, done, fresh, repeated = self._index, 0, 0, []
        for document in documents:
            name, digest = str(document.id), self.output.digest(document)
            need, earlier = index.find_need(name, digest), index.withdraw(name)
            is_repeated = earlier not in (None, digest)
            if is_repeated:
                repeated.append(name)
            if need and _is_position(name):
                self._doubt_position(name, would_replace=is_repeated or need == "changed")
            if not need:
                done += 1
            elif earlier or not limit or fresh < limit:
                index.add_waiting(document, digest, need)
            fresh += (need in ("new", "changed")) - (earlier is not None)
        if repeated:
            message = "%d ids, such as '%s', come with several texts; the last of each counts"
            log.warning(message, len(repeated), repeated[0])
        if limit:
            index.limit_waiting(limit)
        needs = ", ".join(f"{count:,} {need}" for need, count in index.count_waiting().items())
        log.info("%s already done; to do: %s", f"{done:,}", needs or "nothing")
        return index.read_waiting()

    @contextmanager
    def open(self) -> Iterator[Callable[[Document], None]]:
        """Yield a function that adds a document. The output gains them all when the block ends."""
        place = self.output.place
        with place.claim(), place.explaining_errors():
            self._read_output()
            try:
                with self._journal.open() as add:
                    yield add
            except OSError:  # The disk may be full. The next run finds the journal.
                raise
            except BaseException:
                self._merge()
                raise
            self._merge()

    def _doubt_position(self, name: str, *, would_replace: bool) -> None:
        remedy = "give the documents ids, and name them with --id-column"
        if would_replace:
            raise UsageError(
                f"'{name}' is only a position, whose earlier text would be lost; {remedy}"
            )
        if not self._has_doubted:
            log.warning("'%s' is only a position, so its text may be added twice; %s", name, remedy)
        self._has_doubted = True

    def _read_output(self) -> None:
        if self._has_read:
            return
        self._has_read = True
        files = self.output.list_files()
        self._check_task(files)
        for file in files:
            self._index.add_held(str(file), self.output.read_entries(file))
        self._read_journal()

    def _check_task(self, files: list[Path]) -> None:
        path = self.output.place.path
        made_for = find_noted_task(path) or self._journal.read_task_hash()
        if files and made_for not in (None, self._task_hash):
            raise UsageError(
                f"{path} was written for another task, or for this one with other fields or "
                "another instruction; append to a new output"
            )
        if self._journal.read_task_hash() != self._task_hash and self._journal.has_documents():
            raise UsageError(
                f"{self._journal.path} holds the unfinished work of another task; run that again, "
                "delete the journal, or append to a new output"
            )
        for file in files:
            if misfit := self.output.find_misfit(file, is_vouched_for=made_for is not None):
                raise UsageError(
                    f"{file} does not fit this task ({misfit}); append to a new output"
                )
        if files and made_for is None:
            log.warning("%s does not say which task it is from. It fits this one", path)

    def _read_journal(self) -> None:
        def describe(stored: dict[str, Any]) -> Entry:
            bare = Document.model_validate(stored | {"records": [], "rejected": []})
            return Entry(str(bare.id), self.output.digest(bare), bare.status)

        found = self._journal.read_documents()
        self._index.add_finished((describe(stored), offset) for offset, stored in found)

    def _merge(self) -> None:
        self._read_journal()
        if next(self._index.list_offsets(), None) is not None:
            with self._journal.path.open("rb") as journal:
                self.output.merge(self._index, journal)
        self._journal.clear()
