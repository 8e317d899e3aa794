"""What a random sample says about a share of a whole: intervals, and an exact test."""

import math
from bisect import bisect_left
from functools import lru_cache

import numpy as np

Z_95 = 1.96
_TAIL = 0.025


def compute_wilson_interval(
    right: int, judged: int, total: float = math.inf
) -> tuple[float, float, float]:
    """Return a sample's proportion between its 95% Wilson bounds, in a population of `total`."""
    share = right / judged
    if judged >= total:
        return share, share, share
    spread = Z_95**2 * (1 - (judged - 1) / (total - 1)) / judged
    centre = (share + spread / 2) / (1 + spread)
    half = math.sqrt(spread * share * (1 - share) + spread**2 / 4) / (1 + spread)
    lowest, highest = right / total, 1 - (judged - right) / total
    low = max(centre - half, lowest) if right else 0
    return low, share, min(centre + half, highest) if right < judged else 1


@lru_cache(maxsize=100_000)
def bound_count(found: int, sampled: int, total: int) -> tuple[int, int]:
    """Return 95% bounds on how many of `total` things have a property that a sample `found`.

    They are the hypergeometric's mid-p bounds, which hold even if the sample has none.
    """

    def find_most(seen: int) -> int:
        def is_too_many(count: int) -> bool:
            fewest = max(sampled - (total - count), 0)
            chances = [
                math.exp(
                    _log_choose(count, each)
                    + _log_choose(total - count, sampled - each)
                    - _log_choose(total, sampled)
                )
                for each in range(fewest, seen + 1)
            ]
            return sum(chances) - chances[-1] / 2 <= _TAIL

        return seen + bisect_left(
            range(seen + 1, seen + total - sampled + 1), True, key=is_too_many
        )

    return total - find_most(sampled - found), find_most(found)


def compute_binomial_tail(most: int, trials: int, chance: float) -> float:
    """Return the probability of at most `most` successes."""
    if not 0 < chance < 1:
        return float(chance <= 0 or most >= trials)
    counts = np.arange(min(most, trials) + 1)
    ways = np.cumsum(np.log((trials - counts[1:] + 1) / counts[1:]))
    logs = np.append(0, ways) + counts * math.log(chance) + (trials - counts) * math.log1p(-chance)
    return float(np.exp(logs).sum())


def compute_fisher_p_value(count: int, total: int, other: int, other_total: int) -> float:
    """Test whether two shares differ, by doubling the smaller tail of Fisher's exact test."""
    both = count + other
    all_ways = _log_choose(total + other_total, both)
    if count * other_total > other * total:
        tail = range(count, min(total, both) + 1)
    else:
        tail = range(max(both - other_total, 0), count + 1)
    ways = (_log_choose(total, own) + _log_choose(other_total, both - own) for own in tail)
    return min(2 * sum(math.exp(each - all_ways) for each in ways), 1)


def _log_choose(total: int, chosen: int) -> float:
    return math.lgamma(total + 1) - math.lgamma(chosen + 1) - math.lgamma(total - chosen + 1)
