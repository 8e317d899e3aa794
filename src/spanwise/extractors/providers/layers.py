"""Wrap a chat model in layers that each add one thing: limits, retries, the cache or the cost."""

import asyncio
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from weakref import WeakValueDictionary

from spanwise.core.errors import RequestError, UsageError
from spanwise.extractors.providers.cache import ReplyCache, make_cache_key
from spanwise.extractors.providers.ledger import Ledger
from spanwise.extractors.providers.prices import (
    Price,
    estimate_prompt_tokens,
    make_worst_case_reply,
)
from spanwise.extractors.providers.protocol import Model, Reply, Request
from spanwise.extractors.providers.provider import Provider
from spanwise.extractors.providers.retries import RetryPolicy

_POLL_SECONDS = 0.02


class Layer:
    """A wrapper around a chat model, with the same name and abilities."""

    def __init__(self, model: Model) -> None:
        self.name = model.name
        self.identity = model.identity
        self.modes = model.modes
        self.context_size = model.context_size
        self.concurrency = model.concurrency
        self._model = model


class RateLimitLayer(Layer):
    """A layer that keeps every attempt within the rate limits and the budget, and retries."""

    def __init__(self, model: Model, ledger: Ledger, price: Price, retries: int) -> None:
        super().__init__(model)
        self._ledger = ledger
        self._price = price
        self._retry_policy = RetryPolicy(model.concurrency, retries)

    async def ask(self, request: Request) -> Reply:
        return await self._retry_policy.run(lambda: self._attempt(request))

    async def _attempt(self, request: Request) -> Reply:
        tokens = estimate_prompt_tokens(request)
        worst_case = self._price(make_worst_case_reply(request)) or 0
        if wait := self._ledger.schedule_request(tokens):
            await asyncio.sleep(wait)
        while (ticket := self._ledger.reserve(worst_case)) is None:
            await asyncio.sleep(_POLL_SECONDS)
        dollars = worst_case  # Until a reply says otherwise, the request is billed in full.
        extra_tokens = 0
        try:
            reply = await self._model.ask(request)
            if (cost := self._price(reply)) is not None:
                dollars = cost
            if reply.input_tokens:
                extra_tokens = reply.input_tokens + reply.output_tokens - tokens
            return reply
        except RequestError as error:
            if not error.may_be_billed:
                dollars = 0
            raise
        finally:
            self._ledger.settle(ticket, dollars, extra_tokens)


class TokenLimitLayer(Layer):
    """A layer that gives every request the highest token limit that a reply has needed so far.

    A reasoning model that needs a raised limit once will need it again, and would be paid for each
    reply that is cut off. The layer lies below the cache, so that no key depends on what came
    before.
    """

    _needed_limit = 0

    async def ask(self, request: Request) -> Reply:
        if request.max_tokens < self._needed_limit:
            request = replace(request, max_tokens=self._needed_limit)
        reply = await self._model.ask(request)
        if reply.finish == "stop":
            self._needed_limit = max(self._needed_limit, request.max_tokens)
        return reply


class CacheLayer(Layer):
    """A layer that answers from the reply cache where it can, and stores every new reply there."""

    def __init__(
        self,
        model: Model,
        cache: ReplyCache,
        is_suspect: Callable[[Request, Reply], bool] = lambda *_: False,
    ) -> None:
        """Ask again for any stored reply that `is_suspect`."""
        super().__init__(model)
        self._is_suspect = is_suspect
        self._cache = cache
        self._in_flight: WeakValueDictionary[bytes, asyncio.Lock] = WeakValueDictionary()

    async def ask(self, request: Request) -> Reply:
        key = make_cache_key(self.identity, request)
        # Equal requests take turns, so that the second is answered by the first one's reply.
        async with self._in_flight.setdefault(key, asyncio.Lock()):
            stored = None if request.fresh else self._cache.get(key)
            if stored and not self._is_suspect(request, stored):
                return stored
            reply = await self._model.ask(request)
            self._cache.put(key, reply, self.name)
            return reply


class RequiredSettingsLayer(Layer):
    """A layer that stops the job if the model goes without a setting that the user chose."""

    def __init__(self, model: Model, required: Collection[str], *, may_ask_again: bool) -> None:
        """Require these recipe settings. `may_ask_again` renews a cached reply that lacks one."""
        super().__init__(model)
        self._required = required
        self._may_ask_again = may_ask_again
        self._has_given_logprobs = False

    async def ask(self, request: Request) -> Reply:
        reply = await self._model.ask(request)
        if reply.cached and self._may_ask_again and self._list_dropped(request, reply):
            reply = await self._model.ask(replace(request, fresh=True))
        self._has_given_logprobs |= bool(reply.logprobs)
        for name in self._list_dropped(request, reply):
            if name != "logprobs" or not self._has_given_logprobs:
                remedy = "; for a confidence, use --votes N" if name == "logprobs" else ""
                flag = name.replace("_", "-")
                raise UsageError(f"{self.name} does not take --{flag}, so leave it out{remedy}")
        return reply

    def _list_dropped(self, request: Request, reply: Reply) -> list[str]:
        lacks_logprobs = request.logprobs and reply.text.strip() and not reply.logprobs
        dropped = [*reply.changes, *(["logprobs"] if lacks_logprobs else [])]
        return [name for name in dropped if name in self._required]


class CostLayer(Layer):
    """A layer that adds its cost to each reply that does not state one."""

    def __init__(self, model: Model, price: Price) -> None:
        super().__init__(model)
        self._price = price

    async def ask(self, request: Request) -> Reply:
        reply = await self._model.ask(request)
        return reply if reply.cost is not None else replace(reply, cost=self._price(reply))


@dataclass(frozen=True)
class Connection:
    """An open provider, with the cache, the price and the ledger that its layers need."""

    provider: Provider
    cache: ReplyCache | None
    price: Price
    ledger: Ledger

    def wrap_provider(self) -> Model:
        """Return the provider within all of its layers."""
        retries = self.provider.settings.retries
        limited = RateLimitLayer(self.provider, self.ledger, self.price, retries)
        return self.with_cache(TokenLimitLayer(limited))

    def with_cache(self, model: Model) -> Model:
        """Answer from the cache before asking `model`, and add its cost to each reply."""
        cached = CacheLayer(model, self.cache, self.provider.is_suspect) if self.cache else model
        return CostLayer(cached, self.price)
