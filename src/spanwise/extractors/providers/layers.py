"""Wrap a chat model in layers that each add one thing: limits, retries, the cache or the cost."""

import asyncio
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from weakref import WeakValueDictionary

from spanwise.core.errors import RequestError, UsageError
from spanwise.extractors.providers.cache import ReplyCache, make_reply_cache_key
from spanwise.extractors.providers.ledger import SpendingLedger
from spanwise.extractors.providers.prices import (
    Price,
    estimate_prompt_tokens,
    make_worst_case_reply,
)
from spanwise.extractors.providers.protocol import Model, Reply, Request
from spanwise.extractors.providers.provider import Provider
from spanwise.extractors.providers.retries import RetryPolicy

_POLL_SECONDS = 0.02


class ChatModelWrapper:
    """The base class of chat model middleware, which copies the wrapped model's attributes."""

    def __init__(self, model: Model) -> None:
        self.name = model.name
        self.identity = model.identity
        self.revision = getattr(model, "revision", None)
        self.modes = model.modes
        self.context_size = model.context_size
        self.concurrency = model.concurrency
        self._model = model


class RateLimitLayer(ChatModelWrapper):
    """A chat model wrapper that enforces rate limits and a budget, and retries failures."""

    def __init__(self, model: Model, ledger: SpendingLedger, price: Price, retries: int) -> None:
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


class RaiseMaxTokensLayer(ChatModelWrapper):
    """A chat model wrapper that raises `max_tokens` to the most that a reply has needed so far.

    A reasoning model that needs a raised limit once will need it again, and would be paid for each
    reply that is cut off. The wrapper lies below the cache, so that no cache key depends on earlier
    requests.
    """

    _needed_limit = 0

    async def ask(self, request: Request) -> Reply:
        if request.max_tokens < self._needed_limit:
            request = replace(request, max_tokens=self._needed_limit)
        reply = await self._model.ask(request)
        if reply.finish == "stop":
            self._needed_limit = max(self._needed_limit, request.max_tokens)
        return reply


class ReplyCacheLayer(ChatModelWrapper):
    """A chat model wrapper that answers from the reply cache if it can, and caches new replies."""

    def __init__(
        self,
        model: Model,
        cache: ReplyCache,
        is_suspect: Callable[[Request, Reply], bool] = lambda *_: False,
    ) -> None:
        """Wrap a chat model in a cache. A cached reply that `is_suspect` counts as a miss."""
        super().__init__(model)
        self._is_suspect = is_suspect
        self._cache = cache
        self._in_flight: WeakValueDictionary[bytes, asyncio.Lock] = WeakValueDictionary()

    async def ask(self, request: Request) -> Reply:
        key = make_reply_cache_key(self.identity, request)
        # Equal requests take turns, so that the second is answered by the first one's reply.
        async with self._in_flight.setdefault(key, asyncio.Lock()):
            stored = None if request.fresh else self._cache.get(key)
            if stored and not self._is_suspect(request, stored):
                return stored
            reply = await self._model.ask(request)
            self._cache.put(key, reply, self.name)
            return reply


class RefusedSettingGuard(ChatModelWrapper):
    """A chat model wrapper that stops the job if the model drops a setting that the user chose."""

    def __init__(self, model: Model, required: Collection[str], *, may_ask_again: bool) -> None:
        """Wrap a chat model so that it must honour `required` settings, such as temperature.

        With `may_ask_again`, a cached reply that was made without one is requested afresh.
        """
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


class ReplyCostLayer(ChatModelWrapper):
    """A chat model wrapper that fills in the dollar cost of each reply that states none."""

    def __init__(self, model: Model, price: Price) -> None:
        super().__init__(model)
        self._price = price

    async def ask(self, request: Request) -> Reply:
        reply = await self._model.ask(request)
        return reply if reply.cost is not None else replace(reply, cost=self._price(reply))


@dataclass(frozen=True)
class LlmProviderConnection:
    """An opened chat model, with its reply cache, its price, and its budget and rate limits."""

    provider: Provider
    cache: ReplyCache | None
    price: Price
    ledger: SpendingLedger

    def wrap_provider(self) -> Model:
        """Wrap a chat model with rate limits, retries, token limits, caching and costing."""
        retries = self.provider.settings.retries
        limited = RateLimitLayer(self.provider, self.ledger, self.price, retries)
        return self.with_cache(RaiseMaxTokensLayer(limited))

    def with_cache(self, model: Model) -> Model:
        """Wrap a chat model so that it answers from the reply cache first, and prices replies."""
        cached = (
            ReplyCacheLayer(model, self.cache, self.provider.is_suspect) if self.cache else model
        )
        return ReplyCostLayer(cached, self.price)
