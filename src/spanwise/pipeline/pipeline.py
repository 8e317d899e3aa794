"""A pipeline keeps a task, a model and its demonstrations ready for many calls."""

import weakref
from collections.abc import AsyncGenerator, Iterable, Iterator, Mapping
from contextlib import aclosing
from operator import length_hint
from typing import Any, Self, Unpack, overload

from spanwise.benchmarks.dataset import Dataset
from spanwise.core.concurrency.loops import iterate_sync
from spanwise.core.concurrency.streams import to_async
from spanwise.core.document import Document
from spanwise.core.errors import ProviderError
from spanwise.core.recipe import Recipe
from spanwise.display.pages.progress import Progress, notebook_progress
from spanwise.extractors.estimate import Estimate
from spanwise.io.labelled import Labelled
from spanwise.io.objects import Text, from_python
from spanwise.io.tables.sheet import OwnColumns
from spanwise.io.tasks import TaskSource
from spanwise.io.texts import to_inputs
from spanwise.pipeline.arguments import (
    Columns,
    ModelSource,
    Synonyms,
    Vocabularies,
    refuse_unknown,
    to_linking,
    to_options,
)
from spanwise.pipeline.document_list import DocumentList
from spanwise.pipeline.job import make_job
from spanwise.pipeline.reuse import ReusableRunner


class Pipeline:
    """A pipeline keeps a task, a model and its demonstrations ready for many calls.

    It reads and checks them once. It connects to the model on the first call, and stays connected
    until it is closed. Threads and coroutines may share it.
    """

    def __init__(
        self,
        task: TaskSource,
        *,
        model: ModelSource | None = None,
        recipe: Recipe | None = None,
        demos: Labelled | None = None,
        vocabulary: Vocabularies | None = None,
        synonyms: Synonyms | None = None,
    ) -> None:
        """Check the arguments, which mean what they do in `spanwise.extract`."""
        dataset = Dataset.load(
            task, linking=to_linking({"vocabulary": vocabulary, "synonyms": synonyms})
        )
        self.task = dataset.task
        self._job = make_job(dataset, to_options(model, recipe, demos), retry_unusable=True)
        self._runner = ReusableRunner(self._job.open)
        weakref.finalize(self, self._runner.close)

    @overload
    def extract(self, texts: Text, **columns: Unpack[Columns]) -> Document: ...  # type: ignore[overload-overlap]
    @overload
    def extract(self, texts: Iterable[Text], **columns: Unpack[Columns]) -> list[Document]: ...
    def extract(self, texts: Any, **columns: Unpack[Columns]) -> Document | list[Document]:
        """Return a document with its records for one text, or a list of them for several texts."""
        # The texts are read in the caller's thread, which a database cursor may insist on.
        own: OwnColumns = {}
        inputs = list(self._to_inputs(texts, columns, own))
        with notebook_progress(self.task.name, len(inputs)) as progress:
            documents = self._runner.background_loop.run(self._collect(inputs, progress))
        return documents[0] if _is_one_text(texts) else DocumentList(documents, self.task, own)

    @overload
    async def aextract(self, texts: Text, **columns: Unpack[Columns]) -> Document: ...  # type: ignore[overload-overlap]
    @overload
    async def aextract(
        self, texts: Iterable[Text], **columns: Unpack[Columns]
    ) -> list[Document]: ...
    async def aextract(self, texts: Any, **columns: Unpack[Columns]) -> Document | list[Document]:
        """Do as `extract` does, on the caller's event loop."""
        own: OwnColumns = {}
        inputs = self._to_inputs(texts, columns, own)
        total = 1 if _is_one_text(texts) else length_hint(texts)
        with notebook_progress(self.task.name, total) as progress:
            documents = await self._collect(inputs, progress)
        return documents[0] if _is_one_text(texts) else DocumentList(documents, self.task, own)

    def stream(self, texts: Iterable[Text], **columns: Unpack[Columns]) -> Iterator[Document]:
        """Yield each document as it is finished, in order, for more texts than fit in memory."""
        return iterate_sync(self._run(self._to_inputs(texts, columns)))

    def estimate(self, texts: Text | Iterable[Text], **columns: Unpack[Columns]) -> Estimate:
        """Estimate what `extract` would take, without asking the model."""
        return self._job.estimate(self._to_inputs(texts, columns))

    def close(self) -> None:
        """Close the connections. A later call opens them again."""
        self._runner.close()

    async def aclose(self) -> None:
        """Close the connections, and wait for those of the caller's event loop."""
        await self._runner.aclose()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    def _to_inputs(
        self, texts: Any, columns: Columns, own: OwnColumns | None = None
    ) -> Iterator[Document]:
        refuse_unknown(columns, Columns)
        several = [texts] if _is_one_text(texts) else texts
        names = columns.get("text_column"), columns.get("id_column")
        return to_inputs(self.task, from_python(several, *names, own))

    async def _run(self, inputs: Iterable[Document]) -> AsyncGenerator[Document, None]:
        async with aclosing(self._runner.run(to_async(inputs))) as outcomes:
            async for outcome in outcomes:
                yield outcome.document

    async def _collect(self, inputs: Iterable[Document], progress: Progress) -> list[Document]:
        documents = []
        try:
            async for document in self._run(inputs):
                documents.append(document)
                progress.advance()
        except ProviderError as error:
            error.documents = DocumentList(documents, self.task)
            raise
        return documents


def _is_one_text(texts: object) -> bool:
    return isinstance(texts, str | Mapping | Document)
