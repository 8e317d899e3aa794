"""Messages on standard error, and the exit statuses."""

import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import typer

IN_PART = 1
WRONG_USAGE = 2

_GO_ON = "Run the same command again to go on; cached replies are not paid for twice."


@contextmanager
def explained() -> Iterator[None]:
    """Wraps a command, so that whatever can be explained ends without a traceback."""
    from pydantic import ValidationError

    from spanwise.core.errors import ProviderError, SpanwiseError
    from spanwise.core.spec import explain_error
    from spanwise.formats.atomic import DISK_FULL
    from spanwise.report.terminal.console import MessageHandler, print_message

    log = logging.getLogger("spanwise")
    released = log.handlers, log.propagate
    log.handlers = [MessageHandler()]
    log.propagate = False
    log.setLevel(logging.INFO)
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        yield
        sys.stdout.flush()
    except SpanwiseError as error:
        print_message(error, level=logging.ERROR)
        if isinstance(error, ProviderError):
            print_message(_GO_ON)
        raise typer.Exit(IN_PART if isinstance(error, ProviderError) else WRONG_USAGE) from None
    except ValidationError as error:  # Of an option that Typer lets pass, such as nan.
        print_message(explain_error(error), level=logging.ERROR)
        raise typer.Exit(WRONG_USAGE) from None
    except KeyboardInterrupt:
        print_message(f"Stopped. {_GO_ON}")
        raise typer.Exit(IN_PART) from None
    except BrokenPipeError:  # The reader, such as `head`, has had enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise typer.Exit(IN_PART) from None
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        print_message(f"{place}{error.strerror or error}", level=logging.ERROR)
        if error.errno in DISK_FULL:
            print_message(f"Make room on the disk. {_GO_ON}")
        raise typer.Exit(IN_PART) from None
    finally:
        log.handlers, log.propagate = released
