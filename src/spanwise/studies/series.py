"""Several benchmarks, measured one after another with the same settings."""

from collections.abc import Sequence
from pathlib import Path

from spanwise.benchmarks import catalogue
from spanwise.core.errors import UsageError
from spanwise.core.recipe import Recipe
from spanwise.extraction.demonstrations import Demonstrations
from spanwise.runs.trial import Selection, Trial


def plan(
    names: Sequence[str], selection: Selection, recipe: Recipe, demos: Path | None, out: Path
) -> list[tuple[Trial, Demonstrations]]:
    """Every trial, checked before the first request. Each of several has a folder within `out`."""
    tasks = list(dict.fromkeys(member for name in names for member in _members(name)))
    folders = [out / _folder_name(task) for task in tasks] if len(tasks) > 1 else [out]
    if len(set(folders)) < len(folders):
        raise UsageError("two of the tasks have the same file name; run them one at a time")
    trials = [
        Trial(task, selection, recipe, out=folder, inputs=[demos])
        for task, folder in zip(tasks, folders, strict=True)
    ]
    return [(trial, trial.demonstrations(demos)) for trial in trials]


def _members(name: str) -> Sequence[str]:
    return catalogue.suite(name).benchmarks if name in catalogue.suite_names() else [name]


def _folder_name(task: str) -> str:
    return Path(task).stem.replace(":", "-")
