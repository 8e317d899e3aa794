"""Text from files as people save them. Line ends are never translated, since offsets count them."""

import codecs
import io
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from spanwise.core.errors import UsageError

log = logging.getLogger(__name__)

_WIDE_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


@contextmanager
def opened(path: Path) -> Iterator[BinaryIO]:
    try:
        with path.open("rb") as file:
            yield file
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}; check the path") from None


def read_text(path: Path) -> str:
    return "".join(read_lines(path))


def read_lines(path: Path) -> Iterator[str]:
    with opened(path) as file:
        yield from decode_lines(file, str(path))


def decode_lines(file: BinaryIO, name: str) -> Iterator[str]:
    """Each line with its ending, as soon as it arrives.

    UTF-8 unless a byte-order mark says otherwise. What is not UTF-8 is read as Windows-1252,
    with a warning.
    """
    first = file.readline()
    for mark, encoding in _WIDE_MARKS:
        if first.startswith(mark):
            try:
                yield from io.StringIO((first + file.read()).decode(encoding), newline="\n")
            except UnicodeError:
                raise UsageError(f"{name} is damaged {encoding}; save it as UTF-8") from None
            return

    line, number, warned = first.removeprefix(codecs.BOM_UTF8), 1, False
    while line:
        if b"\0" in line:
            raise UsageError(f"{name}:{number}: this is not a text file; save it as UTF-8")
        try:
            yield line.decode()
        except UnicodeDecodeError:
            if not warned:
                log.warning("%s:%d is not UTF-8, so it is read as Windows-1252", name, number)
                warned = True
            yield line.decode("cp1252", errors="replace")
        line, number = file.readline(), number + 1
