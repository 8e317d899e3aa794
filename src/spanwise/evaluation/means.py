"""Average several results, and describe how they spread."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from statistics import fmean, pstdev
from typing import Self

import numpy as np

from spanwise.core.hashing import fingerprint_json
from spanwise.evaluation.result import Evaluation
from spanwise.scoring.metrics import Array, bootstrap_interval
from spanwise.scoring.result import Result


@dataclass(frozen=True)
class ScoreStatistics:
    """The mean and the variation of one score over several runs on the same documents."""

    scores: list[float | None]
    mean: float | None
    interval: tuple[float, float] | None
    """The mean's 95% interval, from a bootstrap over documents."""
    max: float | None = None
    min: float | None = None
    deviation: float | None = None
    """The population standard deviation of the runs' scores."""

    @classmethod
    def of(cls, results: Sequence[Result]) -> Self:
        return cls.over([result.score for result in results], average_bootstrap_samples(results))

    @classmethod
    def over(cls, scores: list[float | None], resampled: Array | None) -> Self:
        defined = [score for score in scores if score is not None]
        if len(defined) < len(scores):
            return cls(scores, None, None)
        bounds = None if resampled is None else bootstrap_interval(resampled)
        return cls(scores, fmean(defined), bounds, max(defined), min(defined), pstdev(defined))

    @classmethod
    def of_change(cls, before: Sequence[Result], after: Sequence[Result]) -> Self:
        """Summarise score changes between two sets of runs, with a paired bootstrap interval."""
        changes = [
            None if old.score is None or new.score is None else new.score - old.score
            for old, new in zip(before, after, strict=True)
        ]
        earlier = average_bootstrap_samples(before)
        later = average_bootstrap_samples(after)
        return cls.over(changes, None if earlier is None or later is None else later - earlier)


def mean_or_none(figures: Iterable[float | None]) -> float | None:
    """Return the mean of some numbers, or None if any of them is None."""
    listed = list(figures)
    defined = [figure for figure in listed if figure is not None]
    return fmean(defined) if len(defined) == len(listed) else None


def average_bootstrap_samples(results: Sequence[Result]) -> Array | None:
    samples = [result.resampled for result in results if result.resampled is not None]
    return np.mean(samples, axis=0) if len(samples) == len(results) else None


def average_score_results(
    results: Sequence[Result], benchmark: str, name: str, documents: int
) -> Result:
    spread = ScoreStatistics.of(results)
    metrics = {result.metric.removeprefix("mean-") for result in results}
    signatures = [result.signature for result in results]
    matches = {result.match for result in results}
    return Result(
        benchmark=benchmark,
        name=name,
        metric=f"mean-{metrics.pop()}" if len(metrics) == 1 else "mean",
        match=matches.pop() if len(matches) == 1 else None,
        score=spread.mean,
        interval=spread.interval,
        documents=documents,
        signature=f"{benchmark}|signatures:{fingerprint_json(signatures)}",
        precision=mean_or_none(result.precision for result in results),
        recall=mean_or_none(result.recall for result in results),
        resampled=average_bootstrap_samples(results),
        target_precision=results[0].target_precision,
    )


def average_over_prompt_wordings(run: Evaluation, name: str | None = None) -> Result | None:
    """Return a run's named score (by default its main one), averaged over any prompt wordings."""
    results = [result for wording in run.wordings if (result := wording.find_result(name))]
    if len(results) < 2:
        return next(iter(results), None)
    first = results[0]
    averaged = average_score_results(results, first.benchmark, first.name, first.documents)
    return replace(averaged, metric=first.metric, signature=first.signature)
