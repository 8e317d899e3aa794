"""Send JSON over HTTP, for the requests that a job makes by the thousand.

The providers' SDKs take several times as much CPU for each request, and a second to import.
"""

import json
import os
import ssl
import urllib.request
from collections.abc import Mapping
from typing import Any
from urllib.parse import urljoin, urlsplit

import aiohttp
import truststore
from aiohttp.http import HttpProcessingError

from spanwise.core.errors import ProviderError, UsageError
from spanwise.core.version import __version__
from spanwise.extractors.providers.protocol import MAX_REPLY_BYTES
from spanwise.extractors.providers.remote.endpoint import CONNECT_TIMEOUT, Endpoint
from spanwise.extractors.providers.remote.errors import HttpError
from spanwise.extractors.providers.remote.secrets import encode_basic_auth


class HttpClient:
    """A JSON HTTP client for one API. It follows no redirect, which could leak the API key."""

    def __init__(
        self, endpoint: Endpoint, headers: Mapping[str, str], *, use_proxy: bool = True
    ) -> None:
        url = urlsplit(endpoint.url)
        self._endpoint = endpoint
        self._query = f"?{url.query}" if url.query else ""
        self._headers = {"User-Agent": f"spanwise/{__version__}", **headers}
        if credentials := encode_basic_auth(url):
            self._headers["Authorization"] = f"Basic {credentials}"
        proxy = _find_http_proxy(url.scheme, url.netloc.rpartition("@")[2]) if use_proxy else None
        connector = aiohttp.TCPConnector(
            limit=0, ssl=_make_ssl_context() if url.scheme == "https" else True
        )
        self._session = aiohttp.ClientSession(
            connector=connector, cookie_jar=aiohttp.DummyCookieJar(), proxy=proxy
        )

    async def call(
        self, path: str, body: Any, timeout: float, max_bytes: int = MAX_REPLY_BYTES
    ) -> Any:
        """POST a JSON body, or GET if it is None. Return the decoded response or an HTTP error.

        An error is returned as an `HttpError`. `path` is relative to the API's base URL.
        """
        try:
            async with self._session.request(
                "GET" if body is None else "POST",
                urljoin(f"{self._endpoint.address.rstrip('/')}/", path) + self._query,
                json=body,
                headers=self._headers,
                allow_redirects=False,
                timeout=aiohttp.ClientTimeout(timeout, sock_connect=CONNECT_TIMEOUT),
            ) as response:
                content = bytearray()
                async for chunk in response.content.iter_any():
                    content += chunk
                    if len(content) > max_bytes:
                        raise self._endpoint.make_oversized_error(max_bytes)
        except aiohttp.ClientConnectorCertificateError as error:
            raise ProviderError(
                f"the certificate of {self._endpoint.address} is not trusted "
                f"({error.certificate_error}). "
                "Check --base-url, or put its authority's certificate in SSL_CERT_FILE"
            ) from None
        except (aiohttp.ClientError, HttpProcessingError, OSError) as error:
            timed_out = isinstance(error, TimeoutError)
            raise self._endpoint.make_no_answer_error(timed_out=timed_out) from None
        except ValueError:  # Hide this error's message, which may quote a header with a key.
            raise UsageError(
                f"cannot send a request to {self._endpoint.address}; check how it is spelled"
            ) from None
        try:
            answer = json.loads(content)
        except (ValueError, RecursionError):
            answer = content.decode(errors="replace").strip()
        if response.status >= 300:
            return HttpError(response.status, answer, response.headers)
        return answer

    async def aclose(self) -> None:
        await self._session.close()


def _make_ssl_context() -> ssl.SSLContext:
    """Make an SSL context that trusts the environment's CA certificates, or else the system's."""
    if os.environ.get("SSL_CERT_FILE") or os.environ.get("SSL_CERT_DIR"):
        return ssl.create_default_context()
    return truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


def _find_http_proxy(scheme: str, host: str) -> str | None:
    """Return the HTTP proxy that the environment sets for a host, or None.

    It is looked up once here, since aiohttp would do so for each request.
    """
    proxies = urllib.request.getproxies()
    proxy = proxies.get(scheme) or proxies.get("all")
    if not proxy or urllib.request.proxy_bypass(host):
        return None
    if proxy.startswith("socks"):
        raise UsageError(
            "a SOCKS proxy cannot be used; name another in HTTPS_PROXY, or set NO_PROXY"
        )
    return proxy if "://" in proxy else f"http://{proxy}"
