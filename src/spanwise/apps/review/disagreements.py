"""The review of an evaluation, which settles where its gold and its predictions differ."""

from collections.abc import Sequence
from functools import cached_property

from pydantic_core import to_json, to_jsonable_python

from spanwise.apps.review.annotation import (
    DocumentAnnotation,
    RecordRow,
    Rows,
    drop_alternative_spans,
)
from spanwise.apps.review.subjects import WITHOUT_A_MODEL, DocumentsUnderReview
from spanwise.core.document import REVIEW, Document
from spanwise.core.hashing import fingerprint_labels
from spanwise.core.record import Record
from spanwise.evaluation.result import Evaluation
from spanwise.scoring.align import Aligner
from spanwise.scoring.analysis.verdicts import judge_records_against_gold
from spanwise.scoring.matchers import borrow_concept_ids


class Disagreements(DocumentsUnderReview):
    """The records on which an evaluation's gold and predictions differ, for a person to judge.

    Every document stays gold. A predicted record joins the gold only if the reviewer accepts it.
    """

    default_side = "gold"

    def __init__(self, evaluation: Evaluation, annotator: str | None) -> None:
        predicted = list(
            map(_replace_gold_with_prediction, evaluation.gold, evaluation.predictions)
        )
        super().__init__(evaluation.task, predicted, annotator)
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

    def list_sides(self, key: str) -> list[str]:
        return ["gold", "model"]

    def list_records(self, key: str) -> list[Record]:
        return self.documents[key].records + self.gold[key].records

    def fill_known_ids(self, key: str, document: Document) -> Document:
        return borrow_concept_ids(self.task, document, self.gold[key])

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
        signature = {"decided_by": self.annotator} if self.annotator else {}
        return self._sign(old, records, {REVIEW: to_jsonable_python(notes) | signature})


def _replace_gold_with_prediction(gold: Document, predicted: Document) -> Document:
    """Return a gold document with the model's records and status in place of its own."""
    names = *WITHOUT_A_MODEL, "records"
    return gold.model_copy(update={name: getattr(predicted, name) for name in names})
