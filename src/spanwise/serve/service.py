"""Open the model, serve it until a signal comes, and then finish what is in flight."""

import asyncio
import logging
import signal
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from aiohttp import web
from aiohttp.typedefs import Handler

from spanwise.core.errors import UsageError
from spanwise.data.dataset import Dataset
from spanwise.data.linking import Linking
from spanwise.data.tasks import TaskSource
from spanwise.hosting import listen
from spanwise.runs.job import make_job
from spanwise.runs.plans import Options
from spanwise.serve.access import Access
from spanwise.serve.batcher import open_batcher
from spanwise.serve.routes import Limits, Routes

log = logging.getLogger(__name__)

_SILENT = logging.Logger(__name__, logging.CRITICAL + 1)
"""aiohttp gets this logger, since its message about a malformed request quotes the request."""
_POLL_SECONDS = 0.05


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
            app, in_flight = Routes(dataset.task, batcher, access, limits).make_app(), _InFlight()
            app.middlewares.insert(0, in_flight.count)
            runner = web.AppRunner(app, access_log=None, logger=_SILENT, handler_cancellation=True)
            await runner.setup()
            site = web.SockSite(runner, socket)
            stopped, loop = asyncio.Event(), asyncio.get_running_loop()
            with _catching_signals(lambda: loop.call_soon_threadsafe(stopped.set)):
                await site.start()
                log.info("Serving %s at %s/ (stop with Ctrl-C)", dataset.task.name, site.name)
                await stopped.wait()
            await site.stop()
            await in_flight.finish()
            await runner.cleanup()


class _InFlight:
    """This waits for requests, since aiohttp's own shutdown stops reading an unfinished body."""

    _requests = 0
    _is_ending = False

    @web.middleware
    async def count(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        self._requests += 1
        try:
            response = await handler(request)
        finally:
            self._requests -= 1
        if self._is_ending:
            response.force_close()
        return response

    async def finish(self) -> None:
        self._is_ending = True
        if self._requests:
            log.info("Finishing %d requests; stop again to drop them", self._requests)
        while self._requests:
            await asyncio.sleep(_POLL_SECONDS)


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
