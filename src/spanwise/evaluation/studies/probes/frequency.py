"""Compare frequent (head) and rare (tail) types, to see whether the model is worse on rare ones."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from statistics import median_low
from typing import Any

import numpy as np

from spanwise.core.document import Document
from spanwise.core.record import as_list
from spanwise.evaluation.result import Evaluation
from spanwise.scoring.align import Aligner, Alignment
from spanwise.scoring.means import ScoreStatistics
from spanwise.scoring.metrics import bootstrap_metric, f1, nan_to_none, widen_unanimous_interval


@dataclass(frozen=True)
class LabelGroupScore:
    types: list[str]
    gold: int
    """How many scored gold records have one of the group's types."""
    f1: ScoreStatistics


@dataclass(frozen=True)
class FrequentVsRareLabelScores:
    field: str
    k: int
    counted_in: str
    head: LabelGroupScore
    tail: LabelGroupScore
    ratio: float | None
    """The tail's mean F1 as a percentage of the head's."""


def score_frequent_and_rare_labels(
    aligner: Aligner,
    runs: Sequence[Evaluation],
    origin: str,
    training: Iterable[Document],
    k: int | None,
) -> FrequentVsRareLabelScores | None:
    """Compute F1 separately for the frequent (head) and rare (tail) labels of a task.

    Only its main label field is used, and each scored record counts under its own label.
    """
    if not (outermost := aligner.scored.main_label_field):
        return None
    path, field = outermost
    types = [label for label in field.labels if label not in aligner.score.ignore]
    seen = Counter(
        label
        for document in training
        for label in _list_values_at_field_path(document.records, path.split("."))
    )
    k = median_low(seen[label] for label in types) if k is None else k
    name = path.rpartition(".")[2]
    aligned = [list(map(aligner.align, run.gold, run.predictions)) for run in runs]
    head = _score_label_group(aligned, name, [label for label in types if seen[label] > k])
    tail = _score_label_group(aligned, name, [label for label in types if seen[label] <= k])
    ratio = None
    if head.f1.mean and tail.f1.mean is not None:
        ratio = 100 * tail.f1.mean / head.f1.mean
    return FrequentVsRareLabelScores(name, k, origin, head, tail, ratio)


def _list_values_at_field_path(value: Any, path: Sequence[str]) -> Iterator[str]:
    for member in as_list(value):
        yield from _list_values_at_field_path(member.get(path[0]), path[1:]) if path else [member]


def _score_label_group(
    runs: Sequence[Sequence[Alignment]], field: str, types: list[str]
) -> LabelGroupScore:
    labels = {(field, label) for label in types}
    # The axes are documents, runs, a single class, and its tp, fp and fn.
    counts = np.array(
        [[[_count_tp_fp_fn_for_labels(alignment, labels)] for alignment in run] for run in runs]
    ).swapaxes(0, 1)
    scores = [nan_to_none(score) for score in f1(counts.sum(axis=0))]
    tp, _, fn = counts[:, 0, 0].sum(axis=0)
    spread = ScoreStatistics.over(scores, bootstrap_metric(counts, f1).mean(axis=1))
    interval = widen_unanimous_interval(spread.interval, counts)
    return LabelGroupScore(types, int(tp + fn), replace(spread, interval=interval))


def _count_tp_fp_fn_for_labels(
    alignment: Alignment, labels: Collection[tuple[str, str]]
) -> list[int]:
    kinds = (alignment.hits, alignment.false, alignment.missed)
    return [sum(not unit.labels.isdisjoint(labels) for unit in units) for units in kinds]
