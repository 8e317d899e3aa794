"""Give each request an id, and log and count it. Nothing that a client chose is logged but that."""

import json
import os
import re
import sys
import threading
import time
import uuid
from collections import deque
from contextlib import suppress
from datetime import UTC, datetime
from http import HTTPMethod

from aiohttp import web
from aiohttp.typedefs import Handler

from spanwise.apps.service.metrics import ServiceMetrics

REQUEST_ID = "X-Request-ID"
DOCUMENTS = web.RequestKey("documents", int)
"""The key under which a request notes how many documents it brought."""

_SAFE_ID = re.compile(r"[\w.:-]{1,64}", re.ASCII)
_CLIENT_LEFT = 499
_MAX_WAITING_LINES = 10_000
_SECONDS_BETWEEN_WRITES = 0.1


class AccessLog:
    """A line of JSON for each request, on standard error.

    A thread writes the lines, so that a reader who stalls loses some, but holds up no answer.
    """

    def __init__(self, metrics: ServiceMetrics) -> None:
        self._metrics = metrics
        self._lines = deque[str](maxlen=_MAX_WAITING_LINES)
        self._is_closed = threading.Event()
        self._writer = threading.Thread(target=self._write_lines, daemon=True)
        self._writer.start()

    @web.middleware
    async def record(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        offered = request.headers.get(REQUEST_ID, "")
        request_id = offered if _SAFE_ID.fullmatch(offered) else uuid.uuid4().hex
        started, status = time.perf_counter(), _CLIENT_LEFT
        try:
            response = await handler(request)
            response.headers[REQUEST_ID], status = request_id, response.status
            return response
        finally:
            seconds, resource = time.perf_counter() - started, request.match_info.route.resource
            route = resource.canonical if resource else "other"
            self._metrics.count_request(route, status, seconds)
            entry = {
                "time": datetime.now(UTC).isoformat(timespec="milliseconds"),
                "request_id": request_id,
                "client": request.remote,
                "method": request.method if request.method in HTTPMethod.__members__ else "other",
                "route": route,
                "status": status,
                "documents": request.get(DOCUMENTS, 0),
                "seconds": round(seconds, 4),
            }
            self._lines.append(f"{json.dumps(entry)}\n")

    def close(self) -> None:
        self._is_closed.set()
        self._writer.join(timeout=1)

    def _write_lines(self) -> None:
        # Python aborts at exit if a thread holds the lock of `sys.stderr`, so that is not used.
        with suppress(OSError):
            while not self._is_closed.wait(_SECONDS_BETWEEN_WRITES) or self._lines:
                while self._lines:
                    os.write(sys.stderr.fileno(), self._lines.popleft().encode())
