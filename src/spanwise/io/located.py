"""Whatever is read carries its location, so that an error can name the file and the line."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, NoReturn, TypeVar

from spanwise.core.errors import UsageError

_T = TypeVar("_T")

OnError = Callable[[UsageError], None]
"""A reader calls this for each unreadable line or file, and reads on if it returns."""


def raise_error(error: UsageError) -> NoReturn:
    """Stop reading at the first error. This is the default `OnError`."""
    raise error from None


@dataclass
class Located(Generic[_T]):
    """This holds a value that was read, and where it came from, such as `notes.csv:12`."""

    location: str
    value: _T
    record_locations: Sequence[str] = ()
    """If the value is a document whose records are on lines of their own, these say where."""
    is_predicted: bool = False
    """If true, the file says that the document's records are a model's, which nobody confirmed."""
