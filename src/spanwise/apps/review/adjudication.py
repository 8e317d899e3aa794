"""The review that settles where several people's labels differ, and makes one gold of them."""

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import combinations
from pathlib import Path

from networkx.utils import UnionFind
from pydantic_core import to_jsonable_python

from spanwise.apps.review.annotation import DocumentAnnotation, RecordRow, Rows
from spanwise.apps.review.editor import make_record_conflict_key
from spanwise.apps.review.subjects import DocumentsUnderReview
from spanwise.core.document import LABELLED_BY, REVIEW, Document
from spanwise.core.mention import Mention
from spanwise.core.record import Record
from spanwise.core.record_key import by_position, item_key, record_key
from spanwise.core.task import Score, Task
from spanwise.evaluation.agreement import read_copies
from spanwise.scoring.align import Aligner
from spanwise.scoring.analysis.verdicts import judge_records_against_gold


class Adjudication(DocumentsUnderReview):
    """The labelled documents of several people, for a further person to reconcile.

    A document that only one of them labelled, or on which all agree, is gold as it is. Any other
    becomes gold when it is confirmed.
    """

    name = "adjudication"
    is_gold_from_the_start = True

    def __init__(self, task: Task, files: Sequence[Path], annotator: str | None) -> None:
        by_file = read_copies(task, files)
        people = _name_people(files, list(by_file.values()))
        firsts = [next(iter(copies.values())) for copies in by_file.values()]
        super().__init__(task, firsts, annotator)
        self.documents = dict(zip(by_file, firsts, strict=True))
        self._copies = {
            key: {people[file]: document for file, document in copies.items()}
            for key, copies in by_file.items()
        }
        self._aligner = Aligner(task, Score(match="span"))
        self._merge_records = cache(self._merge_records_anew)

    def needs_review(self, key: str) -> bool:
        return any(row.side != "both" for row in self._merge_records(key))

    def list_sides(self, key: str) -> list[str]:
        return list(self._copies.get(key, ()))

    def list_records(self, key: str) -> list[Record]:
        return [row.record for row in self._merge_records(key)]

    def propose_rows(self, key: str) -> Rows:
        """Return everyone's records, with one number for those that are about the same thing."""
        rows = self._merge_records(key)
        disputed = [number for number, row in enumerate(rows) if row.side != "both"]
        rivals = UnionFind(disputed)
        for first, second in combinations(self.list_sides(key), 2):
            of_first = [n for n in disputed if first in rows[n].by and second not in rows[n].by]
            of_second = [n for n in disputed if second in rows[n].by and first not in rows[n].by]
            both = (
                self.documents[key].model_copy(update={"records": [rows[n].record for n in side]})
                for side in (of_first, of_second)
            )
            groups: dict[Hashable, list[int]] = defaultdict(list)
            judged = judge_records_against_gold(self._aligner, *both)
            for number, entry in zip([*of_first, *of_second], judged, strict=True):
                # The aligner does not tell records apart by their concepts or values.
                groups[make_record_conflict_key(self.task, entry.record)].append(number)
                if entry.dispute is not None:
                    groups[entry.dispute].append(number)
            for numbers in groups.values():
                rivals.union(*numbers)
        disputes = {number: min(group) for group in rivals.to_sets() for number in group}
        return tuple(replace(row, dispute=disputes.get(n)) for n, row in enumerate(rows))

    def merge_proposals(self, key: str, rows: Rows, proposed: Rows) -> Rows:
        """Begin a document anew, since its disagreements are no longer the same."""
        return proposed if key in self._copies else rows

    def make_gold(self, key: str, annotation: DocumentAnnotation) -> Document | None:
        """Return a gold document, whose `meta` says who had each record that was decided on."""
        notes: dict[str, object] = {LABELLED_BY: "|".join(self.list_sides(key))}
        if annotation.status != "confirmed":
            if self.needs_review(key) or key not in self._copies:
                return None
            return self._sign(self.strip_prediction(key), self.list_records(key), notes)
        decider = self.annotator or "adjudicator"
        decided: dict[str, list[object]] = {"confirmed": [], "removed": []}
        for row in annotation.rows:
            is_own = row.is_edited or row.side == "person"
            if row.side != "both" or is_own or not row.is_kept:
                entry = {"record": row.record, "by": [decider] if is_own else row.by}
                entry |= {"edited_from": row.by} if row.is_edited and row.by else {}
                decided["confirmed" if row.is_kept else "removed"].append(entry)
        notes[REVIEW] = to_jsonable_python({"decided_by": decider, **decided})
        return self._sign(self.strip_prediction(key), annotation.records, notes)

    def _merge_records_anew(self, key: str) -> Rows:
        """Return a row for each distinct record of a document, with the people who have it."""
        task = self.task
        holders: dict[Hashable, dict[str, Record]] = defaultdict(dict)
        answerers: dict[Hashable, set[str]] = defaultdict(set)
        for person, document in self._copies.get(key, {}).items():
            for record in document.records:
                holders[record_key(task, record, _key_by_place_and_meaning)][person] = record
                answerers[item_key(task, record)].add(person)
        rows = []
        for by_person in holders.values():
            record = next(iter(by_person.values()))
            # To leave out an answer that is needed is to skip its item, and not to disagree.
            asked = answerers[item_key(task, record)] if task.needs_answers else self._copies[key]
            is_agreed = len(by_person) == len(asked)
            row = RecordRow(record, "both" if is_agreed else "annotators", is_kept=is_agreed)
            rows.append(replace(row, by=tuple(by_person)))
        return tuple(rows)


def _key_by_place_and_meaning(mention: Mention, _: str | None) -> Sequence[Hashable]:
    return [(*by_position(mention), frozenset(mention.ids), mention.ends, mention.unit)]


def _name_people(files: Sequence[Path], texts: Sequence[Mapping[str, Document]]) -> dict[str, str]:
    """Name each file's author as its documents do, or else after the file."""
    signed, paths = {}, list(map(str, files))
    for path in paths:
        documents = (copies[path] for copies in texts if path in copies)
        names = {str(each.meta.get(LABELLED_BY) or "") for each in documents}
        signed[path] = (len(names) == 1 and names.pop()) or Path(path).stem
    is_distinct = len(set(signed.values())) == len(paths)
    return signed if is_distinct else dict(zip(paths, paths, strict=True))
