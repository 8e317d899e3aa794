"""Read lines of delimited columns without quoting, as annotation files have them."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from spanwise.core.errors import UsageError
from spanwise.io.located import Located
from spanwise.io.text import TextDecoder, read_lines_with_any_newline

LAYOUT_ERRORS = (ValueError, LookupError, TypeError, AttributeError, OverflowError)
"""The errors that come of unpacking data which is not laid out as expected."""


def read_delimited_lines(
    path: Path, separator: str, header: str = "", decoder: TextDecoder | None = None
) -> Iterator[Located[list[str]]]:
    """Yield each line of a delimited file as columns, skipping any whose first is `header`."""
    for number, line in enumerate(read_lines_with_any_newline(path, decoder), start=1):
        if line.strip() and not (header and line.casefold().startswith(header + separator)):
            yield Located(f"{path}:{number}", line.rstrip("\r\n").split(separator))


@contextmanager
def expecting_data_layout(location: object, layout: str) -> Iterator[None]:
    """Turn an error in unpacking malformed input into a message that states the expected layout."""
    try:
        yield
    except LAYOUT_ERRORS:
        raise UsageError(
            f"{location}: expected {layout}; check that it is the right file"
        ) from None
