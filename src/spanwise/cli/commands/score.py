"""The command `spanwise score`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from spanwise.cli.command import CliCommand, analysis_option, json_option, run_folder_option
from spanwise.evaluation.settings import RECORDED_KEYS, EvalSettings
from spanwise.extractors.llm.recipe import Recipe as Recipe
from spanwise.pipeline.settings import TaskSettings
from spanwise.steps.linking.settings import LinkingSettings

if TYPE_CHECKING:
    from spanwise.cli.invocation import CliConfigLoader
    from spanwise.cli.terminal import CliOutput


@click.command(
    cls=CliCommand,
    settings=(TaskSettings, Recipe, LinkingSettings, EvalSettings),
    without=Recipe.fields_by_key().keys() - {"recipe", "seed", "min_confidence"} | {"seeds"},
    main=("gold", *RECORDED_KEYS),
)
@click.argument("names", nargs=-1, metavar="BENCHMARK...")
@run_folder_option
@analysis_option
@json_option
def command(
    terminal: CliOutput,
    invocation: CliConfigLoader,
    names: tuple[str, ...],
    folder: Path | None,
    analysis: bool,
    as_json: bool,
) -> None:
    """BENCHMARK is as for eval. For several, FILE is a folder with a file for each, such as
    cdr.jsonl.
    """
    from spanwise.cli.results import print_evaluations
    from spanwise.evaluation.grid import list_configured_tasks
    from spanwise.evaluation.recorded import score_predictions_per_task

    config = invocation.load_several(names)
    tasks = list_configured_tasks(config)
    print_evaluations(
        terminal,
        score_predictions_per_task(config, tasks, folder),
        tasks,
        analysis=analysis,
        as_json=as_json,
    )
