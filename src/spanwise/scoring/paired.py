"""Test whether two systems differ, given their results on the same documents."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from spanwise.scoring.metrics import (
    Array,
    Formula,
    bootstrap_interval,
    bootstrap_metric,
    nan_to_none,
)

_PERMUTATIONS = 9999
_PERMUTATIONS_AT_ONCE = 500
_ROUNDING = 1e-9


@dataclass(frozen=True)
class ScoreDifference:
    """A comparison of the scores of two systems, A and B, on the same documents."""

    a: float | None
    b: float | None
    difference: float | None
    """B's score minus A's."""
    interval: tuple[float, float] | None
    """The 95% interval of the difference, from a paired bootstrap over documents."""
    p: float | None
    """The two-sided p-value, from randomly swapping the systems' answers by document."""
    p_adjusted: float | None = None
    """The p-value after Holm's adjustment for the other comparisons that were made."""


@dataclass(frozen=True)
class PairedSystemCounts:
    """Two systems' per-document counts and their metric, for a paired significance test."""

    a: Array
    b: Array
    formula: Formula
    sample: str = ""
    """The name of the set of documents.

    Scores that share it have the same rows in the same order.
    """

    @property
    def scores(self) -> Array:
        return np.array([self.formula(counts.sum(axis=0)) for counts in (self.a, self.b)])

    @property
    def differs(self) -> Any:
        """Return a mask of the documents on which two compared systems have different counts."""
        return (self.b != self.a).reshape(len(self.a), -1).any(axis=1)

    def resample(self, stream: int) -> Array:
        """Return two systems' score difference in each bootstrap sample, seeded by `stream`."""
        return bootstrap_metric(self.b, self.formula, stream) - bootstrap_metric(
            self.a, self.formula, stream
        )

    def swap(self, swaps: Array, documents: Any) -> Array:
        """Return two systems' score difference under each permutation of a permutation test.

        Each row of `swaps` says which documents' results the systems exchange. `documents` is the
        mask that selects the documents which may be swapped.
        """
        changes = (self.b - self.a).reshape(len(self.a), -1)[documents]
        total_a, total_b = self.a.sum(axis=0), self.b.sum(axis=0)
        moved = (swaps @ changes).reshape(len(swaps), *total_a.shape)
        return self.formula(total_b - moved) - self.formula(total_a + moved)


def compare_system_scores(a: Array, b: Array, formula: Formula) -> ScoreDifference:
    """Compare two systems on one metric: their difference, its confidence interval and p-value."""
    return compare_weighted_mean_scores([PairedSystemCounts(a, b, formula)], [1])


def compare_weighted_mean_scores(
    scores: Sequence[PairedSystemCounts], weights: Sequence[float]
) -> ScoreDifference:
    """Compare two systems on a weighted mean of scores, with a confidence interval and p-value.

    Scores on the same set of documents are resampled together.
    """
    first, second = np.dot(weights, [score.scores for score in scores])
    if np.isnan(second - first):
        return ScoreDifference(nan_to_none(first), nan_to_none(second), None, None, None)
    bounds = None
    if all(len(score.a) > 1 for score in scores):
        samples = [score.sample for score in scores]
        resampled = [score.resample(samples.index(score.sample)) for score in scores]
        bounds = bootstrap_interval(np.dot(weights, resampled))
    p = permutation_test_p_value(scores, weights)
    return ScoreDifference(float(first), float(second), float(second - first), bounds, p)


def permutation_test_p_value(
    scores: Sequence[PairedSystemCounts], weights: Sequence[float]
) -> float:
    """Return the p-value of a paired permutation test, exact if few enough documents differ."""
    observed = abs(np.dot(weights, [score.scores[1] - score.scores[0] for score in scores]))
    differing: dict[str, Any] = {}
    for score in scores:
        differing[score.sample] = differing.get(score.sample, False) | score.differs
    sizes = {sample: int(mask.sum()) for sample, mask in differing.items()}
    size = sum(sizes.values())

    def count_as_large(swaps: Array) -> int:
        parts = dict(zip(sizes, np.split(swaps, np.cumsum([*sizes.values()])[:-1], 1), strict=True))
        swapped = [score.swap(parts[score.sample], differing[score.sample]) for score in scores]
        return int((abs(np.dot(weights, swapped)) >= observed - _ROUNDING).sum())

    if 2**size <= _PERMUTATIONS:
        every = (np.arange(2**size)[:, np.newaxis] >> np.arange(size)) & 1
        return float(count_as_large(every.astype(float)) / 2**size)
    rng = np.random.default_rng(0)
    count = 0
    for done in range(0, _PERMUTATIONS, _PERMUTATIONS_AT_ONCE):
        rows = min(_PERMUTATIONS_AT_ONCE, _PERMUTATIONS - done)
        count += count_as_large(rng.integers(2, size=(rows, size)).astype(float))
    return (count + 1) / (_PERMUTATIONS + 1)


def add_holm_adjusted_p_values(differences: Sequence[ScoreDifference]) -> list[ScoreDifference]:
    """Add Holm-adjusted p-values to a set of comparisons between systems."""
    adjusted = iter(
        holm_adjust_p_values([result.p for result in differences if result.p is not None])
    )
    return [
        result if result.p is None else replace(result, p_adjusted=next(adjusted))
        for result in differences
    ]


def holm_adjust_p_values(p_values: list[float]) -> list[float]:
    """Adjust p-values for multiple comparisons, by Holm's method."""
    adjusted = [0.0] * len(p_values)
    highest = 0.0
    for rank, index in enumerate(np.argsort(p_values)):
        highest = adjusted[index] = min(max(highest, (len(p_values) - rank) * p_values[index]), 1)
    return adjusted
