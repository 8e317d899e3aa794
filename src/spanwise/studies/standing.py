"""Our results on a suite's benchmarks, set in its paper's table."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from spanwise.benchmarks import catalogue
from spanwise.benchmarks.catalogue import Row, Suite
from spanwise.runs.evaluation import Evaluation
from spanwise.runs.gold import fingerprint
from spanwise.scoring.metrics import figure, interval
from spanwise.scoring.result import Result


@dataclass(frozen=True)
class Standing:
    suite: Suite
    rows: list[tuple[Row, Result]]
    average: Result | None
    """Only when every benchmark of the suite was run."""
    departures: list[str]
    """How the runs differ from the paper's."""


def standings(evaluations: Iterable[Evaluation]) -> Iterator[Standing]:
    """One for each suite of which some test split was run."""
    results: dict[str, dict[tuple[str, str], Result]] = defaultdict(dict)
    departures: dict[str, dict[str, None]] = defaultdict(dict)
    for evaluation in evaluations:
        if setting := evaluation.setting:
            departures[setting.suite] |= dict.fromkeys(setting.departures)
            for result in evaluation.results:
                results[setting.suite][result.benchmark, result.name] = result
    for name, found in results.items():
        suite = catalogue.suite(name)
        rows = [
            (row, found[key]) for row in suite.rows if (key := (row.benchmark, row.score)) in found
        ]
        counted = [(row, result) for row, result in rows if row.averaged]
        whole = len(counted) == sum(row.averaged for row in suite.rows)
        average = _average(name, [result for _, result in counted]) if whole else None
        yield Standing(suite, rows, average, list(departures[name]))


def _average(suite: str, results: Sequence[Result]) -> Result:
    """Each benchmark counts once, as the mean of its scores."""
    names = [result.benchmark for result in results]
    weights = [1 / names.count(name) for name in names]

    def mean(figures: Iterable[float | None]) -> float | None:
        return figure(np.average(np.array(list(figures), dtype=float), weights=weights))

    samples = [result.resampled for result in results if result.resampled is not None]
    resampled = np.average(samples, axis=0, weights=weights) if len(samples) == len(names) else None
    return Result(
        benchmark=suite,
        name="average",
        metric="mean-f1",
        match=None,
        score=mean(result.score for result in results),
        interval=None if resampled is None else interval(resampled),
        documents=sum({result.benchmark: result.documents for result in results}.values()),
        signature=f"{suite}|signatures:{fingerprint([result.signature for result in results])}",
        precision=mean(result.precision for result in results),
        recall=mean(result.recall for result in results),
    )
