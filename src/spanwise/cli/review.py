"""`spanwise review`"""

import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from spanwise.cli.exits import explained


def command(
    run: Annotated[
        Path, typer.Argument(help="A run folder, or with --task the output of extract.")
    ],
    task: Annotated[
        str | None, typer.Option(metavar="TASK", help="That of the extraction.")
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="OUT", help="The new gold, a .jsonl file."),
    ] = None,
    port: Annotated[
        int, typer.Option(min=0, max=65535, metavar="N", help="Default: any free one.")
    ] = 0,
    browser: Annotated[bool, typer.Option(help="Open the page, if this is a terminal.")] = True,
) -> None:
    """Go through a model's records in your browser, and make new gold of your decisions."""
    import webbrowser

    from spanwise import UsageError, load_task
    from spanwise.data.documents import read_annotated
    from spanwise.evaluation.stored import Run
    from spanwise.report.terminal.console import print_message
    from spanwise.review.evaluation import EvaluationReview
    from spanwise.review.extraction import ExtractionReview
    from spanwise.review.server import ReviewServer
    from spanwise.review.session import Session

    with explained():
        if output and output.suffix.lower() != ".jsonl":
            raise UsageError(f"cannot write {output}: end its name in .jsonl")
        session: Session
        if task:
            shape = load_task(task)
            documents = [each.value for each in read_annotated(shape, run, verbatim=False)]
            session = ExtractionReview(shape, documents, output or run.with_suffix(".gold.jsonl"))
        elif run.is_file():
            raise UsageError(f"to review the records in {run}, add --task TASK")
        else:
            session = EvaluationReview(Run.read(run).evaluation, output or run / "reviewed.jsonl")
        with ReviewServer(session, port) as server, suppress(KeyboardInterrupt):
            print_message(f"Open {server.url}\nEach decision is saved at once. Stop with Ctrl-C.")
            if browser and sys.stderr.isatty():
                webbrowser.open(server.url)
            server.serve_forever()
        for finding in session.findings():
            print_message(finding)
