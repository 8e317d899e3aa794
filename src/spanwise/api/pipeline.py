"""A pipeline keeps a task, a model and its demonstrations ready for many calls."""

import weakref
from collections.abc import AsyncGenerator, Iterable, Iterator, Mapping
from contextlib import aclosing
from typing import Any, Self, overload

from spanwise.api.options import ModelSource, Synonyms, Vocabularies, to_linking, to_options
from spanwise.core.concurrency.loops import iterate_sync
from spanwise.core.concurrency.streams import to_async
from spanwise.core.document import Document
from spanwise.core.recipe import Recipe
from spanwise.data.dataset import Dataset
from spanwise.data.inputs import to_inputs
from spanwise.data.labelled import Labelled
from spanwise.data.objects import Text, from_python
from spanwise.data.tasks import TaskSource
from spanwise.runs.job import make_job
from spanwise.runs.reuse import ReusableRunner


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
        job = make_job(dataset, to_options(model, recipe, demos), retry_unusable=True)
        self._runner = ReusableRunner(job.open)
        weakref.finalize(self, self._runner.close)

    @overload
    def extract(self, texts: Text, *, text_column: str | None = None) -> Document: ...  # type: ignore[overload-overlap]
    @overload
    def extract(
        self, texts: Iterable[Text], *, text_column: str | None = None
    ) -> list[Document]: ...
    def extract(self, texts: Any, *, text_column: str | None = None) -> Document | list[Document]:
        """Return a document with its records for one text, or a list of them for several texts."""
        # The texts are read in the caller's thread, which a database cursor may insist on.
        inputs = list(self._to_inputs(texts, text_column))
        documents = self._runner.background_loop.run(self._collect(inputs))
        return documents[0] if _is_one_text(texts) else documents

    @overload
    async def aextract(self, texts: Text, *, text_column: str | None = None) -> Document: ...  # type: ignore[overload-overlap]
    @overload
    async def aextract(
        self, texts: Iterable[Text], *, text_column: str | None = None
    ) -> list[Document]: ...
    async def aextract(
        self, texts: Any, *, text_column: str | None = None
    ) -> Document | list[Document]:
        """Do as `extract` does, on the caller's event loop."""
        documents = await self._collect(self._to_inputs(texts, text_column))
        return documents[0] if _is_one_text(texts) else documents

    def stream(
        self, texts: Iterable[Text], *, text_column: str | None = None
    ) -> Iterator[Document]:
        """Yield each document as it is finished, in order, for more texts than fit in memory."""
        return iterate_sync(self._run(self._to_inputs(texts, text_column)))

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

    def _to_inputs(self, texts: Any, text_column: str | None) -> Iterator[Document]:
        several = [texts] if _is_one_text(texts) else texts
        return to_inputs(self.task, from_python(several, text_column))

    async def _run(self, inputs: Iterable[Document]) -> AsyncGenerator[Document, None]:
        async with aclosing(self._runner.run(to_async(inputs))) as outcomes:
            async for outcome in outcomes:
                yield outcome.document

    async def _collect(self, inputs: Iterable[Document]) -> list[Document]:
        return [document async for document in self._run(inputs)]


def _is_one_text(texts: object) -> bool:
    return isinstance(texts, str | Mapping | Document)
