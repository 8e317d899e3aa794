"""Write a review's files of documents, but never over one that somebody else has changed."""

import hashlib
import os
from collections.abc import Container, Iterable
from contextlib import suppress

from spanwise.core.document import Document
from spanwise.core.errors import UsageError
from spanwise.io.saving.output import Output, replace_keeping_mode
from spanwise.io.syntax import jsonl


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


class GoldFile:
    """An output keeps the line of each document, so that a decision renders only one of them."""

    def __init__(self, output: Output, keys: Iterable[str]) -> None:
        self.output = output
        self.path = output.path
        self._lines = dict.fromkeys(keys, b"")
        self._is_stale = True
        self._seen: tuple[int, int] | None = None

    def __len__(self) -> int:
        return sum(map(bool, self._lines.values()))

    def put(self, key: str, document: Document | None) -> None:
        line = jsonl.to_line(document.to_dict()).encode() if document else b""
        self._is_stale |= line != self._lines[key]
        self._lines[key] = line

    def check(self, ours: Container[str], *, is_new: bool = False) -> None:
        """Raise an error unless the file is missing, or has one of the hashes that are `ours`."""
        if self._stamp() in (None, self._seen) or digest(self.path.read_bytes()) in ours:
            return
        if is_new:
            raise UsageError(
                f"{self.path} exists, and a review never writes over gold; name another with -o"
            )
        raise UsageError(
            f"{self.path} was changed outside the review, and is never written over. Rename it to "
            "keep those changes; the review then writes its own decisions anew"
        )

    def render(self) -> bytes | None:
        """Return the content, or None if the file need not be written."""
        stamp = self._stamp()
        if not self._is_stale and stamp == self._seen:
            return None
        content = b"".join(self._lines.values())
        return content if content or stamp else None

    def write(self, content: bytes) -> None:
        with self.output.explaining_errors():
            self.output.temporary.touch(0o600)  # A file that exists keeps the mode that it has.
            with self.output.temporary.open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            replace_keeping_mode(self.output.temporary, self.path.resolve())
        self._is_stale, self._seen = False, self._stamp()

    def _stamp(self) -> tuple[int, int] | None:
        with suppress(FileNotFoundError):
            stat = self.path.stat()
            return stat.st_size, stat.st_mtime_ns
        return None
