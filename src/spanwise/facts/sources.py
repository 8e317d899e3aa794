"""Tell which documents are the same paper, and when each was published."""

import hashlib
import re
from collections.abc import Hashable, Sequence

from spanwise.core.document import Document
from spanwise.core.text.search import fold
from spanwise.formats.tables.columns import key

_PAPER_IDS = {
    "pmid": re.compile(r"(?:pmid:? ?)?([1-9]\d*)(?:\.0)?"),
    "pmcid": re.compile(r"(?:pmc)?([1-9]\d*)"),
    "doi": re.compile(r".*?(10\.\d+/\S+)"),
}
_YEAR_KEYS = ("year", "publication_year", "date")
_YEAR = re.compile(r"\b(?:1[5-9]|20)\d\d(?=\b|\d{4}\b)")


def number_papers(documents: Sequence[Document]) -> list[int]:
    """Give each document the number of the first that has its PubMed id, its DOI or its text.

    Papers with different ids stay apart even if they have the same text, as a short title may be.
    """
    parents = list(range(len(documents)))
    ids = list(map(find_paper_ids, documents))
    first_with: dict[Hashable, int] = {}

    def find_root(number: int) -> int:
        while parents[number] != number:
            parents[number] = parents[parents[number]]
            number = parents[number]
        return number

    for number, document in enumerate(documents):
        text = hashlib.sha256(fold(document.text).encode()).digest()
        for mark in (text, *ids[number].items()):
            first = first_with.setdefault(mark, number)
            if (
                all(ids[first].get(kind, ours) == ours for kind, ours in ids[number].items())
                or mark != text
            ):
                roots = find_root(number), find_root(first)
                parents[max(roots)] = min(roots)
    return list(map(find_root, range(len(documents))))


def find_paper_ids(document: Document) -> dict[str, str]:
    meta = _folded_meta(document)
    found = {name: form.fullmatch(meta.get(name, "")) for name, form in _PAPER_IDS.items()}
    return {name: each[1] for name, each in found.items() if each}


def find_year(document: Document) -> int | None:
    meta = _folded_meta(document)
    found = (_YEAR.search(meta.get(name, "")) for name in _YEAR_KEYS)
    return next((int(each[0]) for each in found if each), None)


def _folded_meta(document: Document) -> dict[str, str]:
    plain = (each for each in document.meta.items() if isinstance(each[1], str | int | float))
    meta = {key(name): str(value).strip().casefold() for name, value in plain}
    return {"pmid": meta.get("pubmed_id", "")} | meta
