"""This is what spanwise needs of a provider's batch API, which it reaches through the SDK."""

from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from types import ModuleType
from typing import Any

from spanwise.core.errors import ProviderError
from spanwise.extractors.providers.remote.endpoint import Endpoint
from spanwise.extractors.providers.remote.errors import ERRORS_OF_SHAPE, HttpError

NamedBody = tuple[str, dict[str, Any]]
"""In a batch, each request's body has a name by which its answer is found."""


def skipping_garbled_result() -> AbstractContextManager[None]:
    """Pass over a result that cannot be read. Its request goes again, as if it had expired."""
    return suppress(*ERRORS_OF_SHAPE)


class BatchLostError(ProviderError):
    """A batch failed as a whole, or its results are gone. So its requests must be sent anew."""


class QueueFullError(Exception):
    """A batch was not run, since the account may have only so many tokens waiting."""


@dataclass(frozen=True)
class ListedBatch:
    """This is a batch as its provider lists it. A provider gives its tag or its size."""

    id: str
    tag: str | None
    size: int | None
    created: float


class BatchApi(ABC):
    """A subclass wraps one provider's SDK. Call its methods within `translating_errors`."""

    sdk: ModuleType
    client: Any
    endpoint: Endpoint
    max_requests: int
    max_bytes: int

    @abstractmethod
    async def submit(self, bodies: Iterable[NamedBody], tag: str) -> str:
        """Start a batch and return its id. `tag` lets it be found again if the id is lost."""

    @abstractmethod
    def list_batches(self) -> AsyncIterator[ListedBatch]:
        """Yield the account's batches, the latest first."""

    @abstractmethod
    async def has_ended(self, batch: str) -> bool: ...

    @abstractmethod
    def results(self, batch: str) -> AsyncIterator[tuple[str, Any]]:
        """Yield the name of each request that was processed, with its answer or `HttpError`."""

    async def fetch_results(self, batch: str) -> AsyncIterator[tuple[str, Any]]:
        with self.translating_errors():
            try:
                async for result in self.results(batch):
                    yield result
            except self.sdk.NotFoundError:
                raise BatchLostError(f"the results of batch {batch} are gone") from None

    async def aclose(self) -> None:
        await self.client.close()

    @contextmanager
    def translating_errors(self) -> Iterator[None]:
        """Turn the SDK's exceptions into ours. They have the same names in both SDKs."""
        try:
            yield
        except self.sdk.APIStatusError as error:
            answer = HttpError(error.status_code, error.body, error.response.headers)
            raise self.endpoint.to_exception(answer) from None
        except self.sdk.APIError as error:
            timed_out = isinstance(error, self.sdk.APITimeoutError)
            raise self.endpoint.no_answer_error(timed_out=timed_out) from None
        except ERRORS_OF_SHAPE:
            raise self.endpoint.garbled_answer_error() from None
