"""Where a score's errors lie: by how dense the documents are, by type and by cause."""

from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, get_args

import numpy as np

from spanwise.core.document import CONFIDENCE
from spanwise.scoring import metrics
from spanwise.scoring.align import Aligner, Alignment
from spanwise.scoring.analysis.causes import Cause, Examiner, predicates_of
from spanwise.scoring.analysis.errors import ErrorType, Mistake, mistakes_in

_BAND_STARTS = (0, 1, 2, 3, 4, 6, 11, 21)
_TENTHS = [tenth / 10 for tenth in range(11)]


@dataclass(frozen=True)
class Band:
    """The documents whose number of gold records lies in a range."""

    least: int
    most: int
    documents: int
    gold: float
    """Records in a document, on average."""
    predicted: float
    recall: float | None


@dataclass(frozen=True)
class Threshold:
    """The score of only those records that have this confidence or more."""

    confidence: float
    precision: float | None
    recall: float | None
    f1: float | None


@dataclass(frozen=True)
class Analysis:
    overall: Band
    by_density: list[Band]
    by_confidence: list[Threshold]
    error_types: dict[ErrorType, int]
    """They add up to `fp + fn - explained_misses`."""
    explained_misses: int
    """Misses that a false positive stands for, such as the same span with another label."""
    false_positives: dict[Cause, int]
    """They add up to the score's `fp`."""
    pairs: int
    """The distinct sets of arguments that were predicted, if the task has a predicate."""
    contradictory_pairs: int
    """Those that were given more than one predicate."""
    mistakes: list[Mistake] = field(repr=False)

    def to_dict(self) -> dict[str, Any]:
        """The counts, without each mistake."""
        counts = asdict(replace(self, mistakes=[]))
        del counts["mistakes"]
        return counts


def analyse(aligner: Aligner, alignments: Sequence[Alignment]) -> Analysis:
    bands: dict[int, list[Alignment]] = defaultdict(list)
    mistakes = [mistake for alignment in alignments for mistake in mistakes_in(aligner, alignment)]
    predicates_per_pair = Counter[int]()
    fields = aligner.projection.fields
    predicates = predicates_of(fields)
    for alignment in alignments:
        bands[bisect(_BAND_STARTS, len(alignment.hits) + len(alignment.missed))].append(alignment)
        if len(predicates) in (0, len(fields)):
            continue
        examiner = Examiner(aligner.projection, alignment)
        said: dict[Hashable, set[str]] = defaultdict(set)
        for unit in alignment.hits + alignment.false:
            said[examiner.arguments(unit)[0]].add(repr([unit.record.get(p) for p in predicates]))
        predicates_per_pair.update(map(len, said.values()))
    types, causes = Counter(m.type for m in mistakes), Counter(m.cause for m in mistakes)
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
    )


def _thresholds(aligner: Aligner, alignments: Sequence[Alignment]) -> Iterator[Threshold]:
    """One for each confidence that occurs, or if those are many, for each tenth."""
    if CONFIDENCE in aligner.task.all_fields or aligner.task.needs_answers:
        return
    seen = {r[CONFIDENCE] for each in alignments for r in each.predicted.records if CONFIDENCE in r}
    for least in sorted(seen) if len(seen) <= len(_TENTHS) else _TENTHS:
        counts = np.zeros((1, 3))
        for each in alignments:
            sure = [r for r in each.predicted.records if r.get(CONFIDENCE, 1) >= least]
            said = each.predicted.model_copy(update={"records": sure})
            counts += aligner.align(each.gold, said).counts
        formulas = metrics.precision, metrics.recall, metrics.f1
        yield Threshold(least, *(metrics.figure(formula(counts)) for formula in formulas))


def _band(alignments: Sequence[Alignment]) -> Band:
    sizes = [len(each.hits) + len(each.missed) for each in alignments]
    tp, fp, fn = map(sum, zip(*(each.counts for each in alignments), strict=True))
    return Band(
        least=min(sizes),
        most=max(sizes),
        documents=len(sizes),
        gold=(tp + fn) / len(sizes),
        predicted=(tp + fp) / len(sizes),
        recall=100 * tp / (tp + fn) if tp + fn else None,
    )
