"""`spanwise score`"""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from spanwise.cli import options
from spanwise.cli.exits import explained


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
    scoring: options.Scoring,
    how: options.Reading,
    out: options.Out = None,
    analysis: options.Analysis = False,
    as_json: options.Json = False,
) -> None:
    """Score replies or predictions that were made elsewhere."""
    import spanwise
    from spanwise.cli import results

    with explained():
        evaluation = spanwise.score(
            task,
            replies=replies,
            predictions=predictions,
            answered_only=answered_only,
            recipe=how.recipe(),
            out=out,
            **asdict(scoring),
        )
        if as_json:
            results.print_json([evaluation])
        else:
            results.print_tables(evaluation, analysis=analysis)
            results.print_published([evaluation])
        results.print_summary(evaluation)
