"""This is the plan for an extractor that prompts a chat model."""

from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import asynccontextmanager
from dataclasses import dataclass

from spanwise.core.document import Document
from spanwise.core.recipe import Recipe
from spanwise.core.task import Task
from spanwise.extractors.estimate import Estimate
from spanwise.extractors.llm.demos.pool import DemoPool
from spanwise.extractors.llm.estimate import estimate_requests
from spanwise.extractors.llm.extractor import LlmExtractor
from spanwise.extractors.llm.prompting.prompter import Prompter
from spanwise.extractors.llm.providers.connect import connect
from spanwise.extractors.llm.providers.layers import Insisting
from spanwise.extractors.llm.providers.protocol import Message, Model, traits_of
from spanwise.extractors.llm.providers.provider import Provider
from spanwise.extractors.llm.providers.resources import Resources
from spanwise.extractors.llm.recipe import resolve_recipe

_NEEDED_OF_THE_MODEL = {"temperature", "reasoning_effort", "reply_mode", "logprobs"}
"""A model may go without our defaults for these, but not without the user's choice."""


@dataclass(frozen=True)
class LlmPlan:
    """This holds the task, the recipe and the demonstrations, and knows how to make the model."""

    task: Task
    recipe: Recipe
    base_recipe: Recipe
    """This holds the defaults that `recipe` builds on: ours, or a paper's."""
    demos: DemoPool
    make_provider: Callable[[], Provider]
    """Each process calls this for a provider of its own, which reads that machine's keys."""
    retry_unusable: bool = False
    """If true, an unusable cached reply is asked for again. An evaluation keeps it as a result."""

    @property
    def uses_all_cores(self) -> bool:
        return self.make_provider().uses_all_cores

    @asynccontextmanager
    async def open(self, resources: Resources) -> AsyncIterator[LlmExtractor]:
        async with connect(self.make_provider(), resources) as connection:
            self.demos.prepare()
            yield self.extractor_for(connection.model(), may_ask_again=True)

    def extractor_for(self, model: Model, *, may_ask_again: bool = False) -> LlmExtractor:
        chosen = self.recipe.changes_from(self.base_recipe).keys() & _NEEDED_OF_THE_MODEL
        model = Insisting(model, chosen, may_ask_again=may_ask_again)
        return LlmExtractor(
            self._prompter(model), model, self.base_recipe, retry_unusable=self.retry_unusable
        )

    def estimate(self, documents: Iterable[Document]) -> Estimate:
        provider = self.make_provider()
        return estimate_requests(self._prompter(provider), provider, documents)

    async def first_prompt(self, document: Document, resources: Resources) -> tuple[Message, ...]:
        """Return the messages of the first request, as if the whole text were one passage.

        The model is opened only if it has to explain demonstrations, or to say whether it takes a
        grammar, which decides how they are laid out.
        """
        provider = self.make_provider()
        whole = (0, len(document.text))
        if self.demos.count and (self.recipe.chain_of_thought or provider.discovers_modes):
            async with connect(provider, resources) as connection:
                extractor = self.extractor_for(connection.model())
                return (await extractor.first_request(document, whole)).messages
        return (await self.extractor_for(provider).first_request(document, whole)).messages

    def _prompter(self, model: Model) -> Prompter:
        recipe = resolve_recipe(self.task, self.recipe, model, has_demos=self.demos.count > 0)
        may_find_nothing = recipe.reply_mode == "grammar" and not self.task.needs_answers
        reminds = may_find_nothing and traits_of(model).needs_reminder
        return Prompter(self.task, recipe, self.demos, reminds=reminds)
