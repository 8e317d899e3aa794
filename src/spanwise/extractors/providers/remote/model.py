"""A remote model lives behind an HTTP API. Each subclass supplies one provider's format."""

from abc import abstractmethod
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from spanwise.extractors.providers import prices
from spanwise.extractors.providers.cache import ReplyCache
from spanwise.extractors.providers.prices import Price
from spanwise.extractors.providers.protocol import (
    MAX_REPLY_BYTES,
    Reply,
    Request,
    validate_reply,
)
from spanwise.extractors.providers.provider import Provider
from spanwise.extractors.providers.remote.checks import (
    ReplyChecker,
    TruncationCheck,
    fills_a_context,
)
from spanwise.extractors.providers.remote.endpoint import Endpoint
from spanwise.extractors.providers.remote.errors import ERRORS_OF_SHAPE, HttpError
from spanwise.extractors.providers.remote.unsupported import (
    UnsupportedParams,
    fit_token_limit,
    list_changes,
)
from spanwise.extractors.providers.settings import ServerSettings

if TYPE_CHECKING:
    from spanwise.extractors.providers.remote.http import HttpClient

_DEFAULT_CONCURRENCY = 8
_MOST_REFITS = 5
_FAILED_FINISHES = ("error", "abort", "insufficient_system_resource", "schema_enforcement_failed")
_OUT_OF_TOKENS = "Could not finish the message because max_tokens"
"""OpenAI may report this error in place of a reply that is cut off."""


class RemoteModel(Provider):
    """This sends requests over HTTP, and drops the parameters that the server turns down."""

    prefix: str
    """This is the provider's name in `--model`. In capitals, it starts its variables' names."""
    official_url: str
    path: str
    """Requests are posted to this path under the base URL."""
    _http: "HttpClient | None" = None

    def __init__(self, model: str, settings: ServerSettings) -> None:
        super().__init__(settings)
        self.model = model
        self.endpoint = Endpoint(self.prefix.upper(), self.official_url, settings.base_url)
        self.name = f"{self.prefix}:{model}"
        self.identity = f"{self.name} at {self.endpoint.address}"
        self.concurrency = settings.concurrency or _DEFAULT_CONCURRENCY
        self.unsupported_params = UnsupportedParams(self.name, self.modes)
        self.is_batched = settings.batch
        self._checker = ReplyChecker(self.name)
        self._may_truncate = not (self.endpoint.is_official or settings.batch)
        self._truncation = TruncationCheck(self._send)

    @abstractmethod
    def headers(self) -> dict[str, str]:
        """Return the HTTP headers that carry the key."""

    @abstractmethod
    def request_body(self, request: Request) -> dict[str, Any]:
        """Convert a request to the JSON that the provider expects."""

    @abstractmethod
    def parse_reply(self, answer: Any, sent: Request) -> Reply:
        """Convert the provider's JSON to a reply. This may raise if the JSON has another shape."""

    @property
    def http(self) -> "HttpClient":
        """Return the HTTP client. It is made on first use, as a fully cached job needs none."""
        if self._http is None:
            from spanwise.extractors.providers.remote.http import HttpClient

            self._http = HttpClient(self.endpoint, self.headers())
        return self._http

    async def open(self, cache: ReplyCache | None) -> None:
        self.endpoint.key()  # This raises an error if the key is missing or damaged.

    async def ask(self, request: Request) -> Reply:
        reply = await self._send(request)
        return await self._truncation.check(request, reply) if self._may_truncate else reply

    def is_suspect(self, request: Request, stored: Reply) -> bool:
        return self._may_truncate and fills_a_context(request, stored)

    async def _send(self, request: Request) -> Reply:
        refits = 0
        while True:
            sent = self.adapt(request)
            body = self.request_body(sent)
            answer = await self.http.call(
                self.path, body, self.settings.timeout, self.most_bytes(body)
            )
            if isinstance(answer, HttpError):
                if refits < _MOST_REFITS and (limit := fit_token_limit(answer, sent.max_tokens)):
                    request = replace(request, max_tokens=limit)
                    refits += 1
                    continue
                if self.learn_from(answer, sent, body):
                    continue
            reply = self.read_answer(answer, request, sent)
            if refits and reply.finish == "length":
                return replace(reply, changes={**reply.changes, "max_tokens": sent.max_tokens})
            return reply

    def most_bytes(self, body: dict[str, Any]) -> int:
        """Return the size beyond which the answer to this body is refused."""
        return MAX_REPLY_BYTES

    def adapt(self, request: Request) -> Request:
        """Return the request as this server can take it."""
        return self.unsupported_params.remove_from(request)

    async def close(self) -> None:
        if self._http:
            await self._http.aclose()

    def default_price(self) -> Price:
        return prices.listed(self.model, self.endpoint.address)

    def read_answer(self, answer: Any, request: Request, sent: Request) -> Reply:
        """Turn the answer to `sent` into a reply or an exception. No other code may trust it."""
        reply = validate_reply(self._to_reply(answer, sent))
        if len(reply.text) > MAX_REPLY_BYTES:
            raise self.endpoint.oversized_answer_error(MAX_REPLY_BYTES)
        text = self.endpoint.secrets.mask_reply(reply.text, [m["content"] for m in sent.messages])
        if text != reply.text:
            reply = replace(reply, text=text, logprobs=())
        return self._checker.check(sent, replace(reply, changes=list_changes(request, sent)))

    def _to_reply(self, answer: Any, sent: Request) -> Reply:
        if isinstance(answer, HttpError):
            if answer.status == 400 and _OUT_OF_TOKENS in answer.text:
                return Reply("", "length", output_tokens=sent.max_tokens)
            raise self.endpoint.to_exception(answer)
        try:
            return self.parse_reply(answer, sent)
        except ERRORS_OF_SHAPE:
            if isinstance(answer, dict) and answer.get("error"):
                raise self.endpoint.to_exception(HttpError(200, answer, {})) from None
            raise self.endpoint.garbled_answer_error(answer) from None

    def check_finish(self, reason: object, error: object = None) -> None:
        """Raise an error, so that it is retried and never cached, if a reply ended in a failure."""
        if error or reason in _FAILED_FINISHES:
            body = error or f"the reply ended in '{reason}'"
            raise self.endpoint.to_exception(HttpError(200, body, {}))

    def learn_from(self, error: HttpError, sent: Request, body: dict[str, Any]) -> bool:
        """Note what the server objected to. Return whether the request is worth sending again."""
        return self.unsupported_params.learn_from(error, sent)
