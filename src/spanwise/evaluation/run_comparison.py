"""Compare two runs on the same documents, with a paired significance test."""

import logging
import math
from collections import Counter
from collections.abc import Hashable, Iterator
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from pydantic_core import to_jsonable_python

from spanwise.core.document import Document
from spanwise.core.errors import UsageError
from spanwise.core.hashing import fingerprint_json
from spanwise.core.mention import Mention
from spanwise.core.record_key import by_position, record_key
from spanwise.core.task import Task
from spanwise.evaluation.result import Evaluation
from spanwise.extractors.llm.recipe import Recipe
from spanwise.scoring import metrics
from spanwise.scoring.align import Aligner, Alignment
from spanwise.scoring.paired import (
    PairedSystemCounts,
    ScoreDifference,
    add_holm_adjusted_p_values,
    compare_system_scores,
    compare_weighted_mean_scores,
)
from spanwise.scoring.result import Result, compute_per_document_counts, count_tp_fp_fn_by_label

log = logging.getLogger(__name__)

_SIGNIFICANCE_LEVEL = 0.05
_MAX_CHANGED_SHOWN = 10


@dataclass(frozen=True)
class ScoreComparison:
    """The difference in one score between run A and run B."""

    result: Result
    """Run A's result, which names the score."""
    overall: ScoreDifference
    labels: dict[str, dict[str, ScoreDifference]]
    """Each label's difference in F1, with a p-value that is adjusted for the number of labels."""
    counts: PairedSystemCounts

    @property
    def verdict(self) -> str:
        return describe_significance(self.overall, f"{self.result.documents:,} documents")

    def to_dict(self) -> dict[str, Any]:
        named = {
            key: getattr(self.result, key)
            for key in ("benchmark", "name", "metric", "match", "documents")
        }
        labels = {
            name: {label: asdict(change) for label, change in found.items()}
            for name, found in self.labels.items()
        }
        return named | asdict(self.overall) | {"verdict": self.verdict, "labels": labels}


def describe_significance(found: ScoreDifference, sample: str) -> str:
    """Say in a sentence whether run B's score differs significantly from run A's."""
    if found.difference is None or found.p is None:
        return "A score is undefined, so the two cannot be compared."
    if not found.difference:
        return "The two score the same."
    p = found.p_adjusted or found.p
    side = "above" if found.difference > 0 else "below"
    judgement = f"cannot be told from noise on {sample}"
    if p < _SIGNIFICANCE_LEVEL:
        judgement = "is more than noise would explain"
    gap = f"B is {abs(found.difference):.1f} points {side} A"
    return f"{gap}, which {judgement} ({'p' if p == found.p else 'adjusted p'} = {p:.2g})."


@dataclass(frozen=True)
class DocumentErrorCountChange:
    id: str | int
    text: str
    errors_a: int
    errors_b: int


@dataclass(frozen=True)
class TwoRunComparison:
    scores: list[ScoreComparison]
    settings: dict[str, tuple[Any, Any]]
    """Each setting that differs, with its values in run A and in run B."""
    changed: list[DocumentErrorCountChange]

    def find_score(self, name: str | None) -> ScoreComparison:
        return next(score for score in self.scores if name in (None, score.result.name))


def compare_two_runs(first: Evaluation, second: Evaluation) -> TwoRunComparison:
    """Compare two evaluation runs with paired significance tests, by the first run's metrics."""
    for run in (first, second):
        if seen := run.headline.seen:
            log.warning("%s: its model was trained on %d of the scored texts", run.title, seen)
    names = f"{first.title} and {second.title}"
    order = sorted(range(len(first.gold)), key=lambda index: str(first.gold[index].id))
    sides = [
        [_reorder_predictions_to_match(run, first, names) for run in s.runs]
        for s in (first, second)
    ]

    scores = list[ScoreComparison]()
    changed = list[DocumentErrorCountChange]()
    for score, result in zip(first.scores, first.results, strict=True):
        aligner = Aligner(first.task, score)
        covered = [index for index in order if score.covers(first.gold[index])]
        ours, theirs = (
            [[aligner.align(first.gold[i], said[i]) for i in covered] for said in side]
            for side in sides
        )
        counts = _build_paired_bootstrap_counts(aligner, ours, theirs)
        labels = {}
        if len(ours) == len(theirs) == 1:  # Several runs each have errors of their own.
            labels = (
                dict(_compare_f1_by_label(aligner, ours[0], theirs[0])) if result.labels else {}
            )
            changed = changed if scores else _find_most_changed_documents(ours[0], theirs[0])
        scores.append(
            ScoreComparison(result, compare_weighted_mean_scores([counts], [1]), labels, counts)
        )

    return TwoRunComparison(scores, _find_differing_settings(first, second), changed)


def _build_paired_bootstrap_counts(
    aligner: Aligner, a: list[list[Alignment]], b: list[list[Alignment]]
) -> PairedSystemCounts:
    """Pair two models' per-document counts for a bootstrap test. Each averages over its runs."""
    runs = math.lcm(len(a), len(b))
    counted = [[compute_per_document_counts(aligner, run) for run in side] for side in (a, b)]
    formula = counted[0][0][1]
    ours, theirs = (
        np.stack([sums for sums, _ in side] * (runs // len(side)), axis=1) for side in counted
    )
    sample = fingerprint_json([alignment.gold.text for alignment in a[0]])
    return PairedSystemCounts(ours, theirs, lambda sums: formula(sums).mean(axis=-1), sample)


def _reorder_predictions_to_match(run: Evaluation, like: Evaluation, names: str) -> list[Document]:
    """Return `run`'s predictions in the order of `like`. The two must have the same gold."""
    found = {
        str(gold.id): (gold, said) for gold, said in zip(run.gold, run.predictions, strict=True)
    }
    shared = [g for g in like.gold if str(g.id) in found and found[str(g.id)][0].text == g.text]
    if not len(shared) == len(found) == len(like.gold):
        raise UsageError(
            f"{names} are of different documents: {len(like.gold):,} and {len(found):,}, with "
            f"{len(shared):,} in common; run both with the same data, --limit and --sample-seed"
        )
    for gold in like.gold:
        if _count_gold_annotations(like.task, gold) != _count_gold_annotations(
            like.task, found[str(gold.id)][0]
        ):
            raise UsageError(
                f"{names} have different gold for document '{gold.id}'; "
                "score the predictions of both against one gold file"
            )
    return [found[str(gold.id)][1] for gold in like.gold]


def _count_gold_annotations(task: Task, gold: Document) -> Counter[Hashable]:
    """Count a document's records by their positions and concept ids, which scores depend on."""

    def by_position_and_ids(mention: Mention, _: str | None) -> list[Hashable]:
        return [(*by_position(mention), mention.ids)]

    return Counter(record_key(task, record, by_position_and_ids) for record in gold.records)


def _compare_f1_by_label(
    aligner: Aligner, a: list[Alignment], b: list[Alignment]
) -> Iterator[tuple[str, dict[str, ScoreDifference]]]:
    for name, labels in count_tp_fp_fn_by_label([*a, *b], aligner.scored.fields).items():
        found = {
            label: compare_system_scores(
                counts[: len(a), np.newaxis], counts[len(a) :, np.newaxis], metrics.f1
            )
            for label, counts in labels.items()
        }
        yield name, dict(zip(found, add_holm_adjusted_p_values(list(found.values())), strict=True))


def _find_most_changed_documents(
    a: list[Alignment], b: list[Alignment]
) -> list[DocumentErrorCountChange]:
    changes = [
        DocumentErrorCountChange(x.gold.id, x.gold.text, sum(x.counts[1:]), sum(y.counts[1:]))
        for x, y in zip(a, b, strict=True)
    ]
    changes.sort(key=lambda change: -abs(change.errors_b - change.errors_a))
    return [change for change in changes[:_MAX_CHANGED_SHOWN] if change.errors_a != change.errors_b]


def _find_differing_settings(first: Evaluation, second: Evaluation) -> dict[str, tuple[Any, Any]]:
    """Pair the settings that differ. Those of a prompt count only if both models had one."""
    a, b = _collect_run_settings(first), _collect_run_settings(second)
    ignored = () if "base" in a and "base" in b else Recipe.model_fields.keys() - {"min_confidence"}
    return {
        key: (a.get(key), b.get(key))
        for key in a | b
        if key not in ignored and a.get(key) != b.get(key)
    }


def _collect_run_settings(run: Evaluation) -> dict[str, Any]:
    made = run.provenance
    version = run.headline.signature.rpartition("|version:")[2]
    stated = {"model": made.model, "demonstrations": made.demonstrations, "spanwise": version}
    stated |= {"server": run.system.server} if run.system.server else {}
    task = {f"task.{key}": value for key, value in run.task.to_dict().items()}
    match = {"match (A's is used)": run.headline.match}
    return dict(to_jsonable_python(stated | dict(made.settings) | task | match))
