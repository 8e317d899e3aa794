"""Open the model, serve it until a signal comes, and then finish what is in flight."""

import asyncio
import logging
import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from aiohttp import web

from spanwise.apps.hosting import listen
from spanwise.apps.service.access import AccessPolicy
from spanwise.apps.service.batcher import open_batcher
from spanwise.apps.service.connections import ConnectionTracker
from spanwise.apps.service.routes import Routes
from spanwise.apps.service.settings import ServiceSettings
from spanwise.core.errors import UsageError
from spanwise.extractors.providers.settings import ServerSettings
from spanwise.pipeline.pipeline import Pipeline
from spanwise.pipeline.settings import ModelChoice

log = logging.getLogger(__name__)

_SILENT = logging.Logger(__name__, logging.CRITICAL + 1)
"""A logger that drops everything, for aiohttp, whose messages quote malformed requests."""
_KEEP_ALIVE_SECONDS = 75
"""How long an idle connection is kept: more than the minute for which proxies keep one."""


async def serve(pipeline: Pipeline) -> None:
    """Serve until Ctrl-C or SIGTERM. All settings are checked before the model is loaded."""
    config, settings = pipeline.config, pipeline.config[ServiceSettings]
    if config[ServerSettings].batch or config[ModelChoice].ray:
        raise UsageError("a service answers from this process; leave out --batch and --ray")
    access = AccessPolicy(settings.host, settings.allow_host)
    pipeline.check()
    with listen(settings.host, settings.port) as socket:
        async with open_batcher(pipeline, settings.max_queue) as batcher:
            app = Routes(pipeline.task, batcher, access, settings).make_app()
            connections = ConnectionTracker()
            app.middlewares.insert(0, connections.count)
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
            with _catching_signals(lambda: loop.call_soon_threadsafe(stopped.set)):
                await site.start()
                log.info("Serving %s at %s/ (stop with Ctrl-C)", pipeline.task.name, site.name)
                await stopped.wait()
            await site.stop()
            sweeper.cancel()
            await connections.finish()
            await runner.cleanup()


@contextmanager
def _catching_signals(on_signal: Callable[[], object]) -> Iterator[None]:
    """Call a function at Ctrl-C or SIGTERM. After the block, they interrupt as they did before."""
    numbers = signal.SIGINT, signal.SIGTERM
    earlier = [signal.signal(number, lambda *_: on_signal()) for number in numbers]
    try:
        yield
    finally:
        for number, handler in zip(numbers, earlier, strict=True):
            signal.signal(number, handler)
