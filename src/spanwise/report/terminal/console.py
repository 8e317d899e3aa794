"""The terminal: consoles that never read users' text as markup, and progress on one of them."""

import logging
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import (
    BarColumn,
    MofNCompleteColumn,
    Progress,
    SpinnerColumn,
    TextColumn,
    TimeElapsedColumn,
    TimeRemainingColumn,
)
from rich.text import Text

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")
_UNWRAPPED = 160
"""The width of output that goes to a file or a pipe."""


def console(*, stderr: bool = False) -> Console:
    made = Console(stderr=stderr, markup=False, highlight=False, emoji=False)
    if not made.is_terminal:
        made.width = _UNWRAPPED
    return made


def plain(text: object, style: str = "") -> Text:
    """Text that cannot steer the terminal. It keeps its length, so offsets still apply."""
    return Text(_CONTROL.sub(" ", str(text)), style)


def say(message: object, *, level: int = logging.INFO) -> None:
    """A line on standard error."""
    prefixes = {logging.WARNING: ("warning: ", "yellow"), logging.ERROR: ("error: ", "bold red")}
    line = Text.assemble(prefixes.get(level, ""), plain(message))
    _MESSAGES.print(line, soft_wrap=True)


class Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage(), level=record.levelno)


@contextmanager
def progress(name: str, total: int | None) -> Iterator[Callable[[], None]]:
    """A bar, if standard error is a terminal. Call what this yields for each document."""
    bar = Progress(
        SpinnerColumn(),
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeRemainingColumn() if total else TimeElapsedColumn(),
        console=_MESSAGES,
        transient=True,
        redirect_stdout=False,
        disable=not _MESSAGES.is_terminal,
    )
    task = bar.add_task(name, total=total)
    with bar:
        yield lambda: bar.advance(task)


def beside_progress() -> Console:
    """Where to print results so that they scroll above the bar."""
    return _MESSAGES if _MESSAGES.is_terminal else console()


_MESSAGES = console(stderr=True)
