"""The command `spanwise agreement`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from spanwise.cli.command import CliCommand, json_option
from spanwise.pipeline.settings import TaskSettings

if TYPE_CHECKING:
    from spanwise.cli.invocation import CliConfigLoader
    from spanwise.cli.terminal import CliOutput


@click.command(cls=CliCommand, settings=(TaskSettings,), advice="")
@click.argument("words", nargs=-1, metavar="TASK FILE FILE...")
@json_option
def command(
    terminal: CliOutput, invocation: CliConfigLoader, words: tuple[str, ...], as_json: bool
) -> None:
    """TASK is as for extract. Each FILE holds one person's labels, in any format."""
    from spanwise.display.terminal.agreement import render_agreement
    from spanwise.evaluation.agreement import measure_agreement

    config, files = invocation.load_with_files(words)
    agreement = measure_agreement(config.task, files)
    if as_json:
        terminal.show_json(agreement.to_dict())
    else:
        terminal.show(render_agreement(agreement))
