"""Submit batches and follow them, in such a way that none is lost or paid for twice.

Each batch is noted in the cache from before it is submitted until its results are stored. So if
this process dies, the next one finds the batch.
"""

import asyncio
import logging
import time
import uuid
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

from spanwise.core.errors import ProviderError, RequestError
from spanwise.extractors.providers.batches.api import (
    BatchQueueFullError,
    BatchResultsLostError,
    NamedBody,
    ProviderBatchApi,
)
from spanwise.extractors.providers.cache import ReplyCache
from spanwise.extractors.providers.retries import RetryPolicy

log = logging.getLogger(__name__)

_FIRST_POLL, _MAX_POLL = 0.25, 60.0
_CLOCK_SKEW = 600


class PendingBatchTracker:
    """A tracker of a model's pending batch API jobs, saved in the cache to survive a crash."""

    def __init__(
        self, api: ProviderBatchApi, cache: ReplyCache, identity: str, retries: int
    ) -> None:
        self._api = api
        self._cache = cache
        self._with_retries = RetryPolicy(1, retries).run
        self._note_prefix = f"batch {identity} "

    @property
    def has_pending(self) -> bool:
        return bool(self._cache.get_notes(self._note_prefix))

    async def submit(self, bodies: list[NamedBody]) -> None:
        tag = uuid.uuid4().hex
        note = {"size": len(bodies), "created": time.time()}
        self._cache.put_note(self._note_prefix + tag, note)
        try:
            batch = await self._submit_once(bodies, tag, note)
        except ProviderError:
            self._cache.put_note(self._note_prefix + tag, None)
            raise
        except RequestError as error:
            raise ProviderError(f"the batch was not accepted: {error}") from None
        self._cache.put_note(self._note_prefix + tag, note | {"id": batch})
        log.info("Submitted batch %s, of %d requests", batch, len(bodies))

    async def collect(self, store_results: Callable[[str], Awaitable[None]]) -> list[int]:
        """Wait for each pending batch API job to end, and store its results.

        Return the sizes of any that the provider turned away because its queue was full. If its
        results cannot be fetched or stored, a batch stays pending for the next run.
        """
        turned_away = []
        for key, note in self._cache.get_notes(self._note_prefix).items():
            find = partial(self._find_batch, key.removeprefix(self._note_prefix), note)
            try:
                if batch := note.get("id") or await self._with_retries(find):
                    await self._wait_until_ended(batch)
                    await self._with_retries(partial(store_results, batch))
            except BatchQueueFullError:
                turned_away.append(note["size"])
            except BatchResultsLostError:
                self._cache.put_note(key, None)
                raise
            except RequestError as error:
                raise ProviderError(f"cannot follow the batch: {error}") from None
            self._cache.put_note(key, None)
        return turned_away

    async def _submit_once(self, bodies: list[NamedBody], tag: str, note: dict[str, Any]) -> str:
        """Submit a batch of LLM requests with retries, without ever creating it twice.

        Before each retry, check whether the failed attempt did start the batch.
        """
        has_tried = False

        async def attempt() -> str:
            nonlocal has_tried
            if has_tried and (batch := await self._find_batch(tag, note)):
                return batch
            has_tried = True
            with self._api.translating_errors():
                return await self._api.submit(bodies, tag)

        return await self._with_retries(attempt)

    async def _find_batch(self, tag: str, note: dict[str, Any]) -> str | None:
        """Recover a submitted batch job's lost id, by its tag or else by its time and size."""
        known = {pending.get("id") for pending in self._cache.get_notes(self._note_prefix).values()}
        with self._api.translating_errors():
            async for batch in self._api.list_batches():
                if batch.created < note["created"] - _CLOCK_SKEW:
                    break
                if batch.tag == tag:
                    return batch.id
                if batch.tag is None and batch.size == note["size"] and batch.id not in known:
                    return batch.id
        return None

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
            wait = min(1.5 * wait, _MAX_POLL)
