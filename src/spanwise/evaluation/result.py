"""An evaluation holds a run's scores, together with the documents that they came from."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from spanwise.core import hooks
from spanwise.core.document import Document
from spanwise.core.task import Score, Task
from spanwise.evaluation.paper import PaperSetting
from spanwise.extractors.provenance import Provenance
from spanwise.pipeline.summary import Summary
from spanwise.scoring.analysis.summary import Analysis
from spanwise.scoring.result import Result


@dataclass(frozen=True)
class System:
    """This names the model of a run, for the tables that have several."""

    name: str = ""
    position: int = 0
    """Of the models that one command measured, this many came before."""
    server: str | None = None
    """This is the host and the port that the user named, since a signature does not have them."""


@dataclass(frozen=True)
class Evaluation:
    """A run's scores, together with its predictions and its gold.

    >>> gold = "examples/gold.jsonl"
    >>> evaluation = spanwise.score("examples/adverse-events.yaml", gold=gold, predictions=gold)
    >>> evaluation.headline.score, len(evaluation.predictions), evaluation.summary.records
    (100.0, 5, 5)
    """

    results: list[Result]
    """There is a result for each of the task's scores, and the first is the headline."""
    summary: Summary
    _analyse: Callable[[], Analysis] = field(repr=False, compare=False)
    predictions: list[Document] = field(repr=False)
    gold: list[Document] = field(repr=False)
    task: Task = field(repr=False)
    scores: Sequence[Score] = field(repr=False)
    """These are the rules by which each result was computed."""
    soft: Result | None = field(default=None, repr=False)
    """If the headline score uses hard matching, this is the same score with soft matching."""
    uncorrected: Result | None = field(default=None, repr=False)
    """If any reply was asked for again, this is the headline score of the first replies alone."""
    baseline: Result | None = field(default=None, repr=False)
    """Where it is of interest, this is the score of always giving the commonest answer."""
    folder: Path | None = None
    setting: PaperSetting | None = field(default=None, repr=False)
    system: System = field(default=System(), repr=False)
    provenance: Provenance = field(default=Provenance(""), repr=False, compare=False)
    _other_wordings: Sequence["Evaluation"] = field(default=(), repr=False, compare=False)

    @property
    def wordings(self) -> list["Evaluation"]:
        """Return this run and, if it stands for a study, the study's other zero-shot runs."""
        return [self, *self._other_wordings]

    @property
    def headline(self) -> Result:
        return self.results[0]

    @property
    def model(self) -> str:
        """Return the name under which tables show the model."""
        return self.system.name

    @property
    def title(self) -> str:
        """Return what a message calls the run."""
        return str(self.folder or self.model or self.headline.benchmark)

    def find_result(self, name: str | None) -> Result | None:
        """Return the result of this name. None means the headline."""
        return next((each for each in self.results if name in (None, each.name)), None)

    @cached_property
    def analysis(self) -> Analysis:
        """Return the error analysis of the headline score. It is computed on first use."""
        return self._analyse()

    def to_dict(self) -> dict[str, Any]:
        """Return the figures, without the documents."""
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
