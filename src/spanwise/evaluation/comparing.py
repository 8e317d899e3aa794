"""Compare several models with the first, on each task that all of them ran, and on average."""

import logging
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from spanwise.core.errors import UsageError
from spanwise.core.settings import PathLike
from spanwise.evaluation.comparison import Comparison, ScoreComparison, compare_pair, judge
from spanwise.evaluation.folder import STUDY
from spanwise.evaluation.result import Evaluation
from spanwise.evaluation.results_table import group_by_system, tabulate, weigh_rows
from spanwise.evaluation.stored import find_run_folders, read_manifest, read_run, read_study
from spanwise.scoring.paired import Difference, adjust, mean_difference

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Average:
    """The difference between two models' mean scores over several tasks."""

    model: str
    title: str
    benchmarks: list[str]
    overall: Difference

    @property
    def verdict(self) -> str:
        return judge(self.overall, f"{len(self.benchmarks)} benchmarks")


@dataclass(frozen=True)
class ModelComparison:
    """Further models (B) compared with a first (A), with p-values adjusted for their number."""

    first: str
    comparisons: dict[str, list[Comparison]]
    """For each further model, a comparison on each task."""
    averages: list[Average]

    def to_dict(self) -> dict[str, Any]:
        runs = [
            (model, comparison) for model, own in self.comparisons.items() for comparison in own
        ]
        return {
            "first": self.first,
            "results": [
                {"model": m} | score.to_dict()
                for m, comparison in runs
                for score in comparison.scores
            ],
            "runs": [
                {
                    "model": model,
                    "settings": comparison.settings,
                    "changed": [*map(asdict, comparison.changed)],
                }
                for model, comparison in runs
            ],
            "averages": [
                {
                    "model": average.model,
                    "name": average.title,
                    "benchmarks": average.benchmarks,
                    "verdict": average.verdict,
                }
                | asdict(average.overall)
                for average in self.averages
            ],
        }


def compare_models(models: Mapping[str, Sequence[Evaluation]]) -> ModelComparison:
    if len(models) < 2:
        raise UsageError("there is only one model's run; name a second")
    (first, ours), *others = _find_shared_tasks(models).items()
    found = {name: list(map(compare_pair, ours, theirs)) for name, theirs in others}
    for alike in zip(*found.values(), strict=True):
        for number, scores in enumerate(
            zip(*(comparison.scores for comparison in alike), strict=True)
        ):
            adjusted = adjust([score.overall for score in scores])
            for comparison, score, overall in zip(alike, scores, adjusted, strict=True):
                comparison.scores[number] = replace(score, overall=overall)
    averages = [average for name, own in found.items() for average in _average(name, ours, own)]
    adjusted = adjust([average.overall for average in averages])
    return ModelComparison(
        first,
        found,
        [replace(average, overall=o) for average, o in zip(averages, adjusted, strict=True)],
    )


def _find_shared_tasks(models: Mapping[str, Sequence[Evaluation]]) -> dict[str, list[Evaluation]]:
    """Single runs are compared whatever their tasks are called, as a task may have been edited."""
    if all(len(runs) == 1 for runs in models.values()):
        return {name: list(runs) for name, runs in models.items()}
    by_task = {n: {run.task.name: run for run in runs} for n, runs in models.items()}
    tasks = dict.fromkeys(task for runs in by_task.values() for task in runs)
    shared = [task for task in tasks if all(task in runs for runs in by_task.values())]
    if not shared or any(len(by_task[name]) < len(runs) for name, runs in models.items()):
        raise UsageError(f"{' and '.join(models)} hold different runs; name one run of each")
    if lacking := [task for task in tasks if task not in shared]:
        log.warning("Left out, as not every model has them: %s", ", ".join(lacking))
    return {name: [runs[task] for task in shared] for name, runs in by_task.items()}


def _average(
    model: str, runs: Sequence[Evaluation], comparisons: Sequence[Comparison]
) -> Iterator[Average]:
    """Yield each mean that the table has. If it has none, yield that of the tasks' headlines."""

    def average(title: str, scores: list[ScoreComparison], weights: list[float]) -> Average:
        names = list(dict.fromkeys(score.result.benchmark for score in scores))
        return Average(
            model, title, names, mean_difference([score.counts for score in scores], weights)
        )

    by_task = {run.task.name: comparison for run, comparison in zip(runs, comparisons, strict=True)}
    sections = [section for section in tabulate(runs).sections if section.means]
    for section in sections:
        rows = [line.row for line in section.lines if line.row.averaged]
        scores = [by_task[row.full_name].find_score(row.score) for row in rows]
        yield average(section.means[0].row.title, scores, weigh_rows(rows))
    if not sections and len(runs) > 1 and not any(run.headline.is_lower_better for run in runs):
        yield average(
            "mean",
            [comparison.scores[0] for comparison in comparisons],
            [1 / len(runs)] * len(runs),
        )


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


def compare_runs(arguments: Sequence[Runs]) -> ModelComparison:
    """Compare each argument with the first. One that has a task twice is split by model."""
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
    return compare_models(dict(sides))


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
        yield from (run for run in runs for run in read_runs(run, studies))
