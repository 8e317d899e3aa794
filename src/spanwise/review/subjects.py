"""A review is of texts, with any records that a model found in them, or of an evaluation."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import lru_cache

from pydantic_core import to_jsonable_python

from spanwise.core.document import REVIEW, Document, Record, map_mentions
from spanwise.core.errors import UsageError
from spanwise.core.record_key import item_key, record_key
from spanwise.core.task import Task
from spanwise.evaluation.result import Evaluation
from spanwise.review.editor import Editor, Rows
from spanwise.review.labels import Labels, Row, key_documents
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

    kind: str

    def __init__(self, task: Task, documents: Sequence[Document]) -> None:
        self.task = task
        self.as_read = documents
        self.documents = dict(zip(key_documents(documents), documents, strict=True))
        """These hold the model's records, and its status."""

    def needs_review(self, key: str) -> bool:
        return True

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

    kind = "texts"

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
        return self.without_model(key).model_copy(update={"records": _as_sure(labels)})


class Disagreements(Subject):
    """Every document stays gold. A model's record enters only if a person says that it is right."""

    kind = "an evaluation"

    def __init__(self, evaluation: Evaluation) -> None:
        said = (
            gold.model_copy(
                update={name: getattr(each, name) for name in (*_WITHOUT_A_MODEL, "records")}
            )
            for gold, each in zip(evaluation.gold, evaluation.predictions, strict=True)
        )
        super().__init__(evaluation.task, list(said))
        self.evaluation = evaluation
        self.gold = dict(zip(self.documents, evaluation.gold, strict=True))
        # People decide about whole records, with their negative labels, whatever the score counts.
        paths = [each.fields or tuple(self.task.fields) for each in evaluation.scores]
        fields = tuple(dict.fromkeys(path.partition(".")[0] for each in paths for path in each))
        whole = {"unit": "record", "metric": "f1", "fields": fields, "ignore": ()}
        self._aligner = Aligner(self.task, evaluation.scores[0].model_copy(update=whole))
        self.needs_review = lru_cache(maxsize=None)(self._has_disagreement)  # type: ignore[method-assign]

    def _has_disagreement(self, key: str) -> bool:
        return key in self.gold and any(
            self._aligner.align(self.gold[key], self.documents[key]).counts[1:]
        )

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
        old = self.gold.get(key) or self.without_model(key)
        if not labels.document:
            return old if key in self.gold else None
        records = _as_sure(labels)
        notes = {
            "confirmed": [each for each in records if each not in old.records],
            "removed": [each for each in old.records if each not in records],
        }
        if not any(notes.values()):
            return old
        meta = old.meta | {REVIEW: to_jsonable_python(notes)}
        return old.model_copy(update={"records": records, "meta": meta})


def _as_sure(labels: Labels) -> list[Record]:
    """Return the records that are kept. A person has seen their place, so they have no other."""
    return list(map_mentions(labels.records, lambda m: m.model_copy(update={"other_places": ()})))
