"""Where a score's errors lie: by how dense the documents are, by type and by cause."""

from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, get_args

from spanwise.scoring.align import Aligner, Alignment
from spanwise.scoring.causes import Cause, Examiner, predicates_of
from spanwise.scoring.errors import ErrorType, Mistake, mistakes_in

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
        error_types={kind: types[kind] for kind in get_args(ErrorType)},
        explained_misses=sum(bool(each.predicted and each.missed) for each in mistakes),
        false_positives={cause: causes[cause] for cause in get_args(Cause)},
        pairs=predicates_per_pair.total(),
        contradictory_pairs=predicates_per_pair.total() - predicates_per_pair[1],
        mistakes=mistakes,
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
