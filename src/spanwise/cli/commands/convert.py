"""The command `spanwise convert`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from spanwise.cli.command import PATH, CliCommand, format_option
from spanwise.io.settings import InputSettings

if TYPE_CHECKING:
    from spanwise.cli.invocation import CliConfigLoader
    from spanwise.cli.terminal import CliOutput


@click.command(cls=CliCommand, settings=(InputSettings,))
@click.argument("source", type=PATH, metavar="IN")
@click.argument("output", type=PATH, metavar="OUT")
@click.option("--task", metavar="TASK", help="Give the records this task's shape, and check them.")
@format_option
def command(
    terminal: CliOutput,
    invocation: CliConfigLoader,
    source: Path,
    output: Path,
    task: str | None,
    format: str | None,
) -> None:
    """IN is a file, a folder or a pattern. The ending of OUT names the format."""
    from spanwise.pipeline.documents import convert_document_format
    from spanwise.pipeline.files import OutputOptions

    documents = convert_document_format(
        invocation.load(task), source, OutputOptions(output, format, stdout=terminal.stream)
    )
    records = sum(len(document.records) for document in documents)
    terminal.tell(f"{len(documents):,} documents, {records:,} records")
