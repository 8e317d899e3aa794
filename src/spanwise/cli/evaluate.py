"""`spanwise eval`"""

from typing import Annotated

import typer

from spanwise.cli import options
from spanwise.cli.exits import IN_PART, explained


def command(
    names: Annotated[
        list[str],
        typer.Argument(
            metavar="BENCHMARK...", help="Benchmarks or suites, or a task file with --gold."
        ),
    ],
    gold: options.Gold = None,
    data: options.Data = None,
    split: options.Split = None,
    limit: options.Limit = None,
    match: options.Match = None,
    out: options.Out = None,
    analysis: options.Analysis = False,
    as_json: options.Json = False,
    model: options.Model = None,
    base_url: options.BaseUrl = None,
    concurrency: options.Concurrency = None,
    no_cache: options.NoCache = False,
    recipe: options.Recipe = "default",
    reply_mode: options.ReplyMode = None,
    shots: options.Shots = None,
    demos: options.Demos = None,
    temperature: options.Temperature = None,
    reasoning_effort: options.ReasoningEffort = None,
    max_tokens: options.MaxTokens = None,
    corrections: options.Corrections = None,
    chunk_size: options.ChunkSize = None,
    seed: options.Seed = None,
) -> None:
    """Measure a model on a benchmark, or on your own labels."""
    from spanwise import ModelSettings, Recipe
    from spanwise.cli import results
    from spanwise.report.console import progress
    from spanwise.runs.flow import wait_for
    from spanwise.runs.folder import new_folder
    from spanwise.runs.trial import Selection
    from spanwise.studies.series import plan

    with explained():
        asked = options.settings(
            ModelSettings,
            name=model,
            base_url=base_url,
            concurrency=concurrency,
            cache=not no_cache,
        )
        how = options.settings(
            Recipe,
            base=recipe,
            reply_mode=reply_mode,
            shots=shots,
            temperature=temperature,
            reasoning_effort=reasoning_effort,
            max_tokens=max_tokens,
            corrections=corrections,
            chunk_size=chunk_size,
            seed=seed,
        )
        selection = Selection(gold, data, split, limit, match)
        evaluations = []
        for trial, shown in plan(names, selection, how, demos, out or new_folder()):
            with progress(trial.task.name, len(trial.gold.chosen)) as advance:
                evaluations.append(wait_for(trial.run(asked, shown, advance)))
            if not as_json:
                results.print_tables(evaluations[-1], analysis=analysis)
            results.print_summary(evaluations[-1])
        if as_json:
            results.print_json(evaluations)
        else:
            results.print_published(evaluations)
    if any(each.summary.unreached for each in evaluations):
        raise typer.Exit(IN_PART)
