"""`spanwise convert`"""

from pathlib import Path
from typing import Annotated

import typer

from spanwise.cli import options
from spanwise.cli.exits import explained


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
) -> None:
    """Write documents and their records in another format, and say what it cannot hold."""
    import spanwise
    from spanwise.formats.atomic import refuse_to_overwrite
    from spanwise.formats.files import find_files
    from spanwise.formats.located import raise_error
    from spanwise.report.terminal.console import print_message

    with explained():
        files = list(find_files([source], raise_error))
        refuse_to_overwrite(output, [task, *files])
        documents = spanwise.read(files, task=task, text_column=text_column)
        spanwise.write(documents, output, task=task, format=to)
        records = sum(len(each.records) for each in documents)
        print_message(f"{len(documents):,} documents, {records:,} records")
