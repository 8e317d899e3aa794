"""Test whether two systems differ, given their results on the same documents."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from spanwise.scoring.metrics import Array, Formula, float_or_none, interval, resample

_PERMUTATIONS = 9999
_AT_ONCE = 500
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Difference:
    a: float | None
    b: float | None
    difference: float | None
    """This is B's score minus A's."""
    interval: tuple[float, float] | None
    """This 95% interval comes from a paired bootstrap over documents."""
    p: float | None
    """This two-sided p-value comes from randomly swapping the systems' answers by document."""
    p_adjusted: float | None = None
    """This is that value after Holm's adjustment for the other comparisons that were made."""


@dataclass(frozen=True)
class Paired:
    """These are two systems' counts, with a row for each document, and the formula of a score."""

    a: Array
    b: Array
    formula: Formula
    sample: str = ""
    """Scores that have the same sample are of the same documents, in the same order."""

    @property
    def scores(self) -> Array:
        return np.array([self.formula(each.sum(axis=0)) for each in (self.a, self.b)])

    @property
    def differs(self) -> Any:
        """Tell for each document whether the systems differ in it."""
        return (self.b != self.a).reshape(len(self.a), -1).any(axis=1)

    def resample(self, stream: int) -> Array:
        return resample(self.b, self.formula, stream) - resample(self.a, self.formula, stream)

    def swap(self, swaps: Array, documents: Any) -> Array:
        """Return the difference after each row of swaps, whose columns are these documents."""
        changes = (self.b - self.a).reshape(len(self.a), -1)[documents]
        total_a, total_b = self.a.sum(axis=0), self.b.sum(axis=0)
        moved = (swaps @ changes).reshape(len(swaps), *total_a.shape)
        return self.formula(total_b - moved) - self.formula(total_a + moved)


def difference(a: Array, b: Array, formula: Formula) -> Difference:
    """Compare two systems on one score."""
    return mean_difference([Paired(a, b, formula)], [1])


def mean_difference(scores: Sequence[Paired], weights: Sequence[float]) -> Difference:
    """Compare two systems on a weighted mean. Scores of one sample are drawn together."""
    first, second = np.dot(weights, [each.scores for each in scores])
    if np.isnan(second - first):
        return Difference(float_or_none(first), float_or_none(second), None, None, None)
    bounds = None
    if all(len(each.a) > 1 for each in scores):
        samples = [each.sample for each in scores]
        bounds = interval(np.dot(weights, [e.resample(samples.index(e.sample)) for e in scores]))
    p = p_value(scores, weights)
    return Difference(float(first), float(second), float(second - first), bounds, p)


def p_value(scores: Sequence[Paired], weights: Sequence[float]) -> float:
    """Run a paired permutation test, which is exact if few enough documents differ."""
    observed = abs(np.dot(weights, [each.scores[1] - each.scores[0] for each in scores]))
    differing: dict[str, Any] = {}
    for each in scores:
        differing[each.sample] = differing.get(each.sample, False) | each.differs
    sizes = {sample: int(own.sum()) for sample, own in differing.items()}
    size = sum(sizes.values())

    def count_as_large(swaps: Array) -> int:
        parts = dict(zip(sizes, np.split(swaps, np.cumsum([*sizes.values()])[:-1], 1), strict=True))
        found = np.dot(weights, [e.swap(parts[e.sample], differing[e.sample]) for e in scores])
        return int((abs(found) >= observed - _ROUNDING).sum())

    if 2**size <= _PERMUTATIONS:
        every = (np.arange(2**size)[:, np.newaxis] >> np.arange(size)) & 1
        return float(count_as_large(every.astype(float)) / 2**size)
    rng = np.random.default_rng(0)
    blocks = (min(_AT_ONCE, _PERMUTATIONS - done) for done in range(0, _PERMUTATIONS, _AT_ONCE))
    count = sum(count_as_large(rng.integers(2, size=(rows, size)).astype(float)) for rows in blocks)
    return (count + 1) / (_PERMUTATIONS + 1)


def adjust(differences: Sequence[Difference]) -> list[Difference]:
    """Adjust each p-value for the number of these comparisons."""
    adjusted = iter(holm_adjust([each.p for each in differences if each.p is not None]))
    return [e if e.p is None else replace(e, p_adjusted=next(adjusted)) for e in differences]


def holm_adjust(p_values: list[float]) -> list[float]:
    """Adjust p-values for multiple comparisons, by Holm's method."""
    adjusted = [0.0] * len(p_values)
    highest = 0.0
    for rank, index in enumerate(np.argsort(p_values)):
        highest = adjusted[index] = min(max(highest, (len(p_values) - rank) * p_values[index]), 1)
    return adjusted
