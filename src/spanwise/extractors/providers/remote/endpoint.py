"""An endpoint is a provider's address and key. It also turns HTTP errors into our exceptions."""

import os
import re
from collections.abc import Iterable
from urllib.parse import urlsplit

from spanwise.core.errors import (
    ProviderError,
    RequestError,
    SpanwiseError,
    TransientError,
    UsageError,
)
from spanwise.extractors.providers.protocol import as_valid_text
from spanwise.extractors.providers.remote.errors import HttpError
from spanwise.extractors.providers.remote.secrets import Secrets

CONNECT_TIMEOUT = 5
_LONGEST_MESSAGE = 500
_SHARED_KEY = "SPANWISE_API_KEY"


class Endpoint:
    def __init__(self, provider: str, official: str, base_url: str | None) -> None:
        """Choose the address and the key. A provider's own key goes only to its default address."""
        default = (os.environ.get(f"{provider}_BASE_URL") or official).rstrip("/")
        self.url = (base_url or default).rstrip("/")
        self.address = _without_credentials(self.url)
        self.is_official = self.url == official
        self.is_default = self.url == default
        self.server = _name_server(self.url)
        self.own_variable = f"{_SHARED_KEY}_{re.sub(r'[^A-Z0-9]', '_', self.server.upper())}"
        self._variable = self.own_variable if self.own_variable in os.environ else _SHARED_KEY
        if self.is_default:
            self._variable = f"{provider}_API_KEY"
        self._key = os.environ.get(self._variable, "").strip()
        self.secrets = Secrets(self._key, urlsplit(self.url))

    def key(self) -> str:
        if self.is_official and not self._key:
            raise UsageError(f"set {self._variable}, or name a compatible server with --base-url")
        if not (self._key.isascii() and self._key.isprintable()):
            raise UsageError(f"{self._variable} holds a character that no key has; copy it again")
        return self._key or "none"

    def no_answer_error(self, *, timed_out: bool) -> TransientError:
        how = "timed out" if timed_out else "the connection failed"
        message = f"no answer from {self.address} ({how})"
        return TransientError(
            message, overloaded=timed_out, no_response=True, may_be_billed=timed_out
        )

    def garbled_answer_error(self, answer: object = None) -> TransientError:
        """A web page counts as no response, since it comes from a wrong address or a proxy."""
        is_page = isinstance(answer, str) and answer.startswith("<")
        message = f"{self.address} sent something that is no reply"
        return TransientError(message, no_response=is_page, broken=True, may_be_billed=True)

    def oversized_answer_error(self, most_bytes: int) -> RequestError:
        message = f"{self.address} sent more than the limit of {most_bytes:,} bytes"
        return RequestError(message, may_be_billed=True)

    def certificate_error(self, why: str) -> ProviderError:
        return ProviderError(
            f"the certificate of {self.address} is not trusted ({why}). "
            "Check --base-url, or put its authority's certificate in SSL_CERT_FILE"
        )

    def to_exception(self, answer: HttpError) -> SpanwiseError:
        """Return the exception that says whether to retry, to skip this request, or to stop."""
        said = " ".join(self.secrets.mask_message(answer.message or "no message").split())
        said = as_valid_text(said[:_LONGEST_MESSAGE]).rstrip(".")
        message = f"{self.address} answered {answer.status}: {said}"
        return answer.to_exception(message, self._variable)


def refuse_shared_keys(endpoints: Iterable[Endpoint]) -> None:
    """Raise an error if one key would go to two servers, since it was given for only one."""
    first: dict[str, Endpoint] = {}
    for endpoint in (endpoint for endpoint in endpoints if endpoint._key):
        other = first.setdefault(endpoint._variable, endpoint)
        if other.server != endpoint.server:
            raise UsageError(
                f"{endpoint._variable} would go to both {other.server} and {endpoint.server}; "
                f"unset it, and give each its own in {other.own_variable} and "
                f"{endpoint.own_variable}"
            )


def _name_server(url: str) -> str:
    """Return the host and any port. They decide who receives a key."""
    return urlsplit(url).netloc.rpartition("@")[2].lower()


def _without_credentials(url: str) -> str:
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable:
        raise UsageError("--base-url must look like http://localhost:11434/v1")
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"
