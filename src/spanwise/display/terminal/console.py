"""Print to the terminal without ever treating users' text as markup, and show progress."""

import logging
import re
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import TextIO

from rich import box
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
from rich.table import Table
from rich.text import Text

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")
_QUIET_SECONDS = 10
_PIPE_WIDTH = 160
"""The width, in columns, of output that goes to a file or a pipe."""


def make_rich_console(file: TextIO | None = None) -> Console:
    """Return a Rich console that prints to `file`, or else to the current standard error."""
    console = Console(file=file, stderr=True, markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = _PIPE_WIDTH
    return console


_STDERR = make_rich_console()


def to_plain_text(text: object, style: str = "") -> Text:
    """Return Rich text with control characters replaced by spaces, so offsets still apply."""
    return Text(_CONTROL.sub(" ", str(text)), style)


def make_table(text_headings: Iterable[str], figure_headings: Iterable[str] = ()) -> Table:
    """Return an empty table, with left-aligned columns of text and then right-aligned figures."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for heading in text_headings:
        table.add_column(to_plain_text(heading), overflow="fold")
    for heading in figure_headings:
        table.add_column(to_plain_text(heading), justify="right", overflow="fold")
    return table


def print_to_stderr(message: object, *, level: int = logging.INFO) -> None:
    """Print a line on standard error."""
    prefixes = {logging.WARNING: ("warning: ", "yellow"), logging.ERROR: ("error: ", "bold red")}
    line = Text.assemble(prefixes.get(level, ""), to_plain_text(message))
    _STDERR.print(line, soft_wrap=True)


class _TerminalLogHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        print_to_stderr(record.getMessage(), level=record.levelno)


@contextmanager
def log_to_terminal() -> Iterator[None]:
    """Print spanwise's log messages on standard error while the block runs."""
    log = logging.getLogger("spanwise")
    handlers, level, propagate = log.handlers, log.level, log.propagate
    log.handlers = [_TerminalLogHandler()]
    log.propagate = False
    log.setLevel(logging.INFO)
    try:
        yield
    finally:
        log.handlers = handlers
        log.propagate = propagate
        log.setLevel(level)


@contextmanager
def show_progress_bar(name: str, total: int | None) -> Iterator[Callable[[], None]]:
    """Show a progress bar if standard error is a terminal. Yield a function that advances it."""
    with _make_progress_bar(has_total=bool(total)) as bar:
        task = bar.add_task(name, total=total)
        yield lambda: bar.advance(task)


@contextmanager
def show_progress_with_changing_total(name: str) -> Iterator[Callable[[int, int | None], None]]:
    """Show the progress of work whose total may change. Yield a function of (done, total).

    Without a terminal, a line is logged at each tenth of the way, if it took more than a moment.
    If the total is unknown, that is whenever the count has doubled.
    """
    started = last_logged = time.monotonic()
    milestone = 0

    def show(done: int, total: int | None) -> None:
        nonlocal milestone, last_logged
        bar.update(task, completed=done, total=total)
        now, reached = time.monotonic(), 10 * done // total if total else done.bit_length()
        if bar.disable and reached > milestone and now - last_logged > _QUIET_SECONDS:
            milestone, last_logged = reached, now
            left = total and timedelta(seconds=round((now - started) * (total - done) / done))
            rest = f"of {total}, {left} left" if total else "so far"
            logging.getLogger(__name__).info("%s: %d %s", name, done, rest)

    with _make_progress_bar(has_total=True) as bar:
        task = bar.add_task(name, total=None)
        yield show


def _make_progress_bar(*, has_total: bool) -> Progress:
    return Progress(
        SpinnerColumn(),
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeRemainingColumn() if has_total else TimeElapsedColumn(),
        console=_STDERR,
        transient=True,
        redirect_stdout=False,
        disable=not _STDERR.is_terminal,
    )


def choose_progress_safe_console(console: Console) -> Console:
    """Return the progress bar's console on a terminal, so that output scrolls above the bar."""
    return _STDERR if _STDERR.is_terminal else console
