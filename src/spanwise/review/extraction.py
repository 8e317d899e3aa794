"""Review the output of an extraction, to make a first set of gold documents."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from spanwise.core.document import CONFIDENCE, Document, Record
from spanwise.core.task import Task
from spanwise.extraction.provenance import fingerprint_labels
from spanwise.formats.syntax import jsonl
from spanwise.formats.tables.columns import plain
from spanwise.review.questions import Question, confirmations
from spanwise.review.session import Decision, Session

_AS_GOLD: dict[str, object] = {"status": "ok", "reason": None, "rejected": [], "usage": None}


class ExtractionReview(Session):
    """A document becomes gold once the reviewer has checked it and said that nothing is missing."""

    def __init__(self, task: Task, documents: Sequence[Document], out: Path) -> None:
        self._rest = out.with_suffix(".model-labelled.jsonl")
        questions = list(confirmations(documents))
        super().__init__(task, documents, questions, out, fingerprint_labels(task, documents))

    def _earlier_subjects(self) -> Iterator[str]:
        """Release 0.1.0 read a table's first confidence into `meta`, as text or as a number."""
        for as_cell in (str, plain):
            yield fingerprint_labels(
                self.task, (_as_read_by_0_1(d, as_cell) for d in self._documents)
            )

    def outputs(self) -> list[Path]:
        return [self.out, self._rest]

    def save(self) -> None:
        gold = {
            index: self._documents[index].model_copy(
                update=_AS_GOLD | {"records": _confirmed(decisions)}
            )
            for index, decisions in self._by_document().items()
            if decisions[-1].verdict == "complete"
        }
        jsonl.write(self.out, (each.to_dict() for each in gold.values()))
        jsonl.write(
            self._rest, (each.to_dict() for i, each in enumerate(self._documents) if i not in gold)
        )

    def findings(self) -> Iterator[str]:
        verdicts = [each.verdict for each in self._decisions]
        counted = (f"{verdicts.count(v):,} {v}ed" for v in ("accept", "fix", "reject", "add"))
        yield f"Records: {', '.join(counted)}."
        confirmed = verdicts.count("complete")
        total = len(self._documents)
        yield f"{confirmed:,} of {total:,} documents are confirmed, in {self.out}."
        if confirmed < total:
            yield f"The others stay model-labelled, in {self._rest}."

    def _sides(self, question: Question) -> list[tuple[str, list[Record]]]:
        if question.predicted:
            return [("The model says", [question.predicted])]
        return [("Confirmed", _confirmed(self._by_document()[question.document]))]


def _as_read_by_0_1(document: Document, as_cell: Callable[[float], object]) -> Document:
    if not document.records or CONFIDENCE not in document.records[0]:
        return document
    meta = {CONFIDENCE: as_cell(document.records[0][CONFIDENCE])} | document.meta
    return document.model_copy(update={"meta": meta})


def _confirmed(decisions: Sequence[Decision]) -> list[Record]:
    kept = (d.question.predicted if d.verdict == "accept" else d.record for d in decisions)
    return [record for record in kept if record]
