"""`spanwise export` writes a benchmark's gold or its prompts."""

from typing import Annotated

import typer

from spanwise.cli import options
from spanwise.cli.exits import running_command


def command(
    task: options.Name,
    *,
    output: options.Output = None,
    to: options.To = None,
    prompts: Annotated[
        bool, typer.Option("--prompts", help="Write a request for each document, not its gold.")
    ] = False,
    documents: options.DocumentFlags,
    recipe: options.PromptFlags,
) -> None:
    """Write a benchmark's gold, or its prompts for a model that runs elsewhere."""
    from spanwise.api.exporting import Export

    with running_command() as out:
        export = Export(task, documents.selection(), recipe.recipe(), recipe.demos, output)
        if prompts:
            out.tell(f"{export.write_prompts(to, out.stream):,} prompts")
        else:
            out.tell(f"{export.write_gold(to, out.stream):,} documents")
        if corpus := export.corpus:
            out.tell(f"By {corpus.credit}. Terms: {corpus.terms}.")
