"""The command `spanwise train`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from spanwise.cli.command import PATH, CliCommand, json_option
from spanwise.core.errors import UsageError
from spanwise.pipeline.settings import TaskSettings
from spanwise.training.settings import TrainingSettings

if TYPE_CHECKING:
    from spanwise.cli.invocation import CliConfigLoader
    from spanwise.cli.terminal import CliOutput


@click.command(
    cls=CliCommand,
    settings=(TaskSettings, TrainingSettings),
    main=("gold", "silver", "unlabelled", "preset", "max_minutes"),
    advice="No model was written. The same command goes on from the last checkpoint.",
)
@click.argument("task", required=False, metavar="TASK")
@click.option(
    "--out", "--output", "-o", "folder", type=PATH, metavar="FOLDER", help="The model's folder."
)
@json_option
def command(
    terminal: CliOutput,
    invocation: CliConfigLoader,
    task: str | None,
    folder: Path | None,
    as_json: bool,
) -> bool:
    """TASK is a task file, a benchmark, or a suite for a model of each of its benchmarks."""
    from spanwise.display.terminal.scores import render_trained_model_score
    from spanwise.training.train import train_models

    config = invocation.load(task)
    if folder is None:
        raise UsageError("name the model's folder with --out")
    models = []
    for model in train_models(config, folder):
        models.append(model)
        if not as_json:
            terminal.show(render_trained_model_score(model), soft_wrap=True)
        terminal.tell(f"The model is in {model.folder}. Use it with --model {model.folder}")
    stopped = any(model.stopped for model in models)
    if as_json:
        results = [
            model.result.to_dict() | {"kind": model.kind, "scores": model.scores}
            for model in models
        ]
        caveats = list(dict.fromkeys(caveat for model in models for caveat in model.caveats))
        written = models[0].folder if models and models[0].folder.parent != folder else folder
        terminal.show_json(
            {"results": results, "folder": str(written), "stopped": stopped, "caveats": caveats}
        )
    return not stopped
