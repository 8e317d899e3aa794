"""Review the output of an extraction, to make a first set of gold documents."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from spanwise.core.document import Document, Record
from spanwise.core.task import Task
from spanwise.data.gold import fingerprint_of
from spanwise.formats.syntax import jsonl
from spanwise.review.questions import Question, confirmations
from spanwise.review.session import Decision, Session

_AS_GOLD: dict[str, object] = {"status": "ok", "reason": None, "rejected": [], "usage": None}


class ExtractionReview(Session):
    """A document becomes gold once the reviewer has checked it and said that nothing is missing."""

    def __init__(self, task: Task, documents: Sequence[Document], out: Path) -> None:
        self._rest = out.with_suffix(".model-labelled.jsonl")
        super().__init__(
            task, documents, list(confirmations(documents)), out, fingerprint_of(documents)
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


def _confirmed(decisions: Sequence[Decision]) -> list[Record]:
    kept = (d.question.predicted if d.verdict == "accept" else d.record for d in decisions)
    return [record for record in kept if record]
