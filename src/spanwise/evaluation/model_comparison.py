"""Compare several models with the first, on each task that all of them ran, and on average."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, TypeVar

from spanwise.core.errors import UsageError
from spanwise.evaluation.result import Evaluation
from spanwise.evaluation.results_table import (
    build_results_table,
    compute_macro_average_weights,
    group_runs_by_model,
)
from spanwise.evaluation.run_comparison import (
    ScoreComparison,
    TwoRunComparison,
    compare_two_runs,
    describe_significance,
)
from spanwise.evaluation.stored import (
    Runs,
    load_evaluations,
)
from spanwise.scoring.paired import (
    ScoreDifference,
    add_holm_adjusted_p_values,
    compare_weighted_mean_scores,
)

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class MeanScoreDifference:
    """The difference between two models' mean scores over several tasks."""

    model: str
    title: str
    benchmarks: list[str]
    overall: ScoreDifference

    @property
    def verdict(self) -> str:
        return describe_significance(self.overall, f"{len(self.benchmarks)} benchmarks")

    def to_dict(self) -> dict[str, Any]:
        named = {"model": self.model, "name": self.title, "benchmarks": self.benchmarks}
        return named | {"verdict": self.verdict} | asdict(self.overall)


@dataclass(frozen=True)
class ModelComparison:
    """Significance tests of models (B) against a baseline (A), adjusted for multiple tests."""

    first: str
    comparisons: dict[str, list[TwoRunComparison]]
    """For each further model, a comparison on each task."""
    averages: list[MeanScoreDifference]

    def to_dict(self) -> dict[str, Any]:
        results, runs = [], []
        for model, by_task in self.comparisons.items():
            for comparison in by_task:
                results += [{"model": model} | score.to_dict() for score in comparison.scores]
                changed = list(map(asdict, comparison.changed))
                runs.append({"model": model, "settings": comparison.settings, "changed": changed})
        averages = [average.to_dict() for average in self.averages]
        return {"first": self.first, "results": results, "runs": runs, "averages": averages}


def compare_models(models: Mapping[str, Sequence[Evaluation]]) -> ModelComparison:
    if len(models) < 2:
        raise UsageError("there is only one model's run; name a second")
    (first, first_runs), *others = _find_shared_tasks(models).items()
    comparisons = {name: list(map(compare_two_runs, first_runs, runs)) for name, runs in others}
    for of_one_task in zip(*comparisons.values(), strict=True):
        for number in range(len(of_one_task[0].scores)):
            scores = _apply_holm_correction(
                [comparison.scores[number] for comparison in of_one_task]
            )
            for comparison, score in zip(of_one_task, scores, strict=True):
                comparison.scores[number] = score
    averages = [
        average
        for name, by_task in comparisons.items()
        for average in _compare_mean_scores(name, first_runs, by_task)
    ]
    return ModelComparison(first, comparisons, _apply_holm_correction(averages))


_Tested = TypeVar("_Tested", ScoreComparison, MeanScoreDifference)


def _apply_holm_correction(tests: Sequence[_Tested]) -> list[_Tested]:
    adjusted = add_holm_adjusted_p_values([test.overall for test in tests])
    return [replace(test, overall=overall) for test, overall in zip(tests, adjusted, strict=True)]


def _find_shared_tasks(models: Mapping[str, Sequence[Evaluation]]) -> dict[str, list[Evaluation]]:
    """Keep each model's runs on the tasks that every model ran.

    If each model has a single run, all stay, since a task may have been renamed.
    """
    if all(len(runs) == 1 for runs in models.values()):
        return {name: list(runs) for name, runs in models.items()}
    by_task = {name: {run.task.name: run for run in runs} for name, runs in models.items()}
    tasks = dict.fromkeys(task for runs in by_task.values() for task in runs)
    shared = [task for task in tasks if all(task in runs for runs in by_task.values())]
    if not shared or any(len(by_task[name]) < len(runs) for name, runs in models.items()):
        raise UsageError(f"{' and '.join(models)} hold different runs; name one run of each")
    if lacking := [task for task in tasks if task not in shared]:
        log.warning("Left out, as not every model has them: %s", ", ".join(lacking))
    return {name: [runs[task] for task in shared] for name, runs in by_task.items()}


def _compare_mean_scores(
    model: str, runs: Sequence[Evaluation], comparisons: Sequence[TwoRunComparison]
) -> Iterator[MeanScoreDifference]:
    """Yield the difference in two models' mean scores, for each benchmark suite with a mean.

    If there is no such suite, yield the difference in the mean of the tasks' main scores.
    """

    def average(
        title: str, scores: list[ScoreComparison], weights: list[float]
    ) -> MeanScoreDifference:
        names = list(dict.fromkeys(score.result.benchmark for score in scores))
        counts = [score.counts for score in scores]
        return MeanScoreDifference(
            model, title, names, compare_weighted_mean_scores(counts, weights)
        )

    by_task = dict(zip((run.task.name for run in runs), comparisons, strict=True))
    sections = [section for section in build_results_table(runs).sections if section.means]
    for section in sections:
        rows = [line.row for line in section.lines if line.row.averaged]
        scores = [by_task[row.full_name].find_score(row.score) for row in rows]
        yield average(section.means[0].row.title, scores, compute_macro_average_weights(rows))
    if not sections and len(runs) > 1 and not any(run.headline.is_lower_better for run in runs):
        headlines = [comparison.scores[0] for comparison in comparisons]
        yield average("mean", headlines, [1 / len(runs)] * len(runs))


def compare(*runs: Runs) -> dict[str, Any]:
    """Test whether evaluation runs' scores differ significantly from the first argument's.

    Return what `spanwise compare --json` prints. A single argument is split into the runs of its
    models.

    >>> pipeline = spanwise.Pipeline.from_config("examples/config.yaml")
    >>> first = spanwise.evaluate(pipeline, gold="examples/gold.jsonl")
    >>> second = spanwise.evaluate(pipeline, gold="examples/gold.jsonl", min_confidence=0.5)
    >>> round(compare(first, second)["results"][0]["difference"], 1)
    -13.9
    """
    return compare_evaluation_runs(runs).to_dict()


def compare_evaluation_runs(arguments: Sequence[Runs]) -> ModelComparison:
    """Compare sets of evaluation runs with the first set, by paired significance tests.

    A set that has a task twice is split by model.
    """
    sides: list[tuple[str, list[Evaluation]]] = []
    for argument in arguments:
        runs = list(load_evaluations(argument, []))
        groups = group_runs_by_model(runs)
        is_one_side = len({run.task.name for run in runs}) == len(runs)
        ordered = [run for group in groups.values() for run in group]
        sides += [(" + ".join(groups), ordered)] if is_one_side else groups.items()
    if len(dict(sides)) < len(sides):
        sides = [
            (f"{number}: {runs[0].title}", runs) for number, (_, runs) in enumerate(sides, start=1)
        ]
    return compare_models(dict(sides))
