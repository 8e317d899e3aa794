"""Keep documents in a database, and work out there which of them count, and as which paper."""

import json
import sqlite3
from array import array
from collections.abc import Iterator
from itertools import groupby, pairwise
from operator import itemgetter

from spanwise.core.document import Document
from spanwise.core.identity import (
    REVIEWED,
    find_paper_ids,
    group_documents_by_paper,
    hash_content,
    hash_folded_text,
    is_pubmed_deletion_notice,
)
from spanwise.core.record import CONFIDENCE
from spanwise.facts.grouping import find_publication_year

SCHEMA = """
CREATE TABLE documents (
    number INTEGER PRIMARY KEY, id, content, text, pmid, pmcid, doi, year, is_ok, is_reviewed,
    is_sample,  -- It is of the gold sample, and so is not counted.
    paper,      -- It is null if the document is outdated.
    is_counted, -- No copy that is more trusted takes its place.
    is_model    -- It has no copy that is less trusted.
);
CREATE TABLE bodies (number INTEGER PRIMARY KEY, body);
"""
_NUMBER = "number"


def add_document(database: sqlite3.Connection, document: Document, *, is_sample: bool) -> int:
    """Store a document without its records, as a paper of its own, and return its number."""
    ids, is_current = find_paper_ids(document), not is_pubmed_deletion_notice(document)
    values = (
        *(json.dumps(document.id), hash_content(document), hash_folded_text(document)),
        *(ids.get("pmid"), ids.get("pmcid"), ids.get("doi"), find_publication_year(document)),
        *(document.status == "ok", str(document.meta.get(REVIEWED)).lower() == "true", is_sample),
        *[is_current and not is_sample] * 2,
    )
    number = database.execute(
        "INSERT INTO documents VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, NULL, ?, ?)", values
    ).lastrowid
    assert number
    # One stand-in for the records names the document, and says if they are a model's.
    has_confidence = any(CONFIDENCE in record for record in document.records)
    stand_in = {_NUMBER: number} | ({CONFIDENCE: 1} if has_confidence else {})
    bare = document.model_copy(update={"records": [stand_in], "rejected": [], "entities": []})
    database.execute("INSERT INTO bodies VALUES (?, ?)", (number, json.dumps(bare.to_dict())))
    return number


def load_document(database: sqlite3.Connection, number: int) -> Document:
    """Return a stored document, without any records."""
    return _load_with_stand_in(database, number).model_copy(update={"records": []})


def _load_with_stand_in(database: sqlite3.Connection, number: int) -> Document:
    (body,) = database.execute("SELECT body FROM bodies WHERE number = ?", (number,)).fetchone()
    return Document.model_validate(json.loads(body))


def assign_papers(database: sqlite3.Connection) -> None:
    """Apply the rules of `core/identity.py`. Only documents that share an identifier are loaded."""
    database.execute("UPDATE documents SET paper = number WHERE is_counted")
    for numbers in _list_related_documents(database):
        related = [_load_with_stand_in(database, number) for number in numbers]
        rows: dict[int, tuple[object, ...]] = dict.fromkeys(numbers, (None, False, False, None))
        for paper in group_documents_by_paper(related):
            first = paper.counted[0].records[0][_NUMBER]
            counted = {each.records[0][_NUMBER]: each for each in paper.counted}
            modelled = {each.records[0][_NUMBER]: each for each in paper.least_trusted}
            for number, document in (modelled | counted).items():
                year = find_publication_year(document)
                rows[number] = first, number in counted, number in modelled, year
        database.executemany(
            "UPDATE documents SET paper = ?, is_counted = ?, is_model = ?, year = ? "
            "WHERE number = ?",
            ((*row, number) for number, row in rows.items()),
        )


def _list_related_documents(database: sqlite3.Connection) -> Iterator[list[int]]:
    """Yield each set of several documents that identifiers or equal texts connect."""
    (last,) = database.execute("SELECT coalesce(max(number), 0) FROM documents").fetchone()
    parents = array("q", range(last + 1))

    def find_root(number: int) -> int:
        while parents[number] != number:
            parents[number] = parents[parents[number]]
            number = parents[number]
        return number

    for column in ("pmid", "pmcid", "doi", "text"):
        rows = database.execute(
            f"SELECT {column}, number FROM documents WHERE {column} IS NOT NULL AND NOT is_sample "
            f"ORDER BY {column}"
        )
        for _, same in groupby(rows, itemgetter(0)):
            for (_, earlier), (_, number) in pairwise(same):
                parents[find_root(number)] = find_root(earlier)
    joined = sorted((n for n in range(last + 1) if parents[n] != n), key=find_root)
    for root, others in groupby(joined, find_root):
        yield [root, *others]
