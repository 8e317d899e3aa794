"""This is all that spanwise needs of a chat model. The differences between providers stop here."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any, Literal, Protocol, TypedDict

ReplyMode = Literal["grammar", "schema", "json", "text"]
Finish = Literal["stop", "length", "refusal", "loop"]
"""This says why a reply ended. `loop` means that we stopped it for repeating itself."""

MAX_REPLY_BYTES = 4_000_000
"""This is several times what the longest reply of any model takes, with its reasoning."""
_MAX_COUNT = 10_000_000
"""No model reads or writes more tokens than this in one request."""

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
    """Read an optional part of an answer. If it is not an object, it counts as missing."""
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
    """This tells whether a partial reply is repeating itself, so a streaming model can stop."""
    shared: int = field(default=0, compare=False)
    """This many leading messages are the same for other texts, and so are worth caching."""
    fresh: bool = field(default=False, compare=False)
    """If true, the request must not be answered from the cache."""
    logprobs: bool | None = field(default=None, compare=False)
    """This says whether the reply should have `logprobs`. None leaves that to the model."""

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
    logprobs: Sequence[tuple[int, float]] = ()
    """For each token, this holds the offset in `text` at which it ends, and its log probability."""


def validate_reply(reply: Reply) -> Reply:
    """Mend a reply that comes from outside. If any count cannot be true, all become unknown."""
    names = ("input_tokens", "output_tokens", "reused_tokens", "stored_tokens")
    counts: dict[str, Any] = {name: as_count(getattr(reply, name)) for name in names}
    if math.isnan(sum(counts.values())):
        counts = dict.fromkeys(names, 0)
    cost = reply.cost if reply.cost is not None and 0 <= reply.cost < math.inf else None
    logprobs = _valid_logprobs(reply.logprobs)
    return replace(reply, text=as_valid_text(reply.text), cost=cost, logprobs=logprobs, **counts)


def _valid_logprobs(stated: Any) -> Sequence[tuple[int, float]]:
    """Return the pairs as plain numbers, or none if they are out of order or cannot be true."""
    try:
        pairs = [(int(end), float(logprob)) for end, logprob in stated]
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


@dataclass(frozen=True)
class Traits:
    """These say how a family of models is best prompted under a grammar."""

    writes_rows: bool = True
    """If false, the model is asked for JSON even where rows would be the default."""
    needs_reminder: bool = False
    """If true, the instruction is repeated after each text."""


def traits_of(model: Model) -> Traits:
    """Return a model's traits. Only our providers have any: `Model` is public, and fixed."""
    traits = getattr(model, "traits", None)
    return traits if isinstance(traits, Traits) else Traits()
