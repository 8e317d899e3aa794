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
from spanwise.core.errors import UsageError, suggest
from spanwise.core.task import Task
from spanwise.io.detect import find_format_by_ending
from spanwise.io.formats import FORMATS, OUTPUT_FORMATS, TABLE_FORMATS
from spanwise.io.records.to_articles import to_article
from spanwise.io.saving.files import Pipe, choose_file_output, open_text, writing_atomically
from spanwise.io.saving.folders import ReplacedFolder
from spanwise.io.saving.output import Output
from spanwise.io.standoff.annotations import Losses
from spanwise.io.syntax import jsonl
from spanwise.io.tables.flatten import Table, TypedTable
from spanwise.io.tables.sheet import InputColumns, Rows

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Destination:
    """The output that documents go to, and its format. Without an output, they are printed."""

    output: Output | None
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
        """Choose the format, or refuse one that cannot be written.

        `sources` and `protected` are passed on to `Output`.
        """
        format_name = _choose_format(path, task, format)
        if path is None or path == Path("-"):
            return cls(None, format_name, task)
        make_output = ReplacedFolder if FORMATS[format_name].is_folder else choose_file_output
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
        """Yield a function that writes a document's dict. The output appears when the block ends.

        If the block is stopped, or `has_failed` says that nothing came of it, the output is not
        whole. If it is stopped before it wrote anything, there is no output.
        """
        if not (output := self.output):
            yield partial(_print_line, stdout)
        elif isinstance(output, Pipe) and self.format_name == "jsonl":
            with output.explaining_errors(), open_text(output.path) as pipe:
                yield partial(_print_line, pipe)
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

    def _commit(self, output: Output, spool: Path, losses: Losses, **how: bool) -> None:
        """Convert the spooled lines to the output's temporary file, and commit that."""
        if self.format_name == "jsonl":
            spool.rename(output.temporary)
        else:
            self._write(_SpooledDocuments(spool), output.temporary, losses)
        warn_of_losses(output.commit(**how), losses)

    def _write(self, documents: Iterable[Document], path: Path, losses: Losses) -> None:
        """Write documents that can be iterated more than once, and count what is left out."""
        format, task = FORMATS[self.format_name], self.task
        if format.write_documents:
            format.write_documents(documents, task, path, losses)
        elif format.write_articles:
            articles = (to_article(document, task, losses) for document in documents)
            format.write_articles(articles, path, losses)
        elif format.write_tables:
            losses["what was rejected"] += sum(len(document.rejected) for document in documents)
            table = (TypedTable if format.is_typed else Table)(documents, task, self.input_columns)
            format.write_tables({"records": table}, path)
            losses.update(table.losses)

    def _append(self, spool: TextIO, losses: Losses, value: Any) -> None:
        changed = value if FORMATS[self.format_name].holds_nul else _replace_nul(value)
        losses["NUL characters, which become spaces"] += changed is not value and changed != value
        spool.write(jsonl.to_line(changed))


def warn_of_losses(path: Path, losses: Losses) -> None:
    if lost := ", ".join(f"{what} ({count:,})" for what, count in (+losses).items()):
        log.warning("%s cannot hold %s. A .jsonl file holds everything", path, lost)


def choose_table_format(path: Path) -> str:
    """Return the format of table that a path's ending names, or raise an error."""
    by_ending = {FORMATS[name].endings[0]: name for name in TABLE_FORMATS}
    if path.suffix.lower() not in by_ending:
        raise UsageError(f"cannot write {path}: end its name in {', '.join(by_ending)}")
    return by_ending[path.suffix.lower()]


def save_sheets(sheets: Mapping[str, Rows], path: Path) -> None:
    """Write tables in the format that the path's ending names, so that they appear whole."""
    write_tables = FORMATS[choose_table_format(path)].write_tables
    assert write_tables
    with writing_atomically(path) as temporary:
        write_tables(sheets, temporary)
    if lost := ", ".join(sum((sheet.losses for sheet in sheets.values()), Counter())):
        log.warning("%s cannot hold %s. A .parquet file holds them", path, lost)


def _choose_format(path: Path | None, task: Task | None, requested: str | None) -> str:
    if requested not in (None, *OUTPUT_FORMATS):
        raise UsageError(f"unknown format '{requested}'; {suggest(str(requested), OUTPUT_FORMATS)}")
    if path is None or path == Path("-"):
        if requested not in (None, "jsonl"):
            raise UsageError(f"{requested} goes to a file; name it with -o")
        return "jsonl"
    format_name = requested or (find_format_by_ending(path) if path.suffix else "brat")
    if format_name not in OUTPUT_FORMATS or path.suffix.lower() in (".gz", ".ann", ".xlsm"):
        endings = ", ".join(FORMATS[name].endings[0] for name in OUTPUT_FORMATS)
        raise UsageError(f"cannot write {path}: end its name in {endings}")
    if task and (check_task := FORMATS[format_name].check_task):
        check_task(task)
    return format_name


def _replace_nul(value: Any) -> Any:
    if isinstance(value, dict):
        return {_replace_nul(key): _replace_nul(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return list(map(_replace_nul, value))
    return value.replace("\0", " ") if isinstance(value, str) else value


def _print_line(stream: TextIO | None, value: Any) -> None:
    print(jsonl.to_line(value), end="", file=stream, flush=True)


@dataclass(frozen=True)
class _SpooledDocuments:
    """The documents in a file of JSON Lines, which can be iterated more than once."""

    path: Path

    def __iter__(self) -> Iterator[Document]:
        with self.path.open("rb") as file:
            yield from (Document.model_validate(json.loads(line)) for line in file)
