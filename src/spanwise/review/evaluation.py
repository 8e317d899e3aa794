"""The review of an evaluation's disagreements, which amends its gold."""

import json
import math
from collections.abc import Iterator
from pathlib import Path

from pydantic_core import to_jsonable_python

from spanwise.core.document import Document, Record
from spanwise.data.gold import fingerprint_of
from spanwise.evaluation.result import Evaluation, covers
from spanwise.formats.syntax import jsonl
from spanwise.report.terminal.scores import between, metric_of, percent
from spanwise.review.questions import Amender, Question, disagreements
from spanwise.review.session import Session
from spanwise.scoring.align import Aligner
from spanwise.scoring.result import measure

_Z = 1.96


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
        before, said = self._evaluation.headline, self._evaluation.predictions
        changed = self._changed()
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
