"""Count facts in a temporary database, so that the memory does not grow with the records."""

import json
import sqlite3
import weakref
from collections.abc import Callable, Iterator
from functools import partial
from itertools import groupby
from operator import itemgetter
from typing import Any

from pydantic_core import to_json

from spanwise.core.document import Document
from spanwise.core.record import (
    CONFIDENCE,
    Record,
    list_alternative_mention_spans,
    mentions_in,
    parse_mentions_from_json,
    replace_mentions,
)
from spanwise.facts import papers
from spanwise.facts.conflicts import (
    Conflicts,
    drop_label_fields,
    find_conflicts,
    make_unlabelled_keys,
)
from spanwise.facts.grouping import Grouping, add_periods, split_composite_mentions
from spanwise.facts.sample import GoldSample
from spanwise.facts.verdicts import DocumentNames, Ruling, VerdictRow, VerdictTable
from spanwise.io.evidence import EvidenceFinder
from spanwise.io.tables.cells import Column, record_to_spreadsheet_cells, task_fields_to_columns

_SCHEMA = """
PRAGMA journal_mode = OFF;
PRAGMA cache_size = -65536;
CREATE TABLE statements (
    statement INTEGER PRIMARY KEY, fact, document, wording, confidence, link_score, is_near,
    is_split, is_ambiguous, length, is_rejected,
    judged -- The key of its fact in the table of verdicts, which may be about finer facts.
);
CREATE TABLE refusals (judged, document);
CREATE TABLE details (
    statement INTEGER PRIMARY KEY, record, sentence, spans, page, is_ocr, is_part
);
CREATE TABLE amounts (statement, field, unit, value);
CREATE TABLE rulings (fact PRIMARY KEY, verdict);
"""
_COUNT = """
CREATE INDEX statements_by_document ON statements (document);
CREATE INDEX refusals_by_fact ON refusals (judged);

-- To reject a text's evidence is to reject its paper's.
UPDATE statements SET is_rejected = TRUE WHERE EXISTS (SELECT * FROM refusals)
    AND (judged, (SELECT paper FROM documents WHERE number = document))
        IN (SELECT judged, paper FROM refusals JOIN documents ON number = document);

-- A paper's best evidence is confident, in one sentence, surely placed, closely linked and short.
CREATE TABLE evidence AS SELECT * FROM (
    SELECT fact, statement, document, confidence, link_score, is_near, is_rejected, year, id,
        is_split, is_ambiguous, length,
        row_number() OVER paper AS place, sum(NOT is_rejected) OVER whole AS records
    FROM statements JOIN documents ON number = document WHERE is_counted
    WINDOW whole AS (PARTITION BY fact, paper),
        paper AS (whole ORDER BY {quality}, content, statement)
) WHERE place = 1 ORDER BY fact, {quality};
CREATE INDEX evidence_by_fact ON evidence (fact);

CREATE TABLE wordings AS SELECT fact, wording, statement FROM (
    SELECT fact, wording, min(statement) AS statement, row_number() OVER (
        PARTITION BY fact ORDER BY sum(is_counted) DESC, min(id), wording) AS place
    FROM statements JOIN documents ON number = document WHERE is_counted OR is_sample
    GROUP BY fact, wording
) WHERE place = 1;

CREATE TABLE facts (
    rank INTEGER PRIMARY KEY, fact UNIQUE, statement, found, documents, records, confidence,
    link_score, near, first_year, last_year, verdict
);
INSERT INTO facts SELECT
    NULL, fact, wordings.statement, count(document),
    count(document) FILTER (WHERE NOT is_rejected) AS n,
    coalesce(sum(records), 0) AS all_records,
    max(confidence) FILTER (WHERE NOT is_rejected),
    min(link_score) FILTER (WHERE NOT is_rejected),
    count(*) FILTER (WHERE is_near AND NOT is_rejected),
    min(year) FILTER (WHERE NOT is_rejected),
    max(year) FILTER (WHERE NOT is_rejected),
    CASE WHEN min(is_rejected) THEN 'rejected' ELSE verdict END
FROM wordings LEFT JOIN evidence USING (fact) LEFT JOIN rulings USING (fact)
GROUP BY fact ORDER BY n DESC, all_records DESC, lower(wording), fact;
DROP TABLE wordings;
""".format(
    quality="is_rejected, coalesce(confidence, 0) DESC, is_split, is_ambiguous, "
    "coalesce(link_score, 1) DESC, length, id"
)


class FactStore:
    """The statements of many documents. After `count`, it has their facts and best evidence."""

    def __init__(self, grouping: Grouping, verdicts: VerdictTable | None) -> None:
        self.grouping = grouping
        self.verdicts = verdicts
        self.database = sqlite3.connect("", check_same_thread=False)
        weakref.finalize(self, self.database.close)
        self.database.row_factory = sqlite3.Row
        self.database.executescript(_SCHEMA + papers.SCHEMA)
        self.columns: dict[Column, Any] = dict.fromkeys(task_fields_to_columns(grouping.fields))
        """The columns of the fields, and any that a mention adds, such as its id."""
        self.rulings: dict[bytes, Ruling] = {}
        """The row of the verdicts that decides about each fact."""
        self.evidence_rows: dict[tuple[bytes, int], VerdictRow] = {}
        """The row of the verdicts about each fact's evidence in a document."""
        self.conflicts: dict[int, Conflicts] = {}
        self.sum_columns: list[tuple[str, str]] = []
        """Each field of money that is summed, with each of its currencies."""
        self.sample: GoldSample | None = None
        groupings = [grouping, *([verdicts.grouping] if verdicts else [])]
        self._periods = {name: each for one in groupings for name, each in one.periods.items()}
        self._names = list({name: None for one in groupings for name in one.fields})
        self._summed = [
            name
            for name, field in grouping.task.all_fields.items()
            if field.value == "money" and name not in grouping.fields
        ]

    def add(self, document: Document, *, is_sample: bool = False) -> None:
        number = papers.add_document(self.database, document, is_sample=is_sample)
        finder = EvidenceFinder(document)
        rule: Callable[[Record], Ruling] = Ruling
        if self.verdicts:
            rule = partial(self.verdicts.apply, document=DocumentNames.of(document))
        for whole in add_periods(document, self._periods):
            if self.grouping.select(whole) or self.grouping.periods:
                sentence, spans = finder.excerpt(whole)
                page = finder.page(whole)
                parts = list(split_composite_mentions(whole, self._names))
                is_ocr = page in finder.ocr_pages
                details = sentence, json.dumps(spans), page, is_ocr, len(parts) > 1
                for part in parts:
                    self._add_statement(number, rule(part), details, is_sample=is_sample)

    def _add_statement(
        self, document: int, ruling: Ruling, details: tuple[Any, ...], *, is_sample: bool
    ) -> None:
        record, sentence = ruling.record, details[0]
        own, fact = self.grouping.select(record), self.grouping.make_key(record)
        links = [mention.link for mention in mentions_in(record) if mention.ids and mention.link]
        judged = fact if self.verdicts else None
        if self.verdicts and self.verdicts.is_finer:
            judged = self.verdicts.grouping.make_key(record)
        values = (
            *(fact, document, repr(list(replace_mentions(own, str).values()))),
            None if self.grouping.task.has_confidence_field else record.get(CONFIDENCE),
            min((link.score for link in links if link.score is not None), default=None),
            any(link.method == "nearest" for link in links),
            *(" … " in sentence, bool(list_alternative_mention_spans(record)), len(sentence)),
            self._note_ruling(fact, document, ruling, is_sample=is_sample),
            judged,
        )
        execute = self.database.execute
        if ruling.of_evidence and ruling.of_evidence.verdict == "rejected" and not is_sample:
            execute("INSERT INTO refusals VALUES (?, ?)", (judged, document))
        statement = execute(
            "INSERT INTO statements VALUES (NULL" + ", ?" * 11 + ")", values
        ).lastrowid
        execute(
            "INSERT INTO details VALUES (?, ?, ?, ?, ?, ?, ?)",
            (statement, to_json(record), *details),
        )
        self.columns |= record_to_spreadsheet_cells(own)
        for name in self._summed:
            for mention in mentions_in(record.get(name)):
                if isinstance(mention.value, int | float):
                    amount = statement, name, mention.unit or "", float(mention.value)
                    execute("INSERT INTO amounts VALUES (?, ?, ?, ?)", amount)

    def _note_ruling(self, fact: bytes, document: int, ruling: Ruling, *, is_sample: bool) -> bool:
        """Remember what the verdicts say about a statement, and tell whether they reject it."""
        row, is_finer = ruling.of_fact, bool(self.verdicts and self.verdicts.is_finer)
        # To reject one of the finer facts in a group is to reject some of the group's evidence.
        is_rejected = bool(row and is_finer and row.verdict == "rejected")
        earlier = self.rulings.get(fact)
        if row and not is_finer and (not earlier or _rank_ruling(ruling) > _rank_ruling(earlier)):
            self.rulings[fact] = ruling
        if row and is_finer and row.verdict == "accepted":
            self.rulings[fact] = Ruling(ruling.record, VerdictRow(row.record, "accepted"))
        if ruling.of_evidence and not is_sample:
            self.evidence_rows[fact, document] = ruling.of_evidence
        return is_rejected

    def count(self) -> None:
        verdicts = (
            (fact, each.of_fact and each.of_fact.verdict) for fact, each in self.rulings.items()
        )
        self.database.executemany("INSERT INTO rulings VALUES (?, ?)", verdicts)
        papers.assign_papers(self.database)
        self.database.executescript(_COUNT)
        self._find_conflicts()
        self.database.executescript("""
            CREATE TABLE sums AS SELECT fact, field, unit, sum(value) AS value FROM (
                SELECT DISTINCT fact, paper, field, unit, value
                FROM amounts JOIN statements USING (statement) JOIN documents ON number = document
                WHERE is_counted AND NOT is_rejected
            ) GROUP BY fact, field, unit;
            CREATE INDEX sums_by_fact ON sums (fact);
        """)
        query = "SELECT field, unit FROM sums GROUP BY field, unit ORDER BY field, count(*) DESC"
        self.sum_columns = list(map(tuple, self.database.execute(query)))

    def find_evidence_row(self, fact: bytes, document: int) -> VerdictRow | None:
        """Return the row about a fact's evidence in any text of a document's paper."""
        query = """
            SELECT number FROM refusals JOIN documents ON number = document
            WHERE judged = ? AND paper = (SELECT paper FROM documents WHERE number = ?)
        """
        (number,) = self.database.execute(query, (fact, document)).fetchone() or (document,)
        return self.evidence_rows.get((fact, number))

    def list_statements(self, fact: bytes, document: int) -> Iterator[tuple[Record, bool]]:
        """Yield a document's records of a fact, and whether each is only a part of its record."""
        query = """
            SELECT * FROM statements JOIN details USING (statement) WHERE document = ? AND fact = ?
        """
        for row in self.database.execute(query, (document, fact)):
            yield load_record(row["record"]), bool(row["is_part"])

    def _find_conflicts(self) -> None:
        grouping, database = self.grouping, self.database
        unlabelled = drop_label_fields(grouping.fields)
        if unlabelled == grouping.fields or unlabelled.keys() <= grouping.periods.keys():
            return
        database.execute("CREATE TABLE rivals (key, rank)")
        query = "SELECT rank, record FROM facts JOIN details USING (statement)"
        for rank, stored in database.execute(
            f"{query} WHERE verdict IS NOT 'rejected' AND documents"
        ):
            keys = make_unlabelled_keys(grouping, unlabelled, load_record(stored))
            database.executemany("INSERT INTO rivals VALUES (?, ?)", ((key, rank) for key in keys))
        rows = database.execute("""
            SELECT key, rank, record
            FROM rivals JOIN facts USING (rank) JOIN details USING (statement)
            WHERE key IN (SELECT key FROM rivals GROUP BY key HAVING count(*) > 1) ORDER BY key
        """)
        for _, group in groupby(rows, itemgetter(0)):
            rivals = {rank: load_record(stored) for _, rank, stored in group}
            for rank, others, total in find_conflicts(rivals, grouping.fields):
                self.conflicts[rank] = self.conflicts.get(rank, Conflicts()).add(others, total)


def load_record(stored: bytes) -> Record:
    return {name: parse_mentions_from_json(value) for name, value in json.loads(stored).items()}


def _rank_ruling(ruling: Ruling) -> tuple[bool, ...]:
    """Rank the rows that have come to mean one fact. One good reason to accept it is enough."""
    verdict = ruling.of_fact and ruling.of_fact.verdict
    return verdict is not None, ruling.is_direct, verdict == "accepted"
