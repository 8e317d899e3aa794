"""`spanwise eval` runs a model over labelled documents, and scores it."""

import typer

from spanwise.cli import options
from spanwise.cli.exits import INCOMPLETE, running_command


def command(
    names: options.Names,
    *,
    scoring: options.ScoringFlags,
    folder: options.Out = None,
    analysis: options.Analysis = False,
    as_json: options.Json = False,
    show_prompt: options.ShowPrompt = False,
    dry_run: options.DryRun = False,
    linking: options.LinkingFlags,
    model: options.ModelFlags,
    recipe: options.ExtractFlags,
) -> None:
    """Measure one model or several, on benchmarks or on your own labels."""
    from dataclasses import asdict, replace

    from spanwise.cli import results
    from spanwise.display.formatting import describe_estimate
    from spanwise.display.terminal.console import progress
    from spanwise.evaluation.folder import new_folder
    from spanwise.evaluation.series import Series

    evaluations = []
    with running_command() as out:
        members = scoring.list_members(names)
        selection = replace(scoring.selection(), linking=linking.linking())
        series = Series.load(members, selection, recipe.for_models(model), folder or new_folder())
        if show_prompt:
            results.print_prompt(out, series.first_prompts())
        elif dry_run and as_json:
            out.show_json({"estimate": asdict(series.estimate())})
        elif dry_run:
            out.show(describe_estimate(series.estimate()), soft_wrap=True)
        else:
            evaluations = results.print_all(
                out,
                series.run(progress),
                members.skipped,
                names=names,
                analysis=analysis,
                as_json=as_json,
            )
        results.tell_skipped(out, members.skipped)
    if any(each.summary.unreached for each in evaluations):
        raise typer.Exit(INCOMPLETE)
