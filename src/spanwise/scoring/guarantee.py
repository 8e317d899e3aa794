"""Find the confidence above which records have a wanted precision, as Learn then Test does.

To try every threshold and keep the best would often keep a lucky one. So thresholds are tested in a
fixed order, from strict to lenient, until one fails (Angelopoulos et al. 2021). That search starts
from a few places, which share the risk, since the strictest thresholds have too few records.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from spanwise.core.document import Document
from spanwise.core.record import CONFIDENCE, Record
from spanwise.scoring.align import Aligner
from spanwise.scoring.metrics import Array
from spanwise.scoring.proportions import compute_binomial_tail

_RISK = 0.005
"""Further texts vary by chance too. At this risk, as many as the gold has rarely fall short."""
_STARTS = 3
_MOST_THRESHOLDS = 200
_GROWTHS = (1.25, 1.5, 2, 3, 4, 6, 10, 15, 25, 50)
"""The multiples of the gold that are tried, to see if more of it would show the precision."""


@dataclass(frozen=True)
class PrecisionGuarantee:
    """A threshold at which precision is at least `target_precision`, with 95% confidence."""

    target_precision: float
    min_confidence: float | None = None
    recall_left: float | None = None
    """The percentage of the gold records that are found at the threshold."""
    documents_needed: int | None = None
    """Without a threshold, about how many more labelled documents would show one, if any would."""


def find_safe_threshold(
    aligner: Aligner, pairs: Sequence[tuple[Document, Document]], target: float
) -> PrecisionGuarantee:
    """Find the most lenient threshold that some pairs of gold and predictions can show."""
    score = aligner.score
    if score.unit != "record" or score.metric not in ("f1", "accuracy"):
        return PrecisionGuarantee(target)

    def get_confidence(record: Record) -> float:
        return 1 if aligner.task.has_confidence_field else record.get(CONFIDENCE, 1)

    units, wanted = [], 0
    for number, (gold, predicted) in enumerate(pairs):
        # Of equal records, the most confident must be the one that counts.
        records = sorted(predicted.records, key=get_confidence, reverse=not score.counts_once)
        alignment = aligner.align(gold, predicted.model_copy(update={"records": records}))
        units += [(number, get_confidence(unit.record), 0) for unit in alignment.hits]
        units += [(number, get_confidence(unit.record), 1) for unit in alignment.false]
        wanted += alignment.gold_count
    if not units:
        return PrecisionGuarantee(target)
    documents, confidences, is_wrong = np.array(units).T
    thresholds = np.unique(
        np.quantile(confidences, np.linspace(0, 1, _MOST_THRESHOLDS), method="lower")
    )[::-1]
    kept = [confidences >= threshold for threshold in thresholds]
    sizes = [_count_independent_records(documents[each], is_wrong[each]) for each in kept]
    counts = [int(each.sum()) for each in kept]
    if (last := _search(counts, sizes, target)) is not None:
        right = counts[last] - is_wrong[kept[last]].sum()
        threshold = _shorten(float(thresholds[last]), confidences[~kept[last]].max(initial=-1))
        return PrecisionGuarantee(target, threshold, float(100 * right / wanted))
    # More gold can help only where the precision that is seen is above the target.
    is_promising = any(wrong < (1 - target) * total for wrong, total in sizes)
    for growth in _GROWTHS if is_promising else ():
        grown = [(wrong * growth, total * growth) for wrong, total in sizes]
        if _search([round(each * growth) for each in counts], grown, target) is not None:
            return PrecisionGuarantee(target, documents_needed=math.ceil(len(pairs) * (growth - 1)))
    return PrecisionGuarantee(target)


def _shorten(threshold: float, next_lower: float) -> float:
    """Drop those digits of a threshold, after the third, that keep no other record out."""
    cuts = (math.floor(threshold * 10**digits) / 10**digits for digits in range(3, 16))
    return next((cut for cut in cuts if next_lower < cut <= threshold), threshold)


def _count_independent_records(documents: Array, is_wrong: Array) -> tuple[float, float]:
    """Count the wrong records and all, discounted as far as errors come together in documents."""
    share, owners = is_wrong.mean(), documents.astype(int)
    clustered = np.square(np.bincount(owners, is_wrong - share)).sum()
    independent = len(is_wrong) * share * (1 - share)
    # Without both kinds of record, nothing says that a document's are independent.
    effect = clustered / independent if independent else len(owners) / len(set(owners))
    return is_wrong.sum() / max(effect, 1), len(is_wrong) / max(effect, 1)


def _search(
    counts: Sequence[int], sizes: Sequence[tuple[float, float]], target: float
) -> int | None:
    """Return the position of the last threshold that passes, going from strict to lenient."""
    if target >= 1:
        return None
    # The starts depend only on how many records there are, and not on which are right.
    fewest = math.log(_RISK / _STARTS) / math.log(target) if target else 1
    wanted = np.geomspace(min(2 * fewest, counts[-1]), max(counts[-1] / 2, 1), _STARTS)
    starts = {int(np.searchsorted(counts, min(each, counts[-1]))) for each in wanted}
    last, risk = None, 0.0
    for position, (wrong, total) in enumerate(sizes):
        risk += _RISK / len(starts) * (position in starts)
        if risk and _compute_p_value(wrong, total, target) <= risk:
            last = position
        else:
            risk = 0
    return last


def _compute_p_value(wrong: float, total: float, target: float) -> float:
    """Return the chance of so few errors if precision were only `target`, between whole counts."""
    below, part = divmod(wrong, 1)
    tails = [compute_binomial_tail(int(below) + n, round(total), 1 - target) for n in (0, 1)]
    return (1 - part) * tails[0] + part * tails[1]
