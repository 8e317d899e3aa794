"""`spanwise link` gives the mentions of existing records their concepts and values."""

from pathlib import Path
from typing import Annotated

import typer

from spanwise.cli import options
from spanwise.cli.exits import running_command


def command(
    task: options.TaskName,
    inputs: options.Records,
    *,
    output: options.Output = None,
    to: options.To = None,
    linking: options.LinkingFlags,
    unlinked: Annotated[
        Path | None,
        typer.Option(metavar="TABLE", help="List the names without an id, the commonest first."),
    ] = None,
) -> None:
    """Link records to the concepts of a vocabulary, without a model."""
    from spanwise.display.formatting import describe_summary
    from spanwise.pipeline.linking import link_files

    with running_command() as out:
        summary = link_files(
            task,
            inputs,
            linking.linking(),
            output=output,
            format=to,
            unlinked=unlinked,
            stdout=out.stream,
        )
        out.tell(describe_summary(summary))
