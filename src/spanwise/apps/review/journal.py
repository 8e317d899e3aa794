"""A file of JSON lines that is only added to, and loses no whole line in a crash."""

import json
import os
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from spanwise.core.errors import UsageError
from spanwise.io.saving.files import writing_atomically
from spanwise.io.syntax import jsonl
from spanwise.io.syntax.rows import expecting_data_layout

LogLine = dict[str, Any]


class Journal:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._size = 0

    def read(self) -> Iterator[tuple[str, LogLine]]:
        """Yield each whole line that the file has, after its place."""
        *lines, _ = self.path.read_bytes().split(b"\n") if self.path.exists() else [b""]
        for number, raw in enumerate(lines, start=1):
            self._size += len(raw) + 1
            with expecting_data_layout(place := f"{self.path}:{number}", "a decision"):
                line = dict(json.loads(raw))
            yield place, line

    def append(self, lines: Iterable[LogLine], *, all_or_none: bool = False) -> None:
        content = "".join(map(jsonl.to_json_line, lines)).encode()
        if all_or_none:
            with writing_atomically(self.path) as temporary:
                temporary.write_bytes(self.path.read_bytes()[: self._size] + content)
        else:
            with open(self.path, "ab", opener=partial(os.open, mode=0o600)) as file:
                if file.tell() < self._size:
                    raise UsageError(f"{self.path} was removed or cut short; put it back")
                file.truncate(self._size)  # A crash or a full disk may have left half of a line.
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
        self._size += len(content)
