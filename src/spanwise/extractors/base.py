"""An extractor is checked and ready to open. A session is one that has been opened."""

from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, AsyncIterable, Iterable, Sequence
from contextlib import AbstractAsyncContextManager, aclosing

from spanwise.core.concurrency.streams import batched, map_in_order
from spanwise.core.document import Document
from spanwise.core.errors import UsageError
from spanwise.extractors.estimate import Estimate
from spanwise.extractors.outcome import Outcome
from spanwise.extractors.provenance import Provenance
from spanwise.extractors.providers.protocol import Message
from spanwise.extractors.resources import Resources

_MAX_WAITING = 5000
"""How many documents may finish ahead of a slow one, before the input is read no further."""


class Session(ABC):
    """An open extractor. It holds its model and its connections, and serves many calls."""

    batch_size: int = 1
    """The most documents in one call of `extract`."""
    concurrency: int = 1
    """The most calls of `extract` that one stream keeps going at once."""

    @abstractmethod
    def describe(self) -> Provenance:
        """Name the model and its settings, for signatures and run folders."""

    @abstractmethod
    async def extract(self, documents: Sequence[Document]) -> list[Outcome]:
        """Return an outcome for each document, in order. The documents hold no gold.

        A document that goes wrong says so in its status. Raise `ProviderError` only if no further
        document could succeed.
        """

    async def stream(self, documents: AsyncIterable[Document]) -> AsyncGenerator[Outcome, None]:
        """Yield an outcome for each document, in order, working on several batches at once."""
        window = max(_MAX_WAITING // self.batch_size, self.concurrency + 1)
        async with (
            aclosing(batched(documents, self.batch_size)) as batches,
            aclosing(map_in_order(self.extract, batches, self.concurrency, window)) as finished,
        ):
            async for outcomes in finished:
                for outcome in outcomes:
                    yield outcome


class WrappedSession(Session):
    """A session that passes its work on to another. A subclass overrides what it does otherwise."""

    def __init__(self, inner: Session) -> None:
        self.inner = inner
        self.batch_size = inner.batch_size
        self.concurrency = inner.concurrency

    def describe(self) -> Provenance:
        return self.inner.describe()

    async def extract(self, documents: Sequence[Document]) -> list[Outcome]:
        return await self.inner.extract(documents)


class Extractor(ABC):
    """All that is needed to open a model for a task. It can be pickled for Ray's workers."""

    @property
    def uses_all_cores(self) -> bool:
        """Tell whether one session keeps all of a machine's CPUs busy."""
        return False

    @abstractmethod
    def open(self, resources: Resources) -> AbstractAsyncContextManager[Session]:
        """Load the model, or connect to it. `resources` holds the budget and the reply cache."""

    def estimate(self, documents: Iterable[Document]) -> Estimate:
        """Estimate what these documents would cost, without running the model."""
        return Estimate(sum(1 for _ in documents), cost=None, most_cost=None, seconds=None)

    async def build_first_prompt(
        self, documents: Iterable[Document], resources: Resources
    ) -> Sequence[Message]:
        """Return the messages of the first request that these documents would need."""
        raise UsageError("--show-prompt is for a language model; this extractor has no prompt")
