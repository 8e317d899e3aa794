"""An endpoint is a provider's address and key. It also turns HTTP errors into our exceptions."""

import email.utils
import os
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from spanwise.core.errors import (
    ContextOverflowError,
    ProviderError,
    RequestError,
    SpanwiseError,
    TransientError,
    UsageError,
)

CONNECT_TIMEOUT = 5

_OVERFLOW = re.compile(
    "context_length_exceeded|exceed_context_size|maximum context length|prompt is too long"
)
_NO_CREDIT = re.compile("insufficient_quota|billing_error|credit balance is too low|PerDay")
_NO_MODEL = re.compile("model_not_found|DeploymentNotFound|[Ii]nvalid model")
_BAD_KEY = re.compile("API key not valid|API_KEY_INVALID")
_OVERLOADED = (408, 429, 503, 529)


@dataclass(frozen=True)
class HttpError:
    """This is an HTTP response whose status is an error."""

    status: int
    body: Any
    headers: Mapping[str, str]

    @property
    def error(self) -> dict[str, Any]:
        """Return the object that holds the message, however the provider nests it."""
        body = self.body[0] if isinstance(self.body, list) and self.body else self.body
        while isinstance(body, dict) and "error" in body and "message" not in body:
            body = body["error"]
        return body if isinstance(body, dict) else {"message": body}

    def objects_to(self, pattern: str) -> bool:
        """Tell whether the server refuses a parameter whose name matches `pattern`."""
        named = self.error.get("param") or self.error.get("message") or self.body
        return self.status in (400, 422) and bool(re.search(rf"\b(?:{pattern})\b", str(named)))

    @property
    def retry_after(self) -> float | None:
        """Return the seconds that the server asks us to wait, if it says."""
        for header, scale in (("retry-after-ms", 1000), ("retry-after", 1)):
            if re.fullmatch(r"\d+(\.\d+)?", stated := self.headers.get(header, "")):
                return float(stated) / scale
        moment = email.utils.parsedate_tz(self.headers.get("retry-after", ""))
        return max(email.utils.mktime_tz(moment) - time.time(), 0) if moment else None


class Endpoint:
    def __init__(self, provider: str, official: str, base_url: str | None) -> None:
        """Choose the address and the key. A provider's own key goes only to its default address."""
        default = (os.environ.get(f"{provider}_BASE_URL") or official).rstrip("/")
        self.url = (base_url or default).rstrip("/")
        self.address = _without_credentials(self.url)
        self.is_official = self.url == official
        self.is_default = self.url == default
        self._variable = f"{provider}_API_KEY" if self.is_default else "SPANWISE_API_KEY"
        self._key = os.environ.get(self._variable, "").strip()

    def key(self) -> str:
        if self.is_official and not self._key:
            raise UsageError(f"set {self._variable}, or name a compatible server with --base-url")
        if not (self._key.isascii() and self._key.isprintable()):
            raise UsageError(f"{self._variable} holds a character that no key has; copy it again")
        return self._key or "none"

    def no_answer_error(self, *, timed_out: bool) -> TransientError:
        how = "timed out" if timed_out else "the connection failed"
        return TransientError(
            f"no answer from {self.address} ({how})", overloaded=timed_out, no_response=True
        )

    def garbled_answer_error(self) -> TransientError:
        return TransientError(f"{self.address} sent something that is no reply", no_response=True)

    def certificate_error(self, why: str) -> ProviderError:
        return ProviderError(
            f"the certificate of {self.address} is not trusted ({why}). "
            "Check --base-url, or put its authority's certificate in SSL_CERT_FILE"
        )

    def to_exception(self, answer: HttpError) -> SpanwiseError:
        """Return the exception that says whether to retry, to skip this request, or to stop."""
        said = str(answer.error.get("message") or answer.body or "no message")
        for secret in filter(None, (self._key, urlsplit(self.url).password)):
            said = said.replace(secret, "[key]")
        said = re.sub(r"\bsk-[\w*-]{8,}", "[key]", said)  # OpenAI quotes a part of a wrong key.
        status = answer.status
        whole = str(answer.body)
        message = f"{self.address} answered {status}: {' '.join(said.split())[:500].rstrip('.')}"
        if status == 413 or _OVERFLOW.search(whole):
            return ContextOverflowError(message)
        if status == 402 or _NO_CREDIT.search(whole):
            return ProviderError(f"{message}. Add credit or quota to the account")
        if status in (401, 403) or _BAD_KEY.search(whole):
            return ProviderError(f"{message}. Put this endpoint's key in {self._variable}")
        if status in (404, 405) or 300 <= status < 400 or _NO_MODEL.search(whole):
            return ProviderError(f"{message}. Check the model's name, and --base-url")
        if status in (408, 409, 429) or status >= 500:
            return TransientError(
                message, wait=answer.retry_after, overloaded=status in _OVERLOADED
            )
        return RequestError(message)


def _without_credentials(url: str) -> str:
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable:
        raise UsageError("--base-url must look like http://localhost:11434/v1")
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"
