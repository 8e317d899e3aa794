"""Models that wrap another, each adding one thing."""

import asyncio
import inspect
from dataclasses import replace
from typing import Any, get_args
from weakref import WeakValueDictionary

from spanwise.core.errors import RequestError, TransientError, UsageError
from spanwise.core.recipe import ReplyMode
from spanwise.models.cache import ReplyCache, cache_key
from spanwise.models.ledger import Ledger
from spanwise.models.prices import Price, estimate_prompt_tokens, worst_case_reply
from spanwise.models.protocol import Model, Reply, Request
from spanwise.models.retries import RetryPolicy

_POLL = 0.02


class Layer:
    def __init__(self, model: Model) -> None:
        self.name = model.name
        self.identity = model.identity
        self.modes = model.modes
        self.context_size = model.context_size
        self.concurrency = model.concurrency
        self._model = model


class Own:
    """A user's own object. All that it needs is `ask`, which may be plain and return a string."""

    def __init__(self, model: Any, concurrency: int | None) -> None:
        if not callable(getattr(model, "ask", None)):
            raise UsageError(
                f"a {type(model).__name__} is no model; give a name, or an object with ask(request)"
            )
        self.name = str(getattr(model, "name", type(model).__name__))
        self.identity = str(getattr(model, "identity", ""))
        self.modes: tuple[ReplyMode, ...] = tuple(getattr(model, "modes", ("text",)))
        self.context_size: int | None = getattr(model, "context_size", None)
        self.concurrency: int = concurrency or getattr(model, "concurrency", 1)
        self._ask = model.ask
        if not self.modes or set(self.modes) - set(get_args(ReplyMode)):
            raise UsageError(
                f"{self.name}: its modes must be among {', '.join(get_args(ReplyMode))}"
            )

    async def ask(self, request: Request) -> Reply:
        if inspect.iscoroutinefunction(self._ask):
            reply = await self._ask(request)
        else:
            reply = await asyncio.to_thread(self._ask, request)
        if not isinstance(reply, str | Reply):
            raise UsageError(
                f"{self.name}.ask returned a {type(reply).__name__}; return a str or a Reply"
            )
        return Reply(reply) if isinstance(reply, str) else reply


class Guarded(Layer):
    """Keeps every attempt within the ledger's limits, and persists through passing faults."""

    def __init__(self, model: Model, ledger: Ledger, price: Price, retries: int) -> None:
        super().__init__(model)
        self._ledger = ledger
        self._price = price
        self._retry_policy = RetryPolicy(model.concurrency, retries)

    async def ask(self, request: Request) -> Reply:
        return await self._retry_policy.run(lambda: self._attempt(request))

    async def _attempt(self, request: Request) -> Reply:
        tokens = estimate_prompt_tokens(request)
        most = self._price(worst_case_reply(request)) or 0
        if wait := self._ledger.pace(tokens):
            await asyncio.sleep(wait)
        while (ticket := self._ledger.reserve(most)) is None:
            await asyncio.sleep(_POLL)
        dollars, further = most, 0  # Unless we hear otherwise, it is billed in full.
        try:
            reply = await self._model.ask(request)
            if (cost := self._price(reply)) is not None:
                dollars = cost
            if reply.input_tokens:
                further = reply.input_tokens + reply.output_tokens - tokens
            return reply
        except RequestError as error:
            if not (isinstance(error, TransientError) and error.no_response and error.overloaded):
                dollars = 0
            raise
        finally:
            self._ledger.settle(ticket, dollars, further)


class Cached(Layer):
    def __init__(self, model: Model, store: ReplyCache) -> None:
        super().__init__(model)
        self._store = store
        self._in_flight: WeakValueDictionary[bytes, asyncio.Lock] = WeakValueDictionary()

    async def ask(self, request: Request) -> Reply:
        key = cache_key(self.identity, request)
        # Equal requests take turns, so that the second is answered by the first one's reply.
        async with self._in_flight.setdefault(key, asyncio.Lock()):
            if not request.fresh and (stored := self._store.get(key)):
                return stored
            reply = await self._model.ask(request)
            self._store.put(key, reply)
            return reply


class Priced(Layer):
    def __init__(self, model: Model, price: Price) -> None:
        super().__init__(model)
        self._price = price

    async def ask(self, request: Request) -> Reply:
        reply = await self._model.ask(request)
        return reply if reply.cost is not None else replace(reply, cost=self._price(reply))
