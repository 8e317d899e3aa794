"""`spanwise export`"""

from typing import Annotated

import typer

from spanwise.cli import options
from spanwise.cli.exits import explained


def command(
    task: options.Name,
    *,
    output: options.Output = None,
    prompts: Annotated[
        bool, typer.Option("--prompts", help="Write a request for each document, not its gold.")
    ] = False,
    documents: options.Documents,
    how: options.Prompting,
) -> None:
    """Write a benchmark's gold, or its prompts for a model that runs elsewhere."""
    from spanwise.formats.atomic import refuse_to_overwrite
    from spanwise.formats.output import line_writer
    from spanwise.models.chat import chat_body
    from spanwise.report.console import say
    from spanwise.runs.trial import Trial

    with explained():
        if output:
            refuse_to_overwrite(output, [task, documents.gold, documents.data, how.demos])
        trial = Trial(task, documents.selection(), how.recipe())
        if prompts:
            requests = trial.requests(trial.demonstrations(how.demos))
            lines = [{"id": document.id} | chat_body(request) for document, request in requests]
        else:
            gold = trial.gold.chosen if documents.limit else trial.gold.whole
            lines = [document.to_dict() for document in gold]
        with line_writer(output) as write:
            for line in lines:
                write(line)
        say(f"{len(lines):,} {'prompts' if prompts else 'documents'}")
        if benchmark := trial.assignment.benchmark:
            say(f"By {benchmark.corpus.credit}. Terms: {benchmark.corpus.terms}.")
