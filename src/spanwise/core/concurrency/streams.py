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


async def map_concurrently_in_order(
    work: Callable[[_T], Awaitable[_R]], items: AsyncIterable[_T], concurrency: int, window: int
) -> AsyncGenerator[_R, None]:
    """Map an async function over a stream, `concurrency` items at a time, keeping their order.

    Up to `window` results may wait behind a slow one before the input is read no further. If a call
    fails, the results that have finished behind it are still yielded, and then its error is raised.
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
    """Group an async stream into batches of `size`, or fewer if it ends, fails or falls idle.

    Without the flush when idle, a program that pipes in one text and awaits its result would hang.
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


async def to_async_iterator(items: Iterable[_T]) -> AsyncIterator[_T]:
    """Wrap an iterable that does not block, such as a list, as an async iterator."""
    for item in items:
        yield item


async def iterate_in_thread(items: Iterator[_T]) -> AsyncIterator[_T]:
    """Read a blocking iterator, such as a pipe, in a thread, and yield its items asynchronously."""
    loop = asyncio.get_running_loop()
    arrivals = asyncio.Queue[tuple[_T] | None]()

    def read_some() -> bool:
        """Queue several items of a blocking iterator, and return whether more may come.

        Starting a thread for each item would be slow.
        """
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
