"""A provider's batch API as a way to fill the reply cache."""

import asyncio
import json
import logging
import pickle
import time
import uuid
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import IO, Any

from filelock import FileLock, Timeout

from spanwise.core.errors import ProviderError, RequestError, TransientError, UsageError
from spanwise.models.cache import cache_key
from spanwise.models.connect import Connection
from spanwise.models.layers import Layer
from spanwise.models.prices import worst_case_reply
from spanwise.models.protocol import Reply, Request
from spanwise.models.remote.endpoint import HttpError, UnsupportedParams
from spanwise.models.remote.model import Remote
from spanwise.models.retries import RetryPolicy

log = logging.getLogger(__name__)

_MOST_TRIES = 3
_FIRST_POLL, _LONGEST_POLL = 0.25, 60.0
_CLOCK_SKEW = 600
_BYTES_AROUND_A_BODY = 160


class Batches(Layer):
    """As a model, it answers nothing, and notes what it was asked. `send` then has that answered.

    A batch is noted in the cache before it is submitted and until its results are stored, and each
    request goes by its cache key. So a later process finds it, and can use what it brings.
    """

    def __init__(self, connection: Connection, spool: IO[bytes]) -> None:
        super().__init__(connection.provider)
        if not (isinstance(connection.provider, Remote) and connection.store):
            raise UsageError("--batch needs an openai: or anthropic: model, and the cache")
        self._remote = connection.provider
        self._store = connection.store
        self._ledger = connection.ledger
        self._price = connection.price
        self._spool = spool
        self._with_retries = RetryPolicy(1, connection.retries).run
        self._prefix = f"batch {self.identity} "
        self._wanted: dict[str, int] = {}
        """Where each request lies in the spool."""
        self._tries = Counter[str]()
        self._faults = dict[str, RequestError]()

    async def ask(self, request: Request) -> Reply:
        name = cache_key(self.identity, request).hex()
        if self._tries[name] < _MOST_TRIES and name not in self._wanted:
            self._wanted[name] = self._spool.seek(0, 2)
            pickle.dump(replace(request, looping=None), self._spool)
        raise self._faults.get(name) or RequestError("its batches expired without a reply")

    async def send(self) -> bool:
        """Get the answers, or first those that an earlier process awaited. False if none is due."""
        if not self._wanted:
            return False
        lock = FileLock(
            f"{self._store.path}.{cache_key(self.identity, Request((), 'text')).hex()[:8]}.lock"
        )
        try:
            with lock.acquire(timeout=0):
                if not self._store.notes(self._prefix):
                    await self._submit()
                await self._collect()
        except Timeout:
            raise ProviderError(
                f"another process is waiting for batches of {self.name}; let it finish"
            ) from None
        self._wanted.clear()
        self._spool.truncate(0)
        return True

    async def _submit(self) -> None:
        for part in self._parts():
            mark = uuid.uuid4().hex
            note = {"size": len(part), "created": time.time()}
            self._store.note(self._prefix + mark, note)
            try:
                batch = await self._with_retries(partial(self._start, part, mark, note, []))
            except ProviderError:
                self._store.note(self._prefix + mark, None)
                raise
            except RequestError as error:
                raise ProviderError(f"the batch was not accepted: {error}") from None
            self._store.note(self._prefix + mark, note | {"id": batch})
            self._tries.update(name for name, _ in part)
            log.info("Submitted batch %s, of %d requests", batch, len(part))

    async def _start(
        self, part: list[tuple[str, Any]], mark: str, note: dict[str, Any], tried: list[bool]
    ) -> str:
        """An attempt that seemed to fail may have started the batch all the same."""
        if tried and (batch := await self._find(mark, note)):
            return batch
        tried.append(True)
        with self._remote.speaking():
            return await self._remote.submit(part, mark)

    def _parts(self) -> Iterator[list[tuple[str, Any]]]:
        """As many requests as the budget covers at their dearest, within the provider's limits."""
        (most, largest) = self._remote.batch_limits
        ledger = self._ledger
        part = list[tuple[str, Any]]()
        size = 0
        held = 0.0
        for name in self._wanted:
            request = self._request(name)
            dollars = self._price(replace(worst_case_reply(request), batched=True)) or 0
            if ledger.budget is not None and ledger.spent + held + dollars > ledger.budget:
                if not held:
                    raise ProviderError(ledger.explain_exhaustion(dollars))
                break
            body = self._remote.body(self._remote.unsupported_params.applied(request))
            length = len(json.dumps(body)) + _BYTES_AROUND_A_BODY
            if part and (len(part) == most or size + length > largest):
                yield part
                part = []
                size = 0
            part.append((name, body))
            size = size + length
            held = held + dollars
        yield part

    def _request(self, name: str) -> Request:
        self._spool.seek(self._wanted[name])
        request: Request = pickle.load(self._spool)
        return request

    async def _find(self, mark: str, note: dict[str, Any]) -> str | None:
        """By its mark, or where batches have none, by its time and size."""
        known = {each.get("id") for each in self._store.notes(self._prefix).values()}
        with self._remote.speaking():
            async for batch in self._remote.batches():
                if batch.created < note["created"] - _CLOCK_SKEW:
                    break
                if batch.mark == mark or (
                    batch.mark is None and batch.size == note["size"] and batch.id not in known
                ):
                    return batch.id
        return None

    async def _collect(self) -> None:
        for key, note in self._store.notes(self._prefix).items():
            mark = key.removeprefix(self._prefix)
            try:
                if batch := note.get("id") or await self._with_retries(
                    partial(self._find, mark, note)
                ):
                    await self._wait_for(batch)
                    await self._with_retries(partial(self._take, batch, key))
            except RequestError as error:
                raise ProviderError(f"cannot follow the batch: {error}") from None
            self._store.note(key, None)

    async def _wait_for(self, batch: str) -> None:
        async def has_ended() -> bool:
            with self._remote.speaking():
                return await self._remote.has_ended(batch)

        wait = _FIRST_POLL
        while not await self._with_retries(has_ended):
            if wait == _FIRST_POLL:
                log.info(
                    "Waiting for batch %s. It goes on if you stop this; run it again to collect",
                    batch,
                )
            await asyncio.sleep(wait)
            wait = min(1.5 * wait, _LONGEST_POLL)

    async def _take(self, batch: str, key: str) -> None:
        replies = 0
        dollars = 0.0
        stop = None
        sent = self._remote.unsupported_params.snapshot(), self._remote.body(Request((), "text"))
        try:
            with self._remote.speaking():
                async for name, answer in self._remote.results(batch):
                    try:
                        reply = replace(self._reply(name, answer, *sent), batched=True)
                    except RequestError as error:
                        self._faults[name] = RequestError(str(error))
                    except ProviderError as error:
                        stop = error
                    else:
                        self._store.put(bytes.fromhex(name), reply)
                        replies = replies + 1
                        dollars = dollars + (self._price(reply) or 0)
        except ProviderError as error:
            stop = error
        self._ledger.settle(None, dollars, 0)
        log.info(
            "Batch %s brought %d replies%s",
            batch,
            replies,
            f", for ${dollars:.4f}" if dollars else "",
        )
        if stop:
            self._store.note(key, None)
            raise stop

    def _reply(
        self, name: str, answer: Any, unsupported_params: UnsupportedParams, sample: dict[str, Any]
    ) -> Reply:
        """A request of another job is known by its name alone."""
        if len(name) != 64 or name.strip("0123456789abcdef"):
            raise RequestError("it is not ours")
        request = self._request(name) if name in self._wanted else Request((), "text")
        sent = unsupported_params.applied(request)
        if not isinstance(answer, HttpError):
            return self._remote.received(answer, sent, unsupported_params.made(request))
        failure = self._remote.endpoint.to_exception(answer)
        if self._remote.adapt(answer, sent, sample):
            self._tries[name] -= 1
        elif not isinstance(failure, TransientError):
            self._tries[name] = _MOST_TRIES
        raise failure
