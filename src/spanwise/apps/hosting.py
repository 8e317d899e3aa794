"""Listen on a port, and guard it against other sites, for the review and the service alike."""

import secrets
import socket
from collections.abc import Mapping

from spanwise.core.errors import UsageError

SECURITY_HEADERS = {
    "Cache-Control": "no-store",
    "X-Frame-Options": "DENY",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
}


def open_listening_socket(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family)
    except OSError as error:
        raise UsageError(
            f"cannot listen on port {port} of {host}: {error.strerror}; choose another"
        ) from None


def is_same_origin_request(headers: Mapping[str, str]) -> bool:
    """Tell whether an HTTP request's Origin header is absent or names this very server."""
    host = headers.get("Host")
    return headers.get("Origin") in (None, f"http://{host}", f"https://{host}")


def is_correct_token(offered: str | None, token: str) -> bool:
    """Check a client's access token in constant time, to prevent timing attacks."""
    return secrets.compare_digest(
        (offered or "").encode(errors="replace"), token.encode(errors="replace")
    )
