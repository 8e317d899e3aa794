"""Compare runs, and write reports on them."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from spanwise.display.files import choose_report_format, save_report
from spanwise.evaluation.contest import Contest, hold_contest
from spanwise.evaluation.folder import STUDY
from spanwise.evaluation.result import Evaluation
from spanwise.evaluation.standings import group_by_system
from spanwise.evaluation.stored import find_run_folders, read_manifest, read_run, read_study
from spanwise.pipeline.arguments import PathLike

Runs = PathLike | Evaluation | Iterable["Runs"]
"""Runs are given as folders, or as the evaluations that our functions return."""


def compare(*runs: Runs) -> dict[str, Any]:
    """Compare each argument with the first, and return what `spanwise compare --json` prints.

    A single argument is split into the runs of its models.
    """
    return compare_runs(runs).to_dict()


def compare_runs(arguments: Sequence[Runs]) -> Contest:
    """An argument that has no task twice is one side, even if each task has a model of its own."""
    sides: list[tuple[str, list[Evaluation]]] = []
    for argument in arguments:
        runs = list(_read_runs(argument, []))
        groups = group_by_system(runs)
        is_one_side = len({run.task.name for run in runs}) == len(runs)
        ordered = [run for own in groups.values() for run in own]
        sides += [(" + ".join(groups), ordered)] if is_one_side else groups.items()
    if len(dict(sides)) < len(sides):
        sides = [
            (f"{number}: {runs[0].title}", runs) for number, (_, runs) in enumerate(sides, start=1)
        ]
    return hold_contest(dict(sides))


def write_report(runs: Runs, path: PathLike, *, figure: str | None = None) -> None:
    """Write a page, a table or a figure about some runs, as `spanwise report` does."""
    choose_report_format(Path(path), figure)
    studies: list[dict[str, Any]] = []
    save_report(list(_read_runs(runs, studies)), studies, Path(path), figure)


def _read_runs(runs: Runs, studies: list[dict[str, Any]]) -> Iterator[Evaluation]:
    """Yield the runs. A study is added to `studies`, and stands for its zero-shot runs."""
    if isinstance(runs, Evaluation):
        yield runs
    elif isinstance(runs, str | os.PathLike):
        for folder in find_run_folders(Path(runs)):
            if is_study := (folder / STUDY).exists():
                studies.append(read_manifest(folder / STUDY))
            yield read_study(folder) if is_study else read_run(folder)
    else:
        yield from (run for each in runs for run in _read_runs(each, studies))
