"""Work on a stream of items concurrently and in order, holding only a bounded number in memory."""

import asyncio
from collections.abc import (
    AsyncGenerator,
    AsyncIterable,
    AsyncIterator,
    Awaitable,
    Callable,
    Iterable,
    Iterator,
)
from itertools import islice
from typing import Any, TypeVar

from spanwise.core.concurrency.loops import run_in_daemon_thread

_T = TypeVar("_T")
_R = TypeVar("_R")

_READ_AHEAD = 32
"""How many items one thread reads from a source that may block."""
_IDLE_SECONDS = 0.05
"""How long an unfinished batch waits for its next item."""


async def map_in_order(
    work: Callable[[_T], Awaitable[_R]], items: AsyncIterable[_T], concurrency: int, window: int
) -> AsyncGenerator[_R, None]:
    """Yield `work(item)` for each item in order, working on `concurrency` items at a time.

    Up to `window` results may wait behind a slow one before the input is read no further. If one
    fails, those that have finished behind it are still yielded, and then its error is raised.
    """
    started: asyncio.Queue[asyncio.Future[_R] | None] = asyncio.Queue()
    room = asyncio.Semaphore(window)
    workers = asyncio.Semaphore(concurrency)
    has_failed = False

    async def work_on(item: _T) -> _R:
        nonlocal has_failed
        try:
            return await work(item)
        except Exception:
            has_failed = True
            raise
        finally:
            workers.release()

    async def feed() -> None:
        try:
            async for item in items:
                await room.acquire()
                await workers.acquire()
                if has_failed:
                    break
                started.put_nowait(asyncio.ensure_future(work_on(item)))
        finally:
            started.put_nowait(None)

    def take_started() -> list[asyncio.Future[_R]]:
        return list(filter(None, (started.get_nowait() for _ in range(started.qsize()))))

    feeder = asyncio.ensure_future(feed())
    behind: list[asyncio.Future[_R]] = []
    try:
        while (oldest := await started.get()) is not None:
            try:
                result = await oldest
            except Exception:
                behind = take_started()
                succeeded = [later for later in behind if later.done() and not later.exception()]
                for future in succeeded:
                    yield future.result()
                raise
            yield result
            room.release()
        await feeder
    finally:
        unfinished: list[asyncio.Future[Any]] = [feeder, *behind, *take_started()]
        for future in unfinished:
            future.cancel()
        await asyncio.gather(*unfinished, return_exceptions=True)


async def batched(items: AsyncIterable[_T], size: int) -> AsyncGenerator[list[_T], None]:
    """Yield lists of `size` items, or of fewer when the input ends, fails or falls idle.

    Without the last rule, a program that pipes in one text and awaits its result would hang.
    """
    if size == 1:
        async for item in items:
            yield [item]
        return

    arrivals: asyncio.Queue[tuple[_T] | None] = asyncio.Queue(size)

    async def read() -> None:
        try:
            async for item in items:
                await arrivals.put((item,))
        except Exception:
            await arrivals.put(None)
            raise
        await arrivals.put(None)

    reader = asyncio.ensure_future(read())
    batch: list[_T] = []
    try:
        while True:
            try:
                async with asyncio.timeout(_IDLE_SECONDS if batch and arrivals.empty() else None):
                    arrival = await arrivals.get()
            except TimeoutError:
                yield batch
                batch = []
                continue
            if arrival is None:
                break
            batch.append(arrival[0])
            if len(batch) == size:
                yield batch
                batch = []
        if batch:
            yield batch
        await reader
    finally:
        reader.cancel()
        await asyncio.gather(reader, return_exceptions=True)


async def to_async(items: Iterable[_T]) -> AsyncIterator[_T]:
    """Yield items that are in memory, or are quick to produce."""
    for item in items:
        yield item


async def read_in_thread(items: Iterator[_T]) -> AsyncIterator[_T]:
    """Yield items from a source that may block, such as a pipe, without blocking the loop."""
    loop = asyncio.get_running_loop()
    arrivals = asyncio.Queue[tuple[_T] | None]()

    def read_some() -> bool:
        """Read several items, as a thread for each would be slow. Return whether more may come."""
        count = 0
        for item in islice(items, _READ_AHEAD):
            loop.call_soon_threadsafe(arrivals.put_nowait, (item,))
            count += 1
        return count == _READ_AHEAD

    has_more = True
    while has_more:
        reading = asyncio.ensure_future(run_in_daemon_thread(read_some))
        reading.add_done_callback(lambda _: arrivals.put_nowait(None))
        try:
            while arrival := await arrivals.get():
                yield arrival[0]
            has_more = reading.result()
        finally:
            reading.cancel()
