"""The extractor that prompts a language model."""

from collections.abc import AsyncIterator, Callable, Iterable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from functools import partial
from typing import Self

from spanwise.benchmarks.dataset import Dataset
from spanwise.core.document import Document
from spanwise.core.errors import UsageError
from spanwise.core.task import Task
from spanwise.extractors.base import Extractor, ExtractorSession
from spanwise.extractors.estimate import CostEstimate
from spanwise.extractors.llm.batches import BatchApiSession
from spanwise.extractors.llm.checks import choose_reply_mode_and_layout, resolve_prompting_recipe
from spanwise.extractors.llm.demos import FewShotDemoPool, build_demo_pool
from spanwise.extractors.llm.estimate import estimate_llm_job_cost
from spanwise.extractors.llm.prompting import PromptBuilder
from spanwise.extractors.llm.recipe import Recipe, ResolvedPromptingRecipe
from spanwise.extractors.llm.session import LlmExtractorSession
from spanwise.extractors.providers import prices
from spanwise.extractors.providers.layers import LlmProviderConnection, RefusedSettingGuard
from spanwise.extractors.providers.protocol import Message, Model
from spanwise.extractors.providers.provider import Provider
from spanwise.extractors.resources import SharedJobResources
from spanwise.io.labelled import LabelledSource

_REFUSABLE_SETTINGS = ("temperature", "reasoning_effort", "reply_mode", "logprobs")
"""The settings that a model may refuse, unless the user changed them from the base recipe."""


@dataclass(frozen=True)
class LlmExtractor(Extractor):
    """An extractor that prompts a chat model with a task's instruction and demonstrations."""

    task: Task
    recipe: ResolvedPromptingRecipe
    base_recipe: ResolvedPromptingRecipe
    """The defaults that `recipe` builds on: spanwise's, or a paper's."""
    demos: FewShotDemoPool
    make_provider: Callable[[], Provider]
    is_evaluated: bool
    """Whether the run is scored. Unusable cached replies then stand, so no rerun scores higher."""

    @classmethod
    def load(
        cls,
        dataset: Dataset,
        recipe: Recipe,
        demos: LabelledSource | None,
        make_provider: Callable[[], Provider],
    ) -> Self:
        resolved, base = resolve_prompting_recipe(dataset, recipe)
        pool = build_demo_pool(dataset, resolved, demos)
        return cls(dataset.task, resolved, base, pool, make_provider, dataset.gold is not None)

    @property
    def uses_all_cores(self) -> bool:
        return self.make_provider().uses_all_cores

    @asynccontextmanager
    async def open(self, resources: SharedJobResources) -> AsyncIterator[ExtractorSession]:
        async with _open_provider_connection(self.make_provider(), resources) as connection:
            self.demos.prepare()
            start_session = partial(self._start_session, connection.provider)
            if connection.provider.is_batched:
                yield BatchApiSession(connection, start_session)
            else:
                yield start_session(connection.wrap_provider(), may_ask_again=True)

    def estimate(self, documents: Iterable[Document]) -> CostEstimate:
        provider = self.make_provider()
        return estimate_llm_job_cost(self._make_prompter(provider), provider, documents)

    async def build_first_prompt(
        self, documents: Iterable[Document], resources: SharedJobResources
    ) -> Sequence[Message]:
        """Build the first document's prompt for `--show-prompt`, without splitting its text.

        The model is opened only if it has to explain demonstrations, or to say whether it takes a
        grammar, which decides how they are laid out.
        """
        if (document := next(filter(self.task.applies_to, documents), None)) is None:
            return ()
        provider = self.make_provider()
        async with AsyncExitStack() as stack:
            model: Model = provider
            if self.demos.count and (self.recipe.chain_of_thought or provider.discovers_modes):
                connection = await stack.enter_async_context(
                    _open_provider_connection(provider, resources)
                )
                model = connection.wrap_provider()
            session = self._start_session(provider, model)
            return (await session.build_first_request(document, (0, len(document.text)))).messages

    def _start_session(
        self, provider: Provider, model: Model, *, may_ask_again: bool = False
    ) -> LlmExtractorSession:
        """Start an extraction session whose prompts suit `provider` and are sent to `model`."""
        required = {
            name
            for name in _REFUSABLE_SETTINGS
            if getattr(self.recipe, name) != getattr(self.base_recipe, name)
        }
        model = RefusedSettingGuard(model, required, may_ask_again=may_ask_again)
        prompter = self._make_prompter(provider)
        retry_unusable = may_ask_again and not self.is_evaluated
        return LlmExtractorSession(prompter, model, self.base_recipe, retry_unusable=retry_unusable)

    def _make_prompter(self, provider: Provider) -> PromptBuilder:
        recipe = choose_reply_mode_and_layout(
            self.task, self.recipe, provider, has_demos=self.demos.count > 0
        )
        return PromptBuilder(self.task, recipe, self.demos, provider.prompt_style)


@asynccontextmanager
async def _open_provider_connection(
    provider: Provider, resources: SharedJobResources
) -> AsyncIterator[LlmProviderConnection]:
    """Open a chat model for one job, with its price, budget and reply cache, then close it.

    A model without an `identity`, which is its part of the cache key, is never cached.
    """
    price = provider.find_price()
    if provider.settings.max_cost is not None and price is prices.unknown_price:
        raise UsageError(f"--max-cost needs the price of {provider.name}; add --price IN OUT")
    try:
        await provider.open(resources.cache)
        provider.identity = resources.identities.setdefault(provider.name, provider.identity)
        cache = resources.cache if provider.identity else None
        if cache:
            cache.check()
        yield LlmProviderConnection(provider, cache, price, resources.ledger)
    finally:
        await provider.close()
