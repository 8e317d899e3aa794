"""`spanwise list` shows the built-in benchmarks."""

from typing import Annotated

import typer

from spanwise.cli import options
from spanwise.cli.exits import running_command


def command(
    only: Annotated[
        str | None, typer.Argument(metavar="[NAME]", help="A suite or a corpus.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Show the built-in benchmarks, with their terms of use."""
    from spanwise.display.terminal.listing import list_corpora, show_listing

    with running_command() as out:
        if as_json:
            out.show_json({"benchmarks": list(list_corpora(only))})
        else:
            out.show(show_listing(only))
