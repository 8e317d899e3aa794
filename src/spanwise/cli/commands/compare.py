"""`spanwise compare` tests whether runs differ."""

from pathlib import Path
from typing import Annotated

import typer

from spanwise.cli import options
from spanwise.cli.exits import running_command


def command(
    folders: Annotated[
        list[Path],
        typer.Argument(
            metavar="RUN...", help="The folders of runs, of suites or of several models."
        ),
    ],
    as_json: options.Json = False,
) -> None:
    """Tell whether runs differ from the first by more than noise, and where."""
    from spanwise.display.functions import compare_runs
    from spanwise.display.terminal.comparison import show_contest

    with running_command() as out:
        contest = compare_runs(folders)
        if as_json:
            out.show_json(contest.to_dict())
        else:
            out.show(show_contest(contest))
