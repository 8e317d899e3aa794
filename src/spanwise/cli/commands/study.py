"""The command `spanwise study`."""

from __future__ import annotations

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

from spanwise.cli.command import CliCommand, dry_run_option, json_option, run_folder_option
from spanwise.evaluation.settings import RECORDED_KEYS, EvalSettings
from spanwise.pipeline.settings import PIPELINE_SETTINGS

if TYPE_CHECKING:
    from spanwise.cli.invocation import CliConfigLoader
    from spanwise.cli.terminal import CliOutput


@click.command(
    cls=CliCommand,
    settings=(*PIPELINE_SETTINGS, EvalSettings),
    without=(*RECORDED_KEYS, "chain_of_thought", "seeds"),
    main=("gold", "limit"),
)
@click.argument("names", nargs=-1, metavar="BENCHMARK...")
@run_folder_option
@click.option(
    "--skip",
    type=click.Choice(["few-shot", "chain-of-thought", "irrelevant-context", "swap"]),
    multiple=True,
    help="A stage to leave out. May be repeated.",
)
@click.option(
    "--head",
    type=click.IntRange(min=0),
    metavar="K",
    help="Count a type as frequent if it has more than K training instances.",
)
@json_option
@dry_run_option
def command(
    terminal: CliOutput,
    invocation: CliConfigLoader,
    names: tuple[str, ...],
    folder: Path | None,
    skip: tuple[str, ...],
    head: int | None,
    as_json: bool,
    dry_run: bool,
) -> bool:
    """BENCHMARK and -m are as for eval."""
    from spanwise.display.formatting import format_cost_estimate
    from spanwise.display.terminal.console import show_progress_bar
    from spanwise.display.terminal.study import (
        render_model_studies_side_by_side,
        render_prompt_study_results,
        render_study_request_counts,
    )
    from spanwise.evaluation.folder import make_default_run_path
    from spanwise.evaluation.grid import list_configured_tasks
    from spanwise.evaluation.series import EvaluationGrid
    from spanwise.evaluation.studies.study import estimate_total_study_cost, plan_prompt_studies

    config = invocation.load_several(names)
    tasks = list_configured_tasks(config)
    series = EvaluationGrid.load(config, tasks, folder or make_default_run_path())
    studies = plan_prompt_studies(series, skip=skip, head=head)
    requests = {study.title: study.count_requests() for study in studies}
    skipped = [corpus.name for corpus in tasks.skipped]
    findings = []
    if dry_run and as_json:
        estimate = asdict(estimate_total_study_cost(studies))
        terminal.show_json({"requests": requests, "estimate": estimate, "skipped": skipped})
    elif dry_run:
        terminal.show(
            render_study_request_counts(requests),
            "",
            format_cost_estimate(estimate_total_study_cost(studies)),
        )
    else:
        series.check_folders()
        total = sum(sum(by_stage.values()) for by_stage in requests.values())
        terminal.tell(f"{total:,} first requests in all")
        for study in studies:
            findings.append(study.run(show_progress_bar))
            if not as_json:
                terminal.show(render_prompt_study_results(findings[-1]), "")
            terminal.tell(f"The runs are in {study.folder}")
        if as_json:
            means = [
                mean.to_dict() | {"model": found.system.name}
                for found in findings
                for mean in found.means
            ]
            details = [found.to_dict() for found in findings]
            terminal.show_json({"results": means, "studies": details, "skipped": skipped})
        elif len(studies) > len(tasks.available):
            terminal.show(render_model_studies_side_by_side(findings))
    if skipped:
        terminal.tell(tasks.describe_skipped())
    return not any(found.unreached for found in findings)
