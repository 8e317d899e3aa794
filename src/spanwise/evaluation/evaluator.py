"""Measure one pipeline against one task's gold."""

import logging
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, aclosing, nullcontext
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from spanwise.benchmarks.catalogue import load_suite
from spanwise.benchmarks.dataset import Dataset, Gold
from spanwise.core.concurrency.streams import to_async_iterator
from spanwise.core.document import Document
from spanwise.core.grounding.stored import strip_answers
from spanwise.core.settings import PathLike
from spanwise.core.task import Score, Task
from spanwise.evaluation.assess import PredictionScorer, select_applicable_metrics
from spanwise.evaluation.folder import EvaluationRunFolder, RunConfigSnapshot
from spanwise.evaluation.result import (
    EvaluatedModel,
    Evaluation,
    average_runs,
    find_departures_from_paper,
)
from spanwise.evaluation.settings import EvalSettings
from spanwise.extractors.llm.recipe import Recipe
from spanwise.extractors.outcome import ExtractionOutcome
from spanwise.extractors.provenance import Provenance
from spanwise.io.saving.folders import name_seed_folder
from spanwise.pipeline.config import Config
from spanwise.pipeline.pipeline import Pipeline
from spanwise.pipeline.summary import RunSummary
from spanwise.steps.values.parser import MentionValueParser

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Evaluator:
    """One evaluation that is ready to run: a configuration, its gold, and an output folder."""

    config: Config
    dataset: Dataset
    scores: Sequence[Score]
    folder: EvaluationRunFolder | None = None
    system: EvaluatedModel = field(default_factory=EvaluatedModel)

    @classmethod
    def load(cls, config: Config) -> Self:
        settings = config[EvalSettings]
        dataset = config.load_dataset(settings.data)
        gold = dataset.select_gold(
            settings.gold, split=settings.split, limit=settings.limit, seed=settings.sample_seed
        )
        return cls(config, dataset, ()).with_gold(
            _parse_numbers_and_dates_in_gold(dataset.task, gold)
        )

    @property
    def task(self) -> Task:
        return self.dataset.task

    @property
    def gold(self) -> Gold:
        assert self.dataset.gold
        return self.dataset.gold

    @cached_property
    def pipeline(self) -> Pipeline:
        pipeline = Pipeline.from_config(self.config, task=self.dataset)
        pipeline.check()
        return pipeline

    def check(self) -> None:
        """Raise an error if the pipeline cannot run, or if one of the seeds has no model."""
        self.pipeline.check()
        self.list_further_runs()

    def with_gold(self, gold: Gold) -> Self:
        scores = select_applicable_metrics(self.task, gold, self.config[EvalSettings])
        return replace(self, dataset=replace(self.dataset, gold=gold), scores=scores)

    def with_settings(self, **settings: Any) -> Self:
        return replace(self, config=self.config.with_settings(**settings))

    def with_folder(self, path: PathLike | None) -> Self:
        return replace(
            self, folder=EvaluationRunFolder(Path(path), self.list_files()) if path else None
        )

    def list_files(self) -> list[object]:
        """List an evaluation's input files, such as its gold, which no output may overwrite."""
        settings = self.config[EvalSettings]
        named = settings.gold, settings.data, settings.replies, settings.predictions
        return [*named, *self.config.list_files(self.dataset)]

    def count_extractions(self) -> int:
        return len(self.gold.chosen) * (self.config[EvalSettings].seeds or 1)

    def inputs(self) -> Iterator[Document]:
        """Yield the test documents for the model, stripped of their gold records."""
        return (strip_answers(self.task, document) for document in self.gold.chosen)

    def save_config(self, config: Config, *, is_recorded: bool = False) -> RunConfigSnapshot | None:
        if self.folder is None:
            return None
        return RunConfigSnapshot.of(config, self.dataset, self.gold, is_recorded=is_recorded)

    def claim_folder(self) -> AbstractContextManager[object]:
        """Return a context manager that locks the run's output folder and checks it is writable."""
        return self.folder.output.claim() if self.folder else nullcontext()

    def list_further_runs(self) -> list[Self]:
        """Return a single run for each seed of `--seeds` but the first."""
        first, count = self.config[Recipe].seed, self.config[EvalSettings].seeds or 1
        models = self.pipeline.extractor.list_further_models(count - 1)
        runs = [self.with_settings(seed=first + n, seeds=None) for n in range(1, count)]
        if not models:
            return runs
        return [run.with_settings(model=model) for run, model in zip(runs, models, strict=True)]

    async def _run_further_seeds(self, on_document: Callable[[], None]) -> list[Evaluation]:
        done = []
        for number, further in enumerate(self.list_further_runs(), start=2):
            name, home = name_seed_folder(number), self.folder
            run = await replace(further, folder=home and home.temporary_subfolder(name)).run(
                on_document
            )
            done.append(replace(run, folder=home.path / name if home else None))
        return done

    async def run(self, on_document: Callable[[], None]) -> Evaluation:
        """Run the pipeline on the test set and score it. If stopped, save the partial results."""
        opening = self.pipeline.open()
        # The demonstrations are copied now, since the user may change them during a long run.
        saved = self.save_config(self.pipeline.config)
        outcomes: list[ExtractionOutcome] = []
        with self.claim_folder():
            # The first seed's run comes last, since it is written with the means of all.
            further = await self._run_further_seeds(on_document)
            async with opening as session:
                started = time.perf_counter()
                try:
                    async with aclosing(session.stream(to_async_iterator(self.inputs()))) as stream:
                        async for outcome in stream:
                            outcomes.append(outcome)
                            on_document()
                except BaseException:
                    if outcomes:
                        self._write(
                            saved,
                            _record_settings_actually_used(session.describe(), outcomes),
                            outcomes,
                            None,
                        )
                    raise
                seconds = time.perf_counter() - started
            if failed := [outcome.document for outcome in outcomes if outcome.request_failed]:
                message = (
                    "%d documents lack a reply from the model, so the score may be too low: %s"
                )
                log.warning(message, len(failed), failed[0].reason or "a correction failed")
            return self.conclude(
                saved,
                outcomes,
                _record_settings_actually_used(session.describe(), outcomes),
                seconds,
                further if self.config[EvalSettings].seeds else None,
            )

    def conclude(
        self,
        saved: RunConfigSnapshot | None,
        outcomes: Sequence[ExtractionOutcome],
        provenance: Provenance,
        seconds: float,
        further: Sequence[Evaluation] | None = None,
    ) -> Evaluation:
        """Score a run's predictions and write its output folder, which must already be locked."""
        match = self.config[EvalSettings].match
        setting = find_departures_from_paper(self.dataset, self.gold, provenance, match)
        target = self.config[EvalSettings].target_precision
        scorer = PredictionScorer(self.dataset.name, self.task, self.gold, self.scores, target)
        evaluation = scorer.assess(
            outcomes,
            provenance,
            RunSummary.from_outcomes(self.task, outcomes, seconds),
            setting=setting,
            folder=None,
            with_baseline=bool(setting and load_suite(setting.suite).baseline),
            system=self.system,
        )
        if further is not None:
            first = replace(evaluation, folder=self.folder.path if self.folder else None)
            evaluation = average_runs([first, *further])
        return replace(evaluation, folder=self._write(saved, provenance, outcomes, evaluation))

    def _write(
        self,
        saved: RunConfigSnapshot | None,
        provenance: Provenance,
        outcomes: Sequence[ExtractionOutcome],
        evaluation: Evaluation | None,
    ) -> Path | None:
        if not (self.folder and saved):
            return None
        return self.folder.write(
            self.task, saved, provenance, self.gold.chosen, outcomes, evaluation
        )


def _parse_numbers_and_dates_in_gold(task: Task, gold: Gold) -> Gold:
    """Parse values, such as numbers and dates, for the gold mentions that do not state one."""
    if not task.has_values:
        return gold
    parse = MentionValueParser(task, keep="all").apply
    return Gold([*map(parse, gold.whole)], [*map(parse, gold.chosen)], gold.split)


def _record_settings_actually_used(
    provenance: Provenance, outcomes: Iterable[ExtractionOutcome]
) -> Provenance:
    """Correct a run's recorded settings where a model's server refused the requested ones.

    Each becomes the value that was used instead, or None if the server chose its own.
    """
    changes = {
        name: value
        for outcome in outcomes
        for exchange in outcome.trace.exchanges
        for name, value in exchange.reply.changes.items()
        if name in provenance.settings
    }
    return provenance.with_settings(changes)
