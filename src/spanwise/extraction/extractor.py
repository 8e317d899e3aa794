"""The conversation about one document: ask, read, and ask again where that can help."""

import asyncio
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from spanwise.core.document import Document, Span, Usage
from spanwise.core.errors import ContextOverflowError, RequestError, UsageError
from spanwise.core.recipe import Recipe
from spanwise.core.task import Task
from spanwise.extraction import prompt
from spanwise.extraction.chunk import halves, passages
from spanwise.extraction.demonstrations import Demonstrations
from spanwise.extraction.explain import Explainer
from spanwise.extraction.merge import Part, merge
from spanwise.extraction.read import Reading, ReplyReader, endless_list
from spanwise.extraction.request import request_for
from spanwise.models.prices import total
from spanwise.models.protocol import Message, Model, Reply, Request

_LONGEST_PASSAGE = 12_000
"""Characters. Models overlook more of a longer text, even one that fits."""
_SHORTEST_PASSAGE = 500
_CHARACTERS_PER_TOKEN = 3
"""A guess. Where it is too hopeful, the overflow splits the passage."""
_MOST_SPLITS = 3
_MOST_DOUBLINGS = 2


@dataclass(frozen=True)
class Exchange:
    """One request and its reply."""

    span: Span
    messages: tuple[Message, ...]
    reply: Reply
    is_correction: bool = False
    usable: bool = True
    faithful: bool = True
    """The reply needed no mending, and had only the task's labels."""


@dataclass(frozen=True)
class Outcome:
    """A finished document, and how it came about."""

    document: Document
    exchanges: Sequence[Exchange] = ()
    unreached: bool = False
    """Some request got no reply, so the document's status is not the model's doing."""
    valid: bool = True
    """The replies that were kept were whole, in the task's form and with its labels."""
    uncorrected: "Outcome | None" = None
    """What the first replies alone would have given, if any was asked for again."""
    explanations: Sequence[Reply] = ()
    """Those that the model wrote for demonstrations, when this document first needed them."""

    @classmethod
    def of(
        cls, document: Document, parts: Sequence[Part], exchanges: Sequence[Exchange] = ()
    ) -> Self:
        merged = merge(document, parts, _usage_of(exchanges))
        return cls(merged, exchanges, valid=all(part.reading.valid for part in parts))


def _usage_of(exchanges: Sequence[Exchange]) -> Usage:
    return Usage(
        requests=len(exchanges),
        corrections=sum(each.is_correction for each in exchanges),
        input_tokens=sum(each.reply.input_tokens for each in exchanges),
        output_tokens=sum(each.reply.output_tokens for each in exchanges),
        cost=total(*(each.reply.cost for each in exchanges)),
    )


class Extractor:
    """Extracts one task's records with one model."""

    def __init__(
        self,
        task: Task,
        recipe: Recipe,
        model: Model,
        demonstrations: Demonstrations,
        *,
        retry_cached_failures: bool = False,
    ) -> None:
        mode = recipe.reply_mode or model.modes[0]
        if mode == "json" and mode not in model.modes:
            mode = "text"  # The prompt asks for JSON either way.
        if mode not in model.modes:
            choices = ", ".join(model.modes)
            raise UsageError(f"{model.name} has no reply mode '{mode}'; it has {choices}")
        self.task, self.model = task, model
        self.recipe = recipe.model_copy(update={"reply_mode": mode})
        self.retry_cached_failures = retry_cached_failures
        self.divisible = recipe.repair and not (task.given or task.needs_answers)
        self._demonstrations = demonstrations
        self.slots = asyncio.Semaphore(model.concurrency)
        self._explainer = Explainer(task, recipe, model)

    async def extract(self, document: Document) -> Outcome:
        """`document` comes from `bind_input`, so it holds no answers."""
        whole = (0, len(document.text))
        if self.task.given and not document.given:
            return Outcome.of(document, [])
        if not document.text.strip():
            empty = Reading(usable=False, lost="the text is empty")
            return Outcome.of(document, [Part(whole, empty)] if self.task.needs_answers else [])
        try:
            opening = await self.opening(document)
        except RequestError as error:
            failed = Reading(usable=False, lost=f"a demonstration was not explained: {error}")
            return replace(Outcome.of(document, [Part(whole, failed)]), unreached=True)

        explanations = self._explainer.take_replies()
        inquiry = _Inquiry(self, document, opening)
        parts = await inquiry.cover(self._passages(document, opening))
        exchanges = sorted(inquiry.exchanges, key=lambda each: each.span[0])
        first = [Part(part.span, inquiry.first.get(part.span, part.reading)) for part in parts]
        return replace(
            Outcome.of(document, parts, exchanges),
            unreached=inquiry.unreached,
            uncorrected=Outcome.of(document, first) if len(exchanges) > len(parts) else None,
            explanations=explanations,
        )

    async def opening(self, document: Document) -> tuple[Message, ...]:
        shown = self._demonstrations.for_text(document)
        if self.recipe.chain_of_thought:
            shown = [await self._explainer.explained(each) for each in shown]
        return prompt.opening(self.task, self.recipe, shown)

    def first_requests(self, document: Document) -> Iterator[Request]:
        """Those that `extract` would begin with, given explained demonstrations."""
        if document.text.strip() and (document.given or not self.task.given):
            opening = prompt.opening(
                self.task, self.recipe, self._demonstrations.for_text(document)
            )
            for start, end in self._passages(document, opening):
                passage = document.model_copy(update={"text": document.text[start:end]})
                yield request_for(self.task, self.recipe, opening, passage)

    def _passages(self, document: Document, opening: Iterable[Message]) -> list[Span]:
        whole = [(0, len(document.text))]
        return passages(document.text, self._room(opening)) if self.divisible else whole

    def _room(self, opening: Iterable[Message]) -> int:
        """How many characters of text go into one request."""
        if self.recipe.chunk_size or not self.model.context_size:
            return self.recipe.chunk_size or _LONGEST_PASSAGE
        room = (self.model.context_size - self.recipe.max_tokens) * _CHARACTERS_PER_TOKEN
        room -= sum(len(message["content"]) for message in opening)
        return max(_SHORTEST_PASSAGE, min(room, _LONGEST_PASSAGE))


@dataclass
class _Inquiry:
    """The requests about one document."""

    extractor: Extractor
    document: Document
    opening: tuple[Message, ...]
    exchanges: list[Exchange] = field(default_factory=list)
    first: dict[Span, Reading] = field(default_factory=dict)
    unreached: bool = False

    async def cover(self, spans: Sequence[Span], splits: int = 0) -> list[Part]:
        spans = [(start, end) for start, end in spans if self.document.text[start:end].strip()]
        if len(spans) == 1:
            return await self._passage(spans[0], splits)
        asking = [asyncio.ensure_future(self._passage(span, splits)) for span in spans]
        try:
            return [part for parts in await asyncio.gather(*asking) for part in parts]
        finally:
            for each in asking:
                each.cancel()

    async def _passage(self, span: Span, splits: int) -> list[Part]:
        """A passage whose prompt or reply does not fit is split, or else given more tokens."""
        extractor, text = self.extractor, self.document.text
        passage = self.document.model_copy(update={"text": text[span[0] : span[1]]})
        reader = ReplyReader(extractor.task, extractor.recipe, passage)
        request = request_for(extractor.task, extractor.recipe, self.opening, passage)
        if extractor.recipe.repair:
            request = replace(request, looping=reader.is_looping)
        may_split = extractor.divisible and splits < _MOST_SPLITS

        best: Reading | None = None
        try:
            for _ in range(1 + _MOST_DOUBLINGS):
                async with extractor.slots:  # Held through corrections, while the prompt is warm.
                    reading, last = await self._attempts(span, request, reader)
                best = _better(best, reading)
                if last.finish == "loop" and request.grammar and (size := endless_list(last.text)):
                    bounded = request_for(
                        extractor.task, extractor.recipe, self.opening, passage, size
                    )
                    request = replace(request, grammar=bounded.grammar)
                    continue
                if not (reading.lost and last.finish == "length" and extractor.recipe.repair):
                    break
                # With no record at all, the tokens went on reasoning: less text would not help.
                began = best.records or best.rejected
                if may_split and began and (pair := halves(text, span, anywhere=False)):
                    parts = await self.cover(pair, splits + 1)
                    kept = [Part(span, Reading(best.records))]
                    return parts + kept if any(part.reading.lost for part in parts) else parts
                request = replace(request, max_tokens=2 * request.max_tokens)
        except ContextOverflowError as error:
            if may_split and not best and (pair := halves(text, span, anywhere=True)):
                return await self.cover(pair, splits + 1)
            remedy = "use fewer demonstrations or a model with a longer context"
            best = best or Reading(usable=False, lost=f"{error}; {remedy}")
            self.unreached = True
        except RequestError as error:
            best = best or Reading(usable=False, lost=str(error))
            self.unreached = True
        return [Part(span, best)] if best else []

    async def _attempts(
        self, span: Span, request: Request, reader: ReplyReader
    ) -> tuple[Reading, Reply]:
        """The best reading, and the last reply."""
        extractor = self.extractor
        for attempt in range(extractor.recipe.attempts):
            seeded = replace(request, seed=extractor.recipe.seed + attempt)
            reading, turns = await self._converse(span, seeded, reader)
            cut_short = turns[-1].reply.finish in ("length", "loop")
            stale = not reading.usable and all(turn.reply.cached for turn in turns)
            if stale and not cut_short and extractor.retry_cached_failures:
                reading, turns = await self._converse(span, replace(seeded, fresh=True), reader)
            self.exchanges += turns
            if reading.usable:
                break
        return reading, turns[-1].reply

    async def _converse(
        self, span: Span, request: Request, reader: ReplyReader
    ) -> tuple[Reading, list[Exchange]]:
        """Ask, then tell the model its faults until it has none, insists, or runs out of turns."""
        extractor, best = self.extractor, None
        turns: list[Exchange] = []
        while True:
            try:
                reply = await extractor.model.ask(request)
            except RequestError as error:
                if best is None:
                    raise
                self.unreached |= not isinstance(error, ContextOverflowError)
                return best, turns
            reading = reader.read(reply.text, reply.finish)
            self.first.setdefault(span, reading)
            insists = bool(turns) and reply.text == turns[-1].reply.text
            faithful = reader.is_faithful(reply.text)
            turns.append(
                Exchange(span, request.messages, reply, bool(turns), reading.usable, faithful)
            )
            best = _better(best, reading)
            hopeless = insists or reply.finish in ("length", "refusal")
            hopeless |= reply.finish == "loop" and bool(
                request.grammar and endless_list(reply.text)
            )
            if not reading.faults or hopeless or len(turns) > extractor.recipe.corrections:
                return best, turns
            turn = prompt.correction(extractor.task, extractor.recipe, reply.text, reading.faults)
            request = replace(request, messages=(*request.messages, *turn))


def _better(earlier: Reading | None, later: Reading) -> Reading:
    """A later reading must gain something. Otherwise the earlier stands, with what it rejected."""

    def worth(reading: Reading) -> tuple[bool, bool, int]:
        return bool(reading.records), reading.lost is None, len(reading.records)

    if earlier and not (earlier.lost or later.lost) and len(earlier.flaws) != len(later.flaws):
        return min(earlier, later, key=lambda reading: len(reading.flaws))

    return later if earlier is None or worth(later) > worth(earlier) else earlier
