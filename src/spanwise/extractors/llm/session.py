"""Take a document through a chat model: split it, ask, merge, apply conventions, and vote."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace

from spanwise.core.concurrency.loops import gather_or_cancel
from spanwise.core.document import Document, Usage
from spanwise.core.errors import ProviderUnavailableError, RequestError
from spanwise.core.mention import Span
from spanwise.core.record import Record, mentions_in
from spanwise.core.task import Task
from spanwise.extractors.base import ExtractorSession
from spanwise.extractors.llm.conversation import (
    MAX_SPLITS,
    BestAndFirstReply,
    PassageConversation,
    SharedConversationContext,
    Transcript,
)
from spanwise.extractors.llm.explanations import DemoRationaleGenerator
from spanwise.extractors.llm.prompting import PromptBuilder, slice_document_text
from spanwise.extractors.llm.recipe import ResolvedPromptingRecipe
from spanwise.extractors.llm.replies.format import choose_reply_format
from spanwise.extractors.llm.replies.reader import ModelReplyParser, ParsedReply
from spanwise.extractors.llm.votes import make_self_consistency_settings, take_majority_vote
from spanwise.extractors.outcome import ChatExchange, ExtractionOutcome, LlmRequestTrace
from spanwise.extractors.passages import PassageExtractionResult, mark_failed, merge_passage_results
from spanwise.extractors.provenance import Provenance
from spanwise.extractors.providers.prices import sum_costs
from spanwise.extractors.providers.protocol import Model, Reply, Request


class LlmExtractorSession(ExtractorSession):
    """An opened extractor that prompts a chat model for the records in each document's passages."""

    def __init__(
        self,
        prompter: PromptBuilder,
        model: Model,
        base_recipe: ResolvedPromptingRecipe,
        *,
        retry_unusable: bool,
    ) -> None:
        # If the model has several slots, further documents wait with their prompts ready.
        self.concurrency = 2 * model.concurrency - 1
        self._task = prompter.task
        self._recipe = prompter.recipe
        self._prompter = prompter
        self._explainer = DemoRationaleGenerator(self._task, self._recipe, model)
        self._vote_recipes = make_self_consistency_settings(self._recipe)
        slots = asyncio.Semaphore(model.concurrency)
        self._context = SharedConversationContext(
            self._task, prompter.format, model, slots, retry_unusable
        )
        self._base_recipe = base_recipe

    def describe(self) -> Provenance:
        return Provenance(
            self._context.model.name,
            settings=dict(self._recipe),
            defaults=dict(self._base_recipe),
            demonstrations=self._prompter.demos.describe(self._task),
            revision=getattr(self._context.model, "revision", None),
        )

    async def extract(self, documents: Sequence[Document]) -> list[ExtractionOutcome]:
        return [await self._extract_document(document) for document in documents]

    async def build_first_request(self, document: Document, span: Span) -> Request:
        """Choose few-shot demonstrations for a passage, and build its initial chat request.

        For chain-of-thought prompts, the model is first asked to explain the demonstrations.
        """
        passage = slice_document_text(document, span)
        demos = self._prompter.demos.choose_for(document, passage.text)
        if self._recipe.chain_of_thought:
            demos = [await self._explainer.explain(demo) for demo in demos]
        return self._prompter.build_first_request(passage, demos)

    async def _extract_document(self, document: Document) -> ExtractionOutcome:
        spans = self._prompter.split(document, self._context.model.context_size)
        if not spans:
            return ExtractionOutcome(self._finish_without_asking(document))
        samples = [
            await self._ask_about_spans(document, spans, recipe) for recipe in self._vote_recipes
        ]

        answers = [answer for sample in samples for answer in sample.answers]
        exchanges = [exchange for sample in samples for exchange in sample.exchanges]
        exchanges.sort(key=lambda exchange: exchange.span[0])
        errors = [error for sample in samples for error in sample.errors]
        uncorrected = None
        if len(exchanges) > len(answers):
            first = [[answer.first for answer in sample.answers] for sample in samples]
            uncorrected = self._combine(document, first)
        best = [[answer.best for answer in sample.answers] for sample in samples]
        is_valid = all(answer.best.is_valid for answer in answers)
        was_valid = all(answer.first.is_valid for answer in answers) if uncorrected else is_valid
        trace = LlmRequestTrace(
            exchanges,
            self._explainer.take_replies(),
            is_valid=is_valid,
            was_valid_at_first=was_valid,
            uncorrected=uncorrected,
        )
        return ExtractionOutcome(
            _attach_token_usage(self._combine(document, best), exchanges),
            trace,
            request_failed=bool(errors),
            was_unavailable=any(isinstance(error, ProviderUnavailableError) for error in errors),
        )

    def _finish_without_asking(self, document: Document) -> Document:
        """Return the result for a document with nothing to extract from, calling no model.

        Such a document is blank, or lacks the input items that the task asks about. A blank one
        fails if the task requires an answer.
        """
        if self._task.needs_answers and self._task.applies_to(document):
            finished = mark_failed(document, "the text is empty")
        else:
            finished = merge_passage_results(self._task, document, [])
        return _attach_token_usage(finished, [])

    async def _ask_about_spans(
        self,
        document: Document,
        spans: Sequence[Span],
        recipe: ResolvedPromptingRecipe,
        splits: int = 0,
    ) -> Transcript:
        """Prompt a chat model about a document's passages concurrently, and join the results."""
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
        self, document: Document, span: Span, recipe: ResolvedPromptingRecipe, splits: int
    ) -> Transcript:
        """Prompt a chat model about one passage or, if that is too long, about its two halves."""
        try:
            request = await self.build_first_request(document, span)
        except RequestError as error:
            return Transcript([BestAndFirstReply.from_failure(span, str(error))], errors=[error])
        may_split = self._prompter.may_split and splits < MAX_SPLITS
        conversation = PassageConversation(self._context, recipe, document, span)
        whole = await conversation.run(request, may_split=may_split)
        if not whole.halves:
            return whole

        halves = await self._ask_about_spans(document, whole.halves, recipe, splits + 1)
        # Of the records that the cut-off reply did finish, the halves cannot find those that span
        # the cut. If the halves fell short too, they may also lack any other.
        fell_short = any(answer.best.problem for answer in halves.answers)
        cut = whole.halves[1][0] - span[0]
        for answer in whole.answers:
            if kept := [
                record
                for record in answer.best.records
                if fell_short or _record_straddles_offset(record, cut)
            ]:
                halves.answers.append(BestAndFirstReply.from_reply(ParsedReply(span, kept)))
        joined = replace(whole, answers=[], halves=())
        joined.extend(halves)
        return joined

    def _combine(
        self, document: Document, samples: Sequence[Sequence[PassageExtractionResult]]
    ) -> Document:
        """Combine a model's sampled answers about a document into one result, by majority vote.

        First, each sample's passages are merged, and adjusted to any learned annotation
        conventions.
        """
        merged = [merge_passage_results(self._task, document, results) for results in samples]
        if conventions := self._prompter.demos.conventions:
            merged = [conventions.apply(sample) for sample in merged]
        if len(merged) == 1:
            return merged[0]
        return take_majority_vote(self._task, merged, self._recipe.min_confidence)


def _record_straddles_offset(record: Record, cut: int) -> bool:
    """Tell whether a record has mentions on both sides of the character offset `cut`."""
    spans = [mention.span for mention in mentions_in(record) if mention.span]
    return any(start < cut for start, _ in spans) and any(end > cut for _, end in spans)


def _attach_token_usage(document: Document, exchanges: Sequence[ChatExchange]) -> Document:
    usage = Usage(
        requests=len(exchanges),
        corrections=sum(exchange.is_correction for exchange in exchanges),
        input_tokens=sum(exchange.reply.input_tokens for exchange in exchanges),
        output_tokens=sum(exchange.reply.output_tokens for exchange in exchanges),
        cost=sum_costs(*(exchange.reply.cost for exchange in exchanges)),
    )
    return document.model_copy(update={"usage": usage})


class RecordedModelReplyParser:
    """A parser that turns a model's reply, saved by another run or tool, into extracted records."""

    def __init__(self, task: Task, recipe: ResolvedPromptingRecipe) -> None:
        self._task = task
        self._recipe = recipe
        self._format = choose_reply_format(task, recipe)

    def read(self, document: Document, reply: Reply) -> ExtractionOutcome:
        parsed = ModelReplyParser(self._task, self._recipe, self._format, document).read(reply)
        exchanges = [
            ChatExchange(
                parsed.span, (), reply, is_usable=parsed.is_usable, is_faithful=parsed.is_faithful
            )
        ]
        merged = merge_passage_results(self._task, document, [parsed])
        trace = LlmRequestTrace(
            exchanges, is_valid=parsed.is_valid, was_valid_at_first=parsed.is_valid
        )
        return ExtractionOutcome(_attach_token_usage(merged, exchanges), trace)
