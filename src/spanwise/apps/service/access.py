"""Decide who may use the service."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from ipaddress import ip_address
from urllib.parse import urlsplit

from aiohttp import web

from spanwise.apps.hosting import is_correct_token, is_same_origin_request
from spanwise.core.errors import UsageError

TOKEN_VARIABLE = "SPANWISE_SERVE_TOKEN"
_SHORTEST_TOKEN = 16


class HttpAccessPolicy:
    """The Host names that the HTTP service accepts, and the token that a client must send."""

    def __init__(self, host: str, allowed_hosts: Sequence[str]) -> None:
        """Read the access token from the environment, as command lines are visible to others."""
        self.token = os.environ.get(TOKEN_VARIABLE, "").strip()
        self._is_public = host != "localhost" and not _is_ip_address(host, loopback_only=True)
        self._names = {_parse_hostname(name) for name in ("localhost", host, *allowed_hosts)} - {""}
        if (self._is_public or allowed_hosts or self.token) and len(self.token) < _SHORTEST_TOKEN:
            raise UsageError(
                f"other machines are served only with a token; set {TOKEN_VARIABLE} to a secret of "
                f"at least {_SHORTEST_TOKEN} characters"
            )

    def check_site(self, headers: Mapping[str, str]) -> None:
        """Refuse cross-origin requests and unknown Host headers (against DNS rebinding)."""
        name = _parse_hostname(headers.get("Host", ""))
        if not (name in self._names or _is_ip_address(name, loopback_only=not self._is_public)):
            raise web.HTTPForbidden(text="this Host is not served; name it with --allow-host")
        if not is_same_origin_request(headers):
            raise web.HTTPForbidden(text="the pages of other sites may not call this service")

    def check_token(self, headers: Mapping[str, str]) -> None:
        scheme, _, offered = headers.get("Authorization", "").partition(" ")
        if self.token and not (
            scheme.lower() == "bearer" and is_correct_token(offered.strip(), self.token)
        ):
            raise web.HTTPUnauthorized(
                text="send the token, as in Authorization: Bearer TOKEN",
                headers={"WWW-Authenticate": "Bearer"},
            )


def _parse_hostname(host: str) -> str:
    """Return a Host header's name without its port, which a container or a proxy may change."""
    with suppress(ValueError):
        return urlsplit(f"//{host}").hostname or ""
    return ""


def _is_ip_address(name: str, *, loopback_only: bool) -> bool:
    with suppress(ValueError):
        return ip_address(name).is_loopback or not loopback_only
    return False
