"""The command `spanwise eval`."""

from __future__ import annotations

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

from spanwise.cli.command import (
    CliCommand,
    analysis_option,
    dry_run_option,
    json_option,
    run_folder_option,
    show_prompt_option,
)
from spanwise.core.errors import UsageError
from spanwise.evaluation.settings import RECORDED_KEYS, EvalSettings
from spanwise.pipeline.settings import PIPELINE_SETTINGS

if TYPE_CHECKING:
    from spanwise.cli.invocation import CliConfigLoader
    from spanwise.cli.terminal import CliOutput


@click.command(
    cls=CliCommand,
    settings=(*PIPELINE_SETTINGS, EvalSettings),
    without=RECORDED_KEYS,
    main=("gold", "limit"),
)
@click.argument("names", nargs=-1, metavar="BENCHMARK...")
@run_folder_option
@analysis_option
@json_option
@dry_run_option
@show_prompt_option
def command(
    terminal: CliOutput,
    invocation: CliConfigLoader,
    names: tuple[str, ...],
    folder: Path | None,
    analysis: bool,
    as_json: bool,
    dry_run: bool,
    show_prompt: bool,
) -> bool:
    """BENCHMARK is a built-in benchmark or suite, or a task of your own, with --gold or written as
    TASK=GOLD. To compare models, repeat -m, and write each as [TITLE=]MODEL[@URL].
    """
    from spanwise.cli.results import describe_repetition, print_evaluations
    from spanwise.display.formatting import format_cost_estimate
    from spanwise.display.terminal.console import show_progress_bar
    from spanwise.evaluation.folder import make_default_run_path
    from spanwise.evaluation.grid import list_configured_tasks
    from spanwise.evaluation.recorded import score_predictions_per_task
    from spanwise.evaluation.repeats import RepeatedRun
    from spanwise.evaluation.series import EvaluationGrid

    config = invocation.load_several(names)
    tasks = list_configured_tasks(config)
    has_answers = config[EvalSettings].replies or config[EvalSettings].predictions
    if has_answers and "model" not in invocation.flags:  # It is the configuration of a `score` run.
        if show_prompt or dry_run:
            raise UsageError("the --config scores recorded answers, so no model would be asked")
        print_evaluations(
            terminal,
            score_predictions_per_task(config, tasks, folder),
            tasks,
            analysis=analysis,
            as_json=as_json,
        )
        return True
    series = EvaluationGrid.load(config, tasks, folder or make_default_run_path())
    if not (show_prompt or dry_run):
        earlier = RepeatedRun.find(invocation.config_file)  # This run may replace it.
        runs = print_evaluations(
            terminal, series.run(show_progress_bar), tasks, analysis=analysis, as_json=as_json
        )
        if earlier and len(runs) == 1:
            terminal.tell(describe_repetition(earlier, runs[0].headline))
        return not any(each.summary.unreached for run in runs for each in run.runs)
    if show_prompt:
        terminal.show_prompt(series.build_first_prompts())
    elif as_json:
        terminal.show_json({"estimate": asdict(series.estimate())})
    else:
        terminal.show(format_cost_estimate(series.estimate()), soft_wrap=True)
    if tasks.skipped:
        terminal.tell(tasks.describe_skipped())
    return True
