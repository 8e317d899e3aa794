"""Run a job through a provider's batch API, in rounds, until the cache holds every reply."""

import os
import pickle
from collections.abc import AsyncGenerator, AsyncIterable, Callable, Iterator
from contextlib import aclosing
from tempfile import TemporaryFile
from typing import IO

from spanwise.core.concurrency.streams import to_async
from spanwise.core.document import Document
from spanwise.extractors.base import Session, WrappedSession
from spanwise.extractors.outcome import Outcome
from spanwise.extractors.providers.batches.queue import BatchQueue
from spanwise.extractors.providers.layers import Connection
from spanwise.extractors.providers.protocol import Model


class BatchSession(WrappedSession):
    """A session that goes over all the documents in rounds, and sends its requests as batches.

    In each round, the model answers from the cache and queues the requests that it cannot answer.
    Those are then sent as batches. A reply may call for a correction, which the next round queues.
    The last round needs nothing new, and its outcomes are the result.
    """

    def __init__(self, connection: Connection, start_session: Callable[[Model], Session]) -> None:
        super().__init__(start_session(connection.provider))
        self._connection = connection
        self._start_session = start_session

    async def stream(self, documents: AsyncIterable[Document]) -> AsyncGenerator[Outcome, None]:
        with TemporaryFile() as spool, TemporaryFile() as request_spool:
            async with aclosing(BatchQueue(self._connection, request_spool)) as queue:
                model = self._connection.with_cache(queue)

                def start_round() -> AsyncGenerator[Outcome, None]:
                    return self._start_session(model).stream(to_async(_load_documents(spool)))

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


def _load_documents(spool: IO[bytes]) -> Iterator[Document]:
    end = spool.seek(0, os.SEEK_END)
    spool.seek(0)
    while spool.tell() < end:
        yield pickle.load(spool)
