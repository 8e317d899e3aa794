"""Read the texts that an extractor is to work on."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

from spanwise.core.document import Document
from spanwise.core.errors import UsageError
from spanwise.core.grounding.stored import strip_answers
from spanwise.core.task import Task
from spanwise.io.files import STANDARD_INPUT, find_files
from spanwise.io.located import Located, OnError, raise_error
from spanwise.io.reading import DocumentReader

log = logging.getLogger(__name__)


def to_extractor_inputs(
    task: Task, documents: Iterable[Located[Document]], on_error: OnError = raise_error
) -> Iterator[Document]:
    """Prepare documents for extraction: strip their labels, and validate any items to classify."""
    for document in documents:
        try:
            yield strip_answers(task, document.value)
        except UsageError as error:
            on_error(UsageError(f"{document.location}: {error}"))


class ExtractionInputFiles:
    """An extraction job's input files, read lazily. Unreadable parts are logged and skipped."""

    def __init__(self, task: Task, paths: Sequence[Path], reader: DocumentReader) -> None:
        self.errors = 0
        """The number of files, lines and rows that have been skipped so far."""
        self.files = list(find_files(paths, self._skip))
        is_missing = (path != STANDARD_INPUT and not path.exists() for path in self.files)
        self.lacks_a_path = bool(self.errors) or any(is_missing)
        """Whether a path that the user named leads to no file."""
        self._task = task
        self._reader = replace(reader, on_error=self._skip)

    def read(self, *, may_be_empty: bool) -> Iterator[Document]:
        """Iterate over the input documents. If there are none, raise at once unless allowed."""
        documents = to_extractor_inputs(self._task, self._reader.read(self.files), self._skip)
        if (first := next(documents, None)) is None:
            if may_be_empty and not self.errors:
                return documents
            raise UsageError(
                "none of the input could be read" if self.errors else "the input holds no documents"
            )
        return chain([first], documents)

    def _skip(self, error: UsageError) -> None:
        log.error("%s", error)
        self.errors += 1
