"""Measure how far several people's labels of the same documents agree."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from typing import Any

import numpy as np

from spanwise.core.document import UNLABELLED_FIELDS, Document
from spanwise.core.fields import leaf_fields
from spanwise.core.grounding.stored import drop_items_and_answers, find_unanswered_items
from spanwise.core.record_key import item_key
from spanwise.core.task import Score, Task
from spanwise.core.unlabelled import list_unlabelled_fields
from spanwise.scoring import metrics
from spanwise.scoring.align import Aligner, Alignment
from spanwise.scoring.metrics import Array, Formula
from spanwise.scoring.result import count_tp_fp_fn_by_label

Copies = Mapping[str, Document]
"""One text as each person labelled it, by that person's name."""


@dataclass(frozen=True)
class Estimate:
    """A figure, which is None if it is undefined, with its 95% interval."""

    value: float | None
    interval: tuple[float, float] | None

    def to_dict(self, name: str) -> dict[str, Any]:
        return {name: self.value, f"{name}_interval": self.interval}


@dataclass(frozen=True)
class PairAgreement:
    """The agreement of two people, on the documents that both labelled."""

    names: tuple[str, str]
    documents: int
    f1: Estimate
    kappa: Estimate | None


@dataclass(frozen=True)
class Agreement:
    """The agreement of several people. F1 is in percent, and kappa is at most 1."""

    documents: int
    """The number of documents that at least two of them labelled."""
    f1: Estimate
    """The mean over the pairs of people."""
    kappa: Estimate | None
    """Cohen's for two people, or else Fleiss's, if each text or item has exactly one label."""
    pairs: list[PairAgreement] = field(repr=False)
    labels: dict[str, dict[str, Estimate]] = field(repr=False)
    """The F1 of the records with each label, by the label's field."""
    fields: dict[str, Estimate] = field(repr=False)
    """The F1 of each field alone, if a record has several."""

    def to_dict(self) -> dict[str, Any]:
        def describe(each: Agreement | PairAgreement) -> dict[str, Any]:
            kappa = each.kappa.to_dict("kappa") if each.kappa else {}
            return {"documents": each.documents, **each.f1.to_dict("f1"), **kappa}

        def tabulate(estimates: Mapping[str, Estimate]) -> dict[str, Any]:
            return {name: estimate.to_dict("f1") for name, estimate in estimates.items()}

        return describe(self) | {
            "pairs": [{"files": pair.names, **describe(pair)} for pair in self.pairs],
            "labels": {name: tabulate(labels) for name, labels in self.labels.items()},
            "fields": tabulate(self.fields),
        }


def compute_agreement(task: Task, names: Sequence[str], texts: Sequence[Copies]) -> Agreement:
    """Compare the copies of each text by the task's first score. Each has at least two."""
    pairs = [
        pair for pair in combinations(names, 2) if any({*pair} <= each.keys() for each in texts)
    ]
    first = task.scores[0]
    # Matching by `ids` would count two equal mentions without an id as a disagreement.
    score = first.model_copy(update={"match": "entity"}) if first.match == "ids" else first
    alignments = _align_pairs(task, score, pairs, texts)
    counts = _count_outcomes(alignments)
    by_label = count_tp_fp_fn_by_label(alignments, Aligner(task, score).scored.fields)

    def estimate_f1(rows: Array) -> Estimate:
        return _estimate_f1(rows.reshape(len(texts), len(pairs), 2, 3), _compute_mean_f1)

    def estimate_field(path: str) -> Estimate:
        alone = Score(match=score.match, repeats=score.repeats, ignore=score.ignore, fields=(path,))
        return estimate_f1(_count_outcomes(_align_pairs(task, alone, pairs, texts)))

    def compare(number: int, pair: tuple[str, str]) -> PairAgreement:
        is_shared = np.array([{*pair} <= each.keys() for each in texts])
        shared = [each for each in texts if {*pair} <= each.keys()]
        rows = counts.reshape(len(texts), len(pairs), 2, 3)[is_shared, number]
        kappa = _estimate_kappa(task, pair, shared)
        return PairAgreement(pair, len(shared), _estimate_f1(rows, metrics.f1), kappa)

    paths = [path for path, _ in leaf_fields(task.fields)]
    return Agreement(
        len(texts),
        estimate_f1(counts),
        _estimate_kappa(task, names, texts),
        [compare(number, pair) for number, pair in enumerate(pairs)],
        labels={
            name: {label: estimate_f1(rows) for label, rows in labels.items()}
            for name, labels in by_label.items()
        },
        fields={path: estimate_field(path) for path in paths if len(paths) > 1},
    )


def _align_pairs(
    task: Task, score: Score, pairs: Sequence[tuple[str, str]], texts: Sequence[Copies]
) -> list[Alignment]:
    """Align each text for each pair, in both directions, since neither person is the gold."""
    aligner, nothing = Aligner(task, score), Document(text="")
    alignments = []
    for copies in texts:
        for pair in pairs:
            both = [copies[name] for name in pair] if {*pair} <= copies.keys() else [nothing] * 2
            if task.given:
                skipped = [item for each in both for item in find_unanswered_items(task, each)]
                both = [drop_items_and_answers(task, each, skipped) for each in both]
            if paths := [path for each in both for path in list_unlabelled_fields(each)]:
                marker = {UNLABELLED_FIELDS: "|".join(paths)}
                both = [each.model_copy(update={"meta": each.meta | marker}) for each in both]
            alignments += [aligner.align(*both), aligner.align(*reversed(both))]
    return alignments


def _count_outcomes(alignments: Sequence[Alignment]) -> Array:
    return np.array([alignment.counts for alignment in alignments], float)


def _compute_mean_f1(counts: Array) -> Array:
    """Average F1 over the pairs of people, of whom at least one found something."""
    by_pair = metrics.f1(counts)
    sums = np.stack([np.nansum(by_pair, -1) / 100, np.sum(~np.isnan(by_pair), -1)], axis=-1)
    return metrics.compute_percentage(sums)


def _estimate(rows: Array, formula: Formula) -> Estimate:
    resampled = metrics.bootstrap_metric(rows, formula) if len(rows) > 1 else np.array([])
    value = metrics.nan_to_none(formula(rows.sum(axis=0)))
    return Estimate(value, metrics.bootstrap_interval(resampled))


def _estimate_f1(rows: Array, formula: Formula) -> Estimate:
    estimate = _estimate(rows, formula)
    return Estimate(estimate.value, metrics.widen_unanimous_interval(estimate.interval, rows))


def _estimate_kappa(task: Task, names: Sequence[str], texts: Sequence[Copies]) -> Estimate | None:
    """Compute kappa, if the task gives each text or item one label and nothing but free text."""
    answers = [(name, each) for name, each in task.fields.items() if each.kind != "text"]
    if task.many or len(answers) != 1:
        return None
    ((answer, declared),) = answers
    if declared.kind != "label" or declared.is_list or declared.optional:
        return None
    one_hot = dict(zip(declared.labels, np.eye(len(declared.labels)), strict=True))
    rows = np.zeros((len(texts), 2 + 2 * len(one_hot)))
    for row, copies in zip(rows, texts, strict=True):
        by_person = [
            {item_key(task, record): one_hot[record[answer]] for record in copies[name].records}
            for name in names
            if name in copies and answer not in list_unlabelled_fields(copies[name])
        ]
        for item in dict.fromkeys(item for labels in by_person for item in labels):
            votes = np.array([labels[item] for labels in by_person if item in labels])
            if (people := len(votes)) > 1:
                agreed = (np.sum(votes.sum(axis=0) ** 2) - people) / (people * (people - 1))
                # Cohen gives each person her own shares of the labels, while Fleiss pools them.
                shares = votes.ravel() if len(names) == 2 else np.tile(votes.mean(axis=0), 2)
                row += [1, agreed, *shares]
    estimate = _estimate(rows, _compute_kappa)
    if estimate.interval != (1, 1):
        return estimate
    # A bootstrap sees no doubt if all agree, so the agreement is put at Wilson's lower bound.
    sums, counted = rows.sum(axis=0), int(rows.any(axis=1).sum())
    sums[1] *= metrics.wilson_interval(counted, counted)[0] / 100
    return Estimate(estimate.value, (float(_compute_kappa(sums)), 1))


def _compute_kappa(sums: Array) -> Array:
    """Compute kappa from the sums of items, of their agreement, and of two sets of label shares."""
    with np.errstate(divide="ignore", invalid="ignore"):
        means = sums[..., 1:] / sums[..., :1]
        first, second = np.split(means[..., 1:], 2, axis=-1)
        chance = np.sum(first * second, axis=-1)
        return np.asarray((means[..., 0] - chance) / (1 - chance))
