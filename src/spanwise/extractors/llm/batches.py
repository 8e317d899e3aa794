"""Run a job through a provider's batch API, in rounds, until the cache holds every reply."""

import os
import pickle
from collections.abc import AsyncGenerator, AsyncIterable, Callable, Iterator
from contextlib import aclosing
from tempfile import TemporaryFile
from typing import IO

from spanwise.core.concurrency.streams import to_async_iterator
from spanwise.core.document import Document
from spanwise.extractors.base import DelegatingExtractorSession, ExtractorSession
from spanwise.extractors.outcome import ExtractionOutcome
from spanwise.extractors.providers.batches.queue import BatchRequestQueue
from spanwise.extractors.providers.layers import LlmProviderConnection
from spanwise.extractors.providers.protocol import Model


class BatchApiSession(DelegatingExtractorSession):
    """An extractor session that sends its requests through a provider's batch API, in rounds.

    Each round goes over all the documents, answers from the reply cache, and queues the requests
    that are not cached. Those are then sent as batches. A reply may call for a correction, which
    the next round queues. The last round needs nothing new, and its outcomes are the result.
    """

    def __init__(
        self, connection: LlmProviderConnection, start_session: Callable[[Model], ExtractorSession]
    ) -> None:
        super().__init__(start_session(connection.provider))
        self._connection = connection
        self._start_session = start_session

    async def stream(
        self, documents: AsyncIterable[Document]
    ) -> AsyncGenerator[ExtractionOutcome, None]:
        with TemporaryFile() as spool, TemporaryFile() as request_spool:
            async with aclosing(BatchRequestQueue(self._connection, request_spool)) as queue:
                model = self._connection.with_cache(queue)

                def start_round() -> AsyncGenerator[ExtractionOutcome, None]:
                    return self._start_session(model).stream(
                        to_async_iterator(_unpickle_spooled_documents(spool))
                    )

                async for document in documents:
                    pickle.dump(document, spool)
                is_complete = False
                while not is_complete:
                    async for _ in start_round():
                        pass
                    is_complete = not await queue.send()
                async with aclosing(start_round()) as outcomes:
                    async for outcome in outcomes:
                        yield outcome


def _unpickle_spooled_documents(spool: IO[bytes]) -> Iterator[Document]:
    end = spool.seek(0, os.SEEK_END)
    spool.seek(0)
    while spool.tell() < end:
        yield pickle.load(spool)
