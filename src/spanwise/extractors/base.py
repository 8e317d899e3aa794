"""An extractor is checked and ready to open. A session is one that has been opened."""

from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, AsyncIterable, Iterable, Sequence
from contextlib import AbstractAsyncContextManager, aclosing

from spanwise.core.concurrency.streams import batched, map_concurrently_in_order
from spanwise.core.document import Document
from spanwise.core.errors import UsageError
from spanwise.extractors.estimate import CostEstimate
from spanwise.extractors.outcome import ExtractionOutcome
from spanwise.extractors.provenance import Provenance
from spanwise.extractors.providers.protocol import Message
from spanwise.extractors.resources import SharedJobResources

_MAX_WAITING = 5000
"""How many documents may finish ahead of a slow one, before the input is read no further."""


class ExtractorSession(ABC):
    """An opened extractor, which holds its model and connections, and serves many calls."""

    batch_size: int = 1
    """The most documents in one call of `extract`."""
    concurrency: int = 1
    """The most calls of `extract` that one stream keeps going at once."""

    @abstractmethod
    def describe(self) -> Provenance:
        """Return the extractor's model name and settings, to be saved with a run's results."""

    @abstractmethod
    async def extract(self, documents: Sequence[Document]) -> list[ExtractionOutcome]:
        """Extract records from documents that hold no gold, and return their outcomes in order.

        A document whose extraction fails says so in its status. Raise `ProviderError` only if no
        further document could succeed.
        """

    async def stream(
        self, documents: AsyncIterable[Document]
    ) -> AsyncGenerator[ExtractionOutcome, None]:
        """Extract from documents in concurrent batches, and yield the outcomes in input order."""
        window = max(_MAX_WAITING // self.batch_size, self.concurrency + 1)
        async with (
            aclosing(batched(documents, self.batch_size)) as batches,
            aclosing(
                map_concurrently_in_order(self.extract, batches, self.concurrency, window)
            ) as finished,
        ):
            async for outcomes in finished:
                for outcome in outcomes:
                    yield outcome


class DelegatingExtractorSession(ExtractorSession):
    """A base class for extractor sessions that wrap another and delegate their work to it."""

    def __init__(self, inner: ExtractorSession) -> None:
        self.inner = inner
        self.batch_size = inner.batch_size
        self.concurrency = inner.concurrency

    def describe(self) -> Provenance:
        return self.inner.describe()

    async def extract(self, documents: Sequence[Document]) -> list[ExtractionOutcome]:
        return await self.inner.extract(documents)


class Extractor(ABC):
    """A model configured for an extraction task, checked but not yet loaded.

    It can be pickled for Ray's workers.
    """

    @property
    def uses_all_cores(self) -> bool:
        """Tell whether one running copy of this extractor keeps all of a machine's CPUs busy."""
        return False

    @abstractmethod
    def open(self, resources: SharedJobResources) -> AbstractAsyncContextManager[ExtractorSession]:
        """Load or connect to the extractor's model, and yield a session that extracts with it.

        `resources` holds the job's budget and reply cache.
        """

    def estimate(self, documents: Iterable[Document]) -> CostEstimate:
        """Estimate what extracting from some documents would cost, without running the model."""
        return CostEstimate(sum(1 for _ in documents), cost=None, most_cost=None, seconds=None)

    def list_further_models(self, count: int) -> list[str]:
        """Name `count` models that were trained like this one from other seeds, or else none."""
        return []

    async def build_first_prompt(
        self, documents: Iterable[Document], resources: SharedJobResources
    ) -> Sequence[Message]:
        """Return the chat messages of an extraction job's first request, for `--show-prompt`."""
        raise UsageError("--show-prompt is for a language model; this extractor has no prompt")
