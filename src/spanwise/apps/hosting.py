"""The review and the service both listen on a port, and guard it against other sites."""

import secrets
import socket
from collections.abc import Mapping

from spanwise.core.errors import UsageError

HEADERS = {
    "Cache-Control": "no-store",
    "X-Frame-Options": "DENY",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
}


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family)
    except OSError as error:
        raise UsageError(
            f"cannot listen on port {port} of {host}: {error.strerror}; choose another"
        ) from None


def is_own_origin(headers: Mapping[str, str]) -> bool:
    """Tell whether a request comes from a program or from our own page, and from no other site."""
    return headers.get("Origin") in (
        None,
        *(f"{s}://{headers.get('Host')}" for s in ("http", "https")),
    )


def is_token(stated: str | None, token: str) -> bool:
    """Compare in constant time, so that the time of a refusal tells nothing."""
    return secrets.compare_digest(
        *(each.encode(errors="replace") for each in (stated or "", token))
    )
