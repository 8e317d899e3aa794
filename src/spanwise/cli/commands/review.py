"""`spanwise review` serves a page on which a person checks a model's records."""

import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from spanwise.cli.exits import running_command


def command(
    run: Annotated[
        Path, typer.Argument(help="A run folder, or with --task the output of extract.")
    ],
    task: Annotated[
        str | None,
        typer.Option(metavar="TASK", help="The task that the records were extracted with."),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="OUT", help="The new gold, a .jsonl file."),
    ] = None,
    port: Annotated[
        int,
        typer.Option(
            min=0, max=65535, metavar="N", help="The port to serve on. Default: any free one."
        ),
    ] = 0,
    browser: Annotated[bool, typer.Option(help="Open the page, if this is a terminal.")] = True,
) -> None:
    """Go through a model's records in your browser, and make new gold of your decisions."""
    import webbrowser

    from spanwise.review.server import ReviewServer
    from spanwise.review.start import open_review

    with running_command() as out:
        session = open_review(run, task, output)
        with ReviewServer(session, port) as server, suppress(KeyboardInterrupt):
            out.tell(f"Open {server.url}\nEach decision is saved at once. Stop with Ctrl-C.")
            if browser and sys.stderr.isatty():
                webbrowser.open(server.url)
            server.serve_forever()
        for finding in session.findings():
            out.tell(finding)
