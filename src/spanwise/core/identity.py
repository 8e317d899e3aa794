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
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from typing import NamedTuple

from spanwise.core.document import Document
from spanwise.core.record import CONFIDENCE, replace_mentions
from spanwise.core.text.words import fold_text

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


class PubmedCitationVersion(NamedTuple):
    """A PubMed citation's version number, deletion flag and revision date. Newer sorts later."""

    number: int
    is_deleted: bool
    revised: str


class DocumentVersion(NamedTuple):
    """A content hash and PubMed version, to tell apart documents that share an id or a PMID."""

    content: str
    version: PubmedCitationVersion | None

    @classmethod
    def of(cls, document: Document) -> "DocumentVersion":
        return cls(hash_content(document), _pubmed_version_from_metadata(document))


def hash_content(document: Document) -> str:
    """Hash a document's input to an extractor: its text, context and items such as questions.

    Review logs store these hashes.
    """
    items = replace_mentions(document.given, lambda mention: [mention.text, mention.start])
    content = json.dumps([document.text, document.context, items], sort_keys=True)
    return hashlib.sha256(content.encode()).hexdigest()[:16]


def make_content_keys(documents: Sequence[Document]) -> list[str]:
    """Return a content hash as each document's key, since an id may be only a row number.

    Documents with the same content are numbered in the order of their ids.
    """
    seen = Counter[str]()
    keys = [""] * len(documents)
    for position, document in sorted(enumerate(documents), key=lambda pair: str(pair[1].id)):
        seen[digest := hash_content(document)] += 1
        keys[position] = digest if seen[digest] == 1 else f"{digest}-{seen[digest]}"
    return keys


def make_document_identity_key(document: Document) -> str:
    """Return the key that identifies a document even after its text is corrected: its id.

    If the id is a DOI, the title is added, since the abstracts of one meeting share a DOI.
    """
    is_doi = str(document.id) == document.meta.get("doi")
    return (
        f"{document.id} {_normalise_paper_title(document)}".rstrip() if is_doi else str(document.id)
    )


def _pubmed_version_from_metadata(document: Document) -> PubmedCitationVersion | None:
    """Read a PubMed citation's version from its metadata. Any other document gives None."""
    number = str(document.meta.get(PMID_VERSION))  # A spreadsheet gives it back as text.
    if not (number.isdecimal() and "pmid" in find_paper_ids(document)):
        return None
    revised = str(document.meta.get(REVISED) or "")
    return PubmedCitationVersion(int(number), _is_metadata_flag_true(document, DELETED), revised)


def is_pubmed_deletion_notice(document: Document) -> bool:
    """Tell whether a document is only PubMed's notice that a citation was deleted."""
    return _is_metadata_flag_true(document, DELETED) and not document.text


def is_current_pubmed_version(copy: DocumentVersion, others: Sequence[DocumentVersion]) -> bool:
    """Tell whether a paper's text is still current, and not superseded or deleted in PubMed.

    `others` are all the texts with its PMID, including the text itself.
    """
    newest = max((other.version for other in others if other.version), default=None)
    if newest is None or not (copy.version or newest.is_deleted):
        return True
    return DocumentVersion(copy.content, newest) in others


def find_superseded_text_hashes(
    held: Sequence[DocumentVersion], read: Sequence[DocumentVersion], *, is_shared: bool
) -> set[str] | None:
    """Return the hashes of stored texts that newly read texts with the same id supersede.

    Return None if that cannot be decided. `is_shared` says that the id may stand for several rows,
    as a PMID may for sentences.
    """
    known, repeated = {copy.content for copy in held}, {copy.content for copy in read}
    new = [copy for copy in read if copy.content not in known]
    gone = [copy for copy in held if copy.content not in repeated]
    if any(copy.version for copy in new):
        is_lone = len(known) == 1 and not is_shared
        return {
            copy.content
            for copy in gone
            if is_lone or copy.version or not is_current_pubmed_version(copy, [*held, *read])
        }
    rows = {copy.content for copy in gone if not copy.version}
    if new and rows and not known & repeated and (is_shared or len(rows) + len(new) > 2):
        return None  # These may be further rows, or corrections of the earlier ones.
    return rows if new else set()


def drop_outdated_citations(documents: Sequence[Document]) -> list[Document]:
    """Filter out the documents that PubMed has deleted, or has changed in a newer version."""
    by_pmid: dict[str | None, list[DocumentVersion]] = defaultdict(list)
    pmids = [find_paper_ids(document).get("pmid") for document in documents]
    for pmid, document in zip(pmids, documents, strict=True):
        if _pubmed_version_from_metadata(document):
            by_pmid[pmid].append(DocumentVersion.of(document))
    return [
        document
        for pmid, document in zip(pmids, documents, strict=True)
        if pmid not in by_pmid
        or (
            is_current_pubmed_version(DocumentVersion.of(document), by_pmid[pmid])
            and not is_pubmed_deletion_notice(document)
        )
    ]


class Paper(NamedTuple):
    """The current documents of one paper."""

    counted: list[Document]
    """Those that no more trusted copy outranks."""
    least_trusted: list[Document]
    """Those that outrank no copy, which are a model's if it read them."""


def group_documents_by_paper(documents: Sequence[Document]) -> list[Paper]:
    """Group documents by the paper that they come from, using PMID, PMC id, DOI and text.

    Outdated versions are left out.
    """
    current = sorted(
        drop_outdated_citations(documents),
        key=lambda document: (str(document.id), document.text, repr(document.meta)),
    )
    papers = [
        _PaperDocumentGroup([document], _collect_paper_identifiers(document))
        for document in current
    ]
    for kind in _IDENTIFIERS:
        papers = _merge_papers_by_identifier(kind, papers)
    return [_rank_copies(paper.documents) for paper in papers]


def hash_folded_text(document: Document) -> str:
    """Hash a document's text, without its letter case and spacing."""
    return hashlib.sha256(fold_text(document.text).encode(errors="replace")).hexdigest()[:24]


def find_paper_ids(document: Document) -> dict[str, str]:
    """Return the normalised PMID, PMC id and DOI that a document's metadata has."""
    meta = normalise_document_metadata(document)
    meta.setdefault("pmid", meta.get("pubmed_id", ""))
    return {
        name: match[1]
        for name, pattern in _PAPER_IDS.items()
        if (match := pattern.search(meta.get(name, "")[:_LONGEST_ID]))
    }


def normalise_document_metadata(document: Document) -> dict[str, str]:
    """Return a document's scalar metadata as lowercase strings, under normalised keys."""
    return {
        re.sub(r"[\s_-]+", "_", name.strip().casefold()): str(value).strip().casefold()
        for name, value in document.meta.items()
        if isinstance(value, str | int | float)
    }


class _PaperDocumentGroup(NamedTuple):
    """The documents that come from one paper, with their PMIDs, DOIs and other identifiers."""

    documents: list[Document]
    identifiers: dict[str, set[Hashable]]

    def differs_from(self, other: "_PaperDocumentGroup", kinds: Sequence[str]) -> bool:
        shared = (kind for kind in kinds if self.identifiers[kind] and other.identifiers[kind])
        return any(self.identifiers[kind].isdisjoint(other.identifiers[kind]) for kind in shared)

    def absorb(self, other: "_PaperDocumentGroup") -> None:
        self.documents.extend(other.documents)
        other.documents.clear()
        for kind, values in other.identifiers.items():
            self.identifiers[kind] |= values


def _collect_paper_identifiers(document: Document) -> dict[str, set[Hashable]]:
    text = hash_folded_text(document)
    values = find_paper_ids(document) | {"text": text, "title": _normalise_paper_title(document)}
    return {
        kind: {values[kind]} if values.get(kind) else set() for kind in (*_IDENTIFIERS, "title")
    }


def _merge_papers_by_identifier(
    kind: str, papers: list[_PaperDocumentGroup]
) -> list[_PaperDocumentGroup]:
    """Merge the duplicate papers that share one kind of identifier, such as a DOI.

    Papers whose stronger identifiers differ stay apart. A paper that fits several joins the first.
    """
    stronger = _IDENTIFIERS[: _IDENTIFIERS.index(kind)]
    deciding = (*stronger, "title") if kind == "doi" else stronger
    holders: dict[Hashable, list[_PaperDocumentGroup]] = defaultdict(list)
    for paper in papers:
        for value in paper.identifiers[kind]:
            holders[value].append(paper)
    joined_to: dict[int, _PaperDocumentGroup] = {}
    for value in sorted(holders, key=str):
        distinct: list[_PaperDocumentGroup] = []
        without_pmid: list[_PaperDocumentGroup] = []
        for paper in holders[value]:
            while not paper.documents:
                paper = joined_to[id(paper)]
            # Two PMIDs are two papers, so thousands that share a text need not all be compared.
            others = without_pmid if stronger and paper.identifiers["pmid"] else distinct
            same = next((each for each in others if not each.differs_from(paper, deciding)), None)
            if same is None:
                distinct.append(paper)
                without_pmid += [] if paper.identifiers["pmid"] else [paper]
            elif same is not paper:
                same.absorb(paper)
                joined_to[id(paper)] = same
    return [paper for paper in papers if paper.documents]


def _rank_copies(documents: list[Document]) -> Paper:
    """Find the most trusted of duplicate documents, and give them the newest one's metadata."""
    if len(documents) == 1:
        return Paper(documents, documents)
    copies = defaultdict(list)
    for document in documents:
        copies[hash_content(document)].append(document)
    chosen, least_trusted = [], []
    for same in copies.values():
        ranks = list(map(_rank_annotation_trust, same))
        lowest, highest = min(ranks), max(ranks)
        least_trusted += [copy for copy in same if _rank_annotation_trust(copy) == lowest]
        newest = max(
            same,
            key=lambda copy: (
                _pubmed_version_from_metadata(copy) or (),
                -_rank_annotation_trust(copy),
            ),
        )
        chosen += [
            copy.model_copy(update={"meta": copy.meta | newest.meta})
            if _rank_annotation_trust(copy) > _rank_annotation_trust(newest)
            else copy
            for copy in same
            if _rank_annotation_trust(copy) == highest
        ]
    return Paper(chosen, least_trusted)


def _rank_annotation_trust(document: Document) -> int:
    """Rank a document's annotations by trust: reviewed 2, no sign of a model 1, a model's 0."""
    if _is_metadata_flag_true(document, REVIEWED):
        return 2
    has_confidence = any(CONFIDENCE in record for record in document.records)
    return int(not (document.usage or has_confidence or document.status != "ok"))


def _normalise_paper_title(document: Document) -> str:
    """Normalise a paper's title to lowercase letters and digits, with Greek letters spelled out.

    Databases differ in everything else, and in how they write Greek.
    """
    title = unicodedata.normalize("NFKD", str(document.meta.get("title") or "")).casefold()
    spelled = re.sub("[α-ω]", lambda letter: unicodedata.name(letter[0]).split()[-1].lower(), title)
    return "".join(filter(str.isalnum, spelled))


def _is_metadata_flag_true(document: Document, key: str) -> bool:
    return str(document.meta.get(key)).lower() == "true"
