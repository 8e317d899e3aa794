"""Collect the requests that the cache lacks, send them as batches, and cache their replies."""

import json
import logging
import os
import pickle
from collections import Counter
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import replace
from typing import IO, Any

from filelock import FileLock, Timeout

from spanwise.core.errors import ProviderError, RequestError, TransientError, UsageError
from spanwise.extractors.providers.batches.api import NamedBody, ProviderBatchApi
from spanwise.extractors.providers.batches.tracker import PendingBatchTracker
from spanwise.extractors.providers.cache import make_reply_cache_key
from spanwise.extractors.providers.layers import ChatModelWrapper, LlmProviderConnection
from spanwise.extractors.providers.prices import make_worst_case_reply
from spanwise.extractors.providers.protocol import Reply, Request
from spanwise.extractors.providers.remote.errors import HttpError
from spanwise.extractors.providers.remote.model import RemoteChatModel
from spanwise.extractors.providers.remote.unsupported import UnsupportedRequestParams

log = logging.getLogger(__name__)

_MAX_TRIES = 3
_BYTES_AROUND_A_BODY = 160
_BLANK_REQUEST = Request((), "text")


class BatchRequestQueue(ChatModelWrapper):
    """A stand-in chat model that queues requests for a batch API, instead of answering them.

    `ask` always raises an error, and `send` later fetches the replies into the cache. Each request
    is named by its cache key, so that another process can use its reply.
    """

    def __init__(self, connection: LlmProviderConnection, spool: IO[bytes]) -> None:
        super().__init__(connection.provider)
        if not (isinstance(connection.provider, RemoteChatModel) and connection.cache):
            raise UsageError("--batch needs an openai: or anthropic: model, and the cache")
        self._provider = connection.provider
        self._cache = connection.cache
        self._ledger = connection.ledger
        self._price = connection.price
        self._api = api = _make_batch_api_client(self._provider)
        self._spool = spool
        retries = self._provider.settings.retries
        self._tracker = PendingBatchTracker(api, self._cache, self.identity, retries)
        self._max_requests = api.max_requests
        self._submits_in_turn = False
        """Whether each batch waits for the one before, because the provider's queue was full."""
        self._queued: dict[str, int] = {}
        """The offset in the spool of each queued request, by its name."""
        self._tries = Counter[str]()
        self._submitted = set[str]()
        """The requests that this process submitted, and whose results are not yet read."""
        self._errors: dict[str, RequestError] = {}
        self._fatal_error: ProviderError | None = None
        """A result's error that stops the job, once the other results are stored."""

    async def ask(self, request: Request) -> Reply:
        name = make_reply_cache_key(self.identity, request).hex()
        if self._tries[name] < _MAX_TRIES and name not in self._queued:
            self._queued[name] = self._spool.seek(0, os.SEEK_END)
            pickle.dump(replace(request, looping=None), self._spool)
        raise self._errors.get(name) or RequestError("its batches expired without a reply")

    async def send(self) -> bool:
        """Send the queued requests to a batch API, cache the replies, and empty the queue.

        Return False if nothing was queued. If an earlier process left batches pending, those are
        collected and nothing new is sent.
        """
        if not self._queued:
            return False
        model_hash = make_reply_cache_key(self.identity, _BLANK_REQUEST).hex()[:8]
        try:
            with FileLock(f"{self._cache.path}.{model_hash}.lock").acquire(timeout=0):
                if not self._tracker.has_pending:
                    await self._submit_all()
                await self._collect()
        except Timeout:
            raise ProviderError(
                f"another process is waiting for batches of {self.name}; let it finish"
            ) from None
        self._queued.clear()
        self._spool.truncate(0)
        return True

    async def aclose(self) -> None:
        await self._api.client.close()

    async def _submit_all(self) -> None:
        for bodies in self._split_into_batches():
            await self._tracker.submit(bodies)
            self._submitted.update(name for name, _ in bodies)
            if self._submits_in_turn and not await self._collect():
                return

    async def _collect(self) -> bool:
        """Wait for pending batches and cache their replies. Tell whether none was turned away.

        A provider turns a batch away when the account's queue is full.
        """
        turned_away = await self._tracker.collect(self._store_results)
        if self._fatal_error:
            raise self._fatal_error
        if not turned_away:
            self._tries.update(self._submitted)  # Requests without a result have expired.
        elif max(turned_away) == 1 and self._submits_in_turn:
            raise ProviderError(
                f"the batch queue of {self.name} has no room for even one request; "
                "let the account's other batches finish"
            )
        else:
            self._max_requests = (max(turned_away) + 1) // 2
            self._submits_in_turn = True
            message = "The provider's queue is full. Batches of %d requests will go in turn"
            log.info(message, self._max_requests)
        self._submitted.clear()
        return not turned_away

    def _split_into_batches(self) -> Iterator[list[NamedBody]]:
        """Group queued requests into batches within a provider's count and size limits.

        Stop where their worst-case cost would exceed the budget.
        """
        ledger = self._ledger
        bodies: list[NamedBody] = []
        size = 0
        reserved = 0.0
        for name in self._queued:
            request = self._load_request(name)
            dollars = self._price_worst_case(request)
            if ledger.budget is not None and ledger.spent + reserved + dollars > ledger.budget:
                if not reserved:
                    raise ProviderError(ledger.explain_exhaustion(dollars))
                break
            body = self._provider.build_body(self._provider.adapt(request))
            length = len(json.dumps(body)) + _BYTES_AROUND_A_BODY
            is_full = len(bodies) == self._max_requests or size + length > self._api.max_bytes
            if bodies and is_full:
                yield bodies
                bodies = []
                size = 0
            bodies.append((name, body))
            size += length
            reserved += dollars
        yield bodies

    def _price_worst_case(self, request: Request) -> float:
        return self._price(replace(make_worst_case_reply(request), batched=True)) or 0

    def _load_request(self, name: str) -> Request:
        self._spool.seek(self._queued[name])
        request: Request = pickle.load(self._spool)
        return request

    async def _store_results(self, batch: str) -> None:
        replies = 0
        spent = self._ledger.spent
        # Errors in this batch may add to what is unsupported, but its requests were built before.
        unsupported = deepcopy(self._provider.unsupported_params)
        sample_body = self._provider.build_body(_BLANK_REQUEST)
        async for name, answer in self._api.fetch_results(batch):
            replies += self._store_result(name, answer, unsupported, sample_body)
        dollars = self._ledger.spent - spent
        cost = f", for ${dollars:.4f}" if dollars else ""
        log.info("Batch %s brought %d replies%s", batch, replies, cost)

    def _store_result(
        self,
        name: str,
        answer: Any,
        unsupported: UnsupportedRequestParams,
        sample_body: dict[str, Any],
    ) -> bool:
        """Cache and bill one result of a batch, or note its error. Tell whether it was a reply.

        If another job submitted the request, only its cache key is known, and not its content.
        """
        if len(name) != 64 or name.strip("0123456789abcdef"):
            return False
        if name in self._submitted:
            self._submitted.remove(name)
            self._tries[name] += 1
        request = self._load_request(name) if name in self._queued else _BLANK_REQUEST
        sent = unsupported.remove_from(request)
        try:
            reply = replace(self._provider.read_answer(answer, request, sent), batched=True)
        except ProviderError as error:
            self._fatal_error = error
            return False
        except RequestError as error:
            self._errors[name] = error.with_traceback(None)
            self._ledger.settle(None, self._price_worst_case(request) if error.may_be_billed else 0)
            is_refusal = isinstance(answer, HttpError)
            if is_refusal and self._provider.learn_from(answer, sent, sample_body):
                self._tries[name] -= 1
            elif not isinstance(error, TransientError):
                self._tries[name] = _MAX_TRIES
            return False
        self._cache.put(bytes.fromhex(name), reply, self._provider.name)
        cost = self._price(reply)
        self._ledger.settle(None, self._price_worst_case(request) if cost is None else cost)
        return True


def _make_batch_api_client(provider: RemoteChatModel) -> ProviderBatchApi:
    """Create a client for Anthropic's or OpenAI's batch API, importing the slow SDK only now.

    The import takes a second.
    """
    if provider.prefix == "anthropic":
        from spanwise.extractors.providers.batches.anthropic import AnthropicBatchApi

        return AnthropicBatchApi(provider.endpoint, provider.settings.timeout)
    from spanwise.extractors.providers.batches.openai import OpenAIBatchApi

    return OpenAIBatchApi(provider.endpoint, provider.settings.timeout)
