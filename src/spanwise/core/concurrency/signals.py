"""Treat SIGTERM, which schedulers and containers send, as Ctrl-C."""

import asyncio
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType


@contextmanager
def interrupting_on_sigterm() -> Iterator[None]:
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    earlier = signal.signal(signal.SIGTERM, _interrupt)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, earlier)


def _interrupt(_: int, frame: FrameType | None) -> None:
    """Call the handler of Ctrl-C. A shell's background job has none, and so gets the default."""
    if callable(handler := signal.getsignal(signal.SIGINT)):
        handler(signal.SIGINT, frame)
        return
    try:
        loop = asyncio.get_running_loop()
    except RuntimeError:
        raise KeyboardInterrupt from None
    # Raised at once, the interrupt could land in any task, and be lost as that task's result.
    loop.call_soon_threadsafe(signal.default_int_handler, signal.SIGINT, None)
