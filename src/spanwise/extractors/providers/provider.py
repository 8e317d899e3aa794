"""The base class of the chat models that spanwise can open, price and close."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, get_args

from spanwise.core.concurrency.loops import call_user_code
from spanwise.core.errors import RequestError, UsageError, UserCodeError
from spanwise.extractors.providers import prices
from spanwise.extractors.providers.cache import ReplyCache
from spanwise.extractors.providers.prices import Price
from spanwise.extractors.providers.protocol import Reply, ReplyMode, Request, sanitise_model_reply
from spanwise.extractors.providers.settings import LlmRequestSettings


@dataclass(frozen=True)
class PromptStyle:
    """The prompting choices that suit a family of models under grammar-constrained decoding."""

    writes_rows: bool = True
    """False if the model is asked for JSON even where rows would be the default."""
    repeats_instruction: bool = False
    """Whether the instruction is repeated after each text."""
    takes_empty_share: bool = False
    """Whether a request says how many of the labelled texts have no record."""


PLAIN_STYLE = PromptStyle()


class Provider(ABC):
    """The base class of chat model backends, local or remote, which can be opened and priced.

    Making one is cheap, and is enough for a cost estimate. Only `open` may download weights or
    reach a server, and it must be called before `ask`.
    """

    name: str
    identity: str
    revision: str | None = None
    modes: tuple[ReplyMode, ...]
    context_size: int | None = None
    concurrency: int = 1
    uses_all_cores: bool = False
    """Whether the model computes in this process, and needs a machine's CPUs to itself."""
    prompt_style: PromptStyle = PLAIN_STYLE
    is_batched: bool = False
    """Whether requests go through the provider's batch API, at a lower price."""
    discovers_modes: bool = False
    """Whether `open` may find reply modes that were not known before."""

    def __init__(self, settings: LlmRequestSettings) -> None:
        self.settings = settings

    async def open(self, cache: ReplyCache | None) -> None:  # noqa: B027
        """Prepare a chat model for requests. It may save facts about its server in `cache`."""

    @abstractmethod
    async def ask(self, request: Request) -> Reply: ...

    async def close(self) -> None:  # noqa: B027
        """Close a chat model's connections. It is called even if `open` failed."""

    def is_suspect(self, request: Request, stored: Reply) -> bool:
        """Tell whether a cached model reply looks faulty, and should be requested again."""
        # No grammar allows an empty reply, but old caches hold some from thinking models.
        return not stored.text and request.mode == "grammar" and stored.finish == "stop"

    def find_price(self) -> Price:
        """Return a model's pricing function, from the user's `--price` or else its known rates."""
        if self.settings.price:
            return prices.make_per_token_price(self.settings.price)
        return self.find_default_price()

    def find_default_price(self) -> Price:
        return prices.unknown_price

    def estimate_seconds(self, input_tokens: int, output_tokens: int) -> float | None:
        """Estimate the seconds that a local model takes for one request. Others give None."""
        return None


class UserChatModelAdapter(Provider):
    """An adapter for a user's chat model, whose `ask` may be synchronous or return a string."""

    def __init__(
        self, model: Any, name: str, settings: LlmRequestSettings, concurrency: int | None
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
        return sanitise_model_reply(Reply(reply) if isinstance(reply, str) else reply)
