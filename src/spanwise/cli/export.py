"""`spanwise export`"""

from typing import Annotated

import typer

from spanwise.cli import options
from spanwise.cli.exits import explained


def command(
    task: Annotated[str, typer.Argument(help="A benchmark, or a task file with --gold.")],
    output: options.Output = None,
    prompts: Annotated[
        bool, typer.Option("--prompts", help="Write a request for each document, not its gold.")
    ] = False,
    gold: options.Gold = None,
    data: options.Data = None,
    split: options.Split = None,
    limit: options.Limit = None,
    recipe: options.Recipe = "default",
    reply_mode: options.ReplyMode = None,
    shots: options.Shots = None,
    demos: options.Demos = None,
    seed: options.Seed = None,
) -> None:
    """Write a benchmark's gold, or its prompts for a model that runs elsewhere."""
    from spanwise import Recipe
    from spanwise.formats.atomic import refuse_to_overwrite
    from spanwise.formats.output import line_writer
    from spanwise.models.chat import chat_body
    from spanwise.report.console import say
    from spanwise.runs.trial import Selection, Trial

    with explained():
        if output:
            refuse_to_overwrite(output, [task, gold, data, demos])
        how = options.settings(Recipe, base=recipe, reply_mode=reply_mode, shots=shots, seed=seed)
        trial = Trial(task, Selection(gold, data, split, limit), how)
        if prompts:
            requests = trial.requests(trial.demonstrations(demos))
            lines = [{"id": document.id} | chat_body(request) for document, request in requests]
        else:
            lines = [document.to_dict() for document in trial.gold.chosen]
        with line_writer(output) as write:
            for line in lines:
                write(line)
        say(f"{len(lines):,} {'prompts' if prompts else 'documents'}")
        if benchmark := trial.assignment.benchmark:
            say(f"By {benchmark.corpus.credit}. Terms: {benchmark.corpus.terms}.")
