"""A review in progress. Its decisions are a log, from which everything else follows."""

import json
import math
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python

from spanwise.core.document import Document, Record
from spanwise.core.errors import UsageError
from spanwise.core.task import Task
from spanwise.core.version import FORMAT_VERSION, check_format
from spanwise.extraction.bind import bind, unplaced
from spanwise.extraction.validate import quote
from spanwise.formats import jsonl
from spanwise.formats.rows import expecting
from spanwise.report.scores import between, metric_of, percent
from spanwise.report.views import View, record_view
from spanwise.review.questions import Amender, Question, confirmations, disagreements
from spanwise.runs.evaluation import Evaluation, covers
from spanwise.runs.gold import fingerprint_of
from spanwise.scoring.align import Aligner
from spanwise.scoring.result import measure

_Z = 1.96


@dataclass(frozen=True)
class Decision:
    question: Question
    verdict: str
    """One of the question's choices, or `fix`; or `add`, which leaves the question open."""
    record: Record | None = None


class Session(ABC):
    def __init__(
        self,
        task: Task,
        documents: Sequence[Document],
        questions: Sequence[Question],
        out: Path,
        subject: str,
    ) -> None:
        """`subject` tells this review from another, whose log must not be taken up."""
        self.task, self._documents, self._questions, self.out = task, documents, questions, out
        self._log, self._decisions = out.with_suffix(".decisions.jsonl"), list[Decision]()
        self._heading = {"version": FORMAT_VERSION, "review": subject}
        if self._log.exists():
            self._resume()
        elif taken := [path for path in self.outputs() if path.exists()]:
            raise UsageError(
                f"{taken[0]} exists, and a review never writes over gold; name another with -o"
            )

    @property
    def done(self) -> int:
        return sum(each.verdict != "add" for each in self._decisions)

    @property
    def step(self) -> int:
        return len(self._decisions)

    def state(self) -> View:
        question = self._questions[self.done] if self.done < len(self._questions) else None
        return {
            "step": self.step,
            "done": self.done,
            "total": len(self._questions),
            "item": question and self._item(question),
            "findings": list(self.findings()),
        }

    def decide(self, verdict: Any, record: Any) -> None:
        """It is on the disk when this returns."""
        before = self._decisions
        self._decisions = (
            before[:-1] if verdict == "undo" else [*before, self._decision(verdict, record)]
        )
        try:
            lines = (
                {"verdict": each.verdict, "record": to_jsonable_python(each.record)}
                for each in self._decisions
            )
            jsonl.write(self._log, [self._heading, *lines])
        except BaseException:
            self._decisions = before
            raise
        self.save()

    def outputs(self) -> list[Path]:
        return [self.out]

    @abstractmethod
    def save(self) -> None: ...
    @abstractmethod
    def findings(self) -> Iterator[str]: ...
    @abstractmethod
    def _sides(self, question: Question) -> list[tuple[str, list[Record]]]: ...

    def _editable(self, question: Question) -> Record | None:
        return question.predicted

    def _item(self, question: Question) -> View:
        document = self._documents[question.document]
        return {
            "id": str(document.id),
            "text": document.text,
            "context": document.context,
            "question": question.text,
            "type": question.type,
            "choices": question.choices,
            "sides": [
                (title, [record_view(r) for r in records])
                for title, records in self._sides(question)
            ],
            "record": to_jsonable_python(self._editable(question)),
        }

    def _decision(self, verdict: Any, record: Any) -> Decision:
        if self.done == len(self._questions):
            raise UsageError("every question is decided")
        question = self._questions[self.done]
        if verdict in list(question.choices):
            return Decision(question, verdict)
        if verdict not in ("add", "fix") or not isinstance(record, dict):
            raise UsageError("that is not an answer to this question")
        document = self._documents[question.document].model_copy(update={"records": [record]})
        once = self.task.model_copy(
            update={
                "fields": {
                    n: f.model_copy(update={"occurrences": "next"})
                    for n, f in self.task.fields.items()
                }
            }
        )
        for mention in unplaced(bound := bind(once, document)):
            raise UsageError(f"{quote(mention.text)} is not in the text; select the words there")
        return Decision(question, verdict, bound.records[0])

    def _by_document(self) -> dict[int, list[Decision]]:
        found = defaultdict(list)
        for each in self._decisions:
            found[each.question.document].append(each)
        return found

    def _resume(self) -> None:
        with expecting(self._log, "the decisions of a review"):
            heading, *lines = jsonl.read_objects(self._log)
            check_format(heading.value["version"])
            if heading.value["review"] != self._heading["review"]:
                raise UsageError(
                    f"{self.out} is from the review of another run; name another with -o"
                )
            for line in lines:
                self._decisions.append(self._decision(line.value["verdict"], line.value["record"]))


class OfExtraction(Session):
    """A document becomes gold once a person has gone through all of it."""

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
                update={
                    "records": self._confirmed(index),
                    "status": "ok",
                    "reason": None,
                    "rejected": [],
                    "usage": None,
                }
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
        counted = (
            f"{verdicts.count(v):,} {word}"
            for v, word in (
                ("accept", "accepted"),
                ("fix", "fixed"),
                ("reject", "rejected"),
                ("add", "added"),
            )
        )
        yield f"Records: {', '.join(counted)}."
        confirmed, total = verdicts.count("complete"), len(self._documents)
        yield f"{confirmed:,} of {total:,} documents are confirmed, in {self.out}."
        if confirmed < total:
            yield f"The others stay model-labelled, in {self._rest}."

    def _confirmed(self, index: int) -> list[Record]:
        kept = (
            d.question.predicted if d.verdict == "accept" else d.record
            for d in self._by_document()[index]
        )
        return [record for record in kept if record]

    def _sides(self, question: Question) -> list[tuple[str, list[Record]]]:
        if question.predicted:
            return [("The model says", [question.predicted])]
        return [("Confirmed", self._confirmed(question.document))]


class OfEvaluation(Session):
    """The model's records enter the gold only where a person has said that they are right."""

    def __init__(self, evaluation: Evaluation, out: Path) -> None:
        task, score = evaluation.task, evaluation.scores[0]
        self._evaluation, self._aligner = evaluation, Aligner(task, score)
        by_record = Aligner(task, score.model_copy(update={"unit": "record"}))
        self._amender = Amender(by_record)
        self._aligned = list(map(self._aligner.align, evaluation.gold, evaluation.predictions))
        self._stored = [each.to_dict() for each in evaluation.gold]
        questions = disagreements(by_record, evaluation.gold, evaluation.predictions)
        subject = fingerprint_of([*evaluation.gold, *evaluation.predictions]) + json.dumps(
            [score.match, len(questions)]
        )
        super().__init__(task, evaluation.gold, questions, out, subject)

    def save(self) -> None:
        changed = {index: each.to_dict() for index, each in self._changed().items()}
        jsonl.write(self.out, (changed.get(index, each) for index, each in enumerate(self._stored)))

    def findings(self) -> Iterator[str]:
        before, changed, said = (
            self._evaluation.headline,
            self._changed(),
            self._evaluation.predictions,
        )
        aligned = [
            self._aligner.align(changed[i], said[i]) if i in changed else each
            for i, each in enumerate(self._aligned)
        ]
        scored = sorted(
            (a for a in aligned if covers(self._aligner.score, a.gold)),
            key=lambda a: str(a.gold.id),
        )
        after = measure(self.task.name, self._aligner, scored, "")
        yield (
            f"{metric_of(before)}: {percent(before.score)} before, {percent(after.score)} "
            f"(95% interval {between(after.interval)}) with the decisions so far."
        )
        judged = [
            d.verdict in ("model", "both")
            for d in self._decisions
            if d.question.predicted and d.verdict != "add"
        ]
        if judged and before.tp is not None and before.fp and self._aligner.score.unit == "record":
            shares = _share_right(sum(judged), len(judged), before.fp)
            low, middle, high = (
                100 * (before.tp + share * before.fp) / (before.tp + before.fp) for share in shares
            )
            yield (
                f"Corrected precision: about {percent(middle)} "
                f"(95% interval {between((low, high))}), from a random {len(judged):,} of the "
                f"{before.fp:,} false positives. It was {percent(before.precision)}."
            )
        yield f"The new gold is {self.out}."

    def _changed(self) -> dict[int, Document]:
        """Each says in its `meta` what the person confirmed and what they removed."""
        changed = {}
        for index, decisions in self._by_document().items():
            gold = old = self._documents[index]
            for each in decisions:
                drop = each.question.missed if each.verdict in ("model", "fix") else None
                add = each.question.predicted if each.verdict in ("model", "both") else each.record
                records = self._amender.amended(
                    gold, self._evaluation.predictions[index], drop, add
                )
                gold = gold.model_copy(update={"records": records})
            notes = {
                "confirmed": [each for each in gold.records if each not in old.records],
                "removed": [each for each in old.records if each not in gold.records],
            }
            if any(notes.values()):
                changed[index] = gold.model_copy(
                    update={"meta": old.meta | {"review": to_jsonable_python(notes)}}
                )
        return changed

    def _editable(self, question: Question) -> Record | None:
        return self._amender.whole(question.missed or question.predicted or {})

    def _sides(self, question: Question) -> list[tuple[str, list[Record]]]:
        gold = self._documents[question.document]
        wanted = (
            ("The gold says", [question.missed])
            if question.missed
            else ("The gold has only", gold.records)
        )
        return [wanted, ("The model says", [question.predicted] if question.predicted else [])]


def _share_right(right: int, judged: int, total: int) -> tuple[float, float, float]:
    """Wilson's interval around the share, narrowed as the sample nears the whole."""
    share = right / judged
    if judged >= total:
        return share, share, share
    spread = _Z**2 * (total - judged) / (judged * (total - 1))
    centre = (share + spread / 2) / (1 + spread)
    half = math.sqrt(spread * share * (1 - share) + spread**2 / 4) / (1 + spread)
    return (
        max(centre - half, right / total),
        share,
        min(centre + half, 1 - (judged - right) / total),
    )
