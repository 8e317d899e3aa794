"""Read text from files as people save them. Line ends are kept, since offsets count them."""

import codecs
import gzip
import io
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO, cast

from spanwise.core.errors import UsageError
from spanwise.io import limits

_BLOCK = 1 << 20
_SAMPLE_SIZE = 4 << 20
"""The number of bytes at the start of a file from which its encoding is detected."""
_ENCODINGS = (
    *("utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp932", "gb18030", "koi8-r"),
    *(f"cp{number}" for number in range(1250, 1257)),
)
_CONTROLS = bytes(range(9))
_WESTERN = "cp1252"
_NOISE_CONFIDENCE = 0.05
"""The confidence below which chardet's guess is noise: from a few accents, it guesses Czech."""
_SURE_CONFIDENCE = 0.15
"""The confidence that chardet needs for any encoding other than Windows-1252."""
_REMEDY = "save it as UTF-8, or name its encoding with --encoding"

_STRAY = "\udc80"
"""The stand-in for a byte that could not be decoded. Unlike U+FFFD, no sound file holds it."""
MARK_STRAYS = "spanwise.mark_strays"
"""The name of the codec error handler whose marks `TextDecoder.replace_strays` replaces."""
codecs.register_error(MARK_STRAYS, lambda error: (_STRAY, cast(UnicodeDecodeError, error).end))


@dataclass
class TextDecoder:
    """A decoder of one input file's bytes to text, which notes whether any were undecodable."""

    encoding: str | None = None
    """The encoding that the user named. Without one, it is detected."""
    has_replaced_bytes: bool = False
    used_encoding: str | None = None

    def decode_lines(self, file: io.BufferedReader, name: str) -> Iterator[str]:
        """Decode a byte stream lazily into lines, keeping line ends and turning NUL into a space.

        An invalid byte is an error if the user named the encoding, and becomes U+FFFD if the
        encoding was detected.
        """
        self.used_encoding = encoding = self.encoding or _detect_encoding(file.peek(), name)
        errors = "strict" if self.encoding else MARK_STRAYS
        stream = io.TextIOWrapper(file, encoding, errors, newline="\n")
        lines = iter(partial(stream.readline, limits.MAX_BYTES_AT_ONCE + 1), "")
        try:
            for number, line in enumerate(lines, start=1):
                limits.check_byte_size_limit(len(line), f"{name}:{number}")
                line = line.removeprefix("\ufeff") if number == 1 else line
                yield self.replace_strays(line).replace("\0", " ")
        except UnicodeError:
            raise UsageError(f"{name} is not {encoding}, or is damaged; {_REMEDY}") from None

    def replace_strays(self, text: str) -> str:
        """Replace the placeholder for each undecodable byte with U+FFFD, and note if any was."""
        self.has_replaced_bytes |= _STRAY in text
        return text.replace(_STRAY, "\N{REPLACEMENT CHARACTER}")


def _detect_encoding(sample: bytes, name: str) -> str:
    """Detect a file's character encoding. Raise if unsure, as a wrong guess garbles the text."""
    # chardet rules UTF-8 out for one stray byte, and would then garble all the rest.
    as_utf8 = codecs.getincrementaldecoder("utf-8")("ignore").decode(sample)
    multibyte_count = len(as_utf8) - len(as_utf8.encode("ascii", "ignore"))
    stray_count = len(sample) - len(as_utf8.encode())
    has_few_controls = len(sample.translate(None, _CONTROLS)) >= 7 / 8 * len(sample)
    if has_few_controls and stray_count <= multibyte_count:
        return "utf-8"

    import chardet

    guess = chardet.detect(
        sample, max_bytes=_SAMPLE_SIZE, include_encodings=_ENCODINGS, no_match_encoding=None
    )
    if not (encoding := guess["encoding"]):
        raise UsageError(f"{name} is not plain text; {_REMEDY}")
    has_only_accents = not re.search(rb"[\x80-\xff]{4}", sample)
    if guess["confidence"] < _NOISE_CONFIDENCE and has_only_accents:
        encoding = _WESTERN
    if sample.decode(encoding, "replace") == sample.decode(_WESTERN, "replace"):
        is_doubtful = multibyte_count > stray_count / 20  # Part of the file is UTF-8.
    else:
        is_doubtful = guess["confidence"] < _SURE_CONFIDENCE
    if is_doubtful:
        raise UsageError(f"{name} is not UTF-8, and its encoding cannot be told; {_REMEDY}")
    return encoding


class _SizeLimitedGzipReader(io.RawIOBase):
    """A stream that decompresses a gzip file, and raises an error if it expands too far."""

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
        limits.check_decompression_ratio(self._packed.tell(), self._content.tell(), self._path)
        return size


@contextmanager
def open_binary_file(path: Path) -> Iterator["io.BufferedReader[Any]"]:
    """Open a file to read bytes from, and decompress it if its name ends in .gz."""
    try:
        with io.BufferedReader(io.FileIO(path), _SAMPLE_SIZE) as file:
            packed = path.suffix.lower() == ".gz" and file.peek(2).startswith(b"\x1f\x8b")
            yield io.BufferedReader(_SizeLimitedGzipReader(file, path), _BLOCK) if packed else file
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}; check the path") from None


@contextmanager
def open_zip(path: Path) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(io.BytesIO(read_file_bytes(path))) as archive:
            limits.check_for_zip_bomb(archive, path)
            yield archive
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError):
        raise UsageError(
            f"{path} is not a whole zip file: it is damaged, locked or of an older kind; "
            "get or save it again"
        ) from None


def read_file_bytes(path: Path) -> bytes:
    content = bytearray()
    with open_binary_file(path) as file:
        while block := file.read(_BLOCK):
            content += block
            limits.check_byte_size_limit(len(content), path)
    return bytes(content)


def read_text(path: Path, decoder: TextDecoder | None = None) -> str:
    content: Any = io.BytesIO(read_file_bytes(path))
    file = io.BufferedReader(content, _SAMPLE_SIZE)
    return "".join((decoder or TextDecoder()).decode_lines(file, str(path)))


def read_file_lines(path: Path, decoder: TextDecoder | None = None) -> Iterator[str]:
    with open_binary_file(path) as file:
        yield from (decoder or TextDecoder()).decode_lines(file, str(path))


def split_at_carriage_returns(lines: Iterable[str]) -> Iterator[str]:
    """Split the lines of a file whose line ends are lone carriage returns, as on old Macs."""
    for line in lines:
        yield from [line] if line.endswith("\n") else line.split("\r")


def read_lines_with_any_newline(path: Path, decoder: TextDecoder | None = None) -> Iterator[str]:
    """Yield a text file's lines, accepting a lone carriage return as a line end too."""
    return split_at_carriage_returns(read_file_lines(path, decoder))


def check_encoding_name(encoding: str | None) -> None:
    try:
        "a".encode(encoding or "utf-8")
    except (LookupError, ValueError):
        raise UsageError(
            f"unknown encoding '{encoding}'; name one such as windows-1251, shift_jis or gb18030"
        ) from None


def repair_non_utf8_filename(name: str) -> str:
    """Make a non-UTF-8 file name printable, by reading its surrogate escapes as Latin-1."""
    return re.sub("[\udc80-\udcff]", lambda match: chr(ord(match[0]) - 0xDC00), name)
