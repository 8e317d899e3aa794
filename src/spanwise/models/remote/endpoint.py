"""What every remote provider has: an address, its key, and a way to say no."""

import email.utils
import logging
import os
import re
import time
from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass, replace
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
from spanwise.core.recipe import ReplyMode
from spanwise.models.protocol import Request

log = logging.getLogger(__name__)

CONNECT_TIMEOUT = 5

_OVERFLOW = re.compile(
    "context_length_exceeded|exceed_context_size|maximum context length|prompt is too long"
)
_NO_CREDIT = re.compile("insufficient_quota|billing_error|credit balance is too low|PerDay")
_NO_MODEL = re.compile("model_not_found|DeploymentNotFound|[Ii]nvalid model")
_BAD_KEY = re.compile("API key not valid|API_KEY_INVALID")
_PRESSURE = (408, 429, 503, 529)

_SIGNS = {
    "temperature": "temperature",
    "seed": "seed",
    "reasoning_effort": "reasoning_effort|effort|thinking",
    "mode": "response_format|json_schema|json_object|output\\w*.format|grammar|structured.outputs",
}
"""The settings that a request can do without, and how a refusal of each is known."""
_LOOSER: dict[ReplyMode, ReplyMode] = {"grammar": "schema", "schema": "json", "json": "text"}


@dataclass(frozen=True)
class HttpError:
    """An answer that is an error."""

    status: int
    body: Any
    headers: Mapping[str, str]

    @property
    def error(self) -> dict[str, Any]:
        body = self.body[0] if isinstance(self.body, list) and self.body else self.body
        while isinstance(body, dict) and "error" in body and "message" not in body:
            body = body["error"]
        return body if isinstance(body, dict) else {"message": body}

    def names(self, pattern: str) -> bool:
        """Whether it objects to a parameter."""
        named = self.error.get("param") or self.error.get("message") or self.body
        return self.status in (400, 422) and bool(re.search(rf"\b(?:{pattern})\b", str(named)))

    @property
    def retry_after(self) -> float | None:
        for header, scale in (("retry-after-ms", 1000), ("retry-after", 1)):
            if re.fullmatch(r"\d+(\.\d+)?", stated := self.headers.get(header, "")):
                return float(stated) / scale
        moment = email.utils.parsedate_tz(self.headers.get("retry-after", ""))
        return max(email.utils.mktime_tz(moment) - time.time(), 0) if moment else None


class Endpoint:
    def __init__(self, provider: str, official: str, base_url: str | None) -> None:
        """The provider's own key was given for its usual endpoint, and is sent to no other."""
        usual = (os.environ.get(f"{provider}_BASE_URL") or official).rstrip("/")
        self.url = (base_url or usual).rstrip("/")
        self.address = _without_credentials(self.url)
        self.is_official = self.url == official
        self.is_default = self.url == usual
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

    def certificate_error(self, why: str) -> ProviderError:
        return ProviderError(
            f"the certificate of {self.address} is not trusted ({why}). "
            "Check --base-url, or put its authority's certificate in SSL_CERT_FILE"
        )

    def to_exception(self, error_response: HttpError) -> SpanwiseError:
        """As the error that says whether to try again, go on without this reply, or stop."""
        said = str(error_response.error.get("message") or error_response.body or "no message")
        for secret in filter(None, (self._key, urlsplit(self.url).password)):
            said = said.replace(secret, "[key]")
        said = re.sub(r"\bsk-[\w*-]{8,}", "[key]", said)  # OpenAI quotes a part of a wrong key.
        status = error_response.status
        whole = str(error_response.body)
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
                message, wait=error_response.retry_after, overloaded=status in _PRESSURE
            )
        return RequestError(message)


class UnsupportedParams:
    """What a model has refused, so that it is asked for once."""

    def __init__(self, name: str, modes: tuple[ReplyMode, ...]) -> None:
        self._name = name
        self._modes = modes
        self._refused = set[str]()

    def applied(self, request: Request) -> Request:
        mode = request.mode
        while mode in self._refused or mode not in self._modes:
            mode = _LOOSER[mode] if request.schema else "text"
        dropped: dict[str, Any] = dict.fromkeys(self._refused & _SIGNS.keys())
        return replace(request, mode=mode, **dropped)

    def snapshot(self) -> "UnsupportedParams":
        return deepcopy(self)

    def made(self, request: Request) -> dict[str, Any]:
        """The recipe's settings that were not used as asked, with what was."""
        sent = self.applied(request)
        names = (name for name in _SIGNS if getattr(sent, name) != getattr(request, name))
        return {"reply_mode" if name == "mode" else name: getattr(sent, name) for name in names}

    def learn(self, error_response: HttpError, sent: Request) -> bool:
        """True if the request is now worth sending again."""
        for name, sign in _SIGNS.items():
            if getattr(sent, name) not in (None, "text") and error_response.names(sign):
                refused = sent.mode if name == "mode" else name
                if refused not in self._refused:
                    what = f"the reply mode '{refused}'" if name == "mode" else f"'{name}'"
                    log.warning("%s refuses %s, so it is asked without", self._name, what)
                self._refused.add(refused)
                return True
        return False


def _without_credentials(url: str) -> str:
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable:
        raise UsageError("--base-url must look like http://localhost:11434/v1")
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"
