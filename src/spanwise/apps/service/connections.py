"""Keep count of the service's requests, and close the connections that make none."""

import asyncio
import errno
import logging
import math
import time
from typing import Any

from aiohttp import web
from aiohttp.typedefs import Handler

log = logging.getLogger(__name__)

_IDLE_SECONDS = 20
"""How long a new connection may take to send the headers of a request."""
_IDLE_SECONDS_AT_LIMIT = 1
"""How long a new connection may stay silent while the process is at its limit of open files."""
_SECONDS_BETWEEN_COMPLAINTS = 60
_POLL_SECONDS = 0.05


class ConnectionTracker:
    """The service's open connections and requests.

    aiohttp closes a connection that idles after a request, but not one that never sends any.
    """

    def __init__(self) -> None:
        self._requests = 0
        self._is_ending = False
        self._silent_since: dict[web.RequestHandler, float] = {}
        self._out_of_files_at = self._complained_at = -math.inf

    @web.middleware
    async def count(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        self._requests += 1
        self._silent_since[request.protocol] = math.inf
        try:
            response = await handler(request)
        finally:
            self._requests -= 1
        if self._is_ending or response.status in (401, 403):  # A stranger may not stay connected.
            response.force_close()
        return response

    async def close_silent(self, server: web.Server) -> None:
        """Close each connection that has sent no request for too long, until this is cancelled."""
        while True:
            await asyncio.sleep(_IDLE_SECONDS_AT_LIMIT / 2)
            now, known = time.monotonic(), self._silent_since
            self._silent_since = {peer: known.get(peer, now) for peer in server.connections}
            is_at_limit = now - self._out_of_files_at < _IDLE_SECONDS
            patience = _IDLE_SECONDS_AT_LIMIT if is_at_limit else _IDLE_SECONDS
            for connection, since in self._silent_since.items():
                if now - since > patience:
                    connection.force_close()

    def report_error(self, loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
        """Log a line at the limit of open files, where asyncio logs thousands of tracebacks."""
        if getattr(context.get("exception"), "errno", None) not in (errno.EMFILE, errno.ENFILE):
            loop.default_exception_handler(context)
            return
        self._out_of_files_at = now = time.monotonic()
        if now - self._complained_at > _SECONDS_BETWEEN_COMPLAINTS:
            self._complained_at = now
            log.error("Too many open files: connections have to wait. Raise the limit (ulimit -n)")

    async def finish(self) -> None:
        """Wait for the requests, since aiohttp's own shutdown stops reading an unfinished body."""
        self._is_ending = True
        if self._requests:
            log.info("Finishing %d requests; stop again to drop them", self._requests)
        while self._requests:
            await asyncio.sleep(_POLL_SECONDS)
