"""Compare stored or finished runs, as `spanwise compare` does."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from spanwise.core.settings import PathLike
from spanwise.evaluation.contest import Contest, hold_contest
from spanwise.evaluation.folder import STUDY
from spanwise.evaluation.result import Evaluation
from spanwise.evaluation.standings import group_by_system
from spanwise.evaluation.stored import find_run_folders, read_manifest, read_run, read_study

Runs = PathLike | Evaluation | Iterable["Runs"]
"""Runs are given as folders, or as the evaluations that our functions return."""


def compare(*runs: Runs) -> dict[str, Any]:
    """Compare each argument with the first, and return what `spanwise compare --json` prints.

    A single argument is split into the runs of its models.

    >>> pipeline = spanwise.Pipeline.from_config("examples/config.yaml")
    >>> first = spanwise.evaluate(pipeline, gold="examples/gold.jsonl")
    >>> second = spanwise.evaluate(pipeline, gold="examples/gold.jsonl", min_confidence=0.5)
    >>> round(compare(first, second)["results"][0]["difference"], 1)
    -13.9
    """
    return compare_runs(runs).to_dict()


def compare_runs(arguments: Sequence[Runs]) -> Contest:
    """An argument that has no task twice is one side, even if each task has a model of its own."""
    sides: list[tuple[str, list[Evaluation]]] = []
    for argument in arguments:
        runs = list(read_runs(argument, []))
        groups = group_by_system(runs)
        is_one_side = len({run.task.name for run in runs}) == len(runs)
        ordered = [run for own in groups.values() for run in own]
        sides += [(" + ".join(groups), ordered)] if is_one_side else groups.items()
    if len(dict(sides)) < len(sides):
        sides = [
            (f"{number}: {runs[0].title}", runs) for number, (_, runs) in enumerate(sides, start=1)
        ]
    return hold_contest(dict(sides))


def read_runs(runs: Runs, studies: list[dict[str, Any]]) -> Iterator[Evaluation]:
    """Yield the runs. A study is added to `studies`, and stands for its zero-shot runs."""
    if isinstance(runs, Evaluation):
        yield runs
    elif isinstance(runs, str | os.PathLike):
        for folder in find_run_folders(Path(runs)):
            if is_study := (folder / STUDY).exists():
                studies.append(read_manifest(folder / STUDY))
            yield read_study(folder) if is_study else read_run(folder)
    else:
        yield from (run for each in runs for run in read_runs(each, studies))
