"""Gather concurrent requests into batches, and tell whether the model is still answering them."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from itertools import islice

from spanwise.core.document import Document
from spanwise.core.errors import ProviderError, SpanwiseError, StoppedByAnother
from spanwise.extractors.outcome import Outcome
from spanwise.extractors.passages import mark_failed
from spanwise.pipeline.pipeline import Pipeline

log = logging.getLogger(__name__)


_GATHERING_SECONDS = 0.002
"""A batch that is not full waits this long, since requests often arrive in bursts."""


class QueueFull(SpanwiseError):
    pass


class Batcher:
    """Whenever the extractor has room for a batch, it takes the documents that have waited longest.

    So batches grow with the load, and a lone request is not held back.
    """

    def __init__(self, pipeline: Pipeline, batch_size: int, max_queue: int) -> None:
        self.unanswered = 0
        """This counts the documents that are waiting, or are being worked on."""
        self._pipeline = pipeline
        self._batch_size = batch_size
        self._max_queue = max_queue
        self.failing_on: Document | None = None
        """While the model is failing, this is the last document that it failed on."""
        self._waiting: dict[asyncio.Future[Outcome], Document] = {}
        self._has_work = asyncio.Event()

    async def extract(self, documents: Sequence[Document]) -> list[Document]:
        """Return the documents with their records. If this is cancelled, they leave the queue.

        Raise `ProviderError` if the model cannot be used, or was unavailable for all of them.
        """
        if self.unanswered + len(documents) > self._max_queue:
            raise QueueFull(f"{self.unanswered:,} documents are already waiting; try again soon")
        results = {asyncio.Future[Outcome](): each for each in documents}
        self._waiting |= results
        self._has_work.set()
        self.unanswered += len(results)
        try:
            outcomes = await asyncio.gather(*results)
        finally:
            self.unanswered -= len(results)
            for result in results:
                result.cancel()
                self._waiting.pop(result, None)
        if outcomes and all(o.was_unavailable and o.document.status == "failed" for o in outcomes):
            raise ProviderError(outcomes[0].document.reason)
        return [outcome.document for outcome in outcomes]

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

    async def _finish(self, batch: dict[asyncio.Future[Outcome], Document]) -> None:
        """Answer for a batch. An error may quote a text, so it goes only to who sent that text."""
        documents = list(batch.values())
        try:
            outcomes = await self._extract(documents)
        except Exception as error:  # Opening the model again may fail in any way.
            if len(batch) > 1:
                for result, document in batch.items():
                    await self._finish({result: document})
                return
            self._note_failure(documents[0])
            for result in (result for result in batch if not result.done()):
                result.set_exception(ProviderError(str(error) or type(error).__name__))
            return
        for (result, document), outcome in zip(batch.items(), outcomes, strict=True):
            if outcome.was_unavailable:
                self._note_failure(document)
            elif _shows_life(outcome):
                self.failing_on = None
            if not result.done():
                result.set_result(outcome)

    async def _extract(self, documents: list[Document]) -> list[Outcome]:
        """Extract from a batch. If another's text has stopped the model, open it and try again."""
        while True:
            with suppress(StoppedByAnother):
                async with self._pipeline.sessions.use(self._pipeline.open) as session:
                    try:
                        return await session.extract(documents)
                    except SpanwiseError:
                        raise
                    except Exception as error:
                        if len(documents) > 1:
                            raise
                        return [_fail(documents[0], type(error).__name__)]

    def _note_failure(self, document: Document) -> None:
        if not self.failing_on:
            log.error("The model is failing. Each answer with the status 503 says why")
        self.failing_on = document


def _shows_life(outcome: Outcome) -> bool:
    """Tell whether the model itself worked on a document, and not only the cache."""
    return not outcome.document.usage or any(not reply.cached for reply in outcome.trace.replies)


def _fail(document: Document, error: str) -> Outcome:
    log.error("A document failed with %s. Run spanwise extract on it to see why", error)
    return Outcome(mark_failed(document, f"its extraction raised {error}"))


@asynccontextmanager
async def open_batcher(pipeline: Pipeline, max_queue: int) -> AsyncIterator[Batcher]:
    """Open the model, and keep as many batches going as it takes."""
    workers = []
    try:
        async with pipeline.sessions.use(pipeline.open) as session:
            batcher = Batcher(pipeline, session.batch_size, max_queue)
            workers = [asyncio.create_task(batcher.work()) for _ in range(session.concurrency)]
        yield batcher
    finally:
        for worker in workers:
            worker.cancel()
        await asyncio.gather(*workers, return_exceptions=True)
        await pipeline.aclose()


_SECONDS_BETWEEN_TRIALS = 1
_PATIENCE = 0.5
"""An answer waits this many seconds for a trial, which goes on after that."""


class Readiness:
    def __init__(self, batcher: Batcher) -> None:
        self._batcher = batcher
        self._trial: asyncio.Task[None] | None = None
        self._next_trial = 0.0

    async def is_ready(self) -> bool:
        """While the model is failing, try it again, one document at a time."""
        if (failed := self._batcher.failing_on) is None:
            return True
        if (self._trial is None or self._trial.done()) and time.monotonic() > self._next_trial:
            self._trial = asyncio.create_task(self._try_like(failed))
        if self._trial:
            await asyncio.wait([self._trial], timeout=_PATIENCE)
        return self._batcher.failing_on is None

    async def _try_like(self, failed: Document) -> None:
        """Send a text that no cache has. Given items may point into theirs, so that one is kept."""
        words = f"Trial {time.time_ns()}."
        text = f"{failed.text} {words}" if failed.given else words
        with suppress(SpanwiseError):
            await self._batcher.extract([Document(text=text, given=failed.given)])
        self._next_trial = time.monotonic() + _SECONDS_BETWEEN_TRIALS
