"""Open a provider, and wrap it in the layers for limits, retries, caching and cost."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

from spanwise.core.errors import UsageError
from spanwise.extractors.providers import prices
from spanwise.extractors.providers.cache import ReplyCache
from spanwise.extractors.providers.layers import Cached, LimitRemembering, Priced, RateLimited
from spanwise.extractors.providers.ledger import Ledger
from spanwise.extractors.providers.prices import Price
from spanwise.extractors.providers.protocol import Model
from spanwise.extractors.providers.provider import Provider
from spanwise.extractors.resources import Resources


@dataclass(frozen=True)
class Connection:
    """A connection is an open provider, with all that is needed to put the layers around it."""

    provider: Provider
    cache: ReplyCache | None
    price: Price
    ledger: Ledger

    def model(self) -> Model:
        """Return the provider within all of its layers."""
        retries = self.provider.settings.retries
        limited = RateLimited(self.provider, self.ledger, self.price, retries)
        return self.with_cache(LimitRemembering(limited))

    def with_cache(self, model: Model) -> Model:
        """Answer from the cache before asking `model`, and add its cost to each reply."""
        cached = Cached(model, self.cache, self.provider.is_suspect) if self.cache else model
        return Priced(cached, self.price)


@asynccontextmanager
async def connect(provider: Provider, resources: Resources) -> AsyncIterator[Connection]:
    """Open a provider for one job. One without an identity is never cached."""
    price = provider.price()
    if provider.settings.max_cost is not None and price is prices.unknown:
        raise UsageError(f"--max-cost needs the price of {provider.name}; add --price IN OUT")
    try:
        await provider.open(resources.cache)
        provider.identity = resources.identities.setdefault(provider.name, provider.identity)
        cache = resources.cache if provider.identity else None
        if cache:
            cache.check()
        yield Connection(provider, cache, price, resources.ledger)
    finally:
        await provider.close()
