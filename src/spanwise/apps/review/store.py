"""Keep a review's log and its outputs in step, whenever the process is stopped."""

import os
from collections.abc import Container, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path

from spanwise.apps.review.annotation import DocumentAnnotation
from spanwise.apps.review.decisions import DecisionLog, hash_content
from spanwise.apps.review.journal import LogLine
from spanwise.apps.review.subjects import DocumentsUnderReview, TextsToLabel
from spanwise.apps.review.task_changes import check_task_change
from spanwise.apps.review.version_1 import convert_legacy_review_log
from spanwise.core.document import Document
from spanwise.core.errors import UsageError
from spanwise.core.grounding.stored import validate_gold
from spanwise.core.unlabelled import list_unlabelled_fields
from spanwise.io.saving.output import AtomicOutput, replace_file_keeping_permissions
from spanwise.io.syntax import jsonl

_HELD_OUT = ".test.jsonl"
_MODEL_LABELLED = ".model-labelled.jsonl"
_DECISIONS = ".decisions.jsonl"
ENDINGS = ".jsonl", _HELD_OUT, _MODEL_LABELLED, _DECISIONS
"""The endings of all the files that a review writes, which share the stem of its gold."""

_MOST_WRITTEN_AT_ONCE = 500
"""The most model-labelled documents for which a decision waits until their file is written."""


class ReviewOutputFile:
    """A JSON Lines output of a review, which is rewritten unless someone else has changed it.

    It caches each document's line, so that a decision serialises only one document.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self._output = AtomicOutput(path)
        self._lines: dict[str, bytes] = {}
        self._is_stale = True
        self._written_stamp: tuple[int, int] | None = None

    def __len__(self) -> int:
        return sum(map(bool, self._lines.values()))

    def lock(self) -> AbstractContextManager[object]:
        """Return a context manager that locks this review output against other jobs."""
        return self._output.claim()

    def put(self, key: str, document: Document | None) -> None:
        """Set a document's JSON line for the next write of this file, or omit it if None."""
        line = jsonl.to_json_line(document.to_dict()).encode() if document else b""
        self._is_stale |= line != self._lines.get(key, b"")
        self._lines[key] = line

    def check(self, written: Container[str], *, is_new: bool = False) -> None:
        """Raise an error if this output file exists with content the review did not write."""
        is_as_left = self._read_stamp() in (None, self._written_stamp)
        if is_as_left or hash_content(self.path.read_bytes()) in written:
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
        """Return the bytes to write to this review output, or None if no write is needed."""
        stamp = self._read_stamp()
        if not self._is_stale and stamp == self._written_stamp:
            return None
        content = b"".join(self._lines.values())
        return content if content or stamp else None

    def write(self, content: bytes) -> None:
        temporary = self._output.temporary
        with self._output.explaining_errors():
            temporary.touch(0o600)  # A file that exists keeps the mode that it has.
            with temporary.open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            replace_file_keeping_permissions(temporary, self.path.resolve())
        self._is_stale, self._written_stamp = False, self._read_stamp()

    def _read_stamp(self) -> tuple[int, int] | None:
        """Return this file's size and modification time, or None if it is missing."""
        with suppress(FileNotFoundError):
            stat = self.path.stat()
            return stat.st_size, stat.st_mtime_ns
        return None


class ReviewStore:
    """The storage of a human review: its decision log, and the output files made from the log.

    A decision goes to the log first. The files are updated at once, and again on each start.
    """

    def __init__(self, subject: DocumentsUnderReview, gold: ReviewOutputFile) -> None:
        """Load a review's decision log. `gold` must be locked against other reviews."""
        self._subject = subject
        path = gold.path.with_suffix(_DECISIONS)
        self.log = DecisionLog(path, subject.name, subject.annotator, subject.task)
        subject.restore_documents(self.log.annotations)
        self.fault: str | None = None
        """Why the last decision is in the log but not yet in the gold, if that is so."""
        self.incomplete: dict[str, list[str]] = {}
        """The required fields that each gold document still lacks, by its key."""
        self.gold = gold
        self.held_out = ReviewOutputFile(gold.path.with_suffix(_HELD_OUT))
        self.model_labelled = ReviewOutputFile(gold.path.with_suffix(_MODEL_LABELLED))
        self.files = [self.gold]
        if isinstance(subject, TextsToLabel):
            self.files += [self.held_out, self.model_labelled]

    def start(self, *, is_same_task: bool) -> None:
        """Check a review's task and its output files, and rebuild those from its log."""
        is_new = not self.log.path.exists()
        if self.log.task and self.log.history:
            task = self._subject.task
            check_task_change(self.log.path, self.log.task, task, is_same_task=is_same_task)
        if self.log.old_lines:
            annotations, hashes = convert_legacy_review_log(
                self._subject, self.log, self.gold.path, self.model_labelled.path
            )
            lines = [self.log.make_line(key, annotation) for key, annotation in annotations.items()]
            self.log.append([*lines, *({"wrote": written} for written in hashes)])
        for file in self.files:
            file.check(self.log.written, is_new=is_new)
        for key in self._subject.documents:
            self._check_fits(key)
            self._put(key)
        if not is_new:
            self.log.append([])  # This records the task as it is now.
        self.save()

    def decide(self, key: str, annotation: DocumentAnnotation, focus: str | None) -> None:
        if annotation != self.log.get_annotation(key):
            self._commit(key, self.log.make_line(key, annotation, focus))

    def undo(self) -> None:
        self._commit(self.log.history[-1].key, {"undo": True})

    def save(self, *, with_model_labelled: bool = True) -> None:
        """Write those of a review's output files that are out of date or missing."""
        is_begun = self.log.annotations or self._subject.is_gold_from_the_start
        for file in self.files if is_begun else ():
            is_due = with_model_labelled or file is not self.model_labelled
            if is_due and (content := file.render()) is not None:
                file.check(self.log.written)
                if (written := hash_content(content)) not in self.log.written:
                    self.log.append([{"wrote": written}])
                file.write(content)

    def _commit(self, key: str, line: LogLine) -> None:
        for file in self.files:
            file.check(self.log.written)
        self.log.append([line])
        if key in self._subject.documents:  # What is undone may be a skip of a text that has gone.
            self._put(key)
        try:
            self.save(with_model_labelled=len(self.model_labelled) <= _MOST_WRITTEN_AT_ONCE)
            self.fault = None
        except (UsageError, OSError) as error:
            self.fault = f"your decision is saved in the log, but the gold is behind: {error}"

    def _put(self, key: str) -> None:
        """Assign a document to the review's gold, test or model-labelled output file."""
        annotation = self.log.get_annotation(key)
        gold = self._subject.make_gold(key, annotation)
        self.incomplete[key] = list_unlabelled_fields(gold) if gold else []
        self.gold.put(key, None if annotation.is_held_out else gold)
        self.held_out.put(key, gold if annotation.is_held_out else None)
        predicted = self._subject.documents[key]
        is_model_labelled = "records" in predicted.model_fields_set and not gold
        self.model_labelled.put(key, predicted if is_model_labelled else None)

    def _check_fits(self, key: str) -> None:
        """Refuse gold that the task does not allow, and rows that have none of its fields."""
        task, annotation = self._subject.task, self.log.get_annotation(key)
        if not annotation.document:
            return
        gold = self._subject.make_gold(key, annotation) or annotation.document
        records = (row.record for row in annotation.rows if row.record)
        foreign = [record for record in records if task.all_fields.keys().isdisjoint(record)]
        try:
            validate_gold(task, gold.model_copy(update={"records": gold.records + foreign}))
        except UsageError as error:
            raise UsageError(
                f"{self.log.path}: the labels of '{gold.id}' do not fit this task ({error}); "
                "mend them under the task that they were made for, or name another gold with -o"
            ) from None


@contextmanager
def open_review_store(
    subject: DocumentsUnderReview, path: Path, *, is_same_task: bool
) -> Iterator[ReviewStore]:
    """Lock and open a review's log and output files, and save them when the block ends."""
    gold = ReviewOutputFile(path)
    with gold.lock(), ExitStack() as stack:
        store = ReviewStore(subject, gold)
        for file in store.files[1:]:
            stack.enter_context(file.lock())
        store.start(is_same_task=is_same_task)
        yield store
        store.save()
