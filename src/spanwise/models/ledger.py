"""The limits that all of a job's requests share: so many a minute, and so much in all."""

import time
from dataclasses import dataclass, field

from spanwise.core.errors import ProviderError


@dataclass
class Ledger:
    """It never waits itself, so that one can serve several event loops, or several machines."""

    requests_per_minute: float | None = None
    tokens_per_minute: float | None = None
    budget: float | None = None
    lease: float = 600
    """Seconds after which a request that was never settled counts as paid for."""
    spent: float = 0.0
    _dearest: float | None = None
    _held: dict[int, tuple[float, float]] = field(default_factory=dict)
    _tickets: int = 0
    _next_request: float = 0.0
    _next_token: float = 0.0

    def pace(self, tokens: int) -> float:
        """Book a request, and return the seconds to wait. Requests are spread evenly."""
        now = time.monotonic()
        start = max(now, self._next_request, self._next_token)
        if self.requests_per_minute:
            self._next_request = start + 60 / self.requests_per_minute
        if self.tokens_per_minute:
            self._next_token = start + 60 * tokens / self.tokens_per_minute
        return start - now

    def hold(self, dollars: float) -> int | None:
        """Set the most that a request can cost aside. None: ask again once others have settled."""
        for ticket, (held, until) in list(self._held.items()):
            if until < time.monotonic():
                self.settle(ticket, held, 0)
        dollars = max(dollars, self._dearest or 0)
        if self.budget is not None:
            taken = self.spent + sum(held for held, _ in self._held.values())
            # Until one is paid, what a request costs is only our own guess.
            if self._held and (taken + dollars > self.budget or self._dearest is None):
                return None
            if taken + dollars > self.budget:
                raise ProviderError(self.exhausted(dollars))
        self._tickets += 1
        self._held[self._tickets] = dollars, time.monotonic() + self.lease
        return self._tickets

    def settle(self, ticket: int | None, dollars: float, further_tokens: int) -> None:
        """`further_tokens`: those that the request took beyond what was booked."""
        if ticket is None or self._held.pop(ticket, None) is not None:
            self.spent += dollars
        if dollars:
            self._dearest = max(dollars, self._dearest or 0)
        if self.tokens_per_minute:
            self._next_token += 60 * further_tokens / self.tokens_per_minute

    def exhausted(self, dollars: float) -> str:
        return (
            f"${self.spent:.4f} is spent, and the next request may cost ${dollars:.4f}, "
            f"which --max-cost {self.budget:g} does not cover"
        )
