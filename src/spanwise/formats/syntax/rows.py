"""Lines of separated columns without quoting, as annotation files have them."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from spanwise.core.errors import UsageError
from spanwise.formats.syntax.jsonl import Placed
from spanwise.formats.text import read_rows


def rows(path: Path, separator: str, header: str = "") -> Iterator[Placed[list[str]]]:
    """A line whose first column is `header`, in any case, is left out."""
    for number, line in enumerate(read_rows(path), start=1):
        if line.strip() and not (header and line.casefold().startswith(header + separator)):
            yield Placed(f"{path}:{number}", line.rstrip("\r\n").split(separator))


@contextmanager
def expecting(place: object, layout: str) -> Iterator[None]:
    """Turn a failure to unpack what lies at `place` into a message that says what belongs there."""
    try:
        yield
    except (ValueError, LookupError, TypeError, AttributeError):
        raise UsageError(f"{place}: expected {layout}; check that it is the right file") from None
