"""The append-only log of a review's decisions, from which all of its outputs can be made.

After its heading, each line is one of these:

    {"task": {...}}                              what the task asks, from here on
    {"key": ..., "time": ..., "change": {...}}   a decision about one document, with any `focus`
    {"undo": true}                               the last decision is taken back
    {"wrote": HASH}                              the review wrote an output with this content

A log of an earlier version is continued under a further heading. Version 2 lacks only the task.
"""

import hashlib
import time
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from spanwise.apps.review.annotation import DocumentAnnotation
from spanwise.apps.review.journal import Journal, LogLine
from spanwise.apps.review.task_changes import outline_task
from spanwise.core.errors import UsageError
from spanwise.core.task import Task
from spanwise.core.version import refuse_newer_format
from spanwise.io.syntax.rows import expecting_data_layout

VERSION = 3


def hash_content(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


class UndoPoint(NamedTuple):
    """An entry in a review's undo history: a document's annotation before one decision."""

    key: str
    before: DocumentAnnotation
    time: float
    focus: str | None
    """The entry of the page that the person was on."""


class DecisionLog:
    """The append-only file of a reviewer's decisions, and the annotations they add up to."""

    def __init__(self, path: Path, subject: str, annotator: str | None, task: Task) -> None:
        """Load a review's log, if it exists, and check that it is of this subject and person."""
        self.path = path
        self.annotations: dict[str, DocumentAnnotation] = {}
        self.history: list[UndoPoint] = []
        """The decisions that have not been undone, the latest last."""
        self.written: set[str] = set()
        """The hash of each content that the review has written to one of its files."""
        self.old_lines: list[LogLine] = []
        """The lines of a log of version 1, until they have been converted."""
        self.task: Task | None = None
        """The task under which the log was last written, unless it is of an earlier version."""
        self._outline = outline_task(task)
        self._heading: LogLine = {"version": VERSION, "of": subject}
        self._heading |= {"annotator": annotator} if annotator else {}
        self._journal = Journal(path)
        self._last_heading: LogLine | None = None
        self._read()

    def get_annotation(self, key: str) -> DocumentAnnotation:
        return self.annotations.get(key) or DocumentAnnotation()

    def make_line(
        self, key: str, annotation: DocumentAnnotation, focus: str | None = None
    ) -> LogLine:
        """Build the decision-log entry that changes a document's annotation to `annotation`."""
        change = annotation.describe_change(self.get_annotation(key))
        line = {"key": key, "time": round(time.time(), 1), "change": change}
        return line | ({"focus": focus} if focus else {})

    def append(self, lines: Iterable[LogLine]) -> None:
        """Write entries to the review's log on disk, and only then apply them in memory.

        The heading and the task go before them, unless the log has today's already.
        """
        is_known = self.task and outline_task(self.task) == self._outline
        listed = [*([] if is_known else [{"task": self._outline}]), *lines]
        stored = [*([] if self._last_heading == self._heading else [self._heading]), *listed]
        # A conversion must be whole, or else it would not be tried again.
        self._journal.append(stored, all_or_none=bool(self.old_lines))
        self._last_heading, self.old_lines = self._heading, []
        for line in listed:
            self._apply(line)

    def _read(self) -> None:
        for place, line in self._journal.read():
            with expecting_data_layout(place, "a decision of a review"):
                if line.get("version", 1) != 1:
                    self._read_heading(line)
                elif self._last_heading:
                    self._apply(line)
                else:
                    self.old_lines.append(line)

    def _read_heading(self, line: LogLine) -> None:
        refuse_newer_format(self.path, line["version"], VERSION)
        if line["of"] != self._heading["of"]:
            if not all(each["of"].startswith("evaluation") for each in (line, self._heading)):
                raise UsageError(
                    f"{self.path} is of another kind of review; name another gold with -o"
                )
            raise UsageError(
                f"{self.path} is from the review of another run; name another gold with -o. To "
                "keep its decisions, first score this run against the gold that it made"
            )
        if (owner := line.get("annotator")) not in (None, self._heading.get("annotator")):
            raise UsageError(
                f"{self.path} holds the decisions of {owner}; give --annotator {owner}, or name "
                "another gold with -o"
            )
        self._last_heading, self.old_lines = line, []

    def _apply(self, line: LogLine) -> None:
        if "wrote" in line:
            self.written.add(line["wrote"])
        elif "task" in line:
            self.task = Task.model_validate(line["task"])
        elif "undo" in line:
            undone = self.history.pop()
            self.annotations[undone.key] = undone.before
        else:
            before = self.get_annotation(key := line["key"])
            self.annotations[key] = before.with_change(line["change"])
            self.history.append(UndoPoint(key, before, line["time"], line.get("focus")))
