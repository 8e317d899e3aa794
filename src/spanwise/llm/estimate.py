"""Estimate a job's tokens, cost and time from its prompts, without sending any request."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from spanwise.core.document import Document
from spanwise.core.task import EXPLANATION
from spanwise.extraction.estimate import Estimate
from spanwise.llm.prompting.prompter import Prompter, passage_of
from spanwise.models.prices import estimate_prompt_tokens, estimate_tokens
from spanwise.models.protocol import Message, Reply, Request
from spanwise.models.provider import Provider

_REPLY_TOKENS_PER_TEXT_TOKEN = 0.5
_TOKENS_PER_ANSWER = 15
_TOKENS_PER_EXPLANATION = 100
_JSON_DENSITY = 1.4
"""JSON has this many times as many tokens as prose of the same length."""


def estimate_requests(
    prompter: Prompter, provider: Provider, documents: Iterable[Document]
) -> Estimate:
    """Add up the first request about each passage, once for each vote and each pass."""
    price = provider.price()
    estimate = Estimate(seconds=provider.estimate_seconds(0, 0))
    previous: tuple[Message, ...] = ()
    for document in documents:
        estimate += Estimate(documents=1)
        for request in _first_requests(prompter, provider, document):
            reply = Reply(
                "",
                input_tokens=estimate_prompt_tokens(request),
                output_tokens=_guess_reply_tokens(prompter, request, document),
                batched=provider.settings.batch,
            )
            for _ in range(prompter.recipe.votes * prompter.recipe.passes):
                # The engine does not read again the messages that the previous prompt had too.
                unread = tuple(each for each in request.messages if each not in previous)
                unread_tokens = estimate_prompt_tokens(replace(request, messages=unread))
                estimate += Estimate(
                    requests=1,
                    input_tokens=reply.input_tokens,
                    output_tokens=reply.output_tokens,
                    cost=price(reply),
                    most_cost=price(replace(reply, output_tokens=request.max_tokens)),
                    seconds=provider.estimate_seconds(unread_tokens, reply.output_tokens),
                )
                previous = request.messages
    return estimate


def _first_requests(
    prompter: Prompter, provider: Provider, document: Document
) -> Iterator[Request]:
    for span in prompter.split(document, provider.context_size):
        passage = passage_of(document, span)
        demos = prompter.demos.choose_for(document, passage.text)
        if prompter.recipe.chain_of_thought:
            demos = list(map(_with_placeholder_explanation, demos))
        yield prompter.first_request(passage, demos)


def _with_placeholder_explanation(demo: Document) -> Document:
    meta = {EXPLANATION: "word" * _TOKENS_PER_EXPLANATION} | demo.meta
    return demo.model_copy(update={"meta": meta})


def _guess_reply_tokens(prompter: Prompter, request: Request, document: Document) -> int:
    """Guess a reply's length, from the demonstrations' ratio of reply to text if there are any."""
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
