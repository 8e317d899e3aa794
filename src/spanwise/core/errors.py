"""The errors, divided by whose fault they are. Their messages are written for the user."""

import errno
import sysconfig
import traceback
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from difflib import get_close_matches
from pathlib import Path
from typing import Any

DISK_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
"""The values of `OSError.errno` that mean that there is no room left to write."""

_LIBRARY_PATHS = (
    "<",
    str(Path(__file__).parent.parent),
    *map(sysconfig.get_path, ("stdlib", "purelib")),
)
"""The path prefixes of the traceback frames that belong to Python, spanwise or another library."""


class SpanwiseError(Exception):
    """The base of every error that spanwise can explain without a traceback.

    >>> try:
    ...     spanwise.read("missing.jsonl")
    ... except SpanwiseError as error:
    ...     print(error)
    cannot read missing.jsonl: No such file or directory; check the path
    """


class UsageError(SpanwiseError):
    """An error for settings, a task or files that the caller supplied and must correct.

    >>> try:
    ...     spanwise.load_task("conl03")
    ... except UsageError as error:
    ...     print(error)
    'conl03' is neither a task file nor a built-in name; did you mean 'conll03'?
    """


class NoTrainedModelError(UsageError):
    """An error for a folder of trained models that has none for the requested task."""


class ProviderError(SpanwiseError):
    """A fatal error that stops a job: the model cannot be used at all, or the budget is spent.

    >>> try:
    ...     spanwise.extract("ade", "A rash.", model="anthropic:x", price=(1, 5), max_cost=0,
    ...                      base_url="http://127.0.0.1:9")
    ... except ProviderError as error:
    ...     print(len(error.documents), "documents were finished")
    0 documents were finished
    """

    documents: Sequence[Any] = ()
    """The documents that `extract` had finished before it raised this error."""
    summary: Any = None
    """The totals of what `Pipeline.run` had done before it raised this error."""


class JobStoppedError(ProviderError):
    """An error for a model request that was not sent, because an earlier error stopped the job.

    The message is that of the earlier error.
    """


class RequestError(SpanwiseError):
    """An error that fails one model request but not the job. Your own chat model can raise it.

    >>> class Busy:
    ...     def ask(self, request):
    ...         raise RequestError("try later")
    >>> document = spanwise.extract("ade", "A rash.", model=Busy())
    >>> document.status, document.reason
    ('failed', 'try later')
    """

    may_be_billed = False  # A user's subclass need not call `__init__`.
    """Whether the model may have done the work, so that a budget counts the request in full."""

    def __init__(self, *args: object, may_be_billed: bool = False) -> None:
        super().__init__(*args)
        self.may_be_billed = may_be_billed


class ProviderUnavailableError(RequestError):
    """An error for a model request that failed because of the provider, and not the input text."""


class RequestForbiddenError(RequestError):
    """An error for a model request that the server forbids, because of its text or the API key."""


class TransientError(RequestError):
    """An error for a model request that failed, but may well succeed on a retry."""

    def __init__(
        self,
        message: str,
        *,
        wait: float | None = None,
        overloaded: bool = False,
        no_response: bool = False,
        broken: bool = False,
        may_be_billed: bool = False,
    ) -> None:
        super().__init__(message, may_be_billed=may_be_billed)
        self.wait = wait
        """The seconds for which the server asked to be left alone, as in `Retry-After`."""
        self.overloaded = overloaded
        """Whether the server is overloaded, or a rate limit has been reached."""
        self.no_response = no_response
        """Whether no valid response arrived, as after a time-out or a dropped connection."""
        self.suggests_outage = overloaded or no_response or broken
        """Whether the server, and not the text, is the cause. `broken` marks its other faults."""


class ContextOverflowError(RequestError):
    """An error for a prompt that does not fit the model's context window."""


class UserCodeError(Exception):
    """An error that wraps and describes an exception raised by a user's own function."""


@contextmanager
def wrap_user_code_errors() -> Iterator[None]:
    """Turn whatever a user's function raises into `UserCodeError`, unless it is a `SpanwiseError`.

    Left as they are, `SystemExit` would end the event loop, and `StopIteration` would hang it.
    """
    try:
        yield
    except SpanwiseError:
        raise
    except (Exception, SystemExit) as error:
        raise UserCodeError(describe_exception(error)) from error


def suggest_spelling(word: str, choices: Iterable[str]) -> str:
    """Return a "did you mean" hint for an unknown word, or all valid choices if none is close."""
    by_folded = {choice.casefold(): choice for choice in choices}
    if near := get_close_matches(word.casefold(), by_folded, n=1):
        return f"did you mean '{by_folded[near[0]]}'?"
    return f"choose from {', '.join(by_folded.values())}"


def describe_exception(error: BaseException) -> str:
    """Describe an exception from a user's code on one line, with the place where it was raised."""
    described = ": ".join(filter(None, [type(error).__name__, " ".join(str(error).split())[:300]]))
    frames = traceback.extract_tb(error.__traceback__)
    user_frames = [frame for frame in frames if not frame.filename.startswith(_LIBRARY_PATHS)]
    if not user_frames:
        return described
    return f"{described} (at {Path(user_frames[-1].filename).name}:{user_frames[-1].lineno})"
