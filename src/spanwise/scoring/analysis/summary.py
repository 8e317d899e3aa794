"""Break a score down by the density of documents, by confidence, and by type and cause of error."""

from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Self, get_args

import numpy as np

from spanwise.core.record import CONFIDENCE
from spanwise.scoring import metrics
from spanwise.scoring.align import Aligner, Alignment
from spanwise.scoring.analysis.causes import Cause, CauseFinder, predicates_of
from spanwise.scoring.analysis.errors import ErrorType, Mistake, find_mistakes
from spanwise.scoring.metrics import wilson_interval


@dataclass(frozen=True)
class Share:
    """This many of some documents got at least one record, whether it was right or not."""

    count: int
    documents: int
    percent: float
    interval: tuple[float, float]

    @classmethod
    def among(cls, alignments: Sequence[Alignment]) -> Self | None:
        if not alignments:
            return None
        count, total = sum(bool(each.hits or each.false) for each in alignments), len(alignments)
        return cls(count, total, 100 * count / total, wilson_interval(count, total))


def is_false_alarm(alignment: Alignment) -> bool:
    return bool(alignment.false) and not (alignment.hits or alignment.missed)


def count_alarms(alignments: Sequence[Alignment]) -> tuple[Share | None, Share | None]:
    """Return the shares for the texts whose gold has no record, and for those whose gold has one.

    A text that got no answer is left out, since it would pass for one in which nothing was found.
    """
    answered = [each for each in alignments if each.predicted.status != "failed"]
    return (
        Share.among([each for each in answered if not (each.hits or each.missed)]),
        Share.among([each for each in answered if each.hits or each.missed]),
    )


_BAND_STARTS = (0, 1, 2, 3, 4, 6, 11, 21)
_TENTHS = [tenth / 10 for tenth in range(11)]


@dataclass(frozen=True)
class DensityBand:
    """A band holds the documents whose number of gold records lies in one range."""

    least: int
    most: int
    documents: int
    gold: float
    """This is the mean number of gold records in a document."""
    predicted: float
    recall: float | None


@dataclass(frozen=True)
class ThresholdScore:
    """This is the score when only the records with at least this confidence are kept."""

    confidence: float
    precision: float | None
    recall: float | None
    f1: float | None


@dataclass(frozen=True)
class Analysis:
    """An analysis shows where the errors behind one score lie."""

    overall: DensityBand
    by_density: list[DensityBand]
    by_confidence: list[ThresholdScore]
    error_types: dict[ErrorType, int]
    """These counts add up to `fp + fn - explained_misses`."""
    explained_misses: int
    """This counts the misses that a false positive explains, as with a wrong label."""
    false_positives: dict[Cause, int]
    """These counts add up to the score's `fp`."""
    pairs: int
    """This counts the distinct sets of arguments that were predicted with some predicate."""
    contradictory_pairs: int
    """This counts the sets of arguments that were given more than one predicate."""
    mistakes: list[Mistake] = field(repr=False)
    false_alarms: Share | None = None
    """Of the texts whose gold has no record, these got one. It is None if there are none."""
    true_alarms: Share | None = None
    """Of the texts whose gold has a record, these got one, whether it was right or not."""

    def to_dict(self) -> dict[str, Any]:
        """Return the counts, without the list of mistakes."""
        counts = asdict(replace(self, mistakes=[]))
        del counts["mistakes"]
        return counts


def analyse(aligner: Aligner, alignments: Sequence[Alignment]) -> Analysis:
    bands: dict[int, list[Alignment]] = defaultdict(list)
    mistakes = [
        mistake for alignment in alignments for mistake in find_mistakes(aligner, alignment)
    ]
    predicates_per_pair = Counter[int]()
    fields = aligner.scored.fields
    predicates = predicates_of(fields)
    for alignment in alignments:
        bands[bisect(_BAND_STARTS, len(alignment.hits) + len(alignment.missed))].append(alignment)
        if len(predicates) in (0, len(fields)):
            continue
        finder = CauseFinder(aligner.scored, alignment)
        said: dict[Hashable, set[str]] = defaultdict(set)
        for unit in alignment.hits + alignment.false:
            said[finder.arguments(unit)[0]].add(repr([unit.record.get(p) for p in predicates]))
        predicates_per_pair.update(map(len, said.values()))
    types = Counter(m.type for m in mistakes)
    causes = Counter(m.cause for m in mistakes)
    false_alarms, true_alarms = count_alarms(alignments)
    return Analysis(
        overall=_band(alignments),
        by_density=[_band(bands[index]) for index in sorted(bands)],
        by_confidence=list(_thresholds(aligner, alignments)),
        error_types={kind: types[kind] for kind in get_args(ErrorType)},
        explained_misses=sum(bool(each.predicted and each.missed) for each in mistakes),
        false_positives={cause: causes[cause] for cause in get_args(Cause)},
        pairs=predicates_per_pair.total(),
        contradictory_pairs=predicates_per_pair.total() - predicates_per_pair[1],
        mistakes=mistakes,
        false_alarms=false_alarms,
        true_alarms=true_alarms,
    )


def _thresholds(aligner: Aligner, alignments: Sequence[Alignment]) -> Iterator[ThresholdScore]:
    """Yield the score at each confidence that occurs or, if many do, at each tenth."""
    if aligner.task.owns_confidence or aligner.task.needs_answers:
        return
    seen = {r[CONFIDENCE] for each in alignments for r in each.predicted.records if CONFIDENCE in r}
    # Below the lowest confidence, a row would say nothing about the records that were cut off.
    tenths = _TENTHS[max(bisect(_TENTHS, min(seen, default=0)) - 1, 0) :]
    for least in sorted(seen) if len(seen) <= len(_TENTHS) else tenths:
        counts = np.zeros((1, 3))
        for each in alignments:
            sure = [r for r in each.predicted.records if r.get(CONFIDENCE, 1) >= least]
            said = each.predicted.model_copy(update={"records": sure})
            counts += aligner.align(each.gold, said).counts
        formulas = metrics.precision, metrics.recall, metrics.f1
        yield ThresholdScore(
            least, *(metrics.float_or_none(formula(counts)) for formula in formulas)
        )


def _band(alignments: Sequence[Alignment]) -> DensityBand:
    sizes = [len(each.hits) + len(each.missed) for each in alignments]
    tp, fp, fn = map(sum, zip(*(each.counts for each in alignments), strict=True))
    return DensityBand(
        least=min(sizes),
        most=max(sizes),
        documents=len(sizes),
        gold=(tp + fn) / len(sizes),
        predicted=(tp + fp) / len(sizes),
        recall=100 * tp / (tp + fn) if tp + fn else None,
    )
