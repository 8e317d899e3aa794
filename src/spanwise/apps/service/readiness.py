"""Tell whether the model works, even after a load balancer has stopped sending it requests."""

import asyncio
import time
from contextlib import suppress

from spanwise.apps.service.batcher import Batcher
from spanwise.core.document import Document
from spanwise.core.errors import SpanwiseError

_SECONDS_BETWEEN_TRIALS = 1
_PATIENCE = 0.5
"""An answer waits this many seconds for a trial, which goes on after that."""


class Readiness:
    def __init__(self, batcher: Batcher) -> None:
        self._batcher = batcher
        self._trial: asyncio.Task[None] | None = None
        self._next_trial = 0.0

    async def is_ready(self) -> bool:
        """While the model is failing, try it again, one document at a time."""
        if (failed := self._batcher.failing_on) is None:
            return True
        if (self._trial is None or self._trial.done()) and time.monotonic() > self._next_trial:
            self._trial = asyncio.create_task(self._try_like(failed))
        if self._trial:
            await asyncio.wait([self._trial], timeout=_PATIENCE)
        return self._batcher.failing_on is None

    async def _try_like(self, failed: Document) -> None:
        """Send a text that no cache has. Given items may point into theirs, so that one is kept."""
        words = f"Trial {time.time_ns()}."
        text = f"{failed.text} {words}" if failed.given else words
        with suppress(SpanwiseError):
            await self._batcher.extract([Document(text=text, given=failed.given)])
        self._next_trial = time.monotonic() + _SECONDS_BETWEEN_TRIALS
