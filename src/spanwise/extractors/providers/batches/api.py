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


class BatchResultsLostError(ProviderError):
    """An error for a batch of LLM requests that failed or lost its results, and must be resent."""


class BatchQueueFullError(Exception):
    """An error for a batch that an LLM provider refused, as too many tokens are already queued."""


@dataclass(frozen=True)
class BatchListingEntry:
    """An entry in an LLM provider's list of batch jobs: its id, creation time, and tag or size."""

    id: str
    tag: str | None
    size: int | None
    created: float


class ProviderBatchApi(ABC):
    """The base class of clients for an LLM provider's batch API, built on the provider's SDK.

    Call its methods within `translating_errors`.
    """

    sdk: ModuleType
    client: Any
    endpoint: Endpoint
    max_requests: int
    max_bytes: int

    @abstractmethod
    async def submit(self, bodies: Iterable[NamedBody], tag: str) -> str:
        """Submit a batch of LLM requests, and return its id. `tag` finds it if the id is lost."""

    @abstractmethod
    def list_batches(self) -> AsyncIterator[BatchListingEntry]:
        """Yield the batch jobs of the user's account at an LLM provider, the latest first."""

    @abstractmethod
    async def has_ended(self, batch: str) -> bool: ...

    @abstractmethod
    def read_results(self, batch: str) -> AsyncIterator[tuple[str, Any]]:
        """Yield the name and the response or `HttpError` of each processed request in a batch.

        Skip a result that cannot be parsed. Its request is sent again, as if it had expired.
        """

    async def fetch_results(self, batch: str) -> AsyncIterator[tuple[str, Any]]:
        with self.translating_errors():
            try:
                async for result in self.read_results(batch):
                    yield result
            except self.sdk.NotFoundError:
                raise BatchResultsLostError(f"the results of batch {batch} are gone") from None

    @contextmanager
    def translating_errors(self) -> Iterator[None]:
        """Convert the exceptions of OpenAI's or Anthropic's SDK to spanwise's own.

        They have the same names in both SDKs.
        """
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
