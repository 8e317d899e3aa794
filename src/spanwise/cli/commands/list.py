"""The command `spanwise list`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from spanwise.cli.command import Command, json_option

if TYPE_CHECKING:
    from spanwise.cli.terminal import Terminal


@click.command(cls=Command)
@click.argument("name", required=False)
@json_option
def command(terminal: Terminal, name: str | None, as_json: bool) -> None:
    """NAME is a suite or a corpus, to show just that."""
    from spanwise.display.terminal.listing import list_corpora, show_listing

    if as_json:
        terminal.show_json({"benchmarks": list(list_corpora(name))})
    else:
        terminal.show(show_listing(name))
