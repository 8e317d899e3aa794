"""Where a score's errors lie: by how dense the documents are, and by cause."""

from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import get_args

from spanwise.scoring.align import Aligner, Alignment
from spanwise.scoring.causes import Cause, Examiner, predicates_of

_BAND_STARTS = (0, 1, 2, 3, 4, 6, 11, 21)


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
class Analysis:
    overall: Band
    by_density: list[Band]
    false_positives: dict[Cause, int]
    """They add up to the score's `fp`."""
    pairs: int
    """The distinct sets of arguments that were predicted, if the task has a predicate."""
    contradictory_pairs: int
    """Those that were given more than one predicate."""


def analyse(aligner: Aligner, alignments: Sequence[Alignment]) -> Analysis:
    bands: dict[int, list[Alignment]] = defaultdict(list)
    causes = dict.fromkeys(get_args(Cause), 0)
    predicates_per_pair = Counter[int]()
    fields = aligner.projection.fields
    predicates = predicates_of(fields)
    for alignment in alignments:
        bands[bisect(_BAND_STARTS, len(alignment.hits) + len(alignment.missed))].append(alignment)
        has_pairs = 0 < len(predicates) < len(fields)
        if not (alignment.false or has_pairs):
            continue
        examiner = Examiner(aligner.projection, alignment)
        for unit in alignment.false:
            causes[examiner.cause(unit)] += 1
        said: dict[Hashable, set[str]] = defaultdict(set)
        for unit in alignment.hits + alignment.false if has_pairs else ():
            said[examiner.arguments(unit)[0]].add(repr([unit.record.get(p) for p in predicates]))
        predicates_per_pair.update(map(len, said.values()))
    return Analysis(
        overall=_band(alignments),
        by_density=[_band(bands[index]) for index in sorted(bands)],
        false_positives=causes,
        pairs=predicates_per_pair.total(),
        contradictory_pairs=predicates_per_pair.total() - predicates_per_pair[1],
    )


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
