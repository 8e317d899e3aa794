"""Run a job through a provider's batch API, in rounds, until the cache holds every reply."""

import pickle
from collections.abc import AsyncGenerator, AsyncIterable, AsyncIterator, Iterator, Sequence
from contextlib import aclosing, asynccontextmanager
from tempfile import TemporaryFile
from typing import IO

from spanwise.core.concurrency.streams import to_async
from spanwise.core.document import Document
from spanwise.core.errors import UsageError
from spanwise.extractors.base import Extractor, Plan
from spanwise.extractors.llm.plan import LlmPlan
from spanwise.extractors.llm.providers.batches.queue import NEEDS_BATCH_API, open_queue
from spanwise.extractors.llm.providers.connect import connect
from spanwise.extractors.llm.providers.protocol import Model
from spanwise.extractors.llm.providers.resources import Resources
from spanwise.extractors.outcome import Outcome
from spanwise.pipeline.driver import Runner, drive
from spanwise.steps.base import ExtractorWithSteps, Step


@asynccontextmanager
async def open_in_batches(
    plan: Plan, steps: Sequence[Step], resources: Resources
) -> AsyncIterator[Runner]:
    """Open a runner that drives the extractor over all the documents several times.

    In each round, the model answers from the cache and queues the requests that it cannot answer.
    Those are then sent as batches. A reply may call for a correction, which the next round queues.
    The last round needs nothing new, and its outcomes are the result.
    """
    if not isinstance(plan, LlmPlan):
        raise UsageError(NEEDS_BATCH_API)
    async with connect(plan.make_provider(), resources) as connection:

        def final_extractor(model: Model) -> Extractor:
            return ExtractorWithSteps(plan.extractor_for(model), steps)

        async def run(documents: AsyncIterable[Document]) -> AsyncGenerator[Outcome, None]:
            async with open_queue(connection) as queue:
                model = connection.with_cache(queue)
                with TemporaryFile() as spool:
                    async for document in documents:
                        pickle.dump(document, spool)
                    is_complete = False
                    while not is_complete:
                        async for _ in drive(plan.extractor_for(model), to_async(_load_all(spool))):
                            pass
                        is_complete = not await queue.send()
                    last_round = drive(final_extractor(model), to_async(_load_all(spool)))
                    async with aclosing(last_round):
                        async for outcome in last_round:
                            yield outcome

        yield Runner(final_extractor(connection.provider), run)


def _load_all(spool: IO[bytes]) -> Iterator[Document]:
    end = spool.seek(0, 2)
    spool.seek(0)
    while spool.tell() < end:
        yield pickle.load(spool)
