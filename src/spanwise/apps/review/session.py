"""Carry out what the review's page asks for, and tell it what to show next."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache, partial
from typing import Literal

from pydantic import BaseModel, NonNegativeInt
from pydantic_core import to_json

from spanwise.apps.review.annotation import DocumentAnnotation, Rows
from spanwise.apps.review.concepts import ConceptChoices
from spanwise.apps.review.decisions import hash_content
from spanwise.apps.review.editor import Edit, RecordRowEditor
from spanwise.apps.review.findings import describe_review_results, suggest_training_commands
from spanwise.apps.review.page_data import describe_entries, describe_task
from spanwise.apps.review.queue import Order, ReviewQueue, ReviewSelection, falls_in_test_set
from spanwise.apps.review.store import ReviewStore
from spanwise.apps.review.subjects import DocumentsUnderReview, TextsToLabel
from spanwise.core.confidence import drop_record_confidence
from spanwise.core.document import Document
from spanwise.core.errors import UsageError
from spanwise.core.grounding.stored import describe_answer_count_error
from spanwise.core.record import Record
from spanwise.display.pages.views import View, document_text_to_page_json
from spanwise.io.evidence import EvidenceFinder
from spanwise.steps.base import PipelineStep

_MOST_LISTED = 200
_EXCERPT_LENGTH = 160


class ReviewPageRequest(BaseModel):
    """A request from the review's web page, such as to keep a record or to open a document.

    Each action uses only some of the fields.
    """

    action: Literal[
        "open", "previous", "next", "list", "finish", "concepts", "undo",
        "write", "keep", "drop", "settle", "confirm", "reopen", "skip", "flag",
    ] = "open"  # fmt: skip
    key: str | None = None
    revision: str | None = None
    """The hash of the document as the page shows it. A decision about an old one is ignored."""
    order: Order | None = None
    label: str | None = None
    row: NonNegativeInt | None = None
    record: Record = {}
    sides: list[str] = []
    """Those who are right in the disagreement of `row`."""
    focus: str | None = None
    """The entry that the person is on, to which undoing this request returns her."""
    note: str | None = None
    insist: bool = False
    """Whether to confirm a document although the model failed on it."""
    search: str = ""
    status: str | None = None
    field: str = ""


class ReviewSession:
    """A running human review of documents, which handles the requests of its web page.

    Args:
        selection: The documents and the order that a request gets unless it names others.
        hold_out: The share of documents that is kept apart as a test set.
        steps: The steps that give concepts and values to the mentions that a person marks.
        task_arguments: The words that name the task in the commands that the review suggests.
    """

    module = "main"

    def __init__(
        self,
        subject: DocumentsUnderReview,
        store: ReviewStore,
        *,
        selection: ReviewSelection,
        hold_out: float | None,
        steps: Sequence[PipelineStep],
        task_arguments: Sequence[str],
    ) -> None:
        self.subject = subject
        self.store = store
        self.queue = ReviewQueue(subject, store, hold_out)
        self.default_selection = selection
        self._task_arguments = task_arguments
        self._steps = steps
        self._concepts = ConceptChoices(subject.task, steps)
        self._propose = lru_cache(maxsize=8)(self._make_proposal)
        self._find_evidence = lru_cache(maxsize=8)(
            lambda key: EvidenceFinder(subject.documents[key])
        )

    def describe_page(self) -> View:
        return {
            "title": self.subject.task.name,
            "annotator": self.subject.annotator,
            "task": describe_task(self.subject.task),
            "labels": self.queue.labels,
            "order": self.default_selection.order,
            "label": self.default_selection.label,
        }

    def respond(self, body: bytes) -> View:
        return self.answer(ReviewPageRequest.model_validate_json(body))

    def rest(self) -> None:
        self.store.save()

    def answer(self, request: ReviewPageRequest) -> View:
        """Carry out a request from the review page, and return the data to display next.

        An invalid request raises `UsageError` and changes nothing.
        """
        default = self.default_selection
        label = default.label if request.label is None else request.label or None
        selection = ReviewSelection(request.order or default.order, label)
        view = self._carry_out(request, selection)
        progress = {
            "counts": self.queue.count(selection),
            "seconds": self.queue.measure_seconds_per_document(),
        }
        if self.store.fault:
            view = {"notice": self.store.fault} | view
        return view | progress | {"canUndo": bool(self.store.log.history)}

    def conclude(self) -> View:
        """Save a review's output files, and return its summary and suggested next commands."""
        self.store.save()
        return {
            "findings": list(describe_review_results(self.subject, self.store)),
            "commands": suggest_training_commands(self.subject, self.store, self._task_arguments),
        }

    def _carry_out(self, request: ReviewPageRequest, selection: ReviewSelection) -> View:
        key = request.key if request.key in self.subject.documents else None
        match request.action:
            case "list":
                return self._list_documents(request, selection)
            case "finish":
                return self.conclude()
            case "concepts":
                found = self._concepts.search(request.field, request.search, request.record)
                return {"concepts": [candidate.model_dump() for candidate in found]}
            case "undo":
                return self._undo(key, selection)
            case "open":
                return self._show(key or self.queue.find_next(selection, None), selection)
        if key is None:
            raise UsageError("there is no such document; reload the page")
        if request.action in ("previous", "next"):
            step = 1 if request.action == "next" else -1
            return self._show(self.queue.find_neighbour(selection, key, step) or key, selection)
        if request.revision != self._hash_revision(key):
            notice = "The document had changed, perhaps in another tab, so that was not done."
            return self._show(key, selection) | {"notice": notice}
        before = self._prepare_annotation(key)
        annotation, outcome = self._decide(request, key, selection)
        self.store.decide(key, annotation, request.focus)
        fault = self._save_concepts(key, before)
        is_flagged = request.action == "flag" and request.note is not None
        if request.action in ("confirm", "skip") or is_flagged:
            return self._show(self.queue.find_next(selection, key), selection) | fault
        return self._show(key, selection) | outcome | fault

    def _undo(self, shown: str | None, selection: ReviewSelection) -> View:
        if not self.store.log.history:
            raise UsageError("there is nothing to undo")
        last = self.store.log.history[-1]
        undone = self.store.log.get_annotation(last.key)
        self.store.undo()
        if last.key not in self.subject.documents:
            return self._show(shown, selection)
        fault = self._save_concepts(last.key, undone)
        is_reopened = undone.status != last.before.status
        notice = {"notice": f"this document is no longer {undone.status}"} if is_reopened else {}
        return self._show(last.key, selection) | {"focus": last.focus} | notice | fault

    def _save_concepts(self, key: str, before: DocumentAnnotation) -> View:
        """Pass the concepts that a decision chose on to other texts, or return a notice."""
        after = self._prepare_annotation(key)
        try:
            if self._concepts.save(self.subject.documents[key], before.records, after.records):
                self._propose.cache_clear()
        except UsageError as error:
            return {"notice": f"Your decision is saved, but not in the table of names: {error}"}
        return {}

    def _decide(
        self, request: ReviewPageRequest, key: str, selection: ReviewSelection
    ) -> tuple[DocumentAnnotation, View]:
        """Return a document's annotation after a reviewer's action, and what to tell the page."""
        stored = self.store.log.get_annotation(key)
        # To skip or flag a document leaves it for later, unless it is already gold.
        skipped = stored if stored.status == "confirmed" else replace(stored, status="skipped")
        match request.action:
            case "skip":
                return skipped, {}
            case "flag":
                return replace(stored if request.note is None else skipped, note=request.note), {}
            case "reopen":
                return replace(stored, status="open"), {}
            case "confirm":
                return self._confirm(request, key, selection), {}
        before = self._prepare_annotation(key)
        edit = self._edit(request, key, before.rows)
        annotation = stored if edit.rows == before.rows else replace(before, rows=edit.rows)
        is_gold = self.subject.make_gold(key, before) is not None
        fault = self._find_fault(replace(before, rows=edit.rows))
        if is_gold and fault and not self._find_fault(before):
            raise UsageError(f"that would leave gold in which {fault}")
        notice = {"notice": edit.notice} if edit.notice else {}
        return annotation, {"focus": f"row {edit.row}"} | notice

    def _confirm(
        self, request: ReviewPageRequest, key: str, selection: ReviewSelection
    ) -> DocumentAnnotation:
        annotation = self._prepare_annotation(key)
        disputed = (row for row in annotation.rows if row.dispute is not None)
        if not (self.subject.default_side or all(row.is_settled for row in disputed)):
            raise UsageError("first say who is right in each disagreement")
        if fault := self._find_fault(annotation):
            raise UsageError(f"this cannot be gold yet, as {fault}")
        kept = [row for row in annotation.rows if row.is_kept]
        for row in kept:  # The task may have changed since it was kept.
            if row.side not in ("gold", "both") or self.store.incomplete.get(key):
                self._make_editor(key).check(row.record)
        is_untouched = not any(row.is_edited or row.side == "person" for row in kept)
        if self._is_unread(key) and is_untouched and not request.insist:
            raise UsageError(
                "the model did not read all of this text; label it, skip it, or confirm it anyway"
            )
        is_for_testing = self._is_held_out(key, selection)
        picked_by = "label" if selection.label else selection.order
        if annotation.status != "confirmed" and isinstance(self.subject, TextsToLabel):
            annotation = replace(annotation, picked_by="hold-out" if is_for_testing else picked_by)
        return replace(annotation, status="confirmed", is_held_out=is_for_testing)

    def _is_unread(self, key: str) -> bool:
        """Tell whether the lack of a record may only be the model's failure."""
        is_confirmed = self.store.log.get_annotation(key).status == "confirmed"
        has_failed = self.subject.documents[key].status != "ok"
        return has_failed and not is_confirmed and isinstance(self.subject, TextsToLabel)

    def _is_held_out(self, key: str, selection: ReviewSelection) -> bool:
        """Tell whether a reviewed document is in the test set. A confirmed one never moves."""
        annotation = self.store.log.get_annotation(key)
        is_drawn = falls_in_test_set(key, self.queue.choose_held_out_share(selection))
        return annotation.is_held_out or (is_drawn and annotation.status != "confirmed")

    def _edit(self, request: ReviewPageRequest, key: str, rows: Rows) -> Edit:
        editor = self._make_editor(key)
        if request.action == "write" and request.row is None:
            return editor.write(rows, None, request.record)
        if request.row is None or request.row >= len(rows):
            raise UsageError("there is no such record; reload the page")
        if request.action == "write":
            return editor.write(rows, request.row, request.record)
        if request.action != "settle":
            change = editor.restore if request.action == "keep" else editor.drop
            return Edit(change(rows, request.row), request.row)
        if (dispute := rows[request.row].dispute) is None:
            raise UsageError("there is no disagreement about this record")
        return Edit(editor.settle(rows, dispute, request.sides), request.row)

    def _find_fault(self, annotation: DocumentAnnotation) -> str | None:
        given = annotation.document.given if annotation.document else []
        return describe_answer_count_error(self.subject.task, given, annotation.records)

    def _prepare_annotation(self, key: str) -> DocumentAnnotation:
        """Return a document's annotation, pre-filled with the model's records if unreviewed."""
        annotation = self.store.log.get_annotation(key)
        if annotation.status == "confirmed":
            return annotation
        rows, proposal = self._propose(key)
        if not annotation.document:
            document = self.subject.strip_prediction(key)
            return replace(annotation, document=document, rows=rows, proposal=proposal)
        if annotation.proposal in ("", proposal):
            return annotation
        rows = self.subject.merge_proposals(key, annotation.rows, rows)
        return replace(annotation, rows=rows, proposal=proposal)

    def _make_proposal(self, key: str) -> tuple[Rows, str]:
        rows = self.subject.propose_rows(key)
        proposal = hash_content(to_json([drop_record_confidence(row.record) for row in rows]))
        found = self.subject.documents[key].model_copy(
            update={"records": [row.record for row in rows]}
        )
        records = self._normalise(key, found).records
        linked = (
            replace(row, record=record) if row.side == "model" else row
            for row, record in zip(rows, records, strict=True)
        )
        return tuple(linked), proposal

    def _normalise(self, key: str, document: Document) -> Document:
        """Give a document's mentions the concepts and values that they lack."""
        for step in self._steps:
            document = step.apply(document)
        return self.subject.fill_known_ids(key, document)

    def _make_editor(self, key: str) -> RecordRowEditor:
        document = self.subject.strip_prediction(key)
        return RecordRowEditor(self.subject.task, document, partial(self._normalise, key))

    def _hash_revision(self, key: str) -> str:
        annotation = self._prepare_annotation(key)
        return hash_content(to_json([annotation.status, annotation.rows]))

    def _show(self, key: str | None, selection: ReviewSelection) -> View:
        if key is None:
            return self.conclude()
        task, predicted = self.subject.task, self.subject.documents[key]
        annotation = self._prepare_annotation(key)
        entries = describe_entries(task, predicted, annotation.rows, self._find_evidence(key))
        state = {
            "key": key,
            "revision": self._hash_revision(key),
            "state": annotation.status,
            "note": annotation.note,
            "isHeldOut": self._is_held_out(key, selection),
            "isUnread": self._is_unread(key),
            "newFields": self.store.incomplete.get(key, []),
            "sides": self.subject.list_sides(key),
            "defaultSide": self.subject.default_side,
        }
        return {"document": document_text_to_page_json(predicted) | entries | state}

    def _list_documents(self, request: ReviewPageRequest, selection: ReviewSelection) -> View:
        keys = list(self.queue.search(selection, request.search, request.status))

        def describe(key: str) -> View:
            shown = document_text_to_page_json(self.subject.documents[key])
            annotation = self.store.log.get_annotation(key)
            return {
                "key": key,
                "title": shown["title"],
                "text": shown["text"][:_EXCERPT_LENGTH],
                "status": shown["status"],
                "state": self.queue.get_status(key),
                "note": annotation.note,
            }

        return {"documents": list(map(describe, keys[:_MOST_LISTED])), "found": len(keys)}
