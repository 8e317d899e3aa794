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
from spanwise.core.concurrency.streams import to_async
from spanwise.core.document import Document
from spanwise.core.grounding.stored import as_input
from spanwise.core.settings import PathLike
from spanwise.core.task import Score, Task
from spanwise.evaluation.assess import Assessor, select_scores
from spanwise.evaluation.folder import RunFolder, SavedConfig
from spanwise.evaluation.result import Evaluation, System, compare_with_paper
from spanwise.evaluation.settings import EvalSettings
from spanwise.extractors.outcome import Outcome
from spanwise.extractors.provenance import Provenance
from spanwise.pipeline.config import Config
from spanwise.pipeline.pipeline import Pipeline
from spanwise.pipeline.summary import Summary
from spanwise.steps.values.parser import ValueParser

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Evaluator:
    """A configuration with its gold read and checked, and the folder that its run will go to."""

    config: Config
    dataset: Dataset
    scores: Sequence[Score]
    folder: RunFolder | None = None
    system: System = field(default_factory=System)

    @classmethod
    def load(cls, config: Config) -> Self:
        settings = config[EvalSettings]
        dataset = config.load_dataset(settings.data)
        gold = dataset.select_gold(
            settings.gold, split=settings.split, limit=settings.limit, seed=settings.sample_seed
        )
        return cls(config, dataset, ()).with_gold(_with_values(dataset.task, gold))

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

    def with_gold(self, gold: Gold) -> Self:
        scores = select_scores(self.task, gold, self.config[EvalSettings])
        return replace(self, dataset=replace(self.dataset, gold=gold), scores=scores)

    def with_settings(self, **settings: Any) -> Self:
        return replace(self, config=self.config.with_settings(**settings))

    def with_folder(self, path: PathLike | None) -> Self:
        return replace(self, folder=RunFolder(Path(path), self.list_files()) if path else None)

    def list_files(self) -> list[object]:
        """List the user's files, which no output may overwrite."""
        settings = self.config[EvalSettings]
        named = settings.gold, settings.data, settings.replies, settings.predictions
        return [*named, *self.config.list_files(self.dataset)]

    def inputs(self) -> Iterator[Document]:
        """Yield the documents to extract from, stripped of their answers."""
        return (as_input(self.task, document) for document in self.gold.chosen)

    def save_config(self, config: Config, *, is_recorded: bool = False) -> SavedConfig | None:
        if self.folder is None:
            return None
        return SavedConfig.of(config, self.dataset, self.gold, is_recorded=is_recorded)

    def claim_folder(self) -> AbstractContextManager[object]:
        """Make sure that the folder can be written, and keep other jobs out of it."""
        return self.folder.output.claim() if self.folder else nullcontext()

    async def run(self, on_document: Callable[[], None]) -> Evaluation:
        """Run the pipeline and score it. If it is stopped, what it has finished is written."""
        opening = self.pipeline.open()
        # The demonstrations are copied now, since the user may change them during a long run.
        saved = self.save_config(self.pipeline.config)
        outcomes: list[Outcome] = []
        with self.claim_folder():
            async with opening as session:
                started = time.perf_counter()
                try:
                    async with aclosing(session.stream(to_async(self.inputs()))) as stream:
                        async for outcome in stream:
                            outcomes.append(outcome)
                            on_document()
                except BaseException:
                    if outcomes:
                        self._write(saved, _as_used(session.describe(), outcomes), outcomes, None)
                    raise
                seconds = time.perf_counter() - started
            if failed := [outcome.document for outcome in outcomes if outcome.request_failed]:
                message = (
                    "%d documents lack a reply from the model, so the score may be too low: %s"
                )
                log.warning(message, len(failed), failed[0].reason or "a correction failed")
            return self.conclude(saved, outcomes, _as_used(session.describe(), outcomes), seconds)

    def conclude(
        self,
        saved: SavedConfig | None,
        outcomes: Sequence[Outcome],
        provenance: Provenance,
        seconds: float,
    ) -> Evaluation:
        """Score an outcome for each chosen document, and write the folder, once it is claimed."""
        match = self.config[EvalSettings].match
        setting = compare_with_paper(self.dataset, self.gold, provenance, match)
        evaluation = Assessor(self.dataset.name, self.task, self.gold, self.scores).assess(
            outcomes,
            provenance,
            Summary.from_outcomes(self.task, outcomes, seconds),
            setting=setting,
            folder=None,
            with_baseline=bool(setting and load_suite(setting.suite).baseline),
            system=self.system,
        )
        return replace(evaluation, folder=self._write(saved, provenance, outcomes, evaluation))

    def _write(
        self,
        saved: SavedConfig | None,
        provenance: Provenance,
        outcomes: Sequence[Outcome],
        evaluation: Evaluation | None,
    ) -> Path | None:
        if not (self.folder and saved):
            return None
        return self.folder.write(
            self.task, saved, provenance, self.gold.chosen, outcomes, evaluation
        )


def _with_values(task: Task, gold: Gold) -> Gold:
    """Parse the values that the gold does not state itself."""
    if not task.has_values:
        return gold
    parse = ValueParser(task, keep="all").apply
    return Gold([*map(parse, gold.whole)], [*map(parse, gold.chosen)], gold.split)


def _as_used(provenance: Provenance, outcomes: Iterable[Outcome]) -> Provenance:
    """Replace each setting that the server refused with what was used, or None if it chose."""
    changes = {
        name: value
        for outcome in outcomes
        for exchange in outcome.trace.exchanges
        for name, value in exchange.reply.changes.items()
        if name in provenance.settings
    }
    return provenance.with_settings(changes)
