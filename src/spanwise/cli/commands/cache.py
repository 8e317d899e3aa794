"""The command `spanwise cache`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from spanwise.cli.command import CliCommand, json_option
from spanwise.core.errors import UsageError

if TYPE_CHECKING:
    from spanwise.cli.terminal import CliOutput


@click.group(invoke_without_command=True)
@json_option
@click.pass_context
def command(context: click.Context, as_json: bool) -> None:
    from spanwise.cli.terminal import handle_cli_output_and_errors
    from spanwise.display.terminal.listing import render_cache_contents
    from spanwise.pipeline.cache import describe_cache_contents

    if not context.invoked_subcommand:
        with handle_cli_output_and_errors(advice="") as terminal:
            if as_json:
                terminal.show_json(describe_cache_contents())
            else:
                terminal.show(render_cache_contents(describe_cache_contents()))


@command.command(cls=CliCommand, advice="")
@click.option(
    "--older-than",
    type=click.FloatRange(min=0),
    metavar="DAYS",
    help="Only those that were stored before that.",
)
@click.option("--model", "-m", metavar="NAME", help="Only those of a model, as listed.")
@click.option("--all", "everything", is_flag=True, help="Every reply.")
def prune(
    terminal: CliOutput, older_than: float | None, model: str | None, everything: bool
) -> None:
    """Delete cached replies. A job that needs one of them again has to pay for it."""
    from rich.filesize import decimal

    from spanwise.pipeline.cache import prune_cached_replies

    if everything == (older_than is not None or model is not None):
        raise UsageError("give either --all, or else --older-than DAYS, --model NAME or both")
    pruned = prune_cached_replies(older_than, model)
    terminal.tell(f"Replies deleted: {pruned.replies:,}, which freed {decimal(pruned.freed)}")
