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

from spanwise.core.concurrency.signals import treat_sigterm_as_ctrl_c
from spanwise.core.errors import DISK_FULL, ProviderError, SpanwiseError
from spanwise.display.terminal.console import (
    log_to_terminal,
    make_rich_console,
    print_to_stderr,
    to_plain_text,
)

INCOMPLETE = 1
WRONG_USAGE = 2


class CliOutput:
    """A printer of a CLI command's results to standard output, and of its messages to stderr.

    Commands need it because `print` is redirected to standard error while they run.
    """

    def __init__(self, stream: TextIO) -> None:
        self.stream = stream
        self.console = make_rich_console(stream)

    def show(self, *results: RenderableType, soft_wrap: bool = False) -> None:
        self.console.print(*results, sep="\n", soft_wrap=soft_wrap)

    def show_json(self, value: Any) -> None:
        print(json.dumps(value, ensure_ascii=False), file=self.stream)

    def show_prompt(self, messages: Iterable[Mapping[str, Any]]) -> None:
        for message in messages:
            self.show(to_plain_text(f"[{message['role']}]", "bold"))
            self.show(to_plain_text(f"{message['content']}\n"), soft_wrap=True)

    def tell(self, message: str) -> None:
        """Print a status message to standard error, so that it stays out of piped results."""
        print_to_stderr(message)


@contextmanager
def handle_cli_output_and_errors(advice: str) -> Iterator[CliOutput]:
    """Yield a printer for a CLI command, and turn its errors into messages and exit codes.

    Standard output is kept for results: anything else that prints, such as Ray or a user's
    extractor, goes to standard error. If the command is stopped, the user is given the `advice`.
    """
    stdout = sys.stdout
    if hasattr(stdout, "reconfigure"):
        stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    status = INCOMPLETE
    try:
        with treat_sigterm_as_ctrl_c(), log_to_terminal(), redirect_stdout(sys.stderr):
            yield CliOutput(stdout)
        stdout.flush()
        return
    except ProviderError as error:
        print_to_stderr(error, level=logging.ERROR)
        if advice:
            print_to_stderr(advice)
    except SpanwiseError as error:
        print_to_stderr(error, level=logging.ERROR)
        status = WRONG_USAGE
    except KeyboardInterrupt:
        print_to_stderr(f"Stopped. {advice}")
    except BrokenPipeError:  # The reader, such as `head`, has had enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stdout.fileno())
    except OSError as error:
        file = f"{error.filename}: " if error.filename else ""
        print_to_stderr(f"{file}{error.strerror or error}", level=logging.ERROR)
        if error.errno in DISK_FULL:
            print_to_stderr(f"Make room on the disk. {advice}")
    raise click.exceptions.Exit(status)
