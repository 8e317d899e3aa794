"""The command `spanwise cache`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from spanwise.cli.command import Command, json_option
from spanwise.core.errors import UsageError

if TYPE_CHECKING:
    from spanwise.cli.terminal import Terminal


@click.group(invoke_without_command=True)
@json_option
@click.pass_context
def command(context: click.Context, as_json: bool) -> None:
    from spanwise.cli.terminal import open_terminal
    from spanwise.display.terminal.listing import show_cache
    from spanwise.pipeline.cache import describe_cache

    if not context.invoked_subcommand:
        with open_terminal(advice="") as terminal:
            if as_json:
                terminal.show_json(describe_cache())
            else:
                terminal.show(show_cache(describe_cache()))


@command.command(cls=Command, advice="")
@click.option(
    "--older-than",
    type=click.FloatRange(min=0),
    metavar="DAYS",
    help="Only those that were stored before that.",
)
@click.option("--model", "-m", metavar="NAME", help="Only those of a model, as listed.")
@click.option("--all", "everything", is_flag=True, help="Every reply.")
def prune(
    terminal: Terminal, older_than: float | None, model: str | None, everything: bool
) -> None:
    """Delete cached replies. A job that needs one of them again has to pay for it."""
    from rich.filesize import decimal

    from spanwise.pipeline.cache import prune_replies

    if everything == (older_than is not None or model is not None):
        raise UsageError("give either --all, or else --older-than DAYS, --model NAME or both")
    pruned = prune_replies(older_than, model)
    terminal.tell(f"Replies deleted: {pruned.replies:,}, which freed {decimal(pruned.freed)}")
