"""Take a document through the stages: split it, converse, merge, apply conventions, and vote."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace

from spanwise.core.concurrency.loops import gather_or_cancel
from spanwise.core.document import Document, Usage
from spanwise.core.errors import RequestError
from spanwise.core.mention import Span
from spanwise.core.record import Record, mentions_in
from spanwise.core.task import Task
from spanwise.extractors.base import Session
from spanwise.extractors.llm.conversation import (
    MAX_SPLITS,
    Answer,
    Channel,
    Conversation,
    Transcript,
)
from spanwise.extractors.llm.prompting import Explainer, Prompter, passage_of
from spanwise.extractors.llm.recipe import ResolvedRecipe
from spanwise.extractors.llm.replies.format import choose_format
from spanwise.extractors.llm.replies.reader import ParsedReply, ReplyReader
from spanwise.extractors.llm.votes import majority_vote, recipes_for_votes
from spanwise.extractors.outcome import Exchange, Outcome, Trace
from spanwise.extractors.passages import PassageResult, mark_failed, merge_passages
from spanwise.extractors.provenance import Provenance
from spanwise.extractors.providers.prices import total
from spanwise.extractors.providers.protocol import Model, Reply, Request


class LlmSession(Session):
    """This extractor prompts a chat model about each passage of a document."""

    def __init__(
        self, prompter: Prompter, model: Model, base_recipe: ResolvedRecipe, *, retry_unusable: bool
    ) -> None:
        """`base_recipe` holds the defaults, against which a signature lists the changes."""
        # If the model has several slots, further documents wait with their prompts ready.
        self.concurrency = 2 * model.concurrency - 1
        self._task = prompter.task
        self._recipe = prompter.recipe
        self._prompter = prompter
        self._explainer = Explainer(self._task, self._recipe, model)
        self._vote_recipes = recipes_for_votes(self._recipe)
        slots = asyncio.Semaphore(model.concurrency)
        self._channel = Channel(self._task, prompter.format, model, slots, retry_unusable)
        self._base_recipe = base_recipe

    def describe(self) -> Provenance:
        return Provenance(
            self._channel.model.name,
            settings=dict(self._recipe),
            defaults=dict(self._base_recipe),
            demonstrations=self._prompter.demos.describe(self._task),
        )

    async def extract(self, documents: Sequence[Document]) -> list[Outcome]:
        return [await self._extract_one(document) for document in documents]

    async def first_request(self, document: Document, span: Span) -> Request:
        """Build the first request for a span. The model explains demonstrations that need it."""
        passage = passage_of(document, span)
        demos = self._prompter.demos.choose_for(document, passage.text)
        if self._recipe.chain_of_thought:
            demos = [await self._explainer.explain(demo) for demo in demos]
        return self._prompter.first_request(passage, demos)

    async def _extract_one(self, document: Document) -> Outcome:
        spans = self._prompter.split(document, self._channel.model.context_size)
        if not spans:
            return Outcome(self._without_asking(document))
        samples = [await self._ask_about(document, spans, each) for each in self._vote_recipes]

        answers = [answer for sample in samples for answer in sample.answers]
        exchanges = [exchange for sample in samples for exchange in sample.exchanges]
        exchanges.sort(key=lambda exchange: exchange.span[0])
        uncorrected = None
        if len(exchanges) > len(answers):
            first = [[each.first.at(each.span) for each in sample.answers] for sample in samples]
            uncorrected = self._combine(document, first)
        best = [[each.best.at(each.span) for each in sample.answers] for sample in samples]
        is_valid = all(each.best.is_valid for each in answers)
        trace = Trace(
            exchanges,
            self._explainer.take_replies(),
            is_valid=is_valid,
            was_valid_at_first=all(a.first.is_valid for a in answers) if uncorrected else is_valid,
            uncorrected=uncorrected,
        )
        return Outcome(
            self._combine(document, best).model_copy(update={"usage": usage_of(exchanges)}),
            trace,
            request_failed=any(sample.request_failed for sample in samples),
            was_unavailable=any(sample.was_unavailable for sample in samples),
        )

    def _without_asking(self, document: Document) -> Document:
        """Finish a document that is blank or has no items. It fails if it needed an answer."""
        if self._task.needs_answers and self._task.applies_to(document):
            finished = mark_failed(document, "the text is empty")
        else:
            finished = merge_passages(self._task, document, [])
        return finished.model_copy(update={"usage": usage_of([])})

    async def _ask_about(
        self, document: Document, spans: Sequence[Span], recipe: ResolvedRecipe, splits: int = 0
    ) -> Transcript:
        """Hold a conversation about each span at the same time, and join their transcripts."""
        conversations = [
            self._ask_about_span(document, (start, end), recipe, splits)
            for start, end in spans
            if document.text[start:end].strip()
        ]
        joined = Transcript()
        for transcript in await gather_or_cancel(conversations):
            joined.extend(transcript)
        return joined

    async def _ask_about_span(
        self, document: Document, span: Span, recipe: ResolvedRecipe, splits: int
    ) -> Transcript:
        try:
            request = await self.first_request(document, span)
        except RequestError as error:
            failed = Transcript([Answer.of(span, ParsedReply.unusable(str(error)))])
            failed.note_failure(error)
            return failed
        may_split = self._prompter.may_split and splits < MAX_SPLITS
        conversation = Conversation(self._channel, recipe, document, span)
        whole = await conversation.run(request, may_split=may_split)
        if not whole.halves:
            return whole

        halves = await self._ask_about(document, whole.halves, recipe, splits + 1)
        # Of the records that the cut-off reply did finish, the halves cannot find those that span
        # the cut. If the halves fell short too, they may also lack any other.
        fell_short = any(answer.best.problem for answer in halves.answers)
        cut = whole.halves[1][0] - span[0]
        for answer in whole.answers:
            if kept := [each for each in answer.best.records if fell_short or _spans(each, cut)]:
                halves.answers.append(Answer.of(span, ParsedReply(kept)))
        joined = replace(whole, answers=[], halves=())
        joined.extend(halves)
        return joined

    def _combine(self, document: Document, samples: Sequence[Sequence[PassageResult]]) -> Document:
        """Merge each sample's passages, apply the conventions, and let the samples vote."""
        merged = [merge_passages(self._task, document, results) for results in samples]
        if conventions := self._prompter.demos.conventions:
            merged = [conventions.apply(each) for each in merged]
        if len(merged) == 1:
            return merged[0]
        return majority_vote(self._task, merged, self._recipe.min_confidence)


def _spans(record: Record, cut: int) -> bool:
    places = [each.span for each in mentions_in(record) if each.span]
    return any(start < cut for start, _ in places) and any(end > cut for _, end in places)


def usage_of(exchanges: Sequence[Exchange]) -> Usage:
    return Usage(
        requests=len(exchanges),
        corrections=sum(each.is_correction for each in exchanges),
        input_tokens=sum(each.reply.input_tokens for each in exchanges),
        output_tokens=sum(each.reply.output_tokens for each in exchanges),
        cost=total(*(each.reply.cost for each in exchanges)),
    )


class RecordedReplyReader:
    """This turns one recorded reply about a whole document into that document's outcome."""

    def __init__(self, task: Task, recipe: ResolvedRecipe) -> None:
        self._task = task
        self._recipe = recipe
        self._format = choose_format(task, recipe)

    def read(self, document: Document, reply: Reply) -> Outcome:
        reader = ReplyReader(self._task, self._recipe, self._format, document)
        parsed = reader.read(reply)
        span = (0, len(document.text))
        exchanges = [
            Exchange(span, (), reply, is_usable=parsed.is_usable, is_faithful=parsed.is_faithful)
        ]
        merged = merge_passages(self._task, document, [parsed.at(span)])
        trace = Trace(exchanges, is_valid=parsed.is_valid, was_valid_at_first=parsed.is_valid)
        return Outcome(merged.model_copy(update={"usage": usage_of(exchanges)}), trace)
