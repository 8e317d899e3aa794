"""From a model's name to a model that is ready to ask."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from pydantic import NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from spanwise.core.errors import UsageError
from spanwise.core.home import home
from spanwise.core.spec import Spec
from spanwise.core.threads import run_in_daemon_thread
from spanwise.models import prices
from spanwise.models.cache import ReplyCache
from spanwise.models.layers import Cached, Guarded, Own, Priced
from spanwise.models.ledger import Ledger
from spanwise.models.prices import Price
from spanwise.models.protocol import Model
from spanwise.models.remote.model import Remote

DEFAULT_MODEL = "local:HuggingFaceTB/SmolLM2-1.7B-Instruct"


class ModelSettings(Spec):
    """Which model to ask, how to reach it, and within what limits."""

    name: str = DEFAULT_MODEL
    """`local:` with a hub name or a path, or `openai:` or `anthropic:` with a model's name."""
    own: Any = None
    """In place of `name`, an object that fits `Model`."""
    base_url: str | None = None
    concurrency: PositiveInt | None = None
    cache: bool = True
    timeout: PositiveFloat = 600
    retries: NonNegativeInt = 8
    requests_per_minute: PositiveFloat | None = None
    tokens_per_minute: PositiveFloat | None = None
    price: tuple[NonNegativeFloat, NonNegativeFloat] | None = None
    """Dollars for a million tokens in, and out."""
    max_cost: NonNegativeFloat | None = None
    """Dollars, for all the calls that are given this object."""
    batch: bool = False
    ray: str | None = None
    """The address of a Ray cluster."""

    @cached_property
    def ledger(self) -> Ledger:
        return Ledger(
            self.requests_per_minute, self.tokens_per_minute, self.max_cost, 2 * self.timeout
        )

    @property
    def is_local(self) -> bool:
        return self.own is None and self.name.startswith("local:")


@dataclass(frozen=True)
class Connection:
    provider: Model
    """Bare, without the cache and the limits."""
    store: ReplyCache | None
    price: Price
    ledger: Ledger
    retries: int

    def model(self) -> Model:
        return self.cached(Guarded(self.provider, self.ledger, self.price, self.retries))

    def cached(self, model: Model) -> Model:
        return Priced(Cached(model, self.store) if self.store else model, self.price)


@asynccontextmanager
async def connect(
    settings: ModelSettings, store: ReplyCache | None = None
) -> AsyncIterator[Connection]:
    """Open a model for one job. `store` takes the place of this machine's cache."""
    async with AsyncExitStack() as stack:
        provider = await _local(settings) if settings.is_local else _other_than_local(settings)
        price = price_of(settings, provider)
        if settings.max_cost is not None and price is prices.unknown:
            raise UsageError(f"--max-cost needs the price of {provider.name}; add --price IN OUT")
        if store is None and settings.cache and provider.identity:
            stack.callback((store := ReplyCache(home() / "replies.sqlite")).close)
        if isinstance(provider, Remote):
            stack.push_async_callback(provider.close)
            await _acquaint(provider, store)
        yield Connection(provider, store, price, settings.ledger, settings.retries)


def unopened(settings: ModelSettings) -> Model:
    """What is known of a model without its weights or its server. It is not to be asked."""
    from spanwise.models.local.engine import Embedded

    return Embedded() if settings.is_local else _other_than_local(settings)


def _other_than_local(settings: ModelSettings) -> Model:
    """Providers are imported here, since each takes a while."""
    provider, _, name = settings.name.partition(":")
    reach = name, settings.base_url, settings.concurrency, settings.timeout
    if settings.own is not None:
        return Own(settings.own, settings.concurrency)
    if provider == "openai" and name:
        from spanwise.models.remote.openai import OpenAIModel

        return OpenAIModel(*reach)
    if provider == "anthropic" and name:
        from spanwise.models.remote.anthropic import AnthropicModel

        return AnthropicModel(*reach)
    raise UsageError(
        f"unknown model '{settings.name}'; write local:NAME_OR_PATH, openai:NAME or anthropic:NAME"
    )


def price_of(settings: ModelSettings, provider: Model) -> Price:
    if settings.price or settings.is_local:
        return prices.flat(settings.price or (0, 0))
    if isinstance(provider, Remote):
        return prices.listed(provider.model, provider.endpoint.address)
    return prices.unknown


async def _local(settings: ModelSettings) -> Model:
    from spanwise.models.local.engine import LocalModel

    if settings.base_url:
        raise UsageError("--base-url needs a model on that server: add --model openai:NAME")
    return await run_in_daemon_thread(LocalModel, settings.name.removeprefix("local:"))


async def _acquaint(remote: Remote, store: ReplyCache | None) -> None:
    """A server is asked once what it can do, so that a rerun needs no server and asks the same."""
    remote.endpoint.key()
    key = f"server {remote.identity}"
    facts = store.notes(key).get(key) if store else None
    if facts is None and (facts := await remote.probe()) is not None and store:
        store.note(key, facts)
    remote.learn(facts or {})
