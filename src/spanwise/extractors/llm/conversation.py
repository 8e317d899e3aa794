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
from spanwise.extractors.llm.prompting import (
    slice_document_text,
    write_correction_prompt,
    write_missed_records_prompt,
)
from spanwise.extractors.llm.recipe import ResolvedPromptingRecipe
from spanwise.extractors.llm.replies.format import LlmReplyFormat
from spanwise.extractors.llm.replies.reader import (
    ModelReplyParser,
    ParsedReply,
    count_looping_list_members,
)
from spanwise.extractors.outcome import ChatExchange
from spanwise.extractors.passages import split_passage_in_half
from spanwise.extractors.providers.protocol import Model, Reply, Request

MAX_DOUBLINGS, MAX_SPLITS = 2, 3
"""How often a cut-off reply may double the token limit, and how often it may halve a passage."""


@dataclass(frozen=True)
class BestAndFirstReply:
    """A chat model's best parsed reply about a passage, and its first, before any correction."""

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
    """The requests, parsed replies and errors of one or more conversations with a chat model."""

    answers: list[BestAndFirstReply] = field(default_factory=list)
    exchanges: list[ChatExchange] = field(default_factory=list)
    errors: list[RequestError] = field(default_factory=list)
    halves: Sequence[Span] = ()
    """The two halves to ask about instead, if the passage was too much for the model."""

    def extend(self, other: "Transcript") -> None:
        self.answers += other.answers
        self.exchanges += other.exchanges
        self.errors += other.errors


@dataclass(frozen=True)
class SharedConversationContext:
    """The task, reply format and chat model that all of an extractor's conversations share."""

    task: Task
    format: LlmReplyFormat
    model: Model
    slots: asyncio.Semaphore
    """The model's slots. A conversation holds one through all its turns, to reuse its prompt."""
    retry_unusable: bool
    """Whether a cached reply that is unusable is asked for again."""


class PassageConversation:
    """A multi-turn chat, with retries and corrections, that extracts one passage's records."""

    def __init__(
        self,
        context: SharedConversationContext,
        recipe: ResolvedPromptingRecipe,
        document: Document,
        span: Span,
    ) -> None:
        self._context = context
        self._recipe = recipe
        self._text = document.text
        self._span = span
        self._passage = slice_document_text(document, span)
        self._reader = ModelReplyParser(
            context.task, recipe, context.format, self._passage, span[0]
        )
        self._transcript = Transcript()
        self._answer: BestAndFirstReply | None = None

    async def run(self, request: Request, *, may_split: bool) -> Transcript:
        """Ask a chat model about a passage until its answer is complete or retries cannot help."""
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
                    transcript.halves = split_passage_in_half(self._text, self._span, anywhere=True)
            if not transcript.halves:
                transcript.errors.append(error)
                self._answer = self._answer or BestAndFirstReply.from_failure(self._span, problem)
        if self._answer:
            transcript.answers.insert(0, self._answer)
        return transcript

    async def _ask_until_complete(self, request: Request, *, may_split: bool) -> None:
        """Ask a chat model for a passage's records, and recover if its reply is cut off.

        The remedies are to cap the length of a looping list, to split the passage, or to raise the
        token limit.
        """
        max_limit = request.max_tokens * 2**MAX_DOUBLINGS
        for _ in range(1 + MAX_DOUBLINGS):
            async with self._context.slots:
                latest, reply = await self._ask_until_usable(request)
                answer = self._answer = _keep_better_reply(self._answer, latest)
                if not latest.best.problem:
                    await self._ask_for_more(request, answer.best.records)
                    return
            if length := _cap_looping_list_length(request, reply):
                bounded = self._context.format.build_grammar(self._passage, max_list_length=length)
                request = replace(request, grammar=bounded)
                continue
            if not (reply.finish == "length" and self._recipe.repair):
                return
            # If no record was even begun, the tokens went on reasoning, and less text cannot help.
            if may_split and (answer.best.records or answer.best.rejected):
                self._transcript.halves = split_passage_in_half(
                    self._text, self._span, anywhere=False
                )
                if self._transcript.halves:
                    return
            fills_context = "max_tokens" in reply.changes
            if fills_context or (limit := _double_token_limit(request, reply)) > max_limit:
                remedy = (
                    "give the model a longer context" if fills_context else "raise --max-tokens"
                )
                problem = f"{answer.best.problem}; {remedy}"
                self._answer = replace(answer, best=replace(answer.best, problem=problem))
                return
            request = replace(request, max_tokens=limit)

    async def _ask_for_more(self, request: Request, records: Sequence[Record]) -> None:
        """Show a chat model its extracted records and ask what it missed, until none is new."""
        task = self._context.task
        records = list(records)
        for number in range(2, self._recipe.passes + 1):
            so_far = self._passage.model_copy(update={"records": records})
            turns = write_missed_records_prompt(self._context.format, so_far)
            followup = replace(request, messages=(*request.messages, *turns))
            try:
                answer, _ = await self._ask_until_usable(followup, avoid=records)
            except RequestError as error:
                failed = ParsedReply(self._span, problem=f"pass {number}: {error}")
                self._transcript.answers.append(BestAndFirstReply.from_reply(failed))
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
    ) -> tuple[BestAndFirstReply, Reply]:
        """Ask a chat model, retrying with the next seed while its reply is unusable.

        Return the parsed answer and the last raw reply.
        """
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
        return BestAndFirstReply(answer.best, first or answer.first), exchanges[-1].reply

    def _should_bypass_cache(self, exchanges: Sequence[ChatExchange]) -> bool:
        """Tell whether to resend a request whose cached replies were unusable, skipping the cache.

        A reply that hit its token limit or looped is not worth resending.
        """
        ended_early = exchanges[-1].reply.finish in ("length", "loop")
        all_cached = all(exchange.reply.cached for exchange in exchanges)
        return self._context.retry_unusable and all_cached and not ended_early

    async def _ask_with_corrections(
        self, request: Request, avoid: Sequence[Record]
    ) -> tuple[BestAndFirstReply, list[ChatExchange]]:
        """Ask a chat model, then point out its reply's errors and ask again while that can help."""
        answer = None
        exchanges: list[ChatExchange] = []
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
            answer = _keep_better_reply(answer, BestAndFirstReply.from_reply(parsed))
            repeats_itself = bool(exchanges) and reply.text == exchanges[-1].reply.text
            ended_early = reply.finish in ("length", "refusal")
            is_hopeless = repeats_itself or ended_early or _cap_looping_list_length(request, reply)
            exchanges.append(
                ChatExchange(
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
            turns = write_correction_prompt(self._context.format, reply.text, parsed.faults)
            request = replace(request, messages=(*request.messages, *turns))


def _double_token_limit(request: Request, reply: Reply) -> int:
    """Return a doubled token limit with which to retry a reply that was cut off.

    It doubles further until it exceeds the reply's length, since the limit that was used may have
    been higher than the request's.
    """
    limit = 2 * request.max_tokens
    while limit <= reply.output_tokens:
        limit *= 2
    return limit


def _cap_looping_list_length(request: Request, reply: Reply) -> int:
    """Return a grammar's length cap for a JSON list in which a model's reply looped, or 0.

    The cap is the number of distinct members. It is 0 if the request had no grammar.
    """
    return (
        count_looping_list_members(reply.text) if request.grammar and reply.finish == "loop" else 0
    )


def _keep_better_reply(
    earlier: BestAndFirstReply | None, later: BestAndFirstReply
) -> BestAndFirstReply:
    """Keep the better of two replies about a passage, preferring the earlier in a tie.

    A reply is better if it has fewer faults, is more complete, or has more records.
    """
    if earlier is None:
        return later
    old, new = earlier.best, later.best
    if not (old.problem or new.problem) and len(old.kept_faults) != len(new.kept_faults):
        is_better = len(new.kept_faults) < len(old.kept_faults)
    else:
        is_better = _score_reply_completeness(new) > _score_reply_completeness(old)
    return replace(earlier, best=new) if is_better else earlier


def _score_reply_completeness(reply: ParsedReply) -> tuple[bool, bool, int]:
    return bool(reply.records), reply.problem is None, len(reply.records)
