"""What a job would take, worked out from its prompts. No request is sent, and no model fetched."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from spanwise.core.document import Document
from spanwise.core.sampling import sample
from spanwise.core.task import EXPLANATION
from spanwise.llm.extractor import Extractor
from spanwise.models.connect import price_of, unopened
from spanwise.models.local import engine
from spanwise.models.prices import Price, estimate_prompt_tokens, estimate_tokens, total
from spanwise.models.protocol import Message, Reply, Request
from spanwise.runs.job import Job

_SAMPLE = 20
_COUNTS = ("documents", "requests", "input_tokens", "output_tokens")
_REPLY_PER_TEXT = 0.5
_TOKENS_PER_ANSWER = 15
_TOKENS_PER_EXPLANATION = 100
_JSON_DENSITY = 1.4
"""JSON has that many more tokens than prose of its length."""


@dataclass
class Estimate:
    """Before corrections and reasoning, which add to it, and the cache, which takes from it."""

    documents: int = 0
    requests: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = 0.0
    most_cost: float | None = 0.0
    """If every reply ran to its token limit."""
    seconds: float | None = 0.0
    """For the default embedded model on this machine."""

    def add_by_sample(self, job: Job, documents: list[Document]) -> None:
        """For when there are too many jobs to go through every document of each."""
        chosen = sample(documents, _SAMPLE, seed=0)
        part = Estimate()
        part.add(job, chosen)
        for name, figure in vars(part).items():
            summed = total(getattr(self, name), figure and figure * len(documents) / len(chosen))
            setattr(self, name, round(summed or 0) if name in _COUNTS else summed)

    def add(self, job: Job, documents: Iterable[Document]) -> None:
        model = unopened(job.model)
        shown = job.shown
        if job.recipe.chain_of_thought:
            shown = replace(shown, pool=list(map(_explained, shown.pool)))
        extractor = Extractor(job.task, job.recipe, model, shown)
        price = price_of(job.model, model)
        self.seconds = self.seconds if job.model.is_local else None
        warm: tuple[Message, ...] = ()
        for document in documents:
            self.documents += 1
            for request in extractor.first_requests(document):
                tokens = estimate_prompt_tokens(request), _reply_tokens(job, request, document)
                reply = Reply("", "stop", *tokens, batched=job.model.batch)
                for _ in range(job.recipe.votes * job.recipe.passes):
                    self._count(request, reply, price, warm)
                    warm = request.messages

    def _count(self, request: Request, reply: Reply, price: Price, warm: Sequence[Message]) -> None:
        """The engine does not read again what the prompt has in common with the `warm` one."""
        self.requests += 1
        self.input_tokens += reply.input_tokens
        self.output_tokens += reply.output_tokens
        self.cost = total(self.cost, price(reply))
        longest = replace(reply, output_tokens=request.max_tokens)
        self.most_cost = total(self.most_cost, price(longest))
        if self.seconds is not None:
            new = tuple(each for each in request.messages if each not in warm)
            read = estimate_prompt_tokens(replace(request, messages=new))
            self.seconds += engine.seconds_for(read, reply.output_tokens)


def _explained(shown: Document) -> Document:
    return shown.model_copy(
        update={"meta": {EXPLANATION: "word" * _TOKENS_PER_EXPLANATION} | shown.meta}
    )


def _reply_tokens(job: Job, request: Request, document: Document) -> int:
    """By the demonstrations' ratio of reply to text, if there are any."""
    text, *sizes = (
        estimate_tokens(each["content"]) for each in (request.messages[-1], *request.messages[1:-1])
    )
    explanation = _TOKENS_PER_EXPLANATION * job.recipe.chain_of_thought
    if job.task.needs_answers:
        guess = _TOKENS_PER_ANSWER * max(len(document.given), 1) + explanation
    elif sizes:
        guess = round(_JSON_DENSITY * text * sum(sizes[1::2]) / sum(sizes[::2]))
    else:
        guess = round(_TOKENS_PER_ANSWER + _REPLY_PER_TEXT * text) + explanation
    return min(guess, request.max_tokens)
