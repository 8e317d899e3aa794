"""Break a score down by the density of documents, by confidence, and by type and cause of error."""

from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, get_args

import numpy as np

from spanwise.core.record import CONFIDENCE
from spanwise.scoring.align import Aligner, Alignment, sum_confusion_counts
from spanwise.scoring.analysis.causes import Cause
from spanwise.scoring.analysis.errors import ErrorType, Mistake, classify_prediction_mistakes
from spanwise.scoring.metrics import compute_precision_recall_f1, wilson_interval
from spanwise.scoring.units import ScoringUnitBuilder

_BAND_STARTS = (0, 1, 2, 3, 4, 6, 11, 21)
"""The lowest number of gold records in each band of documents."""
_TENTHS = [tenth / 10 for tenth in range(11)]


@dataclass(frozen=True)
class DocumentDetectionRate:
    """The count and share of documents that got at least one prediction, right or wrong."""

    count: int
    documents: int
    percent: float
    interval: tuple[float, float]
    """The 95% Wilson interval of `percent`."""


@dataclass(frozen=True)
class RecallByGoldCount:
    """The recall on the documents that have from `least` to `most` gold records each."""

    least: int
    most: int
    documents: int
    gold: float
    """The mean number of gold records in a document."""
    predicted: float
    """The mean number of predicted records in a document."""
    recall: float | None


@dataclass(frozen=True)
class ConfidenceThresholdScore:
    """The precision, recall and F1 when predictions below a confidence threshold are dropped."""

    confidence: float
    precision: float | None
    recall: float | None
    f1: float | None


@dataclass(frozen=True)
class ErrorAnalysis:
    """An evaluation's error analysis, by type, cause, confidence and gold records per text."""

    overall: RecallByGoldCount
    by_density: list[RecallByGoldCount]
    by_confidence: list[ConfidenceThresholdScore]
    error_types: dict[ErrorType, int]
    """The number of errors of each type. They add up to `fp + fn - explained_misses`."""
    explained_misses: int
    """The number of misses that a false positive explains, as one with a wrong label does."""
    false_positives: dict[Cause, int]
    """The number of false positives with each cause. They add up to the score's `fp`."""
    pairs: int
    """The number of distinct sets of arguments that were predicted with some predicate."""
    contradictory_pairs: int
    """The number of sets of arguments that were given more than one predicate."""
    mistakes: list[Mistake] = field(repr=False)
    false_alarms: DocumentDetectionRate | None = None
    """The share of texts without a gold record that got one, or None if there are no such texts."""
    true_alarms: DocumentDetectionRate | None = None
    """The share of texts with a gold record that got one, whether it was right or not."""

    def to_dict(self) -> dict[str, Any]:
        """Serialise the error analysis to a dictionary, without its individual mistakes."""
        counts = asdict(replace(self, mistakes=[]))
        del counts["mistakes"]
        return counts


def is_false_positive_document(alignment: Alignment) -> bool:
    """Tell whether a document got a predicted record although it has no gold record."""
    return bool(alignment.false) and not alignment.gold_count


def analyse_prediction_errors(aligner: Aligner, alignments: Sequence[Alignment]) -> ErrorAnalysis:
    """Analyse an evaluation's errors by type, cause, confidence and gold records per document."""
    bands: dict[int, list[Alignment]] = defaultdict(list)
    mistakes = []
    predicate_counts = []
    for alignment in alignments:
        bands[bisect(_BAND_STARTS, alignment.gold_count)].append(alignment)
        mistakes += classify_prediction_mistakes(aligner, alignment)
        predicate_counts += _count_relation_labels_per_pair(aligner.scored, alignment)
    types = Counter(mistake.type for mistake in mistakes)
    causes = Counter(mistake.cause for mistake in mistakes)
    # A text that got no answer would pass for one in which nothing was found.
    answered = [pair for pair in alignments if pair.predicted.status != "failed"]
    return ErrorAnalysis(
        overall=_summarise_recall_for_documents(alignments),
        by_density=[_summarise_recall_for_documents(bands[index]) for index in sorted(bands)],
        by_confidence=list(_sweep_confidence_thresholds(aligner, alignments)),
        error_types={kind: types[kind] for kind in get_args(ErrorType)},
        explained_misses=sum(bool(mistake.predicted and mistake.missed) for mistake in mistakes),
        false_positives={cause: causes[cause] for cause in get_args(Cause)},
        pairs=len(predicate_counts),
        contradictory_pairs=sum(count > 1 for count in predicate_counts),
        mistakes=mistakes,
        false_alarms=_measure_detection_rate([pair for pair in answered if not pair.gold_count]),
        true_alarms=_measure_detection_rate([pair for pair in answered if pair.gold_count]),
    )


def _count_relation_labels_per_pair(scored: ScoringUnitBuilder, alignment: Alignment) -> list[int]:
    """Count the distinct relation labels that were predicted for each set of arguments."""
    said: dict[Hashable, set[str]] = defaultdict(set)
    for unit in alignment.hits + alignment.false if scored.predicates else ():
        arguments = scored.keys(unit.record, alignment.matcher, without=scored.predicates)[0]
        said[arguments].add(repr([unit.record.get(name) for name in scored.predicates]))
    return list(map(len, said.values()))


def _measure_detection_rate(alignments: Sequence[Alignment]) -> DocumentDetectionRate | None:
    if not alignments:
        return None
    count, total = sum(alignment.predicted_count > 0 for alignment in alignments), len(alignments)
    return DocumentDetectionRate(count, total, 100 * count / total, wilson_interval(count, total))


def _sweep_confidence_thresholds(
    aligner: Aligner, alignments: Sequence[Alignment]
) -> Iterator[ConfidenceThresholdScore]:
    """Yield precision, recall and F1 at each confidence threshold that occurs, or at each tenth.

    Tenths are used if more than eleven different confidences occur.
    """
    if aligner.task.has_confidence_field or aligner.task.needs_answers:
        return
    records = (record for alignment in alignments for record in alignment.predicted.records)
    seen = {record[CONFIDENCE] for record in records if CONFIDENCE in record}
    # Below the lowest confidence, a row would say nothing about the records that were cut off.
    tenths = _TENTHS[max(bisect(_TENTHS, min(seen, default=0)) - 1, 0) :]
    for least in sorted(seen) if len(seen) <= len(_TENTHS) else tenths:
        counts = np.zeros(3)
        for alignment in alignments:
            predicted = alignment.predicted
            sure = [record for record in predicted.records if record.get(CONFIDENCE, 1) >= least]
            said = predicted.model_copy(update={"records": sure})
            counts += aligner.align(alignment.gold, said).counts
        yield ConfidenceThresholdScore(least, *compute_precision_recall_f1(counts))


def _summarise_recall_for_documents(alignments: Sequence[Alignment]) -> RecallByGoldCount:
    sizes = [alignment.gold_count for alignment in alignments]
    tp, fp, fn = sum_confusion_counts(alignments)
    return RecallByGoldCount(
        least=min(sizes),
        most=max(sizes),
        documents=len(sizes),
        gold=(tp + fn) / len(sizes),
        predicted=(tp + fp) / len(sizes),
        recall=100 * tp / (tp + fn) if tp + fn else None,
    )
