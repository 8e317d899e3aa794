"""The conversation about one document: ask, read, and ask again where that can help."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field, replace

from spanwise.core.document import Document, Span, identity
from spanwise.core.errors import ContextOverflowError, RequestError
from spanwise.core.recipe import Recipe
from spanwise.core.task import Task
from spanwise.extraction.merge import Part
from spanwise.extraction.outcome import Exchange
from spanwise.extraction.passages import halves
from spanwise.llm.prompting import messages as prompt
from spanwise.llm.prompting.prompter import grammar_for
from spanwise.llm.replies.reader import Reading, ReplyReader, endless_list
from spanwise.models.protocol import Model, Reply, Request

_MOST_SPLITS = 3
_MOST_DOUBLINGS = 2


def is_divisible(task: Task, recipe: Recipe) -> bool:
    return recipe.repair and task.lists_findings


@dataclass(frozen=True)
class _Passage:
    span: Span
    document: Document
    """With the passage alone as its text."""
    reader: ReplyReader


@dataclass
class Inquiry:
    """One sample of the model's answer about a document."""

    task: Task
    recipe: Recipe
    model: Model
    slots: asyncio.Semaphore
    """One is held through a passage's corrections, while its prompt is warm."""
    document: Document
    first_request: Callable[[Document], Awaitable[Request]]
    retry_cached_failures: bool = False

    exchanges: list[Exchange] = field(default_factory=list)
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
        text = self.document.text
        alone = self.document.model_copy(update={"text": text[span[0] : span[1]]})
        passage = _Passage(span, alone, ReplyReader(self.task, self.recipe, alone))
        may_split = is_divisible(self.task, self.recipe) and splits < _MOST_SPLITS
        best: Part | None = None
        try:
            request = await self.first_request(alone)
            if self.recipe.repair:
                request = replace(request, looping=passage.reader.is_looping)
            for _ in range(1 + _MOST_DOUBLINGS):
                async with self.slots:
                    part, last = await self._attempts(passage, request)
                    best = _better(best, part)
                    if not part.reading.lost:
                        return [best, *await self._further_passes(passage, request, best)]
                if size := _endless(request, last):
                    bounded = grammar_for(self.task, self.recipe, alone, longest_list=size)
                    request = replace(request, grammar=bounded)
                    continue
                if not (last.finish == "length" and self.recipe.repair):
                    break
                # With no record at all, the tokens went on reasoning: less text would not help.
                began = best.reading.records or best.reading.rejected
                if may_split and began and (pair := halves(text, span, anywhere=False)):
                    parts = await self.cover(pair, splits + 1)
                    kept = [Part(span, Reading(best.reading.records))]
                    return parts + kept if any(each.reading.lost for each in parts) else parts
                request = replace(request, max_tokens=2 * request.max_tokens)
        except ContextOverflowError as error:
            if may_split and not best and (pair := halves(text, span, anywhere=True)):
                return await self.cover(pair, splits + 1)
            remedy = "use fewer demonstrations or a model with a longer context"
            best = best or Part(span, Reading(usable=False, lost=f"{error}; {remedy}"))
            self.unreached = True
        except RequestError as error:
            best = best or Part(span, Reading(usable=False, lost=str(error)))
            self.unreached = True
        return [best] if best else []

    async def _further_passes(self, passage: _Passage, request: Request, first: Part) -> list[Part]:
        """Show the model its records and ask what they leave out, until that is nothing new."""
        parts = list[Part]()
        found = list(first.reading.records)
        for number in range(2, self.recipe.passes + 1):
            so_far = passage.document.model_copy(update={"records": found})
            turn = prompt.plea_for_more(self.task, self.recipe, so_far)
            try:
                further = replace(request, messages=(*request.messages, *turn))
                reader = ReplyReader(self.task, self.recipe, so_far)
                part, _ = await self._attempts(replace(passage, reader=reader), further)
            except RequestError as error:
                self.unreached = True
                return [*parts, Part(passage.span, Reading(lost=f"pass {number}: {error}"))]
            parts.append(part)
            known = set(map(identity, found))
            if not (new := [each for each in part.reading.records if identity(each) not in known]):
                break
            found += new
        return parts

    async def _attempts(self, passage: _Passage, request: Request) -> tuple[Part, Reply]:
        """The last attempt's best reading, and the last reply."""
        first = None
        for attempt in range(self.recipe.attempts):
            seeded = replace(
                request, temperature=self.recipe.temperature, seed=self.recipe.seed + attempt
            )
            part, turns = await self._converse(passage, seeded)
            cut_short = turns[-1].reply.finish in ("length", "loop")
            stale = not part.reading.usable and all(turn.reply.cached for turn in turns)
            if stale and not cut_short and self.retry_cached_failures:
                part, turns = await self._converse(passage, replace(seeded, fresh=True))
            self.exchanges += turns
            first = first or part.first
            if part.reading.usable:
                break
        return replace(part, first=first), turns[-1].reply

    async def _converse(self, passage: _Passage, request: Request) -> tuple[Part, list[Exchange]]:
        """Ask, then tell the model its faults until it has none, insists, or runs out of turns."""
        best = None
        turns = list[Exchange]()
        span = passage.span
        while True:
            try:
                reply = await self.model.ask(request)
            except RequestError as error:
                if best is None:
                    raise
                self.unreached |= not isinstance(error, ContextOverflowError)
                return best, turns
            reading = passage.reader.read(reply.text, reply.finish)
            insists = bool(turns) and reply.text == turns[-1].reply.text
            faithful = passage.reader.is_faithful(reply.text)
            turns.append(
                Exchange(span, request.messages, reply, bool(turns), reading.usable, faithful)
            )
            best = _better(best, Part(span, reading, first=reading))
            hopeless = insists or reply.finish in ("length", "refusal") or _endless(request, reply)
            if not reading.faults or hopeless or len(turns) > self.recipe.corrections:
                return best, turns
            turn = prompt.correction(self.task, self.recipe, reply.text, reading.faults)
            request = replace(request, messages=(*request.messages, *turn))


def _endless(request: Request, reply: Reply) -> int:
    """If the reply went round in a list that a grammar could bound: the list's distinct members."""
    return endless_list(reply.text) if request.grammar and reply.finish == "loop" else 0


def _better(earlier: Part | None, later: Part) -> Part:
    """A later reading must gain something. Otherwise the earlier stands, with what it rejected."""
    if earlier is None:
        return later
    old = earlier.reading
    new = later.reading
    if not (old.lost or new.lost) and len(old.flaws) != len(new.flaws):
        gains = len(new.flaws) < len(old.flaws)
    else:
        gains = _worth(new) > _worth(old)
    return replace(earlier, reading=new) if gains else earlier


def _worth(reading: Reading) -> tuple[bool, bool, int]:
    return bool(reading.records), reading.lost is None, len(reading.records)
