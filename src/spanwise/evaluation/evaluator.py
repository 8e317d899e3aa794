"""A task with its gold, ready to measure a model, recorded replies, or predictions."""

import logging
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from spanwise.catalogue.index import load_suite
from spanwise.core.document import Document
from spanwise.core.errors import UsageError
from spanwise.core.recipe import Recipe
from spanwise.core.task import Match, Score
from spanwise.data.dataset import Assignment, TaskSource
from spanwise.data.documents import Labelled
from spanwise.data.gold import Gold, fingerprint_of
from spanwise.evaluation import recorded
from spanwise.evaluation.folder import RunFolder
from spanwise.evaluation.result import SAMPLED, Evaluation, Method, Setting, assess, scores_of
from spanwise.extraction.outcome import Outcome
from spanwise.grounding.stored import bind_input
from spanwise.llm.demos.pool import Demonstrations
from spanwise.llm.demos.selection import demonstrations_for
from spanwise.llm.prompting.prompter import request_for
from spanwise.llm.recipe import check_fit
from spanwise.models.connect import ModelSettings
from spanwise.models.protocol import Request
from spanwise.runs.job import Job
from spanwise.runs.streams import at_hand

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Selection:
    """Which labelled documents to score on, and how to match them."""

    gold: Labelled | None = None
    data: Path | None = None
    split: str | None = None
    limit: int | None = None
    match: Match | None = None
    threshold: float | None = None


class Trial:
    """Making one checks the task, the gold and the run folder, so that faults cost no request."""

    def __init__(
        self,
        task: TaskSource,
        selection: Selection,
        recipe: Recipe,
        *,
        out: Path | None = None,
        inputs: Iterable[object] = (),
    ) -> None:
        self.assignment = Assignment.of(task, selection.data)
        self.task = self.assignment.task
        self._base = self.assignment.base_recipe(recipe)
        self.recipe = recipe.over(self._base)
        self.stated = recipe.model_fields_set
        check_fit(self.task, self.recipe)
        self.gold = Gold.of(
            self.assignment,
            selection.gold,
            split=selection.split,
            limit=selection.limit,
            seed=self.recipe.seed,
        )
        self.name = task if self.assignment.benchmark and isinstance(task, str) else self.task.name
        self._selection = selection
        self._inputs = [task, selection.gold, *inputs]
        self.scores(self.gold)  # For its checks.
        self._folder = RunFolder(out, self._inputs) if out else None

    def varied(self, out: Path | None = None, gold: Gold | None = None, **settings: object) -> Self:
        """The same trial with other settings of its recipe, other gold or another folder."""
        trial = copy(self)
        trial.recipe = self.recipe.model_copy(update=settings)
        trial.gold = gold or self.gold
        check_fit(self.task, trial.recipe)
        trial._folder = RunFolder(out, self._inputs) if out else self._folder
        return trial

    @property
    def folder(self) -> Path | None:
        return self._folder.path if self._folder else None

    @property
    def asked(self) -> list[Document]:
        """The chosen documents, less those that have no item to ask about."""
        return [each for each in self.gold.chosen if each.given or not self.task.given]

    def scores(self, gold: Gold) -> list[Score]:
        return scores_of(self.task, gold, self._selection.match, self._selection.threshold)

    def demonstrations(self, demos: Labelled | None) -> Demonstrations:
        own = () if self.gold.split else self.gold.whole
        return demonstrations_for(self.assignment, self.recipe, demos, own)

    def requests(self, shown: Demonstrations) -> Iterator[tuple[Document, Request]]:
        """The first request about each document, whole, for a model that runs elsewhere."""
        for document in self.asked:
            asked = bind_input(self.task, document)
            yield asked, request_for(self.task, self.recipe, shown.for_text(asked), asked)

    def job(self, model: ModelSettings, shown: Demonstrations) -> Job:
        return Job(self.task, self.recipe, shown, model)

    def inputs(self) -> Iterator[Document]:
        return (bind_input(self.task, document) for document in self.gold.chosen)

    async def run(
        self,
        model: ModelSettings,
        shown: Demonstrations,
        on_document: Callable[[], None] = lambda: None,
    ) -> Evaluation:
        used = shown.pool if shown.similar or shown.conventions else shown.pool[: shown.shots]
        origin = f"{shown.count}*{shown.origin}@{fingerprint_of(used)}" if used else None
        done: list[Outcome] = []
        async with self.job(model, shown).started(at_hand(self.inputs())) as (extractor, outcomes):
            began = time.perf_counter()
            method = Method(extractor.model.name, extractor.recipe, self._base, origin)
            try:
                async for outcome in outcomes:
                    done.append(outcome)
                    on_document()
            except BaseException:
                if self._folder and done:
                    self._folder.write(
                        self.task, method.as_used(done), self.gold.chosen, done, None
                    )
                raise
        method = method.as_used(done)
        if unreached := [each.document for each in done if each.unreached]:
            message = "%d documents lack a reply that never came, so the score may be too low: %s"
            log.warning(message, len(unreached), unreached[0].reason)
        return self._conclude(self.gold, done, method, began)

    def score(
        self, replies: Path | None, predictions: Labelled | None, *, answered_only: bool = False
    ) -> Evaluation:
        began = time.perf_counter()
        gold = self.gold
        if replies is not None and predictions is None:
            found = recorded.from_replies(self.task, self.recipe, gold, replies)
            method = Method(f"replies:{replies.name}", self.recipe, self._base)
        elif predictions is not None and replies is None:
            found = recorded.from_predictions(self.task, gold, predictions)
            method = Method(f"predictions:{fingerprint_of(o.document for o in found.values())}")
        else:
            raise UsageError("give either --replies FILE or --predictions FILE")

        for document in gold.chosen:
            if self.task.given and not document.given:  # There was nothing to ask.
                found.setdefault(str(document.id), Outcome(bind_input(self.task, document)))
        answered = [document for document in gold.chosen if str(document.id) in found]
        if answered_only and not answered:
            raise UsageError("no document of the sample has an answer; leave out --limit")
        if answered_only:
            gold = replace(gold, chosen=answered)
        elif missing := len(gold.chosen) - len(answered):
            log.warning(
                "%d of %d documents have no line and count as unanswered; "
                "--answered-only leaves them out",
                missing,
                len(gold.chosen),
            )
        done = [found.get(str(d.id)) or recorded.unanswered(self.task, d) for d in gold.chosen]
        return self._conclude(gold, done, method, began)

    def _conclude(
        self, gold: Gold, done: Sequence[Outcome], method: Method, began: float
    ) -> Evaluation:
        setting = self._setting(gold, method)
        in_table = bool(setting and load_suite(setting.suite).baseline)
        evaluation = assess(
            self.task, self.scores(gold), gold, done, method, with_baseline=in_table
        )
        evaluation.summary.seconds = time.perf_counter() - began
        results = [replace(result, benchmark=self.name) for result in evaluation.results]
        evaluation = replace(evaluation, results=results, setting=setting)
        if self._folder is None:
            return evaluation
        self._folder.write(self.task, method, gold.chosen, done, evaluation)
        return replace(evaluation, folder=self._folder.path)

    def _setting(self, gold: Gold, method: Method) -> Setting | None:
        benchmark = self.assignment.benchmark
        if benchmark is None or gold.split != "test":
            return None
        recipe = method.recipe
        corpus = benchmark.corpus
        usual = corpus.sample or (self.assignment.data and corpus.splits["test"].documents)
        free = {"seed", *load_suite(corpus.suite).varied}
        as_paper = (
            recipe and recipe.base == "paper" and set(recipe.changes_from(self._base)) <= free
        )
        departures = {
            SAMPLED: len(gold.chosen) < (usual or len(gold.whole)),
            "your own copy of the data": bool(self.assignment.data and not corpus.obtain),
            "another matcher": self._selection.match not in (None, self.task.scores[0].match),
            "demonstrations": bool(method.demonstrations)
            and free.isdisjoint({"shots", "one_per_label"}),
            "not the paper's recipe": not as_paper,
        }
        return Setting(
            corpus.suite, benchmark.name, tuple(why for why, so in departures.items() if so)
        )
