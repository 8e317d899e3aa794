"""Extract from files and write the results as they finish, as `spanwise extract` does."""

import logging
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import aclosing, contextmanager
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import TextIO

from spanwise.benchmarks.dataset import Dataset
from spanwise.core.concurrency.loops import run_sync
from spanwise.core.concurrency.streams import read_in_thread
from spanwise.core.document import Document
from spanwise.core.errors import UsageError
from spanwise.io.files import STANDARD_INPUT
from spanwise.io.reading import DocumentReader
from spanwise.io.saving.files import refuse_to_overwrite
from spanwise.io.saving.receipts import note_task
from spanwise.io.settings import InputSettings
from spanwise.io.texts import InputFiles
from spanwise.io.writing import Destination
from spanwise.pipeline.appending.appender import Appender, choose_appendable_output, hash_task
from spanwise.pipeline.config import Config
from spanwise.pipeline.pool import OpenSession
from spanwise.pipeline.summary import Summary

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class OutputOptions:
    """Where a job's documents go. Without a path, they are printed."""

    path: Path | None
    format: str | None = None
    append: bool = False
    stdout: TextIO | None = None


class FileJob:
    """One extraction from files into an output. Making it checks the paths, and reads no text."""

    def __init__(
        self,
        config: Config,
        dataset: Dataset,
        paths: Sequence[Path],
        output: OutputOptions,
        limit: int | None,
    ) -> None:
        self.task = task = dataset.task
        self.summary = Summary()
        """What has been finished so far, even if the job was stopped."""
        self._limit = limit
        reader = DocumentReader.from_settings(config[InputSettings])
        protected = config.list_files(dataset)
        self._writer: Appender | _Replacer
        if output.append:
            appended = choose_appendable_output(
                output.path, output.format, task, reader.input_columns
            )
            self._writer = Appender(appended, task, reader.input_columns)
        else:
            _refuse_bare_name(output.path, output.format)
            sources = [] if STANDARD_INPUT in paths else paths  # A pipe may bring anything.
            destination = Destination.choose(output.path, output.format, task, sources, protected)
            destination = destination.keeping(reader.input_columns)
            self._writer = _Replacer(destination, output.stdout, self._has_failed)
        self._inputs = InputFiles(task, paths, reader)
        self._inputs.files = self._writer.drop_own_output(self._inputs.files)
        if output.path:
            refuse_to_overwrite(output.path, [*protected, "/dev/stdin", *self._inputs.files])

    @property
    def is_complete(self) -> bool:
        """Tell whether all the input was readable, and every document has the status `ok`."""
        return not self._inputs.errors and self.summary.ok == self.summary.documents

    def read_documents(self) -> Iterator[Document]:
        """Read the documents that need work."""
        documents = self._inputs.read(may_be_empty=isinstance(self._writer, Appender))
        return self._writer.choose(documents, self._limit)

    @contextmanager
    def open_output(self) -> Iterator[Callable[[Document], None]]:
        """Yield a function that writes a document, and warns if its status is not `ok`."""
        with self._writer.open() as write:

            def write_and_warn(document: Document) -> None:
                write(document)
                if document.status != "ok":
                    log.warning("%s: %s: %s", document.id, document.status, document.reason)

            yield write_and_warn

    def run(
        self,
        open_session: OpenSession,
        write: Callable[[Document], None],
        on_document: Callable[[], None],
    ) -> None:
        """Extract from every document, and pass each to `write` as it is finished, in order."""
        started = time.perf_counter()
        documents = self.read_documents()
        if (first := next(documents, None)) is None:
            return  # The output has them all, so no model is loaded.
        documents = chain([first], documents)

        async def extract_all() -> None:
            async with (
                open_session() as session,
                aclosing(session.stream(read_in_thread(documents))) as outcomes,
            ):
                async for outcome in outcomes:
                    write(outcome.document)
                    self.summary.add(self.task, outcome)
                    on_document()

        try:
            run_sync(extract_all())
        finally:
            self.summary.seconds = time.perf_counter() - started

    def _has_failed(self) -> bool:
        return self.summary.has_failed() or self._inputs.lacks_a_path


def _refuse_bare_name(output: Path | None, format: str | None) -> None:
    """A name without an ending means Parquet files to --append, and brat to other commands."""
    if output and output != STANDARD_INPUT and not (output.suffix or format):
        raise UsageError(
            f"-o {output} names no format; end it in one such as .jsonl or .xlsx, or add "
            "--to brat, or --append for a folder of Parquet files"
        )


@dataclass(frozen=True)
class _Replacer:
    """The writer of an output that is replaced as a whole, where an `Appender` adds to one."""

    destination: Destination
    stdout: TextIO | None
    has_failed: Callable[[], bool]

    def drop_own_output(self, inputs: list[Path]) -> list[Path]:
        return self.destination.drop_own_output(inputs)

    def choose(self, documents: Iterable[Document], limit: int | None) -> Iterator[Document]:
        return islice(documents, limit)

    @contextmanager
    def open(self) -> Iterator[Callable[[Document], None]]:
        output, task = self.destination.output, self.destination.task
        with self.destination.open(self.stdout, self.has_failed) as write:
            yield lambda document: write(document.to_dict())
        if output and task and output.path.is_file() and not self.has_failed():
            note_task(output.path, hash_task(task))
