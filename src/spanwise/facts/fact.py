"""Facts, which records state in different words, and the statements that are their evidence."""

import json
import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice

from spanwise.core.document import SECTION
from spanwise.core.mention import Span
from spanwise.core.record import Record, mentions_in
from spanwise.facts.columns import format_text_hash
from spanwise.facts.conflicts import Conflicts
from spanwise.facts.estimates import Estimate
from spanwise.facts.store import FactStore, load_record
from spanwise.facts.verdict_files import Verdict
from spanwise.facts.verdicts import VerdictRow

SELECT_FACTS = "SELECT * FROM facts JOIN details USING (statement)"


@dataclass(frozen=True)
class FactEvidence:
    """One document's evidence for a fact: the extracted record, its sentence and its source."""

    document: str | int
    record: Record
    sentence: str
    """The sentences of the record's mentions. An ellipsis marks a gap between them."""
    spans: list[Span] = field(repr=False)
    """The offsets of the mentions in `sentence`."""
    confidence: float | None
    year: int | None
    page: int | None
    is_ocr: bool = field(repr=False)
    """Whether that page was read by OCR."""
    section: str | None
    pmid: str | None
    doi: str | None
    is_rejected: bool = field(repr=False)
    text_hash: str = field(repr=False)
    number: int = field(repr=False, compare=False)
    """The document's number in the store."""


class Fact:
    """A claim aggregated from the equivalent records extracted from one or more documents."""

    def __init__(self, store: FactStore, row: sqlite3.Row) -> None:
        self._store = store
        self._row = row
        self.key: bytes = row["fact"]
        self.rank: int = row["rank"]
        self.documents: int = row["documents"]
        """The number of distinct documents that state the fact."""
        self.found: int = row["found"]
        """That number, with the documents whose evidence was rejected."""
        self.records: int = row["records"]
        """The number of records that state the fact."""
        self.confidence: float | None = row["confidence"]
        """The highest confidence of its records."""
        self.link_score: float | None = row["link_score"]
        """The probability of the least sure link in its evidence."""
        self.near: int = row["near"]
        """The number of its documents in which a name was linked by a near name."""
        self.first_year: int | None = row["first_year"]
        self.last_year: int | None = row["last_year"]
        self.verdict: Verdict | None = row["verdict"]

    @classmethod
    def load(cls, store: FactStore, rank: int) -> "Fact":
        return cls(
            store, store.database.execute(f"{SELECT_FACTS} WHERE rank = ?", (rank,)).fetchone()
        )

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Fact) and (self._store, self.rank) == (other._store, other.rank)

    def __hash__(self) -> int:
        return hash(self.key)

    def __repr__(self) -> str:
        return f"Fact(record={self.record!r}, documents={self.documents})"

    @cached_property
    def record(self) -> Record:
        """Return the fields that make the fact, in the words that its records use most."""
        return self._store.grouping.select(load_record(self._row["record"]))

    @cached_property
    def evidence(self) -> list[FactEvidence]:
        """Return a statement from each distinct document that states the fact, the best first."""
        return self.list_best_evidence(self.documents)

    def list_best_evidence(self, count: int) -> list[FactEvidence]:
        return list(islice(self.stream_evidence(), min(count, self.documents)))

    def stream_evidence(self) -> Iterator[FactEvidence]:
        """Yield each document's statement: the best first, and the rejected ones last."""
        has_own_section = SECTION in self._store.grouping.task.all_fields
        query = """
            SELECT evidence.*, record, sentence, spans, page, is_ocr, pmid, doi, content
            FROM evidence JOIN details USING (statement) JOIN documents ON number = document
            WHERE fact = ? ORDER BY evidence.rowid
        """
        for row in self._store.database.execute(query, (self.key,)):
            record = load_record(row["record"])
            yield FactEvidence(
                *(json.loads(row["id"]), record, row["sentence"]),
                spans=[(start, end) for start, end in json.loads(row["spans"])],
                section=None if has_own_section else record.get(SECTION),
                is_ocr=bool(row["is_ocr"]),
                is_rejected=bool(row["is_rejected"]),
                text_hash=format_text_hash(row["content"]),
                number=row["document"],
                **{name: row[name] for name in ("confidence", "year", "page", "pmid", "doi")},
            )

    @property
    def years(self) -> list[int]:
        query = "SELECT DISTINCT year FROM evidence WHERE fact = ? AND year AND NOT is_rejected"
        return sorted(year for (year,) in self._store.database.execute(query, (self.key,)))

    @property
    def conflicts(self) -> list["Fact"]:
        """Return the facts that differ from it only in a label: the five most often stated."""
        ranks = self._store.conflicts.get(self.rank, Conflicts()).ranks
        return [Fact.load(self._store, rank) for rank in ranks]

    @property
    def conflict_count(self) -> int:
        return self._store.conflicts.get(self.rank, Conflicts()).total

    @property
    def judgement(self) -> VerdictRow | None:
        """Return the row of the verdicts that decides about the fact, if any does."""
        ruling = self._store.rulings.get(self.key)
        return ruling.of_fact if ruling else None

    @property
    def note(self) -> str | None:
        return (self.judgement.note or None) if self.judgement else None

    @property
    def is_unlinked(self) -> bool:
        """Tell whether a name was looked up, and got no id."""
        return any(mention.link and not mention.ids for mention in mentions_in(self.record))

    @property
    def unsure_link(self) -> str | None:
        """Say why the fact's concepts need a look, if they do."""
        near = f"{self.near:,} of {self.documents:,} by a near name" if self.near else None
        return "; ".join(filter(None, ["a name has no id" * self.is_unlinked, near])) or None

    @cached_property
    def estimate(self) -> Estimate | None:
        """Return how many documents really state the fact, if there is a gold sample."""
        return self._store.sample.estimate(self.key) if self._store.sample else None

    @property
    def sums(self) -> dict[tuple[str, str], float]:
        """Return the sum of each field of money that is no part of the fact, in each currency."""
        query = "SELECT field, unit, value FROM sums WHERE fact = ?"
        rows = self._store.database.execute(query, (self.key,)) if self._store.sum_columns else ()
        return {(name, unit): value for name, unit, value in rows}
