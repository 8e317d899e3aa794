"""Call asynchronous code from synchronous code, even where a loop is running, as in a notebook."""

import asyncio
import threading
from collections.abc import AsyncGenerator, Callable, Coroutine, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, TypeVar

_T = TypeVar("_T")


def run_sync(work: Coroutine[Any, Any, _T]) -> _T:
    """Run a coroutine to its end on a new event loop, and return its result."""
    with _temporary_loop() as run:
        result: _T = run(work)
    return result


def iterate_sync(results: AsyncGenerator[_T, None]) -> Generator[_T, None, None]:
    """Iterate an asynchronous generator. Its loop runs only while an item is being waited for."""

    async def advance() -> list[_T]:
        async for result in results:
            return [result]
        return []

    async def close() -> None:
        await results.aclose()

    with _temporary_loop() as run:
        try:
            while step := run(advance()):
                yield step[0]
        except GeneratorExit:
            run(close())
            raise


class BackgroundLoop:
    """This event loop lives in a thread of its own, so that connections survive between calls."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._thread: threading.Thread | None = None

    def run(self, work: Coroutine[Any, Any, _T]) -> _T:
        """Run a coroutine and wait for its result. Several threads may call this at once."""
        with self._lock:
            if self._thread is None or not self._thread.is_alive():
                self._loop = asyncio.new_event_loop()
                self._thread = threading.Thread(target=_serve, args=[self._loop], daemon=True)
                self._thread.start()
            future = asyncio.run_coroutine_threadsafe(work, self._loop)
        try:
            return future.result()
        finally:
            future.cancel()  # After Ctrl-C, the work must not go on unseen.

    def stop(self) -> None:
        """Cancel whatever is running, and end the thread. A later `run` starts a new one."""
        with self._lock:
            thread, self._thread = self._thread, None
            if thread is None or not thread.is_alive():
                return
            self._loop.call_soon_threadsafe(self._loop.stop)
        if thread is not threading.current_thread():
            thread.join()


def _serve(loop: asyncio.AbstractEventLoop) -> None:
    """Run the loop until it is stopped, then let its tasks clean up, and close it."""
    try:
        loop.run_forever()
        if tasks := asyncio.all_tasks(loop):
            for task in tasks:
                task.cancel()
            loop.run_until_complete(asyncio.gather(*tasks, return_exceptions=True))
    finally:
        loop.close()


@contextmanager
def _temporary_loop() -> Iterator[Callable[[Coroutine[Any, Any, Any]], Any]]:
    """Yield a function that runs coroutines: in this thread, or in another if a loop runs here."""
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
            loop.call_soon_threadsafe(_cancel_all_tasks)
            raise
        finally:
            thread.submit(runner.close).result()


def _loop_is_running() -> bool:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True


def _cancel_all_tasks() -> None:
    for task in asyncio.all_tasks():
        task.cancel()
