"""A session is a review in progress. Its log of decisions determines everything else."""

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
from spanwise.extraction.provenance import labels_only
from spanwise.formats.syntax import jsonl
from spanwise.formats.syntax.rows import expecting
from spanwise.grounding.stored import as_gold, unplaced_mentions
from spanwise.grounding.validate import quote
from spanwise.report.pages.views import View, record_view
from spanwise.review.questions import Question


@dataclass(frozen=True)
class Decision:
    question: Question
    verdict: str
    """This is one of the question's choices, or `fix`, or `add`, which leaves it open."""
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
        """Start or resume a review.

        `subject` identifies it, so that no other review's log is used.
        """
        self.task = task
        self._documents = documents
        self._questions = questions
        self.out = out
        self._log = out.with_suffix(".decisions.jsonl")
        self._decisions = list[Decision]()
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
        """Record a decision, or undo the last one. It is saved to disk before this returns."""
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

    def _earlier_subjects(self) -> Iterator[str]:
        """Yield the subjects that earlier releases would have computed for this review."""
        return iter(())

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
        # A record that a person wrote or corrected is no longer one that the model was sure of.
        checked = labels_only(self.task, as_gold(self.task, document))
        if missing := unplaced_mentions(checked):
            raise UsageError(f"{quote(missing[0].text)} is not in the text; select the words there")
        return Decision(question, verdict, checked.records[0])

    def _by_document(self) -> dict[int, list[Decision]]:
        found = defaultdict(list)
        for each in self._decisions:
            found[each.question.document].append(each)
        return found

    def _resume(self) -> None:
        with expecting(self._log, "the decisions of a review"):
            heading, *lines = jsonl.read_objects(self._log)
            check_format(heading.value["version"])
            subject = heading.value["review"]
            if subject != self._heading["review"] and subject not in self._earlier_subjects():
                raise UsageError(
                    f"{self.out} is from the review of another run; name another with -o"
                )
            for line in lines:
                self._decisions.append(self._decision(line.value["verdict"], line.value["record"]))
