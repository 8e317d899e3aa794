"""Tell from a server's error whether to retry the request, to skip it, or to stop the job."""

import email.utils
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC
from functools import cached_property
from typing import Any

from spanwise.core.errors import (
    ContextOverflowError,
    ProviderError,
    RequestError,
    RequestForbiddenError,
    SpanwiseError,
    TransientError,
)

SHAPE_ERRORS = LookupError, TypeError, AttributeError, ValueError, OverflowError, RecursionError
"""The errors that reading a server's JSON raises if the JSON has an unexpected shape."""

_OVERFLOW = re.compile(
    "context_length_exceeded|exceed_context_size|maximum context length|prompt is too long"
    "|longer than the (model.{1,2}s context|maximum model) length"
    "|exceeds the maximum allowed length"
)
_FLAGGED = re.compile("flagged_input|'reasons':|content_policy_violation|Request blocked")
_NO_CREDIT = re.compile("insufficient_quota|billing_error|credit balance is too low|PerDay")
_ACCOUNT_HELD = re.compile("organization_on_hold|enforced_spend_limit_reached")
_NO_MODEL = re.compile("model_not_found|DeploymentNotFound|[Ii]nvalid model")
_BAD_KEY = re.compile("API key not valid|API_KEY_INVALID|permission_error")
_OVERLOADED = (408, 429, 503, 529)
_BAD_GATEWAY = (502, 504)


@dataclass(frozen=True)
class HttpError:
    """An LLM server's HTTP response that reports an error. Gateways may send it as status 200."""

    status: int
    body: Any
    headers: Mapping[str, str]

    @cached_property
    def text(self) -> str:
        """An HTTP error's whole body as a string, to be searched for known error messages."""
        try:
            return str(self.body)
        except RecursionError:
            return ""

    @property
    def message(self) -> str:
        """What the server said. Of a web page, such as a proxy's, that is its title or its text."""
        if isinstance(self.body, str) and "text/html" in self.headers.get("content-type", ""):
            from selectolax.lexbor import LexborHTMLParser

            page = LexborHTMLParser(self.body)
            page.strip_tags(["script", "style"])
            return (page.css_first("title") or page).text(separator=" ")
        message = self._details.get("message")
        if message and isinstance(message, str):
            return message
        return self.text if self.body else ""

    def objects_to(self, pattern: str) -> bool:
        """Tell whether an HTTP error rejects a request parameter whose name matches `pattern`."""
        param = self._details.get("param")
        named = param if param and isinstance(param, str) else self.message
        return self.status in (400, 422) and bool(re.search(rf"\b(?:{pattern})\b", named))

    def to_exception(self, message: str, key_variable: str) -> SpanwiseError:
        status, text, billed = self.status, self.text, self.status == 200
        if status == 403 and _FLAGGED.search(text):  # First, since it quotes the input.
            return RequestError(f"{message}. The provider's moderation refused this text")
        if status == 413 or _OVERFLOW.search(text):
            return ContextOverflowError(message, may_be_billed=billed)
        if status == 402 or _NO_CREDIT.search(text):
            return ProviderError(f"{message}. Add credit or quota to the account")
        if _ACCOUNT_HELD.search(text):
            return ProviderError(f"{message}. Check the account's standing and its spending limit")
        if status == 403 and not _BAD_KEY.search(text):
            return RequestForbiddenError(
                f"{message}. If no text passes, check the key in {key_variable}"
            )
        if status == 401 or _BAD_KEY.search(text):
            return ProviderError(f"{message}. Put this endpoint's key in {key_variable}")
        if status in (404, 405) or 300 <= status < 400 or _NO_MODEL.search(text):
            return ProviderError(f"{message}. Check the model's name, and --base-url")
        if self._should_retry():
            return TransientError(
                message,
                wait=self._parse_retry_after(),
                overloaded=status in _OVERLOADED,
                broken=status in _BAD_GATEWAY,
                may_be_billed=billed,
            )
        return RequestError(message, may_be_billed=billed)

    @property
    def _details(self) -> dict[str, Any]:
        """The JSON object in an HTTP error's body that holds its message, however it is nested."""
        body = self.body[0] if isinstance(self.body, list) and self.body else self.body
        while isinstance(body, dict) and "error" in body and "message" not in body:
            body = body["error"]
        return body if isinstance(body, dict) else {"message": body}

    def _should_retry(self) -> bool:
        if (advice := self.headers.get("x-should-retry")) in ("true", "false"):
            return advice == "true"
        return self.status in (200, 408, 409, 429) or self.status >= 500

    def _parse_retry_after(self) -> float | None:
        """Return the seconds to wait that a response's `Retry-After` headers give, or None."""
        for header, scale in (("retry-after-ms", 1000), ("retry-after", 1)):
            if re.fullmatch(r"\d+(\.\d+)?", wait := self.headers.get(header, "")):
                return float(wait) / scale
        try:
            moment = email.utils.parsedate_to_datetime(self.headers.get("retry-after", ""))
            return max(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() - time.time(), 0)
        except (ValueError, OverflowError):
            return None
