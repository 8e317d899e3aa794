"""Append to a file of JSON Lines. It is written anew, so that it is whole at every moment."""

import json
import logging
import os
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO

from pydantic import ValidationError

from spanwise.core.document import SECTION, Document
from spanwise.core.errors import UsageError
from spanwise.core.grounding.stored import validate_gold, validate_prediction
from spanwise.core.record import CONFIDENCE
from spanwise.core.settings import explain_error
from spanwise.core.task import Task
from spanwise.io.saving.output import AtomicOutput
from spanwise.io.syntax import jsonl
from spanwise.pipeline.appending.index import AppendProgressIndex, PendingDocumentUpdate, Position
from spanwise.pipeline.appending.journal import apply_document_update, get_append_journal_path

log = logging.getLogger(__name__)

_SPOT_CHECKS = 20


class AppendableJsonLinesOutput:
    """A file of JSON Lines that `--append` adds to."""

    def __init__(self, path: Path, task: Task) -> None:
        self.output = AtomicOutput(path)
        self.journal_path = get_append_journal_path(path)
        self._task = task

    def list_files(self) -> list[Path]:
        path = self.output.path
        return [path] if path.is_file() and path.stat().st_size else []

    def read_documents(self, file: Path) -> Iterator[tuple[Position, Document]]:
        for number, _, stored in _read_jsonl_documents(file, warn=True):
            try:
                document = Document.model_validate(stored | {"records": [], "rejected": []})
            except ValidationError as error:
                raise UsageError(f"{file}:{number}: {explain_error(error)}; mend it") from None
            yield (str(document.id), number), document

    def list_incomplete(self, file: Path) -> set[str]:
        return set()

    def needs_migration(self) -> bool:
        return False

    def find_misfit(self, file: Path, *, is_vouched_for: bool) -> str | None:
        """Describe the first line of a JSON Lines output that does not fit the task, if any.

        Only the first few are checked if the file is known to be from this task.
        """
        known = {*self._task.all_fields, CONFIDENCE, SECTION}
        with_records = (
            (number, line) for number, _, line in _read_jsonl_documents(file) if line["records"]
        )
        for number, stored in islice(with_records, _SPOT_CHECKS if is_vouched_for else None):
            try:
                document = Document.model_validate(stored)
                names = (name for record in document.records for name in record)
                if unknown := [name for name in names if name not in known]:
                    return f"line {number} has the field '{unknown[0]}'"
                (validate_prediction if is_vouched_for else validate_gold)(self._task, document)
            except ValidationError as error:
                return f"line {number}: {explain_error(error)}"
            except UsageError as error:
                return f"line {number}: {str(error).splitlines()[0]}"
        return None

    def merge(self, index: AppendProgressIndex, journal: BinaryIO) -> None:
        """Rewrite a JSON Lines output, with redone documents in place and new ones at the end."""

        def render(change: PendingDocumentUpdate, stored: dict[str, Any]) -> bytes:
            line = (
                ""
                if change.is_dropped
                else jsonl.to_json_line(apply_document_update(change, journal, stored))
            )
            return line.encode(errors="replace")

        changes = index.find_changes(str(self.output.path))
        with self.output.temporary.open("wb") as temporary_file:
            for file in self.list_files():
                for number, line, stored in _read_jsonl_documents(file):
                    change = changes.get((str(stored["id"]), number))
                    temporary_file.write(render(change, stored) if change else line)
            temporary_file.writelines(
                render(change, {}) for change in index.list_finished(new_only=True)
            )
            temporary_file.flush()
            os.fsync(temporary_file.fileno())
        self.output.commit()


def _read_jsonl_documents(
    file: Path, *, warn: bool = False
) -> Iterator[tuple[int, bytes, dict[str, Any]]]:
    """Yield the line number, raw bytes and parsed JSON of each document in a JSON Lines file."""
    with file.open("rb") as lines:
        for number, line in enumerate(lines, start=1):
            if stored := _parse_document_line(line):
                yield number, line.rstrip(b"\r\n") + b"\n", stored
            elif line.startswith(b'{"') and not line.endswith((b"\n", b"}")):
                if warn:
                    log.warning("%s:%d is cut short, so it is dropped", file, number)
            elif line.strip():
                raise UsageError(
                    f"{file}:{number} is no document with an id and records, as extract writes "
                    "them; mend the line, or append to another file"
                )


def _parse_document_line(line: bytes) -> dict[str, Any] | None:
    try:
        stored = dict(json.loads(line))
    except (ValueError, TypeError, RecursionError):
        return None
    kinds = {"id": str | int, "text": str, "records": list}
    is_document = all(isinstance(stored.get(key), kind) for key, kind in kinds.items())
    return stored if is_document else None
