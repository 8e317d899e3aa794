"""Collect the requests that the cache lacks, send them as batches, and cache their replies."""

import asyncio
import json
import logging
import pickle
import time
import uuid
from collections import Counter
from collections.abc import AsyncIterator, Iterator
from contextlib import aclosing, asynccontextmanager
from copy import deepcopy
from dataclasses import replace
from functools import partial
from tempfile import TemporaryFile
from typing import IO, Any

from filelock import FileLock, Timeout

from spanwise.core.errors import ProviderError, RequestError, TransientError, UsageError
from spanwise.models.batches.api import BatchApi, NamedBody
from spanwise.models.cache import cache_key
from spanwise.models.connect import Connection
from spanwise.models.layers import Layer
from spanwise.models.prices import worst_case_reply
from spanwise.models.protocol import Reply, Request
from spanwise.models.remote.endpoint import HttpError
from spanwise.models.remote.model import RemoteModel
from spanwise.models.remote.unsupported import UnsupportedParams
from spanwise.models.retries import RetryPolicy

log = logging.getLogger(__name__)

NEEDS_BATCH_API = "--batch needs an openai: or anthropic: model, and the cache"

_MAX_TRIES = 3
_FIRST_POLL, _LONGEST_POLL = 0.25, 60.0
_CLOCK_SKEW = 600
_BYTES_AROUND_A_BODY = 160
_BLANK_REQUEST = Request((), "text")


@asynccontextmanager
async def open_queue(connection: Connection) -> AsyncIterator["BatchQueue"]:
    """Yield an empty queue for the connection's provider, if that has a batch API."""
    provider = connection.provider
    if not (isinstance(provider, RemoteModel) and connection.cache):
        raise UsageError(NEEDS_BATCH_API)
    async with aclosing(_batch_api(provider)) as api:
        with TemporaryFile() as spool:
            yield BatchQueue(connection, api, spool)


def _batch_api(provider: RemoteModel) -> BatchApi:
    """Make the provider's batch API. Its SDK is imported only now, since that takes a second."""
    if provider.prefix == "anthropic":
        from spanwise.models.batches.anthropic import AnthropicBatches

        return AnthropicBatches(provider.endpoint, provider.settings.timeout)
    from spanwise.models.batches.openai import OpenAIBatches

    return OpenAIBatches(provider.endpoint, provider.settings.timeout)


class BatchQueue(Layer):
    """This poses as a model, but only queues each request and fails it. `send` gets the replies.

    Each batch is noted in the cache from before it is submitted until its results are stored, and
    each request is named by its cache key. So if this process dies, the next one finds the batch
    and can use its replies.
    """

    def __init__(self, connection: Connection, api: BatchApi, spool: IO[bytes]) -> None:
        super().__init__(connection.provider)
        assert isinstance(connection.provider, RemoteModel)
        assert connection.cache
        self._provider = connection.provider
        self._cache = connection.cache
        self._ledger = connection.ledger
        self._price = connection.price
        self._api = api
        self._spool = spool
        self._with_retries = RetryPolicy(1, self._provider.settings.retries).run
        self._note_prefix = f"batch {self.identity} "
        self._queued: dict[str, int] = {}
        """This maps the name of each queued request to its offset in the spool."""
        self._tries = Counter[str]()
        self._errors: dict[str, RequestError] = {}

    async def ask(self, request: Request) -> Reply:
        name = cache_key(self.identity, request).hex()
        if self._tries[name] < _MAX_TRIES and name not in self._queued:
            self._queued[name] = self._spool.seek(0, 2)
            pickle.dump(replace(request, looping=None), self._spool)
        raise self._errors.get(name) or RequestError("its batches expired without a reply")

    async def send(self) -> bool:
        """Get replies into the cache, and empty the queue. Return False if nothing was queued.

        If an earlier process left batches behind, those are collected and nothing new is sent.
        """
        if not self._queued:
            return False
        model_hash = cache_key(self.identity, _BLANK_REQUEST).hex()[:8]
        try:
            with FileLock(f"{self._cache.path}.{model_hash}.lock").acquire(timeout=0):
                if not self._cache.notes(self._note_prefix):
                    await self._submit_all()
                await self._collect_all()
        except Timeout:
            raise ProviderError(
                f"another process is waiting for batches of {self.name}; let it finish"
            ) from None
        self._queued.clear()
        self._spool.truncate(0)
        return True

    async def _submit_all(self) -> None:
        for bodies in self._split_into_batches():
            tag = uuid.uuid4().hex
            note = {"size": len(bodies), "created": time.time()}
            self._cache.note(self._note_prefix + tag, note)
            try:
                batch = await self._submit_once(bodies, tag, note)
            except ProviderError:
                self._cache.note(self._note_prefix + tag, None)
                raise
            except RequestError as error:
                raise ProviderError(f"the batch was not accepted: {error}") from None
            self._cache.note(self._note_prefix + tag, note | {"id": batch})
            self._tries.update(name for name, _ in bodies)
            log.info("Submitted batch %s, of %d requests", batch, len(bodies))

    async def _submit_once(self, bodies: list[NamedBody], tag: str, note: dict[str, Any]) -> str:
        """Submit a batch. Before each retry, check whether the failed attempt really started it."""
        has_tried = False

        async def attempt() -> str:
            nonlocal has_tried
            if has_tried and (batch := await self._find_batch(tag, note)):
                return batch
            has_tried = True
            with self._api.translating_errors():
                return await self._api.submit(bodies, tag)

        return await self._with_retries(attempt)

    def _split_into_batches(self) -> Iterator[list[NamedBody]]:
        """Yield batches within the provider's limits, as far as the budget surely covers them."""
        ledger = self._ledger
        bodies: list[NamedBody] = []
        size = 0
        reserved = 0.0
        for name in self._queued:
            request = self._load_request(name)
            dollars = self._price(replace(worst_case_reply(request), batched=True)) or 0
            if ledger.budget is not None and ledger.spent + reserved + dollars > ledger.budget:
                if not reserved:
                    raise ProviderError(ledger.explain_exhaustion(dollars))
                break
            supported = self._provider.unsupported_params.remove_from(request)
            body = self._provider.request_body(supported)
            length = len(json.dumps(body)) + _BYTES_AROUND_A_BODY
            is_full = len(bodies) == self._api.max_requests or size + length > self._api.max_bytes
            if bodies and is_full:
                yield bodies
                bodies = []
                size = 0
            bodies.append((name, body))
            size += length
            reserved += dollars
        yield bodies

    def _load_request(self, name: str) -> Request:
        self._spool.seek(self._queued[name])
        request: Request = pickle.load(self._spool)
        return request

    async def _find_batch(self, tag: str, note: dict[str, Any]) -> str | None:
        """Find a batch's id by its tag or, if the provider has no tags, by its time and size."""
        known = {each.get("id") for each in self._cache.notes(self._note_prefix).values()}
        with self._api.translating_errors():
            async for batch in self._api.list_batches():
                if batch.created < note["created"] - _CLOCK_SKEW:
                    break
                if batch.tag == tag:
                    return batch.id
                if batch.tag is None and batch.size == note["size"] and batch.id not in known:
                    return batch.id
        return None

    async def _collect_all(self) -> None:
        for key, note in self._cache.notes(self._note_prefix).items():
            find = partial(self._find_batch, key.removeprefix(self._note_prefix), note)
            try:
                if batch := note.get("id") or await self._with_retries(find):
                    await self._wait_until_ended(batch)
                    await self._with_retries(partial(self._store_results, batch, key))
            except RequestError as error:
                raise ProviderError(f"cannot follow the batch: {error}") from None
            self._cache.note(key, None)

    async def _wait_until_ended(self, batch: str) -> None:
        async def has_ended() -> bool:
            with self._api.translating_errors():
                return await self._api.has_ended(batch)

        wait = _FIRST_POLL
        while not await self._with_retries(has_ended):
            if wait == _FIRST_POLL:
                log.info(
                    "Waiting for batch %s. It goes on if you stop this; run it again to collect",
                    batch,
                )
            await asyncio.sleep(wait)
            wait = min(1.5 * wait, _LONGEST_POLL)

    async def _store_results(self, batch: str, note_key: str) -> None:
        replies = 0
        dollars = 0.0
        fatal_error = None
        # Errors in this batch may teach us more, but its requests were built with what we knew.
        unsupported = deepcopy(self._provider.unsupported_params)
        sample_body = self._provider.request_body(_BLANK_REQUEST)
        try:
            with self._api.translating_errors():
                async for name, answer in self._api.results(batch):
                    try:
                        reply = self._read_result(name, answer, unsupported, sample_body)
                    except RequestError as error:
                        self._errors[name] = RequestError(str(error))
                    except ProviderError as error:
                        fatal_error = error
                    else:
                        self._cache.put(bytes.fromhex(name), reply)
                        replies += 1
                        dollars += self._price(reply) or 0
        except ProviderError as error:
            fatal_error = error
        self._ledger.settle(None, dollars, 0)
        cost = f", for ${dollars:.4f}" if dollars else ""
        log.info("Batch %s brought %d replies%s", batch, replies, cost)
        if fatal_error:
            self._cache.note(note_key, None)
            raise fatal_error

    def _read_result(
        self, name: str, answer: Any, unsupported: UnsupportedParams, sample_body: dict[str, Any]
    ) -> Reply:
        """Turn one answer into a reply. If another job sent its request, only the name is known."""
        if len(name) != 64 or name.strip("0123456789abcdef"):
            raise RequestError("it is not ours")
        request = self._load_request(name) if name in self._queued else _BLANK_REQUEST
        sent = unsupported.remove_from(request)
        if not isinstance(answer, HttpError):
            reply = self._provider.read_answer(answer, sent, unsupported.changes_to(request))
            return replace(reply, batched=True)
        error = self._provider.endpoint.to_exception(answer)
        if self._provider.learn_from(answer, sent, sample_body):
            self._tries[name] -= 1
        elif not isinstance(error, TransientError):
            self._tries[name] = _MAX_TRIES
        raise error
