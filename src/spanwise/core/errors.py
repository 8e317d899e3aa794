"""These errors are divided by whose fault they are. Their messages are written for the user."""

import errno
import sysconfig
import traceback
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from difflib import get_close_matches
from pathlib import Path
from typing import Any

DISK_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
"""An `OSError` has one of these numbers if there is no room left to write."""

_NOT_USER_CODE = (
    "<",
    str(Path(__file__).parent.parent),
    *map(sysconfig.get_path, ("stdlib", "purelib")),
)
"""A traceback's frames in these places belong to Python, to spanwise or to another library."""


class SpanwiseError(Exception):
    """The base of every error that spanwise can explain without a traceback.

    >>> try:
    ...     spanwise.read("missing.jsonl")
    ... except SpanwiseError as error:
    ...     print(error)
    cannot read missing.jsonl: No such file or directory; check the path
    """


class UsageError(SpanwiseError):
    """The caller's settings, task or files cannot be used as they are.

    >>> try:
    ...     spanwise.load_task("conl03")
    ... except UsageError as error:
    ...     print(error)
    'conl03' is neither a task file nor a built-in name; did you mean 'conll03'?
    """


class ProviderError(SpanwiseError):
    """The model cannot be used at all, or the budget is spent, so the job has to stop.

    >>> try:
    ...     spanwise.extract("ade", "A rash.", model="anthropic:x", price=(1, 5), max_cost=0,
    ...                      base_url="http://127.0.0.1:9")
    ... except ProviderError as error:
    ...     print(len(error.documents), "documents were finished")
    0 documents were finished
    """

    documents: Sequence[Any] = ()
    """If `extract` raised this, these are the documents that it had finished."""


class StoppedByAnother(ProviderError):
    """A request was not sent, as another had stopped the job. The message is about that one."""


class RequestError(SpanwiseError):
    """One request got no reply, but others may. A chat model of your own can raise it.

    >>> class Busy:
    ...     def ask(self, request):
    ...         raise RequestError("try later")
    >>> document = spanwise.extract("ade", "A rash.", model=Busy())
    >>> document.status, document.reason
    ('failed', 'try later')
    """

    may_be_billed = False  # A user's subclass need not call `__init__`.
    """If true, the model may have done the work, so a budget counts the request in full."""

    def __init__(self, *args: object, may_be_billed: bool = False) -> None:
        super().__init__(*args)
        self.may_be_billed = may_be_billed


class UnavailableError(RequestError):
    """One request got no reply, and the cause is the provider and not the text."""


class ForbiddenError(RequestError):
    """The server forbids the request, either for its text or for the key."""


class TransientError(RequestError):
    """The request failed, but may well succeed if it is sent again later."""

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
        """The server asked us to wait this many seconds."""
        self.overloaded = overloaded
        """The server is overloaded, or we have reached a rate limit."""
        self.no_response = no_response
        """No valid response arrived, as after a time-out or a dropped connection."""
        self.suggests_outage = overloaded or no_response or broken
        """The cause is the server and not the text. `broken` says so of any other response."""


class ContextOverflowError(RequestError):
    """The prompt does not fit the model's context."""


class UserCodeError(Exception):
    """A user's own function raised an exception, which the message describes."""


@contextmanager
def running_user_code() -> Iterator[None]:
    """Turn whatever a user's function raises into `UserCodeError`, unless it is one of our errors.

    Left as they are, `SystemExit` would end the event loop, and `StopIteration` would hang it.
    """
    try:
        yield
    except SpanwiseError:
        raise
    except (Exception, SystemExit) as error:
        raise UserCodeError(describe_exception(error)) from error


def suggest(word: str, choices: Iterable[str]) -> str:
    """Return advice for an unknown word: the closest valid spelling, or else all the choices."""
    by_folded = {choice.casefold(): choice for choice in choices}
    if near := get_close_matches(word.casefold(), by_folded, n=1):
        return f"did you mean '{by_folded[near[0]]}'?"
    return f"choose from {', '.join(by_folded.values())}"


def describe_exception(error: BaseException) -> str:
    """Describe an exception from a user's code on one line, with the place where it was raised."""
    described = ": ".join(filter(None, [type(error).__name__, " ".join(str(error).split())[:300]]))
    frames = traceback.extract_tb(error.__traceback__)
    theirs = [each for each in frames if not each.filename.startswith(_NOT_USER_CODE)]
    if not theirs:
        return described
    return f"{described} (at {Path(theirs[-1].filename).name}:{theirs[-1].lineno})"


class NoTrainedModel(UsageError):
    """The folder of a suite's models has none for this task."""
