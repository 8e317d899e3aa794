"""A job: one task, recipe and model over a stream of documents, wherever it is carried out."""

import pickle
from collections.abc import AsyncGenerator, AsyncIterable, AsyncIterator, Iterator
from contextlib import AsyncExitStack, aclosing, asynccontextmanager
from dataclasses import dataclass
from tempfile import TemporaryFile
from typing import IO

from spanwise.core.document import Document
from spanwise.core.errors import UsageError
from spanwise.core.recipe import Recipe
from spanwise.core.task import Task
from spanwise.extraction.outcome import Outcome
from spanwise.llm.demos.pool import Demonstrations
from spanwise.llm.extractor import Extractor
from spanwise.models.batches.queue import Batches
from spanwise.models.connect import Connection, ModelSettings, connect, unopened
from spanwise.models.protocol import Message
from spanwise.models.remote.model import Remote
from spanwise.runs.streams import at_hand, in_order

_MOST_WAITING = 5000
"""Documents that may finish ahead of a slow one."""


@dataclass(frozen=True)
class Job:
    task: Task
    recipe: Recipe
    shown: Demonstrations
    model: ModelSettings
    retry_cached_failures: bool = False

    @asynccontextmanager
    async def started(
        self, inputs: AsyncIterable[Document]
    ) -> AsyncIterator[tuple[Extractor, AsyncIterator[Outcome]]]:
        """The extractor, which knows the model and the reply mode; and the outcomes, in order."""
        if self.model.batch and self.model.ray:
            raise UsageError(
                "give either --batch or --ray; a batch runs on the provider's machines"
            )
        async with connect(self.model) as connection:
            extractor = self.extractor(connection)
            if self.model.ray:
                from spanwise.runs.cluster import on_cluster

                results = on_cluster(self, connection, inputs)
            elif self.model.batch:
                results = self._in_batches(connection, inputs)
            else:
                results = outcomes(extractor, inputs)
            async with aclosing(results):
                yield extractor, results

    async def prompt_for(self, document: Document) -> tuple[Message, ...]:
        """The first request's messages, for the whole text.

        A model is reached only to explain demonstrations, or to say whether it takes a grammar.
        """
        async with AsyncExitStack() as stack:
            model = unopened(self.model)
            is_server = isinstance(model, Remote) and not model.endpoint.is_official
            if self.shown.count and (self.recipe.chain_of_thought or is_server):
                extractor = self.extractor(await stack.enter_async_context(connect(self.model)))
            else:
                extractor = Extractor(self.task, self.recipe, model, self.shown)
            return (await extractor.request(document, document)).messages

    def extractor(self, connection: Connection) -> Extractor:
        model = connection.model()
        again = self.retry_cached_failures
        return Extractor(self.task, self.recipe, model, self.shown, retry_cached_failures=again)

    async def _in_batches(
        self, connection: Connection, inputs: AsyncIterable[Document]
    ) -> AsyncGenerator[Outcome, None]:
        """Each round finds what the cache lacks, such as corrections, until it lacks nothing."""
        with TemporaryFile() as documents, TemporaryFile() as requests:
            batches = Batches(connection, requests)
            async for document in inputs:
                pickle.dump(document, documents)

            def a_round() -> AsyncGenerator[Outcome, None]:
                extractor = Extractor(
                    self.task, self.recipe, connection.cached(batches), self.shown
                )
                return outcomes(extractor, at_hand(_unpickled(documents)))

            while True:
                async for _ in a_round():
                    pass
                if not await batches.send():
                    break
            async with aclosing(a_round()) as results:
                async for outcome in results:
                    yield outcome


def outcomes(
    extractor: Extractor, inputs: AsyncIterable[Document]
) -> AsyncGenerator[Outcome, None]:
    at_once = 2 * extractor.model.concurrency - 1
    return in_order(extractor.extract, inputs, at_once, _MOST_WAITING)


def _unpickled(file: IO[bytes]) -> Iterator[Document]:
    end = file.seek(0, 2)
    file.seek(0)
    while file.tell() < end:
        yield pickle.load(file)
