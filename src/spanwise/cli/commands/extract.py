"""`spanwise extract` runs a model over files, and writes their records."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from spanwise.cli import options
from spanwise.cli.exits import INCOMPLETE, running_command


def command(
    task: options.TaskName,
    inputs: Annotated[
        list[Path] | None,
        typer.Argument(
            help="Files, folders or patterns. None, or -, is standard input.", readable=False
        ),
    ] = None,
    *,
    output: options.Output = None,
    to: options.To = None,
    append: Annotated[
        bool,
        typer.Option(
            "--append",
            help="Keep what OUT holds, and work only on new, changed and failed documents. "
            "OUT is a .jsonl file, or a folder for Parquet files.",
        ),
    ] = False,
    text_column: options.TextColumn = None,
    id_column: Annotated[
        str | None, typer.Option(metavar="NAME", help="The column or key that holds the id.")
    ] = None,
    encoding: options.Encoding = None,
    sections: options.Sections = None,
    lines: Annotated[
        bool, typer.Option("--lines", help="Each line of plain text is a document of its own.")
    ] = False,
    limit: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Work on only N documents.")
    ] = None,
    show_prompt: options.ShowPrompt = False,
    dry_run: options.DryRun = False,
    linking: options.LinkingFlags,
    model: options.ModelFlags,
    recipe: options.ExtractFlags,
) -> None:
    """Find a task's records in text, with their offsets."""
    from spanwise.cli.results import print_prompt
    from spanwise.core.errors import UsageError
    from spanwise.display.formatting import describe_estimate, describe_summary
    from spanwise.display.terminal.console import progress
    from spanwise.display.terminal.documents import document_printer
    from spanwise.pipeline.arguments import to_options
    from spanwise.pipeline.files import FileExtraction

    with running_command() as out:
        if not inputs and sys.stdin.isatty():
            raise UsageError("name the files to read, or pipe text in")
        chosen = to_options(model.settings(), recipe.recipe(), recipe.demos)
        job = FileExtraction(
            task,
            inputs or [],
            chosen,
            linking.linking(),
            output=output,
            format=to,
            append=append,
            limit=limit,
            text_column=text_column,
            id_column=id_column,
            encoding=encoding,
            sections=sections,
            by_line=lines,
            stdout=out.stream,
        )
        if show_prompt:
            print_prompt(out, job.first_prompt())
            return
        if dry_run:
            out.show(describe_estimate(job.estimate()), soft_wrap=True)
            return
        if output is None and to is None and out.stream.isatty():
            writer = document_printer(job.task, out.console)
        else:
            writer = job.open_output()
        try:
            with writer as write, progress(job.task.name, None) as advance:
                job.run(write, advance)
        finally:
            if job.summary.documents:
                out.tell(describe_summary(job.summary))
    if not job.is_complete:
        raise typer.Exit(INCOMPLETE)
