"""`spanwise eval`"""

import typer

from spanwise.cli import options
from spanwise.cli.exits import IN_PART, explained


def command(
    names: options.Names,
    *,
    scoring: options.Scoring,
    out: options.Out = None,
    analysis: options.Analysis = False,
    as_json: options.Json = False,
    show_prompt: options.ShowPrompt = False,
    dry_run: options.DryRun = False,
    asked: options.Model,
    how: options.Extracting,
) -> None:
    """Measure a model on a benchmark, or on your own labels."""
    from spanwise.cli import results
    from spanwise.evaluation.folder import new_folder
    from spanwise.report.terminal.console import progress
    from spanwise.runs.streams import wait_for
    from spanwise.studies.series import Series

    with explained():
        series = Series.of(names, scoring.selection(), how.recipe(), how.demos, out or new_folder())
        planned = [(trial, trial.demonstrations(how.demos)) for trial in series.trials]
        model = asked.settings()
        if show_prompt or dry_run:
            jobs = [(trial.job(model, shown), trial.inputs()) for trial, shown in planned]
            results.preview(jobs, prompts=show_prompt, as_json=as_json)
            results.print_skipped(series.skipped)
            return
        evaluations = []
        for trial, shown in planned:
            with progress(trial.name, len(trial.gold.chosen)) as advance:
                evaluations.append(wait_for(trial.run(model, shown, advance)))
            if not as_json:
                results.print_tables(evaluations[-1], analysis=analysis)
            results.print_summary(evaluations[-1])
        if as_json:
            results.print_json(evaluations, series.skipped)
        else:
            results.print_published(evaluations)
        results.print_skipped(series.skipped)
    if any(each.summary.unreached for each in evaluations):
        raise typer.Exit(IN_PART)
