"""The extractor that prompts a language model."""

from collections.abc import AsyncIterator, Callable, Iterable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from typing import Self

from spanwise.benchmarks.dataset import Dataset
from spanwise.core.document import Document
from spanwise.core.task import Task
from spanwise.extractors.base import Extractor, Session
from spanwise.extractors.estimate import Estimate
from spanwise.extractors.llm.batches import BatchSession
from spanwise.extractors.llm.checks import fit_to_model, resolve_recipe
from spanwise.extractors.llm.demos import DemoPool, build_pool
from spanwise.extractors.llm.estimate import estimate_requests
from spanwise.extractors.llm.prompting import Prompter
from spanwise.extractors.llm.recipe import Recipe as Recipe
from spanwise.extractors.llm.recipe import ResolvedRecipe
from spanwise.extractors.llm.session import LlmSession
from spanwise.extractors.providers.connect import connect
from spanwise.extractors.providers.layers import Insisting
from spanwise.extractors.providers.protocol import Message, Model, traits_of
from spanwise.extractors.providers.provider import Provider
from spanwise.extractors.resources import Resources
from spanwise.io.labelled import LabelledSource

_NEEDED_OF_THE_MODEL = ("temperature", "reasoning_effort", "reply_mode", "logprobs")
"""A model may go without the base recipe's values for these, but not without any other."""


@dataclass(frozen=True)
class LlmExtractor(Extractor):
    task: Task
    recipe: ResolvedRecipe
    base_recipe: ResolvedRecipe
    """The defaults that `recipe` builds on: ours, or a paper's."""
    demos: DemoPool
    make_provider: Callable[[], Provider]
    is_evaluated: bool
    """If true, an unusable cached reply stands, since otherwise each rerun could score higher."""

    @classmethod
    def load(
        cls,
        dataset: Dataset,
        recipe: Recipe,
        demos: LabelledSource | None,
        make_provider: Callable[[], Provider],
    ) -> Self:
        resolved, base = resolve_recipe(dataset, recipe)
        pool = build_pool(dataset, resolved, demos)
        return cls(dataset.task, resolved, base, pool, make_provider, dataset.gold is not None)

    @property
    def uses_all_cores(self) -> bool:
        return self.make_provider().uses_all_cores

    @asynccontextmanager
    async def open(self, resources: Resources) -> AsyncIterator[Session]:
        async with connect(self.make_provider(), resources) as connection:
            self.demos.prepare()
            if connection.provider.is_batched:
                yield BatchSession(connection, self._start_session)
            else:
                yield self._start_session(connection.model(), may_ask_again=True)

    def estimate(self, documents: Iterable[Document]) -> Estimate:
        provider = self.make_provider()
        return estimate_requests(self._make_prompter(provider), provider, documents)

    async def build_first_prompt(
        self, documents: Iterable[Document], resources: Resources
    ) -> Sequence[Message]:
        """Build the prompt as if the whole text were one passage.

        The model is opened only if it has to explain demonstrations, or to say whether it takes a
        grammar, which decides how they are laid out.
        """
        if (document := next(filter(self.task.applies_to, documents), None)) is None:
            return ()
        provider = self.make_provider()
        async with AsyncExitStack() as stack:
            model: Model = provider
            if self.demos.count and (self.recipe.chain_of_thought or provider.discovers_modes):
                model = (await stack.enter_async_context(connect(provider, resources))).model()
            session = self._start_session(model)
            return (await session.first_request(document, (0, len(document.text)))).messages

    def _start_session(self, model: Model, *, may_ask_again: bool = False) -> LlmSession:
        chosen = {
            name
            for name in _NEEDED_OF_THE_MODEL
            if getattr(self.recipe, name) != getattr(self.base_recipe, name)
        }
        model = Insisting(model, chosen, may_ask_again=may_ask_again)
        retries = may_ask_again and not self.is_evaluated
        return LlmSession(
            self._make_prompter(model), model, self.base_recipe, retry_unusable=retries
        )

    def _make_prompter(self, model: Model) -> Prompter:
        recipe = fit_to_model(self.task, self.recipe, model, has_demos=self.demos.count > 0)
        may_find_nothing = recipe.reply_mode == "grammar" and not self.task.needs_answers
        reminds = may_find_nothing and traits_of(model).needs_reminder
        return Prompter(self.task, recipe, self.demos, reminds=reminds)
