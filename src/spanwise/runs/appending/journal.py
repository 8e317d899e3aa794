"""A journal names the task of an output, and holds the documents that are not yet in it.

Its first line is `{"version": 1, "task": HASH}`, and each further line is a document. Every line is
written at once, so a job that is killed loses only what it was working on.
"""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from spanwise.core.document import Document
from spanwise.core.errors import UsageError
from spanwise.core.version import refuse_newer
from spanwise.formats.syntax import jsonl

_VERSION = 1


class Journal:
    def __init__(self, path: Path, task_hash: str) -> None:
        self.path = path
        self._task_hash = task_hash

    def read_task_hash(self) -> str | None:
        _, header = next(self._read_lines(), (0, None))
        if header is None:
            return None
        refuse_newer(self.path, header.get("version", 1), _VERSION)
        return str(header.get("task"))

    def read_documents(self) -> Iterator[tuple[int, dict[str, Any]]]:
        """Yield each document with the offset of its line."""
        return ((offset, stored) for offset, stored in self._read_lines() if offset)

    def has_documents(self) -> bool:
        return any(self.read_documents())

    @contextmanager
    def open(self) -> Iterator[Callable[[Document], None]]:
        """Yield a function that adds a document."""
        if self.read_task_hash() != self._task_hash:
            self.clear()
        with self.path.open("r+b") as file:
            file.seek(sum(len(line) for line in file if line.endswith(b"\n")))
            file.truncate()

            def add(document: Document) -> None:
                file.write(jsonl.to_line(document.to_dict()).encode(errors="replace"))
                file.flush()

            yield add

    def clear(self) -> None:
        jsonl.write(self.path, [{"version": _VERSION, "task": self._task_hash}])

    def _read_lines(self) -> Iterator[tuple[int, dict[str, Any]]]:
        """Yield the whole lines. A kill or a full disk may have cut the last one short."""
        if not self.path.exists():
            return
        offset = 0
        with self.path.open("rb") as file:
            for line in (each for each in file if each.endswith(b"\n")):
                try:
                    yield offset, dict(json.loads(line))
                except (ValueError, TypeError):
                    raise UsageError(
                        f"{self.path} is damaged; delete it, and its documents are done again"
                    ) from None
                offset += len(line)
