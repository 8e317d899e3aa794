"""The base class of models behind an HTTP API. Each subclass supplies one provider's format."""

import logging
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
    sanitise_model_reply,
)
from spanwise.extractors.providers.provider import Provider
from spanwise.extractors.providers.remote.checks import (
    PromptTruncationDetector,
    prompt_looks_truncated,
    reply_violates_schema,
)
from spanwise.extractors.providers.remote.endpoint import Endpoint
from spanwise.extractors.providers.remote.errors import SHAPE_ERRORS, HttpError
from spanwise.extractors.providers.remote.unsupported import (
    UnsupportedRequestParams,
    find_settings_changed_before_sending,
    fit_max_tokens_to_context,
)
from spanwise.extractors.providers.settings import LlmServerSettings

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


class RemoteChatModel(Provider):
    """The base class of chat models behind an HTTP API. It drops parameters a server rejects."""

    prefix: str
    """The provider's name in `--model` and, in capitals, in its environment variables."""
    official_url: str
    path: str
    """The path under the base URL to which requests are posted."""
    _http: "HttpClient | None" = None

    def __init__(self, model: str, settings: LlmServerSettings) -> None:
        super().__init__(settings)
        self.model = model
        self.endpoint = Endpoint(self.prefix.upper(), self.official_url, settings.base_url)
        self.name = f"{self.prefix}:{model}"
        self.identity = f"{self.name} at {self.endpoint.address}"
        self.concurrency = settings.concurrency or _DEFAULT_CONCURRENCY
        self.unsupported_params = UnsupportedRequestParams(self.name, self.modes)
        self.is_batched = settings.batch
        self._has_warned = False
        self._may_truncate = not (self.endpoint.is_official or settings.batch)
        self._truncation = PromptTruncationDetector(self._send)

    @abstractmethod
    def build_headers(self) -> dict[str, str]:
        """Return the HTTP headers that carry an LLM provider's API key."""

    @abstractmethod
    def build_body(self, request: Request) -> dict[str, Any]:
        """Convert a chat request to the JSON body that an LLM provider's API expects."""

    @abstractmethod
    def parse_reply(self, answer: Any, sent: Request) -> Reply:
        """Convert an LLM API's JSON response to a `Reply`, or raise one of `SHAPE_ERRORS`."""

    @property
    def http(self) -> "HttpClient":
        """A remote model's HTTP client, made on first use, as a fully cached job needs none."""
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
        may_be_truncated = self._may_truncate and prompt_looks_truncated(request, stored)
        return may_be_truncated or super().is_suspect(request, stored)

    async def _send(self, request: Request) -> Reply:
        """Send a chat request. If it is rejected, resend with fewer parameters or `max_tokens`."""
        refits = 0
        while True:
            sent = self.adapt(request)
            body = self.build_body(sent)
            max_bytes = self.limit_answer_size(body)
            answer = await self.http.call(self.path, body, self.settings.timeout, max_bytes)
            if isinstance(answer, HttpError):
                if refits < _MAX_REFITS and (
                    limit := fit_max_tokens_to_context(answer, sent.max_tokens)
                ):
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
        """Return the most bytes to accept in an LLM server's response to a request body."""
        return MAX_REPLY_BYTES

    def adapt(self, request: Request) -> Request:
        """Return a chat request without the parameters and modes that its server has rejected."""
        return self.unsupported_params.remove_from(request)

    async def close(self) -> None:
        if self._http:
            await self._http.aclose()

    def find_default_price(self) -> Price:
        return prices.look_up_model_price(self.model, self.endpoint.address)

    def read_answer(self, answer: Any, request: Request, sent: Request) -> Reply:
        """Validate an LLM server's response, and return it as a `Reply` or raise its error.

        `sent` is `request` as it was adapted for the server. All of a server's responses must pass
        through here.
        """
        reply = sanitise_model_reply(self._to_reply(answer, sent))
        if len(reply.text) > MAX_REPLY_BYTES:
            raise self.endpoint.make_oversized_error(MAX_REPLY_BYTES)
        prompt = [message["content"] for message in sent.messages]
        text = self.endpoint.secrets.mask_reply(reply.text, prompt)
        if text != reply.text:
            reply = replace(reply, text=text, logprobs=())
        changes = find_settings_changed_before_sending(request, sent)
        if reply_violates_schema(sent, reply):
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
        """Raise an error if a reply's finish reason is a failure, so it is retried, not cached."""
        if error or reason in _FAILED_FINISHES:
            body = error or f"the reply ended in '{reason}'"
            raise self.endpoint.to_exception(HttpError(200, body, {}))

    def learn_from(self, error: HttpError, sent: Request, body: dict[str, Any]) -> bool:
        """Remember which request parameter an HTTP error rejected. Return whether to resend."""
        return self.unsupported_params.learn_from(error, sent)
