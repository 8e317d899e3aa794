"""Cross between threads and event loops, even where a loop runs, as in a notebook."""

import asyncio
import inspect
import os
import threading
from collections.abc import AsyncGenerator, Callable, Coroutine, Generator, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, TypeVar

from spanwise.core.errors import wrap_user_code_errors

_T = TypeVar("_T")


def run_sync(work: Coroutine[Any, Any, _T]) -> _T:
    """Run a coroutine to its end on a new event loop, and return its result."""
    with _temporary_event_loop() as run:
        result: _T = run(work)
    return result


def iterate_async_generator(results: AsyncGenerator[_T, None]) -> Generator[_T, None, None]:
    """Iterate an async generator from synchronous code.

    The event loop runs only while the next item is being waited for.
    """

    async def advance() -> list[_T]:
        async for result in results:
            return [result]
        return []

    async def close() -> None:
        await results.aclose()

    with _temporary_event_loop() as run:
        try:
            while step := run(advance()):
                yield step[0]
        except GeneratorExit:
            run(close())
            raise


class BackgroundEventLoop:
    """An event loop in a background thread, so that network connections survive between calls."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._thread: threading.Thread | None = None

    def run(self, work: Coroutine[Any, Any, _T]) -> _T:
        """Run a coroutine on the background event loop and wait for its result. Thread-safe."""
        with self._lock:
            if self._thread is None or not self._thread.is_alive():
                self._loop = asyncio.new_event_loop()
                self._thread = threading.Thread(
                    target=_run_event_loop_until_stopped, args=[self._loop], daemon=True
                )
                self._thread.start()
            future = asyncio.run_coroutine_threadsafe(work, self._loop)
        try:
            return future.result()
        finally:
            future.cancel()  # After Ctrl-C, the work must not go on unseen.

    def stop(self) -> None:
        """Cancel the background event loop's tasks and end its thread. `run` restarts it."""
        with self._lock:
            thread, self._thread = self._thread, None
            if thread is None or not thread.is_alive():
                return
            self._loop.call_soon_threadsafe(self._loop.stop)
        if thread is not threading.current_thread():
            thread.join()


def _run_event_loop_until_stopped(loop: asyncio.AbstractEventLoop) -> None:
    """Run an event loop until it is stopped, then cancel and await its tasks, and close it."""
    try:
        loop.run_forever()
        if tasks := asyncio.all_tasks(loop):
            for task in tasks:
                task.cancel()
            loop.run_until_complete(asyncio.gather(*tasks, return_exceptions=True))
    finally:
        loop.close()


@contextmanager
def _temporary_event_loop() -> Iterator[Callable[[Coroutine[Any, Any, Any]], Any]]:
    """Yield a function that runs coroutines on a temporary event loop.

    If the calling thread already runs an event loop, as in a notebook, another thread is used.
    """
    runner = asyncio.Runner(loop_factory=asyncio.new_event_loop)
    if not _is_event_loop_running():
        with runner:
            yield runner.run
        return

    with ThreadPoolExecutor(1) as thread:
        loop = thread.submit(runner.get_loop).result()
        try:
            yield lambda work: thread.submit(runner.run, work).result()
        except KeyboardInterrupt:
            loop.call_soon_threadsafe(_cancel_all_asyncio_tasks)
            raise
        finally:
            thread.submit(runner.close).result()


def _is_event_loop_running() -> bool:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True


def _cancel_all_asyncio_tasks() -> None:
    for task in asyncio.all_tasks():
        task.cancel()


def count_cpus() -> int:
    """Count the CPUs that this process may use."""
    affinity = getattr(os, "sched_getaffinity", None)
    return len(affinity(0)) if affinity else os.cpu_count() or 1


async def run_in_daemon_thread(work: Callable[..., _T], *arguments: object) -> _T:
    """Run a function in a thread, like `asyncio.to_thread`, but do not make Ctrl-C wait for it."""
    outcome: Future[_T] = Future()

    def run() -> None:
        if outcome.set_running_or_notify_cancel():
            try:
                outcome.set_result(work(*arguments))
            except BaseException as error:
                outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return await asyncio.wrap_future(outcome)


async def call_user_code(function: Callable[..., Any], *arguments: object) -> Any:
    """Await a user's function if it is asynchronous, and else run it in a thread.

    Raises:
        UserCodeError: The function raised something other than a `SpanwiseError`.
    """
    if inspect.iscoroutinefunction(function):
        with wrap_user_code_errors():
            return await function(*arguments)
    return await run_in_daemon_thread(wrap_user_code_errors()(function), *arguments)


async def gather_or_cancel(work: Sequence[Coroutine[Any, Any, _T]]) -> list[_T]:
    """Run coroutines at the same time, like `asyncio.gather`, but cancel the rest if one fails."""
    if len(work) == 1:
        return [await work[0]]
    tasks = [asyncio.ensure_future(coroutine) for coroutine in work]
    try:
        return await asyncio.gather(*tasks)
    finally:
        for task in tasks:
            task.cancel()
