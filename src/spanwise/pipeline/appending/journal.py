"""The journal, which names the task of an output and holds the documents not yet in it.

Its first line is `{"version": 2, "task": HASH, "runs": COUNTS, "output": HASH}`. Each further line
is a document, with the texts that it `replaces`. In version 1, a document replaces whatever has its
id. Every line is written at once, so a job that is killed loses only what it was working on.
"""

import hashlib
import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, BinaryIO

from spanwise.core.document import Document
from spanwise.core.errors import UsageError
from spanwise.core.version import refuse_newer_format
from spanwise.io.saving.files import writing_atomically
from spanwise.io.syntax import jsonl
from spanwise.pipeline.appending.index import PendingDocumentUpdate
from spanwise.pipeline.drift import RUNS_KEPT, Shares

_VERSION = 2
_REPLACES = "replaces"


def get_append_journal_path(output: Path) -> Path:
    """Return the path of the hidden write-ahead log that `--append` keeps beside a file."""
    return output.with_name(f".{output.name}.journal")


class FinishedDocumentJournal:
    """A write-ahead log of a job's finished documents, until they are merged into its output."""

    def __init__(self, path: Path, task_hash: str, output: Path) -> None:
        self.path = path
        self._task_hash = task_hash
        self._output = output

    def read_task_hash(self) -> str | None:
        header = self._read_header()
        return str(header.get("task")) if header else None

    @cached_property
    def runs(self) -> list[Shares]:
        """The counts of the latest runs into this output. `clear` saves any that is added."""
        return list(self._read_header().get("runs", ()))

    @cached_property
    def is_void(self) -> bool:
        """Tell whether this write-ahead log is stale, as its output file has been replaced."""
        begun_on = self._read_header().get("output")
        has_lines = any(offset for offset, _ in self._read_lines())
        return bool(begun_on and has_lines and self._hash_output() not in (None, begun_on))

    def read_documents(
        self, after: int = 0
    ) -> Iterator[tuple[int, dict[str, Any], list[str] | None]]:
        """Yield each logged document's byte offset, JSON, and hashes of the texts it replaces."""
        for offset, stored in () if self.is_void else self._read_lines():
            if offset > after:
                yield offset, stored, stored.pop(_REPLACES, None)

    def has_documents(self) -> bool:
        return any(self.read_documents())

    @contextmanager
    def open(self) -> Iterator[Callable[[Document, Sequence[str]], None]]:
        """Yield a function that logs a finished document, and the old versions it replaces."""
        if not self.has_documents():
            self.clear(output=self._hash_output() or "none")
        self.path.chmod(0o600)
        with self.path.open("r+b") as file:
            file.seek(sum(len(line) for line in file if line.endswith(b"\n")))
            file.truncate()

            def add(document: Document, replaces: Sequence[str]) -> None:
                line = jsonl.to_json_line(document.to_dict() | {_REPLACES: replaces})
                file.write(line.encode(errors="replace"))
                file.flush()

            yield add

    def clear(self, **header: str) -> None:
        known = {"version": _VERSION, "task": self._task_hash, "runs": self.runs[-RUNS_KEPT:]}
        with writing_atomically(self.path) as temporary:
            temporary.touch(0o600)
            temporary.write_text(jsonl.to_json_line(known | header))
        self.is_void = False

    def _hash_output(self) -> str | None:
        """Hash the job's output file, to detect its replacement. Return None if it is no file.

        An output folder needs no hash, since it is never replaced without the journal within it.
        """
        if not self._output.is_file():
            return None
        with self._output.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()[:16]

    def _read_header(self) -> dict[str, Any]:
        _, header = next(self._read_lines(), (0, dict[str, Any]()))
        refuse_newer_format(self.path, header.get("version", 1), _VERSION)
        return header

    def _read_lines(self) -> Iterator[tuple[int, dict[str, Any]]]:
        """Yield each journal line's byte offset and JSON, skipping a truncated last line."""
        if not self.path.exists():
            return
        offset = 0
        with self.path.open("rb") as file:
            for line in (line for line in file if line.endswith(b"\n")):
                try:
                    yield offset, dict(json.loads(line))
                except (ValueError, TypeError):
                    raise UsageError(
                        f"{self.path} is damaged; delete it, and its documents are done again"
                    ) from None
                offset += len(line)


def apply_document_update(
    change: PendingDocumentUpdate, journal: BinaryIO, stored: dict[str, Any]
) -> dict[str, Any]:
    """Return a document's JSON after a pending update: a newer extraction, or new metadata."""
    if change.offset is not None:
        journal.seek(change.offset)
        stored = json.loads(journal.readline())
        stored.pop(_REPLACES, None)
    if not change.values:
        return stored
    meta = stored.get("meta", {}) | change.values
    return stored | {"meta": {name: value for name, value in meta.items() if value is not None}}
