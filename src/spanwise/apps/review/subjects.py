"""A review is of texts, with any records that a model found in them, or of an evaluation."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from functools import cached_property

from pydantic_core import to_json, to_jsonable_python

from spanwise.apps.review.editor import Editor, Rows
from spanwise.apps.review.labels import Labels, Row, key_documents
from spanwise.core.document import REVIEW, Document
from spanwise.core.errors import UsageError
from spanwise.core.hashing import fingerprint_labels
from spanwise.core.identity import REVIEWED
from spanwise.core.record import Record, map_mentions
from spanwise.core.record_key import item_key, record_key
from spanwise.core.task import Task
from spanwise.evaluation.result import Evaluation
from spanwise.scoring.align import Aligner
from spanwise.scoring.analysis.verdicts import judge_records

_WITHOUT_A_MODEL: dict[str, object] = {
    "status": "ok",
    "reason": None,
    "rejected": [],
    "usage": None,
}


class Subject(ABC):
    """A subject has the documents, proposes each one's rows, and says what becomes gold."""

    name: str
    """A log resumes only the subject of this name."""

    def __init__(self, task: Task, documents: Sequence[Document]) -> None:
        self.task = task
        self.as_read = documents
        self.documents = dict(zip(key_documents(documents), documents, strict=True))
        """These hold the model's records, and its status."""

    def needs_review(self, key: str) -> bool:
        return True

    def take_in(self, labelled: Mapping[str, Labels]) -> None:
        """Add the documents that were labelled but have left the input, with ids of their own."""
        present = set(self.documents)
        gone = {"status": "failed", "reason": "the text is no longer in the input"}
        for key, labels in labelled.items():
            if labels.document and key not in self.documents:
                stated = labels.document.model_dump(exclude_unset=True, exclude={"records"})
                self.documents[key] = Document(**stated).model_copy(update=gone)
        taken = set[str]()
        for key in sorted(self.documents, key=lambda key: (key not in present, key)):
            document = self.documents[key]
            if str(document.id) in taken:
                self.documents[key] = document.model_copy(update={"id": f"{document.id}~{key}"})
            taken.add(str(document.id))

    @abstractmethod
    def propose_rows(self, key: str) -> Rows: ...

    @abstractmethod
    def make_gold(self, key: str, labels: Labels) -> Document | None:
        """Return a document as the new gold has it, or None if that lacks it."""

    def without_model(self, key: str) -> Document:
        """Return a document without anything that the model said of it."""
        return self.documents[key].model_copy(update=_WITHOUT_A_MODEL | {"records": []})


class Texts(Subject):
    """A text becomes gold only once a person has confirmed it."""

    name = "texts"

    def propose_rows(self, key: str) -> Rows:
        """Keep each record of the model, unless it could not be gold."""
        task, editor = self.task, Editor(self.task, self.without_model(key))
        rows, taken = [], set()
        for record in self.documents[key].records:
            try:
                checked = editor.check(record)
            except UsageError as error:
                rows.append(Row(record, "model", is_kept=False, errors=(str(error),)))
                continue
            identity = (record_key if task.many else item_key)(task, checked)
            rows.append(Row(record, "model", is_kept=identity not in taken))
            taken.add(identity)
        return tuple(rows)

    def make_gold(self, key: str, labels: Labels) -> Document | None:
        if labels.status != "confirmed":
            return None
        return _as_reviewed(self.without_model(key), _as_sure(labels))


class Disagreements(Subject):
    """Every document stays gold. A model's record enters only if a person says that it is right."""

    def __init__(self, evaluation: Evaluation) -> None:
        said = (
            gold.model_copy(
                update={name: getattr(each, name) for name in (*_WITHOUT_A_MODEL, "records")}
            )
            for gold, each in zip(evaluation.gold, evaluation.predictions, strict=True)
        )
        super().__init__(evaluation.task, list(said))
        self.evaluation = evaluation
        sides = evaluation.gold, evaluation.predictions
        bare = ([Document(text=each.text, records=each.records) for each in side] for side in sides)
        self.name = " ".join(["evaluation", *(fingerprint_labels(self.task, e) for e in bare)])
        self.gold = dict(zip(self.documents, evaluation.gold, strict=True))
        # People decide about whole records, with their negative labels, whatever the score counts.
        paths = [each.fields or tuple(self.task.fields) for each in evaluation.scores]
        fields = tuple(dict.fromkeys(path.partition(".")[0] for each in paths for path in each))
        whole = {"unit": "record", "metric": "f1", "fields": fields, "ignore": ()}
        self._aligner = Aligner(self.task, evaluation.scores[0].model_copy(update=whole))

    @cached_property
    def _disputed(self) -> set[str]:
        aligned = {k: self._aligner.align(gold, self.documents[k]) for k, gold in self.gold.items()}
        return {key for key, each in aligned.items() if each.false or each.missed}

    def needs_review(self, key: str) -> bool:
        return key in self._disputed

    def propose_rows(self, key: str) -> Rows:
        return tuple(
            Row(
                each.record,
                "both" if each.verdict == "right" else each.side,
                is_kept=each.side == "gold",
                dispute=each.dispute,
                errors=tuple(each.errors),
            )
            for each in judge_records(self._aligner, self.gold[key], self.documents[key])
            if (each.side, each.verdict) != ("model", "right")
        )

    def make_gold(self, key: str, labels: Labels) -> Document | None:
        """List what a person added and removed in the document's `meta`."""
        old = self.gold[key]
        if not labels.document:
            return old
        records = _as_sure(labels)
        before, after = ({to_json(each): each for each in side} for side in (old.records, records))
        notes = {
            "confirmed": [each for stored, each in after.items() if stored not in before],
            "removed": [each for stored, each in before.items() if stored not in after],
        }
        if not any(notes.values()):
            return old
        return _as_reviewed(old, records, {REVIEW: to_jsonable_python(notes)})


def _as_reviewed(
    document: Document, records: list[Record], notes: Mapping[str, object] = {}
) -> Document:
    """Mark a document as a person's, so that it outranks the model's copy of it."""
    meta = {**document.meta, **notes, REVIEWED: True}
    return document.model_copy(update={"records": records, "meta": meta})


def _as_sure(labels: Labels) -> list[Record]:
    """Return the records that are kept. A person has seen their place, so they have no other."""
    return list(map_mentions(labels.records, lambda m: m.model_copy(update={"other_places": ()})))
