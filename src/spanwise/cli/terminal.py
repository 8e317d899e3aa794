"""Print a command's results, and end each error that can be explained with a message."""

import json
import logging
import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, redirect_stdout
from typing import Any, TextIO

import click
from rich.console import RenderableType

from spanwise.core.concurrency.loops import interrupting_on_sigterm
from spanwise.core.errors import DISK_FULL, ProviderError, SpanwiseError
from spanwise.display.terminal.console import (
    log_to_terminal,
    make_console,
    print_message,
    to_plain_text,
)

INCOMPLETE = 1
WRONG_USAGE = 2


class Terminal:
    """Commands print through this, since `print` goes to standard error while they run."""

    def __init__(self, stream: TextIO) -> None:
        self.stream = stream
        self.console = make_console(stream)

    def show(self, *results: RenderableType, soft_wrap: bool = False) -> None:
        self.console.print(*results, sep="\n", soft_wrap=soft_wrap)

    def show_json(self, value: Any) -> None:
        print(json.dumps(value, ensure_ascii=False), file=self.stream)

    def show_prompt(self, messages: Iterable[Mapping[str, Any]]) -> None:
        for message in messages:
            self.show(to_plain_text(f"[{message['role']}]", "bold"))
            self.show(to_plain_text(f"{message['content']}\n"), soft_wrap=True)

    def tell(self, message: str) -> None:
        """Print a message that is not a result, and so must stay out of a pipe."""
        print_message(message)


@contextmanager
def open_terminal(advice: str) -> Iterator[Terminal]:
    """Keep standard output for results. If the command is stopped, give the user the `advice`.

    Anything else that prints, such as Ray or a user's extractor, goes to standard error instead.
    """
    stdout = sys.stdout
    if hasattr(stdout, "reconfigure"):
        stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    status = INCOMPLETE
    try:
        with interrupting_on_sigterm(), log_to_terminal(), redirect_stdout(sys.stderr):
            yield Terminal(stdout)
        stdout.flush()
        return
    except ProviderError as error:
        print_message(error, level=logging.ERROR)
        if advice:
            print_message(advice)
    except SpanwiseError as error:
        print_message(error, level=logging.ERROR)
        status = WRONG_USAGE
    except KeyboardInterrupt:
        print_message(f"Stopped. {advice}")
    except BrokenPipeError:  # The reader, such as `head`, has had enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stdout.fileno())
    except OSError as error:
        file = f"{error.filename}: " if error.filename else ""
        print_message(f"{file}{error.strerror or error}", level=logging.ERROR)
        if error.errno in DISK_FULL:
            print_message(f"Make room on the disk. {advice}")
    raise click.exceptions.Exit(status)
