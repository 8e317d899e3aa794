"""`spanwise report` writes a page, or tables, about some runs."""

from pathlib import Path
from typing import Annotated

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
            help=".html; or .md, .csv or .tex for the tables alone.",
        ),
    ] = Path("report.html"),
) -> None:
    """Write a page that shows the scores of runs, and why they are wrong."""
    from spanwise.report.files import write_report

    with running_command() as out:
        write_report(folders, output)
        out.tell(f"The report is {output}")
