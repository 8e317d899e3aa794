"""Review the disagreements between a model and the gold, and amend the gold."""

import json
import math
from collections.abc import Iterator
from pathlib import Path

from pydantic_core import to_jsonable_python

from spanwise.core.document import REVIEW, Document, Record
from spanwise.evaluation.result import Evaluation
from spanwise.extraction.provenance import fingerprint_documents, labels_only
from spanwise.formats.syntax import jsonl
from spanwise.report.formatting import format_interval, format_metric, percent
from spanwise.review.questions import GoldEditor, Question, disagreements
from spanwise.review.session import Session
from spanwise.scoring.align import Aligner
from spanwise.scoring.result import measure

_Z = 1.96


class EvaluationReview(Session):
    """A model's record enters the gold only if the reviewer says that it is right."""

    def __init__(self, evaluation: Evaluation, out: Path) -> None:
        task = evaluation.task
        score = evaluation.scores[0]
        self._evaluation = evaluation
        self._aligner = Aligner(task, score)
        by_record = Aligner(task, score.model_copy(update={"unit": "record"}))
        self._editor = GoldEditor(by_record)
        self._aligned = list(map(self._aligner.align, evaluation.gold, evaluation.predictions))
        self._stored = [each.to_dict() for each in evaluation.gold]
        questions = disagreements(by_record, evaluation.gold, evaluation.predictions)
        gold = [labels_only(task, each) for each in evaluation.gold]
        subject = fingerprint_documents([*gold, *evaluation.predictions])
        subject += json.dumps([score.match, len(questions)])
        super().__init__(task, evaluation.gold, questions, out, subject)

    def save(self) -> None:
        changed = {index: each.to_dict() for index, each in self._amended_documents().items()}
        jsonl.write(self.out, (changed.get(index, each) for index, each in enumerate(self._stored)))

    def findings(self) -> Iterator[str]:
        before = self._evaluation.headline
        said = self._evaluation.predictions
        changed = self._amended_documents()
        aligned = [
            self._aligner.align(changed[i], said[i]) if i in changed else each
            for i, each in enumerate(self._aligned)
        ]
        covered = sorted(
            (a for a in aligned if self._aligner.score.covers(a.gold)),
            key=lambda a: str(a.gold.id),
        )
        after = measure(self.task.name, self._aligner, covered, "")
        yield (
            f"{format_metric(before)}: {percent(before.score)} before, {percent(after.score)} "
            f"(95% interval {format_interval(after.interval)}) with the decisions so far."
        )
        judged = [
            d.verdict in ("model", "both")
            for d in self._decisions
            if d.question.predicted and d.verdict != "add"
        ]
        if judged and before.tp is not None and before.fp and self._aligner.score.unit == "record":
            shares = _wilson_interval(sum(judged), len(judged), before.fp)
            low, middle, high = (
                100 * (before.tp + share * before.fp) / (before.tp + before.fp) for share in shares
            )
            yield (
                f"Corrected precision: about {percent(middle)} "
                f"(95% interval {format_interval((low, high))}), from a random {len(judged):,} "
                f"of the {before.fp:,} false positives. It was {percent(before.precision)}."
            )
        yield f"The new gold is {self.out}."

    def _amended_documents(self) -> dict[int, Document]:
        """Return the changed documents by position, each with its changes listed in `meta`."""
        changed = {}
        for index, decisions in self._by_document().items():
            gold = old = self._documents[index]
            for each in decisions:
                drop = each.question.missed if each.verdict in ("model", "fix") else None
                add = each.question.predicted if each.verdict in ("model", "both") else each.record
                records = self._editor.apply(gold, self._evaluation.predictions[index], drop, add)
                gold = gold.model_copy(update={"records": records})
            notes = {
                "confirmed": [each for each in gold.records if each not in old.records],
                "removed": [each for each in old.records if each not in gold.records],
            }
            if any(notes.values()):
                changed[index] = gold.model_copy(
                    update={"meta": old.meta | {REVIEW: to_jsonable_python(notes)}}
                )
        return changed

    def _editable(self, question: Question) -> Record | None:
        return self._editor.as_record(question.missed or question.predicted or {})

    def _sides(self, question: Question) -> list[tuple[str, list[Record]]]:
        gold = self._documents[question.document]
        wanted = (
            ("The gold says", [question.missed])
            if question.missed
            else ("The gold has only", gold.records)
        )
        return [wanted, ("The model says", [question.predicted] if question.predicted else [])]


def _wilson_interval(right: int, judged: int, total: int) -> tuple[float, float, float]:
    """Return the share that is right, between its 95% bounds, corrected for a finite total."""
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
