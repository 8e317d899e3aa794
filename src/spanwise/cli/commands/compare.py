"""The command `spanwise compare`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from spanwise.cli.command import PATH, CliCommand, json_option

if TYPE_CHECKING:
    from spanwise.cli.terminal import CliOutput


@click.command(cls=CliCommand)
@click.argument("folders", nargs=-1, required=True, type=PATH, metavar="RUN...")
@json_option
def command(terminal: CliOutput, folders: tuple[Path, ...], as_json: bool) -> None:
    """RUN is the folder of a run, of a suite or of several models."""
    from spanwise.display.terminal.comparison import render_model_comparison
    from spanwise.evaluation.model_comparison import compare_evaluation_runs

    comparison = compare_evaluation_runs(folders)
    if as_json:
        terminal.show_json(comparison.to_dict())
    else:
        terminal.show(render_model_comparison(comparison))
