"""Head and tail: is the model worse on the types that are rare in the training data?"""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from statistics import median_low
from typing import Any

import numpy as np

from spanwise.core.document import Document, members_of
from spanwise.evaluation.result import Evaluation
from spanwise.scoring.align import Aligner, Alignment
from spanwise.scoring.metrics import f1, figure, resample
from spanwise.studies.means import Spread


@dataclass(frozen=True)
class Side:
    types: list[str]
    gold: int
    """The gold tuples of those types."""
    f1: Spread


@dataclass(frozen=True)
class HeadAndTail:
    field: str
    k: int
    counted_in: str
    head: Side
    tail: Side
    ratio: float | None
    """The tail's mean F1 as a percentage of the head's."""


def head_and_tail(
    aligner: Aligner,
    runs: Sequence[Evaluation],
    origin: str,
    training: Iterable[Document],
    k: int | None,
) -> HeadAndTail | None:
    """By the outermost label field. Gold and predictions each go by their own label."""
    if not (outermost := aligner.projection.outermost_label):
        return None
    path, field = outermost
    types = [label for label in field.labels if label not in aligner.score.ignore]
    seen = Counter(label for each in training for label in _at(each.records, path.split(".")))
    k = median_low(seen[label] for label in types) if k is None else k
    name = path.rpartition(".")[2]
    aligned = [list(map(aligner.align, run.gold, run.predictions)) for run in runs]
    head = _side(aligned, name, [label for label in types if seen[label] > k])
    tail = _side(aligned, name, [label for label in types if seen[label] <= k])
    ratio = None
    if head.f1.mean and tail.f1.mean is not None:
        ratio = 100 * tail.f1.mean / head.f1.mean
    return HeadAndTail(name, k, origin, head, tail, ratio)


def _at(value: Any, path: Sequence[str]) -> Iterator[str]:
    for member in members_of(value):
        yield from _at(member.get(path[0]), path[1:]) if path else [member]


def _side(runs: Sequence[Sequence[Alignment]], field: str, types: list[str]) -> Side:
    labels = {(field, label) for label in types}
    # Documents, runs, one class, and its three counts.
    counts = np.array([[[_counts(each, labels)] for each in run] for run in runs]).swapaxes(0, 1)
    scores = [figure(score) for score in f1(counts.sum(axis=0))]
    tp, _, fn = counts[:, 0, 0].sum(axis=0)
    return Side(types, int(tp + fn), Spread.over(scores, resample(counts, f1).mean(axis=1)))


def _counts(alignment: Alignment, labels: Collection[tuple[str, str]]) -> list[int]:
    kinds = (alignment.hits, alignment.false, alignment.missed)
    return [sum(not unit.labels.isdisjoint(labels) for unit in units) for units in kinds]
