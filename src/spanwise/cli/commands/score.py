"""`spanwise score` scores replies or predictions that were made elsewhere."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from spanwise.cli import options
from spanwise.cli.exits import running_command


def command(
    task: options.Name,
    *,
    replies: Annotated[
        Path | None, typer.Option(metavar="FILE", help='Raw replies, as lines of {"id", "reply"}.')
    ] = None,
    predictions: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Documents with predicted records.")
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
    """Score replies or predictions that were made elsewhere."""
    from spanwise.api.measuring import score
    from spanwise.cli import results

    with running_command() as out:
        evaluation = score(
            task,
            replies=replies,
            predictions=predictions,
            answered_only=answered_only,
            recipe=recipe.recipe(),
            out=folder,
            **asdict(scoring),
            **linking.arguments(),
        )
        if as_json:
            results.print_json(out, [evaluation])
        else:
            results.print_scores(out, evaluation, analysis=analysis)
            results.print_paper_tables(out, [evaluation])
        results.tell_summary(out, evaluation)
