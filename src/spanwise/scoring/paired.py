"""Test whether two systems differ, given their results on the same documents."""

from dataclasses import dataclass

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


def difference(a: Array, b: Array, formula: Formula) -> Difference:
    """Compare two systems. `a` and `b` hold each system's counts, with a row for each document."""
    first = formula(a.sum(axis=0))
    second = formula(b.sum(axis=0))
    if np.isnan(second - first):
        return Difference(float_or_none(first), float_or_none(second), None, None, None)
    bounds = interval(resample(b, formula) - resample(a, formula)) if len(a) > 1 else None
    return Difference(
        float(first), float(second), float(second - first), bounds, p_value(a, b, formula)
    )


def p_value(a: Array, b: Array, formula: Formula) -> float:
    """Run a paired permutation test, which is exact if few enough documents differ."""
    changes = (b - a).reshape(len(a), -1)
    changes = changes[changes.any(axis=1)]
    total_a = a.sum(axis=0)
    total_b = b.sum(axis=0)
    size = len(changes)
    observed = abs(formula(total_b) - formula(total_a))

    def as_large(swaps: Array) -> int:
        moved = (swaps @ changes).reshape(len(swaps), *total_a.shape)
        return int(
            (abs(formula(total_b - moved) - formula(total_a + moved)) >= observed - _ROUNDING).sum()
        )

    if 2**size <= _PERMUTATIONS:
        every = (np.arange(2**size)[:, np.newaxis] >> np.arange(size)) & 1
        return float(as_large(every.astype(float)) / 2**size)
    rng = np.random.default_rng(0)
    blocks = (min(_AT_ONCE, _PERMUTATIONS - done) for done in range(0, _PERMUTATIONS, _AT_ONCE))
    count = sum(as_large(rng.integers(2, size=(rows, size)).astype(float)) for rows in blocks)
    return (count + 1) / (_PERMUTATIONS + 1)


def holm_adjust(p_values: list[float]) -> list[float]:
    """Adjust p-values for multiple comparisons, by Holm's method."""
    adjusted = [0.0] * len(p_values)
    highest = 0.0
    for rank, index in enumerate(np.argsort(p_values)):
        highest = adjusted[index] = min(max(highest, (len(p_values) - rank) * p_values[index]), 1)
    return adjusted
