"""`spanwise review` serves a page on which a person labels texts, or corrects a model's records."""

import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Literal

import typer

from spanwise.cli import options
from spanwise.cli.exits import running_command


def command(
    run: Annotated[
        Path, typer.Argument(help="A run folder. With --task, the output of extract, or any texts.")
    ],
    *,
    task: Annotated[
        str | None, typer.Option(metavar="TASK", help="The task whose records are labelled.")
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="OUT", help="The new gold, a .jsonl file."),
    ] = None,
    order: Annotated[
        Literal["file", "random", "confidence"] | None,
        typer.Option(help="Confidence puts the least first. Default: file, or random for a run."),
    ] = None,
    label: Annotated[
        str | None, typer.Option(metavar="NAME", help="Only documents that have this label.")
    ] = None,
    hold_out: Annotated[
        float | None,
        typer.Option(
            min=0,
            max=0.9,
            metavar="SHARE",
            help="Keep a random share apart for measuring. Default: 0.2 by confidence or label.",
        ),
    ] = None,
    linking: options.LinkingFlags,
    port: Annotated[
        int,
        typer.Option(
            min=0, max=65535, metavar="N", help="The port to serve on. Default: any free one."
        ),
    ] = 0,
    browser: Annotated[bool, typer.Option(help="Open the page, if this is a terminal.")] = True,
) -> None:
    """Label texts, or correct a model's records, in your browser, and make gold of them."""
    import asyncio
    import webbrowser

    from spanwise.apps.review.server import ReviewServer
    from spanwise.apps.review.start import open_review

    with running_command() as out:
        with open_review(
            run,
            task,
            output,
            order=order,
            label=label,
            hold_out=hold_out,
            linking=linking.linking(),
        ) as session:
            server = ReviewServer(session, port)

            def announce() -> None:
                out.tell(f"Open {server.url}\nEach decision is saved at once. Stop with Ctrl-C.")
                if browser and sys.stderr.isatty():
                    webbrowser.open(server.url)

            with suppress(KeyboardInterrupt):
                asyncio.run(server.serve(announce))
            conclusion = session.conclude()
        for line in (*conclusion["findings"], *conclusion["commands"]):
            out.tell(line)
