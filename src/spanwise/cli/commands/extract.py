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
    text_column: options.TextColumn = None,
    encoding: options.Encoding = None,
    sections: options.Sections = None,
    lines: Annotated[
        bool, typer.Option("--lines", help="Each line of plain text is a document of its own.")
    ] = False,
    show_prompt: options.ShowPrompt = False,
    dry_run: options.DryRun = False,
    linking: options.LinkingFlags,
    model: options.ModelFlags,
    recipe: options.ExtractFlags,
) -> None:
    """Find a task's records in text, with their offsets."""
    from spanwise.api.file_extraction import FileExtraction
    from spanwise.api.options import to_options
    from spanwise.cli.results import print_prompt
    from spanwise.core.errors import UsageError
    from spanwise.report.formatting import describe_estimate, describe_summary
    from spanwise.report.terminal.console import progress
    from spanwise.report.terminal.documents import document_printer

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
            text_column=text_column,
            encoding=encoding,
            sections=sections,
            by_line=lines,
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
            writer = job.open_output(out.stream)
        try:
            with writer as write, progress(job.task.name, None) as advance:
                job.run(write, advance)
        finally:
            if job.summary.documents:
                out.tell(describe_summary(job.summary))
    if not job.is_complete:
        raise typer.Exit(INCOMPLETE)
