"""The command `spanwise link`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from spanwise.cli.command import PATH, CliCommand, format_option, output_option
from spanwise.core.errors import UsageError
from spanwise.pipeline.settings import TaskSettings
from spanwise.steps.linking.settings import LinkingSettings

if TYPE_CHECKING:
    from spanwise.cli.invocation import CliConfigLoader
    from spanwise.cli.terminal import CliOutput


@click.command(
    cls=CliCommand, settings=(TaskSettings, LinkingSettings), main=("vocabulary", "synonyms")
)
@click.argument("words", nargs=-1, metavar="TASK FILE...")
@output_option
@format_option
@click.option(
    "--unlinked",
    type=PATH,
    metavar="TABLE",
    help="Use this table of names, and add the unlinked ones to it.",
)
def command(
    terminal: CliOutput,
    invocation: CliConfigLoader,
    words: tuple[str, ...],
    output: Path | None,
    format: str | None,
    unlinked: Path | None,
) -> None:
    """TASK is as for extract. FILE holds documents with records, in any format."""
    from spanwise.display.formatting import format_run_summary
    from spanwise.pipeline.files import OutputOptions
    from spanwise.pipeline.linking import link_mentions_in_files

    config, inputs = invocation.load_with_files(words)
    if not inputs:
        raise UsageError("name the files whose records are to be linked")
    summary = link_mentions_in_files(
        config, inputs, OutputOptions(output, format, stdout=terminal.stream), unlinked
    )
    terminal.tell(format_run_summary(summary))
