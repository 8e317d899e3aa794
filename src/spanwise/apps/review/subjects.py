"""What is reviewed. The usual subject is texts, with any records that a model found in them."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence

from spanwise.apps.review.annotation import (
    DocumentAnnotation,
    RecordRow,
    Rows,
    drop_alternative_spans,
)
from spanwise.apps.review.editor import RecordRowEditor, make_record_conflict_key
from spanwise.apps.review.team import Team
from spanwise.core.document import LABELLED_BY, PICKED_BY, PROVENANCE_KEYS, Document
from spanwise.core.errors import UsageError
from spanwise.core.identity import REVIEWED, make_content_keys
from spanwise.core.record import Record
from spanwise.core.task import Task
from spanwise.core.unlabelled import mark_unlabelled_fields

WITHOUT_A_MODEL: dict[str, object] = {
    "status": "ok",
    "reason": None,
    "rejected": [],
    "usage": None,
    **dict.fromkeys(PROVENANCE_KEYS),
}


class DocumentsUnderReview(ABC):
    """The documents under human review, with rules for proposing records and making gold."""

    name: str
    """The name in the log's heading. A log is resumed only for a subject of the same name."""
    default_side: str | None = None
    """The side that wins a disagreement which is left undecided. Without one, none may be left."""
    is_gold_from_the_start = False
    """Whether the gold is written before the first decision."""

    def __init__(self, task: Task, documents: Sequence[Document], annotator: str | None) -> None:
        self.task = task
        self.annotator = annotator
        self.as_read = documents
        """The documents in the order of the input, which logs of version 1 have hashed."""
        self.documents = dict(zip(make_content_keys(documents), documents, strict=True))
        """Each document by its key, with the model's records and status."""

    @abstractmethod
    def needs_review(self, key: str) -> bool:
        """Tell whether a document is to be offered."""

    @abstractmethod
    def propose_rows(self, key: str) -> Rows:
        """Return the records first shown to a document's reviewer, as editable rows."""

    @abstractmethod
    def make_gold(self, key: str, annotation: DocumentAnnotation) -> Document | None:
        """Return a document with its reviewed gold records, or None if it is not gold yet."""

    def list_sides(self, key: str) -> list[str]:
        """Name those whose records of a document may disagree."""
        return []

    def list_records(self, key: str) -> list[Record]:
        """Return the records that any side has for a document."""
        return self.documents[key].records

    def merge_proposals(self, key: str, rows: Rows, proposed: Rows) -> Rows:
        """Return the rows of a document that was begun before its proposed rows changed."""
        return RecordRowEditor(self.task, self.strip_prediction(key)).add_proposals(rows, proposed)

    def fill_known_ids(self, key: str, document: Document) -> Document:
        """Give unlinked mentions any concept ids that are known without a vocabulary."""
        return document

    def restore_documents(self, annotations: Mapping[str, DocumentAnnotation]) -> None:
        """Add back to a review the annotated documents that are no longer in its input.

        Documents that share an id are then given distinct ones.
        """
        present = set(self.documents)
        gone = {"status": "failed", "reason": "the text is no longer in the input"}
        for key, annotation in annotations.items():
            if annotation.document and key not in self.documents:
                stored = annotation.document.model_dump(exclude_unset=True, exclude={"records"})
                self.documents[key] = Document(**stored).model_copy(update=gone)
        taken = set[str]()
        for key in sorted(self.documents, key=lambda key: (key not in present, key)):
            document = self.documents[key]
            if str(document.id) in taken:
                self.documents[key] = document.model_copy(update={"id": f"{document.id}~{key}"})
            taken.add(str(document.id))

    def strip_prediction(self, key: str) -> Document:
        """Return a document without the model's predicted records, status and token usage."""
        bare = self.documents[key].model_copy(update=WITHOUT_A_MODEL | {"records": []})
        return mark_unlabelled_fields(self.task.fields, bare)

    def _sign(
        self, document: Document, records: Sequence[Record], notes: Mapping[str, object] = {}
    ) -> Document:
        """Set a document's records and flag it as human-reviewed, so it outranks a model's copy."""
        meta = {**document.meta, **notes, REVIEWED: True}
        changes = {"records": list(map(drop_alternative_spans, records)), "meta": meta}
        return mark_unlabelled_fields(self.task.fields, document.model_copy(update=changes))


class TextsToLabel(DocumentsUnderReview):
    """Texts for a person to annotate. Each becomes gold only once that person confirms it."""

    name = "texts"

    def __init__(self, task: Task, documents: Sequence[Document], team: Team) -> None:
        super().__init__(task, documents, team.annotator)
        self._dealt_to_others = self.documents.keys() - team.deal(self.documents)

    def needs_review(self, key: str) -> bool:
        return key not in self._dealt_to_others

    def propose_rows(self, key: str) -> Rows:
        """Return a model's records as review rows, with invalid or conflicting ones dropped."""
        editor = RecordRowEditor(self.task, self.strip_prediction(key))
        rows, taken = [], set()
        for record in self.documents[key].records:
            try:
                checked = editor.check(record, may_lack_fields=True)
            except UsageError as error:
                rows.append(RecordRow(record, "model", is_kept=False, errors=(str(error),)))
                continue
            identity = make_record_conflict_key(self.task, checked)
            rows.append(RecordRow(record, "model", is_kept=identity not in taken))
            taken.add(identity)
        return tuple(rows)

    def make_gold(self, key: str, annotation: DocumentAnnotation) -> Document | None:
        if annotation.status != "confirmed":
            return None
        known = {LABELLED_BY: self.annotator, PICKED_BY: annotation.picked_by}
        notes = {name: value for name, value in known.items() if value}
        return self._sign(self.strip_prediction(key), annotation.records, notes)
