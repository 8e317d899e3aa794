"""Whether two systems differ, judged on the same documents."""

from dataclasses import dataclass

import numpy as np

from spanwise.scoring.metrics import Array, Formula, figure, interval, resample

_PERMUTATIONS = 9999
_AT_ONCE = 500
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Difference:
    a: float | None
    b: float | None
    difference: float | None
    """B less A."""
    interval: tuple[float, float] | None
    """95%, from a paired bootstrap over documents."""
    p: float | None
    """Two-sided, from swapping the two systems' answers on documents."""


def difference(a: Array, b: Array, formula: Formula) -> Difference:
    """`a` and `b` are each document's sums."""
    first, second = formula(a.sum(axis=0)), formula(b.sum(axis=0))
    if np.isnan(second - first):
        return Difference(figure(first), figure(second), None, None, None)
    between = interval(resample(b, formula) - resample(a, formula)) if len(a) > 1 else None
    return Difference(
        float(first), float(second), float(second - first), between, p_value(a, b, formula)
    )


def p_value(a: Array, b: Array, formula: Formula) -> float:
    """Exact, if few enough documents differ for every swap to be tried."""
    changes = (b - a).reshape(len(a), -1)
    changes = changes[changes.any(axis=1)]
    total_a, total_b, size = a.sum(axis=0), b.sum(axis=0), len(changes)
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


def holm(p_values: list[float]) -> list[float]:
    """Adjusted, so that of many tests together, one is wrongly below 0.05 only that often."""
    adjusted, highest = [0.0] * len(p_values), 0.0
    for rank, index in enumerate(np.argsort(p_values)):
        highest = adjusted[index] = min(max(highest, (len(p_values) - rank) * p_values[index]), 1)
    return adjusted
