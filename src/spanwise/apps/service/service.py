"""Open the model, serve it until a signal comes, and then finish what is in flight."""

import asyncio
import logging
import signal
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from aiohttp import web

from spanwise.apps.hosting import listen
from spanwise.apps.service.access import Access
from spanwise.apps.service.batcher import open_batcher
from spanwise.apps.service.connections import Connections
from spanwise.apps.service.readiness import Readiness
from spanwise.apps.service.routes import Limits, Routes
from spanwise.benchmarks.dataset import Dataset
from spanwise.core.errors import UsageError
from spanwise.io.tasks import TaskSource
from spanwise.pipeline.job import make_job
from spanwise.pipeline.plans import Options
from spanwise.steps.linking.settings import Linking

log = logging.getLogger(__name__)

_SILENT = logging.Logger(__name__, logging.CRITICAL + 1)
"""aiohttp gets this logger, since its message about a malformed request quotes the request."""
_KEEP_ALIVE_SECONDS = 75
"""This outlasts the minute for which a proxy usually keeps an idle connection."""


@dataclass(frozen=True)
class Address:
    host: str
    port: int
    allowed_hosts: Sequence[str] = ()


async def serve(
    task: TaskSource, options: Options, linking: Linking, address: Address, limits: Limits
) -> None:
    """Serve until Ctrl-C or SIGTERM. All options are checked before the model is loaded."""
    if options.model.batch or options.model.ray:
        raise UsageError("a service answers from this process; leave out --batch and --ray")
    access = Access(address.host, address.allowed_hosts)
    dataset = Dataset.load(task, linking=linking)
    job = make_job(dataset, options, retry_unusable=True)
    with listen(address.host, address.port) as socket:
        async with open_batcher(job, limits.queue) as batcher:
            app = Routes(dataset.task, batcher, Readiness(batcher), access, limits).make_app()
            app.middlewares.insert(0, (connections := Connections()).count)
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
                log.info("Serving %s at %s/ (stop with Ctrl-C)", dataset.task.name, site.name)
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
