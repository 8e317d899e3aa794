"""Convert a review log of version 1, whose lines answer a fixed series of questions in turn.

Its heading has a hash of the documents, since the answers mean nothing for any others.
"""

import json
import random
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from spanwise.apps.review.annotation import DocumentAnnotation, RecordRow, Rows
from spanwise.apps.review.decisions import DecisionLog, hash_content
from spanwise.apps.review.disagreements import Disagreements
from spanwise.apps.review.journal import LogLine
from spanwise.apps.review.subjects import DocumentsUnderReview
from spanwise.core.confidence import drop_document_confidences
from spanwise.core.document import REVIEW, Document
from spanwise.core.errors import UsageError
from spanwise.core.grounding.stored import validate_gold
from spanwise.core.hashing import fingerprint_documents, fingerprint_labels
from spanwise.core.identity import REVIEWED
from spanwise.core.mention import Mention
from spanwise.core.record import CONFIDENCE, Record
from spanwise.core.record_key import RecordKeyBuilder, item_key, record_key
from spanwise.io.labelled import read_labelled
from spanwise.io.syntax.rows import expecting_data_layout
from spanwise.io.tables.columns import cell_to_json_value
from spanwise.scoring.align import Aligner
from spanwise.scoring.analysis.errors import classify_prediction_mistakes
from spanwise.scoring.matchers import choose_mention_matcher


class _LegacyReviewQuestion(NamedTuple):
    """A question in a version 1 review log: whether a record is right, or any is missing."""

    key: str
    predicted: Record | None = None
    missed: Record | None = None


def convert_legacy_review_log(
    subject: DocumentsUnderReview, log: DecisionLog, gold: Path, model_labelled: Path
) -> tuple[dict[str, DocumentAnnotation], list[str]]:
    """Convert a version 1 review log to annotations, by document key.

    Also return the hashes of the review's output files that nobody else has changed.
    """
    heading, *answers = log.old_lines
    questions, hashes = _list_legacy_review_questions(subject)
    if heading.get("review") not in hashes:
        raise UsageError(
            f"{log.path} is from an earlier spanwise, and of other documents; resume it once with "
            "the very file that it was begun on, or name another gold with -o"
        )
    with expecting_data_layout(log.path, "the decisions of a review"):
        records, done = _replay_review_log(subject, questions, answers)
    answered = defaultdict(list)
    for question in questions[:done]:
        answered[question.key].append(question)
    unfinished = {question.key for question in questions[done:]}
    annotations = {
        key: DocumentAnnotation(
            "open" if key in unfinished else "confirmed",
            document=subject.strip_prediction(key),
            rows=_legacy_answers_to_review_rows(subject, key, kept, answered[key]),
        )
        for key, kept in records.items()
    }
    untouched = [model_labelled]
    if gold.exists() and _gold_file_matches_review_log(subject, annotations, gold):
        untouched.append(gold)
    return annotations, [hash_content(path.read_bytes()) for path in untouched if path.exists()]


def _list_legacy_review_questions(
    subject: DocumentsUnderReview,
) -> tuple[list[_LegacyReviewQuestion], list[str]]:
    """Rebuild a version 1 review's questions, and the input hashes that its log may carry."""
    task, documents = subject.task, subject.documents
    if not isinstance(subject, Disagreements):
        asked = [
            _LegacyReviewQuestion(key, record)
            for key, document in documents.items()
            for record in (*document.records, None)
        ]
        forms = [subject.as_read]
        for as_cell in (str, cell_to_json_value):
            forms.append(
                [_add_legacy_confidence_meta(document, as_cell) for document in subject.as_read]
            )
        return asked, [fingerprint_labels(task, form) for form in forms]
    aligner, evaluation = _make_record_aligner(subject), subject.evaluation
    asked = [
        _LegacyReviewQuestion(key, mistake.predicted, mistake.missed)
        for key, gold in subject.gold.items()
        for mistake in classify_prediction_mistakes(aligner, aligner.align(gold, documents[key]))
    ]
    random.Random(0).shuffle(asked)
    both = [
        *(drop_document_confidences(task, document) for document in evaluation.gold),
        *evaluation.predictions,
    ]
    return asked, [fingerprint_documents(both) + json.dumps([aligner.score.match, len(asked)])]


def _make_record_aligner(subject: Disagreements) -> Aligner:
    return Aligner(subject.task, subject.evaluation.scores[0].model_copy(update={"unit": "record"}))


def _add_legacy_confidence_meta(document: Document, as_cell: Callable[[float], object]) -> Document:
    """Copy a document's first confidence into `meta` as spanwise 0.1 did, to match old hashes."""
    if not document.records or CONFIDENCE not in document.records[0]:
        return document
    meta = {CONFIDENCE: as_cell(document.records[0][CONFIDENCE])} | document.meta
    return document.model_copy(update={"meta": meta})


def _replay_review_log(
    subject: DocumentsUnderReview,
    questions: Sequence[_LegacyReviewQuestion],
    answers: Sequence[LogLine],
) -> tuple[dict[str, list[Record]], int]:
    """Replay a version 1 review log into each document's records, and count the questions done."""
    records: dict[str, list[Record]] = {}
    done = 0
    for answer in answers:
        (key, predicted, missed), verdict = questions[done], answer["verdict"]
        document, written = subject.documents[key], answer["record"]
        if written:
            (written,) = Document(text=document.text, records=[written]).records
        if isinstance(subject, Disagreements):
            gold = subject.gold[key]
            gold = gold.model_copy(update={"records": records.get(key, gold.records)})
            drop = missed if verdict in ("model", "fix") else None
            add = predicted if verdict in ("model", "both") else written
            records[key] = _LegacyGoldEditor(_make_record_aligner(subject)).apply(
                gold, document, drop, add
            )
        else:
            kept = records.get(key, document.records)
            if verdict not in ("accept", "add"):
                kept = [record for record in kept if record is not predicted]
            records[key] = [*kept, written] if written else kept
        done += verdict != "add"
    return records, done


def _legacy_answers_to_review_rows(
    subject: DocumentsUnderReview,
    key: str,
    records: Sequence[Record],
    answered: Sequence[_LegacyReviewQuestion],
) -> Rows:
    task = subject.task
    left = {record_key(task, record): record for record in records}
    asked = [record for question in answered for record in (question.predicted, question.missed)]
    rows = [
        replace(
            row,
            is_kept=left.pop(record_key(task, row.record), None) is not None,
            is_settled=row.record in asked,
        )
        for row in subject.propose_rows(key)
    ]
    return (*rows, *(RecordRow(record, "person") for record in left.values()))


def _gold_file_matches_review_log(
    subject: DocumentsUnderReview, annotations: Mapping[str, DocumentAnnotation], gold: Path
) -> bool:
    """Tell whether a gold file holds exactly the documents that a review's decisions produce."""

    def identify(mention: Mention, _: str | None) -> list[Hashable]:
        return [(mention.span, mention.text, mention.ids)]

    def describe(document: Document) -> Hashable:
        ignored = REVIEW, REVIEWED, CONFIDENCE
        meta = {name: value for name, value in document.meta.items() if name not in ignored}
        keys = frozenset(record_key(subject.task, record, identify) for record in document.records)
        name = str(document.id).partition("~")[0]
        return name, document.text, json.dumps(meta, default=str), keys

    if not gold.stat().st_size:
        return True
    stored = (located.value for located in read_labelled(subject.task, gold, validate_gold))
    expected = (
        subject.make_gold(key, annotations.get(key, DocumentAnnotation()))
        for key in subject.documents
    )
    return Counter(map(describe, stored)) == Counter(map(describe, filter(None, expected)))


class _LegacyGoldEditor:
    """An editor that applies the decisions of a version 1 review log to gold records.

    It adds or removes a scored unit, which is a record or one member of a list in a record.
    """

    def __init__(self, aligner: Aligner) -> None:
        self._aligner = aligner
        self._task = aligner.task

    def apply(
        self, gold: Document, predicted: Document, drop: Record | None, add: Record | None
    ) -> list[Record]:
        records = self._remove(gold, drop) if drop else list(gold.records)
        if add:
            records = self._add(records, add)
        if self._task.needs_answers and (unit := add or drop):
            records = self._keep_item_answered(records, predicted, self._task.item_of(unit))
        return records

    def _to_record(self, unit: Record) -> Record:
        """Rebuild a whole record from a scored part, by wrapping its lone members in lists."""
        fields = [*self._task.all_fields, CONFIDENCE]
        members = self._find_single_members(unit)
        record = {name: value for name, value in unit.items() if name in fields}
        return record | {name: [record[name]] for name in members}

    def _find_single_members(self, unit: Record) -> list[str]:
        """Name the list fields in which a scored part of a record has one member, not a list."""
        lists = (name for name, field in self._task.fields.items() if field.is_list)
        return [name for name in lists if isinstance(unit.get(name), dict)]

    def _remove(self, gold: Document, unit: Record) -> list[Record]:
        """Return a gold document's records without `unit`: a record, or a list member of one.

        If the score counts equal records once, every record that equals it is removed.
        """
        score = self._aligner.score
        entered = self._find_single_members(unit)
        matcher = choose_mention_matcher(score.match, gold, self._task.all_fields)

        def make_key(record: Record) -> Any:
            if score.counts_once:
                return self._aligner.scored.keys(record, matcher)
            return RecordKeyBuilder(self._aligner.scored.fields).keys(record)

        if not entered:
            return [record for record in gold.records if make_key(record) != make_key(unit)]
        name = entered[0]

        def remove_member(record: Record) -> Record:
            members, removed = record.get(name, ()), make_key(unit)
            kept = [member for member in members if make_key(record | {name: member}) != removed]
            return record | {name: kept}

        return list(map(remove_member, gold.records))

    def _add(self, records: list[Record], unit: Record) -> list[Record]:
        """Add a record to the gold, merging its lists into a matching record if there is one."""
        record = self._to_record(unit)
        fields = self._task.fields
        lists = {name for name, field in fields.items() if field.is_list and field.kind == "group"}
        if not lists:
            return [*records, record]
        head = {name: field for name, field in fields.items() if name not in lists}
        key = record_key(self._task, record, fields=head)
        for index, other in enumerate(records):
            if record_key(self._task, other, fields=head) == key:
                merged = dict(other)
                for name in lists:
                    old = other.get(name, ())
                    merged[name] = [*old, *(new for new in record.get(name, ()) if new not in old)]
                return [*records[:index], merged, *records[index + 1 :]]
        return [*records, record]

    def _keep_item_answered(
        self, records: list[Record], predicted: Document, item: Record
    ) -> list[Record]:
        """Ensure that an item to be labelled, such as an entity pair, still has a gold answer.

        The model's answer is taken if there is no other. A negative answer is dropped once the item
        has a positive one.
        """

        def find_answers(among: Sequence[Record]) -> list[Record]:
            key = item_key(self._task, item)
            return [record for record in among if item_key(self._task, record) == key]

        answers = find_answers(records) or find_answers(predicted.records)
        negative = self._aligner.score.ignore
        positive = [
            record for record in answers if not any(label in record.values() for label in negative)
        ]
        kept = (positive or answers) if self._task.many else answers[-1:]
        return [record for record in records if record not in answers] + kept
