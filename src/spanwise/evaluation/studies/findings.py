"""The figures that a study reports."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Self

from spanwise.benchmarks.catalogue import PublishedRow, Suite
from spanwise.evaluation.means import Spread
from spanwise.evaluation.result import Evaluation, System
from spanwise.evaluation.studies.probes.frequency import HeadAndTail
from spanwise.evaluation.studies.probes.swap import SwapFindings
from spanwise.scoring.analysis.errors import ErrorType
from spanwise.scoring.result import Result


@dataclass(frozen=True)
class StageScores:
    """The headline score over the runs of one stage of a study, such as few-shot."""

    score: Spread
    soft: Spread | None
    gain: Spread | None
    published: float | None = None
    published_soft: float | None = None
    ratio: float | None = None
    """The mean as a percentage of the best supervised score."""

    @classmethod
    def of(cls, runs: Sequence[Evaluation]) -> Self:
        hard = [run.headline for run in runs]
        soft = [run.soft for run in runs if run.soft]
        if not soft:
            return cls(Spread.of(hard), None, None)
        return cls(Spread.of(hard), Spread.of(soft), Spread.of_change(hard, soft))

    def with_published(self, suite: Suite, row: PublishedRow, stage: str) -> Self:
        published, soft = (
            dict(zip(suite.stages, figures, strict=False)).get(stage)
            for figures in (row.published, row.soft)
        )
        ours = self.score.mean
        ratio = (
            100 * ours / row.best_supervised if row.best_supervised and ours is not None else None
        )
        return replace(self, published=published, published_soft=soft, ratio=ratio)


@dataclass(frozen=True)
class ChosenWording:
    """The wording of the instruction that a study's runs with demonstrations use."""

    number: int
    chosen_on: str | None = None
    """The split on which the wording scored best, or None if it was not chosen by score."""
    documents: int = 0
    scores: Sequence[float | None] = ()


@dataclass(frozen=True)
class InvalidAnswers:
    """How many replies were invalid, summed over a study's zero-shot runs."""

    answers: int
    before_correction: int
    after_correction: int

    @classmethod
    def of(cls, runs: Sequence[Evaluation]) -> Self:
        summaries = [run.summary for run in runs]
        return cls(
            sum(summary.asked for summary in summaries),
            sum(summary.invalid_before for summary in summaries),
            sum(summary.invalid_after for summary in summaries),
        )


@dataclass(frozen=True)
class ContextFindings:
    sentences: int
    origin: str
    score: Spread
    change: Spread


@dataclass(frozen=True)
class Findings:
    """A study's results. The probes and the error types come from its zero-shot runs."""

    benchmark: str
    system: System
    documents: int
    wording: ChosenWording
    shots: int
    demonstrations: str | None
    settings: dict[str, StageScores]
    record: float | None
    departures: Sequence[str]
    invalid: InvalidAnswers
    irrelevant_context: ContextFindings | None
    head_and_tail: HeadAndTail | None
    swap: SwapFindings | None
    error_types: dict[ErrorType, int]
    unreached: int
    """How many documents had a request without a reply, over all the runs."""
    means: Sequence[Result] = field(default=(), repr=False)

    def to_dict(self) -> dict[str, Any]:
        figures = asdict(replace(self, means=()))
        del figures["means"]
        return figures


def error_types(runs: Sequence[Evaluation]) -> dict[ErrorType, int]:
    summed = Counter[ErrorType]()
    for run in runs:
        summed.update(run.analysis.error_types)
    return dict(summed)
