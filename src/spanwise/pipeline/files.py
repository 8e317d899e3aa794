"""Extract from files and write the results as they finish, as `spanwise extract` does."""

import asyncio
import logging
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, aclosing, contextmanager
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import TextIO

from spanwise.benchmarks.dataset import Dataset
from spanwise.core.concurrency.loops import run_sync
from spanwise.core.concurrency.streams import iterate_in_thread
from spanwise.core.document import PAGE_STARTS, Document
from spanwise.core.errors import ProviderError, UsageError
from spanwise.extractors.providers.settings import LlmRequestSettings
from spanwise.io.files import STANDARD_INPUT
from spanwise.io.pdf.boxes import add_boxes
from spanwise.io.reading import DocumentReader
from spanwise.io.saving.files import refuse_to_overwrite
from spanwise.io.saving.receipts import save_output_task_hash
from spanwise.io.settings import InputSettings
from spanwise.io.texts import ExtractionInputFiles
from spanwise.io.writing import DocumentWriter
from spanwise.pipeline.appending.appender import (
    OutputAppender,
    choose_appendable_output,
    hash_task_definition,
)
from spanwise.pipeline.config import Config
from spanwise.pipeline.pool import OpenSession
from spanwise.pipeline.summary import JobSummary
from spanwise.steps.choice import collect_unsure_names, refuse_to_replace_names

log = logging.getLogger(__name__)

_Write = Callable[[Document], None]
_Advance = Callable[[], None]


@dataclass(frozen=True)
class OutputOptions:
    """The path, format and append mode of a job's output. Without a path, it is printed."""

    path: Path | None
    format: str | None = None
    append: bool = False
    stdout: TextIO | None = None
    redo: bool = False


class FileExtractionJob:
    """A job that extracts records from input files into an output.

    Creating it checks the paths, and reads no text.
    """

    def __init__(
        self,
        config: Config,
        dataset: Dataset,
        open_session: OpenSession,
        paths: Sequence[Path],
        output: OutputOptions,
        limit: int | None,
    ) -> None:
        self.task = task = dataset.task
        self.summary = JobSummary()
        """What has been finished so far, even if the job was stopped."""
        self._open_session = open_session
        self._limit = limit
        self._use_cache = config[LlmRequestSettings].cache
        self._redo = output.redo
        if output.redo and not output.append:
            raise UsageError("--redo works on what an output already holds; add --append")
        reader = DocumentReader.from_settings(config[InputSettings], use_cache=self._use_cache)
        protected = config.list_files(dataset)
        refuse_to_replace_names(task, output.path)
        self._writer: OutputAppender | _OverwritingOutputWriter
        if output.append:
            appended = choose_appendable_output(
                output.path, output.format, task, reader.input_columns
            )
            self._writer = OutputAppender(appended, task, reader.input_columns, self.summary)
        else:
            _require_output_format(output.path, output.format)
            sources = [] if STANDARD_INPUT in paths else paths  # A pipe may bring anything.
            destination = DocumentWriter.choose(
                output.path, output.format, task, sources, protected
            )
            destination = destination.keeping(reader.input_columns)
            self._writer = _OverwritingOutputWriter(destination, output.stdout, self._has_failed)
        self._inputs = ExtractionInputFiles(task, paths, reader)
        self._inputs.files = self._writer.drop_own_output(self._inputs.files)
        if output.path:
            refuse_to_overwrite(output.path, [*protected, "/dev/stdin", *self._inputs.files])

    def read_documents(self) -> Iterator[Document]:
        """Read the input documents to extract from, skipping any that `--append` finds done."""
        if not isinstance(self._writer, OutputAppender):
            return islice(self._inputs.read(may_be_empty=False), self._limit)
        documents = self._inputs.read(may_be_empty=True)
        redo_with = run_sync(self._name_configuration()) if self._redo else None
        return self._writer.choose(documents, self._limit, redo_with)

    async def _name_configuration(self) -> str:
        async with self._open_session() as session:
            return session.describe().name_configuration()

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
        self, output: AbstractContextManager[_Write], progress: AbstractContextManager[_Advance]
    ) -> None:
        """Extract from every document, and write each to `output` as it is finished, in order."""
        started = time.perf_counter()
        try:
            with output as write, progress as advance:
                self._extract(write, advance)
        except BaseException as error:
            self.summary.error = str(error) or "it was stopped"
            if isinstance(error, ProviderError):
                error.summary = self.summary
            raise
        finally:
            self.summary.unreadable = self._inputs.errors
            self.summary.seconds = time.perf_counter() - started

    def _extract(self, write: _Write, on_document: _Advance) -> None:
        documents = self.read_documents()
        if (first := next(documents, None)) is None:
            return  # The output has them all, so no model is loaded.
        documents = chain([first], documents)

        async def extract_all(collect: Callable[[Document], None]) -> None:
            async with (
                self._open_session() as session,
                aclosing(session.stream(iterate_in_thread(documents))) as outcomes,
            ):
                async for outcome in outcomes:
                    write(await self._add_boxes(outcome.document))
                    collect(outcome.document)
                    self.summary.add(self.task, outcome)
                    self.summary.extractor = outcome.document.extractor
                    on_document()

        with collect_unsure_names(self.task) as collect:
            run_sync(extract_all(collect))

    async def _add_boxes(self, document: Document) -> Document:
        """Place a PDF's mentions on its pages. This reads a file, so the service never does it."""
        if not (document.records and PAGE_STARTS in document.meta):
            return document
        return await asyncio.to_thread(add_boxes, document, use_cache=self._use_cache)

    def _has_failed(self) -> bool:
        return self.summary.has_failed() or self._inputs.lacks_a_path


def _require_output_format(output: Path | None, format: str | None) -> None:
    """Raise an error if an output path has no extension, and no format is named.

    Such a path is ambiguous: it means Parquet files to --append, and brat to other commands.
    """
    if output and output != STANDARD_INPUT and not (output.suffix or format):
        raise UsageError(
            f"-o {output} names no format; end it in one such as .jsonl or .xlsx, or add "
            "--to brat, or --append for a folder of Parquet files"
        )


@dataclass(frozen=True)
class _OverwritingOutputWriter:
    """The writer that overwrites an extraction's whole output, used without `--append`."""

    destination: DocumentWriter
    stdout: TextIO | None
    has_failed: Callable[[], bool]

    def drop_own_output(self, inputs: list[Path]) -> list[Path]:
        return self.destination.drop_own_output(inputs)

    @contextmanager
    def open(self) -> Iterator[Callable[[Document], None]]:
        output, task = self.destination.output, self.destination.task
        with self.destination.open(self.stdout, self.has_failed) as write:
            yield lambda document: write(document.to_dict())
        if output and task and output.path.is_file() and not self.has_failed():
            save_output_task_hash(output.path, hash_task_definition(task))
