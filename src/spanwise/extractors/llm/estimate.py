"""Estimate a job's tokens, cost and time from its prompts, without sending any request."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from spanwise.core.document import Document
from spanwise.core.mention import Span
from spanwise.core.task import EXPLANATION
from spanwise.extractors.estimate import CostEstimate
from spanwise.extractors.llm.conversation import MAX_DOUBLINGS, MAX_SPLITS
from spanwise.extractors.llm.explanations import build_demo_explanation_request
from spanwise.extractors.llm.prompting import PromptBuilder, slice_document_text
from spanwise.extractors.llm.recipe import ResolvedPromptingRecipe
from spanwise.extractors.passages import split_passage_in_half
from spanwise.extractors.providers.prices import (
    estimate_prompt_tokens,
    estimate_tokens,
    make_worst_case_reply,
)
from spanwise.extractors.providers.protocol import Message, Reply, Request
from spanwise.extractors.providers.provider import Provider

_REPLY_TOKENS_PER_TEXT_TOKEN = 0.5
_TOKENS_PER_ANSWER = 15
_TOKENS_PER_EXPLANATION = 100
_TOKENS_PER_CORRECTION = 500
_JSON_DENSITY = 1.4
"""The ratio of JSON's tokens to those of prose of the same length."""


def estimate_llm_job_cost(
    prompter: PromptBuilder, provider: Provider, documents: Iterable[Document]
) -> CostEstimate:
    """Estimate an LLM job's tokens, cost and time from its prompts, without sending them.

    It adds up the requests that are certain, and gives an upper bound on the cost of any retries
    and corrections.
    """
    price, batched = provider.find_price(), provider.is_batched
    estimate = CostEstimate(seconds=provider.estimate_seconds(0, 0))
    previous: tuple[Message, ...] = ()
    explained = set[tuple[object, str]]()
    for document in documents:
        estimate += CostEstimate(documents=1)
        planned = _plan_document_requests(prompter, document, provider.context_size, explained)
        for request, reply_tokens, worst in planned:
            prompt_tokens = estimate_prompt_tokens(request)
            # The engine does not read again the messages that the previous prompt had too.
            unread = tuple(message for message in request.messages if message not in previous)
            unread_tokens = estimate_prompt_tokens(replace(request, messages=unread))
            estimate += CostEstimate(
                requests=1,
                input_tokens=prompt_tokens,
                output_tokens=reply_tokens,
                cost=price(Reply("", "stop", prompt_tokens, reply_tokens, batched=batched)),
                most_cost=price(replace(worst, batched=batched)),
                seconds=provider.estimate_seconds(unread_tokens, reply_tokens),
            )
            previous = request.messages
    return estimate


def _plan_document_requests(
    prompter: PromptBuilder,
    document: Document,
    context_size: int | None,
    explained: set[tuple[object, str]],
) -> Iterator[tuple[Request, int, Reply]]:
    """Yield each LLM request that a document surely needs, with expected and worst-case usage.

    The expected usage is the reply's tokens. `explained` collects the demonstrations whose
    chain-of-thought explanation has already been counted.
    """
    recipe = prompter.recipe
    for span in prompter.split(document, context_size):
        passage = slice_document_text(document, span)
        demos = prompter.demos.choose_for(document, passage.text)
        if recipe.chain_of_thought:
            for demo in demos:
                if not (demo.meta.get(EXPLANATION) or (demo.id, demo.text) in explained):
                    explained.add((demo.id, demo.text))
                    request = build_demo_explanation_request(prompter.task, recipe, demo)
                    yield request, _TOKENS_PER_EXPLANATION, make_worst_case_reply(request)
            demos = list(map(_with_placeholder_explanation, demos))
        request = prompter.build_first_request(passage, demos)
        conversations = _count_worst_case_passages(document.text, span) if prompter.may_split else 1
        worst = _sum_worst_case_tokens(request, recipe, conversations)
        for _ in range(recipe.votes * recipe.passes):
            yield request, _estimate_reply_tokens(prompter, request, document), worst


def _count_worst_case_passages(text: str, span: Span, splits: int = 0) -> int:
    """Count a passage and every half that truncated replies could split it into, recursively."""
    halves = split_passage_in_half(text, span, anywhere=False) if splits < MAX_SPLITS else []
    return 1 + sum(_count_worst_case_passages(text, half, splits + 1) for half in halves)


def _sum_worst_case_tokens(request: Request, recipe: ResolvedPromptingRecipe, times: int) -> Reply:
    """Total a request's worst-case tokens: each reply is cut off, corrected and retried longer."""
    prompt = make_worst_case_reply(request).input_tokens
    doublings = MAX_DOUBLINGS if recipe.repair else 0
    limits = [request.max_tokens * 2**doubling for doubling in range(1 + doublings)]
    # Each turn quotes the replies before it. A further pass starts with one already quoted.
    first = int(recipe.passes > 1)
    turns = range(first, first + 1 + recipe.corrections)
    read = sum(
        prompt + turn * (limit + _TOKENS_PER_CORRECTION) for limit in limits for turn in turns
    )
    times *= recipe.attempts
    return Reply("", "length", times * read, times * sum(limits) * len(turns))


def _with_placeholder_explanation(demo: Document) -> Document:
    meta = {EXPLANATION: "word" * _TOKENS_PER_EXPLANATION} | demo.meta
    return demo.model_copy(update={"meta": meta})


def _estimate_reply_tokens(prompter: PromptBuilder, request: Request, document: Document) -> int:
    """Estimate a reply's tokens, from any few-shot demonstrations' ratio of reply to text."""
    _, *demos, text = (estimate_tokens(message["content"]) for message in request.messages)
    explanation = _TOKENS_PER_EXPLANATION if prompter.recipe.chain_of_thought else 0
    if prompter.task.needs_answers:
        guess = _TOKENS_PER_ANSWER * max(len(document.given), 1) + explanation
    elif demos:
        questions, replies = demos[::2], demos[1::2]
        guess = round(_JSON_DENSITY * text * sum(replies) / sum(questions))
    else:
        guess = round(_TOKENS_PER_ANSWER + _REPLY_TOKENS_PER_TEXT_TOKEN * text) + explanation
    return min(guess, request.max_tokens)
