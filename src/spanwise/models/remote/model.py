"""A model behind an HTTP API. A provider supplies the wire format; the rest is here."""

from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from importlib import import_module
from typing import TYPE_CHECKING, Any

from spanwise.core.errors import SpanwiseError, TransientError
from spanwise.core.recipe import ReplyMode
from spanwise.models.protocol import Reply, Request
from spanwise.models.remote.checks import ReplyChecker
from spanwise.models.remote.endpoint import Endpoint, HttpError, UnsupportedParams

if TYPE_CHECKING:
    from spanwise.models.remote.http import HttpClient


@dataclass(frozen=True)
class Listed:
    """A batch, as its provider lists it."""

    id: str
    mark: str | None
    size: int | None
    created: float


class Remote(ABC):
    """Replies come over our own wire. Batches go through the provider's SDK, its namesake."""

    provider: str
    path: str
    modes: tuple[ReplyMode, ...]
    context_size: int | None = None
    batch_limits: tuple[int, int]
    """The most requests in a batch, and the most bytes."""

    def __init__(
        self, model: str, endpoint: Endpoint, concurrency: int | None, timeout: float
    ) -> None:
        self.name = f"{self.provider}:{model}"
        self.identity = f"{self.name} at {endpoint.address}"
        self.concurrency = concurrency or 8
        self.model = model
        self.endpoint = endpoint
        self.timeout = timeout
        self.unsupported_params = UnsupportedParams(self.name, self.modes)
        self._checker = ReplyChecker(self.name)

    @cached_property
    def http(self) -> "HttpClient":
        from spanwise.models.remote.http import HttpClient

        return HttpClient(self.endpoint, self.headers())

    async def ask(self, request: Request) -> Reply:
        while True:
            sent = self.unsupported_params.applied(request)
            body = self.body(sent)
            changes = self.unsupported_params.made(request)
            answer = await self.http.call(self.path, body, self.timeout)
            if not isinstance(answer, HttpError):
                return self.received(answer, sent, changes)
            if not self.adapt(answer, sent, body):
                raise self.endpoint.to_exception(answer)

    async def close(self) -> None:
        for connection in filter(None, map(vars(self).get, ("http", "sdk"))):
            await connection.close()

    def received(self, answer: Any, sent: Request, changes: dict[str, Any]) -> Reply:
        try:
            reply = self.reply(answer)
        except (LookupError, TypeError, AttributeError, ValueError):
            if isinstance(answer, dict) and answer.get("error"):  # Some gateways send 200.
                raise self.endpoint.to_exception(HttpError(502, answer, {})) from None
            raise self._garbled() from None
        return self._checker.check(sent, replace(reply, changes=changes))

    def adapt(self, error_response: HttpError, sent: Request, body: dict[str, Any]) -> bool:
        """Learn from a refusal. True if the request is worth sending again."""
        return self.unsupported_params.learn(error_response, sent)

    @contextmanager
    def speaking(self) -> Iterator[None]:
        """Turns the SDK's errors into ours. In both SDKs they have the same names and shapes."""
        sdk = import_module(self.provider)
        try:
            yield
        except sdk.APIStatusError as error:
            error_response = HttpError(error.status_code, error.body, error.response.headers)
            raise self.endpoint.to_exception(error_response) from None
        except sdk.APIError as error:
            raise self.endpoint.no_answer_error(
                timed_out=isinstance(error, sdk.APITimeoutError)
            ) from None
        except ValueError:
            raise self._garbled() from None

    def _garbled(self) -> SpanwiseError:
        return TransientError(
            f"{self.endpoint.address} sent something that is no reply", no_response=True
        )

    async def probe(self) -> dict[str, Any] | None:
        """What the server says that it can do, or None if that is not worth remembering."""
        return None

    def learn(self, facts: dict[str, Any]) -> None:  # noqa: B027
        """Take up what `probe` found."""

    @abstractmethod
    def body(self, request: Request) -> dict[str, Any]: ...
    @abstractmethod
    def headers(self) -> dict[str, str]: ...
    @abstractmethod
    def reply(self, answer: Any) -> Reply: ...

    @abstractmethod
    async def submit(self, bodies: Iterable[tuple[str, dict[str, Any]]], mark: str) -> str:
        """Start a batch of bodies, each under its name, and return its id."""

    @abstractmethod
    def batches(self) -> AsyncIterator[Listed]:
        """The latest first."""

    @abstractmethod
    async def has_ended(self, batch: str) -> bool: ...

    @abstractmethod
    def results(self, batch: str) -> AsyncIterator[tuple[str, Any]]:
        """For each name that has one, its answer or its `HttpError`."""
