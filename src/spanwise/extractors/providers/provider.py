"""A provider is a kind of chat model that spanwise knows how to open, price and close."""

from abc import ABC, abstractmethod
from typing import Any, get_args

from spanwise.core.concurrency.loops import call_user_code
from spanwise.core.errors import RequestError, UsageError, UserCodeError
from spanwise.extractors.providers import prices
from spanwise.extractors.providers.cache import ReplyCache
from spanwise.extractors.providers.prices import Price
from spanwise.extractors.providers.protocol import Reply, ReplyMode, Request, Traits, validate_reply
from spanwise.extractors.providers.settings import RequestSettings


class Provider(ABC):
    """A provider is a `Model` with a life cycle.

    Making one is cheap, and is enough for an estimate. Only `open` may download weights or reach a
    server, and it must be called before `ask`.
    """

    name: str
    identity: str
    modes: tuple[ReplyMode, ...]
    context_size: int | None = None
    concurrency: int = 1
    uses_all_cores: bool = False
    """If true, the model computes in this process and needs a machine's CPUs to itself."""
    traits: Traits = Traits()
    is_batched: bool = False
    """If true, its requests go through the provider's batch API, at a lower price."""
    discovers_modes: bool = False
    """If true, `open` may find reply modes that were not known before."""

    def __init__(self, settings: RequestSettings) -> None:
        self.settings = settings

    async def open(self, cache: ReplyCache | None) -> None:  # noqa: B027
        """Get ready to answer. What is learned about a server may be noted in `cache`."""

    @abstractmethod
    async def ask(self, request: Request) -> Reply: ...

    async def close(self) -> None:  # noqa: B027
        """Release any connections. This is also called if `open` failed."""

    def is_suspect(self, request: Request, stored: Reply) -> bool:
        """Tell whether a cached reply shows a fault for which it would not be cached today."""
        return False

    def price(self) -> Price:
        """Return the price that the user stated, or else the one that is known for this model."""
        return prices.flat(self.settings.price) if self.settings.price else self.default_price()

    def default_price(self) -> Price:
        return prices.unknown

    def estimate_seconds(self, input_tokens: int, output_tokens: int) -> float | None:
        """Estimate how long one request takes, if this machine does the work."""
        return None


class UserModel(Provider):
    """This adapts a user's object, whose `ask` may be synchronous and may return a string."""

    def __init__(
        self, model: Any, name: str, settings: RequestSettings, concurrency: int | None
    ) -> None:
        super().__init__(settings)
        self.name = name
        self.identity = str(getattr(model, "identity", ""))
        self.modes = tuple(getattr(model, "modes", ("text",)))
        self.context_size = getattr(model, "context_size", None)
        self.concurrency = concurrency or getattr(model, "concurrency", 1)
        self._ask = model.ask
        if not self.modes or set(self.modes) - set(get_args(ReplyMode)):
            raise UsageError(f"{name}: its modes must be among {', '.join(get_args(ReplyMode))}")

    async def ask(self, request: Request) -> Reply:
        try:
            reply = await call_user_code(self._ask, request)
        except UserCodeError as error:
            raise RequestError(f"{self.name} raised {error}") from error
        if not isinstance(reply, str | Reply):
            raise UsageError(
                f"{self.name}.ask returned a {type(reply).__name__}; return a str or a Reply"
            )
        return validate_reply(Reply(reply) if isinstance(reply, str) else reply)
