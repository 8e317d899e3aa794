"""Write documents as they are finished, in the format that a path's ending names."""

import json
import logging
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, Self, TextIO

from spanwise.core.document import Document
from spanwise.core.errors import UsageError, suggest_spelling
from spanwise.core.task import Task
from spanwise.io.detect import find_format_by_extension
from spanwise.io.formats import FORMATS, OUTPUT_FORMATS, TABLE_FORMATS
from spanwise.io.records.to_articles import document_to_standoff_annotations
from spanwise.io.saving.files import (
    PipeOutput,
    make_file_or_pipe_output,
    open_text,
    writing_atomically,
)
from spanwise.io.saving.folders import ReplacingOutputFolder
from spanwise.io.saving.output import AtomicOutput
from spanwise.io.standoff.annotations import Losses
from spanwise.io.syntax import jsonl
from spanwise.io.tables.flatten import RecordsTable, TypedRecordsTable
from spanwise.io.tables.sheet import InputColumns, WritableTable

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class DocumentWriter:
    """A writer of documents to a file or folder in one format, or else to standard output."""

    output: AtomicOutput | None
    format_name: str
    """The name of the format, as a key of `FORMATS`."""
    task: Task | None
    input_columns: InputColumns = field(default_factory=dict)
    """The input's columns, which a table keeps. More may be added until the output is closed."""

    @classmethod
    def choose(
        cls,
        path: Path | None,
        format: str | None,
        task: Task | None,
        sources: Sequence[Path] = (),
        protected: Iterable[object] = (),
    ) -> Self:
        """Make a writer for an output path, or raise if its file format cannot be written.

        `sources` are the input paths that identify a rerun of the job, and `protected` are other
        things that it reads, which must not be removed.
        """
        format_name = _choose_output_format(path, task, format)
        if path is None or path == Path("-"):
            return cls(None, format_name, task)
        make_output = (
            ReplacingOutputFolder if FORMATS[format_name].is_folder else make_file_or_pipe_output
        )
        return cls(make_output(path, sources, protected), format_name, task)

    def keeping(self, input_columns: InputColumns) -> Self:
        return replace(self, input_columns=input_columns)

    def drop_own_output(self, inputs: list[Path]) -> list[Path]:
        return self.output.drop_own_output(inputs) if self.output else inputs

    @contextmanager
    def open(
        self,
        stdout: TextIO | None = None,
        has_failed: Callable[[], bool] = lambda: False,
    ) -> Iterator[Callable[[Any], None]]:
        """Open the output file, and yield a function that writes one document's dict to it.

        The file appears when the `with` block ends. If the block is interrupted, or `has_failed`
        says that nothing came of it, the output counts as incomplete. If it is interrupted before
        it wrote anything, there is no output.
        """
        if not (output := self.output):
            yield partial(_print_json_line, stdout)
        elif isinstance(output, PipeOutput) and self.format_name == "jsonl":
            with output.explaining_errors(), open_text(output.path) as pipe:
                yield partial(_print_json_line, pipe)
        else:
            losses = Counter[str]()
            with output.claim() as temporary, output.explaining_errors():
                spool = temporary.with_name("spool.jsonl")
                commit = partial(self._commit, output, spool, losses)
                try:
                    with spool.open("w", encoding="utf-8", errors="replace", newline="") as file:
                        yield partial(self._append, file, losses)
                except OSError:  # The disk may be full, and the last line incomplete.
                    raise
                except BaseException:
                    if spool.stat().st_size:
                        commit(is_whole=False)
                    raise
                failed = has_failed()
                commit(is_whole=not failed, keeps_parts=failed)

    def _commit(self, output: AtomicOutput, spool: Path, losses: Losses, **how: bool) -> None:
        """Convert the buffered JSON Lines to the output format, and move the file into place."""
        if self.format_name == "jsonl":
            spool.rename(output.temporary)
        else:
            self._write(_ReiterableJsonlDocuments(spool), output.temporary, losses)
        warn_of_format_data_loss(output.commit(**how), losses)

    def _write(self, documents: Iterable[Document], path: Path, losses: Losses) -> None:
        """Write documents in the output format, and count the data that the format cannot hold.

        `documents` must be iterable more than once.
        """
        format, task = FORMATS[self.format_name], self.task
        if format.write_documents:
            format.write_documents(documents, task, path, losses)
        elif format.write_articles:
            articles = (
                document_to_standoff_annotations(document, task, losses) for document in documents
            )
            format.write_articles(articles, path, losses)
        elif format.write_tables:
            losses["what was rejected"] += sum(len(document.rejected) for document in documents)
            table = (TypedRecordsTable if format.is_typed else RecordsTable)(
                documents, task, self.input_columns
            )
            format.write_tables({"records": table}, path)
            losses.update(table.losses)

    def _append(self, spool: TextIO, losses: Losses, value: Any) -> None:
        changed = value if FORMATS[self.format_name].holds_nul else _replace_nul_characters(value)
        losses["NUL characters, which become spaces"] += changed is not value and changed != value
        spool.write(jsonl.to_json_line(changed))


def warn_of_format_data_loss(path: Path, losses: Losses) -> None:
    if lost := ", ".join(f"{what} ({count:,})" for what, count in (+losses).items()):
        log.warning("%s cannot hold %s. A .jsonl file holds everything", path, lost)


def choose_table_format(path: Path) -> str:
    """Return the table format, such as CSV, that a path's extension names, or raise an error."""
    by_ending = {FORMATS[name].endings[0]: name for name in TABLE_FORMATS}
    if path.suffix.lower() not in by_ending:
        raise UsageError(f"cannot write {path}: end its name in {', '.join(by_ending)}")
    return by_ending[path.suffix.lower()]


def save_tables_atomically(sheets: Mapping[str, WritableTable], path: Path) -> None:
    """Write tables to a file atomically, in the format that the file's extension names."""
    write_tables = FORMATS[choose_table_format(path)].write_tables
    assert write_tables
    with writing_atomically(path) as temporary:
        write_tables(sheets, temporary)
    if lost := ", ".join(sum((sheet.losses for sheet in sheets.values()), Counter())):
        log.warning("%s cannot hold %s. A .parquet file holds them", path, lost)


def _choose_output_format(path: Path | None, task: Task | None, requested: str | None) -> str:
    if requested not in (None, *OUTPUT_FORMATS):
        raise UsageError(
            f"unknown format '{requested}'; {suggest_spelling(str(requested), OUTPUT_FORMATS)}"
        )
    if path is None or path == Path("-"):
        if requested not in (None, "jsonl"):
            raise UsageError(f"{requested} goes to a file; name it with -o")
        return "jsonl"
    format_name = requested or (find_format_by_extension(path) if path.suffix else "brat")
    if format_name not in OUTPUT_FORMATS or path.suffix.lower() in (".gz", ".ann", ".xlsm"):
        endings = ", ".join(FORMATS[name].endings[0] for name in OUTPUT_FORMATS)
        raise UsageError(f"cannot write {path}: end its name in {endings}")
    if task and (check_task := FORMATS[format_name].check_task):
        check_task(task)
    return format_name


def _replace_nul_characters(value: Any) -> Any:
    if isinstance(value, dict):
        return {
            _replace_nul_characters(key): _replace_nul_characters(inner)
            for key, inner in value.items()
        }
    if isinstance(value, list):
        return list(map(_replace_nul_characters, value))
    return value.replace("\0", " ") if isinstance(value, str) else value


def _print_json_line(stream: TextIO | None, value: Any) -> None:
    print(jsonl.to_json_line(value), end="", file=stream, flush=True)


@dataclass(frozen=True)
class _ReiterableJsonlDocuments:
    """The documents in a file of JSON Lines, which can be iterated more than once."""

    path: Path

    def __iter__(self) -> Iterator[Document]:
        with self.path.open("rb") as file:
            yield from (Document.model_validate(json.loads(line)) for line in file)
