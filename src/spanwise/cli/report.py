"""`spanwise report`"""

from pathlib import Path
from typing import Annotated

import typer

from spanwise.cli.exits import explained


def command(
    folders: Annotated[
        list[Path], typer.Argument(metavar="RUN...", help="Of runs, suites or studies.")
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
    from spanwise.core.errors import UsageError
    from spanwise.evaluation.folder import STUDY
    from spanwise.evaluation.stored import Run, folders_in, read_record
    from spanwise.formats.atomic import open_atomically
    from spanwise.report.pages.page import report_page, result_tables
    from spanwise.report.terminal.console import print_message

    with explained():
        if (ending := output.suffix.lower()[1:]) not in ("html", "md", "csv", "tex"):
            raise UsageError(f"cannot write {output}: end its name in .html, .md, .csv or .tex")
        runs = []
        studies = []
        for folder in folders_in(folders):
            if is_study := (folder / STUDY).exists():
                studies.append(read_record(folder / STUDY))
            runs.append(Run.read(folder / "zero-shot-1" if is_study else folder))
        tables = (sheet.render()[ending] for sheet in result_tables(runs))
        content = report_page(runs, studies) if ending == "html" else "\n".join(tables)
        with open_atomically(output) as file:
            file.write(content)
        print_message(f"The report is {output}")
