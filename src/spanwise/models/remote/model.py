"""A remote model lives behind an HTTP API. Each subclass supplies one provider's format."""

from abc import abstractmethod
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from spanwise.models import prices
from spanwise.models.cache import ReplyCache
from spanwise.models.prices import Price
from spanwise.models.protocol import Reply, Request
from spanwise.models.provider import Provider
from spanwise.models.remote.checks import ReplyChecker
from spanwise.models.remote.endpoint import Endpoint, HttpError
from spanwise.models.remote.unsupported import UnsupportedParams
from spanwise.models.settings import ModelSettings

if TYPE_CHECKING:
    from spanwise.models.remote.http import HttpClient

_DEFAULT_CONCURRENCY = 8


class RemoteModel(Provider):
    """This sends requests over HTTP, and drops the parameters that the server turns down."""

    prefix: str
    """This is the provider's name in `--model`. In capitals, it starts its variables' names."""
    official_url: str
    path: str
    """Requests are posted to this path under the base URL."""
    _http: "HttpClient | None" = None

    def __init__(self, model: str, settings: ModelSettings) -> None:
        super().__init__(settings)
        self.model = model
        self.endpoint = Endpoint(self.prefix.upper(), self.official_url, settings.base_url)
        self.name = f"{self.prefix}:{model}"
        self.identity = f"{self.name} at {self.endpoint.address}"
        self.concurrency = settings.concurrency or _DEFAULT_CONCURRENCY
        self.unsupported_params = UnsupportedParams(self.name, self.modes)
        self._checker = ReplyChecker(self.name)

    @abstractmethod
    def headers(self) -> dict[str, str]:
        """Return the HTTP headers that carry the key."""

    @abstractmethod
    def request_body(self, request: Request) -> dict[str, Any]:
        """Convert a request to the JSON that the provider expects."""

    @abstractmethod
    def parse_reply(self, answer: Any) -> Reply:
        """Convert the provider's JSON to a reply. This may raise if the JSON has another shape."""

    @property
    def http(self) -> "HttpClient":
        """Return the HTTP client. It is made on first use, as a fully cached job needs none."""
        if self._http is None:
            from spanwise.models.remote.http import HttpClient

            self._http = HttpClient(self.endpoint, self.headers())
        return self._http

    async def open(self, cache: ReplyCache | None) -> None:
        self.endpoint.key()  # This raises an error if the key is missing or damaged.

    async def ask(self, request: Request) -> Reply:
        while True:
            sent = self.unsupported_params.remove_from(request)
            changes = self.unsupported_params.changes_to(request)
            body = self.request_body(sent)
            answer = await self.http.call(self.path, body, self.settings.timeout)
            if not isinstance(answer, HttpError):
                return self.read_answer(answer, sent, changes)
            if not self.learn_from(answer, sent, body):
                raise self.endpoint.to_exception(answer)

    async def close(self) -> None:
        if self._http:
            await self._http.close()

    def default_price(self) -> Price:
        return prices.listed(self.model, self.endpoint.address)

    def read_answer(self, answer: Any, sent: Request, changes: dict[str, Any]) -> Reply:
        """Parse and check the answer to `sent`, which differs from the original by `changes`."""
        try:
            reply = self.parse_reply(answer)
        except (LookupError, TypeError, AttributeError, ValueError):
            if isinstance(answer, dict) and answer.get(
                "error"
            ):  # Some gateways report errors with 200.
                raise self.endpoint.to_exception(HttpError(502, answer, {})) from None
            raise self.endpoint.garbled_answer_error() from None
        return self._checker.check(sent, replace(reply, changes=changes))

    def learn_from(self, error: HttpError, sent: Request, body: dict[str, Any]) -> bool:
        """Note what the server objected to. Return whether the request is worth sending again."""
        return self.unsupported_params.learn_from(error, sent)
