"""`spanwise convert` writes documents in another format."""

from pathlib import Path
from typing import Annotated

import typer

from spanwise.cli import options
from spanwise.cli.exits import running_command


def command(
    source: Annotated[
        Path, typer.Argument(metavar="IN", help="A file, a folder or a pattern.", readable=False)
    ],
    output: Annotated[Path, typer.Argument(metavar="OUT", help="Its ending names the format.")],
    task: Annotated[
        str | None,
        typer.Option(metavar="TASK", help="Give the records this task's shape, and check them."),
    ] = None,
    to: options.To = None,
    text_column: options.TextColumn = None,
    encoding: options.Encoding = None,
    sections: options.Sections = None,
) -> None:
    """Write documents and their records in another format, and say what it cannot hold."""
    from spanwise.pipeline.documents import convert

    with running_command() as out:
        documents = convert(
            source,
            output,
            task=task,
            format=to,
            text_column=text_column,
            encoding=encoding,
            sections=sections,
            stdout=out.stream,
        )
        records = sum(len(each.records) for each in documents)
        out.tell(f"{len(documents):,} documents, {records:,} records")
