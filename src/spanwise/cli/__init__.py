"""This is the command line. Commands import the library only when run, to keep --help quick."""

import gc
from typing import Annotated

import typer

from spanwise.cli.commands import (
    cache,
    compare,
    convert,
    evaluate,
    export,
    extract,
    facts,
    link,
    listing,
    report,
    review,
    score,
    serve,
    study,
    train,
)
from spanwise.cli.groups import flatten_groups
from spanwise.cli.help import GroupedCommand
from spanwise.core.version import __version__

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,  # Typer's tracebacks can show API keys in local variables.
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
_COMMANDS = {
    "extract": extract,
    "link": link,
    "facts": facts,
    "train": train,
    "serve": serve,
    "eval": evaluate,
    "score": score,
    "study": study,
    "report": report,
    "compare": compare,
    "review": review,
    "export": export,
    "convert": convert,
    "list": listing,
}
for _name, _module in _COMMANDS.items():
    app.command(_name, cls=GroupedCommand)(flatten_groups(_module.command))
app.add_typer(cache.app, name="cache")


def _print_version(asked: bool) -> None:
    if asked:
        typer.echo(f"spanwise {__version__}")
        raise typer.Exit


@app.callback()
def _spanwise(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Say what to extract, run any language model, and get every mention back with its offsets."""


def main() -> None:
    gc.set_threshold(100_000)  # Collect rarely, as documents are many objects without cycles.
    app(prog_name="spanwise")
