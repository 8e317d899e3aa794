"""Gather the documents of concurrent requests into the batches that an extractor likes."""

import asyncio
import logging
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from itertools import islice

from spanwise.core.document import Document
from spanwise.core.errors import ProviderError, SpanwiseError
from spanwise.extraction.merge import mark_failed
from spanwise.runs.job import Job
from spanwise.runs.reuse import ReusableRunner

log = logging.getLogger(__name__)

_GATHERING_SECONDS = 0.002
"""A batch that is not full waits this long, since requests often arrive in bursts."""


class QueueFull(SpanwiseError):
    pass


class Batcher:
    """Whenever the extractor has room for a batch, it takes the documents that have waited longest.

    So batches grow with the load, and a lone request is not held back.
    """

    def __init__(self, runner: ReusableRunner, batch_size: int, max_queue: int) -> None:
        self.unanswered = 0
        """This counts the documents that are waiting, or are being worked on."""
        self._runner = runner
        self._batch_size = batch_size
        self._max_queue = max_queue
        self._waiting: dict[asyncio.Future[Document], Document] = {}
        self._has_work = asyncio.Event()

    async def extract(self, documents: Sequence[Document]) -> list[Document]:
        """Return the documents with their records. If this is cancelled, they leave the queue."""
        if self.unanswered + len(documents) > self._max_queue:
            raise QueueFull(f"{self.unanswered:,} documents are already waiting; try again soon")
        results = {asyncio.Future[Document](): each for each in documents}
        self._waiting |= results
        self._has_work.set()
        self.unanswered += len(results)
        try:
            return await asyncio.gather(*results)
        finally:
            self.unanswered -= len(results)
            for result in results:
                result.cancel()
                self._waiting.pop(result, None)

    async def work(self) -> None:
        """Extract one batch after another, until this is cancelled."""
        while await self._has_work.wait():
            if 0 < len(self._waiting) < self._batch_size:
                await asyncio.sleep(_GATHERING_SECONDS)
            taken = list(islice(self._waiting, self._batch_size))
            if not taken:
                self._has_work.clear()
                continue
            await self._finish({result: self._waiting.pop(result) for result in taken})

    async def _finish(self, batch: dict[asyncio.Future[Document], Document]) -> None:
        try:
            found = await self._extract(list(batch.values()))
        except Exception as error:  # Opening the model again may fail in any way.
            # A provider's message may quote a text, so only those who asked are given it.
            log.error("The model cannot be used. Each answer with the status 503 says why")
            for result in (each for each in batch if not each.done()):
                result.set_exception(ProviderError(str(error) or type(error).__name__))
            return
        for result, document in zip(batch, found, strict=True):
            if not result.done():
                result.set_result(document)

    async def _extract(self, documents: list[Document]) -> list[Document]:
        """Extract from a batch. If that raises, try each document alone to find those at fault."""
        async with self._runner.use() as runner:
            try:
                return [each.document for each in await runner.extractor.extract(documents)]
            except ProviderError:
                raise
            except Exception as error:
                name = type(error).__name__
        if len(documents) > 1:
            return [found for each in documents for found in await self._extract([each])]
        log.error("A document failed with %s. Run spanwise extract on it to see why", name)
        return [mark_failed(documents[0], f"its extraction raised {name}")]


@asynccontextmanager
async def open_batcher(job: Job, max_queue: int) -> AsyncIterator[Batcher]:
    """Open the model, and keep as many batches going as it takes."""
    reusable = ReusableRunner(job.open)
    workers = []
    try:
        async with reusable.use() as runner:
            batcher = Batcher(reusable, runner.extractor.batch_size, max_queue)
            workers = [
                asyncio.create_task(batcher.work()) for _ in range(runner.extractor.concurrency)
            ]
        yield batcher
    finally:
        for worker in workers:
            worker.cancel()
        await asyncio.gather(*workers, return_exceptions=True)
        await reusable.aclose()
