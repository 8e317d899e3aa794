"""The command `spanwise init`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from spanwise.cli.command import PATH, CliCommand
from spanwise.io.settings import InputSettings
from spanwise.pipeline.settings import ModelChoice, TaskSettings
from spanwise.steps.linking.settings import LinkingSettings

if TYPE_CHECKING:
    from spanwise.cli.invocation import CliConfigLoader
    from spanwise.cli.terminal import CliOutput

_SETTINGS = ModelChoice, LinkingSettings, InputSettings


@click.command(cls=CliCommand, settings=_SETTINGS, advice="")
@click.argument("source", metavar="SHAPE|FILE")
@click.option(
    "--output", "-o", "folder", type=PATH, default=Path(), metavar="FOLDER", help="Where to write."
)
def command(terminal: CliOutput, invocation: CliConfigLoader, source: str, folder: Path) -> None:
    """SHAPE is entities, relations, events, opinions or labels. FILE is a labelled spreadsheet or
    annotation file, whose columns or types become the fields.
    """
    from spanwise.pipeline.starting.write import write_starting_files

    groups = TaskSettings, *_SETTINGS
    for line in write_starting_files(source, folder, invocation.load(None), groups):
        terminal.tell(line)
