"""This is all that spanwise needs of a chat model. The differences between providers stop here."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol, TypedDict

from spanwise.core.recipe import ReplyMode

Finish = Literal["stop", "length", "refusal", "loop"]
"""This says why a reply ended. `loop` means that we stopped it for repeating itself."""

_FINISHES: dict[str | None, Finish] = {
    "length": "length",
    "max_tokens": "length",
    "model_context_window_exceeded": "length",
    "content_filter": "refusal",
    "refusal": "refusal",
    "loop": "loop",
}


def parse_finish_reason(reason: str | None) -> Finish:
    """Translate a provider's finish reason. An unknown one counts as `stop`."""
    return _FINISHES.get(reason, "stop")


class Message(TypedDict):
    role: Literal["system", "user", "assistant"]
    content: str


@dataclass(frozen=True)
class Request:
    """A request is one question to a model. Each field with `compare=True` is in the cache key."""

    messages: tuple[Message, ...]
    mode: ReplyMode
    schema: dict[str, Any] | None = None
    grammar: str | None = None
    temperature: float | None = 0.0
    seed: int | None = 0
    reasoning_effort: str | None = None
    max_tokens: int = 2048

    looping: Callable[[str], bool] | None = field(default=None, compare=False)
    """This tells whether a partial reply is repeating itself, so a streaming model can stop."""
    shared: int = field(default=0, compare=False)
    """This many leading messages are the same for other texts, and so are worth caching."""
    fresh: bool = field(default=False, compare=False)
    """If true, the request must not be answered from the cache."""


@dataclass(frozen=True)
class Reply:
    """A reply is a model's answer to one request, with the tokens that it took."""

    text: str
    finish: Finish = "stop"
    input_tokens: int = 0
    output_tokens: int = 0
    cached: bool = False
    """If true, the reply came from our own cache, and cost nothing this time."""
    reused_tokens: int = 0
    """The provider read this many of the input tokens from its prompt cache."""
    stored_tokens: int = 0
    """The provider wrote this many of the input tokens to its prompt cache."""
    batched: bool = False
    changes: Mapping[str, Any] = field(default_factory=dict)
    """This maps each setting that the model did not accept to the value that was used."""
    cost: float | None = None
    """The cost is in US dollars. If it is None, it is computed from the tokens and the price."""


class Model(Protocol):
    """A model is anything that answers chat requests."""

    @property
    def name(self) -> str:
        """The name appears in signatures, so it must hold no secret."""

    @property
    def identity(self) -> str:
        """The identity goes into cache keys, so it must cover all that can change a reply."""

    @property
    def modes(self) -> Sequence[ReplyMode]:
        """These are the reply modes that the model supports, the best first."""

    @property
    def context_size(self) -> int | None:
        """The prompt and the reply together may have this many tokens. None means unknown."""

    @property
    def concurrency(self) -> int:
        """The model should be sent this many requests at once."""

    async def ask(self, request: Request) -> Reply:
        """Answer a request. Raise `RequestError` if it failed, or `ProviderError` if all would."""
