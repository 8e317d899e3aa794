"""Add to an output the documents that it lacks, as they are finished."""

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import BinaryIO, Protocol

from spanwise.core.document import EXTRACTED_AT, Document
from spanwise.core.errors import UsageError
from spanwise.core.grounding.stored import strip_answers
from spanwise.core.hashing import fingerprint_json
from spanwise.core.task import Task
from spanwise.io.detect import find_format_by_extension
from spanwise.io.saving.output import AtomicOutput
from spanwise.io.saving.receipts import load_output_task_hash
from spanwise.io.tables.sheet import InputColumns
from spanwise.pipeline.appending.index import (
    REDONE,
    RETRIED,
    AppendProgressIndex,
    DocumentState,
    Position,
)
from spanwise.pipeline.appending.journal import FinishedDocumentJournal
from spanwise.pipeline.appending.json_lines import AppendableJsonLinesOutput
from spanwise.pipeline.appending.rules import mark_documents_to_extract
from spanwise.pipeline.drift import Shares, count_document, find_drift
from spanwise.pipeline.summary import JobSummary

log = logging.getLogger(__name__)


class AppendableOutput(Protocol):
    """The interface of an output format that `extract --append` can read and add documents to."""

    @property
    def output(self) -> AtomicOutput: ...

    @property
    def journal_path(self) -> Path: ...

    def list_files(self) -> list[Path]: ...

    def read_documents(self, file: Path) -> Iterator[tuple[Position, Document]]:
        """Yield each document in an existing output file, with its position but no records."""

    def list_incomplete(self, file: Path) -> set[str]:
        """List the ids of the documents that a file does not hold fully enough to do them again."""

    def needs_migration(self) -> bool:
        """Tell whether an earlier release wrote the output, in a form that `merge` brings up."""

    def find_misfit(self, file: Path, *, is_vouched_for: bool) -> str | None:
        """Describe how an existing output file conflicts with the task's fields, or give None.

        `is_vouched_for` means that the file is known to be from this task, so a light check will
        do.
        """

    def merge(self, index: AppendProgressIndex, journal: BinaryIO) -> None:
        """Write the new and changed documents of an `--append` job to its output, idempotently."""


def hash_task_definition(task: Task) -> str:
    """Hash a task's instruction and fields, but not its name, examples, scores or vocabularies."""
    definition = task.with_vocabularies(dict.fromkeys(task.linked_fields, ("linked",))).to_dict()
    asked = ("instruction", "given", "fields", "many", "at_least_one", "unordered")
    return fingerprint_json([definition.get(key) for key in asked])


def choose_appendable_output(
    path: Path | None, format: str | None, task: Task, input_columns: InputColumns
) -> AppendableOutput:
    kind = path and (format or (find_format_by_extension(path) if path.suffix else "parquet"))
    is_stream = path is None or path == Path("-") or path.is_fifo() or path.is_char_device()
    if path is None or is_stream or kind not in ("jsonl", "parquet") or path.suffix == ".gz":
        raise UsageError("--append needs -o with a .jsonl file, or with a folder for Parquet files")
    if kind == "jsonl":
        return AppendableJsonLinesOutput(path, task)
    # PyArrow is slow to import.
    from spanwise.pipeline.appending.parquet import AppendableParquetOutput

    return AppendableParquetOutput(path, task, input_columns)


class OutputAppender:
    """The writer for `--append`, which adds to an output only the documents that it lacks.

    Finished documents go to a journal (a write-ahead log), which is merged in at the end.
    """

    def __init__(
        self, target: AppendableOutput, task: Task, input_columns: InputColumns, summary: JobSummary
    ) -> None:
        """Prepare to add to `target`. What is skipped, and any drift, is noted in `summary`."""
        self._target = target
        self._task = task
        self._summary = summary
        self._shares: Shares = {}
        self._path = target.output.path
        self._task_hash = hash_task_definition(task)
        self._input_columns = input_columns
        self._journal = FinishedDocumentJournal(target.journal_path, self._task_hash, self._path)
        self._index = AppendProgressIndex()
        self._has_read = False
        self._replayed = 0
        """The offset up to which the journal has been entered in the index."""

    def drop_own_output(self, inputs: list[Path]) -> list[Path]:
        output = self._path.resolve()
        others = [path for path in inputs if not path.resolve().is_relative_to(output)]
        if inputs and not others:
            raise UsageError(f"{self._path} is also the input; write somewhere else")
        return others

    def choose(
        self, documents: Iterable[Document], limit: int | None, redo_with: str | None
    ) -> Iterator[Document]:
        """Return the input documents that the existing output lacks, or that changed or failed.

        With the name of a configuration, also return the stored documents that any other made.
        """
        self._read_output()
        index = self._index
        for document in documents:
            index.add_input(document)
        counts = mark_documents_to_extract(index, self._input_columns, redo_with)
        if redo_with:
            self._add_stored_documents(redo_with)
        waiting = index.count_waiting().total()
        if limit:
            index.limit_waiting(limit)
        self._summary.skipped, self._summary.waiting = counts.total(), waiting
        done = {"already done": counts.pop("already done", 0), **+counts}
        chosen = index.count_waiting()
        later = f"; {waiting - chosen.total():,} beyond --limit" * (waiting > chosen.total())
        to_do = _format_named_counts(chosen) or "nothing"
        log.info("%s; to do: %s%s", _format_named_counts(done), to_do, later)
        return index.read_waiting()

    @contextmanager
    def open(self) -> Iterator[Callable[[Document], None]]:
        """Yield a function that saves a finished document. On exit, merge all into the output."""
        output = self._target.output
        with output.claim(), output.explaining_errors():
            self._read_output()
            try:
                with self._journal.open() as add:
                    yield partial(self._save, add)
            except OSError:  # The disk may be full. The next run finds the journal.
                raise
            except BaseException:
                self._merge()
                raise
            self._merge()

    def _save(self, add: Callable[[Document, Sequence[str]], None], document: Document) -> None:
        need, replaces = self._index.find_need(DocumentState.from_document(document))
        now = datetime.now(UTC).isoformat(timespec="seconds")
        add(document.model_copy(update={EXTRACTED_AT: now}), replaces)
        self._summary.waiting -= 1
        if need != RETRIED:  # Documents that always fail would seem ever more common.
            count_document(self._shares, document)

    def _add_stored_documents(self, redo_with: str) -> None:
        """Queue the documents that another configuration made, and that today's input lacks."""
        lacking = 0
        for document, is_whole in self._list_stored_documents():
            state = DocumentState.from_document(document)
            if state.is_outdated_by(redo_with) and self._index.is_left_alone(state):
                lacking += not is_whole
                if is_whole:
                    self._index.add_input(strip_answers(self._task, document), REDONE)
        if lacking:
            message = "%s lacks the pages or sections of %d older documents; give their files again"
            log.warning(message, self._path, lacking)

    def _list_stored_documents(self) -> Iterator[tuple[Document, bool]]:
        for file in self._target.list_files():
            incomplete = self._target.list_incomplete(file)
            for _, document in self._target.read_documents(file):
                yield document, str(document.id) not in incomplete
        for _, stored, _ in self._journal.read_documents():
            yield Document.model_validate(stored), True

    def _read_output(self) -> None:
        if self._has_read:
            return
        self._has_read = True
        files = self._target.list_files()
        self._check_task(files)
        if not files:
            self._journal.runs.clear()
        for file in files:
            self._index.add_output(str(file), self._target.read_documents(file))
        if self._journal.is_void:
            log.info("%s has been replaced, so a killed job's journal is void", self._path)
        self._read_journal()

    def _check_task(self, files: list[Path]) -> None:
        path = self._path
        made_for = load_output_task_hash(path) or self._journal.read_task_hash()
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
            if misfit := self._target.find_misfit(file, is_vouched_for=made_for is not None):
                raise UsageError(
                    f"{file} does not fit this task ({misfit}); append to a new output"
                )
        if files and made_for is None:
            log.warning("%s does not say which task it is from. It fits this one", path)

    def _read_journal(self) -> None:
        for offset, stored, replaces in self._journal.read_documents(after=self._replayed):
            bare = Document.model_validate(stored | {"records": [], "rejected": []})
            self._index.add_finished(DocumentState.from_document(bare), offset, replaces)
            self._replayed = offset

    def _merge(self) -> None:
        self._read_journal()
        if self._shares:
            self._summary.drift = list(find_drift(self._shares, self._journal.runs))
            self._journal.runs.append(self._shares)
        if self._index.has_changes() or self._target.needs_migration():
            with self._journal.path.open("rb") as journal:
                self._target.merge(self._index, journal)
        self._journal.clear()


def _format_named_counts(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{count:,} {what}" for what, count in counts.items())
