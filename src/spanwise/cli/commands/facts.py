"""The command `spanwise facts`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from spanwise.cli.command import PATH, CliCommand
from spanwise.core.errors import UsageError
from spanwise.pipeline.settings import TaskSettings
from spanwise.steps.linking.settings import LinkingSettings

if TYPE_CHECKING:
    from spanwise.cli.invocation import CliConfigLoader
    from spanwise.cli.terminal import CliOutput


@click.command(cls=CliCommand, settings=(TaskSettings, LinkingSettings))
@click.argument("words", nargs=-1, metavar="TASK FILE...")
@click.option(
    "--output",
    "-o",
    type=PATH,
    metavar="OUT",
    help="A table (.xlsx, .csv, .tsv, .parquet), a graph (.graphml) or a page (.html).",
)
@click.option(
    "--by",
    default="",
    metavar="FIELD,FIELD",
    help="The fields that make a fact. Default: all but free text.",
)
def command(
    terminal: CliOutput,
    invocation: CliConfigLoader,
    words: tuple[str, ...],
    output: Path | None,
    by: str,
) -> None:
    """TASK is as for extract. FILE holds documents with records, in any format."""
    from spanwise.display.formatting import format_fact_counts
    from spanwise.facts.functions import count_and_write_facts

    config, inputs = invocation.load_with_files(words)
    if not (inputs and output):
        raise UsageError("name the files whose facts are to be counted, and an --output")
    terminal.tell(format_fact_counts(list(count_and_write_facts(config, inputs, output, by))))
