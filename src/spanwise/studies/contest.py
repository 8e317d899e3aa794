"""Compare several models with the first, on each task that all of them ran, and on average."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from spanwise.catalogue.index import load_suite
from spanwise.core.errors import UsageError
from spanwise.evaluation.comparison import Comparison, ScoreComparison, compare, judge
from spanwise.evaluation.stored import Run
from spanwise.scoring.paired import Difference, adjust, mean_difference
from spanwise.studies.standings import weigh_rows

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Average:
    """This compares two models by their mean score over several tasks."""

    model: str
    title: str
    benchmarks: list[str]
    overall: Difference

    @property
    def verdict(self) -> str:
        return judge(self.overall, f"{len(self.benchmarks)} benchmarks")


@dataclass(frozen=True)
class Contest:
    """Each further model is B, and the first is A. P-values are adjusted for the number of Bs."""

    first: str
    comparisons: dict[str, list[Comparison]]
    """Each further model has a comparison for each task."""
    averages: list[Average]

    def to_dict(self) -> dict[str, Any]:
        runs = [(model, each) for model, own in self.comparisons.items() for each in own]
        return {
            "first": self.first,
            "results": [
                {"model": m} | score.to_dict() for m, each in runs for score in each.scores
            ],
            "runs": [
                {"model": model, "settings": each.settings, "changed": [*map(asdict, each.changed)]}
                for model, each in runs
            ],
            "averages": [
                {
                    "model": e.model,
                    "name": e.title,
                    "benchmarks": e.benchmarks,
                    "verdict": e.verdict,
                }
                | asdict(e.overall)
                for e in self.averages
            ],
        }


def hold_contest(models: Mapping[str, Sequence[Run]]) -> Contest:
    if len(models) < 2:
        raise UsageError("there is only one model's run; name a second")
    (first, ours), *others = _find_shared_tasks(models).items()
    found = {name: list(map(compare, ours, theirs)) for name, theirs in others}
    for alike in zip(*found.values(), strict=True):
        for number, scores in enumerate(zip(*(each.scores for each in alike), strict=True)):
            adjusted = adjust([each.overall for each in scores])
            for comparison, score, overall in zip(alike, scores, adjusted, strict=True):
                comparison.scores[number] = replace(score, overall=overall)
    averages = [_average(name, ours, own) for name, own in found.items() if len(own) > 1]
    adjusted = adjust([each.overall for each in averages])
    return Contest(
        first, found, [replace(e, overall=o) for e, o in zip(averages, adjusted, strict=True)]
    )


def _find_shared_tasks(models: Mapping[str, Sequence[Run]]) -> dict[str, list[Run]]:
    """Single runs are compared whatever their tasks are called, as a task may have been edited."""
    if all(len(runs) == 1 for runs in models.values()):
        return {name: list(runs) for name, runs in models.items()}
    by_task = {n: {run.evaluation.task.name: run for run in runs} for n, runs in models.items()}
    tasks = dict.fromkeys(task for runs in by_task.values() for task in runs)
    shared = [task for task in tasks if all(task in runs for runs in by_task.values())]
    if not shared or any(len(by_task[name]) < len(runs) for name, runs in models.items()):
        raise UsageError(f"{' and '.join(models)} hold different runs; name one run of each")
    if lacking := [task for task in tasks if task not in shared]:
        log.warning("Left out, as not every model has them: %s", ", ".join(lacking))
    return {name: [runs[task] for task in shared] for name, runs in by_task.items()}


def _average(model: str, runs: Sequence[Run], comparisons: Sequence[Comparison]) -> Average:
    """Weigh the scores as their suite's mean does, or else take each task's headline once."""
    settings = [run.evaluation.setting for run in runs]
    names = [run.evaluation.headline.benchmark for run in runs]
    scores: list[ScoreComparison] = [each.scores[0] for each in comparisons]
    weights, title = [1 / len(scores)] * len(scores), "mean"
    if all(settings) and len(suites := {each.suite for each in settings if each}) == 1:
        suite = load_suite(suites.pop())
        by_name = {s.benchmark: each for s, each in zip(settings, comparisons, strict=True) if s}
        rows = [row for row in suite.rows if row.averaged and row.full_name in by_name]
        if suite.mean and len({row.full_name for row in rows}) == len(runs):
            scores = [by_name[row.full_name].find_score(row.score) for row in rows]
            weights = weigh_rows(rows)
            title = suite.mean if len(runs) == len(suite.benchmarks) else "partial mean"
    paired = [(names.index(each.result.benchmark), each.counts) for each in scores]
    return Average(model, title, names, mean_difference(paired, weights))
