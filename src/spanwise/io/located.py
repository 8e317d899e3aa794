"""Values that carry their location, so that an error can name the file and the line."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, NoReturn, TypeVar

from spanwise.core.errors import UsageError

_T = TypeVar("_T")

OnError = Callable[[UsageError], None]
"""A callback for each unreadable line or file. If it returns, reading goes on."""


def raise_error(error: UsageError) -> NoReturn:
    """Raise the error of an unreadable file or line: the default `on_error` callback."""
    raise error from None


@dataclass
class Located(Generic[_T]):
    """A value read from a file, with its location for error messages, such as `notes.csv:12`."""

    location: str
    value: _T
    record_locations: Sequence[str] = ()
    """The location of each record, if the value is a document with a line for each."""
    is_predicted: bool = False
    """Whether the file says that the records are a model's, which nobody has confirmed."""
