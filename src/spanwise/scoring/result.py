"""Compute one score of one run, with its interval and its breakdown by label."""

import zlib
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Self

import numpy as np

from spanwise.core.fields import Fields, leaf_fields
from spanwise.core.task import Match
from spanwise.scoring import answers, metrics
from spanwise.scoring.align import Aligner, Alignment, sum_confusion_counts
from spanwise.scoring.guarantee import PrecisionGuarantee
from spanwise.scoring.metrics import Array, Formula, nan_to_none


@dataclass(frozen=True)
class LabelScore:
    """The precision, recall, F1 and counts of the records that have one label."""

    precision: float | None
    recall: float | None
    f1: float | None
    tp: int
    fp: int
    fn: int


@dataclass(frozen=True)
class FieldScore:
    """The precision, recall and F1 of a field, in the records whose other fields are right."""

    precision: float | None
    recall: float | None
    f1: float | None
    score_if_right: float | None
    """What the score would be if this field were right in those records."""


@dataclass(frozen=True)
class Result:
    """One evaluation score, such as F1, with its confidence interval and per-label breakdown.

    Figures are in percent, and None if they are undefined.

    >>> pipeline = spanwise.Pipeline.from_config("examples/config.yaml")
    >>> result = spanwise.evaluate(pipeline, gold="examples/gold.jsonl").headline
    >>> result.metric, result.precision, result.recall
    ('f1', 100.0, 80.0)
    """

    benchmark: str
    """The name of the benchmark, or of your own task."""
    name: str
    """The name of the score, as the task gives it under `scores`."""
    metric: str
    """What was measured: `f1`, `accuracy`, `false_positive_rate` or `pearson`.

    A macro average, a unit other than records, or a mean of several results is named before it, as
    in `macro-word-f1` or `mean-f1`.
    """
    match: Match | None
    """How mentions were compared: `hard`, `span`, `soft`, `entity`, `ids` or `value`.

    It is null for a mean of results that differ in this.
    """
    score: float | None
    """The value of the metric, as an unrounded percentage.

    It is null, and not zero, if there was nothing to count, or for the correlation of a constant.
    """
    interval: tuple[float, float] | None
    """The 95% percentile interval of the score, from 1,000 seeded bootstrap samples of the
    documents, or Wilson's if they are all right or all wrong. It is null for a single
    document, or if no sample has a score.
    """
    documents: int
    """The number of documents that were scored."""
    signature: str
    """The benchmark, the split, a hash of the data, the sample, a hash of the task, the matcher,
    the recipe with its changes, any vocabularies and synonyms, the demonstrations, the model, its
    revision and spanwise's version. Where two signatures differ, that difference may explain the
    scores, so compare only scores whose data agree.
    """
    precision: float | None = None
    """The percentage of the predictions that are right. Only F1 and accuracy have it."""
    recall: float | None = None
    """The percentage of the gold records that were found. Only F1 and accuracy have it."""
    tp: int | None = None
    """The number of true positives: predictions that match a gold record, one to one."""
    fp: int | None = None
    """The number of false positives: predictions that match no gold record."""
    fn: int | None = None
    """The number of false negatives: gold records that no prediction matches."""
    labels: dict[str, dict[str, LabelScore]] = field(default_factory=dict, repr=False)
    """For each label field and each of its labels, the `precision`, `recall`, `f1`, `tp`, `fp` and
    `fn` of the records that have that label. Only F1 and accuracy have them.
    """
    resampled: Array | None = field(default=None, repr=False, compare=False)
    """The score of each bootstrap sample, from which the interval of a mean is computed.

    It is left out of JSON.
    """
    seen: int | None = None
    """For a trained model, how many of the scored texts it was trained or tuned on; if there are
    any, the score is shown with a star. JSON leaves it out for other models.
    """
    target_precision: float | None = None
    """The precision that `--target-precision` asked for. Without it, JSON leaves out these four."""
    min_confidence: float | None = None
    """A threshold at which precision is at least the target, with 95% confidence.

    It is null if the gold can show none, and for a mean, a score of words or a correlation.
    """
    recall_left: float | None = None
    """The percentage of the gold records that are found at that threshold."""
    documents_needed: int | None = None
    """Without a threshold, about how many more labelled documents would show one, if any would."""
    fields: dict[str, FieldScore] = field(default_factory=dict, repr=False)
    """For each scored field of a task of several, its `precision`, `recall`, `f1` and
    `score_if_right`, in the records whose other fields are right. JSON leaves it out if empty.
    """
    runs: list[float | None] = field(default_factory=list, repr=False)
    """With `--seeds`, each run's score. The other figures are then means, and counts are rounded.

    Without it, JSON leaves out these two.
    """
    deviation: float | None = field(default=None, repr=False)
    """The population standard deviation of `runs`."""

    @property
    def is_lower_better(self) -> bool:
        return self.metric.endswith("false_positive_rate")

    @property
    def basis(self) -> tuple[str | None, ...]:
        """Return the data, sample and matching rule that two results must share to be ranked."""
        return tuple(map(split_signature(self.signature).get, ("data", "sample", "match")))

    def to_dict(self) -> dict[str, Any]:
        hidden = {"resampled"} if self.seen is not None else {"resampled", "seen"}
        if self.target_precision is None:
            hidden |= asdict(PrecisionGuarantee(0)).keys()
        hidden |= set() if self.runs else {"runs", "deviation"}
        hidden |= set() if self.fields else {"fields"}
        return {key: value for key, value in asdict(self).items() if key not in hidden}

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Self:
        labels = {
            name: {label: LabelScore(**figures) for label, figures in scores.items()}
            for name, scores in stored["labels"].items()
        }
        fields = {name: FieldScore(**figures) for name, figures in stored.get("fields", {}).items()}
        interval = stored["interval"] and tuple(stored["interval"])
        return replace(cls(**stored), labels=labels, fields=fields, interval=interval)


def split_signature(signature: str) -> dict[str, str]:
    benchmark, *parts = signature.split("|")
    return {"benchmark": benchmark} | dict(part.partition(":")[::2] for part in parts)


_ANSWER_METRICS: dict[str, tuple[Callable[..., list[float]], Formula]] = {
    "false_positive_rate": (answers.count_false_positives, metrics.compute_percentage),
    "pearson": (answers.sum_pearson_moments, metrics.pearson_correlation),
}
"""The metrics that compare each item's answer and not units: how each counts, and its formula."""


def compute_per_document_counts(
    aligner: Aligner, alignments: Sequence[Alignment]
) -> tuple[Array, Formula]:
    """Return each document's counts, such as tp, fp and fn, and the metric's formula over them."""
    task, score = aligner.task, aligner.score
    if score.metric in _ANSWER_METRICS:
        count, formula = _ANSWER_METRICS[score.metric]
        rows = [count(task, score, pair.gold, pair.predicted) for pair in alignments]
        return np.array(rows, float), formula
    formula = metrics.recall if score.metric == "accuracy" else metrics.f1
    if score.average == "micro" or not (outermost := aligner.scored.main_label_field):
        return np.array([[alignment.counts] for alignment in alignments], float), formula
    path, declared = outermost
    seen = count_tp_fp_fn_by_label(alignments, aligner.scored.fields).get(
        path.rpartition(".")[2], {}
    )
    classes = [seen.get(label, np.zeros((len(alignments), 3))) for label in declared.labels]
    return np.stack(classes, axis=1), metrics.macro_average(formula)


def compute_evaluation_result(
    benchmark: str, aligner: Aligner, alignments: Sequence[Alignment], signature: str
) -> Result:
    """Compute an evaluation score and its confidence interval from gold-aligned predictions."""
    score = aligner.score
    sums, formula = compute_per_document_counts(aligner, alignments)
    details = (
        {}
        if score.metric in _ANSWER_METRICS
        else _compute_score_breakdown(aligner, alignments, sums)
    )
    # Each benchmark draws its own bootstrap samples, so that those of a mean are independent.
    stream = zlib.crc32(aligner.task.name.encode())
    resampled = metrics.bootstrap_metric(sums, formula, stream) if len(sums) > 1 else None
    value = nan_to_none(formula(sums.sum(axis=0)))
    interval = None if resampled is None else metrics.bootstrap_interval(resampled)
    if score.metric != "pearson":
        interval = metrics.widen_unanimous_interval(interval, sums)
    qualifiers = [word for word in (score.average, score.unit) if word not in ("micro", "record")]
    return Result(
        benchmark=benchmark,
        name=score.name,
        metric="-".join([*qualifiers, score.metric]),
        match=score.match,
        score=value,
        interval=interval,
        documents=len(alignments),
        signature=signature,
        resampled=resampled,
        **details,
    )


def _compute_score_breakdown(
    aligner: Aligner, alignments: Sequence[Alignment], counts: Array
) -> dict[str, Any]:
    """Return the precision, recall, tp, fp, fn and per-label scores behind an F1 or an accuracy."""
    formulas: dict[str, Formula] = {"precision": metrics.precision, "recall": metrics.recall}
    figures = {}
    for name, formula in formulas.items():
        averaged = metrics.macro_average(formula) if aligner.score.average == "macro" else formula
        figures[name] = nan_to_none(averaged(counts.sum(axis=0)))
    tp, fp, fn = sum_confusion_counts(alignments)
    labels = {
        name: {label: _compute_label_score(rows.sum(axis=0)) for label, rows in by_label.items()}
        for name, by_label in count_tp_fp_fn_by_label(alignments, aligner.scored.fields).items()
    }
    return figures | {"tp": tp, "fp": fp, "fn": fn, "labels": labels}


def count_tp_fp_fn_by_label(
    alignments: Sequence[Alignment], fields: Fields
) -> dict[str, dict[str, Array]]:
    """Count each label's tp, fp and fn in each document. The result is keyed by field and label."""
    counts: dict[str, dict[str, Array]] = defaultdict(dict)
    for row, alignment in enumerate(alignments):
        for column, units in enumerate((alignment.hits, alignment.false, alignment.missed)):
            for name, label in (pair for unit in units for pair in unit.labels):
                if label not in counts[name]:
                    counts[name][label] = np.zeros((len(alignments), 3))
                counts[name][label][row, column] += 1
    ordered: dict[str, dict[str, Array]] = {}
    for path, declared in sorted(leaf_fields(fields), key=lambda leaf: leaf[0].count(".")):
        if seen := counts.get(name := path.rpartition(".")[2]):
            order = [*declared.labels, *sorted(seen)]
            ordered.setdefault(name, {label: seen[label] for label in order if label in seen})
    return ordered


def _compute_label_score(counts: Array) -> LabelScore:
    return LabelScore(*metrics.compute_precision_recall_f1(counts), *map(int, counts))
