"""Many documents at once, in order, with a bounded number in memory."""

import asyncio
from collections.abc import (
    AsyncGenerator,
    AsyncIterable,
    AsyncIterator,
    Awaitable,
    Callable,
    Coroutine,
    Generator,
    Iterable,
    Iterator,
)
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import islice
from typing import Any, TypeVar

from spanwise.core.threads import run_in_daemon_thread

_T = TypeVar("_T")
_R = TypeVar("_R")

_READ_AHEAD = 32


async def in_order(
    work: Callable[[_T], Awaitable[_R]], items: AsyncIterable[_T], at_once: int, window: int
) -> AsyncGenerator[_R, None]:
    """`work` on `at_once` items at a time, with at most `window` started and not yet yielded."""
    started: asyncio.Queue[asyncio.Future[_R] | None] = asyncio.Queue()
    room = asyncio.Semaphore(window)
    workers = asyncio.Semaphore(at_once)
    failed = False

    async def do(item: _T) -> _R:
        nonlocal failed
        try:
            return await work(item)
        except Exception:
            failed = True
            raise
        finally:
            workers.release()

    async def feed() -> None:
        try:
            async for item in items:
                await room.acquire()
                await workers.acquire()
                if failed:
                    break
                started.put_nowait(asyncio.ensure_future(do(item)))
        finally:
            started.put_nowait(None)

    feeder = asyncio.ensure_future(feed())
    try:
        while (next_up := await started.get()) is not None:
            yield await next_up
            room.release()
        await feeder
    finally:
        waiting = (started.get_nowait() for _ in range(started.qsize()))
        unfinished: list[asyncio.Future[Any]] = [feeder, *filter(None, waiting)]
        for each in unfinished:
            each.cancel()
        await asyncio.gather(*unfinished, return_exceptions=True)


async def at_hand(items: Iterable[_T]) -> AsyncIterator[_T]:
    for item in items:
        yield item


async def as_they_come(items: Iterator[_T]) -> AsyncIterator[_T]:
    """For a source that may block, such as a pipe, so that finished work need not wait for it."""
    loop = asyncio.get_running_loop()
    arrived = asyncio.Queue[tuple[_T] | None]()

    def read_some() -> bool:
        """A thread for every item would cost more than reading it does."""
        taken = 0
        for item in islice(items, _READ_AHEAD):
            loop.call_soon_threadsafe(arrived.put_nowait, (item,))
            taken += 1
        return taken == _READ_AHEAD

    more = True
    while more:
        reading = asyncio.ensure_future(run_in_daemon_thread(read_some))
        reading.add_done_callback(lambda _: arrived.put_nowait(None))
        try:
            while one := await arrived.get():
                yield one[0]
            more = reading.result()
        finally:
            reading.cancel()


def wait_for(work: Coroutine[Any, Any, _R]) -> _R:
    """Run a coroutine to its end, even where an event loop is running already."""
    with _runner() as run:
        result: _R = run(work)
    return result


def iterate(results: AsyncGenerator[_R, None]) -> Generator[_R, None, None]:
    async def advance() -> list[_R]:
        async for result in results:
            return [result]
        return []

    async def close() -> None:
        await results.aclose()

    with _runner() as run:
        try:
            while step := run(advance()):
                yield step[0]
        except GeneratorExit:
            run(close())
            raise


@contextmanager
def _runner() -> Iterator[Callable[[Coroutine[Any, Any, Any]], Any]]:
    """An event loop of our own: in this thread, or beside it if one runs here, as in a notebook."""
    runner = asyncio.Runner(loop_factory=asyncio.new_event_loop)
    if not _loop_is_running():
        with runner:
            yield runner.run
        return

    with ThreadPoolExecutor(1) as thread:
        loop = thread.submit(runner.get_loop).result()
        try:
            yield lambda work: thread.submit(runner.run, work).result()
        except KeyboardInterrupt:
            loop.call_soon_threadsafe(_cancel_all)
            raise
        finally:
            thread.submit(runner.close).result()


def _loop_is_running() -> bool:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True


def _cancel_all() -> None:
    for task in asyncio.all_tasks():
        task.cancel()
