"""Keep a job open between calls, so that each call pays only for its own documents."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterable, AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, aclosing, asynccontextmanager, suppress

from spanwise.core.concurrency.loops import BackgroundLoop
from spanwise.core.document import Document
from spanwise.core.errors import ProviderError
from spanwise.extractors.outcome import Outcome
from spanwise.pipeline.driver import Runner

OpenRunner = Callable[[], AbstractAsyncContextManager[Runner]]


class ReusableRunner:
    """This opens a runner on first use, and keeps it open.

    Connections belong to an event loop, so each loop gets a runner of its own. Synchronous callers
    share the one on `background_loop`.
    """

    def __init__(self, open_runner: OpenRunner) -> None:
        self.background_loop = BackgroundLoop()
        self._open_runner = open_runner
        self._held: dict[asyncio.AbstractEventLoop, _HeldRunner] = {}

    async def run(self, documents: AsyncIterable[Document]) -> AsyncGenerator[Outcome, None]:
        """Yield an outcome for each document."""
        async with self.use() as runner, aclosing(runner.run(documents)) as outcomes:
            async for outcome in outcomes:
                yield outcome

    @asynccontextmanager
    async def use(self) -> AsyncIterator[Runner]:
        """Yield the open runner. If the block raises `ProviderError`, the next one reopens it."""
        loop = asyncio.get_running_loop()
        if (held := self._held.get(loop)) is None or held.task.done():
            held = self._held[loop] = _HeldRunner(self._open_runner)
            held.task.add_done_callback(lambda _: self._forget(loop, held))
        held.users += 1
        try:
            yield await asyncio.shield(held.runner)
        except ProviderError:
            self._forget(loop, held)
            raise
        finally:
            held.users -= 1
            if not held.users and self._held.get(loop) is not held:
                await held.close()

    async def aclose(self) -> None:
        """Close every runner. If calls are still using this loop's, the last of them closes it."""
        held = self._held.pop(asyncio.get_running_loop(), None)
        if held and not held.users:
            await held.close()
        self.close()

    def close(self) -> None:
        self.background_loop.stop()
        for loop, held in list(self._held.items()):
            self._forget(loop, held)
            with suppress(RuntimeError):  # The loop may have been closed by its owner.
                loop.call_soon_threadsafe(held.task.cancel)

    def _forget(self, loop: asyncio.AbstractEventLoop, held: "_HeldRunner") -> None:
        if self._held.get(loop) is held:
            self._held.pop(loop, None)


class _HeldRunner:
    """A task holds the runner open. A loop cancels its tasks as it ends, and so closes it."""

    def __init__(self, open_runner: OpenRunner) -> None:
        self.users = 0
        self.runner: asyncio.Future[Runner] = asyncio.get_running_loop().create_future()
        self.task = asyncio.ensure_future(self._hold(open_runner))
        self.task.add_done_callback(lambda _: self.runner.cancel())

    async def close(self) -> None:
        self.task.cancel()
        await asyncio.wait([self.task])

    async def _hold(self, open_runner: OpenRunner) -> None:
        try:
            async with open_runner() as runner:
                self.runner.set_result(runner)
                await asyncio.Event().wait()
        except Exception as error:
            if self.runner.done():
                raise
            self.runner.set_exception(error)
