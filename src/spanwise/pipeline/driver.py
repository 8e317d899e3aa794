"""The driver feeds documents to an extractor. Every command and function goes through it."""

from collections.abc import AsyncGenerator, AsyncIterable, Callable
from contextlib import aclosing
from dataclasses import dataclass

from spanwise.core.concurrency.streams import batched, map_in_order
from spanwise.core.document import Document
from spanwise.extractors.base import Extractor
from spanwise.extractors.outcome import Outcome

_MAX_WAITING = 5000
"""This many documents may finish ahead of a slow one, before the input is read no further."""


async def drive(
    extractor: Extractor, documents: AsyncIterable[Document]
) -> AsyncGenerator[Outcome, None]:
    """Yield an outcome for each document, in order, with as many at once as the extractor takes."""
    window = max(_MAX_WAITING // extractor.batch_size, extractor.concurrency + 1)
    async with (
        aclosing(batched(documents, extractor.batch_size)) as batches,
        aclosing(map_in_order(extractor.extract, batches, extractor.concurrency, window)) as done,
    ):
        async for outcomes in done:
            for outcome in outcomes:
                yield outcome


@dataclass(frozen=True)
class Runner:
    """A runner is an open job. It runs any number of streams, wherever the job is carried out."""

    extractor: Extractor
    run: Callable[[AsyncIterable[Document]], AsyncGenerator[Outcome, None]]
    """This yields an outcome for each document, in order."""
