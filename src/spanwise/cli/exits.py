"""Run a command so that every error that can be explained ends in a message and an exit status."""

import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from typing import TYPE_CHECKING

import typer

if TYPE_CHECKING:
    from spanwise.cli.output import Output

INCOMPLETE = 1
WRONG_USAGE = 2

_RESUME = "Run the same command again to go on; cached replies are not paid for twice."


@contextmanager
def running_command(*, advice: str = _RESUME) -> Iterator["Output"]:
    """Yield standard output, which is kept for the command's results.

    Anything else that prints, such as Ray or a user's extractor, goes to standard error instead.
    If the command is stopped, the user is given the `advice`.
    """
    from pydantic import ValidationError

    from spanwise.cli.output import Output
    from spanwise.core.concurrency.signals import interrupting_on_sigterm
    from spanwise.core.errors import DISK_FULL, ProviderError, SpanwiseError
    from spanwise.core.spec import explain_error
    from spanwise.display.terminal.console import logging_to_terminal, print_message

    stdout = sys.stdout
    if hasattr(stdout, "reconfigure"):
        stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        with interrupting_on_sigterm(), logging_to_terminal(), redirect_stdout(sys.stderr):
            yield Output(stdout)
        stdout.flush()
    except ProviderError as error:
        print_message(error, level=logging.ERROR)
        if advice:
            print_message(advice)
        raise typer.Exit(INCOMPLETE) from None
    except SpanwiseError as error:
        print_message(error, level=logging.ERROR)
        raise typer.Exit(WRONG_USAGE) from None
    except ValidationError as error:  # Typer lets some bad values pass, such as nan.
        print_message(explain_error(error), level=logging.ERROR)
        raise typer.Exit(WRONG_USAGE) from None
    except KeyboardInterrupt:
        print_message(f"Stopped. {advice}")
        raise typer.Exit(INCOMPLETE) from None
    except BrokenPipeError:  # The reader, such as `head`, has had enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stdout.fileno())
        raise typer.Exit(INCOMPLETE) from None
    except OSError as error:
        file = f"{error.filename}: " if error.filename else ""
        print_message(f"{file}{error.strerror or error}", level=logging.ERROR)
        if error.errno in DISK_FULL:
            print_message(f"Make room on the disk. {advice}")
        raise typer.Exit(INCOMPLETE) from None
