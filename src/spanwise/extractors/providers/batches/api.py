"""What spanwise needs of a provider's batch API, which it reaches through the provider's SDK."""

from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from types import ModuleType
from typing import Any

from spanwise.core.errors import ProviderError
from spanwise.extractors.providers.remote.endpoint import Endpoint
from spanwise.extractors.providers.remote.errors import SHAPE_ERRORS, HttpError

NamedBody = tuple[str, dict[str, Any]]
"""A request's body in a batch, with the name by which its answer is found."""


class BatchLostError(ProviderError):
    """An error for a batch that failed as a whole or lost its results, and must be sent anew."""


class QueueFullError(Exception):
    """An error for a batch that was not run, as the account has too many tokens waiting."""


@dataclass(frozen=True)
class ListedBatch:
    """A batch as its provider lists it, with either its tag or its size."""

    id: str
    tag: str | None
    size: int | None
    created: float


class BatchApi(ABC):
    """A wrapper of one provider's SDK for batches. Call its methods within `translating_errors`."""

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
    def read_results(self, batch: str) -> AsyncIterator[tuple[str, Any]]:
        """Yield the name of each request that was processed, with its answer or `HttpError`.

        Skip a result that cannot be read. Its request goes again, as if it had expired.
        """

    async def fetch_results(self, batch: str) -> AsyncIterator[tuple[str, Any]]:
        with self.translating_errors():
            try:
                async for result in self.read_results(batch):
                    yield result
            except self.sdk.NotFoundError:
                raise BatchLostError(f"the results of batch {batch} are gone") from None

    @contextmanager
    def translating_errors(self) -> Iterator[None]:
        """Turn the SDK's exceptions into spanwise's. They have the same names in both SDKs."""
        try:
            yield
        except self.sdk.APIStatusError as error:
            answer = HttpError(error.status_code, error.body, error.response.headers)
            raise self.endpoint.to_exception(answer) from None
        except self.sdk.APIError as error:
            timed_out = isinstance(error, self.sdk.APITimeoutError)
            raise self.endpoint.make_no_answer_error(timed_out=timed_out) from None
        except SHAPE_ERRORS:
            raise self.endpoint.make_garbled_error() from None
