"""`spanwise facts` collapses records into facts, and counts the documents that state each."""

from pathlib import Path
from typing import Annotated

import typer

from spanwise.cli import options
from spanwise.cli.exits import running_command


def command(
    task: options.TaskName,
    inputs: options.Records,
    *,
    output: Annotated[
        Path,
        typer.Option(
            "--output",
            "-o",
            metavar="OUT",
            help="A table (.xlsx, .csv, .tsv, .parquet), a graph (.graphml) or a page (.html).",
        ),
    ],
    by: Annotated[
        str, typer.Option(metavar="FIELD,FIELD", help="The fields that make a fact. Default: all.")
    ] = "",
) -> None:
    """Count the documents that state each fact, with their evidence."""
    from spanwise.display.formatting import describe_facts
    from spanwise.facts.functions import write_facts

    with running_command() as out:
        out.tell(describe_facts(list(write_facts(task, inputs, output, by))))
