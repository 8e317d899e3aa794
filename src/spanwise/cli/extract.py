"""`spanwise extract`"""

import logging
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from spanwise.cli import options
from spanwise.cli.exits import IN_PART, WRONG_USAGE, explained

if TYPE_CHECKING:
    from spanwise import Document, Task

log = logging.getLogger(__name__)


def command(
    task: Annotated[str, typer.Argument(help="A task file, or a built-in name.")],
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
    lines: Annotated[
        bool, typer.Option("--lines", help="Each line of plain text is a document of its own.")
    ] = False,
    show_prompt: options.ShowPrompt = False,
    dry_run: options.DryRun = False,
    asked: options.Model,
    how: options.Extracting,
) -> None:
    """Find a task's records in text, with their offsets."""
    from spanwise import UsageError
    from spanwise.cli.results import preview
    from spanwise.data.dataset import Assignment
    from spanwise.data.documents import as_inputs
    from spanwise.formats.atomic import refuse_to_overwrite
    from spanwise.formats.files import STANDARD_INPUT, find_files
    from spanwise.formats.inputs import DocumentReader
    from spanwise.report.formatting import describe_summary
    from spanwise.report.terminal.console import print_message, progress
    from spanwise.runs.extraction import extraction_job
    from spanwise.runs.streams import as_they_come, wait_for
    from spanwise.runs.summary import Summary

    summary = Summary()
    unreadable = []
    began = time.perf_counter()

    def skip(error: UsageError) -> None:
        log.error("%s", error)
        unreadable.append(error)

    with explained(), ExitStack() as stack:
        assignment = Assignment.of(task)
        if not inputs and sys.stdin.isatty():
            raise UsageError("name the files to read, or pipe text in")
        files = list(find_files(inputs or [STANDARD_INPUT], skip))
        if output:
            refuse_to_overwrite(output, [task, how.demos, "/dev/stdin", *files])
        write = stack.enter_context(
            _writer(assignment.task, *((None, None) if show_prompt or dry_run else (output, to)))
        )
        read = DocumentReader(column=text_column, by_line=lines, on_error=skip).read(files)
        documents = as_inputs(assignment.task, read, skip)
        if (first := next(documents, None)) is None:  # Found out before a model is fetched.
            if not unreadable:
                raise UsageError("the input holds no documents")
            raise typer.Exit(WRONG_USAGE)

        job = extraction_job(assignment, asked.settings(), how.recipe(), how.demos)
        documents = chain([first], documents)
        if show_prompt or dry_run:
            preview([(job, documents)], prompts=show_prompt)
            return

        async def carry_out(advance: Callable[[], None]) -> None:
            async with job.started(as_they_come(documents)) as (_, outcomes):
                async for outcome in outcomes:
                    write(outcome.document)
                    summary.add(outcome)
                    advance()

        try:
            with progress(assignment.task.name, None) as advance:
                wait_for(carry_out(advance))
        finally:
            summary.seconds = time.perf_counter() - began
            if summary.documents:
                print_message(describe_summary(summary))
    if unreadable or summary.ok < summary.documents:
        raise typer.Exit(IN_PART)


@contextmanager
def _writer(
    task: "Task", output: Path | None, kind: str | None
) -> Iterator[Callable[["Document"], None]]:
    """Highlighted text for a person at a terminal, and a file's format for anything else."""
    from spanwise.formats.output import document_writer
    from spanwise.report.pages.page import documents_page
    from spanwise.report.terminal.console import results_console
    from spanwise.report.terminal.documents import show_document

    if output is None and kind is None and sys.stdout.isatty():
        screen = results_console()
        yield lambda document: screen.print(show_document(task, document))
        return

    with document_writer(output, task, kind, documents_page) as store:

        def write(document: "Document") -> None:
            store(document)
            if document.status != "ok":
                log.warning("%s: %s: %s", document.id, document.status, document.reason)

        yield write
