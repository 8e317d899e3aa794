"""A session carries out what the page asks for, and tells it what to show next."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Literal

from pydantic import BaseModel, NonNegativeInt
from pydantic_core import to_json, to_jsonable_python

from spanwise.apps.review.editor import Editor, Rows, Side
from spanwise.apps.review.findings import describe_findings, list_commands
from spanwise.apps.review.labels import Labels
from spanwise.apps.review.outputs import digest
from spanwise.apps.review.queue import Choice, Order, Queue, is_held_out
from spanwise.apps.review.store import Store
from spanwise.apps.review.subjects import Disagreements, Subject
from spanwise.core.confidence import without_confidence
from spanwise.core.errors import UsageError
from spanwise.core.grounding.stored import describe_wrong_answers
from spanwise.core.record import Record
from spanwise.core.record_key import item_key
from spanwise.display.pages.views import View, record_view, text_view
from spanwise.io.evidence import Evidence
from spanwise.steps.base import Step
from spanwise.steps.linking.linker import Linker

_MOST_LISTED = 200
_EXCERPT = 160


class Ask(BaseModel):
    """This is one request of the page. Each action uses only some of the fields."""

    action: Literal[
        "open", "previous", "next", "list", "finish", "concepts", "undo",
        "write", "keep", "drop", "settle", "confirm", "reopen", "skip", "flag",
    ] = "open"  # fmt: skip
    key: str | None = None
    revision: str | None = None
    """A decision counts only if the page was showing the document as it now is."""
    order: Order | None = None
    label: str | None = None
    row: NonNegativeInt | None = None
    record: Record = {}
    side: Side = "gold"
    note: str | None = None
    insist: bool = False
    """If true, the person confirms a document although the model failed on it."""
    search: str = ""
    status: str | None = None
    field: str = ""


@dataclass(frozen=True)
class ReviewOptions:
    task_arguments: Sequence[str]
    """The words that name the task in the commands which the review suggests."""
    """The task is called this in the commands that a review suggests."""
    choice: Choice
    hold_out: float | None = None


class ReviewSession:
    def __init__(
        self,
        subject: Subject,
        store: Store,
        settings: ReviewOptions,
        steps: Sequence[Step] = (),
    ) -> None:
        """`steps` link and parse the mentions that a person marks."""
        self.subject = subject
        self.store = store
        self.settings = settings
        self.queue = Queue(subject, store, settings.hold_out)
        self._steps = steps
        self._propose = lru_cache(maxsize=8)(self._make_proposal)
        self._evidence = lru_cache(maxsize=8)(lambda key: Evidence(subject.documents[key]))

    def answer(self, ask: Ask) -> View:
        """Carry out a request. One that cannot be raises `UsageError`, and changes nothing."""
        default = self.settings.choice
        label = default.label if ask.label is None else ask.label or None
        choice = Choice(ask.order or default.order, label)
        view = self._carry_out(ask, choice)
        progress = {"counts": self.queue.count(choice), "seconds": self.queue.seconds_each()}
        if self.store.fault:
            view = {"notice": self.store.fault} | view
        return view | progress | {"canUndo": bool(self.store.log.history)}

    def conclude(self) -> View:
        """Bring the files up to date, and say what is in them."""
        self.store.save()
        return {
            "findings": list(describe_findings(self.subject, self.store)),
            "commands": list_commands(self.subject, self.store, self.settings.task_arguments),
        }

    def _carry_out(self, ask: Ask, choice: Choice) -> View:
        key = ask.key if ask.key in self.subject.documents else None
        match ask.action:
            case "list":
                return self._list(ask, choice)
            case "finish":
                return self.conclude()
            case "concepts":
                return {"concepts": self._find_concepts(ask)}
            case "undo":
                undone = self.store.undo()
                return self._show(undone if undone in self.subject.documents else key, choice)
            case "open":
                return self._show(key or self.queue.find_next(choice, None), choice)
        if key is None:
            raise UsageError("there is no such document; reload the page")
        if ask.action in ("previous", "next"):
            step = 1 if ask.action == "next" else -1
            return self._show(self.queue.find_neighbour(choice, key, step) or key, choice)
        if ask.revision != self._revision(key):
            notice = "The document had changed, perhaps in another tab, so that was not done."
            return self._show(key, choice) | {"notice": notice}
        labels, row = self._decide(ask, key, choice)
        self.store.decide(key, labels)
        if ask.action in ("confirm", "skip") or (ask.action == "flag" and ask.note is not None):
            return self._show(self.queue.find_next(choice, key), choice)
        return self._show(key, choice) | {"row": row}

    def _decide(self, ask: Ask, key: str, choice: Choice) -> tuple[Labels, int | None]:
        """Return the document's labels after a decision, and the row that it was about."""
        stored = self.store.labels_of(key)
        # To skip or flag a document leaves it for later, unless it is already gold.
        skipped = stored if stored.status == "confirmed" else replace(stored, status="skipped")
        match ask.action:
            case "skip":
                return skipped, None
            case "flag":
                return replace(stored if ask.note is None else skipped, note=ask.note), None
            case "reopen":
                return replace(stored, status="open"), None
            case "confirm":
                return self._confirm(ask, key, choice), None
        before = self._with_rows(key)
        rows, row = self._edit(ask, key, before.rows)
        labels = replace(before, rows=rows)
        is_gold = self.subject.make_gold(key, before) is not None
        if is_gold and (fault := self._find_fault(labels)) and not self._find_fault(before):
            raise UsageError(f"that would leave gold in which {fault}")
        return labels, row

    def _confirm(self, ask: Ask, key: str, choice: Choice) -> Labels:
        labels, said = self._with_rows(key), self.subject.documents[key]
        if fault := self._find_fault(labels):
            raise UsageError(f"this cannot be gold yet, as {fault}")
        kept = [row for row in labels.rows if row.is_kept]
        for record in (row.record for row in kept if row.side in ("model", "person")):
            self._editor(key).check(record)  # The task may have changed since it was kept.
        is_untouched = not any(row.is_edited or row.side == "person" for row in kept)
        is_unread = said.status != "ok" and labels.status != "confirmed" and is_untouched
        if is_unread and not (ask.insist or isinstance(self.subject, Disagreements)):
            raise UsageError(
                "the model did not read all of this text; label it, skip it, or confirm it anyway"
            )
        return replace(labels, status="confirmed", is_held_out=self._is_held_out(key, choice))

    def _is_held_out(self, key: str, choice: Choice) -> bool:
        """A confirmed document stays in its file, whichever share is kept apart later."""
        labels = self.store.labels_of(key)
        is_drawn = is_held_out(key, self.queue.share_held_out(choice))
        return labels.is_held_out or (is_drawn and labels.status != "confirmed")

    def _edit(self, ask: Ask, key: str, rows: Rows) -> tuple[Rows, int]:
        editor = self._editor(key)
        if ask.action == "write" and ask.row is None:
            return editor.write(rows, None, ask.record)
        if ask.row is None or ask.row >= len(rows):
            raise UsageError("there is no such record; reload the page")
        if ask.action == "write":
            return editor.write(rows, ask.row, ask.record)
        if ask.action != "settle":
            return editor.set_kept(rows, ask.row, is_kept=ask.action == "keep"), ask.row
        if (dispute := rows[ask.row].dispute) is None:
            raise UsageError("the gold and the model agree about this record")
        return editor.settle(rows, dispute, ask.side), ask.row

    def _find_fault(self, labels: Labels) -> str | None:
        given = labels.document.given if labels.document else []
        return describe_wrong_answers(self.subject.task, given, labels.records)

    def _with_rows(self, key: str) -> Labels:
        """Return the labels with their rows, which are the model's until a person decides."""
        labels = self.store.labels_of(key)
        if labels.status == "confirmed":
            return labels
        rows, proposal = self._propose(key)
        if not labels.document:
            return replace(
                labels, document=self.subject.without_model(key), rows=rows, proposal=proposal
            )
        if labels.proposal in ("", proposal):
            return labels
        return replace(
            labels, rows=self._editor(key).add_proposals(labels.rows, rows), proposal=proposal
        )

    def _make_proposal(self, key: str) -> tuple[Rows, str]:
        rows = self.subject.propose_rows(key)
        return rows, digest(to_json([without_confidence(row.record) for row in rows]))

    def _editor(self, key: str) -> Editor:
        return Editor(self.subject.task, self.subject.without_model(key), self._steps)

    def _revision(self, key: str) -> str:
        labels = self._with_rows(key)
        return digest(to_json([labels.status, labels.rows]))

    def _show(self, key: str | None, choice: Choice) -> View:
        if key is None:
            return self.conclude()
        task, labels, said = self.subject.task, self._with_rows(key), self.subject.documents[key]
        evidence = self._evidence(key)
        items = {item_key(task, item): number for number, item in enumerate(said.given)}
        rows = [
            record_view(
                row.record,
                evidence,
                **row.to_dict(),
                item=items.get(item_key(task, row.record)),
            )
            for row in labels.rows
        ]
        shown = text_view(said) | {
            "key": key,
            "revision": self._revision(key),
            "state": labels.status,
            "note": labels.note,
            "isHeldOut": self._is_held_out(key, choice),
            "records": rows,
            "items": [
                record_view(each, evidence, record=to_jsonable_python(each)) for each in said.given
            ],
        }
        return {"document": shown}

    def _list(self, ask: Ask, choice: Choice) -> View:
        keys = list(self.queue.search(choice, ask.search, ask.status))

        def describe(key: str) -> View:
            shown, labels = text_view(self.subject.documents[key]), self.store.labels_of(key)
            brief = {
                "title": shown["title"],
                "text": shown["text"][:_EXCERPT],
                "status": shown["status"],
            }
            return brief | {"key": key, "state": labels.status, "note": labels.note}

        return {"documents": list(map(describe, keys[:_MOST_LISTED])), "found": len(keys)}

    def _find_concepts(self, ask: Ask) -> list[View]:
        linkers = (each for each in self._steps if isinstance(each, Linker))
        found = (
            each for linker in linkers for each in linker.search(ask.field, ask.search, ask.record)
        )
        return [each.model_dump() for each in found]
