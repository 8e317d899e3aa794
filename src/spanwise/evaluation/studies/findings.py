"""The figures that a study reports."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Self

from spanwise.benchmarks.catalogue import PublishedRow, Suite
from spanwise.evaluation.result import EvaluatedModel, Evaluation
from spanwise.evaluation.studies.probes.frequency import FrequentVsRareLabelScores
from spanwise.evaluation.studies.probes.swap import SubjectObjectSwapResults
from spanwise.scoring.analysis.errors import ErrorType
from spanwise.scoring.means import ScoreStatistics
from spanwise.scoring.result import Result


@dataclass(frozen=True)
class PromptingSetupScores:
    """Statistics of the main score over the runs of one prompting setup, such as few-shot."""

    score: ScoreStatistics
    soft: ScoreStatistics | None
    gain: ScoreStatistics | None
    published: float | None = None
    published_soft: float | None = None
    ratio: float | None = None
    """The mean as a percentage of the best supervised score."""

    @classmethod
    def of(cls, runs: Sequence[Evaluation]) -> Self:
        hard = [run.headline for run in runs]
        soft = [run.soft for run in runs if run.soft]
        if not soft:
            return cls(ScoreStatistics.of(hard), None, None)
        return cls(
            ScoreStatistics.of(hard),
            ScoreStatistics.of(soft),
            ScoreStatistics.of_change(hard, soft),
        )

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
class ChosenPromptWording:
    """The instruction wording that a prompt study chose for its few-shot runs, and why."""

    number: int
    chosen_on: str | None = None
    """The split on which the wording scored best, or None if it was not chosen by score."""
    documents: int = 0
    scores: Sequence[float | None] = ()


@dataclass(frozen=True)
class InvalidReplyCounts:
    """Counts of invalid LLM replies before and after correction, over a study's zero-shot runs."""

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
class IrrelevantContextResults:
    sentences: int
    origin: str
    score: ScoreStatistics
    change: ScoreStatistics


@dataclass(frozen=True)
class PromptStudyResults:
    """The results of a prompt-sensitivity study of one model on one task.

    The robustness probes and the error types come from its zero-shot runs.
    """

    benchmark: str
    system: EvaluatedModel
    documents: int
    wording: ChosenPromptWording
    shots: int
    demonstrations: str | None
    settings: dict[str, PromptingSetupScores]
    record: float | None
    departures: Sequence[str]
    invalid: InvalidReplyCounts
    irrelevant_context: IrrelevantContextResults | None
    head_and_tail: FrequentVsRareLabelScores | None
    swap: SubjectObjectSwapResults | None
    error_types: dict[ErrorType, int]
    unreached: int
    """How many documents had a request without a reply, over all the runs."""
    means: Sequence[Result] = field(default=(), repr=False)

    def to_dict(self) -> dict[str, Any]:
        figures = asdict(replace(self, means=()))
        del figures["means"]
        return figures


def sum_errors_by_type(runs: Sequence[Evaluation]) -> dict[ErrorType, int]:
    summed = Counter[ErrorType]()
    for run in runs:
        summed.update(run.analysis.error_types)
    return dict(summed)
