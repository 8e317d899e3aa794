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
    """Measure a model on a benchmark, or on your own labels."""
    from dataclasses import asdict, replace

    from spanwise.api.options import to_options
    from spanwise.cli import results
    from spanwise.report.formatting import describe_estimate
    from spanwise.report.terminal.console import progress
    from spanwise.studies.series import Series

    evaluations = []
    with running_command() as out:
        chosen = to_options(model.settings(), recipe.recipe(), recipe.demos)
        selection = replace(scoring.selection(), linking=linking.linking())
        series = Series.load(names, selection, chosen, folder)
        if show_prompt:
            results.print_prompt(out, series.first_prompts())
        elif dry_run and as_json:
            out.show_json({"estimate": asdict(series.estimate())})
        elif dry_run:
            out.show(describe_estimate(series.estimate()), soft_wrap=True)
        else:
            for evaluation in series.run(progress):
                evaluations.append(evaluation)
                if not as_json:
                    results.print_scores(out, evaluation, analysis=analysis)
                results.tell_summary(out, evaluation)
            if as_json:
                results.print_json(out, evaluations, series.skipped)
            else:
                results.print_paper_tables(out, evaluations)
        results.tell_skipped(out, series.skipped)
    if any(each.summary.unreached for each in evaluations):
        raise typer.Exit(INCOMPLETE)
