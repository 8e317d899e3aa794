"""What spanwise needs of a chat model. The differences between providers stop here."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any, Literal, Protocol, TypedDict

ReplyMode = Literal["grammar", "schema", "json", "text"]
Finish = Literal["stop", "length", "refusal", "loop"]
"""Why a reply ended. `loop` means that spanwise stopped it for repeating itself."""

MAX_REPLY_BYTES = 4_000_000
"""The limit on a reply's size: several times the longest of any model, with its reasoning."""
_MAX_COUNT = 10_000_000
"""More tokens than any model reads or writes in one request."""

_FINISHES: dict[str, Finish] = {
    "length": "length",
    "max_tokens": "length",
    "model_context_window_exceeded": "length",
    "content_filter": "refusal",
    "refusal": "refusal",
    "loop": "loop",
}


def parse_finish_reason(reason: object) -> Finish:
    """Translate a provider's finish reason. An unknown one counts as `stop`."""
    return _FINISHES.get(str(reason).partition(":")[0].lower(), "stop")  # Gemini adds a cause.


def as_object(value: Any) -> dict[str, Any]:
    """Return a part of a server's JSON if it is an object, or else an empty one."""
    return value if isinstance(value, dict) else {}


def as_count(value: Any) -> Any:
    """Read a number of tokens. One that is missing is 0, and one that cannot be true is NaN.

    NaN survives arithmetic, so that `validate_reply` also finds any sum that such a count is in.
    """
    try:
        count = float(value or 0)
    except (TypeError, ValueError, OverflowError):
        return math.nan
    return int(count) if 0 <= count <= _MAX_COUNT and not isinstance(value, bool) else math.nan


def as_valid_text(text: str) -> str:
    """Replace any half of a surrogate pair, which JSON can spell but no file can hold."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


class Message(TypedDict):
    """One turn of a chat."""

    role: Literal["system", "user", "assistant"]
    content: str


@dataclass(frozen=True)
class Request:
    """One question to a chat model. Each field with `compare=True` is in the cache key.

    >>> request = Request(({"role": "user", "content": "Hello."},), mode="text")
    >>> request.messages[-1]["content"], request.temperature
    ('Hello.', 0.0)
    """

    messages: tuple[Message, ...]
    mode: ReplyMode
    schema: dict[str, Any] | None = None
    grammar: str | None = None
    temperature: float | None = 0.0
    seed: int | None = 0
    reasoning_effort: str | None = None
    max_tokens: int = 2048

    looping: Callable[[str], bool] | None = field(default=None, compare=False)
    """A test of whether a partial reply is repeating itself, so that a streaming model can stop."""
    shared: int = field(default=0, compare=False)
    """The number of leading messages that other texts share, and that are worth caching."""
    fresh: bool = field(default=False, compare=False)
    """Whether the request must bypass the reply cache."""
    logprobs: bool | None = field(default=None, compare=False)
    """Whether the reply should have `logprobs`. None leaves that to the model."""

    @property
    def asks_for_reasoning(self) -> bool:
        return self.reasoning_effort not in (None, "none")


@dataclass(frozen=True)
class Reply:
    """A chat model's answer to one request, with the tokens that it took.

    >>> class Counted:
    ...     def ask(self, request):
    ...         return Reply('{"records": []}', input_tokens=90, output_tokens=5)
    >>> spanwise.extract("ade", "All is well.", model=Counted()).usage.input_tokens
    90
    """

    text: str
    finish: Finish = "stop"
    input_tokens: int = 0
    output_tokens: int = 0
    cached: bool = False
    """Whether the reply came from spanwise's reply cache, and so cost nothing this time."""
    reused_tokens: int = 0
    """The number of input tokens that the provider read from its prompt cache."""
    stored_tokens: int = 0
    """The number of input tokens that the provider wrote to its prompt cache."""
    batched: bool = False
    changes: Mapping[str, Any] = field(default_factory=dict)
    """The settings that the model did not accept, each with the value that was used instead."""
    cost: float | None = None
    """The cost in US dollars. If it is None, it is computed from the tokens and the price."""
    logprobs: Sequence[tuple[int, float]] = ()
    """For each token, the offset in `text` at which it ends, and its log probability."""


def validate_reply(reply: Reply) -> Reply:
    """Mend a reply from a server or a user's model. If any token count is absurd, all become 0."""
    names = ("input_tokens", "output_tokens", "reused_tokens", "stored_tokens")
    counts: dict[str, Any] = {name: as_count(getattr(reply, name)) for name in names}
    if math.isnan(sum(counts.values())):
        counts = dict.fromkeys(names, 0)
    cost = reply.cost if reply.cost is not None and 0 <= reply.cost < math.inf else None
    logprobs = _validate_logprobs(reply.logprobs)
    return replace(reply, text=as_valid_text(reply.text), cost=cost, logprobs=logprobs, **counts)


def _validate_logprobs(logprobs: Any) -> Sequence[tuple[int, float]]:
    """Return the pairs as plain numbers, or none if they are out of order or cannot be true."""
    try:
        pairs = [(int(end), float(logprob)) for end, logprob in logprobs]
    except (TypeError, ValueError, OverflowError):
        return ()
    in_order = all(left[0] <= right[0] for left, right in pairwise(pairs))
    return pairs if pairs and in_order and all(logprob <= 0 for _, logprob in pairs) else ()


class Model(Protocol):
    """Anything that answers chat requests. A model of your own needs only `ask`.

    >>> class Cautious:
    ...     name = "cautious"
    ...     async def ask(self, request):
    ...         return '{"records": []}'
    >>> spanwise.extract("ade", "All is well.", model=Cautious()).status
    'ok'
    """

    @property
    def name(self) -> str:
        """The model's name in signatures and messages. It must hold no secret."""

    @property
    def identity(self) -> str:
        """The model's part of each cache key. It must cover all that can change a reply."""

    @property
    def modes(self) -> Sequence[ReplyMode]:
        """The reply modes that the model supports, the best first."""

    @property
    def context_size(self) -> int | None:
        """The most tokens of prompt and reply together, or None if that is unknown."""

    @property
    def concurrency(self) -> int:
        """The number of requests that the model should be sent at once."""

    async def ask(self, request: Request) -> Reply:
        """Answer a request. Raise `RequestError` if it failed, or `ProviderError` if all would."""
