"""An evaluator holds a task's gold, and measures any extractor against it."""

import logging
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, aclosing, nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

from spanwise.benchmarks.dataset import Dataset
from spanwise.benchmarks.gold import Gold, select_gold
from spanwise.benchmarks.index import load_suite
from spanwise.core.concurrency.streams import to_async
from spanwise.core.document import Document
from spanwise.core.grounding.stored import as_input
from spanwise.core.task import Score, Task
from spanwise.evaluation.assess import Assessor
from spanwise.evaluation.folder import RunFolder
from spanwise.evaluation.paper import compare_with_paper
from spanwise.evaluation.result import Evaluation, System
from spanwise.evaluation.selection import Selection, select_scores
from spanwise.extractors.outcome import Outcome
from spanwise.extractors.provenance import Provenance
from spanwise.io.tasks import TaskSource
from spanwise.pipeline.job import Job, make_job
from spanwise.pipeline.plans import Options
from spanwise.pipeline.summary import Summary
from spanwise.steps.values.parser import ValueParser

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Evaluator:
    """An evaluator holds the gold and the scores to measure by, and the folder to write to."""

    dataset: Dataset
    gold: Gold
    selection: Selection
    scores: Sequence[Score]
    folder: RunFolder | None
    inputs_to_keep: Sequence[object] = ()
    """These are the user's files, which a run folder must not overwrite."""
    system: System = field(default_factory=System)

    @classmethod
    def load(
        cls,
        task: TaskSource,
        selection: Selection,
        *,
        out: Path | None = None,
        inputs: Iterable[object] = (),
    ) -> Self:
        """Read and check the task, the gold and the folder, so that a fault costs no request.

        `inputs` are the user's other files, which the run folder must not overwrite.
        """
        dataset = Dataset.load(task, selection.data, selection.linking)
        split, limit, seed = selection.split, selection.limit, selection.sample_seed
        gold = select_gold(dataset, selection.gold, split=split, limit=limit, seed=seed)
        gold = _with_values(dataset.task, gold)
        scores = select_scores(dataset.task, gold, selection)
        kept = [task, selection.gold, *inputs, *selection.linking.list_files(dataset.task)]
        return cls(dataset, gold, selection, scores, RunFolder(out, kept) if out else None, kept)

    @property
    def task(self) -> Task:
        return self.dataset.task

    @property
    def own_gold(self) -> Sequence[Document]:
        """Return the user's own labels, or nothing if the gold is a benchmark's."""
        return () if self.gold.split else self.gold.whole

    def with_gold(self, gold: Gold) -> Self:
        return replace(self, gold=gold, scores=select_scores(self.task, gold, self.selection))

    def inputs(self) -> Iterator[Document]:
        """Yield the documents to extract from, stripped of their answers."""
        return (as_input(self.task, each) for each in self.gold.chosen)

    def make_job(self, options: Options) -> Job:
        return make_job(self.dataset, options, own_gold=self.own_gold, scored=self.gold.chosen)

    def claim_folder(self) -> AbstractContextManager[object]:
        """Make sure that the folder can be written, and keep other jobs out of it."""
        return self.folder.place.claim() if self.folder else nullcontext()

    async def run(self, job: Job, on_document: Callable[[], None] = lambda: None) -> Evaluation:
        """Run the job and score it. If it is stopped, what it has finished is written."""
        with self.claim_folder():
            return self.conclude(*await self._extract(job, on_document))

    async def _extract(
        self, job: Job, on_document: Callable[[], None]
    ) -> tuple[list[Outcome], Provenance, float]:
        outcomes: list[Outcome] = []
        async with job.open() as runner:
            started = time.perf_counter()
            provenance = runner.extractor.provenance
            try:
                async with aclosing(runner.run(to_async(self.inputs()))) as results:
                    async for outcome in results:
                        outcomes.append(outcome)
                        on_document()
            except BaseException:
                if self.folder and outcomes:
                    used = _as_used(provenance, outcomes)
                    self.folder.write(self.task, used, self.gold.chosen, outcomes, None)
                raise
            seconds = time.perf_counter() - started
        if unanswered := [each.document for each in outcomes if each.request_failed]:
            message = "%d documents lack a reply from the model, so the score may be too low: %s"
            log.warning(message, len(unanswered), unanswered[0].reason or "a correction failed")
        return outcomes, _as_used(provenance, outcomes), seconds

    def conclude(
        self, outcomes: Sequence[Outcome], provenance: Provenance, seconds: float
    ) -> Evaluation:
        """Score an outcome for each chosen document, and write the folder, once it is claimed."""
        setting = compare_with_paper(self.dataset, self.gold, provenance, self.selection.match)
        evaluation = Assessor(self.dataset.name, self.task, self.gold, self.scores).assess(
            outcomes,
            provenance,
            Summary.of(self.task, outcomes, seconds),
            setting=setting,
            folder=None,
            with_baseline=bool(setting and load_suite(setting.suite).baseline),
            system=self.system,
        )
        if not self.folder:
            return evaluation
        written = self.folder.write(self.task, provenance, self.gold.chosen, outcomes, evaluation)
        return replace(evaluation, folder=written)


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
