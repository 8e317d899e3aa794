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
    """Map an LLM API's finish reason to stop, length, refusal or loop. The default is stop."""
    return _FINISHES.get(str(reason).partition(":")[0].lower(), "stop")  # Gemini adds a cause.


def as_dict_or_empty(value: Any) -> dict[str, Any]:
    """Return a parsed JSON value if it is a dict, or else an empty dict."""
    return value if isinstance(value, dict) else {}


def parse_token_count(value: Any) -> Any:
    """Parse a token count from an LLM's response: 0 if it is missing, NaN if it is impossible.

    NaN survives arithmetic, so `sanitise_model_reply` also finds any sum with such a count.
    """
    try:
        count = float(value or 0)
    except (TypeError, ValueError, OverflowError):
        return math.nan
    return int(count) if 0 <= count <= _MAX_COUNT and not isinstance(value, bool) else math.nan


def replace_lone_surrogates(text: str) -> str:
    """Replace a string's lone surrogates, which JSON allows but UTF-8 cannot encode."""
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
    empty_share: float | None = field(default=None, kw_only=True)
    """The share of the labelled texts that have no record, for the embedded engine."""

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


def sanitise_model_reply(reply: Reply) -> Reply:
    """Sanitise the text, cost, log probabilities and token counts of a chat model's reply.

    If any token count is impossible, all become 0.
    """
    names = ("input_tokens", "output_tokens", "reused_tokens", "stored_tokens")
    counts: dict[str, Any] = {name: parse_token_count(getattr(reply, name)) for name in names}
    if math.isnan(sum(counts.values())):
        counts = dict.fromkeys(names, 0)
    cost = reply.cost if reply.cost is not None and 0 <= reply.cost < math.inf else None
    logprobs = _validate_logprobs(reply.logprobs)
    return replace(
        reply, text=replace_lone_surrogates(reply.text), cost=cost, logprobs=logprobs, **counts
    )


def _validate_logprobs(logprobs: Any) -> Sequence[tuple[int, float]]:
    """Return a reply's (offset, log probability) pairs, or none if unordered or impossible."""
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
        """A chat model's name in run reports and error messages. It must hold no secret."""

    @property
    def identity(self) -> str:
        """A chat model's part of each cache key. It must cover all that can change a reply."""

    @property
    def modes(self) -> Sequence[ReplyMode]:
        """The ways to constrain a chat model's output, such as grammar or schema, best first."""

    @property
    def context_size(self) -> int | None:
        """A model's context window in tokens, for prompt and reply together, or None if unknown."""

    @property
    def concurrency(self) -> int:
        """The number of requests that the model should be sent at once."""

    async def ask(self, request: Request) -> Reply:
        """Return a chat model's reply to a request.

        Raise `RequestError` if this request failed, or `ProviderError` if every request would.
        """
