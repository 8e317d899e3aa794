"""The append-only log of a review's decisions, from which all of its outputs can be made.

After its heading, each line is one of these:

    {"key": ..., "time": ..., "change": {...}}   a decision about one document
    {"undo": true}                               the last decision is taken back
    {"wrote": HASH}                              the review wrote an output with this content
"""

import hashlib
import json
import os
import time
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from spanwise.apps.review.annotation import DocumentAnnotation
from spanwise.core.errors import UsageError
from spanwise.core.version import refuse_newer_format
from spanwise.io.saving.files import writing_atomically
from spanwise.io.syntax import jsonl
from spanwise.io.syntax.rows import expecting_data_layout

VERSION = 2
LogLine = dict[str, Any]


def hash_content(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


class UndoPoint(NamedTuple):
    """An entry in a review's undo history: a document's annotation before one decision."""

    key: str
    before: DocumentAnnotation
    time: float


class DecisionLog:
    """The append-only file of a reviewer's decisions, and the annotations they add up to."""

    def __init__(self, path: Path, subject: str) -> None:
        """Load a review's decision log, if it exists, and check that it is for `subject`."""
        self.path = path
        self.annotations: dict[str, DocumentAnnotation] = {}
        self.history: list[UndoPoint] = []
        """The decisions that have not been undone, the latest last."""
        self.written: set[str] = set()
        """The hash of each content that the review has written to one of its files."""
        self.old_lines: list[LogLine] = []
        """The lines of a log of version 1, until they have been converted."""
        self._heading = {"version": VERSION, "of": subject}
        self._size = 0
        self._has_heading = False
        if path.exists():
            self._read()

    def get_annotation(self, key: str) -> DocumentAnnotation:
        return self.annotations.get(key) or DocumentAnnotation()

    def make_line(self, key: str, annotation: DocumentAnnotation) -> LogLine:
        """Build the decision-log entry that changes a document's annotation to `annotation`."""
        change = annotation.describe_change(self.get_annotation(key))
        return {"key": key, "time": round(time.time(), 1), "change": change}

    def append(self, lines: Iterable[LogLine]) -> None:
        """Write entries to the review's log on disk, and only then apply them in memory."""
        listed = list(lines)
        stored = [*([] if self._has_heading else [self._heading]), *listed]
        content = "".join(map(jsonl.to_json_line, stored)).encode()
        if self.old_lines:  # A conversion must be whole, or else it would not be tried again.
            with writing_atomically(self.path) as temporary:
                temporary.write_bytes(self.path.read_bytes()[: self._size] + content)
        else:
            self._write_at_end(content)
        self._size += len(content)
        self._has_heading, self.old_lines = True, []
        for line in listed:
            self._apply(line)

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
            with expecting_data_layout(f"{self.path}:{number}", "a decision of a review"):
                line = dict(json.loads(raw))
                if line.get("version", 1) != 1:
                    self._read_heading(line)
                elif self._has_heading:
                    self._apply(line)
                else:
                    self.old_lines.append(line)

    def _read_heading(self, line: LogLine) -> None:
        refuse_newer_format(self.path, line["version"], VERSION)
        if line != self._heading:
            raise UsageError(
                f"{self.path} is from the review of another run; name another gold with -o. To "
                "keep its decisions, first score this run against the gold that it made"
            )
        self._has_heading, self.old_lines = True, []

    def _apply(self, line: LogLine) -> None:
        if "wrote" in line:
            self.written.add(line["wrote"])
        elif "undo" in line:
            undone = self.history.pop()
            self.annotations[undone.key] = undone.before
        else:
            before = self.get_annotation(key := line["key"])
            self.annotations[key] = before.with_change(line["change"])
            self.history.append(UndoPoint(key, before, line["time"]))
