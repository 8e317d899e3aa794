"""Enforce the limits that all of a job's requests share: rate limits, and a budget."""

import time
from dataclasses import dataclass, field

from spanwise.core.errors import ProviderError


@dataclass
class SpendingLedger:
    """A tracker of a job's LLM requests and spending, which enforces rate limits and a budget.

    It never waits by itself, so that one tracker can serve several event loops or machines.
    """

    requests_per_minute: float | None = None
    tokens_per_minute: float | None = None
    budget: float | None = None
    lease: float = 600
    """The seconds after which a reservation that has not been settled counts as spent."""
    spent: float = 0.0
    _highest_cost: float | None = None
    _reserved: dict[int, tuple[float, float]] = field(default_factory=dict)
    """The dollars and the deadline of each open reservation, by its ticket."""
    _tickets: int = 0
    _next_request: float = 0.0
    _next_token: float = 0.0

    @property
    def limits(self) -> tuple[float | None, ...]:
        return self.requests_per_minute, self.tokens_per_minute, self.budget

    def schedule_request(self, tokens: int) -> float:
        """Book a request under the rate limits, and return how many seconds it must wait."""
        now = time.monotonic()
        start = max(now, self._next_request, self._next_token)
        if self.requests_per_minute:
            self._next_request = start + 60 / self.requests_per_minute
        if self.tokens_per_minute:
            self._next_token = start + 60 * tokens / self.tokens_per_minute
        return start - now

    def reserve(self, dollars: float) -> int | None:
        """Reserve a request's worst-case cost from the budget, and return a ticket for `settle`.

        None means that the caller must try again once other requests have been settled.
        """
        for ticket, (held, until) in list(self._reserved.items()):
            if until < time.monotonic():
                self.settle(ticket, held)
        dollars = max(dollars, self._highest_cost or 0)
        if self.budget is not None:
            taken = self.spent + sum(held for held, _ in self._reserved.values())
            # Requests go one at a time until one is paid for, as the cost is only a guess so far.
            if self._reserved and (taken + dollars > self.budget or self._highest_cost is None):
                return None
            if taken + dollars > self.budget:
                raise ProviderError(self.explain_exhaustion(dollars))
        self._tickets += 1
        self._reserved[self._tickets] = dollars, time.monotonic() + self.lease
        return self._tickets

    def settle(self, ticket: int | None, dollars: float, extra_tokens: int = 0) -> None:
        """Charge a finished request's real cost to the budget, releasing any reservation.

        Tokens beyond those expected are counted against the rate limit.
        """
        if ticket is None or self._reserved.pop(ticket, None) is not None:
            self.spent += dollars
        if dollars:
            self._highest_cost = max(dollars, self._highest_cost or 0)
        if self.tokens_per_minute:
            self._next_token += 60 * extra_tokens / self.tokens_per_minute

    def explain_exhaustion(self, dollars: float) -> str:
        return (
            f"${self.spent:.4f} is spent, and the next request may cost ${dollars:.4f}, "
            f"which --max-cost {self.budget:g} does not cover"
        )
