"""These settings say which model to use, how to reach it, and within what limits."""

from functools import cached_property
from typing import Any, Self

from pydantic import NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from spanwise.core.spec import Spec
from spanwise.extractors.llm.providers.ledger import Ledger

DEFAULT_MODEL = "local:HuggingFaceTB/SmolLM3-3B"


class ModelSettings(Spec):
    """These settings say which model to use, how to reach it, and within what limits."""

    name: str = DEFAULT_MODEL
    """This is what `--model` takes, such as `openai:NAME` or `python:MODULE:NAME`."""
    own: Any = None
    """An object of your own, with `ask` or `extract`, takes the place of `name`."""
    base_url: str | None = None
    concurrency: PositiveInt | None = None
    cache: bool = True
    timeout: PositiveFloat = 600
    retries: NonNegativeInt = 8
    requests_per_minute: PositiveFloat | None = None
    tokens_per_minute: PositiveFloat | None = None
    price: tuple[NonNegativeFloat, NonNegativeFloat] | None = None
    """These are the dollars for a million input tokens, and for a million output tokens."""
    max_cost: NonNegativeFloat | None = None
    """All the calls that are given this object may spend this many dollars between them."""
    batch: bool = False
    ray: str | None = None
    """The work is spread over the Ray cluster at this address."""

    def with_changes(self, changes: dict[str, Any]) -> Self:
        """Return a copy that still shares this one's ledger."""
        return self.model_copy(update={"ledger": self.ledger} | changes)

    @cached_property
    def ledger(self) -> Ledger:
        """Return the ledger that every call with these settings shares."""
        return Ledger(
            self.requests_per_minute, self.tokens_per_minute, self.max_cost, lease=2 * self.timeout
        )
