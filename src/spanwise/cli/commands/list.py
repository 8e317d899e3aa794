"""The command `spanwise list`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from spanwise.cli.command import CliCommand, json_option

if TYPE_CHECKING:
    from spanwise.cli.terminal import CliOutput


@click.command(cls=CliCommand)
@click.argument("name", required=False)
@json_option
def command(terminal: CliOutput, name: str | None, as_json: bool) -> None:
    """NAME is a suite or a corpus, to show just that."""
    from spanwise.display.terminal.listing import list_benchmark_corpora, render_benchmark_list

    if as_json:
        terminal.show_json({"benchmarks": list(list_benchmark_corpora(name))})
    else:
        terminal.show(render_benchmark_list(name))
