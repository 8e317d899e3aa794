"""Metrics, each defined as counts for each document and a formula over their sum.

That lets the bootstrap be written once, over those counts, for every metric.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from spanwise.scoring.proportions import compute_wilson_interval

Array = NDArray[np.float64]
Formula = Callable[[Array], Array]
"""A function from summed counts to a percentage, which is NaN if it is undefined.

Most formulas take an array of shape `(..., classes, 3)` that holds tp, fp and fn.
"""

_RESAMPLES = 1000
_BOOTSTRAP_SEED = 0
_ROUNDING = 1e-12


def _percentage_or_nan(part: Array, whole: Array) -> Array:
    shares = np.full(np.shape(whole), np.nan)
    np.divide(100 * part, whole, out=shares, where=whole > 0)
    return shares


def precision(counts: Array) -> Array:
    tp, fp, _ = np.moveaxis(counts.sum(axis=-2), -1, 0)
    return _percentage_or_nan(tp, tp + fp)


def recall(counts: Array) -> Array:
    """Compute recall. If each item has exactly one answer, this is also accuracy."""
    tp, _, fn = np.moveaxis(counts.sum(axis=-2), -1, 0)
    return _percentage_or_nan(tp, tp + fn)


def f1(counts: Array) -> Array:
    tp, fp, fn = np.moveaxis(counts.sum(axis=-2), -1, 0)
    return _percentage_or_nan(2 * tp, 2 * tp + fp + fn)


def compute_precision_recall_f1(counts: Array) -> tuple[float | None, float | None, float | None]:
    """Return the precision, recall and F1 of one row of tp, fp and fn."""
    row = counts[np.newaxis]
    return nan_to_none(precision(row)), nan_to_none(recall(row)), nan_to_none(f1(row))


def compute_percentage(sums: Array) -> Array:
    """Compute a percentage from two sums: a part and its whole."""
    return _percentage_or_nan(sums[..., 0], sums[..., 1])


def pearson_correlation(sums: Array) -> Array:
    """Compute Pearson's r from summed moments. A missing prediction counts as the mean one.

    `answers.sum_pearson_moments` supplies the sums.
    """
    answered, x, xx, xy, y_answered, items, y, yy = np.moveaxis(sums, -1, 0)
    mean = x / np.maximum(answered, 1)
    spreads = np.array([xx - x * mean, yy - y * y / np.maximum(items, 1)])
    varied = spreads > _ROUNDING * np.array([xx, yy])
    return _percentage_or_nan(
        xy - mean * y_answered, np.sqrt(np.where(varied, spreads, 0).prod(axis=0))
    )


def macro_average(formula: Formula) -> Formula:
    """Turn a metric into its macro average over the classes that are predicted or in the gold."""

    def averaged(counts: Array) -> Array:
        by_class = np.nan_to_num(formula(counts[..., np.newaxis, :]))
        present = (counts.sum(axis=-1) > 0).sum(axis=-1)
        return _percentage_or_nan(by_class.sum(axis=-1) / 100, present.astype(float))

    return averaged


def bootstrap_metric(counts: Array, formula: Formula, stream: int = 0) -> Array:
    """Compute a metric on bootstrap samples of the documents, which are the rows of `counts`."""
    size = len(counts)
    rng = np.random.default_rng([_BOOTSTRAP_SEED, stream])
    flat = counts.reshape(size, -1)
    sums = [
        np.bincount(rng.integers(size, size=size), minlength=size) @ flat for _ in range(_RESAMPLES)
    ]
    return formula(np.reshape(sums, (_RESAMPLES, *counts.shape[1:])))


def bootstrap_interval(resampled: Array) -> tuple[float, float] | None:
    """Return the 95% percentile confidence interval of a metric's bootstrap samples."""
    defined = resampled[~np.isnan(resampled)]
    if not len(defined):
        return None
    low, high = np.percentile(defined, [2.5, 97.5])
    return float(low), float(high)


def widen_unanimous_interval(
    interval: tuple[float, float] | None, counts: Array
) -> tuple[float, float] | None:
    """Give Wilson's interval if the documents are all right or all wrong, and else `interval`.

    A bootstrap sees no doubt in those.
    """
    if interval is None or interval not in ((0, 0), (100, 100)):
        return interval
    counted = int(counts.reshape(len(counts), -1).any(axis=1).sum())
    return wilson_interval(counted if interval[0] else 0, counted)


def wilson_interval(count: int, total: int) -> tuple[float, float]:
    """Return the 95% Wilson confidence interval of a proportion, in percent."""
    low, _, high = compute_wilson_interval(count, total)
    return 100 * low, 100 * high


def nan_to_none(value: Array | float) -> float | None:
    return None if np.isnan(value) else float(value)
