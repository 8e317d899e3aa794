"""Convert a log of version 1, whose lines answer a fixed series of questions in turn.

Its heading has a hash of the documents, since the answers mean nothing for any others.
"""

import json
import random
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from spanwise.apps.review.labels import Labels, Row
from spanwise.apps.review.log import Line, Log
from spanwise.apps.review.outputs import digest
from spanwise.apps.review.subjects import Disagreements, Subject
from spanwise.apps.review.version_1.editor import GoldEditor
from spanwise.core.confidence import labels_only
from spanwise.core.document import REVIEW, Document
from spanwise.core.errors import UsageError
from spanwise.core.grounding.stored import as_gold
from spanwise.core.hashing import fingerprint_documents, fingerprint_labels
from spanwise.core.identity import REVIEWED
from spanwise.core.record import CONFIDENCE, Record
from spanwise.core.record_key import record_key
from spanwise.io.labelled import read_labelled
from spanwise.io.syntax.rows import expecting
from spanwise.io.tables.columns import plain
from spanwise.scoring.align import Aligner
from spanwise.scoring.analysis.errors import find_mistakes


class _Question(NamedTuple):
    key: str
    predicted: Record | None = None
    missed: Record | None = None


def convert_old_log(
    subject: Subject, log: Log, gold: Path, rest: Path
) -> tuple[dict[str, Labels], list[str]]:
    """Return the labels, and the hashes of those outputs that are still as the review left them."""
    heading, *answers = log.old_lines
    questions, subjects = _list_questions(subject)
    if heading.get("review") not in subjects:
        raise UsageError(
            f"{log.path} is from an earlier spanwise, and of other documents; resume it once with "
            "the very file that it was begun on, or name another gold with -o"
        )
    with expecting(log.path, "the decisions of a review"):
        records, done = _replay(subject, questions, answers)
    answered = defaultdict(list)
    for question in questions[:done]:
        answered[question.key].append(question)
    unfinished = {each.key for each in questions[done:]}
    labels = {
        key: Labels(
            "open" if key in unfinished else "confirmed",
            document=subject.without_model(key),
            rows=_to_rows(subject, key, its, answered[key]),
        )
        for key, its in records.items()
    }
    ours = [rest, *([gold] if gold.exists() and _is_untouched(subject, labels, gold) else [])]
    return labels, [digest(each.read_bytes()) for each in ours if each.exists()]


def _list_questions(subject: Subject) -> tuple[list[_Question], list[str]]:
    """Return the questions, and the hashes that the log's heading may have."""
    task, documents = subject.task, subject.documents
    if not isinstance(subject, Disagreements):
        asked = [_Question(k, r) for k, each in documents.items() for r in (*each.records, None)]
        read = subject.as_read
        forms = [read, *([_as_read_by_0_1(each, cell) for each in read] for cell in (str, plain))]
        return asked, [fingerprint_labels(task, each) for each in forms]
    aligner, evaluation = _aligner(subject), subject.evaluation
    asked = [
        _Question(key, each.predicted, each.missed)
        for key, gold in subject.gold.items()
        for each in find_mistakes(aligner, aligner.align(gold, documents[key]))
    ]
    random.Random(0).shuffle(asked)
    both = [*(labels_only(task, each) for each in evaluation.gold), *evaluation.predictions]
    return asked, [fingerprint_documents(both) + json.dumps([aligner.score.match, len(asked)])]


def _aligner(subject: Disagreements) -> Aligner:
    return Aligner(subject.task, subject.evaluation.scores[0].model_copy(update={"unit": "record"}))


def _as_read_by_0_1(document: Document, as_cell: Callable[[float], object]) -> Document:
    """That release read a table's first confidence into `meta`, as text or as a number."""
    if not document.records or CONFIDENCE not in document.records[0]:
        return document
    meta = {CONFIDENCE: as_cell(document.records[0][CONFIDENCE])} | document.meta
    return document.model_copy(update={"meta": meta})


def _replay(
    subject: Subject, questions: Sequence[_Question], answers: Sequence[Line]
) -> tuple[dict[str, list[Record]], int]:
    """Return the records of each document that was decided about, and how many questions were."""
    records: dict[str, list[Record]] = {}
    done = 0
    for answer in answers:
        (key, predicted, missed), verdict = questions[done], answer["verdict"]
        said, written = subject.documents[key], answer["record"]
        if written:
            (written,) = Document(text=said.text, records=[written]).records
        if isinstance(subject, Disagreements):
            gold = subject.gold[key].model_copy(
                update={"records": records.get(key, subject.gold[key].records)}
            )
            drop = missed if verdict in ("model", "fix") else None
            add = predicted if verdict in ("model", "both") else written
            records[key] = GoldEditor(_aligner(subject)).apply(gold, said, drop, add)
        else:
            its = records.get(key, said.records)
            its = [each for each in its if each is not predicted or verdict in ("accept", "add")]
            records[key] = [*its, written] if written else its
        done += verdict != "add"
    return records, done


def _to_rows(
    subject: Subject, key: str, records: Sequence[Record], answered: Sequence[_Question]
) -> tuple[Row, ...]:
    task = subject.task
    left = {record_key(task, each): each for each in records}
    asked = [record for each in answered for record in (each.predicted, each.missed)]
    rows = [
        replace(
            row,
            is_kept=left.pop(record_key(task, row.record), None) is not None,
            is_settled=row.record in asked,
        )
        for row in subject.propose_rows(key)
    ]
    return (*rows, *(Row(each, "person") for each in left.values()))


def _is_untouched(subject: Subject, labels: Mapping[str, Labels], gold: Path) -> bool:
    """Tell whether the gold has just the documents that the decisions give."""

    def describe(document: Document) -> Hashable:
        meta = {
            name: v
            for name, v in document.meta.items()
            if name not in (REVIEW, REVIEWED, CONFIDENCE)
        }
        keys = (
            record_key(subject.task, r, lambda m, _: [(m.span, m.text, m.ids)])
            for r in document.records
        )
        return (
            str(document.id).partition("~")[0],
            document.text,
            json.dumps(meta, default=str),
            frozenset(keys),
        )

    if not gold.stat().st_size:
        return True
    stored = (each.value for each in read_labelled(subject.task, gold, as_gold))
    made = (subject.make_gold(key, labels.get(key, Labels())) for key in subject.documents)
    return Counter(map(describe, stored)) == Counter(map(describe, filter(None, made)))
