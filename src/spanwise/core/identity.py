"""Tell when two documents are the same, and which of them counts.

Appending, counting facts and reviewing all go by these rules. None depends on the documents' order.

- Documents are *copies* if an extractor reads the same in both, and they are not of two papers.
- Documents are of one *paper* if they share an id, such as a PMID, and no stronger id differs.
- Of a paper's citations, only the newest *version* counts, and none once it has been deleted.
- Of copies, a person's outranks a model's.
- A new text *replaces* an earlier one of its name, unless that name is shared by several rows.
"""

import hashlib
import json
import re
import unicodedata
from collections import defaultdict
from collections.abc import Hashable, Sequence
from typing import NamedTuple

from spanwise.core.document import Document
from spanwise.core.record import CONFIDENCE, map_mentions
from spanwise.core.text.words import fold

PMID_VERSION, REVISED, DELETED = "pmid_version", "revised", "deleted_from_pubmed"
"""Under these keys, the `meta` of a PubMed citation says how new it is."""
REVIEWED = "confirmed_in_review"
"""This key of `meta` is true if a person has confirmed the document's records."""

_PAPER_IDS = {
    "pmid": re.compile(r"\A(?:pmid:? ?)?([1-9]\d*)(?:\.0)?\Z"),
    "pmcid": re.compile(r"\A(?:pmc)?([1-9]\d*)\Z"),
    "doi": re.compile(r"(10\.\d+/\S+)\Z"),
}
_LONGEST_ID = 300
_MARKS = (*_PAPER_IDS, "text")
"""Papers are told apart by these, from the strongest to the weakest."""


class Version(NamedTuple):
    """How new a PubMed citation is. The greater of two is the newer."""

    number: int
    is_deleted: bool
    revised: str


class Copy(NamedTuple):
    """What tells one text of a name or a PMID from another."""

    content: str
    version: Version | None

    @classmethod
    def of(cls, document: Document) -> "Copy":
        return cls(content_of(document), version_of(document))


def content_of(document: Document) -> str:
    """Hash what an extractor reads of a document. Review logs store these hashes."""
    items = map_mentions(document.given, lambda mention: [mention.text, mention.start])
    content = json.dumps([document.text, document.context, items], sort_keys=True)
    return hashlib.sha256(content.encode()).hexdigest()[:16]


def name_of(document: Document) -> str:
    """Return the name by which a corrected text is known for the same document.

    That is its id. But the abstracts of one meeting share a DOI, so with one, the title counts too.
    """
    is_doi = str(document.id) == document.meta.get("doi")
    return f"{document.id} {_fold_title(document)}".rstrip() if is_doi else str(document.id)


def version_of(document: Document) -> Version | None:
    """Return a citation's version. Other documents, even with a PMID, have none."""
    number = str(document.meta.get(PMID_VERSION))  # A spreadsheet gives it back as text.
    if not (number.isdecimal() and "pmid" in find_paper_ids(document)):
        return None
    return Version(int(number), _is_true(document, DELETED), str(document.meta.get(REVISED) or ""))


def is_deleted(document: Document) -> bool:
    return _is_true(document, DELETED) and not document.text


def is_current(copy: Copy, others: Sequence[Copy]) -> bool:
    """Tell whether a text still stands, among all the texts of its PMID, which include itself."""
    newest = max((other.version for other in others if other.version), default=None)
    if newest is None or not (copy.version or newest.is_deleted):
        return True
    return Copy(copy.content, newest) in others


def find_replaced(
    held: Sequence[Copy], read: Sequence[Copy], *, is_shared: bool
) -> set[str] | None:
    """Return the held texts of one name that the newly read ones replace, or None if in doubt.

    `is_shared` says that such a name may stand for several rows, as a PMID may for sentences.
    """
    known, repeated = {copy.content for copy in held}, {copy.content for copy in read}
    new = [copy for copy in read if copy.content not in known]
    gone = [copy for copy in held if copy.content not in repeated]
    if any(copy.version for copy in new):
        is_lone = len(known) == 1 and not is_shared
        return {
            c.content for c in gone if is_lone or c.version or not is_current(c, [*held, *read])
        }
    rows = {copy.content for copy in gone if not copy.version}
    if new and rows and not known & repeated and (is_shared or len(rows) + len(new) > 2):
        return None  # These may be further rows, or corrections of the earlier ones.
    return rows if new else set()


def drop_outdated(documents: Sequence[Document]) -> list[Document]:
    """Leave out the papers that were deleted, and the texts that a newer version has changed."""
    by_pmid: dict[str | None, list[Copy]] = defaultdict(list)
    pmids = [find_paper_ids(document).get("pmid") for document in documents]
    for pmid, document in zip(pmids, documents, strict=True):
        if version_of(document):
            by_pmid[pmid].append(Copy.of(document))
    return [
        document
        for pmid, document in zip(pmids, documents, strict=True)
        if pmid not in by_pmid
        or (is_current(Copy.of(document), by_pmid[pmid]) and not is_deleted(document))
    ]


def group_papers(documents: Sequence[Document]) -> list[list[Document]]:
    """Return the documents that count, in a list for each paper."""
    current = sorted(drop_outdated(documents), key=lambda d: (str(d.id), d.text, repr(d.meta)))
    papers = [_Paper([document], _find_marks(document)) for document in current]
    for mark in _MARKS:
        papers = _join_by(mark, papers)
    return [_choose_among_copies(paper.documents) for paper in papers]


def find_paper_ids(document: Document) -> dict[str, str]:
    meta = read_meta(document)
    meta.setdefault("pmid", meta.get("pubmed_id", ""))
    found = {
        name: form.search(meta.get(name, "")[:_LONGEST_ID]) for name, form in _PAPER_IDS.items()
    }
    return {name: match[1] for name, match in found.items() if match}


def read_meta(document: Document) -> dict[str, str]:
    """Return the plain values of `meta` as text. Neither they nor their keys keep letter case."""
    return {
        re.sub(r"[\s_-]+", "_", name.strip().casefold()): str(value).strip().casefold()
        for name, value in document.meta.items()
        if isinstance(value, str | int | float)
    }


class _Paper(NamedTuple):
    documents: list[Document]
    marks: dict[str, set[Hashable]]

    def differs_from(self, other: "_Paper", marks: Sequence[str]) -> bool:
        shared = (mark for mark in marks if self.marks[mark] and other.marks[mark])
        return any(self.marks[mark].isdisjoint(other.marks[mark]) for mark in shared)

    def take_in(self, other: "_Paper") -> None:
        self.documents.extend(other.documents)
        other.documents.clear()
        for mark, values in other.marks.items():
            self.marks[mark] |= values


def _find_marks(document: Document) -> dict[str, set[Hashable]]:
    text = hashlib.sha256(fold(document.text).encode()).hexdigest()
    stated = find_paper_ids(document) | {"text": text, "title": _fold_title(document)}
    return {mark: {stated[mark]} if stated.get(mark) else set() for mark in (*_MARKS, "title")}


def _join_by(mark: str, papers: list[_Paper]) -> list[_Paper]:
    """Join the papers that share this mark. One that fits several joins only the first."""
    stronger = _MARKS[: _MARKS.index(mark)]
    deciding = (*stronger, "title") if mark == "doi" else stronger
    holders: dict[Hashable, list[_Paper]] = defaultdict(list)
    for paper in papers:
        for value in paper.marks[mark]:
            holders[value].append(paper)
    joined_to: dict[int, _Paper] = {}
    for value in sorted(holders, key=str):
        distinct: list[_Paper] = []
        for paper in holders[value]:
            while not paper.documents:
                paper = joined_to[id(paper)]
            same = next((p for p in distinct if not p.differs_from(paper, deciding)), None)
            if same is None:
                distinct.append(paper)
            elif same is not paper:
                same.take_in(paper)
                joined_to[id(paper)] = same
    return [paper for paper in papers if paper.documents]


def _choose_among_copies(documents: list[Document]) -> list[Document]:
    """Keep the copies of the highest rank. They take the `meta` of the newest, as it is today."""
    if len(documents) == 1:
        return documents
    copies = defaultdict(list)
    for document in documents:
        copies[content_of(document)].append(document)
    chosen = []
    for same in copies.values():
        highest = max(map(_rank, same))
        newest = max(same, key=lambda copy: (version_of(copy) or (), -_rank(copy)))
        chosen += [
            copy.model_copy(update={"meta": copy.meta | newest.meta})
            if _rank(copy) > _rank(newest)
            else copy
            for copy in same
            if _rank(copy) == highest
        ]
    return chosen


def _rank(document: Document) -> int:
    """Rank a reviewed copy first, then one that bears no trace of a model, then a model's."""
    if _is_true(document, REVIEWED):
        return 2
    has_confidence = any(CONFIDENCE in record for record in document.records)
    return int(not (document.usage or has_confidence or document.status != "ok"))


def _fold_title(document: Document) -> str:
    """Return a title's letters and digits. Databases differ in the rest, and in spelling Greek."""
    title = unicodedata.normalize("NFKD", str(document.meta.get("title") or "")).casefold()
    spelled = re.sub("[α-ω]", lambda found: unicodedata.name(found[0]).split()[-1].lower(), title)
    return "".join(filter(str.isalnum, spelled))


def _is_true(document: Document, key: str) -> bool:
    return str(document.meta.get(key)).lower() == "true"
