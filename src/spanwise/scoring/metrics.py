"""A metric is counts for each document, then a formula over their sum.

So the bootstrap is written once, over those counts, for every metric.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Formula = Callable[[Array], Array]
"""From sums to percent, or NaN if undefined. Most take `(..., classes, 3)`, as tp, fp and fn."""

RESAMPLES = 1000
_BOOTSTRAP_SEED = 0
_ROUNDING = 1e-12


def _percent(part: Array, whole: Array) -> Array:
    shares = np.full(np.shape(whole), np.nan)
    np.divide(100 * part, whole, out=shares, where=whole > 0)
    return shares


def precision(counts: Array) -> Array:
    tp, fp, _ = np.moveaxis(counts.sum(axis=-2), -1, 0)
    return _percent(tp, tp + fp)


def recall(counts: Array) -> Array:
    """With one answer to each item, this is also accuracy."""
    tp, _, fn = np.moveaxis(counts.sum(axis=-2), -1, 0)
    return _percent(tp, tp + fn)


def f1(counts: Array) -> Array:
    tp, fp, fn = np.moveaxis(counts.sum(axis=-2), -1, 0)
    return _percent(2 * tp, 2 * tp + fp + fn)


def rate(sums: Array) -> Array:
    """From a part and its whole."""
    return _percent(sums[..., 0], sums[..., 1])


def pearson(sums: Array) -> Array:
    """From `answers.moments`. An unanswered item counts as the mean of the answers that came."""
    answered, x, xx, xy, y_answered, items, y, yy = np.moveaxis(sums, -1, 0)
    mean = x / np.maximum(answered, 1)
    spreads = np.array([xx - x * mean, yy - y * y / np.maximum(items, 1)])
    varied = spreads > _ROUNDING * np.array([xx, yy])
    return _percent(xy - mean * y_answered, np.sqrt(np.where(varied, spreads, 0).prod(axis=0)))


def macro(formula: Formula) -> Formula:
    """The mean over the classes that were predicted or are in the gold."""

    def averaged(counts: Array) -> Array:
        each = np.nan_to_num(formula(counts[..., np.newaxis, :]))
        present = (counts.sum(axis=-1) > 0).sum(axis=-1)
        return _percent(each.sum(axis=-1) / 100, present.astype(float))

    return averaged


def resample(counts: Array, formula: Formula, stream: int = 0) -> Array:
    """The formula on bootstrap samples of the documents, which are `counts`' first axis."""
    size, rng = len(counts), np.random.default_rng([_BOOTSTRAP_SEED, stream])
    flat = counts.reshape(size, -1)
    sums = [
        np.bincount(rng.integers(size, size=size), minlength=size) @ flat for _ in range(RESAMPLES)
    ]
    return formula(np.reshape(sums, (RESAMPLES, *counts.shape[1:])))


def interval(resampled: Array) -> tuple[float, float] | None:
    """The 95% percentile interval."""
    defined = resampled[~np.isnan(resampled)]
    if not len(defined):
        return None
    low, high = np.percentile(defined, [2.5, 97.5])
    return float(low), float(high)


def figure(value: Array | float) -> float | None:
    return None if np.isnan(value) else float(value)
