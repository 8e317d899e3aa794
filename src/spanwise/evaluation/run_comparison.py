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
from spanwise.core.hashing import fingerprint
from spanwise.core.mention import Mention
from spanwise.core.record_key import by_position, record_key
from spanwise.core.task import Task
from spanwise.evaluation.result import Evaluation
from spanwise.scoring import metrics
from spanwise.scoring.align import Aligner, Alignment
from spanwise.scoring.paired import Difference, PairedCounts, adjust, difference, mean_difference
from spanwise.scoring.result import Result, count_by_document, count_by_label

log = logging.getLogger(__name__)

_SIGNIFICANCE_LEVEL = 0.05
_MAX_CHANGED_SHOWN = 10


@dataclass(frozen=True)
class ScoreComparison:
    """The difference in one score between run A and run B."""

    result: Result
    """Run A's result, which names the score."""
    overall: Difference
    labels: dict[str, dict[str, Difference]]
    """Each label's difference in F1, with a p-value that is adjusted for the number of labels."""
    counts: PairedCounts

    @property
    def verdict(self) -> str:
        return judge(self.overall, f"{self.result.documents:,} documents")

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


def judge(found: Difference, sample: str) -> str:
    """Say in a sentence whether B differs from A by more than noise."""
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
class ChangedDocument:
    id: str | int
    text: str
    errors_a: int
    errors_b: int


@dataclass(frozen=True)
class Comparison:
    scores: list[ScoreComparison]
    settings: dict[str, tuple[Any, Any]]
    """Each setting that differs, with its values in run A and in run B."""
    changed: list[ChangedDocument]

    def find_score(self, name: str | None) -> ScoreComparison:
        return next(score for score in self.scores if name in (None, score.result.name))


def compare_pair(first: Evaluation, second: Evaluation) -> Comparison:
    """Compare two runs, which are called A and B. Both are scored by the rules of A."""
    for run in (first, second):
        if seen := run.headline.seen:
            log.warning("%s: its model was trained on %d of the scored texts", run.title, seen)
    names = f"{first.title} and {second.title}"
    order = sorted(range(len(first.gold)), key=lambda index: str(first.gold[index].id))
    sides = [[_predictions_of(run, first, names) for run in s.wordings] for s in (first, second)]

    scores = list[ScoreComparison]()
    changed = list[ChangedDocument]()
    for score, result in zip(first.scores, first.results, strict=True):
        aligner = Aligner(first.task, score)
        covered = [index for index in order if score.covers(first.gold[index])]
        ours, theirs = (
            [[aligner.align(first.gold[i], said[i]) for i in covered] for said in side]
            for side in sides
        )
        counts = _pair_counts(aligner, ours, theirs)
        labels = {}
        if len(ours) == len(theirs) == 1:  # A study's wordings each have errors of their own.
            labels = dict(_by_label(aligner, ours[0], theirs[0])) if result.labels else {}
            changed = changed if scores else _most_changed(ours[0], theirs[0])
        scores.append(ScoreComparison(result, mean_difference([counts], [1]), labels, counts))

    settings_a = _settings(first)
    settings_b = _settings(second)
    differing = {
        key: (settings_a.get(key), settings_b.get(key))
        for key in settings_a | settings_b
        if settings_a.get(key) != settings_b.get(key)
    }
    return Comparison(scores, differing, changed)


def _pair_counts(
    aligner: Aligner, a: list[list[Alignment]], b: list[list[Alignment]]
) -> PairedCounts:
    """Pair two sides by document. A side's score is the mean over its runs."""
    runs = math.lcm(len(a), len(b))
    counted = [[count_by_document(aligner, run) for run in side] for side in (a, b)]
    formula = counted[0][0][1]
    ours, theirs = (
        np.stack([sums for sums, _ in side] * (runs // len(side)), axis=1) for side in counted
    )
    sample = fingerprint([alignment.gold.text for alignment in a[0]])
    return PairedCounts(ours, theirs, lambda sums: formula(sums).mean(axis=-1), sample)


def _predictions_of(run: Evaluation, like: Evaluation, names: str) -> list[Document]:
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
        if _labels(like.task, gold) != _labels(like.task, found[str(gold.id)][0]):
            raise UsageError(
                f"{names} have different gold for document '{gold.id}'; "
                "score the predictions of both against one gold file"
            )
    return [found[str(gold.id)][1] for gold in like.gold]


def _labels(task: Task, gold: Document) -> Counter[Hashable]:
    """Count a document's records by their positions and concept ids, which scores depend on."""

    def by_position_and_ids(mention: Mention, _: str | None) -> list[Hashable]:
        return [(*by_position(mention), mention.ids)]

    return Counter(record_key(task, record, by_position_and_ids) for record in gold.records)


def _by_label(
    aligner: Aligner, a: list[Alignment], b: list[Alignment]
) -> Iterator[tuple[str, dict[str, Difference]]]:
    for name, labels in count_by_label([*a, *b], aligner.scored.fields).items():
        found = {
            label: difference(
                counts[: len(a), np.newaxis], counts[len(a) :, np.newaxis], metrics.f1
            )
            for label, counts in labels.items()
        }
        yield name, dict(zip(found, adjust(list(found.values())), strict=True))


def _most_changed(a: list[Alignment], b: list[Alignment]) -> list[ChangedDocument]:
    changes = [
        ChangedDocument(x.gold.id, x.gold.text, sum(x.counts[1:]), sum(y.counts[1:]))
        for x, y in zip(a, b, strict=True)
    ]
    changes.sort(key=lambda change: -abs(change.errors_b - change.errors_a))
    return [change for change in changes[:_MAX_CHANGED_SHOWN] if change.errors_a != change.errors_b]


def _settings(run: Evaluation) -> dict[str, Any]:
    made = run.provenance
    version = run.headline.signature.rpartition("|version:")[2]
    stated = {"model": made.model, "demonstrations": made.demonstrations, "spanwise": version}
    stated |= {"server": run.system.server} if run.system.server else {}
    task = {f"task.{key}": value for key, value in run.task.to_dict().items()}
    match = {"match (A's is used)": run.headline.match}
    return dict(to_jsonable_python(stated | dict(made.settings) | task | match))
