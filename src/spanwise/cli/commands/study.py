"""The command `spanwise study`."""

from __future__ import annotations

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

from spanwise.cli.command import Command, dry_run_option, json_option, run_folder_option
from spanwise.evaluation.settings import RECORDED_KEYS, EvalSettings
from spanwise.pipeline.settings import PIPELINE_SETTINGS

if TYPE_CHECKING:
    from spanwise.cli.invocation import Invocation
    from spanwise.cli.terminal import Terminal


@click.command(
    cls=Command,
    settings=(*PIPELINE_SETTINGS, EvalSettings),
    without=(*RECORDED_KEYS, "chain_of_thought"),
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
    terminal: Terminal,
    invocation: Invocation,
    names: tuple[str, ...],
    folder: Path | None,
    skip: tuple[str, ...],
    head: int | None,
    as_json: bool,
    dry_run: bool,
) -> bool:
    """BENCHMARK and -m are as for eval."""
    from spanwise.display.formatting import describe_estimate
    from spanwise.display.terminal.console import show_progress
    from spanwise.display.terminal.study import show_findings, show_requests, show_side_by_side
    from spanwise.evaluation.folder import new_folder
    from spanwise.evaluation.grid import list_configured_tasks
    from spanwise.evaluation.series import Series
    from spanwise.evaluation.studies.study import estimate_all, plan_studies

    config = invocation.load_several(names)
    tasks = list_configured_tasks(config)
    series = Series.load(config, tasks, folder or new_folder())
    studies = plan_studies(series, skip=skip, head=head)
    requests = {study.title: study.count_requests() for study in studies}
    skipped = [corpus.name for corpus in tasks.skipped]
    findings = []
    if dry_run and as_json:
        estimate = asdict(estimate_all(studies))
        terminal.show_json({"requests": requests, "estimate": estimate, "skipped": skipped})
    elif dry_run:
        terminal.show(show_requests(requests), "", describe_estimate(estimate_all(studies)))
    else:
        series.check_folders()
        total = sum(sum(by_stage.values()) for by_stage in requests.values())
        terminal.tell(f"{total:,} first requests in all")
        for study in studies:
            findings.append(study.run(show_progress))
            if not as_json:
                terminal.show(show_findings(findings[-1]), "")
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
            terminal.show(show_side_by_side(findings))
    if skipped:
        terminal.tell(tasks.describe_skipped())
    return not any(found.unreached for found in findings)
