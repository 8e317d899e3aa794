"""Read text from files as people save them. Line ends are kept, since offsets count them."""

import gzip
import io
import json
import logging
import os
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import IO, Any, BinaryIO

from spanwise.core.errors import UsageError
from spanwise.formats import limits

log = logging.getLogger(__name__)

_BLOCK = 1 << 20
_ENCODINGS = ("utf-8", "windows-1252", "latin-1")
"""The first of these that fits a line is taken. Free detection garbles short Western texts."""
_CONTROL = re.compile(r"[\0-\x08]")
_UNDECODED = re.compile("[\udc80-\udcff]+")
_REMEDY = "save it as UTF-8, or name its encoding with --encoding"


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
    content = bytearray()
    with open_binary(path) as file:
        while block := file.read(_BLOCK):
            content += block
            limits.check_size(len(content), path)
    return bytes(content)


def read_text(path: Path, encoding: str | None = None) -> str:
    file: Any = io.BytesIO(read_bytes(path))
    return "".join(decode_lines(io.BufferedReader(file), str(path), encoding))


def read_lines(path: Path, encoding: str | None = None, *, quietly: bool = False) -> Iterator[str]:
    with open_binary(path) as file:
        yield from decode_lines(file, str(path), encoding, quietly=quietly)


def read_rows(path: Path, encoding: str | None = None, *, quietly: bool = False) -> Iterator[str]:
    """Yield lines as `read_lines` does, but also accept a lone carriage return as a line end."""
    for line in read_lines(path, encoding, quietly=quietly):
        yield from [line] if line.endswith("\n") else line.split("\r")


def check_encoding(encoding: str | None) -> None:
    try:
        "a".encode(encoding or "utf-8")
    except (LookupError, ValueError):
        raise UsageError(
            f"unknown encoding '{encoding}'; name one such as windows-1251, shift_jis or gb18030"
        ) from None


def readable_name(name: str) -> str:
    """Return a file's name as text. Python keeps bytes that are not UTF-8 as lone surrogates."""
    return _UNDECODED.sub(lambda found: _decode(os.fsencode(found[0]))[0], name)


def wide_encoding(file: io.BufferedReader) -> str | None:
    """Return UTF-16 or UTF-32 if the file starts with its byte-order mark."""
    return found if (found := json.detect_encoding(file.peek(4))) in ("utf-16", "utf-32") else None


def decode_lines(
    file: io.BufferedReader, name: str, encoding: str | None = None, *, quietly: bool = False
) -> Iterator[str]:
    """Yield each line with its ending, as soon as it arrives. A stray NUL becomes a space."""
    encoding = encoding or wide_encoding(file)
    warned = set[str]()

    def warn(number: int, doubt: str) -> None:
        if not quietly and doubt not in warned:
            log.warning("%s:%d %s", name, number, doubt)
        warned.add(doubt)

    stream: IO[Any] = io.TextIOWrapper(file, encoding, newline="\n") if encoding else file
    try:
        for number in count(1):
            if not (raw := stream.readline(limits.MAX_BYTES_AT_ONCE + 1)):
                return
            limits.check_size(len(raw), f"{name}:{number}")
            line, doubtful = (raw, False) if encoding else _decode(raw)
            if "\0" in line:
                if doubtful or len(_CONTROL.findall(line)) > max(2, len(line) / 20):
                    raise UsageError(
                        f"{name}:{number} has NUL bytes, so it is not plain text; {_REMEDY}"
                    )
                warn(number, "has a NUL byte, which is read as a space")
            if doubtful:
                warn(
                    number, f"is not UTF-8, so it is read as Windows-1252. If it is not, {_REMEDY}"
                )
            yield (line.removeprefix("\ufeff") if number == 1 else line).replace("\0", " ")
    except UnicodeError:
        raise UsageError(f"{name} is not {encoding}, or is damaged; {_REMEDY}") from None


def _decode(line: bytes) -> tuple[str, bool]:
    """Return a line as text, and tell whether it is in an encoding other than UTF-8."""
    if line.isascii():
        return line.decode(), False
    from bs4 import UnicodeDammit

    # The space keeps the library from taking the start of each line for a byte-order mark.
    decoded = UnicodeDammit(b" " + line, _ENCODINGS)
    return str(decoded.unicode_markup)[1:], decoded.original_encoding != "utf-8"
