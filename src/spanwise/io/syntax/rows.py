"""Read lines of delimited columns without quoting, as annotation files have them."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from spanwise.core.errors import UsageError
from spanwise.io.located import Located
from spanwise.io.text import read_rows


def rows(
    path: Path, separator: str, header: str = "", encoding: str | None = None
) -> Iterator[Located[list[str]]]:
    """Yield the columns of each line. A line whose first column is `header` is skipped."""
    for number, line in enumerate(read_rows(path, encoding), start=1):
        if line.strip() and not (header and line.casefold().startswith(header + separator)):
            yield Located(f"{path}:{number}", line.rstrip("\r\n").split(separator))


@contextmanager
def expecting(location: object, layout: str) -> Iterator[None]:
    """Turn an error in unpacking the data at `location` into a message that names `layout`."""
    try:
        yield
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError):
        raise UsageError(
            f"{location}: expected {layout}; check that it is the right file"
        ) from None
