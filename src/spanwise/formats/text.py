"""Read text from files as people save them. Line ends are kept, since offsets count them."""

import codecs
import gzip
import io
import logging
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from spanwise.core.errors import UsageError
from spanwise.formats import limits

log = logging.getLogger(__name__)

_BLOCK = 1 << 20
_WIDE_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


class _GzipReader(io.RawIOBase):
    """This decompresses a gzip file, and raises an error if it expands beyond the limit."""

    def __init__(self, file: BinaryIO, path: Path) -> None:
        self._packed = file
        self._content = gzip.GzipFile(fileobj=file)
        self._path = path

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            size = self._content.readinto(memoryview(buffer)[:_BLOCK])
        except (OSError, EOFError, zlib.error):
            raise UsageError(f"{self._path} is not a whole gzip file; get it again") from None
        limits.check_expansion(self._packed.tell(), self._content.tell(), self._path)
        return size


@contextmanager
def open_binary(path: Path) -> Iterator[io.BufferedReader]:
    """Open a file to read bytes from, and decompress it if its name ends in .gz."""
    try:
        with path.open("rb") as file:
            packed = path.suffix.lower() == ".gz" and file.peek(2).startswith(b"\x1f\x8b")
            yield io.BufferedReader(_GzipReader(file, path)) if packed else file
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}; check the path") from None


@contextmanager
def open_zip(path: Path) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(io.BytesIO(read_bytes(path))) as archive:
            limits.check_archive(archive, path)
            yield archive
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError):
        raise UsageError(
            f"{path} is not a whole zip file: it is damaged, locked or of an older kind; "
            "get or save it again"
        ) from None


def read_bytes(path: Path) -> bytes:
    with open_binary(path) as file:
        return _read_remaining(file, path)


def read_text(path: Path) -> str:
    return "".join(decode_lines(io.BytesIO(read_bytes(path)), str(path)))


def read_lines(path: Path, *, quietly: bool = False) -> Iterator[str]:
    with open_binary(path) as file:
        yield from decode_lines(file, str(path), quietly=quietly)


def read_rows(path: Path) -> Iterator[str]:
    """Yield lines as `read_lines` does, but also accept a lone carriage return as a line end."""
    for line in read_lines(path):
        yield from [line] if line.endswith("\n") else line.split("\r")


def _read_remaining(file: BinaryIO, name: object) -> bytes:
    content = bytearray()
    while block := file.read(_BLOCK):
        content += block
        limits.check_size(len(content), name)
    return bytes(content)


def decode_lines(file: BinaryIO, name: str, *, quietly: bool = False) -> Iterator[str]:
    """Yield each line with its ending, as soon as it arrives.

    The encoding is UTF-8 unless a byte-order mark says otherwise. A line that is not valid UTF-8 is
    read as Windows-1252, with a warning.
    """
    first = file.readline(limits.MAX_BYTES_AT_ONCE + 1)
    for mark, encoding in _WIDE_MARKS:
        if first.startswith(mark):
            try:
                yield from io.StringIO(
                    (first + _read_remaining(file, name)).decode(encoding), newline="\n"
                )
            except UnicodeError:
                raise UsageError(f"{name} is damaged {encoding}; save it as UTF-8") from None
            return

    line = first.removeprefix(codecs.BOM_UTF8)
    number = 1
    warned = quietly
    while line:
        limits.check_size(len(line), f"{name}:{number}")
        if b"\0" in line:
            raise UsageError(f"{name}:{number}: this is not a text file; save it as UTF-8")
        try:
            yield line.decode()
        except UnicodeDecodeError:
            if not warned:
                log.warning("%s:%d is not UTF-8, so it is read as Windows-1252", name, number)
                warned = True
            yield line.decode("cp1252", errors="replace")
        line = file.readline(limits.MAX_BYTES_AT_ONCE + 1)
        number = number + 1
