"""Retry a request after a transient error, and slow down while the provider is overloaded."""

import asyncio
import random
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from typing import TypeVar

from spanwise.core.errors import (
    JobStoppedError,
    ProviderError,
    ProviderUnavailableError,
    RequestForbiddenError,
    TransientError,
)

_T = TypeVar("_T")

_FIRST_WAIT, _MAX_WAIT = 0.25, 10.0
_MAX_RETRY_AFTER = 600
_RETRIES_BEFORE_FIRST_ANSWER = 3
"""The most retries of a request to a server that has never answered."""
_OVERLOAD_RETRY_FACTOR = 2
"""How many times more retries a rate limit gets, since it lasts longer than most faults."""
_FAILURES_BEFORE_OUTAGE = 10
_HEAD_START = 1.0
"""The most seconds for which the first request runs alone, so a wrong key fails just once."""


class RetryPolicy:
    """A runner of API requests that retries them, and halves their concurrency on overload."""

    def __init__(self, concurrency: int, retries: int) -> None:
        self._max_concurrency = concurrency
        self._retries = retries
        self._limit = float(concurrency)
        self._in_flight = 0
        self._last_slowdown = 0.0
        self._freed = asyncio.Condition()
        self._first_done = asyncio.Event()
        self._has_begun = self._has_answered = False
        self._successes = self._given_up = 0
        self._fatal_error: ProviderError | None = None

    async def run(self, attempt: Callable[[], Awaitable[_T]]) -> _T:
        """Call `attempt`, retrying transient errors with backoff until it succeeds or is given up.

        Either the one request or the whole job may be given up.
        """
        tries = 0
        successes = self._successes
        while True:
            try:
                async with self._take_slot():
                    return await attempt()
            except RequestForbiddenError as error:
                self._given_up += 1
                if self._given_up >= _FAILURES_BEFORE_OUTAGE:
                    raise self._stop_job(str(error)) from None
                raise error if self._successes else ProviderUnavailableError(str(error)) from None
            except TransientError as error:
                tries += 1
                others_succeeded = successes != self._successes
                await asyncio.sleep(self._backoff_or_raise(error, tries, others_succeeded))

    def _backoff_or_raise(self, error: TransientError, tries: int, others_succeeded: bool) -> float:
        """Return the seconds to wait before retrying a failed request, or raise to give up."""
        self._has_answered |= not error.no_response
        is_rate_limited = error.overloaded and not error.no_response
        retries = self._retries * (_OVERLOAD_RETRY_FACTOR if is_rate_limited else 1)
        if not (self._has_answered or error.overloaded):
            retries = min(retries, _RETRIES_BEFORE_FIRST_ANSWER)
        if error.wait and error.wait > _MAX_RETRY_AFTER:
            raise self._stop_job(f"{error}, and asks for a wait of {error.wait / 60:.0f} minutes")
        if tries <= retries:
            backoff = min(_FIRST_WAIT * 2 ** (tries - 1), _MAX_WAIT) * random.uniform(0.5, 1)
            return backoff if error.wait is None else error.wait
        self._given_up += error.suggests_outage
        if not (self._has_answered or error.overloaded):
            raise self._stop_job(f"{error}; check that the server is up, and --base-url")
        if not others_succeeded and self._given_up >= _FAILURES_BEFORE_OUTAGE:
            raise self._stop_job(f"{error}, for {self._given_up} requests in a row")
        raise ProviderUnavailableError(f"{error}, in {tries} tries")

    def _stop_job(self, why: str) -> ProviderError:
        self._fatal_error = ProviderError(why)
        return self._fatal_error

    @asynccontextmanager
    async def _take_slot(self) -> AsyncIterator[None]:
        is_first = not self._has_begun
        self._has_begun = True
        if not is_first and not self._first_done.is_set():
            with suppress(TimeoutError):
                await asyncio.wait_for(self._first_done.wait(), _HEAD_START)
            self._first_done.set()
        async with self._freed:
            await self._freed.wait_for(lambda: self._in_flight < int(self._limit))
            self._in_flight += 1
        began = time.monotonic()
        try:
            if self._fatal_error:
                raise JobStoppedError(*self._fatal_error.args)
            yield
            self._has_answered = True
            self._successes += 1
            self._given_up = 0
            self._limit = min(self._limit + max(1 / self._limit, 0.1), self._max_concurrency)
        except TransientError as error:
            if error.overloaded and began > self._last_slowdown:  # Slow down once for a burst.
                self._limit = max(self._limit / 2, 1)
                self._last_slowdown = time.monotonic()
            raise
        except ProviderError as error:
            self._fatal_error = self._fatal_error or error
            raise
        finally:
            self._in_flight -= 1
            self._first_done.set()
            async with self._freed:
                self._freed.notify_all()
