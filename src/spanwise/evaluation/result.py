"""A run's scores, the documents that they came from, and how it relates to a paper's runs."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from spanwise.benchmarks.catalogue import load_suite
from spanwise.benchmarks.dataset import Dataset, Gold
from spanwise.core import hooks
from spanwise.core.document import Document
from spanwise.core.task import Match, Score, Task
from spanwise.extractors.provenance import Provenance
from spanwise.pipeline.summary import RunSummary
from spanwise.scoring.analysis.summary import ErrorAnalysis
from spanwise.scoring.means import average_seeds
from spanwise.scoring.result import Result

SAMPLED = "a sample"
"""The departure from a paper of a run that scores fewer documents than the paper did."""


@dataclass(frozen=True)
class PaperComparability:
    """The published benchmark that a run is compared with, and how its setup differs from that."""

    suite: str
    benchmark: str
    departures: tuple[str, ...]


def find_departures_from_paper(
    dataset: Dataset, gold: Gold, provenance: Provenance, match: Match | None
) -> PaperComparability | None:
    """Return how a run's setup differs from its benchmark paper's, or None off the test split."""
    benchmark = dataset.benchmark
    if benchmark is None or gold.split != "test":
        return None
    corpus = benchmark.corpus
    paper_size = corpus.sample or (dataset.user_copy and corpus.splits["test"].documents)
    varied_by_paper = {"seed", *load_suite(corpus.suite).varied}
    paper_has_demos = not varied_by_paper.isdisjoint({"shots", "one_per_label"})
    has_paper_recipe = (
        provenance.settings.get("base") == "paper"
        and provenance.changed_settings.keys() <= varied_by_paper
    )
    departures = {
        SAMPLED: len(gold.chosen) < (paper_size or len(gold.whole)),
        "your own copy of the data": dataset.user_copy and not corpus.obtain,
        "another matcher": match not in (None, dataset.task.scores[0].match),
        "demonstrations": provenance.demonstrations and not paper_has_demos,
        "a model that was trained on some of these texts": provenance.count_seen(gold.chosen),
        "trained, and not prompted": provenance.seen is not None,
        "not the paper's recipe": not has_paper_recipe and provenance.seen is None,
    }
    return PaperComparability(
        corpus.suite, benchmark.name, tuple(filter(departures.get, departures))
    )


@dataclass(frozen=True)
class EvaluatedModel:
    """The display name, order and server of an evaluated model, for results tables."""

    name: str = ""
    position: int = 0
    """How many models came before this one in the command that measured them."""
    server: str | None = None
    """The host and the port that the user named, which a signature does not have."""


@dataclass(frozen=True)
class Evaluation:
    """The result of evaluating a model on a task: its scores, predictions and gold documents.

    >>> gold = "examples/gold.jsonl"
    >>> evaluation = spanwise.score("examples/adverse-events.yaml", gold=gold, predictions=gold)
    >>> evaluation.headline.score, len(evaluation.predictions), evaluation.summary.records
    (100.0, 5, 5)
    """

    results: list[Result]
    """A `Result` for each of the task's scores. The first is the headline."""
    summary: RunSummary
    """The counts of documents, requests, tokens and cost."""
    _analyse: Callable[[], ErrorAnalysis] = field(repr=False, compare=False)
    predictions: list[Document] = field(repr=False)
    """The scored documents with the model's records."""
    gold: list[Document] = field(repr=False)
    """The same documents, in the same order, with the records that count as right."""
    task: Task = field(repr=False)
    scores: Sequence[Score] = field(repr=False)
    """The rules by which each result was computed."""
    soft: Result | None = field(default=None, repr=False)
    """The headline score with soft matching, if it uses hard matching itself."""
    uncorrected: Result | None = field(default=None, repr=False)
    """The headline score of the first replies alone, if any reply was asked for again."""
    baseline: Result | None = field(default=None, repr=False)
    """The score of always giving the commonest answer, where that is of interest."""
    folder: Path | None = None
    """The run folder, if one was written."""
    setting: PaperComparability | None = field(default=None, repr=False)
    system: EvaluatedModel = field(default=EvaluatedModel(), repr=False)
    provenance: Provenance = field(default=Provenance(""), repr=False, compare=False)
    _runs: Sequence["Evaluation"] = field(default=(), repr=False, compare=False)

    @property
    def runs(self) -> list["Evaluation"]:
        """Return each seed's run, or each wording's in a study, or else this run alone."""
        return list(self._runs) or [self]

    @property
    def headline(self) -> Result:
        """Return the evaluation's main result, which is that of the task's first metric."""
        return self.results[0]

    @property
    def model(self) -> str:
        """Return the evaluated model's name, as results tables show it."""
        return self.system.name

    @property
    def title(self) -> str:
        """Return a run's name for messages: its folder, or else its model or its benchmark."""
        return str(self.folder or self.model or self.headline.benchmark)

    def find_result(self, name: str | None) -> Result | None:
        """Return the evaluation's result for a named metric or, given None, its main result."""
        return next((result for result in self.results if name in (None, result.name)), None)

    @cached_property
    def analysis(self) -> ErrorAnalysis:
        """Return the error analysis of the evaluation's main score, computed on first use."""
        return self._analyse()

    def to_dict(self) -> dict[str, Any]:
        """Return an evaluation's scores, totals and error analysis as JSON, without documents."""
        return {
            "results": [result.to_dict() for result in self.results],
            "summary": asdict(self.summary),
            "analysis": self.analysis.to_dict(),
            "soft": self.soft and self.soft.to_dict(),
            "uncorrected": self.uncorrected and self.uncorrected.to_dict(),
            "baseline": self.baseline and self.baseline.to_dict(),
        }

    def _repr_html_(self) -> str:
        return hooks.load_display().to_notebook(self)


def average_runs(runs: Sequence[Evaluation]) -> Evaluation:
    """Return the first of some runs on the same documents, with the mean scores of all."""
    softs = [run.soft for run in runs if run.soft]
    return replace(
        runs[0],
        results=list(map(average_seeds, zip(*(run.results for run in runs), strict=True))),
        soft=average_seeds(softs) if softs else None,
        uncorrected=average_seeds([run.uncorrected or run.headline for run in runs])
        if any(run.uncorrected for run in runs)
        else None,
        _runs=runs,
    )
