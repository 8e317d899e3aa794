"""Read text from files as people save them. Line ends are kept, since offsets count them."""

import codecs
import gzip
import io
import re
import zipfile
import zlib
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any, BinaryIO

from spanwise.core.errors import UsageError
from spanwise.io import limits

_BLOCK = 1 << 20
_EXAMINED = 4 << 20
"""An encoding is detected from this many bytes at the start of a file."""
_ENCODINGS = (
    *("utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp932", "gb18030", "koi8-r"),
    *(f"cp{number}" for number in range(1250, 1257)),
)
_CONTROLS = bytes(range(9))
_WESTERN = "cp1252"
_NOISE, _SURE = 0.05, 0.15
"""From a few accents, chardet guesses Czech or Russian with a confidence below the first."""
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
def open_binary(path: Path) -> Iterator["io.BufferedReader[Any]"]:
    """Open a file to read bytes from, and decompress it if its name ends in .gz."""
    try:
        with io.BufferedReader(io.FileIO(path), _EXAMINED) as file:
            packed = path.suffix.lower() == ".gz" and file.peek(2).startswith(b"\x1f\x8b")
            yield io.BufferedReader(_GzipReader(file, path), _BLOCK) if packed else file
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
    return "".join(decode_lines(io.BufferedReader(file, _EXAMINED), str(path), encoding))


def read_lines(path: Path, encoding: str | None = None) -> Iterator[str]:
    with open_binary(path) as file:
        yield from decode_lines(file, str(path), encoding)


def read_rows(path: Path, encoding: str | None = None) -> Iterator[str]:
    """Yield lines as `read_lines` does, but also accept a lone carriage return as a line end."""
    for line in read_lines(path, encoding):
        yield from [line] if line.endswith("\n") else line.split("\r")


def is_utf8(path: Path) -> bool:
    try:
        deque(read_lines(path, "utf-8"), maxlen=0)
    except UsageError:
        return False
    return True


def check_encoding(encoding: str | None) -> None:
    try:
        "a".encode(encoding or "utf-8")
    except (LookupError, ValueError):
        raise UsageError(
            f"unknown encoding '{encoding}'; name one such as windows-1251, shift_jis or gb18030"
        ) from None


def readable_name(name: str) -> str:
    """Return a file's name as text. Python keeps bytes that are not UTF-8 as lone surrogates."""
    return re.sub("[\udc80-\udcff]", lambda found: chr(ord(found[0]) - 0xDC00), name)


def decode_lines(file: io.BufferedReader, name: str, encoding: str | None = None) -> Iterator[str]:
    """Yield each line with its ending, as soon as it arrives. A stray NUL becomes a space.

    Unless an encoding is stated, a byte that does not fit the detected one becomes U+FFFD.
    """
    errors = "strict" if encoding else "replace"
    encoding = encoding or detect_encoding(file.peek(), name)
    stream = io.TextIOWrapper(file, encoding, errors, newline="\n")
    try:
        for number in count(1):
            if not (line := stream.readline(limits.MAX_BYTES_AT_ONCE + 1)):
                return
            limits.check_size(len(line), f"{name}:{number}")
            yield (line.removeprefix("\ufeff") if number == 1 else line).replace("\0", " ")
    except UnicodeError:
        raise UsageError(f"{name} is not {encoding}, or is damaged; {_REMEDY}") from None


def detect_encoding(content: bytes, name: str) -> str:
    """Return the encoding, or refuse the content, since a wrong guess would garble it unseen."""
    # chardet rules UTF-8 out for one stray byte, and would then garble all the rest.
    as_utf8 = codecs.getincrementaldecoder("utf-8")("ignore").decode(content)
    valid = len(as_utf8) - len(as_utf8.encode("ascii", "ignore"))
    stray = len(content) - len(as_utf8.encode())
    is_text = len(content.translate(None, _CONTROLS)) >= 7 / 8 * len(content)
    if is_text and stray <= valid:
        return "utf-8"

    import chardet

    guess = chardet.detect(
        content, max_bytes=_EXAMINED, include_encodings=_ENCODINGS, no_match_encoding=None
    )
    if not (found := guess["encoding"]):
        raise UsageError(f"{name} is not plain text; {_REMEDY}")
    if guess["confidence"] < _NOISE and not re.search(rb"[\x80-\xff]{4}", content):
        found = _WESTERN
    is_western = content.decode(found, "replace") == content.decode(_WESTERN, "replace")
    if valid > stray / 20 if is_western else guess["confidence"] < _SURE:
        raise UsageError(f"{name} is not UTF-8, and its encoding cannot be told; {_REMEDY}")
    return found
