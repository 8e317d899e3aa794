"""Measure a run: pair its documents with the gold, score them, and sign each score."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, get_args

from spanwise.core.document import Document, mentions_in
from spanwise.core.errors import UsageError, suggest
from spanwise.core.recipe import Recipe
from spanwise.core.task import Match, Score, Task
from spanwise.core.version import __version__
from spanwise.extraction.extractor import Outcome
from spanwise.runs.gold import Gold, fingerprint, fingerprint_of
from spanwise.runs.summary import Summary
from spanwise.scoring.align import Aligner
from spanwise.scoring.analysis import Analysis, analyse
from spanwise.scoring.result import Result, measure


@dataclass(frozen=True)
class Evaluation:
    """A measured run."""

    results: list[Result]
    """One for each of the task's scores, the headline first."""
    summary: Summary
    analysis: Analysis = field(repr=False)
    """Where the headline score's errors lie."""
    predictions: list[Document] = field(repr=False)
    gold: list[Document] = field(repr=False)
    folder: Path | None = None
    setting: "Setting | None" = field(default=None, repr=False)

    def to_dict(self) -> dict[str, Any]:
        """The figures, without the documents."""
        results = [result.to_dict() for result in self.results]
        return {
            "results": results,
            "summary": asdict(self.summary),
            "analysis": asdict(self.analysis),
        }

    @property
    def headline(self) -> Result:
        return self.results[0]


@dataclass(frozen=True)
class Setting:
    """How a run on a benchmark's test split stands to its paper's."""

    suite: str
    departures: tuple[str, ...]


@dataclass(frozen=True)
class Method:
    """How the predictions were made."""

    model: str
    recipe: Recipe | None = None
    base: Recipe = field(default_factory=Recipe)
    demonstrations: str | None = None

    def describe(self) -> dict[str, str | None]:
        if self.recipe is None:
            return {"model": self.model}
        changes = (f"{key}={value}" for key, value in self.recipe.changes_from(self.base).items())
        recipe = "+".join([self.recipe.base, *changes])
        return {"recipe": recipe, "demos": self.demonstrations, "model": self.model}


def scores_of(task: Task, gold: Gold, match: Match | None) -> list[Score]:
    """The task's scores that apply to this gold, checked before any request is made."""
    if match and match not in get_args(Match):
        raise UsageError(f"unknown match '{match}'; {suggest(match, get_args(Match))}")
    scores = [
        score.model_copy(update={"match": match or score.match})
        for score in task.scores
        if any(_covers(score, document) for document in gold.chosen)
    ]
    if not scores:
        raise UsageError("no document has the `meta` that the task's scores ask for under `where`")
    has_concepts = any(
        document.entities or any(mention.ids for mention in mentions_in(document.records))
        for document in gold.whole
    )
    if not has_concepts and any(score.match == "entity" for score in scores):
        raise UsageError(
            'entity matching needs gold with "ids" on its mentions, or with "entities"; '
            "add them, or use --match hard"
        )
    return scores


def assess(
    task: Task, scores: Sequence[Score], gold: Gold, outcomes: Sequence[Outcome], method: Method
) -> Evaluation:
    """`outcomes` are those of `gold.chosen`, in the same order."""
    summary = Summary()
    for outcome in outcomes:
        summary.add(outcome)
    predictions = [outcome.document for outcome in outcomes]
    # By id, so that the bootstrap does not depend on the order of a file.
    pairs = sorted(zip(gold.chosen, predictions, strict=True), key=lambda pair: str(pair[0].id))
    sampled = len(gold.chosen) < len(gold.whole)
    data = {
        "split": gold.split,
        "data": fingerprint_of(gold.whole),
        "sample": f"{len(pairs)}@{fingerprint([p.id for p, _ in pairs])}" if sampled else "all",
        "task": fingerprint(task.to_dict()),
    }
    results, analysis = [], None
    for score in scores:
        aligner = Aligner(task, score)
        alignments = [aligner.align(*pair) for pair in pairs if _covers(score, pair[0])]
        parts = data | {"match": score.match} | method.describe() | {"version": __version__}
        signature = "|".join([task.name, *(f"{k}:{v}" for k, v in parts.items() if v)])
        results.append(measure(task.name, aligner, alignments, signature))
        analysis = analysis or analyse(aligner, alignments)
    assert analysis
    return Evaluation(results, summary, analysis, predictions, gold.chosen)


def _covers(score: Score, document: Document) -> bool:
    return all(str(document.meta.get(key)) == value for key, value in score.where.items())
