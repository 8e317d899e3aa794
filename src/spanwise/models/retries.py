"""Try again after a passing fault, and ease off while the provider is under pressure."""

import asyncio
import random
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from typing import TypeVar

from spanwise.core.errors import ProviderError, RequestError, TransientError

_T = TypeVar("_T")

_FIRST_WAIT, _LONGEST_WAIT = 0.25, 10.0
_LONGEST_ASKED_WAIT = 600
_RETRIES_OF_A_STRANGER = 3
"""Of a server that has never been heard from."""
_PATIENCE_WITH_PRESSURE = 2
"""Limits are by the minute, which the usual retries do not outlast."""
_FAILURES_OF_AN_OUTAGE = 10
_HEAD_START = 1.0
"""Seconds that the first request has alone, to find a wrong key or a refused parameter once."""


class Persistence:
    """Halves the requests at once under pressure, and adds to them while they succeed."""

    def __init__(self, concurrency: int, retries: int) -> None:
        self._most, self._retries = concurrency, retries
        self._limit, self._flying, self._eased = float(concurrency), 0, 0.0
        self._freed, self._first_done = asyncio.Condition(), asyncio.Event()
        self._begun = self._heard = False
        self._successes = self._given_up = 0
        self._stop: ProviderError | None = None

    async def persist(self, attempt: Callable[[], Awaitable[_T]]) -> _T:
        tries, successes = 0, self._successes
        while True:
            try:
                async with self._turn():
                    return await attempt()
            except TransientError as error:
                tries += 1
                await asyncio.sleep(self._wait(error, tries, alone=successes != self._successes))

    def _wait(self, error: TransientError, tries: int, *, alone: bool) -> float:
        """Raises when it is time to give up. `alone`: other requests have got through meanwhile."""
        self._heard |= not error.silent
        patient = error.pressure and not error.silent
        retries = self._retries * (_PATIENCE_WITH_PRESSURE if patient else 1)
        if not (self._heard or error.pressure):
            retries = min(retries, _RETRIES_OF_A_STRANGER)
        if error.wait and error.wait > _LONGEST_ASKED_WAIT:
            raise self._stopped(f"{error}, and asks for a wait of {error.wait / 60:.0f} minutes")
        if tries <= retries:
            backoff = min(_FIRST_WAIT * 2 ** (tries - 1), _LONGEST_WAIT) * random.uniform(0.5, 1)
            return backoff if error.wait is None else error.wait
        self._given_up += error.silent or error.pressure  # A plain 500 may be the text's doing.
        if not (self._heard or error.pressure):
            raise self._stopped(f"{error}; check that the server is up, and --base-url")
        if not alone and self._given_up >= _FAILURES_OF_AN_OUTAGE:
            raise self._stopped(f"{error}, and has done so for {self._given_up} requests in a row")
        raise RequestError(f"{error}, in {tries} tries")

    def _stopped(self, why: str) -> ProviderError:
        self._stop = ProviderError(why)
        return self._stop

    @asynccontextmanager
    async def _turn(self) -> AsyncIterator[None]:
        follows, self._begun = self._begun, True
        if follows and not self._first_done.is_set():
            with suppress(TimeoutError):
                await asyncio.wait_for(self._first_done.wait(), _HEAD_START)
            self._first_done.set()
        async with self._freed:
            await self._freed.wait_for(lambda: self._flying < int(self._limit))
            self._flying += 1
        began = time.monotonic()
        try:
            if self._stop:
                raise self._stop
            yield
            self._heard, self._successes, self._given_up = True, self._successes + 1, 0
            self._limit = min(self._limit + max(1 / self._limit, 0.1), self._most)
        except TransientError as error:
            if error.pressure and began > self._eased:  # Once for those that flew together.
                self._limit, self._eased = max(self._limit / 2, 1), time.monotonic()
            raise
        except ProviderError as error:
            self._stop = error
            raise
        finally:
            self._flying -= 1
            self._first_done.set()
            async with self._freed:
                self._freed.notify_all()
