"""Choose a provider's address and key, and describe the errors of requests to that address."""

import os
import re
from collections.abc import Iterable
from urllib.parse import urlsplit

from spanwise.core.errors import RequestError, SpanwiseError, TransientError, UsageError
from spanwise.extractors.providers.protocol import replace_lone_surrogates
from spanwise.extractors.providers.remote.errors import HttpError
from spanwise.extractors.providers.remote.secrets import CredentialMasker

CONNECT_TIMEOUT = 5
_MAX_MESSAGE_LENGTH = 500
_SHARED_KEY = "SPANWISE_API_KEY"


class Endpoint:
    """The base URL of an LLM provider's API, and the API key that may be sent there."""

    def __init__(self, provider: str, official: str, base_url: str | None) -> None:
        """Choose an LLM API's URL and key. A provider's own key goes only to its default URL."""
        default = (os.environ.get(f"{provider}_BASE_URL") or official).rstrip("/")
        self.url = (base_url or default).rstrip("/")
        self.address = _strip_url_credentials(self.url)
        self.is_official = self.url == official
        self.is_default = self.url == default
        self.server = urlsplit(self.address).netloc.lower()
        """The host and any port, which decide who receives a key."""
        self.server_variable = f"{_SHARED_KEY}_{re.sub(r'[^A-Z0-9]', '_', self.server.upper())}"
        self._variable = self.server_variable if self.server_variable in os.environ else _SHARED_KEY
        if self.is_default:
            self._variable = f"{provider}_API_KEY"
        self._key = os.environ.get(self._variable, "").strip()
        self.secrets = CredentialMasker(self._key, urlsplit(self.url))

    def get_key(self) -> str:
        """Return the API key, or a placeholder if none is needed. Raise if missing or malformed."""
        if self.is_official and not self._key:
            raise UsageError(f"set {self._variable}, or name a compatible server with --base-url")
        if not (self._key.isascii() and self._key.isprintable()):
            raise UsageError(f"{self._variable} holds a character that no key has; copy it again")
        return self._key or "none"

    def make_no_answer_error(self, *, timed_out: bool) -> TransientError:
        how = "timed out" if timed_out else "the connection failed"
        message = f"no answer from {self.address} ({how})"
        return TransientError(
            message, overloaded=timed_out, no_response=True, may_be_billed=timed_out
        )

    def make_garbled_error(self, answer: object = None) -> TransientError:
        """Make the retryable error for a server's response that is not a model's reply.

        An HTML page counts as no response, since it comes from a wrong address or a proxy.
        """
        is_page = isinstance(answer, str) and answer.startswith("<")
        message = f"{self.address} sent something that is no reply"
        return TransientError(message, no_response=is_page, broken=True, may_be_billed=True)

    def make_oversized_error(self, max_bytes: int) -> RequestError:
        message = f"{self.address} sent more than the limit of {max_bytes:,} bytes"
        return RequestError(message, may_be_billed=True)

    def to_exception(self, answer: HttpError) -> SpanwiseError:
        """Convert an HTTP error to an exception that means retry, skip the request, or stop."""
        detail = " ".join(self.secrets.mask_message(answer.message or "no message").split())
        detail = replace_lone_surrogates(detail[:_MAX_MESSAGE_LENGTH]).rstrip(".")
        message = f"{self.address} answered {answer.status}: {detail}"
        return answer.to_exception(message, self._variable)


def refuse_api_key_reuse(endpoints: Iterable[Endpoint]) -> None:
    """Raise an error if one API key would go to two servers, since it was given for only one."""
    first: dict[str, Endpoint] = {}
    for endpoint in (endpoint for endpoint in endpoints if endpoint._key):
        other = first.setdefault(endpoint._variable, endpoint)
        if other.server != endpoint.server:
            raise UsageError(
                f"{endpoint._variable} would go to both {other.server} and {endpoint.server}; "
                f"unset it, and give each its own in {other.server_variable} and "
                f"{endpoint.server_variable}"
            )


def _strip_url_credentials(url: str) -> str:
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable:
        raise UsageError("--base-url must look like http://localhost:11434/v1")
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"
