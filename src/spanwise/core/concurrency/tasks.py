"""These helpers await blocking work, and several coroutines at once."""

import asyncio
import inspect
import os
import threading
from collections.abc import Callable, Coroutine, Sequence
from concurrent.futures import Future
from typing import Any, TypeVar

from spanwise.core.errors import running_user_code

_T = TypeVar("_T")


def count_cpus() -> int:
    """Count the CPUs that this process may use."""
    affinity = getattr(os, "sched_getaffinity", None)
    return len(affinity(0)) if affinity else os.cpu_count() or 1


async def run_in_daemon_thread(work: Callable[..., _T], *arguments: object) -> _T:
    """Run `work` in a thread, like `asyncio.to_thread`, but do not make Ctrl-C wait for it."""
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
        with running_user_code():
            return await function(*arguments)
    return await run_in_daemon_thread(running_user_code()(function), *arguments)


async def gather_or_cancel(work: Sequence[Coroutine[Any, Any, _T]]) -> list[_T]:
    """Run coroutines at the same time, like `asyncio.gather`, but cancel the rest if one fails."""
    if len(work) == 1:
        return [await work[0]]
    tasks = [asyncio.ensure_future(each) for each in work]
    try:
        return await asyncio.gather(*tasks)
    finally:
        for task in tasks:
            task.cancel()
