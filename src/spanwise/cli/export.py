"""`spanwise export`"""

from typing import Annotated

import typer

from spanwise.cli import options
from spanwise.cli.exits import explained


def command(
    task: options.Name,
    *,
    output: options.Output = None,
    to: options.To = None,
    prompts: Annotated[
        bool, typer.Option("--prompts", help="Write a request for each document, not its gold.")
    ] = False,
    documents: options.Documents,
    how: options.Prompting,
) -> None:
    """Write a benchmark's gold, or its prompts for a model that runs elsewhere."""
    from spanwise import UsageError
    from spanwise.evaluation.evaluator import Trial
    from spanwise.formats.atomic import refuse_to_overwrite
    from spanwise.formats.detect import format_by_ending
    from spanwise.formats.output import document_writer, line_writer
    from spanwise.models.remote.chat import chat_body
    from spanwise.report.pages.page import documents_page
    from spanwise.report.terminal.console import print_message

    with explained():
        if output:
            refuse_to_overwrite(output, [task, documents.gold, documents.data, how.demos])
        trial = Trial(task, documents.selection(), how.recipe())
        if prompts:
            requests = list(trial.requests(trial.demonstrations(how.demos)))
            if output and (output.suffix or to) and (to or format_by_ending(output)) != "jsonl":
                raise UsageError(f"cannot write prompts to {output}: end its name in .jsonl")
            with line_writer(output) as write:
                for document, request in requests:
                    write({"id": document.id} | chat_body(request))
            print_message(f"{len(requests):,} prompts")
        else:
            gold = trial.gold.chosen if documents.limit else trial.gold.whole
            with document_writer(output, trial.task, to, documents_page) as add:
                for document in gold:
                    add(document)
            print_message(f"{len(gold):,} documents")
        if benchmark := trial.assignment.benchmark:
            print_message(f"By {benchmark.corpus.credit}. Terms: {benchmark.corpus.terms}.")
