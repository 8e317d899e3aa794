"""From a document to its outcome: cut it, inquire once for each vote, and settle the records."""

import asyncio
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from spanwise.core.document import Document, Span
from spanwise.core.errors import RequestError
from spanwise.core.recipe import Recipe
from spanwise.core.task import Task
from spanwise.extraction.merge import Part
from spanwise.extraction.outcome import Outcome, usage_of
from spanwise.extraction.passages import passages
from spanwise.llm.conversation import Inquiry, is_divisible
from spanwise.llm.demos.pool import Demonstrations
from spanwise.llm.prompting import messages as prompt
from spanwise.llm.prompting.explainer import Explainer
from spanwise.llm.prompting.prompter import request_for
from spanwise.llm.recipe import settled
from spanwise.llm.replies.reader import Reading
from spanwise.llm.votes import elected, samples_of
from spanwise.models.protocol import Model, Request

_LONGEST_PASSAGE = 12_000
"""Characters. Models overlook more of a longer text, even one that fits."""
_SHORTEST_PASSAGE = 500
_CHARACTERS_PER_TOKEN = 3
"""A guess. Where it is too hopeful, the overflow splits the passage."""


class Extractor:
    """Extracts one task's records with one model. Its documents come from `bind_input`."""

    def __init__(
        self,
        task: Task,
        recipe: Recipe,
        model: Model,
        demonstrations: Demonstrations,
        *,
        retry_cached_failures: bool = False,
    ) -> None:
        self.task = task
        self.model = model
        self.recipe = settled(task, recipe, model, has_demonstrations=demonstrations.count > 0)
        self._demonstrations = demonstrations
        self._retry_cached_failures = retry_cached_failures
        self._samples = samples_of(self.recipe)
        self._slots = asyncio.Semaphore(model.concurrency)
        self._explainer = Explainer(task, recipe, model)

    async def extract(self, document: Document) -> Outcome:
        if not self._asks_about(document):
            empty = Part((0, len(document.text)), Reading(usable=False, lost="the text is empty"))
            unanswered = self.task.needs_answers and (document.given or not self.task.given)
            return Outcome.of(document, [empty] if unanswered else [])

        spans = self._passages(document)
        inquiries = [self._inquiry(document, sample) for sample in self._samples]
        samples = [await inquiry.cover(spans) for inquiry in inquiries]
        exchanges = sorted(
            (e for each in inquiries for e in each.exchanges), key=lambda e: e.span[0]
        )
        outcome = self._concluded(document, samples)
        asked_again = len(exchanges) > sum(map(len, samples))
        firsts = ([part.as_first_read() for part in parts] for parts in samples)
        return replace(
            outcome,
            document=outcome.document.model_copy(update={"usage": usage_of(exchanges)}),
            exchanges=exchanges,
            unreached=any(each.unreached for each in inquiries),
            uncorrected=self._concluded(document, list(firsts)) if asked_again else None,
            explanations=self._explainer.take_replies(),
        )

    async def request(self, document: Document, passage: Document) -> Request:
        """The first about a passage. The model explains the demonstrations that need it."""
        shown = self._demonstrations.for_text(document, passage.text)
        if self.recipe.chain_of_thought:
            try:
                shown = [await self._explainer.explained(each) for each in shown]
            except RequestError as error:
                raise RequestError(f"a demonstration was not explained: {error}") from None
        return request_for(self.task, self.recipe, shown, passage)

    def first_requests(self, document: Document) -> Iterator[Request]:
        """Those that `extract` would begin with, given explained demonstrations."""
        for start, end in self._passages(document) if self._asks_about(document) else ():
            passage = document.model_copy(update={"text": document.text[start:end]})
            shown = self._demonstrations.for_text(document, passage.text)
            yield request_for(self.task, self.recipe, shown, passage)

    def _asks_about(self, document: Document) -> bool:
        return bool(document.text.strip() and (document.given or not self.task.given))

    def _inquiry(self, document: Document, sample: Recipe) -> Inquiry:
        ask = partial(self.request, document)
        again = self._retry_cached_failures
        return Inquiry(self.task, sample, self.model, self._slots, document, ask, again)

    def _concluded(self, document: Document, samples: Sequence[Sequence[Part]]) -> Outcome:
        outcomes = [Outcome.of(document, parts) for parts in samples]
        found = [each.document for each in outcomes]
        if self._demonstrations.conventions:
            found = [self._demonstrations.conventions.applied(each) for each in found]
        return Outcome(
            elected(self.task, found, self.recipe.min_confidence) if len(found) > 1 else found[0],
            valid=all(each.valid for each in outcomes),
        )

    def _passages(self, document: Document) -> list[Span]:
        size = self.recipe.chunk_size
        text = document.text
        if not is_divisible(self.task, self.recipe) or len(text) <= (size or _SHORTEST_PASSAGE):
            return [(0, len(text))]
        return passages(text, size or self._room(document))

    def _room(self, document: Document) -> int:
        """How many characters of text fit beside the instruction, demonstrations and reply."""
        if not self.model.context_size:
            return _LONGEST_PASSAGE
        shown = self._demonstrations.for_text(document, document.text[:_LONGEST_PASSAGE])
        unexplained = self.recipe.model_copy(update={"chain_of_thought": False})
        room = (self.model.context_size - self.recipe.max_tokens) * _CHARACTERS_PER_TOKEN
        room -= sum(len(each["content"]) for each in prompt.opening(self.task, unexplained, shown))
        return max(_SHORTEST_PASSAGE, min(room, _LONGEST_PASSAGE))
