"""What spanwise needs of a model. Differences between providers stop here."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol, TypedDict

from spanwise.core.recipe import ReplyMode

Finish = Literal["stop", "length", "refusal", "loop"]
"""Why a reply ended. `loop`: it was stopped because it had begun to repeat itself."""

_FINISHES: dict[str | None, Finish] = {
    "length": "length",
    "max_tokens": "length",
    "model_context_window_exceeded": "length",
    "content_filter": "refusal",
    "refusal": "refusal",
    "loop": "loop",
}


def finish_of(reason: str | None) -> Finish:
    """A provider's finish reason as ours. Unknown ones count as `stop`: the text is checked."""
    return _FINISHES.get(reason, "stop")


class Message(TypedDict):
    role: Literal["system", "user", "assistant"]
    content: str


@dataclass(frozen=True)
class Request:
    """One question to a model. Every field that takes part in comparison is in the cache key."""

    messages: tuple[Message, ...]
    mode: ReplyMode
    schema: dict[str, Any] | None = None
    grammar: str | None = None
    temperature: float | None = 0.0
    seed: int | None = 0
    reasoning_effort: str | None = None
    max_tokens: int = 2048

    looping: Callable[[str], bool] | None = field(default=None, compare=False)
    """Whether a reply in progress has nothing new to add. A model that streams may stop there."""
    shared: int = field(default=0, compare=False)
    """How many of the first messages are the same for other texts, and so worth caching."""
    fresh: bool = field(default=False, compare=False)
    """Do not answer from the cache."""


@dataclass(frozen=True)
class Reply:
    text: str
    finish: Finish = "stop"
    input_tokens: int = 0
    output_tokens: int = 0
    cached: bool = False
    """It comes from our own cache, so it cost nothing this time."""
    reused_tokens: int = 0
    """Of the input, those that the provider read from its prompt cache, and wrote to it."""
    stored_tokens: int = 0
    batched: bool = False
    changes: Mapping[str, Any] = field(default_factory=dict)
    """The settings that were not used as they were asked for, with what was used."""
    cost: float | None = None
    """In US dollars. Left at None, it is worked out from the tokens if the price is known."""


class Model(Protocol):
    """Anything that answers requests."""

    @property
    def name(self) -> str:
        """For signatures, so it holds no secret."""

    @property
    def identity(self) -> str:
        """Everything about the model that can change a reply, for the cache key."""

    @property
    def modes(self) -> Sequence[ReplyMode]:
        """The reply modes that it supports, best first."""

    @property
    def context_size(self) -> int | None:
        """In tokens, prompt and reply together, if known."""

    @property
    def concurrency(self) -> int:
        """How many requests it should have at once."""

    async def ask(self, request: Request) -> Reply:
        """Raise `RequestError` if this request failed, and `ProviderError` if all would."""
