"""The log holds every decision, and is only ever added to. All the outputs can be made from it.

After its heading, each line is one of these:

    {"key": ..., "time": ..., "change": {...}}   a decision about one document
    {"undo": true}                               the last decision is taken back
    {"wrote": HASH}                              an output with this content is ours
"""

import json
import os
import time
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from spanwise.apps.review.labels import Labels
from spanwise.core.errors import UsageError
from spanwise.core.version import refuse_newer
from spanwise.io.saving.files import writing_atomically
from spanwise.io.syntax import jsonl
from spanwise.io.syntax.rows import expecting

VERSION = 2
Line = dict[str, Any]


class UndoPoint(NamedTuple):
    key: str
    before: Labels
    time: float


class Log:
    def __init__(self, path: Path, subject: str) -> None:
        """Read the log, if there is one. It must be that of the same `subject`."""
        self.path = path
        self.labels: dict[str, Labels] = {}
        self.history: list[UndoPoint] = []
        """These decisions stand, and are undone from the last."""
        self.written: set[str] = set()
        self.old_lines: list[Line] = []
        """These are the lines of version 1, until they have been converted."""
        self._heading = {"version": VERSION, "of": subject}
        self._size = 0
        self._has_heading = False
        if path.exists():
            self._read()

    def describe(self, key: str, labels: Labels) -> Line:
        change = labels.describe_change(self.labels.get(key, Labels()))
        return {"key": key, "time": round(time.time(), 1), "change": change}

    def append(self, lines: Iterable[Line]) -> None:
        """Put the lines on the disk, and only then into effect."""
        listed = list(lines)
        stored = [*([] if self._has_heading else [self._heading]), *listed]
        content = "".join(map(jsonl.to_line, stored)).encode()
        if self.old_lines:  # A conversion must be whole, or else it would not be tried again.
            with writing_atomically(self.path) as draft:
                draft.write_bytes(self.path.read_bytes()[: self._size] + content)
        else:
            self._write_at_end(content)
        self._size += len(content)
        self._has_heading, self.old_lines = True, []
        for line in listed:
            self._play(line)

    def _write_at_end(self, content: bytes) -> None:
        with open(self.path, "ab", opener=partial(os.open, mode=0o600)) as file:
            if file.tell() < self._size:
                raise UsageError(f"{self.path} was removed or cut short; put it back")
            file.truncate(self._size)  # A crash or a full disk may have left half of a line.
            file.write(content)
            file.flush()
            os.fsync(file.fileno())

    def _read(self) -> None:
        *lines, _ = self.path.read_bytes().split(b"\n")
        for number, raw in enumerate(lines, start=1):
            self._size += len(raw) + 1
            with expecting(f"{self.path}:{number}", "a decision of a review"):
                line = dict(json.loads(raw))
                if line.get("version", 1) != 1:
                    self._read_heading(line)
                elif self._has_heading:
                    self._play(line)
                else:
                    self.old_lines.append(line)

    def _read_heading(self, line: Line) -> None:
        refuse_newer(self.path, line["version"], VERSION)
        if line != self._heading:
            raise UsageError(
                f"{self.path} is from the review of another run; name another gold with -o. To "
                "keep its decisions, first score this run against the gold that it made"
            )
        self._has_heading, self.old_lines = True, []

    def _play(self, line: Line) -> None:
        if "wrote" in line:
            self.written.add(line["wrote"])
        elif "undo" in line:
            step = self.history.pop()
            self.labels[step.key] = step.before
        else:
            before = self.labels.get(key := line["key"], Labels())
            self.labels[key] = before.with_change(line["change"])
            self.history.append(UndoPoint(key, before, line["time"]))
