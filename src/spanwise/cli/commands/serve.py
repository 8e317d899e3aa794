"""`spanwise serve` keeps a model open, and extracts from the documents that are posted to it."""

from typing import Annotated

import typer

from spanwise.cli import options
from spanwise.cli.exits import running_command


def command(
    task: options.TaskName,
    *,
    port: Annotated[
        int, typer.Option(min=0, max=65535, metavar="N", help="0 is any free one.")
    ] = 8000,
    host: Annotated[
        str,
        typer.Option(
            metavar="ADDRESS", help="Any but loopback needs a token in SPANWISE_SERVE_TOKEN."
        ),
    ] = "127.0.0.1",
    allow_host: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="A name by which clients reach it. May be repeated."),
    ] = None,
    max_body: Annotated[
        int, typer.Option(min=1, metavar="BYTES", help="A larger request gets the status 413.")
    ] = 1_000_000,
    max_queue: Annotated[
        int, typer.Option(min=1, metavar="N", help="With N documents waiting, more get 429.")
    ] = 1000,
    linking: options.LinkingFlags,
    model: options.ModelFlags,
    recipe: options.ExtractFlags,
) -> None:
    """Serve a task over HTTP: POST documents to /extract, and get them back with records."""
    import asyncio

    from spanwise.apps.service.routes import Limits
    from spanwise.apps.service.service import Address, serve
    from spanwise.pipeline.arguments import to_options

    with running_command(advice=""):
        chosen = to_options(model.settings(), recipe.recipe(), recipe.demos)
        address = Address(host, port, allow_host or ())
        asyncio.run(serve(task, chosen, linking.linking(), address, Limits(max_body, max_queue)))
