"""`spanwise score` scores replies or predictions that were made elsewhere."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from spanwise.cli import options
from spanwise.cli.exits import running_command


def command(
    names: options.Names,
    *,
    replies: Annotated[
        Path | None, typer.Option(metavar="FILE", help='Raw replies, as lines of {"id", "reply"}.')
    ] = None,
    predictions: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Documents with predicted records.")
    ] = None,
    name: Annotated[
        str | None, typer.Option(metavar="TITLE", help="What tables call the model that made them.")
    ] = None,
    answered_only: Annotated[
        bool, typer.Option("--answered-only", help="Leave out the documents that have no line.")
    ] = False,
    scoring: options.ScoringFlags,
    linking: options.LinkingFlags,
    recipe: options.ReplyFlags,
    folder: options.Out = None,
    analysis: options.Analysis = False,
    as_json: options.Json = False,
) -> None:
    """Score replies or predictions that were made elsewhere.

    For several tasks, FILE is a folder with a file for each, such as cdr.jsonl.
    """
    from spanwise.cli import results
    from spanwise.evaluation.recorded_series import Answers, score_members

    with running_command() as out:
        members = scoring.list_members(names)
        selection = replace(scoring.selection(), linking=linking.linking())
        answers = Answers(replies, predictions, name, answered_only)
        scored = score_members(members, selection, recipe.recipe(), answers, folder)
        results.print_all(
            out, scored, members.skipped, names=names, analysis=analysis, as_json=as_json
        )
        results.tell_skipped(out, members.skipped)
