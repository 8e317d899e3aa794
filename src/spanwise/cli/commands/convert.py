"""The command `spanwise convert`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from spanwise.cli.command import PATH, Command, format_option
from spanwise.io.settings import InputSettings

if TYPE_CHECKING:
    from spanwise.cli.invocation import Invocation
    from spanwise.cli.terminal import Terminal


@click.command(cls=Command, settings=(InputSettings,))
@click.argument("source", type=PATH, metavar="IN")
@click.argument("output", type=PATH, metavar="OUT")
@click.option("--task", metavar="TASK", help="Give the records this task's shape, and check them.")
@format_option
def command(
    terminal: Terminal,
    invocation: Invocation,
    source: Path,
    output: Path,
    task: str | None,
    format: str | None,
) -> None:
    """IN is a file, a folder or a pattern. The ending of OUT names the format."""
    from spanwise.pipeline.documents import convert
    from spanwise.pipeline.files import OutputOptions

    documents = convert(
        invocation.load(task), source, OutputOptions(output, format, stdout=terminal.stream)
    )
    records = sum(len(document.records) for document in documents)
    terminal.tell(f"{len(documents):,} documents, {records:,} records")
