"""Talk to the model about one passage: ask, read the reply, and ask again where that can help."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from spanwise.core.document import Document
from spanwise.core.errors import ContextOverflowError, RequestError
from spanwise.core.mention import Span
from spanwise.core.record import Record
from spanwise.core.record_key import record_key
from spanwise.core.task import Task
from spanwise.extractors.llm.prompting import cut_passage, write_correction, write_followup
from spanwise.extractors.llm.recipe import ResolvedRecipe
from spanwise.extractors.llm.replies.format import ReplyFormat
from spanwise.extractors.llm.replies.reader import ParsedReply, ReplyReader, count_looping_members
from spanwise.extractors.outcome import Exchange
from spanwise.extractors.passages import split_in_half
from spanwise.extractors.providers.protocol import Model, Reply, Request

MAX_DOUBLINGS, MAX_SPLITS = 2, 3
"""How often a cut-off reply may double the token limit, and how often it may halve a passage."""


@dataclass(frozen=True)
class Answer:
    """The model's best reply about one span of a text, and its first reply about that span."""

    best: ParsedReply
    first: ParsedReply

    @classmethod
    def from_reply(cls, reply: ParsedReply) -> Self:
        return cls(reply, reply)

    @classmethod
    def from_failure(cls, span: Span, problem: str) -> Self:
        return cls.from_reply(ParsedReply(span, problem=problem, is_usable=False))


@dataclass
class Transcript:
    """The answers and the exchanges of one conversation with the model, or of several joined."""

    answers: list[Answer] = field(default_factory=list)
    exchanges: list[Exchange] = field(default_factory=list)
    errors: list[RequestError] = field(default_factory=list)
    halves: Sequence[Span] = ()
    """The two halves to ask about instead, if the passage was too much for the model."""

    def extend(self, other: "Transcript") -> None:
        self.answers += other.answers
        self.exchanges += other.exchanges
        self.errors += other.errors


@dataclass(frozen=True)
class ConversationContext:
    """The task, the reply format and the model that all of a session's conversations share."""

    task: Task
    format: ReplyFormat
    model: Model
    slots: asyncio.Semaphore
    """The model's slots. A conversation holds one through all its turns, to reuse its prompt."""
    retry_unusable: bool
    """Whether a cached reply that is unusable is asked for again."""


class Conversation:
    """The turns that get one sample of the model's answer about one span of a document."""

    def __init__(
        self, context: ConversationContext, recipe: ResolvedRecipe, document: Document, span: Span
    ) -> None:
        self._context = context
        self._recipe = recipe
        self._text = document.text
        self._span = span
        self._passage = cut_passage(document, span)
        self._reader = ReplyReader(context.task, recipe, context.format, self._passage, span[0])
        self._transcript = Transcript()
        self._answer: Answer | None = None

    async def run(self, request: Request, *, may_split: bool) -> Transcript:
        """Send `request`, and go on until the answer is complete or nothing more can help."""
        transcript = self._transcript
        if self._recipe.repair:
            request = replace(request, looping=self._reader.is_looping)
        try:
            await self._ask_until_complete(request, may_split=may_split)
        except RequestError as error:
            problem = str(error)
            if isinstance(error, ContextOverflowError):
                problem += "; use fewer demonstrations or a model with a longer context"
                if may_split and not self._answer:
                    transcript.halves = split_in_half(self._text, self._span, anywhere=True)
            if not transcript.halves:
                transcript.errors.append(error)
                self._answer = self._answer or Answer.from_failure(self._span, problem)
        if self._answer:
            transcript.answers.insert(0, self._answer)
        return transcript

    async def _ask_until_complete(self, request: Request, *, may_split: bool) -> None:
        """Ask. If the reply ends early, bound its lists, split the text or allow more tokens."""
        max_limit = request.max_tokens * 2**MAX_DOUBLINGS
        for _ in range(1 + MAX_DOUBLINGS):
            async with self._context.slots:
                latest, reply = await self._ask_until_usable(request)
                answer = self._answer = _keep_better(self._answer, latest)
                if not latest.best.problem:
                    await self._ask_for_more(request, answer.best.records)
                    return
            if length := _find_list_bound(request, reply):
                bounded = self._context.format.build_grammar(self._passage, max_list_length=length)
                request = replace(request, grammar=bounded)
                continue
            if not (reply.finish == "length" and self._recipe.repair):
                return
            # If no record was even begun, the tokens went on reasoning, and less text cannot help.
            if may_split and (answer.best.records or answer.best.rejected):
                self._transcript.halves = split_in_half(self._text, self._span, anywhere=False)
                if self._transcript.halves:
                    return
            fills_context = "max_tokens" in reply.changes
            if fills_context or (limit := _double_limit(request, reply)) > max_limit:
                remedy = (
                    "give the model a longer context" if fills_context else "raise --max-tokens"
                )
                problem = f"{answer.best.problem}; {remedy}"
                self._answer = replace(answer, best=replace(answer.best, problem=problem))
                return
            request = replace(request, max_tokens=limit)

    async def _ask_for_more(self, request: Request, records: Sequence[Record]) -> None:
        """Show the model its records and ask what they leave out, until it adds nothing new."""
        task = self._context.task
        records = list(records)
        for number in range(2, self._recipe.passes + 1):
            so_far = self._passage.model_copy(update={"records": records})
            turns = write_followup(self._context.format, so_far)
            followup = replace(request, messages=(*request.messages, *turns))
            try:
                answer, _ = await self._ask_until_usable(followup, avoid=records)
            except RequestError as error:
                failed = ParsedReply(self._span, problem=f"pass {number}: {error}")
                self._transcript.answers.append(Answer.from_reply(failed))
                self._transcript.errors.append(error)
                return
            self._transcript.answers.append(answer)
            known = {record_key(task, record) for record in records}
            new = [
                record for record in answer.best.records if record_key(task, record) not in known
            ]
            if not new:
                return
            records += new

    async def _ask_until_usable(
        self, request: Request, avoid: Sequence[Record] = ()
    ) -> tuple[Answer, Reply]:
        """Retry with the next seed while the answer is unusable. Also return the last reply."""
        first = None
        for attempt in range(self._recipe.attempts):
            seed = self._recipe.seed + attempt
            seeded = replace(request, temperature=self._recipe.temperature, seed=seed)
            answer, exchanges = await self._ask_with_corrections(seeded, avoid)
            if not answer.best.is_usable and self._should_bypass_cache(exchanges):
                fresh = replace(seeded, fresh=True)
                answer, exchanges = await self._ask_with_corrections(fresh, avoid)
            self._transcript.exchanges += exchanges
            first = first or answer.first
            if answer.best.is_usable:
                break
        return Answer(answer.best, first or answer.first), exchanges[-1].reply

    def _should_bypass_cache(self, exchanges: Sequence[Exchange]) -> bool:
        """Tell whether unusable replies all came from the cache, and might be better this time."""
        ended_early = exchanges[-1].reply.finish in ("length", "loop")
        all_cached = all(exchange.reply.cached for exchange in exchanges)
        return self._context.retry_unusable and all_cached and not ended_early

    async def _ask_with_corrections(
        self, request: Request, avoid: Sequence[Record]
    ) -> tuple[Answer, list[Exchange]]:
        """Ask, and then name the reply's faults until it has none or correcting cannot help."""
        answer = None
        exchanges: list[Exchange] = []
        while True:
            try:
                reply = await self._context.model.ask(request)
            except RequestError as error:
                if answer is None:
                    raise
                if not isinstance(error, ContextOverflowError):
                    self._transcript.errors.append(error)
                return answer, exchanges
            parsed = self._reader.read(reply, avoid)
            answer = _keep_better(answer, Answer.from_reply(parsed))
            repeats_itself = bool(exchanges) and reply.text == exchanges[-1].reply.text
            ended_early = reply.finish in ("length", "refusal")
            is_hopeless = repeats_itself or ended_early or _find_list_bound(request, reply)
            exchanges.append(
                Exchange(
                    self._span,
                    request.messages,
                    reply,
                    is_correction=bool(exchanges),
                    is_usable=parsed.is_usable,
                    is_faithful=parsed.is_faithful,
                )
            )
            if not parsed.faults or is_hopeless or len(exchanges) > self._recipe.corrections:
                return answer, exchanges
            turns = write_correction(self._context.format, reply.text, parsed.faults)
            request = replace(request, messages=(*request.messages, *turns))


def _double_limit(request: Request, reply: Reply) -> int:
    """Double the limit that the reply had, which the model may have raised beyond the request's."""
    limit = 2 * request.max_tokens
    while limit <= reply.output_tokens:
        limit *= 2
    return limit


def _find_list_bound(request: Request, reply: Reply) -> int:
    """Count the distinct members of a list in which the reply looped, if a grammar can bound it."""
    return count_looping_members(reply.text) if request.grammar and reply.finish == "loop" else 0


def _keep_better(earlier: Answer | None, later: Answer) -> Answer:
    """Take the later reply only if it has fewer faults, is more complete, or has more records."""
    if earlier is None:
        return later
    old, new = earlier.best, later.best
    if not (old.problem or new.problem) and len(old.kept_faults) != len(new.kept_faults):
        is_better = len(new.kept_faults) < len(old.kept_faults)
    else:
        is_better = _rank(new) > _rank(old)
    return replace(earlier, best=new) if is_better else earlier


def _rank(reply: ParsedReply) -> tuple[bool, bool, int]:
    return bool(reply.records), reply.problem is None, len(reply.records)
