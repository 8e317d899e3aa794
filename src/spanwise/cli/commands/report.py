"""`spanwise report` writes a page, or tables, about some runs."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from spanwise.cli.exits import running_command


def command(
    folders: Annotated[
        list[Path], typer.Argument(metavar="RUN...", help="The folders of runs, suites or studies.")
    ],
    output: Annotated[
        Path,
        typer.Option(
            "--output",
            "-o",
            metavar="OUT",
            help=".html; .md, .csv or .tex for the table; or .pdf, .svg or .png for a figure.",
        ),
    ] = Path("report.html"),
    figure: Annotated[
        Literal["density", "errors", "cost"] | None, typer.Option(help="Draw this figure alone.")
    ] = None,
) -> None:
    """Write a page that shows the scores of runs, and why they are wrong."""
    from spanwise.display.functions import write_report

    with running_command() as out:
        write_report(folders, output, figure=figure)
        out.tell(f"The report is {output}")
