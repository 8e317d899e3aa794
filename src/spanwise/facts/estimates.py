"""Estimate true counts from a model's counts and a random sample that people corrected.

This is prediction-powered inference with a tuned weight (PPI++; Angelopoulos, Duchi and Zrnic
2023), for a population whose size is known.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from spanwise.scoring.metrics import Array
from spanwise.scoring.proportions import Z_95, bound_count

_RESAMPLES = 1000


class Estimate(NamedTuple):
    """An estimate of a true count, between its 95% bounds."""

    value: float
    low: int
    high: int


class FactTally(NamedTuple):
    """In how many documents the model finds a fact, and what the sample says."""

    found: int
    found_in_sample: int = 0
    confirmed: int = 0
    """The sampled documents in which both the model and the people find it."""
    missed: int = 0


@dataclass(frozen=True)
class SampleDesign:
    """A random sample of some documents."""

    population: int
    size: int
    precision: float
    """The share of all the model's findings in the sample that people confirmed."""

    def estimate(self, tally: FactTally) -> Estimate:
        """Estimate how many documents state one fact.

        A model says yes or no, for which PPI++ comes to this: correct its yeses and its noes, each
        by their own share in the sample. A rare fact has hardly a yes there, so it starts from the
        model's precision. Exact bounds on the two parts are joined as Zou and Donner (2008) do.
        """
        found, checked, confirmed, missed = tally
        noes, checked_noes = self.population - found, self.size - checked
        share_right = (confirmed + self.precision) / (checked + 1)
        value = confirmed + (found - checked) * share_right + missed * noes / max(checked_noes, 1)
        parts = [(confirmed, checked, found), (missed, checked_noes, noes)]
        bounds = np.array([bound_count(*part) for part in parts])
        # Of a part without any sampled document, nothing is known but its bounds.
        centres = np.array(
            [[seen * size / sampled] * 2 if sampled else [0, size] for seen, sampled, size in parts]
        )
        below, above = np.hypot(*(bounds - centres))
        low, high = centres.sum(0) + np.array([-below, above])
        return _round_outwards(value, min(low, value), max(high, value))

    def estimate_total(
        self, stated: Sequence[int], found: Sequence[int], total: int, squares: int
    ) -> Estimate:
        """Estimate how many facts all the documents state, counted once in each.

        `stated` and `found` are the people's and the model's counts in each sampled document.
        `total` and `squares` are the sum of the model's counts in all, and that of their squares.
        """
        true, predicted = np.array(stated), np.array(found)
        population, size, rest = self.population, self.size, self.population - self.size
        if not rest:
            return Estimate(float(true.sum()), int(true.sum()), int(true.sum()))
        variance = (squares - total**2 / population) / (population - 1)
        covariance = np.mean((true - true.mean()) * (predicted - predicted.mean()))
        weight = np.clip(covariance / variance * rest / population, 0, 1) if variance else 0
        gap = (total - predicted.sum()) / rest - predicted.mean()
        value = max(population * (true.mean() + weight * gap), true.sum())
        residuals = true - weight * population / rest * predicted
        error = math.sqrt(population * rest) * _find_standard_error(residuals)
        below, above = _find_quantiles(residuals)
        # Most samples lack the few documents with the most facts, so allow for one more such.
        unseen = rest / (size + 1) * (residuals.max() - residuals.mean())
        return _round_outwards(
            value, max(value - below * error, true.sum()), value + above * error + unseen
        )

    def count_documents_to_halve(self) -> int:
        """Return how many more documents would make an interval about half as wide."""
        unknown = 1 / self.size - 1 / self.population
        return math.ceil(round(1 / (1 / self.population + unknown / 4) - self.size, 6))


def _round_outwards(value: float, low: float, high: float) -> Estimate:
    return Estimate(round(float(value), 1), math.floor(low + 1e-9), math.ceil(high - 1e-9))


def _find_standard_error(residuals: Array) -> Array:
    """The added errors keep a sample that happens to have none from claiming certainty."""
    size = residuals.shape[-1]
    return np.asarray(np.sqrt((residuals.var(-1) + Z_95**2 / size) / max(size - 2, 1)))


def _find_quantiles(residuals: Array) -> tuple[float, float]:
    """Return how many standard errors the interval reaches down and up.

    A few documents state many facts, so the normal curve is too narrow on one side. A studentised
    bootstrap finds out how much. It only ever widens the interval.
    """
    draws = np.random.default_rng(0).choice(residuals, (_RESAMPLES, len(residuals)))
    scores = (draws.mean(-1) - residuals.mean()) / _find_standard_error(draws)
    lowest, highest = np.quantile(scores, [0.025, 0.975])
    least = Z_95 + 2.4 / max(len(residuals) - 2, 1)  # This is close to Student's quantile.
    return max(highest, least), max(-lowest, least)
