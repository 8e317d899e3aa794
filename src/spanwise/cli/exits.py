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
    from spanwise.core.spec import explain
    from spanwise.formats.atomic import OUT_OF_ROOM
    from spanwise.report.terminal.console import Messages, say

    log = logging.getLogger("spanwise")
    log.handlers, log.propagate = [Messages()], False
    log.setLevel(logging.INFO)
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        yield
        sys.stdout.flush()
    except SpanwiseError as error:
        say(error, level=logging.ERROR)
        if isinstance(error, ProviderError):
            say(_GO_ON)
        raise typer.Exit(IN_PART if isinstance(error, ProviderError) else WRONG_USAGE) from None
    except ValidationError as error:  # Of an option that Typer lets pass, such as nan.
        say(explain(error), level=logging.ERROR)
        raise typer.Exit(WRONG_USAGE) from None
    except KeyboardInterrupt:
        say(f"Stopped. {_GO_ON}")
        raise typer.Exit(IN_PART) from None
    except BrokenPipeError:  # The reader, such as `head`, has had enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise typer.Exit(IN_PART) from None
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        say(f"{place}{error.strerror or error}", level=logging.ERROR)
        if error.errno in OUT_OF_ROOM:
            say(f"Make room on the disk. {_GO_ON}")
        raise typer.Exit(IN_PART) from None
