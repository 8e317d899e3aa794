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
"""The keys of `meta` that say how new a PubMed citation is."""
REVIEWED = "confirmed_in_review"
"""The key of `meta` that is true if a person has confirmed the document's records."""

_PAPER_IDS = {
    "pmid": re.compile(r"\A(?:pmid:? ?)?([1-9]\d*)(?:\.0)?\Z"),
    "pmcid": re.compile(r"\A(?:pmc)?([1-9]\d*)\Z"),
    "doi": re.compile(r"(10\.\d+/\S+)\Z"),
}
_LONGEST_ID = 300
_IDENTIFIERS = (*_PAPER_IDS, "text")
"""The kinds of identifier that tell papers apart, from the strongest to the weakest."""


class CitationVersion(NamedTuple):
    """How new a PubMed citation is. The greater of two is the newer."""

    number: int
    is_deleted: bool
    revised: str


class TextVersion(NamedTuple):
    """The content hash and the version that tell apart the texts which share a name or a PMID."""

    content: str
    version: CitationVersion | None

    @classmethod
    def of(cls, document: Document) -> "TextVersion":
        return cls(hash_content(document), _read_version(document))


def hash_content(document: Document) -> str:
    """Hash what an extractor reads of a document. Review logs store these hashes."""
    items = map_mentions(document.given, lambda mention: [mention.text, mention.start])
    content = json.dumps([document.text, document.context, items], sort_keys=True)
    return hashlib.sha256(content.encode()).hexdigest()[:16]


def name_document(document: Document) -> str:
    """Return the name by which a corrected text is known for the same document.

    That is its id. But the abstracts of one meeting share a DOI, so with one, the title counts too.
    """
    is_doi = str(document.id) == document.meta.get("doi")
    return f"{document.id} {_fold_title(document)}".rstrip() if is_doi else str(document.id)


def _read_version(document: Document) -> CitationVersion | None:
    """Return a citation's version. Other documents, even with a PMID, have none."""
    number = str(document.meta.get(PMID_VERSION))  # A spreadsheet gives it back as text.
    if not (number.isdecimal() and "pmid" in find_paper_ids(document)):
        return None
    revised = str(document.meta.get(REVISED) or "")
    return CitationVersion(int(number), _is_true(document, DELETED), revised)


def is_deleted(document: Document) -> bool:
    """Tell whether a document only stands for PubMed's notice that a citation was deleted."""
    return _is_true(document, DELETED) and not document.text


def is_current(copy: TextVersion, others: Sequence[TextVersion]) -> bool:
    """Tell whether a text is still valid. `others` are all the texts of its PMID, including it."""
    newest = max((other.version for other in others if other.version), default=None)
    if newest is None or not (copy.version or newest.is_deleted):
        return True
    return TextVersion(copy.content, newest) in others


def find_replaced(
    held: Sequence[TextVersion], read: Sequence[TextVersion], *, is_shared: bool
) -> set[str] | None:
    """Return the hashes of the `held` texts that the newly `read` ones replace. None means unsure.

    All the texts have one name. `is_shared` says that this name may stand for several rows, as a
    PMID may for sentences.
    """
    known, repeated = {copy.content for copy in held}, {copy.content for copy in read}
    new = [copy for copy in read if copy.content not in known]
    gone = [copy for copy in held if copy.content not in repeated]
    if any(copy.version for copy in new):
        is_lone = len(known) == 1 and not is_shared
        return {
            copy.content
            for copy in gone
            if is_lone or copy.version or not is_current(copy, [*held, *read])
        }
    rows = {copy.content for copy in gone if not copy.version}
    if new and rows and not known & repeated and (is_shared or len(rows) + len(new) > 2):
        return None  # These may be further rows, or corrections of the earlier ones.
    return rows if new else set()


def drop_outdated(documents: Sequence[Document]) -> list[Document]:
    """Leave out the papers that were deleted, and the texts that a newer version has changed."""
    by_pmid: dict[str | None, list[TextVersion]] = defaultdict(list)
    pmids = [find_paper_ids(document).get("pmid") for document in documents]
    for pmid, document in zip(pmids, documents, strict=True):
        if _read_version(document):
            by_pmid[pmid].append(TextVersion.of(document))
    return [
        document
        for pmid, document in zip(pmids, documents, strict=True)
        if pmid not in by_pmid
        or (is_current(TextVersion.of(document), by_pmid[pmid]) and not is_deleted(document))
    ]


def group_papers(documents: Sequence[Document]) -> list[list[Document]]:
    """Return the documents that count, in a list for each paper."""
    current = sorted(
        drop_outdated(documents),
        key=lambda document: (str(document.id), document.text, repr(document.meta)),
    )
    papers = [_Paper([document], _find_identifiers(document)) for document in current]
    for kind in _IDENTIFIERS:
        papers = _join_by(kind, papers)
    return [_choose_among_copies(paper.documents) for paper in papers]


def find_paper_ids(document: Document) -> dict[str, str]:
    """Return the PMID, PMC id and DOI that the document's `meta` has, each in a standard form."""
    meta = read_meta(document)
    meta.setdefault("pmid", meta.get("pubmed_id", ""))
    return {
        name: match[1]
        for name, pattern in _PAPER_IDS.items()
        if (match := pattern.search(meta.get(name, "")[:_LONGEST_ID]))
    }


def read_meta(document: Document) -> dict[str, str]:
    """Return the plain values of `meta` as text. Neither they nor their keys keep letter case."""
    return {
        re.sub(r"[\s_-]+", "_", name.strip().casefold()): str(value).strip().casefold()
        for name, value in document.meta.items()
        if isinstance(value, str | int | float)
    }


class _Paper(NamedTuple):
    """The documents of one paper, with the values that they have for each kind of identifier."""

    documents: list[Document]
    identifiers: dict[str, set[Hashable]]

    def differs_from(self, other: "_Paper", kinds: Sequence[str]) -> bool:
        shared = (kind for kind in kinds if self.identifiers[kind] and other.identifiers[kind])
        return any(self.identifiers[kind].isdisjoint(other.identifiers[kind]) for kind in shared)

    def absorb(self, other: "_Paper") -> None:
        self.documents.extend(other.documents)
        other.documents.clear()
        for kind, values in other.identifiers.items():
            self.identifiers[kind] |= values


def _find_identifiers(document: Document) -> dict[str, set[Hashable]]:
    text = hashlib.sha256(fold(document.text).encode()).hexdigest()
    values = find_paper_ids(document) | {"text": text, "title": _fold_title(document)}
    return {
        kind: {values[kind]} if values.get(kind) else set() for kind in (*_IDENTIFIERS, "title")
    }


def _join_by(kind: str, papers: list[_Paper]) -> list[_Paper]:
    """Join the papers that share an identifier of this kind.

    One that fits several joins the first.
    """
    stronger = _IDENTIFIERS[: _IDENTIFIERS.index(kind)]
    deciding = (*stronger, "title") if kind == "doi" else stronger
    holders: dict[Hashable, list[_Paper]] = defaultdict(list)
    for paper in papers:
        for value in paper.identifiers[kind]:
            holders[value].append(paper)
    joined_to: dict[int, _Paper] = {}
    for value in sorted(holders, key=str):
        distinct: list[_Paper] = []
        for paper in holders[value]:
            while not paper.documents:
                paper = joined_to[id(paper)]
            fitting = (other for other in distinct if not other.differs_from(paper, deciding))
            same = next(fitting, None)
            if same is None:
                distinct.append(paper)
            elif same is not paper:
                same.absorb(paper)
                joined_to[id(paper)] = same
    return [paper for paper in papers if paper.documents]


def _choose_among_copies(documents: list[Document]) -> list[Document]:
    """Keep the copies of the highest rank, and update their `meta` from the newest copy."""
    if len(documents) == 1:
        return documents
    copies = defaultdict(list)
    for document in documents:
        copies[hash_content(document)].append(document)
    chosen = []
    for same in copies.values():
        highest = max(map(_rank, same))
        newest = max(same, key=lambda copy: (_read_version(copy) or (), -_rank(copy)))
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
    spelled = re.sub("[α-ω]", lambda letter: unicodedata.name(letter[0]).split()[-1].lower(), title)
    return "".join(filter(str.isalnum, spelled))


def _is_true(document: Document, key: str) -> bool:
    return str(document.meta.get(key)).lower() == "true"
