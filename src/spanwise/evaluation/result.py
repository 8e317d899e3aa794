"""Measure a run: pair its documents with the gold, score them, and sign each score."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, get_args

from spanwise.core.display import in_notebook
from spanwise.core.document import Document, mentions_in
from spanwise.core.errors import UsageError, suggest
from spanwise.core.recipe import Recipe
from spanwise.core.task import Match, Score, Task
from spanwise.core.version import __version__
from spanwise.data.gold import Gold, fingerprint, fingerprint_of
from spanwise.extraction.outcome import Outcome
from spanwise.runs.summary import Summary
from spanwise.scoring.align import Aligner, Alignment
from spanwise.scoring.analysis.summary import Analysis, analyse
from spanwise.scoring.baseline import commonest_answers
from spanwise.scoring.result import Result, measure

SAMPLED = "a sample"
"""One of a setting's departures."""


@dataclass(frozen=True)
class Evaluation:
    """A measured run."""

    results: list[Result]
    """One for each of the task's scores, the headline first."""
    summary: Summary
    _analyse: Callable[[], Analysis] = field(repr=False, compare=False)
    predictions: list[Document] = field(repr=False)
    gold: list[Document] = field(repr=False)
    task: Task = field(repr=False)
    scores: Sequence[Score] = field(repr=False)
    """The rules behind each result."""
    soft: Result | None = field(default=None, repr=False)
    """A hard headline score again, with soft matching."""
    uncorrected: Result | None = field(default=None, repr=False)
    """The headline score of the first replies alone, if any was asked for again."""
    baseline: Result | None = field(default=None, repr=False)
    """The headline score of always giving the commonest answer, where that is of interest."""
    folder: Path | None = None
    setting: "Setting | None" = field(default=None, repr=False)

    @cached_property
    def analysis(self) -> Analysis:
        """Where the headline score's errors lie."""
        return self._analyse()

    def to_dict(self) -> dict[str, Any]:
        """The figures, without the documents."""
        results = [result.to_dict() for result in self.results]
        return {
            "results": results,
            "summary": asdict(self.summary),
            "analysis": self.analysis.to_dict(),
            "soft": self.soft and self.soft.to_dict(),
            "uncorrected": self.uncorrected and self.uncorrected.to_dict(),
            "baseline": self.baseline and self.baseline.to_dict(),
        }

    def _repr_html_(self) -> str:
        return in_notebook(self)

    @property
    def headline(self) -> Result:
        return self.results[0]


@dataclass(frozen=True)
class Setting:
    """How a run on a benchmark's test split stands to its paper's."""

    suite: str
    benchmark: str
    departures: tuple[str, ...]


@dataclass(frozen=True)
class Method:
    """How the predictions were made."""

    model: str
    recipe: Recipe | None = None
    base: Recipe = field(default_factory=Recipe)
    demonstrations: str | None = None

    def as_used(self, outcomes: Sequence[Outcome]) -> "Method":
        """With the settings that the model refused as they really were: None if left to it."""
        replies = (each.reply for outcome in outcomes for each in outcome.exchanges)
        changes = {
            k: v for reply in replies for k, v in reply.changes.items() if k in Recipe.model_fields
        }
        return replace(self, recipe=self.recipe and self.recipe.model_copy(update=changes))

    def describe(self) -> dict[str, str | None]:
        if self.recipe is None:
            return {"model": self.model}
        changes = (f"{key}={value}" for key, value in self.recipe.changes_from(self.base).items())
        recipe = "+".join([self.recipe.base, *changes])
        return {"recipe": recipe, "demos": self.demonstrations, "model": self.model}


def scores_of(task: Task, gold: Gold, match: Match | None, threshold: float | None) -> list[Score]:
    """The task's scores that apply to this gold, checked before any request is made."""
    if match and match not in get_args(Match):
        raise UsageError(f"unknown match '{match}'; {suggest(match, get_args(Match))}")
    if threshold is not None and not 0 <= threshold <= 1:
        raise UsageError("the threshold must be from 0 to 1")
    stated = {"match": match, "threshold": threshold}
    distinct: dict[str, Score] = {}  # Scores that differed only in their matcher are now one.
    for score in task.scores:
        if any(covers(score, document) for document in gold.chosen):
            changed = score.model_copy(update={k: v for k, v in stated.items() if v is not None})
            distinct.setdefault(changed.model_dump_json(exclude={"name"}), changed)
    scores = list(distinct.values())
    if not scores:
        raise UsageError("no document has the `meta` that the task's scores ask for under `where`")
    if any(score.match == "entity" for score in scores) and not any(map(_has_concepts, gold.whole)):
        raise UsageError(
            'entity matching needs gold with "ids" on its mentions, or with "entities"; '
            "add them, or use --match hard"
        )
    return scores


def _has_concepts(document: Document) -> bool:
    return bool(document.entities) or any(each.ids for each in mentions_in(document.records))


def assess(
    task: Task,
    scores: Sequence[Score],
    gold: Gold,
    outcomes: Sequence[Outcome],
    method: Method,
    *,
    with_baseline: bool,
) -> Evaluation:
    """`outcomes` are those of `gold.chosen`, in the same order."""
    summary = Summary()
    for outcome in outcomes:
        summary.add(outcome)
    predictions = [outcome.document for outcome in outcomes]
    # By id, so that the bootstrap does not depend on the order of a file.
    order = sorted(range(len(outcomes)), key=lambda index: str(gold.chosen[index].id))
    ids = [gold.chosen[index].id for index in order]
    sampled = len(gold.chosen) < len(gold.whole)
    data = {
        "split": gold.split,
        "data": fingerprint_of(gold.whole),
        "sample": f"{len(ids)}@{fingerprint(ids)}" if sampled else "all",
        "task": fingerprint(task.to_dict()),
    }

    def measured(
        score: Score, said: Sequence[Document], by: Method = method
    ) -> tuple[Result, Aligner, list[Alignment]]:
        aligner = Aligner(task, score)
        alignments = [
            aligner.align(gold.chosen[i], said[i]) for i in order if covers(score, gold.chosen[i])
        ]
        match = f"soft>{score.threshold:g}" if score.match == "soft" else score.match
        parts = data | {"match": match} | by.describe() | {"version": __version__}
        signature = "|".join([task.name, *(f"{k}:{v}" for k, v in parts.items() if v)])
        return measure(task.name, aligner, alignments, signature), aligner, alignments

    headline, aligner, alignments = measured(scores[0], predictions)
    soft = uncorrected = baseline = None
    if scores[0].match == "hard" and aligner.scored.answers_with_mentions:
        soft, *_ = measured(scores[0].model_copy(update={"match": "soft"}), predictions)
    if summary.asked_again:
        uncorrected, *_ = measured(scores[0], [(o.uncorrected or o).document for o in outcomes])
    if with_baseline or not aligner.scored.answers_with_mentions:
        baseline, *_ = measured(
            scores[0], commonest_answers(task, gold.chosen), Method("commonest")
        )
    results = [headline, *(measured(score, predictions)[0] for score in scores[1:])]
    return Evaluation(
        results,
        summary,
        partial(analyse, aligner, alignments),
        predictions,
        gold.chosen,
        task,
        scores,
        soft,
        uncorrected,
        baseline,
    )


def covers(score: Score, document: Document) -> bool:
    return all(str(document.meta.get(key)) == value for key, value in score.where.items())
