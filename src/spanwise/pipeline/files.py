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
from spanwise.display.pages.page import documents_page
from spanwise.extractors.estimate import Estimate
from spanwise.extractors.llm.providers.protocol import Message
from spanwise.io.files import STANDARD_INPUT
from spanwise.io.inputs import DocumentReader
from spanwise.io.output import Destination
from spanwise.io.saving.files import refuse_to_overwrite
from spanwise.io.saving.receipts import note_task
from spanwise.io.sections import section_names
from spanwise.io.tasks import TaskSource
from spanwise.io.texts import InputFiles
from spanwise.pipeline.appending.appender import Appender, choose_output, hash_task
from spanwise.pipeline.job import Job, make_job
from spanwise.pipeline.plans import Options
from spanwise.pipeline.summary import Summary
from spanwise.steps.linking.settings import Linking

log = logging.getLogger(__name__)


class FileExtraction:
    """This is one extraction from some files. With no paths, it reads standard input."""

    def __init__(
        self,
        task: TaskSource,
        paths: Sequence[Path],
        options: Options,
        linking: Linking,
        *,
        output: Path | None,
        format: str | None,
        append: bool,
        limit: int | None,
        text_column: str | None,
        id_column: str | None,
        by_line: bool,
        encoding: str | None,
        sections: str | None,
        stdout: TextIO,
    ) -> None:
        self._dataset = Dataset.load(task, linking=linking)
        self._options = options
        self._limit = limit
        self.task = self._dataset.task
        self.summary = Summary()
        """The summary counts what has been finished so far, even if the job was stopped."""
        reader = DocumentReader(
            column=text_column,
            id_column=id_column,
            by_line=by_line,
            encoding=encoding,
            sections=section_names(sections),
        )
        protected = [task, options.demos, *linking.list_files(self.task)]
        sources = [] if STANDARD_INPUT in paths else paths  # A pipe may bring anything next time.
        self._writer: Appender | _Replacer
        if append:
            appended = choose_output(output, format, self.task, reader.own_columns)
            self._writer = Appender(appended, self.task, reader.own_columns)
        else:
            _refuse_bare_name(output, format)
            destination = Destination.choose(output, format, self.task, sources, protected)
            self._writer = _Replacer(
                destination.keeping(reader.own_columns), stdout, self._has_failed
            )
        self._inputs = InputFiles(self.task, paths or [STANDARD_INPUT], reader)
        self._inputs.files = self._writer.without_own_output(self._inputs.files)
        if output:
            refuse_to_overwrite(output, [*protected, "/dev/stdin", *self._inputs.files])

    @property
    def is_complete(self) -> bool:
        """Tell whether all the input was readable, and every document has the status `ok`."""
        return not self._inputs.errors and self.summary.ok == self.summary.documents

    def estimate(self) -> Estimate:
        documents, job = self._prepare()
        return job.estimate(documents)

    def first_prompt(self) -> Sequence[Message]:
        documents, job = self._prepare()
        return job.first_prompt(documents)

    @contextmanager
    def open_output(self) -> Iterator[Callable[[Document], None]]:
        """Yield a function that writes a document, and warns if its status is not `ok`."""
        with self._writer.open() as write:

            def write_and_warn(document: Document) -> None:
                write(document)
                if document.status != "ok":
                    log.warning("%s: %s: %s", document.id, document.status, document.reason)

            yield write_and_warn

    def run(self, write: Callable[[Document], None], on_document: Callable[[], None]) -> None:
        """Extract from every document, and pass each to `write` as it is finished, in order."""
        started = time.perf_counter()
        documents, job = self._prepare()
        if (first := next(documents, None)) is None:
            return  # The output has them all, so no model is loaded.
        documents = chain([first], documents)

        async def extract_all() -> None:
            async with aclosing(job.run(read_in_thread(documents))) as outcomes:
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

    def _prepare(self) -> tuple[Iterator[Document], Job]:
        """Start reading before planning, so that empty input is found before a model is loaded."""
        documents = self._inputs.read(may_be_empty=isinstance(self._writer, Appender))
        job = make_job(self._dataset, self._options, retry_unusable=True)
        return self._writer.choose(documents, self._limit), job


def _refuse_bare_name(output: Path | None, format: str | None) -> None:
    """A name without an ending means Parquet files to --append, and brat to other commands."""
    if output and output != STANDARD_INPUT and not (output.suffix or format):
        raise UsageError(
            f"-o {output} names no format; end it in one such as .jsonl or .xlsx, or add "
            "--to brat, or --append for a folder of Parquet files"
        )


@dataclass(frozen=True)
class _Replacer:
    """This writes an output afresh. It is the counterpart of an `Appender`."""

    destination: Destination
    stdout: TextIO
    has_failed: Callable[[], bool]

    def without_own_output(self, inputs: list[Path]) -> list[Path]:
        return self.destination.without_own_output(inputs)

    def choose(self, documents: Iterable[Document], limit: int | None) -> Iterator[Document]:
        return islice(documents, limit)

    @contextmanager
    def open(self) -> Iterator[Callable[[Document], None]]:
        place, task = self.destination.place, self.destination.task
        with self.destination.open(self.stdout, documents_page, self.has_failed) as write:
            yield lambda document: write(document.to_dict())
        if place and task and place.path.is_file() and not self.has_failed():
            note_task(place.path, hash_task(task))
