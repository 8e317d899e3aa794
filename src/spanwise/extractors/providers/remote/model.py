"""The base class of models behind an HTTP API. Each subclass supplies one provider's format."""

import logging
from abc import abstractmethod
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from spanwise.extractors.providers import prices
from spanwise.extractors.providers.cache import ReplyCache
from spanwise.extractors.providers.prices import Price
from spanwise.extractors.providers.protocol import MAX_REPLY_BYTES, Reply, Request, validate_reply
from spanwise.extractors.providers.provider import Provider
from spanwise.extractors.providers.remote.checks import (
    TruncationCheck,
    fills_a_context,
    ignores_schema,
)
from spanwise.extractors.providers.remote.endpoint import Endpoint
from spanwise.extractors.providers.remote.errors import SHAPE_ERRORS, HttpError
from spanwise.extractors.providers.remote.unsupported import (
    UnsupportedParams,
    fit_token_limit,
    list_changes,
)
from spanwise.extractors.providers.settings import ServerSettings

if TYPE_CHECKING:
    from spanwise.extractors.providers.remote.http import HttpClient

log = logging.getLogger(__name__)

_DEFAULT_CONCURRENCY = 8
_MAX_REFITS = 5
_FAILED_FINISHES = ("error", "abort", "insufficient_system_resource", "schema_enforcement_failed")
_OUT_OF_TOKENS = "Could not finish the message because max_tokens"
"""The error that OpenAI may report in place of a reply that is cut off."""
_IGNORED_SCHEMA = (
    "The server of %s takes a %s but ignores it, so a reply's faults of form are the server's"
)


class RemoteModel(Provider):
    """A model that is asked over HTTP, without the parameters that its server turns down."""

    prefix: str
    """The provider's name in `--model` and, in capitals, in its environment variables."""
    official_url: str
    path: str
    """The path under the base URL to which requests are posted."""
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
        self._has_warned = False
        self._may_truncate = not (self.endpoint.is_official or settings.batch)
        self._truncation = TruncationCheck(self._send)

    @abstractmethod
    def build_headers(self) -> dict[str, str]:
        """Return the HTTP headers that carry the key."""

    @abstractmethod
    def build_body(self, request: Request) -> dict[str, Any]:
        """Convert a request to the JSON that the provider expects."""

    @abstractmethod
    def parse_reply(self, answer: Any, sent: Request) -> Reply:
        """Convert the provider's JSON to a reply. JSON of another shape raises `SHAPE_ERRORS`."""

    @property
    def http(self) -> "HttpClient":
        """The HTTP client. It is made on first use, as a fully cached job needs none."""
        if self._http is None:
            from spanwise.extractors.providers.remote.http import HttpClient

            self._http = HttpClient(self.endpoint, self.build_headers())
        return self._http

    async def open(self, cache: ReplyCache | None) -> None:
        self.endpoint.get_key()  # It raises an error if the key is missing or damaged.

    async def ask(self, request: Request) -> Reply:
        reply = await self._send(request)
        return await self._truncation.check(request, reply) if self._may_truncate else reply

    def is_suspect(self, request: Request, stored: Reply) -> bool:
        may_be_truncated = self._may_truncate and fills_a_context(request, stored)
        return may_be_truncated or super().is_suspect(request, stored)

    async def _send(self, request: Request) -> Reply:
        """Send a request, and again with a lower limit or fewer parameters if it is refused."""
        refits = 0
        while True:
            sent = self.adapt(request)
            body = self.build_body(sent)
            max_bytes = self.limit_answer_size(body)
            answer = await self.http.call(self.path, body, self.settings.timeout, max_bytes)
            if isinstance(answer, HttpError):
                if refits < _MAX_REFITS and (limit := fit_token_limit(answer, sent.max_tokens)):
                    request = replace(request, max_tokens=limit)
                    refits += 1
                    continue
                if self.learn_from(answer, sent, body):
                    continue
            reply = self.read_answer(answer, request, sent)
            if refits and reply.finish == "length":
                return replace(reply, changes={**reply.changes, "max_tokens": sent.max_tokens})
            return reply

    def limit_answer_size(self, body: dict[str, Any]) -> int:
        """Return the size beyond which the answer to this body is refused."""
        return MAX_REPLY_BYTES

    def adapt(self, request: Request) -> Request:
        """Return the request as this server can take it."""
        return self.unsupported_params.remove_from(request)

    async def close(self) -> None:
        if self._http:
            await self._http.aclose()

    def find_default_price(self) -> Price:
        return prices.find_listed_price(self.model, self.endpoint.address)

    def read_answer(self, answer: Any, request: Request, sent: Request) -> Reply:
        """Validate the server's answer to `sent`, and return its reply or raise its error.

        `sent` is `request` as it was adapted. All of a server's answers must pass through here.
        """
        reply = validate_reply(self._to_reply(answer, sent))
        if len(reply.text) > MAX_REPLY_BYTES:
            raise self.endpoint.make_oversized_error(MAX_REPLY_BYTES)
        prompt = [message["content"] for message in sent.messages]
        text = self.endpoint.secrets.mask_reply(reply.text, prompt)
        if text != reply.text:
            reply = replace(reply, text=text, logprobs=())
        changes = list_changes(request, sent)
        if ignores_schema(sent, reply):
            changes["enforced"] = False
            if not self._has_warned:
                self._has_warned = True
                log.warning(_IGNORED_SCHEMA, self.name, sent.mode)
        return replace(reply, changes=changes)

    def _to_reply(self, answer: Any, sent: Request) -> Reply:
        if isinstance(answer, HttpError):
            if answer.status == 400 and _OUT_OF_TOKENS in answer.text:
                return Reply("", "length", output_tokens=sent.max_tokens)
            raise self.endpoint.to_exception(answer)
        try:
            return self.parse_reply(answer, sent)
        except SHAPE_ERRORS:
            if isinstance(answer, dict) and answer.get("error"):
                raise self.endpoint.to_exception(HttpError(200, answer, {})) from None
            raise self.endpoint.make_garbled_error(answer) from None

    def check_finish(self, reason: object, error: object = None) -> None:
        """Raise an error, so that it is retried and never cached, if a reply ended in a failure."""
        if error or reason in _FAILED_FINISHES:
            body = error or f"the reply ended in '{reason}'"
            raise self.endpoint.to_exception(HttpError(200, body, {}))

    def learn_from(self, error: HttpError, sent: Request, body: dict[str, Any]) -> bool:
        """Note what the server objected to. Return whether the request is worth sending again."""
        return self.unsupported_params.learn_from(error, sent)
