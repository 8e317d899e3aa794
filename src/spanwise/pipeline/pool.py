"""Keep sessions open between calls, so that each call pays only for its own documents."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress

from spanwise.core.concurrency.loops import BackgroundEventLoop
from spanwise.core.errors import ProviderError
from spanwise.extractors.base import ExtractorSession

OpenSession = Callable[[], AbstractAsyncContextManager[ExtractorSession]]


class ExtractorSessionPool:
    """A pool that keeps one model session open for each event loop, from its first use.

    Connections belong to one event loop. Synchronous callers share the session of
    `background_loop`.
    """

    def __init__(self) -> None:
        self.background_loop = BackgroundEventLoop()
        self._held: dict[asyncio.AbstractEventLoop, _KeepAliveSession] = {}

    @asynccontextmanager
    async def use(self, open_session: OpenSession) -> AsyncIterator[ExtractorSession]:
        """Yield this event loop's model session, which is reopened after a `ProviderError`."""
        loop = asyncio.get_running_loop()
        if (held := self._held.get(loop)) is None or held.task.done():
            held = self._held[loop] = _KeepAliveSession(open_session())
            held.task.add_done_callback(lambda _: self._forget(loop, held))
        held.users += 1
        try:
            yield await asyncio.shield(held.session)
        except ProviderError:
            self._forget(loop, held)
            raise
        finally:
            held.users -= 1
            if not held.users and self._held.get(loop) is not held:
                await held.close()

    async def aclose(self) -> None:
        """Close all pooled model sessions. If this loop's is in use, its last user closes it."""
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

    def _forget(self, loop: asyncio.AbstractEventLoop, held: "_KeepAliveSession") -> None:
        if self._held.get(loop) is held:
            self._held.pop(loop, None)


class _KeepAliveSession:
    """A model session that an asyncio task keeps open, so that it closes with its event loop."""

    def __init__(self, opening: AbstractAsyncContextManager[ExtractorSession]) -> None:
        self.users = 0
        self.session: asyncio.Future[ExtractorSession] = asyncio.get_running_loop().create_future()
        self.task = asyncio.ensure_future(self._hold(opening))
        self.task.add_done_callback(lambda _: self.session.cancel())

    async def close(self) -> None:
        self.task.cancel()
        await asyncio.wait([self.task])

    async def _hold(self, opening: AbstractAsyncContextManager[ExtractorSession]) -> None:
        try:
            async with opening as session:
                self.session.set_result(session)
                await asyncio.Event().wait()
        except Exception as error:
            if self.session.done():
                raise
            self.session.set_exception(error)
