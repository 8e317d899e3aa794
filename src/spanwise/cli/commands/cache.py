"""`spanwise cache` shows what is stored, and `spanwise cache prune` deletes replies."""

from typing import Annotated

import typer

from spanwise.cli import options
from spanwise.cli.exits import running_command

app = typer.Typer(rich_markup_mode=None)


@app.callback(invoke_without_command=True)
def command(context: typer.Context, as_json: options.Json = False) -> None:
    """Show the stored replies, weights and corpora with their sizes, or prune the replies."""
    if context.invoked_subcommand:
        return
    from spanwise.display.terminal.cache import show_cache
    from spanwise.pipeline.cache import describe_cache

    with running_command(advice="") as out:
        if as_json:
            out.show_json(describe_cache())
        else:
            out.show(show_cache(describe_cache()))


@app.command()
def prune(
    older_than: Annotated[
        float | None,
        typer.Option(min=0, metavar="DAYS", help="Only those that were stored before that."),
    ] = None,
    model: Annotated[
        str | None,
        typer.Option("--model", "-m", metavar="NAME", help="Only those of a model, as listed."),
    ] = None,
    everything: Annotated[bool, typer.Option("--all", help="Every reply.")] = False,
) -> None:
    """Delete cached replies. A job that needs one of them again has to pay for it."""
    from rich.filesize import decimal

    from spanwise.core.errors import UsageError
    from spanwise.pipeline.cache import prune_replies

    with running_command(advice="") as out:
        if everything == (older_than is not None or model is not None):
            raise UsageError("give either --all, or else --older-than DAYS, --model NAME or both")
        pruned = prune_replies(older_than, model)
        out.tell(f"Replies deleted: {pruned.replies:,}, which freed {decimal(pruned.freed)}")
