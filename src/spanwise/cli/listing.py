"""`spanwise list`"""

import json
from typing import Annotated

import typer

from spanwise.cli import options
from spanwise.cli.exits import explained


def command(
    only: Annotated[
        str | None, typer.Argument(metavar="[NAME]", help="A suite or a corpus.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Show the built-in benchmarks, with their terms of use."""
    from spanwise.report.terminal.console import console
    from spanwise.report.terminal.listing import list_corpora, show_listing

    with explained():
        if as_json:
            print(json.dumps({"benchmarks": list(list_corpora(only))}, ensure_ascii=False))
        else:
            console().print(show_listing(only))
