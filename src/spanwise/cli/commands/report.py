"""The command `spanwise report`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from spanwise.cli.command import PATH, CliCommand

if TYPE_CHECKING:
    from spanwise.cli.terminal import CliOutput


@click.command(cls=CliCommand)
@click.argument("folders", nargs=-1, required=True, type=PATH, metavar="RUN...")
@click.option(
    "--output",
    "-o",
    type=PATH,
    default="report.html",
    metavar="OUT",
    help=".html; .md, .csv or .tex for the table; or .pdf, .svg or .png for a figure. "
    "Default: report.html.",
)
@click.option(
    "--figure", type=click.Choice(["density", "errors", "cost"]), help="Draw this figure alone."
)
@click.option(
    "--table",
    metavar="NAME",
    help="Write another table than that of the scores: precision, labels, supervised, sizes or "
    "boundaries, or for studies prompts, soft, invalid, context, types, swap, errors or spread.",
)
def command(
    terminal: CliOutput,
    folders: tuple[Path, ...],
    output: Path,
    figure: str | None,
    table: str | None,
) -> None:
    """RUN is the folder of a run, of a suite or of a study."""
    from spanwise.display.reports import write_report

    write_report(folders, output, figure=figure, table=table)
    terminal.tell(f"The report is {output}")
