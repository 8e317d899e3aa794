"""`spanwise compare` tests whether two runs differ."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from spanwise.cli import options
from spanwise.cli.exits import running_command


def command(
    a: Annotated[Path, typer.Argument(help="The folder of a run, or of a suite's runs.")],
    b: Annotated[Path, typer.Argument(help="A second one, scored on the same documents.")],
    as_json: options.Json = False,
) -> None:
    """Tell whether two runs differ by more than noise, and where."""
    from spanwise.evaluation.comparison import compare_folders
    from spanwise.report.terminal.comparison import show_comparison

    with running_command() as out:
        comparisons = compare_folders(a, b)
        if as_json:
            results = [score.to_dict() for each in comparisons for score in each.scores]
            runs = [
                {"settings": each.settings, "changed": [*map(asdict, each.changed)]}
                for each in comparisons
            ]
            out.show_json({"results": results, "runs": runs})
        else:
            for comparison in comparisons:
                out.show(show_comparison(comparison), "")
