"""Show a progress bar in a notebook, once a call has taken more than a moment."""

import html
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import copy_context
from dataclasses import dataclass
from datetime import timedelta

_QUIET_SECONDS, _REFRESH_SECONDS = 2, 0.5


@dataclass
class _NotebookProgressBar:
    name: str
    total: int | None
    done: int = 0

    def advance(self) -> None:
        self.done += 1

    def render(self, seconds: float) -> dict[str, str]:
        words = f"{self.name}: {self.done:,}" + (f" of {self.total:,}" if self.total else "")
        words += f" in {timedelta(seconds=round(seconds))}"
        if self.total and 0 < self.done < self.total:
            left = seconds * (self.total - self.done) / self.done
            words += f", about {timedelta(seconds=round(left))} left"
        bar = f'<progress value="{self.done}" max="{self.total or max(self.done, 1)}"></progress> '
        return {"text/plain": words, "text/html": bar * bool(self.total) + html.escape(words)}


@contextmanager
def show_notebook_progress(name: str, total: int | None) -> Iterator[Callable[[], None]]:
    """Show a progress bar in Jupyter, and yield a function that advances it from any thread.

    Enter the context in the thread that runs the notebook's cell.
    """
    progress = _NotebookProgressBar(name, total)
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    if not hasattr(shell, "kernel"):
        yield progress.advance
        return
    ended = threading.Event()
    # The context tells the kernel which cell the display belongs to.
    drawing = threading.Thread(
        target=copy_context().run, args=(_refresh_progress_bar, progress, ended)
    )
    drawing.start()
    try:
        yield progress.advance
    finally:
        ended.set()
        drawing.join()


def _refresh_progress_bar(progress: _NotebookProgressBar, ended: threading.Event) -> None:
    started = time.monotonic()
    if ended.wait(_QUIET_SECONDS):
        return
    display = sys.modules["IPython.display"].display
    shown = display(progress.render(_QUIET_SECONDS), raw=True, display_id=True)
    has_ended = False
    while not has_ended:
        has_ended = ended.wait(_REFRESH_SECONDS)
        shown.update(progress.render(time.monotonic() - started), raw=True)
