"""Decide when Ctrl-C and SIGTERM take effect. Only the main thread receives them."""

import asyncio
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType


@contextmanager
def treat_sigterm_as_ctrl_c() -> Iterator[None]:
    with _handle_signal(signal.SIGTERM, _forward_sigterm_to_sigint):
        yield


@contextmanager
def defer_interrupts() -> Iterator[None]:
    """Hold Ctrl-C and SIGTERM back until a block ends, for work that must not stop halfway."""
    held: list[int] = []

    def hold(number: int, _: FrameType | None) -> None:
        held.append(number)

    try:
        with _handle_signal(signal.SIGINT, hold), _handle_signal(signal.SIGTERM, hold):
            yield
    finally:
        if held:
            signal.raise_signal(held[0])


@contextmanager
def _handle_signal(number: int, handler: Callable[[int, FrameType | None], None]) -> Iterator[None]:
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    earlier = signal.signal(number, handler)
    try:
        yield
    finally:
        signal.signal(number, earlier)


def _forward_sigterm_to_sigint(_: int, frame: FrameType | None) -> None:
    """Handle SIGTERM by calling the SIGINT (Ctrl-C) handler.

    A shell's background job has no such handler, and so gets Python's default one.
    """
    if callable(handler := signal.getsignal(signal.SIGINT)):
        handler(signal.SIGINT, frame)
        return
    try:
        loop = asyncio.get_running_loop()
    except RuntimeError:
        raise KeyboardInterrupt from None
    # Raised at once, the interrupt could land in any task, and be lost as that task's result.
    loop.call_soon_threadsafe(signal.default_int_handler, signal.SIGINT, None)
