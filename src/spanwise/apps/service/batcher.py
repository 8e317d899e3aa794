"""Gather concurrent requests into batches, and tell whether the model is still answering them."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from itertools import islice

from spanwise.apps.service.metrics import ServiceMetrics
from spanwise.core.document import Document
from spanwise.core.errors import JobStoppedError, ProviderError, SpanwiseError
from spanwise.extractors.outcome import ExtractionOutcome
from spanwise.extractors.passages import mark_failed
from spanwise.pipeline.pipeline import Pipeline

log = logging.getLogger(__name__)


_GATHERING_SECONDS = 0.002
"""How long a batch that is not full waits for more, since requests often arrive in bursts."""
_SECONDS_BETWEEN_TRIALS = 1
_TRIAL_WAIT_SECONDS = 0.5
"""How long a check of readiness waits for a trial of the model, which goes on after that."""

_Batch = dict[asyncio.Future[ExtractionOutcome], Document]


class QueueFullError(SpanwiseError):
    """The refusal of a request that would make more documents wait than `--max-queue` allows."""


class RequestBatcher:
    """A queue that joins the documents of concurrent requests into batches for the extractor.

    Whenever the extractor has room for a batch, it takes the documents that have waited longest.
    So batches grow with the load, and a lone request is not held back.
    """

    def __init__(
        self, pipeline: Pipeline, batch_size: int, max_queue: int, metrics: ServiceMetrics
    ) -> None:
        self.unanswered = 0
        """The number of documents that are waiting, or are being worked on."""
        self._pipeline = pipeline
        self._batch_size = batch_size
        self._max_queue = max_queue
        self._metrics = metrics
        metrics.watch_queue(lambda: self.unanswered)
        self._failing_on: Document | None = None
        """The last document that the model failed on, for as long as it is failing."""
        self._waiting: _Batch = {}
        self._has_work = asyncio.Event()
        self._trial: asyncio.Task[None] | None = None
        self._next_trial = 0.0

    async def extract(self, documents: Sequence[Document]) -> list[Document]:
        """Queue documents for batched extraction, and return them with their records.

        If the call is cancelled, their work is given up. Raise `ProviderError` if the model cannot
        be used, or was unavailable for all of them.
        """
        if self.unanswered + len(documents) > self._max_queue:
            raise QueueFullError(
                f"{self.unanswered:,} documents are already waiting; try again soon"
            )
        futures = {asyncio.Future[ExtractionOutcome](): document for document in documents}
        self._waiting |= futures
        self._has_work.set()
        self.unanswered += len(futures)
        try:
            outcomes = await asyncio.gather(*futures)
        finally:
            self.unanswered -= len(futures)
            for future in futures:
                future.cancel()
                self._waiting.pop(future, None)
        for outcome in outcomes:
            self._metrics.count_document(outcome)
        if outcomes and all(map(_is_model_outage, outcomes)):
            raise ProviderError(outcomes[0].document.reason)
        return [outcome.document for outcome in outcomes]

    async def work(self) -> None:
        """Take batches of queued documents and extract from them, until cancelled."""
        while await self._has_work.wait():
            if 0 < len(self._waiting) < self._batch_size:
                await asyncio.sleep(_GATHERING_SECONDS)
            taken = list(islice(self._waiting, self._batch_size))
            if not taken:
                self._has_work.clear()
                continue
            await self._finish_while_wanted({future: self._waiting.pop(future) for future in taken})

    async def is_ready(self) -> bool:
        """Tell whether the served model is working. While it fails, probe it with a test text."""
        if (failed := self._failing_on) is None:
            return True
        if (self._trial is None or self._trial.done()) and time.monotonic() > self._next_trial:
            self._trial = asyncio.create_task(self._run_trial(failed))
        if self._trial:
            await asyncio.wait([self._trial], timeout=_TRIAL_WAIT_SECONDS)
        return self._failing_on is None

    async def _run_trial(self, failed: Document) -> None:
        """Probe a failing model with a unique text, which no cache can answer.

        If the `failed` document has items to label, such as entity pairs, its text comes first.
        """
        words = f"Trial {time.time_ns()}."
        text = f"{failed.text} {words}" if failed.given else words
        with suppress(SpanwiseError):
            await self.extract([Document(text=text, given=failed.given)])
        self._next_trial = time.monotonic() + _SECONDS_BETWEEN_TRIALS

    async def _finish_while_wanted(self, batch: _Batch) -> None:
        """Work on a batch until it is done, or until all its clients have left."""
        work = asyncio.create_task(self._finish(batch))
        try:
            await asyncio.wait(batch)
        finally:
            work.cancel()
            await asyncio.wait([work])

    async def _finish(self, batch: _Batch) -> None:
        """Extract from a batch of documents, and resolve the future of each waiting client.

        An error may quote a text, so it goes only to the client who sent that text.
        """
        documents = list(batch.values())
        try:
            outcomes = await self._extract(documents)
        except Exception as error:  # Opening the model again may fail in any way.
            if len(batch) > 1:
                for future, document in batch.items():
                    await self._finish({future: document})
                return
            self._note_failure(documents[0])
            for future in (future for future in batch if not future.done()):
                future.set_exception(ProviderError(str(error) or type(error).__name__))
            return
        for (future, document), outcome in zip(batch.items(), outcomes, strict=True):
            if outcome.was_unavailable:
                self._note_failure(document)
            elif _was_answered_without_cache(outcome):
                self._failing_on = None
            if not future.done():
                future.set_result(outcome)

    async def _extract(self, documents: list[Document]) -> list[ExtractionOutcome]:
        """Extract from a batch, reopening the model and retrying if another batch stopped it."""
        while True:
            with suppress(JobStoppedError):
                async with self._pipeline.sessions.use(self._pipeline.open) as session:
                    try:
                        return await session.extract(documents)
                    except SpanwiseError:
                        raise
                    except Exception as error:
                        if len(documents) > 1:
                            raise
                        return [_log_and_fail_document(documents[0], type(error).__name__)]

    def _note_failure(self, document: Document) -> None:
        if not self._failing_on:
            log.error("The model is failing. Each answer with the status 503 says why")
        self._failing_on = document


def _is_model_outage(outcome: ExtractionOutcome) -> bool:
    return outcome.was_unavailable and outcome.document.status == "failed"


def _was_answered_without_cache(outcome: ExtractionOutcome) -> bool:
    """Tell whether the model itself worked on a document, and not only the cache."""
    return not outcome.document.usage or any(not reply.cached for reply in outcome.trace.replies)


def _log_and_fail_document(document: Document, error: str) -> ExtractionOutcome:
    log.error("A document failed with %s. Run spanwise extract on it to see why", error)
    return ExtractionOutcome(mark_failed(document, f"its extraction raised {error}"))


@asynccontextmanager
async def open_request_batcher(
    pipeline: Pipeline, max_queue: int, metrics: ServiceMetrics
) -> AsyncIterator[RequestBatcher]:
    """Open a pipeline's model, and yield a request batcher with its worker tasks running."""
    workers = []
    try:
        async with pipeline.sessions.use(pipeline.open) as session:
            batcher = RequestBatcher(pipeline, session.batch_size, max_queue, metrics)
            workers = [asyncio.create_task(batcher.work()) for _ in range(session.concurrency)]
        yield batcher
    finally:
        for worker in workers:
            worker.cancel()
        await asyncio.gather(*workers, return_exceptions=True)
        await pipeline.aclose()
