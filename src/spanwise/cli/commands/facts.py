"""The command `spanwise facts`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from spanwise.cli.command import PATH, Command
from spanwise.core.errors import UsageError
from spanwise.pipeline.settings import TaskChoice
from spanwise.steps.linking.settings import LinkingSettings

if TYPE_CHECKING:
    from spanwise.cli.invocation import Invocation
    from spanwise.cli.terminal import Terminal


@click.command(cls=Command, settings=(TaskChoice, LinkingSettings))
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
    terminal: Terminal, invocation: Invocation, words: tuple[str, ...], output: Path | None, by: str
) -> None:
    """TASK is as for extract. FILE holds documents with records, in any format."""
    from spanwise.display.formatting import describe_facts
    from spanwise.facts.functions import write_facts

    config, inputs = invocation.load_with_files(words)
    if not (inputs and output):
        raise UsageError("name the files whose facts are to be counted, and an --output")
    terminal.tell(describe_facts(list(write_facts(config, inputs, output, by))))
