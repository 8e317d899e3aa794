"""Compute one score of one run, with its interval and its breakdown by label."""

import zlib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from spanwise.core.fields import Fields, leaf_fields
from spanwise.core.task import Match
from spanwise.scoring import answers, metrics
from spanwise.scoring.align import Aligner, Alignment
from spanwise.scoring.metrics import Array, Formula, float_or_none


@dataclass(frozen=True)
class LabelScore:
    precision: float | None
    recall: float | None
    f1: float | None
    tp: int
    fp: int
    fn: int


@dataclass(frozen=True)
class Result:
    """One score of a run. Figures are in percent, and None if they are undefined.

    >>> pipeline = spanwise.Pipeline.from_config("examples/config.yaml")
    >>> result = spanwise.evaluate(pipeline, gold="examples/gold.jsonl").headline
    >>> result.metric, result.precision, result.recall
    ('f1', 100.0, 80.0)
    """

    benchmark: str
    name: str
    metric: str
    match: Match | None
    score: float | None
    interval: tuple[float, float] | None
    """This 95% interval comes from a bootstrap over documents."""
    documents: int
    signature: str
    """The signature names all that shaped the score. Compare only scores whose data agree."""
    precision: float | None = None
    recall: float | None = None
    tp: int | None = None
    fp: int | None = None
    fn: int | None = None
    labels: dict[str, dict[str, LabelScore]] = field(default_factory=dict, repr=False)
    """For each label field, this holds the score of the records that have each label."""
    resampled: Array | None = field(default=None, repr=False, compare=False)
    seen: int | None = None
    """A trained model was trained or tuned on this many of the documents. Others have None."""

    @property
    def is_lower_better(self) -> bool:
        return self.metric.endswith("false_positive_rate")

    @property
    def basis(self) -> tuple[str, ...]:
        """Return the parts of the signature in which two results must agree to be ranked."""
        parts = self.signature.split("|")
        return tuple(each for each in parts if each.startswith(("data:", "sample:", "match:")))

    def to_dict(self) -> dict[str, Any]:
        hidden = {"resampled"} if self.seen is not None else {"resampled", "seen"}
        return {key: value for key, value in asdict(self).items() if key not in hidden}


_OF_ANSWERS: dict[str, tuple[answers.CountAnswers, Formula]] = {
    "false_positive_rate": (answers.alarms, metrics.rate),
    "pearson": (answers.moments, metrics.pearson),
}


def count_by_document(aligner: Aligner, alignments: Sequence[Alignment]) -> tuple[Array, Formula]:
    """Return each document's counts, and the formula that turns their sum into the score."""
    task = aligner.task
    score = aligner.score
    if score.metric in _OF_ANSWERS:
        count, formula = _OF_ANSWERS[score.metric]
        return np.array(
            [count(task, score, a.gold, a.predicted) for a in alignments], float
        ), formula
    formula = metrics.recall if score.metric == "accuracy" else metrics.f1
    if score.average == "micro" or not (outermost := aligner.scored.main_label_field):
        return np.array([[each.counts] for each in alignments], float), formula
    path, declared = outermost
    seen = label_counts(alignments, aligner.scored.fields).get(path.rpartition(".")[2], {})
    classes = [seen.get(label, np.zeros((len(alignments), 3))) for label in declared.labels]
    return np.stack(classes, axis=1), metrics.macro(formula)


def measure(
    benchmark: str, aligner: Aligner, alignments: Sequence[Alignment], signature: str
) -> Result:
    score = aligner.score
    (sums, formula) = count_by_document(aligner, alignments)
    details = {} if score.metric in _OF_ANSWERS else _details(aligner, alignments, sums)
    # Each benchmark draws its own bootstrap samples, so that those of a mean are independent.
    stream = zlib.crc32(aligner.task.name.encode())
    resampled = metrics.resample(sums, formula, stream) if len(sums) > 1 else None
    qualifiers = [word for word in (score.average, score.unit) if word not in ("micro", "record")]
    return Result(
        benchmark=benchmark,
        name=score.name,
        metric="-".join([*qualifiers, score.metric]),
        match=score.match,
        score=float_or_none(formula(sums.sum(axis=0))),
        interval=None if resampled is None else metrics.interval(resampled),
        documents=len(alignments),
        signature=signature,
        resampled=resampled,
        **details,
    )


def _details(aligner: Aligner, alignments: Sequence[Alignment], counts: Array) -> dict[str, Any]:
    """Return precision, recall, the totals and each label's score, for a metric of matches."""
    formulas: dict[str, Formula] = {"precision": metrics.precision, "recall": metrics.recall}
    if aligner.score.average == "macro":
        formulas = {name: metrics.macro(formula) for name, formula in formulas.items()}
    tp, fp, fn = map(sum, zip(*(each.counts for each in alignments), strict=True))
    labels = {
        name: {label: _label_score(each.sum(axis=0)) for label, each in labels.items()}
        for name, labels in label_counts(alignments, aligner.scored.fields).items()
    }
    figures = {
        name: float_or_none(formula(counts.sum(axis=0))) for name, formula in formulas.items()
    }
    return figures | {"tp": tp, "fp": fp, "fn": fn, "labels": labels}


def label_counts(alignments: Sequence[Alignment], fields: Fields) -> dict[str, dict[str, Array]]:
    """Count each label's tp, fp and fn in each document. The result is keyed by field and label."""
    found: dict[str, dict[str, Array]] = defaultdict(dict)
    for row, alignment in enumerate(alignments):
        for column, units in enumerate((alignment.hits, alignment.false, alignment.missed)):
            for name, label in (pair for unit in units for pair in unit.labels):
                if label not in found[name]:
                    found[name][label] = np.zeros((len(alignments), 3))
                found[name][label][row, column] += 1
    ordered: dict[str, dict[str, Array]] = {}
    for path, declared in sorted(leaf_fields(fields), key=lambda leaf: leaf[0].count(".")):
        if seen := found.get(name := path.rpartition(".")[2]):
            order = [*declared.labels, *sorted(seen)]
            ordered.setdefault(name, {label: seen[label] for label in order if label in seen})
    return ordered


def _label_score(counts: Array) -> LabelScore:
    formulas = (metrics.precision, metrics.recall, metrics.f1)
    precision, recall, f1 = (float_or_none(formula(counts[np.newaxis])) for formula in formulas)
    return LabelScore(precision, recall, f1, *map(int, counts))
