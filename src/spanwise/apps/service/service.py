"""Open the model, serve it until a signal comes, and then finish what is in flight."""

import asyncio
import errno
import logging
import math
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import Any

from aiohttp import web
from aiohttp.typedefs import Handler

from spanwise.apps.hosting import open_listening_socket
from spanwise.apps.service.access import HttpAccessPolicy
from spanwise.apps.service.access_log import AccessLog
from spanwise.apps.service.batcher import open_request_batcher
from spanwise.apps.service.metrics import ServiceMetrics
from spanwise.apps.service.routes import HttpServiceRoutes
from spanwise.apps.service.settings import HttpServiceSettings
from spanwise.core.errors import UsageError
from spanwise.extractors.providers.settings import LlmServerSettings
from spanwise.pipeline.pipeline import Pipeline
from spanwise.pipeline.settings import ModelChoice

log = logging.getLogger(__name__)

_SILENT = logging.Logger(__name__, logging.CRITICAL + 1)
"""A logger that drops everything, for aiohttp, whose messages quote malformed requests."""
_KEEP_ALIVE_SECONDS = 75
"""How long an idle connection is kept: more than the minute for which proxies keep one."""
_IDLE_SECONDS = 20
"""How long a new connection may take to send the headers of a request."""
_IDLE_SECONDS_AT_LIMIT = 1
"""How long a new connection may stay silent while the process is at its limit of open files."""
_SECONDS_BETWEEN_COMPLAINTS = 60
_POLL_SECONDS = 0.05


async def serve_pipeline_over_http(pipeline: Pipeline) -> None:
    """Serve a pipeline over HTTP until Ctrl-C or SIGTERM, checking its settings first."""
    config, settings = pipeline.config, pipeline.config[HttpServiceSettings]
    if config[LlmServerSettings].batch or config[ModelChoice].ray:
        raise UsageError("a service answers from this process; leave out --batch and --ray")
    access = HttpAccessPolicy(settings.host, settings.allow_host)
    pipeline.check()
    metrics = ServiceMetrics(config.ledger)
    with (
        open_listening_socket(settings.host, settings.port) as socket,
        closing(AccessLog(metrics)) as access_log,
    ):
        async with open_request_batcher(pipeline, settings.max_queue, metrics) as batcher:
            app = HttpServiceRoutes(pipeline.task, batcher, access, settings, metrics).make_app()
            connections = _ConnectionTracker()
            app.middlewares[:0] = [connections.count, access_log.record]
            runner = web.AppRunner(
                app,
                access_log=None,
                logger=_SILENT,
                handler_cancellation=True,
                keepalive_timeout=_KEEP_ALIVE_SECONDS,
            )
            await runner.setup()
            assert runner.server
            sweeper = asyncio.create_task(connections.close_silent(runner.server))
            site = web.SockSite(runner, socket)
            stopped, loop = asyncio.Event(), asyncio.get_running_loop()
            loop.set_exception_handler(connections.report_error)
            with _catching_stop_signals(lambda: loop.call_soon_threadsafe(stopped.set)):
                await site.start()
                log.info("Serving %s at %s/ (stop with Ctrl-C)", pipeline.task.name, site.name)
                await stopped.wait()
            await site.stop()
            sweeper.cancel()
            await connections.finish()
            await runner.cleanup()


@contextmanager
def _catching_stop_signals(on_signal: Callable[[], object]) -> Iterator[None]:
    """Call `on_signal` at Ctrl-C or SIGTERM within the block, then restore the old handlers."""
    numbers = signal.SIGINT, signal.SIGTERM
    earlier = [signal.signal(number, lambda *_: on_signal()) for number in numbers]
    try:
        yield
    finally:
        for number, handler in zip(numbers, earlier, strict=True):
            signal.signal(number, handler)


class _ConnectionTracker:
    """A tracker of the HTTP service's connections and requests, for timeouts and shutdown.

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
        """Handle event-loop errors, logging "too many open files" at most once a minute.

        asyncio's own handler would log thousands of tracebacks.
        """
        if getattr(context.get("exception"), "errno", None) not in (errno.EMFILE, errno.ENFILE):
            loop.default_exception_handler(context)
            return
        self._out_of_files_at = now = time.monotonic()
        if now - self._complained_at > _SECONDS_BETWEEN_COMPLAINTS:
            self._complained_at = now
            log.error("Too many open files: connections have to wait. Raise the limit (ulimit -n)")

    async def finish(self) -> None:
        """Wait for in-flight HTTP requests, since aiohttp's shutdown cuts off unread bodies."""
        self._is_ending = True
        if self._requests:
            log.info("Finishing %d requests; stop again to drop them", self._requests)
        while self._requests:
            await asyncio.sleep(_POLL_SECONDS)
