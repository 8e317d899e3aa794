"""A task with its gold, ready to measure a model, recorded replies, or predictions."""

import logging
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import aclosing
from dataclasses import dataclass, replace
from pathlib import Path

from spanwise.core.document import Document
from spanwise.core.errors import UsageError
from spanwise.core.recipe import Recipe
from spanwise.core.task import Match
from spanwise.extraction.bind import bind_input
from spanwise.extraction.demonstrations import Demonstrations
from spanwise.extraction.extractor import Extractor, Outcome
from spanwise.extraction.prompt import opening
from spanwise.extraction.request import request_for
from spanwise.models.connect import ModelSettings, connect
from spanwise.models.protocol import Request
from spanwise.runs import recorded
from spanwise.runs.evaluation import Evaluation, Method, Setting, assess, scores_of
from spanwise.runs.extraction import outcomes
from spanwise.runs.flow import at_hand
from spanwise.runs.folder import RunFolder
from spanwise.runs.gold import Gold, fingerprint_of
from spanwise.runs.sources import Labelled
from spanwise.runs.tasks import Assignment, TaskSource

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Selection:
    """Which labelled documents to score on, and how to match them."""

    gold: Labelled | None = None
    data: Path | None = None
    split: str | None = None
    limit: int | None = None
    match: Match | None = None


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
        self.gold = Gold.of(
            self.assignment,
            selection.gold,
            split=selection.split,
            limit=selection.limit,
            seed=self.recipe.seed,
        )
        self._match = selection.match
        scores_of(self.task, self.gold, self._match)  # For its checks.
        self._folder = RunFolder(out, [task, selection.gold, *inputs]) if out else None

    def demonstrations(self, demos: Labelled | None) -> Demonstrations:
        own = () if self.gold.split else self.gold.whole
        return self.assignment.demonstrations(self.recipe, demos, own)

    def requests(self, shown: Demonstrations) -> Iterator[tuple[Document, Request]]:
        """The first request about each document, whole, for a model that runs elsewhere."""
        for document in self.gold.chosen:
            asked = bind_input(self.task, document)
            messages = opening(self.task, shown.for_text(asked))
            yield asked, request_for(self.task, self.recipe, messages, asked)

    async def run(
        self,
        model: ModelSettings,
        shown: Demonstrations,
        on_document: Callable[[], None] = lambda: None,
    ) -> Evaluation:
        inputs = at_hand(bind_input(self.task, document) for document in self.gold.chosen)
        usual = shown.pool[: shown.shots]
        origin = f"{len(usual)}*{shown.origin}@{fingerprint_of(usual)}" if usual else None
        done: list[Outcome] = []
        async with connect(model) as connected:
            began = time.perf_counter()
            extractor = Extractor(self.task, self.recipe, connected, shown)
            method = Method(connected.name, extractor.recipe, self._base, origin)
            try:
                async with aclosing(outcomes(extractor, inputs)) as results:
                    async for outcome in results:
                        done.append(outcome)
                        on_document()
            except BaseException:
                if self._folder and done:
                    self._folder.write(self.task, method, self.gold.chosen, done, None)
                raise
        if unreached := [each.document for each in done if each.unreached]:
            message = "%d documents got no reply and count as misses, so the score is too low: %s"
            log.warning(message, len(unreached), unreached[0].reason)
        return self._conclude(self.gold, done, method, began)

    def score(
        self, replies: Path | None, predictions: Labelled | None, *, answered_only: bool = False
    ) -> Evaluation:
        began, gold = time.perf_counter(), self.gold
        if replies is not None and predictions is None:
            found = recorded.from_replies(self.task, self.recipe, gold, replies)
            method = Method(f"replies:{replies.name}", self.recipe, self._base)
        elif predictions is not None and replies is None:
            found = recorded.from_predictions(self.task, gold, predictions)
            method = Method(f"predictions:{fingerprint_of(o.document for o in found.values())}")
        else:
            raise UsageError("give either --replies FILE or --predictions FILE")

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
        evaluation = assess(self.task, scores_of(self.task, gold, self._match), gold, done, method)
        evaluation.summary.seconds = time.perf_counter() - began
        evaluation = replace(evaluation, setting=self._setting(gold, method))
        if self._folder is None:
            return evaluation
        self._folder.write(self.task, method, gold.chosen, done, evaluation)
        return replace(evaluation, folder=self._folder.path)

    def _setting(self, gold: Gold, method: Method) -> Setting | None:
        benchmark = self.assignment.benchmark
        if benchmark is None or gold.split != "test":
            return None
        recipe = method.recipe
        free = {"reply_mode", "seed"}  # The paper ran two modes, and any seed is as good.
        as_paper = (
            recipe and recipe.base == "paper" and set(recipe.changes_from(self._base)) <= free
        )
        departures = {
            "a sample": len(gold.chosen) != benchmark.corpus.splits["test"].documents,
            "your own copy of the data": self.assignment.data is not None,
            "another matcher": self._match not in (None, self.task.scores[0].match),
            "demonstrations": method.demonstrations is not None,
            "not the paper's recipe": not as_paper,
        }
        return Setting(benchmark.corpus.suite, tuple(why for why, so in departures.items() if so))
