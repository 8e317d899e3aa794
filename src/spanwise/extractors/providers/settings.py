"""The settings that say how to reach a language model, and within what limits."""

from typing import Annotated

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from spanwise.core.settings import Flag, Settings
from spanwise.extractors.providers.ledger import SpendingLedger

Concurrency = Annotated[
    PositiveInt | None,
    Field(description="Requests or batches at once. Default: 8 for a server, else by the model."),
]


class LlmRequestSettings(Settings):
    heading = "Requests and cost"

    cache: Annotated[bool, Flag(is_ignorable=True)] = True
    """Read and store cached replies."""
    timeout: Annotated[PositiveFloat, Flag("SECONDS")] = 600
    """How long to wait for one reply."""
    retries: NonNegativeInt = 8
    """How often to retry a request that failed."""
    requests_per_minute: Annotated[PositiveFloat | None, Flag(alias="--rpm")] = None
    """A limit on the rate of requests."""
    tokens_per_minute: Annotated[PositiveFloat | None, Flag(alias="--tpm")] = None
    """A limit on the rate of tokens."""
    price: Annotated[tuple[NonNegativeFloat, NonNegativeFloat] | None, Flag("IN OUT")] = None
    """Dollars for a million input tokens and for a million output tokens, if they are not known."""
    max_cost: Annotated[NonNegativeFloat | None, Flag("DOLLARS")] = None
    """Stop before spending more than this."""

    def make_ledger(self) -> SpendingLedger:
        return SpendingLedger(
            self.requests_per_minute, self.tokens_per_minute, self.max_cost, lease=2 * self.timeout
        )


class LlmServerSettings(LlmRequestSettings):
    base_url: Annotated[str | None, Flag("URL")] = None
    """The address of a compatible server, in place of the provider's own."""
    batch: bool = False
    """Use the provider's batch API: half the price, within a day."""
    concurrency: Concurrency = None
