"""Average several results, and describe how they spread."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from statistics import fmean, pstdev
from typing import Any, Self

import numpy as np

from spanwise.core.hashing import fingerprint_json
from spanwise.scoring.metrics import Array, bootstrap_interval
from spanwise.scoring.result import FieldScore, LabelScore, Result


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
        spread = cls.over([result.score for result in results], average_bootstrap_samples(results))
        own = [each.interval for each in results if each.interval]
        if own and spread.mean is not None and len({*(spread.interval or ())}) < 2:
            low, high = np.mean(own, axis=0)  # The bootstrap is missing, or sees no doubt.
            return replace(spread, interval=(float(low), float(high)))
        return spread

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
        **_average_run_by_run(results),
    )


def _average_run_by_run(results: Sequence[Result]) -> dict[str, Any]:
    """Return the mean of some results for each seed, and their deviation, if all have as many."""
    if not results[0].runs or len({len(result.runs) for result in results}) > 1:
        return {}
    runs = list(map(mean_or_none, zip(*(result.runs for result in results), strict=True)))
    return {"runs": runs, "deviation": ScoreStatistics.over(runs, None).deviation}


def average_seeds(results: Sequence[Result]) -> Result:
    """Return the first of several runs' results, with the means and the deviation of all."""
    spread = ScoreStatistics.of(results)
    names = "precision", "recall", "tp", "fp", "fn", "labels", "fields"
    return replace(
        results[0],
        **{name: _average_figures([getattr(each, name) for each in results]) for name in names},
        score=spread.mean,
        interval=spread.interval,
        runs=spread.scores,
        deviation=spread.deviation,
        resampled=average_bootstrap_samples(results),
    )


def _average_figures(figures: Sequence[Any]) -> Any:
    """Average numbers, or else the entries of tables or the attributes of scores."""
    first = figures[0]
    if isinstance(first, dict):
        keys = dict.fromkeys(key for table in figures for key in table)
        return {
            key: _average_figures([each[key] for each in figures if key in each]) for key in keys
        }
    if isinstance(first, LabelScore | FieldScore):
        return replace(first, **_average_figures(list(map(asdict, figures))))
    return round(fmean(figures)) if isinstance(first, int) else mean_or_none(figures)
