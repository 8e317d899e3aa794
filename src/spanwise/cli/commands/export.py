"""`spanwise export` writes a benchmark's gold or its prompts."""

from typing import Annotated

import typer

from spanwise.cli import options
from spanwise.cli.exits import running_command


def command(
    names: options.Names,
    *,
    output: options.Output = None,
    to: options.To = None,
    prompts: Annotated[
        bool, typer.Option("--prompts", help="Write a request for each document, not its gold.")
    ] = False,
    documents: options.DocumentFlags,
    recipe: options.PromptFlags,
) -> None:
    """Write a benchmark's gold, or its prompts for a model that runs elsewhere.

    For several tasks, OUT is a folder, which gets a file for each.
    """
    from spanwise.cli.results import tell_skipped
    from spanwise.evaluation.exporting import plan_exports

    with running_command() as out:
        members = documents.list_members(names)
        selection = documents.selection()
        for export in plan_exports(members, selection, recipe.recipe(), recipe.demos, output, to):
            if prompts:
                out.tell(f"{export.name}: {export.write_prompts(to, out.stream):,} prompts")
            else:
                out.tell(f"{export.name}: {export.write_gold(to, out.stream):,} documents")
            if corpus := export.corpus:
                out.tell(f"By {corpus.credit}. Terms: {corpus.terms}.")
        tell_skipped(out, members.skipped)
