"""What is reviewed: texts with any records that a model found in them, or an evaluation."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from functools import cached_property

from pydantic_core import to_json, to_jsonable_python

from spanwise.apps.review.annotation import (
    DocumentAnnotation,
    RecordRow,
    Rows,
    drop_alternative_spans,
)
from spanwise.apps.review.editor import RecordRowEditor, make_record_conflict_key
from spanwise.core.document import REVIEW, Document
from spanwise.core.errors import UsageError
from spanwise.core.hashing import fingerprint_labels
from spanwise.core.identity import REVIEWED, make_content_keys
from spanwise.core.record import Record
from spanwise.core.task import Task
from spanwise.evaluation.result import Evaluation
from spanwise.scoring.align import Aligner
from spanwise.scoring.analysis.verdicts import judge_records_against_gold

_WITHOUT_A_MODEL: dict[str, object] = {
    "status": "ok",
    "reason": None,
    "rejected": [],
    "usage": None,
}


class DocumentsUnderReview(ABC):
    """The documents under human review, with rules for proposing records and making gold."""

    name: str
    """The name in the log's heading. A log is resumed only for a subject of the same name."""

    def __init__(self, task: Task, documents: Sequence[Document]) -> None:
        self.task = task
        self.as_read = documents
        """The documents in the order of the input, which logs of version 1 have hashed."""
        self.documents = dict(zip(make_content_keys(documents), documents, strict=True))
        """Each document by its key, with the model's records and status."""

    def needs_review(self, key: str) -> bool:
        return True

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

    @abstractmethod
    def propose_rows(self, key: str) -> Rows:
        """Return the records first shown to a document's reviewer, as editable rows."""

    @abstractmethod
    def make_gold(self, key: str, annotation: DocumentAnnotation) -> Document | None:
        """Return a document with its reviewed gold records, or None if it is not gold yet."""

    def strip_prediction(self, key: str) -> Document:
        """Return a document without the model's predicted records, status and token usage."""
        return self.documents[key].model_copy(update=_WITHOUT_A_MODEL | {"records": []})


class TextsToLabel(DocumentsUnderReview):
    """Texts for a person to annotate. Each becomes gold only once that person confirms it."""

    name = "texts"

    def propose_rows(self, key: str) -> Rows:
        """Return a model's records as review rows, with invalid or conflicting ones dropped."""
        editor = RecordRowEditor(self.task, self.strip_prediction(key))
        rows, taken = [], set()
        for record in self.documents[key].records:
            try:
                checked = editor.check(record)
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
        records = list(map(drop_alternative_spans, annotation.records))
        return _mark_document_reviewed(self.strip_prediction(key), records)


class Disagreements(DocumentsUnderReview):
    """The records on which an evaluation's gold and predictions differ, for a person to judge.

    Every document stays gold. A predicted record joins the gold only if the reviewer accepts it.
    """

    def __init__(self, evaluation: Evaluation) -> None:
        predicted = list(
            map(_replace_gold_with_prediction, evaluation.gold, evaluation.predictions)
        )
        super().__init__(evaluation.task, predicted)
        self.evaluation = evaluation
        hashes = map(self._hash_records, (evaluation.gold, evaluation.predictions))
        self.name = " ".join(["evaluation", *hashes])
        self.gold = dict(zip(self.documents, evaluation.gold, strict=True))
        # People decide about whole records, with their negative labels, whatever the score counts.
        paths = (path for score in evaluation.scores for path in score.fields or self.task.fields)
        fields = tuple(dict.fromkeys(path.partition(".")[0] for path in paths))
        whole = {"unit": "record", "metric": "f1", "fields": fields, "ignore": ()}
        self._aligner = Aligner(self.task, evaluation.scores[0].model_copy(update=whole))

    def _hash_records(self, documents: Sequence[Document]) -> str:
        bare = [Document(text=document.text, records=document.records) for document in documents]
        return fingerprint_labels(self.task, bare)

    @cached_property
    def _disputed(self) -> set[str]:
        align = self._aligner.align
        alignments = {key: align(gold, self.documents[key]) for key, gold in self.gold.items()}
        return {key for key, alignment in alignments.items() if alignment.false or alignment.missed}

    def needs_review(self, key: str) -> bool:
        return key in self._disputed

    def propose_rows(self, key: str) -> Rows:
        return tuple(
            RecordRow(
                judged.record,
                "both" if judged.verdict == "right" else judged.side,
                is_kept=judged.side == "gold",
                dispute=judged.dispute,
                errors=tuple(judged.errors),
            )
            for judged in judge_records_against_gold(
                self._aligner, self.gold[key], self.documents[key]
            )
            if (judged.side, judged.verdict) != ("model", "right")
        )

    def make_gold(self, key: str, annotation: DocumentAnnotation) -> Document | None:
        """Return a corrected gold document, whose `meta` lists added and removed records."""
        old = self.gold[key]
        if not annotation.document:
            return old
        records = list(map(drop_alternative_spans, annotation.records))
        before = {to_json(record): record for record in old.records}
        after = {to_json(record): record for record in records}
        notes = {
            "confirmed": [record for stored, record in after.items() if stored not in before],
            "removed": [record for stored, record in before.items() if stored not in after],
        }
        if not any(notes.values()):
            return old
        return _mark_document_reviewed(old, records, {REVIEW: to_jsonable_python(notes)})


def _replace_gold_with_prediction(gold: Document, predicted: Document) -> Document:
    """Return a gold document with the model's records and status in place of its own."""
    names = *_WITHOUT_A_MODEL, "records"
    return gold.model_copy(update={name: getattr(predicted, name) for name in names})


def _mark_document_reviewed(
    document: Document, records: list[Record], notes: Mapping[str, object] = {}
) -> Document:
    """Set a document's records and flag it as human-reviewed, so it outranks a model's copy."""
    meta = {**document.meta, **notes, REVIEWED: True}
    return document.model_copy(update={"records": records, "meta": meta})
